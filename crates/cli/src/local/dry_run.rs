//! `longshore run` on a DataX job with `dryRun`.

use anyhow::Result;
use longshore_model::{Counts, RunDates, RunState};
use longshore_runner::Connectors;
use serde_json::json;

use crate::job_file::Feed;
use crate::output::{Exit, Format, explain};

/// Logs in to both ends and reads the first records. No run is made, and nothing is written or remembered.
pub async fn check(
    connectors: Connectors,
    feed: &Feed,
    dates: RunDates,
    warnings: Vec<String>,
    format: &Format,
) -> Result<Exit> {
    let Feed { job, source, target } = feed;
    let checking = async {
        connectors.test(target).await?;
        connectors.preview(source, &job.reader.with_dates(dates, job.zone()), job.zone()).await
    };
    let error = checking.await.err();
    let mut result = json!(Counts::default());
    result["state"] = json!(if error.is_none() { RunState::Succeeded } else { RunState::Failed });
    result["dryRun"] = true.into();
    result["warnings"] = warnings.into();
    result["error"] = json!(error);
    let verdict = if error.is_none() { "passed" } else { "failed" };
    format.show(&result, || format!("The check {verdict}. With `dryRun`, nothing is loaded."))?;
    error.iter().for_each(explain);
    Ok(Exit::success_if(error.is_none()))
}
