//! Timing processes.

use std::process::Command;
use std::time::Instant;

use memrepo_test_support::Run;

/// Milliseconds from start to exit. A command that fails is no measurement.
pub fn time(command: &mut Command) -> f64 {
    let start = Instant::now();
    let run = Run::of(command);
    let elapsed = start.elapsed();
    // `lint` finds the index of a very large repo too long, and says so with 1.
    assert!(run.code == Some(0) || (run.code == Some(1) && run.stdout.contains("overlong-memory")), "{run:?}");
    elapsed.as_secs_f64() * 1000.0
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median times of two jobs, run in turn so that a slow moment costs both. The first round only warms up.
pub fn race(rounds: usize, mut ours: impl FnMut(usize) -> f64, mut theirs: impl FnMut(usize) -> f64) -> [f64; 2] {
    let (a, b) = (0..=rounds).map(|round| (ours(round), theirs(round))).skip(1).unzip();
    [median(a), median(b)]
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    TimesAsFast(f64),
    /// Shown for comparison only.
    None,
}

pub fn row(job: &str, peer: &str, [ours, theirs]: [f64; 2], target: Target) {
    let (slower, faster) = (format!("{:.2}× its time", ours / theirs), format!("{:.0}× as fast", theirs / ours));
    let (ratio, target, verdict) = match target {
        Target::AtMost(most) => (slower, format!("at most {most}×"), verdict(ours <= most * theirs)),
        Target::TimesAsFast(least) => (faster, format!("at least {least}×"), verdict(ours * least <= theirs)),
        Target::None => (if ours * 2.0 < theirs { faster } else { slower }, "none".to_owned(), ""),
    };
    println!("| {job} | {ours:.1} ms | {peer} | {theirs:.1} ms | {ratio} | {target} | {verdict} |");
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}
