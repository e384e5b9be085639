//! A daemon and three workers as real processes. Each test breaks something in mid-load; every row must land once.

use longshore_model::Span;
use longshore_testkit::{
    Audit, Cluster, Database, Direction, FileServer, Landing, PASSWORD, Process, Proxy, Signal, eventually,
    numbered_records,
};
use serde_json::{Value, json};

const FILES: u64 = 15;
const RECORDS_EACH: u64 = 2000;
const ARCHIVE_PASSWORD: &str = "archive-secret-91d7";
/// For tests that wait for a worker to be given up, and for those in which none may be.
const SOON: &str = "6s";
const NEVER: &str = "5m";

/// A run that the source holds up when half of it is read.
struct Held {
    job: &'static str,
    id: String,
    proxy: Proxy,
}

/// Two runs that fill the workers' six slots: one commits as a whole, and one is partitioned file by file.
struct Scene {
    cluster: Cluster,
    whole: Held,
    partitioned: Held,
    landing: Landing,
    _server: FileServer,
}

impl Scene {
    fn in_mid_load(heartbeat_timeout: &str) -> Self {
        let mut cluster = Cluster::start(env!("CARGO_BIN_EXE_longshore"), Database::postgres(), heartbeat_timeout);
        (0..3).for_each(|_| cluster.add_worker("bank", 2));
        let (server, landing) = (FileServer::sftp(), Landing::Database(Database::postgres()));
        for file in 0..FILES {
            server.put(format!("drop/{file:02}.csv"), numbered_records(file * RECORDS_EACH..(file + 1) * RECORDS_EACH));
        }
        cluster.daemon.api("POST", "/data-sources", &json!(landing.source()));
        let hold = |job: &'static str, commit: &str| {
            let mut proxy = Proxy::to(&server.source);
            proxy.source.name = format!("partner_of_{job}");
            // The stall lasts until the test ends it, however slow the machine.
            proxy.source.timeout = Some(Span::from_secs(600));
            proxy.stall_after(Direction::ToClient, numbered_records(0..FILES * RECORDS_EACH).len() / 2);
            cluster.daemon.api("POST", "/data-sources", &json!(proxy.source));
            let reader = json!({
                "dataSource": proxy.source.name, "path": "/drop", "archivePassword": ARCHIVE_PASSWORD,
                "column": [{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}],
            });
            let keys = json!({
                "name": job, "workerGroup": "bank", "reader": reader, "limits": {"channels": 5},
                "writer": landing.writer(job, json!({"commit": commit})), "retry": {"attempts": 1},
            });
            cluster.daemon.api("POST", "/jobs", &keys);
            let id = cluster.trigger(job);
            eventually("the source stalls", || (proxy.faults() > 0).then_some(()));
            Held { job, id, proxy }
        };
        let (whole, partitioned) = (hold("whole_feed", "run"), hold("partitioned_feed", "file"));
        let has_a_part = |worker: &Process| {
            let log = worker.log();
            log.matches("loading part").count() > log.matches("through with part").count()
        };
        eventually("every worker has a part", || cluster.workers.iter().all(has_a_part).then_some(()));
        Self { cluster, whole, partitioned, landing, _server: server }
    }

    /// The worker that has the whole run, and also a part of the other.
    fn take_busiest(&mut self) -> Process {
        let position = self.cluster.workers.iter().position(|worker| worker.log().contains(&self.whole.id));
        self.cluster.workers.remove(position.unwrap())
    }

    fn was_cut_off(&self, run: &Held) -> bool {
        self.cluster.get(&format!("/runs/{}/logs", run.id)).to_string().contains("cut off")
    }

    fn wait_until_both_are_given_up(&self) {
        let are_given_up = || self.was_cut_off(&self.whole) && self.was_cut_off(&self.partitioned);
        eventually("both steps are given up", || are_given_up().then_some(()));
    }

    fn resume(&self) {
        self.whole.proxy.resume();
        self.partitioned.proxy.resume();
    }

    fn assert_each_row_lands_once(&self) {
        for Held { job, id, .. } in [&self.whole, &self.partitioned] {
            let run = self.cluster.succeeded(id);
            let counts =
                ["attempt", "filesRead", "recordsRead", "recordsWritten"].map(|key| run[key].as_u64().unwrap());
            assert_eq!(counts, [1, FILES, FILES * RECORDS_EACH, FILES * RECORDS_EACH], "{job}");
            assert_eq!(self.landing.audit(job, 0..FILES * RECORDS_EACH), Audit::default(), "{job}");
        }
    }

    fn assert_histories_hold_only_ids(&self) {
        let histories = self.cluster.temporal.histories();
        assert!(histories.contains(&format!(r#"\"run\":\"{}\""#, self.partitioned.id)), "the payloads are readable");
        let key = self.whole.proxy.source.private_key.as_ref().and_then(|key| key.expose().lines().nth(2));
        let names = [self.whole.job, self.partitioned.job, &self.whole.proxy.source.name, "/drop", ".csv", "name 1"];
        for private in [PASSWORD, ARCHIVE_PASSWORD].into_iter().chain(key).chain(names) {
            assert!(!histories.contains(private), "{private} is in {histories}");
        }
    }
}

#[test]
fn a_worker_is_killed() {
    let mut scene = Scene::in_mid_load(SOON);
    drop(scene.take_busiest());
    scene.wait_until_both_are_given_up();
    scene.resume();
    scene.assert_each_row_lands_once();

    let (daemon, source) = (&scene.cluster.daemon, &scene.whole.proxy.source.name);
    assert_eq!(daemon.api("POST", &format!("/data-sources/{source}/test"), &Value::Null), json!({"ok": true}));
    let preview = daemon.api("POST", "/preview", &json!({"reader": {"dataSource": source, "path": "/drop"}}));
    assert_eq!(preview["rows"][1], json!(["1", "name 1"]));
    let elsewhere = daemon.api("POST", &format!("/data-sources/{source}/test?workerGroup=shop"), &Value::Null);
    assert!(elsewhere["error"]["message"].as_str().unwrap().contains("`shop` has no worker"), "{elsewhere}");
    scene.assert_histories_hold_only_ids();
}

#[test]
fn a_worker_is_frozen_past_its_heartbeat_and_thawed() {
    let mut scene = Scene::in_mid_load(SOON);
    let frozen = scene.take_busiest();
    frozen.signal(Signal::STOP);
    scene.wait_until_both_are_given_up();
    scene.resume();
    let has_a_successor = |worker: &Process| worker.log().contains(&scene.whole.id);
    eventually("another worker takes over", || scene.cluster.workers.iter().any(has_a_successor).then_some(()));
    frozen.signal(Signal::CONT);
    scene.cluster.workers.push(frozen);
    scene.assert_each_row_lands_once();

    // Once it has ended, it can commit nothing more.
    let mut thawed = scene.cluster.workers.pop().unwrap();
    assert!(thawed.interrupt().success());
    scene.assert_each_row_lands_once();
    scene.assert_histories_hold_only_ids();
}

#[test]
fn temporal_is_restarted() {
    let mut scene = Scene::in_mid_load(SOON);
    scene.cluster.temporal.kill();
    scene.resume();
    // A step that has its worker needs nothing more of Temporal.
    scene.cluster.succeeded(&scene.whole.id);
    scene.cluster.temporal.restart();
    scene.assert_each_row_lands_once();
    scene.assert_histories_hold_only_ids();
}

#[test]
fn the_daemon_is_restarted_and_no_load_notices() {
    let mut scene = Scene::in_mid_load(NEVER);
    scene.cluster.restart_daemon();
    scene.resume();
    scene.assert_each_row_lands_once();
    assert!(!scene.was_cut_off(&scene.whole) && !scene.was_cut_off(&scene.partitioned));
    scene.assert_histories_hold_only_ids();
}

#[test]
fn a_worker_drains_on_sigterm() {
    let mut scene = Scene::in_mid_load(NEVER);
    let mut leaving = scene.take_busiest();
    leaving.signal(Signal::TERM);
    eventually("the worker drains", || leaving.log().contains("draining").then_some(()));
    scene.resume();
    assert!(leaving.wait().success());
    scene.assert_each_row_lands_once();
    assert!(!scene.was_cut_off(&scene.whole) && !scene.was_cut_off(&scene.partitioned));
}
