//! Limits, each in the unit that its harness counts.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Bytes,
    /// What Python's `len` counts.
    CodePoints,
    /// What JavaScript's `length` counts.
    Utf16,
    Lines,
}

impl Unit {
    pub fn measure(self, text: &str) -> usize {
        match self {
            Self::Bytes => text.len(),
            Self::CodePoints => text.chars().count(),
            Self::Utf16 => text.encode_utf16().count(),
            Self::Lines => text.lines().count(),
        }
    }

    /// The word for it in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::CodePoints | Self::Utf16 => "characters",
            Self::Lines => "lines",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub amount: usize,
    pub unit: Unit,
}

impl Budget {
    pub const fn new(amount: usize, unit: Unit) -> Self {
        Self { amount, unit }
    }

    #[must_use]
    pub fn percent(self, percent: usize) -> Self {
        Self { amount: self.amount.saturating_mul(percent) / 100, ..self }
    }

    /// What is left after `text`.
    #[must_use]
    pub fn less(self, text: &str) -> Self {
        Self { amount: self.amount.saturating_sub(self.unit.measure(text)), ..self }
    }

    pub fn holds(self, text: &str) -> bool {
        self.unit.measure(text) <= self.amount
    }
}
