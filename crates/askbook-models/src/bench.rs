//! Times the decoder on arbitrary tokens, as llama-bench does.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::greedy::{Decoding, GenerationConfig, decode};
use super::kernels::{Kernel, Packed, Tile, product};
use super::{Source, backend};

/// Tokens a second.
pub struct Speed {
    pub prompt: f64,
    pub generation: f64,
}

/// The mean speed of `repeats` runs after a warm-up. Each starts from an empty cache, and
/// generation is plain: one token a pass, with no drafts.
pub fn measure(source: &Source, prompt: usize, generated: usize, repeats: usize) -> Result<Speed> {
    let mut model = source.explain(backend::load(source))?;
    let window = model.context_length();
    ensure!(
        prompt.max(generated) < window,
        "this model's window holds {window} tokens; give -p and -n below that"
    );
    let generation_config = GenerationConfig { end_ids: Vec::new(), repetition_penalty: 1.0 };
    let mut seconds = |prompt: usize, max_tokens: usize| -> Result<f64> {
        let ids: Vec<u32> =
            (1..=prompt).map(|at| (at * 7919 % model.vocab_size()) as u32).collect();
        let decoding =
            Decoding { max_tokens, penalise_repeats: false, draft: false, has_fixed_start: false };
        model.clear_cache();
        let started = Instant::now();
        let go_on = |_| std::ops::ControlFlow::Continue(());
        decode(&mut *model, &ids, &generation_config, decoding, go_on)?;
        Ok(started.elapsed().as_secs_f64())
    };
    seconds(prompt, 1)?;
    let mut speed = Speed { prompt: 0.0, generation: 0.0 };
    for _ in 0..repeats {
        speed.prompt += prompt as f64 / seconds(prompt, 1)? / repeats as f64;
        speed.generation += generated as f64 / seconds(1, generated)? / repeats as f64;
    }
    Ok(speed)
}

/// The peak of the int8 product, on weights that fit in the processor's cache.
pub fn products_per_second() -> f64 {
    let (tokens, width) = (256, 1024);
    let weights = Tile::pack(&vec![0.5; width * width], width);
    let activations = vec![0.5; tokens * width];
    let seconds = |_| {
        let started = Instant::now();
        std::hint::black_box(product(
            Kernel::chosen(),
            &activations,
            &weights,
            (width, width),
            &[],
        ));
        started.elapsed().as_secs_f64()
    };
    (tokens * width * width) as f64 / (0..7).map(seconds).fold(f64::MAX, f64::min)
}
