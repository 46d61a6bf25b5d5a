//! A remote's address as the user gave it, with any credentials held apart.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::real_path;
use crate::remote_url::RemoteUrl;
use crate::{screen, shell};

#[derive(Clone)]
pub struct Address {
    url: String,
    /// The URL as given, if that held credentials. It lasts for one command.
    with_credentials: Option<String>,
}

impl Address {
    /// A relative path is taken from the folder `from`.
    pub fn parse(given: &str, from: &Path) -> Result<Self> {
        let given = given.trim();
        let parts = RemoteUrl::parse(given);
        let runs_a_command = ["ext::", "fd::"].iter().any(|helper| given.to_lowercase().starts_with(helper));
        if given.is_empty()
            || given.starts_with('-')
            || parts.host.starts_with('-')
            || runs_a_command
            || given.contains(char::is_control)
        {
            bail!(
                "that is not the address of a Git remote: give one such as git@example.com:me/memory.git, an https:// URL or a path"
            );
        }
        let url = match parts.user {
            // Over HTTP a token often stands where the user's name would.
            Some(user) if is_http(parts.scheme) => given.replacen(&format!("{user}@"), "", 1),
            Some(user) => given.replacen(user, user.split(':').next().unwrap_or(user), 1),
            None if parts.scheme == "file" && !given.contains("://") => {
                let path = from.join(given);
                let path = if Path::new(given).is_absolute() { path } else { real_path(&path).unwrap_or(path) };
                path.to_string_lossy().into_owned()
            }
            None => given.to_owned(),
        };
        let rest = RemoteUrl::parse(&url);
        let has_stray_password = rest.path.contains('@') && rest.host.contains(':') && !rest.host.starts_with('[');
        if has_stray_password || !screen::secrets(&url).is_empty() || (is_http(rest.scheme) && rest.path.contains('?'))
        {
            bail!(
                "the remote's address holds a credential that cannot be taken out of it: give the plain address, and let a Git credential helper sign in"
            );
        }
        let with_credentials = (parts.user != rest.user).then(|| given.to_owned());
        Ok(Self { url, with_credentials })
    }

    /// The address as one word of a command that a message advises.
    pub fn quoted(&self) -> String {
        shell::word(&self.url)
    }

    /// The address without credentials: the only form that is stored or shown.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn had_credentials(&self) -> bool {
        self.with_credentials.is_some()
    }

    /// Has one Git command sign in with the credentials, which reach neither its arguments nor a file.
    pub(super) fn sign_in(&self, command: &mut Command) {
        if let Some(full) = &self.with_credentials {
            let count: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
            command.env(format!("GIT_CONFIG_KEY_{count}"), format!("url.{full}.insteadOf"));
            command
                .env(format!("GIT_CONFIG_VALUE_{count}"), &self.url)
                .env("GIT_CONFIG_COUNT", (count + 1).to_string());
        }
    }

    /// The forms in which Git may repeat the credentials.
    pub(super) fn hidden(&self) -> Vec<String> {
        let Some(user) = self.with_credentials.as_deref().and_then(|full| RemoteUrl::parse(full).user) else {
            return Vec::new();
        };
        [user]
            .into_iter()
            .chain(user.split(':'))
            .filter(|part| !part.is_empty())
            .map(|part| format!("{part}@"))
            .collect()
    }
}

pub(super) fn is_http(scheme: &str) -> bool {
    let scheme = scheme.to_ascii_lowercase();
    scheme.ends_with("http") || scheme.ends_with("https")
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(given: &str) -> Result<Address> {
        Address::parse(given, Path::new("/no/such"))
    }

    #[test]
    fn credentials_are_taken_out() {
        let word = ["s3cr", "3t-w0rd"].concat();
        for (given, url) in [
            (format!("https://me:{word}@example.com/m.git"), "https://example.com/m.git"),
            (format!("HTTP://{word}@example.com:81/m"), "HTTP://example.com:81/m"),
            (format!("ssh://git:{word}@example.com/m"), "ssh://git@example.com/m"),
            ("git@example.com:me/m.git".into(), "git@example.com:me/m.git"),
            ("m.git".into(), if cfg!(windows) { "/no/such\\m.git" } else { "/no/such/m.git" }),
        ] {
            let address = parse(&given).unwrap();
            assert_eq!((address.url(), address.had_credentials()), (url, given.contains(&word)));
        }
        for given in [format!("https://me:a/{word}@example.com/m"), format!("https://example.com/m?key={word}")] {
            assert!(!parse(&given).err().unwrap().to_string().contains(&word));
        }
    }

    #[test]
    fn an_option_or_a_command_is_no_address() {
        for given in ["", "--upload-pack=x", "ext::sh -c x", "ssh://-oProxyCommand=x/m", "a\nb"] {
            assert!(parse(given).is_err(), "{given}");
        }
    }
}
