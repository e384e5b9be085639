//! Workers in this process, on a real Temporal. The package `longshore` tests them as processes that fail.

#[path = "../../../runner/tests/it/executor_suite.rs"]
mod executor_suite;
mod fleet;
mod groups;
#[path = "../../../runner/tests/it/inspector_suite.rs"]
mod inspector_suite;
mod link;
mod partitions;
#[allow(unused_imports, unused_macros)]
#[path = "../../../store/tests/it/state.rs"]
mod state;

use std::sync::Arc;

use longshore_runner::Executor;

/// Makes a test of each `async fn name(state: State)`.
macro_rules! on_postgres {
    ($($test:ident),* $(,)?) => {
        mod postgres {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::state::State::on(Some(longshore_testkit::Database::postgres())).await).await;
            }
        )*}
    };
}
pub(crate) use on_postgres;

async fn with_one_worker(state: &state::State) -> Arc<dyn Executor> {
    let fleet = fleet::Fleet::new(state).await;
    fleet.add_worker(state, "default", 4).await;
    fleet.executor
}

mod executor {
    crate::executor_suite::executor_suite!(crate::with_one_worker, crate::on_postgres);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_inspector_passes_its_suite() {
    let state = state::State::on(Some(longshore_testkit::Database::postgres())).await;
    let executor = with_one_worker(&state).await;
    let inspector = executor.inspector();
    let inbox = state.store.source("inbox").await.unwrap().source;
    longshore_testkit::eventually_async("the worker polls", async || inspector.test(&inbox).await.ok()).await;
    inspector_suite::run(&state, &*inspector).await;
    assert_eq!(state.column("SELECT id FROM inspections"), [""; 0]);
}
