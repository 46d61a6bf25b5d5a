//! What a digest can be made from, and what may never enter one.

use std::cell::OnceCell;
use std::cmp::Reverse;

use anyhow::Result;
use memrepo_adapters::Adapter;
use memrepo_memory::format::link::{Pointer, is_index_heading};
use memrepo_memory::format::{Draft, Entry, Fact, Kind, Metadata};
use memrepo_memory::project::Checkout;
use memrepo_memory::screen::suspect;
use memrepo_memory::{RepoPath, Scope};

use crate::engine::{Context, block};
use crate::pattern;
use crate::templates::SIGNATURE;

/// A learned entry longer than this is left to `recall`.
const SHORT: usize = 400;

/// The metadata that gives an entry's heading where it cannot stand under it.
pub const UNDER: &str = "under";

pub const SCREENED: &str = "a secret, hidden characters or an order to an agent (see `memrepo lint`)";

/// Something that could go into an outlet.
#[derive(Clone)]
pub struct Candidate {
    /// The hash of its text in the repo.
    pub fact: Fact,
    /// A bullet, with only the metadata that bears on its meaning.
    pub draft: Draft,
    pub heading: Option<String>,
    /// Why it never enters a prompt.
    pub barred: Option<&'static str>,
    /// The screens' verdict, which is the same for every harness.
    screened: OnceCell<Result<(), &'static str>>,
}

impl Candidate {
    pub fn new(draft: Draft) -> Self {
        Self { fact: draft.fact(), draft, heading: None, barred: None, screened: OnceCell::new() }
    }

    pub fn of(entry: &Entry) -> Self {
        let mut draft = entry.draft();
        if !draft.kind.is_list_item() {
            draft.kind = Kind::Item;
        }
        [Metadata::SOURCE, Metadata::ADDED].iter().for_each(|key| draft.meta.remove(key));
        let heading =
            (!entry.headings.sections.is_empty() && entry.kind.is_entry()).then(|| entry.headings.sections.join(" / "));
        Self {
            screened: OnceCell::new(),
            fact: entry.fact,
            draft,
            heading,
            barred: entry.damaged.then_some("not valid UTF-8 (see `memrepo lint`)"),
        }
    }

    /// The same with its heading as metadata, which is no part of what an entry is known by.
    pub fn with_heading_inside(&self) -> Self {
        let mut inside = self.clone();
        if let Some(heading) = self.heading.as_ref().filter(|heading| !is_index_heading(heading)) {
            inside.draft.meta.set(UNDER, heading);
            inside.screened.take();
        }
        inside
    }

    /// The entry as this harness can take it, or why it cannot.
    pub fn admitted(&self, adapter: &dyn Adapter) -> Result<Draft, &'static str> {
        self.barred.map_or(Ok(()), Err)?;
        (*self.screened.get_or_init(|| screen(&self.draft.markdown())))?;
        if !self.draft.meta.is_empty() {
            adapter.admit(&self.draft.markdown())?;
        }
        Ok(Draft { text: adapter.admit(&self.draft.text)?, ..self.draft.clone() })
    }
}

/// Any text from the repo as a harness can take it, or why it cannot.
pub fn admit(adapter: &dyn Adapter, text: &str) -> Result<String, &'static str> {
    screen(text).and_then(|()| adapter.admit(text))
}

fn screen(text: &str) -> Result<(), &'static str> {
    if suspect(text).is_some() {
        Err(SCREENED)
    } else if block::mentions_marker(text) || text.contains(SIGNATURE) {
        Err("could pass for memrepo's own markers")
    } else {
        Ok(())
    }
}

/// What every digest chooses from.
#[derive(Default)]
pub struct Pool {
    pub entries: Vec<Candidate>,
    /// Newest first.
    pub learned: Vec<Candidate>,
    pub pointers: Vec<String>,
    pub index: Vec<Candidate>,
}

impl Pool {
    pub fn new(cx: &Context, checkouts: &[Checkout]) -> Result<Self> {
        let (mut pool, own) = (Self::default(), &cx.shelves[0].tip);
        for shelf in cx.shelves.iter().filter(|shelf| shelf.trusted) {
            let heading = shelf.name.as_ref().map(|name| format!("From the {name} repo"));
            let entries = shelf.tip.entries_in(&RepoPath::root())?;
            pool.entries.extend(entries.iter().map(Candidate::of).map(|candidate| {
                let headings = heading.iter().chain(&candidate.heading).cloned();
                Candidate { heading: headings.reduce(|outer, inner| format!("{outer} / {inner}")), ..candidate }
            }));
        }
        if let Some(root) = own.document(&RepoPath::root())? {
            pool.index = Entry::blocks_of(&RepoPath::root(), &root)
                .filter(|line| line.kind == Kind::IndexLine)
                .map(|line| Candidate::of(&line))
                .collect();
            // A project's name and notes are for that project's conversations. Those on this machine get a pointer.
            let target = |line: &Candidate| RepoPath::new(Pointer::parse(&line.draft.text)?.target).ok();
            pool.index.retain(|line| target(line).is_none_or(|path| path.scope() == Scope::User));
        }
        let mut learned = Vec::new();
        for (path, harness) in own.paths().filter_map(|path| Some((path, path.learned_from()?))) {
            // Numbered steps stay together and in order, so all count as being where the first is.
            let mut first_step = None;
            for entry in own.entries_in(path)? {
                let untrusted = (!cx.app.config.trusts(harness)).then_some(
                    "learned by a harness that is not trusted (`trusted = true` in config.toml lets them in)",
                );
                let long = (entry.text.len() > SHORT || entry.leans_on_previous())
                    .then_some("learned text that is too long (`memrepo recall` finds them)");
                let candidate = Candidate::of(&entry);
                let own_age = (entry.meta.date(Metadata::ADDED), entry.index, path);
                first_step =
                    candidate.draft.number.as_ref().map(|number| {
                        first_step.filter(|_| !matches!(number.as_str(), "1." | "1)")).unwrap_or(own_age)
                    });
                learned.push((
                    first_step.unwrap_or(own_age),
                    Candidate { barred: untrusted.or(long).or(candidate.barred), ..candidate },
                ));
            }
        }
        learned.sort_by_key(|((day, index, path), _)| (Reverse((*day, *index)), *path));
        pool.learned = learned.into_iter().map(|(_, candidate)| candidate).collect();
        for (name, root, other) in cx.app.other_repos() {
            let writing =
                if other.read_only { String::new() } else { format!(", and `remember --to {name}` saves to it") };
            pool.pointers
                .push(format!("The shared repo `{name}` is at {}. `recall` searches it too{writing}.", root.display()));
        }
        for checkout in checkouts.iter().filter(|checkout| !pattern::is_excluded(cx.app, checkout)) {
            let Some(shelf) = cx.shelves.iter().find(|shelf| shelf.name.as_deref() == pattern::route(cx.app, checkout))
            else {
                continue;
            };
            if let Some(scope) = shelf.projects()?.find(checkout) {
                let notes = scope.memory_file().to_path(&shelf.root);
                pool.pointers.push(format!(
                    "The project at {} has its own memory: run `recall` there, or read {}.",
                    checkout.root.display(),
                    notes.display()
                ));
            }
        }
        Ok(pool)
    }
}
