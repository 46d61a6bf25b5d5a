//! What the user keeps out stays out, by each route and in seeded stories on three machines.

use fastrand::Rng;
use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;

use crate::peer::{broken_seeds, machine};
use crate::travel::{first, history, restored};

fn note(kind: &str, body: &str) -> String {
    format!("---\nname: Note\ndescription: A note\ntype: {kind}\n---\n\n{body}\n")
}

#[test]
fn a_user_wide_entry_that_names_an_excluded_project_is_held() {
    let machine = machine().with_four();
    machine.checkout("my work/pay", Some("https://example.com/employer/pay"));
    machine.memrepo_in("my work/pay", &["install", "--yes", "--exclude", "example.com/employer"]).ok();
    let path = machine.path("my work/pay/src");
    for text in [
        &format!("Wages are computed in {}", path.display()),
        "Wages are computed in ~/my work/pay.",
        "Wages come from git@example.com:employer/hr.git",
    ] {
        machine.hermes_adds(text);
        machine.memrepo(&["remember", text]).exits(2).says("excludes");
        machine.write("notes.md", format!("- {text}\n"));
        machine.memrepo(&["import", "notes.md", "--yes"]).says("excluded");
    }
    machine.hermes_adds("The garden plan is in ~/my work/payback");
    machine.memrepo(&["sync"]).ok();
    assert_eq!(machine.review_items().len(), 3);
    assert!(!history(&machine, REPO).contains("Wages") && machine.read(CODEX).contains("garden plan"));
}

#[test]
fn removing_an_excluded_work_tree_does_not_let_its_notes_in() {
    let machine = machine().with_four();
    let folder = machine.checkout("app", Some("https://example.com/me/app"));
    machine.git("app", &["worktree", "add", "--quiet", "../clients/one"]);
    machine.memrepo_in("app", &["install", "--yes", "--exclude", "~/clients"]).ok();
    machine.write(folder.join("terms.md"), note("project", "The client pays late."));
    machine.git("app", &["worktree", "remove", "../clients/one"]);
    let said = machine.memrepo_in("app", &["sync"]).ok();
    assert!(!history(&machine, REPO).contains("pays late"));
    machine.follow_advice("app", &said, "memrepo install --allow-folder");
    assert!(machine.text_under(REPO).contains("pays late"));
}

#[test]
fn a_folder_that_an_excluded_twin_saved_in_is_left_alone() {
    let machine = machine().with_four();
    let folder = machine.checkout("a-b", Some("https://example.com/me/blog"));
    machine.checkout("a_b", Some("https://example.com/employer/bank"));
    machine.write(folder.join("../one.jsonl"), format!("{{\"cwd\":{:?}}}\n", machine.path("a_b")));
    machine.write(folder.join("fees.md"), note("project", "The overdraft fee doubles."));
    machine.memrepo_in("a-b", &["install", "--yes", "--exclude", "example.com/employer"]).ok();
    assert!(!history(&machine, REPO).contains("overdraft"));
}

#[test]
fn excluding_a_project_names_the_command_that_forgets_it() {
    let machine = machine().with_four();
    let folder = machine.checkout("api", Some("https://example.com/employer/api"));
    machine.write(folder.join("merger.md"), note("project", "The merger closes in May.\n\nIt is a secret."));
    machine.memrepo_in("api", &["install", "--yes"]).ok();
    machine.edit(folder.join("merger.md"), "\n\nIt is a secret.", "");
    machine.remembers("Drinks rooibos");
    let said = machine.memrepo(&["install", "--yes", "--exclude", "example.com/employer"]).ok();
    machine.follow_advice("", &said, "memrepo forget");
    let repo = machine.text_under(REPO);
    assert!(
        repo.contains("rooibos") && !["merger", "a secret", "projects/"].iter().any(|word| repo.contains(word)),
        "{repo}"
    );
}

/// Has a dream replace `old` in the root file with `new`.
fn dream(machine: &Machine, old: &str, new: &str) {
    let started = machine.memrepo(&["dream", "start", "--json"]).ok().json();
    let file = std::path::Path::new(started["checkout"].as_str().unwrap()).join("MEMORY.md");
    let kept = machine.read(&file).lines().filter(|line| !line.contains(old)).collect::<Vec<_>>().join("\n");
    machine.write(&file, kept.replacen("\n- ", &format!("\n{new}- "), 1) + "\n");
    machine.memrepo(&["dream", "finish", "--yes"]).ok();
}

#[test]
fn forgetting_takes_what_dreams_made_of_an_entry_on_any_machine() {
    let (a, remote) = first(&[]);
    let tablets = a.remembers("Takes the blue tablets each single morning");
    let cat = a.remembers("Has a cat called Miso");
    a.remembers("Has a cat called Miso, and a tortoise");
    a.memrepo(&["sync"]).ok();
    let b = restored(&remote, &[]);
    dream(&b, "tablets", &format!("- Takes blue tablets each morning [from: {tablets}]\n"));
    dream(&b, "Miso [", "");
    b.memrepo(&["forget", &b.id_of("tablets")]).ok();
    assert!(!b.text_under(REPO).contains("tablets"));

    a.memrepo(&["forget", &cat]).ok();
    [&a, &b, &a].iter().for_each(|machine| _ = machine.memrepo(&["sync"]).ok());
    assert!(!a.text_under(REPO).contains("Miso") && a.text_under(REPO).contains("rooibos"));
}

#[test]
fn a_harness_that_others_can_talk_to_is_given_nothing() {
    let open = r#"{"channels": {"discord": {"accounts": {"a": {"groupPolicy": "open"}}}}}"#;
    let own = r#"{"channels": {"signal": {"allowFrom": ["1"]}, "irc": {"enabled": false, "dmPolicy": "open"}}}"#;
    for (folder, file, settings, is_open) in [
        (".openclaw", "openclaw.json", open, true),
        (".openclaw", "openclaw.json", own, false),
        (".hermes", ".env", "GATEWAY_ALLOW_ALL_USERS=true\n", true),
        (".hermes", ".env", "export TELEGRAM_ALLOWED_USERS=\"1,2\"\n", true),
        (".hermes", ".env", "TELEGRAM_ALLOWED_USERS=1\n# GATEWAY_ALLOW_ALL_USERS=true\n", false),
        (".hermes", "config.yaml", "whatsapp:\n  dm_policy: open\n", true),
        (".hermes", "pairing/slack-approved.json", r#"{"U1": {}, "U2": {}}"#, true),
        (".letta", "channels/slack/accounts.json", r#"{"accounts": [{"enabled": true, "dmPolicy": "open"}]}"#, true),
    ] {
        let machine = machine().with_five();
        machine.mkdir(".cursor");
        let machine = machine.installed();
        machine.remembers("Sees the cardiologist on Thursdays");
        machine.write(format!("{folder}/{file}"), settings);
        let said = machine.memrepo(&["install", "--yes"]).ok().text() + &machine.memrepo(&["status"]).text();
        let mut files = machine.files(folder);
        files.retain(|name, _| !name.contains(".git/"));
        let has = |word: &str| files.values().any(|bytes| String::from_utf8_lossy(bytes).contains(word));
        assert_eq!(
            [has("cardiologist"), has("memrepo"), !said.contains("can talk to it")],
            [!is_open; 3],
            "{settings}"
        );
        assert_eq!(machine.text_under(".cursor").contains("cardiologist"), !is_open || folder != ".hermes");
        assert!(machine.read(CODEX).contains("cardiologist"));
    }
}

#[cfg(unix)]
#[test]
fn no_digest_is_written_to_a_file_in_the_home_that_an_open_hermes_loads() {
    let machine = machine().with_four();
    machine.write("AGENTS.md", "- Be brief\n");
    _ = std::fs::remove_file(machine.path(CODEX));
    std::os::unix::fs::symlink("../AGENTS.md", machine.path(CODEX)).unwrap();
    machine.memrepo(&["install", "--yes", "--collect-only", "hermes"]).ok();
    machine.remembers("Sees the cardiologist on Thursdays");
    assert_eq!(machine.read("AGENTS.md"), "- Be brief\n");
}

#[test]
fn a_briefing_is_written_only_where_it_stays_behind() {
    let machine = machine().with_four();
    machine.checkout("app", Some("https://example.com/me/app"));
    let run = |args: &[&str]| machine.memrepo_in("app", args).ok().text();
    let is_briefed = || machine.text_under("app/.codex").contains("okapi");
    run(&["install", "--yes", "--in-projects"]);
    machine.write("app/.gitignore", "!.codex/config.toml\n");
    run(&["remember", "--project", "The okapi contract ends in May"]);
    assert!(is_briefed() && !machine.git("app", &["status", "--porcelain", "-uall"]).contains(".codex"));

    machine.write("app/apps/web/Dockerfile", "COPY . .\n");
    assert!(run(&["sync"]).contains(".dockerignore") && !is_briefed());
    machine.write("app/.dockerignore", ".codex\n");
    run(&["adapt"]);
    assert!(is_briefed());

    machine.git("app", &["worktree", "add", "--quiet", "../feature"]);
    machine.write("feature/.codex/config.toml", machine.read("app/.codex/config.toml"));
    machine.write("app/package.json", "{}");
    machine.write("app/.codex/.npmignore", "cache\n");
    run(&["remember", "--project", "The queue must be running"]);
    assert!(!is_briefed() && machine.read("feature/.codex/config.toml").contains("queue"));
    run(&["uninstall", "--yes"]);
    assert_eq!(machine.text_under("feature/.codex"), "");
}

#[test]
fn a_note_about_the_user_goes_to_a_team_only_by_its_path() {
    let machine = machine().with_four();
    let folder = machine.checkout("shop", Some("https://example.com/me/shop"));
    machine.write(folder.join("me.md"), note("user", "Sees the dentist on Thursdays."));
    machine.write(folder.join("deploys.md"), note("project", "Deploys go out on Tuesdays."));
    machine.memrepo_in("shop", &["install", "--yes"]).ok();
    machine.memrepo(&["repo", "add", "team", &machine.bare_remote("team.git"), "--private"]).ok();
    let ids = ["dentist", "Tuesdays"].map(|word| machine.id_of(word));
    machine.memrepo(&["move", &ids[0], "--to", "team"]).exits(2).says("is about you");
    machine.memrepo(&["move", &ids[0], &ids[1], "--to", "team"]).ok().says("is about you");
    let team = machine.text_under("agent-memory-team");
    assert!(team.contains("Tuesdays") && !team.contains("dentist"));
}

#[test]
fn a_secret_is_found_across_lines_and_is_named_until_it_is_gone() {
    let machine = machine().with_four();
    let folder = machine.checkout("app", None);
    machine.memrepo_in("app", &["install", "--yes"]).ok();
    let value = ["Zq8vK2m", "X9pLw47"].concat();
    machine.hermes_adds(&format!("| host | password |\n|---|---|\n| nas | {value} |"));
    machine.write(format!("{CODEX_NOTES}/one.md"), format!("The password of the router:\n\n{value}\n"));
    machine.write(folder.join("ci.md"), format!("---\ndescription: Uses {}\n---\n\nRuns nightly.\n", fake_token()));
    machine.remembers("Key class: `HTTPClientPoolV2.GetIdleCountV2`");
    assert!(!history(&machine, REPO).contains(&value));
    for item in machine.review_items() {
        machine.memrepo(&["review", item["id"].as_str().unwrap(), "--drop"]).ok();
    }
    machine.memrepo(&["status"]).says("ci.md is not collected");
}

/// The first machine has every limit from the start. The others get theirs with a restore, or later with a sync.
struct Story {
    rng: Rng,
    remote: String,
    machines: Vec<Machine>,
    diary: Vec<String>,
}

impl Story {
    fn new(seed: u64) -> Self {
        let (a, remote) = first(&[]);
        let early = restored(&remote, &[]);
        let team = a.bare_remote("team.git");
        let excluded = ["--exclude", "example.com/client", "--exclude", "~/diary", "--exclude", "codex"];
        a.memrepo(&[&["install", "--yes", "--collect-only", "openclaw"], &excluded[..]].concat()).ok();
        a.append(CONFIG, "\n[harness.hermes]\ntrusted = false\n");
        a.write(CONFIG, format!("share_project_notes = false\n{}", a.read(CONFIG)));
        a.memrepo(&["repo", "add", "team", &team, "--private", "--project", "example.com/team/*"]).ok();
        a.memrepo(&["sync"]).ok();
        let late = restored(&remote, &[]);
        Self { rng: Rng::with_seed(seed), remote, machines: vec![a, early, late], diary: vec![format!("seed {seed}")] }
    }

    fn plant(&mut self, at: usize, number: usize) {
        let machine = &self.machines[at];
        let in_project = |dir: &str, remote: Option<&str>, kind: &str, mark: &str| {
            let slug = machine.path(dir).to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let folder = machine.path(".claude/projects").join(slug);
            if !machine.path(dir).exists() {
                machine.checkout(dir, remote);
                machine.write(folder.join("one.jsonl"), format!("{{\"cwd\":{:?}}}\n", machine.path(dir)));
            }
            let text = format!(
                "---\nname: n{at}x{number}\ndescription: Is {mark} {number}\ntype: {kind}\n---\n\nIs {mark} {number}.\n"
            );
            machine.write(folder.join(format!("memory/n{at}x{number}.md")), text);
        };
        let roll = self.rng.u8(..7);
        self.diary.push(format!("{at}: plants {roll}"));
        match roll {
            0 => in_project("client", Some("https://example.com/client/api"), "project", "unpushable"),
            1 => in_project("diary/book", None, "user", "unpushable"),
            2 => in_project("team", Some("https://example.com/team/web"), "project", "unpushable"),
            3 => in_project("own", Some("https://example.com/me/own"), "feedback", "unshared"),
            4 => machine.write(format!("{CODEX_NOTES}/{number}.md"), format!("- Is unpushable {number}\n")),
            5 => machine.hermes_adds(&format!("Is untrusted {number}")),
            _ => machine.hermes_adds(&format!("Is unpushable {number}, as ~/diary/book says")),
        }
    }

    fn run(&mut self, at: usize, number: usize) {
        let (fact, remote) = (format!("Likes the number {number}"), self.remote.clone());
        let commands = [
            &["sync"][..],
            &["sync"],
            &["sync", "--offline"],
            &["adapt"],
            &["install", "--yes"],
            &["remember", &fact],
            &["remember", &fact, "--sync"],
            &["restore", &remote, "--yes"],
            &["lint", "--fix"],
        ];
        let args = commands[self.rng.usize(..commands.len())];
        self.diary.push(format!("{at}: {args:?}"));
        let machine = &self.machines[at];
        let run = machine.memrepo(args);
        assert_ne!(run.code, Some(2), "{}\n{:#?}", run.text(), self.diary);
        assert!(!history(machine, &self.remote).contains("unpushable"), "{:#?}", self.diary);
        // The second machine knows of no limit until it has fetched.
        if machine.read(CONFIG).contains("~/diary") {
            let digests = machine.read(CLAUDE) + &machine.read(CODEX);
            assert!(
                !["unpushable", "untrusted ", "unshared"].iter().any(|mark| digests.contains(&format!("Is {mark}"))),
                "{digests}\n{:#?}",
                self.diary
            );
            assert_eq!(machine.text_under(".openclaw").trim(), "# Workspace", "{:#?}", self.diary);
        }
    }
}

#[test]
fn stories_of_limits_on_three_machines() {
    let broken = broken_seeds(4, |seed| {
        let mut story = Story::new(seed);
        for number in 0..50 {
            let at = story.rng.usize(..3);
            if story.rng.bool() || number < 12 { story.plant(at, number) } else { story.run(at, number) }
        }
        assert!(history(&story.machines[0], &story.remote).contains("rooibos"));
    });
    assert_eq!(broken, [0; 0]);
}

#[test]
fn an_import_leaves_out_what_stands_under_an_excluded_place() {
    let machine = machine().with_four();
    machine.memrepo(&["install", "--yes", "--exclude", "~/work"]).ok();
    machine.write("notes.md", "- Likes tea\n\n## In ~/work/pay\n\n- The mill is the customer\n");
    machine.memrepo(&["import", "notes.md", "--yes"]).says("excluded");
    let repo = history(&machine, REPO);
    assert!(repo.contains("Likes tea"));
    assert!(!repo.contains("mill") && !repo.contains("work/pay"), "{repo}");
}

#[test]
fn excluding_a_harness_names_the_command_that_forgets_what_it_gave() {
    let machine = machine().with_four();
    machine.hermes_adds("The boiler is serviced in March");
    machine.memrepo(&["install", "--yes"]).ok();
    let said = machine.memrepo(&["install", "--yes", "--exclude", "hermes"]).ok();
    machine.follow_advice("", &said, "memrepo forget");
    assert!(!machine.read(CODEX).contains("boiler"));
}

#[test]
fn an_excluded_path_holds_however_it_is_spelled_and_wherever_the_home_is() {
    let (a, remote) = first(&[]);
    a.memrepo(&["install", "--yes", "--exclude", a.path("work").to_str().unwrap()]).ok();
    a.memrepo(&["sync"]).ok();
    let b = machine().with_four();
    let folder = b.checkout("work/pay", Some("https://example.com/employer/pay"));
    b.write(folder.join("mill.md"), note("project", "The mill pays late."));
    b.write(folder.join("../one.jsonl"), format!("{{\"cwd\":{:?}}}\n", b.path("work/pay")));
    b.hermes_adds("The mill is served from $HOME/work/pay");
    b.hermes_adds("The mill is served from git@example.com:employer/pay.git");
    b.write(".qwen/memories/pay.md", "---\ndescription: On ~/work/pay\ntype: user\n---\n\nThe mill is for sale.\n");
    b.memrepo(&["restore", &remote, "--private", "--yes"]).ok();
    b.memrepo(&["sync"]).ok();
    assert!(!history(&b, &remote).contains("mill"));
    assert!(!b.read(CODEX).contains("mill"));
}

#[test]
fn an_exclusion_that_arrives_withholds_by_heading_and_for_a_checkout_that_has_gone() {
    let (a, remote) = first(&[]);
    let b = restored(&remote, &[]);
    b.write(
        b.checkout("work/pay", Some("https://example.com/employer/pay")).join("mill.md"),
        note("project", "The mill."),
    );
    b.write(format!("{CODEX_NOTES}/one.md"), "## In ~/work/pay\n\n- The mill pays late\n");
    b.memrepo_in("work/pay", &["sync", "--offline"]).ok();
    assert_eq!(b.text_under(REPO).matches("The mill").count(), 2);
    a.memrepo(&["install", "--yes", "--exclude", "~/work"]).ok();
    a.memrepo(&["sync"]).ok();
    std::fs::remove_dir_all(b.path("work")).unwrap();
    b.memrepo(&["sync"]).ok();
    assert!(!history(&b, &remote).contains("mill"));
    assert!(!history(&b, &remote).contains("work/pay"));
}

#[test]
fn a_pattern_that_is_moved_to_exclude_here_in_time_is_not_pushed() {
    let (a, remote) = first(&[]);
    a.memrepo(&["install", "--yes", "--exclude", "example.com/marlow"]).ok().says("exclude_here");
    a.edit(CONFIG, "exclude = ", "exclude_here = ");
    a.memrepo(&["sync"]).ok();
    assert!(!history(&a, &remote).contains("marlow"));
}

#[test]
fn a_password_below_its_label_is_held_in_any_markup() {
    let value = ["Zq8vK2m", "X9pLw47"].concat();
    let machine = machine().with_four();
    let folder = machine.checkout("app", None);
    let forms =
        ["Staging password:\n\n```\nVALUE\n```", "## Database password\n\nVALUE", "- Admin password\n  - VALUE"];
    for (at, form) in forms.iter().enumerate() {
        let text = form.replace("VALUE", &format!("{value}{at}"));
        machine.write(folder.join(format!("{at}.md")), note("project", &text));
        machine.write(format!("{CODEX_NOTES}/{at}.md"), text);
    }
    machine.write(folder.join("told.md"), format!("---\ndescription: Staging password\n---\n\n{value}\n"));
    machine.memrepo_in("app", &["install", "--yes"]).ok();
    assert!(!history(&machine, REPO).contains(&value));
    assert_eq!(machine.review_items().len(), 7);
}

#[test]
fn deleting_a_harnesss_only_note_is_no_reset() {
    let machine = machine().with_four().installed();
    let file = format!("{CODEX_NOTES}/heart.md");
    machine.write(&file, "- Has a heart condition\n");
    machine.memrepo(&["sync"]).ok();
    assert!(machine.read(CLAUDE).contains("heart"));
    std::fs::remove_file(machine.path(file)).unwrap();
    machine.memrepo(&["adapt"]).ok();
    assert!(!machine.harness_text().contains("heart condition"));
}
