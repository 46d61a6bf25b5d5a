//! The adapters of the harnesses that the user has declared in the config.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use memrepo_adapters::{Adapter, Declaration, Declared};

#[derive(Clone, Default)]
pub struct DeclaredAdapters(Vec<&'static dyn Adapter>);

impl DeclaredAdapters {
    pub fn new(declarations: &BTreeMap<String, Declaration>, config_file: &Path) -> Result<Self> {
        let mut adapters = Vec::new();
        for (name, declaration) in declarations {
            let declared =
                Declared::new(name, declaration, config_file).with_context(|| format!("[declare.{name}]"))?;
            adapters.push(declared.leak());
        }
        Ok(Self(adapters))
    }

    /// Lets an uninstall clear up after a harness whose declaration has been deleted.
    pub fn add_withdrawn(&mut self, name: &str, config_file: &Path) {
        self.0.push(Declared::withdrawn(name, config_file).leak());
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static dyn Adapter> {
        self.0.iter().copied()
    }
}

/// They follow from the declarations, which are compared themselves.
impl PartialEq for DeclaredAdapters {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for DeclaredAdapters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|adapter| adapter.name())).finish()
    }
}
