//! Scratch machines and loopback servers for the tests and benchmarks.

mod machine;

pub use machine::{Machine, Run};
