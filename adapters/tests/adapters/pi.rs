use crate::home::Home;

#[test]
fn the_block_goes_in_the_one_file_that_pi_loads() {
    let home = Home::of("pi");
    home.mkdir(".pi/agent");
    assert_eq!(home.outlets(), [".pi/agent/AGENTS.md"]);
    for file in ["CLAUDE.md", "AGENTS.md", "AGENTS.override.md"].map(|name| format!(".pi/agent/{name}")) {
        home.write(&file, "");
        assert_eq!(home.outlets(), [file]);
    }
}

#[test]
fn pi_memory_has_its_own_variable() {
    let mut home = Home::of("pi");
    ["moved", ".pi/agent/memory", "notes"].iter().for_each(|dir| home.mkdir(dir));
    home.set("PI_CODING_AGENT_DIR", "~/moved");
    assert_eq!(home.outlets(), ["moved/AGENTS.md"]);
    assert_eq!(home.inlets(&home.layout()), [(".pi/agent/memory/MEMORY.md".into(), true)]);
    home.set("PI_MEMORY_DIR", "~/notes");
    let remembered = home.roots(None).remove(0);
    home.env.vars.clear();
    assert_eq!(home.inlets(&home.describe(&remembered).unwrap()), [("notes/MEMORY.md".into(), true)]);
}

#[test]
fn a_stamp_gives_the_conversation_of_all_below_it() {
    let text = "By hand\n\n<!-- last updated: 2031-04-05 09:30:00 [aaaa1111] -->\nOne\n\n<!-- note -->\n- Two\n\n\
                <!-- 2031-04-06 10:00:00 [bbbb2222] -->\nThree";
    let drafts = Home::of("pi").drafts("MEMORY.md", text);
    assert_eq!(
        drafts.iter().map(|draft| (draft.text.as_str(), draft.meta.get("conversation"))).collect::<Vec<_>>(),
        [("By hand", None), ("One", Some("aaaa1111")), ("Two", Some("aaaa1111")), ("Three", Some("bbbb2222"))]
    );
}
