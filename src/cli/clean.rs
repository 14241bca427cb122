//! `askbook clean`: frees the cache of what is no longer wanted.

use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::DecimalBytes;

use super::outcome::Outcome;
use super::terminal;
use crate::collection::{Cache, CachedIndex, Options, size};
use crate::printable;

#[derive(clap::Args)]
#[command(
    after_help = "With no option, it removes the indexes whose documents are gone, and damaged ones that were set aside.\n\
                        Documents and downloaded models are never removed."
)]
pub struct Clean {
    /// Remove the indexes of this file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    docs: Vec<PathBuf>,
    /// Remove every index, and the fast copies of the models; all are made again when needed
    #[arg(long, conflicts_with = "docs")]
    all: bool,
}

impl Clean {
    pub fn run(&self) -> Result<Outcome> {
        let cache = Cache::of(&Options::default())?;
        // The documents may be gone already.
        let name = |path: &PathBuf| {
            let whole = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            Ok(PathBuf::from_iter(whole.components()).display().to_string())
        };
        let named = self.docs.iter().map(name).collect::<Result<Vec<_>>>()?;
        let is_unwanted = |index: &CachedIndex| {
            let is_named = index.docs.iter().flatten().any(|root| named.contains(root));
            let is_removed_by_default = named.is_empty() && index.orphaned;
            self.all || is_named || is_removed_by_default
        };
        let cannot_remove = || {
            format!("cannot remove files from {}. Check its permissions", cache.folder.display())
        };
        let mut freed = 0;
        for index in cache.list().into_iter().filter(is_unwanted) {
            std::fs::remove_file(&index.file).with_context(cannot_remove)?;
            terminal::line(&format!("Removed the {}.", printable::line(&describe(&index))))?;
            freed += index.bytes;
        }
        for file in cache.damaged() {
            freed += size(&file);
            std::fs::remove_file(file).with_context(cannot_remove)?;
        }
        if self.all {
            for folder in cache.quantised_models() {
                freed += size(&folder);
                std::fs::remove_dir_all(folder).with_context(cannot_remove)?;
            }
        }
        terminal::line(&match freed {
            0 => "Nothing to remove. `askbook status` lists what the cache holds.".to_owned(),
            _ => format!("Freed {}.", DecimalBytes(freed)),
        })?;
        Ok(Outcome::Done)
    }
}

pub fn describe(index: &CachedIndex) -> String {
    let of = match index.docs.as_deref() {
        None => "unknown documents".to_owned(),
        Some([]) => "the sample handbook".to_owned(),
        Some(docs) => docs.join(", "),
    };
    let gone = if index.orphaned { "; documents gone" } else { "" };
    format!("index of {of} ({}{gone})", DecimalBytes(index.bytes))
}
