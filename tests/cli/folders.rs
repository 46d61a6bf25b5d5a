//! The memory that Gemini CLI, Qwen Code and Kilo keep, beside Claude Code's.

use std::path::PathBuf;

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::*;
use serde_json::json;

use crate::peer::machine;

const SHOP: &str = "code/shop";
const NOTE: &str = "---\nname: deploys\ndescription: >-\n  When deploys\n  go out\nmetadata:\n  type: project\n---\n\nDeploys go out on Tuesdays.\n";
const INDEX: &str = "- Staging is reset every night\n\n## Ask @ops\n- [Deploys](deploys.md) — the weekly rhythm\n- [Café](café.md) — lunch\n";

/// Claude Code has two notes and an entry about the shop. Returns its folder too.
fn with_claudes_memory(harness_folder: &str) -> (Machine, PathBuf) {
    let machine = machine();
    machine.mkdir(harness_folder);
    let claude = machine.checkout(SHOP, Some("https://example.com/acme/shop"));
    machine.write(claude.join("deploys.md"), NOTE);
    machine.write(claude.join("café.md"), "# Lunch\n\nThe team eats at noon.\n");
    machine.write(claude.join("MEMORY.md"), INDEX);
    (machine, claude)
}

fn install(machine: &Machine) {
    machine.memrepo_in(SHOP, &["install", "--yes"]).ok();
}

/// Syncs, and checks that this settles everything with no question and no warning.
#[track_caller]
fn sync(machine: &Machine) {
    assert_eq!(machine.memrepo(&["sync"]).ok().stderr, "");
    let settled = machine.git(REPO, &["rev-parse", "HEAD"]);
    machine.memrepo(&["adapt", "--check"]).ok();
    machine.memrepo(&["sync"]).ok();
    assert_eq!(machine.git(REPO, &["rev-parse", "HEAD"]), settled);
    assert_eq!(machine.review_items(), [] as [serde_json::Value; 0]);
}

fn gemini_started_in(machine: &Machine, dir: &str, name: &str) -> PathBuf {
    machine.write(format!(".gemini/tmp/{name}/.project_root"), machine.mkdir(dir).to_str().unwrap());
    machine.path(format!(".gemini/tmp/{name}/memory"))
}

fn qwen_folder(machine: &Machine, tree: &str) -> PathBuf {
    let slug = machine.path(tree).to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    machine.path(".qwen/projects").join(if cfg!(windows) { slug.to_lowercase() } else { slug }).join("memory")
}

fn qwen_note(name: &str, kind: &str, description: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\ntype: {kind}\n---\n\n{body}\n")
}

#[test]
fn gemini_gets_a_folder_in_advance_which_goes_again() {
    let (machine, claude) = with_claudes_memory(".gemini");
    machine.checkout("code/empty", None);
    install(&machine);
    machine.memrepo_in("code/empty", &["sync"]).ok();
    let files = machine.files(".gemini/tmp");
    let name = files.keys().next().unwrap().split(['/', '\\']).next().unwrap();
    assert_eq!(files.len(), 4, "{:?}", files.keys());
    assert_eq!(PathBuf::from(machine.read(format!(".gemini/tmp/{name}/.project_root"))), machine.path(SHOP));
    assert_eq!(machine.read(format!(".gemini/tmp/{name}/memory/MEMORY.md")), INDEX.replace('@', "\\@"));
    sync(&machine);
    assert_eq!(machine.read(claude.join("MEMORY.md")), INDEX);
    machine.memrepo(&["uninstall"]).ok();
    assert!(std::fs::read_dir(machine.path(".gemini")).unwrap().next().is_none());
}

#[test]
fn every_folder_that_gemini_was_started_in_shares_the_projects_memory() {
    let (machine, claude) = with_claudes_memory(".gemini");
    let (top, below) = (gemini_started_in(&machine, SHOP, "shop"), gemini_started_in(&machine, "code/shop/web", "web"));
    machine.write(below.join("MEMORY.md"), "- The dev server runs on port 5173\n- Ports are explained in `ports.md`\n");
    machine.write(below.join("ports.md"), "Port 5173 is taken by the proxy on Fridays.\n");
    machine.write(below.join("skills/draft/SKILL.md"), "An unapproved draft\n");
    machine.memrepo(&["install", "--yes"]).ok();
    sync(&machine);
    assert_eq!(machine.files(".gemini/tmp").keys().filter(|file| file.ends_with("MEMORY.md")).count(), 2);
    for folder in [&claude, &top, &below] {
        let index = machine.read(folder.join("MEMORY.md"));
        assert!(index.matches("port 5173").count() == 1 && index.contains("(deploys.md)"), "{index}");
        assert_eq!(machine.read(folder.join("ports.md")), "Port 5173 is taken by the proxy on Fridays.\n");
    }
    assert!(!machine.text_under(REPO).contains("unapproved"));

    machine.edit(below.join("MEMORY.md"), "- The dev server runs on port 5173\n", "");
    sync(&machine);
    for folder in [&claude, &top, &below] {
        assert!(!machine.read(folder.join("MEMORY.md")).contains("dev server"));
    }
}

#[test]
fn geminis_earlier_project_file_is_never_hidden() {
    let (machine, claude) = with_claudes_memory(".gemini");
    let folder = gemini_started_in(&machine, SHOP, "shop");
    let own = "- The linter runs before every push\n";
    machine.write(folder.join("GEMINI.md"), own);
    install(&machine);
    assert!(!folder.join("MEMORY.md").exists() && machine.read(folder.join("GEMINI.md")).contains("(deploys.md)"));

    machine.write(folder.join("MEMORY.md"), "- Fixtures are rebuilt by a script\n");
    sync(&machine);
    assert_eq!(machine.read(folder.join("GEMINI.md")), own);
    for index in [machine.read(folder.join("MEMORY.md")), machine.read(claude.join("MEMORY.md"))] {
        assert!(["linter", "Fixtures", "Staging"].iter().all(|word| index.matches(word).count() == 1), "{index}");
    }
    assert!(!claude.join("GEMINI.md").exists());
}

#[test]
fn geminis_user_file_is_about_the_user_but_for_its_role_and_imports() {
    let machine = machine().with_four();
    let own =
        "@./style.md\n\nYou are a terse reviewer.\n\n## Gemini Added Memories\n- Lives in Porto and works remotely\n";
    machine.write(".gemini/GEMINI.md", own);
    let machine = machine.installed();
    let digest = machine.read(CODEX);
    assert!(digest.contains("### About the user\n\n#### Gemini Added Memories\n- Lives in Porto"), "{digest}");
    assert!(!digest.contains("terse") && !machine.text_under(REPO).contains("style.md"));
    assert_eq!(machine.read(".gemini/GEMINI.md").matches("Porto").count(), 1);
    machine.memrepo(&["remember", "Lives in Braga and works remotely", "--replaces", &machine.id_of("Porto")]).ok();
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(".gemini/GEMINI.md"), own.replace("Porto", "Braga"));
}

#[test]
fn qwen_is_given_notes_that_it_can_list_and_its_new_index_changes_nothing() {
    let (machine, claude) = with_claudes_memory(".qwen");
    let folder = qwen_folder(&machine, SHOP);
    install(&machine);
    assert_eq!(
        machine.read(folder.join("deploys.md")),
        qwen_note("deploys", "project", "When deploys go out", "Deploys go out on Tuesdays.")
    );
    assert_eq!(
        machine.read(folder.join("café.md")),
        qwen_note("Lunch", "project", "The team eats at noon.", "# Lunch\n\nThe team eats at noon.")
    );
    assert!(
        machine
            .read(folder.join("pinned/memrepo-facts.md"))
            .contains("description: \"Staging is reset every night\"\ntype: project\n")
    );
    let (repo, given) = (machine.files(REPO), machine.files(&claude));
    machine.write(
        folder.join("MEMORY.md"),
        "- [Lunch](caf%C3%A9.md) — The team eats at noon.\n- [deploys](deploys.md) — When deploys go out\n\
        - [Facts about this project](pinned/memrepo-facts.md) — \"Staging is reset every night\"\n\n\
        > WARNING: MEMORY.md is too large; only part of it was written.",
    );
    sync(&machine);
    assert_eq!((machine.files(REPO), machine.files(&claude)), (repo, given));
    let index = machine.read(folder.join("MEMORY.md"));
    assert!(index.contains("- Staging is reset every night") && index.matches("](").count() == 2, "{index}");

    std::fs::remove_file(machine.path(LEDGER)).unwrap();
    machine.memrepo_in(SHOP, &["forget", &machine.id_of("Staging")]).ok();
    assert!(!machine.text_under(".qwen").contains("Staging"));
}

#[test]
fn qwens_own_notes_reach_claude_code_without_what_we_made_up() {
    let (machine, claude) = with_claudes_memory(".qwen");
    let folder = qwen_folder(&machine, SHOP);
    install(&machine);
    let own = qwen_note("small commits", "feedback", "Wants small commits", "Keep each commit to one change.");
    machine.write(folder.join("feedback/commits.md"), &own);
    machine.append(folder.join("café.md"), "\nFridays are for pizza.\n");
    machine.write(folder.join("MEMORY.md"), "- [small commits](feedback/commits.md) — Wants small commits");
    machine.memrepo_in(SHOP, &["recall", "pizza"]).ok().says("Fridays");
    sync(&machine);
    assert!(machine.read(claude.join("feedback/commits.md")).contains("metadata:\n  type: feedback\n"));
    assert!(
        machine.read(claude.join("MEMORY.md")).contains("- [small commits](feedback/commits.md) — Wants small commits")
    );
    assert_eq!(machine.read(claude.join("café.md")), "# Lunch\n\nThe team eats at noon.\n\nFridays are for pizza.\n");
    assert!(machine.read(CLAUDE).contains("Wants small commits (said in shop)"));

    machine.append(folder.join("pinned/memrepo-facts.md"), "- Added by hand\n");
    machine.memrepo(&["sync"]).ok().says("memrepo-facts.md is generated");
    std::fs::remove_file(folder.join("pinned/memrepo-facts.md")).unwrap();
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.files(&folder).len(), 3, "{:?}", machine.files(&folder).keys());
    assert_eq!(machine.read(folder.join("feedback/commits.md")), own);
    assert!(!machine.read(folder.join("MEMORY.md")).contains("deploys"));
}

#[test]
fn qwens_projects_are_found_from_its_conversations_and_its_work_trees_are_served() {
    let machine = machine();
    machine.checkout(SHOP, None);
    machine.git(SHOP, &["worktree", "add", "-q", "../shop-fix"]);
    let (main, tree) = (qwen_folder(&machine, SHOP), qwen_folder(&machine, "code/shop-fix"));
    machine.write(
        tree.join("project/cache.md"),
        qwen_note("cache", "project", "The cache", "The cache lives for an hour."),
    );
    let start = json!({"cwd": machine.mkdir("code/shop-fix/src")}).to_string();
    machine.write(qwen_folder(&machine, "code/shop-fix/src").with_file_name("chats/one.jsonl"), start);
    machine.write(qwen_folder(&machine, "gone").join("MEMORY.md"), "");
    let machine = machine.installed();
    assert!(machine.read(main.join("project/cache.md")).contains("for an hour"));
    machine.memrepo(&["status"]).ok().never_says("gone");
}

#[test]
fn a_fact_that_is_forgotten_or_corrected_leaves_qwens_user_note_and_its_index() {
    let machine = machine().with_four();
    let note = |name: &str| format!(".qwen/memories/user/{name}.md");
    machine.write(
        note("home"),
        qwen_note("home", "user", "Is based in Porto", "Lives in Porto with two cats.\n\nCycles to work every day."),
    );
    machine.write(note("diet"), qwen_note("diet", "user", "Is a vegetarian", "Has eaten no meat for years."));
    machine.write(
        ".qwen/memories/MEMORY.md",
        "- [home](user/home.md) — Is based in Porto\n- [diet](user/diet.md) — Is a vegetarian",
    );
    let machine = machine.installed();
    assert!(
        machine.read(CODEX).contains("### About the user\n\n#### diet\n- Has eaten no meat"),
        "{}",
        machine.read(CODEX)
    );
    machine.memrepo(&["forget", &machine.id_of("no meat")]).ok();
    machine.memrepo(&["remember", "Lives in Braga with two cats.", "--replaces", &machine.id_of("Porto")]).ok();
    sync(&machine);
    assert_eq!(
        machine.read(".qwen/memories/MEMORY.md").trim_end(),
        "- [home](user/home.md) — Lives in Braga with two cats."
    );
    let body = "Lives in Braga with two cats.\n\nCycles to work every day.";
    assert_eq!(machine.read(note("home")), qwen_note("home", "user", "Lives in Braga with two cats.", body));
    assert!(!machine.path(note("diet")).exists());
}

#[test]
fn kilos_project_files_are_collected_without_keys_and_never_written() {
    let (machine, claude) = with_claudes_memory(".config/kilo");
    let folder = machine.path(".local/share/kilo/memory/shop-0123456789ab");
    machine.write(folder.join("manifest.json"), json!({"canonical": machine.path(SHOP)}).to_string());
    machine.write(
        folder.join("project.md"),
        "# Project Memory\n\n## Facts\n- queue :: The queue holds at most five jobs\n\n## Decisions\n",
    );
    machine.write(folder.join("environment.md"), "# Environment Memory\n\n## Tooling\n- node_version :: 24\n");
    machine.write(folder.join("sessions/one.md"), "A summary of a conversation\n");
    let before = machine.files(&folder);
    machine.memrepo(&["install", "--yes"]).ok();
    sync(&machine);
    let index = machine.read(claude.join("MEMORY.md"));
    assert!(
        index.contains("- The queue holds at most five jobs\n") && index.contains("- node version: 24\n"),
        "{index}"
    );
    assert!(!machine.text_under(REPO).contains("summary of") && !index.contains("Decisions"));
    assert_eq!(machine.files(&folder), before);

    machine.write(
        folder.join("corrections.md"),
        "# Corrective Memory\n\n## Corrections\n- pkg :: Use pnpm here and never npm\n",
    );
    machine.memrepo_in(SHOP, &["recall", "pnpm"]).ok().says("never npm");
    machine.edit(folder.join("project.md"), "five jobs", "nine jobs");
    sync(&machine);
    let index = machine.read(claude.join("MEMORY.md"));
    assert!(index.contains("nine jobs") && !index.contains("five jobs") && index.contains("pnpm"), "{index}");

    let before = machine.files(&folder);
    machine.memrepo_in(SHOP, &["forget", &machine.id_of("pnpm")]).ok().says("corrections.md:4 is a stale copy");
    machine.memrepo(&["uninstall"]).ok();
    assert!(machine.files(&folder) == before && !machine.read(claude.join("MEMORY.md")).contains("pnpm"));
}

#[test]
fn an_excluded_project_is_neither_read_nor_written_in_any_of_them() {
    let (machine, _) = with_claudes_memory(".config/kilo");
    machine
        .write(gemini_started_in(&machine, "code/shop/web", "web").join("MEMORY.md"), "- The client is called Heron\n");
    machine.write(
        qwen_folder(&machine, SHOP).join("project/a.md"),
        qwen_note("a", "project", "b", "The client is called Heron"),
    );
    let kilo = machine.path(".local/share/kilo/memory/shop-0123456789ab");
    machine.write(kilo.join("manifest.json"), json!({"canonical": machine.path(SHOP)}).to_string());
    machine.write(kilo.join("project.md"), "- client :: The client is called Heron\n");
    let before = [".gemini/tmp", ".qwen/projects"].map(|folder| machine.files(folder));
    machine.memrepo_in(SHOP, &["install", "--yes", "--exclude", "example.com/acme"]).ok();
    assert!(!machine.text_under(REPO).contains("Heron"));
    assert_eq!([".gemini/tmp", ".qwen/projects"].map(|folder| machine.files(folder)), before);
}

#[cfg(unix)]
#[test]
fn a_memory_folder_that_is_a_link_to_elsewhere_waits_for_consent() {
    let (machine, _) = with_claudes_memory(".gemini");
    install(&machine);
    machine.write("Documents/diary.md", "Dear diary, today was private.\n");
    let folder = gemini_started_in(&machine, SHOP, "shop");
    std::os::unix::fs::symlink(machine.path("Documents"), folder).unwrap();
    machine.memrepo(&["sync"]).ok().says("Documents");
    assert!(!machine.text_under(REPO).contains("diary") && machine.files("Documents").len() == 1);
}

#[test]
fn a_projects_first_memory_reaches_the_other_folders_in_the_command_that_collects_it() {
    let machine = machine();
    machine.mkdir(".claude");
    let claude = machine.checkout(SHOP, None);
    let gemini = gemini_started_in(&machine, "code/shop/web", "web");
    machine.mkdir(".qwen");
    let machine = machine.installed();
    machine.write(gemini.join("MEMORY.md"), "- The dev server runs on port 5173\n");
    machine.memrepo(&["sync"]).ok();
    for folder in [claude, qwen_folder(&machine, SHOP)] {
        assert_eq!(machine.read(folder.join("MEMORY.md")), "- The dev server runs on port 5173 [folder: web]\n");
    }
    // Gemini now has two folders for the one project.
    let status = machine.memrepo(&["status", "--json"]).ok().json();
    assert!(status["harnesses"].as_array().unwrap().iter().all(|harness| harness["projects"] == 1), "{status:#}");
}

#[test]
fn folders_that_have_not_changed_keep_all_their_files() {
    let (machine, claude) = with_claudes_memory(".gemini");
    machine.mkdir(".qwen");
    machine.mkdir(".config/kilo");
    let kilo = machine.path(".local/share/kilo/memory/shop-0123456789ab");
    machine.write(kilo.join("manifest.json"), json!({"canonical": machine.path(SHOP)}).to_string());
    machine.write(kilo.join("corrections.md"), "- pkg :: Use pnpm here and never npm\n");
    install(&machine);
    let all = || [".gemini/tmp", ".qwen/projects", ".local/share/kilo", REPO].map(|folder| machine.files(folder));
    let settle = || {
        for _ in 0..3 {
            // A file's time is trusted only once it has been left alone for a moment.
            std::thread::sleep(std::time::Duration::from_millis(50));
            assert_eq!(machine.memrepo(&["sync"]).ok().stderr, "");
        }
    };
    let before = all();
    settle();
    assert!(all() == before);

    let marker = before[0].keys().find(|file| file.ends_with(".project_root")).unwrap();
    std::fs::remove_file(machine.path(".gemini/tmp").join(marker)).unwrap();
    settle();
    assert!(all() == before);

    machine.edit(kilo.join("corrections.md"), "never npm", "never yarn");
    sync(&machine);
    let index = machine.read(claude.join("MEMORY.md"));
    assert!(index.contains("never yarn") && !index.contains("never npm"), "{index}");
}

#[test]
fn qwens_notes_are_found_where_a_variable_or_a_setting_has_moved_them() {
    for by_variable in [true, false] {
        let mut machine = machine();
        machine.mkdir(".qwen");
        if by_variable {
            machine.set("QWEN_RUNTIME_DIR", machine.path("run"));
        } else {
            machine.write(".qwen/settings.json", r#"{"advanced": {"runtimeOutputDir": "~/run"}}"#);
        }
        machine.checkout(SHOP, None);
        let project = qwen_folder(&machine, SHOP).strip_prefix(machine.path(".qwen")).unwrap().to_owned();
        machine.write("run/memories/user/diet.md", qwen_note("diet", "user", "Diet", "Has eaten no meat for years."));
        let note = qwen_note("cache", "project", "The cache", "The cache lives for an hour.");
        machine.write(machine.path("run").join(project).join("project/cache.md"), note);
        install(&machine);
        let repo = machine.text_under(REPO);
        assert!(repo.contains("no meat") && repo.contains("for an hour"), "{repo}");
        assert!(!machine.path(".qwen/projects").exists());
    }
}
