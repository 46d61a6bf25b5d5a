//! OpenCode: one database, in which a message's parts are rows of their own.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{Place, Role, Store, Transcript, database};

/// A session with a parent is a subagent's.
const QUERY: &str = r#"SELECT s.id, s.directory, m.time_created, m.data, p.data
    FROM part p JOIN message m ON m.id = p.message_id JOIN session s ON s.id = m.session_id
    WHERE s.parent_id IS NULL AND instr(p.data, '"text"')
    ORDER BY s.id, m.time_created, p.id"#;

pub fn stores(data_dir: &Path) -> Vec<Store> {
    vec![Store::new(data_dir.join("opencode.db"), conversations)]
}

fn conversations(file: &Path, out: &mut Transcript) -> Result<()> {
    database::rows(file, QUERY, out, |row, out| {
        let (id, dir, time, message, part): (String, String, i64, String, String) = row.try_into()?;
        let (message, part): (Value, Value) = (serde_json::from_str(&message)?, serde_json::from_str(&part)?);
        if part["type"] == "text" && part["synthetic"] != true && message["summary"] != true {
            let role = if message["role"] == "user" { Role::User } else { Role::Assistant };
            out.add(Place { conversation: &id, dir: Some(&dir) }, role, &time.into(), &part["text"]);
        }
        Ok(())
    })
}
