//! A span reader trained on SQuAD 2.0, which points at the words that answer a question.

use std::ops::Range;

use anyhow::Result;

use super::Source;
use super::dense::Dense;
use super::encoder::Encoder;
use super::encoder_config::Keep;

/// The longest span, in tokens: the usual limit for SQuAD readers.
const LONGEST_SPAN: usize = 30;

pub struct Reader {
    encoder: Encoder,
    qa_outputs: Dense,
}

/// What the reader made of one text.
pub struct Reading {
    tokens: Vec<Token>,
}

struct Token {
    bytes: Range<usize>,
    start: f32,
    end: f32,
}

impl Reader {
    pub fn load(source: &Source) -> Result<Self> {
        source.explain(Encoder::load(source, None).and_then(|encoder| {
            Ok(Self { qa_outputs: Dense::load(source, "qa_outputs", 2, encoder.width)?, encoder })
        }))
    }

    pub fn read(&self, question: &str, texts: &[impl AsRef<str>]) -> Result<Vec<Reading>> {
        let pairs: Vec<(&str, &str)> = texts.iter().map(|text| (question, text.as_ref())).collect();
        let encoded = self.encoder.tokenize(&pairs)?;
        let logits =
            self.encoder.run(&encoded, Keep::All, |states, _| states.apply(&self.qa_outputs))?;
        let mut logits = logits.as_slice();
        let readings = encoded.iter().map(|text| {
            let rows;
            (rows, logits) = logits.split_at(text.len());
            let tokens = (text.get_sequence_ids().into_iter().zip(text.get_offsets()).zip(rows))
                .filter(|((sequence, _), _)| *sequence == Some(1))
                .map(|((_, &(from, to)), row)| Token {
                    bytes: from..to,
                    start: row[0],
                    end: row[1],
                });
            Reading { tokens: tokens.collect() }
        });
        Ok(readings.collect())
    }
}

impl Reading {
    /// The best span within these bytes of the text, and its logit.
    pub fn best_span(&self, within: &Range<usize>) -> Option<(Range<usize>, f32)> {
        let inside =
            |token: &&Token| token.bytes.end > within.start && token.bytes.end <= within.end;
        let tokens: Vec<&Token> = self.tokens.iter().filter(inside).collect();
        let spans = tokens.iter().enumerate().flat_map(|(at, first)| {
            let lasts = tokens[at..].iter().take(LONGEST_SPAN);
            let start = first.bytes.start.max(within.start);
            lasts.map(move |last| (start..last.bytes.end, first.start + last.end))
        });
        spans.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
