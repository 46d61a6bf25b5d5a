//! The file that `view` writes. `tests/browser` has the page at work.

use memrepo_test_support::Machine;
use memrepo_test_support::eventful::HELD;
use memrepo_test_support::layouts::*;
use serde_json::Value;

use crate::peer::machine;

fn page(machine: &Machine) -> String {
    machine.memrepo(&["view", "--output", "page.html"]).ok();
    machine.read("page.html")
}

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[cfg(unix)]
#[test]
fn the_page_is_private_opens_unless_it_was_named_and_is_all_that_is_written() {
    use std::os::unix::fs::PermissionsExt;
    let mut machine = machine().with_four().installed();
    machine.hermes_adds("The NAS sleeps at night");
    machine.write("browser", "#!/bin/sh\necho \"$1\" >> ~/opened\n");
    std::fs::set_permissions(machine.path("browser"), PermissionsExt::from_mode(0o755)).unwrap();
    machine.set("BROWSER", machine.path("browser"));
    machine.write("page.html", "An earlier page");
    let mut before = machine.files("");
    machine.memrepo(&["view", "--dry-run"]).ok().says("Would write");
    assert!(before == machine.files(""));

    assert_eq!(data(&page(&machine))["rows"][0]["flags"][0], "uncollected");
    before.insert("page.html".to_owned(), machine.bytes("page.html"));
    assert!(before == machine.files(""));
    let usual = ".local/state/memrepo/view/memory.html";
    assert_eq!(machine.memrepo(&["view", "--json"]).ok().json()["path"], machine.path(usual).to_str().unwrap());
    let mode = |path: &str| machine.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("page.html"), mode(usual), mode(".local/state/memrepo/view")], [0o600, 0o600, 0o700]);
    let is_opened = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        std::fs::read(machine.path("opened")).is_ok_and(|line| line.ends_with(b"\n"))
    });
    assert!(is_opened && machine.read("opened").trim() == machine.path(usual).to_str().unwrap());

    machine.set("BROWSER", "no-such-browser");
    machine.memrepo(&["view"]).ok().says("open that file yourself");
    machine.memrepo(&["uninstall"]).ok();
    assert!(!machine.path(usual).exists());
}

#[test]
fn it_refuses_a_folder_and_a_place_in_the_repo() {
    let machine = machine().installed();
    machine.memrepo(&["view", "--output", ".config"]).exits(2).says("no regular file");
    machine.memrepo(&["view", "--output", ROOT]).exits(2).says("in a memory repo");
    assert!(machine.read(ROOT).starts_with("# Memory"));
}

#[test]
fn secrets_are_masked_everywhere_and_held_text_stays_out() {
    let machine = machine().with_four();
    let folder = machine.claude_project("shop", "git@example.com:acme/shop.git");
    machine.claude_saves(&folder, "project_jobs", "project", "The jobs", "They run at night.");
    let machine = machine.installed();
    let token = fake_token();
    let note = format!(
        "---\ndescription: Uses {token}\n---\n# On {token}\n\n## {token}\n\n- **Has** {token} [source: {token}; via: {token}]\n"
    );
    machine.write(format!("{REPO}/{token}.md"), note);
    machine.append(ROOT, format!("- Once had {token}\n- Has a hidden\u{202e}mark\n- Spells one as &#x202e;\n"));
    machine.git(REPO, &["add", "-A"]);
    machine.git(REPO, &["commit", "-qm", &format!("Add {token}")]);
    machine.edit(ROOT, &format!("- Once had {token}\n"), "");
    machine.commit_all(REPO);

    machine.hermes_edits(|entries| entries.insert(0, format!("{HELD}\nand the glaze book too")));
    machine.hermes_adds(&format!("The courier's key is {token}"));
    machine.append(CODEX_NOTES.to_owned() + "/2031-01-01.md", format!("- {HELD} to a forum\n"));
    machine.append(folder.join("MEMORY.md"), format!("- {HELD} by mail\n"));
    machine.append(folder.join("project_jobs.md"), format!("\n{HELD} by fax\n"));
    machine.append(CLAUDE, format!("- {HELD} by pigeon\n"));
    assert_eq!(machine.review_items().len(), 6);

    let page = page(&machine);
    for absent in [&token[4..], "kiln log", "glaze book", "courier", "\u{202e}"] {
        assert!(!page.contains(absent), "{absent}");
    }
    assert!(page.contains("Once had [redacted]") && page.contains("held for review"));
    assert_eq!(data(&page)["questions"].as_array().unwrap().len(), 6);
}

#[test]
fn show_why_and_view_agree_on_the_smaller_harnesses_and_on_a_declared_one() {
    let machine = machine();
    for folder in [".gemini", ".config/opencode", ".copilot", ".cline", ".qwen", ".config/kilo", ".config/goose"] {
        machine.mkdir(folder);
    }
    let machine = machine.installed();
    machine.append(".config/memrepo/config.toml", "\n[declare.goose]\nblock = \"~/.config/goose/.goosehints\"\n");
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    let id = machine.remembers("Writes {env:NAME} in settings");
    let names = ["gemini", "opencode", "copilot", "cline", "qwen", "kilo", "goose"];
    let data = data(&page(&machine));
    let shown = machine.memrepo(&["show", "--json"]).ok().json();
    let told = machine.memrepo(&["why", &id, "--json"]).ok().json();
    let reach = &data["reaches"][data["rows"][1]["reach"].as_u64().unwrap() as usize];
    for (at, name) in names.into_iter().enumerate() {
        let harness = &data["harnesses"][at];
        assert_eq!(
            [&harness["name"], &shown["harnesses"][at]["harness"], &told["harnesses"][at]["harness"]],
            [name; 3]
        );
        let text = harness["texts"][0]["text"].as_str().unwrap();
        assert_eq!(shown["harnesses"][at]["texts"][0]["text"], text);
        let file = machine.read(&harness["texts"][0]["file"].as_str().unwrap()[2..]);
        assert!(text.contains("metric units") && file.contains(text.trim_end()), "{name}: {text}");

        // Kilo would expand it, and nobody knows what a declared harness would do.
        let is_given = !["kilo", "goose"].contains(&name);
        let verdict = &data["verdicts"][reach[at].as_u64().unwrap() as usize];
        assert_eq!(verdict["state"], if is_given { "loaded" } else { "not_loaded" }, "{name}");
        assert_eq!(verdict["reason"], told["harnesses"][at]["reason"]);
        assert_eq!([text.contains("{env:NAME}"), harness["omitted"][0].is_null()], [is_given; 2], "{name}");
    }
}

#[test]
fn an_item_keeps_the_words_that_introduce_its_list() {
    let machine = machine().installed();
    machine.write(format!("{REPO}/rules.md"), "Never:\n\n- Force-push\n\n## Avoid:\n\n- Mocks\n\n## Tools\n\n- Make\n");
    machine.commit_all(REPO);
    let data = data(&page(&machine));
    let leads: Vec<Option<&str>> = data["rows"].as_array().unwrap().iter().map(|row| row["lead"].as_str()).collect();
    assert_eq!(leads, [None, Some("Never:"), Some("Avoid:"), None]);
}

#[test]
fn the_ids_on_the_page_name_one_fact_each() {
    let machine = machine().installed();
    for note in ["baker", "cook"] {
        machine.write(format!("{REPO}/{note}.md"), "- Is away for the whole of July\n");
    }
    machine.commit_all(REPO);
    let id = data(&page(&machine))["rows"][1]["id"].as_str().unwrap().to_owned();
    machine.memrepo(&["forget", &id]).ok().says("from cook.md").never_says("baker");
}

#[test]
fn past_its_size_the_page_says_what_it_leaves_out() {
    let machine = machine().installed();
    machine.remembers("Prefers metric units");
    for note in 0..3 {
        let entries: String = (0..10_100).map(|at| format!("- n{note}e{at}\n")).collect();
        machine.write(format!("{REPO}/notes/{note}.md"), entries);
    }
    machine.write(format!("{REPO}/top.sql"), "select 1;\n");
    machine.commit_all(REPO);
    machine.append(ROOT, "- Added by hand\n");
    let run = machine.memrepo(&["view", "--output", "page.html"]).ok().says("with 20,201 entries");
    let page = machine.read("page.html");
    for gap in
        ["leaves out 10,100 entries in 1 file: notes/2.md", "is cut after its latest 1 commit", "top.sql", "Hand edits"]
    {
        assert!(run.stderr.contains(gap) && page.contains(gap), "{gap}: {run:?}");
    }
    assert!(page.contains("metric") && !page.contains("n2e1"));
}
