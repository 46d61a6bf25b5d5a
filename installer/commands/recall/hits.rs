//! Printing what a search found.

use std::path::PathBuf;

use memrepo_memory::Scope;
use memrepo_memory::format::{Document, Metadata};
use memrepo_memory::project::gone::{self, Files, Gone};
use memrepo_memory::project::plain_name;
use memrepo_memory::screen::printable;
use memrepo_memory::search::{Found, Hit, Query};
use serde_json::{Value, json};

use crate::app::output::Output;
use crate::commands::entry_json;
use crate::session::Fresh;

/// The bytes of an entry that a reader is shown. JSON has them all.
const TEXT_BYTES: usize = 400;
/// A long heading line takes from the text's room, so that the default ten hits stay under 5 KB.
const HIT_BYTES: usize = 480;
/// The bytes shown of an entry's headings, and of its sources.
const NOTE_BYTES: usize = 70;

pub struct Hits<'a> {
    /// The folders that were searched, with their names.
    pub repos: &'a [(String, PathBuf)],
    pub fresh: &'a Fresh,
    /// The checkout that the search is made from.
    pub code: Files,
}

impl Hits<'_> {
    /// A path of one of the repos, as messages give it.
    pub fn label(&self, repo: usize, path: &str) -> String {
        if repo == 0 { path.to_owned() } else { format!("{}:{path}", self.repos[repo].0) }
    }

    pub fn json(&self, found: &Found) -> Vec<Value> {
        let fields = |hit: &Hit| {
            let mut fields = entry_json(&hit.entry);
            fields["id"] = json!(hit.id);
            fields["score"] = json!((f64::from(hit.score) * 1e4).round() / 1e4);
            if let Some(lead_in) = &hit.lead_in {
                fields["lead_in"] = json!(lead_in);
            }
            if self.repos.len() > 1 {
                fields["repo"] = json!(self.repos[hit.repo].0);
            }
            if let Some(project) = self.other_project(hit) {
                fields["project"] = project.into();
            }
            if self.is_uncollected(hit) {
                fields["uncollected"] = true.into();
            }
            let gone = self.gone(hit);
            if !gone.is_empty() {
                fields["gone"] = json!(gone);
            }
            if hit.entry.is_expired() {
                fields["expired"] = true.into();
            }
            fields
        };
        found.hits.iter().map(fields).collect()
    }

    pub fn print(&self, out: Output, found: &Found) {
        let mut is_any_cut = false;
        for hit in &found.hits {
            let (text, is_cut) = self.describe(hit, &found.query);
            out.say(text);
            is_any_cut |= is_cut;
        }
        if is_any_cut {
            out.note("Long entries are cut at `…`. `--json` has them whole.");
        }
    }

    /// The project that a hit was saved in, unless the search is made from there.
    fn other_project(&self, hit: &Hit) -> Option<String> {
        let scope = hit.entry.path.scope();
        (scope != Scope::User && !hit.is_current_project).then(|| plain_name(&scope).to_owned())
    }

    fn gone(&self, hit: &Hit) -> Vec<Gone> {
        if hit.is_current_project { self.code.gone_in(&hit.entry.text) } else { Vec::new() }
    }

    /// Whether only a harness has the hit so far.
    fn is_uncollected(&self, hit: &Hit) -> bool {
        let Some((_, tip)) = self.fresh.tips.iter().find(|(root, _)| *root == self.repos[hit.repo].1) else {
            return false;
        };
        if !tip.is_edited(&hit.entry.path) {
            return false;
        }
        let committed = tip.original(&hit.entry.path).ok().flatten().and_then(|bytes| Document::parse(bytes).ok());
        committed.is_none_or(|committed| committed.entries().all(|entry| entry.fact != hit.entry.fact))
    }

    /// A hit for a reader, and whether its text had to be cut.
    fn describe(&self, hit: &Hit, query: &Query) -> (String, bool) {
        let entry = &hit.entry;
        // Masking comes before each cut, which could part a secret from what marks it as one.
        let brief = |note: &str| query.passage(&printable(note), NOTE_BYTES);
        let sections = brief(&[&entry.headings.sections[..], hit.lead_in.as_slice()].concat().join(" > "));
        let details = entry.meta.pairs().filter(|(key, _)| !Metadata::is_provenance(key));
        let details: Vec<String> = details.map(|(key, value)| format!("{key}: {value}")).collect();
        let path = self.label(hit.repo, entry.path.as_str());
        let notes = [
            self.other_project(hit).map(|project| format!("from the project {project}")),
            self.is_uncollected(hit).then(|| "not collected yet".to_owned()),
            (!sections.is_empty()).then(|| format!("under {sections}")),
            entry.source().map(|source| format!("source: {}", brief(&source))),
            entry.added().map(|added| format!("added: {added}")),
            (!details.is_empty()).then(|| brief(&details.join("  "))),
            entry.is_expired().then(|| "expired".to_owned()),
            entry.dispute().map(|_| "disputed: see `memrepo review`".to_owned()),
            entry.damaged.then(|| "`?` stands for bytes that are not UTF-8".to_owned()),
        ];
        let notes: String = notes.into_iter().flatten().map(|note| format!("  {note}")).collect();
        let heading = format!("{}  {path}:{}{notes}\n    ", hit.id, entry.line);
        let text = printable(&entry.text).replace('\n', "\n    ");
        let room = HIT_BYTES.saturating_sub(heading.len()).clamp(TEXT_BYTES / 4, TEXT_BYTES);
        let gone = gone::remark(&self.gone(hit)).map(|remark| format!("\n    (gone: {})", printable(&remark)));
        (heading + &query.passage(&text, room) + &gone.unwrap_or_default(), text.len() > room)
    }
}
