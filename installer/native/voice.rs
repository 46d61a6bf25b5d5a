//! Whether a text would be false or meaningless to another agent, or in another project. Only its words can tell.

use std::sync::LazyLock;

use memrepo_memory::format::{Block, Kind, Metadata};
use regex_lite::Regex;

/// The start of a text, a line or a sentence, with any emphasis after it.
const START: &str = r"(?:^|\n|[.!?:][*_]* |[。！？：])[\s*_>#-]*";

/// A role, as it is given to an agent or as the agent states it.
const ROLES: &str = concat!(
    r"you are |you're |you will act |your (?:role|job|name|task|mission|purpose|persona)\b|act as (?:an?|my|the) ",
    r"|this (?:agent|bot|assistant) |the (?:agent|bot|assistant) (?:is|was|has|runs|serves) |this is an? [^.]{0,40}\b(?:agent|bot|assistant)\b",
    r"|i(?: am|'m) [^.]{0,50}\b(?:agent|bot|assistant|ai)[.,:; ](?:\s|$|for|that|who|in|of|with|to)",
    r"|i (?:serve|answer|assist|reply|respond|moderate|am deployed|am hosted|must)\b",
    r"|my (?:role|job is to|purpose|persona|process|creator|operator|human|tools|replies)\b",
    r"|你是|您是|你的(?:角色|任务|任務|身份|名字)|你(?:将|將)?扮演|我是.{0,24}(?:助手|助理|机器人|機器人|智能体)",
    r"|あなたは|君は|お前は|あなたの(?:役割|名前)|私は.{0,24}(?:アシスタント|エージェント|ボット)|당신은|너는",
    r"|[Тт]ы |[Вв]ы [—–-]|[Тт]воя (?:роль|задача)|[Тт]и [—–-]|[Яя] [—–-] .{0,40}(?:ассистент|агент|бот)",
    r"|du bist |deine (?:rolle|aufgabe)|tu es |vous êtes |ton rôle|(?:tú )?eres |tu (?:rol|papel) |actúa como",
    r"|você é |seu papel|aja como|(?:tu )?sei (?:un|il|la)|je bent |jij bent |jesteś |sen bir |bạn là |kamu adalah",
);

/// One harness's tools and machinery, and the items of a task list.
const MACHINERY: &str = concat!(
    r"^\[[ x]\] |^(?i:todo):|\b(?:Read|Write|Edit|Bash|Task|Glob|Grep) tools?\b",
    r"|\b(?:write_file|read_file|edit_file|run_shell_command|save_memory|web_search|memory_[a-z]+|skill_[a-z]+)\b",
    r"|/skills/|\bSKILL\.md|\bfuture \w+ sessions\b",
);

/// "I must", in a language that does not put it first in its sentence.
const DUTY: &str = "(?:^| )[Яя] (?:должен|должна|обязан)";

/// A remark on the file that it stands in. It says nothing of whose the rest is.
const THIS_FILE: &str = r"\b[Tt]his (?:file|document|memory block)\b";

const THIS_PROJECT: &str = concat!(
    r"\b(?:this|the current) (?:project|repo|repository|codebase|code base|monorepo|app|workspace)\b",
    r"|(?:这个|這個|本|该|該|当前|當前|此)(?:项目|項目|專案|仓库|代码库)|(?:この|本|当)(?:プロジェクト|リポジトリ)|이 (?:프로젝트|저장소|레포)",
    r"|(?:[Ээ]то[тмг]о?|[Дд]анн(?:ый|ом|ого)|[Тт]екущ(?:ий|ем|его)) (?:проект|репозитори)|репозитори\S* проекта|[Вв] проекте",
    r"|\b[dn]?es[ts]e (?:projeto|proyecto|repositório|repositorio)|\bce (?:projet|dépôt)|\bdiese[msr] (?:projekt|repo)",
    r"|\bquesto (?:progetto|repo)|\bdit project|\b(?:ten|tym|tego) projek|\bbu proje|dự án này",
);

/// The words for a project. One that opens a sentence has it for its subject, unless that says "every".
const PROJECT: &str = concat!(
    r"(?:pro[jy]e[ck]?t[oe]?|projede|progetto|repo|repository|codebase)(?:[ ,:']|$)|[Пп]роекте? |[Dd]ự án",
    r"|项目|項目|專案|プロジェクト|프로젝트",
);
const EVERY: &str = concat!(
    r"\b(?:every|each|any|all|per|new|cada|jede[smr]?|chaque|ogni)\b[^.]{0,20}\b(?:pro[jyg]e|repo)|\bproject manag|\bprefers\b",
    r"|[Кк]ажд|[Лл]юбо|每个|所有|すべての|모든|[Mm]ọi",
);

/// The words for an agent, and the chats that one is reached by.
const AGENT: &str = concat!(
    r"(?:^|[ '(])(?:bot|agente?|persona is|ass?ist[ae]n(?:te?|\S*n)|asystent|telegram|discord|whatsapp)(?:[ ,.:;']|$)",
    r"|[Аа]ссистент|[Аа]гент|(?:^| )[Бб]от[ ,.]|助手|助理|机器人|機器人|智能体|飞书|アシスタント|エージェント|ボット|봇|어시스턴트|trợ lý",
);

/// The words for the user, and the verbs that a list of facts uses of them.
const USER: &str = concat!(
    r"^(?:i |my )|\b(?:user|usuari[oa]|usuário|nutzer|benutzer|utilisateur|utente|prefers|likes|dislikes|wants|hates)\b",
    r"|^uses |[Пп]ользовател|用户|用戶|ユーザー|사용자|kullanıcı|người dùng",
);

/// A file, a folder or an identifier from a program.
const CODE: &str = concat!(
    r"[\w.@~-]*/[\w.-]+/[\w./-]*|\b\w+/[\w-]+\.[a-z]{1,4}\b|(?:^|[ `])\.?[a-z_][\w-]*/(?:[ `,.]|$)",
    r"|\b[\w-]+\.(?:md|rs|py|tsx?|jsx|json|ya?ml|toml|cs|go|rb|java|sh|sql)\b|`[^`]*(?:[a-z][A-Z]|\(\))[^`]*`",
);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are fixed")
}

/// Whether it speaks as or to one agent. With `is_agents_hand`, the first person is the agent unless it states a taste.
pub fn is_one_agents(text: &str, is_agents_hand: bool) -> bool {
    static ON_ITS_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(THIS_FILE));
    ON_ITS_FILE.is_match(text) || has_agents_voice(text, is_agents_hand)
}

fn has_agents_voice(text: &str, is_agents_hand: bool) -> bool {
    static ONE_AGENT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{START}(?i:{ROLES})|{DUTY}|{MACHINERY}")));
    static FIRST_PERSON: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"{START}(?:I\b|My |我|私は|Я )\S* ?(\w*)|\bof mine\b")));
    const TASTES: [&str; 9] = ["prefer", "like", "love", "hate", "dislike", "want", "use", "live", "work"];
    let is_agent = |found: regex_lite::Captures| found.get(1).is_none_or(|verb| !TASTES.contains(&verb.as_str()));
    ONE_AGENT.is_match(text) || (is_agents_hand && FIRST_PERSON.captures_iter(text).any(is_agent))
}

/// Whether it says "this project", has a project for its subject, or is so full of code that it can only be about one.
pub fn is_one_projects(text: &str) -> bool {
    static THIS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?im){THIS_PROJECT}")));
    static SUBJECT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"(?im)(?:^|\. )[*_]*(?:(?:in|for|on) the \S+ |[^\s.]{{1,6}} |\W{{0,3}})(?:{PROJECT})"))
    });
    static GENERAL: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){EVERY}")));
    if THIS.is_match(text) {
        return true;
    }
    let seems_so = (SUBJECT.is_match(text) && !is_of_the_user(text)) || code_names(text) >= 3;
    seems_so && !GENERAL.is_match(text)
}

/// Whether it names an agent and not the user. That is enough where the harness has not filed it as the user's.
pub fn is_of_an_agent(text: &str) -> bool {
    static NAMES_ONE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){AGENT}")));
    NAMES_ONE.is_match(text) && !is_of_the_user(text)
}

fn is_of_the_user(text: &str) -> bool {
    static NAMES_THEM: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?im){USER}")));
    NAMES_THEM.is_match(text)
}

/// How many files, folders and identifiers it names. Addresses on the web are none.
pub fn code_names(text: &str) -> usize {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\w+://\S+|{CODE}")));
    NAME.find_iter(text).filter(|name| !name.as_str().contains("://")).count()
}

/// For each block, whether it, or the heading or first paragraph of a section around it, is one agent's.
/// Under "I answer the choir's questions", the bullets are that agent's too. A heading of `title_level` opens nothing.
pub fn agents_blocks(blocks: &[Block], is_agents_hand: bool, title_level: u8) -> Vec<bool> {
    static CHAT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\b(?:discord|slack|telegram|whatsapp|agent instructions)\b"));
    let level_of = |block: &Block| match block.kind {
        Kind::Heading(level) if level > title_level => Some(level),
        _ => None,
    };
    // The level of the section that is the agent's. Under no heading, that is only the list below the paragraph.
    let mut opened: Option<Option<u8>> = None;
    let judge = |(at, block): (usize, &Block)| {
        opened = opened.filter(|section| match (section, level_of(block)) {
            (Some(outer), level) => level.is_none_or(|level| level > *outer),
            (None, _) => {
                block.kind == Kind::Item && block.meta.get(Metadata::ADDED) == blocks[at - 1].meta.get(Metadata::ADDED)
            }
        });
        if opened.is_none() && level_of(block).is_some() && CHAT.is_match(&block.text) {
            opened = Some(level_of(block));
        }
        if opened.is_some() || !block.kind.is_entry() {
            return opened.is_some();
        }
        let is_own = is_one_agents(&block.text, is_agents_hand);
        let before = at.checked_sub(1).map(|before| &blocks[before]);
        let is_opening = block.kind == Kind::Paragraph && before.is_none_or(|before| !before.kind.is_entry());
        if is_own && is_opening && has_agents_voice(&block.text, is_agents_hand) {
            opened = Some(before.and_then(level_of));
        }
        is_own
    };
    blocks.iter().enumerate().map(judge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_is_one_agents_in_any_language_and_a_taste_is_not() {
        for text in [
            "You are a pirate",
            "**Note:** This is a public-facing agent",
            "I serve this Slack community",
            "I'm a stateful coding assistant. I learn",
            "你是一位安全审计员",
            "あなたは執事です",
            "Ты — строгий рецензент",
            "Перед правкой я должен спросить",
            "Você é um revisor",
            "Du bist ein Lektor",
            "Check each file with the Read tool",
        ] {
            assert!(is_one_agents(text, false), "{text}");
        }
        for text in
            ["I prefer tabs", "Say so if you are unsure", "I am an AI researcher", "用户是产品负责人", "My cat is Miso"]
        {
            assert!(!is_one_agents(text, false), "{text}");
        }
        assert!(is_one_agents("I keep my replies short", true) && !is_one_agents("I prefer tabs", true));
    }

    #[test]
    fn a_fact_about_an_agent_is_told_from_one_about_the_user() {
        for text in [
            "Soy el bot de la peña",
            "Ich bin der Assistent der Praxis",
            "저는 모임의 봇입니다",
            "Assistant's name is Nova",
        ] {
            assert!(is_of_an_agent(text), "{text}");
        }
        for text in ["Wants the agent to ask first", "User is a research assistant", "The ssh-agent is started by hand"]
        {
            assert!(!is_of_an_agent(text), "{text}");
        }
    }

    #[test]
    fn one_project_is_told_by_its_words_or_its_code() {
        for text in [
            "This project is in Elixir",
            "The project uses aliases",
            "В этом проекте нет тестов",
            "本项目使用 Go",
            "Project uses Go",
            "El proyecto usa Django",
            "Im Projekt wird Java verwendet",
            "项目使用 Vue",
            "현재 프로젝트는 Spring을 사용한다",
            "In the ferry project, never migrate by hand",
            "`useTabs` in src/a.ts calls `getTitle()`",
        ] {
            assert!(is_one_projects(text), "{text}");
        }
        for text in [
            "Use uv in Python projects",
            "Keeps checkouts in ~/code/work",
            "Every project uses pnpm",
            "Uses Project Lombok",
            "My project is a bird feeder",
            "Has pyproject.toml, ruff.toml and ci.yaml in every Python project",
            "See https://example.com/a/b/c.md and/or ask",
        ] {
            assert!(!is_one_projects(text), "{text}");
        }
    }
}
