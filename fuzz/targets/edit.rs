//! Appending, removing or retagging one entry leaves what every other entry says.
#![no_main]

use memrepo_memory::format::{Block, Document, Draft, Fact, Metadata};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [action, pick, bytes @ ..] = input else { return };
    // CommonMark takes these for text in some places and for space in others.
    if bytes.iter().any(|b| matches!(b, 0x0b | 0x0c)) {
        return;
    }
    let Ok(before) = Document::parse(bytes) else { return };
    // Once closed, a comment that was left open is no entry any more.
    if before.entries().any(|entry| entry.text.trim_start().starts_with("<!--")) {
        return;
    }
    // A byte-order mark in mid-file stops being text if what stood before it goes.
    if before.blocks().iter().any(|block| block.text.starts_with('\u{feff}')) {
        return;
    }
    let stated: Vec<usize> = (0..before.blocks().len()).filter(|at| before.blocks()[*at].kind.is_stated()).collect();
    let chosen = stated.get(usize::from(*pick) % stated.len().max(1)).copied();
    let (mut meta, new) = (Metadata::default(), Draft::bullet("The one new fact"));
    meta.add("source", "a;b");
    let (edited, left_out) = match action % 4 {
        0 => (before.append(&[], &[new.piece()]), None),
        1 => (before.append(&["New".to_owned()], &[new.piece()]), None),
        2 => (before.rewrite(|at, _| (Some(at) == chosen).then(Vec::new)), chosen),
        _ => (before.rewrite(|at, block| (Some(at) == chosen).then(|| vec![before.retagged(block, &meta)])), None),
    };
    // Without its other text, a file can be mostly zeros, and so no longer count as text.
    let Ok(after) = Document::parse(edited) else { return assert!(bytes.contains(&0) || bytes.contains(&0xff)) };

    let kept: Vec<&Block> = stated.iter().filter(|at| Some(**at) != left_out).map(|at| &before.blocks()[*at]).collect();
    let mut found: Vec<&Block> = after.blocks().iter().filter(|block| block.kind.is_stated()).collect();
    let shown = (String::from_utf8_lossy(bytes), String::from_utf8_lossy(after.bytes()));
    if action % 4 < 2 {
        found.remove(found.iter().rposition(|block| block.fact == new.fact()).unwrap_or_else(|| panic!("{shown:?}")));
    }
    // A fence or tag that was left open is closed, on a line of its own.
    let is_same = |(old, new): (&&Block, &&Block)| {
        old.fact == new.fact || new.text.rsplit_once('\n').is_some_and(|(text, _)| Fact::of(text) == old.fact)
    };
    assert!(kept.len() == found.len() && kept.iter().zip(&found).all(is_same), "{} {shown:?}", action % 4);
});
