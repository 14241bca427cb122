//! A cross-encoder, which reads a question and a text together and scores their relevance.

use anyhow::{Result, ensure};

use super::Source;
use super::checkpoint::Checkpoint;
use super::dense::Dense;
use super::encoder::Encoder;
use super::encoder_config::Keep;

pub struct Reranker {
    encoder: Encoder,
    pooler: Dense,
    classifier: Dense,
}

impl Reranker {
    pub fn load(source: &Source) -> Result<Self> {
        source.explain(Self::read(source))
    }

    fn read(source: &Source) -> Result<Self> {
        let (encoder, checkpoint) = (Encoder::load(source, None)?, Checkpoint::open(&source.path)?);
        let (pooler, classifier) = if checkpoint.has("classifier.out_proj.weight") {
            ("classifier.dense", "classifier.out_proj")
        } else {
            ("bert.pooler.dense", "classifier")
        };
        ensure!(checkpoint.has(&format!("{classifier}.weight")), "it is not a cross-encoder");
        Ok(Self {
            pooler: Dense::load(source, pooler, encoder.width, encoder.width)?,
            classifier: Dense::load(source, classifier, 1, encoder.width)?,
            encoder,
        })
    }

    /// One logit for each text.
    pub fn score(&self, question: &str, texts: &[impl AsRef<str>]) -> Result<Vec<f32>> {
        let pairs: Vec<(&str, &str)> = texts.iter().map(|text| (question, text.as_ref())).collect();
        let rows =
            self.encoder.run(&self.encoder.tokenize(&pairs)?, Keep::First, |states, _| {
                states.apply(&self.pooler)?.tanh()?.apply(&self.classifier)
            })?;
        Ok(rows.concat())
    }
}
