//! Which of a repository's files a model needs, and whether a saved file is the one listed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use hf_hub::repository::RepoTreeEntry;
use sha2::Digest;

use crate::digest::hex;

pub struct ListedFile {
    pub path: String,
    pub size: u64,
    /// Git's id of the file. For an LFS file it is the id of the pointer, which in turn holds the
    /// file's SHA-256.
    pub git_id: String,
    is_lfs: bool,
}

impl ListedFile {
    pub fn of(entry: RepoTreeEntry) -> Option<Self> {
        let RepoTreeEntry::File { oid, size, path, lfs, .. } = entry else { return None };
        is_plain_name(&oid).then(|| Self { path, size, git_id: oid, is_lfs: lfs.is_some() })
    }

    /// Configuration and safetensors weights, at the top or in a numbered module such as
    /// `1_Pooling`.
    pub fn is_of_checkpoint(&self) -> bool {
        let (module, file) = self.path.split_once('/').unwrap_or(("0", &self.path));
        let is_in_module = module.starts_with(|c: char| c.is_ascii_digit());
        let is_weights = file.starts_with("model") && file.contains(".safetensors");
        let is_config = file.contains("config") && file.ends_with(".json");
        let is_other_setting =
            matches!(file, "tokenizer.json" | "modules.json" | "chat_template.jinja");
        let is_wanted = is_in_module && (is_weights || is_config || is_other_setting);
        is_wanted && is_plain_name(module) && is_plain_name(file)
    }

    /// Such as `Q4_K_M`, if it is a GGUF file of a whole model.
    pub fn quantisation(&self) -> Option<&str> {
        let stem = self.path.strip_suffix(".gguf").filter(|stem| is_plain_name(stem))?;
        stem.rsplit(['-', '.'])
            .next()
            .filter(|_| !stem.contains("mmproj") && !stem.contains("-of-"))
    }

    pub fn is_main_weights(&self) -> bool {
        !self.path.contains('/')
            && (self.path.ends_with(".safetensors") || self.path.ends_with(".gguf"))
    }

    /// The name of its blob in the cache, if `saved` has the listed content.
    pub fn verified_name(&self, saved: &Path) -> std::io::Result<Option<String>> {
        let file = File::open(saved)?;
        if !self.is_lfs {
            return Ok(Some(git_id(self.size, file)?).filter(|id| *id == self.git_id));
        }
        let (sha256, size) = (digest(sha2::Sha256::new(), file)?, self.size);
        let pointer = format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize {size}\n"
        );
        let pointer_id = git_id(pointer.len() as u64, pointer.as_bytes())?;
        // Some proxies list the SHA-256 itself.
        Ok((self.git_id == pointer_id || self.git_id == sha256).then_some(sha256))
    }
}

fn is_plain_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn git_id(size: u64, content: impl Read) -> std::io::Result<String> {
    digest(sha1::Sha1::new_with_prefix(format!("blob {size}\0")), content)
}

fn digest(mut hasher: impl Digest, mut content: impl Read) -> std::io::Result<String> {
    let mut buffer = vec![0; 1 << 20];
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}
