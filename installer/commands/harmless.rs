//! Clearing a false alarm of the secret gate. It is a command of its own so that no `--allow-writes` grant covers it.

use std::io::Read;

use anyhow::{Context, Result, bail};
use memrepo_memory::screen::secrets;
use serde_json::json;

use super::Outcome;
use crate::app::App;
use crate::app::output::count;

/// Clear a false alarm of the secret check. The value may then be committed, pushed and sent to models
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  memrepo harmless ops/printer.md:12\n  memrepo harmless 'The demo password is demo2031x'"
)]
pub struct Args {
    /// FILE:LINE as a message named it, or the text that was refused. `-` reads standard input
    #[arg(value_name = "FILE:LINE|TEXT", allow_hyphen_values = true)]
    what: String,
}

impl Args {
    pub fn run(self, app: &mut App) -> Result<Outcome> {
        let values = self.values(app)?;
        let cleared = count(values.len(), "value", "values");
        app.out.emit(json!({ "cleared": values.len() }));
        if app.dry_run {
            app.out.say(format!("Would clear {cleared}. This was a dry run: nothing was changed."));
            return Ok(Outcome::Done);
        }
        app.config.harmless.extend(values);
        app.save_config()?;
        let config = app.show(&app.config_dir.join(crate::app::config::FILE));
        app.out.say(format!("Cleared {cleared} on this machine. Run the refused command again, or `memrepo sync`."));
        app.out.say(format!("To take that back, edit `harmless` in {config}."));
        Ok(Outcome::Done)
    }

    fn values(&self, app: &App) -> Result<Vec<String>> {
        let mut text = self.what.clone();
        let mut first_line = None;
        if text == "-" {
            text.clear();
            std::io::stdin().read_to_string(&mut text).context("cannot read standard input")?;
        } else if let Some((file, line)) = place(app, &self.what) {
            let bytes =
                memrepo_memory::atomic::read(&file).and_then(|bytes| bytes.ok_or(std::io::ErrorKind::NotFound.into()));
            let bytes = bytes.with_context(|| format!("cannot read {}", app.show(&file)))?;
            text = String::from_utf8_lossy(&bytes).into_owned();
            first_line = Some(line);
        }
        let mut found = secrets(&text);
        if let Some(line) = first_line {
            let last = end_of_entry(&text, line);
            found.retain(|secret| (line..=last).contains(&secret.line));
            // One word from the user clears one line. Another line may hold a real secret.
            let first = found.first().map(|secret| secret.line);
            found.retain(|secret| Some(secret.line) == first);
        }
        if found.is_empty() {
            bail!(
                "nothing there is taken for a secret: give FILE:LINE as the message named it, or the refused line with its label"
            );
        }
        let mut values: Vec<String> = found.iter().map(|secret| text[secret.range.clone()].to_owned()).collect();
        values.sort();
        values.dedup();
        Ok(values)
    }
}

/// The file and line that an argument names. Messages give paths from the repo's root, or from `~`.
fn place(app: &App, argument: &str) -> Option<(std::path::PathBuf, usize)> {
    let (name, line) = argument.rsplit_once(':')?;
    let line = line.parse().ok()?;
    let mut files = vec![app.repo.join(name), app.env.expand(name)];
    files.extend(app.other_repos().map(|(_, root, _)| root.join(name)));
    Some((files.into_iter().find(|file| file.is_file())?, line))
}

/// `review` names an entry by its first line, and the value may be further down. This is the entry's last line.
fn end_of_entry(text: &str, line: usize) -> usize {
    let document = memrepo_memory::format::Document::parse(text).unwrap_or_default();
    let next = document.blocks().iter().map(|block| block.line).find(|start| *start > line);
    // In Hermes's list, a line with only `§` ends an entry.
    let separator = text.lines().skip(line).position(|line| line.trim() == "§").map(|at| line + at + 1);
    next.into_iter().chain(separator).min().map_or(usize::MAX, |next| next - 1)
}
