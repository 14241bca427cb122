//! The causes of failure that a caller can branch on.

use askbook_models::{NotFetched, Unavailable};

use super::question::BadQuestion;
use crate::store::Unusable;

/// Why a call failed. The error's own text says more, with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The question is blank or too long.
    BadQuestion,
    /// A model is not on this machine and could not be downloaded, or its server failed.
    ModelUnavailable,
    /// The index's place holds something else, which was left as it is.
    NotAnIndex,
    /// The index was written by a newer askbook.
    NewerIndex,
    /// The index is damaged, and no documents were given to make it again.
    DamagedIndex,
    /// The database cannot be reached or is busy. The same call may work later.
    DatabaseUnavailable,
    /// Any other cause. A later release may give it a kind of its own.
    Other,
}

impl ErrorKind {
    /// The kind of an error from a [`Collection`](super::Collection).
    pub fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref::<Unusable>() {
            Some(Unusable::Foreign(_)) => Self::NotAnIndex,
            Some(Unusable::Newer(..)) => Self::NewerIndex,
            Some(Unusable::Damaged(_)) => Self::DamagedIndex,
            Some(Unusable::Unreachable(..) | Unusable::Busy(..)) => Self::DatabaseUnavailable,
            None if error.is::<BadQuestion>() => Self::BadQuestion,
            None if error.is::<NotFetched>() || error.is::<Unavailable>() => Self::ModelUnavailable,
            None => Self::Other,
        }
    }
}
