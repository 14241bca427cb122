//! The forward pass of the Qwen2 and Llama families on our int8 kernels. They differ only in
//! their biases.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};

use super::Source;
use super::attention::{self, Heads, Rotation};
use super::checkpoint::Stored;
use super::decoder_config::DecoderConfig;
use super::kernels::Head;
use super::kernels::rows::RowFunction;
use super::language_model::LanguageModel;
use super::layers::{Linear, Norm, sum};
use super::weights::Weights;

/// Tokens in one pass. More gains no speed, and the activations would outgrow the caches.
const PASS: usize = 192;
/// Positions that a cache has room for from the start; it grows for a longer prompt.
const RESERVED: usize = 2048;

pub struct Decoder {
    embed_tokens: Stored,
    layers: Vec<Layer>,
    norm: Norm,
    lm_head: Linear,
    heads: Heads,
    frequencies: Vec<f32>,
    window: usize,
    vocabulary: usize,
}

struct Layer {
    input_layernorm: Norm,
    qkv_proj: Linear,
    o_proj: Linear,
    post_attention_layernorm: Norm,
    gate_up_proj: Linear,
    down_proj: Linear,
}

/// The keys and values of the tokens seen so far.
pub struct Cache {
    tokens: Vec<u32>,
    /// `[layer][key head]`
    layers: Vec<Vec<Head>>,
}

impl Cache {
    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
        self.layers.iter_mut().flatten().for_each(|head| head.truncate(len));
    }
}

pub struct CachedDecoder {
    decoder: Decoder,
    /// Kept between answers, so that the fixed start of the prompt is read only once.
    cache: Cache,
}

impl CachedDecoder {
    pub fn load(source: &Source) -> Result<Self> {
        let decoder = Decoder::load(source)?;
        Ok(Self { cache: decoder.new_cache(), decoder })
    }
}

impl LanguageModel for CachedDecoder {
    fn context_length(&self) -> usize {
        self.decoder.window
    }

    fn vocab_size(&self) -> usize {
        self.decoder.vocabulary
    }

    fn can_verify_drafts(&self) -> bool {
        true
    }

    fn logits(&mut self, tokens: &[u32], wanted: usize) -> Result<Tensor> {
        let shared = self.cache.tokens.iter().zip(tokens).take_while(|(a, b)| a == b).count();
        let known = shared.min(tokens.len().saturating_sub(wanted));
        self.cache.truncate(known);
        self.decoder.forward(&tokens[known..], &mut self.cache, wanted)
    }

    fn clear_cache(&mut self) {
        self.cache.truncate(0);
    }
}

impl Decoder {
    pub fn load(source: &Source) -> Result<Self> {
        let config = DecoderConfig::read(source)?;
        let weights = Weights::open(source)?;
        let (hidden, vocabulary) = (config.hidden_size, config.vocab_size);
        let head = if config.tie_word_embeddings { "model.embed_tokens" } else { "lm_head" };
        Ok(Self {
            embed_tokens: weights.table("model.embed_tokens", vocabulary, hidden)?,
            lm_head: weights.linear(&[(head, vocabulary)], hidden)?,
            layers: (0..config.num_hidden_layers)
                .map(|index| Layer::load(&weights, &config, index))
                .collect::<Result<_>>()?,
            norm: weights.norm("model.norm", hidden, config.rms_norm_eps)?,
            heads: config.heads(),
            frequencies: config.frequencies()?,
            window: config.max_position_embeddings,
            vocabulary,
        })
    }

    pub fn new_cache(&self) -> Cache {
        let head = |_| Head::with_capacity(self.heads.width, RESERVED.min(self.window));
        let layers = self.layers.iter().map(|_| (0..self.heads.keys).map(head).collect());
        Cache { tokens: Vec::new(), layers: layers.collect() }
    }

    /// Reads `tokens` after those in the cache. Returns `[wanted][vocabulary]` logits, for the
    /// last `wanted` of them.
    pub fn forward(&self, tokens: &[u32], cache: &mut Cache, wanted: usize) -> Result<Tensor> {
        let total = cache.tokens.len() + tokens.len();
        ensure!(total <= self.window, "{total} tokens exceed the model's {}", self.window);
        ensure!((1..=tokens.len()).contains(&wanted), "logits are wanted for tokens not given");
        let (early, last) = tokens.split_at(tokens.len().saturating_sub(PASS.max(wanted)));
        for tokens in early.chunks(PASS) {
            self.pass(tokens, cache, 1)?;
        }
        Ok(self.pass(last, cache, wanted)?.apply(&self.norm)?.apply(&self.lm_head)?)
    }

    fn pass(&self, tokens: &[u32], cache: &mut Cache, wanted: usize) -> Result<Tensor> {
        let past = cache.tokens.len();
        let rotation = Rotation::new(&self.frequencies, past..past + tokens.len());
        let embedded = self.embed_tokens.look_up(tokens)?;
        let mut x = Tensor::from_vec(embedded, (tokens.len(), ()), &Device::Cpu)?;
        for (index, (layer, heads)) in self.layers.iter().zip(&mut cache.layers).enumerate() {
            // Of the last layer, later tokens need only the keys and values.
            let kept = if index + 1 == self.layers.len() { wanted } else { tokens.len() };

            // Attention
            let qkv = x.apply(&layer.input_layernorm)?.apply(&layer.qkv_proj)?;
            let mixed = attention::causal(&qkv, self.heads, &rotation, (heads, past), kept)?;
            x = sum(&x.narrow(0, tokens.len() - kept, kept)?, &mixed.apply(&layer.o_proj)?)?;

            // Feed-forward
            let gate_up = x.apply(&layer.post_attention_layernorm)?.apply(&layer.gate_up_proj)?;
            x = sum(&x, &gate_up.apply(&RowFunction::SwiGlu)?.apply(&layer.down_proj)?)?;
        }
        cache.tokens.extend(tokens);
        Ok(x)
    }
}

impl Layer {
    fn load(weights: &Weights, config: &DecoderConfig, index: usize) -> Result<Self> {
        let name = |part: &str| format!("model.layers.{index}.{part}");
        let norm = |part: &str| weights.norm(&name(part), config.hidden_size, config.rms_norm_eps);
        let (hidden, inner, heads) = (config.hidden_size, config.intermediate_size, config.heads());
        let (queries, keys) = (heads.queries * heads.width, heads.keys * heads.width);
        let [q, k, v, o] = ["q", "k", "v", "o"].map(|part| name(&format!("self_attn.{part}_proj")));
        let [gate, up, down] = ["gate", "up", "down"].map(|part| name(&format!("mlp.{part}_proj")));
        Ok(Self {
            input_layernorm: norm("input_layernorm")?,
            qkv_proj: weights.linear(&[(&q, queries), (&k, keys), (&v, keys)], hidden)?,
            o_proj: weights.linear(&[(&o, hidden)], queries)?,
            post_attention_layernorm: norm("post_attention_layernorm")?,
            gate_up_proj: weights.linear(&[(&gate, inner), (&up, inner)], hidden)?,
            down_proj: weights.linear(&[(&down, hidden)], inner)?,
        })
    }
}
