//! What several harnesses would expand in a file that they load, and how an entry is kept from it.

/// Writes `\@` for each `@word` that opens the text or follows a space, which Gemini CLI and its forks take for a file
/// to import. Code is no exception: Gemini pairs backticks across the whole file, so one stray ` in an earlier entry
/// turns every later code span inside out.
pub fn escape_imports(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut rest = 0;
    for (at, _) in text.match_indices('@') {
        let opens_word = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        let names_file = text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || "./~".contains(c));
        if opens_word && names_file {
            escaped.push_str(&text[rest..at]);
            escaped.push('\\');
            rest = at;
        }
    }
    escaped + &text[rest..]
}

/// Whether Kilo would put a variable's value or a file's text in the place of `{env:NAME}` or `{file:path}`.
/// An opening alone counts, since a later entry can close it.
pub fn has_substitution(text: &str) -> bool {
    text.contains("{env:") || text.contains("{file:")
}
