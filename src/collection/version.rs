//! Everything that an answer depends on, besides the question and the settings.

use std::sync::Arc;

use anyhow::Result;

use super::Collection;
use crate::ingest::Report;
use crate::keeper::Pin;

#[derive(PartialEq)]
pub struct Version {
    generation: String,
    /// An answer's notes on freshness come from this.
    report: Arc<Report>,
    pins: Vec<Pin>,
    has_stale_pins: bool,
}

impl Collection {
    pub(crate) fn version(&mut self) -> Result<Version> {
        self.reload_pins();
        let generation = self.snapshot()?.generation()?;
        Ok(Version {
            generation,
            report: self.report.clone(),
            pins: self.pins.all.clone(),
            has_stale_pins: self.pins.is_stale,
        })
    }
}
