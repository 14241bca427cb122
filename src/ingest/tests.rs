//! Updates with a tiny embedder and a real index file.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;

use askbook_extract::Extractor;
use askbook_models::{Event, Precision, Progress};

use super::*;
use crate::document::Chunking;
use crate::store::{Address, FileRecord, IndexConfig, Store};
use crate::testing::{fixture, source};

const CHUNKING: Chunking = Chunking { tokens: 16, overlap: 0 };

struct Folder {
    scratch: tempfile::TempDir,
    store: Box<dyn Store>,
    embedder: Embedder,
    extractor: Extractor,
    progress: Progress,
}

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let index_config = IndexConfig {
            docs: Vec::new(),
            embedder: String::new(),
            chunking: CHUNKING,
            prefixes: None,
            exclude: Vec::new(),
        };
        let folder = Self {
            store: Address::File(scratch.path().join("index.db"))
                .open_to_write(&index_config)
                .unwrap(),
            embedder: Embedder::load(&source(fixture("tiny-labse"), Precision::default())).unwrap(),
            extractor: Extractor::default(),
            progress: Progress::silent(),
            scratch,
        };
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// Every batch then takes a while, so that `rooms` outlasts two rounds on any machine.
    fn slowed(self) -> Self {
        let pause = |event| {
            if matches!(event, Event::Index { .. }) {
                std::thread::sleep(std::time::Duration::from_millis(40));
            }
        };
        Self { progress: Progress::new(pause), ..self }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join("docs").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn docs(&self) -> Docs {
        Docs::new(&[self.path("")], &[]).unwrap()
    }

    fn run(&self, retries: Retries, on_round: &dyn Fn(&Report) -> Result<()>) -> Result<Report> {
        Indexer {
            store: &*self.store,
            place: None,
            chunking: CHUNKING,
            extractor: &self.extractor,
            embedder: &|| Ok(&self.embedder),
            retries,
            progress: &self.progress,
            on_round,
        }
        .update(&self.docs())
    }

    fn update(&self) -> Report {
        self.run(Retries::WhenDue, &|_| Ok(())).unwrap()
    }

    fn texts(&self, path: &str) -> Vec<String> {
        let sentences = self.store.snapshot().unwrap().sentences(path, 0..=u32::MAX).unwrap();
        sentences.into_iter().map(|sentence| sentence.text).collect()
    }
}

fn rooms() -> String {
    (0..200).map(|at| format!("# R{at}\nDesk {at}.\n")).collect()
}

#[test]
fn an_edit_and_a_deletion_are_committed_before_a_large_file_is_finished() {
    let folder = Folder::new(&[("leave.md", "Old."), ("soup.md", "Soup.")]).slowed();
    folder.update();
    folder.write("a-large.md", &rooms());
    let seen = RefCell::new(Vec::new());
    let between_rounds = |report: &Report| {
        assert!(report.pending.contains(&"a-large.md".to_owned()));
        if seen.borrow().is_empty() {
            folder.write("leave.md", "New.");
            fs::remove_file(folder.path("soup.md"))?;
        }
        seen.borrow_mut().push([folder.texts("leave.md"), folder.texts("soup.md")].concat());
        Ok(())
    };
    let report = folder.run(Retries::WhenDue, &between_rounds).unwrap();
    assert_eq!(seen.borrow()[0], ["Old.", "Soup."]);
    assert_eq!(seen.borrow().last().unwrap(), &["New."]);
    assert_eq!((report.added, report.changed, report.removed, report.documents), (1, 1, 1, 2));
}

#[test]
fn a_large_file_that_is_deleted_while_it_is_indexed_never_enters_the_index() {
    let folder = Folder::new(&[("large.md", &rooms())]).slowed();
    let delete = |_: &Report| Ok(fs::remove_file(folder.path("large.md"))?);
    assert_eq!(folder.run(Retries::WhenDue, &delete).unwrap().passages, 0);
}

#[test]
fn a_file_that_never_stops_growing_does_not_keep_an_update_from_ending() {
    let folder = Folder::new(&[("log.md", &rooms())]).slowed();
    let rounds = Cell::new(0);
    let grow = |_: &Report| {
        rounds.set(rounds.get() + 1);
        assert!(rounds.get() < 60);
        folder.write("log.md", &(rooms() + &"More. ".repeat(rounds.get())));
        Ok(())
    };
    folder.run(Retries::WhenDue, &grow).unwrap();
    assert_eq!(folder.update().changed, 1);
}

#[test]
fn a_large_file_that_is_renamed_keeps_its_vectors() {
    let folder = Folder::new(&[("a.md", &rooms())]);
    folder.update();
    fs::rename(folder.path("a.md"), folder.path("b.md")).unwrap();
    let report = folder.slowed().update();
    assert_eq!((report.added, report.removed, report.embedded), (1, 1, 0));
}

#[test]
fn a_whole_folder_that_is_suddenly_empty_is_kept_but_an_emptied_subfolder_is_not() {
    let folder = Folder::new(&[("a.md", "One."), ("b.md", "Two."), ("old/c.md", "Three.")]);
    folder.update();
    fs::remove_file(folder.path("old/c.md")).unwrap();
    assert_eq!(folder.update().removed, 1);

    let away = folder.scratch.path().join("away");
    fs::rename(folder.path(""), &away).unwrap();
    fs::create_dir(folder.path("")).unwrap();
    let report = folder.update();
    assert_eq!((report.removed, report.documents), (0, 2));
    assert!(report.problems[0].reason.contains("not mounted") && report.is_inaccessible("a.md"));
    fs::rename(&away, folder.path("")).unwrap();
    let report = folder.update();
    assert_eq!((report.embedded, report.problems.len()), (0, 0));
}

#[test]
fn an_empty_subfolder_whose_files_were_on_another_device_is_a_mount_point() {
    let folder = Folder::new(&[("a.md", "One.")]);
    fs::create_dir(folder.path("share")).unwrap();
    let stamp = format!("1 2 3 4 on {}", u64::MAX);
    let mounted = FileRecord { path: "share/hr/leave.md".into(), stamp, ..FileRecord::default() };
    let plan = Plan::new(folder.docs().list(None).unwrap(), &[mounted], Retries::WhenDue);
    assert!(plan.gone.is_empty());
    assert_eq!(plan.inaccessible[0].path, "share");
}

#[cfg(unix)]
#[test]
fn a_file_whose_parser_was_killed_is_tried_again_and_then_after_a_wait() {
    let mut folder = Folder::new(&[("guide.pdf", "%PDF")]);
    // It ends with no outcome, as a parser that is killed does.
    folder.extractor.helper = Some("false".into());
    assert!(folder.update().problems[0].reason.contains("tried again"));
    assert_eq!((folder.update().changed, folder.update().changed), (1, 0));
    folder.extractor.helper = None;
    let report = folder.run(Retries::Now, &|_| Ok(())).unwrap();
    assert!(!report.problems[0].reason.contains("tried again"));
    assert_eq!(folder.run(Retries::Now, &|_| Ok(())).unwrap().changed, 0);
}

#[cfg(unix)]
#[test]
fn folders_that_link_to_each_other_twice_over_are_walked_once() {
    let folder = Folder::new(&[("30/leave.md", "Leave is 21 days.")]);
    for level in 0..30 {
        fs::create_dir(folder.path(&level.to_string())).unwrap();
        for link in ["left", "right"] {
            let next = folder.path(&(level + 1).to_string());
            std::os::unix::fs::symlink(next, folder.path(&format!("{level}/{link}"))).unwrap();
        }
    }
    let listing = folder.docs().list(None).unwrap();
    assert_eq!(Vec::from_iter(listing.entries.iter().map(|entry| &entry.path)), ["30/leave.md"]);
}
