use std::collections::BTreeMap;

use proptest::prelude::*;
use tempfile::TempDir;

use super::outline::Outline;
use super::*;
use crate::atomic;
use crate::project::Checkout;

fn folder_of<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, content) in files {
        atomic::write(&dir.path().join(name), content.as_ref(), atomic::Options::default()).unwrap();
    }
    dir
}

fn find(dir: &TempDir, query: &str, reach: Reach) -> Found {
    search(&[dir.path()], &Query::parse(query), reach, usize::MAX).unwrap()
}

fn texts(found: &Found) -> Vec<&str> {
    found.hits.iter().map(|hit| hit.entry.text.as_str()).collect()
}

/// The entries that a query finds among these, best first.
fn among(entries: &[&str], query: &str) -> Vec<String> {
    let note: String = entries.iter().map(|entry| format!("- {entry}\n")).collect();
    texts(&find(&folder_of(&[("MEMORY.md", note)]), query, Reach::default())).into_iter().map(str::to_owned).collect()
}

#[test]
fn a_word_is_found_however_it_is_written() {
    let pairs = [
        ("deploying", "Deploys wait for review"),
        ("query", "Slow queries are logged"),
        ("hope", "Hoping for a fix"),
        ("possible", "One possibility remains"),
        ("who wrote it?", "Ops writes the runbook"),
        ("going", "The release went out"),
        ("postgres", "It is on PostgreSQL"),
        ("configuration", "The config is in TOML"),
        ("cafe", "Meet at the Caf\u{e9}"),
        ("caf\u{e9}", "Meet at the cafe\u{301}"),
        ("CAFE\u{301}", "Meet at the caf\u{e9}"),
        ("strasse", "Hauptstraße—Straße 5"),
        ("СЕРВЕР", "Перезапусти сервер"),
        ("数据库", "生产数据库在东京"),
        ("猫", "用户养了一只猫"),
        ("我的猫叫什么", "用户养了一只猫"),
        ("cargo", "使用cargo构建"),
        ("データ", "テ\u{3099}ータを消す"),
        ("\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}", "한글로 쓴다"),
        ("api", "ＡＰＩの上限"),
        ("github", "Mirrored on GitHub"),
        ("GitHub", "Mirrored on github"),
        ("retries", "Set maxRetries to 3"),
        ("c++", "The core is C++"),
        ("to be", "To be decided"),
        ("5 April 2031", "Frozen [added: 2031-04-05]"),
        ("April 5th", "Frozen at 2031-04-05T09-30-00"),
        ("what happened in May?", "Frozen [added: 2031-05-05]"),
        ("2031-04-25", "Frozen [added: 25.04.2031]"),
        ("25/04/2031", "Frozen [added: 4/25/2031]"),
        ("2031-04", "Frozen [added: 2031-04-05]"),
        ("2031-04-05", "Frozen on April 5, 2031"),
    ];
    for (query, entry) in pairs {
        let found = among(&["Cats nap on 2030-01-02", entry], query);
        assert!(matches!(&found[..], [only] if entry.starts_with(only)), "{query}: {found:?}");
    }
}

#[test]
fn a_look_alike_is_not_found() {
    let pairs = [
        ("cat", "Concatenate the category"),
        ("source", "Frozen [source: chat; added: 2031-04-05]"),
        ("2031-04-05", "Frozen [added: 2031-04-06]"),
        ("2031-04-05", "Frozen [added: 05/04/2031]"),
        ("may we deploy", "Frozen [added: 2031-05-05]"),
        ("memory", "The file's name says nothing"),
        ("what kind of cache", "What kind of day"),
        ("ハス", "バスで行く"),
    ];
    for (query, entry) in pairs {
        assert_eq!(among(&[entry], query), [""; 0], "{query}");
    }
}

/// What a query is respelled to among these entries, and the best hit.
fn respelled(entries: &[&str], query: &str) -> (Vec<String>, Option<String>) {
    let files: Vec<(String, String)> =
        entries.iter().enumerate().map(|(at, entry)| (format!("{at}.md"), format!("- {entry}\n"))).collect();
    let files: Vec<(&str, &String)> = files.iter().map(|(name, text)| (name.as_str(), text)).collect();
    let found = find(&folder_of(&files), query, Reach::default());
    let best = found.hits.first().map(|hit| hit.entry.text.clone());
    (found.respellings.into_iter().map(|respelling| respelling.meant).collect(), best)
}

#[test]
fn every_single_slip_after_the_first_letter_is_respelled() {
    for word in ["backup", "migrations", "терминал"] {
        let letters: Vec<char> = word.chars().collect();
        let stray = if word.is_ascii() { 'x' } else { 'ю' };
        for at in 1..letters.len() {
            let mut typos = [letters.clone(), letters.clone(), letters.clone(), letters.clone()];
            typos[0].remove(at);
            typos[1].insert(at, stray);
            typos[2][at] = stray;
            typos[3].swap(at - 1, at);
            // Only a Latin first letter can be swapped.
            for typo in typos.into_iter().filter(|typo| word.is_ascii() || typo[0] == letters[0]) {
                let typo = String::from_iter(typo);
                let entry = format!("See the {word} first");
                assert_eq!(respelled(&["Cats nap", &entry], &typo).1, Some(entry), "{typo}");
            }
        }
    }
}

#[test]
fn the_commonest_near_word_is_taken_in_all_its_forms() {
    let entries = ["A stroke of luck", "The store opens", "The store closes"];
    assert_eq!(respelled(&entries, "stroe").0, ["store"]);
    assert_eq!(among(&entries, "stroe"), entries[1..]);
    let entries = ["Deploys wait", "We deploy daily", "Cats nap"];
    assert_eq!(among(&entries, "deplyoing").len(), 2);
    assert_eq!(respelled(&["Mirrored on GitHub"], "githbu").0, ["github"]);
}

#[test]
fn a_word_is_not_respelled_without_good_reason() {
    for (query, entries) in [
        ("stove", &["The store opens", "The store closes", "Two stoves"][..]),
        ("cart", &["The card expired"]),
        ("night", &["The light is on"]),
        ("port8080", &["It listens on port8081"]),
        ("whcih", &["The one which failed"]),
        ("sourec", &["Frozen [source: chat]"]),
        ("deplayed", &["Nothing is displayed"]),
    ] {
        assert_eq!(respelled(entries, query).0, [""; 0], "{query}");
    }
}

#[test]
fn a_passage_shows_the_rarest_terms() {
    let filler = "and so on ".repeat(30);
    let long = format!("The build starts {filler}until the linker fails {filler}at last");
    let dir = folder_of(&[("MEMORY.md", format!("- {long}\n- A build\n- Another build\n"))]);
    let passage = |query: &str| find(&dir, query, Reach::default()).query.passage(&long, 70);
    assert_eq!(passage("build linker"), "… and so on and so on until the linker fails and so on and so on …");
    assert_eq!(passage("build lniker"), passage("build linker"));
    assert_eq!(passage("build"), "The build starts and so on and so on and so on and so on and …");
    assert_eq!(passage("last"), "… on and so on and so on and so on and so on and so on at last");
}

#[test]
fn an_identifier_ranks_above_its_parts() {
    for whole in ["Watch build_time on the dashboard", "Watch buildTime on the dashboard"] {
        assert_eq!(among(&["Time the build", whole], "build_time"), [whole, "Time the build"]);
    }
}

#[test]
fn the_newer_of_two_like_entries_leads() {
    let entries = ["The port is 80 [added: 2029-01-01]", "The port is now 8080 [added: 2031-01-01]"];
    assert_eq!(among(&entries, "port"), ["The port is now 8080", "The port is 80"]);
}

#[test]
fn headings_names_and_descriptions_are_context() {
    let dir = folder_of(&[
        ("a.md", "# Notes\n## Backups\n### Hours\n- At two\n## Other\n- At three\n"),
        ("b.md", "Backups\n-------\n\nAt four\n"),
        ("backups/c.md", "- At five\n"),
        ("d.md", "---\ndescription: On backups\n---\nAt six\n"),
        ("e.md", "---\ntype: backups\n---\nAt seven\n\n## Index\n- [[backups/c]]\n"),
        ("f.sql", "\n-- Lists the backups\n\nSELECT 1;\n"),
        ("g.png", "\0backups"),
        (".editor/h.md", "- Backups\n"),
    ]);
    let found = find(&dir, "backup", Reach::default());
    let mut texts = texts(&found);
    assert_eq!((texts.remove(0), found.hits[0].entry.line), ("-- Lists the backups\n\nSELECT 1;", 2));
    texts.sort_unstable();
    assert_eq!(texts, ["At five", "At four", "At six", "At two"]);
}

#[test]
fn the_current_project_leads_and_the_rest_comes_on_request() {
    let dir = folder_of(&[
        ("MEMORY.md", "- Lint user\n"),
        ("archive/2031-01.md", "- Lint old\n"),
        ("projects/a/MEMORY.md", "---\nproject: example.com/a\n---\n- Lint other\n"),
        ("projects/b/MEMORY.md", "\u{feff}---\r\nproject: example.com/b\r\n---\r\n- Lint this\r\n"),
    ]);
    let checkout = Checkout { root: "b".into(), remote: Some("example.com/b".into()), ..Checkout::default() };
    let here = Reach { checkout: Some(&checkout), ..Reach::default() };
    let found = find(&dir, "lint", here);
    assert_eq!(
        (texts(&found), found.left_out),
        (vec!["Lint this", "Lint user"], LeftOut { projects: 1, archive: true })
    );
    assert_eq!(texts(&overview(&[dir.path()], here, 9).unwrap()), ["Lint this", "Lint user"]);
    let all = find(&dir, "lint", Reach { other_projects: true, archive: true, ..here });
    assert_eq!(texts(&all), ["Lint this", "Lint user", "Lint other", "Lint old"]);
}

#[test]
fn an_unreadable_file_is_named_and_the_others_are_searched() {
    let long = format!("- Lint {}\n", "x".repeat(crate::limits::ENTRY_BYTES));
    let dir =
        folder_of(&[("a.md", &b"\xff\xfeL\0"[..]), ("b.md", b"- Lint \xe4\xb8 first\n"), ("c.md", long.as_bytes())]);
    let found = find(&dir, "lint", Reach::default());
    assert_eq!(texts(&found), ["Lint ?? first"]);
    let skipped: Vec<String> = found.skipped.iter().map(|(_, skipped)| skipped.to_string()).collect();
    assert!(
        matches!(&skipped[..], [a, c] if a.contains("a.md: it is UTF-16") && c.contains("c.md: the entry at line 1"))
    );
}

/// Asserts that a search gives exactly the entries with `zebra` in them that the parser gives.
fn assert_agrees(note: &str) {
    let describe =
        |entry: &Entry| (entry.id(), (entry.text.clone(), entry.source(), entry.headings.clone(), entry.line));
    let (path, document) = (RepoPath::new("zebra.md").unwrap(), Arc::new(Document::parse(note).unwrap()));
    let parsed: Vec<_> = Entry::blocks_of(&path, &document)
        .filter(|entry| entry.kind.is_entry() && !filler::says_nothing(entry))
        .map(|entry| describe(&entry))
        .collect();
    let found = find(&folder_of(&[("zebra.md", note)]), "zebra", Reach::default());
    let found: BTreeMap<_, _> = found.hits.iter().map(|hit| describe(&hit.entry)).collect();
    assert!(found.keys().eq(parsed.iter().cloned().collect::<BTreeMap<_, _>>().keys()), "{note:?}");
    assert!(found.into_iter().all(|hit| parsed.contains(&hit)), "{note:?}");
}

#[test]
fn a_file_of_many_pieces_gives_the_parsers_entries() {
    let part = |n: usize| {
        format!("## Part {n}\r\n\r\n- Item {n}\r\n  - {}\r\n\r\n```\r\n# {n}\r\n```\r\n", "child ".repeat(n * n))
    };
    assert_agrees(&("\u{feff}# Title\r\n".to_owned() + &(1..120).step_by(7).map(part).collect::<String>()));
}

#[test]
fn common_forms_need_no_parser() {
    let note = "---\nname: a\n---\n# Title\n\nProse that\nwraps.\n\n**Why:** so.\n- **Item** [source: a]\n  - child\n\n  ```\n  # x\n  ```\n\
        - Wraps\nlazily\n\n1. One\n2. Two\n\n| a | b |\n|---|---|\n\n> Quote\n\n<!-- note -->\n---\n```sh\n- x\n```\n## Index\n- [[a]]\n- 数据";
    let mut outline = Outline::default();
    let starts = note.lines().filter_map(|line| outline.line(line.as_bytes()).unwrap());
    assert!(starts.eq(Document::parse(note).unwrap().blocks().iter().map(|block| starts::role(block.kind))));
}

fn notes() -> impl Strategy<Value = String> {
    let indents = vec!["", "", "", "", "", "", "", "", "", "", "", "", " ", "  ", "  ", "   ", "    ", "\t"];
    let usual = vec!["", "", "", "- a", "- b c [source: s]", "text", "# One", "## Two", "### Three", "1. a", "```"];
    let odd = "* a,+ a,-,2. b,1) a,10. a,-   a,-     a,- - a,- ```,- # a,- > a,- [[a]],- [a]: b,-\ta,-\u{a0}a,• a,\u{a0}- a,#,#a,\
        ####### a,---,- - -,***,===,~~~,````,``` a`,```\t,> a,>,> ```,| a | b |,|---|---|,a | b,--- | ---,- | -,:-:,<!--,-->,\
        <!-- a -->,<!-- a --> b,<div>,<pre>,[source: x],[a]: b,[a,[[a]] b,key: value,**Why:** a,`a` b,数据,- 数据,\u{3000},a\rb,\u{c},\
        -----BEGIN PRIVATE KEY-----,-----END PRIVATE KEY-----,[a]:,\"a,a\",\u{feff}a,· a,•  a,•,– a";
    let texts =
        prop_oneof![3 => prop::sample::select(usual), 1 => prop::sample::select(odd.split(',').collect::<Vec<_>>())];
    let lines = prop::collection::vec((prop::sample::select(indents), texts), 0..24);
    let opening = prop::sample::select(vec!["", "", "", "\u{feff}", "---\nsource: f\n---\n"]);
    (opening, lines, prop::sample::select(vec!["\n", "\r\n"])).prop_map(|(opening, lines, ending)| {
        opening.to_owned()
            + &lines.iter().map(|(indent, text)| [*indent, text].concat()).collect::<Vec<_>>().join(ending)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_fast_path_gives_the_parsers_entries(note in notes()) {
        assert_agrees(&note);
    }

    #[test]
    fn the_starts_are_those_of_the_parsers_blocks(note in notes()) {
        let mut starts = Vec::new();
        starts::of_note(note.as_bytes(), starts::Start::of_file(note.as_bytes()), true, &mut starts).unwrap();
        let starts: Vec<_> = starts.iter().map(|start| (start.role, start.offset as usize, start.line as usize)).collect();
        let document = Document::parse(note).unwrap();
        let blocks = document.blocks().iter().map(|block| (starts::role(block.kind), block.range.start, block.line));
        prop_assert_eq!(starts, blocks.collect::<Vec<_>>());
    }

    #[test]
    fn a_passage_fits_its_room_and_holds_the_match(before in "\\PC{0,200}", after in "\\PC{0,200}", room in 70..400_usize) {
        let passage = Query::parse("zebra").passage(&format!("{before} zebra {after}"), room);
        prop_assert!(passage.len() <= room && passage.contains("zebra"), "{passage}");
    }

    #[test]
    fn any_query_can_be_matched_against_any_bytes(query in "\\PC{0,12}", noise in any::<Vec<u8>>()) {
        let parsed = Query::parse(&query);
        let text = [&noise, &b" "[..], query.as_bytes(), b" ", &noise].concat();
        let marks = matcher::Matcher::new(&Patterns::new(&parsed)).marks(&text);
        // A word before a colon can be a key of metadata, which never matches.
        prop_assert!(parsed.is_empty() || query.contains(':') || marks.any() != 0);
    }
}
