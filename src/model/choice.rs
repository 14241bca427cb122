//! Which models to use.

use super::Precision;
use crate::hub::catalogue;

/// The models that the user named, each a hub name or a folder.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub generator: Option<String>,
    pub embedder: Option<String>,
    pub reranker: Option<String>,
    pub judge: JudgeChoice,
    pub precision: Precision,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum JudgeChoice {
    #[default]
    Default,
    Named(String),
    None,
}

impl Choice {
    pub fn embedder(&self) -> &str {
        self.embedder.as_deref().unwrap_or(catalogue::EMBEDDER.repository)
    }

    pub fn judge(&self) -> Option<&str> {
        match &self.judge {
            JudgeChoice::Default => Some(catalogue::JUDGE.repository),
            JudgeChoice::Named(name) => Some(name),
            JudgeChoice::None => None,
        }
    }

    pub fn reranker(&self) -> &str {
        self.reranker.as_deref().unwrap_or(catalogue::RERANKER.repository)
    }
}
