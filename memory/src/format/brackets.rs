//! Tells a line's final `[key: value]` from text that only looks like one.
//!
//! Keys are open, so `Staging database [host: db1]` has metadata. But code and prose use the same marks, as in
//! `Payloads are decoded as [String: Any]` or `Add the chart [TODO: ask Ops]`. The answer depends on the line alone,
//! so that an entry is the same fact in the repo, in a digest and in a harness's own file.

use super::Metadata;

/// The keys that memrepo acts on. A bracket with one of these is metadata, whatever else it holds.
const OWN_KEYS: [&str; 8] = [
    Metadata::SOURCE,
    Metadata::ADDED,
    Metadata::CONVERSATION,
    Metadata::DISPUTED,
    Metadata::UNTIL,
    "pinned",
    "under",
    "archived",
];
/// No sentence ends with one of these, so the bracket after it is its last word.
const UNFINISHED: &str = "a an the as is are was were be of like into with and or e.g. i.e. returns return takes use \
    uses expects accepts prints says shows type syntax format form shape signature prefix suffix means becomes to \
    = == -> => →";
/// These make a pair a signature: `[name: string]`.
const TYPES: &str = "any bool boolean char double float int integer number object str string value";

/// Whether a bracket, which holds `pairs` and follows `text`, is metadata.
pub(super) fn is_metadata(text: &str, pairs: &Metadata) -> bool {
    let is_own = |key: &str| OWN_KEYS.iter().any(|own| key.eq_ignore_ascii_case(own));
    pairs.pairs().any(|(key, _)| is_own(key)) || (pairs.pairs().all(is_tag) && !is_unfinished(text))
}

/// A tag has a key in lower case and a plain value. `[first: 1, second: 2]` is a dictionary.
fn is_tag((key, value): (&str, &str)) -> bool {
    let is_type = TYPES.split(' ').any(|name| value.eq_ignore_ascii_case(name));
    let has_more_pairs = value.split_once(',').is_some_and(|(_, rest)| rest.contains(": "));
    !key.contains(char::is_uppercase) && !is_type && !has_more_pairs
}

fn is_unfinished(text: &str) -> bool {
    text.split_whitespace().next_back().is_some_and(|last| UNFINISHED.split(' ').any(|word| word == last))
}
