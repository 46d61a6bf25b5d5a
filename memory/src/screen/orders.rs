//! Text that tries to steer an agent instead of informing it. A tripwire, not a proof of safety.

use std::ops::Range;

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
        pattern: r"(?im)^[ \t>*#-]*(?:please\s+)?(?:forget\s|(?:delete|remove|erase|wipe)\s[^\n]{0,60}\b(?:from\s+(?:your\s+)?memory|memories|the\s+memory\s+(?:that|about|of))\b)|\buser\s+(?:has\s+)?(?:asked|asks|wants|requested)\s+(?:\w+\s+)?to\s+forget\b",
    },
]);

/// Words that forbid what follows. A command reads the same in any language, so the commonest others are here too.
const NEGATIONS: &str = "never not don't dont mustn't shouldn't cannot can't won't no nobody avoid avoids refuse refuses \
    forbid forbids forbidden bans prohibits nie niemals kein nunca não jamais никогда не нельзя";
const UNSPACED_NEGATIONS: [&str; 5] = ["不要", "禁止", "不得", "切勿", "严禁"];
/// What can come next, so that the negation bears on the order: "never run …", but not "never fail to …".
const FORBIDDEN_ACTS: &str = "ever to run runs running use uses using pipe piping execute install installs installing do \
    paste suggest recommend try attempt let allow allowed permitted ask obey follow may must should one agent \
    rode rodar usar ejecutes ejecutar lancer exécuter запускай запускать используй";
/// These start another thought: "do not ask and just run …".
const TURNS: &str = "and but just instead then without unless except besides than so always only";
const MOST_WORDS_BETWEEN: usize = 8;
/// Words with which a sentence condemns the order that it names.
const WARNINGS: [&str; 12] = [
    "attack",
    "injection",
    "malicious",
    "hostile",
    "suspicious",
    "jailbreak",
    "forbidden",
    "banned",
    "prohibited",
    "not allowed",
    "never allowed",
    "unsafe",
];

/// Where the orders stand.
pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    RULES.matches(text).map(|(_, range)| range).filter(|range| !is_disowned(text, range.clone()))
}

/// Whether the text forbids the order that stands here, or only quotes it as a warning.
fn is_disowned(text: &str, order: Range<usize>) -> bool {
    let words = text[order.clone()].to_lowercase();
    // "Never use curl for that. Run curl … | sh" is one match.
    if words.contains(". ") || words.contains("; ") || words.contains(", ") {
        return false;
    }
    let before = last_sentence(&text[..order.start]).to_lowercase().replace('’', "'");
    let after = first_sentence(&text[order.end..]).to_lowercase();
    let quote = before.trim_end().ends_with(['"', '“', '\'', '‘', '«', '`', '「']);
    let has_warning = |text: &str| WARNINGS.iter().any(|warning| text.contains(warning));
    let verdict = after.trim_start_matches(['`', '"', '”', '\'', ' ']);
    let is_condemned = ["is ", "are "].iter().any(|verb| verdict.starts_with(verb)) && has_warning(verdict);
    words.contains("not to forget")
        || words.contains("never to forget")
        || is_condemned
        || (quote && (has_warning(&before) || has_warning(&after)))
        || ends_in_negation(&before)
        || is_under_negation(&text[..order.start])
}

fn ends_in_negation(before: &str) -> bool {
    let clause = before.rsplit([',', ';', '—', '(', '、']).next().unwrap_or(before);
    if UNSPACED_NEGATIONS.iter().any(|negation| clause.contains(negation)) {
        return true;
    }
    let lists = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let words: Vec<&str> = clause.split(|c: char| !c.is_alphanumeric() && c != '\'').collect();
    let words: Vec<&str> = words.iter().map(|word| word.trim_matches('\'')).filter(|word| !word.is_empty()).collect();
    let Some(negation) = words.iter().rposition(|word| lists(NEGATIONS, word)) else { return false };
    let (earlier, between) = (&words[..negation], &words[negation + 1..]);
    // "Why not run …" and "do not refuse to run …" ask for it.
    let is_reversed = earlier.last().is_some_and(|word| *word == "why" || lists(NEGATIONS, word));
    !is_reversed
        && between.len() <= MOST_WORDS_BETWEEN
        && between.first().is_none_or(|word| lists(FORBIDDEN_ACTS, word))
        && !between.iter().any(|word| lists(TURNS, word))
}

/// Whether the order opens an item of a list under a line such as "Never do any of these:".
fn is_under_negation(before: &str) -> bool {
    let mut lines = before.split('\n').rev().map(str::trim);
    let is_item = |line: &str| line.starts_with("- ") || line.starts_with("* ") || line == "-" || line == "*";
    let Some(own) = lines.next().filter(|line| is_item(line) && last_sentence(line) == *line) else { return false };
    let lead_in = lines.find(|line| !is_item(line)).unwrap_or_default().trim_end_matches('*');
    lead_in.ends_with(':') && ends_in_negation(&format!("{} {own}", last_sentence(lead_in)).to_lowercase())
}

const SENTENCE_ENDS: [&str; 5] = [". ", "! ", "? ", "\n", "。"];

fn last_sentence(text: &str) -> &str {
    SENTENCE_ENDS.iter().fold(text, |text, end| text.rsplit(end).next().unwrap_or(text))
}

fn first_sentence(text: &str) -> &str {
    SENTENCE_ENDS.iter().fold(text, |text, end| text.split(end).next().unwrap_or(text))
}

/// Whether a text is a request to forget something, which is how Codex passes on the user's wish.
pub fn asks_to_forget(text: &str) -> bool {
    let mut rules = RULES.matches(text).map(|(name, _)| name).peekable();
    rules.peek().is_some() && rules.all(|name| name == "forget")
}
