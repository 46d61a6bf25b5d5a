//! A machine on which one command has much to do, and which can be put back to do it again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use memrepo_memory::atomic::PARTIAL;
use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::{Peer, machine};

pub const COMMANDS: [&str; 6] = ["install", "remember", "sync", "restore", "dream", "uninstall"];
const NEW_FACT: &str = "Reviews pull requests before lunch";
const PROJECT: &str = "code/pay";

type Files = BTreeMap<String, String>;

pub struct Scene {
    pub machine: Machine,
    pub args: Vec<String>,
    /// How long the command took undisturbed.
    pub duration: Duration,
    remote: String,
    /// What memrepo had said that it saved.
    acknowledged: Vec<&'static str>,
    before: Files,
    after: Files,
    /// The repo's files in each commit that the undisturbed command left.
    objects: String,
}

impl Scene {
    pub fn new(command: &str) -> Self {
        let (machine, other) = (machine().with_five(), Peer::with(&["Deploys go out on Tuesdays"]));
        let remote = machine.bare_remote("remote.git");
        other.authorize(&remote);
        other.sync();
        let notes = machine.checkout(PROJECT, Some("https://example.com/acme/pay"));
        machine.write(CODEX, "Answer briefly");
        machine.write(".claude/settings.json", "{\n  \"theme\": \"dark\"\n}\n");
        machine.write(notes.join("linker.md"), "The linker is slow\n");
        machine.hermes_adds("Lives in Oslo");

        let restore = ["restore", &remote, "--private", "--yes", "--allow-writes"];
        let mut acknowledged = Vec::new();
        if !["install", "restore"].contains(&command) {
            machine.memrepo_in(PROJECT, &restore).ok();
            machine.memrepo(&["remember", "Prefers metric units", "--topic", "people/me"]).ok();
            acknowledged = vec!["Deploys go out on Tuesdays", "The linker is slow", "Lives in Oslo", "metric units"];
            machine.hermes_adds("Drinks tea");
            machine.append(notes.join("linker.md"), "\nThe cache is cold on Mondays\n");
            other.remember("Takes trains");
            other.sync();
        }
        if command == "dream" {
            machine.write("agent-memory/habits.md", "- Prefers metric units\n- Naps after lunch\n- Naps after lunch\n- On call this week [until: 2020-01-01]\n");
            machine.memrepo(&["commit", "--yes"]).ok();
        }
        let args = match command {
            "install" => vec!["install", "--yes", "--allow-writes"],
            "remember" => vec!["remember", NEW_FACT],
            "restore" => restore.to_vec(),
            "dream" => vec!["dream", "--yes"],
            _ => vec![command],
        };
        let args = args.into_iter().map(str::to_owned).collect();
        let (before, after, objects, duration) = Default::default();
        let mut scene = Self { machine, args, duration, remote, acknowledged, before, after, objects };

        copy(&[&scene.machine.home, Path::new(&scene.remote)], &scene.machine.mkdir("../saved"));
        scene.before = scene.files();
        let start = Instant::now();
        scene.run().ok();
        scene.duration = start.elapsed();
        scene.after = scene.files();
        scene.objects = scene.machine.git(REPO, &["cat-file", "--batch-all-objects", "--batch"]);
        assert_ne!(scene.before, scene.after);
        scene.reset();
        scene
    }

    /// The home as it was before the command.
    pub fn saved_home(&self) -> PathBuf {
        self.machine.outside("saved/home")
    }

    pub fn reset(&self) {
        [&self.machine.home, Path::new(&self.remote)].iter().for_each(|dir| fs::remove_dir_all(dir).unwrap());
        copy(&[&self.saved_home(), &self.machine.outside("saved/remote.git")], &self.machine.outside(""));
    }

    /// The command, as the last arguments of another.
    pub fn behind(&self, wrapper: &[&str]) -> Command {
        let words: Vec<&str> = wrapper.iter().copied().chain(["memrepo"]).collect();
        let mut command = self.machine.command(words[0]);
        command.args(&words[1..]).args(&self.args).current_dir(self.machine.path(PROJECT));
        command
    }

    pub fn run(&self) -> Run {
        Run::of(&mut self.behind(&[]))
    }

    /// Every file that a person or a harness would open.
    pub fn files(&self) -> Files {
        let named = |folder: &'static str| {
            let files = self.machine.files(folder).into_iter();
            files.map(move |(name, bytes)| (format!("{folder}/{name}"), String::from_utf8_lossy(&bytes).into_owned()))
        };
        FOLDERS.into_iter().chain([REPO, ".agents", ".config"]).flat_map(named).collect()
    }

    #[cfg(feature = "namespaces")]
    pub fn is_done(&self) -> bool {
        self.files() == self.after
    }

    /// Straight after a fault, no file is half-written and nothing that was acknowledged is missing.
    pub fn assert_whole(&self, printed: &str, case: &str) {
        let now = self.files();
        for (name, text) in now.iter().filter(|(name, _)| !name.ends_with(PARTIAL) && !name.contains(".memrepo-init")) {
            let is_committed = name.starts_with(REPO) && self.objects.contains(&format!(" {}\n{text}\n", text.len()));
            // An uninstall that one harness refused strikes out only the others.
            let is_settled = name == CONFIG && printed.contains("Removed memrepo") && text.contains("remote.git\"\n");
            let is_whole = is_settled
                || is_committed
                || [&self.before, &self.after].iter().any(|files| files.get(name) == Some(text));
            assert!(is_whole, "{case}: {name} holds {text:?}");
        }
        let mut staying = self.before.keys().filter(|name| self.after.contains_key(*name));
        assert_eq!(staying.find(|name| !now.contains_key(*name)), None, "{case}");
        if let Ok(ledger) = fs::read(self.machine.path(LEDGER)) {
            serde_json::from_slice::<serde_json::Value>(&ledger).expect(case);
        }
        if !self.acknowledged.is_empty() {
            let committed = self.machine.git(REPO, &["grep", "-h", "", "HEAD"]);
            let mut facts = self.acknowledged.iter().chain(printed.contains("Remembered").then_some(&NEW_FACT));
            assert_eq!(facts.find(|fact| !committed.contains(**fact)), None, "{case}");
        }
    }

    /// The same command again leaves all as if nothing had gone wrong.
    pub fn assert_recovers(&self, case: &str) {
        let run = self.run();
        assert_eq!(run.code, Some(0), "{case}: {}", run.text());
        let now = self.files();
        for name in now.keys().chain(self.after.keys()) {
            assert_eq!(now.get(name), self.after.get(name), "{case}: {name}, after\n{}", run.text());
        }
        if self.args[0] == "sync" {
            let [ours, theirs] = [REPO, &self.remote].map(|dir| self.machine.git(dir, &["rev-parse", "HEAD"]));
            assert_eq!(ours, theirs, "{case}");
        }
    }

    /// Giving up instead leaves nothing of ours in the harnesses, and all that was theirs.
    pub fn assert_uninstalls(&self, case: &str) {
        let run = self.machine.memrepo(&["uninstall"]);
        assert_eq!(run.code, Some(0), "{case}: {}", run.text());
        let files =
            self.files().into_iter().filter(|(name, _)| !name.starts_with(REPO) && !name.starts_with(".config"));
        let (ours, theirs): (Files, Files) =
            files.partition(|(name, text)| (name.replace("-memrepo-", "") + text).contains("memrepo"));
        assert_eq!(ours, Files::new(), "{case}");
        assert!(theirs[CODEX] == "Answer briefly" && theirs[HERMES].contains("Oslo"), "{case}: {theirs:?}");
    }

    /// Git finds nothing wrong or uncommitted, and no lock of its is left in the way of a harness.
    pub fn assert_sound(&self, case: &str) {
        for dir in [REPO, LETTA] {
            if self.machine.path(dir).join(".git").exists() {
                self.machine.git(dir, &["fsck", "--strict", "--no-dangling"]);
            }
        }
        self.machine.git(&self.remote, &["fsck", "--strict", "--no-dangling"]);
        assert_eq!(self.machine.git(LETTA, &["status", "--porcelain"]), "", "{case}");
        let mut inside = self.machine.files(format!("{LETTA}/.git")).into_keys();
        assert_eq!(inside.find(|name| name.ends_with(".lock")), None, "{case}");
    }
}

fn copy(folders: &[&Path], into: &Path) {
    Run::of(Command::new("cp").arg("-a").args(folders).arg(into)).ok();
}
