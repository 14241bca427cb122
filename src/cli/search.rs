//! `askbook search`: retrieval alone.

use anyhow::Result;
use askbook_models::Needs;

use super::args::{CollectionArgs, SearchArgs};
use super::outcome::Outcome;
use super::show;
use super::terminal::{self, Style, paint, safe, wrapped};
use crate::collection::tidy;
use crate::document::Hit;
use crate::printable;

#[derive(clap::Args)]
pub struct Search {
    /// What to look for
    query: String,
    /// Print the hits as a block for another model's prompt
    #[arg(long, conflicts_with = "json")]
    context: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
    #[command(flatten)]
    search: SearchArgs,
}

impl Search {
    pub fn run(&self) -> Result<Outcome> {
        tidy(&self.query)?;
        let mut collection = self.collection.open_to_search(Needs::default())?;
        let retrieval = self.search.retrieval(self.search.pipeline);
        let mut hits =
            collection.search_with(&self.query, retrieval, self.search.top_k.unwrap_or(5))?;
        hits.retain(|hit| self.search.min_score.is_none_or(|least| hit.score >= least));
        if self.json {
            terminal::json(
                &serde_json::json!({ "query": self.query, "hits": hits, "sample": collection.is_sample }),
            )?;
        } else if hits.is_empty() {
            terminal::note("Nothing matches.");
        } else if self.context {
            let block = |hit: &Hit| {
                let title = printable::line(&format!("[{}] {}", hit.id, hit.heading));
                format!("{title}\n{}", safe(&hit.text))
            };
            terminal::line(&hits.iter().map(block).collect::<Vec<_>>().join("\n\n"))?;
        } else {
            terminal::line(&listing(&hits))?;
        }
        Ok(Outcome::Done)
    }
}

pub fn listing(hits: &[Hit]) -> String {
    let entries = hits.iter().zip(1..).map(|(hit, place)| {
        let title = format!(
            "{place}. {}  {}",
            show::title(hit),
            paint(Style::Dim, &format!("(score {:.3})", hit.score))
        );
        format!("{}\n{}", wrapped(&title, ""), wrapped(&safe(&hit.text), "   "))
    });
    entries.collect::<Vec<_>>().join("\n\n")
}
