//! Which host a name stands for in the user's SSH config. The files are only read: nothing in them is run.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use wildmatch::WildMatch;

use crate::remote_url::RemoteUrl;

/// The config under one home, read when it is first needed.
#[derive(Debug)]
pub struct SshHosts {
    home: PathBuf,
    lines: OnceLock<Vec<Line>>,
}

/// The lines that bear on a host's name.
#[derive(Debug)]
enum Line {
    /// `Host` or `Match`: what follows holds for a name that fits each list of patterns.
    When(Vec<Vec<String>>),
    HostName(String),
    Include(Vec<Line>),
}

impl SshHosts {
    pub fn under(home: &Path) -> Self {
        Self { home: home.to_owned(), lines: OnceLock::new() }
    }

    /// The normalised address at the host that an SSH address really leads to, if that has another name.
    pub fn resolve(&self, url: &RemoteUrl) -> Option<String> {
        if !url.scheme.contains("ssh") {
            return None;
        }
        let lines = self.lines.get_or_init(|| self.read(&self.home.join(".ssh/config"), &mut Vec::new()));
        let host = host_name(lines, url.host)?.replace("%h", url.host);
        Some(RemoteUrl { host: &host, ..*url }.normalised()).filter(|resolved| *resolved != url.normalised())
    }

    /// `open` holds the files that led here, since one may include itself.
    fn read(&self, file: &Path, open: &mut Vec<PathBuf>) -> Vec<Line> {
        let Some(file) = file.canonicalize().ok().filter(|file| file.is_file() && !open.contains(file)) else {
            return Vec::new();
        };
        let (bytes, mut lines) = (fs::read(&file).unwrap_or_default(), Vec::new());
        open.push(file);
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            let Some((keyword, rest)) = line.trim().split_once([' ', '\t', '=']) else { continue };
            let values = words(rest.trim_start_matches([' ', '\t', '=']));
            match keyword.to_lowercase().as_str() {
                "host" => lines.push(Line::When(vec![values])),
                "match" => lines.push(Line::When(criteria(&values))),
                "hostname" => lines.extend(values.into_iter().next().map(Line::HostName)),
                "include" => {
                    for file in values.iter().flat_map(|pattern| self.files(pattern)) {
                        lines.push(Line::Include(self.read(&file, open)));
                    }
                }
                _ => {}
            }
        }
        open.pop();
        lines
    }

    /// The files that an `Include` names, in order.
    fn files(&self, pattern: &str) -> Vec<PathBuf> {
        let from_home = ["~/", "%d/", "${HOME}/"].iter().find_map(|home| pattern.strip_prefix(home));
        let start = if from_home.is_some() { self.home.clone() } else { self.home.join(".ssh") };
        let step = |dir: &PathBuf, part: Component| {
            let Some(part) = part.as_os_str().to_str().filter(|part| part.contains(['*', '?'])) else {
                return vec![dir.join(part)];
            };
            let names =
                fs::read_dir(dir).into_iter().flatten().filter_map(|file| file.ok()?.file_name().into_string().ok());
            let fits =
                |name: &String| name.starts_with('.') == part.starts_with('.') && WildMatch::new(part).matches(name);
            let mut found: Vec<PathBuf> = names.filter(fits).map(|name| dir.join(name)).collect();
            found.sort();
            found
        };
        let parts = Path::new(from_home.unwrap_or(pattern)).components();
        parts.fold(vec![start], |dirs, part| dirs.iter().flat_map(|dir| step(dir, part)).collect())
    }
}

/// The values of a line, which may be quoted, up to a comment.
fn words(mut rest: &str) -> Vec<String> {
    let mut found = Vec::new();
    while !rest.is_empty() && !rest.starts_with('#') {
        let (word, after) = match rest.strip_prefix(['"', '\'']) {
            Some(inside) => inside.split_once(&rest[..1]).unwrap_or((inside, "")),
            None => rest.split_once([' ', '\t']).unwrap_or((rest, "")),
        };
        found.push(word.to_owned());
        rest = after.trim_start();
    }
    found
}

/// The patterns of a `Match`. A criterion that the name alone cannot decide, such as `exec`, fits nothing.
fn criteria(values: &[String]) -> Vec<Vec<String>> {
    let patterns = |pair: &[String]| match (pair[0].to_lowercase().as_str(), pair.get(1)) {
        ("all", None) => vec!["*".to_owned()],
        ("host" | "originalhost", Some(list)) => list.split(',').map(str::to_owned).collect(),
        _ => Vec::new(),
    };
    values.chunks(2).map(patterns).collect()
}

/// As in OpenSSH, the first value wins, and an included file's last `Host` ends with that file.
fn host_name<'a>(lines: &'a [Line], host: &str) -> Option<&'a str> {
    let matches = |pattern: &str| WildMatch::new_case_insensitive(pattern).matches(host);
    let fits = |list: &Vec<String>| {
        list.iter().any(|pattern| matches(pattern))
            && !list.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
    };
    let mut applies = true;
    lines.iter().find_map(|line| match line {
        Line::When(lists) => {
            applies = lists.iter().all(fits);
            None
        }
        Line::HostName(name) => applies.then_some(name.as_str()),
        Line::Include(inner) => applies.then(|| host_name(inner, host)).flatten(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_and_includes_are_read_as_ssh_reads_them() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir_all(home.path().join(".ssh/conf.d")).unwrap();
        for (file, text) in [
            (
                ".ssh/config",
                "Include conf.d/*\nHost one two # three\n  Include config \"~/more hosts\"\n  hostname=late.example\n\
                 Host *.w !no.w\r\n\tHostName = \"%h.example\"\r\nMatch exec true\nHostName run.example\n\
                 Match originalhost m,n\nHostName match.example\n",
            ),
            (".ssh/conf.d/b", "Host first\nHostName b.example\n"),
            (".ssh/conf.d/a", "Host first\nHostName a.example\n"),
            ("more hosts", "Host one three\nHostName more.example\nHost other\n"),
        ] {
            fs::write(home.path().join(file), text).unwrap();
        }
        let hosts = SshHosts::under(home.path());
        for (url, resolved) in [
            ("git@first:a/b.git", Some("a.example/a/b")),
            ("ssh://git@one:22/a", Some("more.example/a")),
            ("two:a", Some("late.example/a")),
            ("git.w:a", Some("git.w.example/a")),
            ("git@n:a", Some("match.example/a")),
            ("three:a", None),
            ("no.w:a", None),
            ("https://first/a", None),
        ] {
            assert_eq!(hosts.resolve(&RemoteUrl::parse(url)).as_deref(), resolved, "{url}");
        }
    }
}
