use memrepo_adapters::{Budget, Unit};
use memrepo_memory::RepoPath;

use crate::every::assert_templates_exist;
use crate::home::{Home, assert_says, limits};

fn configured(json5: &str) -> Home {
    let home = Home::of("openclaw");
    home.write(".openclaw/openclaw.json", json5);
    home
}

fn started(json5: &str) -> Home {
    let home = configured(json5);
    home.write(".openclaw/workspace/AGENTS.md", "# Rules\n");
    home
}

#[test]
fn each_way_to_move_a_sole_workspace_beats_the_one_before() {
    let mut home = configured("{}");
    home.mkdir("state");
    assert_eq!(home.dirs(None), [".openclaw/workspace"]);
    for (name, value, workspace) in [
        ("OPENCLAW_PROFILE", "p", ".openclaw-p/workspace"),
        ("OPENCLAW_STATE_DIR", "~/state", "state/workspace"),
        ("OPENCLAW_WORKSPACE_DIR", "~/chosen", "chosen"),
    ] {
        home.set(name, value);
        assert_eq!(home.dirs(None), [workspace]);
    }
    home.set("PLACE", "shared");
    home.write("state/base.json5", "{agents: {defaults: {workspace: '~/${PLACE}'}}}");
    home.write("state/openclaw.json", "// mine\r\n{$include: './base.json5',}");
    assert_eq!(home.dirs(None), ["shared"]);
    home.write("state/openclaw.json", "{$include: ['base.json5'], agents: {entries: {solo: {workspace: '~/own'}}}}");
    assert_eq!(home.dirs(None), ["own"]);
}

#[test]
fn of_several_agents_one_is_served_and_the_others_are_named() {
    let home = configured("{agents: {ownership: 'explicit', entries: {helper: {}, main: {}}}}");
    assert_eq!(home.dirs(None), [".openclaw/workspace-main"]);
    assert_eq!(home.dirs(Some("helper")), [".openclaw/workspace-helper"]);
    let equals = configured("{agents: {ownership: 'explicit', entries: {shop: {}, family: {}}}}");
    assert_says(&equals.layout().waiting.unwrap(), &["openclaw:ID"]);

    let home = configured("{agents: {defaults: {workspace: '~/w'}, list: [{id: 'a'}, {id: 'b', default: true}]}}");
    assert_eq!(home.dirs(None), ["w"]);
    assert_eq!(home.dirs(Some("a")), ["w/a"]);
    home.mkdir(".openclaw-dev");
    assert_eq!(home.dirs(Some("dev")), [".openclaw-dev/workspace"]);
}

#[test]
fn a_missing_or_circular_include_is_an_error() {
    assert_says(&configured("{$include: 'gone.json'}").error(None), &["openclaw.json", "gone.json"]);
    assert_says(&configured("{$include: 'openclaw.json'}").error(None), &["without end"]);
}

#[test]
fn a_remembered_root_keeps_its_state_and_config_under_other_variables() {
    let mut home = Home::of("openclaw");
    home.write(
        "elsewhere.json",
        "{agents: {defaults: {bootstrapMaxChars: 900}, entries: {a: {bootstrapMaxChars: 700}}}}",
    );
    home.write("alt/.openclaw/workspace/AGENTS.md", "");
    home.set("OPENCLAW_HOME", "~/alt");
    home.set("OPENCLAW_CONFIG_PATH", "elsewhere.json");
    let stored = serde_json::to_string(&home.roots(None)[0]).unwrap();
    home.env.vars.clear();
    let layout = home.describe(&serde_json::from_str(&stored).unwrap()).unwrap();
    assert_eq!(limits(&layout), [Budget::new(700, Unit::Utf16)]);
    assert_eq!(layout.skills.unwrap().dir, home.path("alt/.openclaw/skills"));
}

#[test]
fn nothing_goes_in_a_workspace_that_openclaw_has_not_seeded() {
    let home = configured("{}");
    home.mkdir(".openclaw/workspace");
    let layout = home.layout();
    assert!(layout.waiting.is_some() && layout.files.is_empty() && layout.copies.is_none() && layout.fixed.is_empty());
    home.write(".openclaw/openclaw.json", "{agents: {defaults: {skipBootstrap: true}}}");
    assert_eq!(home.outlets(), [".openclaw/workspace/AGENTS.md"]);
}

#[test]
fn entries_reach_agents_md_only_on_request_and_leave_room_for_its_memory() {
    let mut home = started("{agents: {defaults: {bootstrapTotalMaxChars: 5000}}}");
    home.write(".openclaw/workspace/MEMORY.md", &"😀".repeat(1000));
    for (inline, limit) in [(false, 5000), (true, 3000)] {
        home.inline = inline;
        let layout = home.layout();
        assert_eq!((layout.files[0].outlet.as_ref().unwrap().entries, limits(&layout)[0].amount), (inline, limit));
        assert_templates_exist(&layout);
    }
}

#[test]
fn its_memory_is_never_written_and_daily_notes_are_only_imported() {
    let home = started("{}");
    for file in ["2031-04-05.md", "runbook.md", "dreaming/2031-04-05.md", "imports/x/2031-04-05.md"] {
        home.write(&format!(".openclaw/workspace/memory/{file}"), "text");
    }
    let layout = home.layout();
    assert_eq!(home.inlets(&layout), ["MEMORY", "USER"].map(|name| (format!(".openclaw/workspace/{name}.md"), false)));
    assert_eq!(home.short(&layout.imports), [".openclaw/workspace/memory/2031-04-05.md"]);
    assert!(!home.adapter.is_trusted());
}

#[test]
fn no_copy_is_named_like_a_daily_note() {
    let name = started("{}").layout().copies.unwrap().name;
    let names =
        ["MEMORY.md", "log/2031-04-05-x.md", "log/_2031-04-05-x.md"].map(|path| name(&RepoPath::new(path).unwrap()));
    assert_eq!(names, ["MEMORY.md", "log/_2031-04-05-x.md", "log/__2031-04-05-x.md"]);
}

#[test]
fn only_what_the_agent_saved_is_read() {
    let text = "\
<!-- observed: YYYY-MM-DD | status: active -->

- Prefer ...

<!-- observed: 2031-01-01 | status: superseded -->

- Prefer tea

<!-- observed: 2031-02-02 | status: active -->

- Prefer coffee <!-- trigger: drinks --> <!-- importance: 6 -->

## Light Sleep

- A restated note

## Consolidated Memory (2031-04-05)

- Merged by a model

## Promoted From Short-Term Memory (2031-04-05)

<!-- openclaw-memory-promotion:memory:memory/2031-04-05.md:1:2 -->
- Promoted [score=0.586 signals=1 source=memory/2031-04-05.md:1-2] <!-- importance: 6 -->
- Appended by the agent afterwards
";
    assert_eq!(configured("").texts("MEMORY.md", text), ["Prefer coffee", "Appended by the agent afterwards"]);
}

#[test]
fn a_project_comment_is_refused() {
    let adapter = configured("").adapter;
    assert!(adapter.admit("Use tabs <!-- project: shop -->").is_err());
    assert!(adapter.admit("Use tabs <!-- in this project: always -->").is_ok());
}
