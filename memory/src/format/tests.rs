use proptest::prelude::*;

use super::link::{self, Pointer};
use super::*;
use crate::RepoPath;

fn parse(text: impl AsRef<[u8]>) -> Document {
    Document::parse(text.as_ref()).unwrap()
}

fn texts(text: impl AsRef<[u8]>) -> Vec<String> {
    parse(text).entries().map(|entry| entry.text.clone()).collect()
}

#[test]
fn every_top_level_block_is_one_entry() {
    let file = "# Notes\n\nTag on Fridays.\n\n**Why:** quiet day.\n\n- Limits:\n  - test: 2\n  - live: 9\n- A packet is a head\n  + a tail.\n\
                - wrapped\nlazily\n\n1. **Stop** it\n2. [ ] swap\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```yaml\n# no heading\n- no entry\n```\n\n<!-- [source: x] -->\n";
    let expected = [
        "Tag on Fridays.",
        "**Why:** quiet day.",
        "Limits:\n- test: 2\n- live: 9",
        "A packet is a head\n+ a tail.",
        "wrapped\nlazily",
        "**Stop** it",
        "[ ] swap",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "```yaml\n# no heading\n- no entry\n```",
    ];
    assert_eq!(texts(file), expected);
    assert_eq!(texts(format!("\u{feff}{}", file.replace('\n', "\r\n"))), expected);
    assert_eq!(texts(file.replace('\n', "\r")), expected);
}

#[test]
fn bullets_from_word_processors_are_bullets() {
    assert_eq!(texts("• one\n• two\n  - child\n-\u{a0}three\n* four"), ["one", "two\n- child", "three", "four"]);
}

#[test]
fn metadata_is_read_in_the_forms_other_tools_write() {
    let cases = [
        ("- a; b. [source: https://example.com/7]", "a; b.", "[source: https://example.com/7]"),
        ("- a [source: chat \"ops\" #4; by: planner]", "a", "[source: chat \"ops\" #4; by: planner]"),
        ("- a [source: x] [source: y]", "a", "[source: x; source: y]"),
        ("- a\n  [source: x]", "a", "[source: x]"),
        ("```\nq\n```\n\n[source: x]", "```\nq\n```", "[source: x]"),
        ("- a: [source: x%3By]\n  - b", "a:\n- b", "[source: x%3By]"),
        ("- a [source: x; y]", "a", "[source: x%3B y]"),
        ("- twice [Task 1][Task 3]", "twice [Task 1][Task 3]", ""),
        ("- see [https://example.com]", "see [https://example.com]", ""),
        ("- use map[key: value]", "use map[key: value]", ""),
        ("- see [[a: b]]", "see [[a: b]]", ""),
    ];
    for (file, text, meta) in cases {
        let document = parse(file);
        let [entry] = document.blocks() else { panic!("{file}") };
        assert_eq!((entry.text.as_str(), entry.meta.to_string().as_str()), (text, meta), "{file}");
    }
}

#[test]
fn a_bracket_that_only_looks_like_metadata_is_text() {
    for text in [
        "Payloads are decoded as [String: Any]",
        "Add the chart [TODO: ask Ops]",
        "The usage line shows [default: 10]",
        "Handlers take one argument [name: string]",
        "Start with the weights [first: 1, second: 2]",
        "Types:\n- body [String: Any]\n- headers [String: String]",
    ] {
        let mut draft = Draft::from_input(text).unwrap();
        assert_eq!((draft.text.as_str(), draft.meta.is_empty()), (text, true));
        draft.meta = Metadata::learned(Some("user"));
        assert_eq!(texts(draft.markdown()), [text]);
        assert_ne!(draft.fact(), Fact::of(&text.replace(']', "?]")), "{text}");
    }
}

#[test]
fn tags_and_whatever_shares_a_bracket_with_our_keys_stay_metadata() {
    for (file, text) in [
        ("- Staging database [host: db1]", "Staging database"),
        ("- Staging database [host: db1] [source: x]", "Staging database"),
        ("- Staging database [source: x] [Owner: Ops]", "Staging database"),
        ("- Decoded as [source: user; String: Any; added: 2031-04-05]", "Decoded as"),
        ("- Things to [under: Never]", "Things to"),
    ] {
        let document = parse(file);
        let mut draft = document.draft(&document.blocks()[0]);
        assert_eq!(draft.text, text);
        draft.drop_origin();
        assert_eq!(texts(draft.markdown()), [text]);
    }
}

#[test]
fn double_brackets_in_a_route_or_a_subscript_are_no_link() {
    let text = "See app/[[...slug]]/page.tsx, [[...rest]], routes/[[lang]]/x, rows[[1]] and [[ops]]/[[backups]]";
    assert_eq!(link::links(text).iter().map(|link| link.target).collect::<Vec<_>>(), ["ops", "backups"]);
}

#[test]
fn no_break_spaces_and_lone_carriage_returns_read_as_plain_ones() {
    let file = "---\nname: builds\nmetadata:\n  type: user\n---\n- Slow [source: a chat; until: 5 April 2031]\n";
    for file in [file.to_owned(), file.replace(' ', "\u{a0}"), file.replace(' ', "\u{202f}"), file.replace('\n', "\r")]
    {
        let document = parse(&file);
        for front in [document.frontmatter(), Frontmatter::at_start_of(&file)] {
            assert_eq!(front.to_string(), "---\nname: builds\ntype: user\n---", "{file:?}");
        }
        let entry = &document.blocks()[1];
        assert_eq!(
            (entry.text.as_str(), entry.meta.to_string().as_str()),
            ("Slow", "[source: a chat; until: 5 April 2031]")
        );
    }
}

#[test]
fn dates_are_read_unless_they_have_two_meanings() {
    for text in [
        "2031-04-25",
        "2031-04-25T09-30-00",
        "20310425",
        "2031/4/25",
        "25.04.2031",
        "4/25/2031",
        "April 25th, 2031",
        "25 Apr 2031",
        "2031年4月25日",
    ] {
        assert_eq!(parse_date(text).map(|date| date.to_string()).as_deref(), Some("2031-04-25"), "{text}");
    }
    assert_eq!((parse_date("01/02/2031"), parse_date("soon"), parse_date("2031-02-30")), (None, None, None));
}

#[test]
fn frontmatter_need_not_be_yaml() {
    let note = parse(
        "---\nname: slow\ndescription: Steps: build, sign\nmetadata: \n  type: project\n  tags:\n    - a\n---\nBody\n",
    );
    let front = note.frontmatter();
    assert_eq!(
        (front.get("description").unwrap(), front.get("type").unwrap()),
        ("Steps: build, sign".into(), "project".into())
    );
    assert!(front.agrees_with(&Frontmatter::parse(
        "type: 'project'\ntags:\n  - a\nname: slow\ndescription: \"Steps: build, sign\""
    )));
    assert_eq!(Frontmatter::parse(&front.nested(&["name", "description"])), front);
    assert_eq!(note.body(), b"Body\n");
    assert_eq!(texts("- a\n\n---\ntask: x\ncwd: y\n---\n"), ["a", "task: x\ncwd: y\n---"]);
}

#[test]
fn links_are_told_from_code() {
    let text = "[[a]] [[b.md|B]] [[c#d]] `[[e]]` [[ -f x ]] --[[ lua ]] [[0, 1], [2]]";
    assert_eq!(link::links(text).iter().map(|link| link.target).collect::<Vec<_>>(), ["a", "b.md", "c"]);
    assert_eq!(link::resolve("../outside", |_| true), None);
    assert_eq!(
        Pointer::parse("[T (x)](a b.md) — hook"),
        Some(Pointer { target: "a b.md", title: Some("T (x)"), rest: "— hook" })
    );
    let kinds: Vec<Kind> =
        parse("- [[a]] is slow\n\n## Index\n- [[a]] — why\n- a fact").blocks().iter().map(|block| block.kind).collect();
    assert_eq!(kinds, [Kind::Item, Kind::Heading(2), Kind::IndexLine, Kind::Item]);
}

#[test]
fn identity_ignores_form_but_not_headings_or_scope() {
    let id = |path: &str, file: &str| {
        Identity::of(&RepoPath::new(path).unwrap(), parse(file).entries().next().unwrap()).id()
    };
    let long = id("MEMORY.md", "- The caf\u{e9} opens at nine");
    assert_eq!(long, id("notes.md", "# Notes\n* The cafe\u{301} opens\n  at nine. [source: x]"));
    assert_ne!(long, id("projects/p/MEMORY.md", "- The caf\u{e9} opens at nine"));
    assert_ne!(id("a.md", "## One\n- Status: done"), id("a.md", "## Two\n- Status: done"));
    assert_ne!(id("a.md", "- Status: done"), id("b.md", "- Status: done"));
}

#[test]
fn an_edit_leaves_damaged_bytes_and_line_endings_alone() {
    let document = parse(b"\xef\xbb\xbf# M\r\n\r\n- bad \xe6\x97 byte\r\n\r\n\r\n## Index\r\n- [[a]]");
    assert!(document.entries().next().unwrap().damaged);
    let edited = document.append(&[], &[Draft::bullet("new\n- child").piece()]);
    assert_eq!(
        edited,
        b"\xef\xbb\xbf# M\r\n\r\n- bad \xe6\x97 byte\r\n- new\r\n  - child\r\n\r\n\r\n## Index\r\n- [[a]]"
    );
}

#[test]
fn many_sections_at_once_land_where_one_at_a_time_would() {
    let file = "# M\n\n- top\n\n## A\n- a\n\n### B\n- b\n\n## Index\n- [[x]]\n";
    let sections = ["N/O", "A/C", "P", "", "A/B", "N", "A", "N/Q", "Index", "A/B/D"]
        .map(|path| path.split_terminator('/').map(str::to_owned).collect::<Vec<_>>());
    let groups = sections.each_ref().map(|path| (&path[..], vec![Draft::bullet(&format!("in {path:?}")).piece()]));
    let singly = groups.iter().fold(parse(file), |document, (path, pieces)| parse(document.append(path, pieces)));
    assert_eq!(String::from_utf8_lossy(&parse(file).append_all(&groups)), String::from_utf8_lossy(singly.bytes()));
}

#[test]
fn text_that_only_looks_like_an_open_tag_is_not_closed() {
    for text in ["<prefix> is the install folder", "<! marks a warning"] {
        assert_eq!(texts(parse(text).append(&[], &[Draft::bullet("new").piece()])), [text, "new"]);
    }
}

#[test]
fn edits_beside_stray_marks_and_damaged_bytes_keep_entries_apart() {
    for text in ["A step\n*", ">\n> A quotation", "key: value\n-"] {
        let (document, meta) = (parse(text), Metadata::learned(Some("chat")));
        let after = parse(document.rewrite(|_, block| Some(vec![document.retagged(block, &meta)])));
        let read: Vec<_> = after.blocks().iter().map(|block| (block.fact, &block.meta)).collect();
        assert_eq!(read, [(document.blocks()[0].fact, &meta)], "{text:?}");
    }
    assert_eq!(texts("---\nBetween rules [source: chat]\n\n---\n"), ["Between rules"]);
    for tight in ["```\nmake\n```\nThen deploy", "1. ---\nThen deploy"].map(parse) {
        let tagged = tight.retagged(&tight.blocks()[0], &Metadata::learned(None));
        assert_eq!(texts(tight.rewrite(|at, _| (at == 0).then(|| vec![tagged.clone()]))), texts(tight.bytes()));
    }
    assert_eq!(texts(parse(b"<\xe9").append(&[], &[Draft::bullet("new").piece()]))[1], "new");
}

#[test]
fn limits_and_encodings_are_refused_by_name() {
    assert_eq!(Document::parse(*b"\xff\xfe-\0 \0a\0").unwrap_err(), Unreadable::Utf16);
    assert_eq!(Document::parse("- ".repeat(200) + "x").unwrap_err(), Unreadable::TooDeep { line: 1 });
    assert_eq!(
        Document::parse("\n".to_owned() + &"x".repeat(2 << 20)).unwrap_err(),
        Unreadable::EntryTooLarge { line: 2 }
    );
}

fn markdown() -> impl Strategy<Value = Vec<u8>> {
    let bits = [
        "- ",
        "* ",
        "1. ",
        "• ",
        "  ",
        "\n",
        "\n\n",
        "\r\n",
        "# ",
        "## ",
        "```",
        "---",
        "> ",
        "<!--",
        "-->",
        "| a |",
        "|-|",
        "[source: s]",
        "[[l]]",
        "[x]: y",
        "word",
        "é",
        "\t",
    ];
    let bit = prop_oneof![20 => prop::sample::select(bits.to_vec()).prop_map(|bit| bit.as_bytes().to_vec()), 1 => Just(vec![0xe6])];
    prop::collection::vec(bit, 0..24).prop_map(|bits| bits.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn blocks_cover_all_text_and_rebuild_the_file(bytes in markdown()) {
        let document = parse(&bytes);
        prop_assert_eq!(document.rewrite(|_, _| None), &bytes[..]);
        let visible = |bytes: &[u8]| bytes.iter().filter(|b| !b.is_ascii_whitespace()).count();
        prop_assert_eq!(document.blocks().iter().map(|block| visible(document.raw(block))).sum::<usize>(), visible(&bytes));
    }

    #[test]
    fn a_fact_is_the_hash_of_the_normal_form(text in "[ab1. \\\\@`\\[\\]:\n-]{0,8}") {
        prop_assert_eq!(Fact::of(&text).0, hash(normalise(&text).as_bytes()));
    }

    #[test]
    fn an_appended_entry_is_read_back(bytes in markdown()) {
        let draft = Draft { meta: Metadata::learned(Some("a;b")), ..Draft::bullet("the new fact") };
        let after = parse(parse(&bytes).append(&[], &[draft.piece()]));
        prop_assert!(after.entries().any(|entry| after.draft(entry) == draft), "{:?}", String::from_utf8_lossy(after.bytes()));
    }

    #[test]
    fn any_input_becomes_one_entry_that_reads_back(bytes in markdown()) {
        if let Ok(mut draft) = Draft::from_input(&String::from_utf8_lossy(&bytes)) {
            draft.meta.add("added", "2031-01-02");
            let document = parse(draft.markdown() + "\n- next\n");
            let facts: Vec<Fact> = document.blocks().iter().map(|block| block.fact).collect();
            prop_assert_eq!(facts, [draft.fact(), Fact::of("next")], "{:?}", draft.markdown());
        }
    }
}
