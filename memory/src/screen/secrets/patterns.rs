//! Secrets that neither a prefix nor a label marks: the mark is inside them, or is the command or URL around them.

use std::ops::Range;

use super::super::{Rule, Rules};
use super::value;

const URL_PASSWORD: &str = "password in a URL";
const COMMAND_PASSWORD: &str = "password in a command";
const USER_OPTION: &str = "password or key in a command";
const HEADER: &str = "authorization header";

const fn rule(name: &'static str, needs: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, needs, pattern }
}

static RULES: Rules = Rules::new(&[
    rule("JSON web token", &["eyJ"], r"\beyJ[\w-]{8,}\.ey[\w-]{8,}\.[\w-]{10,}"),
    rule("Telegram bot token", &[":AA"], r"\d{8,10}:AA[\w-]{32,}"),
    rule("Azure client secret", &["Q~"], r"(?:^|[^\w~.,-])([\w~.-]{3}[0-9]Q~[\w~.-]{30,33}[\w~-])(?:$|[^\w~-])"),
    rule("Meta token", &["0|", "1|", "2|", "3|", "4|", "5|", "6|", "7|", "8|", "9|"], r"\b\d{15,16}\|[\w-]{27,}"),
    rule("Terraform token", &[".atlasv1."], r"\w{14}\.atlasv1\.[\w=-]{50,}"),
    rule("MaxMind key", &["_mmk"], r"\b\w{36}_mmk\b"),
    rule("1Password key", &["A3-"], r"\bA3-[0-9A-Z]{6}(?:-?[0-9A-Z]){26}\b"),
    rule("Authress key", &[".acc_", ".acc-"], r"\b[a-z]+_\w+\.\w+\.acc[_-][\w-]+\.[\w+/=-]{30,}"),
    rule("webhook URL", &["hooks.slack.com"], r"hooks\.slack\.com/[a-z]+/([\w+/]{30,})"),
    rule("webhook URL", &["/api/webhooks/"], r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})"),
    rule("webhook URL", &["/IncomingWebhook/"], r"\.office\.com/\S+/IncomingWebhook/([\w/-]{32,})"),
    rule(URL_PASSWORD, &["@"], r"://[^\s/:@]*:([^\s/]+)@[\w\[]"),
    rule(URL_PASSWORD, &["curl "], r#"curl (?:.*? )?(?:-u|--user)[ =]*["']?[^\s:"']*:["']?([^\s"'`/]+)"#),
    // A key can stand for the user's name, and a long command goes on in further lines.
    rule(USER_OPTION, &["-u ", "--user"], r#"(?:^|\s)(?:-u|--user)[ =]+["']?([^\s:"']+):["']?(?:\s|$)"#),
    rule(USER_OPTION, &["-u ", "--user"], r#"(?:^|\s)(?:-u|--user)[ =]+["']?[^\s:"']+:["']?([^\s"'`/]+)"#),
    rule(COMMAND_PASSWORD, &["sshpass"], r#"sshpass +-p *["']?([^\s"'`]+)"#),
    rule(COMMAND_PASSWORD, &["mysql", "mariadb"], r#"\b(?:mysql|mariadb)\w* (?:[^`|]*? )?-p["']?([^\s"'`]{6,})"#),
    rule(COMMAND_PASSWORD, &["redis-cli"], r#"redis-cli (?:[^`|]*? )?-a +["']?([^\s"'`]+)"#),
    rule(
        HEADER,
        &["bearer ", "authorization:"],
        r"(?i)(?:\bbearer|authorization:(?: *[a-z-]{3,9})?) +([\w.~+/-]{11,}=*)",
    ),
]);

/// The secrets in a line, each with its kind.
pub(super) fn find(line: &str) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    RULES.matches(line).filter(|(kind, range)| is_real(kind, &line[range.clone()]))
}

fn is_real(kind: &str, found: &str) -> bool {
    let found = found.trim_end_matches(['.', ')', ']']);
    if value::is_placeholder(found) {
        return false;
    }
    match kind {
        URL_PASSWORD | COMMAND_PASSWORD => !value::is_reference(found) && !is_stand_in(found),
        USER_OPTION => !value::is_reference(found) && value::could_be_chosen(found),
        // Every JSON web token starts with this, which only names its algorithm.
        HEADER if found.starts_with("eyJhbGci") && !found.contains('.') => false,
        HEADER => !value::is_reference(found) && !value::is_words(found),
        _ => true,
    }
}

/// In these places any word is the password, unless it only says what goes there: `user:mypassword`, `xxx:yyy`.
fn is_stand_in(password: &str) -> bool {
    let word = password.trim_end_matches('>').to_lowercase();
    let word = word.trim_start_matches("my").trim_start_matches("your").trim_start_matches(['_', '-']);
    let is_one_letter = word.chars().all(|c| word.starts_with(c));
    is_one_letter || ["password", "pass", "passwd", "pwd", "pw", "token", "secret", "test", "senha"].contains(&word)
}
