use super::*;

fn snapshot_of<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for (name, content) in files {
        snapshot.write(&RepoPath::new(name).unwrap(), content.as_ref()).unwrap();
    }
    snapshot
}

fn places(snapshot: &Snapshot) -> Vec<String> {
    check(snapshot).unwrap().iter().map(|found| format!("{}:{} {}", found.path, found.line, found.rule)).collect()
}

fn text(snapshot: &Snapshot, name: &str) -> String {
    String::from_utf8_lossy(&snapshot.read(&RepoPath::new(name).unwrap()).unwrap().unwrap()).into_owned()
}

/// Fixes, and asserts that exactly the findings marked as fixable went and that a second fix does nothing.
fn fixed(mut snapshot: Snapshot) -> Snapshot {
    let (fixable, lasting): (Vec<_>, Vec<_>) = check(&snapshot).unwrap().into_iter().partition(|found| found.fixable);
    assert_eq!(fix(&mut snapshot, &|_| true).unwrap().len(), fixable.len());
    let messages = |findings: Vec<Finding>| findings.into_iter().map(|found| found.message).collect::<Vec<_>>();
    assert_eq!(messages(check(&snapshot).unwrap()), messages(lasting));
    assert_eq!(fix(&mut snapshot, &|_| true).unwrap(), []);
    snapshot
}

#[test]
fn the_forms_that_harnesses_write_raise_nothing() {
    let root = "# Memory\n\n- See [[ops/restore.md]], [[slow-builds]], [[team-rota|the rota]], [[ops/scripts]] and [[caf\u{e9}#menu]]\n\
        - Not links: `[[a]]`, --[[ note ]], [[ -f x ]], [[0, 1], [2]], [[1,2]] [Task 1][Task 3]\n\
        - Write `[source: x` like so; as said [source: chat] before. [source: chat \"ops\" #4; until: 1 June 2031]\n\
        - The log is in summaries/day.md.\n\n<!-- [source: ...] [[specimen]] -->\n\n```\n<<<<<<< ours\n[[b]]\n```\n\n\
        ## Index\n- [Pay](projects/pay/MEMORY.md) — money\n- [Spec](../docs/spec.md) — outside\n- [[disks]] — a bare name\n";
    let steps = "## One\n1. Restart every worker in the pool\n2. Wait\n3. Restart every worker in the pool\n\n- none\n\nRisks:\n\n- none\n\n\
        ## Staging\n- The queue holds at most five jobs\n## Production\n- The queue holds at most five jobs\n";
    let snapshot = snapshot_of(&[
        ("MEMORY.md", root),
        ("README.md", "About"),
        (".github/template.md", "[[field]]"),
        ("archive/2031-01.md", "- [[gone]]\n- The queue holds at most five jobs\n"),
        ("cafe\u{301}.md", ""),
        ("ops/disks.md", ""),
        ("ops/restore.md", steps),
        ("ops/scripts/how.md", ""),
        ("project_build_time.md", "---\nname: slow-builds\ndescription: Builds: slow\n---\n"),
        ("projects/pay/MEMORY.md", "- [Fees](fee%20table.md) — rates\n- The queue holds at most five jobs\n"),
        ("projects/pay/fee table.md", ""),
        ("summaries/day.md", ""),
        ("team_rota.md", ""),
    ]);
    assert_eq!(places(&snapshot), [""; 0]);
    assert_eq!(places(&snapshot_of(&[("MEMORY.md", "No index here"), ("memory/2031-04-05.md", "- A day")])), [""; 0]);
}

#[test]
fn each_fault_is_found_on_its_line() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let metadata = "- A [added: 01/02/2031]\n- B [added: soon]\n- C [source: x\n- D [source: x].\n- E [source: x, added: 2031-01-01]\n\
        - F [source: x; added: 2031-01-01] and more\n";
    let snapshot = snapshot_of(&[
        (
            "MEMORY.md",
            format!("- One\n  and [[two]]\n{}", (0..199).map(|n| format!("- {n}\n")).collect::<String>()).as_bytes(),
        ),
        ("Ops/a.md", metadata.as_bytes()),
        ("ops/b.md", b"- A\n<<<<<<< ours\n- B\n=======\n- B\n>>>>>>> theirs\n"),
        ("ops/c.md", b"\xff\xfeA\0"),
        ("ops/d.md", b"- A\n- caf\xe9\n"),
        ("run.sh", format!("set -e\nlogin {token}\n").as_bytes()),
    ]);
    let metadata = (1..=6).map(|line| format!("Ops/a.md:{line} malformed-metadata"));
    let others = [
        "ops/b.md:1 case-collision",
        "ops/b.md:2 conflict-marker",
        "ops/c.md:1 unreadable",
        "ops/d.md:2 unreadable",
        "run.sh:2 secret",
    ];
    let first = ["MEMORY.md:2 broken-link", "MEMORY.md:201 overlong-memory"].map(str::to_owned);
    assert_eq!(
        places(&snapshot),
        first.into_iter().chain(metadata).chain(others.map(str::to_owned)).collect::<Vec<_>>()
    );
    let report = format!("{:?}", check(&snapshot).unwrap());
    assert!(report.contains("day first or month first") && !report.contains(&token));
}

#[test]
fn links_follow_a_moved_file_and_the_index_follows_the_notes() {
    let snapshot = fixed(snapshot_of(&[
        (
            "MEMORY.md",
            "* See [[old/disks#raid|disks]], [[x/twin]]\r\n\r\n## Index\r\n- [[gone]]\r\n- [[lost]] — was useful",
        ),
        ("a/twin.md", ""),
        ("b/twin.md", ""),
        ("new/disks.md", ""),
        ("projects/pay/MEMORY.md", "- [Fees](fees.md) — rates\n"),
        ("projects/pay/money/fees.md", ""),
        ("projects/pay/tax.md", ""),
    ]));
    let index = "- [[lost]] — was useful\r\n- [[a/twin]]\r\n- [[b/twin]]\r\n- [[projects/pay/MEMORY]]";
    assert_eq!(
        text(&snapshot, "MEMORY.md"),
        format!("* See [[new/disks#raid|disks]], [[x/twin]]\r\n\r\n## Index\r\n{index}")
    );
    assert_eq!(text(&snapshot, "projects/pay/MEMORY.md"), "- [Fees](money/fees.md) — rates\n- [tax](tax.md)\n");
}

#[test]
fn merged_duplicates_keep_every_source_and_the_first_date() {
    let snapshot = fixed(snapshot_of(&[
        ("MEMORY.md", "- Tests run on every push to main [source: a; added: 2031-02-02]\n- Uses tabs\n"),
        ("ci.md", "---\nsource: b\n---\nTests run on every\npush to main.\n\n- Another fact\n"),
        (
            "learned/x.md",
            "# X\n\n* Tests run on every push to main [source: c; added: 2031-01-01]\n* Uses tabs [source: d]\n",
        ),
    ]));
    let merged = "- Tests run on every push to main [source: a; source: b; source: c; added: 2031-01-01]\n- Uses tabs [source: d]\n";
    assert_eq!(text(&snapshot, "MEMORY.md"), merged);
    assert_eq!(text(&snapshot, "ci.md"), "---\nsource: b\n---\n\n- Another fact\n");
    assert_eq!(text(&snapshot, "learned/x.md"), "# X\n");
}

#[test]
fn a_copy_that_means_more_than_its_text_is_not_merged() {
    let fact = "Deploys are frozen for the audit";
    for copy in
        ["- @ [until: 2031-01-01]\n", "- @ [disputed: 1a2b]\n", "@\n\n**Why:** the law\n", "## A\n- @\n## B\n- @\n"]
    {
        let snapshot = snapshot_of(&[("MEMORY.md", format!("- {fact}\n")), ("a.md", copy.replace('@', fact))]);
        assert_eq!(places(&snapshot), [""; 0], "{copy}");
    }
}
