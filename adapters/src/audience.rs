//! Whether a harness's own settings let people other than its owner talk to it.
//!
//! One allowed sender on a channel is taken to be the owner. The files hold tokens, so only the keys are ever named.

use std::path::Path;

use serde_json::Value;

use crate::config::{Config, list, pairs};
use crate::find;

/// The first setting in a channel's configuration, or below it, that admits others. The three gateways share these
/// names, in either case style.
pub fn in_settings(value: &Value, place: &str) -> Option<String> {
    if value["enabled"] == false {
        return None;
    }
    if let Value::Array(items) = value {
        return items.iter().find_map(|item| in_settings(item, place));
    }
    pairs(value).find_map(|(key, value)| {
        let place = format!("{place}.{key}");
        let admits_others = match &*key.to_lowercase().replace('_', "") {
            "dmpolicy" | "grouppolicy" | "groupmode" | "policy" => value == "open",
            "allowfrom" | "groupallowfrom" | "allowedusers" => are_several(&senders(value)),
            "allowallusers" => value == true,
            _ => return in_settings(value, &place),
        };
        admits_others.then_some(place)
    })
}

/// A list, or one text with commas.
fn senders(value: &Value) -> Vec<String> {
    let texts = list(value).iter().map(|sender| sender.as_str().map_or_else(|| sender.to_string(), str::to_owned));
    texts.flat_map(|text| split(&text)).collect()
}

fn split(senders: &str) -> Vec<String> {
    senders.split(',').map(|sender| sender.trim().to_owned()).filter(|sender| !sender.is_empty()).collect()
}

fn are_several(senders: &[String]) -> bool {
    senders.len() > 1 || senders.iter().any(|sender| sender == "*")
}

/// Hermes's gateway takes its allowlists from `.env`, from `config.yaml` and from the pairings that were approved.
pub fn of_hermes(home: &Path, config: &Config) -> Option<String> {
    let variables = memrepo_memory::atomic::text_of(&home.join(".env")).unwrap_or_default();
    let in_variables = variables.lines().find_map(|line| {
        let (name, value) = line.trim_start_matches(['\u{feff}', ' ']).trim_start_matches("export ").split_once('=')?;
        let name = name.trim();
        let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']).to_lowercase();
        let admits_others = match name {
            _ if name.starts_with('#') => false,
            _ if name.ends_with("ALLOW_ALL_USERS") => ["true", "1", "yes"].contains(&&*value),
            _ if name.ends_with("_ALLOWED_USERS") => are_several(&split(&value)),
            _ if name.ends_with("_POLICY") => value == "open",
            _ => (name.ends_with("_ALLOWED_ROLES") || name.ends_with("_GROUP_ALLOWED_CHATS")) && !value.is_empty(),
        };
        admits_others.then(|| format!("{name} in .env"))
    });
    let in_pairings = || {
        let mut files = ["platforms/pairing", "pairing"].into_iter().flat_map(|dir| find::children(&home.join(dir)));
        let has_several = |file: &Path| Config::json(file).is_ok_and(|approved| pairs(&approved.value).count() > 1);
        let file = files.find(|file| find::file_name(file).ends_with("-approved.json") && has_several(file))?;
        Some(format!("the pairings in {}", find::file_name(&file)))
    };
    let in_config = || pairs(&config.value).find_map(|(key, section)| in_settings(section, key));
    in_variables.or_else(in_config).or_else(in_pairings)
}

/// Letta keeps a folder for each channel. Any agent may be routed to one.
pub fn of_letta(channels: &Path) -> Option<String> {
    find::children(channels).iter().find_map(|channel| {
        let files = [Config::json(&channel.join("accounts.json")), Config::yaml(&channel.join("config.yaml"))];
        let place = format!("channels.{}", find::file_name(channel));
        let paired = Config::yaml(&channel.join("pairing.yaml")).map_or(0, |file| list(&file.value["approved"]).len());
        let setting = files.into_iter().flatten().find_map(|file| in_settings(&file.value, &place));
        setting.or((paired > 1).then(|| format!("the pairings of {place}")))
    })
}
