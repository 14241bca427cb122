//! A scratch folder with a `docs` folder in it, and the binary to run there.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::wait::output_of;

pub const GENERATOR: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// It is too small to judge well, so this lets through whatever it likes best.
pub const SMALL_JUDGE: [&str; 4] = ["--judge", GENERATOR, "--min-score", "0"];

pub struct Scratch {
    folder: TempDir,
    has_default_judge: bool,
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Scratch {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Self { folder: TempDir::new().unwrap(), has_default_judge: false };
        std::fs::create_dir(scratch.path("docs")).unwrap();
        files.iter().for_each(|(name, text)| scratch.write(&format!("docs/{name}"), text));
        scratch
    }

    pub fn judged(files: &[(&str, &str)]) -> Self {
        Self { has_default_judge: true, ..Self::new(files) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Tests run side by side, so each takes one thread. They share the quantised weights.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_askbook"));
        command.current_dir(self.folder.path()).args(arguments).args(["--threads", "1"]);
        let answers = ["ask", "compare", "eval", "serve", "mcp"].contains(&arguments[0]);
        let answers = answers && !arguments.contains(&"--judge-url");
        if answers && !self.has_default_judge && !arguments.contains(&"--model") {
            command.args(["--model", GENERATOR]);
        }
        if answers && !self.has_default_judge && !arguments.contains(&"--judge") {
            command.arg("--no-judge");
        }
        command.env("ASKBOOK_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
            .env_remove("ASKBOOK_DOCS")
            .env_remove("ASKBOOK_TOKEN")
            .env_remove("ASKBOOK_JUDGE_KEY")
            .env_remove("ASKBOOK_MODEL_KEY");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        finish(&mut self.command(arguments), "")
    }

    /// Runs on `docs`, with the index in the scratch folder, and expects JSON.
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &ON_DOCS, &["--json"]].concat()).json()
    }

    pub fn ask(&self, question: &str) -> Value {
        self.json(&["ask", question])
    }

    /// The answers to questions asked in one conversation.
    pub fn converse(&self, questions: &[&str]) -> Vec<Value> {
        self.piped(questions, &[])
    }

    /// The answers to questions that have nothing to do with each other.
    pub fn ask_each(&self, questions: &[&str]) -> Vec<Value> {
        self.piped(questions, &["--no-history"])
    }

    pub fn piped(&self, questions: &[&str], options: &[&str]) -> Vec<Value> {
        let run = finish(
            &mut self.command(&[&["ask", "--json"], &ON_DOCS[..], options].concat()),
            &questions.join("\n"),
        );
        assert_eq!(run.out.lines().count(), questions.len(), "{}", run.err);
        run.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn best_hit(&self, query: &str) -> Value {
        self.json(&["search", query])["hits"][0].clone()
    }
}

pub const ON_DOCS: [&str; 4] = ["--docs", "docs", "--index", "index.db"];

pub fn finish(command: &mut Command, input: &str) -> Run {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = output_of(child);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, 0, "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub fn fails_with(&self, parts: &[&str]) {
        assert_eq!((self.code, self.out.as_str()), (2, ""), "{}", self.err);
        holds(&self.err, parts);
    }
}

/// The text holds the parts, in this order.
#[track_caller]
pub fn holds(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"))
            .1;
    }
}

#[track_caller]
pub fn says(answer: &Value, parts: &[&str]) {
    assert_eq!(answer["answered"], true, "{answer}");
    holds(answer["answer"].as_str().unwrap(), parts);
}

#[track_caller]
pub fn declines(answer: &Value) {
    assert!(
        answer["answered"] == false && answer["reason"].is_string() && answer["origin"].is_null(),
        "{answer}"
    );
    assert_eq!(
        (&answer["answer"], &answer["citations"]),
        (&"I don't know.".into(), &serde_json::json!([]))
    );
}
