use memrepo_adapters::Layout;

use crate::every::assert_templates_exist;
use crate::home::{Home, assert_says};

fn with_agent(manifest: &str) -> Home {
    let home = Home::of("gitagent");
    home.write("bot/agent.yaml", manifest);
    home
}

fn layout(home: &Home) -> Layout {
    home.describe(&home.roots(Some("bot"))[0]).unwrap()
}

#[test]
fn an_agent_is_only_ever_named_by_its_folder() {
    let mut home = with_agent("name: bot");
    home.install("gitagent");
    let root = home.roots(Some("bot")).remove(0);
    home.env.cwd = home.path("bot");
    assert_eq!(home.roots(None), []);
    assert_eq!(home.roots(root.name.as_deref()), [root], "its name works from any folder");
    assert_says(&home.error(Some("~/bin")), &["agent.yaml", "gitagent:"]);
}

#[test]
fn the_working_layer_and_the_archive_are_read() {
    let home = with_agent("name: bot");
    assert_templates_exist(&layout(&home));
    assert_eq!(home.inlets(&layout(&home)), [("bot/memory/MEMORY.md".into(), true)]);
    home.write("bot/memory/memory.yaml", "layers:\n- {name: old, path: a.md}\n- {name: working, path: now.md}\n");
    home.write("bot/memory/archive/2031-04.md", "");
    assert_eq!(
        home.inlets(&layout(&home)),
        [("bot/now.md".into(), true), ("bot/memory/archive/2031-04.md".into(), false)]
    );
    home.write("bot/memory/now.md", "");
    assert_eq!(home.inlets(&layout(&home))[0].0, "bot/memory/now.md");
    assert_eq!(home.texts("2031-04.md", "\n---\n_Archived: 2031-04-05T09:30:00.000Z_\n\n- Old\n"), ["Old"]);
}

#[test]
fn a_layer_cannot_point_outside_the_folder() {
    let home = with_agent("name: bot");
    home.write("bot/memory/memory.yaml", "layers: [{name: working, path: ../diary.md}]");
    assert_says(&home.error(Some("bot")), &["memory.yaml", "inside"]);
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_outside_the_folder() {
    for (link, target) in [
        ("bot/memory/MEMORY.md", "private/MEMORY.md"),
        ("bot/memory", "private"),
        ("bot/AGENTS.md", "private/MEMORY.md"),
    ] {
        let home = with_agent("name: bot");
        home.write("private/MEMORY.md", "- Not the agent's");
        home.link(link, target);
        assert_says(&home.error(Some("bot")), &["link", "outside"]);
    }
}

#[test]
fn the_user_is_told_of_commits_and_of_a_list_that_hides_the_skill() {
    assert_eq!(layout(&with_agent("skills: [memrepo]")).notes.len(), 1);
    assert_says(&layout(&with_agent("skills: [other]")).notes.join("\n"), &["commits", "hides our skill"]);
}
