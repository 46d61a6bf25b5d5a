//! What people bring from chat products, as Markdown with one entry for each fact.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use memrepo_memory::format::parse_date;
use serde_json::Value;

/// claude.ai's `memories.json`: prose under bold headings, for the account and for each of its projects, by its id.
pub fn from_export(bytes: &[u8]) -> Result<BTreeMap<Option<String>, String>> {
    let export: Value = serde_json::from_str(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'))?;
    let mut notes: BTreeMap<Option<String>, String> = BTreeMap::new();
    for account in export.as_array().map_or(std::slice::from_ref(&export), Vec::as_slice) {
        let projects = account["project_memories"].as_object().into_iter().flatten();
        let projects = projects.map(|(id, memory)| (Some(id.clone()), memory));
        for (project, memory) in projects.chain([(None, &account["conversations_memory"])]) {
            if let Some(prose) = memory.as_str() {
                *notes.entry(project).or_default() += &with_headings(prose);
            }
        }
    }
    if notes.is_empty() {
        bail!("it is JSON without `conversations_memory`: of an export from claude.ai, name memories.json");
    }
    Ok(notes)
}

fn with_headings(prose: &str) -> String {
    let line = |line: &str| match line.trim().trim_matches('*') {
        bare if bare != line.trim() && line.trim().ends_with('*') && !bare.contains('*') => {
            format!("\n## {bare}\n\n")
        }
        _ => format!("{line}\n"),
    };
    prose.lines().map(line).collect()
}

/// Makes a bullet of each line of a text that has no Markdown of its own. `None` for any other.
pub fn from_lines(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    let has_dots = text.contains(":\n• ");
    let text = if has_dots { text.replace("\n• ", "\n- ") } else { text };
    let mut lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim).collect();
    // A model that is asked for its memories gives them in a block of code.
    let is_fenced = matches!(lines[..], [first, .., "```"] if first.starts_with("```"));
    if is_fenced {
        lines = lines[1..lines.len() - 1].to_vec();
    }
    let is_step = |line: &str| line.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    let is_item = |line: &str| line.starts_with("- ") || line.starts_with("* ") || is_step(line);
    let is_heading = |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let is_wrapped = |line: &str| line.len() >= WRAPPED && !line.ends_with(['.', '!', '?']);
    // A title makes no document of one run of whole lines.
    let is_run = |lines: &[&str]| lines.iter().all(|line| !line.is_empty() && !is_wrapped(line));
    let has_title = lines.len() > 2 && is_heading(lines[0]) && !is_wrapped(lines[1]) && is_run(&lines[2..]);
    let title = if has_title { format!("{}\n\n", lines.remove(0)) } else { String::new() };
    let is_markup =
        |line: &&str| is_heading(line) || ["```", "|", "---", "§"].iter().any(|start| line.starts_with(start));
    // A fact may have a list under it. Any other list is that of a document.
    let is_led = |at: usize| lines[..at].iter().rfind(|line| !is_item(line)).is_some_and(|line| line.ends_with(':'));
    let has_own_list = (0..lines.len()).any(|at| is_item(lines[at]) && (!is_led(at) || lines[0].ends_with(':')));
    if has_own_list || lines.iter().any(is_markup) {
        return (is_fenced || has_dots).then(|| (title + &lines.join("\n") + "\n").into_bytes());
    }
    // A line that does not end its sentence, before one in lower case, was wrapped.
    let goes_on =
        |line: &&str, next: &&str| (is_wrapped(line) && next.starts_with(char::is_lowercase)) || is_item(next);
    let joined = |lines: &[&str]| -> String {
        let parts = lines.iter().map(|line| if is_item(line) { format!("\n  {line}") } else { format!(" {line}") });
        parts.collect()
    };
    let facts = lines.chunk_by(goes_on).map(joined).filter(|fact| !fact.trim().is_empty());
    Some((title + &facts.map(|fact| bullet(&fact)).collect::<String>()).into_bytes())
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
