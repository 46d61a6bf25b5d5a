//! A machine on which Claude Code keeps notes for one project.

use std::ops::Deref;
use std::path::PathBuf;

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

/// A machine with one project checked out.
pub struct Desk {
    machine: Machine,
    pub folder: PathBuf,
}

impl Deref for Desk {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl Desk {
    pub fn new() -> Self {
        let machine = machine().with_four();
        let folder = machine.checkout("app", Some("git@example.com:acme/app.git"));
        let projects = serde_json::json!({ "projects": { machine.path("app").to_str().unwrap(): {} } });
        machine.write(".claude.json", projects.to_string());
        Self { machine, folder }
    }

    /// Installed, after Claude Code has saved `n.md` and another note.
    pub fn with(description: &str, body: &str) -> Self {
        let desk = Self::new();
        desk.save("other", "Tools", "Builds with make.");
        desk.save("n", description, body);
        desk.run(&["install", "--yes"]);
        desk
    }

    /// Another machine that shares this one's memory.
    pub fn second(&self) -> Self {
        let other = Self::new();
        self.share_with(&other);
        other
    }

    pub fn share_with(&self, other: &Self) {
        let remote = self.bare_remote("memory.git");
        self.run(&["remote", "set", &remote, "--private", "--yes"]);
        self.sync();
        other.run(&["restore", &remote, "--private", "--yes"]);
    }

    /// Writes a note and its index line.
    pub fn save(&self, name: &str, description: &str, body: &str) {
        let text = format!("---\nname: {name}\ndescription: {description}\n---\n\n{body}\n");
        self.write(self.folder.join(format!("{name}.md")), text);
        let (index, link) = (std::fs::read_to_string(self.index()).unwrap_or_default(), format!("[{name}]({name}.md)"));
        let others: String = index.split_inclusive('\n').filter(|line| !line.contains(&link)).collect();
        self.write(self.index(), format!("{others}- {link} — {description}\n"));
    }

    /// Adds an entry of the user's to the repo's version of `n.md`.
    pub fn user_adds(&self, text: &str) {
        let note = self.files(REPO).into_keys().find(|path| path.ends_with("/n.md")).unwrap();
        self.append(self.path(REPO).join(note), format!("- {text} [source: user]\n"));
        self.run(&["commit"]);
    }

    pub fn note(&self) -> PathBuf {
        self.folder.join("n.md")
    }

    pub fn index(&self) -> PathBuf {
        self.folder.join("MEMORY.md")
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) {
        self.memrepo(args).ok();
    }

    #[track_caller]
    pub fn sync(&self) {
        self.run(&["sync"]);
    }

    pub fn forget(&self, words: &str) {
        self.run(&["forget", &self.id_of(words)]);
    }

    pub fn correct(&self, words: &str, text: &str) {
        self.run(&["remember", text, "--replaces", &self.id_of(words)]);
    }

    /// The text of each item for review, or "" for a dispute.
    pub fn questions(&self) -> Vec<String> {
        self.review_items().iter().map(|item| item["text"].as_str().unwrap_or_default().to_owned()).collect()
    }

    pub fn answer(&self, verdict: &str) {
        self.run(&["review", self.review_items()[0]["id"].as_str().unwrap(), verdict]);
    }

    /// The text of each entry in use, and of each in the archive.
    pub fn entries(&self) -> [Vec<String>; 2] {
        let tip = memrepo_memory::repo::Repo::open(&self.path(REPO)).unwrap().tip().unwrap();
        let entries = tip.entries().unwrap();
        [false, true].map(|archived| {
            let those = entries.iter().filter(|entry| entry.path.is_archived() == archived);
            those.map(|entry| entry.text.clone()).collect()
        })
    }

    #[track_caller]
    pub fn repo_has(&self, has: &[&str], lacks: &[&str]) {
        check(&self.text_under(REPO), has, lacks);
    }

    #[track_caller]
    pub fn folder_has(&self, has: &[&str], lacks: &[&str]) {
        check(&self.text_under(&self.folder), has, lacks);
    }

    /// A further sync changes nothing.
    #[track_caller]
    pub fn is_settled(&self) {
        let state = || (self.text_under(REPO), self.harness_text());
        let before = state();
        self.run(&["sync", "--offline"]);
        assert_eq!(state(), before);
    }
}

#[track_caller]
pub fn check(text: &str, has: &[&str], lacks: &[&str]) {
    assert!(has.iter().all(|words| text.contains(words)) && !lacks.iter().any(|words| text.contains(words)), "{text}");
}
