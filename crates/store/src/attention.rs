//! Which jobs need a look, and why. Only unresolved failures and runs that have not ended are read, so the cost does
//! not grow with the history.

use chrono::{DateTime, Utc};
use longshore_model::{Concern, Run};

use crate::runs::UNRESOLVED;
use crate::sql::{Row, Sql, sql, values};
use crate::{Result, Store};

const NOT_ENDED: &str = "lane IS NOT NULL AND finished_at IS NULL";
const IS_LATE: &str = "EXISTS (SELECT 1 FROM alerts WHERE run_id = runs.id AND deadline IS NOT NULL)";

/// The runs of one job that share a concern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobConcern {
    pub job: String,
    pub concern: Concern,
    pub runs: u64,
    /// The newest failure, or else the oldest run.
    pub run_id: String,
    /// When the first and the last of them failed or, for the other concerns, were made.
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
}

impl JobConcern {
    fn of(row: &Row) -> Result<Self> {
        Ok(Self {
            job: row.get("job")?,
            concern: row.word("concern")?,
            runs: row.get("runs")?,
            run_id: row.get("run_id")?,
            first_at: row.get("first_at")?,
            last_at: row.get("last_at")?,
        })
    }
}

impl Store {
    /// Of one job or of all, worst first and then by job. A failure whose run is being retried counts as that run's
    /// state.
    pub async fn job_concerns(&self, job: Option<&str>) -> Result<Vec<JobConcern>> {
        let of_job = if job.is_some() { "job = $1" } else { "TRUE" };
        let live =
            format!("COUNT(*), MIN(id), MIN(created_at), MAX(created_at) FROM runs WHERE {of_job} AND {NOT_ENDED}");
        let select = sql(format!(
            "SELECT job, 'failed' AS concern, COUNT(*) AS runs, MAX(run_id) AS run_id, MIN(failed_at) AS first_at,
                 MAX(failed_at) AS last_at
             FROM {UNRESOLVED} WHERE {of_job} AND NOT EXISTS (SELECT 1 FROM runs WHERE id = run_id AND {NOT_ENDED})
             GROUP BY job
             UNION ALL SELECT job || '', 'late', {live} AND {IS_LATE} GROUP BY 1
             UNION ALL SELECT job || '', state, {live} GROUP BY 1, 2"
        ));
        let rows = job.into_iter().fold(select, Sql::bind).all(&mut *self.read().await?).await?;
        let mut concerns = rows.iter().map(JobConcern::of).collect::<Result<Vec<_>>>()?;
        concerns.sort_unstable_by(|a, b| (a.concern, &a.job).cmp(&(b.concern, &b.job)));
        Ok(concerns)
    }

    /// How many runs there are with this concern, and the newest `limit` of them.
    pub async fn runs_of_concern(&self, concern: Concern, limit: u32) -> Result<(u64, Vec<Run>)> {
        let condition = match concern {
            Concern::Failed => format!("id IN (SELECT run_id FROM {UNRESOLVED}) AND state || '' = 'failed'"),
            Concern::Late => format!("{NOT_ENDED} AND {IS_LATE}"),
            Concern::Waiting => "state = 'waiting'".to_owned(),
            Concern::Running => "state = 'running'".to_owned(),
            Concern::Queued => "state = 'queued'".to_owned(),
        };
        let select = sql(format!("SELECT id, COUNT(*) OVER () AS total FROM runs WHERE {condition}"));
        let rows = select.append("ORDER BY id || '' DESC LIMIT", Some(limit)).all(&mut *self.read().await?).await?;
        let total = rows.first().map_or(Ok(0), |row| row.get("total"))?;
        let ids = rows.iter().map(|row| row.get("id")).collect::<Result<Vec<String>>>()?;
        let mut runs = self.runs_by_id(&ids).await?;
        runs.sort_unstable_by(|a, b| b.id.cmp(&a.id));
        Ok((total, runs))
    }

    /// Those that exist, with their context, in no order.
    pub async fn runs_by_id(&self, ids: &[String]) -> Result<Vec<Run>> {
        let ids = ids.iter().map(|id| values![id]).collect();
        let select = sql("SELECT run FROM runs WHERE id IN (VALUES ..)");
        let rows = select.in_batches(ids, &mut *self.read().await?).await?;
        let mut runs = rows.iter().map(|row| row.json("run")).collect::<Result<Vec<Run>>>()?;
        self.add_context(&mut runs).await?;
        Ok(runs)
    }
}
