//! The engine's own threads, one for each core.
//!
//! Parsing and converting keep a thread busy for a millisecond at a time, which must not delay the API. Transfers
//! share these threads, so that a block is mostly converted on the core that just read it.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use longshore_model::{Error, ErrorCode};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinError;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;
use tracing::instrument::WithSubscriber;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    // Tasks here are long, so sockets and timers are looked at after every few, not every 61.
    Builder::new_multi_thread().thread_name("engine").event_interval(4).enable_all().build()
});

/// Runs `work` on the engine's threads. A panic in it becomes an error of the one run that met it.
///
/// A future is compiled in the crate that polls it, so this and the engine's entry points return theirs boxed.
pub fn run<T, E>(work: impl Future<Output = Result<T, E>> + Send + 'static) -> BoxFuture<'static, Result<T, E>>
where
    T: Send + 'static,
    E: From<Error> + Send + 'static,
{
    Box::pin(async move {
        let no_threads = |error| ErrorCode::Internal.because(format!("can't start threads: {error}"));
        let runtime = RUNTIME.as_ref().map_err(no_threads)?;
        AbortOnDropHandle::new(runtime.spawn(logged(work))).await.map_err(lost)?
    })
}

/// Keeps `work`'s log lines with the run that started it.
pub fn logged<F: Future>(work: F) -> impl Future<Output = F::Output> {
    work.in_current_span().with_current_subscriber()
}

pub fn lost(error: JoinError) -> Error {
    ErrorCode::Internal.because(format!("a part of the engine stopped unexpectedly: {error}"))
}

pub(crate) fn cores() -> usize {
    tokio::runtime::Handle::current().metrics().num_workers()
}
