//! What the page knows of each project: a name that no other has, and its checkout here.

use std::collections::HashMap;

use anyhow::Result;
use memrepo_memory::Scope;
use memrepo_memory::project::gone::{self, Files};

use super::Masked;
use crate::repos::RepoId;
use crate::session::Session;

#[derive(Default)]
pub struct Projects {
    names: HashMap<(RepoId, Scope), String>,
    code: HashMap<(RepoId, Scope), Files>,
}

impl Projects {
    pub fn of(session: &Session) -> Result<Self> {
        let mut all = Self::default();
        for repo in session.repos.ids() {
            let projects = session.repos[repo].projects()?;
            let mut namesakes: HashMap<&str, Vec<&Scope>> = HashMap::new();
            projects.iter().for_each(|(scope, _)| namesakes.entry(projects.name_of(scope)).or_default().push(scope));
            for (name, scopes) in namesakes {
                for scope in &scopes {
                    let remote = projects.keys_of(scope).iter().find(|key| key.contains('/'));
                    let name = match remote {
                        _ if scopes.len() == 1 => name.to_owned(),
                        Some(remote) => format!("{name} ({remote})"),
                        None => format!("{name} ({})", scope.prefix()),
                    };
                    all.names.insert((repo, (*scope).clone()), name);
                }
            }
            for checkout in &session.checkouts {
                all.code
                    .extend(projects.find(checkout).map(|scope| ((repo, scope.clone()), Files::of(&checkout.root))));
            }
        }
        Ok(all)
    }

    /// Empty for the user's own scope.
    pub fn name<'a>(&'a self, repo: RepoId, scope: &'a Scope) -> &'a str {
        match (self.names.get(&(repo, scope.clone())), scope) {
            (Some(name), _) | (None, Scope::Project(name)) => name,
            (None, Scope::User) => "",
        }
    }

    /// The files that a text cites and its project no longer has.
    pub fn gone(&self, repo: RepoId, scope: &Scope, text: &str) -> Option<Masked> {
        gone::remark(&self.code.get(&(repo, scope.clone()))?.gone_in(text)).map(Masked::of)
    }
}
