//! `installer/` is in layers, and each imports only from those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top. Those in one row do not import each other.
const LAYERS: [&[&str]; 10] = [
    &["main"],
    &["cli"],
    &["commands"],
    &["session"],
    &["collect", "plan"],
    &["render"],
    &["native"],
    &["report"],
    &["repos", "state"],
    &["app"],
];

/// They print the whole command line's description, so they need `Cli`.
const MAY_IMPORT_CLI: [&str; 2] = ["commands/man.rs", "commands/completions.rs"];

fn sources(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// Each Rust file by its path under `installer/`, with its text.
fn installer() -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("installer");
    let files = sources(&top).into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    let name = |path: &Path| path.strip_prefix(&top).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
}

fn depth(module: &str) -> usize {
    let found = LAYERS.iter().position(|row| row.contains(&module));
    found.unwrap_or_else(|| panic!("`{module}` is in no layer. Write one `use crate::` for each module"))
}

/// The imports in a file that do not lead down.
fn violations(file: &str, text: &str) -> Vec<String> {
    let own = file.split(['/', '.']).next().unwrap();
    let mut found = Vec::new();
    for path in text.split("crate::").skip(1) {
        let used = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        let is_excepted = used == "cli" && MAY_IMPORT_CLI.contains(&file);
        if used != own && depth(used) <= depth(own) && !is_excepted {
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
    let found: Vec<String> = installer().iter().flat_map(|(file, text)| violations(file, text)).collect();
    assert_eq!(found, [""; 0]);
}

#[test]
fn imports_that_lead_up_or_across_are_found() {
    assert_eq!(violations("plan/files.rs", "use crate::collect::Reviews;"), ["plan/files.rs imports collect"]);
    assert_eq!(violations("app/mod.rs", "crate::state::visit()"), ["app/mod.rs imports state"]);
    assert_eq!(violations("app/mod.rs", "use super::state;"), ["app/mod.rs leaves its layer by `super`"]);
}

/// Planning takes a `Collected`, and Rust cannot keep its one constructor to a sibling module.
#[test]
fn only_collect_turns_opened_files_into_collected_ones() {
    let mut callers = installer();
    callers.retain(|(_, text)| text.contains(".into_collected("));
    assert_eq!(callers.iter().map(|(file, _)| file).collect::<Vec<_>>(), ["collect/mod.rs"]);
}
