//! Printed text holds no control character, and a token is found and masked whatever stands around it.
#![no_main]

use memrepo_memory::screen::{printable, secrets, suspect};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = suspect(text);
    assert!(secrets(text).iter().all(|secret| text.get(secret.range.clone()).is_some()));
    assert!(!printable(text).contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')));

    let body = "x7Kq2".repeat(8);
    let (before, after) = text.split_once('\x0c').unwrap_or((text, ""));
    let with_token = format!("{before} gh{}_{body} {after}", 'p');
    assert!(!secrets(&with_token).is_empty(), "{text:?}");
    assert!(text.contains("x7Kq2") || !printable(&with_token).contains(&body), "{text:?}");
});
