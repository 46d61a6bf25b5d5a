//! What people bring from chat products, as Markdown with one entry for each fact.

use anyhow::{Result, bail};
use memrepo_memory::format::parse_date;
use serde_json::Value;

/// claude.ai's `memories.json`: prose under bold headings, for the account and for each of its projects.
pub fn from_export(bytes: &[u8]) -> Result<Vec<u8>> {
    let export: Value = serde_json::from_str(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'))?;
    let mut markdown = String::new();
    for account in export.as_array().map_or(std::slice::from_ref(&export), Vec::as_slice) {
        markdown += &with_headings(account["conversations_memory"].as_str().unwrap_or_default(), "##");
        for (id, memory) in account["project_memories"].as_object().into_iter().flatten() {
            markdown +=
                &format!("\n## Project {id:.8}\n\n{}", with_headings(memory.as_str().unwrap_or_default(), "###"));
        }
    }
    if markdown.is_empty() {
        bail!("it is JSON without `conversations_memory`: of an export from claude.ai, name memories.json");
    }
    Ok(markdown.into_bytes())
}

fn with_headings(prose: &str, level: &str) -> String {
    let line = |line: &str| match line.trim().trim_matches('*') {
        bare if bare != line.trim() && line.trim().ends_with('*') && !bare.contains('*') => {
            format!("\n{level} {bare}\n\n")
        }
        _ => format!("{line}\n"),
    };
    prose.lines().map(line).collect()
}

/// Makes a bullet of each line of a text that has no Markdown of its own. `None` for any other.
pub fn from_lines(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    let mut lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim).collect();
    // A model that is asked for its memories gives them in a block of code.
    let is_fenced = matches!(lines[..], [first, .., "```"] if first.starts_with("```"));
    if is_fenced {
        lines = lines[1..lines.len() - 1].to_vec();
    }
    let is_markdown =
        |line: &&str| ["#", "- ", "* ", "1. ", "```", "|", "---", "§"].iter().any(|start| line.starts_with(start));
    if lines.iter().any(is_markdown) {
        return is_fenced.then(|| (lines.join("\n") + "\n").into_bytes());
    }
    // A line that does not end its sentence, before one in lower case, was wrapped.
    let goes_on = |line: &&str, next: &&str| {
        line.len() >= WRAPPED && !line.ends_with(['.', '!', '?']) && next.starts_with(char::is_lowercase)
    };
    let facts = lines.chunk_by(goes_on).map(|lines| lines.join(" ")).filter(|fact| !fact.is_empty());
    Some(facts.map(|fact| bullet(&fact)).collect::<String>().into_bytes())
}

/// No editor wraps a line that is shorter.
const WRAPPED: usize = 50;

/// A line may start with a bullet of another kind, and with its day: `[2026-03-01] - Keeps bees`.
fn bullet(line: &str) -> String {
    let line = line.trim_start_matches(['•', '·', '–', ' ', '\t']);
    let dated = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    match dated.and_then(|(day, fact)| Some((parse_date(day)?, fact.trim_start_matches([' ', '-', '.', ':'])))) {
        Some((day, fact)) => format!("- {fact} [added: {day}]\n"),
        None => format!("- {line}\n"),
    }
}
