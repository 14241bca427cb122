//! `askbook download`: fetches and prepares the models, for use offline.

use anyhow::Result;
use askbook_models::Models;

use super::args::{AnswerArgs, CollectionArgs, JUDGE_ADVICE};
use super::meter;
use super::outcome::Outcome;
use super::status::served;
use super::terminal::{self, safe};
use crate::collection::Cache;

/// It takes all of `ask`'s options, so that the same ones can be given to both.
#[derive(clap::Args)]
#[command(mut_arg("rebuild", |arg| arg.hide(true)))]
pub struct Download {
    #[command(flatten)]
    collection: CollectionArgs,
    #[command(flatten)]
    answering: AnswerArgs,
}

impl Download {
    pub fn run(&self) -> Result<Outcome> {
        let options = self.collection.options();
        options.models.validate()?;
        let settings = self.answering.chosen()?;
        let mut needs = self.collection.needs(&settings);
        // For `compare`, and for answers without the documents.
        needs.generator |= needs.judge && settings.generate;
        let models =
            Models::new(options.models.clone(), Cache::of(&options)?.weights(), meter::progress());
        models.expect(needs, JUDGE_ADVICE);
        models.load(needs)?;
        for name in models.names(needs) {
            terminal::line(&format!("ready  {}", safe(name)))?;
        }
        let generator = models.choice.generator_server()?.filter(|_| needs.generator);
        for server in models.choice.judge_server()?.into_iter().chain(generator) {
            terminal::line(&format!("served {}", safe(&served(&server))))?;
        }
        let folder = models.hub.folder.display().to_string();
        terminal::line(&format!("For a machine with no network, copy {}.", safe(&folder)))?;
        Ok(Outcome::Done)
    }
}
