//! `[[links]]`, and the index lines that are made of them.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use unicode_normalization::UnicodeNormalization;

use super::Headings;
use crate::RepoPath;

/// One `[[target#heading|alias]]` in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link<'a> {
    /// The whole link, with its brackets.
    pub range: Range<usize>,
    /// Where the target alone stands.
    pub target_range: Range<usize>,
    pub target: &'a str,
}

/// The links in a text, leaving out code and the look-alikes `[[ -f x ]]`, `[[0, 1], [2]]`, `rows[[1]]` and
/// the route `pages/[[...slug]].tsx`.
pub fn links(text: &str) -> Vec<Link<'_>> {
    if !text.contains("[[") {
        return Vec::new();
    }
    let code = code_ranges(text);
    let link_at = |start: usize| {
        let rest = &text[start + 2..];
        let length = rest.find([']', '[', '\n']).filter(|at| rest[*at..].starts_with("]]"))?;
        let target = rest[..length].split(['|', '#']).next()?.trim_end_matches([' ', '\\']);
        let in_code =
            code.get(code.partition_point(|range| range.end <= start)).is_some_and(|range| range.contains(&start));
        let is_subscript = text[..start].ends_with(|c: char| c.is_ascii_alphanumeric());
        let is_route = target.starts_with("...") || (text[..start].ends_with('/') && !text[..start].ends_with("]]/"));
        // A repo may hold one that was pointed into a project, which must be translated back.
        let is_look_alike = (is_subscript || is_route) && !target.starts_with("projects/");
        let is_link = !target.is_empty() && !target.starts_with([' ', ':']) && !in_code && !is_look_alike;
        is_link.then(|| Link {
            range: start..start + length + 4,
            target_range: start + 2..start + 2 + target.len(),
            target,
        })
    };
    text.match_indices("[[").filter_map(|(start, _)| link_at(start)).collect()
}

/// The code spans and code blocks of a text, in order.
pub fn code_ranges(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['`', '~']) && !text.contains("    ") {
        return Vec::new();
    }
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect()
}

/// The text with each link's target replaced, where `translate` gives a replacement.
pub fn retarget(text: &str, mut translate: impl FnMut(&str) -> Option<String>) -> String {
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for link in links(text) {
        if let Some(target) = translate(link.target) {
            out += &text[done..link.target_range.start];
            out += &target;
            done = link.target_range.end;
        }
    }
    out + &text[done..]
}

/// The file that a target names by the format's rule. A target that leaves the repo names none.
pub fn resolve(target: &str, exists: impl Fn(&RepoPath) -> bool) -> Option<RepoPath> {
    let forms = [target.to_owned(), target.nfc().collect(), target.nfd().collect()];
    let names = forms.iter().flat_map(|form| [format!("{form}.md"), form.clone()]);
    names.filter_map(|name| RepoPath::new(&name).ok()).find(exists)
}

/// A line of an index: `[[target]] rest`, or `[title](target) rest`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer<'a> {
    pub target: &'a str,
    /// Present in the second form only.
    pub title: Option<&'a str>,
    pub rest: &'a str,
}

impl<'a> Pointer<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        if text.starts_with("[[") {
            let link = links(text).into_iter().next().filter(|link| link.range.start == 0)?;
            return Some(Self { target: link.target, title: None, rest: text[link.range.end..].trim() });
        }
        let (title, after) = text.strip_prefix('[')?.split_once("](")?;
        let end = after.find(".md)").map(|at| at + 3).or_else(|| after.find(".md>)").map(|at| at + 4))?;
        let target = after[..end].trim_matches(['<', '>']).trim_start_matches("./");
        let is_local = !target.contains("://") && !target.contains("](") && !title.contains('\n');
        is_local.then(|| Self { target, title: Some(title), rest: after[end + 1..].trim() })
    }
}

pub(super) fn is_index_line(text: &str, headings: &Headings) -> bool {
    let Some(pointer) = Pointer::parse(text).filter(|_| !text.contains('\n')) else { return false };
    let is_hook = pointer.title.is_some() && pointer.rest.starts_with(['—', '–', '-', ':']);
    pointer.rest.is_empty() || is_hook || headings.sections.iter().any(|section| is_index_heading(section))
}

pub fn is_index_heading(text: &str) -> bool {
    text.eq_ignore_ascii_case("index")
}
