//! `commit: "file"`: each file lands or fails by itself, and the run fails at the end if any did.

use std::collections::HashMap;
use std::sync::Arc;

use longshore_model::{ErrorCode, SourceFile, TableWriteMode, Writer};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::arrival::{Arrival, left_changing};
use crate::block_queue::{BlockQueue, queue_bytes};
use crate::channels::Channels;
use crate::commit::CommitProtocol;
use crate::context::{Context, Halt};
use crate::disposal::set_aside;
use crate::ledger::{Admitted, FileLedger, MAX_ROUNDS, Review, Reviewer};
use crate::pipeline::Pipeline;
use crate::record_counts::too_few_in_all;
use crate::source::is_of_content;
use crate::unit::Unit;
use crate::{BlockReader, Channel, Destination, Entry, Feed, Source, is_of_one_file};

/// A file that did not land, and why.
pub(crate) type Failure = (SourceFile, Halt);

/// The files that are to land one by one.
pub(crate) struct FileByFile {
    pub files: Vec<SourceFile>,
    context: Arc<Context>,
    admitted: HashMap<String, Admitted>,
    ledger: Arc<FileLedger>,
    /// A file that landed after a later one would undo it, so none lands until those before it have.
    keeps_order: bool,
    loads: usize,
}

impl FileByFile {
    /// With the files that have failed already.
    pub fn of(context: &Arc<Context>, ledger: &Arc<FileLedger>, mut review: Review) -> (Self, Vec<Failure>) {
        let writer = &context.job.writer;
        let keeps_order = matches!(writer, Writer::Table(table) if table.write_mode == TableWriteMode::Upsert);
        if let Some((refused, _)) = review.refused.first().filter(|_| keeps_order) {
            review.admitted.retain(|admitted| admitted.candidate.file.path < refused.path);
        }
        let files = review.admitted_files();
        let admitted = review.admitted.into_iter().map(|it| (it.candidate.file.path.clone(), it)).collect();
        let failures = review.refused.into_iter().map(|(file, error)| (file, Halt::Failed(error))).collect();
        (Self { files, context: context.clone(), admitted, ledger: ledger.clone(), keeps_order, loads: 1 }, failures)
    }

    pub async fn land(mut self, pipeline: Pipeline) -> Result<Vec<Failure>, Halt> {
        let Pipeline { channels, first, destination, max_channels, _memory, .. } = pipeline;
        self.loads = max_channels.min(destination.capabilities().max_loads).min(self.files.len());
        let load_bytes =
            (destination.capabilities().held_bytes + queue_bytes(self.loads)).min(channels.feed.max_file_bytes());
        let bytes_each = load_bytes + channels.feed.working_set();
        let budget = self.context.engine.budget.clone();
        let files = Arc::new(self);
        let shared = channels.clone();
        let (failed, mut failures) = unbounded_channel();
        let work = move |channel| files.clone().land_each(shared.clone(), channel, destination.clone(), failed.clone());
        channels.run(first, max_channels, &budget, bytes_each, work).await?;
        Ok(std::iter::from_fn(|| failures.try_recv().ok()).collect())
    }

    /// One channel. It never stops the others in mid-file, since they may be committing.
    async fn land_each(
        self: Arc<Self>,
        channels: Channels,
        mut channel: Box<dyn Channel>,
        destination: Arc<dyn Destination>,
        failed: UnboundedSender<Failure>,
    ) -> Result<(), Halt> {
        while let Some(reader) = channel.next_file() {
            let file = reader.file().clone();
            let Err(halt) = self.land_file(reader, &*channels.feed, &mut *channel, &destination).await else {
                continue;
            };
            let others_may_load = halt.lets_others_load() && !self.keeps_order;
            failed.send((file, halt)).ok();
            if !others_may_load {
                channels.close();
                break;
            }
        }
        Ok(())
    }

    async fn land_file(
        &self,
        mut reader: Box<dyn BlockReader>,
        feed: &dyn Feed,
        channel: &mut dyn Channel,
        destination: &Arc<dyn Destination>,
    ) -> Result<(), Halt> {
        let context = &*self.context;
        let protocol = CommitProtocol::of(context);
        let source = channel.source();
        let source = &*source;
        let file = &reader.file().clone();
        let mut admitted = self.admitted[&file.path].clone();
        for _ in 0..MAX_ROUNDS {
            let files = std::slice::from_ref(&admitted);
            let unit = Unit { name: file.path.clone(), files, loads: self.loads, feed, ledger: &self.ledger, source };
            let read = move |blocks: BlockQueue| async move {
                blocks.send_file(reader).await?;
                drop(blocks);
                Arrival::of(context).confirm_arrived(std::slice::from_ref(file), source).await
            };
            match protocol.land(unit, destination, read).await {
                Ok(mut commit) => return protocol.finish(&mut commit, source).await,
                Err(Halt::Again) => {}
                Err(halt) => return Err(halt),
            }
            match context.unless_stopped(self.review_again(admitted, source)).await? {
                Some(again) => admitted = again,
                None => return Ok(()),
            }
            reader = channel.reopen(file);
        }
        Err(Halt::Again)
    }

    /// None if the file is not to be loaded after all.
    async fn review_again(&self, file: Admitted, source: &dyn Source) -> Result<Option<Admitted>, Halt> {
        let context = &*self.context;
        let changing = context.watched.left_changing().remove(&file.candidate.file.path);
        if let Some(changing) = changing {
            context.record(Entry::Files(vec![left_changing(&changing)])).await?;
            return Ok(None);
        }
        let mut candidates = vec![file.candidate];
        self.ledger.look_up(&mut candidates).await?;
        let reviewer = Reviewer { context, ledger: &self.ledger };
        let mut review = reviewer.review(candidates, Some(source), true).await?;
        context.record(Entry::Files(review.run_files())).await?;
        reviewer.record_refusals(&review).await?;
        reviewer.skip(&review, source).await?;
        review.refused.pop().map_or(Ok(review.admitted.pop()), |(_, error)| Err(error.into()))
    }
}

/// Ends the attempt, once every file has landed or failed.
pub(crate) async fn end(context: &Context, mut failures: Vec<Failure>) -> Result<(), Halt> {
    failures.sort_by_key(|(file, halt)| (urgency(halt), file.path.clone()));
    let mut error = match failures.first() {
        None => return Ok(too_few_in_all(context)?),
        Some((_, Halt::Failed(error))) => error.clone(),
        Some((_, halt)) => return Err(halt.clone()),
    };
    // While the run may be tried again its bad files stay, or the next attempt would succeed without them.
    if !error.code.is_retryable() {
        let bad = failures.iter().filter(|(_, halt)| matches!(halt, Halt::Failed(error) if is_of_content(error)));
        context.unless_stopped(set_aside(context, &bad.map(|(file, _)| file.clone()).collect::<Vec<_>>())).await?;
    }
    if failures.len() > 1 {
        error.message += &format!(" ({} files failed in all; the run's files say why)", failures.len());
    }
    Err(error.into())
}

impl Halt {
    pub(crate) fn lets_others_load(&self) -> bool {
        matches!(self, Self::Unstable(_)) || matches!(self, Self::Failed(error) if is_of_one_file(error))
    }
}

/// Which of several failures speaks for the run, lowest first: doubt must be resolved before anything else, and a
/// failure that may pass earns the files that it stopped another attempt.
fn urgency(halt: &Halt) -> u8 {
    match halt {
        Halt::Failed(error) if error.code == ErrorCode::CommitUnknown => 0,
        Halt::InDoubt(_) => 1,
        Halt::Interrupted => 2,
        Halt::Failed(error) if error.code.is_retryable() => 3,
        Halt::Again => 3,
        Halt::Failed(error) if !is_of_content(error) => 4,
        Halt::Unstable(_) => 5,
        Halt::Failed(_) => 6,
    }
}
