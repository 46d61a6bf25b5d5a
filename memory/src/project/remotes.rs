//! A checkout's remotes, and what their addresses stand for.

use std::cell::OnceCell;
use std::path::Path;

use super::proxy;
use crate::remote_url::RemoteUrl;
use crate::ssh_hosts::SshHosts;

pub(super) struct Remotes {
    config: git2::Config,
    /// As they are written, with `origin` first.
    urls: Vec<String>,
    /// Each `insteadOf`, as the setting's name and the start of the addresses that it rewrites.
    rewrites: OnceCell<Vec<(String, String)>>,
}

impl Remotes {
    pub fn read(git_dir: &Path) -> Option<Self> {
        let config = git2::Config::open(&git_dir.join("config")).ok()?;
        let mut urls = values(&config, r"^remote\..*\.url$");
        urls.sort_by_key(|(name, _)| name != "remote.origin.url");
        Some(Self { config, urls: urls.into_iter().map(|(_, url)| url).collect(), rewrites: OnceCell::new() })
    }

    /// For each remote, its normalised spellings, from the written one to the one that names the project.
    pub fn spellings(&self, hosts: &SshHosts) -> Vec<Vec<String>> {
        self.urls.iter().map(|url| self.spellings_of(url, hosts)).collect()
    }

    fn spellings_of(&self, url: &str, hosts: &SshHosts) -> Vec<String> {
        let written = RemoteUrl::parse(url);
        // A short name such as `work:api` stands for a longer address. A mirror for a full one does not change the project.
        let expanded = (!written.host.contains('.') && !url.starts_with('/')).then(|| self.rewritten(url)).flatten();
        let full = expanded.as_deref().map_or(written, RemoteUrl::parse);
        // A tunnel's end or a numeric address says less about a project than the name that was given to it.
        let is_named = |address: &String| {
            let host = address.split('/').next().unwrap_or_default();
            host.contains('.') && host.parse::<std::net::IpAddr>().is_err()
        };
        let mut spellings = vec![written.normalised(), full.normalised()];
        spellings.extend(hosts.resolve(&full).filter(is_named));
        spellings.extend(spellings.last().and_then(|address| proxy::own_address(address)));
        spellings.dedup();
        spellings
    }

    /// Every normalised spelling of every remote, mirrors included.
    pub fn all(&self, hosts: &SshHosts) -> Vec<String> {
        let urls = self.urls.iter().flat_map(|url| [Some(url.clone()), self.rewritten(url)]).flatten();
        let spellings = |url: String| {
            let parsed = RemoteUrl::parse(&url);
            [Some(parsed.normalised()), hosts.resolve(&parsed)]
        };
        let mut all = Vec::new();
        for address in urls.flat_map(spellings).flatten() {
            all.extend(proxy::own_address(&address));
            all.extend(proxy::guesses(&address));
            all.push(address);
        }
        all
    }

    fn rewritten(&self, url: &str) -> Option<String> {
        let rewrites = self.rewrites.get_or_init(|| {
            let users = git2::Config::open_default().ok();
            let configs = [Some(&self.config), users.as_ref()].into_iter().flatten();
            configs.flat_map(|config| values(config, r"^url\..*\.insteadof$")).collect()
        });
        let (name, prefix) =
            rewrites.iter().filter(|(_, prefix)| url.starts_with(prefix)).max_by_key(|(_, prefix)| prefix.len())?;
        Some(format!("{}{}", &name["url.".len()..name.len() - ".insteadof".len()], &url[prefix.len()..]))
    }
}

fn values(config: &git2::Config, pattern: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    if let Ok(entries) = config.entries(Some(pattern)) {
        _ = entries.for_each(|entry| {
            found.extend(
                entry.name().ok().zip(entry.value().ok()).map(|(name, value)| (name.to_owned(), value.to_owned())),
            )
        });
    }
    found
}
