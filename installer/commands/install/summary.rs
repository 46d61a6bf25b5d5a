//! The plan that `install` shows before it asks.

use anyhow::{Result, bail};
use memrepo_adapters::{ChosenBy, Grant, IndexKind, JsonEdit, Shape};
use memrepo_memory::repo::Found;

use crate::app::output::count;
use crate::app::{App, resolved};
use crate::native::Harness;
use crate::plan::skills;
use crate::session::Session;
use crate::session::report::words;

/// Prints what will be written, read and left alone. Returns what could be excluded, in the order shown.
pub fn summarise(session: &Session, found: Found, from: Option<&str>) -> Vec<String> {
    let app = &*session.app;
    let repo = match (from, found) {
        (Some(url), _) => format!("fetch from {url}"),
        (None, Found::Nothing) => "create".to_owned(),
        (None, _) => "adopt".to_owned(),
    };
    let mut lines = vec![format!("Memory repo: {} ({repo})", app.show(&app.repo))];
    lines.extend(session.tool.copy.iter().filter(|_| session.tool.source.is_some()).map(|copy| {
        format!("This program is not on PATH, so it is copied to {} for agents to run.", app.show(&copy.path))
    }));
    let (mut sources, mut listed) = (Vec::new(), Vec::new());
    for harness in session.harnesses.iter().filter(|harness| harness.is_selected()) {
        let report = &harness.report;
        let troubles = report.skipped.iter().map(words::skip).chain(report.errors.iter().cloned());
        lines.push([report.label.clone()].into_iter().chain(troubles).collect::<Vec<_>>().join(": "));
        let parts = [
            ("writes", if harness.may_be_given { writes(app, harness) } else { vec!["nothing".to_owned()] }),
            ("reads", reads(app, harness)),
            ("leaves", harness.layout.untouched.iter().map(|what| (*what).to_owned()).collect()),
        ];
        lines.extend(
            parts
                .iter()
                .filter(|(_, what)| !what.is_empty())
                .map(|(verb, what)| format!("  {verb:7}{}", what.join(", "))),
        );
        for (project, number) in &harness.report.collected {
            sources.push(project.clone().unwrap_or_else(|| harness.report.label.clone()));
            listed.push(format!(
                "  {}. {}, {}: {}",
                sources.len(),
                harness.report.label,
                project.as_deref().unwrap_or("user-wide"),
                count(*number, "entry", "entries")
            ));
        }
    }
    if session.harnesses.iter().all(|harness| harness.layout.skills.is_none()) {
        lines.push(format!("Writes the skill to {}", app.show(&skills::shared_dir(app))));
    }
    if !listed.is_empty() {
        let unless = if from.is_some() { ", unless your other machines exclude it" } else { "" };
        lines.push(format!("To collect into the repo{unless} (`--exclude` leaves any out):"));
        lines.extend(listed);
    }
    if app.config.shares_project_notes() && session.reports().any(|report| report.collected.keys().any(Option::is_some))
    {
        lines.push("Notes about you and how you like to work, and each project's topics, are told in every project. `share_project_notes = false` in config.toml turns that off.".to_owned());
    }
    lines.push("Nothing will run by itself: no hook, service or shell start-up line is added. Nothing is pushed until you authorize a remote.\n".to_owned());
    if app.out.json {
        app.out.note(lines.join("\n"))
    } else {
        app.out.say(lines.join("\n"))
    }
    sources
}

fn writes(app: &App, harness: &Harness) -> Vec<String> {
    let layout = &harness.layout;
    let outlets = layout.files.iter().filter(|spec| spec.outlet.is_some()).map(|spec| match spec.shape {
        Shape::Block { .. } => format!("a marked block in {}", app.show(&spec.path)),
        Shape::List { .. } => format!("entries in {}", app.show(&spec.path)),
        _ => app.show(&spec.path),
    });
    let mut all: Vec<String> = outlets.collect();
    all.extend(layout.copies.iter().map(|copies| format!("copies in {}", app.show(&copies.dir))));
    if layout.projects.iter().any(|folder| folder.format.index_kind() != IndexKind::ReadOnly) {
        all.push("each project's notes in its memory folder".to_owned());
    }
    all.extend(
        layout
            .skills
            .iter()
            .filter(|skills| skills::other_source(skills).is_none())
            .map(|skills| format!("the skill in {}", app.show(&skills.dir))),
    );
    let options = app.config.options(harness.adapter().name());
    if let Some(inline) = &layout.inline
        && options.inline
    {
        all.insert(0, format!("a marked block in {}", app.show(&inline.path)));
    }
    if let Some(channel) = &layout.briefing
        && options.in_projects
    {
        all.push(format!("a briefing in each project's {}, which Git does not see", channel.names[0]));
    }
    all.extend(layout.settings.iter().map(|edit| format!("`{}` in {}", edit.keys.join("."), app.show(&edit.path))));
    if options.allow_writes {
        all.extend(layout.grants.iter().map(|grant| match grant {
            Grant::File(memrepo_adapters::Fixed { path, .. }) | Grant::Json(JsonEdit { path, .. }) => {
                format!("permission to run {} in {}", memrepo_adapters::GRANTED.join(", "), app.show(path))
            }
        }));
    }
    all.dedup();
    all
}

fn reads(app: &App, harness: &Harness) -> Vec<String> {
    let own = harness
        .layout
        .files
        .iter()
        .filter(|spec| matches!(spec.shape, Shape::Markdown | Shape::List { .. }))
        .map(|spec| &spec.path);
    let (usual, moved): (Vec<_>, Vec<_>) =
        harness.layout.projects.iter().partition(|folder| folder.chosen_by == ChosenBy::Harness);
    let folders = usual.iter().map(|folder| &folder.dir).filter(|dir| dir.exists());
    let mut all: Vec<String> = own.chain(folders).map(|path| app.show(path)).collect();
    if all.len() > 4 {
        let more = all.split_off(3).len();
        all.push(format!("and {more} more"));
    }
    for folder in moved.iter().filter(|folder| app.allows_folder(&folder.dir)) {
        all.insert(0, format!("all the Markdown in {}", app.show(&resolved(&folder.dir))));
    }
    all
}

pub fn choose_exclusions(app: &mut App, sources: &[String]) -> Result<()> {
    let asks = !(sources.is_empty() || app.yes || app.dry_run);
    let answer =
        asks.then(|| app.out.ask("Numbers to leave out, or Enter to collect all: ")).flatten().unwrap_or_default();
    for word in answer.split([' ', ',']).filter(|word| !word.is_empty()) {
        match word.parse::<usize>().ok().and_then(|number| sources.get(number.checked_sub(1)?)) {
            Some(source) => app.config.exclude.push(source.clone()),
            None => bail!("nothing was changed, since {word:?} is not a number from 1 to {}", sources.len()),
        }
    }
    Ok(())
}
