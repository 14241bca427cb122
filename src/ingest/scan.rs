//! Lists the files that belong to a collection.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use ignore::overrides::{Override, OverrideBuilder};

use super::sample;
use crate::document::Problem;
use crate::extract::{READER_VERSION, extension};
use crate::store::FileRecord;

/// What lies beside documents without being one. These are counted, and not reported as unread.
const ASSETS: [&str; 34] = [
    "png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "bmp", "mp3", "mp4", "mov", "webm", "wav",
    "css", "scss", "js", "ts", "map", "json", "yml", "yaml", "toml", "lock", "xml", "py", "sh",
    "rb", "woff", "woff2", "ttf", "otf", "eot", "db", "ini",
];

/// The user's documents; with no roots, the sample handbook.
#[derive(Clone, Debug, Default)]
pub struct Docs {
    /// Absolute, sorted, and none inside another.
    roots: Vec<PathBuf>,
    /// Named too, though inside a root. They are read even where that root's walk skips them.
    inner: Vec<PathBuf>,
    exclude: Vec<String>,
}

pub struct Entry {
    pub path: String,
    /// Empty when the metadata is too fresh to prove anything.
    pub stamp: String,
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
    /// Files and folders that cannot be seen just now, which is not the same as deleted.
    pub unseen: Vec<Problem>,
    pub skipped: usize,
}

impl Docs {
    pub fn new(paths: &[PathBuf], exclude: &[String]) -> Result<Self> {
        let absolute = |path: &PathBuf| {
            path.canonicalize().with_context(|| {
                format!(
                    "cannot find the documents at {}; give --docs a file or folder that exists",
                    path.display()
                )
            })
        };
        let mut roots = paths.iter().map(absolute).collect::<Result<Vec<_>>>()?;
        roots.sort();
        let mut inner = roots.clone();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        inner.retain(|path| !roots.contains(path));
        let docs = Self { roots, inner, exclude: exclude.to_vec() };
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
                stamp: String::new(),
                size: text.len() as u64,
                content: Content::Sample(text),
            }));
        }
        let mut seen = HashSet::from_iter(index.and_then(|index| index.canonicalize().ok()));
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
            parts.collect::<Vec<_>>().join("/")
        };
        // Only ignore files inside the folder count: one above it may well ignore the whole folder.
        let walk = WalkBuilder::new(start)
            .follow_links(true)
            .parents(false)
            .git_global(false)
            .require_git(false)
            .overrides(self.exclusions(root)?)
            .sort_by_file_name(Ord::cmp)
            .build();
        let (mut direct, mut linked, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for found in walk {
            match found.and_then(|found| Ok((found.metadata()?, found))) {
                Ok((about, found)) => {
                    if found.path_is_symlink() {
                        links.push(found.path().to_owned());
                    }
                    let is_linked = links.iter().any(|link| found.path().starts_with(link));
                    if about.is_file() {
                        if is_linked { &mut linked } else { &mut direct }
                            .push((found.into_path(), about));
                    }
                }
                Err(error) => {
                    // A link that loops back leads to nothing new.
                    if let Some(cause) = error.io_error() {
                        listing
                            .unseen
                            .push(unseen(name(error_path(&error).unwrap_or(start)), cause));
                    }
                }
            }
        }
        // A file that is also reached through a link is read once, under its own name.
        direct.retain(|(path, _)| seen.insert(path.clone()));
        linked.retain(|(path, _)| path.canonicalize().is_ok_and(|real| seen.insert(real)));
        for (path, about) in direct.into_iter().chain(linked) {
            let is_lock =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"~$"));
            if path != start && (is_lock || ASSETS.contains(&extension(&path).as_str())) {
                listing.skipped += 1;
            } else {
                let (stamp, size) = (stamp(&about), about.len());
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

    /// The folder that this root's paths are given relative to: the nearest that tells it from
    /// the other roots.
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
            builder
                .add(&format!("!{glob}"))
                .with_context(|| format!("--exclude {glob} is not a valid pattern"))?;
        }
        Ok(builder.build()?)
    }
}

impl Entry {
    pub fn is_as_stamped(&self, record: &FileRecord) -> bool {
        !self.stamp.is_empty() && self.stamp == record.stamp
    }

    pub fn read(&self) -> std::io::Result<Vec<u8>> {
        match &self.content {
            Content::Disk(path) => std::fs::read(path),
            Content::Sample(text) => Ok(text.as_bytes().to_vec()),
        }
    }
}

pub fn unseen(path: String, cause: &std::io::Error) -> Problem {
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

/// An edit can keep a file's size and modification time, but not its change time. Where the
/// system has no change time, or two edits could share one tick of it, the bytes decide instead.
fn stamp(about: &Metadata) -> String {
    const TICK: Duration = Duration::from_secs(2);
    let settled =
        change_time(about).filter(|changed| changed.elapsed().is_ok_and(|age| age > TICK));
    let since_epoch = |time: SystemTime| {
        time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos()
    };
    settled.map_or(String::new(), |changed| {
        let modified = about.modified().map_or(0, since_epoch);
        format!("{READER_VERSION} {} {modified} {}", about.len(), since_epoch(changed))
    })
}

#[cfg(unix)]
fn change_time(about: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch =
        Duration::new(about.ctime().try_into().ok()?, about.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
fn change_time(_: &Metadata) -> Option<SystemTime> {
    None
}
