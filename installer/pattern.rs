//! The patterns that exclude projects or route them to a repo.

use anyhow::{Context, Result, bail};
use memrepo_memory::project::Checkout;
use memrepo_memory::remote_url::RemoteUrl;
use wildmatch::WildMatch;

use crate::app::{App, resolved};

/// Whether a pattern covers a checkout. One that starts like a path is held against its folder, and
/// any against its remote. `*` stands for anything, and a pattern covers all that lies below it.
pub fn covers(app: &App, pattern: &str, checkout: &Checkout) -> bool {
    let matches = |pattern: &str, text: &str| {
        let (pattern, text) = (pattern.replace('\\', "/"), text.replace('\\', "/"));
        let pattern = pattern.trim_end_matches('/');
        [pattern.to_owned(), format!("{pattern}/*")]
            .iter()
            .any(|form| WildMatch::new_case_insensitive(form).matches(&text))
    };
    let is_path = pattern.starts_with('~') || std::path::Path::new(pattern).is_absolute();
    let by_folder =
        is_path && matches(&app.configured_path(pattern).to_string_lossy(), &checkout.root.to_string_lossy());
    by_folder || checkout.remote.as_ref().is_some_and(|remote| matches(&RemoteUrl::parse(pattern).normalised(), remote))
}

pub fn is_excluded(app: &App, checkout: &Checkout) -> bool {
    let is_covered = |checkout: &Checkout| app.config.exclude.iter().any(|pattern| covers(app, pattern, checkout));
    let by_any_remote = || {
        checkout.remotes().into_iter().any(|remote| is_covered(&Checkout { remote: Some(remote), ..checkout.clone() }))
    };
    !app.config.exclude.is_empty() && (is_covered(checkout) || by_any_remote())
}

/// Refuses an exclusion that could never match, since the user would believe it to be at work.
pub fn check_exclusion(what: &str) -> Result<()> {
    if !what.contains(['/', '\\', '*', '.', '~']) && crate::engine::Selector::parse(what).is_err() {
        bail!(
            "{what:?} would exclude nothing: give a harness's name, a remote such as `example.com/{what}` or `*/{what}`, or a path such as `~/{what}`"
        );
    }
    Ok(())
}

/// The name of the repo that a project's memory is routed to, if not the user's own.
pub fn route<'a>(app: &'a App, checkout: &Checkout) -> Option<&'a str> {
    let mut routed =
        app.other_repos().filter(|(_, _, other)| other.projects.iter().any(|pattern| covers(app, pattern, checkout)));
    routed.next().map(|(name, ..)| name.as_str())
}

/// The project that `--project` means, and the repo that its memory goes to: `to`, else the one it is routed to.
pub fn project_here(app: &App, to: Option<String>) -> Result<(Checkout, Option<String>)> {
    let checkout = app.checkout().filter(|checkout| checkout.is_git || checkout.root != resolved(&app.env.home));
    let checkout = checkout
        .context("this folder is no code project: run it in the project's checkout, or leave out `--project`")?;
    let to = to.or_else(|| route(app, &checkout).map(str::to_owned));
    if to.is_none() && is_excluded(app, &checkout) {
        bail!(
            "{} is excluded from your own repo in config.toml: route it to another repo, or remove the exclusion",
            app.show(&checkout.root)
        );
    }
    Ok((checkout, to))
}
