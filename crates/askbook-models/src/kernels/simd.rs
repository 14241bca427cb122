//! Chooses, at run time, the widest instructions that this processor has.
#![allow(unsafe_code)]

use std::sync::LazyLock;

/// An instruction set. A value exists only if the processor supports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(pub(super) Instructions);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    /// The code of `AvxVnni` in AVX-512's encoding, so that processors which lack the former test it.
    #[cfg(all(target_arch = "x86_64", test))]
    AvxVnniAsAvx512,
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "aarch64")]
    NeonDotProduct,
}

impl Kernel {
    /// The kernels that run here, slowest first.
    pub fn available() -> Vec<Self> {
        let found = [
            Some(Instructions::Portable),
            #[cfg(target_arch = "x86_64")]
            has_avx2().then_some(Instructions::Avx2),
            #[cfg(target_arch = "x86_64")]
            (has_avx2() && is_x86_feature_detected!("avxvnni")).then_some(Instructions::AvxVnni),
            #[cfg(all(target_arch = "x86_64", test))]
            has_avx512_vnni().then_some(Instructions::AvxVnniAsAvx512),
            #[cfg(target_arch = "x86_64")]
            has_avx512_vnni().then_some(Instructions::Avx512Vnni),
            #[cfg(target_arch = "aarch64")]
            std::arch::is_aarch64_feature_detected!("dotprod")
                .then_some(Instructions::NeonDotProduct),
        ];
        found.into_iter().flatten().map(Self).collect()
    }

    /// The fastest kernel, or the available one that `ASKBOOK_KERNEL` names.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Kernel> = LazyLock::new(|| {
            let available = Kernel::available();
            let wanted = std::env::var("ASKBOOK_KERNEL").unwrap_or_default();
            let named = available.iter().find(|kernel| kernel.name() == wanted);
            *named.unwrap_or(&available[available.len() - 1])
        });
        *CHOSEN
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Instructions::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Instructions::AvxVnni => "avx-vnni",
            #[cfg(all(target_arch = "x86_64", test))]
            Instructions::AvxVnniAsAvx512 => "avx-vnni-as-avx512",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => "avx512-vnni",
            #[cfg(target_arch = "aarch64")]
            Instructions::NeonDotProduct => "neon-dotprod",
        }
    }

    /// Runs plain Rust compiled for these instructions. `work` and everything hot that it calls
    /// must be `#[inline(always)]`, or it is compiled for the baseline instead.
    #[inline(always)]
    pub(super) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            Instructions::Portable => work(),
            #[cfg(target_arch = "aarch64")]
            Instructions::NeonDotProduct => work(),
            // SAFETY: `available` saw these features.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => unsafe { with_avx512(work) },
            // SAFETY: every other x86 kernel implies AVX2.
            #[cfg(target_arch = "x86_64")]
            _ => unsafe { with_avx2(work) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
}

#[cfg(target_arch = "x86_64")]
fn has_avx512_vnni() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vnni")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512vl")]
fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}
