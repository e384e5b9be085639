//! Storing transitions of runs, with the log lines, failures and alerts that follow from them. Many at once take
//! hardly more statements than one.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use longshore_model::machine::{CommitState, RunEvent};
use longshore_model::{Job, LogLine, Run, RunState, Trigger};

use super::after::note_successes;
use super::failures::follow_ended_run;
use super::row::{RunRow, append_logs, commit_state};
use crate::alerts::{About, Alert};
use crate::feeds::{FeedNews, Feeds};
use crate::sql::{Db, Row, sql, values};
use crate::{Error, Result};

/// What other tables hold of a run. It must be read after the run's row is locked.
pub(super) struct Related {
    /// The job as the run keeps it, from its first step on.
    job: Option<Job>,
    last_log_line: i64,
    has_commits: bool,
    has_watch: bool,
    job_has_failures: bool,
}

pub(super) struct Transition<'a> {
    pub row: &'a mut RunRow,
    pub related: &'a Related,
    /// The lines that its step has still to store.
    pub log: &'a [LogLine],
    pub event: Option<RunEvent>,
    /// The step only cleaned up after a run that had ended before it.
    pub had_ended: bool,
}

impl Related {
    pub(super) async fn of_runs(db: &mut Db, ids: impl Iterator<Item = &String>) -> Result<HashMap<String, Self>> {
        let select = sql("SELECT id,
             (SELECT spec FROM run_jobs WHERE run_id = runs.id) AS spec,
             (SELECT run_id FROM run_jobs WHERE run_id = runs.id AND watch IS NOT NULL) AS with_watch,
             (SELECT MAX(number) FROM run_logs WHERE run_id = runs.id) AS last_line,
             (SELECT MIN(unit_key) FROM commits WHERE run_id = runs.id) AS first_unit,
             (SELECT job FROM failures WHERE job = runs.job LIMIT 1) AS with_failures
             FROM runs WHERE id IN (VALUES ..)");
        let related = |row: &Row| {
            let has = |column| row.get::<Option<String>>(column).map(|value| value.is_some());
            let related = Self {
                job: row.json("spec")?,
                last_log_line: row.get::<Option<i64>>("last_line")?.unwrap_or(0),
                has_commits: has("first_unit")?,
                has_watch: has("with_watch")?,
                job_has_failures: has("with_failures")?,
            };
            Ok((row.get("id")?, related))
        };
        select.in_batches(ids.map(|id| values![id]).collect(), db).await?.iter().map(related).collect()
    }

    pub(super) fn job(&self, run_id: &str) -> Result<&Job> {
        self.job.as_ref().ok_or_else(|| Error::no_such("job for the run", run_id))
    }

    pub(super) async fn commits(&self, db: &mut Db, run_id: &str) -> Result<CommitState> {
        if self.has_commits { commit_state(db, run_id).await } else { Ok(CommitState::default()) }
    }
}

impl RunRow {
    pub(super) async fn save_transition(
        &mut self,
        db: &mut Db,
        event: Option<RunEvent>,
        now: DateTime<Utc>,
    ) -> Result<()> {
        let id = self.id().to_owned();
        let related = Related::of_runs(db, std::iter::once(&id)).await?;
        let transition = Transition { row: self, related: &related[&id], log: &[], event, had_ended: false };
        save_transitions(db, &mut [transition], now).await
    }
}

pub(super) async fn save_transitions(
    db: &mut Db,
    transitions: &mut [Transition<'_>],
    now: DateTime<Utc>,
) -> Result<()> {
    let news = update_feeds(db, transitions, now).await?;
    let transitions = &*transitions;
    RunRow::save_all(&transitions.iter().map(|transition| &*transition.row).collect::<Vec<_>>(), db).await?;
    let logs: Vec<_> = transitions.iter().map(|it| (it.run(), it.related.last_log_line, it.lines(now))).collect();
    append_logs(db, &logs).await?;
    let has_new_failure = transitions.iter().any(|transition| transition.event == Some(RunEvent::RunFailed));
    let mut successes = Vec::new();
    for (transition, news) in transitions.iter().zip(&news) {
        let run = transition.run();
        let related = transition.related;
        // A replay says nothing about the delivery of its data date.
        if transition.ends_begun_run() && run.trigger != Trigger::Replay {
            let job = related.job(&run.id)?;
            if related.job_has_failures || has_new_failure {
                follow_ended_run(db, run, job, now).await?;
            }
            if run.state == RunState::Succeeded {
                successes.push((run, job));
            }
        }
        let Some(event) = transition.event else { continue };
        if related.has_watch {
            sql("UPDATE run_jobs SET watch = NULL WHERE run_id = $1").bind(&run.id).execute(db).await?;
        }
        for rule in &related.job(&run.id)?.alerts {
            for (event, detail) in news.alerts_for(event, rule) {
                Alert { detail, ..Alert::new(About::Run(run), rule, event) }.insert(db, now).await?;
            }
        }
    }
    save_last_successes(db, &successes, now).await?;
    note_successes(db, &successes).await
}

/// Returns the news of each transition. This comes before the runs are saved, since a feed may add to their warnings.
async fn update_feeds(db: &mut Db, transitions: &mut [Transition<'_>], now: DateTime<Utc>) -> Result<Vec<FeedNews>> {
    let jobs = transitions.iter().filter(|it| it.ends_begun_run()).map(|it| it.run().job.clone()).collect();
    let mut feeds = Feeds::lock(db, jobs).await?;
    let mut all_news = Vec::new();
    for transition in transitions {
        let mut news = FeedNews::default();
        if transition.ends_begun_run() {
            let run = transition.run();
            news = feeds.follow_run(db, run, &transition.related.job(&run.id)?.alerts, now).await?;
            news.warnings.drain(..).for_each(|warning| transition.row.machine.warn(warning));
        }
        all_news.push(news);
    }
    feeds.save(db).await?;
    Ok(all_news)
}

async fn save_last_successes(db: &mut Db, successes: &[(&Run, &Job)], now: DateTime<Utc>) -> Result<()> {
    // PostgreSQL refuses to update one row twice in a statement.
    let mut newest = BTreeMap::new();
    for (run, _) in successes {
        let created_at = newest.entry(&run.job).or_insert(run.created_at);
        *created_at = run.created_at.max(*created_at);
    }
    let rows = newest.iter().map(|(job, created_at)| values![job, created_at]).collect();
    let upsert = sql("INSERT INTO last_successes (job, finished_at) SELECT column1, $1 FROM (VALUES ..) AS ended
         WHERE (SELECT created_at FROM jobs WHERE name = column1) <= column2
         ON CONFLICT (job) DO UPDATE SET finished_at = excluded.finished_at");
    upsert.bind(now).in_batches(rows, db).await.map(drop)
}

impl Transition<'_> {
    fn run(&self) -> &Run {
        &self.row.machine.run
    }

    /// A run that was cancelled after it began has no event, but may have landed files.
    fn ends_begun_run(&self) -> bool {
        let run = self.run();
        !self.had_ended && run.state.has_ended() && (self.event.is_some() || run.started_at.is_some())
    }

    /// The step's own, and then one that says where the run stands.
    fn lines(&self, now: DateTime<Utc>) -> Vec<LogLine> {
        let run = self.run();
        let level = match self.event {
            Some(RunEvent::RunFailed) => "error",
            Some(RunEvent::AttemptFailed) => "warn",
            Some(RunEvent::RunSucceeded) | None => "info",
        };
        let summary = LogLine { at: now, attempt: run.attempt, level: level.into(), message: run.summary() };
        self.log.iter().cloned().chain((!self.had_ended).then_some(summary)).collect()
    }
}
