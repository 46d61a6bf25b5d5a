//! What editors, file managers and file-sync tools leave in a folder. None of it is memory, in the repo or in a harness.

use std::collections::HashSet;
use std::path::Path;

use crate::atomic;

/// Whole names, of files or of folders with all that they hold.
#[rustfmt::skip]
const NAMES: [&str; 32] = [
    // Editors
    ".obsidian", ".trash", ".smart-env", ".idea", ".vscode", ".history", ".vs", ".zed", ".netrwhist", "4913",
    // File managers and systems
    ".DS_Store", ".localized", ".AppleDouble", ".fseventsd", ".Spotlight-V100", ".TemporaryItems", "__MACOSX", "Icon\r",
    "Thumbs.db", "ehthumbs.db", "desktop.ini", "Desktop.ini", "$RECYCLE.BIN", ".directory", "@eaDir",
    // File-sync tools
    ".stfolder", ".stversions", ".stignore", ".sync", ".SynologyWorkingDirectory", ".tmp.drivedownload", ".tmp.driveupload",
];
#[rustfmt::skip]
const STARTS: [&str; 14] = [
    "._", ".#", "~$", ".~lock.", ".goutputstream-", ".nfs", ".fuse_hidden", ".Trash", ".dropbox", ".syncthing.",
    "~syncthing~", ".sync_", ".unison.", ".owncloudsync",
];
#[rustfmt::skip]
const ENDINGS: [&str; 12] = [
    "~", ".bak", ".orig", ".tmp", ".kate-swp", ".crswap", "___jb_tmp___", "___jb_old___", ".icloud", ".!sync",
    ":Zone.Identifier", atomic::PARTIAL,
];
/// In lower case: how Syncthing, Dropbox, Nextcloud, Seafile, Unison and others name the losing side of a conflict.
#[rustfmt::skip]
const CONFLICT_MARKS: [&str; 9] = [
    ".sync-conflict-", "conflicted copy", "(conflict ", "(conflict_on_", "(conflicted)", "[conflict", "(sfconflict",
    "(case conflict", "_conflict-20",
];

/// Whether the name alone shows that a `/`-separated path is litter.
pub fn is_litter(path: &str) -> bool {
    path.split('/').any(is_litter_name)
}

/// The same for the file at `path` under `root`, which may also be a copy that only its text gives away.
pub fn is_litter_in(root: &Path, path: &str) -> bool {
    is_litter(path) || is_numbered_copy(&root.join(path))
}

fn is_litter_name(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    // Vim goes from `.swp` back through the alphabet.
    let is_swap = name.starts_with('.') && extension.len() == 3 && extension.starts_with("sw");
    let is_autosave = name.len() > 2 && name.starts_with('#') && name.ends_with('#');
    // As in `notes.md.tmp.4242.1767225600`.
    let is_half_written = name.contains(".md.tmp");
    NAMES.contains(&name)
        || STARTS.iter().any(|start| name.starts_with(start))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || is_swap
        || is_autosave
        || is_half_written
        || is_conflict_copy(name)
}

fn is_conflict_copy(name: &str) -> bool {
    if !name.contains("onflict") {
        return false;
    }
    let name = name.to_lowercase();
    // The second is rclone's, as in `kiln.md.conflict1`.
    CONFLICT_MARKS.iter().any(|mark| name.contains(mark)) || name.contains(".md.conflict")
}

/// iCloud, Google Drive and OneDrive name a copy of `kiln.md` as a person might name another note: `kiln 2.md`,
/// `kiln (1).md`, `kiln-DESKTOP-4F2K.md`. It counts as a copy if half of its lines are also in `kiln.md`.
fn is_numbered_copy(file: &Path) -> bool {
    let Some(stem) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) else { return false };
    let Some(original) = stem_of_original(stem) else { return false };
    let read = |file: &Path| {
        let is_regular = file.symlink_metadata().is_ok_and(|found| found.is_file());
        is_regular.then(|| atomic::read_text(file).ok()?).flatten()
    };
    let (Some(original), Some(copy)) = (read(&file.with_file_name(format!("{original}.md"))), read(file)) else {
        return false;
    };
    let lines = |bytes: &[u8]| -> HashSet<String> {
        let text = String::from_utf8_lossy(bytes);
        text.lines().map(str::trim).filter(|line| !matches!(*line, "" | "---")).map(str::to_owned).collect()
    };
    let copy = lines(&copy);
    2 * copy.intersection(&lines(&original)).count() >= copy.len()
}

fn stem_of_original(stem: &str) -> Option<&str> {
    for machine in ["-DESKTOP-", "-LAPTOP-"] {
        if let Some((original, _)) = stem.split_once(machine) {
            return Some(original);
        }
    }
    let (original, suffix) = stem.rsplit_once(' ')?;
    let number = suffix.trim_matches(['(', ')']);
    let is_small_number = number.len() <= 2 && number.parse::<u8>().is_ok();
    (is_small_number || suffix == "copy").then_some(original)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn litter_is_told_from_notes_by_name() {
        for path in [
            ".obsidian/plugins/x/data.json",
            ".trash/old.md",
            "team/.stversions/kiln~20310102-030405.md",
            "._kiln.md",
            ".kiln.md.swo",
            "kiln.md~",
            "#kiln.md#",
            ".#kiln.md",
            "kiln.md.tmp.4242.1767225600",
            ".kiln.md.icloud",
            "kiln.sync-conflict-20310102-030405-ABCDEFG.md",
            "kiln (laptop's conflicted copy 2031-01-02).md",
            "kiln (Conflicted copy laptop 203101020304).md",
            "kiln_conflict-20310102-030405.md",
        ] {
            assert!(is_litter(path), "{path}");
        }
        for path in
            ["merge-conflicts.md", "sync-conflict-policy.md", "obsidian/tips.md", ".gitattributes", "c#.md", "tmp.md"]
        {
            assert!(!is_litter(path), "{path}");
        }
    }

    #[test]
    fn a_numbered_name_is_litter_only_beside_a_note_with_much_the_same_text() {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("kiln.md", "# Kiln\n\n- Fired on Mondays\n"),
            ("kiln 2.md", "# Kiln\n\n- Fired on Fridays\n"),
            ("kiln (1).md", "# Kiln\n\n- Fired on Fridays\n"),
            ("kiln 3.md", "# Kiln 3\n\n- Is electric\n"),
            ("oven 2.md", "# Kiln\n"),
        ] {
            std::fs::write(dir.path().join(name), text).unwrap();
        }
        let found = ["kiln.md", "kiln 2.md", "kiln (1).md", "kiln 3.md", "oven 2.md"]
            .map(|name| is_litter_in(dir.path(), name));
        assert_eq!(found, [false, true, true, false, false]);
    }
}
