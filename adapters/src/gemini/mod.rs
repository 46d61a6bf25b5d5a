//! Gemini CLI. The quirks are those of 0.72.0.

mod notes;
pub(crate) mod projects;

use std::path::{Path, PathBuf};

use anyhow::Result;
use memrepo_memory::format::{Block, Document, Draft};
use memrepo_memory::real_path;
use memrepo_memory::shell;

use crate::config::{self, Config};
use crate::{
    About, Adapter, Context, Env, FileSpec, Fixed, Grant, Layout, Root, Shape, Skills, Store, codex, conversations,
    find, gates,
};

const NAME: &str = "gemini";
const USER_FILE: &str = "GEMINI.md";

pub struct Gemini;

impl Adapter for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        // The variable stands in for the home, not for `.gemini`.
        let home = env.path("GEMINI_CLI_HOME").unwrap_or_else(|| env.home.clone());
        find::sole_root(env, named, NAME, "gemini", Root::at(home.join(".gemini")))
    }

    fn conversations(&self, root: &Root, _env: &Env) -> Vec<Store> {
        conversations::gemini::stores(&root.dir)
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let dir = &root.dir;
        let env = &Env { home: dir.parent().unwrap_or(dir).to_owned(), ..context.env.clone() };
        let settings = Config::json(&dir.join("settings.json"))?;
        let named: Vec<&str> =
            config::list(settings.get(&["context", "fileName"])).iter().filter_map(config::text).collect();
        let mut layout = Layout {
            skills: Some(Skills::shared(env, dir.join("skills"), [])),
            also_loads: named.iter().chain([&USER_FILE]).map(|name| dir.join(name)).collect(),
            grants: vec![Grant::File(Fixed { path: dir.join("policies/memrepo.toml"), template: "gemini/policy" })],
            untouched: vec!["its settings"],
            ..Layout::default()
        };
        let file = dir.join(USER_FILE);
        if is_shared_with_others(&file, context.env) {
            // A block there would reach Claude Code beside its own digest. An extension loads with no install command.
            let extension = dir.join("extensions/memrepo");
            layout.fixed.push(Fixed { path: extension.join("gemini-extension.json"), template: "gemini/extension" });
            layout.files.push(FileSpec::digest(
                extension.join("memrepo.md"),
                Shape::Owned,
                "gemini/digest",
                Vec::new(),
            ));
        } else {
            // The model saves into the same file, and an edit that it anchors on one of our bullets lands in our block.
            layout.files.push(FileSpec::digest(
                file.clone(),
                Shape::Block { at_top: false },
                "gemini/digest",
                Vec::new(),
            ));
        }
        // It tells its model to save in the first file that the setting names. `GEMINI.md` loads all the same.
        let renamed = named.first().filter(|name| **name != USER_FILE && find::is_folder_name(name));
        for file in [file].into_iter().chain(renamed.map(|name| dir.join(name))) {
            if is_shared_with_others(&file, context.env) {
                let shown = context.env.abbreviate(&file);
                layout.notes.push(format!(
                    "{shown} is other agents' instructions too, so what Gemini saves there is not collected: `memrepo import {}` takes it in",
                    shell::path(&shown)
                ));
            } else {
                layout.masters.push(file.clone());
                layout.files.push(FileSpec::native(file, true));
            }
        }
        projects::describe(dir, context, &mut layout);
        Ok(layout)
    }

    fn recorded_checkouts(&self, root: &Root, _: &Env, _: &[PathBuf]) -> Vec<PathBuf> {
        projects::starts(&root.dir).into_values().collect()
    }

    fn worked_in(&self, unmatched: &Path) -> Vec<PathBuf> {
        Vec::from_iter(projects::start_of(unmatched))
    }

    fn admit(&self, text: &str) -> Result<String, &'static str> {
        Ok(gates::escape_imports(text))
    }

    /// A line such as `@./style.md` loads another file, and says nothing itself.
    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        let is_import = block.text.split_whitespace().all(|word| word.starts_with('@'));
        (!is_import).then(|| document.draft(block))
    }

    /// Each entry under this heading was saved by itself, at the user's word.
    fn about_headings(&self, headings: &[String]) -> Option<About> {
        let is_saved = headings.last().is_some_and(|heading| heading == "Gemini Added Memories");
        if is_saved { Some(About::User) } else { About::of_headings(headings) }
    }

    fn lists_user_facts(&self) -> bool {
        true
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["GEMINI_CLI"]
    }
}

/// Whether a link, in either direction, makes the file one with another agent's instructions.
fn is_shared_with_others(file: &Path, env: &Env) -> bool {
    let Some(real) = real_path(file) else { return false };
    let claude = env.path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home.join(".claude"));
    let others = [claude.join("CLAUDE.md"), codex::home(env).join("AGENTS.md")];
    (file.is_symlink() && matches!(find::file_name(&real), "AGENTS.md" | "CLAUDE.md"))
        || others.iter().any(|other| real_path(other).as_ref() == Some(&real))
}
