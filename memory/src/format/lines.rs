//! What single lines of Markdown look like: list markers, fences and endings.

/// Marks that people and word processors use as bullets, though Markdown does not.
pub(crate) const ODD_BULLETS: [char; 7] = ['•', '◦', '▪', '‣', '·', '–', '●'];

/// Splits a list item's first line into its marker and its text.
pub(crate) fn split_marker(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let mark = line[digits..].chars().next()?;
    let is_marker = match digits {
        0 => "-*+".contains(mark) || ODD_BULLETS.contains(&mark),
        1..=9 => ".)".contains(mark),
        _ => false,
    };
    let (marker, text) = line.split_at(digits + mark.len_utf8());
    (is_marker && text.chars().next().is_none_or(char::is_whitespace)).then(|| (marker, text.trim_start()))
}

pub(super) fn indent(line: &str) -> usize {
    line.bytes().take_while(|b| *b == b' ').count()
}

/// Follows lines in and out of code fences.
#[derive(Default)]
pub(super) struct Fences(Option<(char, usize)>);

impl Fences {
    /// Whether this next line is code or one of the marks around it.
    pub(super) fn holds(&mut self, line: &str) -> bool {
        let line = line.trim();
        let line = if self.0.is_none() { split_marker(line).map_or(line, |(_, text)| text) } else { line };
        let mark = line.chars().next().filter(|c| "`~".contains(*c));
        let run = mark.map_or(0, |mark| line.chars().take_while(|c| *c == mark).count());
        match (self.0, mark) {
            (Some((open, length)), _) => {
                if mark == Some(open) && run >= length && run == line.len() {
                    self.0 = None;
                }
                true
            }
            (None, Some(mark)) if run >= 3 && !(mark == '`' && line[run..].contains('`')) => {
                self.0 = Some((mark, run));
                true
            }
            _ => false,
        }
    }

    /// The line that would close the fence that is still open.
    pub(super) fn closer(&self) -> Option<String> {
        self.0.map(|(mark, length)| mark.to_string().repeat(length))
    }
}

/// The line ending that a file uses.
pub fn line_ending(bytes: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', bytes) {
        Some(at) if at > 0 && bytes[at - 1] == b'\r' => "\r\n",
        _ => "\n",
    }
}
