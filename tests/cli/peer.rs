//! A machine that takes part in an exchange.

use std::ops::{Deref, DerefMut};

use memrepo_memory::format::Entry;
use memrepo_memory::repo::Repo;
use memrepo_test_support::{Machine, Run};

pub use memrepo_test_support::layouts::REPO;

pub struct Peer(Machine);

pub fn machine() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_memrepo"))
}

/// Machines that share a remote which holds `facts`. The first made it, and the others restored from it.
pub fn fleet<const N: usize>(facts: &[&str]) -> (String, [Peer; N]) {
    let peers: [Peer; N] = std::array::from_fn(|_| Peer::fresh());
    let remote = peers[0].bare_remote("remote.git");
    peers[0].memrepo(&["install", "--yes"]).ok();
    facts.iter().for_each(|fact| peers[0].remember(fact));
    peers[0].authorize(&remote);
    peers[0].sync();
    peers[1..].iter().for_each(|peer| _ = peer.restore(&remote).ok());
    (remote, peers)
}

/// Syncs until every machine has what every other had.
pub fn converge(peers: &[&Peer]) {
    peers.iter().chain(&peers[..peers.len() - 1]).for_each(|peer| _ = peer.sync());
    assert!(peers.iter().all(|peer| peer.head() == peers[0].head() && peer.files(REPO) == peers[0].files(REPO)));
}

impl Peer {
    pub fn fresh() -> Self {
        Self(machine())
    }

    pub fn with(facts: &[&str]) -> Self {
        let peer = Self::fresh();
        peer.memrepo(&["install", "--yes"]).ok();
        facts.iter().for_each(|fact| peer.remember(fact));
        peer
    }

    #[track_caller]
    pub fn authorize(&self, url: &str) -> Run {
        self.memrepo(&["remote", "set", url, "--private"]).ok()
    }

    pub fn restore(&self, url: &str) -> Run {
        self.memrepo(&["restore", url, "--private", "--yes"])
    }

    #[track_caller]
    pub fn sync(&self) -> Run {
        self.memrepo(&["sync"]).ok()
    }

    #[track_caller]
    pub fn remember(&self, text: &str) {
        self.memrepo(&["remember", text]).ok();
    }

    #[track_caller]
    pub fn correct(&self, old: &str, new: &str) {
        self.memrepo(&["remember", new, "--replaces", &self.entry(old).id().to_string()]).ok();
    }

    #[track_caller]
    pub fn forget(&self, text: &str) {
        self.memrepo(&["forget", &self.entry(text).id().to_string()]).ok();
    }

    /// Takes an entry's line out of its file, without committing, and returns it.
    pub fn cut(&self, text: &str) -> String {
        let entry = self.entry(text);
        let (file, line) = (format!("{REPO}/{}", entry.path), format!("{}\n", String::from_utf8_lossy(entry.raw())));
        self.write(&file, self.read(&file).replacen(&line, "", 1));
        line
    }

    pub fn entries(&self) -> Vec<Entry> {
        Repo::open(&self.path(REPO)).unwrap().tip().unwrap().entries().unwrap()
    }

    #[track_caller]
    pub fn entry(&self, text: &str) -> Entry {
        self.entries().into_iter().find(|entry| entry.text == text).unwrap_or_else(|| panic!("no entry says {text:?}"))
    }

    /// The text of every entry, sorted.
    pub fn facts(&self) -> Vec<String> {
        let mut facts: Vec<String> = self.entries().iter().map(|entry| entry.text.clone()).collect();
        facts.sort();
        facts
    }

    pub fn head(&self) -> String {
        self.tip_of(REPO)
    }

    pub fn tip_of(&self, repo: &str) -> String {
        self.git(repo, &["rev-parse", "HEAD"]).trim().to_owned()
    }

    /// The content of every object in a repository, whether or not a branch leads to it.
    pub fn objects_of(&self, repo: &str) -> String {
        self.git(repo, &["cat-file", "--batch-all-objects", "--batch"])
    }
}

impl Deref for Peer {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.0
    }
}

impl DerefMut for Peer {
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.0
    }
}

/// Plays a story for each of the first `usual` seeds, and returns those that failed.
/// `MEMREPO_SEEDS` gives another number of seeds, or a range such as `30..60`.
pub fn broken_seeds(usual: u64, play: impl Fn(u64) + std::panic::RefUnwindSafe) -> Vec<u64> {
    let asked = std::env::var("MEMREPO_SEEDS").unwrap_or(usual.to_string());
    let (first, end) = asked.split_once("..").unwrap_or(("0", &asked));
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    seeds.filter(|seed| std::panic::catch_unwind(|| play(*seed)).is_err()).collect()
}
