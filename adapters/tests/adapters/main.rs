//! Each adapter against a scratch home, laid out as its harness would leave it.

mod claude_code;
mod codex;
mod cursor;
mod deepagents;
mod devin;
mod droid;
mod every;
mod gitagent;
mod hermes;
mod home;
mod letta;
mod openclaw;
mod pi;
