//! The limits past which a file is refused. Each is well above what a real handbook needs.

use std::time::Duration;

use anyhow::{Result, ensure};

const LARGEST_FILE: u64 = 512 << 20;
/// Of the parts of an archive that are read, together.
pub const LARGEST_INFLATED: u64 = 512 << 20;
/// Elements within elements, in HTML and XML.
const DEEPEST_NESTING: usize = 200;
#[cfg(target_os = "linux")]
pub const PARSER_MEMORY: u64 = 4 << 30;

/// How long a parser may take over a file of this many bytes.
pub fn time_for(size: usize) -> Duration {
    Duration::from_secs(30 + 10 * (size as u64 >> 20))
}

pub fn ensure_small_enough(size: u64) -> Result<()> {
    ensure!(
        size <= LARGEST_FILE,
        "it is larger than {} MB. Split it into smaller files",
        LARGEST_FILE >> 20
    );
    Ok(())
}

pub fn ensure_shallow(depth: usize) -> Result<()> {
    ensure!(
        depth <= DEEPEST_NESTING,
        "its elements are nested over {DEEPEST_NESTING} deep. Save it again from the program that made it"
    );
    Ok(())
}
