//! Frontmatter, read line by line, because much of it in the wild is not valid YAML.

use std::fmt;

use super::lines::indent;

/// Keys with their values as written. Keys that a harness nests under `metadata:` are lifted out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frontmatter(Vec<(String, String)>);

impl Frontmatter {
    /// The keys that say what a note is about, with those that a merge adds for them.
    pub const SUMMARIES: [&str; 4] = ["name", "description", "name-also", "description-also"];

    /// Reads a block, with or without its `---` lines.
    pub fn parse(block: &str) -> Self {
        let mut fields: Vec<(String, String)> = Vec::new();
        // The indent of the keys being read: not 0 inside `metadata:`, and unknown just after it.
        let mut margin = Some(0);
        for line in block.split(['\n', '\r']).map(str::trim_end).filter(|line| !line.is_empty() && *line != "---") {
            let line = with_plain_indent(line);
            let depth = indent(&line);
            let current = if depth == 0 { 0 } else { margin.unwrap_or(depth) };
            margin = Some(current);
            let pair = line.trim_start().split_once(':').filter(|(key, value)| {
                depth <= current
                    && !key.starts_with(['-', '#'])
                    && (value.is_empty() || value.starts_with(char::is_whitespace))
            });
            match (pair, fields.last_mut()) {
                (Some(("metadata", "")), _) if depth == 0 => margin = None,
                (Some((key, value)), _) => fields.push((key.trim().to_owned(), value.trim().to_owned())),
                _ if depth <= current && line.trim_start().starts_with('#') => {}
                (None, Some((_, value))) => *value += &format!("\n{}", &line[depth.min(current)..]),
                (None, None) => {}
            }
        }
        Self(fields)
    }

    /// The frontmatter that a file starts with, found without parsing the rest.
    pub fn at_start_of(file: &str) -> Self {
        let file = super::decode(file.as_bytes());
        let inside =
            file.trim_start_matches('\u{feff}').strip_prefix("---").and_then(|rest| rest.split("\n---").next());
        inside.map(Self::parse).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    fn written(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// A value on one line, without its quotes.
    pub fn get(&self, key: &str) -> Option<String> {
        let written = self.written(key)?;
        let folded = written.split_once('\n').filter(|(first, _)| first.starts_with(['|', '>']) && first.len() <= 2);
        let value = folded.map_or(written, |(_, rest)| rest).lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let value = value.trim();
        let single =
            value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).map(|inside| inside.replace("''", "'"));
        Some(single.or_else(|| serde_json::from_str(value).ok()).unwrap_or_else(|| value.to_owned()))
    }

    /// Sets a value, in quotes where YAML needs them.
    pub fn set(&mut self, key: &str, value: &str) {
        let is_plain = value.starts_with(char::is_alphanumeric)
            && !value.ends_with([':', ' '])
            && !value.contains(": ")
            && !value.contains(" #")
            && !value.contains(char::is_control);
        self.put(key, if is_plain { value.to_owned() } else { serde_json::Value::from(value).to_string() });
    }

    fn put(&mut self, key: &str, written: String) {
        match self.0.iter_mut().find(|(name, _)| name == key) {
            Some((_, held)) => *held = written,
            None => self.0.push((key.to_owned(), written)),
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| name != key);
    }

    /// Makes `key` here what it is in `other`, absent included.
    pub fn copy(&mut self, key: &str, other: &Self) {
        match other.written(key) {
            _ if self.get(key) == other.get(key) => {}
            Some(written) => self.put(key, written.to_owned()),
            None => self.remove(key),
        }
    }

    /// Whether both say the same, whatever the order and quoting.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.keys().chain(other.keys()).all(|key| self.get(key) == other.get(key))
    }

    /// Three-way merge by key. Where both sides changed a value, theirs is kept as `<key>-also`.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let mut merged = ours.clone();
        for key in theirs.keys().chain(base.keys()) {
            let (was, mine, other) = (base.get(key), ours.get(key), theirs.get(key));
            if mine == was || (mine.is_none() && other != was) {
                merged.copy(key, theirs);
            } else if let Some(other) =
                other.filter(|other| Some(other) != was.as_ref() && Some(other) != mine.as_ref())
            {
                merged.set(&format!("{key}-also"), &other);
            }
        }
        merged
    }

    /// The block with every key but `top` nested under `metadata:`.
    pub fn nested(&self, top: &[&str]) -> String {
        let (outer, inner): (Vec<_>, Vec<_>) = self.0.iter().cloned().partition(|(key, _)| top.contains(&key.as_str()));
        let inner: String = Self(inner).lines().lines().map(|line| format!("  {line}\n")).collect();
        format!("---\n{}{}{inner}---", Self(outer).lines(), if inner.is_empty() { "" } else { "metadata:\n" })
    }

    fn lines(&self) -> String {
        let space = |value: &str| if value.is_empty() || value.starts_with('\n') { "" } else { " " };
        self.0.iter().map(|(key, value)| format!("{key}:{}{value}\n", space(value))).collect()
    }
}

/// Text that was pasted from a web page is indented with no-break spaces.
fn with_plain_indent(line: &str) -> String {
    let text = line.trim_start_matches([' ', '\u{a0}', '\u{202f}', '\u{3000}']);
    " ".repeat(line[..line.len() - text.len()].chars().count()) + text
}

/// The block with its `---` lines and no final newline.
impl fmt::Display for Frontmatter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "---\n{}---", self.lines())
    }
}
