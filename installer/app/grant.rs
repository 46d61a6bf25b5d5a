//! What `--allow-writes` lets an agent do. A harness matches its rule against the start of a command, so everything
//! after the verb is the agent's choice. An option before the verb matches no rule, and so is the user's.

use anyhow::{Result, bail};
use memrepo_adapters::GRANTED;

use super::App;

impl App {
    /// The verb, if a harness may have run this command unasked and outside its sandbox.
    fn granted_verb(&self) -> Option<&'static str> {
        let first = std::env::args_os().nth(1)?;
        let verb = GRANTED.into_iter().find(|verb| first == *verb)?;
        self.config.harness.values().any(|options| options.allow_writes).then_some(verb)
    }

    /// For what a grant's rule matches and must not allow. An agent's shell has no terminal, or names the agent.
    pub fn require_outside_grant(&self, command: &str) -> Result<()> {
        if self.granted_verb().is_some() && (self.caller().is_some() || !self.out.can_ask()) {
            bail!(
                "no grant covers this, so run it yourself in a terminal. In a script, an option goes first: `memrepo --yes {command}`"
            );
        }
        Ok(())
    }

    /// Another folder may hold private files, or a Git config that runs programs.
    pub fn require_repo_within_grant(&self) -> Result<()> {
        let Some(verb) = self.granted_verb() else { return Ok(()) };
        if !self.configured_repos().any(|root| root == self.repo) {
            bail!(
                "agents may run `{verb}` unasked, so it takes only the repos in config.toml. For another, the option goes first: `memrepo --repo {} {verb}`",
                self.quote(&self.repo)
            );
        }
        Ok(())
    }
}
