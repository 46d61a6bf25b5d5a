//! Any bytes parse into blocks that hold all the text and rebuild the file, and what is written reads back.
#![no_main]

use memrepo_memory::format::{BOM, Document, Frontmatter, Metadata, link, parse_date};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(document) = Document::parse(bytes) else { return };
    assert_eq!(document.rewrite(|_, _| None), bytes);
    let visible = |bytes: &[u8]| bytes.iter().filter(|b| !b.is_ascii_whitespace()).count();
    let in_blocks: usize = document.blocks().iter().map(|block| visible(document.raw(block))).sum();
    assert_eq!(in_blocks, visible(bytes.strip_prefix(BOM).unwrap_or(bytes)));

    for block in document.blocks() {
        assert_eq!(Metadata::split(&block.meta.to_string()).1.pairs().count(), block.meta.pairs().count());
        assert_eq!(link::retarget(&block.text, |target| Some(target.to_owned())), block.text);
        _ = (link::Pointer::parse(&block.text), parse_date(&block.text), document.draft(block).markdown());
    }

    let (mut front, value) = (document.frontmatter(), String::from_utf8_lossy(document.body()));
    front.set("description", value.trim());
    assert_eq!(Frontmatter::parse(&front.to_string()).get("description").as_deref(), Some(value.trim()));
    _ = front.nested(&["description"]);
});
