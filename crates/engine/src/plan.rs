//! Whether a run's files are ready, and which of them it may have to load.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use longshore_model::limits::FILES_PER_RUN;
use longshore_model::{
    Commit, ErrorCode, FileState, OnNoFiles, OnlyNew, Outcome, Result, RunFile, SourceFile, SourceType, Trigger, Writer,
};

use crate::Awaited;
use crate::arrival::{Arrival, left_changing};
use crate::commit::CommitProtocol;
use crate::context::Context;
use crate::ledger::{Candidate, FileLedger, Reviewer};

/// The files of one attempt, fixed before any is loaded.
#[derive(Default)]
pub(crate) struct Plan {
    /// In byte order of path.
    pub candidates: Vec<Candidate>,
    /// None if nothing was listed.
    pub ledger: Option<Arc<FileLedger>>,
    /// What the run shows beside its candidates.
    pub left_out: Vec<RunFile>,
    pub warnings: Vec<String>,
}

pub(crate) enum Readiness {
    Ready(Plan),
    NotYet(Outcome),
}

/// The warnings that one listing may give.
const MAX_NOTES: usize = 20;

impl Plan {
    fn files(&self) -> Vec<SourceFile> {
        self.candidates.iter().map(|candidate| candidate.file.clone()).collect()
    }
}

pub(crate) struct Planner<'a> {
    context: &'a Context,
}

impl<'a> Planner<'a> {
    pub fn of(context: &'a Context) -> Self {
        Self { context }
    }

    pub async fn plan(&self, landed: &[Commit]) -> Result<Readiness> {
        let reader = &self.context.job.reader;
        if let Some(outcome) = self.context.ask_source(self.context.source.wait()).await? {
            return Ok(Readiness::NotYet(outcome));
        }
        let has_per_file_markers = reader.success_marker.as_ref().is_some_and(|marker| marker.per_file.is_some());
        // A poll that lists nothing must not connect to the target. Any other run gets it ready while it lists.
        let is_poll = reader.only_new != OnlyNew::No || reader.after_load.is_some() || has_per_file_markers;
        let expects_files = !is_poll && reader.on_no_files == OnNoFiles::Fail && landed.is_empty();
        let is_server = matches!(self.context.attempt.target.kind, SourceType::Postgres | SourceType::Mysql);
        let opening = async { Ok(if expects_files && is_server { Some(self.open_target().await) } else { None }) };
        let listing = self.context.ask_source(self.context.source.list());
        let (mut found, opened) = match tokio::try_join!(listing, opening) {
            Err(error) if has_per_file_markers && error.code.is_retryable() => {
                return Ok(Readiness::NotYet(Outcome::NoMarker(Some(error))));
            }
            found => found?,
        };
        // What an earlier attempt committed may have been moved away since, and in an object store its folder with it.
        let done: HashSet<&str> =
            landed.iter().flat_map(|commit| &commit.files).map(|file| file.path.as_str()).collect();
        let landed_in: HashSet<&str> = done.iter().flat_map(|file| with_folders(file)).collect();
        found.missing.retain(|path| !landed_in.contains(path.trim_end_matches('/')));
        let is_lacking = !found.missing.is_empty() || (found.files.is_empty() && done.is_empty());
        let lack = (is_lacking && reader.on_no_files == OnNoFiles::Fail).then(|| found.lack(reader));
        let waits_for_all = reader.stable_for.is_some_and(|span| !span.0.is_zero());
        match &lack {
            Some(_) if has_per_file_markers => return Ok(Readiness::NotYet(Outcome::NoMarker(None))),
            Some(error) if !waits_for_all => return Err(error.clone()),
            _ => {}
        }
        found.files.retain(|file| !done.contains(file.path.as_str()));

        let missing =
            found.missing.iter().map(|path| RunFile::new(path, FileState::Skipped).noting("it does not exist"));
        found.notes.truncate(MAX_NOTES);
        let mut plan = Plan { left_out: missing.collect(), warnings: found.notes, ..Plan::default() };
        let skipped = self.choose_candidates(&mut plan, found.files, opened).await?;
        if has_per_file_markers && !self.keep_marked(&mut plan, skipped > 0 || !done.is_empty()).await? {
            return Ok(Readiness::NotYet(Outcome::NoMarker(None)));
        }
        if is_lacking || !plan.candidates.is_empty() {
            let stillness = Arrival::of(self.context).check_for_changes(plan.files()).await?;
            if let Some(wait) = stillness.wait {
                return Ok(Readiness::NotYet(Outcome::Unstable(wait)));
            }
            let changing = plan.candidates.extract_if(.., |candidate| stillness.left.contains(&candidate.file.path));
            plan.left_out.extend(changing.map(|candidate| left_changing(&candidate.file)));
        }
        if let Some(error) = lack {
            return Err(error);
        }
        if skipped > 0 {
            tracing::info!("skipping {skipped} files that have already been loaded");
            self.context.attempt.progress.lock().files_skipped += skipped as u64;
        }
        Ok(Readiness::Ready(plan))
    }

    async fn open_target(&self) -> Result<FileLedger> {
        let ledger = self.ledger_for_run().await?;
        // The target keeps the answer for the load.
        self.context.ask_target(self.context.target.columns()).await?;
        Ok(ledger)
    }

    /// Without the entries of a table that has been emptied.
    async fn ledger_for_run(&self) -> Result<FileLedger> {
        let _waiting = self.context.waits().begin(Awaited::Target);
        CommitProtocol::of(self.context).end_stale_sessions().await?;
        let ledger = self.context.ledger().await?.clone();
        if ledger.rules.guards()
            && !ledger.rules.only_new
            && self.context.target.is_empty().await.map_err(|error| self.context.of_target(error))?
        {
            let has_post_sql = matches!(&self.context.job.writer, Writer::Table(table) if !table.post_sql.is_empty());
            ledger.retire_emptied(has_post_sql).await?;
        }
        Ok(ledger)
    }

    /// Puts in the plan the files that the listing alone doesn't show to be loaded, and counts the others.
    async fn choose_candidates(
        &self,
        plan: &mut Plan,
        files: Vec<SourceFile>,
        opened: Option<Result<FileLedger>>,
    ) -> Result<usize> {
        if files.is_empty() {
            return Ok(0);
        }
        let listed = files.len();
        let mut ledger = match opened {
            Some(opened) => opened?,
            None => self.ledger_for_run().await?,
        };
        let is_set = self.context.job.reader.only_new == OnlyNew::Set;
        let whole_set = if is_set { files.clone() } else { Vec::new() };
        let mut candidates: Vec<_> = files.into_iter().map(|file| ledger.candidate(file)).collect();
        ledger.drop_unchanged(&mut candidates).await?;
        ledger.look_up(&mut candidates).await?;
        candidates.retain(|candidate| !ledger.rules.trusts_listing(candidate));
        if is_set && self.changes_set(&ledger, &candidates).await? {
            ledger.rules.only_new = false;
            candidates = whole_set.into_iter().map(|file| ledger.candidate(file)).collect();
            ledger.look_up(&mut candidates).await?;
        }
        let skipped = listed - candidates.len();
        if candidates.len() > FILES_PER_RUN {
            return Err(ErrorCode::InvalidConfig.because(format!(
                "more than {FILES_PER_RUN} files are to be loaded, which is the limit for one run; narrow \
                 `reader.path` or `reader.include`"
            )));
        }
        plan.candidates = candidates;
        self.leave_files_in_doubt(plan, &ledger).await?;
        plan.ledger = Some(Arc::new(ledger));
        Ok(skipped)
    }

    async fn changes_set(&self, ledger: &FileLedger, candidates: &[Candidate]) -> Result<bool> {
        if !candidates.iter().all(|candidate| candidate.earlier.iter().any(|entry| entry.size == candidate.file.size)) {
            return Ok(true);
        }
        let review = Reviewer { context: self.context, ledger }.review(candidates.to_vec(), None, true).await?;
        Ok(!review.admitted.is_empty() || !review.refused.is_empty())
    }

    /// Loading what another run may have landed would retry that run behind its owner's back. A target's own ledger
    /// knows of every commit that wrote to it.
    async fn leave_files_in_doubt(&self, plan: &mut Plan, ledger: &FileLedger) -> Result<()> {
        let rules = &ledger.rules;
        if plan.candidates.is_empty() || rules.reload || !(rules.guards() || rules.skips_loaded_files()) {
            return Ok(());
        }
        for doubt in self.context.attempt.journal.commits_in_doubt().await? {
            let is_theirs: Box<dyn Fn(&Candidate) -> bool + Send> = match &doubt.commit.ledger {
                Some(change) => {
                    let entries = change.added.iter().filter(|entry| !entry.is_in_target && rules.binds(entry));
                    let entries = entries.filter(|_| change.scope.in_state == ledger.scope.in_state);
                    let locations: HashSet<_> = entries.map(|entry| entry.keys.location).collect();
                    Box::new(move |candidate| locations.contains(&candidate.location_key))
                }
                None if doubt.job == self.context.job.name => {
                    let files: HashMap<_, _> = doubt.commit.files.iter().map(|file| (&file.path, file)).collect();
                    Box::new(move |it| files.get(&it.file.path).is_some_and(|theirs| theirs.is_same(&it.file)))
                }
                None => continue,
            };
            let Some(first) = plan.candidates.iter().find(|candidate| is_theirs(candidate)) else { continue };
            let run = &doubt.run_id;
            if !rules.skips_loaded_files() {
                let error =
                    ErrorCode::AlreadyLoaded.because(format!("the run {run} may have landed {}", first.file.path));
                return Err(error.with_hint("Retry that run, which resolves it."));
            }
            plan.candidates.retain(|candidate| !is_theirs(candidate));
            plan.warnings.push(format!("left out the files that the run {run} may have landed; retry that run"));
        }
        Ok(())
    }

    /// Leaves out the files that have no marker of their own. False if the run is to wait for one.
    async fn keep_marked(&self, plan: &mut Plan, has_loaded_some: bool) -> Result<bool> {
        let files = plan.files();
        let mut have_markers = self.context.ask_source(self.context.source.have_markers(&files)).await?.into_iter();
        let unmarked: Vec<_> = plan.candidates.extract_if(.., |_| have_markers.next() == Some(false)).collect();
        let Some(first) = unmarked.first() else { return Ok(true) };
        // Nobody is there to start another run of a date that a schedule has passed.
        let is_last_chance =
            self.context.attempt.trigger != Trigger::Manual && self.context.attempt.job.reader.paths_have_dates();
        let next_run_makes_up = Arrival::of(self.context).next_run_makes_up();
        let is_whole = self.context.job.erases() && !next_run_makes_up;
        if is_last_chance || is_whole || (plan.candidates.is_empty() && !has_loaded_some) {
            return Ok(false);
        }
        if !next_run_makes_up {
            let (count, path) = (unmarked.len(), &first.file.path);
            plan.warnings.push(format!("{count} files had no marker, such as {path}; run again with `--only-new`"));
        }
        let why = "it has no marker yet; left for a later run";
        plan.left_out
            .extend(unmarked.iter().map(|candidate| RunFile::of(&candidate.file, FileState::Skipped).noting(why)));
        Ok(true)
    }
}

/// A path and each folder above it, with no slash at the end.
fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).chain([path])
}
