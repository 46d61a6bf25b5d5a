//! Copies of the user-wide notes, for a harness's own search or file tools.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use memrepo_adapters::{Adapter, Copies};
use memrepo_memory::format::{BOM, Document, Entry, Fact, Frontmatter, Kind, Piece, Unreadable, hash};
use memrepo_memory::repo::waivers_version;
use memrepo_memory::{RepoPath, Scope};
use serde_json::{Value, json};

use super::{Admitted, Context, Escape, Gate, admit_text};
use crate::app::routing::ExcludedPlaces;
use crate::native::NativeFile;
use crate::native::contents::Contents;
use crate::report::{Outcome, Placement, Section};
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
    let gate = cx.gate(RepoId::OWN).to(adapter.name());
    let is_allowed = |path: &&RepoPath| !path.is_archived() && gate.trusts_note(path, &Frontmatter::default());
    let mut notes: Vec<&RepoPath> = tip.notes(&Scope::User).filter(is_allowed).collect();
    notes.sort_by_key(|path| (**path != RepoPath::root(), !path.is_inbox()));
    let rules = waivers_version(tip) ^ hash(gate.distrusted().collect::<Vec<_>>().join(" ").as_bytes());
    let (mut chosen, mut room, mut names) = (Vec::new(), copies.max_bytes, HashSet::new());
    for note in notes.iter().take(2 * copies.max_files) {
        let (size, name) = (tip.size(note)?, (copies.name)(note));
        // Names that differ only in case are one file on some systems.
        if chosen.len() < copies.max_files && size <= room && names.insert(name.to_lowercase()) {
            room -= size;
            let source = tip.version(note).unwrap_or_default()
                ^ cx.templates.version(copies.template)?
                ^ rules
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

/// What a copy leaves out, besides the entries that its harness has deleted from it.
#[derive(Clone, Copy)]
pub struct Skipped<'a> {
    pub own: &'a HashSet<Fact>,
    pub excluded: &'a ExcludedPlaces<'a>,
}

/// One copy's text, less what the harness cannot take, which goes into `left_out`.
/// `None` if the harness has it all among its `own` entries, if the note does not pass the gate, or if it is over the harness's limit.
pub fn render(
    copies: &Copies,
    wanted: &Wanted,
    adapter: &dyn Adapter,
    file: &NativeFile,
    Skipped { own, excluded }: Skipped,
    cx: Context,
    left_out: &mut Vec<Placement>,
) -> Result<Option<String>> {
    let bytes = cx.repos.own().tip.read(&wanted.note)?.unwrap_or_default();
    let mut skip = skipped(file);
    if excluded.are_named_in(&String::from_utf8_lossy(&bytes)) {
        let entries = cx.repos.own().tip.entries_in(&wanted.note)?.into_iter();
        skip.extend(entries.filter(|entry| excluded.are_named_in(&entry.text)).map(|entry| entry.fact));
    }
    if wanted.note.learned_from() == Some(adapter.name()) {
        skip.extend(own);
        if cx.repos.own().tip.entries_in(&wanted.note)?.iter().all(|entry| skip.contains(&entry.fact)) {
            return Ok(None);
        }
    }
    let gate = cx.gate(RepoId::OWN).to(adapter.name());
    let escape: Escape = &|text| adapter.admit(text);
    let is_plain = skip.is_empty()
        && !bytes.starts_with(b"-")
        && !bytes.starts_with(BOM)
        && !bytes.contains(&0)
        && Unreadable::check(&bytes).is_ok();
    let whole = if is_plain { gate.admit_whole(&wanted.note, &bytes, escape) } else { None };
    let mut description = None;
    let body = match whole {
        Some(text) => text.into_inner().to_owned(),
        None => {
            let Some(note) = cx.repos.own().tip.document(&wanted.note)? else { return Ok(None) };
            let front = note.frontmatter();
            if gate.check_note(&wanted.note, &front).is_err() {
                return Ok(None);
            }
            description = front.get("description").and_then(|text| admit_text(escape, &text).ok());
            screened(&note, wanted, gate, escape, &skip, left_out)
        }
    };
    let body = body.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let path = admit_text(escape, wanted.note.as_str()).map_or_else(|_| wanted.name.clone(), Admitted::into_inner);
    let description = description
        .map(Admitted::into_inner)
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
    gate: Gate,
    escape: Escape,
    skip: &HashSet<Fact>,
    left_out: &mut Vec<Placement>,
) -> String {
    let bytes = note.rewrite(|index, block| {
        if block.kind == Kind::Frontmatter || skip.contains(&block.fact) {
            return Some(Vec::new());
        }
        let entry = Entry { path: wanted.note.clone(), document: note.clone(), index };
        match gate.admit_block(&entry, escape) {
            Ok(text) => return Some(vec![Piece { kind: block.kind, bytes: text.into_inner().into_bytes() }]),
            // The digest accounts for the entries of the root and of `learned/`.
            Err(_) if wanted.note.is_inbox() => {}
            Err(reason) => left_out.push(Placement {
                pointer: None,
                is_description: false,
                entry: Some((RepoId::OWN, entry)),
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
    let skipped = Skipped { own: &HashSet::new(), excluded: &ExcludedPlaces::of(cx.app, &[]) };
    let text = render(copies, wanted, adapter, file, skipped, cx, &mut Vec::new())?.unwrap_or_default();
    Ok(Contents::of_ours(&text)?.as_written(usize::MAX).collect())
}
