//! Three harnesses with one project's notes: every pair of changes to a note, and seeded stories on three machines.

use fastrand::Rng;

use crate::peer::broken_seeds;
use crate::trio::Trio;
use crate::trio::Who::{self, *};

/// A word that no other number gives, and that holds no other's.
fn word(number: usize) -> String {
    let letters: String = format!("{number:04}").bytes().map(|digit| char::from(digit - b'0' + b'b')).collect();
    format!("z{letters}q")
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    Nothing,
    Append,
    Correct,
    Rename,
    DeleteParagraph,
    DeleteNote,
    StripFrontmatter,
}

const EDITS: [Edit; 7] = [
    Edit::Nothing,
    Edit::Append,
    Edit::Correct,
    Edit::Rename,
    Edit::DeleteParagraph,
    Edit::DeleteNote,
    Edit::StripFrontmatter,
];

/// One note of Claude Code's, whose words are its own.
struct Scene(usize);

impl Scene {
    const OLD: usize = 0;
    const SECOND: usize = 1;
    /// Each side's word for what it adds, corrects or renames comes after this.
    const NEW: usize = 2;

    fn word(&self, which: usize) -> String {
        word(10 * self.0 + which)
    }

    fn second(&self) -> String {
        format!("{} {} {}.", self.word(Self::SECOND), self.word(5), self.word(6))
    }

    fn write(&self, trio: &Trio) {
        let first = format!("{} {} {} {}", self.word(7), self.word(8), self.word(9), self.word(Self::OLD));
        trio.save(Claude, &self.word(4), "project", &first, &format!("{first}.\n\n{}", self.second()));
    }

    fn play(&self, trio: &Trio, who: Who, edit: Edit, side: usize) {
        let (name, new) = (self.word(4), self.word(Self::NEW + side));
        let file = trio.note(who, &name);
        match edit {
            Edit::Nothing => {}
            Edit::Append => trio.append(file, format!("\nAlso {new}.\n")),
            Edit::Correct => trio.reword(who, &name, &self.word(Self::OLD), &new),
            Edit::Rename => trio.rename(who, &name, &new),
            Edit::DeleteParagraph => trio.edit(file, &self.second(), ""),
            Edit::DeleteNote => trio.delete(who, &name),
            Edit::StripFrontmatter => trio.write(&file, trio.read(&file).split_once("---\n\n").unwrap().1),
        }
    }
}

fn play_every_pair(pair: [Who; 2]) {
    let trio = Trio::bare();
    let pairs: Vec<[Edit; 2]> = EDITS.into_iter().flat_map(|one| EDITS.map(|other| [one, other])).collect();
    (0..pairs.len()).for_each(|at| Scene(at).write(&trio));
    trio.run(&["install", "--yes"]);
    for (at, edits) in pairs.iter().enumerate() {
        (0..2).for_each(|side| Scene(at).play(&trio, pair[side], edits[side], side));
    }
    trio.run(&["sync"]);
    let mut faults = trio.bad_lines();
    let (asked, entries) = (trio.run(&["review"]), trio.entries());
    for (at, edits) in pairs.iter().enumerate() {
        let scene = Scene(at);
        let copies = |which: usize| Vec::from_iter(entries.iter().filter(|it| it.text.contains(&scene.word(which))));
        let mut claim =
            |holds: bool, what: &str| faults.extend((!holds).then(|| format!("{edits:?} {}: {what}", scene.word(4))));
        claim((0..4).all(|which| copies(which).len() <= 1), "doubled");
        claim(copies(Scene::SECOND).len() == 1, "the other paragraph was lost");
        for side in (0..2).filter(|side| matches!(edits[*side], Edit::Append | Edit::Correct)) {
            let written = copies(Scene::NEW + side);
            claim(!written.is_empty() || asked.contains(&scene.word(Scene::NEW + side)), "new text was lost");
            claim(written.iter().all(|entry| entry.authors().only(pair[side].harness())), "wrongly credited");
        }
        if pair[0] == Claude && edits[0] == Edit::Correct {
            let old = scene.word(Scene::OLD);
            claim(copies(Scene::OLD).is_empty(), "the old value is back");
            claim(Who::ALL.iter().all(|who| !trio.index(*who).contains(&old)), "an index has the old value");
        } else {
            claim(copies(Scene::OLD).len() == 1, "the first paragraph was lost");
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(trio.is_at_rest());
}

#[test]
fn every_pair_of_changes_by_a_notes_author_and_another_harness() {
    play_every_pair([Claude, Gemini]);
    play_every_pair([Claude, Qwen]);
}

#[test]
fn every_pair_of_changes_by_two_harnesses_to_a_thirds_note() {
    play_every_pair([Gemini, Qwen]);
}

/// Qwen Code is not trusted on any of the machines.
struct Story {
    rng: Rng,
    desks: [Trio; 3],
    /// Who wrote each fact, by its number.
    writers: Vec<Who>,
    forgotten: Vec<usize>,
    /// Those that a harness has reworded or deleted, which the repo may follow.
    touched: Vec<usize>,
    diary: Vec<String>,
}

impl Story {
    fn new(seed: u64) -> Self {
        let desks = [(); 3].map(|()| Trio::bare());
        let remote = desks[0].bare_remote("memory.git");
        desks.iter().for_each(|desk| desk.distrust("qwen"));
        for args in [&["install", "--yes"][..], &["remote", "set", &remote, "--private"], &["sync"]] {
            desks[0].run(args);
        }
        desks[1..].iter().for_each(|desk| _ = desk.run(&["restore", &remote, "--private", "--yes"]));
        let diary = vec![format!("seed {seed}")];
        Self {
            rng: Rng::with_seed(seed),
            desks,
            writers: Vec::new(),
            forgotten: Vec::new(),
            touched: Vec::new(),
            diary,
        }
    }

    fn fact_by(&mut self, who: Who) -> String {
        self.writers.push(who);
        word(self.writers.len() - 1)
    }

    fn run(&mut self, at: usize, args: &[&str]) {
        self.diary.push(format!("{at}: {args:?}"));
        let desk = &self.desks[at];
        desk.run(args);
        let others = desk.text_under(".claude") + &desk.text_under(".gemini");
        let leaked = (0..self.writers.len()).find(|fact| self.writers[*fact] == Qwen && others.contains(&word(*fact)));
        assert_eq!(leaked.map(word), None, "{:#?}", self.diary);
    }

    fn step(&mut self, number: usize) {
        let (at, who, roll) = (self.rng.usize(..3), Who::ALL[self.rng.usize(..4)], self.rng.u8(..100));
        let mut notes: Vec<String> = self.desks[at].files(self.desks[at].folder(who)).into_keys().collect();
        notes.retain(|name| name.starts_with('n'));
        let note = self.rng.choice(notes).map(|name| name.trim_end_matches(".md").to_owned());
        let text = note.as_ref().map(|name| self.desks[at].read(self.desks[at].note(who, name))).unwrap_or_default();
        let held: Vec<usize> =
            (0..self.writers.len()).filter(|fact| text.contains(&format!("{}.", word(*fact)))).collect();
        let old = self.rng.choice(held.clone());
        if roll < 35 {
            return self.run(at, &["sync"]);
        }
        self.diary.push(format!(
            "{at}: {who:?} rolls {roll} on {note:?}, {:?}, with {}",
            old.map(word),
            word(self.writers.len())
        ));
        let filler = format!("{} {} {}", word(1000 + number), word(2000 + number), word(3000 + number));
        match (roll, note, old) {
            (..50, ..) | (_, None, _) => {
                let fact = format!("{filler} {}", self.fact_by(who));
                self.desks[at].save(who, &format!("n{number}"), "project", &fact, &format!("{fact}."));
            }
            (..64, Some(note), _) => {
                let fact = self.fact_by(who);
                self.desks[at].append(self.desks[at].note(who, &note), format!("\n{filler} {fact}.\n"));
            }
            (..76, Some(note), Some(old)) => {
                let fact = self.fact_by(who);
                self.touched.push(old);
                self.desks[at].reword(who, &note, &word(old), &fact);
            }
            (..86, Some(note), _) => self.desks[at].rename(who, &note, &format!("n{number}")),
            (..91, Some(note), _) => {
                self.touched.extend(held);
                self.desks[at].delete(who, &note);
            }
            (_, _, Some(old)) => {
                self.run(at, &["sync", "--offline"]);
                if let Some(entry) = self.desks[at].saying(&word(old)).first() {
                    self.forgotten.push(old);
                    self.run(at, &["forget", &entry.identity().id_in_note().to_string()]);
                }
            }
            _ => {}
        }
    }

    fn end(mut self) {
        for at in [0, 1, 2, 0, 1, 2, 0] {
            self.run(at, &["sync"]);
        }
        let asked: String = self.desks.iter().map(|desk| desk.run(&["review"])).collect();
        for desk in &self.desks {
            let mut faults = desk.bad_lines();
            let indexes: String = Who::ALL.iter().map(|who| desk.index(*who)).collect();
            for (fact, writer) in self.writers.iter().enumerate() {
                let (word, is_forgotten) = (word(fact), self.forgotten.contains(&fact));
                let copies = desk.saying(&word);
                let is_asked = asked.contains(&word);
                let mut claim = |holds: bool, what: &str| faults.extend((!holds).then(|| format!("{word}: {what}")));
                claim(copies.len() <= 1, "doubled");
                claim(copies.iter().all(|entry| entry.authors().only(writer.harness())), "wrongly credited");
                claim(!is_forgotten || copies.is_empty(), "revived");
                claim(!copies.is_empty() || is_asked || !indexes.contains(&word), "only an index has it");
                claim(!copies.is_empty() || is_asked || is_forgotten || self.touched.contains(&fact), "lost");
            }
            assert_eq!(faults, [""; 0], "{:#?}\n{}\n{asked}", self.diary, desk.text_under("agent-memory"));
            assert!(desk.is_at_rest(), "{:#?}", self.diary);
        }
    }
}

#[test]
fn stories_of_three_harnesses_on_three_machines() {
    let broken = broken_seeds(9, |seed| {
        let mut story = Story::new(seed);
        (0..40).for_each(|number| story.step(number));
        story.end();
    });
    assert_eq!(broken, [0; 0]);
}
