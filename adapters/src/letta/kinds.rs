//! What the files of a Letta agent's memory are about. The agent names them as it likes, so this goes by their words.

use std::path::Path;

use crate::About;
use crate::about::words;

const USER_WORDS: [&str; 6] = ["human", "humans", "owner", "preferences", "user", "users"];

/// Whatever is not filed under its human is the agent's own persona, work or reference library.
pub fn about_file(file: &Path) -> Option<About> {
    let root = file.ancestors().skip(1).find(|dir| dir.join(".git").exists())?;
    Some(about_name(file.strip_prefix(root).ok()?.to_str()?))
}

pub fn about_name(name: &str) -> About {
    let words = words(name);
    let is_users = words.iter().take_while(|word| *word != "persona").any(|word| USER_WORDS.contains(&word.as_str()));
    if is_users { About::User } else { About::Agent }
}
