//! The digest: what a harness shows its model, chosen in order of worth while the budget lasts.

mod choice;
mod inputs;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use memrepo_adapters::{Budget, Outlet, Unit};
use memrepo_memory::format::{Draft, Fact};
use serde_json::{Value, json};

use self::choice::heading_line;
pub use self::choice::{Choice, Filter, Room};
pub use self::inputs::DigestInputs;
use super::Context;
use crate::native::contents::{Contents, SIGNATURE};
use crate::native::{NativeFile, checksum};
use crate::report::{Given, Section};

const DIGEST: Budget = Budget::new(8000, Unit::Bytes);

/// Each section's turns to choose, with the percentage of the room that it may take in each.
/// The last three get a share first, so that a long `MEMORY.md` cannot crowd them out.
const TURNS: [(Section, usize); 7] = [
    (Section::Pointers, 15),
    (Section::Learned, 25),
    (Section::Index, 15),
    (Section::Root, 100),
    (Section::Pointers, 100),
    (Section::Learned, 100),
    (Section::Index, 100),
];

/// Renders the digest for `file` to fit in `room`. `None` if not even its preamble does.
pub fn render(
    cx: Context,
    (file, outlet): (&Path, &Outlet),
    inputs: &DigestInputs,
    filter: &Filter,
    mut room: Room,
    given: &mut Given,
) -> Result<Option<String>> {
    room.0.push(DIGEST);
    room.spend(&checksum::appended_to(""));
    let whole = room.clone();
    if !outlet.entries {
        return Ok(Some(cx.templates.render(outlet.template, values([&[]; 4], 0))?).filter(|text| whole.holds(text)));
    }
    room.spend(&cx.templates.render(outlet.template, skeleton(inputs.root.len() + inputs.learned.len()))?);
    let mut offered = HashSet::new();
    let sections = [
        (Section::Root, &inputs.root),
        (Section::Pointers, &inputs.pointers),
        (Section::Learned, &inputs.learned),
        (Section::Index, &inputs.index),
    ];
    let mut choices = sections.map(|(section, candidates)| Choice::new(section, candidates, filter, &mut offered));
    let all = room.clone();
    for (section, percent) in TURNS {
        for choice in choices.iter_mut().filter(|choice| choice.section == section) {
            choice.fill(filter.adapter, &mut room, all.percent(percent), |draft, heading| {
                Ok(match (section, heading) {
                    (Section::Pointers, _) => format!("{}\n", signed(draft)),
                    (_, Some(heading)) => format!("{}\n{}\n", heading_line(heading), draft.markdown()),
                    (_, None) => format!("{}\n", draft.markdown()),
                })
            });
        }
    }
    loop {
        let lines = choices.each_ref().map(|choice| match choice.section {
            Section::Pointers => choice.taken().map(|(_, draft)| signed(draft)).collect(),
            _ => choice.lines(filter.adapter),
        });
        let left_out = choices.iter().map(Choice::left_out).sum();
        let text = cx.templates.render(outlet.template, values(lines.each_ref().map(Vec::as_slice), left_out))?;
        // A user's template may spend more on each entry than was reckoned.
        if whole.holds(&text) || !choices.iter_mut().rev().any(Choice::give_back_last) {
            given.has_digest = true;
            given.placements.extend(choices.iter().flat_map(|choice| choice.placements(file)));
            return Ok(Some(text).filter(|text| whole.holds(text)));
        }
    }
}

fn signed(draft: &Draft) -> String {
    format!("- {SIGNATURE} {}", draft.text)
}

fn values([entries, pointers, learned, index]: [&[String]; 4], left_out: usize) -> Value {
    json!({ "entries": entries, "pointers": pointers, "learned": learned, "index": index, "left_out": left_out })
}

/// Values that bring out every part of a template, and no entry.
fn skeleton(left_out: usize) -> Value {
    let blank = [String::new()];
    values([&[], &[], &blank, &blank], left_out.max(1))
}

/// The one entry of a list that points at the repo.
pub fn pointer(cx: Context, outlet: &Outlet) -> Result<String> {
    let text = cx.templates.render(outlet.template, values([&[]; 4], 0))?;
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
