use std::collections::HashMap;
use std::fs;

use serde_json::json;

use super::{Copy, go_on};
use crate::Precision::{F32, Int8};
use crate::testing::{fixture, source};
use crate::{Embedder, Generator, Reranker};

fn logits(copy: &Copy) -> Vec<Vec<f32>> {
    let mut decoder = crate::backend::load(&copy.source(Int8)).unwrap();
    decoder.logits(&[3, 1, 4], 1, &mut go_on).unwrap().to_vec2().unwrap()
}

#[test]
fn sharded_weights_load_like_a_single_file() {
    let copy = Copy::tiny_qwen2();
    let (expected, folder) = (logits(&copy), copy.0.path());
    let tensors =
        candle_core::safetensors::load(folder.join("model.safetensors"), &candle_core::Device::Cpu)
            .unwrap();
    let shard = |name: &String| format!("model-{}.safetensors", name.len() % 2);
    let index: HashMap<&String, String> = tensors.keys().map(|name| (name, shard(name))).collect();
    for file in ["model-0.safetensors", "model-1.safetensors"] {
        let part: HashMap<_, _> =
            tensors.clone().into_iter().filter(|(name, _)| shard(name) == file).collect();
        candle_core::safetensors::save(&part, folder.join(file)).unwrap();
    }
    fs::write(
        folder.join("model.safetensors.index.json"),
        json!({ "weight_map": index }).to_string(),
    )
    .unwrap();
    fs::remove_file(folder.join("model.safetensors")).unwrap();
    assert_eq!(logits(&copy), expected);
}

#[test]
fn cached_weights_are_made_anew_when_damaged_or_stale() {
    let copy = Copy::tiny_qwen2();
    let expected = logits(&copy);
    let folder = fs::read_dir(copy.0.path().join("cache")).unwrap().next().unwrap().unwrap().path();
    for (at, file) in fs::read_dir(folder).unwrap().enumerate() {
        let path = file.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        if at % 2 == 0 {
            bytes[100] ^= 0x40
        } else {
            bytes.truncate(100)
        }
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(logits(&copy), expected);
    copy.edit_weights(|tensors| {
        let weight = tensors.get_mut("model.layers.0.mlp.down_proj.weight").unwrap();
        *weight = weight.neg().unwrap();
    });
    assert_ne!(logits(&copy), expected);
}

#[test]
fn a_damaged_or_unsupported_model_is_an_error_that_says_why() {
    let file =
        |copy: &Copy, name: &str, bytes: &[u8]| fs::write(copy.0.path().join(name), bytes).unwrap();
    let weights = fs::read(fixture("tiny-qwen2/model.safetensors")).unwrap();
    type Damage<'a> = &'a dyn Fn(&Copy);
    let cases: [(Damage, &str); 8] = [
        (
            &|copy| _ = copy.set("config.json", "model_type", json!("gpt2")),
            "its family is gpt2, and askbook runs",
        ),
        (
            &|copy| _ = copy.set("config.json", "intermediate_size", json!(140)),
            "has the shape [136, 224]",
        ),
        (
            &|copy| _ = copy.set("config.json", "num_key_value_heads", json!(0)),
            "do not divide evenly",
        ),
        (
            &|copy| _ = copy.set("tokenizer_config.json", "chat_template", json!(null)),
            "no chat template",
        ),
        (&|copy| file(copy, "model.safetensors", &weights[..weights.len() / 2]), "cut short"),
        (
            &|copy| file(copy, "model.safetensors", b"<html>Bad gateway</html>"),
            "not a safetensors file",
        ),
        (&|copy| file(copy, "tokenizer.json", b"{"), "cannot read tokenizer.json"),
        (
            &|copy| _ = copy.edit_weights(|tensors| drop(tensors.remove("model.norm.weight"))),
            "lack model.norm.weight",
        ),
    ];
    for (damage, expected) in cases {
        for copy in [Copy::tiny_qwen2(), Copy::tiny_llama()] {
            damage(&copy);
            for precision in [Int8, F32] {
                let error = Generator::load(&copy.source(precision)).err().unwrap().to_string();
                assert!(error.contains(expected) && error.contains("Name another"), "{error}");
            }
        }
    }
    assert!(
        Embedder::load(&Copy::tiny_qwen2().source(Int8))
            .err()
            .unwrap()
            .to_string()
            .contains("needs BERT")
    );
    let error = Reranker::load(&source(fixture("tiny-labse"), Int8)).err().unwrap();
    assert!(error.to_string().contains("not a cross-encoder"));
}

#[test]
fn a_bias_that_candle_has_no_place_for_is_not_dropped_in_silence() {
    let copy = Copy::tiny_qwen2();
    copy.set("config.json", "model_type", json!("llama"));
    let error = Generator::load(&copy.source(F32)).err().unwrap().to_string();
    assert!(error.contains("has a bias, so it runs only in int8"), "{error}");
    assert!(Generator::load(&copy.source(Int8)).is_ok());
}
