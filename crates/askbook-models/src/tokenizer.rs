//! Reads a `tokenizer.json`, which is the largest cost of loading a model.

use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{
    DecoderWrapper, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper, Tokenizer,
    TokenizerImpl,
};

type Of<Model> = TokenizerImpl<
    Model,
    NormalizerWrapper,
    PreTokenizerWrapper,
    PostProcessorWrapper,
    DecoderWrapper,
>;

/// The library's general reader copies the vocabulary several times to find out its kind, so the
/// two common kinds are tried by name first.
pub fn parse(json: &[u8]) -> serde_json::Result<Tokenizer> {
    (serde_json::from_slice::<Of<BPE>>(json).map(Tokenizer::from))
        .or_else(|_| serde_json::from_slice::<Of<WordPiece>>(json).map(Tokenizer::from))
        .or_else(|_| serde_json::from_slice(json))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::fixture;

    #[test]
    fn every_kind_is_read_as_the_general_reader_reads_it() {
        let mut files = Vec::new();
        for name in ["tiny-qwen2", "tiny-labse"] {
            let file: Value = crate::read_json(&fixture(name).join("tokenizer.json")).unwrap();
            let [mut untyped, mut extended, mut other_kind] = [(); 3].map(|()| file.clone());
            untyped["model"].as_object_mut().unwrap().shift_remove("type");
            extended["model"]["a_later_field"] = json!([1, 2]);
            other_kind["model"]["type"] = json!("WordLevel");
            other_kind["model"]["unk_token"] = json!("a");
            files.extend([file, untyped, extended, other_kind].map(|file| file.to_string()));
        }
        for file in files {
            let general = Tokenizer::from_bytes(&file).unwrap();
            assert_eq!(json!(parse(file.as_bytes()).unwrap()), json!(general));
        }
    }
}
