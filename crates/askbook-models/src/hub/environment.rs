//! Hugging Face's environment variables.
//!
//! Without a home folder there is no default place for models or a token. `/tmp` would not do,
//! since any user can write there.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub struct Environment {
    pub variables: HashMap<OsString, OsString>,
    /// The user's own folder, which the system knows even if `HOME` is not set.
    pub user_home: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Token {
    pub secret: String,
    /// The variable or file that it was read from, which messages name in its place.
    pub origin: String,
}

impl Environment {
    pub fn of_process() -> Self {
        let mut variables = HashMap::new();
        for (mut name, value) in std::env::vars_os() {
            if cfg!(windows) {
                name.make_ascii_uppercase();
            }
            variables.insert(name, value);
        }
        Self { variables, user_home: dirs::home_dir() }
    }

    /// Under `.cache` on every system, as with Hugging Face's Python tools.
    fn hf_home(&self) -> Option<PathBuf> {
        if let Some(folder) = self.path("HF_HOME") {
            return Some(folder);
        }
        let cache = match self.path("XDG_CACHE_HOME") {
            Some(cache) => cache,
            None => self.user_home.as_ref()?.join(".cache"),
        };
        Some(cache.join("huggingface"))
    }

    pub fn cache(&self) -> Option<PathBuf> {
        let named = self.path("HF_HUB_CACHE").or_else(|| self.path("HUGGINGFACE_HUB_CACHE"));
        named.or_else(|| Some(self.hf_home()?.join("hub")))
    }

    pub fn endpoint(&self) -> String {
        let endpoint = self.text("HF_ENDPOINT").unwrap_or("https://huggingface.co");
        endpoint.trim_end_matches('/').to_owned()
    }

    /// How long a silent server is waited for.
    pub fn timeout(&self) -> Duration {
        let seconds =
            self.text("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.trim().parse().ok());
        Duration::from_secs(seconds.filter(|&seconds: &u32| seconds > 0).unwrap_or(30).into())
    }

    pub fn is_offline(&self) -> bool {
        self.is_on("HF_HUB_OFFLINE")
    }

    pub fn token(&self) -> Option<Token> {
        if self.is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
            return None;
        }
        if let Some(secret) = self.text("HF_TOKEN") {
            return Token::new(secret, "HF_TOKEN".to_owned());
        }
        let files = [self.path("HF_TOKEN_PATH"), self.hf_home().map(|home| home.join("token"))];
        files.into_iter().flatten().find_map(|file| {
            Token::new(&std::fs::read_to_string(&file).ok()?, file.display().to_string())
        })
    }

    fn is_on(&self, name: &str) -> bool {
        let value = self.text(name).unwrap_or_default().to_lowercase();
        matches!(value.as_str(), "1" | "true" | "yes" | "on")
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.to_str()
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        let path = PathBuf::from(self.value(name)?);
        match path.strip_prefix("~") {
            Ok(rest) => Some(self.user_home.as_ref()?.join(rest)),
            Err(_) => Some(path),
        }
    }

    /// An empty variable counts as unset.
    fn value(&self, name: &str) -> Option<&OsString> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty())
    }
}

impl Token {
    /// `None` for text that cannot be sent in a header.
    fn new(text: &str, origin: String) -> Option<Self> {
        let secret = text.trim();
        let is_sendable = !secret.is_empty() && secret.chars().all(|c| c.is_ascii_graphic());
        is_sendable.then(|| Self { secret: secret.to_owned(), origin })
    }
}
