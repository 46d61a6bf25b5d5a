//! Copies of the user-wide notes, for a harness's own search or file tools.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use memrepo_adapters::{Adapter, Copies, Shape, Store};
use memrepo_memory::folder::Folder;
use memrepo_memory::format::{Document, Fact, Kind, Piece, hash};
use memrepo_memory::{RepoPath, Scope};
use serde_json::{Value, json};

use super::contents::Contents;
use super::digest::admit;
use super::store::{OpenStore, Role};
use super::{Context, Report};
use crate::state::ledger::{Seen, State};

pub fn store(path: PathBuf) -> Store {
    Store { path, shape: Shape::Owned, outlet: None, writable: true }
}

/// The Markdown files that are in the folder now, ours or not.
pub fn existing(copies: &Copies) -> Vec<(Store, Role)> {
    let files = Folder::list(&copies.dir).map(|folder| folder.files).unwrap_or_default();
    files.iter().filter(|file| file.is_markdown()).map(|file| (store(file.to_path(&copies.dir)), Role::Copy)).collect()
}

/// A copy that should exist.
pub struct Wanted {
    pub file: PathBuf,
    pub name: String,
    note: RepoPath,
    /// Changes when the copy's text would.
    pub source: u64,
}

/// The notes that fit, the root and learned ones first. Also returns how many do not.
pub fn wanted(copies: &Copies, adapter: &dyn Adapter, cx: &Context) -> Result<(Vec<Wanted>, usize)> {
    let tip = &cx.shelves[0].tip;
    let is_allowed = |path: &&RepoPath| {
        !path.is_archived() && (path.learned_from() == Some(adapter.name()) || cx.app.config.trusts_file(path))
    };
    let mut notes: Vec<&RepoPath> = tip.notes(&Scope::User).filter(is_allowed).collect();
    notes.sort_by_key(|path| (**path != RepoPath::root(), !path.is_inbox()));
    let (mut chosen, mut room, mut names) = (Vec::new(), copies.max_bytes, HashSet::new());
    for note in notes.iter().take(2 * copies.max_files) {
        let (size, name) = (tip.size(note)?, (copies.name)(note));
        // Names that differ only in case are one file on some systems.
        if chosen.len() < copies.max_files && size <= room && names.insert(name.to_lowercase()) {
            room -= size;
            let source = tip.version(note).unwrap_or_default()
                ^ cx.templates.version(copies.template)?
                ^ hash(env!("CARGO_PKG_VERSION").as_bytes());
            chosen.push(Wanted {
                file: RepoPath::new(&name)?.to_path(&copies.dir),
                name,
                note: (*note).clone(),
                source,
            });
        }
    }
    let left_out = notes.len() - chosen.len();
    Ok((chosen, left_out))
}

/// One copy's text, less what the harness cannot take. `None` if it is over the harness's limit.
pub fn render(
    copies: &Copies,
    wanted: &Wanted,
    adapter: &dyn Adapter,
    skip: &HashSet<Fact>,
    cx: &Context,
    report: &mut Report,
) -> Result<Option<String>> {
    let bytes = cx.shelves[0].tip.read(&wanted.note)?.unwrap_or_default();
    let is_plain = |text: &&str| {
        skip.is_empty()
            && !text.starts_with(['-', '\u{feff}'])
            && !text.contains('\0')
            && admit(adapter, text).is_ok_and(|admitted| admitted == *text)
    };
    let (body, description) = match str::from_utf8(&bytes).ok().filter(is_plain) {
        Some(text) => (text.to_owned(), None),
        None => {
            let Ok(document) = Document::parse(bytes) else { return Ok(None) };
            let screened = document.rewrite(|_, block| {
                match str::from_utf8(document.raw(block))
                    .map_err(|_| "not valid UTF-8")
                    .and_then(|text| admit(adapter, text))
                {
                    _ if block.kind == Kind::Frontmatter || skip.contains(&block.fact) => Some(Vec::new()),
                    Ok(text) => Some(vec![Piece { kind: block.kind, bytes: text.into_bytes() }]),
                    Err(reason) => {
                        // The digest has counted the root's.
                        report.leave_out(reason, usize::from(!wanted.note.is_inbox()));
                        Some(Vec::new())
                    }
                }
            });
            (
                String::from_utf8_lossy(&screened).into_owned(),
                document.frontmatter().get("description").and_then(|text| admit(adapter, &text).ok()),
            )
        }
    };
    let body = body.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let path = admit(adapter, wanted.note.as_str()).unwrap_or_else(|_| wanted.name.clone());
    let description = description
        .filter(|text| !text.trim().is_empty())
        .unwrap_or_else(|| format!("A copy of {path} in the shared memory repo"));
    let values = json!({ "path": path, "name": wanted.name, "description_json": Value::from(description).to_string(), "body": body.trim() });
    Ok(Some(cx.templates.render(copies.template, values)?)
        .filter(|text| copies.limits.iter().all(|limit| limit.holds(text))))
}

/// What we wrote into a copy that somebody has touched since, if its note is still as it was then.
pub fn as_written(copies: &Copies, store: &OpenStore, adapter: &dyn Adapter, cx: &Context) -> Result<Vec<Seen>> {
    let Some(source) = store.memory.source else { return Ok(Vec::new()) };
    let Some(wanted) = wanted(copies, adapter, cx)?
        .0
        .into_iter()
        .find(|wanted| wanted.file == store.store.path && wanted.source == source)
    else {
        return Ok(Vec::new());
    };
    let text = render(copies, &wanted, adapter, &store.skipped(), cx, &mut Report::default())?.unwrap_or_default();
    Ok(Contents::of_ours(&text)?.as_written(usize::MAX).collect())
}

impl OpenStore {
    /// What a copy leaves out: entries that the harness dropped from it, or that stand in it as the harness's own.
    pub fn skipped(&self) -> HashSet<Fact> {
        self.memory
            .declined
            .iter()
            .copied()
            .chain(self.memory.seen.iter().filter(|seen| seen.state == State::Own).map(|seen| seen.fact))
            .collect()
    }
}
