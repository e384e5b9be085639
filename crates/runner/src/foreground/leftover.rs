//! What a killed foreground run left open is settled by the job's next run, with that run's credentials.

use std::sync::Arc;

use chrono::{DateTime, NaiveDate, Utc};
use longshore_engine::{Attempt, Engine};
use longshore_model::transition::Standing;
use longshore_model::{
    DataSource, ErrorCode, HasSecrets, Job, OnlyNew, Outcome, Result, RunDates, RunMode, TableWriteMode, Trigger, Writer,
};
use longshore_store::digest_of;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::journal::ForegroundJournal;
use super::ledger::JobLedger;
use super::{Foreground, still_in_doubt};

/// What settling a run's commits takes, less anything secret. The job's database holds this as JSON.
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
        // Settling runs no SQL of the user's, and a variable may have put a secret into it.
        if let Writer::Table(table) = &mut job.writer {
            (table.setup_sql, table.pre_sql, table.post_sql) = Default::default();
        }
        let RunDates { data_date, scheduled_at } = run.dates;
        Self { id, data_date, scheduled_at, job, source_place: place(&run.source), target_place: place(&run.target) }
    }
}

/// Equal for two data sources that lead to the same files or tables.
fn place(source: &DataSource) -> String {
    let DataSource { host, username, database, root_path, path, .. } = source;
    digest_of(&serde_json::json!([source.kind, host, source.port(), username, database, root_path, path]).to_string())
}

impl Foreground {
    /// Equal for jobs that load from one source into one table or file, whatever their names.
    pub(super) fn route(&self) -> String {
        let output = match &self.job.writer {
            Writer::Table(table) => &table.table,
            Writer::File(file) => &file.path,
        };
        digest_of(&serde_json::json!([place(&self.source), place(&self.target), output]).to_string())
    }

    /// Returns what the user should know of the earlier run. After an error, nothing may be loaded.
    pub(super) async fn settle_leftover(&self, engine: &Engine, ledger: &JobLedger) -> Result<Option<String>> {
        let Some((mut open, commits)) = ledger.state.leftover().await? else { return Ok(None) };
        let dates = RunDates { data_date: open.data_date, scheduled_at: open.scheduled_at };
        let earlier = format!("the earlier run {} for {}", open.id, open.data_date);
        let standing = Standing::queued(open.id.clone(), &open.job.name, Trigger::Manual, dates, open.scheduled_at);
        let journal = ForegroundJournal::new(standing, watch::Sender::new(None), self.cancel.clone());
        commits.into_iter().for_each(|commit| journal.keep(Arc::new(commit)));
        if open.target_place != place(&self.target) {
            ledger.state.forget_leftover().await?;
            return Ok(Some(format!(
                "{earlier} was cut off while it wrote to another target; look there for what it left"
            )));
        }
        if open.source_place != place(&self.source) {
            open.job.reader.after_load = None;
        }
        let attempt = Attempt {
            run_id: open.id,
            job: open.job,
            dates,
            trigger: Trigger::Manual,
            mode: RunMode::default(),
            source: self.source.clone(),
            target: self.target.clone(),
            journal: journal.over(ledger.clone()),
            ledger: Arc::new(ledger.clone()),
            progress: Arc::default(),
            cancel: self.cancel.child_token(),
        };
        let outcome = engine.settle(attempt).await;
        let landing = journal.landing();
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
            Outcome::Failed(error) | Outcome::InDoubt(error) if landing.is_in_doubt => Err(still_in_doubt(&error)),
            // This run would meet the same fault, and the next may not.
            Outcome::Failed(error) | Outcome::InDoubt(error) if is_passing(error.code) => Err(error),
            // The earlier run's job may be at fault, and that can't be mended any more.
            Outcome::Failed(error) | Outcome::InDoubt(error) => {
                ledger.state.forget_leftover().await?;
                let written = landing.counts.records_written;
                Ok(Some(format!("{earlier} committed {written} records, but could not be finished: {}", error.message)))
            }
            // A cancel: the commits stay open for the next run.
            Outcome::Interrupted => Ok(None),
            _ => {
                ledger.state.forget_leftover().await?;
                let written = landing.counts.records_written;
                Ok((written > 0).then(|| format!("{earlier} was cut off after it had committed {written} records")))
            }
        }
    }
}

fn is_passing(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::Connection | ErrorCode::Timeout | ErrorCode::Internal)
}
