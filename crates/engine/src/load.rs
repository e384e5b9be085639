//! Loading a plan's files: all in one unit, or each in its own.

use std::sync::Arc;

use longshore_model::{CommitScope, Error, SourceFile, Writer};
use longshore_records::{Format, Schema};
use longshore_targets::Destination;

use crate::attempt::{Context, Halt};
use crate::budget::Reservation;
use crate::channels::{Channel, FileQueue};
use crate::conveyor::{Conveyor, conveyor_bytes};
use crate::file_reader::Feed;
use crate::nowhere::Nowhere;
use crate::plan::Plan;
use crate::spread::Division;
use crate::unit::Unit;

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
    pub(crate) async fn load(self: &Arc<Self>, plan: Plan, may_divide: bool) -> Result<Option<Division>, Halt> {
        if plan.files.is_empty() {
            return Ok(None);
        }
        self.unless_stopped(self.end_stale_sessions()).await?;
        let (reader, limits, progress) = (&self.job.reader, &self.job.limits, &self.attempt.progress);
        let (feed, landed) = (Feed::new(&self.engine, reader, limits, progress.clone())?, progress.counts());
        let opening =
            self.open(feed, Format::new(reader, &self.attempt.run_id)?, &plan.files, limits.channels as usize);
        let Opened { _memory, channel, destination } = self.unless_stopped(opening).await?;
        let (capabilities, queue) = (destination.capabilities(), channel.queue.clone());
        let most = if capabilities.in_file_order { 1 } else { limits.channels as usize };
        if self.job.writer.commit() == CommitScope::File {
            let most = most.min(capabilities.most_loads).min(plan.files.len());
            if let Some(schema) = channel.format.schema().filter(|_| may_divide && most > 1).cloned() {
                // What was read to learn the columns is read again by its part.
                drop(channel);
                progress.set(landed);
                return Ok(Some(self.division(plan.files, &schema, most)));
            }
            let failures = self.land_file_by_file(channel, destination, most).await?;
            return self.end_file_by_file(failures).await.map(|()| None);
        }
        let read = |conveyor: Conveyor| {
            let work = move |channel| carry_all(channel, conveyor.clone());
            channel.widen(most, &self.engine.budget, queue.working_set(), work)
        };
        let unit = Unit { name: String::new(), files: plan.files, declared_records: plan.declared_records };
        let mut commit = self.land(unit, &destination, read).await?;
        self.finish(&mut commit, &self.remote).await.map(|()| None)
    }

    pub(crate) async fn open(
        &self,
        feed: Feed,
        format: Format,
        files: &[SourceFile],
        channels: usize,
    ) -> Result<Opened, Error> {
        let queue = FileQueue::new(feed, self.remote.clone(), files.to_vec(), channels);
        let memory = self.engine.budget.reserve(FIRST_LOAD_BYTES + conveyor_bytes() + queue.working_set()).await;
        let mut channel = queue.open_channel(format).await?;
        channel.learn_format(self.job.writer.commit()).await?;
        Ok(Opened { destination: self.prepare(&channel.format).await?, channel, _memory: memory })
    }

    async fn prepare(&self, format: &Format) -> Result<Arc<dyn Destination>, Error> {
        let no_columns = Schema { fields: Vec::new(), named: false };
        let may_erase = self.job.writer.erases() && self.job.min_records() == 0;
        let schema = match (format.schema(), &self.job.writer) {
            (Some(schema), _) => schema,
            (None, Writer::Table(_)) if !may_erase => return Ok(Arc::new(Nowhere)),
            (None, _) => &no_columns,
        };
        self.target.prepare(schema).await.map_err(|error| self.of_target(error))
    }
}

async fn carry_all(mut channel: Channel, conveyor: Conveyor) -> Result<(), Error> {
    while let Some(file) = channel.next_file() {
        conveyor.carry(file).await?;
    }
    Ok(())
}
