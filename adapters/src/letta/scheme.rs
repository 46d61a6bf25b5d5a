//! The two layouts of Letta's memory, and the rules that its pre-commit hook holds each to.

use std::fs;
use std::path::Path;

use anyhow::Result;
use git2::{ErrorCode, FileMode, Repository, TreeWalkMode, TreeWalkResult};
use memrepo_memory::RepoPath;
use memrepo_memory::format::{Frontmatter, hash};

use super::agents;
use crate::config::{self, Config};
use crate::{Budget, Copies, FileSpec, Layout, Shape, Unit};

const INDEX: &str = "MEMORY.md";
/// The copy of the repo's own `MEMORY.md`, since Letta keeps that name for indexes.
const ROOT_COPY: &str = "root-memory";

struct Scheme {
    digest: &'static str,
    digest_template: &'static str,
    copies: &'static str,
    copy_template: &'static str,
    index: Option<(&'static str, &'static str)>,
}

const SYSTEM: Scheme = Scheme {
    digest: "system/memrepo.md",
    digest_template: "letta/digest",
    copies: "reference/memrepo",
    copy_template: "letta/copy",
    index: None,
};

/// Here frontmatter needs a `name`, which the other layout refuses, and each folder needs an index.
const ROOT: Scheme = Scheme {
    digest: "memrepo.md",
    digest_template: "letta/root-digest",
    copies: "memrepo",
    copy_template: "letta/root-copy",
    index: Some((INDEX, "letta/root-index")),
};

/// A Markdown file in `HEAD`, which is all that Letta reads.
pub struct File {
    path: RepoPath,
    characters: usize,
    read_only: bool,
}

/// Every committed note, less skills and our copies.
pub fn committed(repo: &Repository) -> Result<Vec<File>, git2::Error> {
    let tree = match repo.head() {
        Err(error) if error.code() == ErrorCode::UnbornBranch => return Ok(Vec::new()),
        head => head?.peel_to_tree()?,
    };
    let mut blobs = Vec::new();
    tree.walk(TreeWalkMode::PreOrder, |folder, entry| {
        let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
        if ["skills", SYSTEM.copies, ROOT.copies].contains(&path.as_str()) || entry.name_bytes().starts_with(b".") {
            return TreeWalkResult::Skip;
        }
        if [FileMode::Blob, FileMode::BlobExecutable].map(i32::from).contains(&entry.filemode()) {
            blobs.extend(RepoPath::new(&path).ok().filter(RepoPath::is_markdown).map(|path| (path, entry.id())));
        }
        TreeWalkResult::Ok
    })?;
    let file = |(path, id)| {
        let blob = repo.find_blob(id)?;
        let text = String::from_utf8_lossy(blob.content());
        let head = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---")).map_or("", |(head, _)| head);
        let read_only = Frontmatter::parse(head).get("read_only").is_some_and(|value| value == "true");
        Ok(File { path, characters: text.chars().count(), read_only })
    };
    blobs.into_iter().map(file).collect()
}

/// A root `MEMORY.md` switches the rules and would fail an older agent's later commits, so we never add one.
/// Before 0.34 that file meant nothing to a local agent, and the hook's policy says which release ran last.
pub fn is_root_layout(dir: &Path) -> bool {
    let policy = fs::read_to_string(dir.join(".git/letta-memory-layout-policy")).unwrap_or_default();
    dir.join(INDEX).is_file() && (!agents::is_local(dir) || policy.trim() == "root-marker")
}

/// A line of an index that points at another of the agent's files. That file is read by itself.
pub fn is_index_line(file: &Path, text: &str) -> bool {
    let link = text.strip_prefix('[').and_then(|rest| rest.split_once("](")?.1.split_once(')'));
    file.ends_with(INDEX) && link.is_some_and(|(target, _)| target.ends_with(".md") && !target.contains("://"))
}

pub fn describe(dir: &Path, files: &[File], layout: &mut Layout) -> Result<()> {
    let is_root_layout = is_root_layout(dir);
    let scheme = if is_root_layout { ROOT } else { SYSTEM };
    let rules = Rules::of(dir, is_root_layout)?;
    let native: Vec<&File> =
        files.iter().filter(|file| ![SYSTEM.digest, ROOT.digest].contains(&file.path.as_str())).collect();

    let mut limits = rules.file_limits(|pattern| matches(pattern, scheme.digest))?;
    if is_root_layout {
        let core = native.iter().filter(|file| !file.path.as_str().contains('/')).map(|file| file.characters);
        let total = rules.config.count(&["maxCoreMemoryCharacters"])?.unwrap_or(65_536);
        // Filling what is left would stop the agent from saving anything.
        limits.push(Budget::new(total.saturating_sub(core.sum()), Unit::CodePoints).percent(75));
    }
    if rules.allows_depth(scheme.digest.matches('/').count())? {
        layout.files.push(FileSpec::digest(dir.join(scheme.digest), Shape::Owned, scheme.digest_template, limits));
    }
    for file in native.iter().filter(|file| !is_about_the_agent(&file.path)) {
        let is_read_only = file.read_only || rules.protects(file.path.as_str());
        layout.files.push(FileSpec::native(file.path.to_path(dir), !is_read_only));
    }

    if let Some(setting) = rules.forbids_copies(&scheme)? {
        layout.notes.push(format!("`{setting}` in its .memfs.config.json allows no copies in {}/", scheme.copies));
    } else {
        layout.copies = Some(Copies {
            dir: dir.join(scheme.copies),
            template: scheme.copy_template,
            name: copy_name,
            index: scheme.index,
            limits: rules.copy_limits(scheme.copies)?,
            max_files: 40,
            max_bytes: 256 << 10,
        });
    }
    Ok(())
}

/// Who the agent is and what Letta set it to do, as opposed to what it has learned.
fn is_about_the_agent(path: &RepoPath) -> bool {
    let path = path.link_target();
    let top = path.strip_prefix("system/").unwrap_or(path).split('/').next();
    matches!(top, Some("persona" | "onboarding" | "memory_filesystem"))
}

/// `.memfs.config.json`. Without that file the `system/` layout has no limits.
struct Rules {
    config: Config,
    apply: bool,
}

impl Rules {
    fn of(dir: &Path, is_root_layout: bool) -> Result<Self> {
        let config = Config::json(&dir.join(".memfs.config.json"))?;
        Ok(Self { apply: is_root_layout || !config.value.is_null(), config })
    }

    fn allows_depth(&self, folders: usize) -> Result<bool> {
        Ok(!self.apply || folders <= self.config.count(&["maxDepth"])?.unwrap_or(2))
    }

    /// The hook refuses a whole commit that creates, changes or removes such a file.
    fn protects(&self, path: &str) -> bool {
        let patterns = config::list(self.config.get(&["readOnlyFiles"]));
        patterns.iter().filter_map(|pattern| pattern.as_str()).any(|pattern| matches(pattern, path))
    }

    /// The setting by which the hook would refuse our copies, and with them the digest.
    fn forbids_copies(&self, scheme: &Scheme) -> Result<Option<&'static str>> {
        if !self.allows_depth(scheme.copies.split('/').count())? {
            return Ok(Some("maxDepth"));
        }
        let mut names = vec![format!("{ROOT_COPY}.md")];
        names.extend(scheme.index.map(|(name, _)| name.to_owned()));
        let is_protected = names.iter().any(|name| self.protects(&format!("{}/{name}", scheme.copies)));
        Ok(is_protected.then_some("readOnlyFiles"))
    }

    /// The limit of the first override whose pattern is wanted, else the general one.
    fn file_limits(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Budget>> {
        let limit = match self.overrides().find(|(pattern, _)| wanted(pattern)) {
            Some((_, limit)) => self.config.count_in(limit, "maxCharacters")?,
            None => self.config.count(&["maxFileCharacters"])?.or(self.apply.then_some(20_000)),
        };
        Ok(limit.map(|limit| Budget::new(limit, Unit::CodePoints)).into_iter().collect())
    }

    /// Copies' names are not known yet, so every override that could meet one counts.
    fn copy_limits(&self, folder: &str) -> Result<Vec<Budget>> {
        let any_copy = format!("{folder}/\0.md");
        let mut limits = self.file_limits(|pattern| matches(pattern, &any_copy))?;
        for (pattern, _) in self.overrides().take_while(|(pattern, _)| !matches(pattern, &any_copy)) {
            if pattern.rsplit_once('/').is_some_and(|(above, _)| matches(above, folder)) {
                limits.extend(self.file_limits(|other| other == pattern)?);
            }
        }
        Ok(limits)
    }

    fn overrides(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        let overrides = config::list(self.config.get(&["fileCharacterLimits"])).iter();
        overrides.filter_map(|rule| Some((rule["pattern"].as_str()?, &rule["maxCharacters"])))
    }
}

/// Letta's globs: `*` and `?` stay within a folder, and `**` crosses any number.
fn matches(pattern: &str, path: &str) -> bool {
    let pieces = [(r"\*\*/", "(?:.+/)?"), (r"\*\*", ".+"), (r"\*", "[^/]*"), (r"\?", "[^/]")];
    let regex = pieces.iter().fold(regex_lite::escape(pattern), |regex, (glob, meaning)| regex.replace(glob, meaning));
    regex_lite::Regex::new(&format!("^{regex}$")).is_ok_and(|regex| regex.is_match(path))
}

/// One flat ASCII name for each note: a space fails the commit, a file with a foreign name is silently
/// not loaded, and folders are limited. Any name that had to change more than `/` to `.` carries a hash.
fn copy_name(path: &RepoPath) -> String {
    if *path == RepoPath::root() {
        return format!("{ROOT_COPY}.md");
    }
    let stem = path.link_target();
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_/".contains(c);
    if stem.chars().all(is_plain) && stem.len() <= 120 && !["memory", ROOT_COPY].contains(&stem) {
        return format!("{}.md", stem.replace('/', "."));
    }
    let lower = stem.to_ascii_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let readable = if words.is_empty() { "note".to_owned() } else { words.join("-") };
    format!("{readable:.60}+{:012x}.md", hash(path.as_str().as_bytes()) >> 16)
}
