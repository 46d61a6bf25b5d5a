//! Collect: judging what has changed in a harness since the ledger last saw it, and committing what is new.

mod inlet;
mod judge;
mod known;
mod matching;

use inlet::Inlet;
pub use judge::learned_from;

use std::collections::HashMap;

use anyhow::Result;
use memrepo_memory::format::{Fact, hash};
use memrepo_memory::history::{Action, Message};
use memrepo_memory::{Scope, atomic};

use super::store::Role;
use super::{Claims, Context, Place, copies, digest};
use crate::state::ledger::State;

impl Place {
    /// Reads the site and commits what it has learned. A site that fails is reported and left alone.
    /// With `is_blind`, new user-wide text waits.
    pub fn collect(&mut self, cx: &mut Context, claims: &mut Claims, is_blind: bool) -> Result<()> {
        self.is_open = false;
        self.report.items.clear();
        let before: Vec<_> = cx.shelves.iter().map(|shelf| shelf.tip.clone()).collect();
        // This file outlives any `git reset`, and is not in a repo that has replaced the one collected into.
        let site = hash(self.record.root.dir.as_os_str().as_encoded_bytes());
        let mark = cx.shelves[0].repo.as_ref().map(|repo| repo.private_path(&format!("collected-{site:016x}")));
        let is_same_repo = mark.as_ref().is_some_and(|mark| mark.exists());
        let gathered = self.open(cx, claims).and_then(|()| self.gather(cx, is_blind, is_same_repo));
        if let Err(error) =
            gathered.and_then(|()| cx.shelves.iter().try_for_each(|shelf| shelf.tip.require_no_secrets()))
        {
            cx.shelves.iter_mut().zip(before).for_each(|(shelf, tip)| shelf.tip = tip);
            self.report.fail(&error);
            return Ok(());
        }
        let name = self.adapter().name();
        let (action, subject) = match cx.decision {
            Some(_) => (Action::Review, format!("Keep what was held from {name}")),
            None => (Action::Collect, format!("Collect from {name}")),
        };
        for shelf in cx.shelves.iter_mut() {
            shelf.commit(&Message { by: Some(name.to_owned()), ..Message::new(action, &subject) })?;
        }
        if let Some(mark) = mark.filter(|_| !is_same_repo && !cx.preview) {
            _ = atomic::write(&mark, b"", atomic::Options::default());
        }
        self.record.stores = self.stores.iter().filter_map(|store| store.record(&store.memory)).collect();
        self.folders.iter().for_each(|folder| folder.remember(&mut self.record));
        self.is_open = true;
        Ok(())
    }

    fn gather(&mut self, cx: &mut Context, is_blind: bool, is_same_repo: bool) -> Result<()> {
        let adapter = self.adapter();
        let is_excluded = cx.app.config.excludes(adapter.name(), &self.report.label);
        if is_excluded {
            self.report.note("nothing is collected from it: it is excluded in config.toml".to_owned());
        }
        for folder in &mut self.folders {
            folder.may_collect &= !is_excluded;
            folder.collect(cx, adapter.name(), &mut self.report)?;
        }
        let mut present: HashMap<Fact, usize> = HashMap::new();
        for store in &self.stores {
            for unit in store.contents.iter().flat_map(|contents| &contents.units) {
                *present.entry(unit.key).or_default() += usize::from(!store.is_ours());
            }
        }
        for store in self.stores.iter_mut().filter(|store| store.contents.is_some()) {
            let folder = if let Role::ProjectIndex(at) = store.role { Some(&self.folders[at]) } else { None };
            let (shelf, scope) = folder.map_or((0, Scope::User), |folder| (folder.shelf, folder.scope.clone()));
            let may_collect = folder
                .map_or(!is_excluded && !is_blind && (store.role != Role::Unlisted || store.is_ours()), |folder| {
                    folder.may_collect
                });
            let mut previous = store.memory.seen.clone();
            if let Some(described) = self.site.copies.as_ref().filter(|_| store.role == Role::Copy) {
                previous.splice(0..0, copies::as_written(described, store, adapter, cx)?);
            }
            if let Some((contents, vouched)) =
                store.contents.as_ref().and_then(|contents| Some((contents, contents.vouched?)))
            {
                previous.retain(|seen| !seen.state.is_ours());
                previous.splice(0..0, contents.as_written(vouched));
            }
            let home = cx.shelves[shelf].name.clone().unwrap_or_default();
            if store.is_known && store.role != Role::Unlisted && store.memory.home != home {
                // The project has been routed to another repo. What the old one was given stays there.
                previous
                    .iter_mut()
                    .filter(|seen| seen.state == State::Own)
                    .for_each(|seen| seen.state = State::Ignored);
            }
            if store.role != Role::Unlisted {
                store.memory.home = home;
            }
            let framing = digest::framing_of(store, cx)?;
            Inlet {
                cx,
                adapter,
                report: &mut self.report,
                folder,
                shelf,
                scope,
                may_collect,
                is_same_repo: is_same_repo && folder.is_none(),
                framing,
                added: Vec::new(),
                identities: HashMap::new(),
            }
            .read(store, &previous, &present)?;
        }
        Ok(())
    }
}
