//! Text that only looks like memrepo's own syntax, and files as editors save them.

use memrepo_test_support::layouts::*;

use crate::peer::{Peer, machine};

fn served() -> Peer {
    let mut peer = Peer::fresh();
    *peer = machine().with_four().installed();
    peer
}

#[test]
fn look_alikes_reach_the_other_harnesses_unchanged() {
    let texts = [
        "Payloads are decoded as [String: Any]",
        "Payloads are decoded as [String: Int]",
        "The route is app/[[...slug]]/page.tsx",
        "Each block opens with <!-- memrepo:begin --> on its own line",
        "Log lines start with [memrepo] in the nightly job",
        "See [memrepo](https://example.com/manual) for the manual",
    ];
    for is_from_hermes in [true, false] {
        let peer = served();
        for text in texts {
            if is_from_hermes { peer.hermes_adds(text) } else { peer.remember(text) }
        }
        peer.memrepo(&["sync"]).ok();
        let head = peer.head();
        for text in texts {
            peer.memrepo(&["recall", text]).ok().says(text);
            assert!(peer.read(CODEX).contains(&format!("- {text}\n")), "{text}");
        }
        peer.memrepo(&["sync"]).ok();
        peer.memrepo(&["lint"]).ok();
        assert_eq!((peer.facts().len(), peer.review_items().len(), peer.head()), (texts.len(), 0, head));
        peer.forget(texts[0]);
        assert!(!peer.harness_text().contains(texts[0]) && peer.read(CODEX).contains(texts[1]));
    }
}

#[test]
fn what_the_first_release_cut_short_stays_forgotten() {
    let peer = served();
    let cut = "- Payloads are decoded as [source: hermes; String: Any; added: 2031-04-05]\n";
    peer.write(ROOT, format!("# Memory\n\n{cut}- The quarterly report needs a chart [TODO: ask Ops]\n"));
    peer.memrepo(&["commit"]).ok();
    peer.memrepo(&["sync"]).ok();
    assert!(peer.read(CODEX).contains("String: Any") && peer.review_items().is_empty() && peer.facts().len() == 2);
    peer.memrepo(&["recall", "payloads"]).ok().says("String: Any");

    peer.forget("The quarterly report needs a chart [TODO: ask Ops]");
    peer.forget("Payloads are decoded as");
    peer.hermes_adds("Payloads are decoded as [String: Any]");
    peer.memrepo(&["sync"]).ok();
    assert_eq!(peer.facts(), [""; 0]);
}

#[test]
fn what_the_first_release_collected_cut_short_is_no_edit() {
    let peer = served();
    // A lower-case tag is read as the first release read every bracket, so this leaves the ledger as that did.
    peer.hermes_adds("Payloads are decoded [kind: Map]");
    peer.memrepo(&["sync"]).ok();
    peer.edit(HERMES, "[kind: Map]", "[Kind: Map]");
    peer.edit("agent-memory/learned/hermes.md", "kind: Map", "Kind: Map");
    peer.commit_all(REPO);
    peer.edit(LEDGER, r#""version":2"#, r#""version":1"#);
    peer.memrepo(&["sync"]).ok().never_says("Collected");
    assert_eq!((peer.facts(), peer.review_items().len()), (vec!["Payloads are decoded".to_owned()], 0));
    assert_eq!(peer.read(HERMES).matches("Payloads").count(), 1);
    peer.forget("Payloads are decoded");
    assert!(!peer.harness_text().contains("Payloads"));
}

#[test]
fn quoted_markers_are_left_alone() {
    let machine = machine();
    let own = "Leave these alone:\n\n```\n<!-- memrepo:begin -->\nan example\n<!-- memrepo:end -->\n```\n";
    machine.write(CODEX, own);
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    assert!(machine.read(CODEX).contains(own) && machine.read(CODEX).contains("metric"));
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(CODEX), own);
    assert!(!machine.text_under(REPO).contains("an example"));
}

#[test]
fn a_list_is_split_at_its_separators_however_it_was_saved() {
    for joint in ["\n§ \n", "\r\n§\t\r\n", "\n\u{a0}§\u{a0}\n", "\r§\r"] {
        let peer = served();
        peer.write(HERMES, ["Likes tea", "Owns a cat", "Rides a bike"].join(joint));
        peer.memrepo(&["sync"]).ok();
        assert_eq!(peer.facts(), ["Likes tea", "Owns a cat", "Rides a bike"], "{joint:?}");
        peer.forget("Owns a cat");
        assert!(peer.read(HERMES).starts_with(&format!("Likes tea{joint}Rides a bike")), "{joint:?}");
    }
}

#[test]
fn a_block_whose_line_feeds_became_carriage_returns_is_still_ours() {
    let peer = served();
    peer.remember("Prefers metric units");
    peer.write(CODEX, peer.read(CODEX).replace('\n', "\r"));
    peer.remember("Rides a bike");
    assert_eq!((peer.facts().len(), peer.review_items().len()), (2, 0));
    assert_eq!(peer.read(CODEX).matches("metric").count(), 1);
}

#[test]
fn a_no_break_space_in_the_config_is_named() {
    let machine = machine();
    machine.write(CONFIG, "version = 1\nharnesses =\u{a0}[]\n");
    machine.memrepo(&["status"]).exits(2).says("line 2").says("no-break space");
}
