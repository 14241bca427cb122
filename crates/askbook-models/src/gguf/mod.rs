//! A generator in a GGUF file: what its header says, and whether candle can run it.

mod tokenizer;

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::{Content, Value};
use candle_transformers::models::quantized_llama::MAX_SEQ_LEN;

use super::chat::{Chat, ChatConfig};
use super::decoder_config::Family;
use super::greedy::GenerationConfig;

const USE_A_SERVER: &str = "llama-server or Ollama can serve it";
/// The tokens that end a turn or a text in these families. A file often names only one of its own.
const END_TOKENS: [&str; 5] =
    ["<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"];

pub struct Gguf {
    pub content: Content,
    pub reader: BufReader<File>,
    pub family: Family,
    /// At most as many positions as candle's quantised Llama has.
    pub context_length: usize,
    pub vocab_size: usize,
}

impl Gguf {
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = BufReader::new(File::open(path)?);
        let content = read_header(&mut reader)?;
        let family = match text(&content, "general.architecture").unwrap_or("unknown") {
            "qwen2" => Family::Qwen2,
            "llama" => Family::Llama,
            other => bail!("its family is {other}, and not Qwen2 or Llama; {USE_A_SERVER}"),
        };
        ensure!(
            number(&content, "split.count") <= Some(1),
            "it is one part of several; `llama-gguf-split --merge` joins them"
        );
        ensure_whole(&content, reader.get_ref().metadata()?.len())?;
        let embeddings = content.tensor_infos.get("token_embd.weight");
        let (vocab_size, _) = embeddings.context("it lacks token_embd.weight")?.shape.dims2()?;
        let mut gguf = Self { content, reader, family, context_length: 0, vocab_size };
        gguf.context_length = gguf.size("context_length")?.min(MAX_SEQ_LEN);
        gguf.complete_header()?;
        gguf.ensure_supported()?;
        Ok(gguf)
    }

    /// About how much memory it takes. candle keeps the embeddings, and weights that are not
    /// quantised, in f32.
    pub fn loaded_bytes(&self) -> u64 {
        let bytes = self.content.tensor_infos.iter().map(|(name, info)| {
            let (count, kind) = (info.shape.elem_count(), info.ggml_dtype);
            let is_f32 = name == "token_embd.weight" || kind.block_size() == 1;
            stored_bytes(count, if is_f32 { GgmlDType::F32 } else { kind })
        });
        bytes.sum::<usize>() as u64
    }

    pub fn chat(&mut self) -> Result<Chat> {
        let template = text(&self.content, "tokenizer.chat_template").map(str::to_owned);
        let adds_bos = tokenizer::adds_bos(&self.content);
        let tokenizer = tokenizer::build(&mut self.content)?;
        let token = |key: &str| self.token_id(key).and_then(|id| tokenizer.id_to_token(id));
        let config = ChatConfig {
            template,
            bos_token: token("bos").unwrap_or_default(),
            eos_token: token("eos").unwrap_or_default(),
            first_id: self.token_id("bos").filter(|_| adds_bos),
        };
        Chat::new(tokenizer, config)
    }

    pub fn generation_config(&self, chat: &Chat) -> GenerationConfig {
        let named = ["eos", "eot", "eom"].into_iter().filter_map(|key| self.token_id(key));
        let usual = END_TOKENS.into_iter().filter_map(|token| chat.token_id(token));
        let penalty = self.content.metadata.get("general.sampling.penalty_repeat");
        GenerationConfig {
            end_ids: named.chain(usual).collect(),
            repetition_penalty: penalty.and_then(|value| value.to_f32().ok()).unwrap_or(1.0),
        }
    }

    fn token_id(&self, name: &str) -> Option<u32> {
        number(&self.content, &format!("tokenizer.ggml.{name}_token_id")).map(|id| id as u32)
    }

    /// The architecture's own keys begin with its name.
    fn key(&self, name: &str) -> String {
        format!("{}.{name}", text(&self.content, "general.architecture").unwrap_or_default())
    }

    fn size(&self, name: &str) -> Result<usize> {
        let size = number(&self.content, &self.key(name)).filter(|&size| size > 0);
        size.with_context(|| format!("its header lacks {}", self.key(name)))
    }

    fn set_size(&mut self, name: &str, size: usize) {
        self.content.metadata.insert(self.key(name), Value::U32(size as u32));
    }

    /// Gives candle the keys that it requires and that the format lets a file leave out.
    fn complete_header(&mut self) -> Result<()> {
        let heads = self.size("attention.head_count")?;
        let kv_heads = self.size("attention.head_count_kv").unwrap_or(heads);
        let head_dim = self.size("embedding_length")? / heads;
        ensure!(
            heads.is_multiple_of(kv_heads) && head_dim > 0 && head_dim.is_multiple_of(2),
            "its attention heads do not divide evenly"
        );
        for name in ["attention.key_length", "rope.dimension_count"] {
            let is_usual = self.size(name).ok().is_none_or(|size| size == head_dim);
            ensure!(is_usual, "its heads have their own width; {USE_A_SERVER}");
        }
        self.set_size("attention.head_count_kv", kv_heads);
        self.set_size("rope.dimension_count", head_dim);
        self.set_size("context_length", self.context_length);
        Ok(())
    }

    /// candle would pass over these in silence, or allocate for sizes that the file lacks.
    fn ensure_supported(&self) -> Result<()> {
        let has = |name: &str| self.content.tensor_infos.contains_key(name);
        let last_norm = format!("blk.{}.attn_norm.weight", self.size("block_count")? - 1);
        ensure!(has(&last_norm), "it lacks {last_norm}");
        let embeddings = &self.content.tensor_infos["token_embd.weight"];
        ensure!(
            embeddings.shape.dims()[1] == self.size("embedding_length")?,
            "its embeddings are not as wide as its header says"
        );
        ensure!(self.size("expert_count").is_err(), "it is a mixture of experts; {USE_A_SERVER}");
        let has_biases = self.family == Family::Llama && has("blk.0.attn_q.bias");
        ensure!(!has_biases, "it is a Llama with biases; {USE_A_SERVER}");
        let scaling = text(&self.content, &self.key("rope.scaling.type")).unwrap_or("none");
        ensure!(scaling == "none", "it has the position scaling {scaling}; {USE_A_SERVER}");
        Ok(())
    }
}

fn read_header(reader: &mut BufReader<File>) -> Result<Content> {
    let mut magic = [0; 4];
    let is_gguf = reader.read_exact(&mut magic).is_ok() && &magic == b"GGUF";
    ensure!(is_gguf, "it is neither a GGUF file nor a folder");
    reader.rewind()?;
    Content::read(reader).map_err(|error| match error.to_string() {
        cause if cause.contains("unknown dtype") => anyhow!(
            "its quantisation is not supported, though Q4_0, Q4_K_M, Q5_K_M, Q6_K and Q8_0 are; {USE_A_SERVER}"
        ),
        cause => anyhow!("its header is damaged ({cause})"),
    })
}

fn ensure_whole(content: &Content, file_bytes: u64) -> Result<()> {
    for (name, info) in &content.tensor_infos {
        let count = info.shape.dims().iter().fold(1_usize, |count, &dim| count.saturating_mul(dim));
        ensure!(count > 0, "{name} is empty");
        let start = content.tensor_data_offset.saturating_add(info.offset);
        let end = start.saturating_add(stored_bytes(count, info.ggml_dtype) as u64);
        ensure!(end <= file_bytes, "it is cut short or damaged");
    }
    Ok(())
}

fn stored_bytes(weights: usize, kind: GgmlDType) -> usize {
    (weights / kind.block_size()).saturating_mul(kind.type_size())
}

fn text<'a>(content: &'a Content, key: &str) -> Option<&'a str> {
    Some(content.metadata.get(key)?.to_string().ok()?)
}

fn number(content: &Content, key: &str) -> Option<usize> {
    match content.metadata.get(key)? {
        Value::I32(value) => usize::try_from(*value).ok(),
        value => usize::try_from(value.to_u64().ok()?).ok(),
    }
}
