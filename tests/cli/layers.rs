//! `installer/` and `memory/` are in layers, and each imports only from those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top. Those in one row do not import each other.
type Layers = [&'static [&'static str]];

const INSTALLER: &Layers = &[
    &["main"],
    &["cli"],
    &["commands"],
    &["session"],
    &["collect", "conversations", "plan"],
    &["render"],
    &["native"],
    &["report"],
    &["repos", "state"],
    &["app"],
];

const MEMORY: &Layers = &[
    &["lib"],
    &["dream", "exchange"],
    &["lint", "merge", "search"],
    &["folder", "history"],
    &["project"],
    &["repo"],
    &["screen", "wording"],
    &["litter", "ssh_hosts"],
    &["atomic", "progress", "remote_url"],
    &["format"],
    &["crash", "limits", "parallel", "path", "shell"],
];

/// They print the whole command line's description, so they need `Cli`.
const MAY_IMPORT_CLI: [&str; 2] = ["commands/man.rs", "commands/completions.rs"];

fn sources(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// Each Rust file by its path under `folder`, with its text.
fn files_in(folder: &str) -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let files = sources(&top).into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    let name = |path: &Path| path.strip_prefix(&top).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
}

fn depth(layers: &Layers, module: &str) -> usize {
    let found = layers.iter().position(|row| row.contains(&module));
    found.unwrap_or_else(|| panic!("`{module}` is in no layer. Write one `use crate::` for each module"))
}

/// The imports in a file that do not lead down.
fn violations(layers: &Layers, file: &str, text: &str) -> Vec<String> {
    let own = file.split(['/', '.']).next().unwrap();
    let mut found = Vec::new();
    for path in text.split("crate::").skip(1) {
        let used = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        let is_excepted = used == "cli" && MAY_IMPORT_CLI.contains(&file);
        // `memory/` has the types and functions of `path` at its root.
        let is_of_path = layers == MEMORY && !layers.concat().contains(&used);
        if used != own && !is_of_path && depth(layers, used) <= depth(layers, own) && !is_excepted {
            found.push(format!("{file} imports {used}"));
        }
    }
    let levels_to_the_root = file.trim_end_matches("/mod.rs").split('/').count();
    if text.lines().any(|line| line.starts_with(&format!("use {}", "super::".repeat(levels_to_the_root)))) {
        found.push(format!("{file} leaves its layer by `super`"));
    }
    found
}

#[test]
fn each_layer_imports_only_from_those_below() {
    for (folder, layers) in [("installer", INSTALLER), ("memory/src", MEMORY)] {
        let found: Vec<String> =
            files_in(folder).iter().flat_map(|(file, text)| violations(layers, file, text)).collect();
        assert_eq!(found, [""; 0]);
    }
}

#[test]
fn imports_that_lead_up_or_across_are_found() {
    assert_eq!(
        violations(INSTALLER, "plan/files.rs", "use crate::collect::Reviews;"),
        ["plan/files.rs imports collect"]
    );
    assert_eq!(violations(INSTALLER, "app/mod.rs", "crate::state::visit()"), ["app/mod.rs imports state"]);
    assert_eq!(violations(MEMORY, "repo/mod.rs", "use crate::merge::merge;"), ["repo/mod.rs imports merge"]);
    assert_eq!(violations(INSTALLER, "app/mod.rs", "use super::state;"), ["app/mod.rs leaves its layer by `super`"]);
}

/// Planning takes a `Collected`, and Rust cannot keep its one constructor to a sibling module.
#[test]
fn only_collect_turns_opened_files_into_collected_ones() {
    let mut callers = files_in("installer");
    callers.retain(|(_, text)| text.contains(".into_collected("));
    assert_eq!(callers.iter().map(|(file, _)| file).collect::<Vec<_>>(), ["collect/mod.rs"]);
}
