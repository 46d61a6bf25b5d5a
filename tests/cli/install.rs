//! Installing, regenerating and uninstalling.

use memrepo_test_support::symlink;
use std::collections::BTreeMap;
use std::time::SystemTime;

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run};

use crate::peer::machine;

fn times(machine: &Machine) -> BTreeMap<String, SystemTime> {
    let time = |name: &String| machine.path(name).metadata().unwrap().modified().unwrap();
    machine.files("").into_keys().map(|name| (time(&name), name)).map(|(time, name)| (name, time)).collect()
}

/// Every file but memrepo's own repo, config and state.
fn users_files(machine: &Machine) -> BTreeMap<String, String> {
    let is_ours = |name: &str| [REPO, CONFIG_DIR, STATE_DIR].iter().any(|ours| name.starts_with(ours));
    machine
        .files("")
        .into_iter()
        .filter(|(name, _)| !is_ours(name))
        .map(|(name, bytes)| (name, bytes.escape_ascii().to_string()))
        .collect()
}

#[test]
fn install_says_what_it_will_do_and_asks_before_its_first_write() {
    let machine = machine().with_four();
    machine.hermes_adds("Works from a standing desk");
    let before = machine.files("");
    let asked = machine.memrepo(&["install", "-a", "hermes", "--agent", "codex"]).exits(2).says("--yes");
    insta::assert_snapshot!("summary", asked.stdout);
    machine
        .memrepo(&["install", "--dry-run"])
        .ok()
        .says("+++ ~/.codex/AGENTS.md")
        .says("+- Works from a standing desk");
    assert_eq!(machine.files(""), before);
    assert!(!machine.path(REPO).exists() && !machine.path(".local").exists());
}

#[test]
fn with_no_harness_the_repo_and_the_skill_are_still_made() {
    let machine = machine();
    machine.memrepo(&["install", "--yes"]).ok().says("No harness was found").says("run `memrepo install` again");
    assert!(machine.read(".agents/skills/memrepo/SKILL.md").contains("name: memrepo"));
    assert_eq!(machine.git(REPO, &["ls-files"]), "MEMORY.md\n");
    machine.remembers("Prefers metric units");
    machine.mkdir(".codex");
    machine.memrepo(&["status"]).ok().says("Found here but not served: codex");
    assert!(machine.installed().read(CODEX).contains("- Prefers metric units"));
}

#[test]
fn a_second_install_or_adapt_writes_nothing() {
    let machine = machine().with_five();
    machine.hermes_adds("Works from a standing desk");
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    let (before, heads) = (times(&machine), [REPO, LETTA].map(|dir| machine.git(dir, &["rev-parse", "HEAD"])));
    for command in [&["install"][..], &["adapt"], &["adapt", "--check"]] {
        assert_eq!(machine.memrepo(command).ok().stdout, "Everything is current.\n");
    }
    assert_eq!(times(&machine), before);
    assert_eq!([REPO, LETTA].map(|dir| machine.git(dir, &["rev-parse", "HEAD"])), heads);

    machine.append(ROOT, "\n## Tools\n- Edits in Helix\n");
    machine.commit_all(REPO);
    machine.memrepo(&["adapt", "--check"]).exits(1).says("behind");
    machine.memrepo(&["adapt", "--harness", "codex"]).ok();
    assert!(machine.read(CODEX).contains("Helix") && !machine.read(CLAUDE).contains("Helix"));
}

#[test]
fn uninstall_gives_back_every_byte() {
    let originals: [&[u8]; 5] =
        [b"\xef\xbb\xbfOne thing\r\nand another", b"Plain\n", b"", b"\n\nBad \xe6 byte\n\n\n", b"No newline"];
    for original in originals {
        let machine = machine().with_five();
        for file in [CODEX, HERMES, HERMES_USER, &format!("{OPENCLAW}/AGENTS.md")] {
            machine.write(file, original);
        }
        machine.write(
            ".claude/settings.json",
            "{\r\n\t\"permissions\": {\"allow\": [\"Read\"]},\r\n\t\"model\": \"x\"\r\n}",
        );
        machine.write(".agents/skills/other/SKILL.md", "Another skill");
        let before = users_files(&machine);
        machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
        machine.remembers("Prefers metric units");
        assert!(
            machine.read(HERMES).contains("metric")
                && machine.read(".claude/settings.json").contains("memrepo remember")
        );
        machine.memrepo(&["uninstall"]).ok().says("Your memory stays in ~/agent-memory");
        assert_eq!(users_files(&machine), before);
        assert!(!machine.path(".claude/rules").exists() && machine.git(LETTA, &["status", "--porcelain"]).is_empty());
        machine.remembers("Nothing is served now");
        machine.memrepo(&["uninstall"]).ok();
        assert_eq!(users_files(&machine), before);
    }
}

#[test]
fn uninstall_keeps_what_was_added_meanwhile() {
    let machine = machine().with_four();
    machine.write(CODEX, "Mine\n");
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    machine.edit(CODEX, "- Prefers metric units\n", "- Prefers metric units\n- Typed inside the block\n");
    machine.append(CODEX, "Typed after it\n");
    machine.append(CLAUDE, "\n## My rule\nTyped into the rules file\n");
    machine.append(".claude/skills/memrepo/SKILL.md", "My own advice\n");
    machine.hermes_adds("Hermes learned this");

    machine.memrepo(&["uninstall", "--harness", "codex"]).ok();
    assert_eq!(machine.read(CODEX), "Mine\n\n- Typed inside the block\nTyped after it\n");
    assert!(machine.path(".agents/skills/memrepo/SKILL.md").exists(), "OpenClaw still reads it");
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(CLAUDE), "## My rule\nTyped into the rules file\n");
    assert_eq!(machine.read(HERMES), "Hermes learned this");
    assert!(
        machine.read(".claude/skills/memrepo/SKILL.md").contains("My own advice") && !machine.path(".agents").exists()
    );
    let repo = machine.text_under(REPO);
    assert!(
        ["Typed inside", "Typed into", "Hermes learned"].iter().all(|text| repo.contains(text))
            && !repo.contains("Typed after")
    );
}

#[test]
fn a_folder_unfit_for_memory_is_refused_with_nothing_changed() {
    let machine = machine().with_four();
    machine.checkout("code/app", None);
    machine.write("stuff/taxes.txt", "");
    machine.write(HERMES, "Works from a standing desk");
    machine.write("leaky/MEMORY.md", format!("- The token is {}\n", fake_token()));
    let before = machine.files("");
    let causes = [
        ("code/app/.memory", "inside the code project"),
        ("stuff", "no memory repo"),
        ("~", "whole home"),
        (".hermes/memories", "hermes manages"),
        ("leaky", "MEMORY.md:1 would hold a secret"),
    ];
    for (path, cause) in causes {
        machine.memrepo(&["install", "--yes", "--repo", path]).exits(2).says(cause).never_says(&fake_token());
        assert_eq!(machine.files(""), before);
    }
    assert!(!machine.path("leaky/.git").exists());
}

#[test]
fn a_home_of_dotfiles_and_a_folder_of_notes_are_fine() {
    let machine = Machine::with_home_named(env!("CARGO_BIN_EXE_memrepo"), "my home é").with_four();
    machine.write("notes/MEMORY.md", "* Prefers metric units\r\n");
    machine.git("", &["init", "-q"]);
    machine.memrepo(&["install", "--yes", "--repo", "notes"]).ok().says("(adopt)");
    machine.remembers("Edits in Helix");
    assert!(machine.read("notes/MEMORY.md").starts_with("* Prefers metric units\r\n- Edits in Helix [added: "));
    assert!(machine.read(CODEX).contains("- Prefers metric units\n- Edits in Helix\n"));
}

#[test]
fn a_damaged_block_or_config_fails_its_harness_alone() {
    let machine = machine().with_four().installed();
    let whole = machine.read(CODEX);
    for (damaged, cause) in [
        (whole.replace("<!-- memrepo:end -->\n", ""), "no end marker"),
        (whole.repeat(2), "doubled"),
        (
            whole.replace("<!-- memrepo:end -->\n", "").replace("<!-- memrepo:begin -->\n", ""),
            "without its two markers",
        ),
    ] {
        machine.write(CODEX, &damaged);
        machine.memrepo(&["remember", cause]).ok().says("~/.codex/AGENTS.md");
        for command in [&["adapt"][..], &["uninstall", "-a", "codex"]] {
            machine.memrepo(command).exits(2).says(cause);
        }
        assert_eq!(machine.read(CODEX), damaged);
        assert!(machine.read(CLAUDE).contains(cause));
    }
    machine.write(CODEX, whole);
    machine.write(".openclaw/openclaw.json", "{ agents: ");
    machine.memrepo(&["adapt"]).exits(2).says("openclaw.json");
    assert!(machine.read(CODEX).contains("- doubled"));
}

// scripts/wine/story has this for Windows.
#[cfg(unix)]
#[test]
fn a_binary_that_is_not_on_path_is_copied_and_named_by_its_path() {
    let mut machine = machine().with_four();
    std::fs::remove_file(machine.outside("bin/memrepo")).unwrap();
    let before = users_files(&machine);
    machine.memrepo(&["install", "--yes"]).ok().says("copied to ~/.local/bin/memrepo");
    let digest = machine.read(CODEX);
    let named = digest.split('`').find_map(|code| code.strip_suffix(" remember 'fact'")).unwrap();
    machine.unset("LANG");
    Run::of(
        machine
            .command("sh")
            .args(["-c", &format!("{named} remember 'Saved through the copy' && {named} adapt --check")]),
    )
    .ok();
    assert!(machine.read(CODEX).contains("Saved through the copy"));
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(users_files(&machine), before);
}

#[test]
fn links_survive_and_never_lead_our_writes_into_the_repo() {
    let machine = machine().with_four();
    machine.write("dotfiles/agents.md", "Mine\n");
    machine.mkdir(".pi/agent");
    for link in [CODEX, ".pi/agent/AGENTS.md"] {
        symlink(machine.path("dotfiles/agents.md"), machine.path(link)).unwrap();
    }
    symlink(machine.path(ROOT), machine.path(HERMES)).unwrap();
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    machine.memrepo(&["adapt", "--check"]).ok();
    assert!(machine.path(CODEX).is_symlink());
    assert_eq!(machine.read("dotfiles/agents.md").matches("metric").count(), 1);
    assert!(!machine.read(ROOT).contains('§'));
    machine.memrepo(&["status"]).ok().says("leads into the memory repo");
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(CODEX), "Mine\n");
}

#[test]
fn the_block_moves_to_an_override_that_hides_it() {
    let machine = machine().with_four().installed();
    machine.write(".codex/AGENTS.override.md", "For now\n");
    machine.remembers("Prefers metric units");
    assert!(machine.read(".codex/AGENTS.override.md").contains("metric") && !machine.path(CODEX).exists());
}

// On Windows a `Machine` needs HERMES_HOME for itself.
#[cfg(unix)]
#[test]
fn another_profiles_variables_do_not_enlist_it() {
    let mut machine = machine().with_four().installed();
    machine.write(".hermes/profiles/work/memories/MEMORY.md", "The employer's plans");
    machine.set("HERMES_HOME", machine.path(".hermes/profiles/work"));
    machine.remembers("Prefers metric units");
    assert!(machine.read(HERMES).contains("metric") && !machine.text_under(REPO).contains("employer"));
    machine.unset("HERMES_HOME");
    machine.memrepo(&["install", "--yes", "--harness", "hermes:work", "--exclude", "hermes:work"]).ok();
    assert!(
        machine.text_under(".hermes/profiles").contains("metric") && !machine.text_under(REPO).contains("employer")
    );
}

#[test]
fn a_skill_that_came_by_another_route_is_left_alone() {
    let machine = machine().with_four();
    machine.write(".agents/skills/memrepo/SKILL.md", "From elsewhere");
    machine.mkdir(".claude/skills");
    symlink(machine.path(".agents/skills/memrepo"), machine.path(".claude/skills/memrepo")).unwrap();
    let machine = machine.installed();
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.text_under(".agents"), "From elsewhere\n");
    assert_eq!(machine.read(".claude/skills/memrepo/SKILL.md"), "From elsewhere");
}

#[test]
fn a_grant_is_revoked_even_after_the_harness_rewrote_its_settings() {
    let machine = machine().with_four();
    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
    assert!(machine.read(".codex/rules/memrepo.rules").contains("remember"));
    let mut settings: serde_json::Value = serde_json::from_str(&machine.read(".claude/settings.json")).unwrap();
    settings["permissions"]["allow"].as_array_mut().unwrap().push("Read".into());
    machine.write(".claude/settings.json", format!("{settings:#}"));
    machine.memrepo(&["uninstall"]).ok();
    let settings: serde_json::Value = serde_json::from_str(&machine.read(".claude/settings.json")).unwrap();
    assert_eq!(settings["permissions"]["allow"], serde_json::json!(["Read"]));
    assert!(!machine.harness_text().contains("memrepo"));
    assert!(!machine.installed().path(".codex/rules").exists());
}

#[test]
fn a_refusal_by_lettas_validator_leaves_its_tree_clean() {
    let machine = machine().with_five().installed();
    let hook = machine.path(format!("{LETTA}/.git/hooks/pre-commit"));
    machine.write(&hook, "#!/bin/sh\necho not today; exit 1\n");
    memrepo_test_support::make_executable(&hook);
    machine.memrepo(&["remember", "--topic", "desk", "Works from a standing desk"]).ok().says("not today");
    assert_eq!(machine.git(LETTA, &["status", "--porcelain"]), "");
    std::fs::remove_file(hook).unwrap();
    machine.memrepo(&["adapt"]).ok();
    assert!(machine.text_under(LETTA).contains("standing desk") && machine.review_items().is_empty());
}

#[test]
fn every_command_has_an_example_and_a_place_in_the_man_page() {
    let machine = machine();
    let (help, page) = (machine.memrepo(&["--help"]).ok().stdout, machine.memrepo(&["man"]).ok().stdout);
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|name| *name != "help").collect();
    assert!(commands.contains(&"install"));
    for command in commands {
        machine.memrepo(&[command, "--help"]).ok().says("Example");
        assert!(page.contains(&format!("MEMREPO {}", command.to_uppercase())), "{command}");
    }
    machine.memrepo(&["completions", "bash"]).ok().says("--allow-writes");
}

#[cfg(unix)]
#[test]
fn status_names_a_claude_code_that_is_too_old_without_starting_it() {
    let npm = "lib/node_modules/@anthropic-ai/claude-code";
    for (version, is_too_old) in [("2.0.63", true), ("1.0.128", true), ("2.0.64", false), ("2.1.3", false)] {
        for program in [
            format!("{npm}/cli.js"),
            format!(".local/share/claude/versions/{version}"),
            format!("Caskroom/claude-code/{version}/claude"),
        ] {
            let machine = machine();
            machine.write(&program, "");
            machine.write(
                format!("{npm}/package.json"),
                format!(r#"{{"name": "@anthropic-ai/claude-code", "version": "{version}"}}"#),
            );
            memrepo_test_support::symlink(machine.path(&program), machine.outside("bin/claude")).unwrap();
            let said = machine.installed().memrepo(&["status"]).ok().text();
            assert_eq!(said.contains("update it to 2.0.64"), is_too_old, "{program}: {said}");
        }
    }
}
