//! Taking files away from the source once a run is through with them. A file that stays is only a warning.

use longshore_model::{Result, SourceFile};

use crate::context::Context;
use crate::ledger::FileLedger;
use crate::{Disposal, Source, crash_point};

/// Carries out `afterLoad` on files whose bytes are in the target. The next run that lists one which stays tries again.
pub(crate) async fn after_load(
    context: &Context,
    ledger: &FileLedger,
    files: &[SourceFile],
    source: &dyn Source,
) -> Result<()> {
    if context.job.reader.after_load.is_none() || files.is_empty() {
        return Ok(());
    }
    let gone = take_away(context, source, files, Disposal::AfterLoad).await?;
    ledger.record_removal(gone).await?;
    crash_point("removal-recorded");
    Ok(())
}

/// Carries out `onBadFile`.
pub(crate) async fn set_aside(context: &Context, bad_files: &[SourceFile]) -> Result<()> {
    if bad_files.is_empty() {
        return Ok(());
    }
    take_away(context, &*context.source, bad_files, Disposal::OnBadFile).await.map(drop)
}

async fn take_away(
    context: &Context,
    source: &dyn Source,
    files: &[SourceFile],
    key: Disposal,
) -> Result<Vec<SourceFile>> {
    let removed = context.ask_source(source.take_away(files, key)).await;
    if let Some(warning) = removed.warning {
        context.warn(warning).await?;
    }
    Ok(removed.gone)
}
