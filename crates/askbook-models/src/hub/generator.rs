//! Chooses between the default generator and its stand-in.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::{Accept, Hub, Refused, catalogue};

const DEFAULT: &str = catalogue::GENERATOR.repository;
const STAND_IN: &str = catalogue::STAND_IN_GENERATOR.repository;

/// How long a refusal is remembered: a hub's policy seldom changes, and asking costs a request.
const REFUSAL_DAYS: u64 = 7;

impl Hub {
    /// The generator that runs when the user names none, as far as is known without a request.
    pub fn default_generator(&self) -> &'static str {
        let Some(age) = self.refusal_age() else { return DEFAULT };
        let is_recent = age < Duration::from_hours(24 * REFUSAL_DAYS);
        let refusal_stands = is_recent || self.offline;
        if refusal_stands && self.local(DEFAULT).is_none() { STAND_IN } else { DEFAULT }
    }

    /// The name and folder of the generator. Only the default one is ever replaced.
    pub fn fetch_generator(
        &self,
        named: Option<&str>,
        accept: Accept,
    ) -> Result<(String, PathBuf)> {
        if let Some(name) = named {
            return Ok((name.to_owned(), self.fetch_if(name, accept)?));
        }
        if self.default_generator() == DEFAULT {
            match self.fetch(DEFAULT) {
                Ok(folder) => return Ok((DEFAULT.to_owned(), folder)),
                Err(error) if error.is::<Refused>() => {}
                // A machine that has been answering with the stand-in must not stop, or wait for
                // the network at each question, because the refusal has grown old.
                Err(error) if self.refusal_age().is_some() && self.local(STAND_IN).is_some() => {
                    self.progress.note(format!("Keeping the present generator: {error:#}."));
                }
                Err(error) => return Err(error),
            }
            // If this cannot be written, the next run merely asks the hub again.
            self.remember_refusal().ok();
        }
        self.progress.note(format!(
            "Using {STAND_IN}: the hub refused {DEFAULT}. It is asked again every {REFUSAL_DAYS} \
             days, or when you name that model."
        ));
        let folder = self.fetch(STAND_IN).inspect_err(|error| {
            // A proxy or log-in that refuses every model says nothing about the default one.
            if error.is::<Refused>() {
                std::fs::remove_file(self.refusal_marker()).ok();
            }
        })?;
        Ok((STAND_IN.to_owned(), folder))
    }

    fn refusal_marker(&self) -> PathBuf {
        self.marker(DEFAULT, "refused")
    }

    fn remember_refusal(&self) -> std::io::Result<()> {
        File::create(self.refusal_marker())?.set_modified(SystemTime::now())
    }

    /// A marker dated in the future, by a wrong clock, is as old as it is far ahead.
    fn refusal_age(&self) -> Option<Duration> {
        if !self.has_folder() {
            return None;
        }
        let refused_at = self.refusal_marker().metadata().ok()?.modified().ok()?;
        Some(refused_at.elapsed().unwrap_or_else(|ahead| ahead.duration()))
    }
}
