//! The command line and settings that run each harness headless against the mock model.
//!
//! The model is named by flags, variables and files outside the home, so the config under test is left alone.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{Harness, put_on_path, run_limited};
use crate::{Machine, Model};

const KEY: &str = "dummy";
pub const LETTA_MODEL: &str = "lmstudio/mock";

/// A command for one turn, and the settings file that has to outlive it.
pub struct Launch {
    pub command: Command,
    _settings: Option<NamedTempFile>,
}

/// Variables that switch off updates and telemetry, which would only wait for a network.
fn offline(harness: Harness) -> &'static [(&'static str, &'static str)] {
    match harness {
        Harness::ClaudeCode => &[("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")],
        Harness::Letta => &[("DISABLE_AUTOUPDATER", "1"), ("LETTA_CODE_TELEM", "0")],
        Harness::Pi => &[("PI_OFFLINE", "1")],
        Harness::DeepAgents => &[
            ("DEEPAGENTS_CODE_AUTO_UPDATE", "0"),
            ("DEEPAGENTS_CODE_NO_UPDATE_CHECK", "1"),
            ("DEEPAGENTS_CODE_OFFLINE", "1"),
            ("DEEPAGENTS_CODE_OLLAMA_DISCOVERY", "0"),
            ("DEEPAGENTS_CODE_PRICES_AUTO_UPDATE", "0"),
        ],
        Harness::Droid => &[("FACTORY_DROID_AUTO_UPDATE_ENABLED", "false")],
        Harness::Gemini => &[("GEMINI_CLI_NO_RELAUNCH", "true")],
        Harness::OpenCode => &[
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            ("npm_config_offline", "true"),
        ],
        Harness::Copilot => &[("COPILOT_OFFLINE", "true"), ("COPILOT_AUTO_UPDATE", "false")],
        Harness::Cline => &[("CLINE_NO_AUTO_UPDATE", "1"), ("CLINE_TELEMETRY_DISABLED", "1")],
        Harness::Kilo => &[
            ("KILO_DISABLE_AUTOUPDATE", "1"),
            ("KILO_DISABLE_MODELS_FETCH", "1"),
            ("KILO_TELEMETRY_LEVEL", "off"),
            ("npm_config_offline", "true"),
        ],
        Harness::Codex | Harness::OpenClaw | Harness::Hermes | Harness::GitAgent | Harness::Qwen => &[],
    }
}

/// The harness's program, with no model and no arguments.
#[track_caller]
pub fn bare(harness: Harness, machine: &Machine) -> Command {
    let mut command = machine.command(put_on_path(machine, harness.program()));
    command.envs(offline(harness).iter().copied());
    command
}

/// The flag with which a harness keeps no record. From a record, Codex's background agent would rewrite its memories.
pub fn unrecorded(harness: Harness) -> Option<&'static str> {
    match harness {
        Harness::ClaudeCode => Some("--no-session-persistence"),
        Harness::Codex => Some("--ephemeral"),
        Harness::Pi => Some("--no-session"),
        _ => None,
    }
}

#[track_caller]
pub fn turn(harness: Harness, machine: &Machine, model: &Model, dir: &Path, message: &str) -> Launch {
    let mut command = match harness {
        Harness::Letta => letta(machine, model, harness.program()),
        _ => bare(harness, machine),
    };
    command.current_dir(dir).env("PWD", dir);
    let (url, tmp, mut settings) = (model.url(), machine.outside("tmp"), None);
    match harness {
        Harness::ClaudeCode => {
            command.envs(claude_variables(model));
            command.args(["-p", message]);
        }
        Harness::Codex => {
            command.args(["exec", message, "--skip-git-repo-check"]);
            for setting in codex_settings(model) {
                command.args(["-c", &setting]);
            }
            command.env("MOCK_API_KEY", KEY);
        }
        Harness::OpenClaw => {
            let file = settings.insert(openclaw_config(machine, &command, &url));
            command.env("OPENCLAW_CONFIG_PATH", file.path());
            // The file's random name also serves to start a new session.
            let session = file.path().file_stem().unwrap();
            command.args(["agent", "--local", "--model", "mock/mock", "--message", message]);
            command.arg("--session-id").arg(session);
        }
        Harness::Hermes => {
            command.env("CUSTOM_BASE_URL", url).env("OPENAI_API_KEY", KEY);
            command.args(["--provider", "custom", "-m", "mock", "-z", message]);
        }
        Harness::Letta => {
            // Without --agent, Letta makes another agent in each new folder.
            command.args(["--agent", &letta_agent(machine), "--new"]);
            command.args(["--model", LETTA_MODEL, "-p", message]);
        }
        Harness::Pi => {
            let mut provider = provider(&url);
            provider["models"][0]["input"] = json!(["text"]);
            provider["models"][0]["cost"] = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0});
            let source = format!("export default (pi) => pi.registerProvider('mock', {provider});");
            let file = settings.insert(settings_file(&tmp, ".js", &source));
            command.arg("-e").arg(file.path());
            command.args(["--model", "mock/mock", "-p", message]);
        }
        Harness::DeepAgents => {
            let parameters = json!({"base_url": url, "use_responses_api": false}).to_string();
            command.env("OPENAI_BASE_URL", url).env("OPENAI_API_KEY", KEY);
            command.args(["-M", "openai:mock", "--model-params", &parameters]);
            command.args(["--no-mcp", "-q", "-n", message]);
        }
        Harness::GitAgent => {
            // It commits at every start, and the machine has no Git identity.
            for role in ["AUTHOR", "COMMITTER"] {
                command.env(format!("GIT_{role}_NAME"), "Test");
                command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
            }
            command.env("OPENAI_API_KEY", KEY).arg("--dir").arg(dir);
            command.args(["--model", &format!("openai:mock@{url}"), "--prompt", message]);
        }
        Harness::Droid => {
            let config = json!({"customModels": [{
                "provider": "generic-chat-completion-api", "model": "mock", "baseUrl": url, "apiKey": KEY,
            }]});
            let file = settings.insert(settings_file(&tmp, ".json", &config.to_string()));
            command.args(["exec", "--settings"]).arg(file.path());
            command.args(["-m", "custom:mock", message]);
        }
        Harness::Gemini => {
            gemini_signs_in(machine);
            command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
            command.env("GEMINI_API_KEY", KEY).env("GOOGLE_GEMINI_BASE_URL", model.origin());
            command.args(["-m", "gemini-3-pro-preview", "-p", message]);
        }
        Harness::OpenCode | Harness::Kilo => {
            let config = json!({"provider": {"mock": {
                "npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": KEY},
                "models": {"mock": {"name": "mock", "limit": {"context": 1_000_000, "output": 4096}}},
            }}});
            command.env(format!("{}_CONFIG_CONTENT", harness.program().to_uppercase()), config.to_string());
            command.args(["run", "--title", "test", "-m", "mock/mock", message]);
        }
        Harness::Copilot => {
            command.env("COPILOT_PROVIDER_BASE_URL", url).env("COPILOT_PROVIDER_API_KEY", KEY);
            command.env("COPILOT_MODEL", "mock").env("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "1000000");
            command.args(["-p", message]);
        }
        Harness::Cline => {
            let file = settings.insert(settings_file(&tmp, ".json", ""));
            // With another backend, it would leave a daemon behind.
            let variables =
                [("CLINE_PROVIDER_SETTINGS_PATH", file.path()), ("CLINE_SESSION_BACKEND_MODE", "local".as_ref())];
            let auth = ["auth", "-p", "openai-compatible", "-k", KEY, "-m", "mock", "-b", &url];
            run_limited(bare(harness, machine).envs(variables).args(auth)).ok();
            // Without --act, it goes on asking until the model calls its tool for finishing.
            command.envs(variables).args(["-P", "openai-compatible", "-m", "mock", "--act", message]);
        }
        Harness::Qwen => {
            command.env("OPENAI_BASE_URL", url).env("OPENAI_API_KEY", KEY).env("OPENAI_MODEL", "qwen3-coder-plus");
            command.args(["--auth-type", "openai", "-p", message]);
        }
    }
    Launch { command, _settings: settings }
}

#[track_caller]
pub fn connect(harness: Harness, machine: &mut Machine, model: &Model) {
    put_on_path(machine, harness.program());
    for (name, value) in offline(harness) {
        machine.set(name, value);
    }
    match harness {
        Harness::ClaudeCode => {
            for (name, value) in claude_variables(model) {
                machine.set(name, value);
            }
        }
        Harness::Codex => {
            machine.set("MOCK_API_KEY", KEY);
            let path = machine.path(".codex/config.toml");
            let old = fs::read_to_string(&path).unwrap_or_default();
            let kept = old.lines().filter(|line| !line.starts_with("model_provider"));
            // Top-level keys must come before the first table.
            let lines = codex_settings(model).into_iter().chain(kept.map(String::from));
            machine.write(path, lines.map(|line| line + "\n").collect::<String>());
        }
        _ => panic!("only Claude Code and Codex can be connected, not {harness:?}"),
    }
}

/// With a custom address, Gemini takes its way of signing in only from settings, and heeds no other file of them below `/tmp`.
fn gemini_signs_in(machine: &Machine) {
    let path = machine.path(".gemini/settings.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&path).unwrap_or_default()).unwrap_or_default();
    settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
    settings["privacy"]["usageStatisticsEnabled"] = false.into();
    machine.write(path, settings.to_string());
}

fn claude_variables(model: &Model) -> [(&'static str, String); 2] {
    [("ANTHROPIC_BASE_URL", model.origin()), ("ANTHROPIC_API_KEY", KEY.into())]
}

/// Valid both as `-c` arguments and as lines of `config.toml`.
fn codex_settings(model: &Model) -> [String; 2] {
    let url = model.url();
    [
        r#"model_provider="mock""#.into(),
        format!(r#"model_providers.mock={{name="mock",base_url="{url}",env_key="MOCK_API_KEY",wire_api="responses"}}"#),
    ]
}

#[track_caller]
pub fn letta(machine: &Machine, model: &Model, program: &str) -> Command {
    let mut command = machine.command(put_on_path(machine, program));
    command.envs(offline(Harness::Letta).iter().copied());
    command.env("LMSTUDIO_BASE_URL", model.url());
    command.env("LMSTUDIO_API_KEY", KEY);
    command.args(["--backend", "local"]);
    command
}

/// The id of the first pinned agent.
#[track_caller]
pub fn letta_agent(machine: &Machine) -> String {
    let settings = fs::read(machine.path(".letta/settings.json")).unwrap_or_default();
    let settings: Value = serde_json::from_slice(&settings).unwrap_or_default();
    let mut agents = settings["agents"].as_array().into_iter().flatten();
    let pinned = agents.find(|agent| agent["pinned"] == true);
    let id = pinned.and_then(|agent| agent["agentId"].as_str());
    id.expect("Letta has no pinned agent: call `Harness::Letta.start` first").into()
}

/// A provider as Pi describes one. OpenClaw uses the same form.
fn provider(url: &str) -> Value {
    json!({
        "api": "openai-completions", "baseUrl": url, "apiKey": KEY,
        "models": [{"id": "mock", "name": "mock", "contextWindow": 200_000, "maxTokens": 4096}],
    })
}

/// A config that adds the mock to the user's own. It lies beside that, since includes cannot leave their folder.
fn openclaw_config(machine: &Machine, command: &Command, url: &str) -> NamedTempFile {
    let variable = |name: &str| {
        let (_, value) = command.get_envs().find(|(key, _)| *key == name)?;
        Some(machine.path(value?))
    };
    let state = variable("OPENCLAW_STATE_DIR").unwrap_or_else(|| {
        let home = variable("OPENCLAW_HOME");
        home.as_ref().unwrap_or(&machine.home).join(".openclaw")
    });
    let own = variable("OPENCLAW_CONFIG_PATH").unwrap_or_else(|| state.join("openclaw.json"));
    let mut config = json!({"models": {"providers": {"mock": provider(url)}}});
    if own.exists() {
        config["$include"] = json!(format!("./{}", own.file_name().unwrap().display()));
    }
    settings_file(&machine.mkdir(own.parent().unwrap()), ".json", &config.to_string())
}

fn settings_file(dir: &Path, suffix: &str, text: &str) -> NamedTempFile {
    let mut builder = tempfile::Builder::new();
    let file = builder.prefix("mock-").suffix(suffix).tempfile_in(dir).unwrap();
    fs::write(&file, text).unwrap();
    file
}
