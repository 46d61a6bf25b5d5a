//! Commands that are killed, run out of room, may not write, or meet what an earlier accident left.

#[cfg(unix)]
mod kills;
mod leftovers;
#[cfg(feature = "namespaces")]
mod namespaces;
mod scene;
#[cfg(feature = "strace")]
mod system_calls;
