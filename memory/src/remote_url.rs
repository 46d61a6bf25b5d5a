//! The parts of a Git remote's address.

/// The large public hosts. Each serves every SSH path over HTTPS too.
pub const FORGES: [&str; 6] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht", "gitea.com"];

/// An address in any form that Git takes: a URL, `user@host:path`, or a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RemoteUrl<'a> {
    /// `ssh` for the `host:path` form, and `file` for a path.
    pub scheme: &'a str,
    /// What stands before the `@`, password included.
    pub user: Option<&'a str>,
    /// Without the port. Empty for a path.
    pub host: &'a str,
    pub path: &'a str,
}

impl<'a> RemoteUrl<'a> {
    pub fn parse(url: &'a str) -> Self {
        let (scheme, authority, path) = match (url.split_once("://"), url.split_once(':')) {
            (Some((scheme, rest)), _) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                (scheme, authority, path)
            }
            // One letter before the colon is a Windows drive.
            (None, Some((authority, path))) if authority.len() > 1 && !authority.contains(['/', '\\']) => {
                ("ssh", authority, path)
            }
            _ => ("file", "", url),
        };
        let (user, place) = authority.rsplit_once('@').map_or((None, authority), |(user, place)| (Some(user), place));
        let host = place
            .rsplit_once(':')
            .filter(|(_, port)| port.bytes().all(|b| b.is_ascii_digit()))
            .map_or(place, |(host, _)| host);
        Self { scheme, user, host, path }
    }

    /// `host/owner/name`: the same for every way of reaching one repository, and free of credentials.
    pub fn normalised(&self) -> String {
        // Some forges take a token as a query.
        let path =
            self.path.split_once('?').filter(|(_, query)| query.contains('=')).map_or(self.path, |(path, _)| path);
        let path = path.trim_end_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
        if self.host.is_empty() {
            return path.to_owned();
        }
        let host = self.host.to_lowercase();
        // Forges offer SSH on port 443 under these names.
        let host = ["www.", "ssh.", "altssh."]
            .iter()
            .find_map(|prefix| host.strip_prefix(prefix).filter(|rest| rest.contains('.')))
            .unwrap_or(&host);
        format!("{host}/{}", path.trim_start_matches('/').to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_one_repository_normalises_alike() {
        let with_password = format!("https://me:{}@example.com/acme/pay", "p@ss");
        for url in [
            "git@example.com:Acme/pay.git",
            "ssh://git@ssh.example.com:443/acme/pay.git/",
            "https://Example.com/acme/pay",
            "https://example.com/acme/pay.git?private_token=abc",
            &with_password,
        ] {
            assert_eq!(RemoteUrl::parse(url).normalised(), "example.com/acme/pay", "{url}");
        }
        for url in ["/srv/Pay.git", "file:///srv/Pay.git"] {
            assert_eq!(RemoteUrl::parse(url).normalised(), "/srv/Pay");
        }
    }
}
