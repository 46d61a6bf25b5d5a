//! A dream's account of itself: for the terminal, the commit and the brief.

use memrepo_memory::dream::{Accepted, Leads, Listed, Mention, Reason, Tidied, UNUSED_DAYS};
use memrepo_memory::repo::summary;

use crate::app::output::{count, thousands};

/// How many items of a list a report gives.
pub const SHOWN: usize = 20;

/// A titled list of at most `most` out of `total` items, or nothing if there are none.
pub fn section(title: &str, total: usize, most: usize, items: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = items.take(most).map(|item| format!("- {item}\n")).collect();
    lines.extend((total > lines.len()).then(|| format!("- and {} more\n", thousands(total - lines.len()))));
    if total == 0 { String::new() } else { format!("{title} ({}):\n{}\n", thousands(total), lines.concat()) }
}

fn mention(entry: &Mention) -> String {
    format!("{} {}:{} {}", entry.id, entry.path, entry.line, summary(&entry.text))
}

fn subject(counts: &[(usize, &str)]) -> String {
    let done =
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{} {what}", thousands(*number)));
    let done = done.collect::<Vec<_>>().join(", ");
    format!("Dream: {}", if done.is_empty() { "notes rearranged" } else { &done })
}

/// The subject and the body for a dream without a model.
pub fn tidied(Tidied { repairs, archived }: &Tidied) -> (String, String) {
    let mut body = section("Repaired", repairs.len(), SHOWN, repairs.iter().map(ToString::to_string));
    for (reason, title) in [(Reason::Expired, "Archived as expired"), (Reason::Overflow, "Archived as over max_lines")]
    {
        let entries = || archived.iter().filter(|each| each.reason == reason);
        body += &section(title, entries().count(), SHOWN, entries().map(|each| mention(&each.entry)));
    }
    (subject(&[(repairs.len(), "repaired"), (archived.len(), "archived")]), body)
}

/// The same for an agent's dream.
pub fn accepted(Accepted { merged, moved, archived, added }: &Accepted) -> (String, String) {
    let merges = merged.iter().map(|[was, now]| format!("{}\n  into {}", mention(was), mention(now)));
    let moves = moved.iter().map(|[was, now]| format!("{}\n  from {}", mention(now), was.path));
    let body = [
        section("Merged", merged.len(), SHOWN, merges),
        section("Filed", moved.len(), SHOWN, moves),
        section("Archived", archived.len(), SHOWN, archived.iter().map(mention)),
        section("Added", added.len(), SHOWN, added.iter().map(mention)),
    ];
    let counts =
        [(merged.len(), "merged"), (moved.len(), "filed"), (archived.len(), "archived"), (added.len(), "added")];
    (subject(&counts), body.concat())
}

pub fn leads(leads: &Leads, most: usize) -> String {
    let list = |title: &str, listed: &Listed| {
        let item = |entries: &Vec<Mention>| entries.iter().map(mention).collect::<Vec<_>>().join("\n  ");
        section(title, listed.total, most, listed.items.iter().map(item))
    };
    let unused = format!("Not recalled on this machine in {}", count(UNUSED_DAYS as usize, "day", "days"));
    [
        list("Possible duplicates", &leads.near_duplicates),
        list("Possible contradictions", &leads.contradictions),
        list("Not yet filed", &leads.unfiled),
        list(&unused, &leads.unused),
    ]
    .concat()
}
