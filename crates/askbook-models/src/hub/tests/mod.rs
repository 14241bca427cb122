//! Downloads against a mock hub on loopback.

mod announcing;
mod failures;
mod folders;
mod mock;
mod refusals;
mod transfers;
