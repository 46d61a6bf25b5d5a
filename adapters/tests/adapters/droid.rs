use crate::home::Home;

#[test]
fn its_variable_stands_in_for_the_home() {
    let mut home = Home::of("droid");
    home.mkdir("alt/.factory");
    home.set("FACTORY_HOME_OVERRIDE", "~/alt");
    assert_eq!(home.outlets(), ["alt/.factory/AGENTS.md"]);
    assert_eq!(home.skills_dir(), "alt/.agents/skills");
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_passed_over_for_another_that_it_loads() {
    let home = Home::of("droid");
    home.link(".factory/AGENTS.md", "dotfiles/AGENTS.md");
    assert_eq!(home.outlets(), [".factory/CLAUDE.md"]);
    [".factory/CLAUDE.md", ".agent/AGENTS.md", ".agents/AGENTS.md"]
        .iter()
        .for_each(|file| home.link(file, "dotfiles/AGENTS.md"));
    assert!(home.layout().waiting.unwrap().contains("ignores links"));
}
