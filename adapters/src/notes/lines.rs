//! Index lines: `- [Title](file.md) — hook` in a harness, and `- [[projects/name/file]] Title — hook` in the repo.

use memrepo_memory::RepoPath;
use memrepo_memory::format::link::Pointer;
use memrepo_memory::format::{Draft, Kind};

use super::{Links, percent_decoded};

const DASHES: [char; 4] = ['—', '–', '-', ':'];

/// `note` is the line's target.
pub fn to_repo(line: &Draft, note: Option<RepoPath>, links: &Links) -> Draft {
    let text = match pointer(line).zip(note) {
        Some((Pointer { title: Some(title), rest, .. }, note)) => {
            let title = if title == stem(&note) { "" } else { title };
            join(&[&format!("[[{}]]", note.link_target()), title, &hook(&links.to_repo(rest))])
        }
        _ => links.to_repo(&line.text),
    };
    Draft { text, ..line.clone() }
}

pub fn to_native(line: &Draft, note: Option<RepoPath>, links: &Links) -> Draft {
    let text = match pointer(line).zip(note) {
        Some((Pointer { title: None, rest, .. }, note)) => {
            let (title, rest) =
                if rest.starts_with(DASHES) { ("", rest) } else { rest.split_once(" — ").unwrap_or((rest, "")) };
            let title = if title.is_empty() || title.contains(['[', ']']) { stem(&note) } else { title };
            let link = format!("[{title}]({})", encoded(links.file_of(note.within_scope())));
            join(&[&link, &hook(&links.to_native(rest))])
        }
        _ => links.to_native(&line.text),
    };
    Draft { text, ..line.clone() }
}

pub fn target_of(line: &str, links: &Links) -> Option<RepoPath> {
    let pointer = Pointer::parse(line)?;
    let within = match pointer.title {
        Some(_) => &percent_decoded(pointer.target),
        None => pointer.target.strip_prefix(links.prefix())?,
    };
    let file = format!("{}.md", within.trim_end_matches(".md"));
    RepoPath::new(&format!("{}{}", links.prefix(), links.path_of(&file))).ok()
}

/// A file's name as the target of a Markdown link.
fn encoded(name: &str) -> String {
    let name = if percent_decoded(name) == name { name } else { &name.replace('%', "%25") };
    name.replace(' ', "%20")
}

fn pointer(line: &Draft) -> Option<Pointer<'_>> {
    if line.kind == Kind::IndexLine { Pointer::parse(&line.text) } else { None }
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
