//! What every [`Executor`] must do. Another executor's tests include this file and `state.rs`, and call
//! [`executor_suite`].

use std::sync::Arc;

use chrono::TimeDelta;
use longshore_model::{
    Commit, CommitPhase, Counts, DataSource, ErrorCode, FileState, Outcome, Run, RunState, SourceFile, Trigger,
};
use longshore_runner::{Executor, run_log_layer};
use longshore_store::Lease;
use longshore_testkit::{Database, FileServer, Proxy, eventually_async, write_old_file};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::prelude::*;

use crate::state::{EVERYTHING, State, job};

/// `$executor` is an `async fn(&State) -> Arc<dyn Executor>`. `$tests` makes tests of functions that take a `State`.
macro_rules! executor_suite {
    ($executor:path, $tests:path) => {
        $crate::executor_suite::executor_suite!(
            $executor, $tests;
            a_step_loads_and_leaves_its_record,
            a_marker_is_checked_once_a_step,
            a_cancel_arrives_through_the_store,
            a_stopped_step_is_taken_up_again,
            a_step_given_up_for_dead_commits_nothing,
            a_cancel_after_a_lost_commit_reply_finds_the_records,
            a_commit_that_never_arrives_is_no_success,
            a_landed_commit_is_finished_by_the_next_step,
            files_in_doubt_wait_for_a_ruling,
            a_hidden_file_goes_once_the_target_is_back,
            a_refused_login_locks_that_source_out
        );
    };
    ($executor:path, $tests:path; $($case:ident),*) => {
        $(async fn $case(state: $crate::state::State) {
            let executor = $executor(&state).await;
            $crate::executor_suite::$case($crate::executor_suite::Bench::new(state, executor)).await;
        })*
        use $tests as tests;
        tests!($($case),*);
    };
}
pub(crate) use executor_suite;

pub struct Bench {
    state: State,
    executor: Arc<dyn Executor>,
}

impl Bench {
    pub fn new(state: State, executor: Arc<dyn Executor>) -> Self {
        // Only the process's first call takes effect.
        tracing_subscriber::registry().with(run_log_layer()).try_init().ok();
        Self { state, executor }
    }

    async fn queue(&self, content: &str, keys: Value) -> String {
        write_old_file(self.state.inbox().join("2025-01-01.csv"), content);
        self.state.queue(&self.state.add_job(keys).await, Trigger::Manual, 1).await
    }

    fn start(&self, lease: &Lease, stop: &CancellationToken) -> JoinHandle<()> {
        let (executor, lease, stop) = (self.executor.clone(), lease.clone(), stop.clone());
        tokio::spawn(async move { executor.execute(&lease, stop).await.unwrap() })
    }

    async fn take_step(&self) -> Run {
        let lease = self.state.begin_one().await;
        self.start(&lease, &CancellationToken::new()).await.unwrap();
        self.state.run(&lease.run).await
    }

    /// A step that has shown progress and would take minutes more.
    async fn slow_step(&self, stop: &CancellationToken) -> (Lease, JoinHandle<()>) {
        self.queue(&"1\n".repeat(100_000), json!({"limits": {"bytesPerSecond": 1000}})).await;
        let lease = self.state.begin_one().await;
        let task = self.start(&lease, stop);
        let has_progress = async || (self.state.run(&lease.run).await.counts.bytes_read > 0).then_some(());
        eventually_async("the run shows progress", has_progress).await;
        (lease, task)
    }

    fn rows(&self) -> i64 {
        let warehouse = rusqlite::Connection::open(self.state.inbox().join("warehouse.db")).unwrap();
        warehouse.query_row("SELECT COUNT(*) FROM orders", [], |row| row.get(0)).unwrap_or(0)
    }
}

pub async fn a_step_loads_and_leaves_its_record(bench: Bench) {
    let reader = json!({"column": [{"index": 0, "type": "long"}], "onlyNew": true});
    let id = bench.queue("1\nx\n3\n", json!({"reader": reader, "limits": {"dirtyRecords": 1}})).await;
    let (run, store) = (bench.take_step().await, &bench.state.store);
    assert_eq!((run.state, run.counts.records_written, run.counts.records_dirty), (RunState::Succeeded, 2, 1));
    assert_eq!(store.dirty_records(&id, &EVERYTHING).await.unwrap().items[0].raw, "x");
    assert_eq!(store.run_files(&id, &EVERYTHING).await.unwrap().items[0].state, FileState::Loaded);
    let log = store.run_logs(&id, &EVERYTHING).await.unwrap().items;
    assert!(log.len() > 1 && log[log.len() - 1].message.starts_with("succeeded"), "{log:?}");

    bench.state.queue(&store.job("orders").await.unwrap().job, Trigger::Manual, 1).await;
    let again = bench.take_step().await;
    assert_eq!((again.state, again.counts.records_written, bench.rows()), (RunState::Succeeded, 0, 2));
}

pub async fn a_marker_is_checked_once_a_step(bench: Bench) {
    bench.queue("1\n", json!({"reader": {"successMarker": {"path": "/_ok"}}})).await;
    let run = bench.take_step().await;
    assert_eq!((run.state, run.started_at), (RunState::Waiting, None));
    write_old_file(bench.state.inbox().join("_ok"), "");
    bench.state.advance(TimeDelta::minutes(1));
    assert_eq!((bench.take_step().await.state, bench.rows()), (RunState::Succeeded, 1));
}

pub async fn a_cancel_arrives_through_the_store(bench: Bench) {
    let (lease, task) = bench.slow_step(&CancellationToken::new()).await;
    bench.state.store.cancel_run(&lease.run).await.unwrap();
    task.await.unwrap();
    let run = bench.state.run(&lease.run).await;
    assert_eq!((run.state, run.counts.records_written, bench.rows()), (RunState::Cancelled, 0, 0));
}

pub async fn a_stopped_step_is_taken_up_again(bench: Bench) {
    let stop = CancellationToken::new();
    let (lease, task) = bench.slow_step(&stop).await;
    stop.cancel();
    task.await.unwrap();
    assert_eq!(bench.state.run(&lease.run).await.state, RunState::Waiting);
    write_old_file(bench.state.inbox().join("2025-01-01.csv"), "1\n");
    let run = bench.take_step().await;
    assert_eq!((run.state, run.attempt, bench.rows()), (RunState::Succeeded, 1, 1));
}

pub async fn a_step_given_up_for_dead_commits_nothing(bench: Bench) {
    let (lease, task) = bench.slow_step(&CancellationToken::new()).await;
    let given_up = bench.state.end(&lease, Outcome::Interrupted).await;
    task.await.unwrap();
    bench.start(&lease, &CancellationToken::new()).await.unwrap();
    assert_eq!((bench.state.run(&lease.run).await, bench.rows()), (given_up, 0));
}

pub async fn a_cancel_after_a_lost_commit_reply_finds_the_records(bench: Bench) {
    let database = Database::postgres();
    database.sql("CREATE TABLE orders (c0 text)");
    let (proxy, state) = (Proxy::to(&database.source), &bench.state);
    state.store.create_source(&proxy.source).await.unwrap();
    let id = bench.queue("1\n2\n", json!({"writer": {"dataSource": proxy.source.name, "createTable": false}})).await;
    proxy.lose_commit_reply();
    let refuse_once_connected = async {
        eventually_async("the run connects", async || (proxy.connections() > 0).then_some(())).await;
        proxy.refuse(true);
    };
    let (mut run, ()) = tokio::join!(bench.take_step(), refuse_once_connected);
    proxy.refuse(false);
    // The engine may have resolved the commit within its step, before the proxy refused.
    if run.state == RunState::Waiting {
        assert_eq!(state.store.cancel_run(&id).await.unwrap().state, RunState::Waiting);
        run = bench.take_step().await;
    }
    assert_eq!((run.state, run.counts.records_written, proxy.faults()), (RunState::Succeeded, 2, 1));
    assert_eq!(database.sql("SELECT COUNT(*) FROM orders"), "2");
}

pub async fn a_commit_that_never_arrives_is_no_success(bench: Bench) {
    let database = Database::postgres();
    database.sql("CREATE TABLE orders (c0 text)");
    let (proxy, state) = (Proxy::to(&database.source), &bench.state);
    state.store.create_source(&proxy.source).await.unwrap();
    bench.queue("1\n2\n", json!({"writer": {"dataSource": proxy.source.name, "createTable": false}})).await;
    proxy.lose_commit();
    let run = bench.take_step().await;
    assert_eq!((run.state, run.counts.records_written, proxy.faults()), (RunState::Waiting, 0, 1));
    assert_eq!(database.sql("SELECT COUNT(*) FROM orders"), "0");
    state.advance(TimeDelta::hours(1));
    assert_eq!(bench.take_step().await.state, RunState::Succeeded);
    assert_eq!(database.sql("SELECT COUNT(*) FROM orders"), "2");
}

pub async fn a_landed_commit_is_finished_by_the_next_step(bench: Bench) {
    let (state, store) = (&bench.state, &bench.state.store);
    bench.queue("1\n", json!({})).await;
    let lease = state.begin_one().await;
    store.save_commit(&lease, &commit_of_one_record(CommitPhase::Committed)).await.unwrap();
    state.end(&lease, Outcome::Interrupted).await;
    assert_eq!(bench.take_step().await.state, RunState::Succeeded);
    assert_eq!(store.commits(&lease.run).await.unwrap()[0].phase, CommitPhase::Finished);
}

fn commit_of_one_record(phase: CommitPhase) -> Commit {
    let files = vec![SourceFile { path: "/2025-01-01.csv".into(), size: 2, modified: None, base: "/".into() }];
    let counts = Counts { records_read: 1, records_written: 1, ..Counts::default() };
    Commit { unit: String::new(), phase, intent: Value::Null, files, counts, ledger: None }
}

pub async fn files_in_doubt_wait_for_a_ruling(bench: Bench) {
    let (state, store) = (&bench.state, &bench.state.store);
    bench.queue("1\n", json!({"reader": {"afterLoad": {"action": "delete"}}, "writer": {"receipts": false}})).await;
    let (job, lease) = (store.job("orders").await.unwrap().job, state.begin_one().await);
    store.save_commit(&lease, &commit_of_one_record(CommitPhase::Committing)).await.unwrap();
    state.end(&lease, Outcome::Interrupted).await;
    assert_eq!(bench.take_step().await.error.unwrap().code, ErrorCode::CommitUnknown);

    state.queue(&job, Trigger::Manual, 1).await;
    let later = bench.take_step().await;
    assert_eq!((later.state, bench.rows()), (RunState::Succeeded, 0));
    assert!(later.warnings[0].contains(&lease.run), "{later:?}");
    store.retry_run(&lease.run, longshore_store::RetryAs { committed: Some(false), mode: None }, None).await.unwrap();
    assert_eq!((bench.take_step().await.state, bench.rows()), (RunState::Succeeded, 1));
}

pub async fn a_hidden_file_goes_once_the_target_is_back(bench: Bench) {
    let (server, state) = (FileServer::sftp(), &bench.state);
    let proxy = Proxy::to(&server.source);
    state.store.create_source(&proxy.source).await.unwrap();
    write_old_file(state.inbox().join("2025-01-01.csv"), "1\n".repeat(10_000_000));
    let mut job = job(json!({"limits": {"bytesPerSecond": 300_000}}));
    job.writer = serde_json::from_value(json!({"dataSource": proxy.source.name, "path": "/out.csv"})).unwrap();
    state.queue(&state.store.create_job(&job).await.unwrap().job, Trigger::Manual, 1).await;
    let lease = state.begin_one().await;
    let task = bench.start(&lease, &CancellationToken::new());
    eventually_async("the hidden file is there", async || server.files().pop_first()).await;
    proxy.refuse(true);
    proxy.cut_all();
    state.store.cancel_run(&lease.run).await.unwrap();
    task.await.unwrap();
    assert_eq!((state.run(&lease.run).await.state, server.files().len()), (RunState::Cancelled, 1));

    proxy.refuse(false);
    state.advance(TimeDelta::seconds(1));
    assert_eq!((bench.take_step().await.state, server.files().len()), (RunState::Cancelled, 0));
}

pub async fn a_refused_login_locks_that_source_out(bench: Bench) {
    let (server, store) = (FileServer::ftp(), &bench.state.store);
    let proxy = Proxy::to(&server.source);
    store.create_source(&DataSource { password: Some("typo".into()), ..proxy.source.clone() }).await.unwrap();
    let id = bench.queue("", json!({"reader": {"dataSource": proxy.source.name}})).await;
    for _ in 0..2 {
        assert_eq!(bench.take_step().await.error.unwrap().code, ErrorCode::Authentication);
        assert_eq!(proxy.connections(), 1);
        store.retry_run(&id, Default::default(), None).await.unwrap();
    }
    assert_eq!(store.source("warehouse").await.unwrap().locked_until, None);
    server.put("2025-01-01.csv", "1\n");
    store.replace_source(&proxy.source).await.unwrap();
    assert_eq!(bench.take_step().await.state, RunState::Succeeded);
}
