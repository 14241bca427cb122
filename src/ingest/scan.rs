//! Lists the files that belong to a collection.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use askbook_extract::{Format, extension, reads_pictures};
use askbook_models::fingerprint;
use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder};

use super::output::Output;
use super::sample;
use super::stamp::{self, Stamp};
use crate::document::Problem;
use crate::setting::{Setting, bad};
use crate::store::database_of;

/// The path of a documents folder that is the only one.
const TOP: &str = ".";

/// The extensions of files that are not documents. These are counted, and not reported as unread.
const ASSETS: [&str; 35] = [
    "png",
    "jpg",
    "jpeg",
    "gif",
    "svg",
    "webp",
    "ico",
    "bmp",
    "mp3",
    "mp4",
    "mov",
    "webm",
    "wav",
    "css",
    "scss",
    "js",
    "ts",
    "map",
    "json",
    "yml",
    "yaml",
    "toml",
    "lock",
    "xml",
    "py",
    "sh",
    "rb",
    "woff",
    "woff2",
    "ttf",
    "otf",
    "eot",
    "db",
    "db-journal",
    "ini",
];

/// The user's documents; with no roots, the sample handbook.
#[derive(Clone, Debug, Default)]
pub struct Docs {
    /// Absolute, sorted, and none inside another.
    roots: Vec<PathBuf>,
    /// Named too, though inside a root. They are read even where that root's walk skips them.
    inner: Vec<PathBuf>,
    pub exclude: Vec<String>,
    /// The keeper's files, which are never documents.
    pub private: Vec<PathBuf>,
}

pub struct Entry {
    pub path: String,
    pub stamp: Stamp,
    pub size: u64,
    content: Content,
}

enum Content {
    Disk(PathBuf),
    Sample(&'static str),
}

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    /// Files and folders that are inaccessible just now, which is not the same as deleted.
    pub inaccessible: Vec<Problem>,
    pub empty_folders: Vec<EmptyFolder>,
    pub skipped: usize,
}

pub struct EmptyFolder {
    pub path: String,
    pub device: u64,
    pub is_root: bool,
}

impl Docs {
    pub fn new(paths: &[PathBuf], exclude: &[String]) -> Result<Self> {
        let absolute = |path: &PathBuf| {
            path.canonicalize().with_context(|| {
                bad(
                    &[Setting::Docs],
                    format!(
                        "cannot find the documents at {}; name a file or folder that exists",
                        path.display()
                    ),
                )
            })
        };
        let mut roots = paths.iter().map(absolute).collect::<Result<Vec<_>>>()?;
        roots.sort();
        let mut inner = roots.clone();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        inner.retain(|path| !roots.contains(path));
        let docs = Self { roots, inner, exclude: exclude.to_vec(), private: Vec::new() };
        docs.exclusions(Path::new("."))?;
        Ok(docs)
    }

    pub fn names(&self) -> Vec<String> {
        self.roots.iter().map(|root| root.display().to_string()).collect()
    }

    /// `index` is left out, in case the user keeps it among the documents.
    pub fn list(&self, index: Option<&Path>) -> Result<Listing> {
        let mut listing = Listing::default();
        if self.roots.is_empty() {
            listing.entries.extend(sample::PAGES.map(|(path, text)| Entry {
                path: path.to_owned(),
                stamp: Stamp::default(),
                size: text.len() as u64,
                content: Content::Sample(text),
            }));
        }
        let mut seen = HashSet::new();
        if let Some(index) = index.and_then(|index| index.canonicalize().ok()) {
            let mut journal = index.clone().into_os_string();
            journal.push("-journal");
            seen.extend([index, journal.into()]);
        }
        seen.extend(self.private.iter().filter_map(|file| file.canonicalize().ok()));
        for root in &self.roots {
            let inner = self.inner.iter().filter(|inner| inner.starts_with(root));
            for start in std::iter::once(root).chain(inner) {
                self.walk(root, start, &mut listing, &mut seen)?;
            }
        }
        Ok(listing)
    }

    fn walk(
        &self,
        root: &Path,
        start: &Path,
        listing: &mut Listing,
        seen: &mut HashSet<PathBuf>,
    ) -> Result<()> {
        let base = self.base(root);
        let name = |path: &Path| {
            let parts =
                path.strip_prefix(base).unwrap_or(path).iter().map(|part| part.to_string_lossy());
            let name = parts.collect::<Vec<_>>().join("/");
            if name.is_empty() { TOP.to_owned() } else { name }
        };
        // Only ignore files inside the folder count: one above it may well ignore the whole folder.
        let walk = WalkBuilder::new(start)
            .follow_links(true)
            .parents(false)
            .git_global(false)
            .require_git(false)
            .overrides(self.exclusions(root)?)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(first_link_to_each_folder())
            .build();
        let (mut direct, mut linked, mut links) = (Vec::new(), Vec::new(), HashSet::new());
        for found in walk {
            match found.and_then(|found| Ok((found.metadata()?, found))) {
                Ok((metadata, found)) => {
                    if found.path_is_symlink() {
                        links.insert(found.path().to_owned());
                    }
                    let is_linked = found.path().ancestors().any(|path| links.contains(path));
                    if metadata.is_file() {
                        let files = if is_linked { &mut linked } else { &mut direct };
                        files.push((found.into_path(), metadata));
                    } else if metadata.is_dir() && is_empty(found.path()) {
                        listing.empty_folders.push(EmptyFolder {
                            path: name(found.path()),
                            device: stamp::device(&metadata),
                            is_root: found.path() == root,
                        });
                    }
                }
                Err(error) => {
                    // A link that loops back leads to nothing new.
                    if let Some(cause) = error.io_error() {
                        listing
                            .inaccessible
                            .push(inaccessible(name(error_path(&error).unwrap_or(start)), cause));
                    }
                }
            }
        }
        // A file that is also reached through a link is read once, under its own name.
        direct.retain(|(path, _)| seen.insert(path.clone()));
        linked.retain(|(path, _)| path.canonicalize().is_ok_and(|real| seen.insert(real)));
        for (path, metadata) in direct.into_iter().chain(linked) {
            let is_lock =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"~$"));
            let is_readable_picture = reads_pictures()
                && Format::of(&path, 0).is_ok_and(|format| format == Format::Picture);
            let is_asset =
                is_lock || ASSETS.contains(&extension(&path).as_str()) && !is_readable_picture;
            if path != start && is_asset || is_log(&path) {
                listing.skipped += 1;
            } else {
                let (stamp, size) = (Stamp::of(&metadata), metadata.len());
                listing.entries.push(Entry {
                    path: name(&path),
                    stamp,
                    size,
                    content: Content::Disk(path),
                });
            }
        }
        Ok(())
    }

    /// The folder that this root's paths are given relative to: the nearest ancestor under which
    /// they differ from those of the other roots.
    fn base<'a>(&self, root: &'a Path) -> &'a Path {
        if self.roots.len() == 1 && !root.is_file() {
            return root;
        }
        let tells_apart = |base: &&Path| {
            let tail = root.strip_prefix(base).unwrap_or(root);
            self.roots.iter().all(|other| other == root || !other.ends_with(tail))
        };
        root.ancestors().skip(1).find(tells_apart).unwrap_or(Path::new(""))
    }

    fn exclusions(&self, root: &Path) -> Result<Override> {
        let mut builder = OverrideBuilder::new(root);
        for glob in &self.exclude {
            for spelling in spellings(glob, root) {
                builder.add(&format!("!{spelling}")).with_context(|| {
                    bad(&[Setting::Exclude], format!("the exclusion {glob} is not a valid pattern"))
                })?;
            }
        }
        Ok(builder.build()?)
    }
}

impl Entry {
    pub fn format(&self) -> Result<Format> {
        Format::of(Path::new(&self.path), self.size)
    }

    /// Nothing is read of a file that is too large, of an unknown format, or askbook's own output.
    pub fn read(&self) -> std::io::Result<Vec<u8>> {
        match &self.content {
            _ if self.format().is_err() => Ok(Vec::new()),
            Content::Disk(path) => std::fs::read(path)
                .map(|bytes| if Output::of(&bytes).is_some() { Vec::new() } else { bytes }),
            Content::Sample(text) => Ok(text.as_bytes().to_vec()),
        }
    }

    pub fn digest(&self, bytes: &[u8]) -> String {
        fingerprint(&[&askbook_extract::version().to_le_bytes(), &self.size.to_le_bytes(), bytes])
    }
}

/// The glob, and what else a person may mean by it: with Windows' separator, or from the folder
/// that holds `root`, or from the top of the disk.
fn spellings(glob: &str, root: &Path) -> Vec<String> {
    let with_slashes = glob.replace('\\', "/");
    let parts =
        Vec::from_iter(with_slashes.split('/').skip_while(|part| ["", ".", ".."].contains(part)));
    let anchor =
        if with_slashes.starts_with(['.', '/']) && parts.len() < with_slashes.split('/').count() {
            "/"
        } else {
            ""
        };
    let mut spellings = vec![format!("{anchor}{}", parts.join("/"))];
    for skipped in 1..parts.len() {
        let folder = PathBuf::from_iter(&parts[..skipped]);
        let from_top = Path::new("/").join(&folder).canonicalize();
        let is_root = root.ends_with(&folder)
            || glob.starts_with('/') && from_top.is_ok_and(|path| path == root);
        // "drafts/**" within a root named "drafts" would otherwise leave nothing.
        if is_root && !["", "*", "**"].contains(&parts[skipped..].join("/").as_str()) {
            spellings.push(format!("/{}", parts[skipped..].join("/")));
        }
    }
    // A backslash may also escape a sign, as in `\[old\]*`.
    spellings.extend((glob.contains('\\') && !glob.ends_with('\\')).then(|| glob.to_owned()));
    spellings
}

fn is_log(path: &Path) -> bool {
    ["csv", "tsv", "jsonl"].contains(&extension(path).as_str()) && database_of(path).exists()
}

/// The path itself, and then each folder that it is in.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0)).chain([TOP])
}

/// Folders that link to each other many times over would otherwise be walked once for each route.
fn first_link_to_each_folder() -> impl Fn(&DirEntry) -> bool + Send + Sync {
    let followed = Mutex::new(HashSet::new());
    move |found| {
        let leads_to_folder =
            found.path_is_symlink() && found.file_type().is_some_and(|kind| kind.is_dir());
        let is_first =
            |real: PathBuf| followed.lock().unwrap_or_else(PoisonError::into_inner).insert(real);
        !leads_to_folder || found.path().canonicalize().is_ok_and(is_first)
    }
}

fn is_empty(folder: &Path) -> bool {
    std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

pub fn inaccessible(path: String, cause: &std::io::Error) -> Problem {
    let cause = cause.kind();
    let reason = format!(
        "it cannot be opened just now ({cause}), so what was indexed of it is kept. Check that it is there and may be read"
    );
    Problem { path, reason }
}

fn error_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => error_path(err),
        _ => None,
    }
}
