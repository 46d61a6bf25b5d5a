//! The comment `<!-- project: KEY -->`, by which OpenClaw ties an entry to repositories.

use memrepo_memory::format::{Block, Document, Kind};

use crate::ProjectTag;

pub fn is_in(text: &str) -> bool {
    values(text).next().is_some()
}

/// The tags that hold for a block. To OpenClaw an entry runs from one bullet to the next bullet or heading.
pub fn of_entry(document: &Document, block: &Block) -> Vec<ProjectTag> {
    let blocks = document.blocks();
    let is_boundary = |block: &Block| matches!(block.kind, Kind::Item | Kind::Heading(_));
    let at = blocks.partition_point(|other| other.line < block.line);
    let start = blocks[..=at].iter().rposition(is_boundary).unwrap_or(0);
    let length = 1 + blocks[start + 1..].iter().take_while(|next| !is_boundary(next)).count();
    let mut tags = Vec::new();
    for part in blocks[start..start + length].iter().filter(|part| part.kind != Kind::Code) {
        let text = String::from_utf8_lossy(document.raw(part));
        for key in values(&text).flat_map(|value| value.split(';')).map(str::trim).filter(|key| !key.is_empty()) {
            let key = key.replace("%3B", ";").replace("%3b", ";");
            tags.push(match key.strip_prefix("path:") {
                Some(folder) => ProjectTag::Folder(folder.into()),
                None => ProjectTag::Remote(key),
            });
        }
    }
    tags
}

fn values(text: &str) -> impl Iterator<Item = &str> {
    text.split("<!--").skip(1).filter_map(|comment| {
        let (key, rest) = comment.split_once(':')?;
        key.trim().eq_ignore_ascii_case("project").then(|| rest.split("-->").next().unwrap_or(rest))
    })
}
