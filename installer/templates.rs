//! The Handlebars templates: embedded, and overridden by files in the user's config folder.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use handlebars::Handlebars;
use include_dir::{Dir, include_dir};
use memrepo_adapters::Spellings;
use memrepo_memory::atomic;
use memrepo_memory::format::hash;
use serde_json::{Value, json};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Opens each line of our own prose in a harness's file, so that it is never collected as memory.
pub const SIGNATURE: &str = "[memrepo]";

pub struct Templates {
    overrides: PathBuf,
    /// What every template can use.
    common: Value,
    /// Templates are compiled on first use, with a hash of the text of all those loaded for each.
    loaded: RefCell<(Handlebars<'static>, Vec<(String, u64)>)>,
}

impl Templates {
    pub fn new(config_dir: &Path, repo: &Path, tool: &Spellings) -> Self {
        let mut registry = Handlebars::new();
        registry.set_strict_mode(true);
        registry.register_escape_fn(handlebars::no_escape);
        let mut common = json!(tool);
        common["repo"] = repo.to_string_lossy().into();
        Self { overrides: config_dir.join("templates"), common, loaded: RefCell::new((registry, Vec::new())) }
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
        let text = str::from_utf8(bytes)
            .with_context(|| self.broken(name))?
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n");
        let at = {
            let (registry, versions) = &mut *self.loaded.borrow_mut();
            registry.register_template_string(name, &text).with_context(|| self.broken(name))?;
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
