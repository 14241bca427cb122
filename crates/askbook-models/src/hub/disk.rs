//! Whether a download fits on the disk.

use std::path::Path;

use super::Hub;

pub const MEGABYTE: u64 = 1_000_000;

impl Hub {
    /// The space that this user may still fill on the disk of `path`, which need not exist yet.
    pub fn free_bytes(path: &Path) -> Option<u64> {
        let path = std::path::absolute(path).ok()?;
        let disk = fs4::statvfs(path.ancestors().find(|folder| folder.exists())?).ok()?;
        // Some network file systems report zero for every figure.
        (disk.total_space() > 0).then(|| disk.available_space())
    }

    /// As [`Self::disk_shortage`], for a model of this size whose download has not begun.
    pub fn shortage_for(&self, name: &str, bytes: u64) -> Option<String> {
        let has_begun = self.local(name).is_some() || self.has_begun(name);
        let shortage = self.disk_shortage(bytes).filter(|_| !has_begun && !self.offline)?;
        Some(format!("it needs {}, and {shortage}", size_text(bytes)))
    }

    /// A cause and a remedy, if the downloads folder is known to have less than `needed` bytes free.
    pub(super) fn disk_shortage(&self, needed: u64) -> Option<String> {
        let free = (self.system.free_bytes)(&self.folder)?;
        (free < needed).then(|| {
            format!(
                "the disk of {} has only {} free. Free another {}, or set HF_HOME to a folder on \
                 another disk",
                self.folder.display(),
                size_text(free),
                size_text(needed - free)
            )
        })
    }
}

/// Such as "92 MB" or "3.1 GB".
pub fn size_text(bytes: u64) -> String {
    match bytes.div_ceil(MEGABYTE) {
        megabytes @ ..1000 => format!("{megabytes} MB"),
        megabytes => format!("{:.1} GB", megabytes as f64 / 1000.0),
    }
}

/// Zero if there is no such file.
pub fn file_size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}
