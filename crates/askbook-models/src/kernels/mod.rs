//! The arithmetic under the models: the product of 8-bit activations and 8-bit or 4-bit
//! weights, attention and row-wise functions.
//!
//! Every kernel computes a token's result in one fixed order, so the result depends neither on
//! the processor's kernel, nor on the threads, nor on which other tokens share the batch. The
//! exception is an x86 processor without FMA, which rounds each block's sum once more.

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512_vnni;
#[cfg(target_arch = "x86_64")]
mod avx_vnni;
#[cfg(target_arch = "aarch64")]
mod neon;
mod nibbles;
mod packed;
mod pool;
mod portable;
mod product;
pub mod rows;
mod simd;
#[cfg(test)]
mod tests;
pub mod threads;

pub use attention::{Head, QUERIES, Query};
pub use nibbles::{NibbleBlock, NibbleTile, arrange};
pub use packed::{BLOCK, GROUP, Tile, tile_count};
pub use product::{Packed, product};
pub use simd::Kernel;
