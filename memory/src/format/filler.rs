//! Blocks that read like entries and state no fact of their own: lead-ins, blank fields and rules.

use super::{Block, Document, Kind, Metadata};

/// Several sentences that are longer than this say more than what follows, and so are an entry too.
const LEAD_IN_BYTES: usize = 160;
/// A longer label is a sentence, and no field.
const FIELD_WORDS: usize = 4;

/// The words that a list depends on, as "Force-push" does on "Never do any of the following:".
#[derive(Clone, Copy)]
pub enum Lead<'a> {
    None,
    /// The block is all lead-in, and so is a heading for what is below it.
    Gives,
    /// The block stands under these words, which may be wrapped.
    Under(&'a str),
}

/// For each block of a document, its part in a list, table or block of code that has a lead-in.
pub fn leads(document: &Document) -> Vec<Lead<'_>> {
    let blocks = document.blocks();
    let mut leads = vec![Lead::None; blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let Some(words) = lead_in(block) else { continue };
        // In the repo, what was added at another time or from elsewhere merely landed below the list.
        let provenance =
            |block: &Block| [Metadata::SOURCE, Metadata::ADDED].map(|key| block.meta.get(key).map(str::to_owned));
        let is_led = |next: &&Block| {
            matches!(next.kind, Kind::Item | Kind::Code | Kind::Table) && provenance(next) == provenance(block)
        };
        let led = blocks[at + 1..].iter().take_while(is_led).count();
        leads[at + 1..=at + led].fill(Lead::Under(words));
        if led > 0 && words == block.text {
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
    let ends = [". ", ".\n", "!\n", "?\n", "。"].iter().filter_map(|end| Some(text.rfind(end)? + end.len()));
    Some(text[ends.max().unwrap_or(0)..].trim_start())
}

pub fn is_lead_in(text: &str) -> bool {
    text.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// Whether an entry is only a short label, such as "Style:", or is blank.
pub fn says_nothing(block: &Block) -> bool {
    is_blank(block.kind, &block.text)
        || (is_lead_in(&block.text) && block.text.split_whitespace().count() <= FIELD_WORDS)
}

/// Whether a block is a numbered step that follows another.
pub fn is_next_step(document: &Document, at: usize) -> bool {
    let number = |at: usize| document.draft(&document.blocks()[at]).number;
    at > 0 && number(at).is_some_and(|own| !matches!(&*own, "1." | "1)")) && number(at - 1).is_some()
}

/// Wrapped words as a heading must have them.
pub fn on_one_line(words: &str) -> String {
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a text is a rule (`---`), a field that nobody filled in (`- **Pronouns:** _(optional)_`), or a hint to do so.
pub fn is_blank(kind: Kind, text: &str) -> bool {
    let field = text.strip_prefix("**").and_then(|rest| rest.split_once(":**").or_else(|| rest.split_once("**:")));
    let field = field.filter(|(label, _)| label.split_whitespace().count() <= FIELD_WORDS);
    let value = field.map_or(text, |(_, value)| value).trim();
    let is_hint = |[open, close]: [&str; 2]| {
        let inside = value.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| !inside.contains(')') && (field.is_some() || inside.contains('?')))
    };
    // Outside a list, a bare label introduces what follows it.
    let is_label = field.is_some() && kind != Kind::Item;
    (value.chars().all(|c| "-*_= ".contains(c)) && !is_label) || is_hint(["_(", ")_"]) || is_hint(["*(", ")*"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_says_nothing_is_blank() {
        for text in ["---", "* * *", "**Name:**", "**Name**:", "**Pronouns:** _(optional)_", "*(What do they like?)*"] {
            assert!(is_blank(Kind::Item, text), "{text}");
        }
        for text in ["**Name:** Kim", "**Pronouns:** _(optional)_\nthey", "_(Moved in May)_", "Never do:", "👍"] {
            assert!(!is_blank(Kind::Item, text), "{text}");
        }
        assert!(!is_blank(Kind::Item, "**Only when nobody is using it:**"));
        assert!(!is_blank(Kind::Paragraph, "**Never:**"));
    }
}
