//! Loading a plan's files: all in one unit, or each in its own.

use std::sync::Arc;

use longshore_model::{CommitScope, Error, SourceFile};

use crate::arrival::{Arrival, left_changing};
use crate::block_queue::BlockQueue;
use crate::commit::CommitProtocol;
use crate::context::{Context, Halt};
use crate::file_by_file::{self, FileByFile};
use crate::ledger::{FileLedger, MAX_ROUNDS, Review, Reviewer};
use crate::pipeline::Pipeline;
use crate::plan::Plan;
use crate::unit::Unit;
use crate::{Channel, Division, Entry, crash_point, is_of_one_file};

pub(crate) struct Loader<'a> {
    pub context: &'a Arc<Context>,
    /// Whether files that would go over several channels with a commit each are returned and not loaded.
    pub may_divide: bool,
}

impl Loader<'_> {
    pub async fn load(&self, mut plan: Plan) -> Result<Option<Division>, Halt> {
        let context = self.context;
        let Some(ledger) = plan.ledger.clone() else {
            self.begin_reading(&plan, &Review::default()).await?;
            return Ok(None);
        };
        let counts = context.attempt.progress.counts();
        for _ in 0..MAX_ROUNDS {
            match self.review_and_load(&plan, &ledger).await {
                Err(Halt::Again) => context.attempt.progress.set(counts),
                ended => return ended,
            }
            let changing = std::mem::take(&mut *context.watched.left_changing());
            plan.candidates.retain(|candidate| !changing.contains_key(&candidate.file.path));
            plan.left_out.extend(changing.values().map(left_changing));
            context.unless_stopped(ledger.look_up(&mut plan.candidates)).await?;
        }
        Err(Halt::Again)
    }

    async fn review_and_load(&self, plan: &Plan, ledger: &Arc<FileLedger>) -> Result<Option<Division>, Halt> {
        let context = self.context;
        let reviewer = Reviewer { context, ledger };
        let is_one_load = context.job.commit_scope() == CommitScope::Run;
        let reviewing = async {
            let review = reviewer.review(plan.candidates.clone(), None, is_one_load).await?;
            Arrival::of(context).unless_arriving(&review.turned_away(), &*context.source, None).await?;
            self.begin_reading(plan, &review).await?;
            reviewer.record_refusals(&review).await?;
            Ok::<_, Halt>(review)
        };
        let review = context.unless_stopped(reviewing).await?;
        if !is_one_load {
            context.unless_stopped(reviewer.skip(&review, &*context.source)).await?;
            return self.load_file_by_file(ledger, review).await;
        }
        if let Some((_, error)) = review.refused.first() {
            let mut error = error.clone();
            if review.refused.len() > 1 {
                error.message += &format!(" ({} files were refused in all)", review.refused.len());
            }
            return Err(error.into());
        }
        if !review.admitted.is_empty() {
            self.load_whole(ledger, &review).await?;
        }
        // Only now, since a skipped file may be the copy of one in this load.
        reviewer.skip(&review, &*context.source).await?;
        Ok(None)
    }

    async fn begin_reading(&self, plan: &Plan, review: &Review) -> Result<(), Error> {
        let context = self.context;
        let bytes: u64 = review.admitted.iter().map(|admitted| admitted.candidate.file.size).sum();
        let bytes_total = bytes + context.attempt.progress.counts().bytes_read;
        let files = [review.run_files(), plan.left_out.clone()].concat();
        context.record(Entry::Reading { files, bytes_total }).await?;
        crash_point("listed");
        let paths = context.job.reader.subject();
        match context.job.reader.is_query() {
            true => tracing::info!("reading {paths} on `{}`", context.attempt.source.name),
            false => tracing::info!("found {} files to load, with {bytes} bytes, at {paths}", review.admitted.len()),
        }
        for warning in &plan.warnings {
            context.warn(warning.clone()).await?;
        }
        Ok(())
    }

    async fn load_whole(&self, ledger: &FileLedger, review: &Review) -> Result<(), Halt> {
        let context = self.context;
        let files = &review.admitted_files();
        let Pipeline { channels, first, destination, max_channels, _memory, .. } = self.open(files).await?;
        let channels = &channels;
        // The first channel's connection is kept, since none may be waited for while the target is locked.
        let watching = context.watched.has_any(files).then(|| first.source());
        let read = |blocks: BlockQueue| async move {
            let work = move |channel| send_all(channel, blocks.clone());
            channels.run(first, max_channels, &context.engine.budget, channels.feed.working_set(), work).await?;
            match watching {
                Some(source) => Arrival::of(context).confirm_arrived(files, &*source).await,
                None => Ok(()),
            }
        };
        let source = &*context.source;
        let unit =
            Unit { name: String::new(), loads: 1, files: &review.admitted, feed: &*channels.feed, ledger, source };
        let protocol = CommitProtocol::of(context);
        let mut commit = protocol.land(unit, &destination, read).await?;
        protocol.finish(&mut commit, source).await
    }

    async fn load_file_by_file(&self, ledger: &Arc<FileLedger>, review: Review) -> Result<Option<Division>, Halt> {
        let context = self.context;
        let refused: Vec<_> = review.refused.iter().map(|(file, _)| file.clone()).collect();
        let (work, mut failures) = FileByFile::of(context, ledger, review);
        if work.files.is_empty() && failures.is_empty() {
            return Ok(None);
        }
        if !work.files.is_empty() {
            let landed = context.attempt.progress.counts();
            let mut pipeline = self.open(&work.files).await?;
            let max_loads = pipeline.destination.capabilities().max_loads;
            let channels = pipeline.max_channels.min(max_loads).min(work.files.len());
            // Only the target's own ledger keeps two workers from loading a file and its copy.
            let may_divide = self.may_divide && channels > 1 && ledger.is_in_target();
            if let Some(columns) = pipeline.columns.take_if(|_| may_divide) {
                // What was read to learn the columns is read again by its part.
                drop(pipeline);
                context.attempt.progress.set(landed);
                let mut files = [work.files, refused].concat();
                files.sort_by(|a, b| a.path.cmp(&b.path));
                return Ok(Some(Division::new(files, columns, channels, context.time_left())));
            }
            failures.extend(work.land(Pipeline { max_channels: channels, ..pipeline }).await?);
        }
        file_by_file::end(context, failures).await.map(|()| None)
    }

    async fn open(&self, files: &[SourceFile]) -> Result<Pipeline, Halt> {
        let context = self.context;
        let opening = async {
            match Pipeline::open(context, files, None).await {
                Err(error) if is_of_one_file(&error) => {
                    Arrival::of(context).unless_arriving(files, &*context.source, Some(&error)).await?;
                    Err(Halt::Failed(error))
                }
                opened => Ok(opened?),
            }
        };
        context.unless_stopped(opening).await
    }
}

pub(crate) async fn send_all(mut channel: Box<dyn Channel>, blocks: BlockQueue) -> Result<(), Error> {
    while let Some(file) = channel.next_file() {
        blocks.send_file(file).await?;
    }
    Ok(())
}
