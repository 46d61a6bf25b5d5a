//! Blocks that read like entries and state no fact of their own: lead-ins, blank fields and rules.

use memrepo_memory::format::{Block, Document, Kind, Metadata};

/// A longer paragraph says more than what follows it, and so is an entry even if it ends in a colon.
const LEAD_IN_BYTES: usize = 160;

/// The words that a list depends on, as "Force-push" does on "Never do any of the following:".
#[derive(Clone, Copy)]
pub enum Lead<'a> {
    None,
    /// The block is all lead-in, and so is a heading for the items below it.
    Gives,
    /// The block is an item under these words.
    Under(&'a str),
}

/// For each block of a document, its part in a list that has a lead-in.
pub fn leads(document: &Document) -> Vec<Lead<'_>> {
    let blocks = document.blocks();
    let mut leads = vec![Lead::None; blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let Some(words) = lead_in(block) else { continue };
        // In the repo, what was added at another time or from elsewhere merely landed below the list.
        let provenance =
            |block: &Block| [Metadata::SOURCE, Metadata::ADDED].map(|key| block.meta.get(key).map(str::to_owned));
        let is_item = |next: &&Block| next.kind == Kind::Item && provenance(next) == provenance(block);
        let items = blocks[at + 1..].iter().take_while(is_item).count();
        leads[at + 1..=at + items].fill(Lead::Under(words));
        if items > 0 && words == block.text {
            leads[at] = Lead::Gives;
        }
    }
    leads
}

/// All of a short paragraph that ends in a colon, or the last sentence of a longer one.
fn lead_in(block: &Block) -> Option<&str> {
    let text = block.text.as_str();
    if block.kind != Kind::Paragraph || block.leans_on_previous() || !is_lead_in(text) {
        return None;
    }
    if text.len() <= LEAD_IN_BYTES && !text.contains('\n') {
        return Some(text);
    }
    let last = text.rsplit('\n').next()?.rsplit(". ").next()?.trim();
    (last.len() <= LEAD_IN_BYTES).then_some(last)
}

pub fn is_lead_in(text: &str) -> bool {
    text.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// Whether a text is a rule (`---`), a field that nobody filled in (`**Pronouns:** _(optional)_`), or a hint to do so.
pub fn is_blank(text: &str) -> bool {
    let field = text.strip_prefix("**").and_then(|rest| rest.split_once(":**").or_else(|| rest.split_once("**:")));
    let value = field.map_or(text, |(_, value)| value).trim();
    let is_hint = |[open, close]: [&str; 2]| {
        let inside = value.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| !inside.contains(')') && (field.is_some() || inside.contains('?')))
    };
    value.chars().all(|c| "-*_= ".contains(c)) || is_hint(["_(", ")_"]) || is_hint(["*(", ")*"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_says_nothing_is_blank() {
        for text in ["---", "* * *", "**Name:**", "**Name**:", "**Pronouns:** _(optional)_", "*(What do they like?)*"] {
            assert!(is_blank(text), "{text}");
        }
        for text in ["**Name:** Kim", "**Pronouns:** _(optional)_\nthey", "_(Moved in May)_", "Never do:", "👍"] {
            assert!(!is_blank(text), "{text}");
        }
    }
}
