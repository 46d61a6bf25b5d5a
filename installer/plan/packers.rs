//! Whether a tool that packs a checkout would take a file along. Neither npm nor Docker reads `.git/info/exclude`.

use std::path::{Path, PathBuf};

use memrepo_memory::atomic;
use wildmatch::WildMatch;

use crate::report::Packer;

const PARENTS_OF_PARTS: [&str; 9] =
    ["apps", "packages", "services", "cmd", "src", "docker", "deploy", "infra", "build"];

/// `name` is the file's path in the checkout. With `is_shielded`, an ignore file of ours will stand beside it.
pub fn that_takes(root: &Path, name: &str, is_shielded: bool) -> Option<Packer> {
    if npm_takes(root, name, is_shielded) {
        Some(Packer::Npm)
    } else {
        docker_takes(root, name).then_some(Packer::Docker)
    }
}

/// npm heeds the ignore file in a subfolder, whatever `files` and the one at the root say. It never packs `.git`.
fn npm_takes(root: &Path, name: &str, is_shielded: bool) -> bool {
    let Some((folder, file)) = name.rsplit_once('/').filter(|_| !name.starts_with(".git/")) else { return false };
    let Some(manifest) = atomic::text_of(&root.join("package.json")) else { return false };
    let rules_in = |ignore_file: &str| atomic::text_of(&root.join(folder).join(ignore_file));
    let is_ignored = match rules_in(".npmignore") {
        Some(rules) => leaves_out(&rules, file),
        None => is_shielded || leaves_out(&rules_in(".gitignore").unwrap_or_default(), file),
    };
    // A file that `files` names is packed in any case.
    !is_ignored || manifest.contains(&format!("{name}\""))
}

fn docker_takes(root: &Path, name: &str) -> bool {
    build_files(root).iter().any(|file| {
        let own = atomic::text_of(Path::new(&format!("{}.dockerignore", file.display())));
        let rules = own.or_else(|| atomic::text_of(&root.join(".dockerignore")));
        !leaves_out(&rules.unwrap_or_default(), name)
    })
}

/// The Dockerfiles, and Compose files that build, at the root, one folder down or in a monorepo's parts.
/// Any may have the root as its context.
pub fn build_files(root: &Path) -> Vec<PathBuf> {
    let list = |dir: &Path| std::fs::read_dir(dir).into_iter().flatten().flatten();
    let is_build_file = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let has = |word: &str| name.split(['.', '-', '_']).any(|part| part == word);
        let builds = || atomic::text_of(file).is_some_and(|text| text.contains("build:"));
        (has("dockerfile") || has("containerfile") || (has("compose") && builds())) && !has("dockerignore")
    };
    let mut files = Vec::new();
    for top in list(root).filter(|top| top.file_name() != ".git") {
        if !top.file_type().is_ok_and(|kind| kind.is_file()) {
            let has_parts = PARENTS_OF_PARTS.iter().any(|name| top.file_name() == *name);
            for below in list(&top.path()).map(|below| below.path()) {
                if has_parts {
                    files.extend(list(&below).map(|file| file.path()));
                }
                files.push(below);
            }
        }
        files.push(top.path());
    }
    files.retain(is_build_file);
    files
}

/// By Docker's rules: a pattern starts at the top and covers all below it, and the last that matches decides.
fn leaves_out(rules: &str, path: &str) -> bool {
    let path: Vec<&str> = path.split('/').collect();
    let lines = rules.trim_start_matches('\u{feff}').lines().map(str::trim);
    let last = lines.filter(|line| !line.starts_with('#')).rfind(|line| {
        let parts: Vec<&str> =
            line.trim_start_matches('!').split('/').filter(|part| !["", "."].contains(part)).collect();
        !parts.is_empty() && covers(&parts, &path)
    });
    last.is_some_and(|line| !line.starts_with('!'))
}

fn covers(pattern: &[&str], path: &[&str]) -> bool {
    match (pattern, path) {
        ([], _) => true,
        (_, []) => false,
        (["**", rest @ ..], [_, below @ ..]) => covers(rest, path) || covers(pattern, below),
        ([part, rest @ ..], [name, below @ ..]) => WildMatch::new(part).matches(name) && covers(rest, below),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_rule_that_covers_a_file_decides() {
        for (rules, expected) in [
            (".codex", true),
            ("/.codex/\r\n", true),
            ("**/config.toml", true),
            (".*", true),
            ("*\n!src", true),
            ("config.toml", false),
            (".codex\n!.codex/config.toml", false),
            ("# .codex\n\n", false),
        ] {
            assert_eq!(super::leaves_out(rules, ".codex/config.toml"), expected, "{rules:?}");
        }
    }
}
