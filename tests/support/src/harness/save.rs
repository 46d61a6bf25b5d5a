//! The calls with which each harness's model saves a fact.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Harness, Outcome, Turn};
use crate::{Call, Request};

impl Turn<'_> {
    /// Runs the turn with the calls that save a one-line fact, and checks that the native store then holds it.
    ///
    /// | Harness | Tool | Lands in |
    /// |---|---|---|
    /// | Claude Code | `Write` | a note and an index line, in the memory folder that its prompt names |
    /// | Codex | `memories__add_ad_hoc_note`, switched on for this turn | `extensions/ad_hoc/notes/` in `~/.codex/memories/` if that exists, else in `memories_v2/` |
    /// | OpenClaw | `write` | a bullet at the end of `~/.openclaw/workspace/MEMORY.md` |
    /// | Hermes | `memory` | an entry in `~/.hermes/memories/MEMORY.md` |
    /// | Letta | `Bash` | a bullet in a new file of its core memory, committed |
    /// | Deep Agents | `edit_file`, or `write_file` while it is empty | a bullet at the end of `~/.deepagents/agent/AGENTS.md` |
    /// | GitAgent | `memory` | a bullet at the end of `memory/MEMORY.md`, committed |
    /// | Gemini CLI | `write_file`, approved for this turn | a bullet at the end of the project's `MEMORY.md` that its prompt names |
    /// | Qwen Code | `write_file`, approved for this turn | a note in the project's folder that its prompt names. After [`Turn::answer`], its background agent writes it, and Qwen rewrites the index |
    /// | Kilo | `kilo_memory_save`, approved for this turn, after [`Harness::kilo_enables_memory`] | a bullet in the project's `project.md` |
    ///
    /// The others have no memory of their own. For a store in another place, or a save that should fail, use `call`.
    #[track_caller]
    pub fn save(self, fact: &str) -> Outcome {
        let (harness, machine) = (self.harness, self.machine);
        let (slug, bullet) = (slug_of(fact), format!("- {fact}\n"));
        let (store, turn) = match harness {
            Harness::ClaudeCode => {
                (machine.path(".claude/projects"), self.claude_note("project", "Saved on request", fact))
            }
            Harness::Codex => {
                let note = json!({"filename": format!("2026-01-02T03-04-05-{slug}.md"), "note": fact});
                let turn = self.args(&["-c", "features.memories=true", "-c", "memories.dedicated_tools=true"]);
                // Unless its config names a version, Codex 0.177 uses `memories` only if that exists already.
                let first = machine.path(".codex/memories");
                let folder = if first.is_dir() { first } else { machine.path(".codex/memories_v2") };
                let store = folder.join("extensions/ad_hoc/notes");
                (store, turn.call("memories__add_ad_hoc_note", note))
            }
            Harness::OpenClaw => {
                let file = machine.path(".openclaw/workspace/MEMORY.md");
                let write = json!({"path": "MEMORY.md", "content": extended(&file, &bullet)});
                (file, self.call("write", write))
            }
            Harness::Hermes => {
                let add = json!({"target": "memory", "action": "add", "content": fact});
                (machine.path(".hermes/memories/MEMORY.md"), self.call("memory", add))
            }
            // Only what it files under its human reaches other agents.
            Harness::Letta => (Harness::letta_memory(machine), self.letta_note(&format!("human-{slug}"), &bullet)),
            Harness::DeepAgents => {
                let file = machine.path(".deepagents/agent/AGENTS.md");
                let (old, new) = (text_in(&file), extended(&file, &bullet));
                // `edit_file` needs some text to replace, and the file starts empty.
                let turn = if old.is_empty() {
                    self.call("write_file", json!({"file_path": file, "content": new}))
                } else {
                    self.call("edit_file", json!({"file_path": file, "old_string": old, "new_string": new}))
                };
                (file, turn)
            }
            Harness::GitAgent => {
                let file = self.dir.join("memory/MEMORY.md");
                let save = json!({"action": "save", "content": extended(&file, &bullet), "message": "Save a fact"});
                (file, self.call("memory", save))
            }
            Harness::Gemini => {
                let turn = self.args(&["--yolo"]).call_with(move |request| {
                    let index = path_in(request, "/memory/MEMORY.md");
                    Call::new("write_file", json!({"file_path": index, "content": extended(&index, &bullet)}))
                });
                (machine.path(".gemini/tmp"), turn)
            }
            Harness::Qwen => {
                let turn = self.args(&["--approval-mode", "auto-edit"]).qwen_note("project", fact, fact);
                (machine.path(".qwen/projects"), turn)
            }
            Harness::Kilo => {
                let save = json!({"action": "remember", "text": fact});
                (machine.path(".local/share/kilo/memory"), self.args(&["--auto"]).call("kilo_memory_save", save))
            }
            _ => panic!("{harness:?} has no memory of its own"),
        };
        let outcome = turn.run();
        // Gemini and Qwen keep their records of conversations there too.
        let mut files = machine.files(&store);
        files.retain(|name, _| name.ends_with(".md"));
        assert!(
            text_in(&store).contains(fact) || files.values().any(|text| String::from_utf8_lossy(text).contains(fact)),
            "{harness:?} did not save {fact:?} in {}. Its tools said: {:#?}",
            store.display(),
            outcome.tool_results()
        );
        outcome
    }

    /// Has Claude Code write a note of this `type`, and its index line.
    pub fn claude_note(self, kind: &str, description: &str, fact: &str) -> Self {
        let slug = slug_of(fact);
        let title = slug.replace('-', " ");
        let line = format!("- [{title}]({slug}.md) — saved on request\n");
        let note = format!("---\nname: {slug}\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n\n{fact}\n");
        let write = |path: &Path, text: &str| Call::new("Write", json!({"file_path": path, "content": text}));
        let folder = |request: &Request| path_in(request, "/memory/");
        self.call_with(move |request| write(&folder(request).join(slug + ".md"), &note)).call_with(move |request| {
            let index = folder(request).join("MEMORY.md");
            write(&index, &extended(&index, &line))
        })
    }

    /// Has Qwen Code write a note of this `type`: user-wide if that is `user`, else for the project.
    /// Headless, it writes files only with `--approval-mode auto-edit`.
    pub fn qwen_note(self, kind: &str, description: &str, fact: &str) -> Self {
        let slug = slug_of(fact);
        let note = format!("---\nname: {slug}\ndescription: {description}\ntype: {kind}\n---\n\n{fact}\n");
        let folder = if kind == "user" { "/memories" } else { "/memory" };
        let name = format!("{kind}/{slug}.md");
        self.call_with(move |request| {
            Call::new("write_file", json!({"file_path": path_in(request, folder).join(name), "content": note}))
        })
    }
}

/// The path with this ending, taken from the prompt as a model takes it, so that it checks memrepo's own way of finding it.
fn path_in(request: &Request, ending: &str) -> PathBuf {
    let text = request.text();
    let mut spans = text.split(['`', '\n']);
    let path = spans.find(|span| span.starts_with('/') && span.ends_with(ending));
    path.unwrap_or_else(|| panic!("the prompt names no path that ends in {ending}")).into()
}

/// The first words of a fact, in the form that every harness accepts in a file name.
fn slug_of(fact: &str) -> String {
    let words = fact.split(|c: char| !c.is_ascii_alphanumeric());
    let words = ["note"].into_iter().chain(words.filter(|word| !word.is_empty()));
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(60);
    slug.trim_end_matches('-').into()
}

fn text_in(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default()
}

/// A file's text with one more line.
fn extended(file: &Path, line: &str) -> String {
    let text = text_in(file);
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{text}{gap}{line}")
}
