//! The digest: what a harness shows its model, chosen in order of worth while the budget lasts.

mod choice;
mod inputs;
mod learned;
mod profile;
mod projects;
mod ranks;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use memrepo_adapters::{Budget, Outlet, Unit};
use memrepo_memory::format::Fact;
use serde_json::{Value, json};

pub use self::choice::{Choice, Filter, Room, lines};
pub use self::inputs::{DigestInputs, Machine};
pub use self::projects::shared_notes;
pub use self::ranks::{Ties, in_fair_shares};
use super::{Context, Escape};
use crate::native::contents::{Contents, SIGNATURE};
use crate::native::{NativeFile, checksum, markers};
use crate::report::{Given, Prompt, PromptKind, Section};

const DIGEST: Budget = Budget::new(8000, Unit::Bytes);

/// Each section's turns to choose, with the percentage of the room that it may take in each. The lower ones get a
/// small share before a long `MEMORY.md`, and another before a long profile. The pointers never get more than their two turns.
const TURNS: [(Section, usize); 13] = [
    (Section::User, 25),
    (Section::Pointers, 10),
    (Section::Feedback, 10),
    (Section::Learned, 5),
    (Section::Index, 5),
    (Section::Root, 100),
    (Section::Feedback, 10),
    (Section::Learned, 5),
    (Section::User, 100),
    (Section::Pointers, 10),
    (Section::Feedback, 100),
    (Section::Learned, 100),
    (Section::Index, 100),
];

/// The template variables that hold lines.
const VARIABLES: [(&str, Section); 6] = [
    ("entries", Section::Root),
    ("user", Section::User),
    ("pointers", Section::Pointers),
    ("feedback", Section::Feedback),
    ("other", Section::Learned),
    ("index", Section::Index),
];

/// Where a digest goes.
pub struct Target<'a> {
    pub file: &'a Path,
    pub outlet: &'a Outlet,
    pub escape: Escape<'a>,
    pub room: Room,
}

/// Renders a digest to fit its target. `None` if not even its preamble does.
pub fn render(
    cx: Context,
    mut target: Target,
    inputs: &DigestInputs,
    filter: &Filter,
    given: &mut Given,
) -> Result<Option<String>> {
    target.room.0.push(DIGEST.less(&format!("{} -->\n{} -->\n", markers::BEGIN, markers::END)));
    let text = fitted(cx, &target, inputs, filter, given)?;
    if let Some(text) = &text {
        let kind = if target.outlet.entries { PromptKind::Digest } else { PromptKind::Pointer };
        given.prompts.push(Prompt::new(kind, target.file, checksum::appended_to(text), &target.room.0));
    }
    Ok(text)
}

fn fitted(
    cx: Context,
    &Target { file, outlet, escape, ref room }: &Target,
    inputs: &DigestInputs,
    filter: &Filter,
    given: &mut Given,
) -> Result<Option<String>> {
    let mut room = room.clone();
    room.spend(&checksum::appended_to(""));
    let whole = room.clone();
    if !outlet.entries {
        return Ok(Some(cx.templates.render(outlet.template, values(&[], 0))?).filter(|text| whole.holds(text)));
    }
    let mut offered = HashSet::new();
    let mut choices = inputs.sections().map(|(section, list)| Choice::new(section, list, filter, &mut offered));
    room.spend(&cx.templates.render(outlet.template, skeleton(choices.iter().map(Choice::left_out).sum()))?);
    let all = room.clone();
    for (section, percent) in TURNS {
        for choice in choices.iter_mut().filter(|choice| choice.section == section) {
            choice.fill_lines(escape, &mut room, all.percent(percent));
        }
    }
    loop {
        let left_out = choices.iter().map(Choice::left_out).sum();
        let text = cx.templates.render(outlet.template, values(&choices, left_out))?;
        // A user's template may spend more on each entry than was reckoned.
        if whole.holds(&text) || !choices.iter_mut().rev().any(Choice::give_back_last) {
            given.has_digest = true;
            given.placements.extend(choices.iter().flat_map(|choice| choice.placements(file)));
            return Ok(Some(text).filter(|text| whole.holds(text)));
        }
    }
}

fn values(choices: &[Choice], left_out: usize) -> Value {
    let mut values = json!({ "left_out": left_out });
    for (name, section) in VARIABLES {
        values[name] = lines(choices.iter().filter(|choice| choice.section == section)).into();
    }
    values
}

/// Values that bring out every part of a template, and no entry.
fn skeleton(left_out: usize) -> Value {
    let mut values = json!({ "left_out": left_out.max(1) });
    for (name, _) in VARIABLES {
        values[name] = json!([""]);
    }
    values
}

/// The one entry of a list that points at the repo.
pub fn pointer(cx: Context, outlet: &Outlet) -> Result<String> {
    let text = cx.templates.render(outlet.template, values(&[], 0))?;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(if text.starts_with(SIGNATURE) { text } else { format!("{SIGNATURE} {text}") })
}

/// The hashes of what a file's template writes besides entries. Needed only where there is text that the ledger does not know.
pub fn framing_of(file: &NativeFile, cx: Context) -> Result<HashSet<Fact>> {
    let has_news = file.units().iter().any(|unit| !file.state.seen.iter().any(|seen| seen.key == unit.key));
    let Some(outlet) = file.spec.outlet.as_ref().filter(|outlet| has_news && !outlet.template.is_empty()) else {
        return Ok(HashSet::new());
    };
    if file.is_list() {
        return Ok(HashSet::from([Fact::of(&pointer(cx, outlet)?)]));
    }
    let text = cx.templates.render(outlet.template, skeleton(1))?;
    Ok(Contents::of_ours(&text)?.keys().collect())
}
