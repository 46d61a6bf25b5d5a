//! What the files of a Letta agent's memory are about. The agent names them as it likes, so this goes by their words.

use std::path::Path;

use crate::About;
use crate::about::words;

const USER_WORDS: &str = "human humans owner user users";

/// A `project` file counts too: it does not say which project, so "Import from `@/config`" would be read in them all.
const AGENT_WORDS: &str = "active agenda agent agents assistant backlog behavior behaviour charter checklist commands \
    communication constraints conventions current directive directives duties goal goals guardrails guide guidelines \
    identity instruction instructions job mission objectives operating operations orders persona personality plan \
    plans playbook policies policy principles priorities procedure procedures process progress project projects prompt \
    protocol protocols purpose queue reference responsibilities roadmap role roles routine rule rules scratchpad self \
    session skill skills soul state status task tasks todo todos tone tool tools voice workflow workflows";

/// `is_loaded` says whether the file is in every prompt of its own agent. The others are its reference library.
pub fn about_file(file: &Path, is_loaded: bool) -> Option<About> {
    let root = file.ancestors().skip(1).find(|dir| dir.join(".git").exists())?;
    let name = file.strip_prefix(root).ok()?.to_str()?;
    match about_name(name) {
        Some(About::User) => Some(About::User),
        _ if !is_loaded => Some(About::Agent),
        about => about,
    }
}

/// The first word that tells decides: `human/workflow.md` is about the user, and `workflow.md` is the agent's.
pub fn about_name(name: &str) -> Option<About> {
    let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    words(name).iter().find_map(|word| {
        if is_among(USER_WORDS, word) { Some(About::User) } else { is_among(AGENT_WORDS, word).then_some(About::Agent) }
    })
}
