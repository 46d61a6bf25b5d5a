//! Where Gemini CLI, OpenCode, Copilot, Cline, Qwen Code and Kilo get their files, and that all of them go again.

use memrepo_test_support::layouts::*;

use crate::peer::machine;

const SIX: &str = "gemini,opencode,copilot,cline,qwen,kilo";
const FACT: &str = "Takes the night train to Vienna";

#[test]
fn uninstall_gives_back_every_byte_of_all_six() {
    let own_files = [
        (".gemini/GEMINI.md", "# Me\r\n\r\n- Lives in Porto and works remotely"),
        (".config/opencode/opencode.jsonc", "{\n  // Careful.\n  \"permission\": \"ask\",\n}\n"),
        (".copilot/instructions/mine.instructions.md", "Be brief.\n"),
        (".cline/rules/mine.md", "Be brief.\n"),
        (".qwen/settings.json", "{\"permissions\": {\"allow\": []}}"),
        (".config/kilo/kilo.json", "{}"),
    ];
    for own_files in [&own_files[..], &[]] {
        let machine = machine();
        machine.checkout("code/shop", None);
        for (file, text) in own_files {
            machine.write(file, text);
        }
        let snapshot = || {
            let mut files = machine.files("");
            files.retain(|name, _| ![REPO, CONFIG_DIR, STATE_DIR].iter().any(|ours| name.starts_with(ours)));
            files.extend(machine.files("code/shop/.git"));
            files
        };
        let before = snapshot();
        machine.memrepo(&["install", "--yes", "--harness", SIX, "--allow-writes", "--in-projects"]).ok();
        machine.remembers(FACT);
        machine.memrepo_in("code/shop", &["remember", "--project", "Prices are in cents"]).ok();
        let holding = |words: &str| {
            snapshot().into_values().filter(|bytes| String::from_utf8_lossy(bytes).contains(words)).count()
        };
        assert_eq!(holding(FACT), 6);
        // Gemini's index, Qwen's index and note, and the two briefings.
        assert_eq!(holding("Prices are in cents"), 5);
        machine.memrepo(&["uninstall"]).ok();
        assert!(snapshot() == before, "{:?}", snapshot().keys());
    }
}

#[test]
fn each_is_served_where_its_variable_has_moved_it() {
    for (harness, variable, digest, skills) in [
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/GEMINI.md", "moved/.agents/skills"),
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode/memrepo.md", ".agents/skills"),
        ("copilot", "COPILOT_HOME", "moved/instructions/memrepo.instructions.md", "moved/skills"),
        ("cline", "CLINE_DIR", "moved/rules/memrepo.md", ".agents/skills"),
        ("qwen", "QWEN_HOME", "moved/rules/memrepo.md", ".agents/skills"),
        ("kilo", "XDG_CONFIG_HOME", ".kilo/rules/memrepo.md", ".agents/skills"),
    ] {
        let mut machine = machine();
        machine.set(variable, machine.path("moved"));
        machine.memrepo(&["install", "--yes", "--harness", harness]).ok();
        machine.remembers(FACT);
        assert!(machine.read(digest).contains(FACT), "{harness}");
        let mut found: Vec<String> = machine.files("").into_keys().collect();
        found.retain(|file| file.ends_with("SKILL.md"));
        assert_eq!(found, [format!("{skills}/memrepo/SKILL.md")]);
    }
}
