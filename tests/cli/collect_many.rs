//! Seeded afternoons on two machines, with harnesses that add, edit, move, rename, evict and reset, and commands that crash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use fastrand::Rng;
use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::{broken_seeds, machine};

const PROJECT: &str = "code/pay";
const CRASHED: Option<i32> = Some(137);

fn text(fact: usize) -> String {
    format!("This is the fact f{fact}x in full")
}

/// The numbers of the facts in a text, with repeats.
fn facts_in(text: &str) -> Vec<usize> {
    text.split("fact f").skip(1).filter_map(|rest| rest.split('x').next()?.parse().ok()).collect()
}

fn crashing(machine: &Machine, args: &[&str], step: usize) -> Run {
    Run::of(machine.memrepo_command(args).current_dir(machine.path(PROJECT)).env("MEMREPO_CRASH_AT", step.to_string()))
}

struct Desk {
    machine: Machine,
    notes: PathBuf,
    old_copy: BTreeMap<PathBuf, Vec<u8>>,
}

impl Desk {
    fn new() -> Self {
        let machine = machine().with_four();
        let notes = machine.checkout(PROJECT, Some("https://example.com/acme/pay"));
        Self { machine, notes, old_copy: BTreeMap::new() }
    }

    /// The facts in the entries that are committed.
    fn committed(&self) -> Vec<usize> {
        let tip = memrepo_memory::repo::Repo::open(&self.machine.path(REPO)).unwrap().tip().unwrap();
        tip.entries().unwrap().iter().flat_map(|entry| facts_in(&entry.text)).collect()
    }

    fn native_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let notes = self.machine.files(&self.notes).into_iter().map(|(name, bytes)| (self.notes.join(name), bytes));
        let others = [HERMES, CODEX, CLAUDE]
            .map(|file| self.machine.path(file))
            .into_iter()
            .filter_map(|file| Some((file.clone(), std::fs::read(file).ok()?)));
        notes.chain(others).filter(|(file, _)| file.extension().is_some_and(|ending| ending == "md")).collect()
    }

    fn native(&self) -> BTreeSet<usize> {
        self.native_files().values().flat_map(|bytes| facts_in(&String::from_utf8_lossy(bytes))).collect()
    }
}

struct Afternoon {
    rng: Rng,
    desks: [Desk; 2],
    /// Facts that a repo has held, and that nobody has asked to remove.
    kept: BTreeSet<usize>,
    forgotten: BTreeSet<usize>,
    /// Facts that a harness has edited, which the repo follows unless the user gave them.
    superseded: BTreeSet<usize>,
    /// Facts that the user gave.
    given: BTreeSet<usize>,
    /// Claude Code renames notes and moves text between them.
    has_moves: bool,
    next: usize,
    diary: Vec<String>,
}

impl Afternoon {
    fn new(seed: u64, has_moves: bool) -> Self {
        let desks = [Desk::new(), Desk::new()];
        let remote = desks[0].machine.bare_remote("memory.git");
        for args in [&["install", "--yes"][..], &["remote", "set", &remote, "--private"], &["sync"]] {
            desks[0].machine.memrepo_in(PROJECT, args).ok();
        }
        desks[1].machine.memrepo_in(PROJECT, &["restore", &remote, "--private", "--yes"]).ok();
        let none = BTreeSet::new;
        Self {
            rng: Rng::with_seed(seed),
            desks,
            kept: none(),
            forgotten: none(),
            superseded: none(),
            given: none(),
            has_moves,
            next: 0,
            diary: vec![format!("seed {seed}")],
        }
    }

    /// Runs a command, sometimes to its end, and checks that it dropped no text that only a harness had.
    fn run(&mut self, at: usize, args: &[&str], may_crash: bool) {
        let step = if may_crash && !self.has_moves && self.rng.u8(..3) == 0 { self.rng.usize(1..18) } else { 0 };
        self.diary.push(format!("{at}: {args:?}, crash at {step}"));
        let desk = &self.desks[at];
        let before = desk.native();
        let run = crashing(&desk.machine, args, step);
        // The command's own collect may have archived the entry, or moved it under other headings.
        let has_new_id = run.text().contains("no entry has the id");
        assert!([Some(0), CRASHED].contains(&run.code) || has_new_id, "{}\n{:#?}", run.text(), self.diary);
        let (after, committed) = (desk.native(), desk.committed());
        let is_safe = |fact: &usize| {
            after.contains(fact)
                || committed.contains(fact)
                || self.forgotten.contains(fact)
                || self.kept.contains(fact)
                || args.contains(&"--replaces")
                || args[0] == "forget"
        };
        assert!(before.iter().all(is_safe), "{before:?} became {after:?} and {committed:?}: {:#?}", self.diary);
        self.kept.extend(committed.iter().filter(|fact| !self.forgotten.contains(fact)));
    }

    fn step(&mut self) {
        let (at, roll) = (self.rng.usize(..2), self.rng.u8(..if self.has_moves { 116 } else { 100 }));
        // With no ledger, after a crash before it was saved, or from an old copy, a move cannot be told from a second fact.
        let roll = if self.has_moves && (91..100).contains(&roll) { roll + 10 } else { roll };
        self.next += 1;
        let (new, pick) = (text(self.next), self.rng.usize(..1000));
        self.given.extend((roll < 18).then_some(self.next));
        match roll {
            0..8 => self.run(at, &["remember", &new], true),
            8..12 => self.run(at, &["remember", "--project", &new], true),
            12..26 => self.remove(at, pick, (roll < 18).then_some(&new)),
            26..48 => self.run(at, &["sync"], true),
            48..52 => self.run(at, &["adapt"], true),
            _ => self.meddle(at, roll, pick, &new),
        }
    }

    fn remove(&mut self, at: usize, pick: usize, correction: Option<&String>) {
        let tip = memrepo_memory::repo::Repo::open(&self.desks[at].machine.path(REPO)).unwrap().tip().unwrap();
        let entries: Vec<_> = tip
            .entries()
            .unwrap()
            .into_iter()
            .filter(|entry| !self.superseded.contains(&facts_in(&entry.text)[0]))
            .collect();
        let Some(entry) = entries.get(pick % entries.len().max(1)) else { return };
        let (id, fact) = (entry.id().to_string(), facts_in(&entry.text)[0]);
        match correction {
            Some(new) => self.run(at, &["remember", new, "--replaces", &id], true),
            None => self.run(at, &["forget", &id], true),
        }
        if !self.desks[at].committed().contains(&fact) {
            self.kept.remove(&fact);
            self.forgotten.insert(fact);
        }
    }

    /// What harnesses and people do behind memrepo's back.
    fn meddle(&mut self, at: usize, roll: u8, pick: usize, new: &str) {
        let files = self.desks[at].native_files();
        let Desk { machine, notes, old_copy } = &mut self.desks[at];
        let holders: Vec<(&PathBuf, usize)> = files
            .iter()
            .flat_map(|(file, bytes)| {
                facts_in(&String::from_utf8_lossy(bytes)).into_iter().map(move |fact| (file, fact))
            })
            .collect();
        let chosen = holders.get(pick % holders.len().max(1)).copied();
        let is_note = |file: &PathBuf| file.starts_with(&*notes) && !file.ends_with("MEMORY.md");
        self.diary.push(format!("{at}: meddle {roll} with {new:?}, {chosen:?}"));
        match (roll, chosen) {
            (52..60, _) => machine.hermes_adds(new),
            (60..63, Some((_, fact))) if !is_note(chosen.unwrap().0) && !chosen.unwrap().0.starts_with(&*notes) => {
                machine.hermes_adds(&text(fact))
            }
            (63..67, _) if machine.path(CODEX).exists() => {
                machine.edit(CODEX, "<!-- memrepo:end", &format!("- {new}\n<!-- memrepo:end"))
            }
            (67..74, _) => {
                let name = format!("note{}", pick % 3);
                if !notes.join(format!("{name}.md")).exists() {
                    machine.append(notes.join("MEMORY.md"), format!("- [{name}]({name}.md) — a hook\n"));
                }
                machine.append(notes.join(format!("{name}.md")), format!("\n{new}\n"));
            }
            (74..82, Some((file, fact))) => {
                self.superseded.insert(fact);
                machine.write(file, machine.read(file).replacen(&text(fact), new, 1));
            }
            (82..87, Some((file, fact))) if file.ends_with(HERMES) => {
                machine.hermes_edits(|entries| entries.retain(|entry| !entry.contains(&text(fact))))
            }
            (82..87, Some((file, fact))) if !is_note(file) => {
                let lines = machine.read(file);
                machine.write(
                    file,
                    lines.split_inclusive('\n').filter(|line| !line.contains(&text(fact))).collect::<String>(),
                );
            }
            (82..91, Some((file, _))) => {
                // A note that is deleted and written anew between two commands looks like one edit.
                self.superseded.extend(facts_in(&machine.read(file)).into_iter().filter(|_| is_note(file)));
                std::fs::remove_file(file).unwrap();
            }
            (91..94, _) => _ = std::fs::remove_file(machine.path(LEDGER)),
            (94..97, _) => *old_copy = files,
            (100.., _) => {
                let in_folder: Vec<_> = holders.iter().filter(|(file, _)| file.starts_with(&*notes)).collect();
                let Some((file, fact)) = in_folder.get(pick % in_folder.len().max(1)) else { return };
                let name = |file: &PathBuf| file.file_stem().unwrap().to_string_lossy().into_owned();
                let (index, other) = (notes.join("MEMORY.md"), notes.join(format!("note{}.md", pick % 5)));
                if roll < 107 && is_note(file) && !other.exists() {
                    std::fs::rename(file, &other).unwrap();
                    let lines = std::fs::read_to_string(&index).unwrap_or_default();
                    machine.write(&index, lines.replace(&name(file), &name(&other)));
                } else if other != **file {
                    let lines = machine.read(file);
                    let rest: String =
                        lines.split_inclusive('\n').filter(|line| !line.contains(&text(*fact))).collect();
                    if is_note(file) && facts_in(&rest).is_empty() {
                        std::fs::remove_file(file).unwrap();
                    } else {
                        machine.write(file, rest);
                    }
                    machine.append(&other, format!("\n{}\n", text(*fact)));
                }
            }
            (97..100, _) => {
                // So does an old copy that is put back and then added to.
                let is_lost = |file: &PathBuf, fact: &usize| {
                    let lacks = |old: &Vec<u8>| !facts_in(&String::from_utf8_lossy(old)).contains(fact);
                    old_copy.get(file).is_some_and(|old| is_note(file) || (file.ends_with(HERMES) && lacks(old)))
                };
                let replaced = holders.iter().filter(|(file, fact)| is_lost(file, fact));
                self.superseded.extend(replaced.map(|(_, fact)| fact));
                old_copy.iter().for_each(|(file, bytes)| machine.write(file, bytes));
            }
            _ => {}
        }
    }

    fn may_be_corrected(&self, fact: usize) -> bool {
        self.superseded.contains(&fact) && !self.given.contains(&fact)
    }

    fn settle(mut self) {
        for at in [0, 1, 0, 1] {
            self.run(at, &["sync"], false);
        }
        for desk in &self.desks {
            let (machine, mut committed) = (&desk.machine, desk.committed());
            committed.sort_unstable();
            let (repo, items) = (machine.text_under(REPO), machine.memrepo(&["review"]).ok().stdout);
            let why = format!("{:#?}\n{repo}\n{items}", self.diary);
            assert_eq!(repo, self.desks[0].machine.text_under(REPO), "{why}");
            assert_eq!(
                self.kept.iter().find(|fact| !committed.contains(fact) && !self.may_be_corrected(**fact)),
                None,
                "lost: {why}"
            );
            assert_eq!(committed.iter().find(|fact| self.forgotten.contains(fact)), None, "revived: {why}");
            assert!(committed.windows(2).all(|pair| pair[0] != pair[1]) && !repo.contains("memrepo"), "echo: {why}");
            let is_waiting = |fact: usize| facts_in(&items).contains(&fact);
            assert_eq!(
                desk.native().into_iter().find(|fact| !committed.contains(fact) && !is_waiting(*fact)),
                None,
                "neither collected nor held: {why}"
            );
            let before = machine.text_under("");
            machine.memrepo_in(PROJECT, &["sync"]).ok();
            assert!(machine.text_under("") == before, "a further sync changed something: {why}");
        }
    }
}

fn play(first: u64, has_moves: bool) {
    let broken = broken_seeds(6, |half| {
        let mut afternoon = Afternoon::new(2 * half + first, has_moves);
        (0..60).for_each(|_| afternoon.step());
        afternoon.settle();
    });
    assert_eq!(broken, [0; 0]);
}

#[test]
fn the_invariants_hold_on_even_afternoons() {
    play(0, false);
}

#[test]
fn the_invariants_hold_on_odd_afternoons() {
    play(1, false);
}

#[test]
fn the_invariants_hold_on_afternoons_when_renames_and_moves_race_with_edits_and_forgets() {
    play(0, true);
}

/// Crashes a command at each of its steps in turn. After `mend`, all must be as if it had never crashed.
fn crash_everywhere(is_installed: bool, args: impl Fn(&Machine) -> Vec<String>, mend: &[&str]) {
    let outcome = |step: usize| {
        let machine = machine().with_five();
        let notes = machine.checkout(PROJECT, Some("https://example.com/acme/pay"));
        machine.write(CODEX, "Mine");
        machine.write(notes.join("note.md"), "The linker is slow\n");
        machine.hermes_adds("Lives in Oslo");
        if is_installed {
            machine.memrepo_in(PROJECT, &["install", "--yes", "--allow-writes"]).ok();
            machine.hermes_adds("Drinks tea");
        }
        let args = args(&machine);
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        let has_crashed = crashing(&machine, &args, step).code == CRASHED;
        if has_crashed {
            // Repeating it fails if the entry that it names is gone already.
            machine.memrepo_in(PROJECT, &args);
            machine.memrepo_in(PROJECT, mend).ok();
        }
        assert_eq!([REPO, LETTA].map(|dir| machine.git(dir, &["status", "--porcelain"])), ["", ""], "step {step}");
        assert_eq!(machine.review_items(), [(); 0].map(|()| serde_json::Value::Null), "step {step}");
        let shown = machine.harness_text() + &machine.text_under(".agents") + &machine.text_under(REPO);
        (has_crashed, machine.without_home(&shown))
    };
    let (_, expected) = outcome(0);
    let steps = (1..).map(|step| (step, outcome(step))).take_while(|(_, (has_crashed, _))| *has_crashed);
    assert!(steps.map(|(step, (_, shown))| assert_eq!(shown, expected, "step {step}")).count() > 10);
}

fn words(args: &[&str]) -> Vec<String> {
    args.iter().map(|word| (*word).to_owned()).collect()
}

#[test]
fn install_can_crash_between_any_two_steps() {
    crash_everywhere(false, |_| words(&["install", "--yes", "--allow-writes"]), &["adapt", "--check"]);
}

#[test]
fn a_correction_can_crash_between_any_two_steps() {
    crash_everywhere(
        true,
        |machine| words(&["remember", "Lives in Bergen", "--replaces", &machine.id_of("Oslo")]),
        &["sync"],
    );
}

#[test]
fn forgetting_a_note_can_crash_between_any_two_steps() {
    crash_everywhere(true, |machine| words(&["forget", &machine.id_of("linker")]), &["sync"]);
}

#[test]
fn uninstall_can_crash_between_any_two_steps() {
    crash_everywhere(true, |_| words(&["uninstall"]), &["uninstall"]);
}
