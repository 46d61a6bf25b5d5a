//! Finding Letta's agents, and choosing those to serve.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::config::{self, Config};
use crate::{Env, Root, find};

/// An agent whose memory is on this machine.
struct Agent {
    id: String,
    /// Known for local agents only.
    name: Option<String>,
    memory: PathBuf,
}

/// The agent that a memory folder belongs to, if it is one.
pub fn id_of(memory: &Path) -> Option<&str> {
    memory.parent().filter(|_| memory.ends_with("memory") && memory.join(".git").exists()).map(find::file_name)
}

/// Local memory is in `memfs/<id>/`, and cloud memory in `agents/<id>/`.
pub fn is_local(memory: &Path) -> bool {
    memory.ancestors().nth(2).is_some_and(|tree| tree.ends_with("memfs"))
}

/// A cloud agent pushes after each turn, and one with a backup address after each commit.
pub fn uploads(memory: &Path) -> bool {
    let has_backup =
        |config: git2::Config| config.get_string("letta.memoryRepository.url").is_ok_and(|url| !url.trim().is_empty());
    !is_local(memory) || git2::Config::open(&memory.join(".git/config")).map_or(true, has_backup)
}

/// `LETTA_HOME` and `MEMORY_DIR` do not change which memory Letta loads, so they are not consulted.
fn all(env: &Env) -> Vec<Agent> {
    let store = env.path("LETTA_LOCAL_BACKEND_DIR").unwrap_or_else(|| env.home.join(".letta/lc-local-backend"));
    let folders = [store.join("memfs"), env.home.join(".letta/agents")].map(|tree| find::children(&tree)).concat();
    let agent = |folder: PathBuf| {
        let memory = folder.join("memory");
        let id = id_of(&memory)?.to_owned();
        let record = Config::json(&store.join("agents").join(URL_SAFE_NO_PAD.encode(&id) + ".json")).ok();
        let name = record.as_ref().and_then(|record| record.text(&["name"])).map(str::to_owned);
        (!record.as_ref().is_some_and(is_hidden)).then_some(Agent { id, name, memory })
    };
    folders.into_iter().filter_map(agent).collect()
}

fn is_hidden(record: &Config) -> bool {
    let is_subagent = config::list(record.get(&["tags"])).iter().any(|tag| tag == "role:subagent");
    record.get(&["hidden"]).as_bool().unwrap_or(is_subagent)
}

pub fn roots(env: &Env, named: Option<&str>) -> Result<Vec<Root>> {
    let agents = all(env);
    if let Some(name) = named {
        return Ok(vec![by_name(&agents, name)?]);
    }
    let top = env.home.join(".letta");
    if agents.is_empty() {
        return Ok(find::is_present(env, &top, "letta").then(|| Root::at(top)).into_iter().collect());
    }
    let chosen = choose(&agents, &top, env)?;
    let (uploading, local): (Vec<&Agent>, Vec<&Agent>) = chosen.into_iter().partition(|agent| uploads(&agent.memory));
    let served = if local.is_empty() { uploading } else { local };
    let root =
        |agent: &&Agent| Root { name: (served.len() > 1).then(|| label(&agents, agent)), ..Root::at(&agent.memory) };
    Ok(if served.is_empty() { vec![Root::at(top)] } else { served.iter().map(root).collect() })
}

/// The pinned agents and the one whose shell we are in; else the last used; else the only one.
fn choose<'a>(agents: &'a [Agent], top: &Path, env: &Env) -> Result<Vec<&'a Agent>> {
    let among = |ids: Vec<&str>| -> Vec<&Agent> { agents.iter().filter(|agent| ids.contains(&&*agent.id)).collect() };
    let last_used = |settings: &Config| {
        let sessions = config::pairs(settings.get(&["sessionsByServer"]));
        among(sessions.filter_map(|(_, session)| session["agentId"].as_str()).collect())
    };
    let settings = Config::json(&top.join("settings.json"))?;
    let pins = config::list(settings.get(&["agents"])).iter().filter(|pin| pin["pinned"] == true);
    let mut chosen = among(pins.filter_map(|pin| pin["agentId"].as_str()).chain(env.var("LETTA_AGENT_ID")).collect());
    if chosen.is_empty() {
        chosen = last_used(&settings);
    }
    if chosen.is_empty() {
        chosen = last_used(&Config::json(&env.cwd.join(".letta/settings.local.json"))?);
    }
    if chosen.is_empty() && agents.len() == 1 {
        chosen.extend(agents);
    }
    Ok(chosen)
}

fn by_name(agents: &[Agent], name: &str) -> Result<Root> {
    let is_meant = |agent: &&Agent| agent.id == name || agent.name.as_deref() == Some(name);
    let ids = |agents: &[&Agent]| agents.iter().map(|agent| agent.id.as_str()).collect::<Vec<_>>().join(", ");
    match agents.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [agent] => Ok(Root { name: Some(name.to_owned()), by_name: true, ..Root::at(&agent.memory) }),
        [] => {
            bail!("no Letta agent {name:?} has its memory on this machine: see `letta agents list`, and start it once")
        }
        ref several => bail!("several Letta agents are called {name:?}: name one by its id ({})", ids(several)),
    }
}

/// Its name if no other agent has that, else its id.
fn label(agents: &[Agent], agent: &Agent) -> String {
    let is_unique = agents.iter().filter(|other| other.name == agent.name).count() == 1;
    agent.name.clone().filter(|_| is_unique).unwrap_or_else(|| agent.id.clone())
}

/// An agent's id is random, so its memory cannot be prepared before it exists.
pub fn why_none(env: &Env) -> String {
    match all(env).first() {
        None => "no agent yet: start Letta once, then run `memrepo adapt`".to_owned(),
        Some(agent) => {
            format!("no agent is pinned: pin one, or name it as in `memrepo install --harness letta:{}`", agent.id)
        }
    }
}
