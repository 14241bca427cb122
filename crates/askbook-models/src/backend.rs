//! Loads a decoder on the back end that its source asks for.

use anyhow::Result;

use super::checkpoint::Checkpoint;
use super::decoder::CachedDecoder;
use super::decoder_config::DecoderConfig;
use super::gguf::Gguf;
use super::language_model::LanguageModel;
use super::{Source, candle};

pub fn load(source: &Source) -> Result<Box<dyn LanguageModel>> {
    let (config, checkpoint) = if source.is_gguf() {
        Gguf::open(&source.path)?.decoder()?
    } else {
        (DecoderConfig::of(source.json("config.json")?)?, Checkpoint::open(&source.path)?)
    };
    Ok(if source.uses_own_kernels() {
        Box::new(CachedDecoder::load(source, &config, checkpoint)?)
    } else {
        Box::new(candle::Decoder::load(source, config, checkpoint)?)
    })
}
