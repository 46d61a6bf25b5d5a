//! The `MEMORY.md` that a model writes for Codex: a top heading for each group of tasks, tied to a folder.

use std::path::PathBuf;

use memrepo_memory::format::{Block, Document, Kind};

use crate::{ProjectTag, blocks};

pub const FILE: &str = "MEMORY.md";
/// The other sections list tasks, with their logs and keywords.
const LESSONS: [&str; 3] = ["user preferences", "reusable knowledge", "failures and how to do differently"];

pub fn is_lesson(block: &Block) -> bool {
    block.headings.sections.last().is_some_and(|section| LESSONS.contains(&section.to_lowercase().as_str()))
}

/// The folders in its group's line `applies_to: cwd=/a and /b; reuse_rule=…`.
pub fn projects_of(document: &Document, block: &Block) -> Vec<ProjectTag> {
    let mut group = blocks::before(document, block).take_while(|above| above.kind != Kind::Heading(1));
    let places = group.find_map(|above| above.text.split_once("applies_to: cwd=")?.1.split([';', '\n']).next());
    let folders = places.unwrap_or_default().split(" and ").flat_map(|places| places.split(", "));
    let folders = folders.map(|folder| PathBuf::from(folder.trim().trim_matches('`')));
    folders.filter(|folder| folder.is_absolute()).map(ProjectTag::Folder).collect()
}
