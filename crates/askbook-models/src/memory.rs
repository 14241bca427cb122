//! Whether a large model fits in memory, so that loading it does not get the process killed.

use anyhow::{Result, bail};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::{Device, Source};

/// For the other models and for activations.
const HEADROOM: u64 = 500_000_000;

/// `bytes` is the size of its weights once loaded. A GPU's driver reports a lack of memory itself.
pub fn ensure_room(source: &Source, bytes: u64) -> Result<()> {
    match shortage(bytes).filter(|_| source.device == Device::Cpu) {
        Some(shortage) => bail!("{shortage}, or name a smaller model than {}", source.name),
        None => Ok(()),
    }
}

/// A cause and a remedy, if weights of this size would not fit.
pub fn shortage(bytes: u64) -> Option<String> {
    let [needed, free] = [bytes + HEADROOM, available_bytes()].map(|bytes| bytes / 1_000_000);
    (needed > free).then(|| {
        format!(
            "it needs about {needed} MB of memory, and {free} MB are free. Close other programs"
        )
    })
}

fn available_bytes() -> u64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(memory);
    // Zero means that this platform does not say.
    let of_machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let of_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    of_machine.into_iter().chain(of_container).min().unwrap_or(u64::MAX)
}
