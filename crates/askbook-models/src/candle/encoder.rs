//! candle's BERT and RoBERTa.

use anyhow::Result;
use candle_core::{Device, Tensor};
use candle_nn::Activation;
use candle_transformers::models::bert::{self, BertModel};
use candle_transformers::models::xlm_roberta::{self, XLMRobertaModel};
use tokenizers::Encoding;

use super::Variables;
use crate::Source;
use crate::checkpoint::Checkpoint;
use crate::encoder_config::{EncoderConfig, Keep};

/// Tokens in one pass, which bounds the memory that attention takes.
const PASS: usize = 2048;

pub struct Encoder {
    network: Network,
    device: Device,
    last_token_type: u32,
}

enum Network {
    Bert(BertModel),
    Roberta(XLMRobertaModel),
}

impl Encoder {
    pub fn load(source: &Source, config: &EncoderConfig) -> Result<Self> {
        let (checkpoint, device) = (Checkpoint::open(&source.path)?, source.device.open()?);
        let prefix = EncoderConfig::prefix(&checkpoint);
        let variables = Variables::new(checkpoint).builder(&device);
        let variables = variables.rename_f(move |name| format!("{prefix}{name}"));
        let network = if config.is_bert() {
            Network::Bert(BertModel::load(variables, &bert_config(config))?)
        } else {
            Network::Roberta(XLMRobertaModel::new(&roberta_config(config), variables)?)
        };
        Ok(Self { network, device, last_token_type: config.type_vocab_size as u32 - 1 })
    }

    /// Each text's `[tokens][width]` states, on the CPU. Texts of one length share a pass, so none
    /// is padded.
    pub fn states(&self, texts: &[Encoding], keep: Keep) -> Result<Vec<Tensor>> {
        let mut order = Vec::from_iter(0..texts.len());
        order.sort_by_key(|&at| texts[at].len());
        let mut states = Vec::new();
        for same_length in order.chunk_by(|&a, &b| texts[a].len() == texts[b].len()) {
            let length = texts[same_length[0]].len();
            for batch in same_length.chunks(PASS.div_ceil(length)) {
                let all = self.forward(&Vec::from_iter(batch.iter().map(|&at| &texts[at])))?;
                let kept = all.narrow(1, 0, if keep == Keep::First { 1 } else { length })?;
                let kept = kept.force_contiguous()?.to_device(&Device::Cpu)?;
                for (row, &at) in batch.iter().enumerate() {
                    states.push((at, kept.get(row)?));
                }
            }
        }
        states.sort_by_key(|(at, _)| *at);
        Ok(states.into_iter().map(|(_, states)| states).collect())
    }

    fn forward(&self, texts: &[&Encoding]) -> candle_core::Result<Tensor> {
        let stacked = |values: Vec<u32>| Tensor::from_vec(values, (texts.len(), ()), &self.device);
        let ids = stacked(texts.iter().flat_map(|text| text.get_ids()).copied().collect())?;
        let types = texts.iter().flat_map(|text| text.get_type_ids());
        let types = stacked(types.map(|&kind| kind.min(self.last_token_type)).collect())?;
        match &self.network {
            Network::Bert(model) => model.forward(&ids, &types, None),
            Network::Roberta(model) => {
                model.forward(&ids, &ids.ones_like()?, &types, None, None, None)
            }
        }
    }
}

fn bert_config(config: &EncoderConfig) -> bert::Config {
    bert::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.num_attention_heads,
        intermediate_size: config.intermediate_size,
        max_position_embeddings: config.max_position_embeddings,
        type_vocab_size: config.type_vocab_size,
        layer_norm_eps: config.layer_norm_eps.into(),
        model_type: None,
        ..bert::Config::default()
    }
}

fn roberta_config(config: &EncoderConfig) -> xlm_roberta::Config {
    xlm_roberta::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.num_attention_heads,
        intermediate_size: config.intermediate_size,
        max_position_embeddings: config.max_position_embeddings,
        type_vocab_size: config.type_vocab_size,
        layer_norm_eps: config.layer_norm_eps.into(),
        pad_token_id: config.first_position() as u32 - 1,
        hidden_act: Activation::Gelu,
        position_embedding_type: "absolute".to_owned(),
        attention_probs_dropout_prob: 0.0,
        hidden_dropout_prob: 0.0,
    }
}
