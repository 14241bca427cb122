//! Where models are kept and found, and at which revision.

use std::path::{Path, PathBuf};

use super::mock::*;
use crate::hub::Hub;
use crate::hub::catalogue::JUDGE;
use crate::progress::Progress;

const SNAPSHOT_FILES: [&str; 5] = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "generation_config.json",
];

/// Makes an empty snapshot in Hugging Face's common cache.
fn snapshot(repository: &Path, commit: &str) -> PathBuf {
    let folder = repository.join("snapshots").join(commit);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn point_main_at(repository: &Path, commit: &str) {
    std::fs::create_dir_all(repository.join("refs")).unwrap();
    std::fs::write(repository.join("refs/main"), commit).unwrap();
}

fn fill(snapshot: &Path) {
    for file in SNAPSHOT_FILES {
        std::fs::write(snapshot.join(file), "").unwrap();
    }
}

#[test]
fn a_downloaded_model_needs_no_request() {
    let mock = Mock::new();
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    mock.server.always(Reply::Status(503));
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert!(mock.server.requests().is_empty());
}

#[test]
fn offline_with_an_empty_cache_names_the_model_without_a_request() {
    let mock = Mock::with_variables(&[("HF_HUB_OFFLINE", "1")]);
    assert_contains(&mock.fetch_error(), &[MODEL, "HF_HUB_OFFLINE"]);
    assert!(mock.server.requests().is_empty());
}

#[test]
fn a_catalogue_model_is_fetched_at_its_pinned_revision_and_any_other_at_main() {
    for (name, revision) in [(JUDGE.repository, JUDGE.revision), (MODEL, "main")] {
        let mock = Mock::new();
        mock.hub.fetch(name).unwrap();
        assert_eq!(mock.server.count(&format!("/{revision}")), mock.server.count(""));
    }
}

#[test]
fn a_hub_without_the_pinned_revision_is_not_asked_for_another() {
    let mock = Mock::new();
    mock.server.always(Reply::Status(404));
    assert_contains(&mock.hub.fetch(JUDGE.repository).unwrap_err().to_string(), &[JUDGE.revision]);
    assert_eq!(mock.server.requests().len(), 1);
}

#[test]
fn a_complete_snapshot_from_other_tools_is_used_as_it_is() {
    let mock = Mock::new();
    let repository = mock.home.path().join("hub/models--a--b");
    let snapshot = snapshot(&repository, "abc");
    point_main_at(&repository, "abc");
    for file in SNAPSHOT_FILES {
        assert!(mock.hub.local(MODEL).is_none());
        std::fs::write(snapshot.join(file), "").unwrap();
    }
    assert_eq!(mock.hub.fetch(MODEL).unwrap(), snapshot);
}

#[test]
fn a_sharded_snapshot_is_used_once_it_has_every_shard() {
    let mock = Mock::new();
    let repository = mock.home.path().join("hub/models--a--b");
    let snapshot = snapshot(&repository, "abc");
    point_main_at(&repository, "abc");
    fill(&snapshot);
    std::fs::rename(snapshot.join("model.safetensors"), snapshot.join("one")).unwrap();
    let index = r#"{"weight_map": {"a": "one", "b": "two"}}"#;
    std::fs::write(snapshot.join("model.safetensors.index.json"), index).unwrap();
    assert_eq!(mock.hub.local(MODEL), None);
    std::fs::write(snapshot.join("two"), "").unwrap();
    assert_eq!(mock.hub.local(MODEL), Some(snapshot));
}

#[test]
fn of_a_pinned_model_only_the_pinned_snapshot_is_used() {
    let mock = Mock::new();
    let repository = mock.home.path().join("hub/models--ibm-granite--granite-3.3-2b-instruct");
    fill(&snapshot(&repository, "newer"));
    point_main_at(&repository, "newer");
    assert_eq!(mock.hub.local(JUDGE.repository), None);

    let pinned = snapshot(&repository, JUDGE.revision);
    fill(&pinned);
    assert_eq!(mock.hub.local(JUDGE.repository), Some(pinned));
}

#[test]
fn without_the_home_variable_models_go_to_the_users_own_folder() {
    let home = tempfile::TempDir::new().unwrap();
    let (xdg, named) = (home.path().join("xdg"), home.path().join("named"));
    let xdg_variable = ("XDG_CACHE_HOME", xdg.to_str().unwrap());
    for (variables, hf_home) in [
        (&[][..], home.path().join(".cache/huggingface")),
        (&[("HF_HOME", ""), ("XDG_CACHE_HOME", "")], home.path().join(".cache/huggingface")),
        (&[("HF_HOME", "~/hf")], home.path().join("hf")),
        (&[xdg_variable], xdg.join("huggingface")),
        (&[xdg_variable, ("HF_HOME", named.to_str().unwrap())], named.clone()),
    ] {
        std::fs::create_dir_all(&hf_home).unwrap();
        std::fs::write(hf_home.join("token"), "hf_saved\n").unwrap();
        let hub = Hub::new(&environment(variables, Some(home.path().into())), Progress::silent());
        assert_eq!(hub.folder, hf_home.join("hub"));
        assert_eq!(hub.token.unwrap().origin, hf_home.join("token").display().to_string());
    }
}

#[test]
fn a_user_with_no_folder_at_all_is_asked_for_one() {
    let mock = Mock::with_variables(&[("HF_HOME", "")]);
    assert_contains(&mock.fetch_error(), &["no home folder", "HF_HOME"]);
    assert!(mock.server.requests().is_empty());
}
