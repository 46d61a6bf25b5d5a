//! A merge keeps the words of every entry that either side added. Form feeds part the base, ours and theirs.
#![no_main]

use std::sync::Arc;

use memrepo_memory::RepoPath;
use memrepo_memory::format::Document;
use memrepo_memory::history::Files;
use memrepo_memory::merge::merge;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts: Vec<&[u8]> = input.split(|b| *b == 0x0c).collect();
    let Ok(documents) = parts.iter().map(|part| Document::parse(*part)).collect::<Result<Vec<_>, _>>() else { return };
    let Ok(documents) = <[Document; 3]>::try_from(documents) else { return };
    let [base, ours, theirs] = documents.map(|document| Files::from([(RepoPath::root(), Arc::new(document))]));
    let merged = merge(&base, &ours, &theirs, None);
    let text = merged.files.values().flatten().map(|bytes| String::from_utf8_lossy(bytes)).collect::<String>();

    let base = &base[&RepoPath::root()];
    let entries = ours.values().chain(theirs.values()).flat_map(|document| document.entries());
    for added in entries.filter(|entry| base.blocks().iter().all(|old| old.fact != entry.fact)) {
        let normal = memrepo_memory::format::normalise(&added.text);
        let is_plain = |word: &&str| word.bytes().all(|b| b.is_ascii_alphabetic());
        let lost = normal.split(' ').filter(is_plain).find(|word| !text.contains(word));
        assert_eq!(lost, None, "{:?} became {text:?}", String::from_utf8_lossy(input));
    }
});
