//! Where each harness keeps its memory, and within what limits.
//!
//! An adapter only describes. It reads the harness's configuration and never writes.

mod about;
mod audience;
mod blocks;
mod budget;
mod carrier;
mod claude_code;
mod codex;
mod config;
mod conversations;
mod deepagents;
mod devin;
mod droid;
mod env;
mod find;
mod foreign;
mod gates;
mod gemini;
mod gitagent;
mod headless;
mod hermes;
mod kilo;
mod layout;
mod letta;
mod notes;
mod openclaw;
mod opencode;
mod pi;
mod qwen;
mod simple;
mod skills;
mod spelling;
mod transcripts;
mod variables;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};

pub use about::About;
pub use budget::{Budget, Unit};
pub use carrier::Carrier;
pub use conversations::{Conversation, Role, Said, Store, Transcript};
pub use env::Env;
pub use foreign::{is_always_loaded, is_catch_all, shape_of};
pub use headless::Headless;
pub use layout::{
    Channel, ChosenBy, Context, Copies, FileSpec, Fixed, Grant, Inline, JsonEdit, Layout, Outlet, ProjectFolder,
    ProjectTag, Root, Shape, Skills,
};
pub use memrepo_memory::shell::with_slashes;
pub use notes::{IndexKind, Links, NoteFormat, percent_decoded};
pub use simple::{Declaration, Declared};
pub use skills::shared_dir as shared_skills_dir;
pub use spelling::Spellings;
pub use variables::Variables;

/// The commands that `--allow-writes` lets an agent run.
pub const GRANTED: [&str; 4] = ["recall", "remember", "forget", "sync"];

/// Every harness, in the order in which they are reported.
pub static ADAPTERS: &[&dyn Adapter] = &[
    &claude_code::ClaudeCode,
    &codex::Codex,
    &openclaw::OpenClaw,
    &hermes::Hermes,
    &letta::Letta,
    &pi::Pi,
    &deepagents::DeepAgents,
    &gitagent::GitAgent,
    &droid::Droid,
    &simple::CURSOR,
    &devin::Devin,
    &gemini::Gemini,
    &opencode::OpenCode,
    &simple::COPILOT,
    &simple::CLINE,
    &qwen::Qwen,
    &kilo::Kilo,
];

pub fn adapter(name: &str) -> Option<&'static dyn Adapter> {
    ADAPTERS.iter().copied().find(|adapter| adapter.name() == name)
}

pub trait Adapter: Sync {
    /// The name on the command line, in the config, and of its folder of templates.
    fn name(&self) -> &'static str;

    /// The profiles or agents to serve: the one `named` after a colon, else the active or pinned
    /// ones, else the last used. None means that the harness is not on this machine.
    /// A harness that is here but has not been started yet gives a root whose layout is `waiting`.
    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>>;

    /// What is read and written in one root. Roots are remembered, so this one may come from an
    /// earlier run with other environment variables.
    fn describe(&self, root: &Root, context: &Context) -> Result<Layout>;

    /// Why the installed version would not load what we write, if its files show that.
    fn why_too_old(&self, _root: &Root, _env: &Env) -> Option<String> {
        None
    }

    /// Folders in which the harness records having worked, leaving out those that `known` explains.
    fn recorded_checkouts(&self, _root: &Root, _env: &Env, _known: &[PathBuf]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The folders that it was run in while it saved in one of `Layout::unmatched`. They may be gone.
    fn worked_in(&self, _unmatched: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// An entry's text in a form that the harness passes to its model intact, or why there is none.
    /// The form must have the same identity as the text.
    fn admit(&self, text: &str) -> Result<String, &'static str> {
        Ok(text.to_owned())
    }

    /// The same for a text in another harness's digest, which this one loads through a link or `Layout::also_loads`.
    fn admit_shared(&self, text: &str) -> Result<String, &'static str> {
        self.admit(text)
    }

    /// What an entry of one of the harness's own files says, without the harness's annotations.
    /// `None` for what is not memory: starter text, or sections that a model regenerates.
    /// The metadata key `conversation` gives the id of the conversation that it came from.
    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        Some(document.draft(block))
    }

    /// The projects that the harness has tagged an entry of its own files with.
    fn projects_of(&self, _document: &Document, _block: &Block) -> Vec<ProjectTag> {
        Vec::new()
    }

    /// What all the entries of one of the harness's own files are about, if its name tells.
    fn about_file(&self, file: &Path) -> Option<About> {
        About::of_file(file)
    }

    /// What an entry that it learned is about, by the headings that it has in the repo, where its file does not tell.
    fn about_headings(&self, headings: &[String]) -> Option<About> {
        About::of_headings(headings)
    }

    /// Whether it tells its model to save only what is about the user.
    fn lists_user_facts(&self) -> bool {
        false
    }

    /// Whether "I" in its memory is the agent, whatever follows. Elsewhere it is often the user, word for word.
    fn writes_as_itself(&self) -> bool {
        false
    }

    /// Whether the harness puts one of its own files into every prompt, so that a digest need not repeat it.
    fn loads(&self, _file: &Path) -> bool {
        true
    }

    /// Variables that are set in the shell of this harness's agent, and in no other.
    fn shell_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// Where it keeps the conversations of one root. They need not exist.
    fn conversations(&self, _root: &Root, _env: &Env) -> Vec<Store> {
        Vec::new()
    }

    /// How to run it unattended, able to write only in its working folder. `None` if that cannot be ensured.
    fn headless(&self, _root: &Root) -> Result<Option<Headless>> {
        Ok(None)
    }

    /// Whether what it learns may enter other harnesses' prompts unless the config says otherwise.
    fn is_trusted(&self) -> bool {
        true
    }
}
