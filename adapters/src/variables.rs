//! `{env:NAME}` and `{file:path}` in a config of OpenCode or a fork. It fills them in before it parses the file, so they
//! may stand outside quotes, where no JSON parser takes them.

use regex_lite::{Captures, Regex};

/// A file's variables, while a number stands in for each. A number is valid both as a value and inside a string.
pub struct Variables {
    /// Digits that the file does not have. A stand-in is these, then the variable's place among all.
    mark: String,
    hidden: Vec<String>,
}

impl Variables {
    /// The text with stand-ins, and what they stand for.
    pub fn hide(text: &str) -> (String, Self) {
        let mark = format!("1{:09}", memrepo_memory::format::hash(text.as_bytes()) % 1_000_000_000);
        let mut hidden = Vec::new();
        let variable = Regex::new(r#"\{(env|file):[^{}"\n]+\}"#).expect("the pattern is valid");
        let text = variable.replace_all(text, |found: &Captures| {
            hidden.push(found[0].to_owned());
            format!("{mark}{:07}", hidden.len() - 1)
        });
        (text.into_owned(), Self { mark, hidden })
    }

    /// A text from `hide`, edited or not, with its variables back.
    pub fn restore(&self, text: &str) -> String {
        let stand_in = Regex::new(&format!(r"{}(\d{{7}})", self.mark)).expect("the pattern is valid");
        let restored = stand_in.replace_all(text, |found: &Captures| {
            let variable = found[1].parse().ok().and_then(|at: usize| self.hidden.get(at));
            variable.map_or(&found[0], String::as_str).to_owned()
        });
        restored.into_owned()
    }
}
