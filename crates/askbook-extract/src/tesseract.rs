//! Finds Tesseract, which reads scans and pictures where it is installed.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

#[cfg(feature = "pdf")]
pub const INSTALL: &str = "Install Tesseract (apt install tesseract-ocr, brew install tesseract or winget install UB-Mannheim.TesseractOCR) and askbook will read it";

/// Its words are laid out by the reader of PDF, so a build without that has no use for it.
pub fn tesseract() -> Option<&'static Path> {
    static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let name = format!("tesseract{}", std::env::consts::EXE_SUFFIX);
        let folders = std::env::var_os("PATH").filter(|_| cfg!(feature = "pdf"))?;
        std::env::split_paths(&folders)
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(&name))
            .find(|path| path.is_file())
    });
    FOUND.as_deref()
}
