//! The blocks read so far, held to the limit on what one file may come to.

use super::limits::LARGEST_EXTRACTION;
use crate::document::{Block, BlockKind, Link};

/// What a block takes beside its text: its own fields, and the least that its vectors allocate.
const BLOCK_OVERHEAD: usize = 250;

#[derive(Default)]
pub struct Blocks {
    pub list: Vec<Block>,
    /// The bytes of all that was added, including blocks that later became a table's cells.
    size: usize,
}

impl Blocks {
    pub fn push(&mut self, block: Block) {
        if self.reserve(size_of_block(&block)) {
            self.list.push(block);
        }
    }

    /// Counts these bytes, and says whether there is room for them.
    pub fn reserve(&mut self, bytes: usize) -> bool {
        self.size = self.size.saturating_add(bytes);
        !self.is_full()
    }

    /// Takes the blocks from `first` on, which are to be a cell. A table packs most of its cells
    /// as bare text, so their overhead is given back.
    pub fn take_from(&mut self, first: usize) -> Vec<Block> {
        let taken = self.list.split_off(first.min(self.list.len()));
        if !self.is_full() && is_bare(&taken) {
            self.size -= BLOCK_OVERHEAD;
        }
        taken
    }

    pub fn is_full(&self) -> bool {
        self.size > LARGEST_EXTRACTION
    }
}

/// Whether the blocks are one plain paragraph, of which only the text needs keeping.
pub fn is_bare(blocks: &[Block]) -> bool {
    matches!(blocks, [only] if only.kind == BlockKind::Paragraph
        && only.depth == 0
        && only.lines.len() <= 1
        && only.links.is_empty())
}

pub fn size_of_block(block: &Block) -> usize {
    let labelled = if let BlockKind::Row(labelled) = &block.kind { labelled.len() } else { 0 };
    let links: usize = block.links.iter().map(|(_, link)| size_of_link(link)).sum();
    BLOCK_OVERHEAD + block.text.len() + labelled + size_of_val(&block.lines[..]) + links
}

pub fn size_of_link(link: &Link) -> usize {
    2 * size_of::<(usize, Link)>() + link.text.len() + link.target.len()
}
