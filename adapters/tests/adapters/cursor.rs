use memrepo_adapters::Shape;

use crate::home::Home;

#[test]
fn the_digest_is_a_rule_of_our_own() {
    let home = Home::of("cursor");
    home.mkdir(".cursor");
    assert_eq!(home.outlets(), [".cursor/rules/memrepo.mdc"]);
    assert_eq!(home.layout().files[0].shape, Shape::Owned);
}

#[test]
fn a_skill_in_claude_codes_folder_counts_unless_we_put_it_there() {
    let mut home = Home::of("cursor");
    home.mkdir(".cursor");
    assert!(home.looks_for_skill_in(".claude/skills/memrepo"));
    home.served.push("claude-code".into());
    assert!(!home.looks_for_skill_in(".claude/skills/memrepo"));
}
