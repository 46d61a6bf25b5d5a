//! SIGKILL at seeded moments. `MEMREPO_KILLS` is how many must land, over all commands.

use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::scene::{COMMANDS, Scene};

fn kill_often(command: &str) {
    let wanted = std::env::var("MEMREPO_KILLS").map_or(48, |kills| kills.parse::<usize>().unwrap());
    let (scene, mut landed, mut late) = (Scene::new(command), 0, 0);
    let (mut rng, mut span) = (fastrand::Rng::with_seed(7), scene.duration);
    while landed < wanted.div_ceil(COMMANDS.len()) {
        let (moment, whole_group) = (span.mul_f64(rng.f64()), rng.bool());
        let case = format!("{command} killed after {moment:?}, with its group: {whole_group}");
        scene.machine.write("../tmp/printed", "");
        // All that it starts inherits descriptor 9, so the pipe ends only when the last orphan has.
        let mut child = scene.behind(&["sh", "-c", r#"exec "$@" 9>&1 >"$TMPDIR/printed" 2>&1"#, "sh"]);
        let mut child = child.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(moment);
        _ = if whole_group { kill_process_group } else { kill_process }(Pid::from_child(&child), Signal::KILL);
        let has_landed = child.wait().unwrap().signal().is_some();
        if has_landed {
            let printed = scene.machine.read("../tmp/printed");
            scene.assert_whole(&printed, &case);
            // The next command meets any Git that outlived the kill.
            if rng.u8(..4) == 0 { scene.assert_uninstalls(&case) } else { scene.assert_recovers(&case) }
        }
        child.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        // The span follows the machine's load, so that the last steps are hit too.
        if has_landed {
            scene.assert_sound(&case);
            (landed, span) = (landed + 1, span.mul_f64(1.03));
        } else {
            (late, span) = (late + 1, span.mul_f64(0.85));
        }
        scene.reset();
    }
    println!("{command}: {landed} kills landed, and {late} came after it had ended");
}

#[test]
fn install() {
    kill_often("install");
}

#[test]
fn remember() {
    kill_often("remember");
}

#[test]
fn sync() {
    kill_often("sync");
}

#[test]
fn restore() {
    kill_often("restore");
}

#[test]
fn dream() {
    kill_often("dream");
}

#[test]
fn uninstall() {
    kill_often("uninstall");
}
