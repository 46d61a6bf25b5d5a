//! Bringing a stored config or ledger up to the present format. Each is migrated as it is read, and stays so once it
//! is saved. No other code knows an earlier format of either.

use std::path::{Path, PathBuf};

use memrepo_memory::atomic;
use memrepo_memory::format::{Document, Draft, Kind};
use serde_json::{Value, json};
use toml_edit::DocumentMut;

use super::{App, resolved};

pub const CONFIG_VERSION: i64 = 2;
pub const LEDGER_VERSION: u64 = 2;

pub struct MigratedConfig {
    pub text: String,
    /// What the user should be told when it is saved.
    pub remarks: Vec<String>,
}

/// A text that is not in version 1 stays as it is.
pub fn config(stored: &str) -> MigratedConfig {
    let mut migrated = MigratedConfig { text: stored.to_owned(), remarks: Vec::new() };
    let Ok(mut document) = stored.parse::<DocumentMut>() else { return migrated };
    let Some(version) = document.get_mut("version").and_then(|version| version.as_value_mut()) else { return migrated };
    if version.as_integer() != Some(1) {
        return migrated;
    }
    let comments = version.decor().clone();
    *version = CONFIG_VERSION.into();
    *version.decor_mut() = comments;
    if let Some(harnesses) = document.get_mut("harness").and_then(|table| table.as_table_like_mut()) {
        for (name, options) in harnesses.iter_mut() {
            let Some(options) = options.as_table_like_mut() else { continue };
            // A grant now always covers `forget`, and an upgrade must not widen one.
            let covered_forget = options.remove("allow_forget").and_then(|item| item.as_bool()) == Some(true);
            if !covered_forget && options.remove("allow_writes").and_then(|item| item.as_bool()) == Some(true) {
                migrated.remarks.push(format!(
                    "the grant for {0} is turned off, since it would now cover `forget` too. `memrepo install --allow-writes --harness {0}` gives it again",
                    name.get()
                ));
            }
        }
    }
    migrated.text = document.to_string();
    migrated
}

/// A ledger of version 1. `None` if it is damaged.
pub fn ledger(app: &App, stored: &[u8]) -> Option<Value> {
    let mut ledger: Value = serde_json::from_slice(stored).ok()?;
    let mut roots = Vec::new();
    let sites = ledger.get_mut("sites").and_then(Value::as_object_mut).into_iter().flatten();
    for record in sites.flat_map(|(_, records)| records.as_array_mut()).flatten() {
        roots.push(PathBuf::from(record["root"]["dir"].as_str()?));
        if let Some(notes) = record.get_mut("notes") {
            *notes = by_folder(notes)?;
        }
        let folders = record["owners"].clone();
        for file in record.get_mut("stores").and_then(Value::as_array_mut).into_iter().flatten() {
            let path = PathBuf::from(file["path"].as_str()?);
            let text = atomic::text_of(&path).unwrap_or_default();
            rekey(file, &text);
            if folders.get(path.parent()?.to_str()?).is_some() && file["is_laid_out"] != true {
                ask_for_layout(file, &text);
            }
        }
    }
    if ledger["homes"]["present"].is_null()
        && let Some(home) = original_home(app, &roots)
    {
        ledger["homes"] = json!({ "present": [home, resolved(home)] });
    }
    Some(ledger)
}

/// Records of notes that are listed by their whole paths.
pub fn by_folder(notes: &Value) -> Option<Value> {
    let mut folders = json!({});
    for (path, record) in notes.as_object()? {
        let path = Path::new(path);
        folders[path.parent()?.to_str()?][path.file_name()?.to_str()?] = record.clone();
    }
    Some(folders)
}

/// `Decoded as [String: Any]` may be listed under the hash of `Decoded as`. It is the same entry, and no edit.
fn rekey(file: &mut Value, text: &str) {
    let drafts: Vec<Draft> = match file["shape"]["list"]["separator"].as_str() {
        Some(separator) => text.split(separator).filter_map(|entry| Draft::from_input(entry).ok()).collect(),
        None => Document::parse(text).iter().flat_map(|all| all.entries().map(|block| all.draft(block))).collect(),
    };
    for draft in drafts {
        let Some(former) = draft.as_formerly_read() else { continue };
        let listed_as = format!("{0}:{0}:{1:x}", former.fact(), former.details().digest());
        let mut seen = file.get_mut("seen").and_then(Value::as_array_mut).into_iter().flatten();
        if let Some(unit) = seen.find(|unit| unit.as_str().is_some_and(|unit| unit.ends_with(&listed_as))) {
            let state = unit.as_str().unwrap_or_default().replace(&listed_as, "");
            *unit = format!("{state}{}:{}:{:x}", draft.fact(), former.fact(), draft.details().digest()).into();
        }
    }
}

/// The repo may never have been told an index's order and headings. A unit that has gone makes the next collect tell it.
/// A flat list that has lines of ours is not the user's layout.
fn ask_for_layout(file: &mut Value, text: &str) {
    let Some(seen) = file.get_mut("seen").and_then(Value::as_array_mut) else { return };
    let index = Document::parse(text).unwrap_or_default();
    let has_headings = index.blocks().iter().any(|block| matches!(block.kind, Kind::Heading(_)));
    if has_headings || !seen.iter().filter_map(Value::as_str).any(|unit| unit.starts_with(['p', 'f'])) {
        seen.push("i:0".into());
    }
}

/// A ledger that does not name its home was copied if one of its harnesses lies beside another ledger.
fn original_home<'a>(app: &App, roots: &'a [PathBuf]) -> Option<&'a Path> {
    let ledger = app.state_dir.strip_prefix(&app.env.home).ok()?.join("ledger.json");
    let elsewhere = roots.iter().filter(|dir| !dir.starts_with(&app.env.home));
    elsewhere.flat_map(|dir| dir.ancestors()).find(|dir| dir.join(&ledger).exists())
}
