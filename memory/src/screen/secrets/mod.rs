//! The secret gate: private keys, tokens known by their shape, and values that are labelled as secrets.

mod keys;
mod labels;
mod patterns;
mod tokens;
mod value;
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use self::labels::Label;
use self::tokens::{SHAPES, Shape};
use super::needles::Needles;
use super::waivers::is_harmless;

/// Where a secret stands in a text. The value itself is never kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
    /// From 1.
    pub line: usize,
}

const PRIVATE_KEY: &str = "private key";
const LABELLED: &str = "assigned password or key";

/// What a word can announce.
#[derive(Clone, Copy)]
enum Cue {
    Prefix(&'static Shape),
    Label(Label),
}

static CUES: LazyLock<Needles<Cue>> = LazyLock::new(|| {
    let prefixes = SHAPES.iter().flat_map(|shape| shape.prefixes.iter().map(move |text| (*text, Cue::Prefix(shape))));
    Needles::new(prefixes.chain(Label::all().map(|(text, label)| (text, Cue::Label(label)))))
});

/// The secrets in a text, in order and not overlapping.
pub fn secrets(text: &str) -> Vec<Secret> {
    // A lone carriage return ends a line too.
    let text = &*crate::format::decode(text.as_bytes());
    let mut found: Vec<Secret> = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for (kind, range) in alarms(text) {
        match found.last_mut() {
            Some(last) if last.range.end > range.start => last.range.end = last.range.end.max(range.end),
            _ => {
                line += text[counted..range.start].matches('\n').count();
                counted = range.start;
                found.push(Secret { kind, range, line });
            }
        }
    }
    found.retain(|secret| !is_harmless(&text[secret.range.clone()]));
    found
}

/// What each rule finds, by where it starts. Of two that start together, the more exact kind is first.
fn alarms(text: &str) -> Vec<(&'static str, Range<usize>)> {
    let mut alarms: Vec<_> = keys::find(text).into_iter().map(|key| (PRIVATE_KEY, key)).collect();
    // The labels in the first row of the table that is being read, each with its column.
    let mut columns: Option<Vec<(usize, Label)>> = None;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let in_text = |range: Range<usize>| start + range.start..start + range.end;
        let mut labels = Vec::new();
        let mut covered = 0;
        CUES.find(line, |word, cue| match cue {
            Cue::Prefix(shape) if word.start >= covered => {
                if let Some(token) = shape.token_at(line, word) {
                    covered = token.end;
                    alarms.push((shape.kind, in_text(token)));
                }
            }
            Cue::Prefix(_) => {}
            Cue::Label(label) => labels.extend(label.in_context(line, word.clone()).map(|label| (word.end, label))),
        });
        alarms.extend(patterns::find(line).map(|(kind, range)| (kind, in_text(range))));
        alarms.extend(labels.iter().filter_map(|(end, label)| Some((LABELLED, label.value_after(text, start + end)?))));
        // A table may stand in a list item or a quotation.
        if !line.trim_start_matches([' ', '\t', '-', '*', '+', '>']).starts_with('|') {
            columns = None;
        } else if let Some(columns) = &columns {
            let values = columns.iter().filter_map(|(column, label)| label.value_in(line, cell(line, *column)?));
            alarms.extend(values.map(|value| (LABELLED, in_text(value))));
        } else {
            let headings =
                labels.iter().filter(|(end, _)| line[*end..].trim_start_matches([' ', '*', '`']).starts_with('|'));
            columns = Some(headings.map(|(end, label)| (line[..*end].matches('|').count(), *label)).collect());
        }
        start += line.len();
    }
    alarms.sort_by_key(|(_, range)| range.start);
    alarms
}

/// The cell of a table's row that has this many bars before it.
fn cell(row: &str, bars: usize) -> Option<Range<usize>> {
    let start = row.match_indices('|').nth(bars - 1)?.0 + 1;
    Some(start..row[start..].find('|').map_or(row.len(), |length| start + length))
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for secret in secrets(&text).into_iter().rev() {
        text.to_mut().replace_range(secret.range, "[redacted]");
    }
    text
}
