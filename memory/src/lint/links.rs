//! Links that lead nowhere, and mending those whose file has moved.

use std::ops::Range;

use anyhow::Result;

use super::resolve::{Resolver, Target, join};
use super::{Finding, Notes, Repair, Rule, index, line_at};
use crate::RepoPath;
use crate::format::link::{self, Pointer};
use crate::format::{Entry, Kind, Piece, decode};
use crate::repo::Snapshot;

/// A link in a block.
pub(super) struct Reference {
    /// Where its target is written, in the block's own bytes.
    range: Range<usize>,
    written: String,
    /// It has the form `[title](target)`.
    is_relative: bool,
    pub target: Target,
}

/// The `[[links]]` of a block, and the target of an index line in Markdown's own form.
/// Other Markdown links are left alone, since they often point into a code project.
pub(super) fn references(block: &Entry, resolver: &Resolver) -> Vec<Reference> {
    if matches!(block.kind, Kind::Code | Kind::Decoration | Kind::Frontmatter) || !block.text.contains('[') {
        return Vec::new();
    }
    let raw = decode(block.raw());
    // `[[1, 2]]` and `[["a"]]` are nested arrays.
    let is_array = |target: &str| {
        target.starts_with(['"', '\'']) || (target.contains(',') && !target.contains(char::is_alphabetic))
    };
    let links = link::links(&raw).into_iter().filter(|link| !is_array(link.target));
    let mut found: Vec<_> = links.map(|link| (link.target_range, false)).collect();
    if let Some(pointer) =
        Pointer::parse(&block.text).filter(|pointer| block.kind == Kind::IndexLine && pointer.title.is_some())
        && !pointer.target.starts_with(['/', '~'])
        && join(block.path.folders().last().unwrap_or_default(), pointer.target).is_some()
        && let Some(open) = raw.find("](")
        && let Some(start) = raw[open..].find(pointer.target)
    {
        found.insert(0, (open + start..open + start + pointer.target.len(), true));
    }
    let reference = |(range, is_relative): (Range<usize>, bool)| {
        let written = raw[range.clone()].to_owned();
        Reference { target: resolver.resolve(&block.path, &written, is_relative), range, written, is_relative }
    };
    found.into_iter().map(reference).collect()
}

impl Reference {
    /// How to write the target of a link whose file has moved.
    fn mended(&self, from: &RepoPath) -> Option<String> {
        let Target::Moved(path) = &self.target else { return None };
        if !self.is_relative {
            return Some(path.link_target().to_owned()).filter(|target| !target.contains(['[', ']', '|', '#']));
        }
        let shared = from.folders().zip(path.folders()).take_while(|(a, b)| a == b).count();
        let down: Vec<&str> = path.as_str().split('/').skip(shared).collect();
        Some("../".repeat(from.folders().count() - shared) + &down.join("/").replace(' ', "%20"))
    }
}

pub(super) fn check(notes: &Notes, resolver: &Resolver) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A link in `learned/` is to a file of that harness's own.
    for block in notes.live().filter(|block| block.path.learned_from().is_none()) {
        let (mut line, mut counted) = (block.line, 0);
        for link in references(&block, resolver) {
            let start = link.range.start.max(counted);
            (line, counted) = (line_at(line, &block.raw()[counted..], start - counted), start);
            let (hint, is_fixable) = match &link.target {
                Target::File(_) | Target::Folder(_) => continue,
                Target::Moved(path) => (format!("point it at {path}"), link.mended(&block.path).is_some()),
                Target::Ambiguous(one, other) => {
                    (format!("give the whole path: it could mean {one} or {other}"), false)
                }
                Target::Missing if index::is_bare_link(&block) => ("remove the line, or create the note".into(), true),
                Target::Missing => ("correct the link, or create the note".into(), false),
            };
            let message = format!("there is no file at {:?}", link.written);
            findings.push(Finding::new(&block.path, line, Rule::BrokenLink, message, hint).fixable(is_fixable));
        }
    }
    findings
}

/// Points each broken link at the one file that has its name, where there is just one.
pub fn repair_links(snapshot: &mut Snapshot) -> Result<Vec<Repair>> {
    let (notes, mut repairs, mut edits) = (Notes::of(snapshot)?, Vec::new(), Vec::new());
    let resolver = Resolver::new(snapshot, &notes);
    for block in notes.live() {
        let (mut bytes, mut done) = (Vec::new(), 0);
        for link in references(&block, &resolver) {
            if let Some(target) = link.mended(&block.path).filter(|_| link.range.start >= done) {
                bytes.extend([&block.raw()[done..link.range.start], target.as_bytes()].concat());
                done = link.range.end;
                repairs.push(Repair::at(
                    &block,
                    Rule::BrokenLink,
                    format!("pointed the link to {} at {target}", link.written),
                ));
            }
        }
        if done > 0 {
            bytes.extend(&block.raw()[done..]);
            edits.push((vec![Piece { kind: block.kind, bytes }], block));
        }
    }
    super::replace_all(snapshot, edits)?;
    Ok(repairs)
}
