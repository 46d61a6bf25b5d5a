//! GitAgent. The quirks are those of 1.5.2.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Block, Document, Draft};
use memrepo_memory::real_path;

use crate::config::{self, Config};
use crate::{Adapter, Context, Env, FileSpec, Layout, Root, Shape, Skills, find, skills};

const MANIFEST: &str = "agent.yaml";

pub struct GitAgent;

impl Adapter for GitAgent {
    fn name(&self) -> &'static str {
        "gitagent"
    }

    /// An agent is any folder, and its repository may be shared, so it is served only as `gitagent:PATH`.
    fn roots(&self, env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
        let Some(dir) = named.map(|path| env.expand(path)) else { return Ok(Vec::new()) };
        let name = env.abbreviate(&dir);
        if !dir.join(MANIFEST).is_file() {
            bail!("{name} has no {MANIFEST}: name an agent's folder, as in `--harness gitagent:~/assistant`");
        }
        Ok(vec![Root { name: Some(name), ..Root::at(dir) }])
    }

    /// 1.5.2 gives its memory file to the model only when the model asks for it.
    fn loads(&self, _: &Path) -> bool {
        false
    }

    fn describe(&self, root: &Root, context: &Context) -> Result<Layout> {
        let dir = &root.dir;
        let manifest = Config::yaml(&dir.join(MANIFEST))?;
        // `memory/MEMORY.md` would not do: the command line only names it, and each save replaces it whole.
        let block =
            FileSpec::digest(dir.join("AGENTS.md"), Shape::Block { at_top: false }, "gitagent/digest", Vec::new());
        let mut files = vec![block, FileSpec::native(working_layer(dir)?, true)];
        // A save that passes `max_lines` moves the top of the file here, perhaps before we have seen it.
        files.extend(find::markdown(&dir.join("memory/archive")).into_iter().map(|file| FileSpec::native(file, false)));
        if let Some(file) = files.iter().find(|file| leads_out(dir, &file.path)) {
            let path = context.env.abbreviate(&file.path);
            bail!("a link leads {path} outside the agent's folder, which may be shared: replace the link with a copy");
        }

        let shown = context.env.abbreviate(dir);
        let mut notes =
            vec![format!("GitAgent commits all of {shown} when it starts: whoever shares it gets the digest")];
        let listed = config::list(manifest.get(&["skills"]));
        if !listed.is_empty() && !listed.iter().any(|skill| skill == skills::NAME) {
            notes.push(format!("`skills` in its {MANIFEST} hides our skill: add `{}` to that list", skills::NAME));
        }
        Ok(Layout {
            block_is_in_agents_file: true,
            // It reads no folder of skills but the agent's own.
            skills: Some(Skills::new(dir.join("skills"), [])),
            files,
            untouched: vec![MANIFEST, "SOUL.md", "its Git history"],
            notes,
            ..Layout::default()
        })
    }

    fn read(&self, _file: &Path, document: &Document, block: &Block) -> Option<Draft> {
        let is_archive_stamp = block.text.starts_with("_Archived: ") && block.text.ends_with("Z_");
        (!is_archive_stamp).then(|| document.draft(block))
    }
}

/// The one file that the `memory` tool uses: that of the layer named `working`, else of the first.
fn working_layer(dir: &Path) -> Result<PathBuf> {
    let memory = dir.join("memory");
    let config = Config::yaml(&memory.join("memory.yaml"))?;
    let layers = config::list(config.get(&["layers"]));
    let layer = layers.iter().find(|layer| layer["name"] == "working").or(layers.first());
    let Some(written) = layer.and_then(|layer| config::text(&layer["path"])) else {
        return Ok(memory.join("MEMORY.md"));
    };
    // The folder may be a stranger's clone, which must not choose other files of the user's for us to read.
    let path = RepoPath::new(written.trim_start_matches("./"))
        .map_err(|_| config.broken("the working layer's `path` must be a file inside the agent's folder"))?;
    // The program starts from the agent's folder, but published agents also write paths from `memory/`.
    let (usual, other) = (path.to_path(dir), path.to_path(&memory));
    Ok(if !usual.exists() && other.is_file() { other } else { usual })
}

/// Links in a clone are its author's choice, unlike those in the user's home.
fn leads_out(dir: &Path, file: &Path) -> bool {
    let nearest = file.ancestors().find(|path| path.symlink_metadata().is_ok()).and_then(real_path);
    !nearest.zip(real_path(dir)).is_some_and(|(real, dir)| real.starts_with(dir))
}
