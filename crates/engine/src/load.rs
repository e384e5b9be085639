//! Loading a plan's files: all in one unit, or each in its own.

use std::sync::Arc;

use longshore_model::{CommitScope, Error, SourceFile, Writer};
use longshore_records::{Format, Schema};
use longshore_targets::Destination;

use crate::arrival::left_changing;
use crate::attempt::{Context, Halt};
use crate::block_queue::{BlockQueue, queue_bytes};
use crate::budget::Reservation;
use crate::channels::{Channel, FileQueue};
use crate::crash::crash_point;
use crate::empty_destination::EmptyDestination;
use crate::file_by_file::{FileByFile, is_of_one_file};
use crate::file_reader::Feed;
use crate::ledger::{FileLedger, Review};
use crate::plan::Plan;
use crate::spread::Division;
use crate::unit::Unit;
use crate::{Entry, reconcile};

/// How often a load is undone and its files reviewed again. Twice is enough unless other runs keep getting there first.
pub(crate) const MAX_ROUNDS: usize = 10;
/// Reserved for a run's first load before the target can say what it holds.
const FIRST_LOAD_BYTES: usize = 16 << 20;

/// The first channel, and the target that is ready for it.
pub(crate) struct Opened {
    pub channel: Channel,
    pub destination: Arc<dyn Destination>,
    _memory: Reservation,
}

impl Context {
    /// With `may_divide`, files that would go over several channels with a commit each are returned and not loaded.
    pub(crate) async fn load(self: &Arc<Self>, mut plan: Plan, may_divide: bool) -> Result<Option<Division>, Halt> {
        let Some(ledger) = plan.ledger.clone() else {
            return self.begin_reading(&plan, &Review::default()).await.map(|()| None).map_err(Halt::from);
        };
        let counts = self.attempt.progress.counts();
        for _ in 0..MAX_ROUNDS {
            match self.review_and_load(&plan, &ledger, may_divide).await {
                Err(Halt::Again) => self.attempt.progress.set(counts),
                ended => return ended,
            }
            let changing = std::mem::take(&mut *self.left_changing());
            plan.candidates.retain(|candidate| !changing.contains_key(&candidate.file.path));
            plan.left_out.extend(changing.values().map(left_changing));
            self.unless_stopped(ledger.look_up(&mut plan.candidates)).await?;
        }
        Err(Halt::Again)
    }

    async fn review_and_load(
        self: &Arc<Self>,
        plan: &Plan,
        ledger: &Arc<FileLedger>,
        may_divide: bool,
    ) -> Result<Option<Division>, Halt> {
        let is_one_load = self.job.writer.commit() == CommitScope::Run;
        let reviewing = async {
            let review = self.review(ledger, plan.candidates.clone(), None, is_one_load).await?;
            self.unless_arriving(&review.turned_away(), &self.remote, None).await?;
            self.begin_reading(plan, &review).await?;
            self.record_refusals(ledger, &review).await?;
            Ok::<_, Halt>(review)
        };
        let review = self.unless_stopped(reviewing).await?;
        if !is_one_load {
            self.unless_stopped(self.skip(ledger, &review, &self.remote)).await?;
            return self.load_file_by_file(ledger, review, may_divide).await;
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
        self.skip(ledger, &review, &self.remote).await?;
        Ok(None)
    }

    async fn begin_reading(&self, plan: &Plan, review: &Review) -> Result<(), Error> {
        let bytes: u64 = review.admitted.iter().map(|admitted| admitted.candidate.file.size).sum();
        let bytes_total = bytes + self.attempt.progress.counts().bytes_read;
        let files = [review.run_files(), plan.left_out.clone()].concat();
        self.record(Entry::Reading { files, bytes_total }).await?;
        crash_point("listed");
        let paths = self.job.reader.path.join(", ");
        tracing::info!("found {} files to load, with {bytes} bytes, at {paths}", review.admitted.len());
        for warning in &plan.warnings {
            self.warn(warning.clone()).await?;
        }
        Ok(())
    }

    async fn load_whole(&self, ledger: &FileLedger, review: &Review) -> Result<(), Halt> {
        let files = review.admitted_files();
        let declared_records =
            self.unless_stopped(reconcile::declared_by_markers(&self.remote, &self.job.reader, &files));
        let declared_records = declared_records.await?;
        let (feed, format) = (self.feed()?, Format::new(&self.job.reader, &self.attempt.run_id)?);
        let check_totals = feed.reconciler.clone().marker_check(&self.remote, &self.job.reader, &format, &files);
        let check_totals = self.unless_stopped(check_totals).await?;
        let Opened { _memory, channel, destination } = self.open_first(feed, &files).await?;
        let most = if destination.capabilities().in_file_order { 1 } else { self.job.limits.channels as usize };
        let bytes_each = channel.queue.working_set();
        // The first channel's connection is kept, since none may be waited for while the target is locked.
        let watching = self.has_fresh(files.iter()).then(|| channel.remote().clone());
        let files = &files;
        let read = |blocks: BlockQueue| async move {
            let work = move |channel| send_all(channel, blocks.clone());
            channel.widen(most, &self.engine.budget, bytes_each, work).await?;
            if let Some(remote) = watching {
                self.confirm_arrived(files, &remote).await?;
            }
            check_totals()
        };
        let unit =
            Unit { name: String::new(), files: &review.admitted, declared_records, ledger, remote: &self.remote };
        let mut commit = self.land(unit, &destination, read).await?;
        self.finish(&mut commit, &self.remote).await
    }

    async fn load_file_by_file(
        self: &Arc<Self>,
        ledger: &Arc<FileLedger>,
        review: Review,
        may_divide: bool,
    ) -> Result<Option<Division>, Halt> {
        let refused: Vec<_> = review.refused.iter().map(|(file, _)| file.clone()).collect();
        let (work, mut failures) = FileByFile::of(self, ledger, review);
        if work.files.is_empty() && failures.is_empty() {
            return Ok(None);
        }
        if !work.files.is_empty() {
            let landed = self.attempt.progress.counts();
            let Opened { _memory, channel, destination } = self.open_first(self.feed()?, &work.files).await?;
            let capabilities = destination.capabilities();
            let most = if capabilities.in_file_order { 1 } else { self.job.limits.channels as usize };
            let most = most.min(capabilities.max_loads).min(work.files.len());
            // Only the target's own ledger keeps two workers from loading a file and its copy.
            let may_divide = may_divide && most > 1 && ledger.is_in_target();
            if let Some(schema) = channel.format.schema().filter(|_| may_divide).cloned() {
                let header = channel.format.first_header().map(<[String]>::to_vec);
                // What was read to learn the columns is read again by its part.
                drop(channel);
                self.attempt.progress.set(landed);
                let mut files = [work.files, refused].concat();
                files.sort_by(|a, b| a.path.cmp(&b.path));
                return Ok(Some(self.division(files, &schema, header, most)));
            }
            failures.extend(self.land_file_by_file(Arc::new(work), channel, destination, most).await?);
        }
        self.end_file_by_file(failures).await.map(|()| None)
    }

    pub(crate) fn feed(&self) -> Result<Feed, Error> {
        let feed = Feed::new(&self.engine, &self.job.reader, &self.job.limits, self.attempt.progress.clone())?;
        Ok(feed.noting(self.fingerprints.clone()))
    }

    async fn open_first(&self, feed: Feed, files: &[SourceFile]) -> Result<Opened, Halt> {
        let format = Format::new(&self.job.reader, &self.attempt.run_id)?;
        let opening = async {
            match self.open(feed, format, files, self.job.limits.channels as usize).await {
                Err(error) if is_of_one_file(&error) => {
                    self.unless_arriving(files, &self.remote, Some(&error)).await?;
                    Err(Halt::Failed(error))
                }
                opened => Ok(opened?),
            }
        };
        self.unless_stopped(opening).await
    }

    pub(crate) async fn open(
        &self,
        feed: Feed,
        format: Format,
        files: &[SourceFile],
        channels: usize,
    ) -> Result<Opened, Error> {
        let queue = FileQueue::new(feed, self.remote.clone(), files.to_vec(), channels);
        let memory = self.engine.budget.reserve(FIRST_LOAD_BYTES + queue_bytes() + queue.working_set()).await;
        let mut channel = queue.open_channel(format).await?;
        let table = self.target.columns().await.map_err(|error| self.of_target(error))?;
        channel.format = channel.format.into_table(table);
        channel.learn_format(self.job.writer.commit()).await?;
        Ok(Opened { destination: self.prepare(&channel.format).await?, channel, _memory: memory })
    }

    async fn prepare(&self, format: &Format) -> Result<Arc<dyn Destination>, Error> {
        let no_columns = Schema { fields: Vec::new(), named: false };
        let may_erase = self.job.writer.erases() && self.job.min_records() == 0;
        let schema = match (format.schema(), &self.job.writer) {
            (Some(schema), _) => schema,
            (None, Writer::Table(_)) if !may_erase => return Ok(Arc::new(EmptyDestination)),
            (None, _) => &no_columns,
        };
        self.target.prepare(schema).await.map_err(|error| self.of_target(error))
    }
}

async fn send_all(mut channel: Channel, blocks: BlockQueue) -> Result<(), Error> {
    while let Some(file) = channel.next_file() {
        blocks.send_file(file).await?;
    }
    Ok(())
}
