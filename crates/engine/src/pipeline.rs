//! Opening both ends of a load: memory first, then the first channel, then the target for that channel's columns.

use std::sync::Arc;

use longshore_model::{Result, SourceFile, Writer};
use longshore_records::Schema;

use crate::block_queue::queue_bytes;
use crate::budget::Reservation;
use crate::channels::Channels;
use crate::context::Context;
use crate::empty_destination::EmptyDestination;
use crate::{Channel, Destination, FeedRequest, LearntColumns, Meters, Part, Purpose};

/// Reserved for a run's first load before the target can say what it holds.
const FIRST_LOAD_BYTES: usize = 16 << 20;

pub(crate) struct Pipeline {
    pub channels: Channels,
    pub first: Box<dyn Channel>,
    pub max_channels: usize,
    pub columns: Option<LearntColumns>,
    pub destination: Arc<dyn Destination>,
    pub _memory: Reservation,
}

impl Pipeline {
    /// A `part` of a run has one channel, and shares the run's columns and rate limits with the other parts.
    pub async fn open(context: &Context, files: &[SourceFile], part: Option<&Part>) -> Result<Self> {
        let mut meters = Meters::new(&context.job.limits, context.attempt.progress.clone());
        let mut max_channels = context.job.limits.channels as usize;
        if let Some(part) = part {
            meters = meters.shared(&part.pace, part.partitioning.channels);
            max_channels = 1;
        }
        let request = FeedRequest {
            purpose: Purpose::Load(context.job.commit_scope()),
            files,
            channels: max_channels,
            meters,
            fingerprints: context.fingerprints.clone(),
            partitioning: part.map(|part| &part.partitioning),
        };
        let channels = Channels::new(&*context.source, request).await?;
        let bytes = FIRST_LOAD_BYTES + queue_bytes(1) + channels.feed.working_set();
        let memory = context.engine.budget.reserve(bytes, context.waits()).await;
        let mut first = channels.open_first().await?;
        let table = context.ask_target(context.target.columns()).await?;
        let columns = first.learn_columns(table).await?;
        let destination = prepare(context, columns.as_ref().map(|columns| &*columns.schema)).await?;
        if destination.capabilities().in_file_order {
            max_channels = 1;
        }
        Ok(Self { channels, first, max_channels, columns, destination, _memory: memory })
    }
}

async fn prepare(context: &Context, schema: Option<&Schema>) -> Result<Arc<dyn Destination>> {
    let job = &context.job;
    let no_columns = Schema::default();
    let may_erase = job.erases() && job.min_records() == 0;
    let schema = match (schema, &job.writer) {
        (Some(schema), _) => schema,
        (None, Writer::Table(_)) if !may_erase => return Ok(Arc::new(EmptyDestination)),
        (None, _) => &no_columns,
    };
    context.ask_target(context.target.prepare(schema)).await
}
