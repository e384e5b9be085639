use std::path::Path;
use std::sync::Arc;

use longshore_model::{DataSource, ErrorCode, RunDates, RunState};
use longshore_runner::{EngineSettings, Foreground};
use longshore_testkit::{Database, FileServer, PASSWORD, Proxy, eventually_async, temp_folder};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::state::{job, time};

fn foreground(data_dir: &Path, source: &DataSource, target: &DataSource, keys: Value) -> Foreground {
    let job = job(keys);
    Foreground {
        data_dir: data_dir.to_owned(),
        settings: EngineSettings::default(),
        dates: RunDates::scheduled(&job, time("2025-01-02T00:00:00")),
        mode: Default::default(),
        job,
        source: source.clone(),
        target: target.clone(),
        progress: Arc::default(),
        status: watch::Sender::new(None),
        cancel: CancellationToken::new(),
    }
}

fn to_file(mut run: Foreground) -> Foreground {
    run.job.writer = serde_json::from_value(json!({"dataSource": "out", "path": "/out.csv"})).unwrap();
    run
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_of_one_job_go_one_by_one_and_share_what_is_loaded() {
    let (home, inbox, database) = (temp_folder(), FileServer::local(), Database::postgres());
    inbox.put("2025-01-01.csv", "1\nx\n");
    let keys = json!({
        "reader": {"onlyNew": true, "column": [{"index": 0, "type": "long"}], "archivePassword": PASSWORD},
        "limits": {"dirtyRecords": 1},
    });
    let mut runs = tokio::task::JoinSet::new();
    for _ in 0..4 {
        runs.spawn(foreground(home.path(), &inbox.source, &database.source, keys.clone()).run());
    }
    let reports = runs.join_all().await;
    assert!(reports.iter().all(|report| report.run.state == RunState::Succeeded));
    let dirty: Vec<_> = reports.iter().flat_map(|report| &report.dirty_records).map(|record| record.line).collect();
    assert_eq!((database.sql("SELECT * FROM orders"), dirty), ("1".into(), vec![2]));
    for file in std::fs::read_dir(home.path().join("foreground")).unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains(PASSWORD));
    }
}

#[tokio::test]
async fn it_makes_one_attempt_unless_the_job_says_more() {
    let (home, folder) = (temp_folder(), FileServer::local());
    for (keys, attempts) in [(json!({}), 1), (json!({"retry": {"attempts": 2, "interval": "1ms"}}), 2)] {
        let run = to_file(foreground(home.path(), &folder.source, &folder.source, keys)).run().await.run;
        assert_eq!((run.attempt, run.error.unwrap().code), (attempts, ErrorCode::NoFiles));
    }
}

#[tokio::test]
async fn a_wait_can_be_cancelled() {
    let (home, folder) = (temp_folder(), FileServer::local());
    let keys = json!({"reader": {"successMarker": {"path": "/_ok", "interval": "1h"}}});
    let run = to_file(foreground(home.path(), &folder.source, &folder.source, keys));
    let (mut status, cancel) = (run.status.subscribe(), run.cancel.clone());
    let running = tokio::spawn(run.run());
    status.wait_for(|run| run.as_ref().is_some_and(|run| run.state == RunState::Waiting)).await.unwrap();
    cancel.cancel();
    assert_eq!(running.await.unwrap().run.state, RunState::Cancelled);
}

#[tokio::test]
async fn the_host_key_seen_first_is_kept() {
    let (home, server, out) = (temp_folder(), FileServer::sftp(), FileServer::local());
    server.put("2025-01-01.csv", "1\n");
    let source = DataSource { host_key: None, ..server.source.clone() };
    let run = async || to_file(foreground(home.path(), &source, &out.source, json!({}))).run().await.run;
    assert_eq!(run().await.error, None);
    let kept = std::fs::read_dir(home.path().join("foreground/host-keys")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(std::fs::read_to_string(&kept).unwrap(), server.source.host_key.as_ref().unwrap()[0]);
    std::fs::write(kept, "SHA256:another").unwrap();
    assert_eq!(run().await.error.unwrap().code, ErrorCode::HostKey);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_next_run_resolves_a_commit_that_was_left_open() {
    let (home, inbox, database) = (temp_folder(), FileServer::local(), Database::postgres());
    // The trigger holds the commit itself until the gate has a row.
    database.sql(
        "CREATE TABLE orders (c0 text); CREATE TABLE gate (open bool);
         CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
             'BEGIN WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON orders INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold()",
    );
    inbox.put("2025-01-01.csv", "1\n2\n");
    let proxy = Proxy::to(&database.source);
    let run = || {
        let keys = json!({"reader": {"onlyNew": true}, "writer": {"createTable": false}});
        foreground(home.path(), &inbox.source, &proxy.source, keys).run()
    };
    let killed = tokio::spawn(run());
    let held = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    eventually_async("the commit is held", async || database.rows(held).pop()).await;
    killed.abort();
    proxy.refuse(true);
    proxy.cut_all();
    database.sql("INSERT INTO gate VALUES (true)");
    assert_eq!(run().await.run.error.unwrap().code, ErrorCode::CommitUnknown);

    proxy.refuse(false);
    let next = run().await.run;
    assert_eq!((next.state, next.counts.records_written), (RunState::Succeeded, 0));
    assert!(next.warnings[0].contains("committed 2 records"), "{next:?}");
    assert_eq!(database.sql("SELECT COUNT(*) FROM orders"), "2");
}
