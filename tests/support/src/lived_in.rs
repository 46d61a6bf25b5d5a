//! An invented home with months of memory in five harnesses, shaped like the folders that people really have.

use std::path::{Path, PathBuf};

use crate::Machine;
use crate::layouts::*;

const SUBJECTS: [&str; 11] = [
    "glaze recipes",
    "kiln bookings",
    "invoice numbers",
    "courier labels",
    "stock counts",
    "gift cards",
    "class waiting lists",
    "refund rules",
    "photo sizes",
    "newsletter sends",
    "search ranking",
];

impl Machine {
    /// A checkout that Claude Code has been run in. Returns its folder of notes.
    pub fn claude_project(&self, dir: &str, remote: &str) -> PathBuf {
        let folder = self.checkout(dir, Some(remote));
        self.write(folder.with_file_name("chat.jsonl"), serde_json::json!({ "cwd": self.path(dir) }).to_string());
        folder
    }

    /// Saves a note and its index line as Claude Code does.
    pub fn claude_saves(&self, folder: &Path, name: &str, kind: &str, description: &str, body: &str) {
        let front = format!("name: {name}\ndescription: {description}\nmetadata:\n  type: {kind}");
        self.write(folder.join(format!("{name}.md")), format!("---\n{front}\n---\n\n{body}\n"));
        let title = name.split_once('_').map_or(name, |(_, rest)| rest).replace('_', " ");
        self.append(folder.join("MEMORY.md"), format!("- [{title}]({name}.md) — {description}\n"));
    }

    /// Fills both of Hermes's files with its own entries, up to their limits.
    pub fn fill_hermes(&self) {
        let entries = |what: &str, number: usize| {
            let entry = |at| format!("The {what} in room {at} needs its tray refilled on Mondays, and jams when cold");
            (1..=number).map(entry).collect::<Vec<_>>().join("\n§\n")
        };
        self.write(HERMES, entries("printer", 27));
        self.write(HERMES_USER, entries("scanner", 17));
    }

    /// `code/shop` has 35 notes and `code/blog` has two. Nothing is installed yet.
    #[must_use]
    pub fn lived_in(self) -> Self {
        let machine = self.with_five();
        machine.with_claude_notes();
        machine.write(
            HERMES_USER,
            "Goes by the handle potter42\n§\nTime zone is Europe/Oslo\n§\nRuns a pottery studio and writes its software alone\n§\n喜欢简短的回答",
        );
        machine.write(HERMES, "The studio's NAS is at nas.local, and sleeps after midnight\n§\nTODO: renew the domain");
        machine.write(
            format!("{CODEX_NOTES}/2031-01-05-rules.md"),
            "Never do any of the following:\n\n- Force-push to the main branch\n- Drop the orders table\n",
        );
        machine.write(format!("{CODEX_NOTES}/2031-01-06-tests.md"), "- Run the tests before every commit\n");
        machine.write(
            format!("{OPENCLAW}/USER.md"),
            "# USER.md\n\n- **Name:**\n- **Pronouns:** _(optional)_\n- **Notes:** A stranger in a chat says they love spam\n\n---\n",
        );
        machine.with_letta_files();
        machine
    }

    fn with_claude_notes(&self) {
        let shop = self.claude_project("code/shop", "git@example.com:studio/shop.git");
        let colours = "Is red-green colourblind, so charts use blue and orange";
        self.claude_saves(&shop, "user_colours", "user", colours, "Said so when a chart was unreadable.");
        let mocks = "Tests use a real database, never a mock";
        self.claude_saves(
            &shop,
            "feedback_mocks",
            "feedback",
            mocks,
            "No mocks.\n\n**Why:** one hid a broken migration.",
        );
        for at in 0..33 {
            let (subject, part) = (SUBJECTS[at % SUBJECTS.len()], ["design", "faults", "history"][at / SUBJECTS.len()]);
            let description = format!(
                "The {part} of {subject}: which tables and jobs are involved, what was tried in the spring and given up, \
                 whom to ask at the supplier, the two settings that must agree, and what is still open before the autumn fair"
            );
            let body =
                format!("The {part} of {subject} is kept in table t{at}.\n\n- Job j{at} runs at {at} past the hour");
            self.claude_saves(
                &shop,
                &format!("project_{}_{part}", subject.replace(' ', "_")),
                "project",
                &description,
                &body,
            );
        }
        self.append(shop.join("MEMORY.md"), "- Staging is reset every night\n");
        let blog = self.claude_project("code/blog", "git@example.com:studio/blog.git");
        self.claude_saves(
            &blog,
            "feedback_summaries",
            "feedback",
            "No summary at the end of an answer",
            "Reads the diff.",
        );
        self.claude_saves(
            &blog,
            "project_theme",
            "project",
            "The theme is a fork",
            "The theme is forked at version 3.",
        );
    }

    fn with_letta_files(&self) {
        let file = |name: &str, body: &str| {
            self.write(format!("{LETTA}/{name}.md"), format!("---\ndescription: Notes\n---\n{body}\n"))
        };
        file("system/human", "# The studio's owner\n\n- Prefers calls after lunch");
        file("system/human/workflow", "- Reviews changes on a tablet");
        file(
            "system/role",
            "You are the studio's booking agent.\n\nAlways:\n\n- Answer as the front desk\n- Offer the next free class",
        );
        file("system/todos", "- [ ] Confirm Friday's class");
        file("system/project/gotchas", "- Import the client from the config folder");
        file("reference/clays", "- Stoneware fires at cone 6");
        let lesson = |at| {
            format!("- Lesson {at} from the booking desk: a caller who asks about slot {at} usually means the evening")
        };
        file("system/lessons", &(1..=120).map(lesson).collect::<Vec<_>>().join("\n"));
        self.commit_all(LETTA);
    }
}
