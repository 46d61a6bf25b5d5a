//! Which Claude Code is installed, told from where its program lies. It is never started.

use std::path::Path;

use memrepo_memory::real_path;

use crate::config::Config;
use crate::{Env, find};

const PACKAGE: &str = "@anthropic-ai/claude-code";
/// The first that loads `rules/`.
const OLDEST: [u32; 3] = [2, 0, 64];

pub fn why_too_old(env: &Env, dir: &Path) -> Option<String> {
    let program = env.programs("claude").next().unwrap_or_else(|| dir.join("local/claude"));
    let version = version_of(&program)?;
    (parse(&version)? < OLDEST).then(|| {
        format!(
            "Claude Code {version} does not load `rules/`, so it gets no user-wide memory: update it to 2.0.64 or later"
        )
    })
}

fn version_of(program: &Path) -> Option<String> {
    let real = real_path(program)?;
    // npm links to a file in the package, or on Windows puts a script beside `node_modules`.
    let beside = real.with_file_name("node_modules").join(PACKAGE);
    for folder in real.ancestors().skip(1).take(3).chain([beside.as_path()]) {
        if let Ok(manifest) = Config::json(&folder.join("package.json"))
            && manifest.text(&["name"]) == Some(PACKAGE)
        {
            return manifest.text(&["version"]).map(str::to_owned);
        }
    }
    // Its own installer has `claude/versions/2.0.50`, and Homebrew `claude-code/2.0.50/claude`.
    let is_release = |path: &&Path| {
        path.parent().is_some_and(|above| above.ends_with("claude/versions") || above.ends_with("claude-code"))
    };
    real.ancestors().take(2).find(is_release).map(|path| find::file_name(path).to_owned())
}

fn parse(version: &str) -> Option<[u32; 3]> {
    let mut numbers = version.split(['.', '-']).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}
