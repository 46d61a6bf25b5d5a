//! Our block, and our entry in a list, come out of any file without a trace.
#![no_main]

#[allow(dead_code)]
#[path = "../../installer/native/block.rs"]
mod block;
#[allow(dead_code)]
#[path = "../../installer/native/checksum.rs"]
mod checksum;
#[allow(dead_code)]
#[path = "../../installer/native/list.rs"]
mod list;
#[allow(dead_code)]
#[path = "../../installer/native/markers.rs"]
mod markers;

use block::Block;
use list::List;

const OURS: &str = "An entry that no fuzzer will guess, since it is longer than the words that it compares at one time";

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for at_top in [false, true] {
        let Ok(held) = Block::find(file) else { break };
        let once = block::put(file, b"one\n", at_top).unwrap();
        let twice = block::put(&once, b"two\n\nlines\n", at_top).unwrap();
        assert_eq!(Block::find(&twice).unwrap().map(|block| twice[block.inside].starts_with(b"two")), Some(true));
        let without = block::take_out(&twice, b"").unwrap();
        if held.is_none() {
            assert_eq!(block::put(&twice, b"one\n", at_top).unwrap(), once);
            assert_eq!(without, file);
        }
    }

    let texts = |list: &List| list.entries().map(|(_, text)| text.trim_ascii().to_vec()).collect::<Vec<_>>();
    let mut list = List::parse(file, "§");
    let theirs = texts(&list);
    assert!(theirs.is_empty() || list.bytes() == file);
    list.push(OURS);
    let mut list = List::parse(&list.bytes(), "§");
    assert_eq!(texts(&list), [&theirs[..], &[OURS.into()]].concat(), "{:?}", String::from_utf8_lossy(file));
    list.set(theirs.len(), b"");
    assert!(theirs.is_empty() || list.bytes() == file, "{:?}", String::from_utf8_lossy(file));
});
