//! One `commit: "file"` attempt in three steps, which different machines may take.
//!
//! The first plans, prepares the target and divides the files. Each part is then one channel, so the number of parts
//! at work is the number of channels open. The last step ends the attempt as [`crate::file_by_file`] does.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use futures_util::future::BoxFuture;
use longshore_model::{FileFailure, OnlyNew, Outcome, PartEnd, Partitioning, SourceFile};

use crate::attempt::{self, Ran};
use crate::context::{Context, Halt};
use crate::file_by_file::{self, Failure, FileByFile};
use crate::ledger::Reviewer;
use crate::pipeline::Pipeline;
use crate::{Attempt, Engine, Entry, LearntColumns, Pace, threads};

/// Enough parts that the channels end at nearly the same time.
const PARTS_PER_CHANNEL: u64 = 8;
/// A large run gets more parts, so that none keeps a worker's slot for long.
const USUAL_PART_BYTES: u64 = 256 << 20;
const MAX_PARTS: u64 = 2000;
/// What opening and committing one file costs, in bytes that take as long.
const FILE_COST_BYTES: u64 = 64 << 10;

/// An attempt that is ready for its parts to be loaded.
pub struct Division {
    pub partitioning: Partitioning,
    pub parts: Vec<Vec<SourceFile>>,
}

/// One part of a [`Division`].
pub struct Part {
    pub partitioning: Partitioning,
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
    pub fn divide(&self, attempt: Attempt) -> BoxFuture<'_, Result<Division, Outcome>> {
        Box::pin(async move {
            let engine = self.clone();
            match threads::run(async move { attempt::run(Context::new(engine, attempt)?, true).await }).await? {
                Ran::Divided(division) => Ok(division),
                Ran::Ended(outcome) => Err(outcome),
            }
        })
    }

    /// The attempt's progress counts this part alone.
    pub fn load_part(&self, attempt: Attempt, part: Part) -> BoxFuture<'_, Result<PartReport, Outcome>> {
        Box::pin(async move {
            let engine = self.clone();
            Ok(threads::run(async move { load_part(Context::of_part(engine, attempt)?, part).await }).await?)
        })
    }

    /// Ends an attempt whose parts have ended, with these failures. Its progress must hold their counts.
    pub fn gather(&self, attempt: Attempt, failures: Vec<FileFailure>) -> BoxFuture<'_, Outcome> {
        Box::pin(async move {
            let engine = self.clone();
            let gathering = async move {
                let context = Context::new(engine, attempt)?;
                let halts =
                    failures.into_iter().map(FileFailure::into_parts).map(|(file, outcome)| (file, halt_of(outcome)));
                file_by_file::end(&context, halts.collect()).await?;
                Ok::<_, Halt>(context.success())
            };
            threads::run(gathering).await.unwrap_or_else(Outcome::from)
        })
    }
}

impl Division {
    pub(crate) fn new(
        files: Vec<SourceFile>,
        columns: LearntColumns,
        channels: usize,
        time_left: Option<Duration>,
    ) -> Self {
        let parts = divide(files, channels as u64);
        let channels = channels.min(parts.len()) as u32;
        tracing::info!("spreading the files over the workers in {} parts, {channels} at a time", parts.len());
        let partitioning = Partitioning {
            channels,
            columns: columns.schema.fields.iter().map(|field| field.name.clone()).collect(),
            are_named: columns.schema.named,
            header: columns.first_header,
            deadline: time_left.map(|left| Utc::now() + left),
        };
        Self { partitioning, parts }
    }
}

async fn load_part(context: Arc<Context>, part: Part) -> Result<PartReport, Halt> {
    if let Some(deadline) = part.partitioning.deadline {
        context.allow_time((deadline - Utc::now()).to_std().unwrap_or_default());
    }
    let (work, mut halts) = context.unless_stopped(review_part(&context, &part.files)).await?;
    let opening = async { Ok::<_, Halt>(Pipeline::open(&context, &work.files, Some(&part)).await) };
    let pipeline = match context.unless_stopped(opening).await? {
        Ok(pipeline) => pipeline,
        Err(error) if error.code.is_retryable() => {
            tracing::info!("a part of the files could not be opened: {}", error.message);
            return Ok(PartReport {
                end: PartEnd::Unopened,
                ..PartReport::halted(&work.files, Outcome::Failed(error))
            });
        }
        Err(error) => return Err(error.into()),
    };
    halts.extend(work.land(pipeline).await?);
    let end = if halts.iter().all(|(_, halt)| halt.lets_others_load()) { PartEnd::GoOn } else { PartEnd::Stop };
    let failures = halts.into_iter().map(|(file, halt)| FileFailure::new(file, halt.into()));
    Ok(PartReport { end, failures: failures.collect() })
}

/// Only the names of a part's files cross to its worker, so what the ledger says of them is asked again.
async fn review_part(context: &Arc<Context>, files: &[SourceFile]) -> Result<(FileByFile, Vec<Failure>), Halt> {
    if let Some(watch) = context.attempt.journal.watch().await?.filter(|_| context.job.reader.watches_fresh_files()) {
        context.watched.during_load(&watch);
    }
    let mut ledger = context.ledger().await?.clone();
    ledger.rules.only_new &= context.job.reader.only_new != OnlyNew::Set;
    let mut candidates: Vec<_> = files.iter().map(|file| ledger.candidate(file.clone())).collect();
    ledger.look_up(&mut candidates).await?;
    let reviewer = Reviewer { context, ledger: &ledger };
    let review = reviewer.review(candidates, None, false).await?;
    context.record(Entry::Files(review.run_files())).await?;
    reviewer.record_refusals(&review).await?;
    reviewer.skip(&review, &*context.source).await?;
    Ok(FileByFile::of(context, &Arc::new(ledger), review))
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
    let share = total.div_ceil(wanted);
    let mut filled = 0;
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
