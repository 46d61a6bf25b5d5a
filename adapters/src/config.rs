//! Reading a harness's configuration, whatever its syntax, as one kind of value.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseErrorKind;
use memrepo_memory::atomic;
use serde_json::Value;

use crate::Variables;

/// A configuration file. One that is missing or empty has no settings.
pub struct Config {
    pub path: PathBuf,
    pub value: Value,
}

impl Config {
    /// JSON, with comments or in JSON5.
    pub fn json(path: &Path) -> Result<Self> {
        Self::load(path, parse_json)
    }

    /// The same, where [`Variables`] may stand in the place of values.
    pub fn json_with_variables(path: &Path) -> Result<Self> {
        Self::load(path, |text| parse_json(&Variables::hide(text).0))
    }

    pub fn toml(path: &Path) -> Result<Self> {
        Self::load(path, |text| {
            toml::from_str(text).map_err(|error| {
                let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
                format!("it is not valid TOML at line {}", before.matches('\n').count() + 1)
            })
        })
    }

    pub fn yaml(path: &Path) -> Result<Self> {
        Self::load(path, parse_yaml)
    }

    /// `parse` gives only a place for a fault: parsers quote the line, and these files hold API keys.
    fn load(path: &Path, parse: impl Fn(&str) -> Result<Value, String>) -> Result<Self> {
        let mut config = Self { path: path.to_owned(), value: Value::Null };
        let bytes = atomic::read_text(path).map_err(|error| config.broken(error))?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        if !text.trim().is_empty() {
            config.value = parse(text).map_err(|cause| config.broken(cause))?;
        }
        if config.value.is_object() || config.value.is_null() {
            Ok(config)
        } else {
            Err(config.broken("it does not hold keys and values"))
        }
    }

    pub fn broken(&self, cause: impl Display) -> Error {
        anyhow!("cannot use {}: {cause}. Fix that file, then run the command again", self.path.display())
    }

    pub fn get(&self, keys: &[&str]) -> &Value {
        keys.iter().fold(&self.value, |value, key| &value[key])
    }

    /// A string that is not blank.
    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        text(self.get(keys))
    }

    /// A limit. Guessing at a wrong one could overfill the file that it guards.
    pub fn count(&self, keys: &[&str]) -> Result<Option<usize>> {
        self.count_in(self.get(keys), &keys.join("."))
    }

    pub fn count_in(&self, value: &Value, key: &str) -> Result<Option<usize>> {
        match value.as_f64() {
            Some(number) if number >= 0.0 => Ok(Some(number as usize)),
            _ if value.is_null() => Ok(None),
            _ => Err(self.broken(format!("`{key}` must be a number, 0 or more"))),
        }
    }
}

fn parse_json(text: &str) -> Result<Value, String> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| match error.kind() {
        ParseErrorKind::NestingDepthExceeded => "it is nested more than 512 levels deep".to_owned(),
        _ => format!("it is not valid JSON at line {}", error.line_display()),
    })
}

pub fn parse_yaml(text: &str) -> Result<Value, String> {
    // The harnesses' own readers let a repeated key replace the first.
    let mut options = serde_saphyr::Options::default();
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
    serde_saphyr::from_str_with_options(text, options).map_err(|error| match error.location() {
        Some(location) => format!("it is not valid YAML at line {}", location.line()),
        None => "it is not valid YAML".to_owned(),
    })
}

pub fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// The members of a list, or a lone value as a list of one.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    }
}

pub fn pairs(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
