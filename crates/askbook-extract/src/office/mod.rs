//! What the readers of Word, OpenDocument text and PowerPoint share.

pub mod chart;
pub mod equation;
pub mod numbering;
pub mod package;
pub mod paragraph;
pub mod slide_order;
pub mod symbols;

/// A style that inherits through more styles than this, as in a loop, is cut off there.
pub const DEEPEST_STYLE: usize = 32;

/// Whether a paragraph style of this name is the one that programs give to code.
pub fn is_code_style(name: &str) -> bool {
    ["source code", "html preformatted", "preformatted text", "code"].contains(&name)
}
