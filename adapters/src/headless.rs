//! A confined way to run a harness on a dream.

/// A command that takes its prompt on standard input.
#[derive(Debug)]
pub struct Headless {
    pub program: &'static str,
    pub args: Vec<String>,
    pub variables: &'static [(&'static str, &'static str)],
    /// Who is sent what it reads.
    pub vendor: String,
}
