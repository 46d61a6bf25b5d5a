//! Many machines and many writers.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use crate::peer::{Peer, REPO, converge, fleet};

/// Set `MEMREPO_TEST_SEEDS` to try more than these few.
#[test]
fn three_machines_converge_on_the_last_word_about_each_fact() {
    let seeds = std::env::var("MEMREPO_TEST_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(play);
}

fn play(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    // Anybody may say these again at any time. Every other text is said once.
    let common = [
        "The office closes at six on Fridays",
        "The staging database is rebuilt each night",
        "Reviews need two approvals before a release",
    ];
    let (remote, peers) = fleet::<3>(&common[..2]);
    let mut wanted: BTreeMap<String, bool> = common[..2].iter().map(|text| ((*text).to_owned(), true)).collect();
    for step in 0..40 {
        let (who, act) = (random.usize(..3), random.u8(..12));
        let (peer, new) = (&peers[who], format!("This fact was stated at step {step}"));
        let (old, topic) = (random.choice(peer.facts()), ["food", "work"][random.usize(..2)]);
        let note = format!("{REPO}/{topic}.md");
        println!("seed {seed}, step {step}: machine {who} does {act} with {old:?} in {topic}");
        let (added, removed) = match (act, old) {
            (0..=1, _) => {
                let text = random.choice(common).filter(|_| act == 0).map_or(new, str::to_owned);
                let mut args = vec!["remember", &text, "--topic", topic];
                args.truncate(if random.bool() { 2 } else { 4 });
                peer.memrepo(&[&args[..], &["--source", &format!("step {step}")]].concat()).ok();
                (Some(text), None)
            }
            (2..=3, Some(old)) => {
                peer.correct(&old, &new);
                (Some(new), Some(old))
            }
            (4, Some(old)) => {
                peer.forget(&old);
                (None, Some(old))
            }
            (5, Some(old)) => {
                peer.append(&note, peer.cut(&old));
                peer.commit_all(REPO);
                (None, None)
            }
            (6, Some(old)) => {
                let file = format!("{REPO}/{}", peer.entry(&old).path);
                peer.write(
                    &file,
                    peer.read(&file)
                        .replace(&format!("{old} ["), &format!("{new} ["))
                        .replace(&format!("{old}\n"), &format!("{new}\n")),
                );
                peer.memrepo(&["commit"]).ok();
                (Some(new), Some(old))
            }
            (7, _) => {
                peer.append(&note, format!("\n## Part {}\n- {new}\n", random.u8(..2)));
                peer.commit_all(REPO);
                (Some(new), None)
            }
            _ => {
                peer.sync();
                (None, None)
            }
        };
        wanted.extend(added.map(|text| (text, true)).into_iter().chain(removed.map(|text| (text, false))));
    }
    converge(&peers.each_ref());
    let mut facts = peers[0].facts();
    facts.dedup();
    assert_eq!(
        facts,
        wanted.into_iter().filter_map(|(text, stays)| stays.then_some(text)).collect::<Vec<_>>(),
        "seed {seed}"
    );
    let history = peers[0].objects_of(&remote);
    assert!(["<<<<<<<", "=======", ">>>>>>>"].iter().all(|marker| !history.contains(marker)), "seed {seed}");
    let head = peers[0].head();
    for peer in &peers {
        peer.sync().says("up to date");
        assert_eq!((peer.head(), peer.git(REPO, &["status", "--porcelain"])), (head.clone(), String::new()));
    }
}

#[test]
fn sixteen_writers_on_four_machines_lose_nothing() {
    let (_, peers) = fleet::<4>(&[]);
    let text = |writer: usize, fact: usize| format!("Writer {writer:02} learned fact {fact}");
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let peer: &Peer = &peers[writer % 4];
            scope.spawn(move || {
                for fact in 0..10 {
                    peer.remember(&text(writer, fact));
                    peer.sync();
                }
            });
        }
    });
    converge(&peers.each_ref());
    assert_eq!(peers[0].facts(), (0..160).map(|n| text(n / 10, n % 10)).collect::<Vec<_>>());
}

#[test]
fn a_sync_or_restore_that_is_killed_is_finished_by_the_next() {
    let mut random = fastrand::Rng::with_seed(7);
    let (remote, [a, b]) = fleet(&[]);
    let rounds = std::env::var("MEMREPO_TEST_SEEDS").map_or(10, |rounds| rounds.parse().unwrap());
    let mut kills = [0, 0];
    for round in 0..rounds {
        a.remember(&format!("Fact {round} of the first machine"));
        b.remember(&format!("Fact {round} of the second machine"));
        a.sync();
        let c = Peer::fresh();
        let commands = [(&b, &["sync"][..]), (&c, &["restore", &remote, "--private", "--yes"])];
        for ((peer, args), kills) in commands.into_iter().zip(&mut kills) {
            let mut child = peer.memrepo_command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            // Until a kill has landed, each comes sooner than the last, so that a fast machine is tested too.
            let longest = if *kills == 0 { 120_000 >> round.min(16) } else { 120_000 };
            std::thread::sleep(Duration::from_micros(random.u64(..longest)));
            child.kill().unwrap();
            *kills += usize::from(!child.wait().unwrap().success());
            peer.memrepo(args).ok();
            assert_eq!(peer.facts().len(), 2 * (round + 1));
            assert_eq!(peer.git(REPO, &["status", "--porcelain"]), "");
        }
    }
    assert!(kills.iter().all(|kills| *kills > 0), "a command always ended before its kill: {kills:?}");
}
