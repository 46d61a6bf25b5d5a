//! The binary, run in scratch homes.

mod collect;
mod collect_many;
mod context;
mod dream;
mod exclusions;
mod faults;
mod forms;
mod history;
mod identity;
mod import;
mod install;
mod limits;
mod lint;
mod manifests;
mod outlets;
mod peer;
mod project_folders;
mod projects;
mod recall;
mod remember;
mod restore;
mod sync;
mod sync_many;
mod team;
mod transports;
mod versions;
