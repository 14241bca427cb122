//! Tells the user what is about to be downloaded.

use std::collections::HashSet;
use std::sync::{MutexGuard, PoisonError};

use super::disk::{MEGABYTE, size_text};
use super::{Hub, catalogue, is_hub_name};

impl Hub {
    /// Sends one note for all of these models that are not local, in place of a note for each.
    /// It makes no request, so it knows only the sizes in the catalogue.
    pub fn announce(&self, names: &[&str], advice: &str) {
        let mut missing = Vec::new();
        for &name in names {
            if is_hub_name(name) && self.local(name).is_none() && !missing.contains(&name) {
                missing.push(name);
            }
        }
        let can_download = !self.offline && self.has_folder();
        if missing.is_empty() || !can_download {
            return;
        }

        let entries: Vec<_> = missing.iter().filter_map(|name| catalogue::find(name)).collect();
        let known_bytes: u64 = entries.iter().map(|entry| entry.megabytes * MEGABYTE).sum();
        let size = match entries.len() {
            0 => String::new(),
            count if count < missing.len() => format!("more than {}, ", size_text(known_bytes)),
            1 => format!("{}, ", size_text(known_bytes)),
            _ => format!("{} in all, ", size_text(known_bytes)),
        };
        let mut note = format!(
            "Downloading {} ({size}once) to {}.",
            list_text(&missing),
            self.folder.display()
        );
        // Part of a resumed download is on the disk already. Its exact need is checked later.
        let is_resumed = missing.iter().any(|name| self.has_begun(name));
        if !is_resumed && let Some(shortage) = self.disk_shortage(known_bytes) {
            note += &format!(" That will not fit: {shortage}.");
        }
        if !advice.is_empty() {
            note += &format!(" {advice}");
        }
        self.progress.note(note);
        self.announced().extend(missing.into_iter().map(str::to_owned));
    }

    /// Sends the note for one model, unless [`Hub::announce`] has covered it.
    pub(super) fn announce_one(&self, name: &str, bytes: u64) {
        if !self.announced().contains(name) {
            let (size, folder) = (size_text(bytes), self.folder.display());
            self.progress.note(format!("Downloading {name} ({size}, once) to {folder}."));
        }
    }

    fn announced(&self) -> MutexGuard<'_, HashSet<String>> {
        self.announced.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Such as "a, b and c".
fn list_text(names: &[&str]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
