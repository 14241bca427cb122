//! `askbook bench`: the generator's speed.

use anyhow::{Result, ensure};
use askbook_models::{Kernel, Models, measure, threads};

use super::args::{ModelArgs, within};
use super::outcome::Outcome;
use super::{meter, terminal};
use crate::collection::{Cache, Options};

#[derive(clap::Args)]
#[command(mut_arg("embedder", |arg| arg.hide(true)), mut_arg("reranker", |arg| arg.hide(true)))]
pub struct Bench {
    /// Tokens in the prompt
    #[arg(short = 'p', long, default_value_t = 256, value_name = "N", value_parser = within(1..=1_000_000))]
    prompt_tokens: usize,
    /// Tokens to generate, one at a time
    #[arg(short = 'n', long, default_value_t = 32, value_name = "N", value_parser = within(1..=1_000_000))]
    generated_tokens: usize,
    /// Runs to average
    #[arg(short = 'r', long, default_value_t = 3, value_name = "N", value_parser = within(1..=1000))]
    repetitions: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    models: ModelArgs,
}

impl Bench {
    pub fn run(&self) -> Result<Outcome> {
        let choice = self.models.choice();
        ensure!(
            choice.server_url.is_none(),
            "bench measures a model that askbook runs itself. Leave out --model-url"
        );
        choice.validate()?;
        if choice.embedder.is_some() || choice.reranker.is_some() {
            terminal::note("bench measures only --model; --embedder and --reranker are not used.");
        }
        let weights = Cache::of(&Options::default())?.weights();
        let models = Models::new(choice, weights, meter::progress());
        let source = models.generator_source()?;
        // Even a spinner would take time from the cores being measured.
        meter::clear();
        let speed = measure(&source, self.prompt_tokens, self.generated_tokens, self.repetitions)?;
        let kernel = if source.uses_own_kernels() { Kernel::chosen().name() } else { "candle" };
        let (device, threads) = (source.device.name(), threads::count());
        if self.json {
            terminal::json(&serde_json::json!({
                "model": source.name, "prompt_tokens_per_second": speed.prompt,
                "generated_tokens_per_second": speed.generation, "kernel": kernel, "threads": threads,
                "device": device,
            }))?;
        } else {
            terminal::line(&format!(
                "{}, {kernel} kernel, {}\nprompt      {:7.1} tokens a second ({} tokens)\ngeneration  {:7.1} tokens a second ({} tokens)",
                terminal::safe(&source.name),
                terminal::counted(threads, "thread"),
                speed.prompt,
                self.prompt_tokens,
                speed.generation,
                self.generated_tokens
            ))?;
        }
        Ok(Outcome::Done)
    }
}
