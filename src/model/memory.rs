//! Whether a large model fits in memory, so that loading it does not get the process killed.

use anyhow::{Result, ensure};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::{Device, Source};

/// For the other models and for activations.
const HEADROOM: u64 = 500_000_000;

/// `bytes` is the size of its weights once loaded. A GPU's driver reports a lack of memory itself.
pub fn ensure_room(source: &Source, bytes: u64) -> Result<()> {
    let (needed, available) = (bytes + HEADROOM, available_bytes());
    ensure!(
        needed <= available || source.device != Device::Cpu,
        "{} needs about {} MB of memory, and {} MB are free. Close other programs, or name a smaller model",
        source.name,
        needed / 1_000_000,
        available / 1_000_000
    );
    Ok(())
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
