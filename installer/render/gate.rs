//! The one way from the repo to a prompt. It checks the repo's trust, the authors' trust, damage, the screens and the
//! harness's escapes, and nothing else can make an [`Admitted`].

use std::cell::OnceCell;
use std::ops::Deref;

use memrepo_memory::RepoPath;
use memrepo_memory::format::{Authors, Draft, Entry, Frontmatter, Metadata};
use memrepo_memory::screen::withheld;

use crate::app::config::Config;
use crate::native::contents::{SIGNATURE, is_signed};
use crate::native::markers;
use crate::report::Reason;
use crate::repos::{RepoId, Repos};

/// Gives a text in a form that reaches the model intact by one way into its prompt, or says why there is none.
pub type Escape<'a> = &'a dyn Fn(&str) -> Result<String, &'static str>;

/// For text that a model reads as it stands, such as a note or a command's output.
pub const VERBATIM: Escape<'static> = &|text| Ok(text.to_owned());

/// What has passed every check, in the form that its harness can take.
#[derive(Clone)]
pub struct Admitted<T>(T);

impl<T> Admitted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Admitted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The gate of one repo.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    config: &'a Config,
    pub repo: RepoId,
    is_repo_trusted: bool,
    /// The one harness that will read the text. It may have what it wrote itself, trusted or not.
    reader: Option<&'a str>,
}

impl<'a> Gate<'a> {
    pub fn new(config: &'a Config, repos: &Repos, repo: RepoId) -> Self {
        Self { config, repo, is_repo_trusted: repos[repo].trusted, reader: None }
    }

    /// A gate that asks only who wrote a text, for `recall` and for upkeep, which work in any repo.
    pub fn of_authors(config: &'a Config) -> Self {
        Self { config, repo: RepoId::OWN, is_repo_trusted: true, reader: None }
    }

    /// The same for a file that only this harness reads.
    #[must_use]
    pub fn to(self, harness: &'a str) -> Self {
        Self { reader: Some(harness), ..self }
    }

    /// The same, whether or not the repo is trusted.
    #[must_use]
    pub fn in_any_repo(self) -> Self {
        Self { is_repo_trusted: true, ..self }
    }

    /// Whether anything of the repo may pass.
    pub fn is_open(self) -> bool {
        self.is_repo_trusted
    }

    /// The harnesses whose text does not pass.
    pub fn distrusted(self) -> impl Iterator<Item = &'a str> {
        let elsewhere = self.config.distrust.iter().map(String::as_str);
        let known = self.config.adapters().map(|adapter| -> &'a str { adapter.name() });
        known.chain(elsewhere).filter(move |name| !self.trusts_name(name))
    }

    pub fn trusts_name(self, name: &str) -> bool {
        self.reader == Some(name) || self.config.trusts(name)
    }

    /// One trusted author is enough. Text with no author is the user's.
    pub fn trusts_authors(self, authors: &Authors) -> bool {
        authors.is_empty() || authors.names().any(|name| self.trusts_name(name))
    }

    /// Whether a file is not an untrusted harness's own. In one that is, the harness could have written any source.
    pub fn trusts_note(self, path: &RepoPath, front: &Frontmatter) -> bool {
        path.learned_from().is_none_or(|name| self.trusts_name(name)) && self.trusts_authors(&Authors::of_note(front))
    }

    /// Whether who wrote an entry is no reason to keep it out of prompts.
    pub fn trusts(self, entry: &Entry) -> bool {
        self.trusts_note(&entry.path, &entry.document.frontmatter()) && self.trusts_authors(&entry.authors())
    }

    /// Keeps an untrusted harness from vouching for itself: the `[source: user]` that it writes becomes `gemini:user`.
    pub fn attribute(self, harness: &str, meta: &mut Metadata) {
        if self.config.trusts(harness) {
            return;
        }
        let claimed = Authors::in_brackets(meta);
        meta.remove(Metadata::SOURCE);
        for source in claimed.sources() {
            if Authors::name_in(source) == harness {
                meta.add(Metadata::SOURCE, source);
            } else {
                meta.add(Metadata::SOURCE, &format!("{harness}:{source}"));
            }
        }
    }

    /// Why a note may not be given, named or described.
    pub fn check_note(self, path: &RepoPath, front: &Frontmatter) -> Result<(), Reason> {
        if !self.is_repo_trusted {
            return Err(Reason::UntrustedRepo);
        }
        if self.trusts_note(path, front) { Ok(()) } else { Err(Reason::UntrustedHarness) }
    }

    /// Why an entry may not pass, whatever it says.
    pub fn check(self, entry: &Entry) -> Result<(), Reason> {
        if !self.is_repo_trusted {
            Err(Reason::UntrustedRepo)
        } else if !self.trusts(entry) {
            Err(Reason::UntrustedHarness)
        } else if entry.damaged {
            Err(Reason::Damaged)
        } else {
            Ok(())
        }
    }

    pub fn pass(self, entry: &Entry) -> Pass {
        Pass {
            refusal: self.check(entry).err().or(entry.is_expired().then_some(Reason::Expired)),
            screened: OnceCell::new(),
        }
    }

    /// A block of a note, with the bytes that it has there.
    pub fn admit_block(self, block: &Entry, escape: Escape) -> Result<Admitted<String>, Reason> {
        self.check(block)?;
        admit_text(escape, str::from_utf8(block.raw()).map_err(|_| Reason::Damaged)?)
    }

    /// A file that passes as it stands, found out without parsing it. With `None`, each block must be asked about.
    pub fn admit_whole<'t>(self, path: &RepoPath, bytes: &'t [u8], escape: Escape) -> Option<Admitted<&'t str>> {
        let text = str::from_utf8(bytes).ok()?;
        let may_be_untrusted = self.distrusted().any(|name| text.contains(name));
        if may_be_untrusted || self.check_note(path, &Frontmatter::default()).is_err() {
            return None;
        }
        (*admit_text(escape, text).ok()? == text).then_some(Admitted(text))
    }
}

/// What the gate has found out about an entry that waits for room. The screens are slow, so they run once it has some.
#[derive(Clone)]
pub struct Pass {
    refusal: Option<Reason>,
    /// The screens' verdict, which is the same for every harness.
    screened: OnceCell<Result<(), Reason>>,
}

impl Pass {
    /// For a line that memrepo makes up.
    pub(super) fn for_our_words() -> Self {
        Self { refusal: None, screened: OnceCell::new() }
    }

    pub(super) fn refusal(&self) -> Option<Reason> {
        self.refusal
    }

    /// Adds a reason to keep the entry out. The first one stands.
    pub(super) fn refuse(&mut self, reason: Reason) {
        self.refusal.get_or_insert(reason);
    }

    pub(super) fn screen_again(&mut self) {
        self.screened.take();
    }

    /// With `signs`, the text gets memrepo's signature.
    pub(super) fn admit(&self, draft: &Draft, signs: bool, escape: Escape) -> Result<Admitted<Draft>, Reason> {
        if let Some(reason) = self.refusal {
            return Err(reason);
        }
        (*self.screened.get_or_init(|| screen(&draft.markdown())))?;
        let text = escape(&draft.text).map_err(Reason::Garbled)?;
        let text = if signs { format!("{SIGNATURE} {text}") } else { text };
        let draft = Draft { text, ..draft.clone() };
        // Only the text is escaped, so brackets such as `[see: the @notes.md file]` would still load a file.
        if !draft.meta.is_empty() && escape(&draft.markdown()).map_err(Reason::Garbled)? != draft.markdown() {
            return Err(Reason::Garbled("the harness would read an `@word` in its brackets as a file to import"));
        }
        Ok(Admitted(draft))
    }
}

/// A heading, name or description that belongs to something whose trust has been checked.
pub fn admit_text(escape: Escape, text: &str) -> Result<Admitted<String>, Reason> {
    screen(text)?;
    escape(text).map(Admitted).map_err(Reason::Garbled)
}

fn screen(text: &str) -> Result<(), Reason> {
    if withheld(text).is_some() {
        Err(Reason::Screened)
    } else if markers::has_marker(text) || is_signed(text) {
        Err(Reason::LikeOurMarkers)
    } else {
        Ok(())
    }
}
