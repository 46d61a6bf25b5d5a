//! Blocks that read like entries and state no fact of their own: lead-ins, blank fields and rules.

use super::{Block, Document, Entry, Kind, Metadata};

/// Several sentences that are longer than this say more than what follows, and so are an entry too.
const LEAD_IN_BYTES: usize = 160;
/// A longer label is a sentence, and no field.
const FIELD_WORDS: usize = 4;
const LABEL_BYTES: usize = 60;

/// The words that a list depends on, as "Force-push" does on "Never do any of the following:".
#[derive(Clone, Copy)]
pub enum Lead<'a> {
    None,
    /// The block is all lead-in, and so is a heading for what is below it.
    Gives,
    /// The block stands under these words, which may be wrapped.
    Under(&'a str),
}

impl Lead<'_> {
    /// Those that the block stands under, on one line.
    pub fn words(self) -> Option<String> {
        if let Self::Under(words) = self { Some(on_one_line(words)) } else { None }
    }
}

/// For each block of a document, its part in a list, table or block of code that has a lead-in.
pub fn leads(document: &Document) -> Vec<Lead<'_>> {
    let blocks = document.blocks();
    let mut leads = vec![Lead::None; blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let is_item = block.kind == Kind::Item;
        let Some(words) = lead_in(block).filter(|_| matches!(leads[at], Lead::None)) else {
            continue;
        };
        // In the repo, what was added at another time or from elsewhere merely landed below the list.
        let provenance =
            |block: &Block| [Metadata::SOURCE, Metadata::ADDED].map(|key| block.meta.get(key).map(str::to_owned));
        let is_led = |next: &&Block| {
            // A label among items leads as far as the next one. In a form, that is at once.
            let is_next_label = is_item && (is_label(&next.text) || field_of(&next.text).is_some());
            matches!(next.kind, Kind::Item | Kind::Code | Kind::Table)
                && provenance(next) == provenance(block)
                && !is_next_label
        };
        let led = blocks[at + 1..].iter().take_while(is_led).count();
        leads[at + 1..=at + led].fill(Lead::Under(words));
        if led > 0 && words == block.text {
            leads[at] = Lead::Gives;
        }
    }
    leads
}

/// A label, a few bare words, a short paragraph that ends in a colon, or the last sentence of a longer one.
fn lead_in(block: &Block) -> Option<&str> {
    let text = block.text.as_str();
    if !matches!(block.kind, Kind::Paragraph | Kind::Item) || block.leans_on_previous() {
        return None;
    }
    if block.kind == Kind::Item {
        return (is_label(text) && ends_in_colon(text)).then_some(text);
    }
    let is_caption = is_short(text) && text.chars().all(|c| c.is_alphabetic() || c == ' ');
    if is_label(text) || is_caption {
        return Some(text);
    }
    if !ends_in_colon(text) {
        return None;
    }
    if text.len() <= LEAD_IN_BYTES && !text.contains('\n') {
        return Some(text);
    }
    let ends = [". ", ".\n", "!\n", "?\n", "。"].iter().filter_map(|end| Some(text.rfind(end)? + end.len()));
    Some(text[ends.max().unwrap_or(0)..].trim_start())
}

fn ends_in_colon(text: &str) -> bool {
    text.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

fn is_short(text: &str) -> bool {
    text.len() <= LABEL_BYTES && text.split_whitespace().count() <= FIELD_WORDS && !text.contains('\n')
}

/// Whether a heading has the form of a lead-in.
pub fn is_lead_in(text: &str) -> bool {
    let bold = text.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    ends_in_colon(text) || bold.is_some_and(|words| !words.contains('*') && words.ends_with(char::is_alphanumeric))
}

/// Such as "Style:" or "**Never**".
fn is_label(text: &str) -> bool {
    is_lead_in(text) && is_short(text)
}

/// The value of a field such as `**Name:** Kim`.
fn field_of(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("**")?;
    let (label, value) = rest.split_once(":**").or_else(|| rest.split_once("**:"))?;
    (label.split_whitespace().count() <= FIELD_WORDS).then_some(value)
}

/// The lead-in that an entry stands under, on one line.
pub fn lead_in_of(entry: &Entry) -> Option<String> {
    leads(&entry.document)[entry.index].words()
}

/// Whether an entry is only a short label, such as "Style:", or is blank.
pub fn says_nothing(block: &Block) -> bool {
    is_blank(block.kind, &block.text) || (is_label(&block.text) && ends_in_colon(&block.text))
}

/// Whether a block is a numbered step that follows another.
pub fn is_next_step(document: &Document, at: usize) -> bool {
    let number = |at: usize| document.draft(&document.blocks()[at]).number;
    at > 0 && number(at).is_some_and(|own| !matches!(&*own, "1." | "1)")) && number(at - 1).is_some()
}

/// Whether a step is missing between a block and the one before it.
pub fn follows_a_gap(document: &Document, at: usize) -> bool {
    let number = |at: usize| {
        let marker = document.draft(&document.blocks()[at]).number?;
        marker.trim_end_matches(['.', ')']).parse::<u64>().ok()
    };
    at > 0 && number(at - 1).zip(number(at)).is_some_and(|(before, own)| own > before + 1)
}

/// Whether a block states nothing. In a list that has a lead-in, a label may turn what follows it round.
pub fn is_filler(block: &Block, lead: Lead) -> bool {
    match lead {
        Lead::Gives => true,
        Lead::Under(_) if is_label(&block.text) => false,
        _ => is_blank(block.kind, &block.text),
    }
}

/// Wrapped words as a heading must have them.
pub fn on_one_line(words: &str) -> String {
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a text is a rule (`---`), a field that nobody filled in (`- **Pronouns:** _(optional)_`), or a hint to do so.
pub fn is_blank(kind: Kind, text: &str) -> bool {
    let field = field_of(text);
    let value = field.unwrap_or(text).trim();
    let is_hint = |[open, close]: [&str; 2]| {
        let inside = value.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| !inside.contains(')') && (field.is_some() || inside.contains('?')))
    };
    // Outside a list, a bare label introduces what follows it.
    let introduces = field.is_some() && kind != Kind::Item;
    (value.chars().all(|c| "-*_= ".contains(c)) && !introduces) || is_hint(["_(", ")_"]) || is_hint(["*(", ")*"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_its_lead_in_however_that_is_written() {
        for (text, expected) in [
            ("Never do any of these:\n\n- Push", Some("Never do any of these:")),
            ("**Never**\n\n- Push", Some("**Never**")),
            ("Things the user hates\n- Push", Some("Things the user hates")),
            ("- **Do not:**\n- Push", Some("**Do not:**")),
            ("- Always:\n- Pull\n- Never:\n- Push", Some("Never:")),
            ("Never:\n- Git:\n- Push", Some("Never:")),
            ("Has a cat.\n\n- Push", None),
            ("- **Pull first**\n- Push", None),
            ("- **Name:**\n- **Zone:** UTC", None),
        ] {
            let document = Document::parse(text).unwrap();
            let last = Entry::blocks_of(&crate::RepoPath::root(), &document.into()).last().unwrap();
            assert_eq!(lead_in_of(&last).as_deref(), expected, "{text}");
        }
    }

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
