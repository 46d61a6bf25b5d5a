//! The digest: what an outlet shows the model, chosen in order of worth while the budget lasts.

mod choice;
mod pool;

use choice::heading_line;
pub use choice::{Choice, DELETED, Filter, Room};
pub use pool::{Candidate, Pool, SCREENED, UNDER, admit};

use std::collections::HashSet;

use anyhow::Result;
use memrepo_adapters::{Budget, Outlet, Shape, Unit};
use memrepo_memory::format::{Draft, Fact};
use serde_json::{Value, json};

use super::contents::Contents;
use super::store::OpenStore;
use super::{Context, Report};
use crate::templates::SIGNATURE;

const DIGEST: Budget = Budget::new(8000, Unit::Bytes);
/// Renders an outlet's digest to fit in `room`. `None` if not even its preamble does.
pub fn render(
    cx: &Context,
    outlet: &Outlet,
    pool: &Pool,
    filter: &Filter,
    mut room: Room,
    report: &mut Report,
) -> Result<Option<String>> {
    room.0.push(DIGEST);
    room.spend(&super::seal::sealed(""));
    let whole = room.clone();
    if !outlet.entries {
        return Ok(Some(cx.templates.render(outlet.template, values([&[]; 4], 0))?).filter(|text| whole.holds(text)));
    }
    room.spend(&cx.templates.render(outlet.template, skeleton(pool.entries.len() + pool.learned.len()))?);
    let pointers: Vec<Candidate> = pool.pointers.iter().map(|text| Candidate::new(Draft::bullet(text))).collect();
    let mut offered = HashSet::new();
    let mut choices = [&pool.entries, &pointers, &pool.learned, &pool.index]
        .map(|candidates| Choice::new(candidates, filter, &mut offered));
    let written = |draft: &Draft, heading: Option<&str>| {
        Ok(format!("{}{}\n", heading.map(|text| heading_line(text) + "\n").unwrap_or_default(), draft.markdown()))
    };
    let signed = |draft: &Draft| format!("- {SIGNATURE} {}", draft.text);
    // The last three get their shares first, so that a long MEMORY.md cannot crowd them out.
    let all = room.clone();
    for (at, percent) in [(1, 15), (2, 25), (3, 15), (0, 100), (1, 100), (2, 100), (3, 100)] {
        choices[at].fill(filter.adapter, &mut room, all.percent(percent), |draft, heading| {
            if at == 1 { Ok(signed(draft) + "\n") } else { written(draft, heading) }
        });
    }
    loop {
        let mut lines = choices.each_ref().map(|choice| choice.lines(filter.adapter));
        lines[1] = choices[1].taken().map(|(_, draft)| signed(draft)).collect();
        let text = cx.templates.render(
            outlet.template,
            values(lines.each_ref().map(Vec::as_slice), choices.iter().map(Choice::left_out).sum()),
        )?;
        // A user's template may spend more on each entry than was reckoned.
        if whole.holds(&text) || !choices.iter_mut().rev().any(Choice::give_back_last) {
            choices.iter().enumerate().for_each(|(at, choice)| choice.tally(report, at % 2 == 0));
            return Ok(Some(text).filter(|text| whole.holds(text)));
        }
    }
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
pub fn pointer(cx: &Context, outlet: &Outlet) -> Result<String> {
    let text =
        cx.templates.render(outlet.template, values([&[]; 4], 0))?.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(if text.starts_with(SIGNATURE) { text } else { format!("{SIGNATURE} {text}") })
}

/// The hashes of what a store's template writes besides entries. Needed only where there is text that the ledger does not know.
pub fn framing_of(store: &OpenStore, cx: &Context) -> Result<HashSet<Fact>> {
    let has_news = store
        .contents
        .iter()
        .flat_map(|contents| &contents.units)
        .any(|unit| !store.memory.seen.iter().any(|seen| seen.key == unit.key));
    let Some(outlet) = store.store.outlet.as_ref().filter(|outlet| has_news && !outlet.template.is_empty()) else {
        return Ok(HashSet::new());
    };
    if matches!(store.store.shape, Shape::List { .. }) {
        return Ok(HashSet::from([Fact::of(&pointer(cx, outlet)?)]));
    }
    let text = cx.templates.render(outlet.template, skeleton(1))?;
    Ok(Contents::of_ours(&text)?.keys().collect())
}
