//! Files of ours that hold no memory. One that somebody has edited is left as it is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use memrepo_adapters::Grant;
use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use serde_json::json;

use super::{Planner, Write};
use crate::report::Notice;

impl Planner<'_> {
    pub(super) fn plan_fixed(&mut self) -> Result<()> {
        // A file that only the ledger knows has no template, and is not wanted.
        let mut files: BTreeMap<_, _> =
            self.plan.after.fixed.keys().map(|path| (path.clone(), (None, false))).collect();
        for file in &self.harness.layout.fixed {
            files.insert(file.path.clone(), (Some(file.template), !self.is_leaving()));
        }
        for grant in &self.harness.layout.grants {
            if let Grant::File(file) = grant {
                files.insert(file.path.clone(), (Some(file.template), self.allows_writes()));
            }
        }
        for (path, (template, is_wanted)) in files {
            self.plan_fixed_file(path, template, is_wanted)?;
        }
        Ok(())
    }

    fn plan_fixed_file(&mut self, path: PathBuf, template: Option<&str>, is_wanted: bool) -> Result<()> {
        let before = atomic::read_text(&path).with_context(|| format!("cannot read {}", self.cx.app.show(&path)))?;
        let written = self.plan.after.fixed.remove(&path).unwrap_or_default();
        let text = match template {
            Some(template) if is_wanted || before.is_some() => {
                let granted = self.cx.app.config.options(self.harness.adapter().name()).granted();
                Some(self.cx.templates.render(template, json!({ "granted": granted }))?.into_bytes())
            }
            _ => None,
        };
        if before.as_ref().is_some_and(|before| Some(before) != text.as_ref() && !written.contains(&hash(before))) {
            self.report.note(Notice::Edited { file: path, is_wanted });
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
