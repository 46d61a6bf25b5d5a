//! Projects behind a cloud agent's Git proxy, whose address ends in the project's own. All addresses are normalised.

use crate::remote_url::FORGES;

/// What a proxy puts between its host and the project's address.
const PREFIXES: [&str; 2] = ["proxy", "git"];

/// The project's own address, where the proxy's holds all of it: `git.example.com/proxy/github.com/acme/shop`.
pub(super) fn own_address(address: &str) -> Option<String> {
    let parts: Vec<&str> = address.split('/').collect();
    if parts[0].is_empty() || FORGES.contains(&parts[0]) {
        return None;
    }
    // A group's name can have a dot too, as in `git.example.com/a.b/tools/shop`, so a dot alone is not enough.
    let is_host = |at: &usize| {
        let is_expected = PREFIXES.contains(&parts[at - 1]) || is_proxy(parts[0]);
        FORGES.contains(&parts[*at]) || (parts[*at].contains('.') && is_expected)
    };
    (1..parts.len().saturating_sub(2)).find(is_host).map(|at| parts[at..].join("/"))
}

/// The owner and name, where the proxy's address leaves the forge out: `127.0.0.1/git/acme/shop`.
fn own_path(address: &str) -> Option<&str> {
    let (host, path) = address.split_once('/')?;
    let (prefix, own) = path.split_once('/')?;
    (is_proxy(host) && PREFIXES.contains(&prefix) && own.contains('/') && own_address(address).is_none()).then_some(own)
}

fn is_proxy(host: &str) -> bool {
    matches!(host, "localhost" | "[::1]" | "host.docker.internal") || host.starts_with("127.") || host.contains("proxy")
}

pub(super) fn lacks_forge(address: &str) -> bool {
    own_path(address).is_some()
}

/// Whether one address leaves the forge out, and has the other's owner and name.
pub(super) fn may_be_one(first: &str, second: &str) -> bool {
    let path = |address: &str| -> Option<String> {
        let (host, path) = address.split_once('/')?;
        (!host.is_empty()).then(|| own_path(address).unwrap_or(path).to_owned())
    };
    (lacks_forge(first) || lacks_forge(second)) && path(first) == path(second)
}

/// What an address that leaves the forge out may stand for. A pattern such as `github.com/acme/*` must hold there too.
pub(super) fn guesses(address: &str) -> Vec<String> {
    let Some(path) = own_path(address) else { return Vec::new() };
    FORGES.iter().map(|forge| format!("{forge}/{path}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_address_is_found_behind_a_proxy_and_nowhere_else() {
        for (address, own) in [
            ("git.example.com/proxy/github.com/acme/shop", Some("github.com/acme/shop")),
            ("git.example.com/proxy/code.example.org/acme/web/shop", Some("code.example.org/acme/web/shop")),
            ("127.0.0.1/code.example.org/acme/shop", Some("code.example.org/acme/shop")),
            ("cache.example.com/https://github.com/acme/shop", Some("github.com/acme/shop")),
            ("git.example.com/a.b/tools/shop", None),
            ("gitlab.com/backup/github.com/acme/shop", None),
            ("/srv/github.com/acme/shop", None),
            ("example.com/github.com/shop", None),
        ] {
            assert_eq!(own_address(address).as_deref(), own, "{address}");
        }
    }

    #[test]
    fn only_a_proxy_may_leave_the_forge_out() {
        let proxied = "127.0.0.1/git/acme/shop";
        assert!(may_be_one(proxied, "github.com/acme/shop") && may_be_one("gitlab.com/acme/shop", proxied));
        assert!(!may_be_one(proxied, "github.com/other/shop") && !may_be_one(proxied, "gitlab.com/x/acme/shop"));
        assert!(!may_be_one("gitlab.com/acme/shop", "github.com/acme/shop"));
        assert!(!may_be_one("example.com/git/acme/shop", "github.com/acme/shop"));
        assert!(!may_be_one("localhost/acme/shop", "github.com/acme/shop"));
    }
}
