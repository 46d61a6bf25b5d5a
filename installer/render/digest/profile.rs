//! One project's notes about the user, which are given whole. Every project may have such notes, and they say much the same.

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

/// Takes the lines of the first project that has any to give, and puts each note's entries after its line.
pub fn take(cx: Context, descriptions: &mut Vec<Candidate>, places: &Places) -> Result<Vec<Candidate>> {
    let scope_of = |line: &Candidate| line.entry().filter(|_| line.barred().is_none()).map(|first| first.path.scope());
    let Some(scope) = descriptions.iter().find_map(scope_of) else { return Ok(Vec::new()) };
    let own = descriptions.extract_if(.., |line| scope_of(line).as_ref() == Some(&scope));
    Ok(own.map(|line| whole(cx, line, places)).collect::<Result<Vec<_>>>()?.concat())
}

/// A note's line and its entries, less an opening that the line says too.
fn whole(cx: Context, description: Candidate, places: &Places) -> Result<Vec<Candidate>> {
    let Some(first) = description.entry().cloned() else { return Ok(Vec::new()) };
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
