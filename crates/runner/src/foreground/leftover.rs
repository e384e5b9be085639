//! What a killed foreground run left open is resolved by the job's next run, with that run's credentials.

use std::sync::Arc;

use chrono::{DateTime, NaiveDate, Utc};
use longshore_engine::{Attempt, Engine};
use longshore_model::machine::{Policy, RunMachine};
use longshore_model::{
    DataSource, ErrorCode, HasSecrets, Job, OnlyNew, Outcome, Result, RunDates, TableWriteMode, Trigger, Writer,
};
use longshore_store::digest_of;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Foreground;
use super::ledger::JobLedger;
use super::run::ForegroundRun;

/// What resolving a run's commits takes, less anything secret. The job's database holds this as JSON.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OpenRun {
    id: String,
    data_date: NaiveDate,
    scheduled_at: DateTime<Utc>,
    job: Job,
    source_place: String,
    target_place: String,
}

impl OpenRun {
    pub(super) fn of(run: &Foreground, id: String) -> Self {
        let mut job = run.job.clone().without_secrets();
        // Resolving runs no SQL of the user's, and a variable may have put a secret into it.
        if let Writer::Table(table) = &mut job.writer {
            (table.setup_sql, table.pre_sql, table.post_sql) = Default::default();
        }
        let RunDates { data_date, scheduled_at } = run.dates;
        Self {
            id,
            data_date,
            scheduled_at,
            job,
            source_place: location_digest(&run.source),
            target_place: location_digest(&run.target),
        }
    }
}

/// Equal for two data sources that lead to the same files or tables.
fn location_digest(source: &DataSource) -> String {
    let DataSource { host, username, database, root_path, path, .. } = source;
    let host = source.bucket.as_ref().map(|_| source.server_name()).or(host.clone());
    digest_of(&serde_json::json!([source.kind, host, source.port(), username, database, root_path, path]).to_string())
}

impl Foreground {
    /// Equal for jobs that load from one source into one table or file, whatever their names.
    pub(super) fn route(&self) -> String {
        let output = match &self.job.writer {
            Writer::Table(table) => &table.table,
            Writer::File(file) => &file.path,
        };
        digest_of(
            &serde_json::json!([location_digest(&self.source), location_digest(&self.target), output]).to_string(),
        )
    }

    /// Returns what the user should know of the earlier run. After an error, nothing may be loaded.
    pub(super) async fn resolve_leftover(&self, engine: &Engine, ledger: &JobLedger) -> Result<Option<String>> {
        let Some((mut open, commits)) = ledger.state.leftover().await? else { return Ok(None) };
        let dates = RunDates { data_date: open.data_date, scheduled_at: open.scheduled_at };
        let earlier = format!("the earlier run {} for {}", open.id, open.data_date);
        let machine = RunMachine::queued(open.id.clone(), &open.job.name, Trigger::Manual, dates, open.scheduled_at);
        if open.target_place != location_digest(&self.target) {
            ledger.state.forget_leftover().await?;
            return Ok(Some(format!(
                "{earlier} was cut off while it wrote to another target; look there for what it left"
            )));
        }
        if open.source_place != location_digest(&self.source) {
            open.job.reader.after_load = None;
        }
        let run = ForegroundRun::new(machine, open.job, watch::Sender::new(None), CancellationToken::new());
        commits.into_iter().for_each(|commit| run.keep_commit(Arc::new(commit)));
        let attempt =
            Attempt { progress: Arc::default(), cancel: self.cancel.child_token(), ..self.attempt(&run, ledger) };
        let outcome = engine.resolve(attempt).await;
        let commits = run.commit_state();
        match outcome {
            Outcome::Failed(error) if error.code == ErrorCode::CommitUnknown => {
                ledger.state.forget_leftover().await?;
                let message = format!("{earlier} may have committed: {}", error.message);
                let appends = matches!(&self.job.writer, Writer::Table(table) if table.write_mode == TableWriteMode::Append)
                    && !self.job.writer.erases();
                // Otherwise a new run loads the same files again in any case.
                if !appends && self.job.reader.only_new == OnlyNew::No && self.job.reader.after_load.is_none() {
                    return Ok(Some(message));
                }
                let hint = "Look in the target for that run's records. If they are there, mark its files with \
                            `longshore files mark`. Otherwise the next run loads them.";
                Err(ErrorCode::CommitUnknown.because(message).with_hint(hint))
            }
            Outcome::Failed(error) | Outcome::InDoubt(error) if commits.is_in_doubt => {
                Err(Policy::FOREGROUND.still_in_doubt(error))
            }
            // The fault may pass, so the commits stay open for the next run.
            Outcome::Failed(error) | Outcome::InDoubt(error) if is_transient(error.code) => Err(error),
            // The earlier run's copy of the job may be at fault. Nobody can edit that, so it must not block new runs.
            Outcome::Failed(error) | Outcome::InDoubt(error) => {
                ledger.state.forget_leftover().await?;
                let written = commits.counts.records_written;
                Ok(Some(format!("{earlier} committed {written} records, but could not be finished: {}", error.message)))
            }
            // A cancel: the commits stay open for the next run.
            Outcome::Interrupted => Ok(None),
            _ => {
                ledger.state.forget_leftover().await?;
                let written = commits.counts.records_written;
                Ok((written > 0).then(|| format!("{earlier} was cut off after it had committed {written} records")))
            }
        }
    }
}

fn is_transient(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::Connection | ErrorCode::Timeout | ErrorCode::Internal)
}
