//! Copies of the user-wide notes, for a harness's own search or file tools.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use memrepo_adapters::{Adapter, Copies};
use memrepo_memory::format::{Document, Entry, Fact, Kind, Piece, hash};
use memrepo_memory::screen::waivers_version;
use memrepo_memory::{RepoPath, Scope};
use serde_json::{Value, json};

use super::{Context, admit};
use crate::native::NativeFile;
use crate::native::contents::Contents;
use crate::report::{Outcome, Placement, Reason, Section};
use crate::repos::RepoId;
use crate::state::ledger::{Seen, State};

/// A copy that should exist.
pub struct Wanted {
    pub file: PathBuf,
    pub name: String,
    pub note: RepoPath,
    /// Changes when the copy's text would.
    pub source: u64,
}

/// The notes that fit, the root and learned ones first. Also returns how many do not.
pub fn wanted(copies: &Copies, adapter: &dyn Adapter, cx: Context) -> Result<(Vec<Wanted>, usize)> {
    let tip = &cx.repos.own().tip;
    let is_allowed = |path: &&RepoPath| {
        !path.is_archived() && (path.learned_from() == Some(adapter.name()) || cx.app.config.trusts_file(path))
    };
    let mut notes: Vec<&RepoPath> = tip.notes(&Scope::User).filter(is_allowed).collect();
    notes.sort_by_key(|path| (**path != RepoPath::root(), !path.is_inbox()));
    let waivers = waivers_version(tip);
    let (mut chosen, mut room, mut names) = (Vec::new(), copies.max_bytes, HashSet::new());
    for note in notes.iter().take(2 * copies.max_files) {
        let (size, name) = (tip.size(note)?, (copies.name)(note));
        // Names that differ only in case are one file on some systems.
        if chosen.len() < copies.max_files && size <= room && names.insert(name.to_lowercase()) {
            room -= size;
            let source = tip.version(note).unwrap_or_default()
                ^ cx.templates.version(copies.template)?
                ^ waivers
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

/// One copy's text, less what the harness cannot take, which goes into `left_out`. `None` if it is over the harness's limit.
pub fn render(
    copies: &Copies,
    wanted: &Wanted,
    adapter: &dyn Adapter,
    file: &NativeFile,
    cx: Context,
    left_out: &mut Vec<Placement>,
) -> Result<Option<String>> {
    let bytes = cx.repos.own().tip.read(&wanted.note)?.unwrap_or_default();
    let skip = skipped(file);
    let is_plain = |text: &&str| {
        skip.is_empty()
            && !text.starts_with(['-', '\u{feff}'])
            && !text.contains('\0')
            && memrepo_memory::format::Unreadable::check(text.as_bytes()).is_ok()
            && admit(adapter, text).is_ok_and(|admitted| admitted == *text)
    };
    let mut description = None;
    let body = match str::from_utf8(&bytes).ok().filter(is_plain) {
        Some(text) => text.to_owned(),
        None => {
            let Some(note) = cx.repos.own().tip.document(&wanted.note)? else { return Ok(None) };
            description = note.frontmatter().get("description").and_then(|text| admit(adapter, &text).ok());
            screened(&note, wanted, adapter, &skip, left_out)
        }
    };
    let body = body.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let path = admit(adapter, wanted.note.as_str()).unwrap_or_else(|_| wanted.name.clone());
    let description = description
        .filter(|text| !text.trim().is_empty())
        .unwrap_or_else(|| format!("A copy of {path} in the shared memory repo"));
    let values = json!({
        "path": path,
        "name": wanted.name,
        "description_json": Value::from(description).to_string(),
        "body": body.trim(),
    });
    let text = cx.templates.render(copies.template, values)?;
    Ok(copies.limits.iter().all(|limit| limit.holds(&text)).then_some(text))
}

/// A note without its frontmatter, the entries in `skip`, and what the harness cannot take.
fn screened(
    note: &Arc<Document>,
    wanted: &Wanted,
    adapter: &dyn Adapter,
    skip: &HashSet<Fact>,
    left_out: &mut Vec<Placement>,
) -> String {
    let bytes = note.rewrite(|index, block| {
        if block.kind == Kind::Frontmatter || skip.contains(&block.fact) {
            return Some(Vec::new());
        }
        match str::from_utf8(note.raw(block)).map_err(|_| Reason::Damaged).and_then(|text| admit(adapter, text)) {
            Ok(text) => return Some(vec![Piece { kind: block.kind, bytes: text.into_bytes() }]),
            // The digest accounts for the entries of the root and of `learned/`.
            Err(_) if wanted.note.is_inbox() => {}
            Err(reason) => left_out.push(Placement {
                entry: Some((RepoId::OWN, Entry { path: wanted.note.clone(), document: note.clone(), index })),
                file: wanted.file.as_path().into(),
                section: Section::Copy,
                outcome: Outcome::LeftOut(reason),
            }),
        }
        Some(Vec::new())
    });
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What a copy leaves out: entries that the harness dropped from it, or that stand in it as the harness's own.
fn skipped(file: &NativeFile) -> HashSet<Fact> {
    let own = file.state.seen.iter().filter(|seen| seen.state == State::Own).map(|seen| seen.fact);
    own.chain(file.state.declined.iter().copied()).collect()
}

/// What we wrote into a copy that somebody has touched since, if its note is still as it was then.
pub fn as_written(copies: &Copies, file: &NativeFile, adapter: &dyn Adapter, cx: Context) -> Result<Vec<Seen>> {
    let Some(source) = file.state.source else { return Ok(Vec::new()) };
    let (all, _) = wanted(copies, adapter, cx)?;
    let Some(wanted) = all.iter().find(|wanted| wanted.file == file.spec.path && wanted.source == source) else {
        return Ok(Vec::new());
    };
    let text = render(copies, wanted, adapter, file, cx, &mut Vec::new())?.unwrap_or_default();
    Ok(Contents::of_ours(&text)?.as_written(usize::MAX).collect())
}
