//! LongMemEval's sessions as Claude Code's conversations, and its questions put to `recall --conversations`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use memrepo_test_support::quality::Ranks;
use serde_json::{Value, json};

/// `folder` has a JSON file for each question, with its own sessions.
pub fn score(folder: &Path) -> Result<()> {
    let (mut tuned, mut held_out) = (Ranks::default(), Ranks::default());
    for file in fs::read_dir(folder)? {
        let file = file?.path();
        let case: Value = serde_json::from_slice(&fs::read(&file)?).unwrap_or_default();
        let rank = rank_of(&case).with_context(|| format!("{} is not in LongMemEval's form", file.display()))?;
        let id = case["question_id"].as_str().unwrap_or_default().trim_start_matches("gpt4_");
        let ranks = if id < "8" { &mut tuned } else { &mut held_out };
        ranks.0.push(rank);
    }
    println!("LongMemEval, by session\n  {:12}{tuned}\n  {:12}{held_out}", "tuned on", "held out");
    Ok(())
}

fn rank_of(case: &Value) -> Option<Option<usize>> {
    let machine = crate::machine();
    for (at, session) in case["haystack_sessions"].as_array()?.iter().enumerate() {
        let time = DateTime::strptime("%Y/%m/%d (%a) %R", case["haystack_dates"][at].as_str()?).ok()?;
        let line = |turn: &Value| {
            let message = json!({ "content": [{ "type": "text", "text": turn["content"] }] });
            let record = json!({ "type": turn["role"], "cwd": machine.home, "timestamp": format!("{time}Z"), "message": message });
            format!("{record}\n")
        };
        // The sessions' own names tell which hold the answer.
        machine.write(
            format!(".claude/projects/home/{at}.jsonl"),
            session.as_array()?.iter().map(line).collect::<String>(),
        );
    }
    machine.memrepo(&["install", "--yes", "--conversations"]).ok();
    let found = machine.memrepo(&["recall", "--conversations", "--json", "--", case["question"].as_str()?]).json();
    let mut sessions: Vec<usize> = found["hits"]
        .as_array()?
        .iter()
        .map(|hit| hit["conversation"].as_str()?.parse().ok())
        .collect::<Option<_>>()?;
    sessions.dedup();
    let answers = case["answer_session_ids"].as_array()?;
    Some(sessions.iter().position(|at| answers.contains(&case["haystack_session_ids"][at])).map(|place| place + 1))
}
