//! Which failures are tried again, and after how long.

use std::time::Duration;

use reqwest::StatusCode;

use super::Hub;
use super::failure::Failure;

/// Few, so that a machine with no network is told within seconds.
const LISTING_RETRIES: u32 = 2;
/// The waits add up to 91 s, which outlasts a change of Wi-Fi network or a router's restart.
const FILE_RETRIES: u32 = 7;
/// For an answer such as 403 or a log-in page, which is seldom an accident three times.
const WRONG_ANSWER_RETRIES: u32 = 2;
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

const RATE_LIMIT_RETRIES: u32 = 5;
/// If the server names no wait. Doubled each time, it outlasts the hub's five-minute window.
const FIRST_RATE_LIMIT_WAIT: Duration = Duration::from_secs(10);
const RATE_LIMIT_BUDGET: Duration = Duration::from_mins(10);

/// Counts the failures in a row of one request.
pub struct RetryCounter {
    limit: u32,
    failures: u32,
    /// How many of the failures were answers that waiting is unlikely to change.
    wrong_answers: u32,
    rate_limits: u32,
    rate_limit_waited: Duration,
}

impl RetryCounter {
    pub fn for_listing() -> Self {
        Self::new(LISTING_RETRIES)
    }

    pub fn for_file() -> Self {
        Self::new(FILE_RETRIES)
    }

    fn new(limit: u32) -> Self {
        Self {
            limit,
            failures: 0,
            wrong_answers: 0,
            rate_limits: 0,
            rate_limit_waited: Duration::ZERO,
        }
    }

    /// Says why and waits, or gives the failure back if it is not to be tried again.
    pub fn wait_after(&mut self, failure: Failure, hub: &Hub) -> Result<(), Failure> {
        let wait = match failure {
            Failure::RateLimited(retry_after) => self.rate_limit_wait(retry_after),
            _ => self.backoff(&failure),
        };
        let Some(wait) = wait else { return Err(failure) };
        hub.progress.note(format!("Waiting {} s to try again: {failure}.", wait.as_secs()));
        (hub.system.sleep)(wait);
        Ok(())
    }

    fn backoff(&mut self, failure: &Failure) -> Option<Duration> {
        let is_wrong_answer = match failure {
            Failure::Dns { .. } | Failure::Stalled { .. } | Failure::Connection { .. } => false,
            Failure::Status { status, .. } => !is_temporary(*status),
            Failure::Denied(_) | Failure::WrongContent => true,
            _ => return None,
        };
        self.wrong_answers += u32::from(is_wrong_answer);
        if self.failures >= self.limit || self.wrong_answers > WRONG_ANSWER_RETRIES {
            return None;
        }
        let wait = Duration::from_secs(1 << self.failures).min(LONGEST_BACKOFF);
        self.failures += 1;
        Some(wait)
    }

    fn rate_limit_wait(&mut self, retry_after: Option<Duration>) -> Option<Duration> {
        let wait = retry_after.unwrap_or(FIRST_RATE_LIMIT_WAIT * (1 << self.rate_limits));
        let wait = wait.max(Duration::from_secs(1));
        let budget_left = RATE_LIMIT_BUDGET - self.rate_limit_waited;
        if self.rate_limits >= RATE_LIMIT_RETRIES || wait > budget_left {
            return None;
        }
        self.rate_limits += 1;
        self.rate_limit_waited += wait;
        Some(wait)
    }
}

fn is_temporary(status: StatusCode) -> bool {
    status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT
}
