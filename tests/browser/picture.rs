//! Not tests: the README's screenshot, and the time that a keystroke takes. docs/view.md says how to run them.

use std::path::Path;

use memrepo_test_support::Run;
use memrepo_test_support::layouts::*;

use crate::browser::Browser;
use crate::chromium::Chromium;
use crate::machine;

#[test]
#[ignore = "it writes docs/view.png"]
fn screenshot() {
    let machine = machine();
    machine.write(ROOT, "# Memory\n");
    machine.git(REPO, &["init", "-q"]);
    // Some weeks of a diary, so that the chart has a past.
    for (days, firings) in
        [(27, 3), (26, 1), (22, 6), (20, 2), (19, 9), (15, 1), (13, 4), (12, 14), (8, 2), (6, 5), (5, 1), (2, 7)]
    {
        let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days);
        let lines: String = (0..firings).map(|at| format!("- Firing {days}.{at} reached cone 6\n")).collect();
        machine.append(format!("{REPO}/firings.md"), lines);
        machine.git(REPO, &["add", "-A"]);
        let mut commit = machine.command("git");
        commit.args([
            "-C",
            REPO,
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "commit",
            "-qm",
            "Log",
        ]);
        let date = format!("{} +0000", time.as_second());
        Run::of(commit.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date)).ok();
    }
    let machine = machine.eventful();
    let mut browser = Browser::viewing::<Chromium>(&machine);
    browser.resize(1360, 1000);
    browser.go("");
    browser.save_screenshot(&Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/view.png"));
    browser.finish();
}

#[test]
#[ignore = "it only measures"]
fn keystrokes() {
    let machine = machine().with_five().installed();
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<String> = (0..2000).map(|_| (0..rng.usize(3..9)).map(|_| rng.lowercase()).collect()).collect();
    for note in 0..100 {
        let mut entry =
            |_| format!("- {}\n", (0..12).map(|_| &*words[rng.usize(..2000)]).collect::<Vec<_>>().join(" "));
        machine.write(format!("{REPO}/notes/{note}.md"), (0..100).map(&mut entry).collect::<String>());
    }
    machine.commit_all(REPO);
    let mut browser = Browser::viewing::<Chromium>(&machine);
    browser.press("/");
    // From the input event until the results are laid out.
    let times = browser.eval(&format!(
        "[...{:?}].map((key) => {{
            const box = document.getElementById('search');
            const start = performance.now();
            box.value = key === ',' ? '' : box.value + key;
            box.dispatchEvent(new Event('input'));
            document.body.offsetHeight;
            return performance.now() - start;
        }}).sort((a, b) => a - b)",
        words[..10].chunks(2).map(|pair| pair.join(" ")).collect::<Vec<_>>().join(",")
    ));
    let times: Vec<f64> = serde_json::from_value(times).unwrap();
    println!(
        "{} keystrokes: median {:.0} ms, slowest {:.0} ms",
        times.len(),
        times[times.len() / 2],
        times[times.len() - 1]
    );
    browser.finish();
}
