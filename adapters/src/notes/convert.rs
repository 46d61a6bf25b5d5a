//! Turning a note into the repo's form and back. Harnesses differ only in what their frontmatter has.

use anyhow::Result;
use memrepo_memory::format::{BOM, Document, Frontmatter, Kind, Metadata, today};

use super::{Links, fold};

/// What only the repo's form has.
const PROVENANCE: [&str; 2] = [Metadata::SOURCE, Metadata::ADDED];

/// `theirs` is the note's frontmatter, less what the harness adds by itself. A note that is new gets `source`.
pub fn to_repo(
    native: &Document,
    theirs: &Frontmatter,
    source: &str,
    like: Option<&Document>,
    links: &Links,
) -> Result<Document> {
    let mut front = like.map(Document::frontmatter).unwrap_or_default();
    let keys: Vec<String> = theirs.keys().chain(front.keys()).map(str::to_owned).collect();
    // A note that is saved with no frontmatter says nothing about that.
    let is_stated = |key: &&str| !PROVENANCE.contains(key) && !native.frontmatter().is_empty();
    for key in keys.iter().map(String::as_str).filter(is_stated) {
        // Claude Code rewrites a name in kebab case, so `Build Time` to `build-time` is no edit.
        if key != "name" || theirs.get(key).map(|name| fold(&name)) != front.get(key).map(|name| fold(&name)) {
            front.copy(key, theirs);
        }
    }
    if like.is_none() {
        front.set(Metadata::SOURCE, source);
        front.set(Metadata::ADDED, &today().to_string());
    }
    let body = links.to_repo(&String::from_utf8_lossy(native.body())).replace("\r\n", "\n");
    Ok(Document::parse(assemble(head(&front, like, ToString::to_string), &body))?)
}

/// `front` is the frontmatter that the harness is to have, and `write` spells it.
pub fn to_native(
    note: &Document,
    mut front: Frontmatter,
    write: impl Fn(&Frontmatter) -> String,
    like: Option<&Document>,
    links: &Links,
) -> Vec<u8> {
    for key in PROVENANCE {
        front.remove(key);
    }
    let body = links.to_native(&String::from_utf8_lossy(note.body()));
    let text = assemble(head(&front, like, write), &body.replace("\r\n", "\n"));
    let bom = if like.is_some_and(|like| like.bytes().starts_with(BOM)) { BOM } else { &[] };
    [bom, text.replace('\n', like.map_or("\n", Document::line_ending)).as_bytes()].concat()
}

/// The text of a frontmatter: that of `like` if it says the same, else what `write` makes.
fn head(front: &Frontmatter, like: Option<&Document>, write: impl Fn(&Frontmatter) -> String) -> Option<String> {
    if front.is_empty() {
        return None;
    }
    let same = like.filter(|like| like.frontmatter().agrees_with(front)).and_then(|like| like.blocks().first());
    match same {
        Some(first) if first.kind == Kind::Frontmatter => Some(first.text.clone()),
        _ => Some(write(front)),
    }
}

fn assemble(head: Option<String>, body: &str) -> String {
    let body = body.trim_end();
    head.map_or_else(|| format!("{body}\n"), |head| format!("{head}\n\n{body}\n"))
}
