//! The template that frames a question and its evidence as chat messages.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use askbook_extract::decode;
use askbook_models::Message;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, UndefinedBehavior, context};
use serde::Serialize;

const NAME: &str = "prompt";

#[derive(Clone, Debug)]
pub struct Template(Environment<'static>);

/// What a model is asked.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub question: &'a str,
    pub evidence: &'a [String],
    pub task: Task,
}

/// All but the first are questions of yes or no, which `judge.jinja` puts into words.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    Write,
    Excerpt,
    Distress,
}

impl<'a> Request<'a> {
    pub fn new(question: &'a str, evidence: &'a [String]) -> Self {
        Self { question, evidence, task: Task::Write }
    }
}

/// Each is compiled when it is first used.
macro_rules! built_in {
    ($($(#[$doc:meta])* $name:ident: $file:literal,)*) => {$(
        $(#[$doc])*
        pub fn $name() -> &'static Self {
            static TEMPLATE: LazyLock<Template> = LazyLock::new(|| {
                let source = include_str!(concat!("../../prompts/", $file, ".jinja"));
                Template::new(source.to_owned()).expect("a valid template")
            });
            &TEMPLATE
        }
    )*};
}

impl Template {
    built_in! {
        /// For the unchecked answers.
        textbook: "answer",
        /// For judging, and for writing a checked answer.
        judge: "judge",
        pin: "pin",
        standalone: "standalone",
        parts: "parts",
        sum: "sum",
        table: "table",
    }

    pub fn from_file(path: &Path) -> Result<Self> {
        let read = || {
            let template = Self::new(decode(&std::fs::read(path)?, None)?)?;
            let trial = template.messages(Request::new("?", &["\u{1}".to_owned()]), true)?;
            ensure!(
                trial.iter().any(|message| message.content.contains('\u{1}')),
                "it never shows the evidence"
            );
            Ok(template)
        };
        read().map_err(|error: anyhow::Error| {
            anyhow!(
                "cannot use the prompt {}: {error:#}. Give a Jinja template that shows `context`, \
                 a list of sentences; it may also use `question` and `rule`",
                path.display()
            )
        })
    }

    fn new(source: String) -> Result<Self> {
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_template_owned(NAME, source.replace("\r\n", "\n"))?;
        Ok(Self(environment))
    }

    /// The text of the replies in its worked examples.
    pub fn examples(&self) -> Result<String> {
        let mut messages = self.messages(Request::new("?", &["?".to_owned()]), false)?;
        messages.retain(|message| message.role == "assistant");
        Ok(Vec::from_iter(messages.into_iter().map(|message| message.content)).join("\n"))
    }

    pub fn messages(&self, request: Request, rule: bool) -> Result<Vec<Message>> {
        let Request { question, evidence, task } = request;
        let values = context! { question, rule, attempt => 1, task => Serde(task), context => Serde(evidence) };
        let mut rendered =
            self.0.get_template(NAME)?.render_captured(values).context("it fails to render")?;
        let whole = rendered.output().to_owned();
        let mut block = |name: &str| match rendered.with_state_mut(|state| state.render_block(name))
        {
            Err(error) if error.kind() == ErrorKind::UnknownBlock => Ok(None),
            other => other.map(Some),
        };
        let (system, user) = match (block("system")?, block("user")?) {
            (None, None) => (Some(whole), None),
            blocks => blocks,
        };
        let mut contents = vec![("system", system)];
        for number in 1.. {
            let Some(example) = block(&format!("user_{number}"))? else { break };
            if !example.trim().is_empty() {
                contents.push(("user", Some(example)));
                contents.push(("assistant", block(&format!("assistant_{number}"))?));
            }
        }
        contents.push(("user", user.or(Some(question.to_owned()))));
        let message = |(role, content): (&str, Option<String>)| {
            Some(Message { role: role.to_owned(), content: content?.trim().to_owned() })
        };
        Ok(contents.into_iter().filter_map(message).collect())
    }
}

#[cfg(test)]
#[test]
fn a_template_with_windows_line_ends_gives_the_same_prompt() {
    let prompt = |source: String| {
        let evidence = ["Leave is 21 days.".to_owned(), "Soup is hot.".to_owned()];
        let messages = Template::new(source).unwrap().messages(Request::new("?", &evidence), true);
        Vec::from_iter(messages.unwrap().into_iter().map(|message| message.content))
    };
    let source = include_str!("../../prompts/answer.jinja");
    assert_eq!(prompt(source.replace('\n', "\r\n")), prompt(source.to_owned()));
}
