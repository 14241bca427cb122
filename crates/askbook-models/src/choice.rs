//! Which models to use.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Device, Endpoint, Precision};
use crate::hub::catalogue;

/// The models that the user named, each a hub name or a folder.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub generator: Option<String>,
    /// With it, `generator` is a name that this server knows.
    pub server_url: Option<ServerUrl>,
    pub server_timeout: Option<Duration>,
    pub embedder: Option<String>,
    pub reranker: Option<String>,
    pub judge: JudgeChoice,
    /// A file that keeps the judge's replies.
    pub replies: Option<PathBuf>,
    pub precision: Precision,
    pub device: Device,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum JudgeChoice {
    #[default]
    Default,
    Named(String),
    None,
}

/// As it was given, which may be with a secret that must stay out of logs.
#[derive(Clone)]
pub struct ServerUrl(pub String);

impl fmt::Debug for ServerUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Endpoint::parse(&self.0).map(|endpoint| endpoint.to_string()).ok().fmt(formatter)
    }
}

impl Choice {
    /// Finds the mistakes that need no model to be fetched.
    pub fn validate(&self) -> Result<()> {
        self.endpoint()?;
        self.device.open()?;
        if let Some(file) = self.gguf_file() {
            ensure!(
                file.is_file(),
                "there is no GGUF file at {}. Check the path; such a file is not downloaded",
                file.display()
            );
        }
        Ok(())
    }

    /// A generator that was asked for writes checked answers too, in place of the judge.
    pub fn names_generator(&self) -> bool {
        self.generator.is_some() || self.server_url.is_some()
    }

    /// The generator, if it is a file. Those in Ollama's store have no extension.
    pub fn gguf_file(&self) -> Option<&Path> {
        let path = Path::new(self.generator.as_ref().filter(|_| self.server_url.is_none())?);
        let is_named_so = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gguf"));
        (path.is_file() || is_named_so && !path.is_dir()).then_some(path)
    }

    /// None if the generator runs in this process.
    pub fn endpoint(&self) -> Result<Option<Endpoint>> {
        self.server_url.as_ref().map(|url| Endpoint::parse(&url.0)).transpose()
    }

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
