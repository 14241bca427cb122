//! The judge: an instruct model whose first token also tells how sure it is of a yes or a no.

use anyhow::{Context, Result};

use super::{Generate, Generator, GoOn, Message};

pub trait Judge: Generate {
    /// The log-odds that the reply opens with yes and not with no. All but the last message are
    /// taken to be the same from one call to the next.
    fn yes_log_odds(&mut self, messages: &[Message], go_on: GoOn) -> Result<f32>;

    /// The hidden state of the prompt's last token after so many layers. Only our own kernels give it.
    fn hidden_state(
        &mut self,
        messages: &[Message],
        layers: usize,
        go_on: GoOn,
    ) -> Result<Option<Vec<f32>>> {
        let _ = (messages, layers, go_on);
        Ok(None)
    }
}

impl Judge for Generator {
    fn yes_log_odds(&mut self, messages: &[Message], go_on: GoOn) -> Result<f32> {
        let ids = self.prompt(messages)?.ids;
        self.read_fixed_start(messages, &ids, go_on)?;
        let logits: Vec<f32> = self.model.logits(&ids, 1, go_on)?.flatten_all()?.to_vec1()?;
        let logit = |word: &str| -> Result<f32> {
            let token = self.chat.ids(word)?.first().copied();
            token.and_then(|id| logits.get(id as usize).copied()).context("its tokenizer is faulty")
        };
        let either = |a: f32, b: f32| a.max(b) + (-(a - b).abs()).exp().ln_1p();
        Ok(either(logit("Yes")?, logit("yes")?) - either(logit("No")?, logit("no")?))
    }

    fn hidden_state(
        &mut self,
        messages: &[Message],
        layers: usize,
        go_on: GoOn,
    ) -> Result<Option<Vec<f32>>> {
        let ids = self.prompt(messages)?.ids;
        self.read_fixed_start(messages, &ids, go_on)?;
        self.model.hidden_state(&ids, layers, go_on)
    }
}

impl Generator {
    /// Reads the prompt's tokens that come before the text of its last message.
    pub(crate) fn read_fixed_start(
        &mut self,
        messages: &[Message],
        ids: &[u32],
        go_on: GoOn,
    ) -> Result<()> {
        let mut emptied = messages.to_vec();
        emptied.last_mut().context("there is no message")?.content.clear();
        let without = self.prompt(&emptied)?.ids;
        match ids.iter().zip(without).take_while(|(a, b)| *a == b).count() {
            0 => Ok(()),
            fixed => self.model.read_prefix(&ids[..fixed], go_on),
        }
    }
}
