//! The binary, run in scratch homes.

mod lint;
mod manifests;
mod recall;
