//! Each job beside the tool that people would otherwise use for it.

use std::process::Command;
use std::time::Duration;

use memrepo_test_support::Machine;
use memrepo_test_support::harness::{put_on_path, routes};
use memrepo_test_support::layouts::{CLAUDE, LETTA, REPO, ROOT};

use crate::corpus::{Corpus, word};
use crate::machine;
use crate::timing::{Target, race, row, time};

pub const ALL: [(&str, fn()); 7] = [
    ("install", install),
    ("adapt", adapt),
    ("remember", remember),
    ("sync", sync),
    ("restore", restore),
    ("recall", recall),
    ("view", view),
];

/// Five harnesses and a repo of a size that a person might have.
fn everyday() -> Machine {
    let machine = machine().with_five();
    Corpus::new(1000).commit(&machine, REPO, 100);
    machine.installed()
}

/// memrepo waits for a harness's file that is only milliseconds old, in case it is still being written.
fn at_rest(machine: Machine) -> Machine {
    std::thread::sleep(Duration::from_millis(50));
    machine
}

pub fn peer(machine: &Machine, program: &str, args: &[&str]) -> Command {
    let mut command = machine.command(put_on_path(machine, program));
    command.args(args).env("DISABLE_TELEMETRY", "1");
    command
}

pub fn git(machine: &Machine, args: &[&str]) -> f64 {
    time(machine.command("git").args(args))
}

fn install() {
    let source = machine();
    let project = routes::checkout(&source);
    let agents = ["-a", "claude-code", "-a", "codex", "-a", "openclaw", "-a", "hermes-agent"];
    let times = race(
        15,
        |_| time(&mut at_rest(machine().with_four()).memrepo_command(&["install", "--yes"])),
        |_| time(peer(&at_rest(machine().with_four()), "skills", &["add", &project, "-g", "-y"]).args(agents)),
    );
    row("`install`, four harnesses", "`skills add`", times, Target::TimesAsFast(10.0));
}

fn adapt() {
    let (ours, theirs) = (everyday(), machine().with_four());
    theirs.write(".rulesync/rules/memory.md", format!("---\nroot: true\ntargets: [\"*\"]\n---\n{}", ours.read(CLAUDE)));
    ours.files(".claude/skills")
        .iter()
        .for_each(|(name, bytes)| theirs.write(format!(".rulesync/skills/{name}"), bytes));
    let generate = ["generate", "--global", "--targets", "claudecode,codexcli", "--features", "rules,skills"];
    let measure = |job: &str| {
        let times = race(
            15,
            |_| time(&mut ours.memrepo_command(&["adapt"])),
            |_| time(&mut peer(&theirs, "rulesync", &generate)),
        );
        row(job, "`rulesync generate`, two", times, Target::TimesAsFast(100.0));
    };
    measure("idle `adapt`, five harnesses");
    // Of the five, rulesync writes user-wide rules for Claude Code and Codex alone.
    ours.memrepo(&["uninstall", "--harness", "openclaw,hermes,letta"]).ok();
    measure("idle `adapt`, the same two");
}

fn remember() {
    let (ours, theirs) = (everyday(), everyday());
    // With room in the digest, every new fact changes every outlet.
    for machine in [&ours, &theirs] {
        machine.write(ROOT, "# Memory\n");
        machine.commit_all(REPO);
    }
    let commits = || ours.git(LETTA, &["rev-list", "--count", "HEAD"]).trim().parse::<usize>().unwrap();
    let before = commits();
    let times = race(
        41,
        |round| time(&mut ours.memrepo_command(&["remember", &format!("Fact {round}")])),
        |round| {
            theirs.append(ROOT, format!("- Fact {round}\n"));
            git(&theirs, &["-C", REPO, "add", "MEMORY.md"]) + git(&theirs, &["-C", REPO, "commit", "-qm", "Add"])
        },
    );
    assert_eq!(commits() - before, 42);
    row("`remember`, five harnesses", "`git add` and `git commit`", times, Target::AtMost(3.0));
}

fn sync() {
    let machine = everyday();
    let remote = machine.bare_remote("remote.git");
    machine.memrepo(&["remote", "set", &remote, "--private"]).ok();
    machine.memrepo(&["sync"]).ok();
    let times =
        race(41, |_| time(&mut machine.memrepo_command(&["sync"])), |_| git(&machine, &["-C", REPO, "fetch", "-q"]));
    row("idle `sync`, five harnesses", "`git fetch`", times, Target::AtMost(2.0));
}

fn restore() {
    let source = machine();
    Corpus::new(100_000).commit(&source, REPO, 1);
    // With a path, Git links the objects instead of receiving them, which no other machine can do.
    let url = format!("file://{}", source.path(REPO).display());

    for (name, has_harnesses) in [("no harness", false), ("five harnesses", true)] {
        let fresh = || at_rest(if has_harnesses { machine().with_five() } else { machine() });
        let times = race(
            9,
            |_| time(&mut fresh().memrepo_command(&["restore", &url, "--private", "--yes"])),
            |_| git(&fresh(), &["clone", "-q", &url, REPO]),
        );
        row(&format!("`restore`, 100,000 entries, {name}"), "`git clone`", times, Target::AtMost(1.5));
    }
}

fn recall() {
    for (entries, label, most) in [(10_000, "10,000", 1.5), (100_000, "100,000", 1.5)] {
        let machine = machine();
        Corpus::new(entries).commit(&machine, REPO, 1);
        let machine = machine.installed();
        let ask = |words: &[String]| time(machine.memrepo_command(&["recall"]).args(words));
        for (kind, ranks) in [("rare", [2000, 5000]), ("common", [10, 40])] {
            beside_ripgrep(&machine, &format!("{label} entries, two {kind} words"), ranks.map(word), most);
        }
        let mistyped = [word(2000), word(5000).replacen(['a', 'i', 'o', 'u'], "e", 1)];
        beside_ripgrep(&machine, &format!("{label} entries, two rare words, one mistyped"), mistyped, most);
        time(&mut peer(&machine, "qmd", &["collection", "add", REPO, "--name", "memory"]));
        let words = [word(2000)];
        let times = race(5, |_| ask(&words), |_| time(&mut peer(&machine, "qmd", &["search", &words[0]])));
        row(&format!("`recall`, {label} entries, one word"), "`qmd search`, indexed before", times, Target::None);
    }
    awkward_recall();
}

fn beside_ripgrep(machine: &Machine, case: &str, [first, second]: [String; 2], most: f64) {
    let times = race(
        41,
        |_| time(&mut machine.memrepo_command(&["recall", &first, &second])),
        |_| time(&mut peer(machine, "rg", &["-i", "-e", &first, "-e", &second, REPO])),
    );
    row(&format!("`recall`, {case}"), "`rg -i`", times, Target::AtMost(most));
}

fn awkward_recall() {
    let (corpus, words) = (Corpus::new(100_000), [2000, 5000].map(word));
    let single = machine();
    single.write(ROOT, "<details>\nRaw HTML\n</details>\n\n".to_owned() + &corpus.files().collect::<String>());
    beside_ripgrep(&single, "100,000 entries in one file, with raw HTML", words.clone(), 3.0);
    for (script, from, to) in
        [("an accent in most words", "o", "é"), ("Cyrillic", "bdfgklmnprtvzaiou", "бдфгклмнпртвзаиоу")]
    {
        let letter = |old: char| from.find(old).and_then(|at| to.chars().nth(at)).unwrap_or(old);
        // Metadata stays as it is.
        let line = |line: &str| {
            let (text, meta) = line.split_at(line.find('[').unwrap_or(line.len()));
            text.chars().map(letter).chain(meta.chars()).collect::<String>()
        };
        let machine = machine();
        for (number, file) in corpus.files().enumerate() {
            machine.write(format!("{REPO}/{number}.md"), file.split_inclusive('\n').map(line).collect::<String>());
        }
        beside_ripgrep(&machine, &format!("100,000 entries, {script}"), words.each_ref().map(|word| line(word)), 3.0);
    }
}

/// `lint` reads every entry too, but no history and no harness.
fn view() {
    for commits in [10, 1000] {
        let machine = machine().with_five();
        Corpus::new(10_000).commit(&machine, REPO, commits);
        let machine = at_rest(machine.installed());
        let times = race(
            21,
            |_| time(&mut machine.memrepo_command(&["view", "--output", "memory.html"])),
            |_| time(&mut machine.memrepo_command(&["lint"])),
        );
        row(&format!("`view`, 10,000 entries, {commits} commits"), "`memrepo lint`", times, Target::AtMost(3.0));
    }
}
