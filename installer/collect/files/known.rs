//! Text that the repo has, or had, and that may be news all the same.

use anyhow::Result;
use memrepo_memory::format::{Draft, Entry, Fact, Identity, Metadata};
use memrepo_memory::lint;

use super::FileCollector;
use crate::collect::learned_from;
use crate::native::contents::{UNDER, stated};
use crate::render::{Gate, heading_of};
use crate::repos::Standing;
use memrepo_memory::format::filler;

/// What a unit adds to the entries that have its text.
pub enum News {
    /// Its brackets say something that those of this entry do not.
    Amends(Entry),
    /// No prompt has it. It is in the archive with other brackets, or only in these entries of untrusted harnesses.
    Unheard(Vec<Entry>),
}

/// Whether the heading that a harness's entry has in its brackets, if it has any, is that of the repo's.
pub fn is_under(entry: &Entry, draft: &Draft) -> bool {
    let is_its_heading = |said: &str| {
        // A lead-in, which comes last there, is a paragraph in a file that was written by hand.
        let above_lead_in = filler::is_lead_in(said).then(|| said.rsplit_once(" / ").map(|(above, _)| above));
        let heading = heading_of(entry);
        entry.meta.get(UNDER) == Some(said) || [Some(Some(said)), above_lead_in].contains(&Some(heading.as_deref()))
    };
    draft.meta.get(UNDER).is_none_or(is_its_heading)
}

/// Whether the brackets of a harness's entry add nothing to the repo's entry with the same text.
pub fn says_all(entry: &Entry, draft: &Draft) -> bool {
    !stated(draft).add_to(&entry.details()) && is_under(entry, draft)
}

impl FileCollector<'_, '_> {
    /// `found` is any entry with the draft's text. With `is_own_word`, we cannot have given that text to the harness.
    pub(super) fn news(
        &self,
        found: &Entry,
        draft: &Draft,
        identity: Identity,
        is_own_word: bool,
    ) -> Result<Option<News>> {
        let is_hidden = |entry: &Entry| is_own_word && self.is_trusted_over(entry);
        let says_it = |entry: &Entry| !is_hidden(entry) && says_all(entry, draft);
        if !draft.kind.is_entry() || says_it(found) {
            return Ok(None);
        }
        let copies = self.cx.repos[self.repo].tip.copies_of(&self.scope, draft)?;
        if copies.iter().any(says_it) {
            return Ok(None);
        }
        let (mut hidden, shown): (Vec<_>, Vec<_>) = copies.into_iter().partition(is_hidden);
        hidden.retain(|entry| entry.identity().same_as(identity));
        let nearest =
            shown.into_iter().min_by_key(|entry| (!entry.identity().same_as(identity), !is_under(entry, draft)));
        Ok(Some(nearest.map_or(News::Unheard(hidden), News::Amends)))
    }

    fn is_trusted_over(&self, entry: &Entry) -> bool {
        let gate = Gate::of_authors(&self.cx.app.config);
        gate.trusts_name(self.adapter.name()) && !gate.trusts(entry)
    }

    /// The brackets of an entry that this harness has learned, given those that it wrote.
    pub(super) fn as_learned(&self, found: &Metadata) -> Metadata {
        let mut meta = learned_from(self.adapter.name(), found);
        Gate::of_authors(&self.cx.app.config).attribute(self.adapter.name(), &mut meta);
        meta
    }

    /// Whether a merge has left what this harness learned in the file of an untrusted one that learned it too.
    pub(super) fn is_buried(&self, entry: &Entry) -> bool {
        self.is_trusted_over(entry) && entry.authors().includes(self.adapter.name())
    }

    /// Lets `draft` stand for the untrusted entries that say no more than it does, with their sources.
    pub(super) fn take_over(&mut self, mut hidden: Vec<Entry>, draft: &mut Draft) -> Result<()> {
        let details = draft.details();
        hidden.retain(|entry| lint::can_go_alone(entry) && !entry.details().add_to(&details));
        for entry in &hidden {
            draft.meta.unite(&entry.meta);
        }
        self.cx.repos[self.repo].tip.edit(&hidden, |_| Vec::new())
    }

    /// Whether all that the draft does is put off the entry's last day, which contradicts nothing.
    pub(super) fn only_prolongs(&self, entry: &Entry, draft: &Draft) -> bool {
        let name = self.adapter.name();
        (Gate::of_authors(&self.cx.app.config).trusts_name(name) || entry.authors().only(name))
            && is_under(entry, draft)
            && entry.meta.until().is_some_and(|last| Some(last) < draft.meta.until())
            && !stated(draft).without(Metadata::UNTIL).add_to(&entry.details())
    }

    /// The entry that now stands for a text, through any corrections. Of several, the one under the heading of `edit`.
    pub(super) fn heir(&self, fact: Fact, edit: &Draft) -> Result<Option<Entry>> {
        let repo = &self.cx.repos[self.repo];
        match repo.standing(&self.scope, fact)? {
            Standing::Current(entry) if is_under(&entry, edit) => Ok(Some(entry)),
            Standing::Current(entry) => {
                let copies = repo.tip.copies_of(&self.scope, &entry.draft())?;
                Ok(copies.into_iter().find(|copy| is_under(copy, edit)).or(Some(entry)))
            }
            _ => repo.removals()?.successor(&repo.tip, &self.scope, fact),
        }
    }
}
