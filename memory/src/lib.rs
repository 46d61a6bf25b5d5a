//! The Agent Memory Repo format and its Git repository. This crate knows no harness.

pub mod atomic;
pub mod crash;
pub mod dream;
pub mod exchange;
pub mod folder;
pub mod format;
pub mod history;
pub mod limits;
pub mod lint;
pub mod litter;
pub mod merge;
pub mod parallel;
mod path;
pub mod progress;
pub mod project;
pub mod remote_url;
pub mod repo;
pub mod screen;
pub mod search;
pub mod shell;
pub mod ssh_hosts;
pub mod wording;

pub use path::{RepoPath, Scope, real_path};
