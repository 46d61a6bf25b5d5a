//! Everything that is printed. Results go to stdout and the rest to stderr, always screened.

use std::io::{self, BufWriter, IsTerminal, Write};

use memrepo_memory::progress;
use memrepo_memory::screen::{printable, redact};
use serde::Serialize;
use serde_json::ser::{CharEscape, Formatter, Serializer};

/// The exit code.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Done,
    /// A check found something, or a search found nothing.
    Noteworthy,
    Failed,
    /// That of another program.
    As(i32),
}

impl Outcome {
    pub fn code(self) -> i32 {
        match self {
            Self::Done => 0,
            Self::Noteworthy => 1,
            Self::Failed => 2,
            Self::As(code) => code,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    /// More work follows, and only its result is emitted.
    pub is_interim: bool,
}

impl Output {
    /// A line of the result, for people. With `--json`, `emit` gives the result instead.
    pub fn say(self, text: impl AsRef<str>) {
        if !self.json {
            Self::raw(format!("{}\n", printable(text.as_ref())).as_bytes());
        }
    }

    /// The result, for programs.
    pub fn emit(self, value: impl Serialize) {
        if self.json && !self.is_interim {
            let _pause = progress::pause();
            let mut out = BufWriter::new(io::stdout().lock());
            // A reader that has closed the pipe is no error.
            _ = value.serialize(&mut Serializer::with_formatter(&mut out, Screening::default()));
            _ = writeln!(out);
        }
    }

    /// Bytes that hold no memory. A reader that has closed the pipe is no error.
    pub fn raw(bytes: &[u8]) {
        let _pause = progress::pause();
        _ = io::stdout().write_all(bytes);
    }

    /// Progress or context that is not part of the result.
    pub fn note(self, text: impl AsRef<str>) {
        let _pause = progress::pause();
        _ = writeln!(io::stderr(), "{}", printable(text.as_ref()));
    }

    pub fn warn(self, text: impl AsRef<str>) {
        let _pause = progress::pause();
        _ = writeln!(anstream::stderr(), "\x1b[1;33mwarning:\x1b[0m {}", printable(text.as_ref()));
    }

    pub fn error(self, error: &anyhow::Error) {
        let text = format!("{error:#}");
        self.complain(&text);
        self.emit(serde_json::json!({ "error": text }));
    }

    /// An error that does not end the command.
    pub fn complain(self, text: impl AsRef<str>) {
        let _pause = progress::pause();
        _ = writeln!(anstream::stderr(), "\x1b[1;31merror:\x1b[0m {}", printable(text.as_ref()));
    }

    pub fn can_ask(self) -> bool {
        io::stdin().is_terminal()
    }

    /// Whether the user says yes. Where there is no terminal, they do not.
    pub fn agrees(self, question: &str) -> bool {
        self.ask(&format!("{question} [y/N] "))
            .is_some_and(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str()))
    }

    /// The user's answer, or `None` where there is no terminal.
    pub fn ask(self, question: &str) -> Option<String> {
        self.can_ask().then(|| {
            let mut answer = String::new();
            let _pause = progress::pause();
            _ = write!(io::stderr(), "{}", printable(question));
            _ = io::stdin().read_line(&mut answer);
            answer.trim().to_owned()
        })
    }
}

/// Holds back each string of some JSON until it is whole, and writes it screened.
#[derive(Default)]
struct Screening(String);

impl Formatter for Screening {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, _: &mut W, fragment: &str) -> io::Result<()> {
        self.0.push_str(fragment);
        Ok(())
    }

    fn write_char_escape<W: Write + ?Sized>(&mut self, _: &mut W, escape: CharEscape) -> io::Result<()> {
        self.0.push(match escape {
            CharEscape::Quote => '"',
            CharEscape::ReverseSolidus => '\\',
            CharEscape::Solidus => '/',
            CharEscape::Backspace => '\u{8}',
            CharEscape::FormFeed => '\u{c}',
            CharEscape::LineFeed => '\n',
            CharEscape::CarriageReturn => '\r',
            CharEscape::Tab => '\t',
            CharEscape::AsciiControl(byte) => byte.into(),
        });
        Ok(())
    }

    fn end_string<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        let quoted = serde_json::to_string(&redact(&std::mem::take(&mut self.0)))?;
        // serde escapes only the controls that JSON forbids. A terminal obeys others too.
        let is_obeyed = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        // The opening quote has been written.
        quoted[1..].split_inclusive(is_obeyed).try_for_each(|part| match part.char_indices().next_back() {
            Some((at, last)) if is_obeyed(last) => write!(out, "{}\\u{:04x}", &part[..at], last as u32),
            _ => out.write_all(part.as_bytes()),
        })
    }
}

/// "1 entry", "2 entries".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", thousands(number), if number == 1 { one } else { many })
}

pub fn thousands(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", thousands(number / 1000), number % 1000) }
}

/// A unified diff of one file. `None` stands for no file.
pub fn diff(name: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let label = |side: Option<&[u8]>| if side.is_some() { name } else { "/dev/null" };
    if [before, after].into_iter().flatten().any(|bytes| memrepo_memory::format::Unreadable::check(bytes).is_err()) {
        return format!("--- {}\n+++ {}\n(not text)", label(before), label(after));
    }
    // Masking comes first, since a hunk can cut a private key off from the line that marks it as one.
    let [old, new] =
        [before, after].map(|side| redact(&String::from_utf8_lossy(side.unwrap_or_default())).into_owned());
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
    diff.unified_diff().context_radius(2).header(label(before), label(after)).to_string().trim_end().to_owned()
}
