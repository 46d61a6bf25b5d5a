//! What the conventions of harnesses say about a file whose harness is not known, as in an import.

use std::path::{Path, PathBuf};

use crate::{Shape, hermes};

/// Whether a file by this name, at the top of a memory folder, is one that agents load in every conversation.
pub fn is_always_loaded(name: &str) -> bool {
    ["MEMORY.md", "USER.md"].contains(&name)
}

/// Whether a file holds anything and everything, whatever its title says.
pub fn is_catch_all(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| ["MEMORY", "USER", "AGENTS", "GEMINI"].iter().any(|name| stem == *name))
}

/// A list if a line of the file is Hermes's separator, else Markdown.
pub fn shape_of(file: &[u8]) -> Shape {
    let is_separator = |line: &[u8]| line.trim_ascii_end() == hermes::SEPARATOR.as_bytes();
    if file.split(|byte| *byte == b'\n').any(is_separator) {
        Shape::List { separator: hermes::SEPARATOR.to_owned(), lock: PathBuf::new() }
    } else {
        Shape::Markdown
    }
}
