//! Scratch machines and loopback servers for the tests and benchmarks.

pub mod eventful;
#[cfg(unix)]
pub mod harness;
pub mod layouts;
mod lived_in;
mod machine;
mod model;
pub mod quality;
pub mod remote;
mod system;

#[cfg(unix)]
pub use harness::Harness;
pub use machine::{Machine, Run};
pub use model::{Call, Model, Request, Transcript};
pub use system::{make_executable, symlink};
