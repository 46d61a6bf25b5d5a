use crate::home::Home;

#[test]
fn the_block_goes_in_the_override_only_if_that_hides_agents_md() {
    let mut home = Home::of("codex");
    home.set("CODEX_HOME", "~/cx");
    home.write("cx/AGENTS.override.md", " \n");
    assert_eq!(home.outlets(), ["cx/AGENTS.md"]);
    home.write("cx/AGENTS.override.md", "Be brief.");
    assert_eq!(home.outlets(), ["cx/AGENTS.override.md"]);
    assert_eq!(home.skills_dir(), ".agents/skills");
    assert!(home.looks_for_skill_in("cx/skills/memrepo"));
}

#[test]
fn notes_of_both_layouts_are_read_and_the_summary_is_only_imported() {
    let home = Home::of("codex");
    let notes = ["memories", "memories_v2"].map(|layout| format!(".codex/{layout}/extensions/ad_hoc/notes/a.md"));
    notes.iter().for_each(|note| home.write(note, "A fact"));
    for other in ["MEMORY.md", "memory_summary.md", "extensions/ad_hoc/instructions.md"] {
        home.write(&format!(".codex/memories/{other}"), "text");
    }
    let layout = home.layout();
    assert_eq!(home.inlets(&layout), notes.map(|note| (note, false)));
    assert_eq!(home.short(&layout.imports), [".codex/memories/memory_summary.md", ".codex/memories/MEMORY.md"]);
    assert_eq!(home.texts("memory_summary.md", "v1\n\n## User Profile\n\nWrites Rust\n"), ["Writes Rust"]);
}

#[test]
fn a_cached_plugin_counts_only_while_it_is_enabled() {
    let home = Home::of("codex");
    let skill = ".codex/plugins/cache/market/memrepo/0.1.0/memrepo";
    home.mkdir(skill);
    for enabled in [true, false] {
        home.write(".codex/config.toml", &format!("\u{feff}[plugins.\"memrepo@market\"]\r\nenabled = {enabled}\r\n"));
        assert_eq!(home.looks_for_skill_in(skill), enabled);
    }
}
