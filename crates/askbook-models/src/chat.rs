//! Turns messages into token ids by the model's own chat template, and ids back into text.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, context};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokenizers::Tokenizer;

use super::Source;

/// Marks where the prompt is cut before tokenising. Unicode reserves it for internal use.
const CUT: char = '\u{FDD0}';

static GENERATION_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{%-? *(end)?generation *-?%\}").expect("a valid pattern"));

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: String,
}

pub struct Chat {
    tokenizer: Tokenizer,
    templates: Environment<'static>,
    control_tokens: Vec<String>,
    bos_token: String,
    eos_token: String,
    first_id: Option<u32>,
}

pub struct ChatConfig {
    pub template: Option<String>,
    pub bos_token: String,
    pub eos_token: String,
    /// What every prompt must start with, whether or not the template puts it there.
    pub first_id: Option<u32>,
}

pub struct Prompt {
    pub text: String,
    pub ids: Vec<u32>,
}

impl Chat {
    pub fn load(source: &Source) -> Result<Self> {
        let config: Value = source.json_or_default("tokenizer_config.json")?;
        let template = std::fs::read_to_string(source.path.join("chat_template.jinja"))
            .ok()
            .or_else(|| embedded_template(&config["chat_template"]).map(str::to_owned));
        let token = |key: &str| {
            config[key].as_str().or(config[key]["content"].as_str()).unwrap_or_default().to_owned()
        };
        let (bos_token, eos_token) = (token("bos_token"), token("eos_token"));
        Self::new(
            source.tokenizer()?,
            ChatConfig { template, bos_token, eos_token, first_id: None },
        )
    }

    pub fn new(tokenizer: Tokenizer, config: ChatConfig) -> Result<Self> {
        let ChatConfig { template, bos_token, eos_token, first_id } = config;
        let template =
            template.context("it has no chat template, so it is not an instruct model")?;
        let mut templates = Environment::new();
        templates
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        templates.add_function("raise_exception", |message: String| -> Result<(), _> {
            Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        // Today's date would change the start of every prompt, and so the answers, from day to day.
        templates.add_function("strftime_now", |_format: String| "not given");
        // These tags are transformers' own, and only mark text for training.
        let template = GENERATION_TAG.replace_all(&template, "").into_owned();
        templates.add_template_owned("chat", template).context("its chat template is faulty")?;

        let added = tokenizer.get_added_tokens_decoder().into_values();
        let control_tokens = added.map(|token| token.content).collect();
        Ok(Self { tokenizer, templates, control_tokens, bos_token, eos_token, first_id })
    }

    pub fn token_id(&self, token: &str) -> Option<u32> {
        self.tokenizer.token_to_id(token)
    }

    /// A control token that the text spells out is read as that token.
    pub fn ids(&self, text: &str) -> Result<Vec<u32>> {
        let encoded = self.tokenizer.encode_fast(text, false).map_err(anyhow::Error::from_boxed)?;
        Ok(encoded.get_ids().to_vec())
    }

    pub fn end_id(&self) -> Option<u32> {
        self.token_id(&self.eos_token)
    }

    pub fn prompt(&self, messages: &[Message]) -> Result<Prompt> {
        let messages: Vec<Message> = messages
            .iter()
            .map(|message| Message { content: self.defused(&message.content), ..message.clone() })
            .collect();
        let rendered = self.templates.get_template("chat")?.render(context! {
            messages => Serde(&messages),
            add_generation_prompt => true,
            enable_thinking => false,
            bos_token => self.bos_token.as_str(),
            eos_token => self.eos_token.as_str(),
        });
        let rendered = rendered.context("the model's chat template rejects these messages")?;
        let mut ids = Vec::new();
        for piece in rendered.split(CUT) {
            ids.extend(self.ids(piece)?);
        }
        if let Some(first_id) = self.first_id.filter(|id| ids.first() != Some(id)) {
            ids.insert(0, first_id);
        }
        Ok(Prompt { text: rendered.replace(CUT, ""), ids })
    }

    /// Cuts each control token that a user's text spells out, so that it is read as text.
    fn defused(&self, text: &str) -> String {
        self.control_tokens.iter().fold(text.to_owned(), |text, token| {
            let (first, rest) = token.split_at(token.ceil_char_boundary(1));
            text.replace(token, &format!("{first}{CUT}{rest}"))
        })
    }

    /// The text of these ids, less a last character whose bytes have not all come yet.
    pub fn text(&self, ids: &[u32]) -> Result<String> {
        let text = self.tokenizer.decode(ids, true).map_err(anyhow::Error::from_boxed)?;
        Ok(text.trim_end_matches(char::REPLACEMENT_CHARACTER).trim().to_owned())
    }
}

fn embedded_template(value: &Value) -> Option<&str> {
    let named = || value.as_array()?.iter().find(|entry| entry["name"] == "default");
    value.as_str().or_else(|| named()?["template"].as_str())
}
