//! Short hashes of content, which indexes and caches store.

use sha2::{Digest, Sha256};

/// The first 24 hexadecimal digits of the SHA-256 of these parts, each prefixed by its length.
pub fn fingerprint(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex(&hasher.finalize()[..12])
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
