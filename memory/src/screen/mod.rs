//! Checks on text before it is committed, pushed, printed or shown to a model.

pub(crate) mod armour;
mod hidden;
mod needles;
mod orders;
mod rules;
mod secrets;

use std::fmt;

pub use rules::{Rule, Rules};
pub use secrets::{Secret, redact, secrets, set_harmless};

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
        orders::is_order(text).then_some(Suspicion::Order)
    }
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

#[cfg(test)]
mod tests;
