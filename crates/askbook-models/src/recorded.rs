//! Keeps a judge's replies in a file, each under its prompt's digest. Decoding is greedy, so a
//! question set can then be run again with other thresholds or checks at almost no cost.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Completion, Decoding, Ending, Generate, GoOn, Judge, Message, PromptSize};
use crate::digest::fingerprint;

pub struct Recorded<J> {
    judge: J,
    file: File,
    replies: HashMap<String, Reply>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Reply {
    LogOdds(f32),
    /// What each token added to the text.
    Text(Vec<String>, Ending),
}

impl<J: Judge> Recorded<J> {
    pub fn open(judge: J, path: &Path) -> Result<Self> {
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            let mut lines = String::new();
            file.read_to_string(&mut lines)?;
            let replies = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
            anyhow::Ok(Self { judge, file, replies })
        };
        open().with_context(|| format!("cannot keep replies in {}", path.display()))
    }

    fn key(&self, messages: &[Message], max_tokens: usize) -> Result<String> {
        Ok(fingerprint(&[&serde_json::to_vec(&(self.judge.name(), messages, max_tokens))?]))
    }

    fn keep(&mut self, key: String, reply: Reply) -> Result<()> {
        self.file.write_all((serde_json::to_string(&(&key, &reply))? + "\n").as_bytes())?;
        self.replies.insert(key, reply);
        Ok(())
    }
}

impl<J: Judge> Judge for Recorded<J> {
    fn yes_log_odds(&mut self, messages: &[Message], go_on: GoOn) -> Result<f32> {
        let key = self.key(messages, 0)?;
        if let Some(Reply::LogOdds(kept)) = self.replies.get(&key) {
            return Ok(*kept);
        }
        let log_odds = self.judge.yes_log_odds(messages, go_on)?;
        self.keep(key, Reply::LogOdds(log_odds))?;
        Ok(log_odds)
    }

    fn hidden_state(
        &mut self,
        messages: &[Message],
        layers: usize,
        go_on: GoOn,
    ) -> Result<Option<Vec<f32>>> {
        self.judge.hidden_state(messages, layers, go_on)
    }
}

impl<J: Judge> Generate for Recorded<J> {
    fn name(&self) -> &str {
        self.judge.name()
    }

    fn prompt_size(&self, messages: &[Message]) -> Result<Option<PromptSize>> {
        self.judge.prompt_size(messages)
    }

    fn complete(
        &mut self,
        messages: &[Message],
        decoding: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        let key = self.key(messages, decoding.max_tokens)?;
        let (kept, ending) = match self.replies.get(&key) {
            Some(Reply::Text(pieces, ending)) => (&pieces[..], *ending),
            _ => (&[][..], Ending::Stopped),
        };
        let replayed = |pieces: &[String], ending| Completion {
            prompt: String::new(),
            text: pieces.concat(),
            ending,
            tokens: pieces.len(),
            seconds: 0.0,
        };
        match kept.iter().position(|piece| on_text(piece).is_break()) {
            Some(last) => return Ok(replayed(&kept[..=last], Ending::Stopped)),
            None if ending != Ending::Stopped => return Ok(replayed(kept, ending)),
            None => {}
        }
        // More is wanted than was kept.
        let (given, mut pieces) = (kept.len(), Vec::new());
        let completion = self.judge.complete(messages, decoding, &mut |piece| {
            pieces.extend((!piece.is_empty()).then(|| piece.to_owned()));
            on_text(if pieces.len() > given { piece } else { "" })
        })?;
        self.keep(key, Reply::Text(pieces, completion.ending))?;
        Ok(completion)
    }
}
