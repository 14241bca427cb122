//! Keeps quantised matrices on disk, one file each, and maps them on later runs.
//!
//! A file is its tiles and then a CRC-32 of the source's stamp and the tiles. So one check
//! catches a damaged file, a changed checkpoint and another layout, and each is simply made anew.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memmap2::Mmap;

use super::kernels::Tile;
use crate::digest::fingerprint;

/// Raise this when `Tile` or the rounding of weights changes.
const LAYOUT: u32 = 3;

/// Weights are saved only while this much disk stays free. They can be made again in memory, and
/// the index, which shares the folder, cannot.
const LEFT_FREE: u64 = 512 << 20;

pub struct PackCache {
    folder: PathBuf,
    stamp: String,
}

pub enum Tiles {
    Mapped(Mmap),
    /// Used when the cache folder cannot be written or is nearly full.
    Owned(Vec<Tile>),
}

impl Tiles {
    pub fn as_slice(&self) -> &[Tile] {
        match self {
            Self::Mapped(map) => bytemuck::cast_slice(&map[..map.len() - 4]),
            Self::Owned(tiles) => tiles,
        }
    }
}

impl PackCache {
    pub fn new(cache: &Path, model: &Path, stamp: &str) -> Self {
        let model = model.canonicalize().unwrap_or_else(|_| model.to_owned());
        let key = fingerprint(&[model.as_os_str().as_encoded_bytes()]);
        Self { folder: cache.join(key), stamp: format!("{LAYOUT} {stamp}") }
    }

    pub fn get_or_pack(
        &self,
        name: &str,
        count: usize,
        pack: impl FnOnce() -> Result<Vec<Tile>>,
    ) -> Result<Tiles> {
        let path = self.folder.join(name);
        if let Some(tiles) = self.open(&path, count) {
            return Ok(tiles);
        }
        let tiles = pack()?;
        let saved = self.save(&path, &tiles).ok().and_then(|()| self.open(&path, count));
        Ok(saved.unwrap_or(Tiles::Owned(tiles)))
    }

    fn open(&self, path: &Path, count: usize) -> Option<Tiles> {
        // SAFETY: these files are only ever replaced by renaming, never written in place.
        let map = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        let (tiles, checksum) = map.split_at_checked(count * size_of::<Tile>())?;
        (checksum == self.checksum(tiles)).then_some(Tiles::Mapped(map))
    }

    fn save(&self, path: &Path, tiles: &[Tile]) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let bytes = bytemuck::cast_slice(tiles);
        if !leaves_room(fs4::available_space(&self.folder)?, bytes.len()) {
            return Err(std::io::ErrorKind::StorageFull.into());
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.write_all(&self.checksum(bytes))?;
        file.persist(path)?;
        Ok(())
    }

    fn checksum(&self, bytes: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.stamp.as_bytes());
        hasher.update(bytes);
        hasher.finalize().to_le_bytes()
    }
}

fn leaves_room(available: u64, size: usize) -> bool {
    available >= size as u64 + LEFT_FREE
}

#[cfg(test)]
#[test]
fn weights_that_would_fit_are_not_saved_on_a_nearly_full_disk() {
    assert!(!leaves_room(30 << 20, 1 << 20));
    assert!(leaves_room(2 << 30, 100 << 20));
}
