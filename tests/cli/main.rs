//! The binary, run in scratch homes.
// What only the tests for Linux use is unused elsewhere.
#![cfg_attr(not(target_os = "linux"), allow(unused_imports, dead_code))]

mod briefing;
mod cloud;
mod collect;
mod collect_many;
mod consent;
mod context;
mod digest;
mod dream;
mod exclusions;
mod faults;
mod files;
mod filters;
mod forms;
mod fresh;
mod git_setups;
mod history;
mod identity;
mod import;
mod inline;
mod install;
mod layers;
mod limits;
mod lint;
mod manifests;
mod notes;
mod offers;
mod outlets;
mod peer;
mod project_folders;
mod projects;
mod recall;
mod relocate;
mod remember;
mod repeats;
mod restore;
mod run;
mod screens;
mod sync;
mod sync_many;
mod team;
mod text;
mod transports;
mod versions;
mod waiting;
