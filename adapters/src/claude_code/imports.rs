//! Keeping `@word` in a memory from being read as an order to load a file.

use pulldown_cmark::{Event, Parser, Tag};

/// Writes `\@` for every `@` that could start an import.
pub fn escape(text: &str) -> Result<String, &'static str> {
    if !text.contains('@') {
        return Ok(text.to_owned());
    }
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).collect();
    let mut out = String::with_capacity(text.len() + 4);
    for (at, c) in text.char_indices() {
        if c == '@' {
            let (before, after) = (&text[..at], &text[at + 1..]);
            let in_code = code.iter().any(|(_, range)| range.contains(&at));
            let backslashes = before.bytes().rev().take_while(|byte| *byte == b'\\').count();
            if backslashes == 0 && if in_code { imports_from_code(before, after) } else { opens_word(before, after) } {
                out.push('\\');
            } else if !in_code && backslashes > 0 && backslashes % 2 == 0 && opens_word("", after) {
                // These backslashes escape each other, and one more would make it another fact.
                return Err("Claude Code would read its `\\\\@` as a file to import");
            }
        }
        out.push(c);
    }
    Ok(out)
}

/// Each run of text between Markdown marks is searched, so `**@file**` is an import too. An address is not.
fn opens_word(before: &str, after: &str) -> bool {
    !before.ends_with(char::is_alphanumeric) && after.starts_with(|c: char| !c.is_whitespace())
}

/// In a bullet, a code span does not protect an `@` that follows a space. `npm i @types/node` can stay
/// as it is, since it names nothing outside the rules folder.
fn imports_from_code(before: &str, after: &str) -> bool {
    let word = after.split_whitespace().next().filter(|word| after.starts_with(word)).unwrap_or_default();
    let leads_out = word.starts_with(['/', '~']) || word.contains("..") || word.contains(['\\', ':']);
    // JavaScript counts a byte-order mark as a space.
    before.ends_with(|c: char| c.is_whitespace() || c == '\u{feff}') && leads_out
}
