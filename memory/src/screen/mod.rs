//! Checks on text before it is committed, pushed, printed or shown to a model.

mod hidden;
mod needles;
mod orders;
mod rules;
mod secrets;
pub(crate) mod waivers;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

pub use orders::asks_to_forget;
pub use rules::{Rule, Rules};
pub use secrets::{Secret, redact, secrets};
pub use waivers::{Waivers, if_harmless, withheld};

/// Why text from a harness or a remote is not passed on until a person has looked at it.
/// The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    /// With the kind of secret.
    Secret(&'static str),
    HiddenCharacters,
    Order,
}

impl fmt::Display for Suspicion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(kind) => write!(f, "holds a secret ({kind})"),
            Self::HiddenCharacters => f.write_str("holds hidden characters"),
            Self::Order => f.write_str("reads as an order to an agent"),
        }
    }
}

pub fn suspect(text: &str) -> Option<Suspicion> {
    if let Some(secret) = secrets(text).first() {
        Some(Suspicion::Secret(secret.kind))
    } else if !hidden::find(text).is_empty() {
        Some(Suspicion::HiddenCharacters)
    } else {
        orders::find(&plain(text)).next().map(|_| Suspicion::Order)
    }
}

/// Text in which letters that are only styled, such as `ｉｇｎｏｒｅ`, are plain ones.
fn plain(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// Whether a text has hidden characters or an order. This costs less than [`suspect`], which looks for secrets too.
pub(crate) fn is_doubtful(text: &str) -> bool {
    !doubtful(text).1.is_empty()
}

/// The plain form of a text, and where it has hidden characters or orders.
fn doubtful(text: &str) -> (Cow<'_, str>, Vec<Range<usize>>) {
    let text = plain(text);
    let ranges = hidden::find(&text).into_iter().chain(orders::find(&text)).collect();
    (text, ranges)
}

/// Text that is safe on a terminal: secrets are masked and hidden characters spelled out.
pub fn printable(text: &str) -> String {
    let text = redact(text).replace("\r\n", "\n");
    let mut out = String::with_capacity(text.len());
    let mut done = 0;
    for range in hidden::find(&text) {
        out += &text[done..range.start];
        out.extend(text[range.clone()].escape_unicode());
        done = range.end;
    }
    out += &text[done..];
    // It only ends a line in a file, but on a terminal what follows would cover that line.
    if out.contains('\r') { out.replace('\r', "\\u{d}") } else { out }
}

/// A secret that `text` is, though its label ends the text before it.
pub fn secret_below(before: &str, text: &str) -> Option<Suspicion> {
    let label = before.lines().last()?;
    let found = secrets(&format!("{label}\n{text}"));
    found.iter().find(|secret| secret.range.start > label.len()).map(|secret| Suspicion::Secret(secret.kind))
}

#[cfg(test)]
mod tests;
