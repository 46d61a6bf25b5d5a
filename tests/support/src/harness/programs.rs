//! Finding the programs that `scripts/install-harnesses` installed, and running them safely.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use crate::{Machine, Run};

/// OpenClaw, the slowest, needs about a minute on two busy cores.
const TIME_LIMIT: Duration = Duration::from_secs(400);

/// The pinned copy of a program, such as `claude`, `skills` or `npm`. PATH is never searched.
#[track_caller]
pub fn installed(program: &str) -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let root = variable("MEMREPO_HARNESSES").map(PathBuf::from);
    let root = root.unwrap_or_else(|| {
        let cache = variable("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.unwrap_or_else(|| env::home_dir().unwrap().join(".cache"));
        cache.join("memrepo-harnesses")
    });
    let places = ["bin", "runtime/bin"].map(|dir| root.join(dir).join(program));
    let Some(found) = places.into_iter().find(|path| path.is_file()) else {
        panic!(
            "{program} is not in {}. Run `scripts/install-harnesses all`, or set MEMREPO_HARNESSES.",
            root.display()
        );
    };
    std::path::absolute(found).unwrap()
}

/// Puts a pinned program on the machine's PATH, with the Node that it may need, and returns its path there.
#[track_caller]
pub fn put_on_path(machine: &Machine, program: &str) -> PathBuf {
    assert_loopback_only();
    let bin = machine.outside("bin");
    for name in ["node", program] {
        match std::os::unix::fs::symlink(installed(name), bin.join(name)) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => panic!("{error}"),
            _ => {}
        }
    }
    bin.join(program)
}

/// Harnesses check for updates and send telemetry, and not all of that can be switched off.
#[track_caller]
fn assert_loopback_only() {
    let table = |name| fs::read_to_string(format!("/proc/net/{name}"));
    let v4 = table("route").expect("real harnesses are only run on Linux");
    let v6 = table("ipv6_route").unwrap_or_default();
    let mut routes = v4.lines().skip(1).chain(v6.lines());
    assert!(
        routes.all(|route| route.split_whitespace().any(|field| field == "lo")),
        "real harnesses must not reach a network. Run the tests under `scripts/loopback-only`."
    );
}

/// Runs a command under a time limit, and then ends whatever it left running in its process group.
#[track_caller]
pub fn run_limited(command: &mut Command) -> Run {
    // Files, not pipes: a child left in the background would hold a pipe open.
    let streams = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(streams[0].try_clone().unwrap());
    command.stderr(streams[1].try_clone().unwrap());
    let name = Run::name_of(command);
    let mut child = match command.process_group(0).spawn() {
        Ok(child) => child,
        Err(error) => panic!("cannot run {name}: {error}"),
    };
    let group = child.id();
    let (sender, exit) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait().unwrap()));
    let status = exit.recv_timeout(TIME_LIMIT);
    // This fails, harmlessly, when the group is already empty.
    Run::of(Command::new("/bin/sh").args(["-c", &format!("kill -s KILL -- -{group}")]));

    let [stdout, stderr] = streams.map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().unwrap();
        file.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    });
    let Ok(status) = status else {
        panic!("`{name}` was stopped after {TIME_LIMIT:?}. It printed:\n{stdout}{stderr}");
    };
    Run { command: name, code: status.code(), stdout, stderr }
}
