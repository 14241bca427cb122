//! An instruct model, from messages to text.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use serde_json::Value;

use super::chat::{Chat, Message, Prompt};
use super::gguf::Gguf;
use super::greedy::{Decoding, Ending, GenerationConfig, decode};
use super::language_model::LanguageModel;
use super::{Source, backend};

pub struct Generator {
    pub name: String,
    pub(super) chat: Chat,
    pub(super) model: Box<dyn LanguageModel>,
    pub(super) generation_config: GenerationConfig,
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
        source.explain(if source.is_gguf() { Self::read_gguf(source) } else { Self::read(source) })
    }

    fn read_gguf(source: &Source) -> Result<Self> {
        let mut gguf = Gguf::open(&source.path)?;
        let (model, chat) = super::both(|| backend::load(source), || gguf.chat());
        let (model, chat) = (model?, chat?);
        let generation_config = gguf.generation_config(&chat);
        Ok(Self { name: source.name.clone(), chat, model, generation_config })
    }

    fn read(source: &Source) -> Result<Self> {
        // The tokenizer takes about as long to parse as the weights take to check.
        let (model, chat) = super::both(|| backend::load(source), || Chat::load(source));
        let (model, chat) = (model?, chat?);
        let generation: Value = source.json_or_default("generation_config.json")?;
        let config: Value = source.json("config.json")?;
        let mut end_ids = Vec::from_iter(chat.end_id());
        for ids in [&generation["eos_token_id"], &config["eos_token_id"]] {
            let ids = ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice);
            end_ids.extend(ids.iter().filter_map(Value::as_u64).map(|id| id as u32));
        }
        let repetition_penalty = generation["repetition_penalty"].as_f64().unwrap_or(1.0) as f32;
        let generation_config = GenerationConfig { end_ids, repetition_penalty };
        Ok(Self { name: source.name.clone(), chat, model, generation_config })
    }

    pub fn prompt(&self, messages: &[Message]) -> Result<Prompt> {
        self.chat.prompt(messages)
    }

    /// `on_text` is called after each token with the text that it added, and with none while the
    /// model reads.
    pub fn generate(
        &mut self,
        prompt: &Prompt,
        decoding: Decoding,
        mut on_text: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        let (mut ids, mut shown, mut started) = (Vec::new(), String::new(), None);
        let model = &mut *self.model;
        let ending = decode(model, &prompt.ids, &self.generation_config, decoding, |id| {
            let Some(id) = id else { return on_text("") };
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
