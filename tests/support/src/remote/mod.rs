//! Git servers on loopback.

mod http;
#[cfg(unix)]
mod ssh;

pub use http::{Behaviour, HttpRemote};
#[cfg(unix)]
pub use ssh::SshRemote;
