//! The part of the brief that says how much room the harnesses have, and what they load now.

use anyhow::Result;
use memrepo_memory::RepoPath;

use super::report::section;
use crate::app::output::{count, thousands};
use crate::report::PromptKind;
use crate::repos::OpenRepo;
use crate::session::Session;
use crate::session::report::words;

const LIMITS: &str = "Every conversation is given a digest of at most 8,000 bytes. The root `MEMORY.md` has first claim on it, and a note \
    is given by its description or index line. A project's `MEMORY.md` is loaded in that project, up to 200 lines and 25,000 \
    characters in Claude Code and 8,000 bytes elsewhere. Other notes are read on demand, and the archive only by a search.";
const ABOUT: &str = "This is the digest now, quoted as data. Rules chose its learned entries, and `about` in an entry's brackets overrules them: \
`about: user` or `about: other` puts it in every prompt, and `about: agent` keeps it out. Mark what is one agent's own business, and file \
what holds in one project only under that project.";

const LARGEST: usize = 10;

/// `session` has planned the harnesses.
pub fn describe(session: &Session, repo: &OpenRepo) -> Result<String> {
    let mut loads = Vec::new();
    for report in session.reports() {
        let mut facts = Vec::new();
        if let Some((loaded, total)) = report.given.loaded() {
            facts.push(format!("{} of {} for every conversation", thousands(loaded), count(total, "entry", "entries")));
        }
        facts.extend(report.given.usage.map(|usage| format!("its own file holds {}", words::usage(usage))));
        for (reason, number) in report.given.left_out() {
            facts.push(format!("{} left out: {}", thousands(number), words::reason(reason)));
        }
        if !facts.is_empty() {
            loads.push(format!("{}: {}", report.label, facts.join("; ")));
        }
    }
    let mut sizes: Vec<(usize, usize, &RepoPath)> = Vec::new();
    for path in repo.tip.paths().filter(|path| !path.is_archived() && !path.is_hidden()) {
        if let Some(document) = repo.tip.document(path)? {
            sizes.push((document.bytes().len(), document.bytes().split(|byte| *byte == b'\n').count() - 1, path));
        }
    }
    sizes.sort_by_key(|(bytes, ..)| std::cmp::Reverse(*bytes));
    let (inboxes, notes): (Vec<_>, Vec<_>) = sizes.into_iter().partition(|(.., path)| path.is_inbox());
    let line = |(bytes, lines, path): &(usize, usize, &RepoPath)| {
        format!("{path}: {} bytes in {}", thousands(*bytes), count(*lines, "line", "lines"))
    };
    let prompts = session.reports().flat_map(|report| &report.given.prompts);
    let digest = prompts.filter(|prompt| prompt.kind == PromptKind::Digest).max_by_key(|prompt| prompt.text.len());
    let quoted: String =
        digest.iter().flat_map(|digest| digest.text.lines()).map(|line| format!("    {line}\n")).collect();
    Ok([
        format!("{LIMITS}\n\n"),
        if quoted.is_empty() { quoted } else { format!("{ABOUT}\n\n{quoted}\n") },
        section("Loaded now", loads.len(), usize::MAX, loads.into_iter()),
        section("The files that prompts draw on", inboxes.len(), usize::MAX, inboxes.iter().map(line)),
        section("Notes, the largest first", notes.len(), LARGEST, notes.iter().map(line)),
    ]
    .concat())
}
