//! The steps of one attempt, in order: recover, plan, load.

use std::sync::Arc;

use longshore_model::{Commit, CommitScope, ErrorCode, Job, OnlyNew, Outcome, Result, Trigger};

use crate::commit::CommitProtocol;
use crate::context::{Context, Halt};
use crate::load::Loader;
use crate::plan::{Planner, Readiness};
use crate::record_counts::too_few_in_all;
use crate::{Division, Entry};

/// How far an attempt got in this process.
pub(crate) enum Ran {
    Ended(Outcome),
    Divided(Division),
}

/// With `may_divide`, files that would go over several channels with a commit each are returned and not loaded.
pub(crate) async fn run(context: Arc<Context>, may_divide: bool) -> Result<Ran, Halt> {
    let landed = context.unless_stopped(CommitProtocol::of(&context).recover()).await?;
    if landed.iter().any(|commit| commit.unit.is_empty()) {
        return Ok(Ran::Ended(Outcome::Succeeded));
    }
    if context.attempt.replay.is_some() {
        crate::replay::load(&context).await?;
        return Ok(Ran::Ended(context.success()));
    }
    check_start(&context.job, &landed)?;
    context.source.check()?;
    let plan = match context.unless_stopped(Planner::of(&context).plan(&landed)).await? {
        Readiness::Ready(plan) => plan,
        Readiness::NotYet(outcome) => return Ok(Ran::Ended(outcome)),
    };
    if let Some(timeout) = context.job.limits.timeout {
        context.allow_time(timeout.0);
    }
    let division = Loader { context: &context, may_divide }.load(plan).await?;
    if let Some(division) = division {
        return Ok(Ran::Divided(division));
    }
    context.unless_stopped(conclude(&context)).await?;
    Ok(Ran::Ended(context.success()))
}

/// A poll that finds nothing new leaves the target alone.
async fn conclude(context: &Context) -> Result<()> {
    let counts = context.attempt.progress.counts();
    let is_news = counts.records_written > 0;
    let may_make_up = counts.files_skipped > 0 && context.attempt.trigger == Trigger::Manual;
    if !is_news && !may_make_up {
        return Ok(());
    }
    // A retry that finds all its files landed must not succeed on them alone, nor a marker vouch for them.
    if context.job.commit_scope() == CommitScope::File && (is_news || context.job.reader.is_copy()) {
        too_few_in_all(context)?;
    }
    let written = context.target.conclude(is_news).await.map_err(|error| context.of_target(error))?;
    if written.is_empty() { Ok(()) } else { context.record(Entry::Files(written)).await }
}

/// Refuses what would erase rows and not load them again.
fn check_start(job: &Job, landed: &[Commit]) -> Result<()> {
    let erases = job.erases();
    if erases && !landed.is_empty() {
        let message = format!(
            "this run has landed {} files one by one, and the job's `overwrite` or `preSql` could erase their rows",
            landed.len()
        );
        return Err(ErrorCode::InvalidConfig.because(message).with_hint("Start a new run, which loads every file."));
    }
    if erases && job.reader.only_new == OnlyNew::Yes {
        let message = "with `overwrite` or `preSql`, skipping a file could erase its rows";
        let hint = "Run it without `--only-new`, or set `reader.onlyNew` to \"set\" or \"file\".";
        return Err(ErrorCode::InvalidConfig.because(message).with_hint(hint));
    }
    Ok(())
}
