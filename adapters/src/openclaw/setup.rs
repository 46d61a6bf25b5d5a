//! Finding OpenClaw's state, its configuration and each agent's workspace.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use crate::config::{self, Config};
use crate::{Env, Root, find};

/// Keys of [`Root::paths`]. The workspace can be anywhere, so it does not lead back to these.
const STATE: &str = "state";
const CONFIG: &str = "config";

/// OpenClaw's own limit, which also ends a cycle.
const INCLUDE_DEPTH: usize = 10;

pub struct Setup {
    pub state: PathBuf,
    pub config: Config,
}

struct Agent<'a> {
    id: String,
    settings: &'a Value,
}

/// A name is that of an agent, or else of a profile (`openclaw --profile NAME`).
pub fn roots(env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
    let env = &Env { home: env.path("OPENCLAW_HOME").unwrap_or_else(|| env.home.clone()), ..env.clone() };
    let state = env.path("OPENCLAW_STATE_DIR").unwrap_or_else(|| existing(&env.home, ".openclaw", ".clawdbot"));
    let setup = Setup::load(state, env.path("OPENCLAW_CONFIG_PATH"))?;
    let Some(name) = named else {
        let root = setup.default_root(env, &default_workspace(env));
        let is_present = root.dir.is_dir() || find::is_present(env, &setup.state, "openclaw");
        return Ok(is_present.then_some(root).into_iter().collect());
    };
    if let Some(agent) = setup.agents().iter().find(|agent| agent.id == name.to_lowercase()) {
        return Ok(vec![setup.root(agent, env, &default_workspace(env))]);
    }
    let state = env.home.join(format!(".openclaw-{name}"));
    if !find::is_folder_name(name) || !state.is_dir() {
        bail!("OpenClaw has no agent or profile {name:?}: see `openclaw agents list`");
    }
    let root = Setup::load(state.clone(), None)?.default_root(env, &state.join("workspace"));
    Ok(vec![Root { name: Some(name.to_owned()), ..root }])
}

/// The usual name, unless only the one from before the project was renamed is there.
fn existing(dir: &Path, usual: &str, old: &str) -> PathBuf {
    dir.join(if !dir.join(usual).exists() && dir.join(old).exists() { old } else { usual })
}

fn default_workspace(env: &Env) -> PathBuf {
    // Unlike the flag, `OPENCLAW_PROFILE` moves the workspace and leaves the state where it is.
    let by_profile = || match env.var("OPENCLAW_PROFILE").filter(|name| !name.eq_ignore_ascii_case("default")) {
        Some(profile) => env.home.join(format!(".openclaw-{profile}")),
        None => env.home.join(".openclaw"),
    };
    env.path("OPENCLAW_WORKSPACE_DIR")
        .unwrap_or_else(|| env.path("OPENCLAW_STATE_DIR").unwrap_or_else(by_profile).join("workspace"))
}

impl Setup {
    pub fn of(root: &Root, env: &Env) -> Result<Self> {
        let state = root.paths.get(STATE).cloned().unwrap_or_else(|| env.home.join(".openclaw"));
        Self::load(state, root.paths.get(CONFIG).cloned())
    }

    fn load(state: PathBuf, file: Option<PathBuf>) -> Result<Self> {
        let file = file.unwrap_or_else(|| existing(&state, "openclaw.json", "clawdbot.json"));
        let mut config = Config::json(&file)?;
        config.value = included(&config, &config.value, 0)?;
        Ok(Self { state, config })
    }

    /// A limit from the agent's own entry, else from the defaults.
    pub fn limit(&self, root: &Root, key: &str) -> Result<Option<usize>> {
        let agents = self.agents();
        let named = agents.iter().find(|agent| Some(&agent.id) == root.name.as_ref());
        let own = named.or_else(|| self.usual(&agents)).map_or(&Value::Null, |agent| &agent.settings[key]);
        let limit = self.config.count_in(own, key)?.or(self.config.count(&["agents", "defaults", key])?);
        Ok(limit.filter(|limit| *limit > 0))
    }

    fn agents(&self) -> Vec<Agent<'_>> {
        let entries = config::pairs(self.config.get(&["agents", "entries"])).map(|(id, agent)| (id.as_str(), agent));
        let older = config::list(self.config.get(&["agents", "list"])).iter();
        let mut agents: Vec<_> = entries.collect();
        if agents.is_empty() {
            agents.extend(older.filter_map(|agent| Some((config::text(&agent["id"])?, agent))));
        }
        if agents.is_empty() {
            agents.push(("main", &Value::Null));
        }
        agents.into_iter().map(|(id, settings)| Agent { id: id.trim().to_lowercase(), settings }).collect()
    }

    /// The agent that has the plain workspace: the only one, or the default of an older config.
    fn owner<'a>(&self, agents: &'a [Agent<'a>]) -> Option<&'a Agent<'a>> {
        let is_explicit = self.config.text(&["agents", "ownership"]) == Some("explicit");
        match agents {
            [only] => Some(only),
            _ if is_explicit => None,
            _ => agents.iter().find(|agent| agent.settings["default"] == true).or(agents.first()),
        }
    }

    /// The agent to serve unasked. Others may answer other people, so they must be named.
    fn usual<'a>(&self, agents: &'a [Agent<'a>]) -> Option<&'a Agent<'a>> {
        let by_id = |id: &str| agents.iter().find(|agent| agent.id == id.to_lowercase());
        let system = self.config.text(&["agents", "defaults", "systemAgent", "agentId"]).and_then(by_id);
        self.owner(agents).or(system).or_else(|| by_id("main"))
    }

    fn default_root(&self, env: &Env, plain: &Path) -> Root {
        match self.usual(&self.agents()) {
            Some(agent) => self.root(agent, env, plain),
            None => self.pinned(Root::at(&self.state)),
        }
    }

    /// Whether this root stands for several agents of which none is the obvious one.
    pub fn is_undecided(&self, root: &Root) -> bool {
        root.dir == self.state && self.agents().len() > 1
    }

    /// Where it keeps the conversations of a root's agent.
    pub fn folder_of(&self, root: &Root) -> PathBuf {
        let agents = self.agents();
        let owner = self.owner(&agents).map_or("main", |owner| &owner.id);
        self.state.join("agents").join(root.name.as_deref().unwrap_or(owner))
    }

    fn pinned(&self, root: Root) -> Root {
        root.with(STATE, self.state.clone()).with(CONFIG, self.config.path.clone())
    }

    fn root(&self, agent: &Agent, env: &Env, plain: &Path) -> Root {
        let is_owner = self.owner(&self.agents()).is_some_and(|owner| owner.id == agent.id);
        let path = |written: &str| env.expand(substituted(written, env));
        let shared = self.config.text(&["agents", "defaults", "workspace"]).map(path);
        let dir = match (config::text(&agent.settings["workspace"]), shared) {
            (Some(own), _) => path(own),
            (None, Some(shared)) if is_owner => shared,
            (None, None) if is_owner => plain.to_owned(),
            (None, Some(shared)) => shared.join(&agent.id),
            (None, None) => self.state.join(format!("workspace-{}", agent.id)),
        };
        self.pinned(Root { name: (!is_owner).then(|| agent.id.clone()), ..Root::at(dir) })
    }
}

/// Any string in the config may use `${VARIABLE}`.
fn substituted(written: &str, env: &Env) -> String {
    let mut parts = written.split("${");
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |done, part| match part.split_once('}').and_then(|(name, rest)| Some((env.var(name)?, rest))) {
        Some((value, rest)) => format!("{done}{value}{rest}"),
        None => format!("{done}${{{part}"),
    })
}

/// `value` with each `$include` replaced by its files, in order, and then by the keys beside it.
fn included(file: &Config, value: &Value, depth: usize) -> Result<Value> {
    let object = match value {
        Value::Object(object) => object,
        Value::Array(items) => return items.iter().map(|item| included(file, item, depth)).collect(),
        plain => return Ok(plain.clone()),
    };
    let mut whole = Value::Object(serde_json::Map::new());
    for name in config::list(&value["$include"]).iter().filter_map(config::text) {
        let path = file.path.parent().unwrap_or(&file.path).join(name);
        if depth >= INCLUDE_DEPTH {
            return Err(file.broken("its `$include` files include one another without end"));
        } else if !path.is_file() {
            return Err(file.broken(format!("it includes {name}, which is missing")));
        }
        let other = Config::json(&path)?;
        merge(&mut whole, included(&other, &other.value, depth + 1)?);
    }
    for (key, value) in object.iter().filter(|(key, _)| *key != "$include") {
        merge(&mut whole, Value::from_iter([(key.clone(), included(file, value, depth)?)]));
    }
    Ok(whole)
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(base), Value::Array(over)) => base.extend(over),
        (base, over) => *base = over,
    }
}
