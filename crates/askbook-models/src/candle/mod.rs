//! The second back end: candle-transformers' own models, in f32, on any device.
//!
//! It shares no arithmetic with our kernels, so the tests use it as the oracle of int8.

mod decoder;
mod encoder;
mod families;
mod variables;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use variables::Variables;
