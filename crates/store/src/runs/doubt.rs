//! Keeping a commit in doubt resolvable when its job is edited or deleted.

use longshore_model::{AuditAction, Change, ErrorCode, Job, Run};

use super::control::rule_on_doubt;
use super::row::{RunRow, commit_state};
use crate::sql::{Db, Transaction, sql};
use crate::{Audited, Error, Result, Store};

/// Refuses to let a data source go while a run that may commit, or may have, names it in its own copy of the job.
pub(crate) async fn refuse_if_a_run_needs(db: &mut Db, source: &str) -> Result<()> {
    let open_runs = sql("SELECT run, tally, epoch, spec FROM runs JOIN run_jobs ON run_id = id WHERE id IN
         (SELECT id FROM runs WHERE lane IS NOT NULL UNION SELECT run_id FROM commits WHERE phase = 'committing')");
    for row in open_runs.all(db).await? {
        let job: Job = row.json("spec")?;
        if job.reader.data_source != source && job.writer.data_source() != source {
            continue;
        }
        let machine = RunRow::of(&row)?.machine;
        let id = &machine.run.id;
        let commits = commit_state(db, id).await?;
        let need = match machine.run.state.has_ended() {
            true if commits.is_in_doubt => "has a commit in doubt; retry that run first",
            false if commits.is_unresolved() => "is still resolving a commit",
            false if machine.control.is_leased() && machine.control.is_loading() => "is under way",
            _ => continue,
        };
        return Err(Error::Conflict(format!("the data source `{source}` is in use by the run {id}, which {need}")));
    }
    Ok(())
}

impl Store {
    /// The retry of a run whose job is gone loads nothing, and only resolves its commit. `committed` is taken after any
    /// error, or a target that is gone for good would keep the run and its data sources for ever.
    pub(super) async fn resolve_for_deleted_job(
        &self,
        mut tx: Transaction,
        id: &str,
        committed: Option<bool>,
    ) -> Result<Run> {
        let mut row = RunRow::lock(&mut tx, id).await?;
        if !commit_state(&mut tx, id).await?.is_in_doubt {
            return Err(Error::Conflict(format!("the run's job `{}` has been deleted", row.machine.run.job)));
        }
        let is_unknown = row.machine.run.error.as_ref().is_some_and(|error| error.code == ErrorCode::CommitUnknown);
        row.machine.retry().map_err(Error::Conflict)?;
        match committed {
            Some(committed) => rule_on_doubt(&mut tx, &row.machine.run, committed).await?,
            None if is_unknown => {
                return Err(Error::invalid("/committed", "say whether the run's records are in the target"));
            }
            None => {}
        }
        row.epoch += 1;
        let run = self.cancel(&mut tx, row).await?;
        let asked = Change::asked(serde_json::json!({"committed": committed}));
        self.audit(&mut tx, AuditAction::Retry, Audited::Run(&run), asked).await?;
        self.commit_and_wake(tx).await?;
        Ok(run)
    }
}
