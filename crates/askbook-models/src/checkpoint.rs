//! Reads tensors from safetensors files, single or sharded.
//!
//! Rows are read as they are needed and the files are never mapped, so an embedding table costs
//! no memory and quantising a model never holds its float weights.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

pub struct Checkpoint {
    tensors: HashMap<String, Stored>,
    /// Changes whenever one of the files does.
    pub stamp: String,
}

/// A tensor in its file.
#[derive(Clone)]
pub struct Stored {
    file: Arc<Mutex<File>>,
    start: u64,
    dtype: Dtype,
    pub shape: Vec<usize>,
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
        self.stamp += &format!("{} {:?};", about.len(), about.modified().ok());
        let file = Arc::new(Mutex::new(file));
        for (name, info) in header.tensors() {
            let start = 8 + length + info.data_offsets.0 as u64;
            let (file, shape) = (file.clone(), info.shape.clone());
            self.tensors.insert(name, Stored { file, start, dtype: info.dtype, shape });
        }
        Ok(())
    }

    pub fn weight_count(&self) -> u64 {
        self.tensors.values().map(|stored| stored.shape.iter().product::<usize>() as u64).sum()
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

impl Stored {
    /// Appends these rows to `values`.
    pub fn read_rows(&self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        ensure!(rows.end <= self.shape[0], "the tokenizer has more tokens than the model has rows");
        let row_bytes = self.shape[1..].iter().product::<usize>() * self.dtype.bitsize() / 8;
        let mut bytes = vec![0; rows.len() * row_bytes];
        {
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(self.start + (rows.start * row_bytes) as u64))?;
            file.read_exact(&mut bytes)?;
        }
        let pairs = bytes.as_chunks().0.iter();
        match self.dtype {
            Dtype::F32 => values.extend(bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b))),
            Dtype::BF16 => values.extend(pairs.map(|&pair| bf16::from_le_bytes(pair).to_f32())),
            Dtype::F16 => values.extend(pairs.map(|&pair| f16::from_le_bytes(pair).to_f32())),
            other => bail!("its weights are {other}, and only f32, f16 and bf16 are supported"),
        }
        Ok(())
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
