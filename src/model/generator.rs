//! An instruct model, from messages to text.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use serde_json::Value;

use super::chat::{Chat, Message, Prompt};
use super::decoder::{Cache, Decoder};
use super::greedy::{Decoding, Ending, GenerationConfig, decode};
use super::{Precision, Source};

pub struct Generator {
    pub name: String,
    pub(super) chat: Chat,
    pub(super) decoder: Decoder,
    pub(super) generation_config: GenerationConfig,
    /// Kept between answers, so that the fixed start of the prompt is read only once.
    cache: Cache,
    precision: Precision,
}

#[derive(Debug)]
pub struct Completion {
    /// As the model's chat template made it.
    pub prompt: String,
    pub text: String,
    pub ending: Ending,
    pub tokens: usize,
    /// From the first token to the last.
    pub seconds: f64,
}

impl Generator {
    pub fn load(source: &Source) -> Result<Self> {
        source.explain(Self::read(source))
    }

    fn read(source: &Source) -> Result<Self> {
        // The tokenizer takes about as long to parse as the weights take to check.
        let (decoder, chat) = super::both(|| Decoder::load(source), || Chat::load(source));
        let (decoder, chat) = (decoder?, chat?);
        let generation: Value = source.json_or_default("generation_config.json")?;
        let config: Value = source.json("config.json")?;
        let mut end_ids = Vec::from_iter(chat.end_id());
        for ids in [&generation["eos_token_id"], &config["eos_token_id"]] {
            let ids = ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice);
            end_ids.extend(ids.iter().filter_map(Value::as_u64).map(|id| id as u32));
        }
        let repetition_penalty = generation["repetition_penalty"].as_f64().unwrap_or(1.0) as f32;
        Ok(Self {
            name: source.name.clone(),
            cache: decoder.new_cache(),
            generation_config: GenerationConfig { end_ids, repetition_penalty },
            precision: source.precision,
            chat,
            decoder,
        })
    }

    pub fn prompt(&self, messages: &[Message]) -> Result<Prompt> {
        self.chat.prompt(messages)
    }

    /// `on_text` is called after each token with the text that it added, which may be none.
    pub fn generate(
        &mut self,
        prompt: &Prompt,
        mut decoding: Decoding,
        mut on_text: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        // Float products round differently in a batch, so a draft could change the output.
        decoding.draft &= self.precision == Precision::Int8;
        let (mut ids, mut shown, mut started) = (Vec::new(), String::new(), None);
        let model = (&self.decoder, &mut self.cache);
        let ending = decode(model, &prompt.ids, &self.generation_config, decoding, |id| {
            started.get_or_insert_with(Instant::now);
            ids.push(id);
            let text = self.chat.text(&ids).unwrap_or_default();
            let added = text.strip_prefix(&shown).unwrap_or_default();
            shown += added;
            on_text(added)
        })?;
        let seconds = started.map_or(0.0, |started| started.elapsed().as_secs_f64());
        Ok(Completion {
            prompt: prompt.text.clone(),
            text: self.chat.text(&ids)?,
            ending,
            tokens: ids.len(),
            seconds,
        })
    }
}
