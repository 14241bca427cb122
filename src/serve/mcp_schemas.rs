//! The fields that the MCP tools promise. A result may have more, as in the HTTP API.
#![allow(dead_code, reason = "only the schemas of these types are used")]

use rmcp::model::JsonObject;
use rmcp::schemars::{self, JsonSchema};

use super::engine::MOST_HITS;

#[derive(JsonSchema)]
pub struct SearchInput {
    query: String,
    // Signed, because strict validators reject the format that unsigned types are given.
    #[schemars(default = "default_top_k", range(min = 1, max = MOST_HITS))]
    top_k: i32,
}

fn default_top_k() -> i32 {
    5
}

#[derive(JsonSchema)]
pub struct SearchOutput {
    query: String,
    hits: Vec<JsonObject>,
}

#[derive(JsonSchema)]
pub struct AskInput {
    question: String,
}

#[derive(JsonSchema)]
pub struct AskOutput {
    answer: String,
    answered: bool,
    citations: Vec<JsonObject>,
}
