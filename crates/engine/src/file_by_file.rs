//! `commit: "file"`: each file lands or fails by itself, and the run fails at the end if any did.

use std::collections::HashMap;
use std::sync::Arc;

use longshore_model::{Error, ErrorCode, SourceFile, TableWriteMode, Writer};
use longshore_remote::Remote;
use longshore_targets::Destination;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::Entry;
use crate::arrival::left_changing;
use crate::attempt::{Context, Halt};
use crate::block_queue::{BlockQueue, queue_bytes};
use crate::channels::Channel;
use crate::file_reader::FileReader;
use crate::ledger::{Admitted, FileLedger, Review};
use crate::load::MAX_ROUNDS;
use crate::record_counts::too_few;
use crate::unit::Unit;

/// The files that are to land one by one.
pub(crate) struct FileByFile {
    pub files: Vec<SourceFile>,
    admitted: HashMap<String, Admitted>,
    ledger: Arc<FileLedger>,
    /// A file that landed after a later one would undo it, so none lands until those before it have.
    keeps_order: bool,
}

impl FileByFile {
    /// With the files that have failed already.
    pub fn of(context: &Context, ledger: &Arc<FileLedger>, mut review: Review) -> (Self, Vec<(SourceFile, Halt)>) {
        let writer = &context.job.writer;
        let keeps_order = matches!(writer, Writer::Table(table) if table.write_mode == TableWriteMode::Upsert);
        if let Some((refused, _)) = review.refused.first().filter(|_| keeps_order) {
            review.admitted.retain(|admitted| admitted.candidate.file.path < refused.path);
        }
        let files = review.admitted_files();
        let admitted = review.admitted.into_iter().map(|it| (it.candidate.file.path.clone(), it)).collect();
        let failures = review.refused.into_iter().map(|(file, error)| (file, Halt::Failed(error))).collect();
        (Self { files, admitted, ledger: ledger.clone(), keeps_order }, failures)
    }
}

impl Context {
    /// Returns the files that did not land.
    pub(crate) async fn land_file_by_file(
        self: &Arc<Self>,
        files: Arc<FileByFile>,
        first: Channel,
        destination: Arc<dyn Destination>,
        max_channels: usize,
    ) -> Result<Vec<(SourceFile, Halt)>, Halt> {
        let capabilities = destination.capabilities();
        let bytes_each = first.queue.at_most(capabilities.held_bytes + queue_bytes()) + first.queue.working_set();
        let (context, (failed, mut failures)) = (self.clone(), unbounded_channel());
        let work =
            move |channel| context.clone().land_each_file(files.clone(), channel, destination.clone(), failed.clone());
        first.widen(max_channels, &self.engine.budget, bytes_each, work).await?;
        Ok(std::iter::from_fn(|| failures.try_recv().ok()).collect())
    }

    /// One channel. It never stops the others in mid-file, since they may be committing.
    async fn land_each_file(
        self: Arc<Self>,
        files: Arc<FileByFile>,
        mut channel: Channel,
        destination: Arc<dyn Destination>,
        failed: UnboundedSender<(SourceFile, Halt)>,
    ) -> Result<(), Halt> {
        while let Some(reader) = channel.next_file() {
            let file = reader.file.clone();
            let Err(halt) = self.land_file(&files, reader, &mut channel, &destination).await else { continue };
            let others_may_load = halt.lets_others_load() && !files.keeps_order;
            failed.send((file, halt)).ok();
            if !others_may_load {
                channel.queue.close();
                break;
            }
        }
        Ok(())
    }

    async fn land_file(
        &self,
        files: &FileByFile,
        mut reader: FileReader,
        channel: &mut Channel,
        destination: &Arc<dyn Destination>,
    ) -> Result<(), Halt> {
        let ledger = &*files.ledger;
        let remote = &channel.remote().clone();
        let listed = [reader.file.clone()];
        let mut admitted = files.admitted[&reader.file.path].clone();
        for _ in 0..MAX_ROUNDS {
            let name = reader.file.path.clone();
            let unit = Unit { name, files: std::slice::from_ref(&admitted), declared_records: None, ledger, remote };
            let listed = &listed;
            let read = move |blocks: BlockQueue| async move {
                blocks.send_file(reader).await?;
                drop(blocks);
                self.confirm_arrived(listed, remote).await
            };
            match self.land(unit, destination, read).await {
                Ok(mut commit) => return self.finish(&mut commit, remote).await,
                Err(Halt::Again) => {}
                Err(halt) => return Err(halt),
            }
            match self.unless_stopped(self.review_again(ledger, admitted, remote)).await? {
                Some(again) => admitted = again,
                None => return Ok(()),
            }
            reader = channel.reopen(&listed[0]);
        }
        Err(Halt::Again)
    }

    /// None if the file is not to be loaded after all.
    async fn review_again(
        &self,
        ledger: &FileLedger,
        file: Admitted,
        remote: &Remote,
    ) -> Result<Option<Admitted>, Halt> {
        let changing = self.left_changing().remove(&file.candidate.file.path);
        if let Some(changing) = changing {
            self.record(Entry::Files(vec![left_changing(&changing)])).await?;
            return Ok(None);
        }
        let mut candidates = vec![file.candidate];
        ledger.look_up(&mut candidates).await?;
        let mut review = self.review(ledger, candidates, Some(remote), true).await?;
        self.record(Entry::Files(review.run_files())).await?;
        self.record_refusals(ledger, &review).await?;
        self.skip(ledger, &review, remote).await?;
        review.refused.pop().map_or(Ok(review.admitted.pop()), |(_, error)| Err(error.into()))
    }

    pub(crate) async fn end_file_by_file(&self, mut failures: Vec<(SourceFile, Halt)>) -> Result<(), Halt> {
        failures.sort_by_key(|(file, halt)| (urgency(halt), file.path.clone()));
        let mut error = match failures.first() {
            None => return Ok(too_few(&self.job, self.attempt.progress.counts().records_written)?),
            Some((_, Halt::Failed(error))) => error.clone(),
            Some((_, halt)) => return Err(halt.clone()),
        };
        // While the run may be tried again its bad files stay, or the next attempt would succeed without them.
        if !error.code.is_retryable() {
            let bad = failures.iter().filter(|(_, halt)| matches!(halt, Halt::Failed(error) if is_of_content(error)));
            self.unless_stopped(self.set_aside(&bad.map(|(file, _)| file.clone()).collect::<Vec<_>>())).await?;
        }
        if failures.len() > 1 {
            error.message += &format!(" ({} files failed in all; the run's files say why)", failures.len());
        }
        Err(error.into())
    }
}

impl Halt {
    pub(crate) fn lets_others_load(&self) -> bool {
        matches!(self, Self::Unstable(_)) || matches!(self, Self::Failed(error) if is_of_one_file(error))
    }
}

fn is_of_content(error: &Error) -> bool {
    use ErrorCode::{AlreadyLoaded, BadFile, DirtyLimit, DuplicateFile, FileRevised, Reconcile};
    matches!(error.code, BadFile | DirtyLimit | Reconcile | AlreadyLoaded | FileRevised | DuplicateFile)
}

/// Whether the other files may well load.
pub(crate) fn is_of_one_file(error: &Error) -> bool {
    let is_unreadable = matches!(error.code, ErrorCode::FileMissing | ErrorCode::FileChanged | ErrorCode::Permission);
    is_of_content(error) || (is_unreadable && error.data_source.is_none())
}

/// Which of several failures speaks for the run, lowest first: doubt must be settled before anything else, and a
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
