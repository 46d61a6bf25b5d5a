//! Text that a harness loads from a setting, and not from a file of its own.

mod yaml;

use anyhow::{Result, anyhow, bail};
use toml_edit::DocumentMut;

/// How a file holds a text. These functions only convert: the installer reads and writes the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// The file is the text.
    Markdown,
    /// A string at the top level.
    Toml { key: &'static str },
    /// A string in a top-level mapping.
    Yaml { mapping: &'static str, key: &'static str },
}

impl Carrier {
    /// The text in a file. It is empty if the setting is absent.
    pub fn read(self, file: &str) -> Result<String> {
        match self {
            Self::Markdown => Ok(file.to_owned()),
            Self::Toml { key } => match toml(file)?.get(key).map(|item| item.as_str()) {
                Some(None) => bail!("`{key}` is not a string: correct it"),
                text => Ok(text.flatten().unwrap_or_default().to_owned()),
            },
            Self::Yaml { mapping, key } => yaml::read(file, mapping, key),
        }
    }

    /// The file with another text, and all else as it was. An empty text takes the setting out.
    pub fn write(self, file: &str, text: &str) -> Result<String> {
        match self {
            Self::Markdown => Ok(text.to_owned()),
            Self::Toml { key } => {
                let mut document = toml(file)?;
                match text {
                    "" => _ = document.remove(key),
                    text => document[key] = toml_edit::value(text),
                }
                Ok(document.to_string())
            }
            Self::Yaml { mapping, key } => yaml::write(file, mapping, key, text),
        }
    }
}

/// The parser's own error quotes the line, which may hold an API key.
fn toml(file: &str) -> Result<DocumentMut> {
    file.parse().map_err(|_| anyhow!("it is not valid TOML: correct it"))
}
