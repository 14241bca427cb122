//! Where an index is kept.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;

#[cfg(feature = "postgres")]
use super::postgres::{Postgres, Url};
use super::sqlite::Sqlite;
use super::{EXACT_UP_TO, IndexConfig, Store};

/// It is shown without any password.
#[derive(Clone)]
pub enum Address {
    File(PathBuf),
    #[cfg(feature = "postgres")]
    Database(Box<Url>),
}

impl Address {
    /// A mistyped URL is an error and not a file name, which would spell out its password.
    pub fn parse(place: &Path) -> Result<Self> {
        Ok(match place.to_string_lossy() {
            url if url.contains("://") => Self::database(&url)?,
            _ => Self::File(place.to_owned()),
        })
    }

    #[cfg(feature = "postgres")]
    fn database(url: &str) -> Result<Self> {
        Ok(Self::Database(Box::new(Url::parse(url)?)))
    }

    #[cfg(not(feature = "postgres"))]
    fn database(_: &str) -> Result<Self> {
        anyhow::bail!(
            "this askbook was built without PostgreSQL. Keep the index in a file, or build it with \
             the `postgres` feature"
        )
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            #[cfg(feature = "postgres")]
            Self::Database(_) => None,
        }
    }

    /// Opens the index if there is one, and never changes it.
    pub fn open_to_read(&self) -> Result<Option<Box<dyn Store>>> {
        Ok(match self {
            Self::File(path) => Sqlite::open_to_read(path, EXACT_UP_TO)?.map(boxed),
            #[cfg(feature = "postgres")]
            Self::Database(url) => Postgres::open_to_read(url, EXACT_UP_TO)?.map(boxed),
        })
    }

    /// Opens the index, or makes an empty one with this configuration.
    pub fn open_to_write(&self, index_config: &IndexConfig) -> Result<Box<dyn Store>> {
        match self {
            Self::File(path) => Sqlite::open_to_write(path, index_config, EXACT_UP_TO).map(boxed),
            #[cfg(feature = "postgres")]
            Self::Database(url) => {
                Postgres::open_to_write(url, index_config, EXACT_UP_TO).map(boxed)
            }
        }
    }
}

fn boxed(store: impl Store + 'static) -> Box<dyn Store> {
    Box::new(store)
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            #[cfg(feature = "postgres")]
            Self::Database(url) => url.fmt(formatter),
        }
    }
}
