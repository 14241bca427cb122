//! `askbook ask`: one question, or a conversation.

use std::io::{BufRead, IsTerminal};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use askbook_models::Cancelled;
use rustyline::error::ReadlineError;

use super::args::{AnswerArgs, CollectionArgs};
use super::outcome::Outcome;
use super::stream::Stream;
use super::{meter, show, terminal};
use crate::answer::{Answer, Settings, Update};
use crate::collection::{Collection, tidy};
use crate::document::Hit;

const HELP: &str = "\
Type a question, or:
  /rag      answer from the model's memory, or from the documents again
  /sources  show the passages that were found for the last question
  /new      forget the conversation so far
  /help     show this
  /quit     leave (or Ctrl-D); Ctrl-C cancels an answer";

const FROM_MEMORY: &str = "Answering from the model's memory, unchecked.";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Ask {
    /// With none, questions are read from the terminal or a pipe, one a line
    question: Option<String>,
    /// Answer from the model's memory, without the documents
    #[arg(long, conflicts_with_all = ["quote", "rebuild"])]
    no_rag: bool,
    /// Take each question by itself, and never as a follow-up: for a batch from a pipe
    #[arg(long)]
    no_history: bool,
    /// Print the prompt that the model is given, on standard error
    #[arg(long)]
    show_prompt: bool,
    /// Print each answer as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
    #[command(flatten)]
    answering: AnswerArgs,
}

struct Session<'a> {
    command: &'a Ask,
    collection: Collection,
    settings: Settings,
    rag: bool,
    history: Vec<String>,
    /// The passages found for the last question.
    found: Vec<Hit>,
}

impl Ask {
    pub fn run(&self) -> Result<Outcome> {
        self.question.as_deref().map(tidy).transpose()?;
        let settings = self.answering.chosen()?;
        let collection = if self.no_rag {
            self.collection.open_without_rag()?
        } else {
            self.collection.open_to_search(self.collection.needs(&settings))?
        };
        let mut session = Session {
            command: self,
            collection,
            settings,
            rag: !self.no_rag,
            history: Vec::new(),
            found: Vec::new(),
        };
        if self.no_rag {
            terminal::note(FROM_MEMORY);
        }
        match &self.question {
            Some(question) => session.answer(question)?,
            None if std::io::stdin().is_terminal() => session.converse()?,
            None => session.follow_pipe()?,
        }
        // The process is about to end, and freeing vocabularies word by word only delays that.
        std::mem::forget(session.collection.models);
        Ok(Outcome::Done)
    }
}

impl Session<'_> {
    fn converse(&mut self) -> Result<()> {
        self.collection.load_models(&self.settings())?;
        ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
        let config = rustyline::Config::builder()
            .auto_add_history(true)
            .behavior(rustyline::Behavior::PreferTerm);
        let mut editor = rustyline::DefaultEditor::with_config(config.build())?;
        terminal::note("Ask a question. /help lists the commands, and Ctrl-D leaves.");
        loop {
            terminal::note("");
            let line = match editor.readline(if self.rag { "> " } else { "no documents> " }) {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(()),
                line => line?,
            };
            INTERRUPTED.store(false, Ordering::Relaxed);
            let line = match line.trim() {
                word @ ("help" | "exit" | "quit") => format!("/{word}"),
                _ => line,
            };
            match self.turn(&line) {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) => {}
                Err(error) if error.is::<Cancelled>() => terminal::note("\nCancelled."),
                Err(error) => terminal::error(&error),
            }
        }
    }

    fn follow_pipe(&mut self) -> Result<()> {
        for line in std::io::stdin().lock().split(b'\n') {
            let line = askbook_extract::decode(&line?, None)?;
            if self.turn(&line)?.is_break() {
                break;
            }
            if !self.command.json && !line.trim().is_empty() {
                terminal::line("")?;
            }
        }
        Ok(())
    }

    fn turn(&mut self, line: &str) -> Result<ControlFlow<()>> {
        match line.trim() {
            "" => {}
            "/quit" | "/exit" => return Ok(ControlFlow::Break(())),
            "/help" => terminal::note(HELP),
            "/new" => {
                self.history.clear();
                terminal::note("The next question starts a new topic.");
            }
            "/rag" => {
                self.rag = !self.rag;
                terminal::note(if self.rag {
                    "Answering from the documents."
                } else {
                    FROM_MEMORY
                });
            }
            "/sources" => match &self.found[..] {
                hits @ [_, ..] => {
                    terminal::line(&super::search::listing(&hits[..hits.len().min(5)]))?
                }
                _ => terminal::note("No passages have been looked up yet."),
            },
            word if looks_like_command(word) => {
                terminal::note(&format!("There is no command {word}. /help lists them."));
            }
            question => {
                if self.rag {
                    self.collection.update()?;
                }
                self.answer(question)?;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn settings(&self) -> Settings {
        if self.rag { self.settings.clone() } else { self.settings.clone().without_rag() }
    }

    fn answer(&mut self, question: &str) -> Result<()> {
        let settings = self.settings();
        let mut stream = Stream::new(terminal::prose_width());
        // A closed pipe shows itself again when the answer is finished.
        let mut print = |text: &str| drop(terminal::write(&stream.push(text)));
        let (json, mut written) = (self.command.json, String::new());
        meter::working("Looking");
        let answer = self.collection.ask_after(question, &self.history, &settings, &mut |update| {
            match update {
                Update::Reading(hits) if written.is_empty() => meter::working(&show::reading(hits)),
                Update::Evidence(hit) if written.is_empty() => {
                    meter::working(&format!("{}: {}", hit.place(), hit.text));
                }
                Update::Sentence(sentence) if !json => {
                    written += &format!("{sentence} ");
                    print(&format!("{sentence} "));
                }
                Update::Text(text) if !json => {
                    written += text;
                    print(text);
                }
                _ => {}
            }
            if INTERRUPTED.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        meter::clear();
        let answer = answer?;
        if !written.is_empty() {
            terminal::line(&stream.finish())?;
        }
        if self.command.show_prompt {
            note_prompt(&answer);
        }
        if self.command.json {
            terminal::json(&answer)?;
        } else {
            terminal::write(&show::headline(&answer, &written))?;
            terminal::write(&show::support(&answer))?;
        }
        if !self.command.no_history {
            self.history.push(answer.question);
        }
        self.found = answer.trace.retrieved;
        Ok(())
    }
}

/// A question may begin with a path, such as "/etc/hosts".
fn looks_like_command(line: &str) -> bool {
    line.strip_prefix('/').is_some_and(|rest| rest.chars().all(char::is_alphabetic))
}

fn note_prompt(answer: &Answer) {
    match &answer.trace.prompt {
        Some(prompt) => terminal::note(&format!("--- prompt ---\n{prompt}--- end of prompt ---")),
        None => terminal::note("There was no prompt: no model was asked to write."),
    }
    if let Some((text, fault)) = &answer.trace.rejected {
        terminal::note(&format!("A sentence was set aside because {fault}: {text}"));
    }
}
