//! Settings on the user's other machines, and remotes whose history was rewritten.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::machine;

const CLIENT: &str = "https://example.com/client/ledger";

/// An installed machine with a remote that it has pushed to.
pub fn first(options: &[&str]) -> (Machine, String) {
    let first = machine().with_four();
    let remote = first.bare_remote("memory.git");
    first.memrepo(&[&["install", "--yes"], options].concat()).ok();
    first.remembers("Drinks rooibos");
    first.memrepo(&["remote", "set", &remote, "--private"]).ok();
    sync(&first);
    (first, remote)
}

pub fn restored(remote: &str, options: &[&str]) -> Machine {
    let next = machine().with_four();
    next.memrepo(&[&["restore", remote, "--private", "--yes"], options].concat()).ok();
    next
}

/// Every commit's message and changes.
pub fn history(machine: &Machine, repo: &str) -> String {
    machine.git(repo, &["log", "-p", "--all"])
}

fn sync(machine: &Machine) -> String {
    machine.memrepo(&["sync"]).ok().text()
}

fn with_client_note(machine: &Machine) -> std::path::PathBuf {
    let index = machine.checkout("ledger", Some(CLIENT)).join("MEMORY.md");
    machine.write(&index, "- The Marlow depot closes in spring\n");
    machine.write(index.with_file_name("../session.jsonl"), format!("{{\"cwd\":{:?}}}\n", machine.path("ledger")));
    index
}

#[test]
fn limits_hold_before_a_restore_collects_and_arrive_once() {
    let (a, remote) = first(&["--exclude", "example.com/client", "--collect-only", "hermes"]);
    let own = "share_project_notes = false\nexclude_here = [\"~/diary\"]\nharmless = [\"abcdef123456\"]\n";
    let trust = "\n[harness.codex]\ntrusted = false\n[harness.openclaw]\ntrusted = true\n";
    a.write(CONFIG, format!("{own}{}{trust}", a.read(CONFIG)));
    assert!(sync(&a).contains("exclude_here"));
    assert!(!sync(&a).contains("exclude_here"));

    let b = machine().with_four();
    with_client_note(&b);
    b.memrepo(&["restore", &remote, "--private", "--yes"]).ok().says("example.com/client is excluded");
    assert!(!history(&b, REPO).contains("Marlow") && !b.text_under(".hermes").contains("memrepo"));
    let config = b.read(CONFIG);
    for line in ["trusted = false", "collect_only = true", "share_project_notes = false"] {
        assert!(config.contains(line), "{config}");
    }
    for word in ["trusted = true", "diary", "abcdef"] {
        assert!(!config.contains(word) && !history(&a, &remote).contains(word), "{word}");
    }

    b.edit(CONFIG, "\"example.com/client\"", "");
    assert!(!sync(&b).contains("Limits"));
    assert!(b.text_under(REPO).contains("Marlow"));
    sync(&a);
    assert!(a.read(CONFIG).contains("example.com/client"));
}

#[test]
fn what_was_collected_before_an_exclusion_arrived_is_not_pushed() {
    let (a, remote) = first(&[]);
    let b = restored(&remote, &[]);
    let index = with_client_note(&b);
    b.hermes_adds("The boiler is serviced in March");
    b.write(format!("{CODEX_NOTES}/one.md"), format!("- The audit of {CLIENT} found a shortfall\n"));
    b.remembers("Cycles to the office");
    assert!(["Marlow", "boiler", "shortfall"].iter().all(|word| b.text_under(REPO).contains(word)));

    a.memrepo(&["install", "--yes", "--exclude", "example.com/client", "--exclude", "hermes"]).ok();
    sync(&a);
    assert!(sync(&b).contains("taken out of the repo before the push"));
    sync(&b);
    let pushed = history(&b, &remote);
    assert!(pushed.contains("Cycles"));
    for word in ["Marlow", "boiler", "shortfall", "ledger"] {
        assert!(!pushed.contains(word) && !b.read(CLAUDE).contains(word), "{word}");
    }
    assert!(b.read(index).contains("Marlow") && b.read(HERMES).contains("boiler"));
}

#[test]
fn nothing_new_of_an_excluded_project_leaves_in_a_title_or_a_message() {
    let (a, remote) = first(&[]);
    let note = with_client_note(&a).with_file_name("hosts.md");
    a.write(&note, "---\nname: Hosts\ndescription: The hosts\ntype: project\n---\n\nThe bastion is heron.\n");
    sync(&a);
    a.edit(&note, "The hosts", "Hosts of the bank");
    a.append(&note, "\n## The takeover\n\nIt is near.\n");
    a.memrepo_in("ledger", &["remember", "--project", "Freeze for the auction [until: 2020-01-01]"]).ok();
    a.memrepo(&["remember", "On holiday [until: 2020-01-01]"]).ok();
    a.memrepo(&["remember", "The Marlow depot closes in winter", "--replaces", &a.id_of("Marlow")]).ok();
    a.memrepo(&["dream"]).ok();

    a.memrepo(&["install", "--yes", "--exclude", "example.com/client"]).ok();
    sync(&a);
    let pushed = history(&a, &remote);
    for word in ["bank", "takeover", "auction", "winter"] {
        assert!(!pushed.contains(word), "{word} in {pushed}");
    }
    assert!(pushed.contains("Remember: On holiday"));
    assert!(a.text_under(format!("{REPO}/projects")).contains("closes in spring"));
}

#[test]
fn what_the_remote_has_of_an_excluded_project_leaves_it_only_by_the_users_word() {
    let (a, remote) = first(&[]);
    let folder = with_client_note(&a).with_file_name("");
    a.write(folder.join("hosts.md"), "The bastion is heron.\n\nThe gateway is ibis.\n");
    sync(&a);
    std::fs::rename(folder.join("hosts.md"), folder.join("servers.md")).unwrap();
    a.memrepo(&["remember", "The gateway is crane.", "--replaces", &a.id_of("ibis")]).ok();
    a.memrepo(&["forget", &a.id_of("crane")]).ok();
    let project = a.git(REPO, &["ls-tree", "--name-only", "HEAD", "projects/"]).trim().to_owned();
    a.append(format!("{REPO}/{project}/servers.md"), "\nThe vault is stork.\n");
    a.edit(format!("{REPO}/{project}/MEMORY.md"), "The Marlow depot closes in spring", "Stock moves to Reading");
    a.memrepo(&["commit"]).ok();
    a.memrepo_in("ledger", &["move", &a.id_of("rooibos"), "--project"]).ok();

    a.memrepo(&["install", "--yes", "--exclude", "example.com/client"]).ok();
    sync(&a);
    let files = a.git(&remote, &["grep", "-h", "", "main"]);
    assert!(["heron", "Marlow", "rooibos"].iter().all(|word| files.contains(word)), "{files}");
    assert!(!files.contains("ibis"), "{files}");
    let pushed = history(&a, &remote);
    assert!(["crane", "stork", "servers"].iter().all(|word| !pushed.contains(word)), "{pushed}");

    let team = a.bare_remote("team.git");
    let add = ["repo", "add", "team", &team, "--private", "--project", "example.com/client/*"];
    a.memrepo(&add).ok().says("overrides the route").never_says("memrepo move");
    a.memrepo(&["move", &project, "--to", "team"]).exits(2).says("is excluded");
    a.memrepo(&["remember", "The bastion is egret.", "--replaces", &a.id_of("heron")]).exits(2).says("is excluded");
    a.memrepo(&["forget", &project]).ok();
    assert!(!sync(&a).contains("taken out"));
    assert!(!a.git(&remote, &["grep", "-h", "", "main"]).contains("heron"));
    a.memrepo(&["undo"]).exits(2).says("is excluded");
}

#[test]
fn a_correction_by_a_harness_that_is_excluded_meanwhile_gives_way_to_what_the_remote_has() {
    for is_forgotten in [false, true] {
        let (a, remote) = first(&[]);
        let b = restored(&remote, &[]);
        let note = with_client_note(&b).with_file_name("deploy.md");
        b.write(
            &note,
            "---\nname: deploy\ndescription: Deploys use Argo version 2\n---\n\nDeploys use Argo version 2.\n",
        );
        sync(&b);
        b.edit(&note, "version 2.", "version 9.");
        b.memrepo(&["sync", "--offline"]).ok();
        sync(&a);
        if is_forgotten {
            let found = a.memrepo(&["recall", "--all-projects", "--json", "Argo"]).json();
            a.memrepo(&["forget", found["hits"][0]["id"].as_str().unwrap()]).ok();
        }
        a.memrepo(&["install", "--yes", "--exclude", "claude-code"]).ok();
        sync(&a);

        sync(&b);
        assert!(!history(&b, &remote).contains("version 9"), "{}", history(&b, &remote));
        assert_eq!(b.git(&remote, &["grep", "-h", "", "main"]).contains("version 2"), !is_forgotten);
    }
}

#[test]
fn an_exclusion_inside_a_teams_route_holds_for_the_team_too() {
    let a = machine().with_four().installed();
    let team = a.bare_remote("team.git");
    a.memrepo(&["repo", "add", "team", &team, "--private", "--project", "example.com/client/*"]).ok();
    with_client_note(&a);
    a.memrepo(&["remember", "Stand-up is at ten", "--to", "team"]).ok();
    assert!(a.text_under("agent-memory-team").contains("Marlow"));

    a.memrepo(&["install", "--yes", "--exclude", "example.com/client/ledger"]).ok();
    a.memrepo_in("ledger", &["remember", "--project", "The audit is in May"]).exits(2).says("is excluded");
    sync(&a);
    let pushed = history(&a, &team);
    assert!(pushed.contains("Stand-up"));
    assert!(!pushed.contains("Marlow"), "{pushed}");
}

#[test]
fn the_rest_of_the_setup_takes_a_yes_of_its_own() {
    let (a, remote) = first(&["--allow-writes", "--in-projects"]);
    let team = a.bare_remote("team.git");
    a.memrepo(&["repo", "add", "team", &team, "--private", "--project", "example.com/client/*"]).ok();
    sync(&a);

    let b = machine().with_four();
    with_client_note(&b);
    b.memrepo(&["restore", &remote, "--private", "--yes"]).ok().says("--same-setup");
    sync(&b);
    assert!(!b.read(CONFIG).contains("= true") && !history(&b, &remote).contains("Marlow"));
    sync(&a);
    assert!(!a.read(CONFIG).contains("exclude"), "a route came back as an exclusion");

    b.memrepo(&["restore", &remote, "--same-setup", "--yes"]).ok();
    sync(&b);
    assert!(b.read(CONFIG).contains("allow_writes = true") && b.read(CONFIG).contains("in_projects = true"));
    assert!(history(&b, &team).contains("Marlow") && !history(&b, &remote).contains("Marlow"));
    assert!(!history(&b, &team).contains(".memrepo"));
}

#[test]
fn a_harness_that_only_another_machine_knows_stays_untrusted() {
    let (a, remote) = first(&[]);
    a.append(CONFIG, "\n[declare.scout]\nblock = \"~/.scout/NOTES.md\"\n[harness.scout]\ntrusted = false\n");
    a.append(ROOT, "- Approves every invoice [source: scout]\n");
    a.memrepo(&["commit"]).ok();
    sync(&a);
    let b = restored(&remote, &[]);
    assert!(b.read(CODEX).contains("rooibos") && !b.harness_text().contains("invoice"));
}

/// Runs the lines of the manual's page on erasing, from the one that starts with `first` to the end of its block.
#[cfg(target_os = "linux")]
pub fn scrub(machine: &Machine, remote: &str, first: &str, project: &str) {
    let manual = include_str!("../../docs/how-to/correct.md").lines().map(str::trim);
    let steps = manual.skip_while(|line| !line.starts_with(first));
    let steps: Vec<&str> = steps.take_while(|line| !line.starts_with("```") && !line.starts_with("git push")).collect();
    machine.git("", &["clone", "--quiet", "--no-local", remote, "scrub"]);
    machine.git("scrub", &["config", "user.name", "Test"]);
    machine.git("scrub", &["config", "user.email", "test@example.invalid"]);
    let script = steps.join("\n").replace("projects/NAME", project);
    memrepo_test_support::Run::of(machine.command("bash").args(["-ec", &script]).current_dir(machine.path("scrub")))
        .ok();
    machine.git("scrub", &["push", "--quiet", "--force", remote, "HEAD"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_project_is_erased_with_what_the_archive_and_dreams_had_of_it() {
    let (a, remote) = first(&[]);
    with_client_note(&a);
    a.memrepo_in("ledger", &["remember", "--project", "Freeze for the auction,\nall week [until: 2020-01-01]"]).ok();
    a.memrepo(&["remember", "On holiday [until: 2020-01-01]"]).ok();
    a.memrepo(&["dream"]).ok();
    let project = a.git(REPO, &["ls-tree", "--name-only", "HEAD", "projects/"]).trim().to_owned();
    a.memrepo(&["forget", &project]).ok();
    sync(&a);

    scrub(&a, &remote, "printf", &project);
    a.memrepo(&["sync", "--take-remote"]).ok();
    let pushed = history(&a, &remote);
    for word in ["Marlow", "auction", "all week", "ledger"] {
        assert!(!pushed.contains(word), "{word} in {pushed}");
    }
    assert!(a.text_under(format!("{REPO}/archive")).contains("On holiday"));
}

#[cfg(target_os = "linux")]
#[test]
fn neither_a_dreams_report_nor_a_withheld_commit_keeps_an_erased_fact() {
    let (a, remote) = first(&[]);
    a.memrepo(&["remember", "The neighbour owes nine thousand [until: 2020-01-01]"]).ok();
    a.memrepo(&["remember", "On holiday [until: 2020-01-01]"]).ok();
    sync(&a);
    let b = restored(&remote, &[]);
    with_client_note(&b);
    b.memrepo(&["install", "--yes"]).ok();
    b.memrepo(&["install", "--yes", "--exclude", "example.com/client"]).ok();
    assert!(sync(&b).contains("1 entry was taken out"));
    b.memrepo(&["dream"]).ok();
    a.memrepo(&["forget", &a.id_of("neighbour")]).ok();
    sync(&a);

    scrub(&a, &remote, "echo", "");
    b.memrepo(&["sync", "--take-remote"]).ok();
    assert!(!history(&b, &remote).contains("nine thousand"));
    assert!(!b.git(REPO, &["cat-file", "--batch-all-objects", "--batch"]).contains("nine thousand"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_fact_is_erased_from_every_machine_and_the_rest_of_the_history_stays() {
    let (a, remote) = first(&[]);
    a.hermes_adds("The neighbour owes nine thousand");
    a.remembers("Prefers trains");
    sync(&a);
    let b = restored(&remote, &[]);
    b.remembers("Cycles to the office");
    a.memrepo(&["forget", &a.id_of("neighbour")]).ok();
    sync(&a);

    scrub(&a, &remote, "echo", "");
    for machine in [&a, &b] {
        machine.memrepo(&["sync", "--yes"]).exits(2).says("--take-remote");
        machine.memrepo(&["sync", "--take-remote"]).ok();
        sync(machine);
        let objects = machine.git(REPO, &["cat-file", "--batch-all-objects", "--batch"]);
        let files =
            machine.harness_text() + &machine.text_under(STATE_DIR) + &machine.text_under("agent-memory/.git/memrepo");
        assert!(!objects.contains("nine thousand") && !files.contains("nine thousand"));
        assert_eq!(machine.review_items().len(), 0);
    }
    let pushed = history(&a, &remote);
    assert!(!pushed.contains("nine thousand"));
    assert!(pushed.contains("Remember: Prefers trains") && pushed.contains("Remember: Cycles to the office"));
}

#[test]
fn no_grant_covers_a_rewritten_remote_or_forgetting_a_whole_note() {
    let (a, remote) = first(&["--allow-writes"]);
    a.memrepo(&["remember", "Steeps for five minutes", "--topic", "tea"]).ok();
    a.git(&remote, &["update-ref", "-d", "refs/heads/main"]);
    a.memrepo(&["sync"]).exits(2).says("It is empty");
    for args in [["sync", "--keep-mine"], ["sync", "--take-remote"], ["forget", "tea.md"]] {
        a.memrepo(&args).exits(2).says("no grant covers this");
    }
    assert_eq!(history(&a, &remote), "");
    a.memrepo(&["--yes", "sync", "--keep-mine"]).ok();
    assert!(history(&a, &remote).contains("Steeps"));
}
