//! Finds out whether anybody at all could read a remote, by trying to with no credentials.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::address::is_http;
use super::{Address, Remote};
use crate::remote_url::{FORGES, RemoteUrl};
use crate::repo::Repo;
use crate::repo::git::{Attendance, Finished, git, run};
use crate::{atomic, shell};

/// The settings that are needed to reach a server, and say nothing of who is asking.
const ROUTE: [&str; 5] = ["http.proxy", "http.sslcainfo", "http.sslcapath", "http.sslverify", "http.sslbackend"];
/// A network that lets SSH out and swallows HTTPS should not hold up every push for long.
const PATIENCE: Duration = Duration::from_secs(10);
/// Where the last clear answer is kept, with the address that gave it.
const LAST_ANSWER: &str = "visibility";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Visibility {
    Public,
    Private,
}

impl Remote {
    /// Fails if the place that a push would go to is another repository, or is not known to turn strangers away.
    pub(super) fn require_private(&self, repo: &Repo) -> Result<()> {
        let patience = match self.attendance {
            Attendance::Unattended(patience) => patience.min(PATIENCE),
            Attendance::Terminal => PATIENCE,
        };
        let ask = |command: &mut Command| run(command, Attendance::Unattended(patience), &[]);
        let real_host = |alias: &str| {
            let settings = ask(Command::new("ssh").args(["-G", "--", alias])).ok()?.stdout;
            settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_owned)
        };
        let rewritten = self.push_target(repo, real_host)?;
        if self.skips_public_check {
            return Ok(());
        }
        let target = Address::parse(&rewritten, repo.root()).unwrap_or_else(|_| self.address.clone());
        let Some(url) = anonymous_url(target.url(), real_host) else { return Ok(()) };

        let mut probe = git(repo.root());
        for line in ask(git(repo.root()).args(["config", "--get-urlmatch", "http", &url]))?.stdout.lines() {
            if let Some((key, value)) = line.split_once(' ').filter(|(key, _)| ROUTE.contains(key)) {
                let value = value
                    .strip_prefix("~/")
                    .zip(std::env::home_dir())
                    .map_or(value.into(), |(rest, home)| home.join(rest));
                probe.args(["-c", &format!("{key}={}", value.display())]);
            }
        }
        // With no home, repository or configuration there is no helper, netrc, cookie or extra header.
        for name in ["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "NETRC", "GIT_DIR", "GIT_CONFIG_GLOBAL"] {
            probe.env(name, repo.private_path("nowhere"));
        }
        for name in
            ["GIT_ASKPASS", "SSH_ASKPASS", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_SSL_CERT", "GIT_SSL_KEY"]
        {
            probe.env_remove(name);
        }
        let finished = ask(probe.env("GIT_CONFIG_NOSYSTEM", "1").args(["ls-remote", "--", &url, "HEAD"]))?;
        let last = last_answer(repo, &url);
        let visibility = match answer(&finished, last) {
            Some(visibility) => Some(keep_answer(repo, &url, visibility)?),
            None => last,
        };
        let address = &self.address;
        let skip = format!(
            "`memrepo remote set {} --private --skip-public-check --repo {}`",
            address.quoted(),
            shell::path(repo.root())
        );
        let said = if finished.status.is_some() { finished.complaint.as_str() } else { "timed out" };
        match visibility {
            Some(Visibility::Private) => Ok(()),
            Some(Visibility::Public) if finished.succeeded() => bail!(
                "{address} is public (it can be read with no credentials), so nothing was pushed: make it private, or name another with `memrepo remote set`. \
                 A private one looks the same behind a proxy that adds the credentials, as on a cloud machine. In that case only, the user can run {skip}"
            ),
            Some(Visibility::Public) => bail!(
                "{address} was public when it last answered, and cannot be checked now (\"{said}\"), so nothing was pushed: make it private, then run `memrepo sync` again. \
                 If it is private now and this answer stays, the user can run {skip}"
            ),
            None => bail!(
                "cannot tell whether {address} is private, since an anonymous request got no clear answer (\"{said}\"), so nothing was pushed: \
                 run `memrepo sync` again later. If this network never lets that request through, the user can run {skip}"
            ),
        }
    }
}

/// Only a refusal to show the repository proves it private. A rate limit, an outage or a blocked network proves nothing.
fn answer(probe: &Finished, last: Option<Visibility>) -> Option<Visibility> {
    const REFUSALS: [&str; 8] = [
        "could not read Username",
        "Authentication failed",
        "returned error: 401",
        "returned error: 403",
        "returned error: 404",
        "' not found",
        "repository not exported",
        "remote error: access denied",
    ];
    if probe.succeeded() {
        return Some(Visibility::Public);
    }
    // Rate limits and filtering proxies answer 403 too, for a repository that is as public as before.
    if last == Some(Visibility::Public) && probe.complaint.contains("returned error: 403") {
        return None;
    }
    REFUSALS.iter().any(|refusal| probe.complaint.contains(refusal)).then_some(Visibility::Private)
}

fn keep_answer(repo: &Repo, url: &str, visibility: Visibility) -> Result<Visibility> {
    if last_answer(repo, url) != Some(visibility) {
        let line = answer_line(url, visibility);
        repo.locked(|| {
            Ok(atomic::write(&repo.private_path(LAST_ANSWER), line.as_bytes(), atomic::Options::default())?)
        })?;
    }
    Ok(visibility)
}

fn last_answer(repo: &Repo, url: &str) -> Option<Visibility> {
    let kept = std::fs::read_to_string(repo.private_path(LAST_ANSWER)).ok()?;
    [Visibility::Public, Visibility::Private].into_iter().find(|visibility| kept == answer_line(url, *visibility))
}

fn answer_line(url: &str, visibility: Visibility) -> String {
    format!("{visibility:?} {url}\n")
}

/// Where a stranger would look for this repository, if there is such a place.
fn anonymous_url(url: &str, real_host: impl Fn(&str) -> Option<String>) -> Option<String> {
    let parts = RemoteUrl::parse(url);
    if is_http(parts.scheme) || parts.scheme == "git" {
        return Some(url.to_owned());
    }
    let on_forge = |host: &str| {
        let name = RemoteUrl { host, ..parts }.normalised();
        name.split_once('/')
            .filter(|(host, _)| FORGES.contains(host))
            .map(|(host, _)| format!("https://{host}/{}", parts.path.trim_start_matches('/')))
    };
    parts.scheme.contains("ssh").then(|| on_forge(parts.host).or_else(|| on_forge(&real_host(parts.host)?)))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ssh_on_a_forge_is_probed_over_https() {
        let real_host = |alias: &str| Some(if alias == "work" { "gitlab.com" } else { alias }.to_owned());
        for (url, probed) in [
            ("git@github.com:Me/memory.git", Some("https://github.com/Me/memory.git")),
            ("ssh://git@ssh.github.com:443/me/memory", Some("https://github.com/me/memory")),
            ("work:team/memory.git", Some("https://gitlab.com/team/memory.git")),
            ("https://example.com/m", Some("https://example.com/m")),
            ("git@example.com:me/memory.git", None),
            ("git@github.com.example.com:me/memory.git", None),
            ("/srv/memory.git", None),
        ] {
            assert_eq!(anonymous_url(url, real_host).as_deref(), probed, "{url}");
        }
    }
}
