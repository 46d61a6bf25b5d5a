//! Memory is text, whatever it says.

use memrepo_test_support::layouts::*;

use crate::browser::{Browser, Engine};
use crate::machine;

/// Each would set `ran`, or ask for a file, if it were taken for more than text.
const ACTIVE: [&str; 12] = [
    "</script><script>window.ran = 1</script>",
    "<!--<script>",
    "<img src=dot.png onerror=\"window.ran = 1\">",
    "<svg onload=\"window.ran = 1\"></svg>",
    "<style>@import 'more.css';</style>",
    "<meta http-equiv=refresh content='0; url=other.html'>",
    "![a picture](dot.png)",
    "[a link](javascript:window.ran=1) and [another](JaVa&#115;cript:window.ran=1)",
    "<javascript:window.ran=1> and [[javascript:window.ran=1]]",
    "[data](data:text/html,x) and [a file](file:///other.html)",
    "[a title](https://example.invalid/ \"\\\" onmouseover=\\\"window.ran = 1\")",
    "{{policy}} <!-- data --> <!-- script -->",
];

fn no_entry_name_source_or_commit_runs_loads_or_links_to_a_script<E: Engine + 'static>() {
    let machine = machine().with_five().installed();
    let tag = "<img src=dot.png onerror=window.ran=1>";
    let entries: String =
        ACTIVE.iter().map(|text| format!("- Says {text} [source: javascript:window.ran=1]\n")).collect();
    let note = format!("---\ndescription: {tag}\ntype: user\n---\n# {tag}\n\n## {tag}\n\n{entries}\n{}\n", ACTIVE[2]);
    machine.write(format!("{REPO}/{tag}.md"), &note);
    machine
        .write(format!("{REPO}/projects/{tag}/MEMORY.md"), format!("- In a project [source: {tag}; added: {tag}]\n"));
    machine.write(format!("{REPO}/deep.md"), format!("{} far down\n", ">".repeat(5000)));
    machine.append(ROOT, format!("{entries}- Has a day that no calendar has [added: 2026-13-45]\n"));
    machine.git(REPO, &["add", "-A"]);
    machine.git(REPO, &["commit", "-qm", tag]);

    let mut browser = Browser::viewing::<E>(&machine);
    let name = "%3Cimg+src%3Ddot.png+onerror%3Dwindow.ran%3D1%3E";
    let entry = format!("entries?entry={}", machine.id_of("a picture"));
    let file = format!("notes?file={name}.md");
    let search = format!("entries?q={name}");
    for page in ["", "harnesses", "notes", "history", &search, &entry, "entries", &file] {
        browser.go(page);
        let active = "body :is(img, iframe, object, embed, style, meta, [onerror], [onload], [onmouseover])";
        assert_eq!(browser.texts(active), [""; 0], "{page}");
        assert_eq!(browser.texts("script").len(), 2, "{page}");
        assert_eq!(browser.texts("a:not([href^='#/'], [href='https://example.invalid/'])"), [""; 0], "{page}");
    }
    browser.sees("h1", tag);
    for text in [ACTIVE[0], ACTIVE[2], ACTIVE[6], ACTIVE[11]] {
        browser.sees(".document .prose", text);
    }
    assert_eq!(browser.eval("'ran' in window"), false);
    browser.finish();
    the_policy_stops_what_a_fault_in_the_page_would_let_through(&mut browser);
}

fn the_policy_stops_what_a_fault_in_the_page_would_let_through(browser: &mut Browser) {
    let attempts = [
        "document.body.innerHTML += '<b>'",
        "document.createElement('script').textContent = 'window.ran = 1'",
        "await fetch('data:text/plain,x')",
        "const image = new Image(); image.src = 'data:image/svg+xml,<svg xmlns=\"http://www.w3.org/2000/svg\"/>'; await image.decode()",
    ];
    for attempt in attempts {
        let outcome = browser.eval(&format!("(async () => {{ {attempt} }})().then(() => 'allowed', () => 'refused')"));
        assert_eq!(outcome, "refused", "{attempt}");
    }
}

in_each_browser!(no_entry_name_source_or_commit_runs_loads_or_links_to_a_script);
