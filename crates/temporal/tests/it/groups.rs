//! `workerGroup`, and what a run shows while it waits for a worker.

use longshore_model::{Run, RunState, Trigger};
use longshore_testkit::{FileServer, eventually_async, write_old_file};
use serde_json::{Value, json};

use crate::fleet::Fleet;
use crate::state::{State, job};

crate::on_postgres!(
    a_run_is_queued_until_its_group_has_a_worker,
    a_queued_run_follows_its_job_to_another_group,
    a_run_that_waits_for_a_slot_says_so_and_is_cancelled_at_once,
    a_drain_that_runs_out_hands_the_run_on,
    inspections_go_to_the_group_of_the_job,
);

async fn queue(state: &State, content: &str, keys: Value) -> String {
    write_old_file(state.inbox().join("2025-01-01.csv"), content);
    state.queue(&state.add_job(keys).await, Trigger::Manual, 1).await
}

async fn once_it_says(state: &State, id: &str, words: &str) -> Run {
    let says = |run: &Run| run.reason.as_ref().is_some_and(|reason| reason.contains(words));
    eventually_async(words, async || Some(state.run(id).await).filter(says)).await
}

async fn once_it_reads(state: &State, id: &str) {
    eventually_async("the run reads", async || (state.run(id).await.counts.bytes_read > 0).then_some(())).await;
}

async fn a_run_is_queued_until_its_group_has_a_worker(state: State) {
    let fleet = Fleet::new(&state).await;
    fleet.add_worker(&state, "default", 1).await;
    let id = queue(&state, "1\n", json!({"workerGroup": "银行"})).await;
    let (_, task) = fleet.offer().await;
    let run = once_it_says(&state, &id, "the worker group `银行` has no worker").await;
    assert_eq!((run.state, run.started_at), (RunState::Queued, None));

    fleet.add_worker(&state, "银行", 1).await;
    task.await.unwrap();
    let run = state.run(&id).await;
    assert_eq!((run.state, run.attempt, run.reason), (RunState::Succeeded, 1, None));
}

async fn a_queued_run_follows_its_job_to_another_group(state: State) {
    let fleet = Fleet::new(&state).await;
    fleet.add_worker(&state, "bank", 1).await;
    let id = queue(&state, "1\n", json!({"workerGroup": "bnak"})).await;
    let (_, task) = fleet.offer().await;
    once_it_says(&state, &id, "has no worker").await;
    state.store.replace_job(&job(json!({"workerGroup": "bank"}))).await.unwrap();
    task.await.unwrap();
    assert_eq!(fleet.take_step(&state).await.state, RunState::Succeeded);
}

async fn a_run_that_waits_for_a_slot_says_so_and_is_cancelled_at_once(state: State) {
    let fleet = Fleet::new(&state).await;
    fleet.add_worker(&state, "default", 1).await;
    let slow = queue(&state, &"1\n".repeat(100_000), json!({"limits": {"bytesPerSecond": 1000}})).await;
    let (_, slow_task) = fleet.offer().await;
    once_it_reads(&state, &slow).await;

    let id = state.queue(&state.add_job(json!({"name": "second"})).await, Trigger::Manual, 1).await;
    let (_, task) = fleet.offer().await;
    assert_eq!(once_it_says(&state, &id, "has a free slot").await.state, RunState::Queued);
    let inspector = fleet.executor.inspector();
    inspector.test(&state.store.source("inbox").await.unwrap().source).await.unwrap();
    assert_eq!(state.store.cancel_run(&id).await.unwrap().state, RunState::Cancelled);
    state.store.cancel_run(&slow).await.unwrap();
    tokio::try_join!(task, slow_task).unwrap();
}

async fn a_drain_that_runs_out_hands_the_run_on(state: State) {
    let fleet = Fleet::new(&state).await;
    let shutdown = fleet.add_worker(&state, "default", 1).await;
    let id = queue(&state, &"1\n".repeat(100_000), json!({"limits": {"bytesPerSecond": 1000}})).await;
    let (_, task) = fleet.offer().await;
    once_it_reads(&state, &id).await;
    shutdown.cancel();
    task.await.unwrap();
    assert_eq!(state.run(&id).await.state, RunState::Waiting);

    write_old_file(state.inbox().join("2025-01-01.csv"), "1\n");
    fleet.add_worker(&state, "default", 1).await;
    let run = fleet.take_step(&state).await;
    assert_eq!((run.state, run.attempt, run.counts.records_written), (RunState::Succeeded, 1, 1));
}

async fn inspections_go_to_the_group_of_the_job(state: State) {
    let (fleet, server) = (Fleet::new(&state).await, FileServer::ftp());
    let (inspector, source) = (fleet.executor.inspector(), &server.source);
    server.put("a.csv", "id,name\n1,甲\n");
    state.store.create_source(source).await.unwrap();
    fleet.add_worker(&state, "bank", 1).await;
    let refusal = inspector.test(source).await.unwrap_err();
    assert!(refusal.message.contains("`default` has no worker"), "{refusal}");
    let in_bank = inspector.in_group("bank").unwrap();
    eventually_async("the worker polls", async || in_bank.test(source).await.ok()).await;

    state.add_job(json!({"workerGroup": "bank", "reader": {"dataSource": source.name}})).await;
    assert_eq!(inspector.browse(source, "/").await.unwrap()[0].name, "a.csv");
}
