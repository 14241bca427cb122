//! candle's own decoders.

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::smol::smollm3;
use candle_transformers::models::{llama, qwen2, qwen3};

use super::Variables;
use super::families::{
    ensure_standard_layers, llama_config, qwen2_config, qwen3_config, smollm3_config,
    with_multipliers,
};
use crate::checkpoint::Checkpoint;
use crate::decoder_config::{DecoderConfig, Family};
use crate::language_model::{Cancelled, GoOn, LanguageModel};
use crate::{Source, memory};

/// Tokens in one pass, which bounds the memory that attention takes, and the wait for a cancellation.
const PASS: usize = 64;
/// Enough for a template's opening, its examples, and a question that is asked twice.
const MOST_SNAPSHOTS: usize = 3;

pub struct Decoder {
    network: Network,
    device: Device,
    /// Those whose keys and values the network holds.
    cached: Vec<u32>,
    /// candle's caches cannot be shortened, so the start that prompts share is kept as a copy.
    /// Each continues the one before it.
    snapshots: Vec<Snapshot>,
    context_length: usize,
    vocab_size: usize,
}

struct Snapshot {
    tokens: Vec<u32>,
    network: Network,
}

enum Network {
    Qwen2(qwen2::ModelForCausalLM),
    Qwen3(qwen3::ModelForCausalLM),
    SmolLm3(smollm3::ModelForCausalLM),
    Llama { model: llama::Llama, cache: llama::Cache, empty_cache: Box<llama::Cache> },
}

impl Decoder {
    pub fn load(source: &Source, config: DecoderConfig, checkpoint: Checkpoint) -> Result<Self> {
        let device = source.device.open()?;
        ensure_standard_layers(&checkpoint, &config)?;
        memory::ensure_room(source, checkpoint.weight_count() * 4)?;
        let variables = with_multipliers(Variables::new(checkpoint), &config).builder(&device);
        let network = match config.model_type {
            Family::Qwen2 => {
                Network::Qwen2(qwen2::ModelForCausalLM::new(&qwen2_config(&config)?, variables)?)
            }
            Family::Qwen3 => {
                Network::Qwen3(qwen3::ModelForCausalLM::new(&qwen3_config(&config)?, variables)?)
            }
            Family::SmolLm3 => Network::SmolLm3(smollm3::ModelForCausalLM::new(
                &smollm3_config(&config)?,
                variables,
            )?),
            Family::Llama | Family::Granite => {
                let config = llama_config(&config)?;
                let model = llama::Llama::load(variables, &config)?;
                let cache = llama::Cache::new(true, DType::F32, &config, &device)?;
                Network::Llama { model, empty_cache: Box::new(cache.clone()), cache }
            }
        };
        Ok(Self {
            network,
            device,
            cached: Vec::new(),
            snapshots: Vec::new(),
            context_length: config.max_position_embeddings,
            vocab_size: config.vocab_size,
        })
    }

    /// Leaves the network holding a start of `tokens`, and returns its length. What they share with
    /// the `previous` text is kept as a snapshot, since the next is likely to share it too.
    fn rewind(&mut self, previous: &[u32], tokens: &[u32], go_on: GoOn) -> Result<usize> {
        self.snapshots.retain(|snapshot| tokens.starts_with(&snapshot.tokens));
        let mut position = 0;
        if let Some(snapshot) = self.snapshots.last()
            && let Some(network) = snapshot.network.try_clone()
        {
            (self.network, position) = (network, snapshot.tokens.len());
        }
        let shared = previous.iter().zip(tokens).take_while(|(a, b)| a == b).count();
        if shared > position {
            self.read(&tokens[..shared], position, go_on)?;
            self.snapshots.truncate(MOST_SNAPSHOTS - 1);
            let snapshot = |network| Snapshot { tokens: tokens[..shared].to_vec(), network };
            self.snapshots.extend(self.network.try_clone().map(snapshot));
        }
        Ok(position.max(shared))
    }

    /// Reads `tokens` from `position` on, and returns the logits of what follows them.
    fn read(&mut self, tokens: &[u32], position: usize, go_on: GoOn) -> Result<Tensor> {
        let mut logits = None;
        for (index, pass) in tokens[position..].chunks(PASS).enumerate() {
            ensure!(go_on().is_continue(), Cancelled);
            let ids = Tensor::new(pass, &self.device)?.unsqueeze(0)?;
            logits = Some(self.network.forward(&ids, position + index * PASS)?);
        }
        Ok(logits.context("there are no tokens to read")?.flatten_all()?.to_device(&Device::Cpu)?)
    }
}

impl LanguageModel for Decoder {
    fn context_length(&self) -> usize {
        self.context_length
    }

    fn vocab_size(&self) -> usize {
        self.vocab_size
    }

    fn can_verify_drafts(&self) -> bool {
        false
    }

    /// One of candle's passes gives the logits of its last token only.
    fn logits(&mut self, tokens: &[u32], wanted: usize, go_on: GoOn) -> Result<Tensor> {
        let (total, most) = (tokens.len(), self.context_length);
        ensure!(total <= most, "{total} tokens exceed the model's {most}");
        ensure!((1..=total).contains(&wanted), "logits are wanted for tokens not given");
        // Taken, so that a pass that fails leaves nothing to be reused.
        let cached = std::mem::take(&mut self.cached);
        let before = &tokens[..total - wanted];
        let mut position = if before.starts_with(&cached) {
            cached.len()
        } else {
            self.rewind(&cached, before, go_on)?
        };
        let mut rows = Vec::new();
        for end in before.len() + 1..=total {
            rows.push(self.read(&tokens[..end], position, go_on)?);
            position = end;
        }
        self.cached = tokens.to_vec();
        Ok(Tensor::stack(&rows, 0)?)
    }

    fn clear_cache(&mut self) {
        self.cached.clear();
        self.snapshots.clear();
    }
}

impl Network {
    /// A copy shares the weights. A copy of candle's SmolLM3 would write to the same cache.
    fn try_clone(&self) -> Option<Self> {
        match self {
            Self::Qwen2(model) => Some(Self::Qwen2(model.clone())),
            Self::Llama { model, cache, empty_cache } => Some(Self::Llama {
                model: model.clone(),
                cache: cache.clone(),
                empty_cache: empty_cache.clone(),
            }),
            Self::Qwen3(model) => Some(Self::Qwen3(model.clone())),
            Self::SmolLm3(_) => None,
        }
    }

    /// Position 0 starts anew. There is one text and so no padding mask, with which candle's Qwen2
    /// would not be causal.
    fn forward(&mut self, ids: &Tensor, position: usize) -> candle_core::Result<Tensor> {
        match self {
            Self::Qwen2(model) => {
                if position == 0 {
                    model.clear_kv_cache();
                }
                model.forward(ids, position)
            }
            Self::Llama { model, cache, empty_cache } => {
                if position == 0 {
                    cache.clone_from(empty_cache);
                }
                model.forward(ids, position, cache)
            }
            Self::Qwen3(model) => {
                if position == 0 {
                    model.clear_kv_cache();
                }
                model.forward(ids, position)
            }
            Self::SmolLm3(model) => model.forward(ids, position),
        }
    }
}
