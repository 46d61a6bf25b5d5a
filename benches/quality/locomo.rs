//! LoCoMo's observations as entries, and its questions.

use std::collections::HashSet;

use anyhow::{Context, Result};
use memrepo_memory::format::{Draft, Metadata, parse_date};
use memrepo_test_support::Machine;
use memrepo_test_support::quality::{Ranks, with_typo};
use serde_json::Value;

/// LoCoMo's questions of this category have no answer.
const ADVERSARIAL: u64 = 5;

pub fn score(machine: &Machine, path: &str) -> Result<()> {
    let data = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
    let samples: Vec<Value> =
        serde_json::from_slice(&data).with_context(|| format!("{path} is not a list of conversations"))?;
    let (mut all, mut entries) = (Ranks::default(), 0);
    let mut mistyped = Ranks::default();
    println!("LoCoMo");
    for (number, sample) in samples.iter().enumerate() {
        let (folder, mut ranks) = (format!("conversation-{number}"), Ranks::default());
        entries += write_memory(machine, &folder, sample)
            .with_context(|| format!("{path}: conversation {number} is not in LoCoMo's form"))?;
        for qa in sample["qa"].as_array().into_iter().flatten() {
            let has_evidence = qa["evidence"].as_array().is_some_and(|ids| !ids.is_empty());
            if let Some(question) = qa["question"].as_str().filter(|_| has_evidence && qa["category"] != ADVERSARIAL) {
                let evidence: HashSet<String> = dialogue_ids(&qa["evidence"].to_string()).collect();
                let is_right = |source: &str| dialogue_ids(source).any(|id| evidence.contains(&id));
                ranks.ask(machine, &machine.path(&folder), question, is_right);
                mistyped.ask(machine, &machine.path(&folder), &with_typo(question), is_right);
            }
        }
        println!("  {:12}{ranks}", sample["sample_id"].as_str().unwrap_or(&folder));
        all.0.extend(ranks.0);
    }
    println!("  {:12}{all}   {entries} entries", "all");
    println!("    {:10}{mistyped}", "one typo");
    Ok(())
}

/// Writes a bullet for each observation, in a file for each speaker and session, and counts them.
fn write_memory(machine: &Machine, folder: &str, sample: &Value) -> Option<usize> {
    let mut count = 0;
    for (key, speakers) in sample["observation"].as_object()? {
        let session = key.strip_suffix("_observation")?;
        let when = sample["conversation"][format!("{session}_date_time")].as_str()?;
        let added = parse_date(when.rsplit(" on ").next()?)?.to_string();
        for (speaker, observations) in speakers.as_object()? {
            let mut note = String::new();
            for observation in observations.as_array()? {
                let mut draft = Draft::bullet(observation[0].as_str()?);
                draft
                    .meta
                    .add(Metadata::SOURCE, &dialogue_ids(&observation[1].to_string()).collect::<Vec<_>>().join(", "));
                draft.meta.add(Metadata::ADDED, &added);
                note += &(draft.markdown() + "\n");
                count += 1;
            }
            machine.write(format!("{folder}/{}/{session}.md", speaker.to_lowercase()), note);
        }
    }
    Some(count)
}

/// The ids such as `D11:26` in a text. A few are mistyped as `D:11:26`.
fn dialogue_ids(text: &str) -> impl Iterator<Item = String> {
    let pieces = text.split(|c: char| !c.is_ascii_digit() && c != ':').map(|piece| piece.trim_matches(':'));
    pieces.filter(|piece| piece.contains(':')).map(|piece| format!("D{piece}"))
}
