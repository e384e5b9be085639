//! What a small run costs, and what each second of a long one does. The cost of standing idle is taken off both.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use longshore_testkit::{Cluster, Database, FileServer, eventually, numbered_records};
use serde_json::{Value, json};

const JOBS: usize = 12;
const RUNS_EACH: usize = 15;
const WINDOW: Duration = Duration::from_secs(5);
/// The kernel counts CPU time in hundredths of a second.
const TICK_MS: f64 = 10.0;

const GAUGES: [&str; 6] = [
    "state database, write transactions",
    "state database, WAL bytes",
    "state database, CPU ms",
    "Temporal with its SQLite, CPU ms",
    "daemon, CPU ms",
    "workers, CPU ms",
];

pub fn measure() {
    let mut cluster = Cluster::start(crate::BINARY, Database::private_postgres(&[]), "30s");
    (0..3).for_each(|_| cluster.add_worker("default", JOBS / 3));
    let (server, target) = (FileServer::ftp(), Database::postgres());
    target.sql("CREATE TABLE feed (id text, name text)");
    for source in [&server.source, &target.source] {
        cluster.daemon.api("POST", "/data-sources", &json!(source));
    }
    let add_jobs = |kind: &str, records: u64, limits: Value| -> Vec<String> {
        let writer = json!({"dataSource": target.source.name, "table": "feed"});
        let names: Vec<_> = (0..JOBS).map(|number| format!("{kind}-{number}")).collect();
        for (name, first) in names.iter().zip((0..).map(|number| number * records)) {
            server.put(format!("{name}.csv"), numbered_records(first..first + records));
            let reader = json!({"dataSource": server.source.name, "path": format!("/{name}.csv")});
            let job = json!({"name": name, "reader": reader, "writer": writer, "limits": limits});
            cluster.daemon.api("POST", "/jobs", &job);
        }
        names
    };
    let small = add_jobs("small", 10, json!({}));
    let long = add_jobs("long", 20_000, json!({"recordsPerSecond": 50}));
    let reload = |job: &String| {
        let run = cluster.daemon.api("POST", &format!("/jobs/{job}/runs"), &json!({"reload": true}));
        run["id"].as_str().unwrap().to_owned()
    };
    let load_small = |each| {
        let ids: Vec<_> = (0..each).flat_map(|_| &small).map(reload).collect();
        while cluster.get(&format!("/runs/{}", ids[ids.len() - 1]))["finishedAt"].is_null() {
            sleep(Duration::from_millis(250));
        }
        ids.iter().rev().take(JOBS).for_each(|id| drop(cluster.succeeded(id)));
    };
    load_small(2);

    let idle = Usage::during(&cluster, || sleep(WINDOW));
    let (runs, stored_before) = (JOBS * RUNS_EACH, stored_bytes(&cluster));
    let usage = Usage::during(&cluster, || load_small(RUNS_EACH));
    assert_eq!(target.sql("SELECT COUNT(*) FROM feed"), (10 * (runs + 2 * JOBS)).to_string());
    println!("one small run, of {runs} in {:.1} s:", usage.seconds);
    usage.print_over(&idle, runs as f64);
    println!("  state database, bytes kept: {:.0}", (stored_bytes(&cluster) - stored_before) / runs as f64);
    let id = cluster.temporal.workflow_ids().pop().unwrap();
    let workflow = &cluster.temporal.ask(&["workflow", "describe", "--workflow-id", &id])["workflowExecutionInfo"];
    for key in ["historyLength", "historySizeBytes", "stateTransitionCount"] {
        println!("  Temporal, {key}: {}", workflow[key].as_str().unwrap());
    }

    for id in long.iter().map(|job| cluster.trigger(job)).collect::<Vec<_>>() {
        eventually("the run reads", || (cluster.get(&format!("/runs/{id}"))["recordsRead"] != 0).then_some(()));
    }
    let usage = Usage::during(&cluster, || sleep(2 * WINDOW));
    println!("one second of a long run, of {JOBS} at once:");
    usage.print_over(&idle, JOBS as f64 * usage.seconds);
    let connections = "SELECT COUNT(*) - 1 FROM pg_stat_activity WHERE datname = current_database()";
    println!("connections to the state database: {}", cluster.state.sql(connections));
}

struct Usage {
    seconds: f64,
    amounts: [f64; GAUGES.len()],
}

impl Usage {
    fn during(cluster: &Cluster, work: impl FnOnce()) -> Self {
        let (before, began) = (read_gauges(cluster), Instant::now());
        work();
        let (seconds, after) = (began.elapsed().as_secs_f64(), read_gauges(cluster));
        Self { seconds, amounts: std::array::from_fn(|gauge| after[gauge] - before[gauge]) }
    }

    fn print_over(&self, idle: &Self, units: f64) {
        for ((name, amount), idle_amount) in GAUGES.iter().zip(self.amounts).zip(idle.amounts) {
            println!("  {name}: {:.1}", (amount - idle_amount / idle.seconds * self.seconds) / units);
        }
    }
}

fn read_gauges(cluster: &Cluster) -> [f64; GAUGES.len()] {
    let row = cluster.state.rows(
        "SELECT txid_current(), pg_current_wal_insert_lsn() - '0/0', split_part(pg_read_file('postmaster.pid'), E'\\n', 1)",
    );
    let [transactions, wal, postgres] = [0, 1, 2].map(|column| row[0][column].parse::<f64>().unwrap());
    let workers = cluster.workers.iter().map(|worker| cpu_ms(worker.id())).sum();
    let [postgres, temporal, daemon] =
        [postgres as u32, cluster.temporal.process_id(), cluster.daemon.process_id()].map(cpu_ms);
    [transactions, wal, postgres, temporal, daemon, workers]
}

/// Of a process and its children, those that have ended too.
fn cpu_ms(process: u32) -> f64 {
    let read = |name: &str| fs::read_to_string(format!("/proc/{process}/{name}")).unwrap_or_default();
    let (status, children) = (read("stat"), read(&format!("task/{process}/children")));
    let fields = status.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks: f64 = fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    ticks * TICK_MS + children.split_whitespace().map(|child| cpu_ms(child.parse().unwrap())).sum::<f64>()
}

/// Tables and their indexes, without the dead rows that a vacuum frees.
fn stored_bytes(cluster: &Cluster) -> f64 {
    let size = "SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables";
    cluster.state.sql(&format!("VACUUM FULL; {size}")).parse().unwrap()
}
