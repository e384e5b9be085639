//! Loading a run's dirty records. Their files have been delivered already, so the ledger neither judges nor enters them.

use longshore_model::{FileState, RunFile};

use crate::Entry;
use crate::block_queue::BlockQueue;
use crate::commit::CommitProtocol;
use crate::context::{Context, Halt};
use crate::load::send_all;
use crate::pipeline::Pipeline;
use crate::unit::Unit;

pub(crate) async fn load(context: &Context) -> Result<(), Halt> {
    let source = &*context.source;
    let protocol = CommitProtocol::of(context);
    if let Some(timeout) = context.job.limits.timeout {
        context.allow_time(timeout.0);
    }
    let opening = async {
        protocol.end_stale_sessions().await?;
        let ledger = context.ledger().await?;
        let listed = source.list().await?.files;
        let files = listed.iter().map(|file| RunFile::of(file, FileState::Listed)).collect();
        context.record(Entry::Reading { files, bytes_total: listed.iter().map(|file| file.size).sum() }).await?;
        Ok::<_, Halt>((ledger, Pipeline::open(context, &listed, None).await?))
    };
    let (ledger, Pipeline { channels, first, destination, _memory, .. }) = context.unless_stopped(opening).await?;
    let unit = Unit { name: String::new(), loads: 1, files: &[], feed: &*channels.feed, ledger, source };
    let mut commit = protocol.land(unit, &destination, |blocks: BlockQueue| send_all(first, blocks)).await?;
    protocol.finish(&mut commit, source).await
}
