//! Reading an entry together with the annotations around it.

use memrepo_memory::format::{Block, Document, Draft, Kind, Metadata};

/// The blocks above this one, nearest first.
pub fn before<'a>(document: &'a Document, block: &Block) -> impl Iterator<Item = &'a Block> + use<'a> {
    let blocks = document.blocks();
    blocks[..blocks.partition_point(|other| other.line < block.line)].iter().rev()
}

/// What a block says if it is only an HTML comment.
pub fn comment(document: &Document, block: &Block) -> Option<String> {
    let raw = (block.kind == Kind::Decoration).then(|| String::from_utf8_lossy(document.raw(block)))?;
    Some(raw.trim().rsplit_once("<!--")?.1.strip_suffix("-->")?.trim().to_owned())
}

/// A draft with the conversation that it came from.
pub fn sourced(mut draft: Draft, conversation: Option<&str>) -> Draft {
    if let Some(conversation) = conversation {
        draft.meta.set(Metadata::CONVERSATION, conversation);
    }
    draft
}
