//! Files of ours that are never collected from. One that somebody has edited is left as it is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use memrepo_adapters::Grant;
use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use serde_json::json;

use super::{Planner, Write};
use crate::native::{checksum, markers};
use crate::report::Notice;

/// What a file of ours is to say, or would say if it were wanted.
enum Text {
    /// Only the ledger knows the file, or there is nothing to say.
    None,
    Template(&'static str),
    Rendered(String),
}

impl Planner<'_> {
    pub(super) fn plan_fixed(&mut self) -> Result<()> {
        let mut files: BTreeMap<_, _> =
            self.plan.after.fixed.keys().map(|path| (path.clone(), (Text::None, false))).collect();
        let settled = self.collected.settled_places();
        files.retain(|path, _| !path.ancestors().any(|place| settled.contains(place)));
        for file in &self.harness.layout.fixed {
            files.insert(file.path.clone(), (Text::Template(file.template), !self.is_leaving()));
        }
        for grant in &self.harness.layout.grants {
            if let Grant::File(file) = grant {
                files.insert(file.path.clone(), (Text::Template(file.template), self.allows_writes()));
            }
        }
        for (path, text, is_wanted) in std::mem::take(&mut self.generated) {
            files.insert(path, (text.map_or(Text::None, Text::Rendered), is_wanted));
        }
        for (path, (text, is_wanted)) in files {
            self.plan_fixed_file(path, text, is_wanted)?;
        }
        Ok(())
    }

    fn plan_fixed_file(&mut self, path: PathBuf, text: Text, is_wanted: bool) -> Result<()> {
        let before = atomic::read_text(&path).with_context(|| format!("cannot read {}", self.cx.app.show(&path)))?;
        let written = self.plan.after.fixed.remove(&path).unwrap_or_default();
        let text = match text {
            Text::Template(template) if is_wanted || before.is_some() => {
                Some(self.cx.templates.render(template, json!({ "granted": memrepo_adapters::GRANTED }))?.into_bytes())
            }
            Text::Rendered(text) => Some(text.into_bytes()),
            _ => None,
        };
        let is_ours = |before: &Vec<u8>| {
            Some(before) == text.as_ref() || written.contains(&hash(before)) || checksum::vouches_for_all(before)
        };
        if let Some(before) = before.as_ref().filter(|before| !is_ours(before)) {
            // One with a checksum holds memory, which is going out of date.
            let has_memory = markers::has_checksum(before);
            self.report.note(if has_memory {
                Notice::EditedNote(path)
            } else {
                Notice::Edited { file: path, is_wanted }
            });
            return Ok(());
        }
        let after = if is_wanted { text } else { None };
        if let Some(after) = &after {
            let either = [before.as_deref(), Some(after)].into_iter().flatten().map(hash).collect();
            self.plan.intent.fixed.insert(path.clone(), either);
            self.plan.after.fixed.insert(path.clone(), vec![hash(after)]);
        }
        self.plan.write(Write::new(path, before, after));
        Ok(())
    }
}
