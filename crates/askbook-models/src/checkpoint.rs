//! A model's tensors in their files: safetensors, single or sharded, or GGUF.
//!
//! Rows are read as they are needed and the files are never mapped, so an embedding table costs
//! no memory and quantising a model never holds its float weights.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use safetensors::tensor::Metadata;

use super::encoding::Encoding;
use super::kernels::NibbleBlock;

pub struct Checkpoint {
    /// By their names in transformers.
    pub tensors: HashMap<String, Stored>,
    /// Changes whenever one of the files does.
    pub stamp: String,
}

/// A tensor in its file.
#[derive(Clone)]
pub struct Stored {
    pub file: Arc<Mutex<File>>,
    pub start: u64,
    pub encoding: Encoding,
    pub shape: Vec<usize>,
    /// The width of a head, if the file has the two halves of each head's rows interleaved.
    pub interleaved: Option<usize>,
}

#[derive(serde::Deserialize)]
struct ShardIndex {
    weight_map: BTreeMap<String, String>,
}

impl Checkpoint {
    pub fn open(folder: &Path) -> Result<Self> {
        let index = folder.join("model.safetensors.index.json");
        let files: BTreeSet<String> = if index.exists() {
            super::read_json::<ShardIndex>(&index)?.weight_map.into_values().collect()
        } else {
            ["model.safetensors".to_owned()].into()
        };
        let mut checkpoint = Self { tensors: HashMap::new(), stamp: String::new() };
        for name in files {
            checkpoint.add(&folder.join(&name)).with_context(|| format!("cannot read {name}"))?;
        }
        Ok(checkpoint)
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let mut file = File::open(path)?;
        let about = file.metadata()?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        ensure!(length < about.len().min(100 << 20), "it is not a safetensors file");
        let mut header = vec![0; length as usize];
        file.read_exact(&mut header)?;
        let header: Metadata = serde_json::from_slice(&header).context("its header is damaged")?;
        ensure!(8 + length + header.data_len() as u64 == about.len(), "it is cut short or damaged");
        self.stamp += &stamp(&about);
        let file = Arc::new(Mutex::new(file));
        for (name, info) in header.tensors() {
            let start = 8 + length + info.data_offsets.0 as u64;
            let (file, shape) = (file.clone(), info.shape.clone());
            let encoding = Encoding::Safetensors(info.dtype);
            self.tensors.insert(name, Stored { file, start, encoding, shape, interleaved: None });
        }
        Ok(())
    }

    pub fn weight_count(&self) -> u64 {
        self.tensors.values().map(Stored::weight_count).sum()
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn get(&self, name: &str, shape: &[usize]) -> Result<&Stored> {
        let stored = self.tensors.get(name).with_context(|| format!("its weights lack {name}"))?;
        ensure!(
            stored.shape == shape,
            "{name} has the shape {:?}, where its configuration asks for {shape:?}",
            stored.shape
        );
        ensure!(!shape.contains(&0), "{name} is empty");
        Ok(stored)
    }
}

pub fn stamp(file: &std::fs::Metadata) -> String {
    format!("{} {:?};", file.len(), file.modified().ok())
}

impl Stored {
    pub fn weight_count(&self) -> u64 {
        self.shape.iter().product::<usize>() as u64
    }

    pub fn has_nibbles(&self) -> bool {
        self.encoding.has_nibbles()
    }

    /// Appends these rows to `values`.
    pub fn read_rows(&self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        self.encoding.decode(&self.bytes(rows)?, values)
    }

    pub fn read_nibbles(&self, rows: Range<usize>, blocks: &mut Vec<NibbleBlock>) -> Result<()> {
        let read = self.encoding.nibbles(&self.bytes(rows)?);
        ensure_finite(&Vec::from_iter(read.iter().map(|block| block.scale + block.low)))?;
        blocks.extend(read);
        Ok(())
    }

    fn bytes(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        ensure!(rows.end <= self.shape[0], "the tokenizer has more tokens than the model has rows");
        let row_bytes = self.encoding.bytes_of(self.shape[1..].iter().product());
        let mut bytes = vec![0; rows.len() * row_bytes];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut read_from = |row: usize, bytes: &mut [u8]| {
            file.seek(SeekFrom::Start(self.start + (row * row_bytes) as u64))?;
            file.read_exact(bytes)
        };
        match self.interleaved {
            None => read_from(rows.start, &mut bytes)?,
            Some(width) => {
                for (row, bytes) in rows.zip(bytes.chunks_mut(row_bytes)) {
                    let (head, within) = (row - row % width, row % width);
                    read_from(head + 2 * within % width + 2 * within / width, bytes)?;
                }
            }
        }
        Ok(bytes)
    }

    pub fn read(&self) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        self.read_rows(0..self.shape[0], &mut values)?;
        ensure_finite(&values)?;
        Ok(values)
    }

    /// The rows of these tokens, one after another.
    pub fn look_up(&self, ids: &[u32]) -> Result<Vec<f32>> {
        let mut values = Vec::with_capacity(ids.len() * self.shape[1]);
        for &id in ids {
            self.read_rows(id as usize..id as usize + 1, &mut values)?;
        }
        Ok(values)
    }
}

pub fn ensure_finite(values: &[f32]) -> Result<()> {
    let finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
    ensure!(finite, "its weights hold values that are not numbers");
    Ok(())
}
