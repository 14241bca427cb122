//! Keeps quantised matrices and a prompt's keys and values on disk, one file each, and maps them
//! on later runs.
//!
//! A file is its data and then a CRC-32 of the source's stamp and the data. So one check
//! catches a damaged file, a changed checkpoint and another layout, and each is simply made anew.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytemuck::Pod;
use memmap2::Mmap;

use crate::digest::fingerprint;

/// Raise this when a tile or the rounding of weights changes.
const LAYOUT: u32 = 3;
const CHECKSUM_BYTES: usize = 4;

/// Weights are saved only while this much disk stays free. They can be made again in memory, and
/// the index, which shares the folder, cannot.
const LEFT_FREE: u64 = 512 << 20;

pub struct PackCache {
    folder: PathBuf,
    stamp: String,
}

/// A file whose checksum is right.
pub struct Saved(Mmap);

impl Saved {
    pub fn as_slice<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.0[..self.0.len() - CHECKSUM_BYTES])
    }
}

pub enum Tiles<T> {
    Mapped(Saved),
    /// Used when the cache folder cannot be written or is nearly full.
    Owned(Vec<T>),
}

impl<T: Pod> Tiles<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::Mapped(saved) => saved.as_slice(),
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

    pub fn get_or_pack<T: Pod>(
        &self,
        name: &str,
        count: usize,
        pack: impl FnOnce() -> Result<Vec<T>>,
    ) -> Result<Tiles<T>> {
        let bytes = count * size_of::<T>();
        let open = || self.open(name).filter(|saved| saved.as_slice::<u8>().len() == bytes);
        if let Some(saved) = open() {
            return Ok(Tiles::Mapped(saved));
        }
        let tiles = pack()?;
        let saved = self.save(name, &tiles).ok().and_then(|()| open());
        Ok(saved.map_or(Tiles::Owned(tiles), Tiles::Mapped))
    }

    pub fn open(&self, name: &str) -> Option<Saved> {
        // SAFETY: these files are only ever replaced by renaming, never written in place.
        let map = unsafe { Mmap::map(&File::open(self.folder.join(name)).ok()?) }.ok()?;
        let (data, checksum) = map.split_last_chunk()?;
        (*checksum == self.checksum(data)).then_some(Saved(map))
    }

    pub fn save<T: Pod>(&self, name: &str, data: &[T]) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let bytes = bytemuck::cast_slice(data);
        if !leaves_room(fs4::available_space(&self.folder)?, bytes.len()) {
            return Err(std::io::ErrorKind::StorageFull.into());
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.write_all(&self.checksum(bytes))?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }

    fn checksum(&self, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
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
