//! Reading memory in any layout, and working out what of it is new to a repo.

mod apart;
mod origin;
mod pasted;
pub mod tagged;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use memrepo_adapters::About;
use memrepo_memory::format::{
    Draft, Fact, Frontmatter, Identity, Metadata, Unreadable, filler, link, parse_date, stands_alone,
};
use memrepo_memory::repo::{Placed, Snapshot, new_secrets};
use memrepo_memory::screen::suspect;
use memrepo_memory::{RepoPath, Scope};

pub use self::origin::Origin;
use self::tagged::Filing;
use super::learned_from;
use super::rules::{Evidence, InRepo, Source, Verdict, decide};
use crate::app::routing::ExcludedPlaces;
use crate::native::contents::{Contents, Unit};
use crate::native::read_settled;
use crate::report::Cause;
use crate::repos::{RepoId, Repos};

/// What an import would add to a repo.
#[derive(Default)]
pub struct Import {
    pub scope: Scope,
    pub additions: BTreeMap<RepoPath, Vec<Placed>>,
    pub attachments: BTreeMap<RepoPath, Vec<u8>>,
    /// Whether any entry was read, new or not.
    pub has_entries: bool,
    pub has_unreadable: bool,
    /// How many entries the repo has already.
    pub known: usize,
    /// The entries that their harness has tied to projects, which go there. Each has the name of its file.
    tagged: Vec<(RepoPath, Unit)>,
    /// How many of those were new, by project.
    pub filed: BTreeMap<String, usize>,
    /// What was left out, each with its place and the cause.
    pub skipped: Vec<String>,
}

impl Import {
    pub fn plan(origin: &Origin, repos: &Repos, repo: RepoId, scope: Scope, apart: &ExcludedPlaces) -> Result<Self> {
        let mut importer = Importer::new(origin, repos, repo, scope, apart)?;
        for (name, file) in &origin.notes {
            let contents = origin.read(name, file).and_then(|bytes| {
                let shape = memrepo_adapters::shape_of(bytes.as_deref().unwrap_or_default());
                let adapter = origin.adapter.filter(|_| !origin.is_rules);
                let mut contents = Contents::read(adapter, file, &shape, bytes.as_deref(), |_| true)?;
                if let Some(condition) = condition_of_rule(bytes.as_deref().unwrap_or_default()) {
                    contents.units.iter_mut().for_each(|unit| unit.sections.insert(0, condition.clone()));
                }
                Ok(contents)
            });
            match contents {
                Ok(contents) => importer.read(name, file, contents)?,
                Err(error) => {
                    importer.import.has_unreadable = true;
                    importer.import.skipped.push(format!("{name}: {error:#}"));
                }
            }
        }
        Ok(importer.import)
    }

    /// Adds the tagged entries to the tips.
    pub fn file_tagged(&mut self, filing: &Filing, repos: &mut Repos) -> Result<()> {
        let filed = filing.file(self.tagged.iter().map(|(name, unit)| (name.clone(), unit)).collect(), repos)?;
        self.filed = filed.added;
        self.skipped.extend(filed.skipped);
        Ok(())
    }

    pub fn total(&self) -> usize {
        let added: usize = self.additions.values().map(Vec::len).sum();
        added + self.filed.values().sum::<usize>() + self.attachments.len()
    }

    pub fn apply(&self, tip: &mut Snapshot) -> Result<()> {
        for (path, bytes) in &self.attachments {
            tip.write(path, bytes.clone())?;
            tip.index(path, None)?;
        }
        self.additions.iter().try_for_each(|(path, entries)| tip.add(path, entries))
    }
}

/// When a rule of Cursor's or Copilot's applies, as a heading, unless it always does.
fn condition_of_rule(note: &[u8]) -> Option<String> {
    let front = Frontmatter::at_start_of(&String::from_utf8_lossy(note));
    let always = front.get("alwaysApply");
    if always.as_deref() == Some("true") {
        return None;
    }
    let files = front.get("globs").or_else(|| front.get("applyTo")).unwrap_or_default();
    if !["", "[]", "*", "**", "**/*"].contains(&files.trim()) {
        return Some(format!("Only for `{files}`"));
    }
    // Cursor's agent picks such a rule by its description.
    let description = always.and(front.get("description")).filter(|text| !text.trim().is_empty())?;
    Some(format!("Only where this applies: {}", filler::on_one_line(&description)))
}

struct Importer<'a> {
    origin: &'a Origin,
    apart: &'a ExcludedPlaces<'a>,
    repos: &'a Repos,
    repo: RepoId,
    import: Import,
    /// The contexts in which each text stands in the repo, or is about to.
    held: HashMap<Fact, Vec<Identity>>,
    /// The texts that this import brings.
    taken: HashSet<Fact>,
}

impl<'a> Importer<'a> {
    fn new(
        origin: &'a Origin,
        repos: &'a Repos,
        repo: RepoId,
        scope: Scope,
        apart: &'a ExcludedPlaces<'a>,
    ) -> Result<Self> {
        let tip = &repos[repo].tip;
        let mut held: HashMap<Fact, Vec<Identity>> = HashMap::new();
        for path in tip.notes(&scope) {
            for entry in tip.entries_in(path)? {
                held.entry(entry.fact).or_default().push(entry.identity());
            }
        }
        let import = Import {
            scope,
            skipped: origin.skipped.clone(),
            has_unreadable: origin.has_unreadable,
            ..Import::default()
        };
        Ok(Self { origin, apart, repos, repo, import, held, taken: HashSet::new() })
    }

    fn read(&mut self, name: &RepoPath, file: &Path, mut contents: Contents) -> Result<()> {
        let destination = self.origin.destination(name, &self.import.scope)?;
        let destination = self.repos[self.repo].tip.spelled_as_held(&destination);
        let mut about = None;
        if destination.learned_from().is_some() {
            contents.detach();
            about = self.origin.adapter.map_or_else(|| About::of_file(file), |adapter| adapter.about_file(file));
            about = self.origin.is_rules.then_some(About::Rule).or(about);
        }
        self.import.has_entries |= contents.units.iter().any(|unit| unit.draft.is_some());
        for unit in contents.units {
            if unit.projects.is_empty() {
                self.take(name, &unit, &destination, about)?;
            } else {
                self.import.tagged.push((name.clone(), unit));
            }
        }
        Ok(())
    }

    /// Adds a unit of the file `name` to what is imported, if it is new and may come.
    fn take(&mut self, name: &RepoPath, unit: &Unit, destination: &RepoPath, about: Option<About>) -> Result<()> {
        let Some(mut draft) = unit.draft.clone() else { return Ok(()) };
        draft.text = link::retarget(&draft.text, |target| self.follow(target));
        if !draft.kind.is_entry() {
            return Ok(());
        }
        let sections = unit.sections.iter().filter(|section| !link::is_index_heading(section));
        let mut entry = Placed { sections: sections.cloned().collect(), draft };
        let fact = entry.draft.fact();
        let identity = Identity::at(destination, &entry.sections, &entry.draft.text, fact);
        let why_not = match decide(&self.evidence(name, unit, &entry, identity)?) {
            Verdict::Take | Verdict::Amend | Verdict::Correct | Verdict::Dispute => {
                entry.draft.meta = self.provenance(name, &entry.draft);
                if let Some(tag) = about.and_then(|filed| unit.about_tag(filed)) {
                    entry.draft.meta.set(Metadata::ABOUT, tag);
                }
                self.held.entry(fact).or_default().push(identity);
                self.taken.insert(fact);
                self.import.additions.entry(destination.clone()).or_default().push(entry);
                return Ok(());
            }
            Verdict::Known => {
                self.import.known += 1;
                return Ok(());
            }
            Verdict::Ours => return Ok(()),
            Verdict::Ignore => "belongs to another of your repos".to_owned(),
            Verdict::Wait(_) => "is not valid UTF-8".to_owned(),
            Verdict::Hold(Cause::Suspect(suspicion)) => suspicion.to_string(),
            Verdict::Hold(Cause::Apart) => "names a project that is excluded, or is kept in another repo".to_owned(),
            Verdict::Hold(_) => "was forgotten or corrected (`memrepo remember` brings it back)".to_owned(),
        };
        self.import.skipped.push(format!("{name}:{}: it {why_not}", unit.line));
        Ok(())
    }

    fn evidence(&self, name: &RepoPath, unit: &Unit, entry: &Placed, identity: Identity) -> Result<Evidence> {
        let Placed { sections, draft } = entry;
        let fact = draft.fact();
        // What the repo has may have been filed under other headings since an earlier import.
        let is_filed = stands_alone(&draft.text) && !self.taken.contains(&fact);
        let in_repo = match self.held.get(&fact) {
            Some(held) if is_filed || held.iter().any(|other| other.same_as(identity)) => InRepo::Now,
            Some(_) => InRepo::Never,
            None => match self.repos[self.repo].removals()?.get(&self.import.scope, fact) {
                Some(removal) if removal.declined => InRepo::Declined,
                Some(_) => InRepo::Removed,
                None => InRepo::Never,
            },
        };
        let with_headings = format!("{}\n{}", sections.join("\n"), draft.markdown());
        Ok(Evidence {
            suspicion: suspect(&format!("{name}\n{with_headings}")),
            is_elsewhere: self.repos.is_elsewhere(self.repo, &self.import.scope, fact)?,
            names_apart: self.repo == RepoId::OWN
                && self.import.scope == Scope::User
                && self.apart.are_named_in(&with_headings),
            is_signed: unit.signed,
            is_damaged: unit.damaged,
            ..Evidence::new(Source::Import, in_repo)
        })
    }

    fn provenance(&self, name: &RepoPath, draft: &Draft) -> Metadata {
        let mut meta = draft.meta.clone();
        // A daily note is named for the day on which it was written.
        if meta.get(Metadata::ADDED).is_none()
            && let Some(day) = name.file_name().get(..10).and_then(parse_date)
        {
            meta.add(Metadata::ADDED, &day.to_string());
        }
        match self.origin.adapter {
            Some(adapter) => learned_from(adapter.name(), &meta),
            None => learned_from(&format!("{}/{name}", self.origin.name), &meta),
        }
    }

    /// A link's new target, if it names a file of the origin. A linked file that is no note comes along.
    fn follow(&mut self, target: &str) -> Option<String> {
        let Origin { notes, others, .. } = self.origin;
        let is_note = |path: &RepoPath| notes.binary_search_by_key(&path, |(name, _)| name).is_ok();
        let file = link::resolve(target, |path| others.contains_key(path) || is_note(path))?;
        let destination = self.origin.destination(&file, &self.import.scope).ok()?;
        if let Some(source) = others.get(&file)
            && !self.repos[self.repo].tip.exists(&destination)
            && !self.import.attachments.contains_key(&destination)
        {
            match read_settled(source, 0) {
                Ok(Some(bytes)) if Unreadable::check(&bytes).is_ok() && new_secrets(&[], &bytes).is_empty() => {
                    self.import.attachments.insert(destination.clone(), bytes);
                }
                _ => self.import.skipped.push(format!("{file}: it is not text, or holds a secret")),
            }
        }
        Some(destination.link_target().to_owned())
    }
}
