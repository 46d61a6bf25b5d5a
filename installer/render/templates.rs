//! The Handlebars templates: embedded, and overridden by files in the user's config folder.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use handlebars::{Handlebars, Template};
use include_dir::{Dir, File, include_dir};
use memrepo_adapters::Spellings;
use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use serde_json::{Value, json};

use crate::app::App;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

pub struct Templates {
    overrides: PathBuf,
    /// What every template can use.
    common: Value,
    /// Templates are compiled on first use, with a hash of the text of all those loaded for each.
    loaded: RefCell<(Handlebars<'static>, Vec<(String, u64)>)>,
    ahead: RefCell<Ahead>,
}

/// The embedded templates, compiled on another thread while the harnesses are read. That is an eighth of a command's work.
pub struct Ahead {
    thread: Option<JoinHandle<HashMap<&'static [u8], Template>>>,
    by_text: HashMap<&'static [u8], Template>,
}

impl Ahead {
    /// A sandbox may refuse threads. Each template is then compiled when it is needed.
    pub fn start<'a>(harnesses: impl Iterator<Item = &'a str>) -> Self {
        let folders = harnesses.flat_map(|harness| [harness, "shared"]).filter_map(|name| EMBEDDED.get_dir(name));
        let texts: BTreeSet<_> = folders.flat_map(Dir::files).map(File::contents).collect();
        let is_wanted = !texts.is_empty();
        let work = move || texts.into_iter().filter_map(|text| Some((text, compile(text).ok()?))).collect();
        Self { thread: is_wanted.then(|| thread::Builder::new().spawn(work).ok()).flatten(), by_text: HashMap::new() }
    }

    fn get(&mut self, text: &[u8]) -> Option<Template> {
        self.by_text.extend(self.thread.take().and_then(|thread| thread.join().ok()).unwrap_or_default());
        self.by_text.get(text).cloned()
    }
}

fn compile(bytes: &[u8]) -> Result<Template> {
    Ok(Template::compile(&str::from_utf8(bytes)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))?)
}

impl Templates {
    pub fn new(app: &App, tool: &Spellings, ahead: Ahead) -> Self {
        let mut registry = Handlebars::new();
        registry.set_strict_mode(true);
        registry.register_escape_fn(handlebars::no_escape);
        let mut common = json!(tool);
        common["repo"] = memrepo_adapters::with_slashes(&app.repo).into();
        common["conversations"] = app.config.conversations.into();
        Self {
            overrides: app.config_dir.join("templates"),
            common,
            loaded: RefCell::new((registry, Vec::new())),
            ahead: ahead.into(),
        }
    }

    /// Values are inserted as they are and never read as templates.
    pub fn render(&self, name: &str, mut values: Value) -> Result<String> {
        self.load(name)?;
        if let (Some(values), Some(common)) = (values.as_object_mut(), self.common.as_object()) {
            values.extend(common.clone());
        }
        self.loaded.borrow().0.render(name, &values).with_context(|| self.broken(name))
    }

    /// A value that changes when rendering the same values might give other text.
    pub fn version(&self, name: &str) -> Result<u64> {
        Ok(self.load(name)? ^ hash(self.common.to_string().as_bytes()))
    }

    fn load(&self, name: &str) -> Result<u64> {
        if let Some((_, version)) = self.loaded.borrow().1.iter().find(|(loaded, _)| loaded == name) {
            return Ok(*version);
        }
        let file = format!("{name}.hbs");
        let own = atomic::read_text(&self.overrides.join(&file)).with_context(|| self.broken(name))?;
        let bytes = own.as_deref().or_else(|| Some(EMBEDDED.get_file(&file)?.contents())).with_context(|| {
            format!("there is no template {name}: check the partials in {}", self.overrides.display())
        })?;
        let compiled = self.ahead.borrow_mut().get(bytes).map_or_else(|| compile(bytes), Ok);
        let mut template = compiled.with_context(|| self.broken(name))?;
        template.name = Some(name.to_owned());
        let text = String::from_utf8_lossy(bytes);
        let at = {
            let (registry, versions) = &mut *self.loaded.borrow_mut();
            registry.register_template(name, template);
            versions.push((name.to_owned(), hash(bytes)));
            versions.len() - 1
        };
        let mut version = hash(bytes);
        for partial in text.split("{{>").skip(1).filter_map(|rest| rest.trim_start().split([' ', '}', '~']).next()) {
            version = version.rotate_left(1) ^ self.load(partial)?;
        }
        self.loaded.borrow_mut().1[at].1 = version;
        Ok(version)
    }

    fn broken(&self, name: &str) -> String {
        format!("cannot use the template {name}: correct or remove your copy in {}", self.overrides.display())
    }
}
