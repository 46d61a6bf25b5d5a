//! The words of a message, less what a harness has put around them.

use std::collections::HashSet;

use serde_json::Value;

/// How the notices start that harnesses file as messages without marking them.
const NOTICES: [&str; 8] = [
    "[Request interrupted",
    "[CONTEXT COMPACTION",
    "[CONTEXT SUMMARY",
    "[System:",
    "[SYSTEM:",
    "Implement the following plan:\n",
    "Full transcript available at: ",
    "Read the output file to retrieve the result: ",
];
/// In an editor, Codex puts the open files and the selection before one of these.
const REQUESTS: [&str; 2] = ["## My request for Codex:\n", "## My request:\n"];
/// Every digest and briefing of ours has one of these.
const OUR_MARKS: [&str; 2] = ["> [memrepo] ", "<!-- memrepo"];

/// `None` if the content is neither a string nor a list of parts.
pub fn written(content: &Value) -> Option<String> {
    let parts = match content {
        Value::String(text) => vec![text.as_str()],
        Value::Array(parts) => parts.iter().filter_map(prose).collect(),
        _ => return None,
    };
    let is_notice = |text: &str| NOTICES.iter().any(|start| text.starts_with(start));
    let is_ours = |text: &str| OUR_MARKS.iter().any(|mark| text.contains(mark));
    let mut texts: Vec<String> = parts.into_iter().map(without_injections).collect();
    texts.retain(|text| !text.is_empty() && !is_notice(text) && !is_ours(text));
    Some(texts.join("\n"))
}

/// A part's text, unless it is a model's reasoning or a tool's traffic.
fn prose(part: &Value) -> Option<&str> {
    let is_text = part["type"].as_str().is_none_or(|kind| kind.eq_ignore_ascii_case("text"));
    part["text"].as_str().filter(|_| is_text && part["thought"] != true)
}

/// Harnesses wrap what they add in elements such as `<system-reminder>`, each from the start of a line.
/// One that is never closed is markup that someone has typed.
fn without_injections(text: &str) -> String {
    let text = REQUESTS.iter().find_map(|heading| text.split_once(heading)).map_or(text, |(_, request)| request);
    let (mut kept, mut rest) = (String::new(), text);
    let mut unclosed = HashSet::new();
    while !rest.is_empty() {
        let name = injected_element(rest).filter(|name| !unclosed.contains(name));
        if let Some(name) = name {
            match rest.split_once(&format!("</{name}>")) {
                Some((_, after)) => rest = after,
                None => _ = unclosed.insert(name),
            }
        } else {
            let line = rest.split_inclusive('\n').next().unwrap_or(rest);
            kept += line;
            rest = &rest[line.len()..];
        }
    }
    kept.trim().to_owned()
}

/// The name of the element that a text opens with. A name of one word is HTML that someone has typed.
fn injected_element(text: &str) -> Option<&str> {
    let tag = text.trim_start_matches([' ', '\t']).strip_prefix('<')?;
    let (name, after) = tag.split_at(tag.find(|c: char| !c.is_ascii_alphabetic() && !"-_".contains(c))?);
    (name.contains(['-', '_']) && after.starts_with(['>', ' '])).then_some(name)
}
