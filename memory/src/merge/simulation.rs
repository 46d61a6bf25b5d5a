//! Three machines and a remote, played in memory, so that thousands of orders of events can be tried.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Story, merge};
use crate::RepoPath;
use crate::format::{Draft, Entry, Metadata};
use crate::history::{Action, Change, Files, changes};
use crate::repo::Snapshot;

#[derive(Default)]
struct Commit {
    /// Itself and its ancestors. A commit's number is also its time.
    history: BTreeSet<usize>,
    tree: Snapshot,
    /// None for a merge.
    made: Option<(Action, Vec<Change>)>,
}

fn files(tree: &Snapshot) -> Files {
    tree.paths().map(|path| (path.clone(), tree.editable(path).unwrap())).collect()
}

struct World {
    commits: Vec<Commit>,
    remote: usize,
    heads: [usize; 3],
}

impl World {
    fn commit(&mut self, who: usize, other_parent: Option<usize>, tree: Snapshot, action: Option<Action>) {
        let (parent, number) = (&self.commits[self.heads[who]], self.commits.len());
        let mut history = &parent.history | &BTreeSet::from([number]);
        history.extend(other_parent.iter().flat_map(|other| &self.commits[*other].history));
        let made = action.map(|action| (action, changes(&files(&parent.tree), &files(&tree))));
        self.commits.push(Commit { history, tree, made });
        self.heads[who] = number;
    }

    fn sync(&mut self, who: usize) {
        let tips = [self.heads[who], self.remote].map(|tip| &self.commits[tip]);
        let base = *tips[0].history.intersection(&tips[1].history).max().unwrap();
        if base == self.heads[who] {
            self.heads[who] = self.remote;
        } else if base != self.remote {
            let [mut ours, mut theirs] = tips.map(|tip| {
                let mut story = Story::default();
                for number in tip.history.difference(&self.commits[base].history) {
                    if let Some((action, changes)) = &self.commits[*number].made {
                        story.note(changes, *action, Timestamp::from_second(*number as i64).unwrap());
                    }
                }
                story
            });
            ours.discount_duplicates(&tips[0].tree, &theirs).unwrap();
            theirs.discount_duplicates(&tips[1].tree, &ours).unwrap();
            let [base, our_files, their_files] = [&self.commits[base], tips[0], tips[1]].map(|tip| files(&tip.tree));
            let mut tree = Snapshot::default();
            for (path, bytes) in merge(&base, &our_files, &their_files, Some(&[ours, theirs])).files {
                bytes.into_iter().for_each(|bytes| tree.write(&path, bytes).unwrap());
            }
            self.commit(who, Some(self.remote), tree, None);
        }
        self.remote = self.heads[who];
    }
}

/// Set `MEMREPO_TEST_SEEDS` to try more.
#[test]
fn the_last_deliberate_word_on_each_fact_stands() {
    (0..std::env::var("MEMREPO_TEST_SEEDS").map_or(150, |seeds| seeds.parse().unwrap())).for_each(play);
}

/// The note that machines rename while others edit it.
fn is_second_note(path: &RepoPath) -> bool {
    path.as_str().starts_with('b')
}

fn play(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut world =
        World { commits: vec![Commit { history: [0].into(), ..Commit::default() }], remote: 0, heads: [0; 3] };
    let (mut wanted, mut log) = (BTreeMap::<String, bool>::new(), String::new());
    for step in 0..40 {
        let who = random.usize(..3);
        let mut tree = world.commits[world.heads[who]].tree.clone();
        let old: Option<Entry> = random.choice(tree.entries().unwrap());
        let text = format!("This is the fact numbered {}", if random.bool() { random.usize(..4) } else { 10 + step });
        let mut draft = Draft::index_line(&text);
        (draft.kind, draft.meta) = (crate::format::Kind::Item, Metadata::learned(Some(&format!("step {step}"))));
        // The same text in two notes would be two facts, so the texts that recur keep out of one of them.
        let fits = |text: &str, path: &RepoPath| !is_second_note(path) || !text[text.len() - 2..].starts_with(' ');
        let second = tree.paths().find(|path| is_second_note(path)).cloned();
        let second_name = second.as_ref().map_or("b.md", RepoPath::as_str);
        let path = RepoPath::new(["MEMORY.md", "a.md", second_name][random.usize(..3)]).unwrap();
        // Nor is a second copy made, as a correction does when another file has its text.
        let is_apart = |old: &Entry| {
            let known = tree.find(&path.scope(), draft.fact()).unwrap();
            old.path.learned_from().is_none()
                && known.is_some_and(|known| known.path != old.path && known.path.learned_from().is_none())
        };
        let action = match (random.u8(..11), old) {
            (0..=1, _) if fits(&text, &path) => {
                tree.remember(&path, &draft).unwrap();
                wanted.insert(text, true);
                Action::Remember
            }
            (2, _) => {
                // A machine does not collect what its own history has dropped.
                let mut own = world.commits[world.heads[who]].history.iter().map(|number| &world.commits[*number].tree);
                if own.any(|tree| tree.find(&path.scope(), draft.fact()).unwrap().is_some()) {
                    continue;
                }
                tree.remember(&RepoPath::learned("codex").unwrap(), &draft).unwrap();
                wanted.entry(text).or_insert(true);
                Action::Collect
            }
            (3..=4, Some(old)) if old.text != text && fits(&text, &old.path) && !is_apart(&old) => {
                tree.correct(std::slice::from_ref(&old), &draft).unwrap();
                wanted.extend([(old.text.clone(), false), (text, true)]);
                Action::Correct
            }
            (5, Some(old)) => {
                tree.forget(std::slice::from_ref(&old)).unwrap();
                wanted.insert(old.text.clone(), false);
                Action::Forget
            }
            (6, Some(old)) if fits(&old.text, &path) => {
                tree.replace(&old, &[]).unwrap();
                tree.remember(&path, &old.draft()).unwrap();
                Action::Foreign
            }
            (7, _) if second.is_some() => {
                let (from, to) = (second.unwrap(), RepoPath::new(&format!("b{step}.md")).unwrap());
                tree.write(&to, tree.read(&from).unwrap().unwrap()).unwrap();
                tree.delete(&from);
                Action::Collect
            }
            _ => {
                world.sync(who);
                log += &format!("{who} syncs\n");
                continue;
            }
        };
        world.commit(who, None, tree, Some(action));
        let made = world.commits.last().and_then(|commit| commit.made.as_ref()).unwrap();
        let texts =
            made.1.iter().map(|change| <[_; 2]>::from(change.sides()).map(|side| side.map(|entry| &entry.text)));
        log += &format!("{who} {action:?} {:?}\n", texts.collect::<Vec<_>>());
    }
    (0..3).for_each(|who| world.sync(who));
    let mut found: Vec<_> =
        world.commits[world.remote].tree.entries().unwrap().iter().map(|entry| entry.text.clone()).collect();
    found.sort();
    assert_eq!(
        found,
        wanted.into_iter().filter_map(|(text, stays)| stays.then_some(text)).collect::<Vec<_>>(),
        "seed {seed}:\n{log}"
    );
}
