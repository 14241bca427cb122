//! Which models run, and what an answer says when one cannot be had.

use std::path::PathBuf;

use serde_json::Value;

use crate::scratch::*;

const LEAVE: &str = "How many days of leave do staff get?";
const ENCODERS: [&str; 3] = [
    "sentence-transformers--all-MiniLM-L6-v2",
    "cross-encoder--ms-marco-MiniLM-L6-v2",
    "deepset--tinyroberta-squad2",
];

fn leave() -> Scratch {
    Scratch::new(&[("leave.md", "Staff get 26 days of leave.")])
}

/// Downloads what these options need, and gives the folder that it is in.
fn download(scratch: &Scratch, options: &[&str]) -> PathBuf {
    holds(&scratch.run(&[&["download"], options].concat()).out, &["ready", "MiniLM"]);
    scratch.run(&["status", "--json"]).json()["downloads"]["folder"].as_str().unwrap().into()
}

/// Asks on a machine with no network, that has only these of the downloaded models.
#[cfg(unix)]
fn ask_offline(scratch: &Scratch, models: &[&str], options: &[&str]) -> Value {
    let downloads = download(scratch, &["--judge", GENERATOR, "--quote"]);
    std::fs::create_dir_all(scratch.path("hub/hub")).unwrap();
    for name in models {
        let name = &format!("models--{name}");
        let link = scratch.path("hub/hub").join(name);
        std::os::unix::fs::symlink(downloads.join(name), link).unwrap();
    }
    let mut command = scratch.command(&[&["ask", LEAVE, "--json"], &ON_DOCS[..], options].concat());
    command.env("HF_HOME", scratch.path("hub")).env_remove("HF_HUB_CACHE");
    finish(command.env("HF_HUB_OFFLINE", "1"), "").json()
}

#[cfg(unix)]
#[test]
fn without_the_default_judge_the_gate_answers_and_says_so() {
    let scratch = Scratch::judged(&[("leave.md", "Staff get 26 days of leave.")]);
    let answer = ask_offline(&scratch, &ENCODERS, &[]);
    says(&answer, &["26 days"]);
    holds(&answer["notes"].to_string(), &["No judge", "granite", "HF_HUB_OFFLINE"]);
}

#[cfg(unix)]
#[test]
fn without_the_generator_the_answer_is_a_quotation_with_a_note() {
    let models = [&ENCODERS[..], &["HuggingFaceTB--SmolLM2-135M-Instruct"]].concat();
    let options = [&SMALL_JUDGE[..], &["--model", "some/generator"]].concat();
    let answer = ask_offline(&leave(), &models, &options);
    assert_eq!(answer["answer"], "Staff get 26 days of leave.");
    holds(&answer["notes"].to_string(), &["quoted", "generator", "some/generator"]);
}

#[test]
fn a_judge_that_was_named_is_never_done_without_and_a_t5_says_what_to_do() {
    let scratch = leave();
    scratch.write("t5/config.json", r#"{"model_type": "t5"}"#);
    let run = scratch.run(&[&["ask", LEAVE, "--judge", "./t5"], &ON_DOCS[..]].concat());
    run.fails_with(&["a T5", "instruct model", "default"]);
}

#[test]
fn the_default_reranker_is_known_in_any_folder_and_a_weaker_set_up_is_named() {
    let scratch = leave();
    let snapshots =
        download(&scratch, &["--no-judge"]).join(format!("models--{}/snapshots", ENCODERS[1]));
    let folder = snapshots.join(askbook_models::hub::catalogue::RERANKER.revision);
    let from_folder = scratch.json(&["ask", LEAVE, "--reranker", folder.to_str().unwrap()]);
    assert_eq!(from_folder["confidence"], scratch.ask(LEAVE)["confidence"]);
    assert_eq!(from_folder["notes"].to_string(), "[]");

    let weaker = leave().json(&["ask", LEAVE, "--embedder", "intfloat/e5-small-v2"]);
    holds(&weaker["notes"].to_string(), &["simpler gate"]);
}

#[test]
fn french_is_read_by_the_judge_too() {
    let page = "Les stagiaires ne reçoivent pas de prime à la fin de l'année. Les bureaux sont ouverts du lundi au vendredi, et ils ferment pendant les fêtes.";
    let question = "Que reçoivent les stagiaires à la fin de l'année ?";
    let ask = [&["ask", question], &SMALL_JUDGE[..]].concat();
    assert_eq!(Scratch::new(&[("primes.md", page)]).json(&ask)["model"], GENERATOR);
}

#[test]
fn an_index_serves_either_precision_without_being_embedded_again() {
    for (built, asked) in [("int8", "f32"), ("f32", "int8")] {
        let scratch = leave();
        assert_eq!(scratch.json(&["index", "--precision", built])["embedded"], 1);
        assert_eq!(scratch.json(&["index", "--precision", asked])["embedded"], 0);
        says(&scratch.json(&["ask", LEAVE, "--precision", asked]), &["26 days"]);
    }
}

#[cfg(not(any(feature = "cuda", feature = "metal")))]
#[test]
fn a_device_that_was_not_built_in_is_an_error_that_names_its_feature() {
    for (command, device) in [("ask", "cuda"), ("download", "metal"), ("bench", "cuda")] {
        let feature = format!("cargo feature {device}");
        leave().run(&[command, "--device", device]).fails_with(&["built without", &feature]);
    }
}

#[test]
fn a_model_file_that_is_missing_or_not_gguf_is_an_error() {
    let ask = |model| leave().run(&["ask", LEAVE, "--no-rag", "--model", model]);
    ask("models/missing.gguf").fails_with(&["no GGUF file at models/missing.gguf"]);
    ask("docs/leave.md").fails_with(&["docs/leave.md", "neither a GGUF file nor a folder"]);
}
