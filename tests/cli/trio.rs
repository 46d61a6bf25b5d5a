//! A machine on which Claude Code, Gemini and Qwen Code share one project's notes.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use memrepo_memory::format::Entry;
use memrepo_memory::repo::Repo;
use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

pub const APP: &str = "https://example.com/acme/app";

/// A harness's folder for the project. Gemini has a second, from a start in `api/`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Claude,
    Gemini,
    GeminiApi,
    Qwen,
}

impl Who {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Gemini, Self::GeminiApi, Self::Qwen];

    pub fn harness(self) -> &'static str {
        ["claude-code", "gemini", "gemini", "qwen"][self as usize]
    }
}

pub struct Trio {
    machine: Machine,
    folders: [PathBuf; 4],
}

impl Deref for Trio {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl Trio {
    /// Not installed yet.
    pub fn new() -> Self {
        let machine = machine().with_five();
        let claude = machine.checkout("app", Some(APP));
        let qwen = machine.path(".qwen").join(claude.strip_prefix(machine.path(".claude")).unwrap());
        let gemini = |name: &str, start: &str| {
            machine.write(format!(".gemini/tmp/{name}/.project_root"), machine.mkdir(start).to_str().unwrap());
            machine.path(format!(".gemini/tmp/{name}/memory"))
        };
        let folders = [claude, gemini("app", "app"), gemini("api", "app/api"), qwen].map(|dir| machine.mkdir(dir));
        Self { machine, folders }
    }

    /// The same with the three harnesses alone, which is quicker.
    pub fn bare() -> Self {
        let trio = Self::new();
        for folder in [".codex", ".hermes", ".letta", ".openclaw"] {
            std::fs::remove_dir_all(trio.path(folder)).unwrap();
        }
        trio
    }

    pub fn distrust(&self, harness: &str) {
        self.append(CONFIG, format!("\n[harness.{harness}]\ntrusted = false\n"));
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        self.memrepo_in("app", args).ok().text()
    }

    pub fn folder(&self, who: Who) -> &Path {
        &self.folders[who as usize]
    }

    pub fn note(&self, who: Who, name: &str) -> PathBuf {
        self.folder(who).join(format!("{name}.md"))
    }

    pub fn index(&self, who: Who) -> String {
        std::fs::read_to_string(self.note(who, "MEMORY")).unwrap_or_default()
    }

    /// Writes a note and its index line.
    pub fn save(&self, who: Who, name: &str, kind: &str, description: &str, body: &str) {
        let text = format!("---\nname: {name}\ndescription: {description}\ntype: {kind}\n---\n\n{body}\n");
        self.write(self.note(who, name), text);
        self.append(self.note(who, "MEMORY"), format!("- [{name}]({name}.md) — {description}\n"));
    }

    /// Replaces words in a note and in the index.
    pub fn reword(&self, who: Who, name: &str, old: &str, new: &str) {
        self.write(self.note(who, name), self.read(self.note(who, name)).replace(old, new));
        self.write(self.note(who, "MEMORY"), self.index(who).replace(old, new));
    }

    pub fn rename(&self, who: Who, old: &str, new: &str) {
        std::fs::rename(self.note(who, old), self.note(who, new)).unwrap();
        self.write(self.note(who, "MEMORY"), self.index(who).replace(&format!("({old}.md)"), &format!("({new}.md)")));
    }

    pub fn delete(&self, who: Who, name: &str) {
        std::fs::remove_file(self.note(who, name)).unwrap();
        let (index, link) = (self.index(who), format!("({name}.md)"));
        let rest: String = index.split_inclusive('\n').filter(|line| !line.contains(&link)).collect();
        self.write(self.note(who, "MEMORY"), rest);
    }

    /// The entries of the repo, with those of the archive.
    pub fn entries(&self) -> Vec<Entry> {
        Repo::open(&self.path(REPO)).unwrap().tip().unwrap().entries().unwrap()
    }

    /// The entries in use that have a word.
    pub fn saying(&self, word: &str) -> Vec<Entry> {
        self.entries().into_iter().filter(|entry| entry.text.contains(word) && !entry.path.is_archived()).collect()
    }

    /// The lines of any index that lead to no file, or to one that another line leads to.
    pub fn bad_lines(&self) -> Vec<String> {
        let mut bad = Vec::new();
        for who in Who::ALL {
            let index = self.index(who);
            for line in index.lines() {
                let Some((file, _)) = line.split_once("](").and_then(|(_, rest)| rest.split_once(')')) else {
                    continue;
                };
                if !self.folder(who).join(file).exists() || index.matches(&format!("]({file})")).count() > 1 {
                    bad.push(format!("{who:?}: {line}"));
                }
            }
        }
        bad
    }

    /// A further sync changes no note and nothing in the repo.
    #[track_caller]
    pub fn is_at_rest(&self) -> bool {
        let state = || (self.files(REPO), Who::ALL.map(|who| self.files(self.folder(who))));
        let before = state();
        self.run(&["sync"]);
        state() == before
    }
}
