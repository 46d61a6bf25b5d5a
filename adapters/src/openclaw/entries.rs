//! Telling what OpenClaw's agent saved from its starter text and from what its nightly job adds.

use std::sync::{Arc, LazyLock};

use memrepo_memory::format::{Block, Document, Draft, Kind};
use regex_lite::Regex;

use crate::blocks;

/// The facts of the `USER.md` that a new workspace gets, now or in the releases of spring 2026.
const STARTER: &[u64] = &[
    0x01b2eed3a5bae8ed,
    0x327a37526605ca47,
    0x5d3a872a5d25a4d6,
    0x5ebea469aa3de453,
    0x701ab4fef598682f,
    0x71ff066b48c39b5c,
    0xacac083a65b7dad2,
    0xb57eadb2f3802e2e,
    0xc297b81145286935,
    0xc55b79e6a7ca9031,
    0xec50c764edd98986,
    0x07108b289ad6e6d0,
    0x3639574d952bac19,
    0xdf72bb7a365b3fec,
    0xe782fe7fa9ebef82,
];

/// Sections that are rewritten from the daily notes, and evicted for space.
const REGENERATED: [&str; 2] = ["Promoted From Short-Term Memory", "Consolidated Memory"];

/// Sections of a daily note in which the nightly job restates other notes.
const DREAMS: [&str; 2] = ["Light Sleep", "REM Sleep"];

static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"<!--\s*(?:trigger|importance|project|observed|openclaw-[\w-]+)\s*:[^>]*-->";
    Regex::new(&format!(r"[ \t]*(?:{comment}|\[score=[^\]]*\])")).expect("the pattern is valid")
});

pub fn read(document: &Document, block: &Block) -> Option<Draft> {
    let comment = blocks::before(document, block).next().and_then(|other| blocks::comment(document, other));
    // A preference that has changed stays in USER.md, under a comment that says so.
    let is_superseded = comment.is_some_and(|comment| comment.contains("status: superseded"));
    let is_dream = block.headings.sections.iter().any(|heading| DREAMS.contains(&heading.as_str()));
    if STARTER.contains(&block.fact.0) || is_superseded || is_dream || is_regenerated(document, block) {
        return None;
    }
    let mut draft = document.draft(block);
    if block.kind != Kind::Code && (draft.text.contains("<!--") || draft.text.contains("[score=")) {
        draft.text = ANNOTATION.replace_all(&draft.text, "").trim().to_owned();
    }
    (!draft.text.is_empty()).then_some(draft)
}

/// Such a section ends the file, so what the agent appends later lands in it too, after the marked entries.
fn is_regenerated(document: &Document, block: &Block) -> bool {
    let is_marked = |block: &Block| {
        let cites_lines = |(_, source): (&str, &str)| source.contains("#L");
        block.text.contains("[score=") || block.text.split_once("Source: ").is_some_and(cites_lines)
    };
    let is_inside =
        block.headings.sections.iter().any(|heading| REGENERATED.iter().any(|start| heading.starts_with(start)));
    let mut section = blocks::before(document, block).take_while(|other| Arc::ptr_eq(&other.headings, &block.headings));
    is_inside && (is_marked(block) || !section.any(is_marked))
}
