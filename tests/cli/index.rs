//! Claude Code's index is the user's own file, on every machine.

use memrepo_test_support::layouts::*;

use crate::desk::Desk;

const INDEX: &str = "# Shop memory

- [Zebra](zebra.md) — read first
- Written in Go

## Feedback
- [Mill](mill.md) — no mocks
- ★ [Kiln](kiln.md) — firing days
- [Apple](apple.md) — terse replies

### Older
- **Loom**: see `loom.md`

## Build

The linker is slow on purpose.

1. Back up
2. Migrate
";

fn with_index(index: &str) -> Desk {
    let desk = Desk::new();
    for name in ["apple", "kiln", "loom", "mill", "zebra"] {
        desk.save(name, &format!("About {name}"), &format!("The {name} is serviced each spring."));
    }
    desk.write(desk.index(), index);
    desk.run(&["install", "--yes"]);
    desk
}

fn lines(desk: &Desk) -> Vec<String> {
    desk.read(desk.index()).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

#[test]
fn an_index_arrives_in_its_own_order_and_under_its_own_headings() {
    let a = with_index(INDEX);
    let b = a.second();
    assert_eq!(a.read(a.index()), INDEX);
    assert_eq!(lines(&b), lines(&a));
    a.repo_has(&[], &["About kiln\n- ", "— About"]);

    b.edit(b.index(), "- ★", "- Reviews need two people\n- ★");
    a.edit(a.index(), "- [Apple](apple.md) — terse replies\n", "");
    a.edit(a.index(), "## Build\n", "## Tooling\n- [Apple](apple.md) — terse replies\n");
    for desk in [&a, &b, &a] {
        desk.sync();
    }
    assert_eq!(lines(&b), lines(&a));
    assert!(a.read(a.index()).contains("no mocks\n- Reviews need two people\n- ★"));
    a.is_settled();
    b.is_settled();

    b.run(&["uninstall"]);
    assert_eq!(lines(&b), ["# Shop memory", "## Feedback", "- Reviews need two people"]);
}

#[test]
fn two_lines_for_one_note_keep_their_places() {
    let lines_for =
        |names: &[&str]| names.iter().map(|name| format!("- [A {name}]({name}.md) — top\n")).collect::<String>();
    let top = lines_for(&["zebra", "mill", "loom", "kiln", "apple"]);
    let a = with_index(&format!("{top}\n## Rules\n- [Again](mill.md) — read first\n"));
    assert_eq!(lines(&a.second()), lines(&a));
}

#[test]
fn an_index_near_its_limit_arrives_whole() {
    let entries: String = (0..170).map(|n| format!("- Widget {n} is built by the night job\n")).collect();
    let a = with_index(&format!("{INDEX}\n## {}\n{entries}", "A long heading ".repeat(8).trim_end()));
    let b = a.second();
    assert_eq!(lines(&b), lines(&a));
}

#[test]
fn a_note_that_the_index_links_to_in_any_spelling_gets_no_second_line() {
    let index = "- ★ [Kiln](./kiln.md) — days\n- See [[loom]]\n- Older: [Mill](<mill.md>), [Apple](apple.md#top)\n\
        - The build reads docs/zebra.md\n";
    let desk = with_index(index);
    assert_eq!(desk.read(desk.index()), format!("{index}- [zebra](zebra.md) — About zebra\n"));
    assert!(!desk.read(ROOT).contains("kiln"));
}
