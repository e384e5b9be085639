//! Files that may still be arriving.
//!
//! With `stableFor`, all files must hold still before they are read. With nothing to show that a file is whole, those
//! that were just written must hold still before the commit, for a time that their loading counts towards.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use chrono::{DateTime, Utc};
use longshore_model::{
    Error, ErrorCode, FileState, OnlyNew, Result, RunFile, SourceFile, Span, TableWriteMode, Watch, Writer,
};

use crate::context::{Context, Halt};
use crate::{Entry, Source};

const SHORT_WAIT: Duration = Duration::from_secs(2);
/// For a file that looks cut off, or that would be gone before a later run could see it grow.
const LONG_WAIT: Duration = Duration::from_secs(15);
/// So few bytes load in no time, and it is better to wait first than with a transaction open.
const QUICK_LOAD_BYTES: u64 = 16 << 20;

/// What one attempt has seen of files that change.
#[derive(Default)]
pub(crate) struct Watched {
    fresh: OnceLock<Fresh>,
    /// The files that changed while they were loaded, and that the next run will look at again.
    left_changing: Mutex<BTreeMap<String, SourceFile>>,
}

/// The files that were just written, and since when they have been seen as they are.
struct Fresh {
    paths: HashSet<String>,
    since: DateTime<Utc>,
}

impl Watched {
    /// Has the watch's files checked again before they are committed.
    pub fn during_load(&self, watch: &Watch) {
        let paths = || watch.files.iter().map(|file| file.path.clone()).collect();
        self.fresh.get_or_init(|| Fresh { paths: paths(), since: watch.changed_at });
    }

    pub fn has_any(&self, files: &[SourceFile]) -> bool {
        self.fresh.get().is_some_and(|fresh| files.iter().any(|file| fresh.paths.contains(&file.path)))
    }

    pub fn left_changing(&self) -> MutexGuard<'_, BTreeMap<String, SourceFile>> {
        self.left_changing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What one check of the files calls for.
#[derive(Default)]
pub(crate) struct Stillness {
    pub wait: Option<Span>,
    /// The paths of the files that are left for the next run.
    pub left: HashSet<String>,
}

impl Stillness {
    fn after(wait: Duration) -> Self {
        Self { wait: Some(Span(wait)), left: HashSet::new() }
    }
}

fn elapsed(since: DateTime<Utc>) -> Duration {
    (Utc::now() - since).to_std().unwrap_or_default()
}

pub(crate) fn left_changing(file: &SourceFile) -> RunFile {
    RunFile::of(file, FileState::Skipped).noting("still changing; left for the next run")
}

pub(crate) struct Arrival<'a> {
    context: &'a Context,
}

impl<'a> Arrival<'a> {
    pub fn of(context: &'a Context) -> Self {
        Self { context }
    }

    pub async fn check_for_changes(&self, files: Vec<SourceFile>) -> Result<Stillness> {
        let reader = &self.context.job.reader;
        match reader.stable_for.filter(|span| !span.0.is_zero()) {
            Some(span) => self.watch_all(span, files).await,
            None if reader.watches_fresh_files() => self.watch_fresh(files).await,
            None => Ok(Stillness::default()),
        }
    }

    /// Whether the job's next run would load a file that this one leaves out.
    pub fn next_run_makes_up(&self) -> bool {
        let reader = &self.context.attempt.job.reader;
        let skips_the_rest = match reader.only_new {
            OnlyNew::Yes | OnlyNew::File => true,
            OnlyNew::No => reader.after_load.is_some() && !self.context.job.erases(),
            // A set is loaded whole.
            OnlyNew::Set => false,
        };
        skips_the_rest && !reader.paths_have_dates()
    }

    fn may_leave_some(&self) -> bool {
        // An older file that came later would undo a newer one.
        let keeps_order =
            matches!(&self.context.job.writer, Writer::Table(table) if table.write_mode == TableWriteMode::Upsert);
        self.next_run_makes_up() && !keeps_order
    }

    async fn watch_all(&self, span: Span, files: Vec<SourceFile>) -> Result<Stillness> {
        let Some(watch) = self.context.attempt.journal.watch().await? else {
            self.watch(Utc::now(), files).await?;
            return Ok(Stillness::after(span.0));
        };
        if let Some(left) = span.0.checked_sub(elapsed(watch.changed_at)) {
            return Ok(Stillness::after(left + Duration::from_millis(1)));
        }
        let (changed, new) = differences(&watch, &files);
        let left: HashSet<_> = changed.into_iter().chain(new).collect();
        if self.may_leave_some() || (left.is_empty() && files.len() == watch.files.len()) {
            self.context.record(Entry::Watching(None)).await?;
            return Ok(Stillness { wait: None, left });
        }
        self.check_patience(watch.began_at, span.0, left.iter().min()).await?;
        self.watch(watch.began_at, files).await?;
        Ok(Stillness::after(span.0))
    }

    async fn watch_fresh(&self, files: Vec<SourceFile>) -> Result<Stillness> {
        let limits = &self.context.job.limits;
        let is_paced = limits.bytes_per_second.is_some() || limits.records_per_second.is_some();
        let is_quick = !is_paced && files.iter().map(|file| file.size).sum::<u64>() <= QUICK_LOAD_BYTES;
        let fresh = self.context.ask_source(self.context.source.recently_written(files)).await?;
        if fresh.is_empty() {
            return Ok(Stillness::default());
        }
        let wait = if self.context.job.reader.after_load.is_some() { LONG_WAIT } else { SHORT_WAIT };
        let mut left = HashSet::new();
        let watch = match self.context.attempt.journal.watch().await? {
            None => self.watch(Utc::now(), fresh).await?,
            Some(watch) => match differences(&watch, &fresh) {
                (changed, new) if self.may_leave_some() || (changed.is_empty() && new.is_empty()) => {
                    left.extend(changed.into_iter().chain(new));
                    watch
                }
                // Waiting anew for each file that comes would never end in a busy folder.
                (changed, _) if changed.is_empty() => {
                    self.context.watched.during_load(&self.watch(watch.began_at, fresh).await?);
                    return Ok(Stillness::default());
                }
                (changed, _) => {
                    self.check_patience(watch.began_at, wait, changed.first()).await?;
                    self.watch(watch.began_at, fresh).await?;
                    return Ok(Stillness::after(wait));
                }
            },
        };
        if let Some(rest) = wait.checked_sub(elapsed(watch.changed_at)).filter(|_| is_quick) {
            return Ok(Stillness::after(rest + Duration::from_millis(1)));
        }
        self.context.watched.during_load(&watch);
        Ok(Stillness { wait: None, left })
    }

    async fn watch(&self, began_at: DateTime<Utc>, files: Vec<SourceFile>) -> Result<Watch> {
        let watch = Watch { began_at, changed_at: Utc::now(), files };
        self.context.record(Entry::Watching(Some(watch.clone()))).await?;
        Ok(watch)
    }

    /// Fails once `stableTimeout` has run out.
    async fn check_patience(&self, began_at: DateTime<Utc>, span: Duration, changing: Option<&String>) -> Result<()> {
        let timeout = self.context.job.reader.stable_timeout();
        if elapsed(began_at) < timeout.0 {
            return Ok(());
        }
        self.context.record(Entry::Watching(None)).await?;
        let changing = changing.cloned().unwrap_or_else(|| self.context.job.reader.path.join(", "));
        Err(ErrorCode::FileChanged
            .because(format!("{changing} did not hold still for {} within `stableTimeout`, {timeout}", Span(span))))
    }

    /// Waits until the fresh ones among `files` have been watched for long enough, and returns those that changed.
    /// With `is_damaged`, a file that was not read to its end may have been cut off.
    async fn changed_among(
        &self,
        files: &[SourceFile],
        source: &dyn Source,
        is_damaged: bool,
    ) -> Result<Vec<SourceFile>> {
        let Some(fresh) = self.context.watched.fresh.get() else { return Ok(Vec::new()) };
        let files: Vec<_> = files.iter().filter(|file| fresh.paths.contains(&file.path)).cloned().collect();
        if files.is_empty() {
            return Ok(files);
        }
        let looks_cut =
            |file: &SourceFile| self.context.fingerprints.ends_with_line(&file.path).map_or(is_damaged, |ends| !ends);
        let wait = if self.context.job.reader.after_load.is_some() || files.iter().any(looks_cut) {
            LONG_WAIT
        } else {
            SHORT_WAIT
        };
        loop {
            let rest = wait.saturating_sub(elapsed(fresh.since));
            tokio::time::sleep(rest.min(SHORT_WAIT)).await;
            let changed = self.context.ask_source(source.changed(&files)).await?;
            if !changed.is_empty() || rest <= SHORT_WAIT {
                return Ok(changed);
            }
        }
    }

    /// The last step of reading a load's files.
    pub async fn confirm_arrived(&self, files: &[SourceFile], source: &dyn Source) -> Result<()> {
        match self.changed_among(files, source, false).await?.first() {
            Some(file) => Err(ErrorCode::FileChanged.because(format!("{} is still being written", file.path))),
            None => Ok(()),
        }
    }

    /// Before anything is made of `files` other than loading them: an `error`, or skipping them. If one is still
    /// changing that is the real cause, and this stops with what to do instead.
    pub async fn unless_arriving(
        &self,
        files: &[SourceFile],
        source: &dyn Source,
        error: Option<&Error>,
    ) -> Result<(), Halt> {
        let is_damaged = error.is_some_and(|error| error.code == ErrorCode::BadFile);
        let changed = self.changed_among(files, source, is_damaged).await?;
        let Some(first) = changed.first() else { return Ok(()) };
        tracing::info!("{} is still being written", first.path);
        if self.may_leave_some() {
            self.context.watched.left_changing().extend(changed.into_iter().map(|file| (file.path.clone(), file)));
            return Err(Halt::Again);
        }
        if let Some(watch) = self.context.attempt.journal.watch().await? {
            self.check_patience(watch.began_at, SHORT_WAIT, Some(&first.path)).await?;
        }
        // The next check finds the file changed, and starts its wait again.
        Err(Halt::Unstable(Span(SHORT_WAIT)))
    }
}

/// The paths of the files that differ from those in the watch, and of those that it doesn't have.
fn differences(watch: &Watch, files: &[SourceFile]) -> (Vec<String>, Vec<String>) {
    let seen: HashMap<&str, &SourceFile> = watch.files.iter().map(|file| (file.path.as_str(), file)).collect();
    let mut changed = Vec::new();
    let mut new = Vec::new();
    for file in files {
        match seen.get(file.path.as_str()) {
            Some(seen) if seen.is_same(file) => {}
            Some(_) => changed.push(file.path.clone()),
            None => new.push(file.path.clone()),
        }
    }
    (changed, new)
}
