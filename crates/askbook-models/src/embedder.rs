//! A sentence-transformers model, following its own pooling, dense layers, length and prompts.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};
use candle_core::{Device, Tensor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokenizers::Encoding;

use super::Source;
use super::dense::Dense;
use super::encoder::Encoder;
use super::encoder_config::Keep;
use super::layers::with_floats;

pub struct Embedder {
    encoder: Encoder,
    pooling: Keep,
    steps: Vec<Step>,
    query_prompt: String,
    document_prompt: String,
    lower_case: bool,
    unrelated_cosine: OnceLock<f32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Query,
    Document,
}

enum Step {
    Dense(Dense),
    Tanh,
    Normalize,
}

#[derive(Deserialize)]
struct ModuleEntry {
    path: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Limits {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: HashMap<String, String>,
    default_prompt_name: Option<String>,
}

#[derive(Deserialize)]
struct DenseConfig {
    in_features: usize,
    out_features: usize,
    activation_function: String,
}

impl Embedder {
    pub fn load(source: &Source) -> Result<Self> {
        source.explain(Self::read(source))
    }

    fn read(source: &Source) -> Result<Self> {
        let limits: Limits = source.json_or_default("sentence_bert_config.json")?;
        // Newer sentence-transformers keep the length with the tokenizer instead.
        let tokenizer: Value = source.json_or_default("tokenizer_config.json")?;
        let fallback = tokenizer["model_max_length"].as_u64().map(|limit| limit as usize);
        let encoder = Encoder::load(source, limits.max_seq_length.or(fallback))?;
        let (mut pooling, mut steps) = (Keep::All, Vec::new());
        for module in source.json_or_default::<Vec<ModuleEntry>>("modules.json")? {
            let part = Source { path: source.path.join(&module.path), ..source.clone() };
            match module.kind.rsplit('.').next().unwrap_or_default() {
                "Transformer" => {}
                "Pooling" => pooling = read_pooling(&part.json("config.json")?)?,
                "Dense" => steps.extend(read_dense(&part)?),
                "Normalize" => steps.push(Step::Normalize),
                other => bail!("its module {other} is not supported"),
            }
        }
        // Every vector ends at length one, so that a dot product is a cosine.
        if !matches!(steps.last(), Some(Step::Normalize)) {
            steps.push(Step::Normalize);
        }
        let (query_prompt, document_prompt) = read_prompts(source)?;
        let lower_case = limits.do_lower_case;
        Ok(Self {
            encoder,
            pooling,
            steps,
            query_prompt,
            document_prompt,
            lower_case,
            unrelated_cosine: OnceLock::new(),
        })
    }

    /// With the prefixes that an index records, unless the model states its own.
    pub(crate) fn with_prefixes(self, recorded: Option<Prefixes>) -> Self {
        match recorded {
            Some(Prefixes { query, document }) if self.query_prompt.is_empty() => {
                Self { query_prompt: query, document_prompt: document, ..self }
            }
            _ => self,
        }
    }

    pub fn embed(&self, texts: &[impl AsRef<str>], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        let prompt = match purpose {
            Purpose::Query => &self.query_prompt,
            Purpose::Document => &self.document_prompt,
        };
        let prepare = |text: &str| {
            let text = format!("{prompt}{}", text.trim());
            if self.lower_case { text.to_lowercase() } else { text }
        };
        let texts: Vec<String> = texts.iter().map(|text| prepare(text.as_ref())).collect();
        let encoded = self.encoder.tokenize(&Vec::from_iter(texts.iter().map(String::as_str)))?;
        self.encoder.run(&encoded, self.pooling, |states, batch| {
            let pooled =
                if self.pooling == Keep::All { means(states, batch)? } else { states.clone() };
            self.steps.iter().try_fold(pooled, |x, step| match step {
                Step::Dense(dense) => x.apply(dense),
                Step::Tanh => x.tanh(),
                Step::Normalize => x.broadcast_div(&(x.sqr()?.sum_keepdim(1)?.sqrt()? + 1e-12)?),
            })
        })
    }

    /// The cosine of texts that have nothing to do with each other: about 0 for MiniLM, 0.7 for E5.
    pub fn unrelated_cosine(&self) -> Result<f32> {
        const QUESTIONS: [&str; 3] =
            ["How deep is the lake?", "Who wrote the opera?", "When are taxes due?"];
        const TEXTS: [&str; 3] =
            ["Knead the dough well.", "The server restarts at night.", "Owls hunt mice."];
        if let Some(&known) = self.unrelated_cosine.get() {
            return Ok(known);
        }
        let (questions, texts) =
            (self.embed(&QUESTIONS, Purpose::Query)?, self.embed(&TEXTS, Purpose::Document)?);
        let products = questions
            .iter()
            .flat_map(|a| texts.iter().flat_map(move |b| a.iter().zip(b).map(|(a, b)| a * b)));
        let mean = products.sum::<f32>() / (QUESTIONS.len() * TEXTS.len()) as f32;
        Ok(*self.unrelated_cosine.get_or_init(|| mean.min(0.95)))
    }

    /// The most tokens of a document's own that the model reads.
    pub fn capacity(&self) -> usize {
        self.encoder.limit.saturating_sub(2 + self.count_tokens(&self.document_prompt))
    }

    /// Exact up to `capacity`; a longer text counts as more than that.
    pub fn count_tokens(&self, text: &str) -> usize {
        self.encoder
            .tokenizer
            .encode_fast(text, false)
            .map_or(usize::MAX / 2, |tokens| tokens.len())
    }

    /// Whether the model knows this as one word, which a misspelling almost never is.
    pub fn knows_word(&self, word: &str) -> bool {
        self.count_tokens(word) == 1
    }
}

fn means(states: &Tensor, batch: &[Encoding]) -> candle_core::Result<Tensor> {
    let width = states.dim(1)?;
    let mut means = vec![0.0; batch.len() * width];
    with_floats(states, |states| {
        let mut rows = states.chunks(width);
        for (mean, text) in means.chunks_mut(width).zip(batch) {
            let share = 1.0 / text.len() as f32;
            for row in rows.by_ref().take(text.len()) {
                mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += value * share);
            }
        }
    })?;
    Tensor::from_vec(means, (batch.len(), width), &Device::Cpu)
}

fn read_pooling(config: &serde_json::Map<String, Value>) -> Result<Keep> {
    let switched_on = config.iter().filter(|(_, value)| **value == true);
    let mut modes: Vec<&str> =
        switched_on.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).collect();
    modes.extend(config.get("pooling_mode").and_then(Value::as_str));
    ensure!(
        config.get("include_prompt") != Some(&Value::Bool(false)),
        "pooling that leaves out the prompt is not supported"
    );
    match modes[..] {
        ["cls" | "cls_token"] => Ok(Keep::First),
        ["mean" | "mean_tokens"] => Ok(Keep::All),
        _ => bail!("its pooling is {modes:?}, and only CLS and mean pooling are supported"),
    }
}

fn read_dense(part: &Source) -> Result<Vec<Step>> {
    let config: DenseConfig = part.json("config.json")?;
    let dense = Step::Dense(Dense::load(part, "linear", config.out_features, config.in_features)?);
    match config.activation_function.rsplit('.').next().unwrap_or_default() {
        "Identity" => Ok(vec![dense]),
        "Tanh" => Ok(vec![dense, Step::Tanh]),
        other => bail!("its dense layer's activation {other} is not supported"),
    }
}

fn read_prompts(source: &Source) -> Result<(String, String)> {
    let config: Prompts = source.json_or_default("config_sentence_transformers.json")?;
    let named = |names: &[&str]| {
        let mut names = names.iter().copied().chain(config.default_prompt_name.as_deref());
        names.find_map(|name| config.prompts.get(name)).cloned().unwrap_or_default()
    };
    let prompts = (named(&["query"]), named(&["document", "passage", "corpus"]));
    Ok(match Prefixes::implied_by(&source.name) {
        Some(Prefixes { query, document }) if prompts.0.is_empty() => (query, document),
        _ => prompts,
    })
}

/// What goes before a text, for a model whose files do not say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prefixes {
    query: String,
    document: String,
}

impl Prefixes {
    /// The E5 models were trained with prefixes, but state them only in their model cards. `name`
    /// is a hub name, a folder, or a snapshot in a Hugging Face cache.
    pub fn implied_by(name: &str) -> Option<Self> {
        let path = Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
        let is_snapshot = path.parent().is_some_and(|parent| parent.ends_with("snapshots"));
        let own = path.iter().nth_back(if is_snapshot { 2 } else { 0 })?.to_string_lossy();
        let is_e5 = own.split(['-', '_']).any(|part| part.eq_ignore_ascii_case("e5"));
        is_e5.then(|| Self { query: "query: ".into(), document: "passage: ".into() })
    }
}

#[cfg(test)]
#[test]
fn e5_is_known_however_its_path_is_typed() {
    let snapshot = "hub/models--intfloat--e5-small-v2/snapshots/ffb93f3";
    for name in ["intfloat/e5-small-v2", "e5-small-v2/", "./E5-small-v2/.", snapshot] {
        assert!(Prefixes::implied_by(name).is_some(), "{name}");
    }
    assert_eq!(Prefixes::implied_by("e5-models/all-MiniLM-L6-v2"), None);
}
