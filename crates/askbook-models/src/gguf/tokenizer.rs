//! The tokenizer that a GGUF header describes: byte-level BPE, or SentencePiece's BPE.

use anyhow::{Context, Result, bail, ensure};
use candle_core::quantized::gguf_file::{Content, Value};
use candle_core::quantized::tokenizer::TokenizerFromGguf;
use tokenizers::decoders::byte_fallback::ByteFallback;
use tokenizers::decoders::sequence::Sequence as Decoders;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::normalizers::{Prepend, Replace, Sequence as Normalizers};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::digits::Digits;
use tokenizers::pre_tokenizers::sequence::Sequence as PreTokenizers;
use tokenizers::{AddedToken, Tokenizer};

use super::header::{USE_A_SERVER, text};

const PRE_TOKENIZER: &str = "tokenizer.ggml.pre";
const LLAMA3_NAMES: [&str; 3] = ["llama-bpe", "llama-v3", "llama3"];

pub fn build(content: &mut Content) -> Result<Tokenizer> {
    match text(content, "tokenizer.ggml.model").unwrap_or("none") {
        "gpt2" => byte_level(content),
        "llama" => sentencepiece(content).map_err(anyhow::Error::from_boxed),
        "none" => bail!("it has no tokenizer"),
        other => bail!("its tokenizer is of the kind {other}; {USE_A_SERVER}"),
    }
}

/// Whether a prompt starts with the BOS token. Where a file does not say, it is as in llama.cpp.
pub fn adds_bos(content: &Content) -> bool {
    let is_sentencepiece = text(content, "tokenizer.ggml.model") == Some("llama");
    let is_llama3 = text(content, PRE_TOKENIZER).is_some_and(|name| LLAMA3_NAMES.contains(&name));
    flag(content, "tokenizer.ggml.add_bos_token").unwrap_or(is_sentencepiece || is_llama3)
}

/// A file only names the rule that divides text into words. candle knows Llama 3's by one of its
/// names, and for a name that it does not know puts a space before every text.
fn byte_level(content: &mut Content) -> Result<Tokenizer> {
    let name = text(content, PRE_TOKENIZER).unwrap_or("gpt-2").to_owned();
    let gpt2_words = ByteLevel::default().add_prefix_space(false);
    let steps = match name.as_str() {
        "qwen2" => None,
        // SmolLM3 has the same words under the last name, and no BOS token.
        name if LLAMA3_NAMES.contains(&name) || name == "smaug-bpe" => {
            content.metadata.insert(PRE_TOKENIZER.into(), Value::String("llama3".into()));
            content.metadata.insert("tokenizer.ggml.ignore_merges".into(), Value::Bool(true));
            None
        }
        "smollm" | "refact" | "starcoder" => {
            Some(vec![Digits::new(true).into(), gpt2_words.into()])
        }
        "gpt-2" => Some(vec![gpt2_words.into()]),
        other => bail!("its pre-tokenizer is {other}; {USE_A_SERVER}"),
    };
    let mut tokenizer = Tokenizer::from_gguf(content).context("its tokenizer is faulty")?;
    if let Some(steps) = steps {
        tokenizer.with_pre_tokenizer(Some(PreTokenizers::new(steps)));
    }
    Ok(tokenizer)
}

/// Llama 2's kind, which has a score for each piece and no list of merges: of all neighbours that
/// would make a piece, those whose piece scores highest are joined first.
fn sentencepiece(content: &Content) -> tokenizers::Result<Tokenizer> {
    const SPACE: &str = "▁";
    // Unknown, control and user-defined.
    const SPECIAL_TYPES: [i32; 3] = [2, 3, 4];
    let pieces = list(content, "tokenizer.ggml.tokens", |value| value.to_string().cloned())?;
    let scores = list(content, "tokenizer.ggml.scores", Value::to_f32)?;
    let types = list(content, "tokenizer.ggml.token_type", Value::to_i32)?;

    let vocab: Vocab = pieces.iter().cloned().zip(0..).collect();
    let mut ranked = Vec::from_iter(pieces.iter().zip(scores));
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let mut merges = Vec::new();
    for (piece, _) in ranked {
        for (at, _) in piece.char_indices().skip(1) {
            let (left, right) = piece.split_at(at);
            if vocab.contains_key(left) && vocab.contains_key(right) {
                merges.push((left.to_owned(), right.to_owned()));
            }
        }
    }
    let model = BPE::builder().vocab_and_merges(vocab, merges).byte_fallback(true).build()?;

    let mut normalizers = vec![Replace::new(" ", SPACE)?.into()];
    if flag(content, "tokenizer.ggml.add_space_prefix").unwrap_or(true) {
        normalizers.push(Prepend::new(SPACE.to_owned()).into());
    }
    let decoders = vec![Replace::new(SPACE, " ")?.into(), ByteFallback::new().into()];
    let mut tokenizer = Tokenizer::new(model);
    tokenizer.with_normalizer(Some(Normalizers::new(normalizers)))?;
    tokenizer.with_decoder(Some(Decoders::new(decoders)));
    let special = pieces.iter().zip(types).filter(|(_, kind)| SPECIAL_TYPES.contains(kind));
    tokenizer.add_special_tokens(special.map(|(piece, _)| AddedToken::from(piece, true)))?;
    Ok(tokenizer)
}

fn flag(content: &Content, key: &str) -> Option<bool> {
    content.metadata.get(key)?.to_bool().ok()
}

fn list<T>(
    content: &Content,
    key: &str,
    item: fn(&Value) -> candle_core::Result<T>,
) -> Result<Vec<T>> {
    let values = content.metadata.get(key).with_context(|| format!("its header lacks {key}"))?;
    let items: Vec<T> = values.to_vec()?.iter().map(item).collect::<Result<_, _>>()?;
    ensure!(!items.is_empty(), "{key} is empty");
    Ok(items)
}
