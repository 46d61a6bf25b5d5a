//! Claude Code's notes: frontmatter over Markdown, listed in an index as `- [Title](file.md) — hook`.

use anyhow::Result;
use memrepo_memory::RepoPath;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{BOM, Document, Draft, Frontmatter, Kind, Metadata, today};

use crate::notes::fold;
use crate::{About, Links, NoteFormat};

pub const CONVERSATION: &str = "originSessionId";
/// What Claude Code 2.1 adds or renews on every write. A change in these alone is no edit.
const VOLATILE: [&str; 3] = ["node_type", "modified", CONVERSATION];
/// What only the repo's form has.
const PROVENANCE: [&str; 2] = [Metadata::SOURCE, Metadata::ADDED];
/// The keys that it keeps at the top level. It moves all others under `metadata`.
const TOP: [&str; 2] = ["name", "description"];
/// How far into a note its name is looked for.
const HEAD_BYTES: usize = 2048;
const DASHES: [char; 4] = ['—', '–', '-', ':'];

#[derive(Debug)]
pub struct Notes;

impl NoteFormat for Notes {
    fn index_name(&self) -> &'static str {
        "MEMORY.md"
    }

    fn name_of(&self, note: &[u8]) -> Option<String> {
        let head = String::from_utf8_lossy(&note[..note.len().min(HEAD_BYTES)]);
        Frontmatter::at_start_of(&head).get("name")
    }

    fn is_about_user(&self, note: &[u8]) -> bool {
        let front = Frontmatter::at_start_of(&String::from_utf8_lossy(note));
        About::of_note(&front) == About::User
    }

    fn note_to_repo(&self, native: &Document, like: Option<&Document>, links: &Links) -> Result<Document> {
        let theirs = native.frontmatter();
        let mut front = like.map(Document::frontmatter).unwrap_or_default();
        let keys: Vec<String> = theirs.keys().chain(front.keys()).map(str::to_owned).collect();
        for key in keys.iter().map(String::as_str).filter(|key| !VOLATILE.contains(key) && !PROVENANCE.contains(key)) {
            // Claude Code rewrites a name in kebab case, so `Build Time` to `build-time` is no edit.
            if key != "name" || theirs.get(key).map(|name| fold(&name)) != front.get(key).map(|name| fold(&name)) {
                front.copy(key, &theirs);
            }
        }
        if like.is_none() {
            let source = match theirs.get(CONVERSATION) {
                Some(id) => format!("{}:{id}", super::NAME),
                None => super::NAME.to_owned(),
            };
            front.set(Metadata::SOURCE, &source);
            front.set(Metadata::ADDED, &today().to_string());
        }
        let body = links.to_repo(&String::from_utf8_lossy(native.body())).replace("\r\n", "\n");
        Ok(Document::parse(assemble(head(&front, like, ToString::to_string), &body))?)
    }

    fn note_to_native(&self, note: &Document, like: Option<&Document>, links: &Links) -> Vec<u8> {
        let mut front = note.frontmatter();
        for key in PROVENANCE {
            front.remove(key);
        }
        let theirs = like.map(Document::frontmatter).unwrap_or_default();
        for key in VOLATILE {
            front.copy(key, &theirs);
        }
        let body = links.to_native(&String::from_utf8_lossy(note.body()));
        let text = assemble(head(&front, like, |front| front.nested(&TOP)), &body.replace("\r\n", "\n"));
        let bom = if like.is_some_and(|like| like.bytes().starts_with(BOM)) { BOM } else { &[] };
        [bom, text.replace('\n', like.map_or("\n", Document::line_ending)).as_bytes()].concat()
    }

    fn line_to_repo(&self, line: &Draft, links: &Links) -> Draft {
        let text = match self.pointer(line, links) {
            Some((Pointer { title: Some(title), rest, .. }, note)) => {
                let title = if title == stem(&note) { "" } else { title };
                join(&[&format!("[[{}]]", note.link_target()), title, &hook(&links.to_repo(rest))])
            }
            _ => links.to_repo(&line.text),
        };
        Draft { text, ..line.clone() }
    }

    fn line_to_native(&self, line: &Draft, links: &Links) -> Draft {
        let text = match self.pointer(line, links) {
            Some((Pointer { title: None, rest, .. }, note)) => {
                let (title, rest) =
                    if rest.starts_with(DASHES) { ("", rest) } else { rest.split_once(" — ").unwrap_or((rest, "")) };
                let title = if title.is_empty() || title.contains(['[', ']']) { stem(&note) } else { title };
                let link = format!("[{title}]({})", links.file_of(note.within_scope()).replace(' ', "%20"));
                join(&[&link, &hook(&links.to_native(rest))])
            }
            _ => links.to_native(&line.text),
        };
        Draft { text, ..line.clone() }
    }

    fn target_of(&self, line: &str, links: &Links) -> Option<RepoPath> {
        let pointer = Pointer::parse(line)?;
        let within = match pointer.title {
            Some(_) => pointer.target,
            None => pointer.target.strip_prefix(links.prefix())?,
        };
        let file = format!("{}.md", within.trim_end_matches(".md").replace("%20", " "));
        RepoPath::new(&format!("{}{}", links.prefix(), links.path_of(&file))).ok()
    }
}

impl Notes {
    /// The parts of an index line, and its note.
    fn pointer<'a>(&self, line: &'a Draft, links: &Links) -> Option<(Pointer<'a>, RepoPath)> {
        if line.kind != Kind::IndexLine {
            return None;
        }
        Pointer::parse(&line.text).zip(self.target_of(&line.text, links))
    }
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

fn stem(note: &RepoPath) -> &str {
    note.file_name().trim_end_matches(".md")
}

fn hook(rest: &str) -> String {
    let rest = rest.strip_prefix(DASHES).unwrap_or(rest).trim();
    if rest.is_empty() { String::new() } else { format!("— {rest}") }
}

fn join(parts: &[&str]) -> String {
    parts.iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(" ")
}
