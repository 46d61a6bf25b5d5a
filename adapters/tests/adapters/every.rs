//! What holds for all adapters.

use std::path::Path;

use memrepo_adapters::{ADAPTERS, Grant, Layout, Root};

use crate::home::{Home, assert_says};

const PROGRAMS: [(&str, &str); 17] = [
    ("claude-code", "claude"),
    ("codex", "codex"),
    ("openclaw", "openclaw"),
    ("hermes", "hermes"),
    ("letta", "letta"),
    ("pi", "pi"),
    ("deepagents", "dcode"),
    ("droid", "droid"),
    ("cursor", "cursor"),
    ("cursor", "cursor-agent"),
    ("devin", "devin"),
    ("gemini", "gemini"),
    ("opencode", "opencode"),
    ("copilot", "copilot"),
    ("cline", "cline"),
    ("qwen", "qwen"),
    ("kilo", "kilo"),
];

#[test]
fn an_empty_home_has_no_harness() {
    for adapter in ADAPTERS {
        assert_eq!(Home::of(adapter.name()).roots(None), [], "{}", adapter.name());
    }
}

#[test]
fn a_program_on_path_is_a_harness_and_describing_it_writes_nothing() {
    for (harness, program) in PROGRAMS {
        let mut home = Home::of(harness);
        home.install(program);
        let layout = home.layout();
        assert!(layout.skills.is_some(), "{harness}");
        assert_eq!(layout.waiting.is_some(), layout.files.is_empty(), "{harness}");
        assert_eq!(std::fs::read_dir(&home.env.home).unwrap().count(), 1, "{harness}");
        assert_templates_exist(&layout);
    }
}

pub fn assert_templates_exist(layout: &Layout) {
    let outlets = layout.files.iter().filter_map(|file| Some(file.outlet.as_ref()?.template));
    let copies =
        layout.copies.iter().flat_map(|copies| copies.index.map(|index| index.1).into_iter().chain([copies.template]));
    let grants = layout.grants.iter().filter_map(|grant| if let Grant::File(file) = grant { Some(file) } else { None });
    for template in outlets.chain(copies).chain(layout.fixed.iter().chain(grants).map(|file| file.template)) {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../templates/{template}.hbs"));
        assert!(file.is_file(), "{template}");
    }
}

#[test]
fn an_unknown_name_is_refused_and_cannot_lead_out_of_the_harness() {
    for (harness, program) in PROGRAMS {
        let mut home = Home::of(harness);
        home.install(program);
        [".hermes/profiles", ".deepagents"].iter().for_each(|dir| home.mkdir(dir));
        assert_says(&home.error(Some("nobody")), &["nobody"]);
        assert_says(&home.error(Some("..")), &[".."]);
    }
}

#[test]
fn a_broken_config_is_named_with_its_line_and_never_quoted() {
    for (harness, file, text) in [
        ("claude-code", ".claude/settings.json", "{\n\"key\": private words}"),
        ("codex", ".codex/config.toml", "a = 1\nkey = private words"),
        ("openclaw", ".openclaw/openclaw.json", "{\nkey: private words}"),
        ("hermes", ".hermes/config.yaml", "a: 1\nkey: private: words"),
        ("gemini", ".gemini/settings.json", "{\n\"key\": private words}"),
        ("qwen", ".qwen/settings.json", "{\n\"key\": private words}"),
        ("opencode", ".config/opencode/opencode.jsonc", "{\n\"key\": private words}"),
        ("kilo", ".config/kilo/kilo.json", "{\n\"key\": private words}"),
        ("deepagents", ".deepagents/config.toml", "a = 1\nkey = private words"),
    ] {
        let home = Home::of(harness);
        home.write(file, text);
        let error = home.error(None).replace('\\', "/");
        assert_says(&error, &[file, "line 2", "Fix that file"]);
        assert!(!error.contains("private words") && !error.contains("private:"), "{error}");
    }
}

#[test]
fn a_root_stored_without_its_optional_fields_still_loads() {
    assert_eq!(serde_json::to_string(&Root::at("/a")).unwrap(), r#"{"dir":"/a"}"#);
    assert_eq!(serde_json::from_str::<Root>(r#"{"dir":"/a"}"#).unwrap(), Root::at("/a"));
}

#[test]
fn the_shared_skills_folder_stays_empty_when_codex_has_the_skill_from_its_plugin() {
    for (harness, dir) in [("pi", ".pi/agent"), ("openclaw", ".openclaw"), ("droid", ".factory"), ("cursor", ".cursor")]
    {
        let home = Home::of(harness);
        home.mkdir(dir);
        home.write(".codex/plugins/cache/memrepo/memrepo/0.1.0/memrepo/SKILL.md", "");
        assert_eq!(home.skills_dir(), ".agents/skills");
        home.write(".codex/config.toml", "[plugins.\"memrepo@memrepo\"]\nenabled = true\n");
        assert_eq!(home.skills_dir(), format!("{dir}/skills"));
        assert!(home.looks_for_skill_in(".agents/skills/memrepo"));
    }
}

#[cfg(unix)]
#[test]
fn a_path_that_needs_quotes_has_spellings_that_start_without_one() {
    let forms = |command| {
        let forms = memrepo_adapters::Spellings::of(command, "/my home".as_ref());
        [forms.tool_from_home, forms.tool_through_env, forms.tool_words]
    };
    assert_eq!(forms("memrepo"), ["memrepo", "memrepo", r#""memrepo""#]);
    assert_eq!(
        forms("/my home/bin/memrepo"),
        ["~/bin/memrepo", "env '/my home/bin/memrepo'", r#""env", "/my home/bin/memrepo""#]
    );
    assert_eq!(forms("/my home/my bin/memrepo")[0], "'/my home/my bin/memrepo'");
}
