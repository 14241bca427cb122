//! An error that a setting mends. Only the command line knows what the setting is called there.

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Docs,
    Exclude,
    Index,
    Rebuild,
    Embedder,
    ChunkTokens,
    Overlap,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct BadSetting {
    pub settings: &'static [Setting],
    message: String,
}

pub fn bad(settings: &'static [Setting], message: impl Into<String>) -> BadSetting {
    BadSetting { settings, message: message.into() }
}
