use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::*;
use crate::format::Document;
use crate::history::{Action, changes};

/// Files from one text, in which `=name` on a line starts a file. What comes first is `MEMORY.md`.
fn files(text: &str) -> Files {
    let text = text.strip_prefix('=').map_or_else(|| format!("\0MEMORY.md\n{text}"), |rest| format!("\0{rest}"));
    let parts = text.replace("\n=", "\n\0");
    let named = parts.split('\0').filter_map(|part| part.split_once('\n'));
    named.map(|(name, body)| (RepoPath::new(name).unwrap(), Arc::new(Document::parse(body).unwrap()))).collect()
}

/// The result in the form that `files` reads, with `ID` for the id of each dispute.
fn show(merged: &Merged) -> String {
    let mut text = String::new();
    for (path, bytes) in merged.files.iter().filter_map(|(path, bytes)| Some((path, bytes.as_ref()?))) {
        if *path != RepoPath::root() {
            text += &format!("={path}\n");
        }
        text += str::from_utf8(bytes).unwrap();
    }
    regex_lite::Regex::new("disputed: [0-9a-f]{12}").unwrap().replace_all(&text, "disputed: ID").into_owned()
}

fn plain(base: &str, ours: &str, theirs: &str) -> String {
    show(&merge(&files(base), &files(ours), &files(theirs), None))
}

/// Each side as its commits: the second it was made in, its action and the files after it.
fn told(base: &str, sides: [&[(i64, Action, &str)]; 2]) -> String {
    let mut tips = [files(base), files(base)];
    let stories = [OURS, THEIRS].map(|side| {
        let mut story = Story::default();
        for (second, action, text) in sides[side] {
            story.note(&changes(&tips[side], &files(text)), *action, Timestamp::from_second(*second).unwrap());
            tips[side] = files(text);
        }
        story
    });
    show(&merge(&files(base), &tips[OURS], &tips[THEIRS], Some(&stories)))
}

#[test]
fn neighbouring_changes_all_stick() {
    assert_eq!(plain("- a\n- b\n- c\n", "- b\n- c\n- d\n", "- a\n- B\n- c\n- e\n"), "- B\n- c\n- e\n- d\n");
}

#[test]
fn a_moved_entry_is_still_the_same_entry() {
    let moved = "- b\n=x.md\n# x\n\n- tea\n- c\n";
    assert_eq!(plain("- tea\n- b\n", moved, "- b\n"), "- b\n=x.md\n# x\n\n- c\n");
    assert_eq!(plain("- tea\n- b\n", moved, "- Tea\n- b\n"), "- b\n=x.md\n# x\n\n- Tea\n- c\n");
}

#[test]
fn what_one_side_does_in_a_note_follows_the_other_side_s_rename() {
    let note = |name: &str, about: &str, body: &str| {
        format!("## Index\n- [[{name}]] {about}\n={name}.md\n---\ndescription: {about}\n---\n{body}")
    };
    let base = note("old", "ports", "- Port 80\n- Uses TLS\n- Has a proxy\n");
    let renamed = note("new", "ports", "- Port 80\n- Uses TLS\n- Has a proxy\n");
    let edited = note("old", "network", "- Port 81\n- Uses TLS\n- Logs to disk\n");
    let wanted = note("new", "network", "- Port 81\n- Uses TLS\n- Logs to disk\n");
    let renaming: &[_] = &[(1, Action::Collect, &*renamed)];
    let editing: &[_] = &[(2, Action::Collect, &*edited)];
    assert_eq!(told(&base, [renaming, editing]), wanted);
    assert_eq!(told(&base, [editing, renaming]), wanted);
    let rival = edited.replace("old", "other");
    assert_eq!(told(&base, [&[(2, Action::Collect, &rival)], renaming]), wanted);
}

#[test]
fn a_link_that_only_follows_a_rename_does_not_keep_a_forgotten_entry() {
    let base = "- The ports are in [[old]]\n- b\n=old.md\n- Port 80\n";
    let renamed = base.replace("old", "new");
    let forgot = "- b\n=old.md\n- Port 80\n";
    let merged = told(base, [&[(2, Action::Collect, &renamed)], &[(1, Action::Forget, forgot)]]);
    assert_eq!(merged, "- b\n=new.md\n- Port 80\n");
}

#[test]
fn a_fact_added_twice_has_both_sources_and_the_chosen_place() {
    let theirs = "=learned/codex.md\n# L\n\n- tea [source: b]\n- milk\n=MEMORY.md\n";
    assert_eq!(
        plain("", "- tea [source: a]\n", theirs),
        "- tea [source: a; source: b]\n=learned/codex.md\n# L\n\n- milk\n"
    );
}

#[test]
fn disagreements_keep_what_was_written() {
    let [one, two, three] = [1, 2, 3].map(|port| format!("- port {port}\n- z\n"));
    assert_eq!(plain(&one, &two, &three), "- port 3 [disputed: ID]\n- port 2 [disputed: ID]\n- z\n");
    assert_eq!(plain(&one, &two, "- z\n"), "- port 2 [disputed: ID]\n- z\n");
    assert_eq!(plain("- a\n", "- b [source: x]\n", "- b [source: y]\n"), "- b [source: y; source: x]\n");
}

#[test]
fn additions_stay_under_their_headings() {
    let base = "# T\n\n## A\n- a\n\n## B\n- b\n";
    let added = "# T\n\n## A\n- a\n- new\n\n### Deep\n- deep\n\n## B\n- b\n";
    assert_eq!(plain(base, added, "# T\n\n## Renamed\n- a\n\n## B\n- b\n"), added.replace("## A", "## Renamed"));
    assert_eq!(
        plain(base, added, "# T\n\n## Other\n- other\n\n## B\n- b\n"),
        "# T\n\n## Other\n- other\n\n## A\n- new\n\n### Deep\n- deep\n\n## B\n- b\n"
    );
    assert_eq!(
        plain(base, added, "# T\n\n## B\n- b\n\n## A\n- a\n"),
        "# T\n\n## B\n- b\n\n## A\n- a\n- new\n\n### Deep\n- deep\n"
    );
}

#[test]
fn a_deleted_note_comes_back_with_its_index_line_for_a_new_entry() {
    let base = "## Index\n- [[x]]\n=x.md\n# x\n\n- old\n";
    assert_eq!(plain(base, "## Index\n", &format!("{base}- new\n")), base.replace("old", "new"));
}

#[test]
fn two_wordings_of_an_index_line_or_title_are_both_kept() {
    let index = |lines: &str| format!("## Index\n- [[x]]{lines}\n");
    for (ours, theirs, result) in [
        (" — ours", " — theirs", " — theirs [disputed: ID]\n- [[x]] — ours [disputed: ID]"),
        (" — ours", "", " — ours"),
        (" — the same", ": The same", ": The same"),
    ] {
        assert_eq!(plain(&index(" — old"), &index(ours), &index(theirs)), index(result));
    }
    assert_eq!(
        plain("", "## Index\n- [[x]] a\n- [[y]] c\n", "## Index\n- [[x.md]] b\n- [[y]]\n"),
        "## Index\n- [[x.md]] b\n- [[x]] a\n- [[y]] c\n"
    );
    assert_eq!(plain("# Old\n\n- a\n", "# Ours\n\n- a\n", "# Theirs\n\n- a\n"), "# Theirs / Ours\n\n- a\n");
}

#[test]
fn frontmatter_is_merged_by_key() {
    let note = |front: &str| format!("---\n{front}\n---\n\nText\n");
    assert_eq!(plain(&note("a: 1\nb: 1"), &note("a: 2\nb: 1"), &note("a: 1\nb: 2")), note("a: 2\nb: 2"));
}

#[test]
fn a_removed_entry_does_not_return_in_the_other_sides_summaries() {
    let note = |told: &str, body: &str| {
        format!("## Index\n- [[x]] — {told}\n=x.md\n---\nname: x\ndescription: {told}\n---\n\n{body}")
    };
    let base = note("Health", "- Has diabetes\n");
    let added = note("Health", "- Has diabetes\n- Runs\n");
    let base_of_two = note("Sport", "- Runs\n- Has diabetes\n");
    let reworded = note("Sport and Diabetes", "- Runs\n- Has diabetes\n");
    for (base, removed, other) in
        [(base, "## Index\n".to_owned(), added), (base_of_two, note("Runs", "- Runs\n"), reworded)]
    {
        for [ours, theirs] in [[&removed, &other], [&other, &removed]] {
            let merged = merge(&files(&base), &files(ours), &files(theirs), None);
            let text = show(&merged);
            assert!(text.starts_with("## Index\n- [[x]] — Runs\n=x.md") && merged.disputes == 0, "{text}");
            assert!(!text.contains("iabetes") && !text.contains("Health"), "{text}");
        }
    }
}

#[test]
fn a_rewording_keeps_some_word_beyond_the_commonest() {
    for (old, new, expected) in [
        ("Port is 8080", "The port is 9090", true),
        ("Use pnpm", "Use pnpm, since npm breaks the lock file", true),
        ("部署在周二进行", "部署在周三进行", true),
        ("Use npm.", "Use pnpm.", true),
        ("**Why:** CI caches it", "**Why:** the team agreed", true),
        ("Deploys are frozen", "Deploy freely", true),
        ("Never run migrations by hand", "The logo is blue", false),
        ("It's the port of a proxy", "It's the name of a cat", false),
    ] {
        assert_eq!(crate::wording::is_rewording(old, new, &Default::default()), expected, "{old} / {new}");
    }
}

#[test]
fn removing_different_copies_forgets_nothing() {
    let fact = "- the office closes at six on Fridays\n";
    let [both, first, second] = [[fact, fact], [fact, ""], ["", fact]].map(|[a, b]| format!("- x\n{a}=n.md\n- y\n{b}"));
    assert_eq!(plain(&both, &first, &second), second);
}

#[test]
fn line_endings_follow_the_side_that_changed_them() {
    assert_eq!(plain("- a\n", "- a\r\n", "- a\n- b\n  c\n"), "- a\r\n- b\r\n  c\r\n");
}

#[test]
fn blocks_that_would_run_together_are_parted() {
    assert_eq!(plain("Text\n", "Text\n\n    code\n", "Text\n\n- item\n"), "Text\n\n- item\n\n<!-- -->\n\n    code\n");
}

#[test]
fn forgetting_and_then_remembering_is_no_edit() {
    use Action::{Forget, Remember};
    let sides = [&[(1, Forget, ""), (2, Remember, "- b\n")][..], &[(3, Forget, ""), (4, Remember, "- c\n")]];
    assert_eq!(told("- a\n", sides), "- c\n- b\n");
}

#[test]
fn removed_text_returns_only_by_a_later_deliberate_commit() {
    use Action::{Collect, Correct, Forget, Remember};
    let forgot = [(1, Remember, "- z\n- a\n"), (5, Forget, "- z\n")];
    for (second, action, result) in [(9, Collect, "- z\n"), (3, Remember, "- z\n"), (9, Remember, "- z\n- a\n")] {
        assert_eq!(told("- z\n", [&forgot, &[(second, action, "- z\n- a\n")]]), result);
    }
    let again = "- a [source: s]\n";
    assert_eq!(told("- a\n", [&[(5, Forget, "")], &[(9, Remember, again)]]), again);
    assert_eq!(told("- a\n", [&[(5, Forget, "")], &[(3, Remember, again)]]), "");
    assert_eq!(
        told("- a\n", [&[(5, Correct, "- b\n")], &[(9, Remember, again)]]),
        "- a [source: s; disputed: ID]\n- b [disputed: ID]\n"
    );
}

#[test]
fn corrections_are_followed_through_history() {
    use Action::{Correct, Remember};
    assert_eq!(told("- a\n", [&[(1, Correct, "- b\n")], &[(2, Correct, "- b\n"), (3, Correct, "- c\n")]]), "- c\n");
    assert_eq!(
        told("", [&[(1, Remember, "- a\n"), (3, Correct, "- b\n")], &[(2, Remember, "- a\n"), (4, Correct, "- c\n")]]),
        "- c [disputed: ID]\n- b [disputed: ID]\n"
    );
}

#[test]
fn a_dispute_settled_both_ways_stays_open() {
    let base = "- a [disputed: 0123456789ab]\n- b [disputed: 0123456789ab]\n";
    let [keep_a, keep_b] = [[(1, Action::Review, "- a\n")], [(2, Action::Review, "- b\n")]];
    let result = told(base, [&keep_a, &keep_b]);
    assert_eq!(result.lines().collect::<BTreeSet<_>>(), ["- a [disputed: ID]", "- b [disputed: ID]"].into());
    assert_eq!(told(base, [&keep_a, &keep_a]), "- a\n");
}

#[test]
fn a_version_kept_beside_a_file_names_it() {
    for name in ["a/b.c/photo.png", "Makefile", ".gitignore", "x.tar.gz", "a.b/c"] {
        let path = RepoPath::new(name).unwrap();
        assert_eq!(original_of(&side_by_side(&path, b"version")), Some(path.clone()));
        assert_eq!(original_of(&path), None);
    }
}

/// File, section and text of each entry.
type Model = Vec<(usize, usize, String)>;

fn render(model: &Model, crlf: bool) -> Files {
    let mut text = String::new();
    for file in 0..3 {
        text += &format!("=f{file}.md\n# File\n");
        for section in 0..3 {
            let here: Vec<_> = model.iter().filter(|entry| (entry.0, entry.1) == (file, section)).collect();
            if section > 0 && !here.is_empty() {
                text += &format!("\n## S{section}\n");
            }
            here.iter().for_each(|entry| text += &format!("\n{}\n", entry.2));
        }
    }
    let convert = |document: Arc<Document>| {
        Arc::new(
            Document::parse(str::from_utf8(document.bytes()).unwrap().replace('\n', if crlf { "\r\n" } else { "\n" }))
                .unwrap(),
        )
    };
    files(&text).into_iter().map(|(path, document)| (path, convert(document))).collect()
}

fn entry(random: &mut fastrand::Rng, name: &str) -> (usize, usize, String) {
    let shapes = ["- @", "- @", "* @\n  - child", "@", "1. @", "```\n@\n```", "| @ |\n|---|\n| x |", "> @"];
    let text = shapes[random.usize(..shapes.len())].replace('@', &format!("a fact that is called <{name}>"));
    (random.usize(..3), random.usize(..3), text)
}

/// Where each name stands.
fn places(files: &Files) -> BTreeMap<String, Vec<(RepoPath, Vec<String>)>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, document) in files {
        for block in document.entries() {
            let name = block.text.split(['<', '>']).rev().nth(1).unwrap();
            found.entry(name.to_owned()).or_default().push((path.clone(), block.headings.sections.clone()));
        }
    }
    found
}

#[test]
fn random_changes_lose_nothing_revive_nothing_and_double_nothing() {
    for seed in 0..400 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let model: Model = (0..random.usize(..12)).map(|n| entry(random, &format!("base {n}"))).collect();
        let base = render(&model, false);
        let mut stories = [Story::default(), Story::default()];
        let sides = [OURS, THEIRS].map(|side| {
            let (mut model, crlf) = (model.clone(), random.u8(..8) == 0);
            for step in 0..random.usize(..6) {
                let (before, new) = (render(&model, crlf), entry(random, &format!("new {side} {step}")));
                let at = random.usize(..=model.len());
                match random.u8(..4) {
                    0 if at < model.len() => drop(model.remove(at)),
                    1 if at < model.len() => model[at].2 = new.2,
                    2 if at < model.len() => {
                        let moved = (new.0, new.1, model.remove(at).2);
                        model.insert(random.usize(..=model.len()), moved);
                    }
                    _ => model.insert(at, new),
                }
                stories[side].note(&changes(&before, &render(&model, crlf)), Action::Commit, Timestamp::UNIX_EPOCH);
            }
            render(&model, crlf)
        });
        let read = |merged: Merged| -> Files {
            let present = merged.files.into_iter().filter_map(|(path, bytes)| Some((path, bytes?)));
            present.map(|(path, bytes)| (path, Arc::new(Document::parse(bytes).unwrap()))).collect()
        };
        let [was, ours, theirs] = [&base, &sides[OURS], &sides[THEIRS]].map(places);
        let wanted: BTreeSet<&String> = (ours.keys().chain(theirs.keys()))
            .filter(|name| !was.contains_key(*name) || (ours.contains_key(*name) && theirs.contains_key(*name)))
            .collect();
        for stories in [None, Some(&stories)] {
            let result = read(merge(&base, &sides[OURS], &sides[THEIRS], stories));
            assert!(result.keys().all(|path| original_of(path).is_none()), "seed {seed}");
            let found = places(&result);
            assert_eq!(found.keys().collect::<BTreeSet<_>>(), wanted, "seed {seed}");
            assert!(found.values().all(|places| places.len() == 1), "seed {seed}");
        }
        let bytes =
            |files: &Files| files.iter().map(|(path, file)| (path.clone(), file.bytes().to_vec())).collect::<Vec<_>>();
        for [a, b] in [[&base, &sides[OURS]], [&sides[OURS], &base], [&sides[OURS], &sides[OURS]]] {
            assert_eq!(bytes(&read(merge(&base, a, b, None))), bytes(&sides[OURS]), "seed {seed}");
        }
        assert_eq!(bytes(&read(merge(&Files::new(), &base, &base, None))), bytes(&base), "seed {seed}");
    }
}
