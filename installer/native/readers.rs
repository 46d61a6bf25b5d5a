//! One digest that reaches several harnesses, since they load the same file: `~/.claude/CLAUDE.md` may be a link to
//! Codex's `AGENTS.md`, and OpenCode loads that.

use std::path::{Path, PathBuf};

use memrepo_adapters::{Adapter, FileSpec, Shape};

use super::Harness;
use crate::app::resolved;
use crate::report::Notice;

/// Another harness that loads one of this harness's files.
pub struct Reader {
    file: PathBuf,
    adapter: &'static dyn Adapter,
}

/// Takes its own digest from each harness that loads another's, and tells that other who reads along.
pub fn share_digests(harnesses: &mut [Harness]) {
    withhold_overheard(harnesses);
    let staying: Vec<usize> =
        (0..harnesses.len()).filter(|at| harnesses[*at].is_ready() && !harnesses[*at].gets_nothing()).collect();
    let mut digests: Vec<Digest> = Vec::new();
    for &owner in &staying {
        // A harness's own list has too little room to serve another.
        let is_list = |spec: &FileSpec| matches!(spec.shape, Shape::List { .. });
        let files = harnesses[owner].layout.files.iter().filter(|spec| is_digest(spec) && !is_list(spec));
        digests.extend(files.map(|spec| Digest { owner, file: spec.path.clone(), real: resolved(&spec.path) }));
    }
    for &at in &staying {
        let own: Vec<PathBuf> =
            digests.iter().filter(|digest| digest.owner == at).map(|own| own.real.clone()).collect();
        let loaded: Vec<PathBuf> = harnesses[at].layout.all_loaded().map(|file| resolved(file)).collect();
        let adapter = harnesses[at].adapter();
        let mut source = None;
        for digest in digests.iter().filter(|digest| digest.owner != at) {
            // Where two harnesses have one file for their digests, `FileOwners` gives it to the first.
            let is_same_file = own.contains(&digest.real);
            if is_same_file || loaded.contains(&digest.real) {
                harnesses[digest.owner].readers.push(Reader { file: digest.file.clone(), adapter });
                source = source.or((!is_same_file).then(|| digest.file.clone()));
            }
        }
        let harness = &mut harnesses[at];
        // One that others depend on keeps its digest.
        if let Some(file) = source
            && harness.readers.is_empty()
        {
            harness.layout.files.retain(|spec| !is_digest(spec));
            harness.report.note(Notice::DigestOfAnother(file));
            digests.retain(|digest| digest.owner != at);
        }
    }
}

/// Takes away each digest that a harness which may be given nothing would load.
fn withhold_overheard(harnesses: &mut [Harness]) {
    let mut overheard = Vec::new();
    for reader in harnesses.iter().filter(|harness| !harness.may_be_given) {
        let own = reader.layout.files.iter().filter(|spec| spec.outlet.is_some()).map(|spec| &spec.path);
        let places = own.chain(reader.layout.all_loaded()).chain(&reader.layout.overhears);
        overheard.extend(places.map(|place| (resolved(place), reader.adapter().name())));
    }
    for (place, reader) in overheard {
        for harness in harnesses.iter_mut().filter(|harness| harness.may_be_given) {
            let is_overheard = |spec: &FileSpec| is_digest(spec) && resolved(&spec.path).starts_with(&place);
            if harness.layout.files.iter().any(is_overheard) {
                harness.layout.files.retain(|spec| !is_overheard(spec));
                harness.report.note(Notice::DigestWithheld(reader));
            }
        }
    }
}

struct Digest {
    /// The place of its harness.
    owner: usize,
    file: PathBuf,
    real: PathBuf,
}

fn is_digest(spec: &FileSpec) -> bool {
    spec.outlet.as_ref().is_some_and(|outlet| outlet.entries)
}

impl Harness {
    /// A text in a form that every harness which loads `file` passes on intact, or why there is none.
    pub fn admit_to(&self, file: &Path, text: &str) -> Result<String, &'static str> {
        let mut text = self.adapter().admit(text)?;
        for reader in self.readers.iter().filter(|reader| reader.file == file) {
            text = reader.adapter.admit_shared(&text)?;
        }
        Ok(text)
    }
}
