use memrepo_adapters::{Budget, Shape, Unit};

use crate::home::{Home, limits};

#[test]
fn the_block_opens_whichever_rules_file_the_user_has() {
    let mut home = Home::of("devin");
    home.served.push("claude-code".into());
    home.mkdir(".config/devin");
    assert_eq!(home.outlets(), [".config/devin/AGENTS.md"]);
    home.write(".config/devin/AGENT.md", "Be brief.");
    assert_eq!(home.outlets(), [".config/devin/AGENT.md"]);
    let layout = home.layout();
    assert_eq!(layout.files[0].shape, Shape::Block { at_top: true });
    assert_eq!(limits(&layout), [Budget::new(16_384, Unit::Bytes)]);
}

#[cfg(unix)]
#[test]
fn a_file_shared_with_claude_code_gets_no_block() {
    let home = Home::of("devin");
    home.write(".claude/CLAUDE.md", "Be brief.");
    home.link(".config/devin/AGENTS.md", ".claude/CLAUDE.md");
    assert_eq!(home.outlets(), [".devin/rules/memrepo.md"]);
    crate::every::assert_templates_exist(&home.layout());
}
