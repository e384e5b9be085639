//! Files that may still be arriving.
//!
//! With `stableFor`, all files must hold still before they are read. With nothing to show that a file is whole, those
//! that were just written must hold still before the commit, for a time that their loading counts towards.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use longshore_model::{
    Error, ErrorCode, FileState, OnlyNew, Precision, Result, RunFile, SourceFile, Span, TableWriteMode, Watch, Writer,
};
use longshore_remote::Remote;

use crate::Entry;
use crate::attempt::{Context, Halt};
use crate::listing::run_file;

const FRESH_FOR: TimeDelta = TimeDelta::minutes(10);
/// How much older a listing may make a file look: it is on the server's clock, in any zone, to the minute or the day.
const LISTING_SLACK: [TimeDelta; 2] = [TimeDelta::hours(13), TimeDelta::hours(37)];
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// For a file that looks cut off, or that would be gone before a later run could see it grow.
const LONG_WAIT: Duration = Duration::from_secs(15);
/// So few bytes load in no time, and it is better to wait first than with a transaction open.
const QUICK_LOAD_BYTES: u64 = 16 << 20;

/// The files that were just written, and since when they have been seen as they are.
pub(crate) struct Fresh {
    paths: HashSet<String>,
    since: DateTime<Utc>,
}

impl Fresh {
    pub fn of(watch: &Watch) -> Self {
        Self { paths: watch.files.iter().map(|file| file.path.clone()).collect(), since: watch.changed_at }
    }
}

/// What one look at the files calls for.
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
    run_file(file, FileState::Skipped).noting("still changing; left for the next run")
}

impl Context {
    pub(crate) async fn look_for_changes(&self, files: Vec<SourceFile>) -> Result<Stillness> {
        let reader = &self.job.reader;
        match reader.stable_for.filter(|span| !span.0.is_zero()) {
            Some(span) => self.watch_all(span, files).await,
            None if reader.watches_fresh_files() => self.watch_fresh(files).await,
            None => Ok(Stillness::default()),
        }
    }

    /// Whether the job's next run would load a file that this one leaves out.
    pub(crate) fn next_run_makes_up(&self) -> bool {
        let reader = &self.attempt.job.reader;
        let skips_the_rest = match reader.only_new {
            OnlyNew::Yes | OnlyNew::File => true,
            OnlyNew::No => reader.after_load.is_some() && !self.job.writer.erases(),
            // A set is loaded whole.
            OnlyNew::Set => false,
        };
        skips_the_rest && !reader.paths_have_dates()
    }

    fn may_leave_some(&self) -> bool {
        // An older file that came later would undo a newer one.
        let keeps_order =
            matches!(&self.job.writer, Writer::Table(table) if table.write_mode == TableWriteMode::Upsert);
        self.next_run_makes_up() && !keeps_order
    }

    async fn watch_all(&self, span: Span, files: Vec<SourceFile>) -> Result<Stillness> {
        let Some(watch) = self.attempt.journal.watch().await? else {
            self.watch(Utc::now(), files).await?;
            return Ok(Stillness::after(span.0));
        };
        if let Some(left) = span.0.checked_sub(elapsed(watch.changed_at)) {
            return Ok(Stillness::after(left + Duration::from_millis(1)));
        }
        let (changed, new) = differences(&watch, &files);
        let left: HashSet<_> = changed.into_iter().chain(new).collect();
        if self.may_leave_some() || (left.is_empty() && files.len() == watch.files.len()) {
            self.record(Entry::Watching(None)).await?;
            return Ok(Stillness { wait: None, left });
        }
        self.check_patience(watch.began_at, span.0, left.iter().min()).await?;
        self.watch(watch.began_at, files).await?;
        Ok(Stillness::after(span.0))
    }

    async fn watch_fresh(&self, files: Vec<SourceFile>) -> Result<Stillness> {
        let limits = &self.job.limits;
        let is_paced = limits.bytes_per_second.is_some() || limits.records_per_second.is_some();
        let is_quick = !is_paced && files.iter().map(|file| file.size).sum::<u64>() <= QUICK_LOAD_BYTES;
        let fresh = self.fresh_among(files).await?;
        if fresh.is_empty() {
            return Ok(Stillness::default());
        }
        let wait = if self.job.reader.after_load.is_some() { LONG_WAIT } else { SHORT_WAIT };
        let mut left = HashSet::new();
        let watch = match self.attempt.journal.watch().await? {
            None => self.watch(Utc::now(), fresh).await?,
            Some(watch) => match differences(&watch, &fresh) {
                (changed, new) if self.may_leave_some() || (changed.is_empty() && new.is_empty()) => {
                    left.extend(changed.into_iter().chain(new));
                    watch
                }
                // Waiting anew for each file that comes would never end in a busy folder.
                (changed, _) if changed.is_empty() => {
                    self.watch_load(&self.watch(watch.began_at, fresh).await?);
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
        self.watch_load(&watch);
        Ok(Stillness { wait: None, left })
    }

    pub(crate) fn watch_load(&self, watch: &Watch) {
        self.fresh.get_or_init(|| Fresh::of(watch));
    }

    async fn fresh_among(&self, files: Vec<SourceFile>) -> Result<Vec<SourceFile>> {
        let edge = Utc::now() - FRESH_FOR;
        let (mut fresh, mut unsure) = (Vec::new(), Vec::new());
        for file in files {
            match file.modified.map(|time| (time.precision, time.at)) {
                None => fresh.push(file),
                Some((Precision::Exact, at)) if at > edge => fresh.push(file),
                Some((Precision::Minute, at)) if at + LISTING_SLACK[0] > edge => unsure.push(file),
                Some((Precision::Day, at)) if at + LISTING_SLACK[1] > edge => unsure.push(file),
                Some(_) => {}
            }
        }
        // Newest first, so that the first which turns out old answers for the rest.
        unsure.sort_by_key(|file| std::cmp::Reverse(file.modified.map(|time| time.at)));
        let mut old_since = None;
        let mut has_exact_times = true;
        for file in unsure {
            let listed = file.modified.filter(|time| time.precision == Precision::Minute).map(|time| time.at);
            if listed.zip(old_since).is_some_and(|(listed, old)| listed <= old) {
                continue;
            }
            let time =
                if has_exact_times { self.remote.stat(&file.path).await?.and_then(|stat| stat.modified) } else { None };
            match time.filter(|time| time.precision == Precision::Exact) {
                Some(exact) if exact.at > edge => fresh.push(file),
                Some(exact) if exact.at < edge - TimeDelta::minutes(1) => old_since = old_since.or(listed),
                Some(_) => {}
                None => {
                    has_exact_times = false;
                    fresh.push(file);
                }
            }
        }
        Ok(fresh)
    }

    async fn watch(&self, began_at: DateTime<Utc>, files: Vec<SourceFile>) -> Result<Watch> {
        let watch = Watch { began_at, changed_at: Utc::now(), files };
        self.record(Entry::Watching(Some(watch.clone()))).await?;
        Ok(watch)
    }

    /// Fails once `stableTimeout` has run out.
    async fn check_patience(&self, began_at: DateTime<Utc>, span: Duration, changing: Option<&String>) -> Result<()> {
        let timeout = self.job.reader.stable_timeout();
        if elapsed(began_at) < timeout.0 {
            return Ok(());
        }
        self.record(Entry::Watching(None)).await?;
        let changing = changing.cloned().unwrap_or_else(|| self.job.reader.path.join(", "));
        Err(ErrorCode::FileChanged
            .because(format!("{changing} did not hold still for {} within `stableTimeout`, {timeout}", Span(span))))
    }

    pub(crate) fn has_fresh<'a>(&self, mut files: impl Iterator<Item = &'a SourceFile>) -> bool {
        self.fresh.get().is_some_and(|fresh| files.any(|file| fresh.paths.contains(&file.path)))
    }

    /// Waits until the fresh ones among `files` have been watched for long enough, and returns those that changed.
    /// With `is_damaged`, a file that was not read to its end may have been cut off.
    async fn changed_among(&self, files: &[SourceFile], remote: &Remote, is_damaged: bool) -> Result<Vec<SourceFile>> {
        let Some(fresh) = self.fresh.get() else { return Ok(Vec::new()) };
        let files: Vec<_> = files.iter().filter(|file| fresh.paths.contains(&file.path)).cloned().collect();
        if files.is_empty() {
            return Ok(files);
        }
        let looks_cut =
            |file: &SourceFile| self.fingerprints.ends_with_line(&file.path).map_or(is_damaged, |ends| !ends);
        let wait =
            if self.job.reader.after_load.is_some() || files.iter().any(looks_cut) { LONG_WAIT } else { SHORT_WAIT };
        loop {
            let rest = wait.saturating_sub(elapsed(fresh.since));
            tokio::time::sleep(rest.min(SHORT_WAIT)).await;
            let states = files.iter().zip(remote.states(&files).await?);
            let changed = states.filter(|(_, state)| *state != longshore_remote::FileState::Unchanged);
            let changed: Vec<_> = changed.map(|(file, _)| file.clone()).collect();
            if !changed.is_empty() || rest <= SHORT_WAIT {
                return Ok(changed);
            }
        }
    }

    /// The last step of reading a load's files.
    pub(crate) async fn confirm_arrived(&self, files: &[SourceFile], remote: &Remote) -> Result<()> {
        match self.changed_among(files, remote, false).await?.first() {
            Some(file) => Err(ErrorCode::FileChanged.because(format!("{} is still being written", file.path))),
            None => Ok(()),
        }
    }

    /// Before anything is made of `files` other than loading them: an `error`, or skipping them. If one is still
    /// changing that is the real cause, and this stops with what to do instead.
    pub(crate) async fn unless_arriving(
        &self,
        files: &[SourceFile],
        remote: &Remote,
        error: Option<&Error>,
    ) -> Result<(), Halt> {
        let is_damaged = error.is_some_and(|error| error.code == ErrorCode::BadFile);
        let changed = self.changed_among(files, remote, is_damaged).await?;
        let Some(first) = changed.first() else { return Ok(()) };
        tracing::info!("{} is still being written", first.path);
        if self.may_leave_some() {
            self.left_changing().extend(changed.into_iter().map(|file| (file.path.clone(), file)));
            return Err(Halt::Again);
        }
        if let Some(watch) = self.attempt.journal.watch().await? {
            self.check_patience(watch.began_at, SHORT_WAIT, Some(&first.path)).await?;
        }
        // The next look finds the file changed, and starts its wait again.
        Err(Halt::Unstable(Span(SHORT_WAIT)))
    }
}

/// The paths of the files that differ from those in the watch, and of those that it doesn't have.
fn differences(watch: &Watch, files: &[SourceFile]) -> (Vec<String>, Vec<String>) {
    let seen: HashMap<&str, &SourceFile> = watch.files.iter().map(|file| (file.path.as_str(), file)).collect();
    let (mut changed, mut new) = (Vec::new(), Vec::new());
    for file in files {
        match seen.get(file.path.as_str()) {
            Some(seen) if seen.is_same(file) => {}
            Some(_) => changed.push(file.path.clone()),
            None => new.push(file.path.clone()),
        }
    }
    (changed, new)
}
