//! The ways in: the skill by another installer, before or after memrepo's own, and the tool from npm.

use memrepo_test_support::Harness::{self, *};
use memrepo_test_support::harness::{npm, put_on_path, routes, run_limited};
use memrepo_test_support::{Machine, Run};

use crate::story::*;

/// Marks the copies that came by the other route, which memrepo's own would not have.
const THEIRS: &str = "Recall and save lasting memory (from the other route)";

struct Route {
    install: fn(&Machine, &str),
    reaches: &'static [Harness],
    /// These are on the machine too, and share skills folders with those that it reaches.
    misses: &'static [Harness],
}

const SKILLS_ADD: Route = Route {
    install: |machine, repo| {
        _ = routes::skills_add(machine, repo, &["claude-code", "codex", "openclaw", "hermes-agent"])
    },
    reaches: &[ClaudeCode, Codex, OpenClaw, Hermes, Pi],
    misses: &[],
};

const PLUGINS: Route = Route {
    install: |machine, repo| {
        routes::claude_plugin(machine, repo);
        routes::codex_plugin(machine, repo);
        routes::openclaw_plugin(machine, repo);
    },
    reaches: &[ClaudeCode, Codex, OpenClaw],
    misses: &[Pi],
};

fn keeps_its_skill(route: Route, memrepo_first: bool) {
    let (machine, faults) = (crate::machine(), Faults::default());
    route.reaches.iter().chain(route.misses).for_each(|harness| _ = put_on_path(&machine, harness.program()));
    let repo = routes::checkout(&machine);
    let skill = format!("{repo}/skill/memrepo/SKILL.md");
    machine.write(&skill, machine.read(&skill).replacen(SKILL, THEIRS, 1));
    machine.commit_all(&repo);
    let theirs = || {
        let mut files = machine.files("");
        files.retain(|name, bytes| name.ends_with("/SKILL.md") && String::from_utf8_lossy(bytes).contains(THEIRS));
        files
    };

    if memrepo_first {
        machine.memrepo(&["install", "--yes"]).ok();
    }
    (route.install)(&machine, &repo);
    let installed = theirs();
    machine.memrepo(&[if memrepo_first { "adapt" } else { "install" }, "--yes"]).ok();
    machine.memrepo(&["adapt", "--check"]).ok();
    route.reaches.iter().for_each(|harness| _ = faults.prompt(&machine, *harness).once(SKILL).once(THEIRS));
    route.misses.iter().for_each(|harness| _ = faults.prompt(&machine, *harness).once(SKILL).never(THEIRS));

    machine.memrepo(&["uninstall", "--yes"]).ok();
    let left = theirs();
    assert!(installed.iter().all(|(name, bytes)| left.get(name) == Some(bytes)), "{:?}", left.keys());
    for harness in [ClaudeCode, Codex] {
        faults.prompt(&machine, harness).once(THEIRS).never("[memrepo]");
    }
    route.misses.iter().for_each(|harness| _ = faults.prompt(&machine, *harness).never(SKILL));
}

#[test]
fn skills_add_before_install() {
    keeps_its_skill(SKILLS_ADD, false);
}

#[test]
fn skills_add_after_install() {
    keeps_its_skill(SKILLS_ADD, true);
}

#[test]
fn plugins_before_install() {
    keeps_its_skill(PLUGINS, false);
}

#[test]
fn plugins_after_install() {
    keeps_its_skill(PLUGINS, true);
}

#[test]
fn the_tool_outlives_the_cache_of_npx() {
    let (machine, faults) = (machine_with(&[Codex]), Faults::default());
    std::fs::remove_file(machine.outside("bin/memrepo")).unwrap();
    let mut npx = machine.command("npx");
    npx.args(["--yes", "--offline"]);
    for tarball in npm::pack(&machine, env!("CARGO_BIN_EXE_memrepo")) {
        npx.arg("--package").arg(tarball);
    }
    run_limited(npx.args(["memrepo", "install", "--yes", "--allow-writes"])).ok();
    assert!(machine.path(".npm/_npx").is_dir());
    std::fs::remove_dir_all(machine.path(".npm")).unwrap();

    let tool = tool_in(&Codex.turn(&machine).run().prompt());
    let outcome = Codex.turn(&machine).shell(&format!("{tool} remember \"Lunch is at noon\"")).run();
    faults.of(Codex, &outcome.tool_results()[0]).has("Remembered");
    faults.prompt(&machine, Codex).once("Lunch is at noon").once(SKILL);

    Run::of(machine.command(&tool).args(["uninstall", "--yes"])).ok();
    assert!(!std::path::Path::new(&tool).exists());
}
