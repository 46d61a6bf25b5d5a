//! Private keys in text form, which span lines.

use std::ops::Range;

use crate::format::armour;

/// The shortest line of a key's body that is of any use. A header with less after it is only being talked about.
const SHORTEST_BODY: usize = 20;

/// What to mask for each key: from its header, or from the body if that is lost, up to its last line.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut keys: Vec<Range<usize>> = Vec::new();
    for (label, _) in text.match_indices(armour::LABEL) {
        let floor = keys.last().map_or(0, |last| last.end);
        let Some(start) = text[..label].rfind("-----").filter(|start| *start >= floor) else { continue };
        let name = &text[start + 5..label];
        let after = &text[label + armour::LABEL.len()..];
        let Some(body) = after.trim_start_matches(" BLOCK").strip_prefix("-----") else { continue };
        if !name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ') {
            continue;
        }
        if name.starts_with("BEGIN") {
            let inside = &body[..body.find("-----END").unwrap_or(body.len())];
            if starts_with_key(inside) {
                keys.push(start..text.len() - body.len() + inside.len());
            }
        } else if name.starts_with("END")
            && let Some(tail) = encoded_tail(&text[floor..start])
        {
            keys.push(floor + tail.start..floor + tail.end);
        }
    }
    keys
}

/// Whether Base64 comes soon: after a few header lines at most, and however the lines are quoted or joined.
fn starts_with_key(text: &str) -> bool {
    const HEADERS: usize = 400;
    let head = &text.as_bytes()[..text.len().min(HEADERS)];
    let mut runs = head.split(|b| !b.is_ascii_alphanumeric() && !b"+/".contains(b));
    runs.any(|run| run.len() >= SHORTEST_BODY && is_key_material(&String::from_utf8_lossy(run)))
}

fn is_key_material(run: &str) -> bool {
    !super::value::is_words(run) && !super::value::is_placeholder(run)
}

/// The lines of Base64 that a text ends with, if any.
fn encoded_tail(text: &str) -> Option<Range<usize>> {
    let length: usize =
        text.split_inclusive('\n').rev().take_while(|line| armour::is_encoded(line)).map(str::len).sum();
    let tail = text[text.len() - length..].trim();
    let end = text.trim_end().len();
    (!tail.is_empty() && is_key_material(tail)).then(|| end - tail.len()..end)
}
