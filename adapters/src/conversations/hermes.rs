//! Hermes: one database for each profile.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{Place, Role, Store, Transcript, database};

/// The other sources are schedules, subagents and chats, where nothing tells the user from other people.
/// A message that is neither active nor compacted was undone.
const QUERY: &str = "SELECT s.id, s.cwd, m.role, m.timestamp, m.content
    FROM messages m JOIN sessions s ON s.id = m.session_id
    WHERE s.source IN ('cli', 'tui', 'acp', 'desktop') AND m.role IN ('user', 'assistant')
      AND m.content IS NOT NULL AND (m.active OR m.compacted)
    ORDER BY m.session_id, m.timestamp, m.id";
/// A message with several parts is kept as JSON after this.
const PARTS: &str = "\0json:";

pub fn stores(dir: &Path) -> Vec<Store> {
    vec![Store::new(dir.join("state.db"), conversations)]
}

fn conversations(file: &Path, out: &mut Transcript) -> Result<()> {
    database::rows(file, QUERY, out, |row, out| {
        let (id, dir, role, seconds, text): (String, Option<String>, String, f64, String) = row.try_into()?;
        let content = match text.strip_prefix(PARTS) {
            Some(parts) => serde_json::from_str(parts)?,
            None => Value::String(text),
        };
        let role = if role == "user" { Role::User } else { Role::Assistant };
        out.add(Place { conversation: &id, dir: dir.as_deref() }, role, &(seconds * 1000.0).into(), &content);
        Ok(())
    })
}
