//! Success markers: one for a whole delivery, or one for each file.

use std::time::Duration;

use longshore_model::{ErrorCode, Outcome, Result, SourceFile, SuccessMarker};
use longshore_remote::{FileState, Remote};

/// One check. A server that can't be reached is as a marker that isn't there.
pub(super) async fn missing(remote: &Remote, marker: &SuccessMarker) -> Result<Option<Outcome>> {
    let SuccessMarker { path, timeout_ms, .. } = marker;
    let too_slow = |_| ErrorCode::Timeout.because(format!("checking {path} took over `timeoutMs`, {timeout_ms} ms"));
    let checked = tokio::time::timeout(Duration::from_millis(*timeout_ms), remote.stat_awaited(path)).await;
    match checked.map_err(too_slow).flatten() {
        Ok(Some(stat)) if stat.is_file() => Ok(None),
        Ok(_) => Ok(Some(Outcome::NoMarker(None))),
        Err(error) if error.code.is_retryable() => Ok(Some(Outcome::NoMarker(Some(error)))),
        Err(error) => Err(error),
    }
}

/// Whether each file has its own marker, and had all its bytes when it was listed.
pub(super) async fn of_each(remote: &Remote, marker: &SuccessMarker, files: &[SourceFile]) -> Result<Vec<bool>> {
    let marker_of = |file: &SourceFile| {
        let path = marker.of_file(&file.path).unwrap_or_default();
        SourceFile { path, size: 0, modified: None, base: String::new() }
    };
    let markers = remote.states(&files.iter().map(marker_of).collect::<Vec<_>>()).await?;
    // The marker may have come after a listing that showed only a part of its file.
    let states = remote.states(files).await?;
    let is_whole = |(marker, file)| marker != FileState::Missing && file == FileState::Unchanged;
    Ok(markers.into_iter().zip(states).map(is_whole).collect())
}
