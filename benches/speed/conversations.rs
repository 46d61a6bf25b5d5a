//! Searching a gigabyte of transcripts, beside `rg` counting matches in the same files.

use fastrand::Rng;
use memrepo_test_support::Machine;
use memrepo_test_support::layouts::STATE_DIR;
use serde_json::{Value, json};

use crate::corpus::{Corpus, word};
use crate::growth::{Costs, MOST_MEGABYTES};
use crate::machine;
use crate::peers::peer;
use crate::timing::{Target, race, row, time, verdict};

const BYTES: usize = 1_000_000_000;
const FOLDER: &str = ".claude/projects/shop";

/// A conversation with the shares of real ones: 0.1% is typed, 1% is the agent's prose, and the rest is tool traffic.
fn transcript(machine: &Machine, corpus: &mut Corpus, rng: &mut Rng) -> String {
    let mut text = String::new();
    let mut add = |kind: &str, content: Value, result: Value| {
        let mut record = json!({
            "type": kind, "cwd": machine.path("shop"), "isSidechain": false, "timestamp": "2026-03-01T10:00:00Z",
            "message": { "role": kind, "content": content },
        });
        if !result.is_null() {
            record["toolUseResult"] = result;
        }
        text += &format!("{record}\n");
    };
    let mut prose = |sentences: usize| (0..sentences).map(|_| corpus.sentence() + ".\n").collect::<String>();
    for _ in 0..rng.usize(2..12) {
        add("user", prose(2).into(), Value::Null);
        for step in 0..20 {
            if step % 4 == 0 {
                add("assistant", json!([{ "type": "text", "text": prose(4) }]), Value::Null);
            }
            add("assistant", json!([{ "type": "tool_use", "id": "a", "input": { "command": prose(6) } }]), Value::Null);
            let output = prose(4).repeat(rng.usize(1..20));
            let content = json!([{ "tool_use_id": "a", "type": "tool_result", "content": output }]);
            add("user", content, json!({ "stdout": output }));
        }
    }
    text
}

pub fn measure() {
    let (machine, mut corpus, mut rng) = (machine(), Corpus::new(100), Rng::with_seed(1));
    machine.checkout("shop", None);
    let mut written = 0;
    while written < BYTES {
        let text = transcript(&machine, &mut corpus, &mut rng);
        machine.write(format!("{FOLDER}/{written}.jsonl"), &text);
        written += text.len();
    }
    machine.memrepo(&["install", "--yes", "--conversations"]).ok();

    let [first, second] = [40, 2000].map(word);
    let args = ["recall", "--conversations", &first, &second];
    let forget_cache = || _ = std::fs::remove_dir_all(machine.path(STATE_DIR).join("conversations"));
    let search = || time(machine.memrepo_command(&args).current_dir(machine.path("shop")));
    let count = |_| time(&mut peer(&machine, "rg", &["-ic", "-e", &first, "-e", &second, FOLDER]));
    let afresh = |_| {
        forget_cache();
        search()
    };
    row("first `recall --conversations`, 1 GB", "`rg -ic`", race(5, afresh, count), Target::AtMost(5.0));
    row("a later one", "`rg -ic`", race(9, |_| search(), count), Target::AtMost(1.0));

    let mut costs = Costs::default();
    forget_cache();
    costs.run("first", &machine, "shop", &args);
    costs.run("later", &machine, "shop", &args);
    let peak = costs.peak();
    println!("| their peak | {peak:.0} MB | | | | under {MOST_MEGABYTES} MB | {} |", verdict(peak < MOST_MEGABYTES));
}
