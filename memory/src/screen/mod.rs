//! Checks on text before it is committed, pushed, printed or shown to a model.

pub(crate) mod armour;
mod orders;
mod rules;
mod secrets;

use std::fmt;

pub use rules::{Rule, Rules};
pub use secrets::{Secret, redact, secrets};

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
    } else if has_hidden_characters(text) {
        Some(Suspicion::HiddenCharacters)
    } else {
        orders::is_order(text).then_some(Suspicion::Order)
    }
}

/// Characters that show nothing, or reorder or restyle what is shown.
fn is_invisible(c: char) -> bool {
    let is_format = matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}');
    is_format || (c.is_control() && !matches!(c, '\n' | '\t'))
}

fn has_hidden_characters(text: &str) -> bool {
    let mut before = ' ';
    text.chars().filter(|c| *c != '\r').any(|c| {
        // Emoji, Persian and Indic scripts need joiners. After an ASCII character one only hides something.
        let is_stray_joiner = matches!(c, '\u{200c}' | '\u{200d}') && before.is_ascii();
        before = c;
        is_invisible(c) || is_stray_joiner
    })
}

/// Text that is safe on a terminal: secrets are masked and invisible characters spelled out.
pub fn printable(text: &str) -> String {
    let text = redact(text).replace("\r\n", "\n");
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) { out.extend(c.escape_unicode()) } else { out.push(c) }
    }
    out
}

#[cfg(test)]
mod tests;
