//! Which models to use.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::remote::Server;
use super::{Device, Endpoint, Precision, Prefixes};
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
    /// With it, `judge` is a name that this server knows.
    pub judge_url: Option<ServerUrl>,
    /// In place of those that the embedder's name implies.
    pub embedder_prefixes: Option<Prefixes>,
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
        self.generator_server()?;
        self.judge_server()?;
        self.device.open()?;
        let generator = self.generator.as_deref().filter(|_| self.server_url.is_none());
        for file in generator.into_iter().chain(self.local_judge()).filter_map(gguf_file) {
            ensure!(
                file.is_file(),
                "there is no GGUF file at {}. Check the path, or name one on the hub as owner/repository:Q4_K_M",
                file.display()
            );
        }
        Ok(())
    }

    /// A generator that was asked for writes checked answers too, in place of the judge.
    pub fn names_generator(&self) -> bool {
        self.generator.is_some() || self.server_url.is_some()
    }

    /// None if the generator runs in this process.
    pub fn generator_server(&self) -> Result<Option<Server>> {
        self.server(self.server_url.as_ref(), self.generator.as_ref(), "ASKBOOK_MODEL_KEY")
    }

    pub fn judge_server(&self) -> Result<Option<Server>> {
        let name = match &self.judge {
            JudgeChoice::Default => None,
            JudgeChoice::Named(name) => Some(name),
            JudgeChoice::None => return Ok(None),
        };
        self.server(self.judge_url.as_ref(), name, "ASKBOOK_JUDGE_KEY")
    }

    fn server(
        &self,
        url: Option<&ServerUrl>,
        model: Option<&String>,
        key_variable: &'static str,
    ) -> Result<Option<Server>> {
        let Some(url) = url else { return Ok(None) };
        Ok(Some(Server {
            endpoint: Endpoint::parse(&url.0)?,
            model: model.cloned(),
            key: std::env::var(key_variable).ok(),
            key_variable,
            timeout: self.server_timeout,
        }))
    }

    pub fn embedder(&self) -> &str {
        self.embedder.as_deref().unwrap_or(catalogue::EMBEDDER.repository)
    }

    pub fn has_judge(&self) -> bool {
        self.judge != JudgeChoice::None
    }

    /// The judge, if it runs in this process.
    pub fn local_judge(&self) -> Option<&str> {
        match &self.judge {
            _ if self.judge_url.is_some() => None,
            JudgeChoice::Default => Some(catalogue::JUDGE.repository),
            JudgeChoice::Named(name) => Some(name),
            JudgeChoice::None => None,
        }
    }

    pub fn reranker(&self) -> &str {
        self.reranker.as_deref().unwrap_or(catalogue::RERANKER.repository)
    }
}

/// The path, if the name is meant as a GGUF file's. Those in Ollama's store have no extension.
fn gguf_file(name: &str) -> Option<&Path> {
    let path = Path::new(name);
    let is_named_so = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gguf"));
    (path.is_file() || is_named_so && !path.is_dir()).then_some(path)
}
