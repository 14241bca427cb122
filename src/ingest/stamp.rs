//! A file's metadata as text. While a settled stamp stays the same, the file need not be read.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

/// Of the coarsest file systems. Two edits within this time can leave the same metadata.
const CLOCK_RESOLUTION: Duration = Duration::from_secs(2);
const UNSETTLED: &str = "unsettled ";
const DEVICE: &str = " on ";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamp {
    /// The size, times and device.
    pub version: String,
    /// The last change was over `CLOCK_RESOLUTION` ago, so any further edit will show in `version`.
    is_settled: bool,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self::new(metadata.len(), modified, change_time(metadata), device(metadata))
    }

    /// An edit can keep a file's size and modification time, but not its change time. Windows
    /// offers no change time, so there the other two serve.
    fn new(size: u64, modified: SystemTime, changed: Option<SystemTime>, device: u64) -> Self {
        let changed = changed.unwrap_or(modified);
        // A file server's clock may be ahead of ours.
        let age = changed.elapsed().unwrap_or_else(|ahead| ahead.duration());
        let [modified, changed] = [modified, changed]
            .map(|time| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos());
        let version =
            format!("{} {size} {modified} {changed}{DEVICE}{device}", askbook_extract::version());
        Self { version, is_settled: age > CLOCK_RESOLUTION }
    }

    pub fn to_stored(&self) -> String {
        format!("{}{}", if self.is_settled { "" } else { UNSETTLED }, self.version)
    }

    pub fn proves_unchanged(&self, stored: &str) -> bool {
        self.is_settled && self.version == stored
    }
}

/// The device that a file was on when its stamp was stored.
pub fn stored_device(stored: &str) -> Option<u64> {
    stored.rsplit_once(DEVICE)?.1.parse().ok()
}

#[cfg(unix)]
pub fn device(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::dev(metadata)
}

#[cfg(not(unix))]
pub fn device(_: &Metadata) -> u64 {
    0
}

#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch =
        Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
fn change_time(_: &Metadata) -> Option<SystemTime> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_change_time_size_and_modification_time_serve() {
        let yesterday = SystemTime::now() - Duration::from_secs(86_400);
        let stored = Stamp::new(10, yesterday, None, 0).to_stored();
        assert!(Stamp::new(10, yesterday, None, 0).proves_unchanged(&stored));
        assert!(!Stamp::new(11, yesterday, None, 0).proves_unchanged(&stored));
        assert!(!Stamp::new(10, yesterday + CLOCK_RESOLUTION, None, 0).proves_unchanged(&stored));
    }

    #[test]
    fn a_stamp_taken_just_after_an_edit_never_proves_anything() {
        let fresh = Stamp::new(10, SystemTime::now(), None, 7);
        let later = Stamp { is_settled: true, ..fresh.clone() };
        assert!(!fresh.proves_unchanged(&fresh.to_stored()));
        assert!(!later.proves_unchanged(&fresh.to_stored()));
        assert_eq!(stored_device(&fresh.to_stored()), Some(7));
    }
}
