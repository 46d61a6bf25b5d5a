//! What we add to a JSON file of the user's: `--allow-writes`, and the names of files for the harness to load.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use memrepo_adapters::{Grant, JsonEdit, Variables};
use memrepo_memory::atomic;

use super::json::{self, Member};
use super::{Plan, Planner, Write};
use crate::state::ledger::Granted;

const EMPTY: &str = "{}\n";

/// What one file is to have.
#[derive(Default)]
struct Wanted {
    members: Vec<Member>,
    /// To be taken out if the ledger has lost its record of the file. With a record, they may be the user's own.
    unless_recorded: Vec<Member>,
    /// To be taken out in any case, since they name files of ours.
    ours: Vec<Member>,
}

impl Planner<'_> {
    pub(super) fn plan_settings(&mut self) {
        let layout = &self.harness.layout;
        let mut files: BTreeMap<&PathBuf, Wanted> =
            self.harness.record.granted.keys().map(|path| (path, Wanted::default())).collect();
        for edit in &layout.settings {
            let file = files.entry(&edit.path).or_default();
            let list = if self.is_leaving() { &mut file.ours } else { &mut file.members };
            list.extend(members(edit));
        }
        for grant in &layout.grants {
            match grant {
                Grant::Json(edit) if self.allows_writes() => {
                    files.entry(&edit.path).or_default().members.extend(members(edit));
                }
                Grant::Json(edit) if self.is_leaving() => {
                    files.entry(&edit.path).or_default().unless_recorded.extend(members(edit));
                }
                _ => {}
            }
        }
        for (path, wanted) in files {
            if let Err(error) = plan_file(path, wanted, &mut self.plan) {
                let is_listing = layout.settings.iter().any(|edit| edit.path == *path);
                let what = if is_listing { "settings" } else { "permissions" };
                let shown = self.cx.app.show(path);
                self.report.fail(&error.context(format!("cannot change the {what} in {shown}")));
            }
        }
    }
}

fn members(edit: &JsonEdit) -> impl Iterator<Item = Member> {
    edit.values.iter().map(|value| {
        let mut keys: Vec<String> = edit.keys.iter().map(|key| (*key).to_owned()).collect();
        keys.extend(edit.verdict.map(|_| value.clone()));
        Member { keys, value: edit.verdict.unwrap_or(value).to_owned(), is_rule: edit.verdict.is_some() }
    })
}

fn plan_file(path: &Path, wanted: Wanted, plan: &mut Plan) -> Result<()> {
    let before = atomic::read_text(path)?;
    let whole = str::from_utf8(before.as_deref().unwrap_or(EMPTY.as_bytes()))
        .map_err(|_| anyhow!("it is not UTF-8: save it as UTF-8"))?;
    let (bom, text) = whole.split_at(if whole.starts_with('\u{feff}') { 3 } else { 0 });
    let (mut text, variables) = Variables::hide(if text.trim().is_empty() { EMPTY } else { text });
    let recorded = |members: &[Member]| members.iter().map(Member::as_recorded).collect::<Vec<_>>();
    let record = plan.after.granted.get(path).cloned();
    let mut old = record.unwrap_or_else(|| Granted { values: recorded(&wanted.unless_recorded), ..Granted::default() });
    old.values.extend(recorded(&wanted.ours));

    let mut new = old.clone();
    let staying = recorded(&wanted.members);
    if staying.is_empty() || !old.values.iter().all(|value| staying.contains(value)) {
        text = json::take_out(text, &old)?;
        new = Granted { created: old.created, ..Granted::default() };
    }
    if staying.is_empty() {
        plan.after.granted.remove(path);
    } else {
        new.created |= before.is_none();
        for member in &wanted.members {
            let inserted = json::insert(&mut text, member)?;
            if !inserted.is_empty() {
                new.inserted.extend(inserted);
                new.values.push(member.as_recorded());
            }
        }
        let either = [old.values, new.values.clone()].concat();
        plan.intent.granted.insert(path.to_owned(), Granted { values: either, ..new.clone() });
        plan.after.granted.insert(path.to_owned(), new.clone());
    }
    let is_only_ours = (new.created || before.is_none()) && json::says_nothing(&text);
    let after = (!is_only_ours).then(|| format!("{bom}{}", variables.restore(&text)).into_bytes());
    plan.write(Write { backup: true, is_shared: true, ..Write::new(path.to_owned(), before, after) });
    Ok(())
}
