//! The memory of sub-agents, which each keep a folder of notes that only they load.

use std::path::Path;

use super::projects::REMOTE_MEMORY;
use crate::{Context, FileSpec, Layout, Root, find};

const FOLDER: &str = "agent-memory";
/// For `memory: project` and `memory: local`.
const IN_CHECKOUT: [&str; 2] = [".claude/agent-memory", ".claude/agent-memory-local"];

pub fn describe(root: &Root, context: &Context, layout: &mut Layout) {
    let own = root.paths.get(REMOTE_MEMORY).unwrap_or(&root.dir).join(FOLDER);
    for agent in find::children(&own) {
        let notes = find::markdown(&agent);
        if !own.is_symlink() && !agent.is_symlink() {
            layout.files.extend(notes.into_iter().map(|note| FileSpec::native(note, true)));
        } else if !notes.is_empty() {
            // A link may lead to files that are no memory.
            layout.unmatched.push(agent);
        }
    }
    for checkout in context.checkouts {
        // In the home folder, the project's `.claude` is the user's.
        for dir in IN_CHECKOUT.map(|dir| checkout.root.join(dir)).into_iter().filter(|dir| *dir != own) {
            let Some(note) = find::markdown(&dir).into_iter().next() else { continue };
            // What is committed travels with the project already.
            if !checkout.tracks(&note.strip_prefix(&checkout.root).unwrap_or(&note).to_string_lossy()) {
                layout.in_checkouts.push((dir, checkout.clone()));
            }
        }
    }
    layout.watched.push(own);
}

/// Whether a file is in the folder of a sub-agent.
pub fn owns(file: &Path) -> bool {
    file.ancestors().skip(2).any(|above| above.ends_with(FOLDER))
}
