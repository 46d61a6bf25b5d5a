//! The secret gate: the shapes of common tokens and keys, and passwords in URLs and assignments.

use std::borrow::Cow;
use std::ops::Range;

use super::{Rule, Rules, armour};

/// Where a secret stands in a text. The value itself is never kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
    /// From 1.
    pub line: usize,
}

const PRIVATE_KEY: &str = "private key";
const URL_PASSWORD: &str = "password in a URL";
const ASSIGNED: &str = "assigned password or key";
const BEARER: &str = "authorization header";
const API_KEY: &str = "API key";

const fn rule(name: &'static str, needs: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, needs, pattern }
}

static RULES: Rules = Rules::new(&[
    rule(PRIVATE_KEY, &[armour::LABEL], r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"),
    rule("age key", &["AGE-SECRET-KEY-1"], r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    rule("AWS access key", &["AKIA", "ASIA"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    rule(
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})",
    ),
    rule("GitLab token", &["glpat-", "gldt-", "glrt-"], r"\bgl(?:pat|dt|rt)-[\w-]{20,}"),
    rule(API_KEY, &["sk-"], r"\bsk-[\w-]{20,}"),
    rule("Stripe key", &["k_live_", "k_test_", "whsec_"], r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    rule("Slack token", &["xox", "xapp-"], r"\b(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{12,}"),
    rule(
        "webhook URL",
        &["hooks.slack.com", "/api/webhooks/"],
        r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{20,})",
    ),
    rule("Google key", &["AIza", "ya29.", "GOCSPX-"], r"\b(?:AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,})"),
    rule(
        "package registry token",
        &["npm_", "pypi-AgE", "dckr_pat_"],
        r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{24,})",
    ),
    rule(
        "service token",
        &["hf_", "gsk_", "xai-", "dop_v1_", "shpat_", "lin_api_", "pplx-", "hvs.", "ntn_", "sbp_"],
        r"\b(?:hf_|gsk_|xai-|dop_v1_|shpat_|lin_api_|pplx-|hvs\.|ntn_|sbp_)[A-Za-z0-9]{30,}",
    ),
    rule("SendGrid key", &["SG."], r"\bSG\.[\w-]{20,}\.[\w-]{30,}"),
    rule("Telegram bot token", &[":AA"], r"\d{8,10}:AA[\w-]{32,}"),
    rule("JSON web token", &["eyJ"], r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{10,}"),
    rule(URL_PASSWORD, &["@"], r"://[^\s/:@]*:([^\s/]+)@[\w\[]"),
    rule(URL_PASSWORD, &["curl "], r#"curl .*?(?:-u|--user)[ =]*["']?[^\s:"']+:([^\s"'`/]+)"#),
    rule(BEARER, &["bearer ", "basic "], r"(?i)(?:\bbearer|authorization: *basic) +([\w.~+/-]{20,}=*)"),
    rule(
        ASSIGNED,
        &[
            "passw",
            "passphrase",
            "_pass",
            "_pwd",
            "secret",
            "token",
            "api_key",
            "api-key",
            "apikey",
            "api key",
            "access_key",
            "accountkey",
        ],
        r#"(?i)(?:password|passwd|passphrase|_pass|_pwd|secret|token|api[_ -]?key|access_key|secret_key|accountkey)["'`*]*[ \t]*(?:[:=]| is[ :])[ \t]*["'`*]*[ \t]*([^\s"'`,;]{8,})"#,
    ),
]);

/// The secrets in a text, in order and not overlapping.
pub fn secrets(text: &str) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    let mut start = 0;
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let mut hits: Vec<_> =
            RULES.matches(line).filter(|(kind, range)| is_real(kind, &line[range.clone()])).collect();
        hits.sort_by_key(|(_, range)| range.start);
        for (kind, range) in hits {
            let mut range = start + range.start..start + range.end;
            match found.last_mut() {
                Some(last) if last.range.end > range.start => last.range.end = last.range.end.max(range.end),
                _ => {
                    if kind == PRIVATE_KEY {
                        range.end = text[range.end..].find("-----END").map_or(text.len(), |at| range.end + at);
                    }
                    found.push(Secret { kind, range, line: number + 1 });
                }
            }
        }
        // A key may have lost its first line.
        if line.trim_start().starts_with("-----END") && line.contains(armour::LABEL) {
            let floor = found.last().map_or(0, |last| last.range.end.min(start));
            if let Some(body) = encoded_tail(&text[floor..start]) {
                let line = number + 1 - text[floor + body.start..start].matches('\n').count();
                let at = found.partition_point(|secret| secret.range.start < start);
                found.insert(at, Secret { kind: PRIVATE_KEY, range: floor + body.start..floor + body.end, line });
            }
        }
        start += line.len();
    }
    found
}

/// The lines of Base64 that a text ends with, if any.
fn encoded_tail(text: &str) -> Option<Range<usize>> {
    let length: usize =
        text.split_inclusive('\n').rev().take_while(|line| armour::is_encoded(line)).map(str::len).sum();
    let tail = text[text.len() - length..].trim_start();
    (!tail.is_empty()).then(|| text.len() - tail.len()..text.trim_end().len())
}

/// Loose patterns also match placeholders, names of variables and prose.
fn is_real(kind: &str, value: &str) -> bool {
    let value = value.trim_end_matches(['.', ')', ']']);
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_reference =
        value.starts_with(['$', '<', '{', '%', '[', '*', '~', '/']) || value.contains("${") || value.contains("...");
    let is_name =
        value.contains('_') && value.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    let longest_run = value.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0);
    match kind {
        URL_PASSWORD => {
            let stand_ins = ["password", "pass", "passwd", "pwd", "token", "secret", "redacted"];
            !(is_reference
                || is_name
                || stand_ins.contains(&value.to_lowercase().as_str())
                || value.bytes().all(|b| b"xX".contains(&b)))
        }
        ASSIGNED => {
            let has_every_class =
                has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(|b| b"!@#$%^&".contains(b));
            let is_place = value.contains("://") || value.contains('(') || !value.is_ascii();
            !is_reference
                && !is_name
                && !is_place
                && has(u8::is_ascii_digit)
                && has(u8::is_ascii_alphabetic)
                && (has_every_class || (longest_run >= 7 && !is_phrase(value)))
        }
        BEARER => !is_name && longest_run >= 12 && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase)),
        API_KEY => longest_run >= 14 || (has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase)),
        _ => true,
    }
}

/// Words and numbers joined by punctuation, such as `production-db-2`, `team/billing/v2` or `base64-encoded`.
fn is_phrase(value: &str) -> bool {
    let is_plain = |part: &str| {
        is_algorithm(part)
            || part.len() <= 3
            || part.bytes().all(|b| b.is_ascii_alphabetic())
            || part.bytes().all(|b| b.is_ascii_digit())
    };
    value.split(['-', '_', '/', '.']).all(is_plain)
}

/// The name of a hash, cipher or encoding, such as `SHA256` or `argon2id`.
fn is_algorithm(word: &str) -> bool {
    const FAMILIES: &str =
        "aes argon base blake chacha curve ed es hs md oauth pbkdf poly ps rs rsa sha utf uuid uuidv x";
    let (family, variant) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
    let suffix = variant.trim_start_matches(|c: char| c.is_ascii_digit());
    FAMILIES.split(' ').any(|known| known.eq_ignore_ascii_case(family))
        && variant.len() - suffix.len() <= 5
        && suffix.len() <= 3
        && suffix.bytes().all(|b| b.is_ascii_alphabetic())
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for secret in secrets(&text).into_iter().rev() {
        text.to_mut().replace_range(secret.range, "[redacted]");
    }
    text
}
