//! A scratch home with an empty environment, in which programs are run.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use memrepo_memory::real_path;
use serde_json::Value;
use tempfile::TempDir;

/// One person's computer. Nothing run here sees the real home or environment.
pub struct Machine {
    root: TempDir,
    pub home: PathBuf,
    binary: PathBuf,
    env: BTreeMap<OsString, OsString>,
}

impl Machine {
    /// A machine with an empty home, where `binary` is on PATH as `memrepo`.
    pub fn new(binary: impl AsRef<Path>) -> Self {
        Self::with_home_named(binary, "home")
    }

    pub fn with_home_named(binary: impl AsRef<Path>, name: &str) -> Self {
        let root = tempfile::Builder::new().prefix("memrepo-").tempdir().unwrap();
        let base = real_path(root.path()).unwrap();
        let (home, bin, tmp) = (base.join(name), base.join("bin"), base.join("tmp"));
        for dir in [&home, &bin, &tmp] {
            fs::create_dir(dir).unwrap();
        }
        let mut machine = Self { root, home: home.clone(), binary: binary.as_ref().into(), env: BTreeMap::new() };
        machine.set("HOME", home);
        machine.set("TMPDIR", tmp);
        machine.set("LANG", "C.UTF-8");
        machine.set("GIT_CONFIG_NOSYSTEM", "1");
        machine.equip(&bin);
        machine
    }

    #[cfg(unix)]
    fn equip(&mut self, bin: &Path) {
        crate::symlink(&self.binary, bin.join("memrepo")).unwrap();
        // /usr/local/bin is left off PATH, since a harness installed there would be detected.
        crate::symlink(find_git().expect("the tests need Git on PATH"), bin.join("git")).unwrap();
        self.set("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    }

    /// The variables put each folder where it is on Linux, so that the tests can name one path for both.
    #[cfg(windows)]
    fn equip(&mut self, bin: &Path) {
        let program = bin.join("memrepo.exe");
        fs::hard_link(&self.binary, &program).or_else(|_| fs::copy(&self.binary, &program).map(drop)).unwrap();
        self.binary = program;
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap());
        let mut path = vec![bin.to_owned(), system.join("System32")];
        if let Some(git) = find_git() {
            // Git for Windows brings `sh` and the usual tools.
            path.extend(git.parent().map(Path::to_owned));
            path.extend(git.ancestors().map(|top| top.join("usr/bin")).find(|tools| tools.join("sh.exe").exists()));
        }
        self.set("PATH", std::env::join_paths(path).unwrap());
        self.set("SystemRoot", system);
        self.set("USERPROFILE", self.home.clone());
        for (name, folder) in [("APPDATA", ".config"), ("LOCALAPPDATA", ".local/state"), ("HERMES_HOME", ".hermes")] {
            self.set(name, self.path(folder));
        }
        for name in ["TEMP", "TMP"] {
            self.set(name, self.outside("tmp"));
        }
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.into(), value.as_ref().into());
    }

    pub fn unset(&mut self, name: &str) {
        self.env.remove(OsStr::new(name));
    }

    /// Adds a folder to the front of PATH.
    pub fn prepend_path(&mut self, dir: impl AsRef<Path>) {
        let rest = std::env::split_paths(&self.env[OsStr::new("PATH")]);
        self.set("PATH", std::env::join_paths([dir.as_ref().to_owned()].into_iter().chain(rest)).unwrap());
    }

    /// A path under the home.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.home.join(relative).components().collect()
    }

    /// A path on this machine that lies outside the home.
    pub fn outside(&self, relative: impl AsRef<Path>) -> PathBuf {
        real_path(self.root.path()).unwrap().join(relative)
    }

    pub fn mkdir(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(&path).unwrap();
        path
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn append(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let mut bytes = fs::read(self.path(&relative)).unwrap_or_default();
        bytes.extend(content.as_ref());
        self.write(relative, bytes);
    }

    #[track_caller]
    pub fn bytes(&self, relative: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(relative);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&self.bytes(relative)).into_owned()
    }

    /// Every regular file under a folder of the home, less Git's own, by its path in that folder.
    pub fn files(&self, relative: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
        let top = self.path(relative);
        let (mut found, mut queue) = (BTreeMap::new(), vec![top.clone()]);
        while let Some(dir) = queue.pop() {
            for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                if kind.is_dir() && entry.file_name() != ".git" {
                    queue.push(path);
                } else if kind.is_file() {
                    let name =
                        path.strip_prefix(&top).unwrap().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                    found.insert(name, fs::read(path).unwrap());
                }
            }
        }
        found
    }

    /// The text of every file under a folder of the home, joined.
    pub fn text_under(&self, relative: impl AsRef<Path>) -> String {
        let files = self.files(relative);
        files.values().map(|bytes| String::from_utf8_lossy(bytes) + "\n").collect()
    }

    /// A command that starts in the home, with this machine's environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.home).stdin(Stdio::null());
        command
    }

    /// The `memrepo` command, not yet started.
    pub fn memrepo_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command.args(args);
        command
    }

    pub fn memrepo(&self, args: &[&str]) -> Run {
        Run::of(&mut self.memrepo_command(args))
    }

    /// Runs `memrepo` with a terminal for its input, on which `typed` has been typed.
    #[cfg(unix)]
    pub fn memrepo_on_terminal(&self, args: &[&str], typed: &str) -> Run {
        let (keyboard, terminal) = terminal();
        // Ends of file follow, so that a question too many is answered with no and does not hang.
        rustix::io::write(&keyboard, format!("{typed}{}", "\x04".repeat(20)).as_bytes()).unwrap();
        Run::of(self.memrepo_command(args).stdin(terminal))
    }

    /// Starts `memrepo` with a terminal for its errors, and returns it with what that terminal shows.
    #[cfg(unix)]
    pub fn memrepo_watched(&self, args: &[&str]) -> (std::process::Child, fs::File) {
        let (screen, terminal) = terminal();
        let child = self.memrepo_command(args).stdout(std::process::Stdio::null()).stderr(terminal).spawn();
        (child.unwrap(), screen.into())
    }

    /// Runs `memrepo` in a folder of the home.
    pub fn memrepo_in(&self, dir: impl AsRef<Path>, args: &[&str]) -> Run {
        Run::of(self.memrepo_command(args).current_dir(self.path(dir)))
    }

    /// Runs Git in a folder of the home, as a person with an identity, and returns what it printed.
    #[track_caller]
    pub fn git(&self, dir: impl AsRef<Path>, args: &[&str]) -> String {
        let settings = ["user.name=Test", "user.email=test@example.invalid", "init.defaultBranch=main"];
        let mut command = self.command("git");
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        Run::of(command.args(args).current_dir(self.path(dir))).ok().stdout
    }

    /// Commits everything in a folder of the home, making it a Git repository if it is none.
    #[track_caller]
    pub fn commit_all(&self, dir: impl AsRef<Path>) {
        let dir = dir.as_ref();
        if !self.path(dir).join(".git").exists() {
            self.git(dir, &["init", "-q"]);
        }
        self.git(dir, &["add", "-A"]);
        self.git(dir, &["commit", "-q", "--allow-empty", "-m", "Edit by hand"]);
    }

    /// An empty bare repository outside the home. Returns its path, which serves as a URL.
    pub fn bare_remote(&self, name: &str) -> String {
        let path = self.outside(name).to_str().unwrap().to_owned();
        self.git("", &["init", "-q", "--bare", &path]);
        path
    }
}

fn find_git() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let name = format!("git{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&path).map(|dir| dir.join(&name)).find(|git| git.is_file())
}

/// What a finished program left behind.
#[derive(Debug)]
pub struct Run {
    pub command: String,
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub(crate) fn name_of(command: &Command) -> String {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let words: Vec<_> = words.map(OsStr::to_string_lossy).collect();
        words.join(" ")
    }

    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let name = Self::name_of(command);
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
        Self {
            command: name,
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "`{}` printed:\n{}", self.command, self.text());
        self
    }

    /// Asserts that either stream holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "`{}` did not say {words:?}:\n{}", self.command, self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.text().contains(words), "`{}` said {words:?}:\n{}", self.command, self.text());
        self
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("`{}`: {error}:\n{}", self.command, self.text()))
    }
}

/// The user's end of a new terminal, and the program's.
#[cfg(unix)]
fn terminal() -> (std::os::fd::OwnedFd, std::os::fd::OwnedFd) {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let user = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&user).and_then(|()| unlockpt(&user)).unwrap();
    let name = ptsname(&user, Vec::new()).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    (user, rustix::fs::open(name, flags, rustix::fs::Mode::empty()).unwrap())
}
