//! One `commit: "file"` attempt in three steps, which different machines may take.
//!
//! The first plans, prepares the target and divides the files. Each part is then one channel, so the number of parts
//! at work is the number of channels open. The last step ends the attempt as [`crate::file_by_file`] does.

use std::sync::Arc;

use chrono::Utc;
use longshore_model::{FileFailure, OnlyNew, Outcome, PartEnd, Partitioning, SourceFile};
use longshore_records::{Format, Schema};

use crate::attempt::{Context, Halt};
use crate::file_by_file::FileByFile;
use crate::{Attempt, Engine, Entry, Pace, threads};

/// Enough parts that the channels end at nearly the same time.
const PARTS_PER_CHANNEL: u64 = 8;
/// A large run gets more parts, so that none keeps a worker's place for long.
const USUAL_PART_BYTES: u64 = 256 << 20;
const MAX_PARTS: u64 = 2000;
/// What opening and committing one file costs, in bytes that take as long.
const FILE_COST_BYTES: u64 = 64 << 10;

/// An attempt that is ready for its parts to be loaded.
pub struct Division {
    pub spread: Partitioning,
    pub parts: Vec<Vec<SourceFile>>,
}

/// One part of a [`Division`].
pub struct Part {
    pub spread: Partitioning,
    pub files: Vec<SourceFile>,
    pub pace: Arc<dyn Pace>,
}

pub struct PartReport {
    pub end: PartEnd,
    pub failures: Vec<FileFailure>,
}

impl PartReport {
    /// For a part that ended with no file at fault. Its first file stands for it.
    pub fn halted(files: &[SourceFile], outcome: Outcome) -> Self {
        let failures = files.first().map(|file| FileFailure::new(file.clone(), outcome));
        Self { end: PartEnd::Stop, failures: failures.into_iter().collect() }
    }
}

impl Engine {
    /// As [`Self::attempt`], but files that could go over several channels, each with its own commit, are divided
    /// and not loaded. The error is the outcome of an attempt that ended here.
    pub async fn divide(&self, attempt: Attempt) -> Result<Division, Outcome> {
        let engine = self.clone();
        match threads::run(async move { Context::new(engine, attempt)?.run(true).await }).await? {
            Ran::Divided(division) => Ok(division),
            Ran::Ended(outcome) => Err(outcome),
        }
    }

    /// The attempt's progress counts this part alone.
    pub async fn load_part(&self, attempt: Attempt, part: Part) -> Result<PartReport, Outcome> {
        let engine = self.clone();
        Ok(threads::run(async move { Context::of_part(engine, attempt)?.load_part(part).await }).await?)
    }

    /// Ends an attempt whose parts have ended, with these failures. Its progress must hold their counts.
    pub async fn gather(&self, attempt: Attempt, failures: Vec<FileFailure>) -> Outcome {
        let engine = self.clone();
        let gathering = async move {
            let context = Context::new(engine, attempt)?;
            let halts =
                failures.into_iter().map(FileFailure::into_parts).map(|(file, outcome)| (file, halt_of(outcome)));
            context.end_file_by_file(halts.collect()).await?;
            Ok::<_, Halt>(context.success())
        };
        threads::run(gathering).await.unwrap_or_else(Outcome::from)
    }
}

/// How far an attempt got in this process.
pub(crate) enum Ran {
    Ended(Outcome),
    Divided(Division),
}

impl Context {
    pub(crate) fn division(
        &self,
        files: Vec<SourceFile>,
        schema: &Schema,
        header: Option<Vec<String>>,
        channels: usize,
    ) -> Division {
        let parts = divide(files, channels as u64);
        let channels = channels.min(parts.len()) as u32;
        tracing::info!("spreading the files over the workers in {} parts, {channels} at a time", parts.len());
        let columns = schema.fields.iter().map(|field| field.name.clone()).collect();
        let deadline = self.time_left().map(|left| Utc::now() + left);
        Division { spread: Partitioning { channels, columns, are_named: schema.named, header, deadline }, parts }
    }

    async fn load_part(self: Arc<Self>, Part { spread, files, pace }: Part) -> Result<PartReport, Halt> {
        if let Some(deadline) = spread.deadline {
            self.allow_time((deadline - Utc::now()).to_std().unwrap_or_default());
        }
        let (work, mut halts) = self.unless_stopped(self.review_part(files)).await?;
        let files = work.files.clone();
        let format = Format::new(&self.job.reader, &self.attempt.run_id)?;
        let mut format = format.or_columns(&spread.columns, spread.are_named);
        spread.header.iter().for_each(|header| format.remember_header(header));
        let feed = self.feed()?.shared(&pace, spread.channels);
        let opened = match self
            .unless_stopped(async { Ok::<_, Halt>(self.open(feed, format, &files, 1).await) })
            .await?
        {
            Ok(opened) => opened,
            Err(error) if error.code.is_retryable() => {
                tracing::info!("a part of the files could not be opened: {}", error.message);
                return Ok(PartReport { end: PartEnd::Unopened, ..PartReport::halted(&files, Outcome::Failed(error)) });
            }
            Err(error) => return Err(error.into()),
        };
        halts.extend(self.land_file_by_file(Arc::new(work), opened.channel, opened.destination, 1).await?);
        let end = if halts.iter().all(|(_, halt)| halt.lets_others_load()) { PartEnd::GoOn } else { PartEnd::Stop };
        let failures = halts.into_iter().map(|(file, halt)| FileFailure::new(file, halt.into()));
        Ok(PartReport { end, failures: failures.collect() })
    }

    /// Only the names of a part's files cross to its worker, so what the ledger says of them is asked again.
    async fn review_part(&self, files: Vec<SourceFile>) -> Result<(FileByFile, Vec<(SourceFile, Halt)>), Halt> {
        if let Some(watch) = self.attempt.journal.watch().await?.filter(|_| self.job.reader.watches_fresh_files()) {
            self.watch_load(&watch);
        }
        let mut ledger = self.ledger().await?.clone();
        ledger.rules.only_new &= self.job.reader.only_new != OnlyNew::Set;
        let mut candidates: Vec<_> = files.into_iter().map(|file| ledger.candidate(file)).collect();
        ledger.look_up(&mut candidates).await?;
        let review = self.review(&ledger, candidates, None, false).await?;
        self.record(Entry::Files(review.run_files())).await?;
        self.record_refusals(&ledger, &review).await?;
        self.skip(&ledger, &review, &self.remote).await?;
        Ok(FileByFile::of(self, &Arc::new(ledger), review))
    }
}

fn halt_of(outcome: Outcome) -> Halt {
    match outcome {
        Outcome::Failed(error) => Halt::Failed(error),
        Outcome::InDoubt(error) => Halt::InDoubt(error),
        Outcome::Unstable(wait) => Halt::Unstable(wait),
        _ => Halt::Interrupted,
    }
}

/// Cuts the list, in its order, into parts that take about as long as each other.
fn divide(files: Vec<SourceFile>, channels: u64) -> Vec<Vec<SourceFile>> {
    let cost = |file: &SourceFile| file.size.saturating_add(FILE_COST_BYTES);
    let total = files.iter().map(cost).fold(0, u64::saturating_add);
    let wanted = (channels * PARTS_PER_CHANNEL).max(total / USUAL_PART_BYTES).min(MAX_PARTS);
    let (share, mut filled) = (total.div_ceil(wanted), 0);
    let mut parts: Vec<Vec<SourceFile>> = Vec::new();
    for file in files {
        let cost = cost(&file);
        match parts.last_mut() {
            Some(part) if cost.saturating_add(filled) <= share => {
                filled += cost;
                part.push(file);
            }
            _ => {
                filled = cost;
                parts.push(vec![file]);
            }
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(sizes: impl IntoIterator<Item = u64>) -> Vec<SourceFile> {
        let file =
            |(number, size)| SourceFile { path: format!("/{number:06}"), size, modified: None, base: "/".into() };
        sizes.into_iter().enumerate().map(file).collect()
    }

    #[test]
    fn every_file_is_in_one_part_and_a_large_one_is_alone() {
        let listed = files((0..1000).map(|number| if number == 500 { 1 << 30 } else { 1000 }));
        let parts = divide(listed.clone(), 4);
        assert_eq!(parts.concat(), listed);
        assert!(parts.contains(&vec![listed[500].clone()]));
    }

    #[test]
    fn the_number_of_parts_is_bounded() {
        assert_eq!(divide(files([0, 0, 0]), 4).len(), 3);
        assert_eq!(divide(files([10; 320]), 4).len(), 32);
        assert!(divide(files(std::iter::repeat_n(1 << 30, 100_001)), 32).len() as u64 <= 2 * MAX_PARTS);
    }
}
