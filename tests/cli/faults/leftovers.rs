//! Locks that nobody holds, and files that a power cut left empty or short.

use std::fs::File;
use std::time::{Duration, SystemTime};

use memrepo_test_support::Run;
use memrepo_test_support::layouts::*;

use super::scene::Scene;
use crate::peer::{converge, fleet};

fn leave_lock(scene: &Scene, repo: &str, name: &str) {
    let path = scene.machine.path(format!("{repo}/.git/{name}.lock"));
    File::create(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
}

#[test]
fn no_stale_lock_stops_a_sync() {
    let scene = Scene::new("sync");
    let ours = ["config", "packed-refs", "refs/memrepo/synced", "refs/memrepo/incoming", "refs/remotes/origin/main"];
    for name in ["index", "HEAD", "refs/heads/main", "AUTO_MERGE", "packed-refs"] {
        for repo in [REPO, LETTA] {
            leave_lock(&scene, repo, name);
            scene.assert_recovers(&format!("{repo}: {name}"));
            scene.assert_sound(name);
            scene.reset();
        }
    }
    ours.iter().for_each(|name| leave_lock(&scene, REPO, name));
    scene.assert_recovers("the locks of an exchange");
}

#[test]
fn files_that_only_save_work_can_be_empty_or_short() {
    let scene = Scene::new("sync");
    let private =
        ["journal", "removals-3.json", "last-sync", ".memrepo-tmp"].map(|name| format!("{REPO}/.git/memrepo/{name}"));
    let others =
        [format!("{REPO}/.git/index"), format!("{LETTA}/.git/memrepo-journal"), format!("{STATE_DIR}/recalled")];
    for file in private.iter().chain(&others) {
        for text in ["", "{\"tip\":\"0f"] {
            scene.machine.write(file, text);
            scene.assert_recovers(&format!("{file}: {text}"));
            scene.reset();
        }
    }
}

#[test]
fn a_write_is_finished_even_if_its_journal_is_empty() {
    let scene = Scene::new("remember");
    let journal = scene.machine.path(format!("{REPO}/.git/memrepo/journal"));
    for step in 1..12 {
        Run::of(scene.behind(&[]).env("MEMREPO_CRASH_AT", step.to_string())).exits(137);
        if journal.exists() {
            scene.machine.write(&journal, "");
        }
        scene.assert_recovers(&format!("step {step}"));
        scene.reset();
    }
}

/// Git takes an object's file for the object, so an empty one would go into the next commit that needs it.
#[test]
fn empty_objects_of_a_commit_that_was_never_made_are_written_again() {
    let (scene, objects) = (Scene::new("remember"), format!("{REPO}/.git/objects"));
    let old = scene.machine.files(&objects);
    scene.run().ok();
    let commits = scene.machine.git(REPO, &["rev-list", "HEAD"]);
    let is_new = |name: &String| !old.contains_key(name) && !commits.contains(&name.replace('/', ""));
    let new: Vec<String> = scene.machine.files(&objects).into_keys().filter(is_new).collect();
    assert!(new.len() > 4);
    for name in new {
        scene.reset();
        scene.machine.write(format!("{objects}/{name}"), "");
        scene.assert_recovers(&name);
        scene.assert_sound(&name);
    }
}

#[test]
fn the_next_command_mends_a_last_commit_or_branch_that_is_empty_or_cut_off() {
    for (damaged, next) in [("HEAD", "sync"), ("HEAD^{tree}", "status"), ("HEAD:MEMORY.md", "sync"), ("", "log")] {
        for (length, was_pushed) in [(0, false), (20, false), (0, true)] {
            let (_, [a, b]) = fleet(&["Prefers metric units"]);
            a.remember("Keeps bees");
            if was_pushed {
                a.sync();
            }
            let file = match damaged {
                "" => format!("{REPO}/.git/refs/heads/main"),
                object => {
                    let id = a.git(REPO, &["rev-parse", object]);
                    format!("{REPO}/.git/objects/{}/{}", &id[..2], id[2..].trim())
                }
            };
            let bytes = a.bytes(&file);
            std::fs::remove_file(a.path(&file)).unwrap();
            a.write(&file, &bytes[..length]);

            a.memrepo(&[next]).ok();
            converge(&[&a, &b]);
            assert_eq!(b.facts(), ["Keeps bees", "Prefers metric units"], "{damaged} at {length}");
            assert_eq!(a.git(REPO, &["status", "--porcelain"]), "");
            a.git(REPO, &["fsck", "--no-reflogs", "--no-dangling"]);
        }
    }
}

#[test]
fn a_note_and_an_index_that_a_power_cut_left_short_or_as_zeros_are_written_again() {
    for (is_zeroed, loses_branch) in [(false, false), (false, true), (true, false), (true, true)] {
        let (_, [a, b]) = fleet(&["Prefers metric units", "Has a cat called Miso"]);
        a.remember("Keeps bees");
        let commits = a.git(REPO, &["rev-parse", "HEAD~", "HEAD"]);
        a.write(format!("{REPO}/.git/memrepo/journal"), commits.trim().replace('\n', " "));
        for file in ["MEMORY.md", ".git/index"].map(|name| format!("{REPO}/{name}")) {
            let bytes = a.bytes(&file);
            a.write(&file, if is_zeroed { vec![0; bytes.len()] } else { bytes[..bytes.len() * 2 / 3].to_vec() });
        }
        if loses_branch {
            a.write(format!("{REPO}/.git/refs/heads/main"), "");
            a.write(format!("{REPO}/.git/logs/refs/heads/main"), "");
        }

        converge(&[&a, &b]);
        assert_eq!(b.facts(), ["Has a cat called Miso", "Keeps bees", "Prefers metric units"]);
        assert_eq!(a.git(REPO, &["status", "--porcelain"]), "");
    }
}

#[test]
fn an_empty_record_of_what_the_remote_has_stops_no_sync() {
    for name in ["memrepo/synced", "remotes/origin/main"] {
        let (_, [a, b]) = fleet(&["Prefers metric units"]);
        a.write(format!("{REPO}/.git/refs/{name}"), "");
        a.remember("Keeps bees");
        converge(&[&a, &b]);
        assert_eq!(b.facts(), ["Keeps bees", "Prefers metric units"]);
    }
}
