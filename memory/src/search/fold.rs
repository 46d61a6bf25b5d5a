//! Takes case, accents and character width out of text, so that a query meets a note however either was typed.

use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

/// A character and the UTF-8 that stands for it.
#[derive(Clone, Copy, Default)]
struct Known {
    char: char,
    length: u8,
    bytes: [u8; 4],
}

#[derive(Default)]
pub(super) struct Fold {
    /// Characters seen before, each in the slot that its low bits name.
    known: Vec<Known>,
}

impl Fold {
    const SLOTS: usize = 2048;

    /// Writes `text` folded to `out`. Each word starts where it did, since one that shrinks is padded with spaces.
    pub(super) fn apply(&mut self, text: &[u8], out: &mut Vec<u8>) {
        out.clear();
        out.extend(text.iter().map(u8::to_ascii_lowercase));
        let mut at = 0;
        while let Some(ascii) = first_non_ascii(&text[at..]) {
            at = self.word(out, at + ascii);
        }
    }

    /// Folds in place up to the next ASCII space, whose offset it returns.
    fn word(&mut self, text: &mut [u8], start: usize) -> usize {
        let (mut read, mut written) = (start, start);
        while let Some(&byte) = text.get(read).filter(|byte| !byte.is_ascii_whitespace()) {
            // Nearly all CJK ideographs start with these bytes, and have no other form.
            if read == written && (0xe5..=0xe9).contains(&byte) && char_at(text, read).is_some() {
                (read, written) = (read + 3, written + 3);
                continue;
            }
            let Some(char) = char_at(text, read).filter(|char| !char.is_ascii()) else {
                text[written] = if byte.is_ascii() { byte } else { b' ' };
                (read, written) = (read + 1, written + 1);
                continue;
            };
            read += char.len_utf8();
            // Voicing marks and Hangul letters are part of a syllable, not accents on it.
            if matches!(char, '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}')
                && let Some(before) = char_before(&text[start..written], written - start)
                && let Some(both) =
                    compose(before, full_width(char)).filter(|both| both.len_utf8() == before.len_utf8())
            {
                both.encode_utf8(&mut text[written - both.len_utf8()..written]);
                continue;
            }
            let known = self.lookup(char);
            for byte in &known.bytes[..known.length.into()] {
                text[written] = *byte;
                written += 1;
            }
        }
        text[written..read].fill(b' ');
        read
    }

    fn lookup(&mut self, char: char) -> Known {
        self.known.resize(Self::SLOTS, Known::default());
        let slot = &mut self.known[char as usize % Self::SLOTS];
        if slot.char != char {
            let plain = Some(plain(char)).filter(|plain| plain.len() <= char.len_utf8()).unwrap_or(char.into());
            *slot = Known { char, length: plain.len() as u8, bytes: [0; 4] };
            slot.bytes[..plain.len()].copy_from_slice(plain.as_bytes());
        }
        *slot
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

fn first_non_ascii(text: &[u8]) -> Option<usize> {
    let clean = text.as_chunks::<64>().0.iter().take_while(|block| block.is_ascii()).count() * 64;
    text[clean..].iter().position(|byte| !byte.is_ascii()).map(|at| clean + at)
}

/// The character that starts at an offset, unless the bytes there are damaged.
pub(super) fn char_at(text: &[u8], at: usize) -> Option<char> {
    let first = *text.get(at)?;
    let length = first.leading_ones() as usize;
    if length == 0 {
        return Some(first.into());
    }
    let rest = text.get(at + 1..at + length).filter(|_| (2..=4).contains(&length))?;
    let add = |code: u32, byte: &u8| (byte >> 6 == 0b10).then_some(code << 6 | u32::from(byte & 0x3f));
    char::from_u32(rest.iter().try_fold(u32::from(first & (0x7f >> length)), add)?)
        .filter(|char| char.len_utf8() == length)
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
