//! The measurements that need askbook's internals. The Python benchmarks run it beside their peers.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use askbook::probe::*;
use askbook_models::{
    Choice, Models, Progress, Purpose, fingerprint, products_per_second, threads,
};
use clap::Parser;
use serde_json::{Value, json};

#[derive(Parser)]
enum Probe {
    /// What the machine allows: bytes read a second, and multiplications of the int8 product alone
    Bounds,
    /// Seconds to embed a JSON file's "texts", and to rerank its "searches"
    Encode { work: PathBuf },
    /// Derive a large index from real ones, and write its vectors as raw floats too
    Grow { passages: usize, index: PathBuf, vectors: PathBuf, seeds: Vec<PathBuf> },
    /// Search by vector for each of a JSON list of questions
    Nearest { index: PathBuf, questions: PathBuf },
}

fn main() -> Result<()> {
    threads::configure(None)?;
    let cache = std::env::temp_dir().join("askbook-probe");
    let models = Models::new(Choice::default(), cache, Progress::silent());
    let result = match Probe::parse() {
        Probe::Bounds => bounds(),
        Probe::Encode { work } => encode(&models, &work)?,
        Probe::Grow { passages, index, vectors, seeds } => {
            grow(passages, &index, &vectors, &seeds)?
        }
        Probe::Nearest { index, questions } => nearest(&models, &index, &questions)?,
    };
    println!("{result}");
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (black_box(work()), started.elapsed().as_secs_f64())
}

fn bounds() -> Value {
    let fastest = |work: &dyn Fn()| (0..7).map(|_| timed(work).1).fold(f64::MAX, f64::min);
    let memory = vec![1u64; 64 << 20];
    let reading = fastest(&|| {
        threads::for_each(memory.chunks(1 << 17), |part| {
            black_box(pulp::Arch::new().dispatch(
                #[inline(always)]
                || part.iter().sum::<u64>(),
            ));
        });
    });
    json!({
        "bytes_per_second": size_of_val(&memory[..]) as f64 / reading,
        "products_per_second": products_per_second(),
    })
}

fn encode(models: &Models, work: &Path) -> Result<Value> {
    #[derive(serde::Deserialize)]
    struct Work {
        texts: Vec<String>,
        searches: Vec<(String, Vec<String>)>,
    }
    let Work { texts, searches } = serde_json::from_slice(&std::fs::read(work)?)?;
    let (embedder, reranker) = (models.embedder()?, models.reranker()?);
    let embedding = timed(|| embedder.embed(&texts, Purpose::Document));
    let reranking = timed(|| {
        searches.iter().try_for_each(|(query, texts)| reranker.score(query, texts).map(drop))
    });
    embedding.0.and(reranking.0)?;
    Ok(json!({ "embed": embedding.1, "rerank": reranking.1 }))
}

/// Each new passage is half of one real passage's sentences and a sentence of each of two others,
/// all drawn at random. Its vector is the sum of theirs, weighted 1, 0.6 and 0.4.
fn grow(passages: usize, index: &Path, vectors: &Path, seeds: &[PathBuf]) -> Result<Value> {
    const PER_FILE: usize = 20;
    const PER_COMMIT: usize = 10_000;
    let (mut real, mut index_config) = (Vec::new(), None);
    for seed in seeds {
        let store = Address::parse(seed)?.open_to_read()?.context("no such seed")?;
        let snapshot = store.snapshot()?;
        index_config = Some(snapshot.index_config()?);
        for file in snapshot.files()? {
            for key in snapshot.passages_of(&file.path)? {
                let passage = snapshot.passage(key)?;
                let vector =
                    snapshot.vector_of_text(&fingerprint(&[passage.in_context().as_bytes()]))?;
                real.push((passage, vector.context("no vector")?));
            }
        }
    }
    let store = Address::parse(index)?.open_to_write(&index_config.context("give a seed")?)?;
    let mut raw = BufWriter::new(File::create(vectors)?);
    let mut state = 1u64;
    let mut draw = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        &real[(state >> 33) as usize % real.len()]
    };
    let mut changes = Vec::new();
    for file in 0..passages / PER_FILE {
        let (path, mut embedded, mut number) = (format!("{file}.md"), Vec::new(), 0);
        for at in 0..PER_FILE {
            let [(a, u), (b, v), (c, w)] = [draw(), draw(), draw()];
            let mut vector = Vec::from_iter((0..u.len()).map(|i| u[i] + 0.6 * v[i] + 0.4 * w[i]));
            let length = dot(&vector, &vector).sqrt();
            vector.iter_mut().for_each(|value| *value /= length);
            raw.write_all(bytemuck::cast_slice(&vector))?;
            let own = &a.sentences[..a.sentences.len().div_ceil(2)];
            let sentences = own.iter().chain([&b.sentences[0], &c.sentences[0]]).map(|sentence| {
                let (text, heading) = (sentence.text.clone(), a.heading().to_owned());
                number += 1;
                Sentence {
                    number: number - 1,
                    block: number - 1,
                    text,
                    heading,
                    ..Sentence::default()
                }
            });
            let (id, sentences) = (format!("{path}#{at}"), sentences.collect());
            let digest = fingerprint(&[id.as_bytes()]);
            let passage = Passage {
                id,
                document: path.clone(),
                path: path.clone(),
                sentences,
                ..Passage::default()
            };
            embedded.push(Embedded { passage, digest, vector });
        }
        let record = FileRecord { path, documents: 1, passages: PER_FILE, ..FileRecord::default() };
        changes.push(Change::Put(record, embedded));
        if changes.len() * PER_FILE == PER_COMMIT {
            store.apply(&std::mem::take(&mut changes))?;
        }
    }
    store.apply(&changes)?;
    raw.flush()?;
    Ok(json!({ "real_passages": real.len() }))
}

/// It asks for 50, as a hybrid search does. A grown index's keys count its vectors from 1.
fn nearest(models: &Models, index: &Path, questions: &Path) -> Result<Value> {
    let questions: Vec<String> = serde_json::from_slice(&std::fs::read(questions)?)?;
    let vectors = models.embedder()?.embed(&questions, Purpose::Query)?;
    let store = Address::parse(index)?.open_to_read()?.context("no such index")?;
    let (mut rows, mut seconds) = (Vec::new(), Vec::new());
    for vector in &vectors {
        let (found, time) = timed(|| store.snapshot()?.nearest(vector, 50));
        rows.push(Vec::from_iter(found?.iter().map(|(key, _)| key - 1)));
        seconds.push(time);
    }
    Ok(json!({ "vectors": vectors, "rows": rows, "seconds": seconds }))
}
