//! One `commit: "file"` run over several workers must come out as it does in one process.

use std::fs;
use std::time::{Duration, Instant};

use longshore_model::{ErrorCode, Run, RunState, Trigger};
use longshore_runner::{EngineSettings, Executor, Runner};
use longshore_testkit::{Database, FileServer, Tls, eventually_async, numbered_records, write_old_file};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::fleet::{DIRTY_RECORDS_KEPT, Fleet};
use crate::state::{EVERYTHING, State};

crate::on_postgres!(
    bad_files_and_a_learnt_header_fare_as_in_one_process,
    channels_and_the_byte_rate_hold_over_all_workers,
    the_record_rate_and_the_cap_on_dirty_records_hold_over_all_workers,
    a_cancel_stops_every_part,
    the_timeout_is_for_the_whole_run,
    a_server_with_few_connections_narrows_the_run,
);

struct Scene {
    state: State,
    fleet: Fleet,
    target: Database,
}

impl Scene {
    async fn new(state: State) -> Self {
        let (fleet, target) = (Fleet::new(&state).await, Database::postgres());
        state.store.create_source(&target.source).await.unwrap();
        for _ in 0..3 {
            fleet.add_worker(&state, "default", 2).await;
        }
        Self { state, fleet, target }
    }

    fn put(&self, path: &str, content: &str) {
        let path = self.state.inbox().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        write_old_file(path, content);
    }

    /// Returns their size.
    fn put_numbered(&self, files: u64, records: u64) -> usize {
        for file in 0..files {
            self.put(&format!("in/{file:02}.csv"), &numbered_records(file * records..(file + 1) * records));
        }
        numbered_records(0..files * records).len()
    }

    async fn queue(&self, mut keys: Value) -> String {
        keys["reader"]["path"] = json!("/in");
        keys["writer"]["dataSource"] = json!(self.target.source.name);
        keys["writer"]["commit"] = json!("file");
        self.state.queue(&self.state.add_job(keys).await, Trigger::Manual, 1).await
    }

    /// All that a user could compare.
    async fn result(&self, run: Run) -> Value {
        let inbox = self.state.inbox();
        let names = |folder| {
            let mut names: Vec<_> =
                fs::read_dir(inbox.join(folder)).unwrap().flatten().map(|file| file.path()).collect();
            names.sort();
            names
        };
        let mut dirty = self.state.store.dirty_records(&run.id, &EVERYTHING).await.unwrap().items;
        dirty.sort_by_key(|record| (record.file.clone(), record.line));
        json!({
            "run": [json!(run.state), json!(run.counts), json!(run.bytes_total), json!(run.error)],
            "files": self.state.store.run_files(&run.id, &EVERYTHING).await.unwrap().items,
            "dirty": dirty,
            "folders": [names("in"), names("bad")],
            "rows": self.target.sql("SELECT id, name FROM orders ORDER BY 1; SELECT COUNT(*) FROM setups"),
        })
    }
}

async fn bad_files_and_a_learnt_header_fare_as_in_one_process(state: State) {
    let scene = Scene::new(state).await;
    let deliver = async |name: &str| {
        fs::remove_dir_all(scene.state.inbox().join("bad")).ok();
        scene.target.sql("DROP TABLE IF EXISTS orders, setups; CREATE TABLE setups (one int)");
        scene.put("in/a.csv", "id,name\n1,one\n2,two,too wide\n");
        scene.put("in/b.csv", "id,name\n3,\"never closed\n");
        scene.put("in/c.csv", "name,id\nfour,4\n");
        scene.put("in/d.csv", "id,stranger\n5,five\n");
        scene.put("in/e.csv", "id,name\n6,six\n");
        let reader = json!({
            "skipHeader": true, "afterLoad": {"action": "delete"}, "onBadFile": {"action": "move", "to": "/bad"},
        });
        let writer = json!({"setupSql": ["INSERT INTO setups VALUES (1)"]});
        scene.queue(json!({"name": name, "reader": reader, "writer": writer, "limits": {"dirtyRecords": 1}})).await
    };
    let id = deliver("here").await;
    let runner = Runner::new(scene.state.store.clone(), EngineSettings::default());
    runner.execute(&scene.state.begin_one().await, CancellationToken::new()).await.unwrap();
    let in_one_process = scene.result(scene.state.run(&id).await).await;
    assert_eq!(in_one_process["rows"], "1|one\n4|four\n6|six\n1");

    deliver("partitioned").await;
    assert_eq!(scene.result(scene.fleet.take_step(&scene.state).await).await, in_one_process);
    assert_eq!(scene.state.column("SELECT run_id FROM spreads"), [""; 0]);
}

async fn channels_and_the_byte_rate_hold_over_all_workers(state: State) {
    let scene = Scene::new(state).await;
    scene.target.sql(
        "CREATE TABLE orders (id text, name text, began timestamptz DEFAULT now(),
         written timestamptz DEFAULT clock_timestamp())",
    );
    let bytes = scene.put_numbered(9, 1000);
    scene.queue(json!({"limits": {"channels": 3, "bytesPerSecond": bytes / 3}})).await;
    let began = Instant::now();
    let run = scene.fleet.take_step(&scene.state).await;
    assert!(began.elapsed() > Duration::from_millis(2750), "{:?}", began.elapsed());
    assert_eq!(
        (run.state, run.counts.bytes_read, run.counts.records_written),
        (RunState::Succeeded, bytes as u64, 9000)
    );
    let most_at_once = scene.target.sql(
        "WITH loads AS (SELECT began, MAX(written) AS ended FROM orders GROUP BY began)
         SELECT MAX((SELECT COUNT(*) FROM loads other WHERE this.began BETWEEN other.began AND other.ended))
         FROM loads this",
    );
    assert!(["2", "3"].contains(&most_at_once.as_str()), "{most_at_once}");
}

async fn the_record_rate_and_the_cap_on_dirty_records_hold_over_all_workers(state: State) {
    let scene = Scene::new(state).await;
    for file in 0..6 {
        scene.put(&format!("in/{file}.csv"), &(numbered_records(0..99) + &format!("99,{file}\n")));
    }
    let reader = json!({"column": [{"index": 1, "type": "long"}]});
    let limits = json!({"channels": 6, "recordsPerSecond": 200, "dirtyRecords": 100});
    let (id, began) = (scene.queue(json!({"reader": reader, "limits": limits})).await, Instant::now());
    let run = scene.fleet.take_step(&scene.state).await;
    assert!(began.elapsed() > Duration::from_millis(2750), "{:?}", began.elapsed());
    assert_eq!((run.state, run.counts.records_dirty), (RunState::Succeeded, 594));
    assert_eq!(scene.state.store.dirty_records(&id, &EVERYTHING).await.unwrap().items.len(), DIRTY_RECORDS_KEPT);
}

async fn a_cancel_stops_every_part(state: State) {
    let scene = Scene::new(state).await;
    scene.target.sql("CREATE TABLE orders (id text, name text)");
    scene.put_numbered(12, 10_000);
    let id = scene.queue(json!({"limits": {"channels": 12, "bytesPerSecond": 5000}})).await;
    let (_, task) = scene.fleet.offer().await;
    let has_progress = async || (scene.state.run(&id).await.counts.records_read > 0).then_some(());
    eventually_async("the parts show progress", has_progress).await;
    scene.state.store.cancel_run(&id).await.unwrap();
    task.await.unwrap();
    let run = scene.state.run(&id).await;
    assert_eq!((run.state, run.counts.records_written), (RunState::Cancelled, 0));
    assert_eq!(scene.target.sql("SELECT COUNT(*) FROM orders"), "0");
}

async fn the_timeout_is_for_the_whole_run(state: State) {
    let scene = Scene::new(state).await;
    // Each file takes a second, and all of them twenty.
    scene.put_numbered(40, 100);
    let limits = json!({"channels": 2, "recordsPerSecond": 200, "timeout": "3s"});
    scene.queue(json!({"limits": limits, "retry": {"attempts": 1}})).await;
    let run = scene.fleet.take_step(&scene.state).await;
    assert_eq!((run.state, run.error.unwrap().code), (RunState::Failed, ErrorCode::Timeout));
    assert!(run.counts.records_written < 1000, "{:?}", run.counts);
}

async fn a_server_with_few_connections_narrows_the_run(state: State) {
    let (scene, server) = (Scene::new(state).await, FileServer::vsftpd(Tls::None, "max_clients=3"));
    scene.state.store.create_source(&server.source).await.unwrap();
    for file in 0..12 {
        server.put(format!("in/{file:02}.csv"), numbered_records(file * 100..(file + 1) * 100));
    }
    let limits = json!({"channels": 6, "recordsPerSecond": 600});
    scene.queue(json!({"reader": {"dataSource": server.source.name}, "limits": limits})).await;
    let run = scene.fleet.take_step(&scene.state).await;
    assert_eq!((run.state, run.attempt, run.counts.records_written), (RunState::Succeeded, 1, 1200), "{run:?}");
}
