//! Takes case, accents and character width out of text, so that a query meets a note however either was typed.

use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

/// A character and the UTF-8 that stands for it.
#[derive(Clone, Copy, Default)]
struct Known {
    char: char,
    length: u8,
    bytes: [u8; 4],
    is_same: bool,
    /// A voicing mark or a Hangul letter, which is part of the syllable before it rather than an accent.
    joins: bool,
}

#[derive(Default)]
pub(super) struct Fold {
    /// Characters seen before, each in the slot that its low bits name.
    known: Vec<Known>,
}

impl Fold {
    const SLOTS: usize = 4096;

    /// Writes `text` folded to `out`. Each word starts where it did, since one that shrinks is padded with spaces.
    pub(super) fn apply(&mut self, text: &[u8], out: &mut Vec<u8>) {
        out.clear();
        out.extend(text.iter().map(u8::to_ascii_lowercase));
        let mut at = 0;
        while let Some(settled) = first_unsettled(&text[at..]) {
            self.known.resize(Self::SLOTS, Known::default());
            at = self.word(out, at + settled);
        }
    }

    /// Folds in place up to the end of a word, whose offset it returns.
    fn word(&mut self, text: &mut [u8], start: usize) -> usize {
        let (mut read, mut written) = (start, start);
        while let Some(&byte) = text.get(read).filter(|byte| !byte.is_ascii_whitespace() && !is_ideograph(**byte)) {
            let char = if byte.is_ascii() { None } else { char_at(text, read) };
            let Some(char) = char else {
                text[written] = if byte.is_ascii() { byte } else { b' ' };
                (read, written) = (read + 1, written + 1);
                continue;
            };
            let (known, was) = (self.lookup(char), read);
            read += char.len_utf8();
            if known.is_same && was == written {
                written = read;
                continue;
            }
            if known.joins
                && let Some(before) = char_before(text, written)
                && let Some(both) =
                    compose(before, full_width(char)).filter(|both| both.len_utf8() == before.len_utf8())
            {
                both.encode_utf8(&mut text[written - both.len_utf8()..written]);
                continue;
            }
            for byte in &known.bytes[..known.length.into()] {
                text[written] = *byte;
                written += 1;
            }
        }
        text[written..read].fill(b' ');
        read
    }

    #[inline]
    fn lookup(&mut self, char: char) -> Known {
        let slot = &mut self.known[char as usize % Self::SLOTS];
        if slot.char != char {
            *slot = Known::of(char);
        }
        *slot
    }
}

impl Known {
    #[cold]
    fn of(char: char) -> Self {
        let plain = Some(plain(char)).filter(|plain| plain.len() <= char.len_utf8()).unwrap_or_else(|| char.into());
        let joins = matches!(char, '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}');
        let mut bytes = [0; 4];
        bytes[..plain.len()].copy_from_slice(plain.as_bytes());
        Self { char, length: plain.len() as u8, bytes, joins, is_same: !joins && plain.chars().eq([char]) }
    }
}

fn full_width(mark: char) -> char {
    match mark {
        '\u{ff9e}' => '\u{3099}',
        '\u{ff9f}' => '\u{309a}',
        _ => mark,
    }
}

fn plain(char: char) -> String {
    if matches!(char, '\u{3040}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}') && char.is_alphanumeric() {
        return char.into();
    }
    if !char.is_alphanumeric() && !is_combining_mark(char) {
        return " ".into();
    }
    let mut plain = String::new();
    decompose_compatible(char, |part| {
        for lower in part.to_lowercase() {
            match lower {
                '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' => {}
                // Unicode does not take these apart, but people type them without their strokes.
                'ß' => plain += "ss",
                'æ' => plain += "ae",
                'œ' => plain += "oe",
                'ø' => plain += "o",
                'ł' => plain += "l",
                'đ' => plain += "d",
                'ı' => plain += "i",
                'ς' => plain += "σ",
                _ => plain.push(lower),
            }
        }
    });
    plain
}

/// Whether a byte starts one of the common CJK ideographs, which have no other form.
fn is_ideograph(byte: u8) -> bool {
    (0xe4..=0xe9).contains(&byte)
}

/// Whether folding may change a character that starts with these bytes, once ASCII is in lower case.
/// Most small Cyrillic letters and Hangul syllables are known not to. No branch is taken, for the sake of vector code.
fn is_unsettled(byte: u8, next: u8) -> bool {
    let is_cyrillic = ((byte == 0xd0) & (next >= 0xb0) & (next != 0xb9)) | ((byte == 0xd1) & (next < 0x90));
    let is_hangul = (byte == 0xeb) | (byte == 0xec);
    (byte >= 0xc0) & !is_ideograph(byte) & !is_cyrillic & !is_hangul
}

fn first_unsettled(text: &[u8]) -> Option<usize> {
    let mut settled = 0;
    // A block is 16 bytes, and the one after them.
    while let Some(block) = text[settled..].first_chunk::<17>() {
        // With no early exit inside a block, the compiler makes vector code of this.
        let flags = std::array::from_fn(|at| u8::from(is_unsettled(block[at], block[at + 1])));
        let flags = u128::from_le_bytes(flags);
        if flags != 0 {
            return Some(settled + flags.trailing_zeros() as usize / 8);
        }
        settled += 16;
    }
    (settled..text.len()).find(|at| is_unsettled(text[*at], text.get(at + 1).copied().unwrap_or(0xff)))
}

/// The character that starts at an offset, unless the bytes there are damaged.
#[inline]
pub(super) fn char_at(text: &[u8], at: usize) -> Option<char> {
    let low = |byte: u8| u32::from(byte & 0x3f);
    match *text.get(at..)? {
        [ascii @ ..0x80, ..] => Some(ascii.into()),
        [a @ 0xc2..=0xdf, b @ 0x80..0xc0, ..] => char::from_u32(low(a) << 6 | low(b)),
        [a @ 0xe1..=0xef, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
            char::from_u32(u32::from(a & 0xf) << 12 | low(b) << 6 | low(c))
        }
        _ => text[at..text.len().min(at + 4)].utf8_chunks().next()?.valid().chars().next(),
    }
}

pub(super) fn char_before(text: &[u8], at: usize) -> Option<char> {
    char_at(text, (at.saturating_sub(4)..at).rfind(|start| text[*start] >> 6 != 0b10)?)
}

/// Whether a character belongs to a script that runs words together: CJK, Thai and their neighbours.
pub(super) fn is_unspaced(char: char) -> bool {
    matches!(char, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}')
        || matches!(char, '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Whether a character of folded text is part of a word that ends at a space.
pub(super) fn is_letter(char: char) -> bool {
    char.is_ascii_alphanumeric() || !(char.is_ascii() || is_unspaced(char))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_accent_is_found_at_every_place_in_and_between_blocks() {
        for at in 0..50 {
            let text = format!("{}é{}", "a".repeat(at), "я".repeat(25 - at / 2));
            assert_eq!(first_unsettled(text.as_bytes()), Some(at));
            assert_eq!(first_unsettled(text.replace('é', "я").as_bytes()), None);
        }
    }

    #[test]
    fn what_passes_for_settled_is_its_own_fold() {
        for char in ('\u{80}'..='\u{ffff}').filter(|char| !('\u{4dc0}'..='\u{4dff}').contains(char)) {
            let is_skipped = first_unsettled(char.to_string().as_bytes()).is_none();
            assert!(!is_skipped || Known::of(char).is_same, "{char:?}");
        }
    }
}
