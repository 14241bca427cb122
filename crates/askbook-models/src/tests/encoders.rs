use candle_core::Tensor;

use super::{Copy, reference, typed};
use crate::Precision::{F32, Int8};
use crate::hub::catalogue;
use crate::testing::{fixture, source};
use crate::{Embedder, Purpose, Reader, Reranker};

fn assert_alike(found: &[Vec<f32>], expected: &[Vec<f32>], least: f32) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let cosine: f32 = found.iter().zip(expected).map(|(a, b)| a * b).sum();
        assert!(cosine >= least && found.len() == expected.len(), "cosine {cosine}");
    }
}

#[test]
fn embedders_match_sentence_transformers() {
    for (name, expected) in reference("references.json")["embedders"].as_object().unwrap() {
        for (precision, least) in [(F32, 0.9999), (Int8, 0.998)] {
            let embedder = Embedder::load(&source(name, precision)).unwrap();
            let found = embedder
                .embed(&typed::<Vec<String>>(&expected["texts"]), Purpose::Document)
                .unwrap();
            assert_alike(&found, &typed::<Vec<_>>(&expected["vectors"]), least);
        }
    }
}

#[test]
fn a_model_like_labse_follows_its_own_pooling_dense_layer_length_and_prompts() {
    let expected = reference("tiny-labse/reference.json");
    for (precision, least) in [(F32, 0.99999), (Int8, 0.998)] {
        let embedder = Embedder::load(&source(fixture("tiny-labse"), precision)).unwrap();
        for (purpose, key) in [(Purpose::Query, "queries"), (Purpose::Document, "documents")] {
            let found = embedder.embed(&typed::<Vec<String>>(&expected["texts"]), purpose).unwrap();
            assert_alike(&found, &typed::<Vec<_>>(&expected[key]), least);
        }
    }
}

/// XLM-RoBERTa is BERT with its positions numbered from just after the padding id.
#[test]
fn an_xlm_roberta_embeds_as_the_bert_whose_weights_it_has() {
    let [bert, xlm_roberta] = [(); 2].map(|()| {
        let copy = Copy::of(&fixture("tiny-labse"));
        std::fs::remove_file(copy.0.path().join("modules.json")).unwrap();
        copy
    });
    xlm_roberta.set("config.json", "model_type", "xlm-roberta".into()).edit_weights(|tensors| {
        let positions = tensors.get_mut("embeddings.position_embeddings.weight").unwrap();
        *positions = Tensor::roll(positions, 1, 0).unwrap();
    });
    for (precision, least) in [(F32, 0.9999), (Int8, 0.99999)] {
        let [expected, found] = [&bert, &xlm_roberta].map(|model| {
            let embedder = Embedder::load(&model.source(precision)).unwrap();
            embedder.embed(&["the room has a desk", "soup"], Purpose::Document).unwrap()
        });
        assert_alike(&found, &expected, least);
    }
}

#[test]
fn texts_of_equal_length_keep_their_order_in_f32() {
    let embedder = Embedder::load(&source(catalogue::EMBEDDER.repository, F32)).unwrap();
    let texts = ["red car", "dog", "old tree", "soup", "blue sky"];
    let alone = texts.map(|text| embedder.embed(&[text], Purpose::Document).unwrap().concat());
    assert_alike(&embedder.embed(&texts, Purpose::Document).unwrap(), &alone, 0.99999);
}

#[test]
fn a_text_embeds_the_same_alone_and_in_a_batch_and_is_read_to_its_end() {
    let embedder = Embedder::load(&source(catalogue::EMBEDDER.repository, Int8)).unwrap();
    let long = |last: &str| "The team meets in the small room. ".repeat(24) + last;
    let texts = [long("Parking is free."), "hello".to_owned(), long("Dogs are banned.")];
    assert!(embedder.count_tokens(&texts[0]) > 190);
    let batch = embedder.embed(&texts, Purpose::Document).unwrap();
    assert_ne!(batch[0], batch[2]);
    assert_eq!(batch[1], embedder.embed(&["hello"], Purpose::Document).unwrap()[0]);
}

#[test]
fn the_reranker_matches_transformers() {
    let expected = &reference("references.json")["reranker"];
    for (precision, allowed) in [(F32, 1e-3), (Int8, 0.2)] {
        let reranker = Reranker::load(&source(catalogue::RERANKER.repository, precision)).unwrap();
        let found = reranker
            .score(expected["query"].as_str().unwrap(), &typed::<Vec<String>>(&expected["texts"]));
        let (found, scores) = (found.unwrap(), typed::<Vec<f32>>(&expected["scores"]));
        assert_eq!(found.len(), scores.len());
        for (found, expected) in found.into_iter().zip(scores) {
            assert!((found - expected).abs() < allowed, "{found} against {expected}");
        }
    }
}

#[test]
fn the_reader_points_at_the_answer() {
    let texts = ["Zoë’s café opens at 7:30 and sells </s> crêpes.", "The van is red."];
    let [exact, fast] = [F32, Int8].map(|precision| {
        let reader = Reader::load(&source(catalogue::READER.repository, precision)).unwrap();
        let readings = reader.read("When does the café open?", &texts).unwrap();
        let (span, logit) = readings[0].best_span(&(0..texts[0].len())).unwrap();
        assert_eq!(&texts[0][span], "7:30");
        assert!(readings[1].best_span(&(0..texts[1].len())).unwrap().1 < logit - 5.0);
        logit
    });
    assert!((exact - fast).abs() < 0.3, "{fast} against {exact}");
}
