//! A fresh cloud machine: no harness has started yet, and Git goes through a proxy or wants a token.

use memrepo_test_support::layouts::*;
use memrepo_test_support::remote::{Behaviour, HttpRemote};

use crate::peer::{Peer, converge, fleet, machine};

const HOME_ADDRESS: &str = "git@github.com:acme/shop.git";
const PROXIED: [&str; 2] =
    ["http://local_proxy@127.0.0.1:41729/git/acme/shop", "https://git.example.com/proxy/github.com/acme/shop.git"];

fn project_folders(peer: &Peer) -> usize {
    peer.path(REPO).join("projects").read_dir().unwrap().count()
}

#[test]
fn a_named_harness_is_served_before_its_first_start() {
    let (remote, [_a]) = fleet(&["Prefers tea"]);
    for harness in ["claude-code", "codex", "hermes", "pi", "deepagents", "droid", "cursor", "devin"] {
        let cloud = Peer::fresh();
        cloud.memrepo(&["restore", &remote, "--private", "--yes", "--harness", harness]).ok();
        cloud.remember("Takes trains");
        let mut given = cloud.files("");
        given.retain(|path, _| !path.starts_with(REPO));
        let has_both = |text: &str| text.contains("Prefers tea") && text.contains("Takes trains");
        assert!(given.values().any(|bytes| has_both(&String::from_utf8_lossy(bytes))), "{harness}");
    }
}

#[test]
fn a_named_harness_that_must_start_first_fails_the_command() {
    for harness in ["openclaw", "letta"] {
        machine().memrepo(&["install", "--yes", "--harness", harness]).exits(2).says("is not served");
    }
}

#[test]
fn a_project_behind_a_proxy_is_the_same_project_whichever_is_seen_first() {
    for proxied in PROXIED {
        for order in [[HOME_ADDRESS, proxied], [proxied, HOME_ADDRESS]] {
            let (_, [a, b]) = fleet(&[]);
            a.checkout("shop", Some(order[0]));
            b.checkout("shop", Some(order[1]));
            a.memrepo_in("shop", &["remember", "--project", "Tests need the heron database"]).ok();
            converge(&[&a, &b]);
            b.memrepo_in("shop", &["recall", "heron"]).ok();
            b.memrepo_in("shop", &["remember", "--project", "Deploys go out on Tuesdays"]).ok();
            converge(&[&b, &a]);
            a.memrepo_in("shop", &["recall", "Tuesdays"]).ok();
            assert_eq!(project_folders(&a), 1, "{order:?}");

            a.checkout("namesake", Some("git@gitlab.com:acme/shop.git"));
            a.memrepo_in("namesake", &["recall", "heron"]).exits(1);
        }
    }
}

#[test]
fn folders_made_on_both_sides_of_a_proxy_are_united() {
    let (_, [laptop, cloud]) = fleet(&[]);
    for (peer, address, fact) in
        [(&laptop, HOME_ADDRESS, "Builds with make"), (&cloud, PROXIED[0], "Tests with pytest")]
    {
        peer.mkdir(".codex");
        peer.memrepo(&["install", "--yes"]).ok();
        peer.checkout("shop", Some(address));
        peer.memrepo_in("shop", &["remember", "--project", fact]).ok();
    }
    converge(&[&cloud, &laptop]);
    assert_eq!(project_folders(&cloud), 1);
    cloud.memrepo_in("shop", &["recall", "make"]).ok();
}

#[test]
fn an_exclusion_holds_behind_a_proxy() {
    for proxied in PROXIED {
        let cloud = Peer::fresh();
        cloud.checkout("shop", Some(proxied));
        cloud.memrepo(&["install", "--yes", "--exclude", "github.com/acme/*"]).ok();
        cloud.memrepo_in("shop", &["remember", "--project", "Builds with make"]).exits(2).says("is excluded");
    }
}

#[test]
fn only_the_user_can_vouch_for_a_remote_behind_a_proxy_that_signs_in() {
    let (server, cloud) = (HttpRemote::start(machine()), Peer::with(&["Prefers tea"]));
    server.admit(&cloud);
    server.behave(Behaviour::Public);
    cloud.authorize(&server.url());
    let refusal = cloud.memrepo(&["sync"]).exits(2).says("proxy that adds the credentials");
    // `sync` is what agents are allowed to run unasked.
    cloud.memrepo(&["sync", "--skip-public-check"]).exits(2);
    assert!(server.is_empty());

    cloud.follow_advice("", &refusal, "memrepo remote set http");
    cloud.sync().says("pushed");
    cloud.memrepo(&["remote", "show"]).ok().says("not checked");
    cloud.authorize(&server.url());
    cloud.remember("Takes trains");
    cloud.memrepo(&["sync"]).exits(2).says("is public");
}

#[cfg(target_os = "linux")]
mod script {
    use memrepo_test_support::Run;

    use super::*;

    /// A machine with no memrepo on PATH, and the files of a release beside it.
    fn fresh(remote: &str) -> Peer {
        let mut cloud = Peer::fresh();
        let platform = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux-x64" };
        let folder = cloud.mkdir(format!("release/memrepo-{platform}"));
        std::fs::rename(cloud.outside("bin/memrepo"), folder.join("memrepo")).unwrap();
        let pack = format!("tar -czf memrepo-v1-{platform}.tar.gz memrepo-{platform} && sha256sum *.gz >SHA256SUMS");
        Run::of(cloud.command("sh").args(["-c", &pack]).current_dir(cloud.path("release"))).ok();
        let release = format!("file://{}", cloud.path("release").display());
        cloud.set("MEMREPO_RELEASE", release);
        cloud.set("MEMREPO_REMOTE", remote);
        cloud.set("MEMREPO_HARNESS", "claude-code");
        cloud
    }

    fn set_up(cloud: &Peer) -> Run {
        Run::of(&mut cloud.command(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/cloud-setup")))
    }

    /// The agent saves a fact with the installed program, and the laptop gets it.
    fn round_trip(cloud: &Peer, laptop: &Peer) {
        assert!(cloud.read(CLAUDE).contains("Prefers tea"));
        Run::of(cloud.command(cloud.path(".local/bin/memrepo")).args(["remember", "Takes trains"])).ok();
        laptop.sync();
        assert_eq!(laptop.facts(), ["Prefers tea", "Takes trains"]);

        laptop.remember("Uses vim");
        laptop.sync();
        set_up(cloud).ok();
        assert!(cloud.read(CLAUDE).contains("Uses vim"));
    }

    #[test]
    fn with_a_token() {
        let (server, laptop) = (HttpRemote::start(machine()), Peer::with(&["Prefers tea"]));
        server.admit(&laptop);
        laptop.authorize(&server.url());
        laptop.sync();

        let mut cloud = fresh(&server.url());
        cloud.git("", &["config", "--global", "credential.helper", "store"]);
        set_up(&cloud).exits(2).says("credential helper");
        cloud.set("MEMREPO_USER", "writer");
        cloud.set("MEMREPO_TOKEN", &server.password);
        set_up(&cloud).ok().never_says(&server.password);
        round_trip(&cloud, &laptop);
        std::fs::remove_file(cloud.path(".local/bin/memrepo")).unwrap();
        assert!(!(cloud.text_under("") + &cloud.text_under("agent-memory/.git")).contains(&server.password));
    }

    #[cfg(feature = "sshd")]
    #[test]
    fn with_a_deploy_key_over_ssh() {
        let (server, laptop) =
            (memrepo_test_support::remote::SshRemote::start(machine()), Peer::with(&["Prefers tea"]));
        server.introduce(&laptop, true);
        laptop.authorize(&server.url());
        laptop.sync();

        let mut cloud = fresh(&server.url());
        server.introduce(&cloud, false);
        cloud.set("MEMREPO_DEPLOY_KEY", server.private_key());
        set_up(&cloud).ok();
        round_trip(&cloud, &laptop);
    }

    #[test]
    fn a_damaged_download_is_not_installed() {
        let cloud = fresh("unused");
        let archive = cloud.files("release").into_keys().find(|name| name.ends_with(".tar.gz")).unwrap();
        cloud.append(format!("release/{archive}"), "x");
        set_up(&cloud).exits(2).says("checksum");
        assert!(!cloud.path(".local/bin").exists());
    }
}
