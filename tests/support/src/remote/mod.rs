//! Git servers on loopback.

mod http;
mod ssh;

pub use http::{Behaviour, HttpRemote};
pub use ssh::SshRemote;
