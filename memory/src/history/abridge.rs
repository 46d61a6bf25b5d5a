//! Two versions of a note without most of the bullets that they share, which would only take time to parse.

use memchr::{memchr, memmem, memrchr};

use crate::format::Unreadable;

/// Every other block stays, under its headings, and so does a shared bullet on each side of what differs.
pub(super) fn abridged([old, new]: [&[u8]; 2]) -> [Vec<u8>; 2] {
    let same = shared(old.chunks(64), new.chunks(64), false);
    let head = memrchr(b'\n', &old[..same]).map_or(0, |at| at + 1);
    let same = shared(old[head..].rchunks(64), new[head..].rchunks(64), true);
    let starts_line = |side: &&[u8]| side[..side.len() - same].ends_with(b"\n");
    let later_lines = || memchr(b'\n', &old[old.len() - same..]).map_or(0, |at| same - at - 1);
    let tail = if [old, new].iter().all(starts_line) { same } else { later_lines() };
    let middles = [old, new].map(|side| &side[head..side.len() - tail]);
    // Any other change, such as a new heading, can alter what the shared bullets are or where they stand.
    let last_shared = old[..head].split_inclusive(|b| *b == b'\n').next_back();
    let mut lines = middles.iter().flat_map(|middle| middle.split_inclusive(|b| *b == b'\n'));
    if !(last_shared.is_some_and(is_bullet) && lines.all(is_bullet) && is_plain(old) && is_plain(new)) {
        return [old, new].map(Vec::from);
    }
    let (start, end) = (thinned(&old[..head]), thinned(&old[old.len() - tail..]));
    middles.map(|middle| [&start, middle, &end].concat())
}

fn is_bullet(line: &[u8]) -> bool {
    matches!(line, [b'-', b' ', first, ..] if !first.is_ascii_whitespace() && *first != b'-')
}

/// Whether a line that starts with `- ` is always a bullet: it could also be in code or HTML.
fn is_plain(text: &[u8]) -> bool {
    let has_html = || {
        let starts_line =
            |at: usize| text[..at].iter().rev().take_while(|b| **b != b'\n').all(|b| !b.is_ascii_alphabetic());
        memchr::memchr_iter(b'<', text).any(starts_line)
    };
    let has_lone_return = || memchr::memchr_iter(b'\r', text).any(|at| text.get(at + 1) != Some(&b'\n'));
    Unreadable::check(text).is_ok()
        && ["```", "~~~"].iter().all(|fence| memmem::find(text, fence.as_bytes()).is_none())
        && !has_html()
        && !has_lone_return()
}

/// How many bytes two texts have in common at one end.
fn shared<'a>(old: impl Iterator<Item = &'a [u8]>, new: impl Iterator<Item = &'a [u8]>, from_end: bool) -> usize {
    let mut length = 0;
    for (a, b) in old.zip(new) {
        if a != b {
            let is_same = |(a, b): &(&u8, &u8)| a == b;
            return length
                + match from_end {
                    true => a.iter().rev().zip(b.iter().rev()).take_while(is_same).count(),
                    false => a.iter().zip(b).take_while(is_same).count(),
                };
        }
        length += a.len();
    }
    length
}

/// Whole lines, less each one-line bullet that stands between two others.
fn thinned(text: &[u8]) -> Vec<u8> {
    let (mut out, mut start, mut follows_bullet) = (Vec::new(), 0, false);
    for end in memchr::memchr_iter(b'\n', text).map(|at| at + 1) {
        let line = &text[std::mem::replace(&mut start, end)..end];
        if !(std::mem::replace(&mut follows_bullet, is_bullet(line)) && is_bullet(line) && is_bullet(&text[end..])) {
            out.extend(line);
        }
    }
    out.extend(&text[start..]);
    out
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::RepoPath;
    use crate::format::Document;
    use crate::history::{Files, changes};

    fn told(sides: [Vec<u8>; 2]) -> Vec<String> {
        let file = |bytes| Files::from([(RepoPath::root(), Arc::new(Document::parse(bytes).unwrap()))]);
        let [old, new] = sides.map(file);
        let told = |entry: &crate::format::Entry| (entry.id(), entry.text.clone(), entry.meta.clone());
        changes(&old, &new)
            .iter()
            .map(|change| format!("{:?}", <[_; 2]>::from(change.sides()).map(|side| side.map(told))))
            .collect()
    }

    /// Each line that has text has its own, so that no pairing is a matter of taste.
    fn lines(name: &'static str) -> impl Strategy<Value = String> {
        let odd = ",  - N,N,# N,## N,- N [source: a],- [[N]],---,===,[source: N],<pre>,```,| N |,|-|,    N,1. N,> N,- - -,- * N,- # N";
        let line = prop_oneof![5 => Just("- N"), 1 => prop::sample::select(odd.split(',').collect::<Vec<_>>())];
        prop::collection::vec(line, 0..9).prop_map(move |lines| {
            lines.iter().enumerate().map(|(at, line)| line.replace('N', &format!("{name}{at}")) + "\n").collect()
        })
    }

    #[test]
    fn shared_bullets_are_left_out() {
        let note = |middle: &str| format!("# T\n- a\n- b\n- c\n{middle}- d\n- e\n- f\n");
        let [old, new] = abridged([note("").as_bytes(), note("- new\n").as_bytes()]);
        assert_eq!([&old[..], &new], [&b"# T\n- a\n- c\n- d\n- f\n"[..], b"# T\n- a\n- c\n- new\n- d\n- f\n"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_changes_are_those_of_the_whole(head in lines("h"), old in lines("o"), new in lines("n"), tail in lines("t")) {
            let sides = [old, new].map(|middle| format!("{head}{middle}{tail}").into_bytes());
            prop_assert_eq!(told(abridged([&sides[0], &sides[1]])), told(sides));
        }
    }
}
