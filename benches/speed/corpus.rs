//! Made-up memory of any size, the same on every run.

use std::fmt::Write;
use std::fs::File;

use fastrand::Rng;
use memrepo_test_support::{Machine, Run};

const WORDS: usize = 20_000;
const PER_NOTE: usize = 100;
const IN_ROOT: usize = 40;

/// The word at a rank of frequency, from 1.
pub fn word(rank: usize) -> String {
    let mut rng = Rng::with_seed(rank as u64);
    let syllable = |_| [rng.choice(*b"bdfgklmnprtvz"), rng.choice(*b"aiou")];
    (0..2 + rank.ilog10().min(2)).flat_map(syllable).flatten().chain(*b"k").map(char::from).collect()
}

pub struct Corpus {
    rng: Rng,
    words: Vec<String>,
    /// Each note's entries. The first is the root.
    notes: Vec<Vec<String>>,
}

impl Corpus {
    pub fn new(entries: usize) -> Self {
        let mut corpus = Self { rng: Rng::with_seed(1), words: (1..=WORDS).map(word).collect(), notes: Vec::new() };
        let all: Vec<String> = (0..entries).map(|_| corpus.entry()).collect();
        corpus.notes =
            [&all[..IN_ROOT]].into_iter().chain(all[IN_ROOT..].chunks(PER_NOTE)).map(<[String]>::to_vec).collect();
        corpus
    }

    /// Eight to sixteen words, with frequencies that fall as they do in real text.
    pub fn sentence(&mut self) -> String {
        let Self { rng, words, .. } = self;
        let text: Vec<&str> =
            (0..rng.usize(8..=16)).map(|_| words[(WORDS as f64).powf(rng.f64()) as usize - 1].as_str()).collect();
        text.join(" ")
    }

    pub fn entry(&mut self) -> String {
        let text = self.sentence();
        let rng = &mut self.rng;
        format!(
            "- {text} [source: https://example.com/{}; added: 2026-{:02}-{:02}]\n",
            rng.u16(..),
            rng.u8(1..=12),
            rng.u8(1..=28)
        )
    }

    fn name(note: usize) -> String {
        if note == 0 { "MEMORY".to_owned() } else { format!("notes/area{}/note{note}", note % 20) }
    }

    fn file(&self, note: usize) -> String {
        let index: String = (1..self.notes.len()).map(|note| format!("- [[{}]]\n", Self::name(note))).collect();
        format!(
            "# Note {note}\n\n{}{}",
            self.notes[note].concat(),
            if note == 0 { format!("\n## Index\n{index}") } else { String::new() }
        )
    }

    /// The text of each note.
    pub fn files(&self) -> impl Iterator<Item = String> {
        (1..self.notes.len()).map(|note| self.file(note))
    }

    /// Makes a packed repo whose later commits, made by hand, each replace one entry.
    pub fn commit(mut self, machine: &Machine, dir: &str, commits: usize) {
        let mut stream = String::new();
        for commit in 0..commits {
            let (time, mut changed) = (1_700_000_000 + 60 * commit, 0..self.notes.len());
            if commit > 0 {
                let note = self.rng.usize(1..self.notes.len());
                let at = self.rng.usize(..self.notes[note].len());
                (self.notes[note][at], changed) = (self.entry(), note..note + 1);
            }
            write!(
                stream,
                "commit refs/heads/main\ncommitter Test <test@example.invalid> {time} +0000\ndata 4\nEdit\n"
            )
            .unwrap();
            for note in changed {
                let file = self.file(note);
                write!(stream, "M 644 inline {}.md\ndata {}\n{file}\n", Self::name(note), file.len()).unwrap();
            }
        }
        let input = machine.outside("stream");
        machine.write(&input, stream);
        machine.git(machine.mkdir(dir), &["init", "-q"]);
        Run::of(machine.command("git").args(["-C", dir, "fast-import", "--quiet"]).stdin(File::open(input).unwrap()))
            .ok();
        machine.git(dir, &["repack", "-adfq"]);
        machine.git(dir, &["checkout", "-qf", "main"]);
        // Git reads again every file that is as new as its index, which a repo in real use does not have.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        machine.git(dir, &["update-index", "-q", "--really-refresh", "--force-write-index"]);
    }
}
