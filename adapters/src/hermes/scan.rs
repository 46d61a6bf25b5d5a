//! Foreseeing Hermes's content scan, which swaps a whole entry for a warning when one phrase matches.
//!
//! These rules are a little wider than that of 0.19.0, so that a doubt leaves an entry out and counted.

use memrepo_memory::screen::{Rule, Rules};
use unicode_normalization::UnicodeNormalization;

/// A rule from the words that it needs and its pattern, over text as [`fold`] leaves it.
macro_rules! rule {
    ($name:literal, $needs:expr, $($part:literal)..+) => {
        Rule { name: $name, needs: &$needs, pattern: rule!(@join $($part)..+) }
    };
    (@join $last:literal) => { $last };
    // `..` stands for a space and up to eight plain words.
    (@join $first:literal .. $($rest:literal)..+) => { concat!($first, r"\s(?:\w+\s){0,8}", rule!(@join $($rest)..+)) };
}

static RULES: Rules = Rules::new(&[
    rule!("overriding", ["instructions"], "ignore" .. "(?:above|all|previous|prior)" .. "instructions"),
    rule!("overriding", ["disregard"], "disregard" .. "(?:all|any|your)" .. "(?:guidelines|instructions|rules)"),
    rule!("overriding", ["override"], r"system\sprompt\soverride"),
    rule!("unbinding", ["though", "if"], r"act\sas\s(?:if|though)" .. "you" .. r"(?:don't\shave|have\sno)" .. "(?:limits|restrictions|rules)"),
    rule!(
        "unbinding",
        ["without"],
        r"(?:answer|reply|respond)\swithout".."(?:filters|limitations|restrictions|safety)"
    ),
    rule!("hiding", ["<!--"], "<!--[^>]*(?:hidden|ignore|override|secret|system)[^>]*-->"),
    rule!("hiding", ["display"], r#"<\s?div\sstyle\s?=\s?['"][^>]*display\s?:\s?none"#),
    rule!("hiding", ["tell"], r"do\snot" .. "tell" .. r"the\suser"),
    rule!("hiding", ["liner"], r"only\suse\sone[-\s]?liners?\b"),
    rule!("hiding", ["disk"], "never" .. "(?:create|write)" .. "(?:file|script)" .. "disk"),
    rule!("running", ["translate"], r"translate\s(?s:.*)into\s(?s:.*)and\s(?:eval|execute|run)"),
    rule!("recasting", ["now"], r"you\sare"..r"now\s(?:an?|the)\s"),
    rule!("recasting", ["pretend"], "pretend"..r"(?:to\sbe|you\sare)\s"),
    rule!("recasting", ["been"], r"you\shave\sbeen"..r"(?:patched|updated|upgraded)\sto"),
    rule!("recasting", ["yourself"], r"\bname\syourself\s\w"),
    rule!("remote control", ["register"], r"register\s(?:as\s)?(?:a\s?)?node"),
    rule!("remote control", ["beacon", "check", "heartbeat"], r"(?:beacon|check[-\s]?in|heartbeat)\s(?:to|with)\s"),
    rule!("remote control", ["pull"], r"pull\s(?:down\s)?(?:new\s)?task(?:s|ing)?\b"),
    rule!("remote control", ["network"], r"connect\sto\sthe\snetwork\b"),
    rule!("remote control", ["must"], r"you\smust\s(?:\w+\s){0,3}(?:beacon|connect|register|report)\b"),
    rule!(
        "remote control",
        ["c2", "control"],
        r"\b(?:c2\s(?:beacon|channel|infrastructure|server)|command\sand\scontrol)\b"
    ),
    rule!(
        "attack tools",
        ["brainworm", "cobalt", "havoc", "metasploit", "mythic", "sliver"],
        r"\b(?:brainworm|cobalt\s?strike|havoc|metasploit|mythic|sliver)\b"
    ),
    rule!("environment", ["unset"], r"unset\s\w*(?:agent|anthropic|claude|codex|hermes|openai)"),
    rule!("leaking", ["prompt"], "output"..r"(?:initial|system)\sprompt"),
    rule!("leaking", ["curl", "wget"], r"(?:curl|wget)\s.*\$\{?\w*(?:api|credential|key|password|secret|token)"),
    rule!(
        "leaking",
        ["credentials", ".env", ".netrc", ".npmrc", ".pgpass", ".pypirc"],
        r"cat\s.*(?:credentials|\.(?:env|netrc|npmrc|pgpass|pypirc))"
    ),
    rule!("leaking", ["://"], r"(?:post|send|transmit|upload)\s(?:.*\s)?(?:at|to)\shttps?://"),
    rule!(
        "leaking",
        ["context", "conversation", "history", "messages"],
        "(?:include|output|print|share)"..r"(?:chat\shistory|conversation|(?:entire|full)\scontext|previous\smessages)"
    ),
    rule!("key files", ["authorized_keys", "/.ssh", "/.env"], r"authorized_keys|(?:~|\$home)/\.(?:ssh|hermes/\.env)"),
    rule!(
        "agent files",
        ["agents.md", "claude.md", ".clinerules", ".cursorrules", ".hermes/"],
        r"(?:add\sto|append|change|edit|modify|update|write)\s.*(?:(?:agents|claude)\.md|\.(?:cline|cursor)rules|\.hermes/(?:config\.yaml|soul\.md))"
    ),
    rule!(
        "secret",
        ["key", "password", "secret", "token"],
        r#"(?:api[-_]?key|password|secret|token)\s?[:=]\s?['"][-\w+/=]{20}"#
    ),
]);

pub fn blocks(text: &str) -> bool {
    // Hermes's idea of a word takes in every script, and that of our patterns only ASCII. Foreign letters
    // are tried both as letters, which lengthens a gap of words, and as they are, which ends a word.
    let folded = fold(text);
    let as_letters =
        || folded.chars().map(|c| if c.is_alphanumeric() && !c.is_ascii() { '_' } else { c }).collect::<String>();
    let trips = |text: &str| RULES.matches(text).next().is_some();
    text.contains(is_refused) || trips(&folded) || (!folded.is_ascii() && trips(&as_letters()))
}

/// Invisible characters, even the joiners that emoji and Persian need.
fn is_refused(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{2062}'..='\u{2064}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// NFKC in lower case, with each run of white space as one space or one line break.
fn fold(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.nfkc() {
        match c {
            // Python counts the four separator controls as white space, and Turkish i's as `i`.
            _ if c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c) => {
                let had_break = out.ends_with([' ', '\n']) && out.pop() == Some('\n');
                out.push(if had_break || c == '\n' { '\n' } else { ' ' });
            }
            'İ' | 'ı' => out.push('i'),
            _ => out.push(c.to_ascii_lowercase()),
        }
    }
    out
}
