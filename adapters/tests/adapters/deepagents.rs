use crate::home::Home;

#[test]
fn the_default_agent_beats_the_recent_one_unless_it_has_gone() {
    let mut home = Home::of("deepagents");
    home.set("DEEPAGENTS_HOME", "~/deep");
    home.write("deep/config.toml", "[agents]\ndefault = 'work'\nrecent = 'play'\n");
    assert_eq!(home.dirs(None), ["deep/agent"]);
    for agent in ["deep/play", "deep/work"] {
        home.mkdir(agent);
        assert_eq!(home.dirs(None), [agent]);
    }
    assert_eq!(home.dirs(Some("play")), ["deep/play"]);
    assert_eq!(home.skills_dir(), ".agents/skills");
}

#[test]
fn one_file_is_both_outlet_and_inlet() {
    let home = Home::of("deepagents");
    home.mkdir(".deepagents");
    assert_eq!(home.outlets(), [".deepagents/agent/AGENTS.md"]);
    assert_eq!(home.inlets(&home.layout()), [(".deepagents/agent/AGENTS.md".into(), true)]);
    assert!(home.adapter.admit("Templates open with <!--").is_err());
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_not_read_as_its_memory() {
    let home = Home::of("deepagents");
    home.link(".deepagents/agent/AGENTS.md", ".codex/AGENTS.md");
    let layout = home.layout();
    assert!(layout.files.is_empty() && layout.waiting.unwrap().contains("link"));
}
