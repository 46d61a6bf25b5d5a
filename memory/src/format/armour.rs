//! The lines of a private key in text form, which blank lines can spread over several blocks of Markdown.

/// Every line that opens or closes a private key has this.
pub const LABEL: &str = "PRIVATE KEY";

const HEADERS: [&str; 5] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:"];

/// Follows blocks of text in and out of private keys.
#[derive(Default)]
pub struct Armour {
    is_open: bool,
}

impl Armour {
    /// Whether this next block goes on with a key that the one before left unfinished.
    pub fn continues(&mut self, block: &str) -> bool {
        let lines = block.lines().map(|line| line.trim_matches([' ', '\t', '>', '`', '"', '\\']));
        let continues = self.is_open && lines.clone().next().is_some_and(|line| is_inner(line) || is_end(line));
        self.is_open = lines.fold(self.is_open, |is_open, line| match line.rfind("-----BEGIN") {
            Some(at) => line[at..].contains(LABEL) && !is_end(&line[at..]),
            None => is_open && is_inner(line),
        });
        continues
    }
}

pub(crate) fn is_encoded(line: &str) -> bool {
    line.trim().bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=".contains(&b))
}

fn is_inner(line: &str) -> bool {
    let line = line.strip_prefix("- ").unwrap_or(line);
    is_encoded(line) || HEADERS.iter().any(|header| line.starts_with(header))
}

fn is_end(line: &str) -> bool {
    line.contains("-----END")
}
