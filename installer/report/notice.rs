//! What the user should know about a harness, and need not decide.

use std::path::{Path, PathBuf};

use memrepo_adapters::ChosenBy;

use super::Usage;

#[derive(Clone, PartialEq)]
pub enum Notice {
    /// In the adapter's own words.
    Quirk(String),
    Excluded,
    /// It has the skill from this folder, which is not ours.
    OtherSkill(PathBuf),
    /// It loads this file, which has the digest of another harness, and so gets none of its own.
    DigestOfAnother(PathBuf),

    Unusable {
        file: PathBuf,
        error: String,
    },
    /// Listing a folder passed something over.
    Unlisted {
        dir: PathBuf,
        what: String,
    },
    LeadsIntoRepo(PathBuf),
    SharedFile {
        file: PathBuf,
        clash: Clash,
    },
    /// A folder with notes that are not in the repo, and that only the user can place.
    Stray {
        dir: PathBuf,
        kind: Stray,
    },
    /// An entry that the harness has tied to a project, and that is not taken.
    TaggedEntry(String),
    /// The notes of the project at this path are left alone.
    ProjectStopped {
        project: PathBuf,
        why: Stop,
    },

    DamagedEntry {
        file: PathBuf,
        line: usize,
    },
    DamagedFrontmatter(PathBuf),
    EmptyNote(PathBuf),
    UnreadableNote {
        file: PathBuf,
        why: String,
    },
    /// An index line whose note the repo does not have as it stands.
    LineBeforeNote {
        file: PathBuf,
        line: usize,
    },
    /// An index line that links to no note.
    LineWithoutNote {
        file: PathBuf,
        line: usize,
    },
    FileReset {
        file: PathBuf,
        entries: usize,
    },
    FolderReset {
        dir: PathBuf,
        notes: usize,
    },

    /// Text that the repo has removed, in a file that we never write.
    StaleInFile {
        file: PathBuf,
        line: usize,
    },
    /// The same in a note that is not collected.
    StaleInNote {
        file: PathBuf,
        line: usize,
    },
    UntrustedCorrection {
        note: String,
        project: String,
    },
    IndexTooLong(PathBuf),
    NoRoomForDigest(PathBuf),
    NoRoomForPointer,
    Full {
        file: PathBuf,
        usage: Usage,
    },
    /// Somebody has written inside our block, in a file that is not collected from.
    BlockEdited(PathBuf),
    /// A briefing's file has other text too.
    BesideBriefing {
        file: PathBuf,
        project: PathBuf,
    },
    /// Every file in which it would load a project's briefing is taken, or Git would not ignore it.
    NoBriefing(PathBuf),
    /// This tool would take a briefing's file along with the code.
    BriefingWouldLeave {
        file: PathBuf,
        with: Packer,
    },
    /// It is given nothing: by the config, or else since this setting of its own lets other people talk to it.
    CollectOnly(Option<String>),
    /// Its digest is not written, since this harness, which is given nothing, would load the file.
    DigestWithheld(&'static str),
    /// A note that was dropped in `review` still holds its secret.
    SecretStays(PathBuf),
    /// A briefing would hide this, so none is written.
    BriefingWouldHide(String),
    /// It loads a briefing only on this condition.
    BriefingCondition(&'static str),
    /// A note that we generate, and never collect from, has been edited.
    EditedNote(PathBuf),
    /// A file of ours that holds no memory has been edited.
    Edited {
        file: PathBuf,
        is_wanted: bool,
    },
}

#[derive(Clone, PartialEq)]
pub enum Stray {
    /// Its project cannot be told.
    Unknown,
    /// Several projects save in it.
    Shared,
    /// It is in the checkout at this path.
    Inside(PathBuf),
}

/// Why a file that is linked to another harness's is not served here.
#[derive(Clone, Copy, PartialEq)]
pub enum Clash {
    /// The other shows it to other people.
    Exposed,
    Served,
}

/// Why a project's folder of notes is left alone.
#[derive(Clone, PartialEq)]
pub enum Stop {
    Excluded,
    /// Some of the notes in `dir` may have been written where `pattern` keeps them out.
    Mixed {
        dir: PathBuf,
        pattern: String,
    },
    NeedsConsent {
        dir: PathBuf,
        chosen_by: ChosenBy,
    },
    /// The notes in `dir` are another project's, whose `MEMORY.md` in the repo is `index`. The checkout is now `key`.
    ChangedHands {
        dir: PathBuf,
        key: String,
        index: Option<PathBuf>,
    },
    LeadsIntoRepo,
    RepoUnusable,
}

impl Notice {
    /// The harness's file or folder that it is about.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::OtherSkill(path)
            | Self::Unusable { file: path, .. }
            | Self::Unlisted { dir: path, .. }
            | Self::DigestOfAnother(path)
            | Self::LeadsIntoRepo(path)
            | Self::SharedFile { file: path, .. }
            | Self::Stray { dir: path, .. }
            | Self::DamagedEntry { file: path, .. }
            | Self::DamagedFrontmatter(path)
            | Self::EmptyNote(path)
            | Self::EditedNote(path)
            | Self::UnreadableNote { file: path, .. }
            | Self::LineBeforeNote { file: path, .. }
            | Self::LineWithoutNote { file: path, .. }
            | Self::FileReset { file: path, .. }
            | Self::FolderReset { dir: path, .. }
            | Self::StaleInFile { file: path, .. }
            | Self::StaleInNote { file: path, .. }
            | Self::IndexTooLong(path)
            | Self::NoRoomForDigest(path)
            | Self::Full { file: path, .. }
            | Self::BlockEdited(path)
            | Self::BesideBriefing { file: path, .. }
            | Self::BriefingWouldLeave { file: path, .. }
            | Self::SecretStays(path)
            | Self::Edited { file: path, .. } => Some(path),
            Self::Quirk(_)
            | Self::Excluded
            | Self::TaggedEntry(_)
            | Self::ProjectStopped { .. }
            | Self::UntrustedCorrection { .. }
            | Self::NoRoomForPointer
            | Self::NoBriefing(_)
            | Self::CollectOnly(_)
            | Self::DigestWithheld(_)
            | Self::BriefingWouldHide(_)
            | Self::BriefingCondition(_) => None,
        }
    }

    /// Whether it means that the harness and the repo do not say the same, so that any command should mention it.
    pub fn is_warning(&self) -> bool {
        match self {
            Self::ProjectStopped { why, .. } => *why != Stop::Excluded,
            Self::Unusable { .. }
            | Self::BlockEdited(_)
            | Self::EditedNote(_)
            | Self::SecretStays(_)
            | Self::BriefingWouldLeave { .. }
            | Self::FileReset { .. }
            | Self::FolderReset { .. }
            | Self::StaleInFile { .. }
            | Self::StaleInNote { .. }
            | Self::UntrustedCorrection { .. } => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packer {
    Npm,
    Docker,
}
