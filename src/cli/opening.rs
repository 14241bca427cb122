//! Opens what the options name, and tells the user what they should know of it.

use std::path::Path;

use anyhow::{Result, ensure};
use askbook_models::Needs;

use super::args::{AnswerArgs, CollectionArgs, PipelineArg, SAMPLE_NOTE};
use super::{meter, problems, terminal};
use crate::answer::{Settings, Template};
use crate::collection::{Collection, Options};
use crate::eval::{QuestionSet, questions};
use crate::keeper::Log;
use crate::store::Address;

impl CollectionArgs {
    /// The log's database, made if need be, with what its file held taken in.
    pub fn log(&self, file: &Path) -> Result<Log> {
        ensure!(
            self.pinned.as_deref() != Some(file),
            "give --pinned and --log-unanswered a file each"
        );
        let log = Log::create(file, &self.index_address()?)?;
        log.take_in_file(&meter::progress())?;
        Ok(log)
    }

    pub fn has_log(&self, file: &Path) -> Result<bool> {
        Ok(Log::open(file, &self.index_address()?)?.is_some())
    }

    /// Only its kind matters to a log.
    fn index_address(&self) -> Result<Address> {
        Address::parse(self.index.as_deref().unwrap_or(Path::new("")))
    }

    /// The reviewed questions of the log that this file names, or else those in the file.
    pub fn question_set(&self, file: &Path) -> Result<QuestionSet> {
        let set = if self.has_log(file)? {
            questions::of_log(&self.log(file)?)
        } else {
            questions::read(file)
        }?;
        if set.left_out > 0 {
            terminal::note(&format!("Left out, as not reviewed or dismissed: {}.", set.left_out));
        }
        Ok(set)
    }

    /// Says so if a model that is needed is on another machine.
    pub fn note_remote_server(&self, needs: Needs) -> Result<()> {
        let choice = self.models.choice();
        let generator = choice.generator_server()?.filter(|_| needs.generator);
        let judge = choice.judge_server()?.filter(|_| needs.judge);
        for server in judge.into_iter().chain(generator).filter(|server| !server.is_local()) {
            let endpoint = &server.endpoint;
            let how = match (endpoint.is_local(), endpoint.is_encrypted()) {
                (true, _) => ", which passes them on to a cloud model",
                (false, true) => "",
                (false, false) => ", unencrypted",
            };
            terminal::note(&format!(
                "Questions and their evidence will leave this machine: they are sent to {endpoint}{how}."
            ));
        }
        Ok(())
    }

    /// The collection with no document read, for answers from the generator's memory.
    pub fn open_without_rag(&self) -> Result<Collection> {
        let needs = Needs { generator: true, ..Needs::default() };
        self.note_remote_server(needs)?;
        Collection::open(Options { needs, ..self.options() })
    }

    /// The collection as it is, with no document read yet.
    pub fn open(&self) -> Result<Collection> {
        Collection::open(self.options())
    }

    /// The collection, up to date and with something in it.
    pub fn open_to_search(&self, needs: Needs) -> Result<Collection> {
        self.open_updated(Options { needs, ..self.options() })
    }

    pub fn open_updated(&self, options: Options) -> Result<Collection> {
        self.note_remote_server(options.needs)?;
        let mut collection = Collection::open(options)?;
        if collection.is_sample {
            terminal::note(SAMPLE_NOTE);
        }
        let report = collection.update()?;
        collection.ensure_not_empty()?;
        if report.added + report.changed > 0 || !report.inaccessible.is_empty() {
            problems::note_problems(&report.problems);
        } else if !report.problems.is_empty() {
            terminal::note("Some files could not be read. `askbook status` lists them.");
        }
        Ok(collection)
    }
}

impl AnswerArgs {
    /// The settings of the pipeline that the user chose.
    pub fn chosen(&self) -> Result<Settings> {
        let pipeline = self.search.pipeline;
        ensure!(
            !(self.quote && pipeline == PipelineArg::Basic),
            "--pipeline basic cannot quote. Leave out either it or --quote"
        );
        if pipeline == PipelineArg::Checked && self.search.min_score > Some(1.0) {
            terminal::note(
                "--min-score is a confidence from 0 to 1, so every question will be declined.",
            );
        }
        self.with_template(pipeline)
    }

    pub fn with_template(&self, pipeline: PipelineArg) -> Result<Settings> {
        let template = self.prompt.as_deref().map(Template::from_file).transpose()?;
        Ok(Settings { template, ..self.settings(pipeline) })
    }
}
