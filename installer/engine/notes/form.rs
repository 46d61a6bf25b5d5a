//! A note in the harness's form and in the repo's.

use anyhow::Result;
use memrepo_memory::format::{BOM, Document, Frontmatter, Kind, Metadata, today};

use crate::engine::links::{Links, fold};

/// What Claude Code 2.1 adds or renews on every write. A change in these alone is no edit.
const VOLATILE: [&str; 3] = ["node_type", "modified", CONVERSATION];
const CONVERSATION: &str = "originSessionId";
/// What only the repo's form has.
const PROVENANCE: [&str; 2] = [Metadata::SOURCE, Metadata::ADDED];
/// The keys that it keeps at the top level. It moves all others under `metadata`.
const TOP: [&str; 2] = ["name", "description"];

/// The harness's note as the repo would hold it, keeping `like`'s frontmatter wherever it says the same.
pub fn to_repo(native: &Document, like: Option<&Document>, links: &Links, harness: &str) -> Result<Document> {
    let theirs = native.frontmatter();
    let mut front = like.map(Document::frontmatter).unwrap_or_default();
    let keys: Vec<String> = theirs.keys().chain(front.keys()).map(str::to_owned).collect();
    for key in keys.iter().map(String::as_str).filter(|key| !VOLATILE.contains(key) && !PROVENANCE.contains(key)) {
        // The harness rewrites a name in kebab case.
        if key != "name" || theirs.get(key).map(|name| fold(&name)) != front.get(key).map(|name| fold(&name)) {
            front.copy(key, &theirs);
        }
    }
    if like.is_none() {
        let source = theirs.get(CONVERSATION).map_or_else(|| harness.to_owned(), |id| format!("{harness}:{id}"));
        front.set(Metadata::SOURCE, &source);
        front.set(Metadata::ADDED, &today().to_string());
    }
    let body = links.to_repo(&String::from_utf8_lossy(native.body())).replace("\r\n", "\n");
    Ok(Document::parse(assemble(head(&front, like, ToString::to_string), &body))?)
}

/// The repo's note as the harness would hold it, keeping `like`'s frontmatter if it says the same.
pub fn to_native(note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8> {
    let mut front = note.frontmatter();
    PROVENANCE.iter().for_each(|key| front.remove(key));
    let theirs = like.map(Document::frontmatter).unwrap_or_default();
    VOLATILE.iter().for_each(|key| front.copy(key, &theirs));
    let body = links.to_native(&String::from_utf8_lossy(note.body()));
    let text = assemble(head(&front, like, |front| front.nested(&TOP)), &body.replace("\r\n", "\n"));
    let bom = if like.is_some_and(|like| like.bytes().starts_with(BOM)) { BOM } else { &[] };
    [bom, text.replace('\n', like.map_or("\n", Document::line_ending)).as_bytes()].concat()
}

fn head(front: &Frontmatter, like: Option<&Document>, write: impl Fn(&Frontmatter) -> String) -> Option<String> {
    let same = like.filter(|like| like.frontmatter().agrees_with(front)).and_then(|like| like.blocks().first());
    (!front.is_empty()).then(|| {
        same.filter(|first| first.kind == Kind::Frontmatter).map_or_else(|| write(front), |first| first.text.clone())
    })
}

fn assemble(head: Option<String>, body: &str) -> String {
    let body = body.trim_end();
    head.map_or_else(|| format!("{body}\n"), |head| format!("{head}\n\n{body}\n"))
}
