//! `askbook status`: what is in use. It downloads nothing and changes nothing.

use anyhow::{Result, ensure};
use askbook_models::hub::{Hub, catalogue};
use askbook_models::{Kernel, Progress, Server};
use indicatif::DecimalBytes;
use serde_json::json;

use super::args::CollectionArgs;
use super::config::Config;
use super::outcome::Outcome;
use super::terminal::{self, counted};
use super::{clean, problems};
use crate::collection::{Cache, Place, size};
use crate::ingest::{Plan, Report, Retries};
use crate::printable;
use crate::store::FORMAT_VERSION;

#[derive(clap::Args)]
#[command(mut_arg("rebuild", |arg| arg.hide(true)))]
pub struct Status {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Status {
    pub fn run(&self, config: Option<&Config>) -> Result<Outcome> {
        let config = config.map(|config| config.path.display().to_string());
        let options = self.collection.options();
        ensure!(!options.rebuild, "status changes nothing. Use `askbook index --rebuild`");
        let mut place = Place::new(&options)?;
        let store = place.look()?;
        store.as_ref().map(|store| store.verify()).transpose()?;
        let snapshot = store.as_ref().map(|store| store.snapshot()).transpose()?;
        let index_config = snapshot.as_ref().map(|snapshot| snapshot.index_config()).transpose()?;
        index_config.iter().for_each(|kept| place.inherit_exclusions(&options, kept));
        let format = snapshot.as_ref().map_or(Ok(FORMAT_VERSION), |snapshot| snapshot.format())?;
        let files = snapshot.map(|snapshot| snapshot.files()).transpose()?.unwrap_or_default();
        let (mut inaccessible, mut stale) = (Vec::new(), 0);
        if let Some(docs) = &place.docs {
            let plan = Plan::new(docs.list(place.address.file())?, &files, Retries::WhenDue);
            (stale, inaccessible) = (plan.stale(), plan.inaccessible);
        }
        let report = Report::default().including(inaccessible, &files);
        let docs = place
            .docs
            .as_ref()
            .map(|docs| docs.names())
            .or(index_config.as_ref().map(|index_config| index_config.docs.clone()))
            .unwrap_or_default();

        let hub = Hub::from_environment(Progress::silent());
        let models = [
            (
                "embedder",
                index_config
                    .as_ref()
                    .map_or(options.models.embedder(), |index_config| &index_config.embedder),
            ),
            ("reranker", options.models.reranker()),
            ("reader", catalogue::READER.repository),
        ];
        let servers = [
            ("generator", options.models.generator_server()?),
            ("judge", options.models.judge_server()?),
        ];
        let generator = options.models.generator.as_deref().unwrap_or(hub.default_generator());
        let own_generator = servers[0].1.is_none().then_some(("generator", generator));
        let servers = servers.into_iter().filter_map(|(job, server)| Some((job, server?)));
        let judge = options.models.local_judge().map(|name| ("judge", name));
        let models = Vec::from_iter(own_generator.into_iter().chain(models).chain(judge));
        let is_on_disk = |name: &str| hub.local(name).is_some();
        let cache = Cache::of(&options)?;
        let (indexes, weights) = (size(&cache.indexes()), size(&cache.weights()));
        let cached = cache.list();
        if self.json {
            let models = models.iter().map(|&(job, name)| {
                (job.to_owned(), json!({ "name": name, "downloaded": is_on_disk(name) }))
            });
            let on_servers = servers.map(|(job, Server { model, endpoint, .. })| {
                let url = endpoint.to_string();
                (job.to_owned(), json!({ "name": model, "downloaded": false, "url": url }))
            });
            let models = on_servers.chain(models);
            terminal::json(&json!({
                "docs": docs, "sample": options.is_sample(), "index": place.address.to_string(), "built": store.is_some(),
                "format": format, "documents": report.documents, "passages": report.passages, "stale": stale,
                "problems": report.problems, "omitted": report.omitted, "models": serde_json::Map::from_iter(models), "kernel": Kernel::chosen().name(),
                "cache": { "folder": cache.folder.display().to_string(), "index_bytes": indexes, "weight_bytes": weights, "indexes": cached },
                "config": config, "device": options.models.device.name(),
                "downloads": { "folder": hub.folder.display().to_string(), "bytes": size(&hub.folder) },
            }))?;
            return Ok(Outcome::Done);
        }

        let holds = match (store.is_some(), stale) {
            (false, _) => "nothing yet; the first question or `askbook index` builds it".to_owned(),
            (true, 0) => format!(
                "{} in {}",
                counted(report.passages, "passage"),
                counted(report.documents, "document")
            ),
            (true, _) => format!(
                "{}; {} to bring up to date",
                counted(report.passages, "passage"),
                counted(stale, "file")
            ),
        };
        let mut rows = vec![
            ("settings", config.unwrap_or_else(|| "no file in use".to_owned())),
            (
                "documents",
                if options.is_sample() {
                    "the sample handbook; add --docs PATH for your own".to_owned()
                } else {
                    docs.join(", ")
                },
            ),
            ("index", place.address.to_string()),
            ("holds", holds),
        ];
        let excluded = place.wanted.exclude.join(", ");
        rows.extend((!excluded.is_empty()).then_some(("excluded", excluded)));
        rows.extend(servers.map(|(job, server)| (job, served(&server))));
        rows.extend(models.iter().map(|&(job, name)| {
            (job, format!("{name}{}", if is_on_disk(name) { "" } else { " (not downloaded yet)" }))
        }));
        rows.extend([
            ("device", options.models.device.name().to_owned()),
            ("kernel", Kernel::chosen().name().to_owned()),
            (
                "downloads",
                format!("{} ({})", hub.folder.display(), DecimalBytes(size(&hub.folder))),
            ),
            (
                "cache",
                format!(
                    "{} (indexes {}, weights {})",
                    cache.folder.display(),
                    DecimalBytes(indexes),
                    DecimalBytes(weights)
                ),
            ),
        ]);
        rows.extend(cached.iter().map(|index| ("", clean::describe(index))));
        for (label, value) in rows {
            terminal::line(&format!("{label:<10} {}", printable::line(&value)))?;
        }
        problems::list_unread(&report)?;
        Ok(Outcome::Done)
    }
}

/// A model on a server, and whether that is this machine.
pub fn served(server: &Server) -> String {
    let model = server.model.as_deref().unwrap_or("the only model");
    let place = if server.is_local() { "" } else { " (evidence leaves this machine)" };
    format!("{model} at {}{place}", server.endpoint)
}
