use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use git2::{IndexAddOption, Repository, RepositoryInitOptions, Signature};
use memrepo_adapters::Layout;
use memrepo_memory::RepoPath;
use serde_json::{Value, json};

use crate::every::assert_templates_exist;
use crate::home::{Home, assert_says, limits};

const STORE: &str = ".letta/lc-local-backend";
const CLOUD: &str = ".letta/agents/agent-cloud/memory";

fn memory(id: &str) -> String {
    format!("{STORE}/memfs/{id}/memory")
}

fn commit(home: &Home, dir: &str, files: &[(&str, &str)]) -> Repository {
    let repo = Repository::init_opts(home.path(dir), RepositoryInitOptions::new().initial_head("main")).unwrap();
    files.iter().for_each(|(path, text)| home.write(&format!("{dir}/{path}"), text));
    let mut index = repo.index().unwrap();
    index.add_all(["*"], IndexAddOption::FORCE, None).unwrap();
    let author = Signature::now("agent", "agent@example.com").unwrap();
    let tree = index.write_tree().unwrap();
    repo.commit(Some("HEAD"), &author, &author, "Start", &repo.find_tree(tree).unwrap(), &[]).unwrap();
    repo
}

fn local_agent(home: &Home, id: &str, record: Value, files: &[(&str, &str)]) -> Repository {
    home.write(&format!("{STORE}/agents/{}.json", URL_SAFE_NO_PAD.encode(id)), &record.to_string());
    commit(home, &memory(id), files)
}

fn named(home: &Home, name: &str) -> Layout {
    home.describe(&home.roots(Some(name))[0]).unwrap()
}

fn amounts(limits: &[memrepo_adapters::Budget]) -> Vec<usize> {
    limits.iter().map(|limit| limit.amount).collect()
}

#[test]
fn pinned_agents_are_served_else_the_last_used_else_the_only_one() {
    let mut home = Home::of("letta");
    home.mkdir(".letta");
    assert_says(&home.layout().waiting.unwrap(), &["no agent yet"]);
    local_agent(&home, "a", json!({"name": "main"}), &[]);
    local_agent(&home, "sub", json!({"tags": ["role:subagent"]}), &[]);
    assert_eq!(home.dirs(None), [memory("a")]);

    local_agent(&home, "b", json!({"name": "twin"}), &[]);
    local_agent(&home, "c", json!({"name": "twin"}), &[]);
    assert_says(&home.layout().waiting.unwrap(), &["pin one", "letta:a"]);
    let mut settings = json!({"sessionsByServer": {"local:x": {"agentId": "c"}}});
    home.write(".letta/settings.json", &settings.to_string());
    assert_eq!(home.dirs(None), [memory("c")]);
    settings["agents"] = json!([{"agentId": "a", "pinned": true}, {"agentId": "b", "pinned": true}, {"agentId": "c"}]);
    home.write(".letta/settings.json", &settings.to_string());
    assert_eq!(home.roots(None).into_iter().filter_map(|root| root.name).collect::<Vec<_>>(), ["main", "b"]);

    assert_eq!(home.dirs(Some("main")), [memory("a")]);
    assert_says(&home.error(Some("twin")), &["b, c"]);
    commit(&home, "moved/memfs/d/memory", &[]);
    home.set("LETTA_LOCAL_BACKEND_DIR", "~/moved");
    assert_eq!(home.dirs(None), ["moved/memfs/d/memory"]);
}

#[test]
fn an_agent_that_uploads_is_served_only_by_name() {
    let home = Home::of("letta");
    commit(&home, CLOUD, &[]);
    assert_says(&home.layout().waiting.unwrap(), &["letta:agent-cloud"]);
    assert_says(&named(&home, "agent-cloud").notes[0], &["uploads"]);

    let home = Home::of("letta");
    let repo = local_agent(&home, "a", json!({}), &[]);
    let remembered = home.roots(None).remove(0);
    repo.config().unwrap().set_str("letta.memoryRepository.url", "/backup.git").unwrap();
    let layout = home.describe(&remembered).unwrap();
    assert!(layout.waiting.is_some());
    assert!(named(&home, "a").waiting.is_none());
}

#[test]
fn committed_notes_are_read_less_persona_skills_and_ours() {
    let home = Home::of("letta");
    let skipped =
        ["system/persona.md", "system/persona/voice.md", "skills/a/SKILL.md", "reference/memrepo/a.md", "a.txt"];
    let mut files = skipped.map(|path| (path, "text")).to_vec();
    files.extend([("MEMORY.md", ""), ("system/memrepo.md", ""), ("system/rules.md", "---\nread_only: true\n---\n")]);
    local_agent(&home, "a", json!({}), &files);
    let dir = memory("a");
    home.write(&format!("{dir}/system/untracked.md"), "text");

    let layout = home.layout();
    assert_eq!(home.inlets(&layout), [(format!("{dir}/MEMORY.md"), true), (format!("{dir}/system/rules.md"), false)]);
    assert_eq!(home.outlets(), [format!("{dir}/system/memrepo.md")], "before 0.34, a root index meant nothing");
    assert!(limits(&layout).is_empty());
    assert_eq!(layout.git, Some(home.path(&dir)));
    assert_templates_exist(&layout);
}

#[test]
fn the_root_layout_has_an_index_and_limits() {
    let home = Home::of("letta");
    commit(&home, CLOUD, &[("MEMORY.md", &"é".repeat(61_536)), ("deep/a.md", "not core")]);
    let layout = named(&home, "agent-cloud");
    assert_eq!(layout.files[0].path, home.path(CLOUD).join("memrepo.md"));
    assert_eq!(amounts(limits(&layout)), [20_000, 3000]);
    assert_templates_exist(&layout);
    let copies = layout.copies.unwrap();
    assert_eq!((copies.dir, copies.index.unwrap().0), (home.path(CLOUD).join("memrepo"), "MEMORY.md"));
}

#[test]
fn a_local_agent_has_the_root_layout_once_its_hook_has() {
    let home = Home::of("letta");
    let repo = local_agent(&home, "a", json!({}), &[("MEMORY.md", ""), ("human.md", ""), ("system/old.md", "")]);
    std::fs::write(repo.path().join("letta-memory-layout-policy"), "root-marker\n").unwrap();
    let dir = memory("a");
    assert_eq!(home.outlets(), [format!("{dir}/memrepo.md")]);
    assert!(home.adapter.loads(&home.path(&dir).join("human.md")));
    assert!(!home.adapter.loads(&home.path(&dir).join("system/old.md")));
}

#[test]
fn an_index_gives_its_facts_and_not_its_pointers() {
    let index = "# Memory\n\n- [Human](human.md) - who I work with\n- [Wiki](https://example.com/a.md) has the rota\n";
    assert_eq!(Home::of("letta").texts("MEMORY.md", index), ["[Wiki](https://example.com/a.md) has the rota"]);
}

#[test]
fn files_that_its_config_protects_are_not_written() {
    let home = Home::of("letta");
    let config = json!({"readOnlyFiles": ["system/h*.md", "reference/**"]}).to_string();
    let files = [("system/human.md", ""), ("system/meals.md", ""), (".memfs.config.json", &config)];
    local_agent(&home, "a", json!({}), &files);
    let (dir, layout) = (memory("a"), home.layout());
    let expected = [(format!("{dir}/system/human.md"), false), (format!("{dir}/system/meals.md"), true)];
    assert_eq!(home.inlets(&layout), expected);
    assert!(layout.copies.is_none());
    assert_says(&layout.notes[0], &["readOnlyFiles"]);
}

#[test]
fn its_own_config_sets_sizes_and_depth() {
    let home = Home::of("letta");
    local_agent(&home, "a", json!({}), &[]);
    let configure = |config: Value| home.write(&format!("{}/.memfs.config.json", memory("a")), &config.to_string());
    configure(json!({"maxFileCharacters": 900, "fileCharacterLimits": [
        {"pattern": "system/persona.md", "maxCharacters": 1},
        {"pattern": "system/*.md", "maxCharacters": 500},
        {"pattern": "**/root-*.md", "maxCharacters": 300},
        {"pattern": "reference/**", "maxCharacters": null},
    ]}));
    let layout = home.layout();
    assert_eq!(amounts(limits(&layout)), [500]);
    assert_eq!(amounts(&layout.copies.unwrap().limits), [300]);
    configure(json!({"maxDepth": 1}));
    assert!(home.layout().copies.is_none());
}

#[test]
fn copy_names_are_flat_ascii_and_distinct_in_any_case() {
    let home = Home::of("letta");
    local_agent(&home, "a", json!({}), &[]);
    let name = home.layout().copies.unwrap().name;
    let paths = [
        "a/b.md",
        "a.b.md",
        "a b.md",
        "A/b.md",
        "a/b.MD",
        "日本.md",
        "中文.md",
        "MEMORY.md",
        "memory.md",
        "root-memory.md",
    ];
    let names = paths.map(|path| name(&RepoPath::new(path).unwrap()).to_lowercase());
    assert_eq!(names[0], "a.b.md");
    assert_eq!(BTreeSet::from(names.clone()).len(), paths.len());
    assert!(names.iter().all(|name| name.is_ascii() && !name.contains([' ', '/']) && name != "memory.md"), "{names:?}");
}

#[test]
fn a_lock_a_merge_or_another_branch_makes_it_busy() {
    let home = Home::of("letta");
    let repo = local_agent(&home, "a", json!({}), &[]);
    let tip = repo.head().unwrap().target().unwrap();
    let lock = json!({"pid": std::process::id()}).to_string();
    for (file, text, why) in
        [("letta-memory-operation.lock", lock, "working"), ("MERGE_HEAD", tip.to_string(), "merge")]
    {
        assert_eq!(home.layout().busy, None);
        std::fs::write(repo.path().join(file), text).unwrap();
        assert_says(&home.layout().busy.unwrap(), &[why]);
        std::fs::remove_file(repo.path().join(file)).unwrap();
    }
    std::fs::write(repo.path().join("letta-memory-operation.lock"), json!({"pid": u32::MAX}).to_string()).unwrap();
    assert_eq!(home.layout().busy.is_none(), cfg!(target_os = "linux"), "the lock's owner is dead");
    std::fs::remove_file(repo.path().join("letta-memory-operation.lock")).unwrap();
    repo.set_head_detached(tip).unwrap();
    assert_says(&home.layout().busy.unwrap(), &["`main`"]);
}

#[test]
fn starter_text_is_not_memory_and_dollar_pairs_are_refused() {
    let home = Home::of("letta");
    assert_eq!(home.texts("human.md", "Name: ?\nOccupation: ?\n\n- ?\n- Writes Rust\n"), ["Writes Rust"]);
    assert!(["kill $$", "$&", "$'", "`x$`"].iter().all(|text| home.adapter.admit(text).is_err()));
    assert!(home.adapter.admit("$HOME, $5 and ${X}").is_ok());
}
