//! Things that a person or project has one of at a time. Two facts about one of these may share no word at all.

/// A word that ends in `-` stands for all that begin so. Words in scripts without spaces are looked for anywhere.
const SUBJECTS: [&str; 39] = [
    "based lives living lived moved relocat- resid- wohn- umgezogen vive vivo mudó mudou mora moro habit- déménag- abita \
     trasferit- woon- verhuis- mieszka- przeprowadz- bor flyttat- flyttade yaşı- taşın- жив- переех- 住 搬 引っ越 산다 살고 이사",
    "employer employed joined hired job works arbeitet arbeitgeber trabaja trabalha travaille lavora werkt pracuje работает \
     устроил- 工作 入职 跳槽 勤 転職 직장 근무 이직",
    "boss manager reports chef chefin jefe jefa chefe patron руководител- начальни- 经理 上司 팀장",
    "timezone utc gmt cet cest pst est zeitzone fuseau fuso часовой 时区 タイムゾーン 시간대",
    "single married divorced engaged widowed ledig verheiratet geschieden casad- solter- marié- célibataire женат замужем 单身 结婚 結婚 독신",
    "vegan vegetari- pescatari- meat omnivore fleisch végétari- carne мясо вегетариан- 素食 吃肉 菜食 채식",
    "drinks coffee tea kaffee tee café thé té chá кофе чай 咖啡 茶 コーヒー 커피",
    "wakes wake alarm",
    "phone iphone pixel android galaxy handy téléphone телефон 手机 スマホ 휴대폰",
    "car drives toyota tesla honda volvo auto voiture coche carro машин- 开车 車",
    "npm pnpm yarn bun",
    "pip pipenv poetry uv conda",
    "editor ide vim neovim nvim emacs vscode zed helix sublime intellij éditeur редактор- 编辑器 エディタ 에디터",
    "shell bash zsh fish nushell powershell",
    "macos mac macbook linux ubuntu debian fedora arch nixos windows thinkpad laptop",
    "database postgres- mysql mariadb mongodb sqlite dynamodb datenbank 数据库 データベース",
    "jest vitest mocha pytest unittest playwright cypress",
    "hosted hosting heroku vercel netlify aws azure gcp fly hetzner digitalocean",
    "ci jenkins circleci travis buildkite actions",
    "jira linear trello asana tickets",
    "junior senior staff principal intern promoted",
    "child children daughter son kids baby kinder hijos enfants filhos дети 孩子 子供",
    "react vue svelte angular",
    "tabs spaces indent- einrück- отступ- 缩进",
    "english german french spanish portuguese russian chinese japanese korean italian dutch deutsch englisch inglés \
     español anglais français inglês английск- русск- 英文 中文 英語 日本語 한국어 영어",
    "dark theme",
    "browser chrome firefox safari brave",
    "terminal iterm wezterm alacritty kitty ghostty",
    "prettier eslint biome formatter linter ruff flake8 black",
    "github gitlab bitbucket codeberg forgejo",
    "slack discord mattermost teams",
    "notion obsidian logseq evernote",
    "docker podman kubernetes nomad",
    "webpack vite rollup esbuild parcel",
    "commutes commute cycles bike bus metro subway",
    "remote remotely office hybrid onsite",
    "student studies studying graduated university",
    "metric imperial celsius fahrenheit miles kilometres",
    "concise terse brief verbose detailed thorough kurze ausführlich- breves detallad- кратк- подробн- 简洁 详细 短め 詳しく",
];

fn is_spaced(word: &str) -> bool {
    !word.starts_with(super::is_ideograph)
}

/// The places among the subjects of those that a text speaks of. `words` are its words, in lower case.
pub(super) fn of(text: &str, words: &[String]) -> Vec<usize> {
    static STARTS: std::sync::LazyLock<std::collections::HashMap<char, Vec<(&str, usize)>>> =
        std::sync::LazyLock::new(|| {
            let mut starts = std::collections::HashMap::<_, Vec<_>>::new();
            for (at, subject) in SUBJECTS.iter().enumerate() {
                for cue in subject.split_whitespace() {
                    starts.entry(cue.chars().next().unwrap_or_default()).or_default().push((cue, at));
                }
            }
            starts
        });
    let mut found = Vec::new();
    for word in words {
        let is_said = |cue: &str| match cue.strip_suffix('-') {
            Some(start) => word.starts_with(start),
            None if is_spaced(cue) => word == cue,
            None => text.contains(cue),
        };
        let cues = word.chars().next().and_then(|first| STARTS.get(&first)).into_iter().flatten();
        found.extend(cues.filter(|(cue, _)| is_said(cue)).map(|(_, at)| *at));
    }
    found
}

/// The words by which to search for other facts about a subject: in Latin letters, or else in the other scripts.
pub(super) fn cues(subject: usize, is_latin: bool) -> impl Iterator<Item = &'static str> {
    let cues = SUBJECTS[subject].split_whitespace().map(|cue| cue.trim_end_matches('-'));
    cues.filter(move |cue| cue.starts_with(|c: char| c.is_ascii()) == is_latin || SUBJECTS[subject].len() < 120)
}
