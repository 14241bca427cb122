//! The options that several commands share, and how they become settings. Nothing here reads or
//! writes: `opening.rs` does that with them.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use askbook_extract::Extractor;
use askbook_models::{Choice, Device, Endpoint, JudgeChoice, Needs, Precision, ServerUrl};
use clap::{Args, ValueEnum};

use super::meter;
use crate::answer::{Pipeline, Settings};
use crate::collection::{IndexOption, Options};
use crate::retrieve::{Mode, Retrieval};

pub const SAMPLE_NOTE: &str =
    "Using the sample handbook of the fictional Nordwind Analytics. Add --docs PATH for your own.";

pub const JUDGE_ADVICE: &str =
    "Most of that is the judge; --no-judge does without it, but only quotes and answers far less.";

#[derive(Args)]
pub struct CollectionArgs {
    /// A file or folder to answer from; may be repeated [default: a sample handbook]
    #[arg(
        long,
        value_name = "PATH",
        env = "ASKBOOK_DOCS",
        hide_env_values = true,
        help_heading = "Documents"
    )]
    docs: Vec<PathBuf>,
    /// Leave out the files that match, in later runs too; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Documents")]
    exclude: Vec<String>,
    /// Take back the exclusions of earlier runs
    #[arg(long, conflicts_with = "exclude", help_heading = "Documents")]
    exclude_nothing: bool,
    /// The index: a file or a postgres:// URL; without --docs it is only read [default: in the cache folder]
    #[arg(long, value_name = "PLACE", help_heading = "Documents")]
    pub index: Option<PathBuf>,
    /// Your own answers, which outrank the documents: CSV or JSON Lines with question and answer
    #[arg(long, value_name = "FILE", help_heading = "Documents")]
    pub pinned: Option<PathBuf>,
    /// Names the log of questions that `serve` declined or that were marked wrong. It is kept in a database beside FILE, with the pins made in review
    #[arg(long, value_name = "FILE", help_heading = "Documents")]
    pub log_unanswered: Option<PathBuf>,
    /// Empty the index and read every document again
    #[arg(long, help_heading = "Documents")]
    rebuild: bool,
    /// The size of a passage, in tokens of about 3/4 of a word [default: 128]
    #[arg(long, value_name = "N", help_heading = "Documents")]
    chunk_tokens: Option<usize>,
    /// How many tokens neighbouring passages may share [default: 0]
    #[arg(long, value_name = "N", help_heading = "Documents")]
    overlap: Option<usize>,
    #[command(flatten)]
    pub models: ModelArgs,
}

#[derive(Args)]
pub struct ModelArgs {
    /// The generator: a hub name, a folder or a GGUF file. If named, it writes checked answers in place of the judge [default for basic and --no-rag: Qwen/Qwen2.5-0.5B-Instruct]
    #[arg(long, value_name = "NAME", help_heading = "Models")]
    model: Option<String>,
    /// Use --model on this OpenAI-compatible server, such as http://127.0.0.1:11434/v1; ASKBOOK_MODEL_KEY is its key
    #[arg(long, value_name = "URL", value_parser = server_url, help_heading = "Models")]
    model_url: Option<ServerUrl>,
    /// How long a model server may take over one reply [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = within(1..=86_400), help_heading = "Models")]
    model_timeout: Option<usize>,
    /// The model that finds passages by meaning [default: sentence-transformers/all-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME", help_heading = "Models")]
    embedder: Option<String>,
    /// The model that puts found passages in order [default: cross-encoder/ms-marco-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME", help_heading = "Models")]
    reranker: Option<String>,
    /// The instruct model that reads the evidence, decides and writes: a hub name, a folder or a GGUF file [default: ibm-granite/granite-3.3-2b-instruct]
    #[arg(long, value_name = "NAME", help_heading = "Models")]
    judge: Option<String>,
    /// Use --judge on this OpenAI-compatible server, and download none; ASKBOOK_JUDGE_KEY is its key
    #[arg(long, value_name = "URL", value_parser = server_url, help_heading = "Models")]
    judge_url: Option<ServerUrl>,
    /// The light set-up: 5 GB less to download and much faster, but it answers far less, and only quotes
    #[arg(long, conflicts_with_all = ["judge", "judge_url"], help_heading = "Models")]
    no_judge: bool,
    /// int8 is fast; int4 takes 1 GB less memory and rounds more; f32 is the slow reference
    #[arg(long, value_enum, default_value = "int8", help_heading = "Models")]
    precision: PrecisionArg,
    /// Where the models run; a GPU needs a build with that cargo feature, and computes in f32
    #[arg(long, value_enum, default_value = "cpu", help_heading = "Models")]
    device: DeviceArg,
}

#[derive(Args)]
#[command(next_help_heading = "Searching")]
pub struct SearchArgs {
    /// checked verifies each answer; basic is the textbook pipeline, kept as a baseline
    #[arg(long, value_enum, default_value = "checked")]
    pub pipeline: PipelineArg,
    /// How many hits to show, or at most how many sentences to answer from
    #[arg(short = 'k', long, value_name = "N", value_parser = within(1..=1000))]
    pub top_k: Option<usize>,
    /// Search by meaning (dense), by words (keyword) or by both [default: hybrid]
    #[arg(long, value_enum)]
    mode: Option<ModeArg>,
    /// Skip the second, closer look at the passages found
    #[arg(long)]
    no_rerank: bool,
    /// The score below which the answer is "I don't know"; when checked, a confidence from 0 to 1
    #[arg(long, value_name = "X", allow_negative_numbers = true, value_parser = finite)]
    pub min_score: Option<f32>,
}

#[derive(Args)]
#[command(next_help_heading = "Answering")]
pub struct AnswerArgs {
    /// Leave "say I don't know" out of the prompt
    #[arg(long)]
    no_rule: bool,
    /// Answer only in the documents' own words
    #[arg(long)]
    pub quote: bool,
    /// The longest answer, in tokens [default: 100, or 40 when basic]
    #[arg(long, value_name = "N", value_parser = within(1..=100_000))]
    max_tokens: Option<usize>,
    /// Your own prompt template
    #[arg(long, value_name = "FILE")]
    pub prompt: Option<PathBuf>,
    /// Whom people should ask when the answer is "I don't know"
    #[arg(long, value_name = "TEXT")]
    pub contact: Option<String>,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PipelineArg {
    Checked,
    Basic,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModeArg {
    Hybrid,
    Dense,
    Keyword,
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionArg {
    Int8,
    Int4,
    F32,
}

#[derive(Clone, Copy, ValueEnum)]
enum DeviceArg {
    Cpu,
    Cuda,
    Metal,
}

pub fn within(range: RangeInclusive<u64>) -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(range)
}

/// Runs the parsers of binary formats in a second copy of this binary.
pub fn extractor() -> Extractor {
    Extractor { helper: std::env::current_exe().ok() }
}

fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or("give a number, such as 0.5")
}

fn server_url(text: &str) -> Result<ServerUrl> {
    Endpoint::parse(text).map(|_| ServerUrl(text.to_owned()))
}

impl CollectionArgs {
    pub fn options(&self) -> Options {
        Options {
            docs: self.docs.clone(),
            exclude: (self.exclude_nothing || !self.exclude.is_empty())
                .then(|| self.exclude.clone()),
            log: self.log_unanswered.clone(),
            index: self.index.clone().map(IndexOption),
            pinned: self.pinned.clone(),
            models: self.models.choice(),
            judge_advice: JUDGE_ADVICE,
            chunk_tokens: self.chunk_tokens,
            overlap: self.overlap,
            rebuild: self.rebuild,
            extractor: extractor(),
            progress: meter::progress(),
            ..Options::default()
        }
    }

    pub fn needs(&self, settings: &Settings) -> Needs {
        settings.needs(&self.models.choice())
    }
}

impl ModelArgs {
    pub fn choice(&self) -> Choice {
        Choice {
            generator: self.model.clone(),
            server_url: self.model_url.clone(),
            server_timeout: self.model_timeout.map(|seconds| Duration::from_secs(seconds as u64)),
            embedder: self.embedder.clone(),
            reranker: self.reranker.clone(),
            judge: match &self.judge {
                Some(name) => JudgeChoice::Named(name.clone()),
                None if self.no_judge => JudgeChoice::None,
                None => JudgeChoice::Default,
            },
            judge_url: self.judge_url.clone(),
            embedder_prefixes: None,
            replies: None,
            precision: match self.precision {
                PrecisionArg::Int8 => Precision::Int8,
                PrecisionArg::Int4 => Precision::Int4,
                PrecisionArg::F32 => Precision::F32,
            },
            device: match self.device {
                DeviceArg::Cpu => Device::Cpu,
                DeviceArg::Cuda => Device::Cuda,
                DeviceArg::Metal => Device::Metal,
            },
        }
    }
}

impl SearchArgs {
    pub fn retrieval(&self, pipeline: PipelineArg) -> Retrieval {
        let preset =
            if pipeline == PipelineArg::Basic { Retrieval::BASIC } else { Retrieval::CHECKED };
        let mode = self.mode.map_or(preset.mode, |mode| match mode {
            ModeArg::Hybrid => Mode::Hybrid,
            ModeArg::Dense => Mode::Dense,
            ModeArg::Keyword => Mode::Keyword,
        });
        // Only passages are in the keyword index.
        let by_sentence = preset.by_sentence && mode == Mode::Dense;
        Retrieval { by_sentence, mode, rerank: preset.rerank && !self.no_rerank }
    }
}

impl AnswerArgs {
    /// Without the user's template, which is in a file.
    pub fn settings(&self, pipeline: PipelineArg) -> Settings {
        let retrieval = self.search.retrieval(pipeline);
        let mut settings = match pipeline {
            PipelineArg::Basic => {
                Settings { pipeline: Pipeline::Basic(retrieval), ..Settings::basic() }
            }
            PipelineArg::Checked => {
                Settings { pipeline: Pipeline::Checked(retrieval), ..Settings::checked() }
            }
        };
        settings.top_k = self.search.top_k.unwrap_or(settings.top_k);
        settings.min_score = self.search.min_score;
        settings.rule = !self.no_rule;
        settings.contact.clone_from(&self.contact);
        settings.generate = !self.quote;
        settings.decoding.max_tokens = self.max_tokens.unwrap_or(settings.decoding.max_tokens);
        settings
    }
}
