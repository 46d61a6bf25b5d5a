//! Which site serves a file that the user has linked to several harnesses.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memrepo_adapters::{Shape, Store};

use super::Place;
use crate::app::resolved;

/// What makes two stores the same one: the real file, and whether it is the block in it.
pub type Claim = (PathBuf, bool);

pub fn claim(path: &Path, shape: &Shape) -> Claim {
    (resolved(path), shape.is_block())
}

/// The first site to ask has a file, but for the cases in `new`.
#[derive(Default)]
pub struct Claims {
    taken: BTreeSet<Claim>,
    /// Files that one harness shows to other people, so that no other may put entries there.
    exposed: BTreeSet<Claim>,
}

impl Claims {
    pub fn new(places: &[Place]) -> Self {
        let (mut claims, is_uninstall) = (Self::default(), places.iter().any(|place| place.is_leaving));
        for place in places.iter().filter(|place| place.is_present() && !place.is_leaving) {
            let exposed = place.site.stores.iter().filter(|store| gives_entries(store) == Some(false));
            claims.exposed.extend(exposed.map(|store| claim(&store.path, &store.shape)));
            if is_uninstall {
                claims.reserve(place);
            }
        }
        claims
    }

    /// Keeps later sites off the files of one that this command does not work on.
    pub fn reserve(&mut self, place: &Place) {
        place.site.stores.iter().for_each(|store| _ = self.take(claim(&store.path, &store.shape), store));
    }

    /// Gives a file to a store, or says why not.
    pub(super) fn take(&mut self, claim: Claim, store: &Store) -> Result<(), &'static str> {
        if gives_entries(store) == Some(true) && self.exposed.contains(&claim) {
            Err(
                "is also a file that another harness shows to other people, so no entries go there: replace the link with a regular file",
            )
        } else if self.taken.insert(claim) {
            Ok(())
        } else {
            Err("is also another harness's file, and is served once")
        }
    }
}

fn gives_entries(store: &Store) -> Option<bool> {
    store.outlet.as_ref().map(|outlet| outlet.entries)
}
