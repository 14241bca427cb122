//! Takes a reasoning model's thoughts off the start of its reply, as the reply arrives.

/// What models put around their thoughts, where the server has not moved those to another field.
const TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

#[derive(Default)]
pub struct ReasoningFilter {
    /// What has come while the answer has not yet begun.
    held: String,
    is_answering: bool,
    /// The reply has had thoughts, and not just an empty pair of tags.
    pub has_reasoning: bool,
}

impl ReasoningFilter {
    /// The text that this piece adds to the answer.
    pub fn push(&mut self, piece: &str) -> String {
        if self.is_answering {
            return piece.to_owned();
        }
        self.held += piece;
        let mut rest = self.held.trim_start();
        for (open, close) in TAGS {
            let Some(inside) = rest.strip_prefix(open) else { continue };
            let (thoughts, after) = inside.split_once(close).unwrap_or((inside, ""));
            self.has_reasoning |= !close.starts_with(thoughts.trim());
            rest = after.trim_start();
        }
        let may_become_a_tag = TAGS.iter().any(|(open, _)| open.starts_with(rest));
        self.is_answering = !may_become_a_tag;
        if self.is_answering { rest.to_owned() } else { String::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thoughts_are_left_out_however_the_reply_is_divided() {
        for (reply, answer, has_reasoning) in [
            ("\n<think>Is it 5 < 6?</think>\n\nIt is 6.", "It is 6.", true),
            ("<think>\n\n</think>\n\nIt is 6.", "It is 6.", false),
            ("[THINK]Hm.[/THINK]Zoë", "Zoë", true),
            ("<think>Still thinking", "", true),
            (" <b>Type</b> <think> there.", "<b>Type</b> <think> there.", false),
        ] {
            let characters = Vec::from_iter(reply.chars());
            for size in 1..=characters.len() {
                let mut filter = ReasoningFilter::default();
                let pieces = characters.chunks(size).map(String::from_iter);
                assert_eq!(String::from_iter(pieces.map(|piece| filter.push(&piece))), answer);
                assert_eq!(filter.has_reasoning, has_reasoning, "{reply} in pieces of {size}");
            }
        }
    }
}
