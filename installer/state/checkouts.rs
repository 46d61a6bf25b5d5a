//! The folders in which commands have been run: a line each, so that adding one needs no lock.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use memrepo_memory::atomic;
use memrepo_memory::project::Checkout;

use crate::app::App;

const FILE: &str = "checkouts";
const MOST: usize = 500;

pub fn known(state_dir: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(state_dir.join(FILE)).unwrap_or_default();
    text.lines().map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}

/// The checkout that the command runs in, which is noted for later commands.
pub fn visit(app: &App) -> Option<Checkout> {
    let checkout = app.checkout()?;
    if !app.dry_run {
        register(&app.state_dir, &checkout.root);
    }
    Some(checkout)
}

/// Failing to register is harmless, and usual inside a sandbox or before an install.
fn register(state_dir: &Path, root: &Path) {
    let mut all = known(state_dir);
    let Some(line) = root.to_str().filter(|line| !line.contains('\n') && !all.iter().any(|held| held == root)) else {
        return;
    };
    let file = state_dir.join(FILE);
    if all.len() >= MOST {
        all.retain(|path| path.is_dir());
        let recent: String =
            all.iter().skip(all.len().saturating_sub(MOST / 2)).map(|path| format!("{}\n", path.display())).collect();
        _ = atomic::write(&file, recent.as_bytes(), atomic::Options::default());
    }
    _ = fs::OpenOptions::new()
        .append(true)
        .create(true)
        .open(file)
        .and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
}
