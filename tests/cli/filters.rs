//! Repos in which Git's filters encrypt notes or keep them elsewhere.

use memrepo_memory::format::Document;

use crate::peer::{Peer, REPO, converge, fleet};

const FACT: &str = "Sees a cardiologist monthly";
const NOTE: &str = "private/health.md";

/// Stands in for git-crypt. Its output is salted, so that no two runs agree, and it reads clear text as it is.
const CIPHER: &str = r#"rotate() { tr a-zA-Z n-za-mN-ZA-M; }
[ -e "$HOME/broken" ] && { echo "no key" >&2; exit 1; }
if [ "$1" = clean ]; then echo "sealed $$"; rotate; exit; fi
IFS= read -r first
case $first in "sealed "*) rotate ;; *) printf '%s\n' "$first"; cat ;; esac
"#;

fn unlock(peer: &Peer) {
    peer.write("cipher", CIPHER);
    for way in ["clean", "smudge"] {
        peer.git(REPO, &["config", &format!("filter.crypt.{way}"), &format!("sh \"$HOME/cipher\" {way}")]);
    }
}

fn protect(peer: &Peer, pattern: &str) {
    peer.append(format!("{REPO}/.gitattributes"), format!("{pattern} filter=crypt\n"));
    peer.memrepo(&["commit"]).ok();
}

fn save(peer: &Peer, text: &str) {
    peer.memrepo(&["remember", text, "--topic", "private/health"]).ok();
}

/// The entries of the work tree. Reading the commit would run the filter outside the scratch home.
fn facts(peer: &Peer) -> Vec<String> {
    let mut facts = Vec::new();
    for (_, bytes) in peer.files(REPO).into_iter().filter(|(path, _)| path.ends_with(".md")) {
        facts.extend(Document::parse(bytes).unwrap().entries().map(|entry| entry.text.to_string()));
    }
    facts.sort();
    facts
}

fn id(peer: &Peer, text: &str) -> String {
    peer.memrepo(&["recall", text, "--json"]).ok().json()["hits"][0]["id"].as_str().unwrap().to_owned()
}

/// Two machines with the key, whose remote has one encrypted note.
fn encrypted() -> (String, [Peer; 2]) {
    let (remote, [a, b]) = fleet(&["Prefers tea"]);
    unlock(&a);
    unlock(&b);
    protect(&a, "private/**");
    save(&a, FACT);
    converge(&[&a, &b]);
    (remote, [a, b])
}

#[test]
fn no_action_takes_an_encrypted_fact_to_the_remote() {
    let (remote, [a, b]) = encrypted();
    assert!(b.read(format!("{REPO}/{NOTE}")).contains(FACT));
    save(&a, "Takes warfarin at night");
    save(&a, "Takes warfarin at night");
    b.memrepo(&["remember", "Sees a cardiologist weekly", "--replaces", &id(&b, FACT)]).ok();
    b.append(format!("{REPO}/{NOTE}"), "- Allergic to penicillin\n");
    b.memrepo(&["commit"]).ok();
    converge(&[&a, &b]);
    a.memrepo(&["forget", &id(&a, "Allergic to penicillin")]).ok();
    a.memrepo(&["undo"]).ok();
    converge(&[&a, &b]);

    let expected = ["Allergic to penicillin", "Prefers tea", "Sees a cardiologist weekly", "Takes warfarin at night"];
    assert_eq!(facts(&b), expected);
    b.memrepo(&["log"]).ok().says("warfarin");
    let pushed = a.objects_of(&remote);
    assert!(pushed.contains("Prefers tea"));
    for word in ["cardiologist", "warfarin", "penicillin"] {
        assert!(!pushed.contains(word), "{word} is on the remote");
    }
}

#[test]
fn an_encrypted_fact_stays_forgotten() {
    let (_, [a, _]) = encrypted();
    a.memrepo(&["forget", &id(&a, FACT)]).ok();
    a.write(".hermes/memories/MEMORY.md", FACT);
    a.memrepo(&["install", "--yes"]).ok();
    assert_eq!(facts(&a), ["Prefers tea"]);
}

#[test]
fn a_new_rule_encrypts_what_is_there_and_reaches_the_harnesses_as_text() {
    let a = Peer::with(&["Prefers tea"]);
    a.mkdir(".codex");
    unlock(&a);
    protect(&a, "*.md");
    assert!(!a.git(REPO, &["show", "HEAD:MEMORY.md"]).contains("Prefers tea"));
    a.memrepo(&["install", "--yes"]).ok();
    assert!(a.read(".codex/AGENTS.md").contains("Prefers tea"));
}

#[test]
fn a_clone_without_the_key_passes_encrypted_notes_on_and_shows_nothing_of_them() {
    let (remote, [a, _]) = encrypted();
    let locked = Peer::fresh();
    locked.mkdir(".openclaw/workspace");
    locked.restore(&remote).ok().says("private/health.md: its Git filter is not set up");
    locked.memrepo(&["remember", "Takes warfarin", "--topic", "private/pills"]).exits(2).says("not set up");
    locked.memrepo(&["recall", "pneqvbybtvfg"]).exits(1).says("not set up");
    locked.memrepo(&["dream", "start"]).ok();
    let mut elsewhere = locked.files("");
    elsewhere.retain(|path, _| !path.starts_with(REPO));
    assert!(elsewhere.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("pneqvbybtvfg")));

    save(&a, "Takes warfarin");
    a.sync();
    locked.remember("Uses vim");
    locked.sync();
    a.sync();
    assert_eq!(facts(&a), ["Prefers tea", FACT, "Takes warfarin", "Uses vim"]);

    locked.write(format!("{REPO}/private/pills.md"), "- Takes aspirin\n");
    locked.memrepo(&["commit"]).exits(2).says("not set up");
    assert!(!locked.objects_of(REPO).contains("aspirin"));
}

#[test]
fn a_filter_that_fails_stops_the_write_even_if_git_does_not_require_it() {
    let (_, [a, _]) = encrypted();
    let before = a.head();
    a.write("broken", "");
    a.memrepo(&["remember", "Takes warfarin", "--topic", "private/pills"]).exits(2).says("no key");
    assert_eq!(a.head(), before);
    assert!(!a.objects_of(REPO).contains("warfarin"));
}

#[test]
fn commits_made_before_the_rule_arrived_are_not_pushed_in_clear() {
    let (remote, [a, b]) = fleet(&[]);
    unlock(&a);
    unlock(&b);
    protect(&a, "private/**");
    a.sync();
    save(&b, FACT);
    let refusal = b.memrepo(&["sync"]).exits(2).says("private/health.md in clear");
    b.follow_all_advice(REPO, &refusal);
    converge(&[&b, &a]);
    assert_eq!(facts(&a), [FACT]);
    assert!(!a.objects_of(&remote).contains("cardiologist"));
}

#[test]
fn a_remote_that_drops_the_rule_does_not_get_the_notes_decrypted() {
    let (remote, [a, b]) = encrypted();
    b.git(REPO, &["rm", "-q", ".gitattributes"]);
    b.git(REPO, &["commit", "-qm", "Tidy"]);
    b.git(REPO, &["push", "-q"]);
    save(&a, "Takes warfarin");
    a.memrepo(&["sync"]).exits(2).says("has lost its rule");
    b.git(REPO, &["revert", "--no-edit", "HEAD"]);
    b.git(REPO, &["push", "-q"]);
    a.sync();
    assert_eq!(facts(&a), ["Prefers tea", FACT, "Takes warfarin"]);
    assert!(!a.objects_of(&remote).contains("warfarin"));
}

#[test]
fn a_dream_cannot_move_an_entry_into_a_clear_note() {
    let (_, [a, _]) = encrypted();
    save(&a, "Takes warfarin at night");
    let started = a.memrepo(&["dream", "start", "--json"]).ok().json();
    let checkout = started["checkout"].as_str().unwrap();
    let note = a.read(format!("{checkout}/{NOTE}"));
    let line = note.lines().find(|line| line.contains(FACT)).unwrap();
    a.write(format!("{checkout}/{NOTE}"), note.replace(&format!("{line}\n"), ""));
    a.write(format!("{checkout}/doctors.md"), format!("# Doctors\n\n{line}\n"));
    a.append(format!("{checkout}/MEMORY.md"), "- [[doctors]]\n");
    a.memrepo(&["dream", "finish", "--yes"]).exits(2).says("would stand in clear in doctors.md");
    protect(&a, "doctors.md");
    a.memrepo(&["dream", "finish", "--yes"]).ok();
    assert!(a.read(format!("{REPO}/doctors.md")).contains(FACT));
}

#[test]
fn a_touched_note_is_not_an_edit() {
    let (_, [a, _]) = encrypted();
    a.append(format!("{REPO}/{NOTE}"), "");
    a.memrepo(&["commit"]).ok().says("Nothing to commit");
}

/// With the real programs.
#[cfg(feature = "git-filters")]
mod real {
    use memrepo_test_support::Run;

    use super::*;

    #[test]
    fn git_crypt() {
        let a = Peer::with(&[]);
        let remote = a.bare_remote("remote.git");
        let key = a.outside("key").display().to_string();
        a.git(REPO, &["crypt", "init"]);
        a.git(REPO, &["crypt", "export-key", &key]);
        a.write(format!("{REPO}/.gitattributes"), "*.md filter=git-crypt diff=git-crypt\n");
        a.memrepo(&["commit"]).ok();
        a.authorize(&remote);
        a.remember(FACT);
        a.sync();

        let b = Peer::fresh();
        b.mkdir(".codex");
        b.restore(&remote).says("git-crypt unlock");
        b.memrepo(&["remember", "Takes warfarin"]).exits(2).says("git-crypt unlock");
        assert!(!b.text_under(".codex").contains("GITCRYPT"));
        Run::of(b.command("git-crypt").args(["unlock", &key]).current_dir(b.path(REPO))).ok();
        b.remember("Takes warfarin");
        a.remember("Allergic to penicillin");
        converge(&[&a, &b]);
        assert!(b.read(".codex/AGENTS.md").contains("penicillin"));
        assert_eq!(b.git(REPO, &["status", "--porcelain"]), "");
        let pushed = a.objects_of(&remote);
        assert!(["cardiologist", "warfarin", "penicillin"].iter().all(|word| !pushed.contains(word)));
    }

    #[test]
    fn git_lfs() {
        let (remote, [a, b]) = fleet(&[]);
        a.git("", &["lfs", "install", "--skip-repo"]);
        a.write(format!("{REPO}/.gitattributes"), "private/** filter=lfs -text\n");
        a.memrepo(&["commit"]).ok();
        save(&a, FACT);
        a.sync();
        assert!(a.git(&remote, &["show", &format!("main:{NOTE}")]).contains("oid sha256:"));

        b.sync().says("git lfs pull");
        b.memrepo(&["recall", "sha256"]).exits(1);
        b.git(REPO, &["lfs", "install"]);
        b.git(REPO, &["lfs", "pull"]);
        save(&b, "Takes warfarin");
        save(&a, "Allergic to penicillin");
        converge(&[&a, &b]);
        assert_eq!(facts(&a), ["Allergic to penicillin", FACT, "Takes warfarin"]);
        assert_eq!(a.git(REPO, &["status", "--porcelain"]), "");
    }
}
