//! Qwen Code. The quirks are those of 0.24.4.

mod notes;
mod projects;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::atomic;
use memrepo_memory::format::{Block, Document, Draft, Frontmatter};

use crate::config::Config;
use crate::{About, Adapter, Context, Env, FileSpec, Layout, Root, Shape, Skills, Store, conversations, find, gates};

const NAME: &str = "qwen";
const INDEX: &str = "MEMORY.md";
/// The user's instructions. Earlier versions saved there too, under the heading `SAVED`.
const USER_FILE: &str = "QWEN.md";
const SAVED: &str = "Qwen Added Memories";
/// How far into a note its frontmatter is looked for.
const HEAD_BYTES: u64 = 2048;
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

    fn conversations(&self, root: &Root, env: &Env) -> Vec<Store> {
        let settings = Config::json(&root.dir.join("settings.json"));
        let home = settings.map_or_else(|_| root.dir.clone(), |settings| memory_home(root, &settings, env));
        conversations::qwen::stores(&home.join("projects"))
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
        if atomic::text_of(&dir.join(USER_FILE)).is_some_and(|text| text.contains(SAVED)) {
            files.push(FileSpec::native(dir.join(USER_FILE), false));
        }

        let mut layout = Layout {
            skills: Some(Skills::shared(context.env, dir.join("skills"), [])),
            files,
            also_loads: vec![dir.join(USER_FILE), dir.join("AGENTS.md")],
            index_of_files: Some(memories.join(INDEX)),
            watched: vec![memories],
            // It drops `NAME=value` from a command before it matches a rule, so any rule would let `LD_PRELOAD` through.
            no_grant: Some("any rule for a command would let its agents set variables, and so run any program"),
            untouched: vec![USER_FILE, "its memory switches"],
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
        if file.ends_with(USER_FILE) && !block.headings.sections.iter().any(|section| section == SAVED) {
            return None;
        }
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

    /// A user-wide note states its type, or lies in the folder of it. Feedback there holds in every project.
    fn about_file(&self, file: &Path) -> Option<About> {
        let mut head = Vec::new();
        _ = atomic::open(file).and_then(|note| note.take(HEAD_BYTES).read_to_end(&mut head));
        let stated = Frontmatter::at_start_of(&String::from_utf8_lossy(&head)).get("type");
        let kind = stated.as_deref().unwrap_or(find::file_name(file.parent()?));
        let is_user_wide = file.ancestors().any(|folder| folder.ends_with("memories"));
        (file.ends_with(USER_FILE) || (is_user_wide && matches!(kind, "user" | "feedback"))).then_some(About::User)
    }

    /// Of its notes, only the indexes are in every prompt.
    fn loads(&self, file: &Path) -> bool {
        file.ends_with(USER_FILE)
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
