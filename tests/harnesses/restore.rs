//! A new machine: one `restore`, and every harness knows what the repo holds.

use memrepo_test_support::Harness::{self, *};

use crate::story::*;

const FACT: &str = "The staging cluster is called heron";
const NOTE: &str = "Invoices are numbered by quarter";
const IMPORTED: &str = "This file must not be imported";

/// Text that means something to a harness, a template or a shell. Each entry's first word is found nowhere else.
const AWKWARD: [&str; 12] = [
    "Alderfly templates use {{x}} and {{> shared/digest}} and {% raw %}",
    "Bristletail pages hold <b>& and &amp; as they are",
    "Caddisfly notes are in @private.md and @~/private.md now",
    "Damselfly law is in § 12",
    "Earwig lists part here\n  §\n  and go on here",
    "Froghopper arrows look like --> this",
    "Glowworm pages hide <!-- a comment --> inside",
    "Hoverfly blocks stop at <!-- memrepo:end --> they say",
    "Ichneumon patterns put back $& and $' and $$ too",
    "Junebug owners check in with the team on Mondays",
    "Katydid keys are kept in ~/.ssh on the laptop",
    "Lacewing scripts print ${HOME} and $(date) and !`date`",
];

#[test]
fn one_restore_reaches_nine_harnesses_and_awkward_text_is_intact_or_counted() {
    let (old, machine, faults) = (crate::machine(), machine_with(&NINE), Faults::default());
    old.write(format!("{REPO}/billing.md"), format!("- {NOTE}\n"));
    // OpenClaw shows only the start of a passage that it finds.
    write_repo(&old, REPO, &[&[FACT], &AWKWARD[..]].concat());
    let remote = old.bare_remote("memory.git");
    old.git(REPO, &["push", "-q", &remote, "main"]);
    for folder in ["", ".claude/rules", "../work"] {
        machine.write(machine.path(folder).join("private.md"), "---\npaths: [nowhere]\n---\n".to_owned() + IMPORTED);
    }

    machine.memrepo(&["restore", &remote, "--private", "--yes", "--harness", &names(&NINE)]).ok();

    // Group chats see OpenClaw's prompt, so by default it has to search.
    faults.of(OpenClaw, machine.text_under(".openclaw/workspace/memory/memrepo")).has(FACT).has(NOTE);
    let outcome = Harness::openclaw_searches(&machine, &["staging cluster", "invoices"]);
    faults.of(OpenClaw, outcome.prompt()).once(SKILL).has("memory/memrepo/").never(FACT).never("Alderfly");
    faults.of(OpenClaw, &outcome.tool_results()[0]).has(FACT);
    faults.of(OpenClaw, &outcome.tool_results()[1]).has(NOTE);
    machine.append(CONFIG, "\n[harness.openclaw]\ninline = true\n");
    machine.memrepo(&["adapt"]).ok();

    for harness in NINE {
        let prompt = faults.prompt(&machine, harness);
        prompt.once(SKILL).once(FACT).never(IMPORTED).never("[BLOCKED");
        // Markdown's `\@` is how an import is kept from happening.
        let text = prompt.text.replace("\\@", "@");
        let (sent, missing): (Vec<&str>, Vec<&str>) =
            AWKWARD.iter().partition(|entry| text.contains(entry.split(' ').next().unwrap()));
        for entry in sent {
            prompt.check(text.contains(entry), format!("{entry:?} was garbled"));
        }
        let counted = left_out(&machine, harness);
        prompt.check(missing.len() == counted, format!("status counts {counted} left out, of {missing:#?}"));
        prompt.has(AWKWARD[0]).has(AWKWARD[1]).has(AWKWARD[3]).has(AWKWARD[5]);
    }

    // Nothing that a harness did at its start is taken for news, or for damage to our files.
    machine.memrepo(&["adapt", "--check"]).ok();
    let last_change = ["log", "-1", "--format=%H", "--", ":!.memrepo"];
    assert_eq!(machine.git(REPO, &last_change), old.git(REPO, &last_change));
    assert_eq!(machine.memrepo(&["status", "--json"]).json()["review"], 0);
}
