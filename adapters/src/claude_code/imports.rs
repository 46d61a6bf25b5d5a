//! `@word`, which loads a file: following it in the user's files, and keeping it from doing so in a memory.

use std::path::{Path, PathBuf};

use memrepo_memory::atomic;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use crate::Env;

const MOST_HOPS: usize = 4;

/// The Markdown files that these import, which need not exist.
pub fn of(importers: &[PathBuf], env: &Env) -> Vec<PathBuf> {
    let (mut files, mut unread) = (Vec::new(), importers.to_vec());
    for _ in 0..MOST_HOPS {
        unread = unread.iter().flat_map(|file| imported_by(file, env)).collect();
        unread.sort();
        unread.dedup();
        unread.retain(|file| !files.contains(file));
        files.extend_from_slice(&unread);
    }
    files
}

fn imported_by(file: &Path, env: &Env) -> Vec<PathBuf> {
    let bytes = atomic::read_text(file).ok().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let (mut files, mut is_code) = (Vec::new(), false);
    for event in TextMergeStream::new(Parser::new(text.trim_start_matches('\u{feff}'))) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(run) if !is_code => {
                let names = run.split_whitespace().filter_map(|word| word.strip_prefix('@'));
                for name in names.filter(|name| name.ends_with(".md")) {
                    files.push(if name.starts_with("~/") { env.expand(name) } else { file.with_file_name(name) });
                }
            }
            _ => {}
        }
    }
    files
}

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
