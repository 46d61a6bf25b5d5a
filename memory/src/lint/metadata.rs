//! Metadata that a reader would miss or misread.

use super::{Finding, Rule};
use crate::format::link::code_ranges;
use crate::format::{Entry, Kind, Metadata, parse_date};

const DATE_KEYS: [&str; 2] = [Metadata::ADDED, Metadata::UNTIL];
const USUAL_KEYS: [&str; 3] = [Metadata::SOURCE, Metadata::ADDED, Metadata::UNTIL];

pub(super) fn check(entry: &Entry) -> Vec<Finding> {
    let finding =
        |line, (message, hint): (String, &str)| Finding::new(&entry.path, line, Rule::MalformedMetadata, message, hint);
    let mut findings: Vec<_> = entry.meta.pairs().filter_map(fault).map(|fault| finding(entry.line, fault)).collect();
    if matches!(entry.kind, Kind::Item | Kind::Paragraph) && entry.text.contains('[') {
        let (code, mut start) = (code_ranges(&entry.text), 0);
        for (number, line) in entry.text.split_inclusive('\n').enumerate() {
            let in_code = |at: usize| {
                code.get(code.partition_point(|range| range.end <= at)).is_some_and(|range| range.start <= at)
            };
            let opened =
                Metadata::split(line).0.match_indices('[').rev().find(|(at, _)| opens_metadata(&line[at + 1..]));
            if let Some((at, _)) = opened.filter(|(at, _)| !in_code(start + at)) {
                findings.extend(stray(line[at + 1..].trim_end()).map(|fault| finding(entry.line + number, fault)));
            }
            start += line.len();
        }
    }
    findings
}

fn opens_metadata(text: &str) -> bool {
    let starts_with = |key: &&str| text.get(..key.len()).is_some_and(|start| start.eq_ignore_ascii_case(key));
    USUAL_KEYS.into_iter().filter(starts_with).any(|key| text[key.len()..].starts_with([':', '=']))
}

/// Why text that opens like metadata was not read as such. A source cited in mid-sentence is no fault.
fn stray(rest: &str) -> Option<(String, &'static str)> {
    let (cause, hint) = match rest.rsplit_once(']') {
        None => ("its bracket is not closed", "end the line with `]`"),
        Some((_, "")) => {
            ("it cannot be read", "write `[key: value; key: value]`, with `%5B` and `%5D` for brackets in a value")
        }
        Some((inside, after)) if !after.contains(char::is_alphanumeric) || inside.contains("added:") => {
            ("something follows its bracket", "make it the last thing on the line")
        }
        Some(_) => return None,
    };
    Some((format!("the metadata is taken for text, since {cause}"), hint))
}

fn fault((key, value): (&str, &str)) -> Option<(String, &'static str)> {
    let is_date = DATE_KEYS.iter().any(|date_key| key.eq_ignore_ascii_case(date_key));
    if value.is_empty() {
        Some((format!("`{key}` has no value"), "give it one, or remove it"))
    } else if value.match_indices(' ').any(|(at, _)| opens_metadata(&value[at + 1..])) {
        Some((format!("another key runs into the value of `{key}`"), "put `;` between them"))
    } else if !is_date || parse_date(value).is_some() {
        None
    } else if is_ambiguous(value) {
        Some((format!("`{key}: {value}` could be day first or month first"), "write it as YYYY-MM-DD"))
    } else {
        Some((format!("`{key}: {value}` is not a date"), "write it as YYYY-MM-DD"))
    }
}

fn is_ambiguous(date: &str) -> bool {
    let numbers: Vec<Option<u16>> = date.split(['/', '.', '-', ' ']).map(|part| part.parse().ok()).collect();
    matches!(numbers[..], [Some(1..=12), Some(1..=12), Some(_), ..])
}
