//! Every command's time and peak memory, at one size and at ten times that.

use memrepo_test_support::Machine;
use memrepo_test_support::layouts::REPO;

use crate::corpus::{Corpus, word};
use crate::machine;
use crate::timing::{median, time, verdict};

pub const ROUNDS: usize = 3;
pub const MOST_MEGABYTES: f64 = 150.0;

/// Milliseconds and peak megabytes, by job.
#[derive(Default)]
pub struct Costs(Vec<(&'static str, Vec<[f64; 2]>)>);

impl Costs {
    /// `dir` is the folder of the home to run it in.
    pub fn run(&mut self, job: &'static str, machine: &Machine, dir: &str, args: &[&str]) {
        // GNU time stands between, since a child of this large process would inherit its peak.
        let report = machine.outside("peak");
        let mut command = machine.command("time");
        command.args(["-q", "-f", "%M", "-o"]).arg(&report).arg("memrepo").args(args);
        let elapsed = time(command.current_dir(machine.path(dir)));
        let cost = [elapsed, machine.read(report).trim().parse::<f64>().unwrap() * 1024.0 / 1e6];
        match self.0.iter_mut().find(|(name, _)| *name == job) {
            Some((_, runs)) => runs.push(cost),
            None => self.0.push((job, vec![cost])),
        }
    }

    /// The most megabytes that any run took.
    pub fn peak(&self) -> f64 {
        self.0.iter().flat_map(|(_, runs)| runs).map(|[_, peak]| *peak).fold(0.0, f64::max)
    }

    fn of(entries: usize, commits: usize) -> Self {
        let (mut costs, source) = (Self::default(), machine());
        Corpus::new(entries).commit(&source, REPO, commits);
        for _ in 0..ROUNDS {
            let (a, b) = (machine().with_five(), machine().with_five());
            source.git("", &["clone", "-q", "--bare", REPO, a.outside("remote.git").to_str().unwrap()]);
            let url = format!("file://{}", a.outside("remote.git").display());
            for machine in [&a, &b] {
                costs.run("`restore`", machine, "", &["restore", &url, "--private", "--yes"]);
            }
            costs.afternoon(&a, &b);
        }
        costs
    }

    fn afternoon(&mut self, a: &Machine, b: &Machine) {
        a.hermes_adds("Hermes learned something new today");
        self.run("first collect, which reads all history", a, "", &["sync", "--offline"]);
        self.run("`remember`", a, "", &["remember", "Prefers metric units"]);
        self.run("`recall`", a, "", &["recall", &word(10), &word(2000)]);
        self.run("`status`", a, "", &["status"]);
        self.run("`adapt`", a, "", &["adapt"]);
        self.run("`review`", a, "", &["review"]);
        self.run("`sync`, pushing", a, "", &["sync"]);
        b.remembers("Works from a standing desk");
        self.run("`sync`, merging", b, "", &["sync"]);
        let id = a.id_of("metric");
        self.run("`forget`", a, "", &["forget", &id]);
        self.run("`undo`", a, "", &["undo"]);
        self.run("`log`", a, "", &["log"]);
        self.run("`log ID`", a, "", &["log", &id]);
        a.append("agent-memory/notes/area1/note1.md", "- Added by hand\n");
        self.run("`commit`", a, "", &["commit"]);
        for (name, _) in a.files("agent-memory/notes") {
            a.append(format!("agent-memory/notes/{name}"), "- Checked\n");
        }
        self.run("`commit`, of every file", a, "", &["commit"]);
        self.run("`log --json`", a, "", &["log", "--json"]);
        self.run("`undo`, of every file", a, "", &["undo"]);
        a.write("old/notes.md", "- Something from an older agent\n");
        self.run("`import`", a, "", &["import", "old", "--yes"]);
        self.run("`dream`", a, "", &["dream", "--yes"]);
        self.run("`lint`", a, "", &["lint"]);
        self.run("`uninstall`", a, "", &["uninstall"]);
        self.run("`install`", a, "", &["install", "--yes"]);
    }
}

pub fn table(sizes: [&str; 2], costs: [Costs; 2], most_megabytes: f64) {
    println!(
        "\n| Job | {0} | {1} | Growth | Peak, {0} | Peak, {1} | |\n|---|---|---|---|---|---|---|",
        sizes[0], sizes[1]
    );
    for ((job, small), (_, large)) in costs[0].0.iter().zip(&costs[1].0) {
        let [times, peaks] =
            [0, 1].map(|at| [small, large].map(|runs| median(runs.iter().map(|run| run[at]).collect())));
        let is_met = times[1] <= 10.0 * times[0] && peaks[1] <= 10.0 * peaks[0] && peaks[1] < most_megabytes;
        println!(
            "| {job} | {:.0} ms | {:.0} ms | {:.1}× | {:.0} MB | {:.0} MB | {} |",
            times[0],
            times[1],
            times[1] / times[0],
            peaks[0],
            peaks[1],
            verdict(is_met)
        );
    }
}

pub fn in_entries() {
    table(["10,000 entries", "100,000"], [10_000, 100_000].map(|entries| Costs::of(entries, 10)), MOST_MEGABYTES);
}

pub fn in_commits() {
    table(["1,000 commits", "10,000"], [1000, 10_000].map(|commits| Costs::of(5000, commits)), MOST_MEGABYTES);
}
