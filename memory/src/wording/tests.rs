use super::*;

/// What `new` loses of `old`, and the conditions that it adds.
fn faults(old: &str, new: &str) -> String {
    let (before, after) = (Said::new(old, ""), Said::new(new, ""));
    let mut faults = Vec::new();
    for sentence in sentences(old) {
        faults.extend(after.lacks_conditions(&sentence));
        faults.extend(lost_values(&sentence, &after));
    }
    for sentence in sentences(new) {
        faults.extend(before.lacks_conditions(&sentence));
    }
    faults.join(", ")
}

#[test]
fn a_faithful_rewording_loses_nothing() {
    let mut refused = Vec::new();
    for (old, new) in [
        ("Staging DB gets reset nightly", "The staging database is reset every night"),
        ("Don't run migrations manually", "Migrations must never be run by hand"),
        ("Use pnpm, not npm", "Prefers `pnpm` over npm"),
        ("Invoices are emailed to customers monthly", "Customers receive their invoices monthly"),
        ("Copy data from production to staging", "Data is copied to staging from production"),
        ("**Notes:** Garden designer", "Robin is a garden designer"),
        ("Context > How Robin Thinks: **Rigorous** — claims get checked", "Robin is rigorous: claims get checked"),
        ("No tabs. No semicolons. No emoji.", "No tabs, semicolons or emoji"),
        ("Never push to main and never rebase it", "Never push to or rebase main"),
        ("Never use tabs in large Python files", "In large Python files, never use tabs"),
        ("If the tests fail, do not deploy", "Don't deploy when the tests fail"),
        ("When deploying, run the smoke tests", "Deploying: run the smoke tests"),
        ("Keep secrets out of the logs", "Never log secrets"),
        ("Restarting the worker is not safe", "It is unsafe to restart the worker"),
        ("The dentist visit is on 2026-04-20", "Dentist: 20 April 2026"),
        ("Reviews need two approvals", "A review needs 2 approvals"),
        ("It is really important to ALWAYS write short messages, as they always say", "Write short messages"),
        ("The user said that they would like replies to be kept brief", "Keep replies short"),
        ("Never deploy on Fridays. Except hotfixes.", "No Friday deploys except hotfixes"),
        ("A fila é Redis; antes era Kafka", "A fila é Redis, migrada do Kafka"),
        ("O relatório fica no painel da agência", "Relatório: painel da agência"),
    ] {
        let faults = faults(old, new);
        refused.extend((!faults.is_empty()).then(|| format!("{old:?} as {new:?}: {faults}")));
    }
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn a_lost_or_added_negation_number_name_or_condition_is_named() {
    let mut missed = Vec::new();
    for (old, new, word) in [
        ("Never deploy on Fridays", "Deploy on Fridays", "never"),
        ("Deploy on Fridays", "Never deploy on Fridays", "never"),
        ("Never deploy without tests", "Deploy without tests", "never"),
        ("Never deploy without tests", "Never deploy", "without"),
        ("Never deploy on Fridays; never deploy in August", "Deploy on Fridays; never deploy in August", "never"),
        ("Use pnpm, not npm", "Use npm, not pnpm", "not"),
        ("Prefers tabs", "No longer true: prefers tabs", "no"),
        ("Never migrate by hand, except on staging", "Never migrate by hand", "except"),
        ("Never migrate by hand, except on staging", "Never migrate by hand on staging", "except"),
        ("Wipe the cache only at night", "Wipe the cache at night", "only"),
        ("Retry the job if the lock is stale", "Retry the job", "if"),
        ("Back up before you upgrade", "Back up after you upgrade", "before"),
        ("Run the full test suite on weekends", "Run the full test suite", "on weekends"),
        ("Never guess ids", "Never guess ids for invoices", "for invoices"),
        ("Must review every change", "May review every change", "may"),
        ("The service listens on port 8080", "Port 9090 is where the service listens", "8080"),
        ("Reviews need two approvals", "Reviews need approvals", "two"),
        ("Writes services in Go", "Writes services in Rust", "Go"),
        ("Alice is allergic to peanuts", "Alex is allergic to peanuts", "Alice"),
        ("Editor: Helix", "Has a modal editor", "Helix"),
        ("Edits long config files in vim", "Edits long config files in emacs", "vim"),
        ("Commit with `--no-verify` and push", "Commit and push", "--no-verify"),
        ("Settings live in config.toml and are read once", "Settings are read once", "config.toml"),
        ("Nunca fazer deploy na sexta", "Fazer deploy na sexta", "nunca"),
        ("周五不部署", "周五部署", "不"),
    ] {
        let faults = faults(old, new);
        missed.extend((!faults.contains(word)).then(|| format!("{old:?} as {new:?}: {faults}")));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
