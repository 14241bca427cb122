//! `askbook serve` and `askbook mcp`.

use std::net::{TcpListener, ToSocketAddrs};

use anyhow::{Context, Result, anyhow};
use askbook_models::hex;

use super::args::{AnswerArgs, CollectionArgs, SAMPLE_NOTE};
use super::outcome::Outcome;
use super::{meter, terminal};
use crate::collection::Options;
use crate::serve::{self, Engine, Guard, Site, Unanswered};

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on; any but this machine's own needs ASKBOOK_TOKEN to be set
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = 8417)]
    port: u16,
    /// Also answer under this host name, as behind a reverse proxy; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Let pages of this origin, such as https://chat.example.org, call the API; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Let staff open the PDF files themselves, with whatever askbook left out of them
    #[arg(long)]
    allow_originals: bool,
    #[command(flatten)]
    engine: Mcp,
}

#[derive(clap::Args)]
pub struct Mcp {
    #[command(flatten)]
    collection: CollectionArgs,
    #[command(flatten)]
    answering: AnswerArgs,
}

impl Serve {
    pub fn run(&self) -> Result<Outcome> {
        let address = (self.host.as_str(), self.port)
            .to_socket_addrs()
            .ok()
            .and_then(|mut found| found.next());
        let address = address.with_context(|| {
            format!("{} is not an address. Give --host one such as 127.0.0.1", self.host)
        })?;
        let token = std::env::var("ASKBOOK_TOKEN").ok();
        let mut guard = Guard::new(address.ip(), &self.allow_host, &self.allow_origin, token)?;
        let given_review_token =
            std::env::var("ASKBOOK_REVIEW_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let mut review_link = None;
        let collection = &self.engine.collection;
        if collection.log_unanswered.is_some() {
            let token = given_review_token.clone().map_or_else(random_token, Ok)?;
            guard.allow_review(&token)?;
            review_link = Some(match given_review_token {
                Some(_) => "review (with ASKBOOK_REVIEW_TOKEN)".to_owned(),
                None => format!("review#token={token}"),
            });
        }
        let listener = TcpListener::bind(address)
            .map_err(|error| anyhow!("cannot listen on {address}: {error}. Give another --port"))?;
        let unanswered = collection
            .log_unanswered
            .as_deref()
            .map(|file| collection.log(file))
            .transpose()?
            .map(Unanswered::new);
        let engine = self.engine.start()?;
        let site = format!("http://{}/", listener.local_addr()?);
        let mut greeting = format!("askbook is at {site} (Ctrl-C stops it)");
        greeting
            .extend(review_link.map(|link| format!("\nThe keeper's review is at {site}{link}")));
        terminal::line(&greeting)?;
        let contact = self.engine.answering.contact.clone();
        serve::run(
            listener,
            Site {
                engine,
                guard,
                contact,
                unanswered,
                offers_originals: self.allow_originals,
                progress: meter::progress(),
            },
        )?;
        Ok(Outcome::Done)
    }
}

fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("{error}. Set ASKBOOK_REVIEW_TOKEN"))?;
    Ok(hex(&bytes))
}

impl Mcp {
    pub fn run(&self) -> Result<Outcome> {
        serve::mcp::run(self.start()?)?;
        Ok(Outcome::Done)
    }

    fn start(&self) -> Result<Engine> {
        let settings = self.answering.chosen()?;
        let options =
            Options { needs: self.collection.needs(&settings), ..self.collection.options() };
        self.collection.note_remote_server(options.needs)?;
        if options.is_sample() {
            terminal::note(SAMPLE_NOTE);
        }
        Engine::start(options, settings, &meter::progress())
    }
}
