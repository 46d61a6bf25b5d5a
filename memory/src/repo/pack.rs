//! Packing the repo when Git would. libgit2 never does, and each save stores its whole file again.

use std::fs;
use std::time::Duration;

use super::Repo;
use crate::atomic;
use crate::repo::git::git;

/// Of the 256 folders of loose objects. Git looks at one, and is often off by a thousand.
const SAMPLED: usize = 32;
/// Marks a packing that left too much behind, so that it is not tried after every command.
const FRUITLESS: &str = "packed-in-vain";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

impl Repo {
    /// Whether this handle has moved the branch, and Git's own limits for loose objects or packs are passed.
    pub fn is_due_for_packing(&self) -> bool {
        if !self.has_advanced.get() {
            return false;
        }
        let Some(settings) = self.objects.settings() else { return false };
        let limit = |key: &str, default: i64| {
            settings.get(key).and_then(|value| git2::Config::parse_i64(value).ok()).unwrap_or(default)
        };
        let most_loose = limit("gc.auto", 6700);
        let most_packs = limit("gc.autopacklimit", 50);
        let tried = fs::metadata(self.private_path(FRUITLESS)).and_then(|mark| mark.modified());
        if most_loose <= 0 || tried.is_ok_and(|tried| tried.elapsed().is_ok_and(|age| age < DAY)) {
            return false;
        }
        let names = |folder: &str| {
            fs::read_dir(self.git().commondir().join("objects").join(folder)).into_iter().flatten().flatten()
        };
        let sample: usize = (0..SAMPLED).map(|folder| names(&format!("{folder:02x}")).count()).sum();
        let packs = names("pack").filter(|file| file.file_name().to_string_lossy().ends_with(".pack")).count();
        (sample * 256 / SAMPLED) as i64 > most_loose || (most_packs > 0 && packs as i64 > most_packs)
    }

    /// Runs `git gc --auto` in the foreground. It needs no lock of ours.
    pub fn pack(&self) {
        let mut command = git(&self.root);
        // The count has been made. Unreachable objects go in a pack too, or they would be counted again.
        command.args(["-c", "gc.auto=1", "-c", "gc.cruftPacks=true", "-c", "gc.packRefs=false"]);
        // Among them are the versions that a harness's next edit is merged against.
        command.args(["-c", "gc.pruneExpire=never"]);
        _ = command.args(["gc", "--auto", "--quiet"]).output();
        if self.is_due_for_packing() {
            _ = atomic::write(&self.private_path(FRUITLESS), b"", atomic::Options::default());
        }
    }
}
