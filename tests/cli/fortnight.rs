//! Two weeks on two machines, in which the harnesses tidy their own memory as they are told to.

use std::collections::BTreeSet;

use memrepo_test_support::layouts::*;

use crate::desk::Desk;

const HERMES_LIMIT: usize = 2200;
const SUBJECTS: [&str; 14] = [
    "billing",
    "search",
    "upload",
    "export",
    "login",
    "mailer",
    "ledger",
    "gateway",
    "archiver",
    "scheduler",
    "cache",
    "router",
    "printer",
    "scanner",
];
const THINGS: [&str; 14] = [
    "kayak",
    "violin",
    "greenhouse",
    "telescope",
    "tandem",
    "loom",
    "kiln",
    "beehive",
    "lathe",
    "canoe",
    "harp",
    "forge",
    "easel",
    "sledge",
];

/// Saves as Hermes does at its limit: the oldest entries make room.
fn hermes_saves(desk: &Desk, text: &str) {
    desk.hermes_edits(|entries| {
        entries.push(text.to_owned());
        while entries.join("\n§\n").chars().count() > HERMES_LIMIT {
            let oldest = entries.iter().position(|entry| !entry.starts_with("[memrepo]")).unwrap();
            entries.remove(oldest);
        }
    });
}

fn index_entry(subject: &str, number: usize) -> String {
    format!("- The {subject} step{number} reads table {subject}{number} on start\n")
}

/// Claude Code moves a day's section out of its index into a note, word for word.
fn compact(desk: &Desk, subject: &str) {
    let lines: String = (0..3).map(|number| index_entry(subject, number)).collect();
    desk.edit(desk.index(), &format!("## {subject}\n{lines}"), "");
    desk.save(&format!("{subject}-steps"), &format!("Steps of {subject}"), lines.trim_end());
}

fn work_day(desk: &Desk, day: usize) {
    let (subject, thing) = (SUBJECTS[day], THINGS[day]);
    let body = format!("The {subject} service listens on port {}.\n\nAsk about {subject} quotas first.", 7000 + day);
    desk.save(subject, &format!("The {subject} service"), &body);
    let lines: String = (0..3).map(|number| index_entry(subject, number)).collect();
    desk.append(desk.index(), format!("\n## {subject}\n{lines}\n## After {subject}\n- Retro held for {subject}\n"));
    hermes_saves(desk, &format!("Owns a {thing}, colour code c{day}"));
    hermes_saves(desk, &format!("Services the {thing} yearly"));
    hermes_saves(desk, &format!("Diary d{day}: {}", format!("{thing}{day}word ").repeat(24).trim_end()));
    let Some(yesterday) = day.checked_sub(1) else { return };

    // Claude Code revises what was learned on the other machine.
    let subject = SUBJECTS[yesterday];
    let note = desk.folder.join(format!("{subject}.md"));
    compact(desk, subject);
    match day % 4 {
        0 => desk.edit(&note, "port 7", "port 9"),
        1 => {
            std::fs::rename(&note, desk.folder.join(format!("{subject}-service.md"))).unwrap();
            desk.edit(desk.index(), &format!("({subject}.md)"), &format!("({subject}-service.md)"));
        }
        2 => desk.edit(&note, &format!("\nAsk about {subject} quotas first.\n"), ""),
        _ => std::fs::remove_file(&note).unwrap(),
    }
    let Some(thing) = day.checked_sub(2).map(|earlier| THINGS[earlier]) else { return };
    desk.hermes_edits(|entries| {
        let Some(owns) = entries.iter().position(|entry| entry.starts_with(&format!("Owns a {thing}"))) else { return };
        if day.is_multiple_of(2) {
            entries[owns] = format!("Owns a {thing}, colour code x{day}");
        } else {
            entries[owns] += ", and services it yearly";
            entries.retain(|entry| *entry != format!("Services the {thing} yearly"));
        }
    });
}

#[test]
fn a_fortnight_of_tidying_doubles_nothing_and_asks_only_what_was_planted() {
    let a = Desk::with("Ports", "The proxy is called heron.");
    a.memrepo_in("app", &["remember", "--project", "Releases go out on Tuesdays", "--source", "user"]).ok();
    let b = a.second();
    for day in 0..14 {
        let (desk, other) = if day % 2 == 0 { (&a, &b) } else { (&b, &a) };
        work_day(desk, day);
        if day == 5 {
            desk.edit(desk.index(), "on Tuesdays", "on Fridays");
        } else if day == 9 {
            desk.edit(desk.note(), "heron", "egret");
            other.edit(other.note(), "heron", "stork");
        }
        desk.sync();
        other.sync();
        desk.sync();
    }
    a.run(&["dream"]);
    for desk in [&a, &b] {
        desk.sync();
        let items = desk.review_items();
        let versions = items.iter().flat_map(|item| item["versions"].as_array().expect("only disputes"));
        let disputed: BTreeSet<&str> = versions.filter_map(|it| it["text"].as_str()?.rsplit(' ').next()).collect();
        assert_eq!((items.len(), disputed), (2, ["Fridays", "Tuesdays", "egret.", "stork."].into()));

        let [live, archived] = desk.entries();
        assert_eq!(live.iter().chain(&archived).collect::<BTreeSet<_>>().len(), live.len() + archived.len());
        let times = |words: &str| live.iter().filter(|entry| entry.contains(words)).count();
        let folder = desk.text_under(&desk.folder);
        for (day, (subject, thing)) in SUBJECTS.iter().zip(THINGS).enumerate() {
            let is_deleted = day % 4 == 2;
            assert_eq!(times(&format!("{subject} service listens")), usize::from(!is_deleted), "{subject}");
            assert_eq!(folder.matches(&format!("{subject} service listens")).count(), usize::from(!is_deleted));
            assert_eq!(folder.matches(&format!("{subject} step1")).count(), 1, "{subject}");
            assert_eq!((times(&format!("Owns a {thing}")), times(&format!("Diary d{day}:"))), (1, 1), "{thing}");
            let yearly = live.iter().filter(|entry| entry.contains(thing) && entry.contains("yearly"));
            assert_eq!(yearly.count(), 1, "{thing}");
        }
        // Hermes did replace, merge and evict.
        assert_eq!((times("colour code x"), times("and services it")), (6, 6));
        assert!(!desk.read(HERMES).contains("Diary d0:") && !desk.read(HERMES).contains("Diary d1:"));
        desk.is_settled();
    }
}
