//! What Claude Code does to a note over time, and what the repo must make of it.

use memrepo_test_support::layouts::*;

use crate::desk::{Desk, check};

#[test]
fn a_new_note_by_an_old_name_replaces_nothing() {
    for is_reset in [true, false] {
        let desk = Desk::with("Staging", "The staging database listens on 5432.");
        if is_reset { std::fs::remove_dir_all(&desk.folder) } else { std::fs::remove_file(desk.note()) }.unwrap();
        desk.sync();
        desk.save("n", "Reports", "The reporting database listens on 5432.");
        desk.sync();
        desk.repo_has(&["staging database", "reporting database"], &[]);
        desk.folder_has(&["reporting database"], &["staging database"]);
        assert_eq!((desk.entries()[1].len(), desk.questions().len()), (usize::from(!is_reset), 0));
        desk.is_settled();
    }
}

#[test]
fn an_unrelated_paragraph_is_no_correction_and_archiving_the_old_takes_nothing_else() {
    let desk = Desk::with("Rules", "Never run migrations by hand.\n\n**Why:** the team agreed.");
    desk.edit(desk.note(), "Never run migrations by hand.", "The logo is blue.");
    desk.sync();
    desk.repo_has(&["The logo is blue.\n\n**Why:**"], &[]);
    assert_eq!(desk.entries()[1], ["Never run migrations by hand."]);
    desk.is_settled();
}

#[test]
fn an_edit_in_place_is_a_quiet_correction_whatever_else_changed() {
    let body = "Use npm.\n\n**Why:** CI caches it.\n\n**How to apply:** Flag other lock files.\n\n\
        - Port: 8080\n- Freeze: 2026-03-05\n- Never run migrations by hand\n- Owns a bike";
    let a = Desk::with("Tooling", body);
    let b = a.second();
    let edits = [
        ("Use npm", "Use pnpm"),
        ("CI caches it", "Workspaces"),
        ("Flag other lock files", "Ask before merging"),
        ("8080", "9090"),
        ("03-05", "03-12"),
    ];
    edits.iter().for_each(|(old, new)| a.edit(a.note(), old, new));
    a.edit(a.note(), "Never run migrations by hand", "The logo is blue");
    [&a, &b].into_iter().for_each(Desk::sync);
    b.folder_has(&edits.map(|(_, new)| new), &edits.map(|(old, _)| old));
    b.folder_has(&["03-12\n- The logo is blue\n- Owns"], &["disputed"]);
    assert_eq!(a.entries()[1], ["Never run migrations by hand"]);
    a.is_settled();
}

#[test]
fn a_note_written_anew_after_a_deletion_leaves_each_reason_with_its_fact() {
    let desk = Desk::with("Tooling", "Use npm.\n\n**Why:** CI caches it.");
    std::fs::remove_file(desk.note()).unwrap();
    desk.sync();
    desk.save("n", "Tooling", "Use pnpm.\n\n**Why:** Workspaces.");
    desk.sync();
    desk.repo_has(&["Use pnpm.\n\n**Why:** Workspaces."], &[]);
    assert_eq!(desk.entries()[1], ["Use npm.", "**Why:** CI caches it."]);
}

#[test]
fn dropping_a_deleted_note_forgets_just_what_was_shown() {
    let a = Desk::with("To do", "- Claude's own task");
    a.user_adds("The old task is done");
    a.user_adds("So is the next");
    let b = a.second();
    std::fs::remove_file(a.note()).unwrap();
    b.append(b.note(), "- The signing key is in vault 7\n");
    [&b, &a].into_iter().for_each(Desk::sync);
    assert_eq!(a.questions(), ["The old task is done\nSo is the next"]);
    a.answer("--drop");
    a.repo_has(&["vault 7"], &["old task", "the next"]);
    a.folder_has(&["vault 7"], &["old task"]);
    assert!(a.questions().is_empty());
}

#[test]
fn keeping_one_version_of_a_fact_keeps_its_reason() {
    for kept in ["on Monday", "on Friday"] {
        let a = Desk::with("Releases", "Releases go out on Sunday.\n\n**Why:** traffic is low.");
        let b = a.second();
        a.edit(a.note(), "Sunday", "Monday");
        b.edit(b.note(), "Sunday", "Friday");
        [&a, &b].into_iter().for_each(Desk::sync);
        b.run(&["review", &b.id_of(kept), "--keep"]);
        b.repo_has(&[kept, "traffic is low"], &["disputed"]);
    }
}

#[test]
fn a_forgotten_fact_leaves_the_description_whatever_its_words_there() {
    let desk = Desk::with("Go developer, has Diabetes", "- Writes Go\n- Was diagnosed with diabetes in 2019\n- Cycles");
    desk.forget("Cycles");
    desk.folder_has(&["description: Go developer, has Diabetes", "— Go developer"], &["Cycles"]);
    desk.forget("diagnosed");
    check(&(desk.text_under(REPO) + &desk.harness_text()), &["description: Writes Go"], &["iabetes"]);
}

#[test]
fn a_note_that_another_machine_adds_to_returns_without_its_old_description() {
    let a = Desk::with("Layoffs", "The tester is being let go in May.");
    let b = a.second();
    a.forget("let go");
    b.append(b.note(), "\nThe meeting is on Friday.\n");
    for desk in [&a, &b, &a] {
        desk.sync();
        check(&(desk.text_under(REPO) + &desk.harness_text()), &[], &["let go", "Layoffs"]);
    }
    a.folder_has(&["meeting is on Friday"], &[]);
}

#[test]
fn a_declined_note_stays_out_of_the_repo_when_it_grows() {
    let desk = Desk::with("Ports", "The port is 8080.");
    desk.save("gossip", "Layoffs", "The tester is being let go.");
    desk.sync();
    desk.run(&["undo"]);
    desk.append(desk.folder.join("gossip.md"), "\nThe meeting is on Friday.\n");
    desk.sync();
    desk.repo_has(&["meeting"], &["tester", "Layoffs"]);
    desk.save("gossip", "The tester, and a meeting", "The tester is being let go.\n\nThe meeting is on Friday.");
    let native = desk.files(&desk.folder);
    desk.sync();
    desk.repo_has(&["meeting"], &["tester"]);
    assert_eq!(desk.files(&desk.folder), native);
}

#[test]
fn forgetting_and_correcting_reach_a_note_after_an_undo() {
    let desk = Desk::with("Rules", "- Uses pnpm\n- The port is 8080\n- Deploys are on Tuesdays\n- CI is slow");
    desk.edit(desk.note(), "8080\n", "9090\n- Some gossip\n");
    let native = desk.files(&desk.folder);
    desk.sync();
    desk.run(&["undo"]);
    assert_eq!(desk.files(&desk.folder), native);
    desk.forget("Tuesdays");
    desk.correct("CI is slow", "CI is fast");
    desk.folder_has(&["- Uses pnpm\n- The port is 9090\n- Some gossip\n- CI is fast"], &["Tuesdays", "8080", "slow"]);
    desk.is_settled();
    desk.repo_has(&["8080"], &["9090", "gossip"]);
    assert!(desk.questions().is_empty());
}

#[test]
fn forgetting_and_correcting_reach_a_note_that_is_not_collected() {
    let desk = Desk::with("Ports and diabetes", "- Owns a bike\n- The port is 8080\n- Has diabetes");
    desk.run(&["install", "--yes", "--exclude", "claude-code"]);
    desk.append(desk.note(), "- Something private\n");
    desk.forget("Has diabetes");
    desk.correct("port is 8080", "The port is 9090");
    desk.correct("port is 9090", "The port is 7070");
    desk.folder_has(&["- Owns a bike\n- The port is 7070\n- Something private\n"], &["diabetes"]);
    desk.is_settled();
    desk.repo_has(&[], &["private"]);

    // Text that it has written since is no original of the repo's.
    desk.append(desk.note(), "- Has diabetes\n");
    desk.sync();
    desk.folder_has(&["Has diabetes"], &[]);
    desk.memrepo(&["status"]).ok().says("n.md:9 is a stale copy");
}

#[test]
fn a_value_changed_back_waits_in_its_place() {
    for (verdict, stays, goes) in [("--keep", "are open", "are frozen"), ("--drop", "are frozen", "are open")] {
        let desk = Desk::with("Deploys are open", "- Deploys are open\n- Uses pnpm\n- CI is slow");
        for state in ["Deploys are frozen", "Deploys are open"] {
            desk.save("n", state, &format!("- {state}\n- Uses pnpm\n- CI is slow"));
            let native = desk.files(&desk.folder);
            desk.sync();
            assert_eq!(desk.files(&desk.folder), native);
        }
        desk.forget("CI is slow");
        desk.folder_has(&["- Deploys are open\n- Uses pnpm\n"], &["- Deploys are frozen", "slow"]);
        assert_eq!(desk.questions(), ["- Deploys are open"]);
        desk.answer(verdict);
        desk.repo_has(&[stays], &[goes]);
        desk.folder_has(&[stays], &[goes]);
        desk.is_settled();
        assert!(desk.questions().is_empty());
    }
}

#[test]
fn old_text_kept_beside_its_correction_is_a_dispute() {
    let desk = Desk::with("Ports", "- Uses pnpm\n- The port is 8080");
    let old = desk.read(desk.note());
    desk.correct("port is", "The port is 9090");
    desk.write(desk.note(), old);
    desk.sync();
    desk.answer("--keep");
    assert_eq!(desk.read(desk.note()).matches("disputed: ").count(), 2);
    desk.run(&["review", &desk.id_of("8080"), "--keep"]);
    desk.folder_has(&["8080"], &["9090", "disputed"]);
}

#[test]
fn an_entry_takes_its_heading_along() {
    let a = Desk::new();
    a.write(
        a.index(),
        "## Staging\n- Wipe it freely\n\n## Never\n- Wipe it freely\n- Force-push\n\n```sh\nmake nuke\n```\n",
    );
    a.hermes_adds("## Dislikes\nTabs for indentation");
    a.run(&["install", "--yes"]);
    let b = a.second();
    assert_eq!(b.read(b.index()), a.read(a.index()));
    assert_eq!(b.hermes_entries()[1..], ["Tabs for indentation [under: Dislikes]"]);
    b.is_settled();

    // Nor does an entry fall under a heading that is not its own.
    a.memrepo_in("app", &["remember", "--project", "Run the tests"]).ok();
    assert!(a.read(a.index()).starts_with("- Run the tests\n\n## Staging"));

    std::fs::remove_file(b.path(LEDGER)).unwrap();
    b.is_settled();
    ["Force-push", "Tabs"].into_iter().for_each(|words| b.forget(words));
    check(&b.harness_text(), &[], &["Force-push", "Tabs"]);
}

#[test]
fn an_entry_whose_heading_fails_a_screen_is_left_out() {
    let desk = Desk::with("Ports", "The port is 8080.");
    desk.edit(ROOT, "## Index", "## Nev\u{202e}er\n- Force-push\n\n## Index");
    desk.commit_all(REPO);
    desk.sync();
    check(&(desk.read(CLAUDE) + &desk.read(HERMES)), &[], &["Force-push"]);
    desk.memrepo(&["status"]).ok().says("1 left out: a secret, hidden characters");
}

#[test]
fn every_index_line_is_collected_or_named() {
    let a = Desk::with("Never expose it", "The port is 8080.");
    a.append(
        a.index(),
        "- [Again](n.md) — behind ufw\n- [Guide](../guide.md) — after five\n- [Lost](lost.md) — monthly\n",
    );
    let b = a.second();
    b.folder_has(&["(n.md) — Never expose it", "[Again](n.md) — behind ufw"], &[]);
    a.memrepo(&["status"]).ok().says("MEMORY.md:4 is not collected").says("MEMORY.md:5 is not collected");
    b.edit(b.index(), "ufw", "nftables");
    [&b, &a].into_iter().for_each(Desk::sync);
    a.folder_has(&["(n.md) — Never expose it", "behind nftables"], &["ufw"]);
    a.forget("port is");
    a.folder_has(&[], &["n.md"]);
    a.repo_has(&[], &["expose", "nftables"]);
}

#[test]
fn two_rewordings_of_an_index_line_are_a_dispute() {
    let a = Desk::with("Ports", "The port is 8080.");
    let b = a.second();
    a.edit(a.index(), "— Ports", "— keep it closed");
    b.edit(b.index(), "— Ports", "— keep it open");
    [&a, &b, &a].into_iter().for_each(Desk::sync);
    a.folder_has(&["keep it closed", "keep it open [disputed: "], &[]);
    a.is_settled();
    let [dispute] = &a.review_items()[..] else { panic!() };
    let versions = dispute["versions"].as_array().unwrap();
    let open = versions.iter().find(|version| version.to_string().contains("keep it open")).unwrap();
    a.run(&["review", open["id"].as_str().unwrap(), "--keep"]);
    for desk in [&a, &b] {
        desk.sync();
        assert_eq!(desk.read(desk.index()).matches("keep it open").count(), 1);
        desk.folder_has(&[], &["closed", "disputed"]);
    }
}

#[test]
fn two_notes_by_one_name_keep_both_index_lines() {
    let (a, b) = (Desk::with("No mocks", "Never mock the database."), Desk::new());
    b.save("n", "Fail fast", "Run pytest with -x.");
    a.share_with(&b);
    [&b, &a].into_iter().for_each(Desk::sync);
    for desk in [&a, &b] {
        desk.folder_has(&["(n.md) — No mocks", "(n.md) — Fail fast", "Never mock", "pytest"], &[]);
        desk.is_settled();
    }
}

#[test]
fn what_was_given_back_stays_out_when_history_is_erased() {
    for loses_files in [false, true] {
        let desk = Desk::with("Ports", "The port is 8080.");
        desk.save("gossip", "Layoffs", "The tester is being let go.");
        desk.append(desk.note(), "\nThe tester chose it.\n");
        desk.sync();
        desk.run(&["undo"]);
        let native = desk.text_under(&desk.folder);
        std::fs::remove_dir_all(desk.path(REPO).join(if loses_files { "" } else { ".git" })).unwrap();
        desk.run(&["install", "--yes"]);
        desk.is_settled();
        desk.repo_has(&["8080"], &["tester", "Layoffs"]);
        assert_eq!(desk.text_under(&desk.folder), native);
    }
}

const SHARED: &str = "Is allergic to peanuts.";

#[test]
fn a_note_whose_only_sentence_the_project_has_is_collected() {
    let desk = Desk::with("The lead", &format!("Leads payments.\n\n{SHARED}"));
    desk.memrepo_in("app", &["remember", "--project", "Works remotely."]).ok();
    desk.save("tester", "The tester", SHARED);
    desk.save("designer", "The designer", "Works remotely.");
    desk.sync();
    desk.is_settled();
    desk.repo_has(&["description: The tester", "description: The designer"], &[]);
    desk.folder_has(&["description: The tester", "description: The designer"], &[]);
}

#[test]
fn a_sentence_forgotten_from_one_of_two_notes_stays_out_of_that_one() {
    for loses_ledger in [false, true] {
        let desk = Desk::with("The lead", &format!("Leads payments.\n\n{SHARED}"));
        let (old, id) = (desk.read(desk.note()), desk.id_of("peanuts"));
        desk.run(&["forget", &id]);
        desk.save("tester", "The tester", &format!("Tests search.\n\n{SHARED}"));
        desk.sync();
        desk.answer("--keep");
        desk.write(desk.note(), old);
        if loses_ledger {
            std::fs::remove_file(desk.path(LEDGER)).unwrap();
        }
        desk.sync();
        assert_eq!(desk.questions(), [SHARED]);
        assert_eq!(desk.text_under(REPO).matches(SHARED).count(), 1);
    }
}

#[test]
fn an_undo_leaves_the_original_of_a_shared_sentence() {
    let desk = Desk::with("The lead", &format!("Leads payments.\n\n{SHARED}"));
    desk.save("tester", "The tester", &format!("Tests search.\n\n{SHARED}"));
    let native = desk.files(&desk.folder);
    desk.sync();
    desk.run(&["undo"]);
    desk.is_settled();
    assert_eq!(desk.files(&desk.folder), native);
    assert_eq!(desk.text_under(REPO).matches(SHARED).count(), 1);
}

#[test]
fn correcting_a_short_line_in_one_note_does_not_bar_it_from_the_next() {
    let desk = Desk::with("Login", "The login is rewritten on Mondays.\n\nStatus: in progress");
    desk.edit(desk.note(), "in progress", "done");
    desk.edit(desk.note(), "Mondays", "Fridays");
    desk.sync();
    desk.save("billing", "Billing", "Status: in progress\n\nThe login is rewritten on Mondays.");
    desk.sync();
    desk.repo_has(&["Status: in progress", "Status: done"], &["Mondays"]);
    assert_eq!(desk.questions(), ["The login is rewritten on Mondays."]);
}

#[test]
fn a_note_that_history_never_held_is_not_removed() {
    let desk = Desk::with("The lead", &format!("Leads payments.\n\n{SHARED}"));
    desk.save("tester", "The tester", SHARED);
    desk.sync();
    desk.git(REPO, &["reset", "--hard", "HEAD~"]);
    let note = desk.files(REPO).into_keys().find(|path| path.ends_with("/n.md")).unwrap();
    desk.edit(desk.path(REPO).join(note), SHARED, "");
    desk.commit_all(REPO);
    desk.sync();
    assert!(desk.read(desk.folder.join("tester.md")).contains(SHARED));
    desk.repo_has(&[], &["peanuts"]);
}

#[test]
fn a_rewording_spares_another_machines_description_unless_that_quotes_it() {
    for (description, stays) in
        [("Approvals, and never on a Friday", true), ("Production needs two approvals now", false)]
    {
        let a = Desk::with("How we ship", "Deploys use the pipeline.\n\nProduction needs two approvals.");
        let b = a.second();
        a.edit(a.note(), "approvals", "reviewers");
        [b.note(), b.index()].iter().for_each(|file| b.edit(file, "How we ship", description));
        [&a, &b, &a, &b].into_iter().for_each(Desk::sync);
        for desk in [&a, &b] {
            assert_eq!(desk.text_under(&desk.folder).matches(description).count(), if stays { 2 } else { 0 });
            assert_eq!(desk.read(desk.index()).matches("(n.md)").count(), 1);
            assert!(desk.questions().is_empty());
            desk.is_settled();
        }
    }
}

#[test]
fn renaming_a_projects_folder_rewrites_no_description() {
    let a = Desk::with("Read before touching storage", "The database is Postgres 15.\n\nBackups run nightly.");
    let b = a.second();
    let note = a.files(REPO).into_keys().find(|path| path.ends_with("/n.md")).unwrap();
    let folder = note.trim_end_matches("/n.md");
    a.git(REPO, &["mv", folder, "projects/shop"]);
    for index in [ROOT.to_owned(), format!("{REPO}/projects/shop/MEMORY.md")] {
        a.write(&index, a.read(&index).replace(folder, "projects/shop"));
    }
    a.run(&["commit"]);
    b.edit(b.note(), "15", "16");
    [&a, &b, &a, &b].into_iter().for_each(Desk::sync);
    for desk in [&a, &b] {
        desk.folder_has(&["description: Read before", "— Read before", "Postgres 16"], &["Postgres 15"]);
        assert_eq!(desk.read(desk.index()).matches("(n.md)").count(), 1);
        desk.is_settled();
    }
}

#[test]
fn an_index_line_can_go_back_to_its_notes_description() {
    for changes_description in [true, false] {
        let a = Desk::with("How we ship", "Deploys use the pipeline.");
        let b = a.second();
        for (old, new) in [("How we ship", "Frozen"), ("Frozen", "How we ship")] {
            a.edit(a.index(), old, new);
            if changes_description {
                a.edit(a.note(), old, new);
            }
            [&a, &b, &a].into_iter().for_each(Desk::sync);
        }
        for desk in [&a, &b] {
            desk.folder_has(&["— How we ship"], &["Frozen"]);
            assert!(desk.questions().is_empty());
            desk.is_settled();
        }
    }
}

#[test]
fn any_other_earlier_wording_of_an_index_line_is_held() {
    for (verdict, stays, goes) in [("--keep", "— open", "— frozen"), ("--drop", "— frozen", "— open")] {
        let desk = Desk::with("How we ship", "Deploys use the pipeline.");
        for (old, new) in [("— How we ship", "— open"), ("— open", "— frozen"), ("— frozen", "— open")] {
            desk.edit(desk.index(), old, new);
            desk.sync();
        }
        desk.is_settled();
        desk.folder_has(&["— open"], &["— frozen"]);
        assert_eq!(desk.questions().len(), 1);
        desk.answer(verdict);
        desk.is_settled();
        desk.repo_has(&[stays], &[goes]);
        desk.folder_has(&[stays], &[goes]);
        assert!(desk.questions().is_empty());
    }
}

#[test]
fn what_a_reset_took_from_history_is_held_and_stays_in_the_note() {
    for (is_new_note, is_edited_since) in [(true, false), (true, true), (false, false), (false, true)] {
        let desk = Desk::with("Ports", "The API listens on port 7001.");
        let file = desk.folder.join(if is_new_note { "travel.md" } else { "n.md" });
        match is_new_note {
            true => desk.save("travel", "Travel", "The offsite is in Tromsø."),
            false => desk.append(&file, "\nThe offsite is in Tromsø.\n"),
        }
        desk.sync();
        desk.git(REPO, &["reset", "--hard", "HEAD~"]);
        if is_edited_since {
            desk.append(&file, "\nLunch is at noon every day.\n");
        }
        desk.sync();
        desk.is_settled();
        desk.repo_has(&["port 7001"], &["Tromsø"]);
        desk.folder_has(&["Tromsø"], &[]);
        assert_eq!(desk.questions(), ["The offsite is in Tromsø."]);

        desk.answer("--keep");
        desk.repo_has(&["Tromsø"], &[]);
        assert_eq!(desk.text_under(REPO).contains("Lunch is at noon"), is_edited_since);
        assert_eq!(desk.questions(), [""; 0]);
    }
}
