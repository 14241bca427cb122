//! A cross-encoder, which reads a question and a text together and scores their relevance.

use anyhow::{Result, ensure};

use super::Source;
use super::encoder::{Encoder, Keep};
use super::layers::Linear;

pub struct Reranker {
    encoder: Encoder,
    pooler: Linear,
    classifier: Linear,
}

impl Reranker {
    pub fn load(source: &Source) -> Result<Self> {
        source.explain(Self::read(source))
    }

    fn read(source: &Source) -> Result<Self> {
        let (encoder, weights) = Encoder::load(source, None)?;
        let (pooler, classifier) = if weights.checkpoint.has("classifier.out_proj.weight") {
            ("classifier.dense", "classifier.out_proj")
        } else {
            ("bert.pooler.dense", "classifier")
        };
        ensure!(
            weights.checkpoint.has(&format!("{classifier}.weight")),
            "it is not a cross-encoder"
        );
        Ok(Self {
            pooler: weights.linear(&[(pooler, encoder.width)], encoder.width)?,
            classifier: weights.linear(&[(classifier, 1)], encoder.width)?,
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
