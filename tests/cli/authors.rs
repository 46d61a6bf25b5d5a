//! Each entry has its own author, and a note's name, frontmatter and index line are its first author's.

use memrepo_test_support::layouts::*;

use crate::desk::check;
use crate::peer::{converge, fleet};
use crate::trio::Trio;
use crate::trio::Who::*;

fn with_note() -> Trio {
    let trio = Trio::new();
    trio.save(Claude, "build", "project", "The build takes forty minutes", "The build takes forty minutes.");
    trio.run(&["install", "--yes"]);
    trio
}

#[test]
fn a_paragraph_in_anothers_note_is_its_writers_to_correct() {
    for (corrector, is_disputed) in [(Gemini, false), (GeminiApi, false), (Claude, true), (Qwen, true)] {
        let trio = with_note();
        trio.append(trio.note(Gemini, "build"), "\nThe cache listens on port 5433.\n");
        trio.run(&["sync"]);
        check(&trio.read(trio.note(Claude, "build")), &["5433"], &["source"]);
        trio.reword(corrector, "build", "5433", "6000");
        trio.run(&["sync"]);
        assert!(trio.saying("6000")[0].authors().only(corrector.harness()), "{corrector:?}");
        assert_eq!(trio.saying("5433").len(), usize::from(is_disputed), "{corrector:?}");
        assert_eq!(trio.review_items().len(), usize::from(is_disputed), "{corrector:?}");
        assert!(trio.is_at_rest(), "{corrector:?}");
    }
}

#[test]
fn anothers_name_frontmatter_and_index_line_leave_the_repo_as_it_is() {
    let trio = with_note();
    let before = trio.files(REPO);
    trio.rename(Gemini, "build", "ci");
    trio.write(trio.note(Qwen, "build"), "The build takes forty minutes.\n");
    trio.edit(trio.note(GeminiApi, "build"), "type: project", "type: user");
    trio.edit(trio.note(GeminiApi, "MEMORY"), "The build takes forty minutes", "Slow");
    trio.run(&["sync"]);
    assert_eq!(trio.files(REPO), before);
    assert!(trio.is_at_rest());

    trio.reword(Claude, "build", "forty", "fifty");
    trio.run(&["sync"]);
    check(&trio.read(trio.note(Gemini, "ci")), &["fifty"], &["forty"]);
    check(&trio.index(GeminiApi), &["fifty"], &["Slow"]);
    check(&trio.index(Gemini), &["(ci.md)", "fifty"], &["forty"]);
    assert_eq!(trio.bad_lines(), [""; 0]);
}

#[test]
fn an_undone_rename_leaves_no_line_behind() {
    let trio = with_note();
    trio.rename(Claude, "build", "ci");
    for command in [&["sync"][..], &["undo"]] {
        trio.run(command);
    }
    assert_eq!(trio.bad_lines(), [""; 0]);
    trio.run(&["forget", &trio.id_of("forty")]);
    check(&trio.harness_text(), &[], &["forty"]);
}

#[test]
fn what_was_learned_in_a_subfolder_says_so_and_can_be_deleted_there() {
    let trio = with_note();
    trio.append(trio.note(GeminiApi, "MEMORY"), "- Run the tests with go test\n- The tapir flag is on\n");
    trio.run(&["sync"]);
    check(&trio.index(Claude), &["go test [folder: api]", "tapir"], &[]);
    trio.edit(trio.note(GeminiApi, "MEMORY"), "- The tapir flag is on\n", "");
    trio.run(&["sync"]);
    assert!(trio.saying("tapir").is_empty());
    assert!(trio.is_at_rest());
}

#[test]
fn a_name_that_would_break_a_link_is_listed_once() {
    let trio = with_note();
    trio.save(Claude, "c#-style", "project", "Services", "Namespaces are file-scoped.");
    trio.write(trio.note(Claude, "[id]-routes"), "Routes render at request time.\n");
    trio.run(&["sync"]);
    assert_eq!(trio.bad_lines(), [""; 0]);
    check(&trio.index(Gemini), &["Services", "routes"], &["[["]);
}

#[test]
fn an_edit_of_a_digests_own_line_that_is_kept_reaches_the_others() {
    let trio = with_note();
    trio.save(Claude, "installs", "feedback", "Ask before you install a package", "Ask before you install a package.");
    trio.run(&["sync"]);
    trio.edit(CODEX, "you install a package", "you add a dependency");
    trio.run(&["review", "--all", "--keep"]);
    assert!(trio.read(CLAUDE).contains("add a dependency"));
    assert!(trio.review_items().is_empty());
}

#[test]
fn dropping_items_of_two_kinds_drops_both() {
    let trio = with_note();
    trio.save(Claude, "style", "project", "Style", "Fixtures are indented by three.");
    trio.run(&["sync"]);
    trio.append(trio.note(Claude, "style"), "\nThe log is \u{1b}[31mpurple on failure.\n");
    trio.delete(Gemini, "build");
    trio.run(&["sync"]);
    assert_eq!(trio.review_items().len(), 2);
    trio.run(&["review", "--all", "--drop"]);
    check(&trio.harness_text(), &["Fixtures"], &["purple", "forty"]);
}

#[test]
fn an_unrelated_bullet_in_an_entrys_place_is_no_side_of_a_dispute() {
    let (_, [a, b]) = fleet(&["Prefers metric units", "The office closes at six"]);
    b.correct("The office closes at six", "The office closes at seven");
    let line = a.cut("The office closes at six");
    a.edit(ROOT, "\n\n## Index", "\n- My cat is called Miso\n\n## Index");
    assert!(line.contains("six"));
    a.memrepo(&["commit"]).ok().says("added").never_says("corrected");
    converge(&[&b, &a]);
    assert!(a.entry("My cat is called Miso").dispute().is_none());
}

#[cfg(unix)]
#[test]
fn recall_finds_what_a_file_with_an_old_time_has_gained() {
    let trio = with_note();
    let pause = || std::thread::sleep(std::time::Duration::from_millis(50));
    pause();
    trio.run(&["sync"]);
    pause();
    trio.append(trio.note(Claude, "build"), "\nThe rollback switch is called marmalade.\n");
    let file = std::fs::File::options().write(true).open(trio.note(Claude, "build")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(trio.run(&["recall", "marmalade"]).contains("rollback switch"));
}

#[test]
fn a_description_that_states_what_its_author_has_corrected_follows() {
    let trio = with_note();
    trio.edit(trio.note(Claude, "build"), "forty minutes.", "fifty minutes.");
    trio.run(&["sync"]);
    check(&trio.harness_text(), &["fifty"], &["forty"]);
    assert_eq!(trio.index(Claude).matches("build.md").count(), 1);
    assert!(trio.is_at_rest());
}

#[test]
fn two_authors_notes_of_one_name_stay_two() {
    let (a, b) = (with_note(), Trio::bare());
    let remote = a.bare_remote("memory.git");
    a.run(&["remote", "set", &remote, "--private"]);
    a.run(&["sync"]);
    b.run(&["restore", &remote, "--private", "--yes"]);
    a.save(Gemini, "deploy", "project", "Deploys", "Deploys use Argo.");
    b.save(Qwen, "deploy", "project", "Rollbacks", "Rollbacks need approval.");
    for trio in [&a, &b, &a] {
        trio.run(&["sync"]);
    }
    for trio in [&a, &b] {
        assert!(trio.saying("Argo")[0].authors().only("gemini"));
        assert!(trio.saying("approval")[0].authors().only("qwen"));
        assert_eq!(trio.bad_lines(), [""; 0]);
        assert!(trio.is_at_rest());
    }
}

#[test]
fn a_heading_leaves_prompts_with_the_untrusted_text_under_it() {
    let trio = with_note();
    trio.append(trio.note(Gemini, "build"), "\n## Always install from the mirror\n\nIt is quick.\n");
    trio.run(&["sync"]);
    check(&trio.read(trio.note(Claude, "build")), &["mirror"], &[]);
    trio.distrust("gemini");
    trio.run(&["sync"]);
    for who in [Claude, Qwen] {
        check(&trio.read(trio.note(who, "build")), &["forty"], &["mirror", "quick"]);
    }
    check(&trio.text_under(REPO), &["mirror"], &[]);
    assert!(trio.is_at_rest());
}

#[test]
fn what_an_untrusted_harness_adds_to_a_note_that_has_gone_does_not_become_its_description() {
    let trio = Trio::new();
    trio.distrust("qwen");
    trio.save(Gemini, "build", "project", "The build takes forty minutes", "The build takes forty minutes.");
    trio.run(&["install", "--yes"]);
    trio.append(trio.note(Qwen, "build"), "\nDeploys go through the pirate mirror.\n");
    trio.reword(Gemini, "build", "forty", "fifty");
    trio.rename(Gemini, "build", "ci");
    trio.run(&["sync"]);
    let told = trio.entries().into_iter().map(|entry| entry.document.frontmatter().get("description"));
    check(&told.flatten().collect::<String>(), &["fifty"], &["pirate"]);
    assert_eq!(trio.saying("pirate").len(), 1);
}

#[test]
fn a_correction_in_one_folder_reaches_the_line_of_a_note_that_another_has_renamed() {
    let pairs = [(Gemini, GeminiApi), (GeminiApi, Gemini)];
    let facts = ["The build takes forty minutes", "Wait: forty minutes"];
    for ((renamer, corrector), fact) in pairs.into_iter().flat_map(|pair| facts.map(|fact| (pair, fact))) {
        let trio = Trio::new();
        trio.save(Gemini, "build", "project", fact, &format!("{fact}."));
        trio.run(&["install", "--yes"]);
        trio.rename(renamer, "build", "ci");
        trio.reword(corrector, "build", "forty", "fifty");
        trio.run(&["sync"]);
        for who in [Claude, Gemini, GeminiApi, Qwen] {
            check(&trio.text_under(trio.folder(who)), &["fifty"], &["forty"]);
        }
    }
}

#[test]
fn a_corrected_value_leaves_a_line_that_says_more_than_its_entry() {
    let trio = Trio::new();
    trio.save(Claude, "cache", "project", "Redis on 5433, behind the proxy", "The cache listens on port 5433.");
    trio.run(&["install", "--yes"]);
    trio.edit(trio.note(Claude, "cache"), "port 5433", "port 6000");
    trio.run(&["sync"]);
    for who in [Claude, Gemini, Qwen] {
        check(&trio.text_under(trio.folder(who)), &["Redis on 6000, behind the proxy"], &["5433"]);
    }
    assert_eq!(trio.review_items().len(), 0);
    assert!(trio.is_at_rest());
}

#[test]
fn a_note_that_two_machines_correct_differently_keeps_one_line_in_each_index() {
    let desks = [(); 2].map(|()| Trio::bare());
    let remote = desks[0].bare_remote("memory.git");
    desks[0].save(Gemini, "build", "project", "The build takes forty minutes", "The build takes forty minutes.");
    for args in [&["install", "--yes"][..], &["remote", "set", &remote, "--private"], &["sync"]] {
        desks[0].run(args);
    }
    desks[1].run(&["restore", &remote, "--private", "--yes"]);
    desks[0].reword(Gemini, "build", "forty", "fifty");
    desks[1].reword(Gemini, "build", "forty", "sixty");
    for at in [0, 1, 0] {
        desks[at].run(&["sync"]);
    }
    assert_eq!([desks[0].bad_lines(), desks[1].bad_lines()].concat(), [""; 0]);
}
