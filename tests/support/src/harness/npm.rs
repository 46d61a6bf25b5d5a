//! The npm packages, packed from this project and installed with no registry.

use std::path::{Path, PathBuf};

use super::{put_on_path, run_limited};
use crate::Machine;

/// This machine's platform, as npm names it.
pub const PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux-x64" };

/// Packs `binary` and returns two tarballs: the launcher's, then the platform's. `npm` and `npx` are on PATH afterwards.
#[track_caller]
pub fn pack(machine: &Machine, binary: impl AsRef<Path>) -> [PathBuf; 2] {
    put_on_path(machine, "npm");
    put_on_path(machine, "npx");
    let out = machine.outside("tarballs");
    let mut command = machine.command(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/pack-npm"));
    command.arg(&out).arg(format!("{PLATFORM}={}", binary.as_ref().display()));
    run_limited(&mut command).ok();
    let version = env!("CARGO_PKG_VERSION");
    ["memrepo".into(), format!("memrepo-{PLATFORM}")].map(|name| out.join(format!("{name}-{version}.tgz")))
}

/// Installs tarballs in a folder outside the home, and returns the `memrepo` that npm links there.
#[track_caller]
pub fn install(machine: &Machine, tarballs: &[PathBuf]) -> PathBuf {
    let prefix = machine.outside("npm");
    let mut command = machine.command(put_on_path(machine, "npm"));
    command.args(["install", "--offline", "--no-audit", "--prefix"]);
    run_limited(command.arg(&prefix).args(tarballs)).ok();
    prefix.join("node_modules/.bin/memrepo")
}
