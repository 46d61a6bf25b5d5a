//! Our marked block in a file or setting that is never collected from. A checksum tells that nobody has written in it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use memrepo_adapters::Carrier;
use memrepo_memory::atomic;

use super::Write;
use crate::app::App;
use crate::native::block::{self, Block};
use crate::native::{checksum, markers};

pub struct Embedding {
    path: PathBuf,
    carrier: Carrier,
    file: Option<String>,
    /// What the carrier holds: our block, and any text of the user's around it.
    text: String,
    block: Option<Block>,
}

impl Embedding {
    pub fn read(app: &App, path: &Path, carrier: Carrier) -> Result<Self> {
        let read = || {
            let file = atomic::read_text(path)?.map(String::from_utf8).transpose();
            let file = file.map_err(|_| anyhow!("it is not UTF-8: save it as UTF-8"))?;
            let text = carrier.read(file.as_deref().unwrap_or_default())?;
            anyhow::Ok(Self { path: path.to_owned(), carrier, file, block: Block::find(text.as_bytes())?, text })
        };
        read().with_context(|| format!("cannot use {}", app.show(path)))
    }

    /// Whether a file has our block, told without parsing it.
    pub fn is_in(path: &Path) -> bool {
        let bytes = atomic::read(path).ok().flatten().unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(markers::BEGIN)
    }

    /// Whether somebody has written inside our block, so that replacing it would lose their text.
    pub fn is_edited(&self) -> bool {
        self.block.as_ref().is_some_and(|block| !checksum::vouches_for_all(self.text[block.inside.clone()].as_bytes()))
    }

    /// Whether there is text besides our block.
    pub fn has_other_text(&self) -> bool {
        let ours = self.block.as_ref().map_or(0..0, |block| block.whole.clone());
        !self.text[..ours.start].trim().is_empty() || !self.text[ours.end..].trim().is_empty()
    }

    /// The write that makes `ours` our block, or takes the block out. A file with nothing else in it goes too.
    pub fn set(&self, app: &App, ours: Option<&str>) -> Result<Option<Write>> {
        let text = match ours {
            Some(ours) => block::put(self.text.as_bytes(), checksum::appended_to(ours).as_bytes(), false)?,
            None => block::take_out(self.text.as_bytes(), b"")?,
        };
        if text == self.text.as_bytes() {
            return Ok(None);
        }
        let after = self.carrier.write(self.file.as_deref().unwrap_or_default(), str::from_utf8(&text)?);
        let after = after.with_context(|| format!("cannot use {}", app.show(&self.path)))?;
        let after = (!after.is_empty()).then(|| after.into_bytes());
        let write = Write::new(self.path.clone(), self.file.clone().map(String::into_bytes), after);
        Ok(Some(Write { backup: self.block.is_none(), is_shared: true, ..write }))
    }
}
