//! The one note about the user that is given whole. Every project may have such a note, and they say much the same.

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::format::{filler, link};
use memrepo_memory::wording::Rewrites;

use super::learned::{Places, is_short};
use super::projects::has_name_of;
use crate::native::voice;
use crate::render::{Candidate, Context};
use crate::report::Reason;
use crate::repos::RepoId;

/// Takes the first of these lines that may be given, and puts its note's entries after it, less an opening that it says too.
pub fn take(cx: Context, descriptions: &mut Vec<Candidate>, places: &Places) -> Result<Vec<Candidate>> {
    let mut given = descriptions.iter().enumerate().filter(|(_, line)| line.barred().is_none());
    let Some((at, first)) = given.find_map(|(at, line)| Some((at, line.entry()?.clone()))) else {
        return Ok(Vec::new());
    };
    let description = descriptions.remove(at);
    let scope = first.path.scope();
    let project = cx.repos.own().projects()?.name_of(&scope);
    let agents = voice::agents_blocks(first.document.blocks(), false, 1);

    let mut lines = Candidate::all_in(cx.gate(RepoId::OWN), &first.path, &first.document);
    let is_told =
        |line: &Candidate| Rewrites::new(std::slice::from_ref(&description.draft.text)).says(&line.draft.text);
    if lines.first().is_some_and(is_told) && lines.get(1).is_none_or(|next| !next.is_tied) {
        lines.remove(0);
    }
    for line in &mut lines {
        let Some(entry) = line.entry().cloned() else { continue };
        let text = format!("{}\n{}", line.heading.as_deref().unwrap_or_default(), entry.text);
        let names_a_project = places.are_named_in(&text) || has_name_of(project, &text);
        if agents[entry.index] || About::from_tag(&entry.meta) == Some(About::Agent) {
            line.bar(Reason::AgentsOwn);
        } else if names_a_project || voice::is_one_projects(&text) || voice::code_names(&text) > 0 {
            line.bar(Reason::OneProjects);
        } else if !is_short(&entry) || entry.leans_on_previous() || !link::links(&entry.text).is_empty() {
            line.bar(Reason::TooLong);
        }
        // It is corrected in its note. Unsigned, an edit to it would be collected as a user-wide entry.
        line.is_signed = true;
        line.draft.text = filler::on_one_line(&line.draft.text);
    }
    lines.insert(0, description);
    Ok(lines)
}
