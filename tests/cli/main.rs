//! The binary, run in scratch homes.

mod lint;
mod manifests;
mod peer;
mod recall;
mod restore;
mod sync;
mod sync_many;
mod team;
mod transports;
