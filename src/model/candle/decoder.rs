//! candle's Qwen2 and Llama, from a checkpoint or from a GGUF file.

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::Activation;
use candle_transformers::models::{llama, quantized_llama, quantized_qwen2, qwen2};

use super::Variables;
use crate::model::checkpoint::Checkpoint;
use crate::model::decoder_config::{DecoderConfig, Family};
use crate::model::gguf::Gguf;
use crate::model::language_model::LanguageModel;
use crate::model::{Source, memory};

/// Tokens in one pass, which bounds the memory that attention takes.
const PASS: usize = 512;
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
    Llama { model: llama::Llama, cache: llama::Cache, empty_cache: Box<llama::Cache> },
    QuantizedQwen2(quantized_qwen2::ModelWeights),
    QuantizedLlama(quantized_llama::ModelWeights),
}

impl Decoder {
    pub fn load(source: &Source) -> Result<Self> {
        let config = DecoderConfig::read(source)?;
        let (checkpoint, device) = (Checkpoint::open(&source.path)?, source.device.open()?);
        ensure_standard_layers(&checkpoint, &config)?;
        let variables = Variables::new(checkpoint).builder(&device);
        let network = match config.model_type {
            Family::Qwen2 => {
                Network::Qwen2(qwen2::ModelForCausalLM::new(&qwen2_config(&config)?, variables)?)
            }
            Family::Llama => {
                let config = llama_config(&config)?;
                let model = llama::Llama::load(variables, &config)?;
                let cache = llama::Cache::new(true, DType::F32, &config, &device)?;
                Network::Llama { model, empty_cache: Box::new(cache.clone()), cache }
            }
        };
        Ok(Self::new(network, device, config.max_position_embeddings, config.vocab_size))
    }

    pub fn from_gguf(gguf: Gguf, source: &Source) -> Result<Self> {
        memory::ensure_room(source, gguf.loaded_bytes())?;
        let Gguf { content, mut reader, family, context_length, vocab_size } = gguf;
        let device = source.device.open()?;
        let network = match family {
            Family::Qwen2 => Network::QuantizedQwen2(quantized_qwen2::ModelWeights::from_gguf(
                content,
                &mut reader,
                &device,
            )?),
            Family::Llama => Network::QuantizedLlama(quantized_llama::ModelWeights::from_gguf(
                content,
                &mut reader,
                &device,
            )?),
        };
        let mut decoder = Self::new(network, device, context_length, vocab_size);
        // candle compares no shapes on loading, so a wrong one shows only in a pass.
        let logits = decoder.logits(&[0], 1)?.flatten_all()?.to_vec1()?;
        crate::model::checkpoint::ensure_finite(&logits)?;
        decoder.clear_cache();
        Ok(decoder)
    }

    fn new(network: Network, device: Device, context_length: usize, vocab_size: usize) -> Self {
        let (cached, snapshots) = (Vec::new(), Vec::new());
        Self { network, device, cached, snapshots, context_length, vocab_size }
    }

    /// Leaves the network holding a start of `tokens`, and returns its length. What they share with
    /// the `previous` text is kept as a snapshot, since the next is likely to share it too.
    fn rewind(&mut self, previous: &[u32], tokens: &[u32]) -> Result<usize> {
        self.snapshots.retain(|snapshot| tokens.starts_with(&snapshot.tokens));
        let mut position = 0;
        if let Some(snapshot) = self.snapshots.last()
            && let Some(network) = snapshot.network.try_clone()
        {
            (self.network, position) = (network, snapshot.tokens.len());
        }
        let shared = previous.iter().zip(tokens).take_while(|(a, b)| a == b).count();
        if shared > position {
            self.read(&tokens[..shared], position)?;
            self.snapshots.truncate(MOST_SNAPSHOTS - 1);
            let snapshot = |network| Snapshot { tokens: tokens[..shared].to_vec(), network };
            self.snapshots.extend(self.network.try_clone().map(snapshot));
        }
        Ok(position.max(shared))
    }

    /// Reads `tokens` from `position` on, and returns the logits of what follows them.
    fn read(&mut self, tokens: &[u32], position: usize) -> Result<Tensor> {
        let mut logits = None;
        for (index, pass) in tokens[position..].chunks(PASS).enumerate() {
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
    fn logits(&mut self, tokens: &[u32], wanted: usize) -> Result<Tensor> {
        let (total, most) = (tokens.len(), self.context_length);
        ensure!(total <= most, "{total} tokens exceed the model's {most}");
        ensure!((1..=total).contains(&wanted), "logits are wanted for tokens not given");
        // Taken, so that a pass that fails leaves nothing to be reused.
        let cached = std::mem::take(&mut self.cached);
        let before = &tokens[..total - wanted];
        let mut position =
            if before.starts_with(&cached) { cached.len() } else { self.rewind(&cached, before)? };
        let mut rows = Vec::new();
        for end in before.len() + 1..=total {
            rows.push(self.read(&tokens[..end], position)?);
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
    /// A copy shares the weights. candle's quantised Qwen2 cannot be copied.
    fn try_clone(&self) -> Option<Self> {
        match self {
            Self::Qwen2(model) => Some(Self::Qwen2(model.clone())),
            Self::Llama { model, cache, empty_cache } => Some(Self::Llama {
                model: model.clone(),
                cache: cache.clone(),
                empty_cache: empty_cache.clone(),
            }),
            Self::QuantizedQwen2(_) => None,
            Self::QuantizedLlama(model) => Some(Self::QuantizedLlama(model.clone())),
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
            Self::QuantizedQwen2(model) => model.forward(ids, position),
            Self::QuantizedLlama(model) => model.forward(ids, position),
        }
    }
}

/// candle's Llama panics on a layer that it cannot load, and both pass over a bias that they have
/// no place for.
fn ensure_standard_layers(checkpoint: &Checkpoint, config: &DecoderConfig) -> Result<()> {
    const NEEDS_INT8: &str = "so it runs only in int8 on the CPU";
    let (hidden, inner, heads) = (config.hidden_size, config.intermediate_size, config.heads());
    let keys = heads.keys * heads.width;
    ensure!(heads.queries * heads.width == hidden, "its heads have their own width, {NEEDS_INT8}");
    let parts: [(&str, &[usize]); 9] = [
        ("input_layernorm", &[hidden]),
        ("self_attn.q_proj", &[hidden, hidden]),
        ("self_attn.k_proj", &[keys, hidden]),
        ("self_attn.v_proj", &[keys, hidden]),
        ("self_attn.o_proj", &[hidden, hidden]),
        ("post_attention_layernorm", &[hidden]),
        ("mlp.gate_proj", &[inner, hidden]),
        ("mlp.up_proj", &[inner, hidden]),
        ("mlp.down_proj", &[hidden, inner]),
    ];
    for layer in 0..config.num_hidden_layers {
        for (part, shape) in parts {
            let name = format!("model.layers.{layer}.{part}");
            checkpoint.get(&format!("{name}.weight"), shape)?.read()?;
            let is_qkv = ["q_proj", "k_proj", "v_proj"].iter().any(|end| part.ends_with(end));
            let may_have_bias = is_qkv && config.model_type == Family::Qwen2;
            let has_bias = checkpoint.has(&format!("{name}.bias"));
            ensure!(may_have_bias || !has_bias, "{name} has a bias, {NEEDS_INT8}");
        }
    }
    if !config.tie_word_embeddings {
        checkpoint.get("lm_head.weight", &[config.vocab_size, hidden])?;
    }
    Ok(())
}

fn qwen2_config(config: &DecoderConfig) -> Result<qwen2::Config> {
    ensure!(config.llama3_scaling()?.is_none(), "Qwen2 with Llama 3's positions is not supported");
    Ok(qwen2::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        intermediate_size: config.intermediate_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.heads().queries,
        num_key_value_heads: config.heads().keys,
        max_position_embeddings: config.max_position_embeddings,
        // It is applied even with `use_sliding_window` off.
        sliding_window: config.max_position_embeddings,
        max_window_layers: config.num_hidden_layers,
        use_sliding_window: false,
        tie_word_embeddings: config.tie_word_embeddings,
        rope_theta: config.rope_theta().into(),
        rms_norm_eps: config.rms_norm_eps.into(),
        hidden_act: Activation::Silu,
    })
}

fn llama_config(config: &DecoderConfig) -> Result<llama::Config> {
    let rope_scaling = config.llama3_scaling()?.map(|rope| llama::Llama3RopeConfig {
        factor: rope.factor,
        low_freq_factor: rope.low_freq_factor,
        high_freq_factor: rope.high_freq_factor,
        original_max_position_embeddings: rope.original_max_position_embeddings as usize,
        rope_type: llama::Llama3RopeType::Llama3,
    });
    Ok(llama::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        intermediate_size: config.intermediate_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.heads().queries,
        num_key_value_heads: config.heads().keys,
        max_position_embeddings: config.max_position_embeddings,
        tie_word_embeddings: config.tie_word_embeddings,
        rope_theta: config.rope_theta(),
        rope_scaling,
        rms_norm_eps: config.rms_norm_eps.into(),
        use_flash_attn: false,
        bos_token_id: None,
        eos_token_id: None,
    })
}
