//! Wraps an answer that is shown while it is being written.

use super::terminal::{safe, wrapping};

pub struct Stream {
    /// None for a pipe, which gets each piece as it comes.
    width: Option<usize>,
    text: String,
    /// How many bytes of the wrapped text have been given out.
    shown: usize,
}

impl Stream {
    pub fn new(width: Option<usize>) -> Self {
        Self { width, text: String::new(), shown: 0 }
    }

    /// What can be printed now. A word is held back until its end shows whether it fits the line.
    pub fn push(&mut self, piece: &str) -> String {
        self.text += &safe(piece);
        let whole_words = self.text.rfind([' ', '\n']).unwrap_or(0);
        self.up_to(if self.width.is_some() { whole_words } else { self.text.len() })
    }

    /// What was held back.
    pub fn finish(mut self) -> String {
        self.up_to(self.text.len())
    }

    /// More words never move earlier ones, so what was given out is a prefix of the new wrapping.
    fn up_to(&mut self, end: usize) -> String {
        let text = &self.text[..end];
        let wrapped = match self.width {
            Some(width) => textwrap::fill(text.trim_end(), wrapping(width)),
            None => text.trim_end().to_owned(),
        };
        let new = wrapped.get(self.shown..).unwrap_or_default().to_owned();
        self.shown += new.len();
        new
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn streamed(width: Option<usize>, pieces: &[impl AsRef<str>]) -> Vec<String> {
        let mut stream = Stream::new(width);
        let mut printed: Vec<_> = pieces.iter().map(|piece| stream.push(piece.as_ref())).collect();
        printed.push(stream.finish());
        printed
    }

    #[test]
    fn a_terminal_gets_whole_words_and_a_pipe_each_piece() {
        let pieces = ["You", " get", " twen", "ty", " days\x1b"];
        assert_eq!(
            streamed(Some(12), &pieces),
            ["", "You", " get", "", "\ntwenty", "\ndays\\u{1b}"]
        );
        assert_eq!(streamed(None, &pieces), ["You", " get", " twen", "ty", " days\\u{1b}", ""]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_pieces_wrap_as_their_whole_does(
            pieces in prop::collection::vec("[aé語 \n]{0,6}", 0..30),
            width in 1..20usize,
        ) {
            let whole = textwrap::fill(pieces.concat().trim_end(), wrapping(width));
            prop_assert_eq!(streamed(Some(width), &pieces).concat(), whole);
        }
    }
}
