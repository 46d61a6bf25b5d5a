//! Reports in English.

use std::path::Path;

use memrepo_adapters::ChosenBy;

use crate::app::App;
use crate::app::output::{count, thousands};
use crate::plan::Changed;
use crate::report::{Cause, Clash, Notice, Packer, PromptKind, Reason, Report, Skip, Stop, Stray, Usage};

/// What follows "it" in the reason for a review item.
pub fn cause(cause: &Cause) -> String {
    match cause {
        Cause::Suspect(suspicion) => suspicion.to_string(),
        Cause::Stale => "was forgotten or corrected in the repo".into(),
        Cause::StaleEdit => "is an edit of text that was forgotten or corrected, or that another repo holds".into(),
        Cause::Rival(now) => format!("is an edit of text that now reads {now:?}, which keeping it would dispute"),
        Cause::Amends(known) => format!("differs in its brackets from {known:?}, which keeping it would update"),
        Cause::Unwound => "was collected once and is gone from the history, so it may have been forgotten".into(),
        Cause::EditedFraming => "is an edit of memrepo's own text".into(),
        Cause::Personal => {
            "is about you, and keeping it would put it in the repo that this project is routed to".into()
        }
        Cause::Apart => "names a project that is excluded, or is kept in another repo".into(),
        Cause::Forget(Some(entry)) => format!("asks to forget {entry:?}"),
        Cause::Forget(None) => "asks to forget something, and no entry says that".into(),
        Cause::Gone { .. } => "was deleted there, and is still in the repo".into(),
    }
}

pub fn reason(reason: Reason) -> &'static str {
    match reason {
        Reason::NoRoom => "no room (`memrepo recall` finds them)",
        Reason::TooLong => "documents and other long text (`memrepo recall` finds them)",
        Reason::Expired => "expired (`memrepo dream` archives them)",
        Reason::OneProjects => "what holds in one project only (`memrepo recall` finds them)",
        Reason::Incomplete => "parts of a list that cannot be given whole (`memrepo recall` finds them)",
        Reason::AgentsOwn => "one agent's own role, tasks or reference notes (`memrepo recall` finds them)",
        Reason::Deleted => "deleted there (`memrepo recall` finds them)",
        Reason::UntrustedHarness => {
            "learned by a harness that is not trusted (`trusted = true` in config.toml lets them in)"
        }
        Reason::UntrustedRepo => "from a repo that is not trusted",
        Reason::Screened => "a secret, hidden characters or an order to an agent (see `memrepo lint`)",
        Reason::Damaged => "not valid UTF-8 (see `memrepo lint`)",
        Reason::LikeOurMarkers => "could pass for memrepo's own markers",
        Reason::NotOneEntry => "would not stay one entry there",
        Reason::Garbled(why) => why,
    }
}

/// Why one entry was left out, as a clause.
pub fn reason_for_one(reason: Reason) -> &'static str {
    match reason {
        Reason::NoRoom => "there is no room",
        Reason::TooLong => "it is too long for a prompt, is part of a document, or only explains another entry",
        Reason::Expired => "its `until` has passed",
        Reason::OneProjects => "it holds in one project only",
        Reason::Incomplete => "it is part of a list that cannot be given whole",
        Reason::AgentsOwn => "it is one agent's own role, task or reference note",
        Reason::Deleted => "the harness deleted it there",
        Reason::UntrustedHarness => "it was learned by a harness that is not trusted",
        Reason::UntrustedRepo => "it is from a repo that is not trusted",
        Reason::Screened => "it holds a secret, hidden characters or an order to an agent",
        Reason::Damaged => "it is not valid UTF-8",
        Reason::LikeOurMarkers => "it could pass for memrepo's own markers",
        Reason::NotOneEntry => "it would not stay one entry there",
        Reason::Garbled(why) => why,
    }
}

pub fn skip(skip: &Skip) -> String {
    match skip {
        Skip::NotFound => "not found here: install it and start it once, then run `memrepo adapt`".into(),
        Skip::Waiting(why) | Skip::Busy(why) => why.clone(),
        Skip::Uncommitted => {
            "its memory has uncommitted changes: let the agent commit them, then run `memrepo adapt`".into()
        }
        Skip::Writing => Changed.to_string(),
    }
}

pub fn usage(Usage { used, limit }: Usage) -> String {
    format!("{} of {} {}", thousands(used), thousands(limit.amount), limit.unit.name())
}

/// Scripts depend on these words.
pub fn prompt_kind(kind: PromptKind) -> &'static str {
    match kind {
        PromptKind::Digest => "digest",
        PromptKind::Pointer => "pointer",
        PromptKind::Shared => "shared",
        PromptKind::Briefing => "briefing",
        PromptKind::Index => "index",
    }
}

/// What keeps a harness from having all that it should.
pub fn troubles(app: &App, report: &Report) -> Vec<String> {
    let warnings = report.notices.iter().filter(|each| each.is_warning()).map(|each| notice(app, each));
    report.errors.iter().cloned().chain(report.skipped.as_ref().map(skip)).chain(warnings).collect()
}

/// All that there is to know about a harness besides what it is given.
pub fn remarks(app: &App, report: &Report) -> Vec<String> {
    let notices = report.notices.iter().map(|each| notice(app, each));
    report.errors.iter().cloned().chain(report.skipped.as_ref().map(skip)).chain(notices).collect()
}

pub fn notice(app: &App, notice: &Notice) -> String {
    let show = |path| app.show(path);
    match notice {
        Notice::Quirk(text) => text.clone(),
        Notice::Excluded => "nothing is collected from it: it is excluded in config.toml".into(),
        Notice::OtherSkill(dir) => format!("its skill is the one in {}", show(dir)),
        Notice::DigestOfAnother(file) => format!("its digest is the one in {}, which it loads too", show(file)),
        Notice::Unusable { file, error } => format!("cannot use {}: {error}", show(file)),
        Notice::Unlisted { dir, what } => format!("in {}, {what}", show(dir)),
        Notice::LeadsIntoRepo(file) => {
            format!(
                "{} leads into the memory repo, so it is left alone: replace the link with a regular file",
                show(file)
            )
        }
        Notice::SharedFile { file, clash: Clash::Exposed } => format!(
            "{} is also a file that another harness shows to other people, so no entries go there: replace the link with a regular file",
            show(file)
        ),
        Notice::SharedFile { file, clash: Clash::Served } => {
            format!("{} is also another harness's file, and is served once", show(file))
        }
        Notice::Stray { dir, kind } => format!("{} is not collected, as {}", show(dir), stray(app, dir, kind)),
        Notice::TaggedEntry(what) => format!("left out {what}"),
        Notice::ProjectStopped { project, why } => {
            format!("the memory of {} is not collected: {}", show(project), stop(app, why))
        }
        Notice::DamagedEntry { file, line } => {
            format!("{}:{line} is not valid UTF-8, so it is not collected: retype that entry", show(file))
        }
        Notice::DamagedFrontmatter(file) => {
            format!("the frontmatter of {} is not valid UTF-8, so the note is not collected: retype it", show(file))
        }
        Notice::EmptyNote(file) => format!("{} is not collected: it has no text below its frontmatter", show(file)),
        Notice::UnreadableNote { file, why } => format!("{} is not collected: {why}", show(file)),
        Notice::LineBeforeNote { file, line } => {
            format!("{}:{line} is not collected: the repo does not have its note as it stands", show(file))
        }
        Notice::LineWithoutNote { file, line } => format!(
            "{}:{line} is not collected: it links to no note in that folder. To have it collected, put the link after its words",
            show(file)
        ),
        Notice::FileReset { file, entries } => reset(&show(file), &count(*entries, "entry", "entries")),
        Notice::FolderReset { dir, notes } => reset(&show(dir), &count(*notes, "note", "notes")),
        Notice::StaleInFile { file, line } => format!(
            "{}:{line} is a stale copy of something forgotten or corrected, and memrepo never writes there: have the agent remove it",
            show(file)
        ),
        Notice::StaleInNote { file, line } => format!(
            "{}:{line} is a stale copy of something forgotten or corrected, in a note that is not collected: have the agent remove it",
            show(file)
        ),
        Notice::UntrustedCorrection { note, project } => format!(
            "{note} of {project} was corrected in a repo that is not trusted, so it loses the old text without getting the new: `memrepo recall` has that, and `trusted = true` for that repo lets it in"
        ),
        Notice::IndexTooLong(file) => {
            format!("{} is past its limit, so its end is not loaded: ask the agent to shorten it", show(file))
        }
        Notice::NoRoomForDigest(file) => {
            format!("{} has no room for memory within the harness's limit: shorten it", show(file))
        }
        Notice::NoRoomForPointer => {
            "there is no room even for a pointer to the repo, so only the skill tells the agent of it".into()
        }
        Notice::Full { file, usage: full } => format!(
            "{} is full of its own entries ({}). The repo has them, so to make room ask the agent to remove some, or raise its limit",
            show(file),
            usage(*full)
        ),
        Notice::BlockEdited(file) => format!(
            "memrepo's block in {} was edited, so it is no longer kept up to date: save what was added with `memrepo remember`, delete the block, and run `memrepo adapt`",
            show(file)
        ),
        Notice::BesideBriefing { file, project } => format!(
            "{} has text beside the briefing, which is not collected: run `memrepo import {} --project` in {}, and take that text out",
            show(file),
            app.quote(file),
            show(project)
        ),
        Notice::BriefingWouldLeave { file, with: Packer::Npm } => format!(
            "it gets no briefing in {}, which `npm pack` would ship: add the file's name to the ignore file beside it",
            show(file)
        ),
        Notice::BriefingWouldLeave { file, with: Packer::Docker } => format!(
            "it gets no briefing in {}, which a Docker build would copy: add its folder to the project's .dockerignore",
            show(file)
        ),
        Notice::CollectOnly(None) => {
            "it is only collected from, and is given nothing: `collect_only` in config.toml".into()
        }
        Notice::CollectOnly(Some(setting)) => format!(
            "it is only collected from, since other people can talk to it ({setting}). To give it your memory all the same, set `collect_only = false` for it in config.toml"
        ),
        Notice::DigestWithheld(reader) => {
            format!("it gets no digest, since {reader} would load that file too, and is only collected from")
        }
        Notice::SecretStays(file) => format!(
            "{} is not collected, and its name or frontmatter still holds a secret: edit that out by hand",
            show(file)
        ),
        Notice::NoBriefing(project) => format!(
            "it gets no briefing in {}, where the file for that is somebody else's or Git would not ignore it. `memrepo recall` prints it there",
            show(project)
        ),
        Notice::BriefingWouldHide(what) => format!("it gets no briefings, since one would hide {what}"),
        Notice::BriefingCondition(when) => format!("it loads a briefing only {when}"),
        Notice::EditedNote(file) => format!(
            "{} is generated, and has been edited, so it is no longer kept up to date: save what was added with `memrepo remember --project`, then delete the file",
            show(file)
        ),
        Notice::Edited { file, is_wanted } => {
            let advice = if *is_wanted { "" } else { ": delete it if you no longer want it" };
            format!("{} is not as memrepo wrote it, so it is left alone{advice}", show(file))
        }
    }
}

fn reset(place: &str, lost: &str) -> String {
    format!("{place} was reset. The repo still has its {lost}: `memrepo adapt` refills it")
}

fn stop(app: &App, why: &Stop) -> String {
    match why {
        Stop::Excluded => {
            "it is excluded in config.toml, or shares its notes with a work tree or subfolder that is".into()
        }
        Stop::Mixed { dir, pattern } => format!(
            "some of the notes in {} may have been written in {pattern}, which config.toml keeps apart. Take those out, then run `memrepo install --allow-folder {}`",
            app.show(dir),
            app.quote(dir)
        ),
        Stop::NeedsConsent { dir, chosen_by } => format!(
            "{} puts it in {}. If all the Markdown there is memory, run `memrepo install --allow-folder {}`",
            if *chosen_by == ChosenBy::Project { "a file of that project" } else { "a setting or link" },
            app.show(dir),
            app.quote(dir)
        ),
        Stop::ChangedHands { dir, key, index } => {
            let if_renamed = match index {
                Some(index) => format!("put `project: {key}` in {} and run `memrepo commit`", app.show(index)),
                None => "do the same, and then put them back".to_owned(),
            };
            format!(
                "its notes were written while another remote was checked out there. Move them out of {} and run `memrepo sync` or, if the remote was only renamed, {if_renamed}",
                app.show(dir)
            )
        }
        Stop::LeadsIntoRepo => "it leads into the memory repo".into(),
        Stop::RepoUnusable => "the repo that it is routed to cannot be used just now".into(),
    }
}

fn stray(app: &App, dir: &Path, kind: &Stray) -> String {
    let import = format!("memrepo import {}", app.quote(dir));
    match kind {
        Stray::Unknown => format!(
            "it matches no one project here: run `{import} --project` in its project's checkout, or `{import}` if it has none"
        ),
        Stray::Shared => format!("several projects save in it: `{import}` brings in what it holds now"),
        Stray::Inside(root) => {
            format!("it is among a project's own files: `cd {} && {import} --project` brings it in", app.quote(root))
        }
    }
}
