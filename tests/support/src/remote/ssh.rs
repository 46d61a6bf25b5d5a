//! OpenSSH's sshd, started for each connection, with keys and settings of its own.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::{Machine, Run};

const ALIAS: &str = "memory-host";

/// One empty repository, served until this is dropped.
pub struct SshRemote {
    host: Arc<Machine>,
    port: u16,
    closed: Arc<AtomicBool>,
    /// The bare repository on disk.
    pub path: String,
}

impl SshRemote {
    pub fn start(host: Machine) -> Self {
        for key in ["host_key", "user_key"] {
            Run::of(host.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", key])).ok();
        }
        // Run by root, sshd needs the empty folder that its service would have made.
        _ = fs::create_dir("/run/sshd");
        let home = host.home.display();
        host.write(
            "sshd_config",
            format!(
                "HostKey {home}/host_key\nAuthorizedKeysFile {home}/user_key.pub\nSetEnv HOME={home} GIT_CONFIG_NOSYSTEM=1\n\
                 StrictModes no\nUsePAM no\nPermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
                 DisableForwarding yes\nAcceptEnv GIT_PROTOCOL\n"
            ),
        );
        let listener = TcpListener::bind("127.0.0.1:0").expect("cannot listen on loopback");
        let (port, path) = (listener.local_addr().unwrap().port(), host.bare_remote("memory.git"));
        let this = Self { host: Arc::new(host), port, closed: Arc::default(), path };
        let (host, closed) = (this.host.clone(), this.closed.clone());
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !closed.load(Ordering::SeqCst)) {
                let mut sshd = host.command("/usr/sbin/sshd");
                sshd.args(["-i", "-E", "sshd.log", "-f"]).arg(host.path("sshd_config"));
                sshd.stdin(OwnedFd::from(socket.try_clone().unwrap())).stdout(OwnedFd::from(socket));
                thread::spawn(move || sshd.status().expect("cannot run sshd: install openssh-server"));
            }
        });
        this
    }

    /// The address by its host alias.
    pub fn url(&self) -> String {
        format!("{ALIAS}:{}", self.path)
    }

    /// The text of the key that signs in.
    pub fn private_key(&self) -> String {
        self.host.read("user_key")
    }

    /// Gives a machine the alias and, if `with_key`, the key that signs in.
    pub fn introduce(&self, machine: &Machine, with_key: bool) {
        let (home, port) = (machine.home.display(), self.port);
        let key = if with_key { self.host.path("user_key").display().to_string() } else { "none".into() };
        machine.write(".ssh/known_hosts", format!("[127.0.0.1]:{port} {}", self.host.read("host_key.pub")));
        machine.write(
            ".ssh/config",
            format!(
                "Host {ALIAS}\nHostName 127.0.0.1\nPort {port}\nIdentityFile {key}\nIdentitiesOnly yes\nIdentityAgent none\n\
                 UserKnownHostsFile {home}/.ssh/known_hosts\nGlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n"
            ),
        );
        // ssh finds `~/.ssh` through the account and not through HOME, so it has to be told.
        let wrapper = machine.outside("bin/ssh");
        fs::write(&wrapper, "#!/bin/sh\nexec /usr/bin/ssh -F \"$HOME/.ssh/config\" \"$@\"\n").unwrap();
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

impl Drop for SshRemote {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}
