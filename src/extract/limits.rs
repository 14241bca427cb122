//! The limits past which a file is refused. Each is well above what a real handbook needs.

pub const LARGEST_FILE: u64 = 512 << 20;
/// Elements within elements, in HTML and XML.
pub const DEEPEST_NESTING: usize = 400;
