//! What the stories share: machines with harnesses on them, and checks that do not stop at the first fault.

use std::cell::RefCell;
use std::panic::Location;
use std::path::Path;

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::Machine;
use memrepo_test_support::harness::put_on_path;
use serde_json::Value;

pub const NINE: [Harness; 9] = [ClaudeCode, Codex, OpenClaw, Hermes, Letta, Pi, DeepAgents, GitAgent, Droid];
pub use memrepo_test_support::layouts::REPO;
pub const CONFIG: &str = ".config/memrepo/config.toml";
/// The start of the skill's description, which every harness shows once for each copy that it finds.
pub const SKILL: &str = "Recall and save lasting memory";

/// A machine that has these harnesses. Only those that memrepo must wait for have been started.
pub fn machine_with(harnesses: &[Harness]) -> Machine {
    let machine = crate::machine();
    for harness in harnesses {
        match harness {
            OpenClaw | Letta | GitAgent => harness.start(&machine),
            _ => _ = put_on_path(&machine, harness.program()),
        }
    }
    machine
}

/// The value of `--harness` for all of these.
pub fn names(harnesses: &[Harness]) -> String {
    let name = |harness: &Harness| match harness {
        GitAgent => format!("gitagent:~/{}", Harness::GITAGENT_FOLDER),
        _ => harness.name().to_owned(),
    };
    harnesses.iter().map(name).collect::<Vec<_>>().join(",")
}

/// Writes a root `MEMORY.md` with these entries in a folder of the home, and commits the folder.
pub fn write_repo(machine: &Machine, dir: &str, entries: &[impl AsRef<str>]) {
    let bullets: String = entries.iter().map(|entry| format!("- {}\n", entry.as_ref())).collect();
    machine.write(format!("{dir}/MEMORY.md"), format!("# Memory\n\n{bullets}\n## Index\n"));
    machine.commit_all(dir);
}

/// A harness's part of `memrepo status --json`.
#[track_caller]
pub fn status_of(machine: &Machine, harness: Harness) -> Value {
    let status = machine.memrepo(&["status", "--json"]).ok().json();
    let is_its = |report: &&Value| report["harness"].as_str().unwrap().split(':').next() == Some(harness.name());
    let report = status["harnesses"].as_array().unwrap().iter().find(is_its);
    report.unwrap_or_else(|| panic!("{harness:?} is not in {status:#}")).clone()
}

/// How many entries `status` says that a harness does not load. It must give a reason for each.
#[track_caller]
pub fn left_out(machine: &Machine, harness: Harness) -> usize {
    let report = status_of(machine, harness);
    let number = |value: &Value| value.as_u64().unwrap_or_else(|| panic!("{report:#}")) as usize;
    let missing = number(&report["total"]) - number(&report["loaded"]);
    assert!(report["left_out"].as_object().unwrap().values().map(number).sum::<usize>() >= missing, "{report:#}");
    missing
}

/// The faults of one story. A turn takes seconds, so all are gathered, and the test fails when this is dropped.
#[derive(Default)]
pub struct Faults(RefCell<Vec<String>>);

impl Faults {
    /// Checks text that a harness sent to its model.
    pub fn of(&self, harness: Harness, text: impl Into<String>) -> Sent<'_> {
        Sent { faults: self, harness, text: text.into() }
    }

    /// Checks the prompt of a new conversation.
    #[track_caller]
    pub fn prompt(&self, machine: &Machine, harness: Harness) -> Sent<'_> {
        // By default Codex lists skills without the descriptions, by which the stories tell them apart.
        let args: &[&str] = if harness == Codex { &["-c", "features.omit_skill_descriptions=false"] } else { &[] };
        self.of(harness, harness.turn(machine).args(args).run().prompt())
    }
}

impl Drop for Faults {
    fn drop(&mut self) {
        let faults = self.0.take();
        faults.iter().for_each(|fault| eprintln!("{fault}"));
        assert!(faults.is_empty() || std::thread::panicking(), "{} faults, listed above", faults.len());
    }
}

pub struct Sent<'a> {
    faults: &'a Faults,
    harness: Harness,
    pub text: String,
}

impl Sent<'_> {
    /// A prompt is too long to print, so a fault gives its start and names a file that holds it.
    #[track_caller]
    pub fn check(&self, holds: bool, fault: impl AsRef<str>) -> &Self {
        if !holds {
            let (place, harness) = (Location::caller(), self.harness.name());
            let story = Path::new(place.file()).file_stem().unwrap().display();
            let file = format!("{}/{story}-{}-{harness}.txt", env!("CARGO_TARGET_TMPDIR"), place.line());
            std::fs::write(&file, &self.text).unwrap();
            let start: String = self.text.chars().take(1500).collect();
            self.faults
                .0
                .borrow_mut()
                .push(format!("{place}: {harness}: {}. {file} starts: {start:?}", fault.as_ref()));
        }
        self
    }

    #[track_caller]
    pub fn times(&self, words: &str, wanted: usize) -> &Self {
        let found = self.text.matches(words).count();
        self.check(found == wanted, format!("{words:?} came {found} times, not {wanted}"))
    }

    #[track_caller]
    pub fn once(&self, words: &str) -> &Self {
        self.times(words, 1)
    }

    #[track_caller]
    pub fn never(&self, words: &str) -> &Self {
        self.times(words, 0)
    }

    #[track_caller]
    pub fn has(&self, words: &str) -> &Self {
        self.check(self.text.contains(words), format!("{words:?} is missing"))
    }
}

/// The command that a prompt tells the model to run, as a word of the shell.
#[track_caller]
pub fn tool_in(prompt: &str) -> String {
    let (before, _) = prompt.split_once(" recall` with no words").expect("the prompt has no preamble");
    before.rsplit('`').next().unwrap().to_owned()
}
