//! Files of ours that hold no memory. One that somebody has edited is left as it is.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use memrepo_adapters::{Grant, Site};
use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use serde_json::json;

use super::{Context, Plan, Report, Write};

pub fn plan(
    site: &Site,
    is_served: bool,
    allow_writes: bool,
    cx: &Context,
    plan: &mut Plan,
    report: &mut Report,
) -> Result<()> {
    let granted = site
        .grants
        .iter()
        .filter_map(|grant| if let Grant::File(file) = grant { Some((file, allow_writes)) } else { None });
    let mut files: BTreeMap<_, _> = plan.after.fixed.keys().map(|path| (path.clone(), (None, false))).collect();
    files.extend(
        site.fixed
            .iter()
            .map(|file| (file, is_served))
            .chain(granted)
            .map(|(file, is_wanted)| (file.path.clone(), (Some(file.template), is_wanted))),
    );
    for (path, (template, is_wanted)) in files {
        let before = atomic::read_text(&path).with_context(|| format!("cannot read {}", cx.app.show(&path)))?;
        let written = plan.after.fixed.remove(&path).unwrap_or_default();
        let text = template
            .filter(|_| is_wanted || before.is_some())
            .map(|template| cx.templates.render(template, json!({})))
            .transpose()?
            .map(String::into_bytes);
        if before.as_ref().is_some_and(|before| Some(before) != text.as_ref() && !written.contains(&hash(before))) {
            report.note(format!(
                "{} is not as memrepo wrote it, so it is left alone{}",
                cx.app.show(&path),
                if is_wanted { "" } else { ": delete it if you no longer want it" }
            ));
            continue;
        }
        let after = text.filter(|_| is_wanted);
        if let Some(after) = &after {
            plan.after.fixed.insert(path.clone(), vec![hash(after)]);
            plan.intent
                .fixed
                .insert(path.clone(), [before.as_deref(), Some(after)].into_iter().flatten().map(hash).collect());
        }
        plan.write(Write::new(path, before, after));
    }
    Ok(())
}
