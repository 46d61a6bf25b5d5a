//! A full disk and folders that may not be written. A user namespace gives both, with or without root.

use memrepo_test_support::Run;
use memrepo_test_support::layouts::*;

use super::scene::{COMMANDS, Scene};

/// Runs its arguments with the home on a disk that has `$ROOM` pages free, then keeps what they left there.
const SMALL_DISK: &str = r#"
    set -e
    mount -t tmpfs tmpfs "$HOME" && cp -a "$SAVED/." "$HOME" && cd "$PWD"
    mount -o "remount,nr_blocks=$(($(stat -f -c '%b - %f' "$HOME") + ROOM))" "$HOME"
    "$@" && code=0 || code=$?
    cp -a "$HOME" "$TMPDIR/left"
    exit "$code""#;

/// `MEMREPO_PAGES=1` tries every level.
#[test]
fn a_disk_can_fill_at_any_point() {
    let step = std::env::var("MEMREPO_PAGES").map_or(3, |pages| pages.parse().unwrap());
    for command in COMMANDS {
        let (scene, mut stopped) = (Scene::new(command), 0);
        let machine = &scene.machine;
        for room in (0..).step_by(step) {
            let mut run = scene.behind(&["unshare", "--map-root-user", "--mount", "sh", "-c", SMALL_DISK, "sh"]);
            let run = Run::of(run.env("SAVED", scene.saved_home()).env("ROOM", room.to_string()));
            let case = format!("{command} with {room} pages free printed:\n{}\n", run.text());
            std::fs::remove_dir_all(&machine.home).unwrap();
            std::fs::rename(machine.outside("tmp/left"), &machine.home).expect(&case);
            if run.code == Some(0) && scene.is_done() {
                break;
            }
            assert!([Some(0), Some(2)].contains(&run.code) && run.text().contains("space"), "{case}");
            scene.assert_whole(&run.stdout, &case);
            scene.assert_recovers(&case);
            scene.assert_sound(&case);
            scene.reset();
            stopped += 1;
        }
        println!("{command}: stopped at {stopped} levels");
        assert!(stopped > 0);
    }
}

#[test]
fn any_folder_can_be_read_only() {
    let letta = format!("{LETTA}/.git");
    let ours = [REPO, "agent-memory/.git", "agent-memory/.git/objects", ".local/state/memrepo", ".config", &letta];
    for command in COMMANDS {
        let (scene, mut stopped) = (Scene::new(command), 0);
        for folder in ours.iter().chain(&FOLDERS).filter(|folder| scene.machine.path(folder).exists()) {
            let chmod = |mode: &str| Run::of(scene.machine.command("chmod").args(["-R", mode, folder])).ok();
            chmod("a-w");
            // Root would write there all the same.
            let run = Run::of(&mut scene.behind(&["unshare", "--map-user=1000", "--map-group=1000"]));
            chmod("u+w");
            let case = format!("{command} with {folder} read-only printed:\n{}\n", run.text());
            if !(run.code == Some(0) && scene.is_done()) {
                let names_cause = ["writable", "cannot be written"].iter().any(|words| run.text().contains(words));
                assert!([Some(0), Some(2)].contains(&run.code) && names_cause, "{case}");
                stopped += 1;
            }
            scene.assert_whole(&run.stdout, &case);
            scene.assert_recovers(&case);
            scene.assert_sound(&case);
            scene.reset();
        }
        assert!(stopped > 3);
    }
}

#[test]
fn conversations_are_searched_where_nothing_can_be_written() {
    const READ_ONLY: &str = r#"
        set -e
        for dir in "$HOME" "$TMPDIR"; do mount --bind "$dir" "$dir" && mount -o remount,bind,ro "$dir"; done
        cd "$HOME" && ! touch probe 2>/dev/null && exec memrepo recall --conversations zeppelin"#;
    let machine = crate::peer::machine().with_four();
    machine.memrepo(&["install", "--yes", "--conversations"]).ok();
    crate::conversations::talks(&machine, "a", "", &["The zeppelin needs paint"]);

    let mut sandbox = machine.command("unshare");
    Run::of(sandbox.args(["--map-root-user", "--mount", "sh", "-c", READ_ONLY])).ok().says("needs paint");
    assert!(!machine.text_under(STATE_DIR).contains("zeppelin"));
}
