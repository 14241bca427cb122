//! What a command gives back, which decides the exit code.

/// How a command that ran to its end came out.
pub enum Outcome {
    Done,
    /// A check that the user asked for failed, for this reason.
    CheckFailed(String),
}
