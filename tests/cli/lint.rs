//! Checking and mending a memory folder, with and without Git.

use memrepo_test_support::Machine;

const MENDED: &str = "# Memory\n\n- Disks are mirrored in pairs: [[infra/disks]] [source: a; source: b]\n\n## Index\n- [[learned/codex]]\n- [[plans]]\n";

/// A machine whose memory has three faults that `--fix` can mend.
fn untidy() -> Machine {
    let machine = Machine::new(env!("CARGO_BIN_EXE_memrepo"));
    let fact = "- Disks are mirrored in pairs:";
    machine.write(
        "agent-memory/MEMORY.md",
        format!("# Memory\n\n{fact} [[ops/disks]] [source: a]\n\n## Index\n- [[learned/codex]]\n"),
    );
    machine.write("agent-memory/infra/disks.md", "# Disks\n");
    machine.write("agent-memory/learned/codex.md", format!("{fact} [[infra/disks]] [source: b]\n- Uses tabs\n"));
    machine.write("agent-memory/plans.md", "- Move in spring\n");
    machine
}

#[test]
fn findings_name_their_place_and_fix_and_never_a_secret() {
    let (machine, token) = (untidy(), format!("ghp_{}", "a1B2".repeat(9)));
    machine.append("agent-memory/plans.md", format!("- Log in with {token} [added: 01/02/2031]\n"));
    let before = machine.files("");
    insta::assert_snapshot!(machine.memrepo(&["lint"]).exits(1).text(), @r#"
    MEMORY.md:3: broken-link: there is no file at "ops/disks"; point it at infra/disks.md
    plans.md:1: unindexed-note: no link leads here from MEMORY.md; add [[plans]] to MEMORY.md
    plans.md:2: malformed-metadata: `added: 01/02/2031` could be day first or month first; write it as YYYY-MM-DD
    plans.md:2: secret: this line holds a secret (GitHub token); revoke it, and note only where it is kept. If it is no secret, the user can say so with `memrepo harmless plans.md:2`
    4 findings, of which `memrepo lint --fix` can mend 2
    "#);
    let found = machine.memrepo(&["lint", "--json"]).exits(1).never_says(&token).json();
    insta::assert_snapshot!(found["findings"][0], @r#"{"path":"MEMORY.md","line":3,"rule":"broken-link","message":"there is no file at \"ops/disks\"","hint":"point it at infra/disks.md","fixable":true}"#);
    assert_eq!(machine.files(""), before);
}

#[test]
fn a_plain_folder_is_mended_in_place() {
    let machine = untidy();
    let before = machine.files("");
    machine.memrepo(&["lint", "--fix", "--dry-run"]).says("would fix plans.md:1").says("+- [[plans]]");
    assert_eq!(machine.files(""), before);
    machine.memrepo(&["lint", "--fix"]).ok().says("fixed learned/codex.md:1: merged into MEMORY.md:3");
    assert_eq!(machine.read("agent-memory/MEMORY.md"), MENDED);
    assert!(!machine.path("agent-memory/.git").exists());
    assert_eq!(machine.memrepo(&["lint"]).ok().text().trim(), "No findings.");
}

#[test]
fn a_git_repo_is_mended_in_one_commit_once_it_is_clean() {
    let machine = untidy();
    machine.commit_all("agent-memory");
    machine.append("agent-memory/plans.md", "- See [[nowhere]]\n");
    machine.memrepo(&["lint"]).exits(1).says("plans.md:2: broken-link");
    machine.memrepo(&["lint", "--fix"]).exits(2).says("uncommitted changes (plans.md)");
    machine.commit_all("agent-memory");
    let result = machine.memrepo(&["lint", "--fix", "--json"]).exits(1).json();
    assert_eq!((result["fixed"].as_array().unwrap().len(), result["findings"].as_array().unwrap().len()), (3, 1));
    assert_eq!(machine.read("agent-memory/MEMORY.md"), MENDED);
    assert_eq!(machine.git("agent-memory", &["status", "--porcelain"]), "");
    machine.memrepo(&["lint", "--fix"]).exits(1);
    assert_eq!(machine.git("agent-memory", &["log", "--format=%s"]).matches("Mend").collect::<Vec<_>>(), ["Mend"]);
}

#[test]
fn what_git_ignores_is_not_reported() {
    let machine = untidy();
    machine.write("agent-memory/.gitignore", "plans.md\n");
    machine.memrepo(&["lint"]).exits(1).says("plans.md");
    machine.commit_all("agent-memory");
    machine.memrepo(&["lint"]).exits(1).never_says("plans.md");
}
