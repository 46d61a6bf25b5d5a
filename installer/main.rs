//! The `memrepo` command.

mod app;
mod cli;
mod commands;
mod config;
mod engine;
mod import;
mod output;
mod pattern;
mod remotes;
mod session;
mod shelf;
mod state;
mod templates;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    let out = output::Output { json: cli.options.json };
    match app::App::new(cli.options).and_then(|mut app| cli.command.run(&mut app)) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            out.error(&error);
            ExitCode::from(commands::Outcome::Failed as u8)
        }
    }
}
