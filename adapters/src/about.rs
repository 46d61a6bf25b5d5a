//! What a piece of memory is about, which decides whose prompts it enters.

use std::path::Path;

use memrepo_memory::format::{Frontmatter, Metadata};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum About {
    /// Who the user is.
    User,
    /// How the user likes to work, as they told an agent in some project.
    Feedback,
    /// What the user wrote by hand in an instruction file, for every conversation.
    Rule,
    /// One agent's own identity, role, orders, task list or reference library. It would mislead any other.
    Agent,
    Other,
}

const USER_HEADINGS: [&str; 10] = [
    "human",
    "user",
    "the user",
    "about the user",
    "about user",
    "about me",
    "preferences",
    "user profile",
    "user preferences",
    "user info",
];

/// Each may also come after "my", "your", "agent", "current", "active", "open" or "pending".
const AGENT_HEADINGS: [&str; 19] = [
    "backlog",
    "directives",
    "goals",
    "identity",
    "in progress",
    "instructions",
    "mission",
    "next steps",
    "persona",
    "personality",
    "responsibilities",
    "role",
    "soul",
    "task",
    "tasks",
    "to do",
    "todo",
    "todos",
    "who i am",
];

impl About {
    /// The value of `about` in an entry's brackets. It keeps what the entry's file in the harness said about it.
    pub fn tag(self) -> Option<&'static str> {
        match self {
            Self::User => Some("user"),
            Self::Agent => Some("agent"),
            Self::Rule => Some("rule"),
            Self::Feedback | Self::Other => None,
        }
    }

    /// What an entry's brackets say. Any value that is not ours means `Other`, so that a user can overrule a guess.
    pub fn from_tag(meta: &Metadata) -> Option<Self> {
        let tag = meta.get(Metadata::ABOUT)?;
        Some(
            [Self::User, Self::Agent, Self::Rule]
                .into_iter()
                .find(|about| about.tag() == Some(tag))
                .unwrap_or(Self::Other),
        )
    }

    /// By the `type` in a note's frontmatter, which may also be written inline, as `metadata: {type: user}`.
    pub fn of_note(front: &Frontmatter) -> Self {
        let inline = || {
            let pairs = front.get("metadata")?.replace(['"', '\'', ' ', '{', '}'], "");
            pairs.split(',').find_map(|pair| pair.strip_prefix("type:")).map(str::to_owned)
        };
        match front.get("type").or_else(inline).unwrap_or_default().to_lowercase().as_str() {
            "user" => Self::User,
            "feedback" => Self::Feedback,
            _ => Self::Other,
        }
    }

    /// Whether a note is the user's private one. Where it states no type, a name such as `user_role.md` tells.
    pub fn is_personal(name: &str, front: &Frontmatter) -> bool {
        let is_named_so = name.to_lowercase().split(['_', '-', '.']).next() == Some("user");
        Self::of_note(front) == Self::User || (is_named_so && front.get("type").or(front.get("metadata")).is_none())
    }

    /// By a name that several harnesses use.
    pub fn of_file(file: &Path) -> Option<Self> {
        file.ends_with("USER.md").then_some(Self::User)
    }

    /// By the outermost heading that tells: "Role" under "User" is the user's, and by itself the agent's.
    pub fn of_headings(headings: &[String]) -> Option<Self> {
        headings.iter().find_map(|heading| {
            let name = words(heading).join(" ");
            let owners = ["my ", "your ", "agent ", "current ", "active ", "open ", "pending "];
            let bare = owners.iter().find_map(|owner| name.strip_prefix(owner)).unwrap_or(&name);
            if USER_HEADINGS.contains(&name.as_str()) {
                Some(Self::User)
            } else {
                AGENT_HEADINGS.contains(&bare).then_some(Self::Agent)
            }
        })
    }
}

/// The words of a name, in lower case.
pub fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
