//! Setting one string in a user's YAML file by editing its lines, since no parser here keeps comments and layout.
//!
//! The lines that ours replace stay beside it as comments, so that taking ours out gives back the same bytes.

use std::ops::Range;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use crate::config::parse_yaml;

/// Starts a line of the user's that ours stands in for.
const REPLACED: &str = "#memrepo-replaced:";
/// Ends the line of a mapping that is there only for our key.
const ADDED: &str = " # added by memrepo";

pub fn read(file: &str, mapping: &str, key: &str) -> Result<String> {
    match &parse(file)?[mapping][key] {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text.clone()),
        _ => bail!("`{mapping}.{key}` is not a string: correct it"),
    }
}

pub fn write(file: &str, mapping: &str, key: &str, text: &str) -> Result<String> {
    let (bom, body) = file.split_at(if file.starts_with('\u{feff}') { 3 } else { 0 });
    let eol = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<String> = body.split(eol).map(str::to_owned).collect();
    let wanted = with_value(parse(file)?, mapping, key, text);
    // Each try is proved by parsing it, so a layout that is not foreseen here changes nothing.
    for attempt in [restored(&lines, mapping, key), with_line(&lines, mapping, key, text)] {
        let attempt = format!("{bom}{}", attempt.join(eol));
        if read(&attempt, mapping, key).is_ok_and(|read| read == text)
            && with_value(parse(&attempt)?, mapping, key, text) == wanted
        {
            return Ok(attempt);
        }
    }
    bail!("`{mapping}` is written in a way that cannot be edited safely: put each of its keys on a line of its own")
}

fn parse(file: &str) -> Result<Value> {
    let text = file.trim_start_matches('\u{feff}');
    if text.trim().is_empty() { Ok(Value::Null) } else { parse_yaml(text).map_err(|why| anyhow!("{why}: correct it")) }
}

fn with_value(mut settings: Value, mapping: &str, key: &str, text: &str) -> Value {
    if (settings.is_object() || settings.is_null()) && (settings[mapping].is_object() || settings[mapping].is_null()) {
        settings[mapping][key] = text.into();
    }
    settings
}

/// The lines with ours taken out, and those that it replaced put back.
fn restored(lines: &[String], mapping: &str, key: &str) -> Vec<String> {
    let mut lines = lines.to_vec();
    let Some(head) = head_of(&lines, mapping) else { return lines };
    lines.drain(setting(&lines, head, key));
    if lines[head].ends_with(ADDED) && indent_below(&lines, head).is_none() {
        lines.remove(head);
    }
    lines.iter().map(|line| line.strip_prefix(REPLACED).unwrap_or(line).to_owned()).collect()
}

/// The lines with the key set on one line of ours.
fn with_line(lines: &[String], mapping: &str, key: &str, text: &str) -> Vec<String> {
    let mut lines = lines.to_vec();
    let keep = |line: &String| format!("{REPLACED}{line}");
    let head = match head_of(&lines, mapping) {
        Some(head) if lines[head].trim_end().ends_with("{}") => {
            lines[head] = keep(&lines[head]);
            lines.insert(head, format!("{mapping}:{ADDED}"));
            head
        }
        Some(head) => head,
        None => {
            let end = lines.len() - usize::from(lines.last().is_some_and(String::is_empty));
            lines.insert(end, format!("{mapping}:{ADDED}"));
            end
        }
    };
    let indent = " ".repeat(indent_below(&lines, head).unwrap_or(2));
    let old = setting(&lines, head, key);
    let is_users = !lines[old.clone()].iter().any(|line| line.contains("memrepo:begin"));
    let mut new = vec![format!("{indent}{key}: {}", quoted(text))];
    if is_users {
        new.extend(lines[old.clone()].iter().map(keep));
    }
    lines.splice(old, new);
    lines
}

/// A string in JSON is one in YAML too, once the characters that YAML 1.1 forbids or takes for a line's end are escaped.
fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for c in Value::from(text).to_string().chars() {
        if matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            quoted += &format!("\\u{:04x}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted
}

fn head_of(lines: &[String], mapping: &str) -> Option<usize> {
    lines.iter().rposition(|line| line.strip_prefix(mapping).is_some_and(|rest| rest.starts_with(':')))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// The indent of the keys in the mapping that starts at the line `head`, if it has any.
fn indent_below(lines: &[String], head: usize) -> Option<usize> {
    let first = lines[head + 1..].iter().find(|line| is_content(line))?;
    Some(indent_of(first)).filter(|indent| *indent > 0)
}

/// The lines of a key and its value. If the mapping lacks the key, none, right below `head`.
fn setting(lines: &[String], head: usize, key: &str) -> Range<usize> {
    let absent = head + 1..head + 1;
    let Some(indent) = indent_below(lines, head) else { return absent };
    let opening = format!("{}{key}:", " ".repeat(indent));
    let mut inside = (head + 1..lines.len()).take_while(|at| !is_content(&lines[*at]) || indent_of(&lines[*at]) > 0);
    let Some(start) = inside.find(|at| lines[*at].starts_with(&opening)) else { return absent };
    let is_blank = |at: &usize| lines[*at].trim().is_empty();
    let value = (start + 1..lines.len()).take_while(|at| is_blank(at) || indent_of(&lines[*at]) > indent);
    start..value.filter(|at| !is_blank(at)).last().unwrap_or(start) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_goes_in_and_comes_out_without_a_trace() {
        for file in [
            "",
            "model: small",
            "# Mine\r\nmodel: small\r\n",
            "\u{feff}agent:\n    turns: 9 # enough\nmodel: small\n",
            "agent:\n",
            "agent: {}\nmodel: small\n",
            "agent:\n  hint: ''\n  turns: 9\n",
            "agent:\n  turns: 9\n  hint: |\n    Runs on a Pi.\n\n    # No GPU\n\nmodel: small\n",
            "other:\n  hint: theirs\nagent:\n  sub:\n    hint: deeper\n",
        ] {
            let own = read(file, "agent", "hint").unwrap();
            let mut now = file.to_owned();
            for ours in ["memrepo:begin \"one\"\n", "memrepo:begin 二: #\n\n"] {
                now = write(&now, "agent", "hint", &format!("{own}{ours}")).unwrap();
                assert_eq!(read(&now, "agent", "hint").unwrap(), format!("{own}{ours}"), "{now}");
            }
            assert_eq!(write(&now, "agent", "hint", &own).unwrap(), file, "{now}");
        }
    }

    #[test]
    fn the_users_words_stay_after_the_file_is_restyled() {
        let restyled = "agent:\n  hint: \"Runs on a Pi.\\nmemrepo:begin\\\n    \\ more\"\n  turns: 9\n";
        assert_eq!(
            write(restyled, "agent", "hint", "Runs on a Pi.").unwrap(),
            "agent:\n  hint: \"Runs on a Pi.\"\n  turns: 9\n"
        );
    }

    #[test]
    fn a_mapping_on_one_line_is_refused() {
        assert!(
            write("agent: {turns: 9}\n", "agent", "hint", "ours")
                .unwrap_err()
                .to_string()
                .contains("a line of its own")
        );
    }
}
