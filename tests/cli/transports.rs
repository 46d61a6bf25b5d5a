//! Real transports on loopback, and Git as people really configure it.

use memrepo_test_support::remote::{Behaviour, HttpRemote};

use crate::peer::{Peer, REPO, converge, fleet, machine};

/// One machine seeds the remote, another restores from it, and both add a fact.
fn round_trip(url: &str, a: &Peer, b: &Peer) {
    a.memrepo(&["install", "--yes"]).ok();
    a.remember("Prefers tea");
    a.authorize(url);
    a.sync();
    b.restore(url).ok();
    a.remember("Takes trains");
    b.remember("Uses vim");
    converge(&[a, b]);
    assert_eq!(b.facts(), ["Prefers tea", "Takes trains", "Uses vim"]);
}

/// A server, and a machine that may push to it and has something to push.
fn served() -> (HttpRemote, Peer) {
    let (server, peer) = (HttpRemote::start(machine()), Peer::with(&["Prefers tea"]));
    server.admit(&peer);
    peer.authorize(&server.url());
    (server, peer)
}

fn script(peer: &Peer, name: &str, body: &str) {
    peer.write(name, format!("#!/bin/sh\n{body}\n"));
    memrepo_test_support::make_executable(peer.path(name));
}

#[test]
fn http_with_a_credential_helper() {
    let (server, a, b) = (HttpRemote::start(machine()), Peer::fresh(), Peer::fresh());
    [&a, &b].iter().for_each(|peer| server.admit(peer));
    round_trip(&server.url(), &a, &b);

    server.take_requests();
    a.sync();
    let idle = server.take_requests();
    a.git(REPO, &["ls-remote"]);
    assert_eq!(idle, server.take_requests());
}

#[test]
fn a_public_remote_gets_nothing_whatever_it_is_called() {
    let (server, a) = served();
    server.behave(Behaviour::Public);
    a.memrepo(&["sync"]).exits(2).says("is public");
    a.git("", &["config", "--global", &format!("url.{}.insteadOf", server.url()), "mine:memory"]);
    a.authorize("mine:memory");
    a.memrepo(&["sync"]).exits(2).says("is public");
    assert!(server.is_empty());

    server.behave(Behaviour::Private);
    a.sync();
    server.behave(Behaviour::Public);
    a.remember("Takes trains");
    a.memrepo(&["sync"]).exits(2).says("is public");
    assert!(!a.objects_of(&server.path).contains("Takes trains"));
}

#[test]
fn only_a_refusal_proves_a_remote_private() {
    for (status, is_proof) in [(403, true), (404, true), (407, false), (429, false), (503, false)] {
        let (server, a) = served();
        server.sign_in_ahead(&a);
        server.behave(Behaviour::AnswersStrangers(status));
        let run = a.memrepo(&["sync"]);
        assert_eq!((run.code == Some(0), server.is_empty()), (is_proof, !is_proof), "{status}: {}", run.text());
        assert_eq!(run.text().contains("cannot tell whether"), !is_proof);
    }
}

#[test]
fn without_a_clear_answer_the_last_one_holds() {
    let (server, a) = served();
    server.sign_in_ahead(&a);
    a.sync();
    server.behave(Behaviour::AnswersStrangers(429));
    a.remember("Takes trains");
    a.sync().says("pushed");

    a.remember("Uses vim");
    server.behave(Behaviour::Public);
    a.memrepo(&["sync"]).exits(2).says("is public");
    server.behave(Behaviour::AnswersStrangers(429));
    a.memrepo(&["sync"]).exits(2).says("was public when it last answered");
    server.behave(Behaviour::AnswersStrangers(403));
    a.memrepo(&["sync"]).exits(2).says("was public when it last answered");
    assert!(!a.objects_of(&server.path).contains("Uses vim"));

    server.behave(Behaviour::Private);
    a.sync();
    let other = HttpRemote::start(machine());
    other.behave(Behaviour::AnswersStrangers(429));
    a.authorize(&other.url());
    a.memrepo(&["sync"]).exits(2).says("cannot tell whether");
}

#[test]
fn no_way_of_signing_in_makes_a_private_remote_look_public() {
    let server = HttpRemote::start(machine());
    let mut peers = ["netrc", "askpass", "rewrite"].map(|way| Peer::with(&[&format!("Signs in by {way}")]));
    peers[0].write(".netrc", format!("machine 127.0.0.1 login writer password {}\n", server.password));
    script(&peers[1], "ask", &format!("case $1 in User*) echo writer;; *) echo {};; esac", server.password));
    let ask = peers[1].path("ask");
    peers[1].set("GIT_ASKPASS", ask);
    peers[2].git("", &["config", "--global", &format!("url.{}.insteadOf", server.url_with_password()), &server.url()]);
    for peer in &peers {
        peer.authorize(&server.url());
        peer.sync().says("pushed");
    }
}

#[test]
fn credentials_in_a_url_serve_once_and_are_kept_nowhere() {
    let (server, a) = served();
    a.sync();
    let (b, url) = (Peer::fresh(), server.url_with_password());
    b.restore(&url).ok().never_says(&server.password).says("credential helper");
    assert_eq!(b.facts(), ["Prefers tea"]);
    b.authorize(&url).never_says(&server.password);
    b.memrepo(&["remote", "show"]).ok().says(&server.url());
    b.memrepo(&["sync"]).exits(2).says("credential helper");
    assert!(!(b.text_under("") + &b.text_under("agent-memory/.git")).contains(&server.password));
    let token_as_name = server.url().replace("://", &format!("://{}@", server.password));
    Peer::fresh().restore(&token_as_name).exits(2).never_says(&server.password);
}

#[test]
fn a_stalled_server_or_a_prompt_ends_in_a_time_out() {
    let (server, mut a) = served();
    a.set("MEMREPO_TIMEOUT", "1");
    server.behave(Behaviour::Stalled);
    a.memrepo(&["sync"]).exits(2).says("timed out").says("2 commits not pushed");

    server.behave(Behaviour::Private);
    let mut b = Peer::fresh();
    script(&b, "ask", "exec flock \"$HOME/asking\" sleep 60");
    let ask = b.path("ask");
    b.set("GIT_ASKPASS", ask);
    b.set("MEMREPO_TIMEOUT", "2");
    b.restore(&server.url()).exits(2).says("timed out");
    assert_eq!(b.files("").into_keys().collect::<Vec<_>>(), ["ask", "asking"]);
    assert!(std::fs::File::open(b.path("asking")).unwrap().try_lock().is_ok(), "the prompt is still running");

    b.set("MEMREPO_TIMEOUT", "soon");
    b.restore(&server.url()).exits(2).says("MEMREPO_TIMEOUT");
}

#[test]
fn a_push_that_breaks_is_reported_as_it_really_went() {
    let (server, a) = served();
    server.behave(Behaviour::BreaksBeforePush);
    a.memrepo(&["sync"]).exits(2).says("cannot push").says("2 commits not pushed");
    server.behave(Behaviour::BreaksAfterPush);
    a.sync();
    assert_eq!(a.tip_of(&server.path), a.head());
}

#[test]
fn a_push_that_loses_a_race_is_merged_and_tried_again() {
    let (remote, [a, b]) = fleet(&[]);
    b.remember("Uses vim");
    // Between this machine's fetch and its push, the other one pushes.
    let other = b.path(REPO);
    script(
        &a,
        "agent-memory/.git/hooks/pre-push",
        &format!("rm \"$0\"; git --git-dir='{}/.git' push -q '{remote}' HEAD:main", other.display()),
    );
    a.remember("Prefers tea");
    a.sync();
    assert_eq!(a.facts(), ["Prefers tea", "Uses vim"]);
    assert_eq!(a.tip_of(&remote), a.head());
}

#[test]
fn instead_of() {
    let (a, b) = (Peer::fresh(), Peer::fresh());
    let folder = a.bare_remote("memory.git").replace("memory.git", "");
    [&a, &b]
        .iter()
        .for_each(|peer| _ = peer.git("", &["config", "--global", &format!("url.{folder}.insteadOf"), "mine:"]));
    round_trip("mine:memory.git", &a, &b);
}

#[test]
fn unusual_git_defaults_and_no_identity() {
    let [mut a, mut b] = [Peer::fresh(), Peer::fresh()];
    let remote = a.bare_remote("memory.git");
    for peer in [&mut a, &mut b] {
        script(peer, "template/hooks/post-checkout", "touch \"$HOME/hooked\"");
        peer.write(
            ".gitconfig",
            "[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\ntemplateDir = ~/template\n\
             [core]\nsplitIndex = true\nautocrlf = true\n[clone]\ndefaultRemoteName = upstream\n\
             [feature]\nmanyFiles = true\n[user]\nuseConfigOnly = true\n",
        );
    }
    b.set("GIT_DEFAULT_REF_FORMAT", "reftable");
    round_trip(&remote, &a, &b);
    assert!(!b.path("hooked").exists() && !b.path("agent-memory/.git/hooks").exists());
    assert_eq!(b.git(REPO, &["log", "-1", "--format=%an"]), "memrepo\n");
}

#[test]
fn inside_another_repositorys_hook() {
    let (remote, [a, b]) = fleet(&[]);
    b.remember("Uses vim");
    b.sync();
    a.remember("Prefers tea");
    a.commit_all(a.mkdir("app"));
    let mut sync = a.memrepo_command(&["sync"]);
    memrepo_test_support::Run::of(
        sync.env("GIT_DIR", a.path("app/.git")).env("GIT_INDEX_FILE", a.path("app/.git/index")),
    )
    .ok();
    assert_eq!(a.tip_of(&remote), a.head());
    assert!(!a.objects_of("app").contains("Uses vim"));
}

#[cfg(feature = "sshd")]
mod ssh {
    use memrepo_test_support::remote::SshRemote;

    use super::*;

    #[test]
    fn through_a_host_alias() {
        let (server, a, b) = (SshRemote::start(machine()), Peer::fresh(), Peer::fresh());
        [&a, &b].iter().for_each(|peer| server.introduce(peer, true));
        round_trip(&server.url(), &a, &b);
        assert_eq!(a.tip_of(&server.path), a.head());
    }

    #[test]
    fn without_a_key_the_error_says_so() {
        let (server, a) = (SshRemote::start(machine()), Peer::fresh());
        server.introduce(&a, false);
        a.restore(&server.url()).exits(2).says("Permission denied").says("SSH key");
        assert!(!a.path(REPO).exists());
    }
}
