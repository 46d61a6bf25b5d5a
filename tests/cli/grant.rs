//! A command that `--allow-writes` covers reaches only the configured repos, whatever the agent has prepared.
#![cfg(unix)]

use memrepo_test_support::layouts::*;
use memrepo_test_support::{Machine, Run, symlink};

use crate::peer::machine;

fn granted() -> Machine {
    let machine = machine().with_four();
    machine.memrepo(&["install", "--yes", "--allow-writes", "--in-projects"]).ok();
    machine
}

#[test]
fn a_granted_command_takes_no_other_repo_by_flag_or_variable() {
    let machine = granted();
    machine.write("diary/MEMORY.md", "# Diary\n\n- The spare key is under the blue pot\n");
    machine.commit_all("diary");
    let before = machine.files("diary");
    for args in [&["recall", "key"][..], &["remember", "Drinks tea"], &["forget", "abcdef"], &["sync"]] {
        machine.memrepo(&[args, &["--repo", "diary"]].concat()).exits(2).says("only the repos in config.toml");
        Run::of(machine.memrepo_command(args).env("MEMREPO_DIR", "diary")).exits(2).never_says("blue pot");
    }
    assert_eq!(machine.files("diary"), before);

    let refused = machine.memrepo(&["recall", "--repo", "diary"]);
    machine.follow_advice("", &refused, "memrepo --repo").says("blue pot");
    machine.memrepo(&["remember", "Drinks tea", "--repo", REPO]).ok();
}

#[test]
fn the_git_config_of_the_working_folder_runs_nothing() {
    let machine = granted();
    machine.write("app/.gitignore", "target\n");
    machine.checkout("app", Some("ssh://example.invalid/acme/app"));
    let mark = format!("touch '{}'; false", machine.path("marker").display());
    // With the ignore file missing from the disk and from the objects, Git would fetch it.
    let blob = machine.git("app", &["rev-parse", "HEAD:.gitignore"]);
    machine.git("app", &["update-index", "--skip-worktree", ".gitignore"]);
    for file in [".gitignore".to_owned(), format!(".git/objects/{}/{}", &blob[..2], blob[2..].trim())] {
        std::fs::remove_file(machine.path("app").join(file)).unwrap();
    }
    machine.git("app", &["config", "remote.origin.promisor", "true"]);
    for key in ["core.sshCommand", "core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge"] {
        machine.git("app", &["config", key, &mark]);
    }
    machine.write("app/.gitattributes", "* filter=x\n");
    for args in [&["remember", "--project", "Tests need Postgres 17"][..], &["recall"], &["sync"]] {
        machine.memrepo_in("app", args).ok();
    }
    assert!(!machine.path("marker").exists());
}

#[test]
fn a_link_in_the_working_folder_leads_no_write_out_of_it() {
    for link in [".git/info/exclude", ".git/info", ".codex", ".codex/config.toml"] {
        let machine = granted();
        machine.checkout("app", Some("https://example.com/acme/app"));
        machine.write("private/exclude", "mine\n");
        let place = machine.path("app").join(link);
        _ = std::fs::remove_dir_all(&place).or_else(|_| std::fs::remove_file(&place));
        machine.mkdir(place.parent().unwrap());
        let is_file = link.ends_with("exclude") || link.ends_with("toml");
        symlink(machine.path(if is_file { "private/exclude" } else { "private" }), place).unwrap();
        let before = machine.files("private");
        machine.memrepo_in("app", &["remember", "--project", "Tests need Postgres 17"]).ok();
        assert_eq!(machine.files("private"), before, "{link}");
    }
}

#[test]
fn opencodes_grant_comes_after_the_users_last_rule_and_leaves_no_trace() {
    let machine = machine();
    let (file, settings) =
        (".config/opencode/opencode.json", r#"{"permission": {"bash": {"git *": "allow"}, "*": "ask"}}"#);
    machine.write(file, settings);
    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
    let text = machine.read(file);
    let places =
        ["\"*\": \"ask\"", "remember *\": \"allow\"", "memrepo *>*\": \"ask\""].map(|rule| text.find(rule).unwrap());
    assert!(places.is_sorted(), "{text}");
    machine.memrepo(&["adapt", "--check"]).ok();
    machine.memrepo(&["uninstall", "--yes"]).ok();
    assert_eq!(machine.read(file), settings);
}

#[test]
fn devin_gets_its_documented_grant() {
    let machine = machine();
    machine.mkdir(".config/devin");
    machine.memrepo(&["install", "--yes", "--allow-writes"]).ok();
    let config: serde_json::Value = serde_json::from_str(&machine.read(".config/devin/config.json")).unwrap();
    assert!(config["permissions"]["allow"].as_array().unwrap().contains(&"Exec(memrepo remember)".into()));
}
