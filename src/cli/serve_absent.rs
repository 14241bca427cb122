//! `askbook serve` and `askbook mcp`, in a build without the `server` feature.

use std::ffi::OsString;

use anyhow::{Result, bail};

use super::outcome::Outcome;

#[derive(clap::Args)]
pub struct Serve {
    /// Anything is accepted, so that the missing feature is reported and not an unknown option.
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub type Mcp = Serve;

impl Serve {
    pub fn run(&self) -> Result<Outcome> {
        bail!(
            "this askbook was built without the server and MCP. Build it with the `server` feature"
        )
    }
}
