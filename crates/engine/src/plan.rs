//! Whether a run's files are ready, and which of them it loads.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::{DateTime, Utc};
use longshore_model::{
    Commit, ErrorCode, FileState, OnNoFiles, OnlyNew, Outcome, Result, RunFile, SourceFile, Span, SuccessMarker, Watch,
    Writer, paths,
};

use crate::attempt::Context;
use crate::crash::crash_point;
use crate::listing::{NotData, list, no_files, paths_of, run_file};
use crate::{Entry, reconcile};

/// The files of one attempt, fixed before any is read.
pub(crate) struct Plan {
    /// In byte order of path.
    pub files: Vec<SourceFile>,
    /// The number of records that the marker declares.
    pub declared_records: Option<u64>,
}

pub(crate) enum Readiness {
    Ready(Plan),
    NotYet(Outcome),
}

/// The warnings that one listing may give.
const MOST_NOTES: usize = 20;

impl Context {
    pub(crate) async fn plan(&self, landed: &[Commit]) -> Result<Readiness> {
        let reader = &self.job.reader;
        if let Some(marker) = &reader.success_marker
            && let Some(outcome) = self.missing_marker(marker).await?
        {
            return Ok(Readiness::NotYet(outcome));
        }
        let mut found = list(&self.remote, reader, &self.not_data().await?).await?;
        // What an earlier attempt committed may have been moved away since.
        let done: HashSet<&str> =
            landed.iter().flat_map(|commit| &commit.files).map(|file| file.path.as_str()).collect();
        found.missing.retain(|path| !done.contains(path.as_str()));
        let is_lacking = !found.missing.is_empty() || (found.files.is_empty() && done.is_empty());
        let lack = (is_lacking && reader.on_no_files == OnNoFiles::Fail).then(|| no_files(reader, &found));
        found.files.retain(|file| !done.contains(file.path.as_str()));

        let (mut files, left_behind) = self.without_loaded(found.files).await?;
        let mut skipped: Vec<RunFile> = found
            .missing
            .iter()
            .map(|path| RunFile::new(path, FileState::Skipped).noting("it does not exist"))
            .collect();
        if let Some(span) = reader.stable_for.filter(|_| is_lacking || !files.is_empty())
            && let Some(wait) = self.wait_to_hold_still(span, &mut files, &mut skipped).await?
        {
            return Ok(Readiness::NotYet(Outcome::Unstable(wait)));
        }
        if let Some(error) = lack {
            return Err(error);
        }
        let declared_records = reconcile::declared_by_marker(&self.remote, reader).await?;
        let bytes: u64 = files.iter().map(|file| file.size).sum();
        let bytes_total = bytes + self.attempt.progress.counts().bytes_read;
        let listed = files.iter().map(|file| run_file(file, FileState::Listed)).chain(skipped).collect();
        self.record(Entry::Reading { files: listed, bytes_total }).await?;
        crash_point("listed");
        tracing::info!("found {} files to load, with {bytes} bytes, at {}", files.len(), reader.path.join(", "));
        for note in found.notes.into_iter().take(MOST_NOTES) {
            self.warn(note).await?;
        }
        self.clear_left_behind(&left_behind).await?;
        Ok(Readiness::Ready(Plan { files, declared_records }))
    }

    /// One check. A server that can't be reached is as a marker that isn't there.
    async fn missing_marker(&self, marker: &SuccessMarker) -> Result<Option<Outcome>> {
        let (path, patience) = (&marker.path, marker.timeout_ms);
        let too_slow = |_| ErrorCode::Timeout.because(format!("checking {path} took over `timeoutMs`, {patience} ms"));
        let looked = tokio::time::timeout(Duration::from_millis(patience), self.remote.stat_awaited(path)).await;
        match looked.map_err(too_slow).flatten() {
            Ok(Some(stat)) if stat.is_file() => Ok(None),
            Ok(_) => Ok(Some(Outcome::NoMarker(None))),
            Err(error) if error.code.is_retryable() => Ok(Some(Outcome::NoMarker(Some(error)))),
            Err(error) => Err(error),
        }
    }

    async fn not_data(&self) -> Result<NotData> {
        let mut not_data = NotData::of(&self.attempt.job.reader);
        if let Writer::File(writer) = &self.attempt.job.writer {
            let source_root = self.remote.place("/").await?;
            let target_root = self.engine.remotes.open(&self.attempt.target).place("/").await?;
            let marker = writer.success_marker.as_ref().map(|marker| (&marker.path, None));
            for (path, ending) in [(&writer.path, Some(writer.name_ending()))].into_iter().chain(marker) {
                let place = paths::join(&target_root, &paths::normalize(path).unwrap_or_default());
                paths::below(&source_root, &place).into_iter().for_each(|path| not_data.add_output(path, ending));
            }
        }
        Ok(not_data)
    }

    /// The files still to load, and those that were loaded before but that `afterLoad` could not take away.
    async fn without_loaded(&self, files: Vec<SourceFile>) -> Result<(Vec<SourceFile>, Vec<SourceFile>)> {
        let reader = &self.job.reader;
        if files.is_empty() || (reader.only_new == OnlyNew::No && reader.after_load.is_none()) {
            return Ok((files, Vec::new()));
        }
        let remembered = self.attempt.journal.loaded_files(&paths_of(&files)).await?;
        let remembered: HashMap<_, _> = remembered.iter().map(|loaded| (loaded.file.path.as_str(), loaded)).collect();
        let loaded = |file: &SourceFile| remembered.get(file.path.as_str()).filter(|loaded| loaded.file.is_same(file));
        let (left_behind, mut files): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|file| reader.after_load.is_some() && loaded(file).is_some_and(|loaded| loaded.left_behind));
        let listed = files.len();
        match reader.only_new {
            OnlyNew::Yes | OnlyNew::File => files.retain(|file| loaded(file).is_none()),
            OnlyNew::Set if files.iter().all(|file| loaded(file).is_some()) => files.clear(),
            OnlyNew::Set | OnlyNew::No => {}
        }
        let skipped = listed - files.len() + left_behind.len();
        if skipped > 0 {
            tracing::info!("skipping {skipped} files that this job has already loaded");
        }
        if reader.only_new != OnlyNew::Set {
            self.leave_files_in_doubt(&mut files).await?;
        }
        Ok((files, left_behind))
    }

    /// Loading what another run may have landed would retry that run behind its owner's back.
    async fn leave_files_in_doubt(&self, files: &mut Vec<SourceFile>) -> Result<()> {
        for (run, theirs) in self.attempt.journal.files_in_doubt().await? {
            let theirs: HashMap<_, _> = theirs.iter().map(|file| (&file.path, file)).collect();
            let listed = files.len();
            files.retain(|file| !theirs.get(&file.path).is_some_and(|theirs| theirs.is_same(file)));
            if files.len() < listed {
                self.warn(format!("left out the files that the run {run} may have landed; retry that run")).await?;
            }
        }
        Ok(())
    }

    /// One look for `stableFor`. Returns how long to wait for the next, or leaves in `files` those that held still.
    async fn wait_to_hold_still(
        &self,
        span: Span,
        files: &mut Vec<SourceFile>,
        skipped: &mut Vec<RunFile>,
    ) -> Result<Option<Span>> {
        let (reader, now) = (&self.job.reader, Utc::now());
        let since = |moment: DateTime<Utc>| (now - moment).to_std().unwrap_or_default();
        let Some(watch) = self.attempt.journal.watch().await? else {
            self.record(Entry::Watching(Some(Watch { began_at: now, changed_at: now, files: files.clone() }))).await?;
            return Ok(Some(span));
        };
        if let Some(left) = span.0.checked_sub(since(watch.changed_at)) {
            return Ok(Some(Span(left + Duration::from_millis(1))));
        }
        let seen: HashMap<&str, &SourceFile> = watch.files.iter().map(|file| (file.path.as_str(), file)).collect();
        let held_still = |file: &SourceFile| seen.get(file.path.as_str()).is_some_and(|seen| seen.is_same(file));
        // A set is loaded whole, so none of it can be left for the next run.
        let may_leave_some = match reader.only_new {
            OnlyNew::Yes | OnlyNew::File => true,
            OnlyNew::No => reader.after_load.is_some(),
            OnlyNew::Set => false,
        };
        if may_leave_some || (files.len() == seen.len() && files.iter().all(held_still)) {
            let changing = files.extract_if(.., |file| !held_still(file));
            skipped.extend(
                changing
                    .map(|file| run_file(&file, FileState::Skipped).noting("still changing; left for the next run")),
            );
            return self.record(Entry::Watching(None)).await.map(|()| None);
        }
        let timeout = reader.stable_timeout();
        if since(watch.began_at) < timeout.0 {
            self.record(Entry::Watching(Some(Watch {
                changed_at: now,
                files: files.clone(),
                began_at: watch.began_at,
            })))
            .await?;
            return Ok(Some(span));
        }
        self.record(Entry::Watching(None)).await?;
        let changing = files
            .iter()
            .find(|file| !held_still(file))
            .map_or_else(|| reader.path.join(", "), |file| file.path.clone());
        Err(ErrorCode::FileChanged
            .because(format!("{changing} did not hold still for {span} within `stableTimeout`, {timeout}")))
    }
}
