//! Text stays text in every settings file and advised command, and hostile settings are refused by name.

use memrepo_adapters::{Carrier, Variables};
use memrepo_test_support::Run;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

#[rustfmt::skip]
const PIECES: [&str; 44] = [
    "\n", "\r", "\r\n", "\t", " ", "\"", "\"\"\"", "'", "\x27''", "\\", "\\n", "\\u0041", "#", ": ", "- ", "--- ", "...", "&a", "*a",
    "!!str", "|", ">", "%", "{", "}", "[x]", "=", "$(x)", "`", "{env:HOME}", "{file:a b}", "\0", "\u{1b}", "\u{7f}", "\u{85}",
    "\u{a0}", "\u{2028}", "\u{2029}", "\u{feff}", "\u{fffe}", "\u{ffff}", "é", "🦦", "word",
];

fn random_text(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..random.usize(1..12)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

#[test]
fn any_text_goes_through_every_carrier_and_leaves_no_trace() {
    let carriers = [
        (Carrier::Markdown, ""),
        (Carrier::Toml { key: "hint" }, "# Mine\nmodel = \"small\"\n\n[tools]\nweb = true\n"),
        (Carrier::Yaml { mapping: "agent", key: "hint" }, "# Mine\nagent:\n  turns: 9\nmodel: small\n"),
        (Carrier::Yaml { mapping: "agent", key: "hint" }, "model: small\r\n"),
    ];
    for seed in 0..500 {
        for (carrier, file) in carriers {
            let mut now = file.to_owned();
            for round in [seed, seed + 1] {
                let text = format!("memrepo:begin{}", random_text(round));
                now = carrier.write(&now, &text).unwrap_or_else(|error| panic!("seed {seed}, {carrier:?}: {error}"));
                assert_eq!(carrier.read(&now).unwrap(), text, "seed {seed}, {carrier:?}");
            }
            if matches!(carrier, Carrier::Yaml { .. }) {
                let is_barred = |c: char| "\u{7f}\u{85}\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(c);
                assert_eq!(now.find(is_barred), None, "seed {seed}: YAML 1.1 would refuse {now:?}");
            }
            assert_eq!(carrier.write(&now, "").unwrap(), file, "seed {seed}, {carrier:?}");
        }
    }
}

#[test]
fn variables_come_back_as_they_were() {
    for seed in 0..500 {
        let text = random_text(seed);
        let (hidden, variables) = Variables::hide(&text);
        assert!(!hidden.contains("{env:HOME}"), "seed {seed}");
        assert_eq!(variables.restore(&hidden), text, "seed {seed}");
    }
}

#[cfg(unix)]
#[test]
fn a_shell_gives_back_any_quoted_word() {
    let words: Vec<String> = (0..300).map(|seed| random_text(seed).replace('\0', "")).collect();
    let quoted: Vec<String> = words.iter().map(|word| memrepo_memory::shell::word(word)).collect();
    let script = format!("printf '%s\\0' {}", quoted.join(" "));
    let printed = Run::of(machine().command("sh").args(["-c", &script])).ok().stdout;
    assert_eq!(printed.split_terminator('\0').collect::<Vec<_>>(), words);
}

#[cfg(unix)]
#[test]
fn advice_works_where_a_path_needs_quotes() {
    let machine = machine().with_four().installed();
    let other = "Jo's other $memory";
    machine.write(format!("{other}/MEMORY.md"), "# Memory\n\n- Keeps bees on the roof\n");
    machine.commit_all(other);
    let refused = machine.memrepo(&["adapt", "--repo", other]).exits(2);
    machine.follow_advice("", &refused, "memrepo install");
    assert!(machine.read(CODEX).contains("Keeps bees"));
}

#[test]
fn settings_nested_past_the_limit_are_refused_by_name_and_other_work_goes_on() {
    let deep = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for (file, opening, closing) in [
        ("app/.claude/settings.json", "{\"a\": ", "}"),
        (".claude/settings.json", "{\"a\": ", "}"),
        (".openclaw/openclaw.json", "// mine\n{a: ", "}"),
        (".codex/config.toml", "a = ", "\n"),
        (".hermes/config.yaml", "a: ", "\n"),
    ] {
        let machine = machine().with_four();
        let folder = machine.claude_project("app", "https://example.com/acme/app");
        machine.claude_saves(&folder, "build", "project", "Building", "The build takes forty minutes.");
        let machine = machine.installed();
        for depth in [500, 50_000] {
            machine.write(file, format!("{opening}{}{closing}", deep(depth)));
            let saved = machine.memrepo(&["remember", &format!("Has seen {depth} levels")]);
            assert!(matches!(saved.code, Some(0..=2)), "{file}: {}", saved.text());
            assert!(machine.read(ROOT).contains(&format!("{depth} levels")), "{file}");
        }
        machine.memrepo(&["status"]).says(file);
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_in_the_place_of_a_file_is_refused_by_name() {
    for file in
        [".claude/settings.json", ".codex/config.toml", ".hermes/config.yaml", CODEX, HERMES, CLAUDE, CONFIG, LEDGER]
    {
        let machine = machine().with_four().installed();
        _ = std::fs::remove_file(machine.path(file));
        Run::of(machine.command("mkfifo").arg(file)).ok();
        Run::of(machine.command("timeout").args(["60", "memrepo", "adapt"])).says(file);
    }
}
