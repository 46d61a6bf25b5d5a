//! A dream's account of itself: for the terminal, the commit and the brief.

use std::collections::BTreeMap;

use memrepo_memory::dream::{Accepted, Leads, Listed, Mention, Reason, Rewording, Tidied, UNUSED_DAYS};
use memrepo_memory::repo::summary;
use memrepo_memory::{RepoPath, Scope};

use crate::app::output::{count, thousands};

/// How many leads or repairs a report gives. What was archived, moved, reworded or flagged is always given in full.
pub const SHOWN: usize = 20;
const ALL: usize = usize::MAX;

/// A titled list of at most `most` out of `total` items, or nothing if there are none.
pub fn section(title: &str, total: usize, most: usize, items: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = items.take(most).map(|item| format!("- {item}\n")).collect();
    lines.extend((total > lines.len()).then(|| format!("- and {} more\n", thousands(total - lines.len()))));
    if total == 0 { String::new() } else { format!("{title} ({}):\n{}\n", thousands(total), lines.concat()) }
}

fn mention(entry: &Mention) -> String {
    format!("{} {}:{} {}", entry.id, entry.path, entry.line, summary(&entry.text))
}

/// A titled list of entries, each under what it has in common with others.
fn grouped<'a>(title: &str, entries: impl Iterator<Item = (String, &'a Mention)>) -> String {
    let mut groups: BTreeMap<String, String> = BTreeMap::new();
    let mut total = 0;
    for (group, entry) in entries {
        *groups.entry(group).or_default() += &format!("    {} {}\n", entry.id, summary(&entry.text));
        total += 1;
    }
    let body: String = groups.iter().map(|(group, lines)| format!("  {group}\n{lines}")).collect();
    if total == 0 { String::new() } else { format!("{title} ({}):\n{body}\n", thousands(total)) }
}

fn by_file<'a>(title: &str, entries: impl Iterator<Item = &'a Mention>) -> String {
    grouped(title, entries.map(|entry| (entry.path.to_string(), entry)))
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
        body += &by_file(title, archived.iter().filter(|each| each.reason == reason).map(|each| &each.entry));
    }
    (subject(&[(repairs.len(), "repaired"), (archived.len(), "archived")]), body)
}

/// How a change of place changes who is told an entry. Those that do are reported first, and apart.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    OutOfRoot,
    OutOfProject,
    IntoProject,
    Same,
}

impl Reach {
    fn of([was, now]: &[Mention; 2]) -> Self {
        match (was.path.scope(), now.path.scope()) {
            _ if was.path == RepoPath::root() && now.path != was.path => Self::OutOfRoot,
            (Scope::Project(_), Scope::User) => Self::OutOfProject,
            (Scope::User, Scope::Project(_)) => Self::IntoProject,
            _ => Self::Same,
        }
    }
}

fn place(entry: &Mention) -> String {
    entry.heading.as_ref().map_or_else(|| entry.path.to_string(), |heading| format!("{} > {heading}", entry.path))
}

/// The same for an agent's dream.
pub fn accepted(Accepted { merged, moved, archived, flagged, added, copies, .. }: &Accepted) -> (String, String) {
    let mut body = String::new();
    for (reach, title) in [
        (Reach::OutOfRoot, "Out of the root MEMORY.md, so no longer in every conversation"),
        (Reach::OutOfProject, "Out of a project, so now for every project"),
        (Reach::IntoProject, "Into a project, so now for that one alone"),
        (Reach::Same, "Moved"),
    ] {
        let reworded = merged.iter().filter(|_| reach != Reach::Same);
        let pairs = moved.iter().chain(reworded).filter(|pair| Reach::of(pair) == reach);
        body += &grouped(title, pairs.map(|[was, now]| (format!("{} -> {}", place(was), place(now)), now)));
    }
    let rewordings = rewordings(merged);
    let reworded = rewordings.iter().map(|(old, _)| old.len()).sum();
    let lines = rewordings.iter().map(|(old, new)| paired(old, new));
    body += &section("Merged or reworded, with the old words archived", rewordings.len(), ALL, lines);
    body += &by_file("Archived", archived.iter());
    body += &by_file("Flagged as disputed", flagged.iter());
    body += &by_file("Added", added.iter());
    body += &by_file("Left out, since the original still stands", copies.iter());
    let counts = [
        (reworded, "merged or reworded"),
        (moved.len(), "moved"),
        (archived.len(), "archived"),
        (flagged.len(), "flagged"),
        (added.len(), "added"),
    ];
    (subject(&counts), body)
}

/// Entries that went, with those that they became: many into one for a merge, and one into many for a split.
fn rewordings(pairs: &[[Mention; 2]]) -> Vec<(Vec<&Mention>, Vec<&Mention>)> {
    let has = |list: &[&Mention], entry: &Mention| list.iter().any(|it| it.line == entry.line && it.path == entry.path);
    let mut by_origin: Vec<(Vec<&Mention>, Vec<&Mention>)> = Vec::new();
    for [was, now] in pairs {
        match by_origin.iter_mut().find(|(old, _)| has(old, was)) {
            Some((_, new)) => new.push(now),
            None => by_origin.push((vec![was], vec![now])),
        }
    }
    let mut groups: Vec<(Vec<&Mention>, Vec<&Mention>)> = Vec::new();
    for (old, new) in by_origin {
        match groups.iter_mut().find(|(_, held)| held.len() == new.len() && new.iter().all(|now| has(held, now))) {
            Some((held, _)) => held.extend(old),
            None => groups.push((old, new)),
        }
    }
    groups
}

/// Old above new. Where long texts start alike, they are shown from just before their first difference.
fn paired(old: &[&Mention], new: &[&Mention]) -> String {
    const KEPT: usize = 4;
    let words = |entry: &Mention| entry.text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let same = match (old, new) {
        ([was], [now]) if summary(&was.text) == summary(&now.text) && was.text != now.text => {
            words(was).iter().zip(&words(now)).take_while(|(a, b)| a == b).count().saturating_sub(KEPT)
        }
        _ => 0,
    };
    let text =
        |entry: &Mention| format!("{}{}", if same > 0 { "…" } else { "" }, summary(&words(entry)[same..].join(" ")));
    let mut lines = vec![new[0].path.to_string()];
    for (label, entries) in [("was", old), ("now", new)] {
        for entry in entries {
            let file = if entry.path == new[0].path { String::new() } else { format!(" ({})", entry.path) };
            lines.push(format!("  {label} {} {}{file}", entry.id, text(entry)));
        }
    }
    lines.join("\n")
}

/// Old above new, each whole, with the words that differ marked as Git's `--word-diff` does.
pub fn reworded(rewordings: &[Rewording]) -> String {
    let item = |Rewording { was, now }: &Rewording| {
        let [old, new] = [was, now].map(|side| side.iter().map(|entry| &*entry.text).collect::<Vec<_>>().join(" / "));
        let [old, new] = [&old, &new].map(|text| text.split_whitespace().collect::<Vec<_>>());
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for step in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
            let (tag, gone, came) = step.as_tag_tuple();
            let marked = |words: &[&str], [open, close]: [&str; 2]| match tag {
                similar::DiffTag::Equal => Some(words.join(" ")),
                _ => (!words.is_empty()).then(|| format!("{open}{}{close}", words.join(" "))),
            };
            before.extend(marked(&old[gone], ["[-", "-]"]));
            after.extend(marked(&new[came], ["{+", "+}"]));
        }
        format!("{}\n  was {}\n  now {}", now[0].path, before.join(" "), after.join(" "))
    };
    section("In other words than before, so check the meaning", rewordings.len(), ALL, rewordings.iter().map(item))
}

pub fn leads(leads: &Leads, most: usize) -> String {
    let list = |title: &str, listed: &Listed| {
        let item = |entries: &Vec<Mention>| entries.iter().map(mention).collect::<Vec<_>>().join("\n  ");
        section(title, listed.total, most, listed.items.iter().map(item))
    };
    let unused = format!("Not recalled on this machine in {}", count(UNUSED_DAYS as usize, "day", "days"));
    [
        list("The same sentence in several files", &leads.repeated),
        list("Possible duplicates", &leads.near_duplicates),
        list("Possibly outdated, the older first", &leads.contradictions),
        list("Not yet filed", &leads.unfiled),
        list(&unused, &leads.unused),
    ]
    .concat()
}
