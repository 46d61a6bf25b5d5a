//! A scratch home with one adapter looking at it. Paths go in and come out relative to that home.

use std::fs;
use std::path::{Path, PathBuf};

use memrepo_adapters::{Adapter, Budget, Context, Env, Layout, Root, adapter};
use memrepo_memory::format::{Document, Draft};
use memrepo_memory::project::Checkout;
use memrepo_memory::real_path;
use tempfile::TempDir;

pub struct Home {
    pub adapter: &'static dyn Adapter,
    pub env: Env,
    pub checkouts: Vec<Checkout>,
    pub served: Vec<String>,
    pub tool: &'static str,
    pub inline: bool,
    _scratch: TempDir,
}

impl Home {
    pub fn of(harness: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let home = real_path(scratch.path()).unwrap();
        Self {
            adapter: adapter(harness).unwrap(),
            env: Env { cwd: home.clone(), home, vars: [].into(), expects_harness: false },
            checkouts: Vec::new(),
            served: Vec::new(),
            tool: "memrepo",
            inline: false,
            _scratch: scratch,
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.env.home.join(relative)
    }

    pub fn mkdir(&self, relative: &str) {
        fs::create_dir_all(self.path(relative)).unwrap();
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, relative: &str, target: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(relative)).unwrap();
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.vars.insert(name.into(), value.into());
    }

    pub fn install(&mut self, program: &str) {
        self.write(&format!("bin/{program}{}", std::env::consts::EXE_SUFFIX), "");
        self.env.vars.insert("PATH".into(), self.path("bin").into());
    }

    pub fn short<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
        let short = |path: &PathBuf| path.strip_prefix(&self.env.home).unwrap().to_str().unwrap().replace('\\', "/");
        paths.into_iter().map(short).collect()
    }

    pub fn roots(&self, named: Option<&str>) -> Vec<Root> {
        self.adapter.roots(&self.env, named).unwrap()
    }

    pub fn dirs(&self, named: Option<&str>) -> Vec<String> {
        self.short(self.roots(named).iter().map(|root| &root.dir))
    }

    pub fn describe(&self, root: &Root) -> anyhow::Result<Layout> {
        let Self { env, checkouts, served, tool, inline, .. } = self;
        self.adapter.describe(root, &Context { env, checkouts, served, tool, inline: *inline, in_projects: true })
    }

    pub fn layout(&self) -> Layout {
        self.describe(&self.roots(None)[0]).unwrap()
    }

    /// What the user is told when finding or describing the harness fails.
    pub fn error(&self, named: Option<&str>) -> String {
        let layout = self.adapter.roots(&self.env, named).and_then(|roots| self.describe(&roots[0]));
        format!("{:#}", layout.unwrap_err())
    }

    pub fn outlets(&self) -> Vec<String> {
        self.short(self.layout().files.iter().filter(|file| file.outlet.is_some()).map(|file| &file.path))
    }

    /// The harness's own files, and whether we may change each.
    pub fn inlets(&self, layout: &Layout) -> Vec<(String, bool)> {
        let inlets = layout.files.iter().filter(|file| file.outlet.is_none());
        inlets.map(|file| (self.short([&file.path]).remove(0), file.writable)).collect()
    }

    pub fn skills_dir(&self) -> String {
        self.short([&self.layout().skills.unwrap().dir]).remove(0)
    }

    pub fn looks_for_skill_in(&self, relative: &str) -> bool {
        self.layout().skills.unwrap().elsewhere.contains(&self.path(relative))
    }

    pub fn drafts(&self, file: &str, text: &str) -> Vec<Draft> {
        let document = Document::parse(text).unwrap();
        document.entries().filter_map(|block| self.adapter.read(Path::new(file), &document, block)).collect()
    }

    pub fn texts(&self, file: &str, text: &str) -> Vec<String> {
        self.drafts(file, text).into_iter().map(|draft| draft.text).collect()
    }
}

/// The limits of the first file.
pub fn limits(layout: &Layout) -> &[Budget] {
    &layout.files[0].outlet.as_ref().unwrap().limits
}

#[track_caller]
pub fn assert_says(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in: {text}");
}
