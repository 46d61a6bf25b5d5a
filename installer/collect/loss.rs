//! Evidence on entries that a harness has changed or dropped, which is gathered alike for files and notes.

use memrepo_memory::format::Entry;

use crate::app::App;
use crate::render::Gate;

/// Fewer than this are deletions, even where they are most of a store.
const FEWEST_FOR_RESET: usize = 3;

/// Whether `harness` is an entry's only source, on any machine, and so may revise it.
pub fn is_own(app: &App, harness: &str, entry: &Entry) -> bool {
    // An untrusted harness must not rewrite an entry that prompts load.
    let gate = Gate::of_authors(&app.config);
    let may_write = gate.trusts_name(harness) || !gate.trusts(entry);
    may_write && !entry.is_pinned() && entry.authors().only(harness)
}

/// Whether losing `lost` of the `had` entries or notes of a store at once is an accident rather than tidying.
pub fn is_most(lost: usize, had: usize) -> bool {
    lost >= FEWEST_FOR_RESET && 2 * lost > had
}
