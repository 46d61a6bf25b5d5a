//! The record that two entries which look as if one outdates the other both hold.

use anyhow::Result;

use crate::RepoPath;
use crate::format::{Entry, Fact};

/// The empty file that says so. It lapses when either is reworded.
pub fn both_hold(pair: [&Entry; 2]) -> Result<RepoPath> {
    let mut facts: [Fact; 2] = pair.map(|entry| entry.fact);
    facts.sort();
    RepoPath::new(&format!(".memrepo/both/{:016x}{:016x}", facts[0].0, facts[1].0))
}
