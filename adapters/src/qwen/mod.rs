//! Qwen Code. The quirks are those of 0.24.4.

mod notes;
mod projects;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};

use crate::config::Config;
use crate::{
    About, Adapter, Context, Env, FileSpec, Grant, JsonEdit, Layout, Root, Shape, Skills, Spellings, find, gates,
};

const NAME: &str = "qwen";
const INDEX: &str = "MEMORY.md";
/// The key of [`Root::paths`] for the folder that holds its memory, where a variable has moved that.
const MEMORY: &str = "memory";

pub struct Qwen;

impl Adapter for Qwen {
    fn name(&self) -> &'static str {
        NAME
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let mut root = Root::at(env.path("QWEN_HOME").unwrap_or_else(|| env.home.join(".qwen")));
        if let Some(dir) = env.path("QWEN_CODE_MEMORY_BASE_DIR").or_else(|| env.path("QWEN_RUNTIME_DIR")) {
            root = root.with(MEMORY, dir);
        }
        find::sole_root(env, named, NAME, "qwen", root)
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let dir = &root.dir;
        let settings = Config::json(&dir.join("settings.json"))?;
        let memory_home = memory_home(root, &settings, context.env);
        let memories = memory_home.join("memories");
        // A rule imports nothing, and needs no edit to a file of the user's.
        let mut files = vec![FileSpec::digest(dir.join("rules/memrepo.md"), Shape::Owned, "qwen/digest", Vec::new())];
        // The index is made from the notes, and says nothing more.
        let notes = find::markdown(&memories).into_iter().filter(|note| *note != memories.join(INDEX));
        files.extend(notes.map(|note| FileSpec::native(note, true)));

        let tool = Spellings::of(context.tool, &context.env.home).tool;
        // With `Bash(…)`, which it also accepts, a headless run has no shell.
        let rules = context.granted.iter().map(|command| format!("run_shell_command({tool} {command} *)")).collect();
        let mut layout = Layout {
            skills: Some(Skills::shared(context.env, dir.join("skills"), [])),
            files,
            also_loads: vec![dir.join("QWEN.md"), dir.join("AGENTS.md")],
            index_of_files: Some(memories.join(INDEX)),
            watched: vec![memories],
            grants: vec![Grant::Json(JsonEdit::list(settings.path, &["permissions", "allow"], rules))],
            untouched: vec!["QWEN.md", "its memory switches"],
            ..Layout::default()
        };
        projects::describe(&memory_home.join("projects"), context, &mut layout);
        Ok(layout)
    }

    fn recorded_checkouts(&self, root: &Root, env: &Env, known: &[PathBuf]) -> Vec<PathBuf> {
        let Ok(settings) = Config::json(&root.dir.join("settings.json")) else { return Vec::new() };
        projects::recorded(&memory_home(root, &settings, env).join("projects"), known)
    }

    fn worked_in(&self, unmatched: &Path) -> Vec<PathBuf> {
        projects::trees_of(unmatched).into_iter().collect()
    }

    /// It ends an index that it has had to cut with a warning.
    fn read(&self, file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        let is_warning = file.ends_with(INDEX) && block.text.contains("WARNING: MEMORY.md is too large");
        (!is_warning).then(|| document.draft(block))
    }

    /// Comments go even from code, and one left open would take every entry down to our checksum with it.
    fn admit(&self, text: &str) -> Result<String, &'static str> {
        if text.contains("<!--") { Err("Qwen Code would cut out its HTML comment") } else { Ok(text.to_owned()) }
    }

    fn admit_shared(&self, text: &str) -> Result<String, &'static str> {
        Ok(gates::escape_imports(text))
    }

    /// A user-wide note lies in the folder of its type. Feedback there holds in every project.
    fn about_file(&self, file: &Path) -> Option<About> {
        let folder = file.parent()?;
        (folder.ends_with("memories/user") || folder.ends_with("memories/feedback")).then_some(About::User)
    }

    /// Only the indexes are in every prompt.
    fn loads(&self, _: &Path) -> bool {
        false
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["QWEN_CODE"]
    }
}

/// The folder that holds `memories/` and `projects/`.
fn memory_home(root: &Root, settings: &Config, env: &Env) -> PathBuf {
    // A relative setting starts at whatever folder it is run in.
    let set = settings.text(&["advanced", "runtimeOutputDir"]).map(|dir| env.expand_home(dir));
    root.paths.get(MEMORY).cloned().or(set.filter(|dir| dir.is_absolute())).unwrap_or_else(|| root.dir.clone())
}
