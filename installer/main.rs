//! The `memrepo` command.

mod app;
mod cli;
mod collect;
mod commands;
mod conversations;
mod native;
mod plan;
mod render;
mod report;
mod repos;
mod session;
mod state;

use std::process::ExitCode;

use clap::Parser;
use memrepo_memory::progress;
use memrepo_memory::remote_url::RemoteUrl;
use memrepo_memory::screen::printable;

use crate::app::output::Output;

fn main() -> ExitCode {
    let cli = match cli::Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse(&error),
    };
    let out = Output { json: cli.options.json, is_interim: false };
    progress::doing("Working");
    let run = |mut app: app::App| {
        app.require_separate_folders()?;
        app.require_repo_within_grant()?;
        cli.command.run(&mut app)
    };
    let outcome = app::App::new(cli.options).and_then(run).unwrap_or_else(|error| {
        out.error(&error);
        commands::Outcome::Failed
    });
    let _pause = progress::pause();
    // Windows has exit codes that a byte cannot hold.
    u8::try_from(outcome.code()).map_or_else(|_| std::process::exit(outcome.code()), ExitCode::from)
}

/// Prints what clap has to say. Its errors quote arguments, which may hold credentials.
fn refuse(error: &clap::Error) -> ExitCode {
    let said = error.to_string();
    let mut text = said.clone();
    for argument in std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()) {
        // The screen cannot tell a short password, or a token that stands for the user's name.
        if let Some(user) = RemoteUrl::parse(&argument).user {
            text = text.replace(&format!("://{user}@"), "://");
        }
    }
    if error.use_stderr() && std::env::args_os().take_while(|argument| argument != "--").any(|flag| flag == "--json") {
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Output { json: true, is_interim: false }.emit(serde_json::json!({ "error": cause }));
    }
    if !error.use_stderr() || printable(&text) == said {
        error.exit();
    }
    Output { json: false, is_interim: false }.note(text.trim_end());
    ExitCode::from(error.exit_code() as u8)
}
