//! Keeping `@word` in a memory from being read as an order to load a file.

use pulldown_cmark::{Event, Parser, Tag};

/// Writes `\@` for every `@` that could start an import: one that opens a word outside code.
pub fn escape(text: &str) -> String {
    if !text.contains('@') {
        return text.to_owned();
    }
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).collect();
    let mut out = String::with_capacity(text.len() + 4);
    for (at, c) in text.char_indices() {
        if c == '@' && opens_word(&text[..at], &text[at + 1..]) && !code.iter().any(|(_, range)| range.contains(&at)) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// The harness looks at each run of text between Markdown marks, so `**@file**` is an import as well.
fn opens_word(before: &str, after: &str) -> bool {
    let follows_word = before.ends_with(|c: char| c.is_alphanumeric() || c == '\\');
    !follows_word && after.starts_with(|c: char| !c.is_whitespace())
}
