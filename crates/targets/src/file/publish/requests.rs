//! Requests whose refusal is no failure. One that gets no answer still is, since its outcome is unknown.

use longshore_model::Result;
use longshore_remote::{Remote, is_link_fault};

/// Does nothing if `from` is gone or `to` is taken.
pub async fn rename_if_there(remote: &Remote, from: &str, to: &str) -> Result<()> {
    match remote.rename_if_free(from, to).await {
        Err(error) if is_link_fault(error.code) || remote.stat(from).await?.is_some() => Err(error),
        _ => Ok(()),
    }
}

/// False if the server refused.
pub fn is_granted(outcome: Result<()>) -> Result<bool> {
    match outcome {
        Err(error) if is_link_fault(error.code) => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}
