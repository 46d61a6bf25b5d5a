//! Characters that show nothing, or that reorder or restyle what is shown.
//!
//! Several are part of ordinary spelling, though only in certain places. One in such a place is left alone. A run of
//! them, or one inside a Latin word, can only hide something.

use std::ops::Range;

const ZERO_WIDTH_SPACE: char = '\u{200b}';
const WORD_JOINER: char = '\u{2060}';
const BLACK_FLAG: char = '\u{1f3f4}';
const CANCEL_TAG: char = '\u{e007f}';

/// Where the characters stand that hide something.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    if text.is_ascii() && !text.contains(is_unseen) {
        return hidden;
    }
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let may_set_direction = line.contains(is_right_to_left);
        let mut at = 0;
        while let Some(skipped) = line[at..].find(is_unseen) {
            let run = &line[at + skipped..];
            let run = &run[..run.find(|c| !is_unseen(c)).unwrap_or(run.len())];
            let before = line[..at + skipped].chars().next_back();
            at += skipped + run.len();
            if !is_spelling(before, run, line[at..].chars().next(), may_set_direction) {
                hidden.push(start + at - run.len()..start + at);
            }
        }
        start += line.len();
    }
    hidden
}

fn is_unseen(c: char) -> bool {
    let is_format =
        matches!(c, '\u{200b}'..='\u{200d}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    is_format || ('\u{e0000}'..='\u{e01ef}').contains(&c) || (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
}

fn is_spelling(before: Option<char>, run: &str, after: Option<char>, may_set_direction: bool) -> bool {
    let touches = |class: fn(char) -> bool| before.is_some_and(class) || after.is_some_and(class);
    let length = run.chars().count();
    if before == Some(BLACK_FLAG) && is_region(run) {
        return true;
    }
    // Keyboards double a joiner now and then, and one isolate can end where the next starts.
    length <= 2
        && run.chars().all(|c| match c {
            // Emoji, Persian and Indic scripts need joiners, also beside a Latin word: a plural of `PR`.
            '\u{200c}' | '\u{200d}' if touches(|c| !c.is_ascii()) => true,
            // German keeps an `f` from forming a ligature across the parts of a compound.
            '\u{200c}' => length == 1 && before == Some('f') && after.is_some_and(|c| "filt".contains(c)),
            // Khmer, Thai, Burmese and Japanese mark where a line may break, or may not.
            ZERO_WIDTH_SPACE | WORD_JOINER => touches(|c| c.is_alphabetic() && c >= '\u{590}' || is_unspaced(c)),
            // A variant of an ideograph, as many Japanese names need.
            '\u{e0100}'..='\u{e01ef}' => length == 1 && before.is_some_and(is_ideograph),
            // Embeddings and isolates keep a Latin word in place in Arabic or Hebrew. Overrides reverse letters.
            '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}' => may_set_direction,
            _ => false,
        })
}

/// The tags that make a black flag that of a region, such as `gbsct` for Scotland. They are too few to say anything else.
fn is_region(run: &str) -> bool {
    let is_tag = |c: char| matches!(c, '\u{e0030}'..='\u{e0039}' | '\u{e0061}'..='\u{e007a}');
    run.strip_suffix(CANCEL_TAG).is_some_and(|code| (3..=6).contains(&code.chars().count()) && code.chars().all(is_tag))
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

/// With the marks and punctuation of those scripts.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3000}'..='\u{30ff}')
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}
