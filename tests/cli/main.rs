//! The binary, run in scratch homes.

mod manifests;
