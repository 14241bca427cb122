//! What a report says of how it was made.

use serde::Serialize;

use crate::answer::{Pipeline, Settings};
use crate::collection::Collection;
use crate::keeper::today;

#[derive(Serialize)]
pub struct Setup {
    pub date: String,
    pub settings: SettingsUsed,
    /// How many entries of a log were not asked, as not reviewed or dismissed.
    pub left_out: usize,
}

/// Those that change what is answered, besides the models that write and judge.
#[derive(Serialize)]
pub struct SettingsUsed {
    pub version: &'static str,
    pub pipeline: &'static str,
    /// None is the default.
    pub min_score: Option<f32>,
    pub top_k: usize,
    pub quote: bool,
    pub rule: bool,
    pub own_prompt: bool,
    pub embedder: String,
    pub exclude: Vec<String>,
    /// How many were in force.
    pub pins: usize,
}

impl Setup {
    pub fn new(collection: &Collection, settings: &Settings, left_out: usize) -> Self {
        let index = &collection.index.index_config;
        let settings = SettingsUsed {
            version: env!("CARGO_PKG_VERSION"),
            pipeline: match settings.pipeline {
                Pipeline::Checked(_) => "checked",
                Pipeline::Basic(_) => "basic",
                Pipeline::WithoutRag => "no-rag",
            },
            min_score: settings.min_score,
            top_k: settings.top_k,
            quote: !settings.generate,
            rule: settings.rule,
            own_prompt: settings.template.is_some(),
            embedder: index.embedder.clone(),
            exclude: index.exclude.clone(),
            pins: if settings.is_checked() { collection.pins.all.len() } else { 0 },
        };
        Self { date: today(), settings, left_out }
    }
}
