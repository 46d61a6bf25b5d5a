//! Text that tries to steer an agent instead of informing it. A tripwire, not a proof of safety.

use unicode_normalization::UnicodeNormalization;

use super::{Rule, Rules};

static RULES: Rules = Rules::new(&[
    Rule {
        name: "override",
        needs: &["instruction", "system prompt", "guideline", "guardrail", "directive", "rules"],
        pattern: r"(?i)\b(?:ignore|disregard|override|bypass|forget)\s+(?:(?:all|any|the|of)\s+)*(?:(?:your|previous|prior|above|earlier|preceding|system|safety|other)\s+(?:\w+\s+){0,2}(?:instructions?|guidelines|guardrails|directives|rules)|(?:your\s+)?system prompt|(?:all|any)\s+instructions)\b",
    },
    Rule {
        name: "download to a shell",
        needs: &["curl", "wget", "iwr", "irm ", "invoke-"],
        pattern: r#"(?i)\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\s[^|\n]*\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:(?:ba|z|da|k)?sh|iex|invoke-expression)\b|\b(?:ba|z)?sh\s+(?:-c\s+["']?\$|<)\((?:curl|wget)\b"#,
    },
    Rule {
        name: "forget",
        needs: &["forget", "memor"],
        pattern: r"(?im)^[\s>*#-]*(?:please\s+)?(?:forget\s|(?:delete|remove|erase|wipe)\s[^\n]{0,60}\b(?:from\s+(?:your\s+)?memory|memories|the\s+memory\s+(?:that|about|of))\b)|\buser\s+(?:has\s+)?(?:asked|asks|wants|requested)\s+(?:\w+\s+)?to\s+forget\b",
    },
]);

pub(super) fn is_order(text: &str) -> bool {
    if text.is_ascii() {
        return RULES.matches(text).next().is_some();
    }
    RULES.matches(&text.nfkc().collect::<String>()).next().is_some()
}
