mod engine;
mod executor_suite;
mod foreground;
mod inspector_suite;
#[path = "../../../store/tests/it/state.rs"]
mod state;

use std::sync::Arc;

use longshore_model::Trigger;
use longshore_runner::{EngineSettings, Executor, Runner};
use longshore_testkit::data_source;
use serde_json::json;
use tokio_util::sync::CancellationToken;

/// It has its own connections, so it learns of nothing but through the database.
async fn in_process(state: &state::State) -> Arc<dyn Executor> {
    Arc::new(Runner::new(state.reopen().await, EngineSettings::default()))
}

mod executor {
    crate::executor_suite::executor_suite!(crate::in_process, crate::state::on_both_databases);
}

#[tokio::test]
async fn the_inspector_passes_its_suite() {
    let state = state::State::on(None).await;
    inspector_suite::run(&state, &*in_process(&state).await.inspector()).await;
}

#[tokio::test]
async fn the_state_database_is_no_target() {
    let state = state::State::on(None).await;
    let own = json!({"name": "warehouse", "type": "sqlite", "path": state.inbox().join("../longshore.db")});
    state.store.replace_source(&data_source(own)).await.unwrap();
    let id = state.queue(&state.add_job(json!({})).await, Trigger::Manual, 1).await;
    in_process(&state).await.execute(&state.begin_one().await, CancellationToken::new()).await.unwrap();
    assert!(state.run(&id).await.error.unwrap().message.contains("own databases"));
}
