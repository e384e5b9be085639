//! Measures a real `longshore serve` through its API. `scripts/bench-daemon` builds and runs this.

use std::collections::HashSet;
use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use chrono::{Days, NaiveDate, SubsecRound, Utc};
use longshore_model::{Run, RunState};
use longshore_testkit::{
    Act, Daemon, Database, Ending, ScriptedFtp, Transfer, eventually, temp_folder, write_old_file,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const JOBS: u32 = 10_000;
/// The past is made of this many cancelled backfills.
const BACKFILLS: u64 = 10;
const BACKFILL_RUNS: u64 = 10_000;
const CHAIN_DEPTH: u32 = 100;
const STALLED_JOBS: usize = 100;
/// The runs whose rate is measured, for each length of queue.
const RATE_RUNS: usize = 300;
const LISTINGS: usize = 1000;

struct Bench {
    daemon: Daemon,
    files: TempDir,
    misses: u32,
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let binary = arguments.next().expect("usage: bench_daemon LONGSHORE_BINARY [sqlite|postgres]...");
    let (binary, chosen) = (std::fs::canonicalize(binary).unwrap(), arguments.collect::<Vec<_>>());
    let mut misses = 0;
    for name in if chosen.is_empty() { vec!["sqlite".to_owned(), "postgres".to_owned()] } else { chosen } {
        let new_database = || match name.as_str() {
            "sqlite" => None,
            "postgres" => Some(Database::private_postgres(&["fsync=on", "full_page_writes=on"])),
            other => panic!("there is no state database `{other}`"),
        };
        let baseline = std::env::var_os("BASELINE").map(|baseline| {
            println!("{name}, the baseline");
            let postgres = new_database();
            Bench::start(Daemon::new(std::fs::canonicalize(baseline).unwrap()), postgres.as_ref()).burst(true)
        });
        println!("{name}");
        let postgres = new_database();
        let mut bench = Bench::start(Daemon::new(&binary), postgres.as_ref());
        let burst = bench.burst(false);
        if let Some(baseline) = baseline {
            bench.judge("the burst took", burst / baseline, 0.5, "of the baseline's time");
        }
        bench.follow_a_chain();
        bench.list_jobs();
        bench.queue_lengths();
        bench.stalled_sources();
        bench.make_a_past();
        bench.list_during_a_load();
        misses += bench.misses;
    }
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn job(name: &str, path: &str, schedule: &Value) -> Value {
    json!({
        "name": name, "timezone": "UTC", "schedule": schedule,
        "reader": {"dataSource": "files", "path": path, "onNoFiles": "succeed"},
        "writer": {"dataSource": "db", "table": "t", "createTable": true, "writeMode": "overwrite"},
    })
}

fn manual_job(name: &str, path: &str) -> Value {
    job(name, path, &json!({"type": "manual"}))
}

fn backfill(runs: u64) -> Value {
    let from = NaiveDate::from_ymd_opt(1990, 1, 1).unwrap();
    json!({"from": from, "to": from + Days::new(runs - 1), "skipSucceeded": false})
}

impl Bench {
    fn start(mut daemon: Daemon, postgres: Option<&Database>) -> Self {
        match postgres {
            Some(database) => daemon.start(&[("LONGSHORE_DATABASE_URL", &database.url())]),
            None => daemon.start(&[]),
        }
        let bench = Self { daemon, files: temp_folder(), misses: 0 };
        let files = bench.files.path();
        bench.post("/data-sources", json!({"name": "files", "type": "local", "rootPath": files}));
        bench.post("/data-sources", json!({"name": "db", "type": "sqlite", "path": files.join("db")}));
        bench
    }

    /// Many jobs that are due in the same second. Returns the seconds until all had ended. A baseline may not know
    /// `expect` and `tags`.
    fn burst(&mut self, is_baseline: bool) -> f64 {
        // The due time lies twice as far ahead as saving the jobs should take, judging by a hundred.
        let began = Instant::now();
        for number in 0..100 {
            self.post("/jobs", manual_job(&format!("probe{number}"), "/none"));
        }
        let due = (Utc::now() + began.elapsed() * JOBS / 50 + Duration::from_secs(10)).trunc_subsecs(0);
        let schedule = json!({"type": "daily", "at": due.format("%H:%M:%S").to_string()});
        for number in 0..JOBS {
            let mut job = job(&format!("job{number}"), "/none/{TX_DATE}", &schedule);
            if !is_baseline {
                job["expect"] = json!({"by": "09:00"});
                job["tags"] = json!([format!("team{}", number % 20)]);
            }
            self.post("/jobs", job);
        }
        let ahead = (due - Utc::now()).to_std().expect("the jobs are saved before they are due");
        sleep(ahead.saturating_sub(Duration::from_secs(1)));
        self.judge("idle with 10,000 jobs", self.resident_mib(), 64.0, "MiB");

        let (mut newest, mut last_seen_new) = (Value::Null, due);
        while (Utc::now() - last_seen_new).num_seconds() < 5 {
            let id = self.get("/runs?limit=1")["items"][0]["id"].clone();
            if id != newest {
                (newest, last_seen_new) = (id, Utc::now());
            }
            sleep(Duration::from_millis(50));
        }
        self.judge("all have their run after", (last_seen_new - due).as_seconds_f64(), 5.0, "s");

        while self.has_runs("state=queued") || self.has_runs("state=running") {
            sleep(Duration::from_millis(200));
        }
        let runs = self.all_runs();
        let jobs: HashSet<_> = runs.iter().map(|run| &run.job).collect();
        assert_eq!((runs.len(), jobs.len()), (JOBS as usize, JOBS as usize), "runs, and jobs with a run");
        assert!(runs.iter().all(|run| run.state == RunState::Succeeded && run.scheduled_at == due));
        let last_end = runs.iter().filter_map(|run| run.finished_at).max().unwrap();
        println!("  all have ended, finding no file, after: {:.1} s", (last_end - due).as_seconds_f64());
        sleep(Duration::from_secs(15));
        self.judge("idle again", self.resident_mib(), 64.0, "MiB");
        (last_end - due).as_seconds_f64()
    }

    /// How fast one job's runs follow each other, with a short queue and a long one.
    fn queue_lengths(&mut self) {
        let [short, long] = [10, BACKFILL_RUNS].map(|length| {
            let name = format!("queue{length}");
            self.post("/jobs", manual_job(&name, "/none/{TX_DATE}"));
            let round = RATE_RUNS.min(length as usize);
            let seconds: f64 = (0..RATE_RUNS / round).map(|_| self.seconds_for_runs(&name, length, round)).sum();
            (RATE_RUNS - RATE_RUNS / round) as f64 / seconds
        });
        println!("  runs of one job that end each second: {short:.0} with 10 queued, {long:.0} with 10,000");
        self.judge("the same, at worst", 1000.0 / short.min(long), 20.0, "ms a run");
        self.judge("the long queue takes", short / long, 1.25, "of the short one's time");
    }

    /// From the end of the first of a new backfill's runs to that of its `count`th.
    fn seconds_for_runs(&self, job: &str, length: u64, count: usize) -> f64 {
        let queued = self.daemon.api("POST", &format!("/jobs/{job}/backfills"), &backfill(length));
        let [first, last] = [0, count - 1].map(|index| {
            let id = queued["items"][index]["id"].as_str().expect("a run");
            eventually("the run ends", || self.run(id).finished_at)
        });
        self.post(&format!("/jobs/{job}/backfills/cancel"), json!({}));
        (last - first).as_seconds_f64()
    }

    /// A healthy run, started right after many whose servers stop in mid-file.
    fn stalled_sources(&mut self) {
        let servers = [Some(1), Some(4), None].map(|max_connections| {
            let server = ScriptedFtp::start();
            server.put("in.csv", "1234567,some text\n".repeat(200_000));
            server.always(
                "RETR",
                Act::Transfer(Transfer { max_bytes: 1 << 20, ending: Ending::Stall, ..Transfer::USUAL }),
            );
            let mut source = json!(server.source);
            source["password"] = longshore_testkit::PASSWORD.into();
            source["maxConnections"] = json!(max_connections);
            self.post("/data-sources", source);
            server
        });
        write_old_file(self.files.path().join("healthy.csv"), "1\n");
        self.post("/jobs", manual_job("healthy", "/healthy.csv"));
        let names: Vec<_> = (0..STALLED_JOBS).map(|number| format!("stalled{number}")).collect();
        for (name, server) in names.iter().zip(servers.iter().cycle()) {
            let mut job = manual_job(name, "/in.csv");
            job["reader"]["dataSource"] = server.source.name.as_str().into();
            job["writer"] = json!({"dataSource": "files", "path": format!("/out/{name}.csv")});
            self.post("/jobs", job);
        }
        names.iter().for_each(|name| self.post(&format!("/jobs/{name}/runs"), json!({})));
        let healthy = self.daemon.api("POST", "/jobs/healthy/runs", &json!({}));
        let id = healthy["id"].as_str().unwrap();
        let run = eventually("the healthy run succeeds", || {
            Some(self.run(id)).filter(|run| run.state == RunState::Succeeded)
        });
        let waited = (run.started_at.unwrap() - run.created_at).as_seconds_f64();
        self.judge("behind 100 stalled jobs, a healthy run starts after", waited, 1.0, "s");
        sleep(Duration::from_secs(5));
        println!("  memory meanwhile: {:.1} MiB", self.resident_mib());
        names.iter().for_each(|name| self.send("DELETE", &format!("/jobs/{name}"), &Value::Null));
        eventually("the stalled runs are cancelled", || (!self.has_runs("state=running")).then_some(()));
    }

    fn follow_a_chain(&self) {
        for number in 0..CHAIN_DEPTH {
            let mut job = manual_job(&format!("chain{number}"), "/none/{TX_DATE}");
            job["after"] = number.checked_sub(1).map(|before| format!("chain{before}")).into_iter().collect();
            self.post("/jobs", job);
        }
        let began = Instant::now();
        self.post("/jobs/chain0/runs", json!({}));
        while !self.has_runs(&format!("job=chain{}&state=succeeded", CHAIN_DEPTH - 1)) {
            sleep(Duration::from_millis(20));
        }
        println!("  a chain {CHAIN_DEPTH} deep has run after: {:.1} s", began.elapsed().as_secs_f64());
    }

    /// The first page has the chain.
    fn list_jobs(&mut self) {
        let took = self.time_listings(&[
            "/jobs",
            "/jobs?tag=team7",
            "/jobs?overdue=true",
            "/jobs/chain50",
            "/runs?foldEmpty=true",
        ]);
        println!("  listing among 10,000 jobs with `expect`, median: {:.1} ms", took[LISTINGS / 2]);
        self.judge("the same, p99", took[LISTINGS * 99 / 100], 10.0, "ms");
    }

    /// In milliseconds, shortest first.
    fn time_listings(&self, paths: &[impl AsRef<str>]) -> Vec<f64> {
        let mut took = Vec::new();
        for path in paths.iter().cycle().take(LISTINGS) {
            let began = Instant::now();
            self.send("GET", path.as_ref(), &Value::Null);
            took.push(began.elapsed().as_secs_f64() * 1000.0);
        }
        took.sort_by(f64::total_cmp);
        took
    }

    fn make_a_past(&self) {
        self.post("/jobs", manual_job("past", "/none/{TX_DATE}"));
        for _ in 0..BACKFILLS {
            self.send("POST", "/jobs/past/backfills", &backfill(BACKFILL_RUNS));
            self.send("POST", "/jobs/past/backfills/cancel", &json!({}));
        }
    }

    fn list_during_a_load(&mut self) {
        let records = "1234567,some text,2026-01-02,12.50\n".repeat(1_000_000);
        write_old_file(self.files.path().join("big.csv"), records);
        let mut load = manual_job("load", "/big.csv");
        load["writer"]["table"] = json!("big");
        self.post("/jobs", load);
        for _ in 0..200 {
            self.post("/jobs/load/runs", json!({}));
        }
        let queries = ["", "job=past", "state=cancelled", "job=past&state=succeeded", "job=load&state=cancelled"];
        let took = self.time_listings(&queries.map(|query| format!("/runs?{query}")));
        println!("  listing among 100,000 past runs during a load, median: {:.1} ms", took[LISTINGS / 2]);
        self.judge("the same, p99", took[LISTINGS * 99 / 100], 50.0, "ms");
        assert!(self.has_runs("job=load&state=queued"), "the loads have lasted");
        assert_eq!(self.get("/runs?limit=1&state=failed")["items"], json!([]));
    }

    fn judge(&mut self, what: &str, figure: f64, bar: f64, unit: &str) {
        let verdict = if figure < bar { "under" } else { "MISSES" };
        println!("  {what}: {figure:.2} {unit} ({verdict} {bar})");
        self.misses += u32::from(figure >= bar);
    }

    /// Leaves the reply unparsed, since this program may be an unoptimised build.
    fn send(&self, method: &str, path: &str, body: &Value) {
        let reply = self.daemon.exchange(method, &format!("/api/v1{path}"), "", body);
        assert!(matches!(reply, Some((200..300, _))), "{method} {path} gave {reply:?}");
    }

    fn post(&self, path: &str, body: Value) {
        self.send("POST", path, &body);
    }

    fn get(&self, path: &str) -> Value {
        self.daemon.api("GET", path, &Value::Null)
    }

    fn run(&self, id: &str) -> Run {
        serde_json::from_value(self.get(&format!("/runs/{id}"))).unwrap()
    }

    fn has_runs(&self, query: &str) -> bool {
        self.get(&format!("/runs?limit=1&{query}"))["items"] != json!([])
    }

    fn all_runs(&self) -> Vec<Run> {
        let (mut runs, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let mut page = self.get(&format!("/runs?limit=1000{from}"));
            runs.extend(serde_json::from_value::<Vec<Run>>(page["items"].take()).unwrap());
            cursor = page["nextCursor"].as_str().map(|cursor| format!("&cursor={cursor}"));
        }
        runs
    }

    fn resident_mib(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.daemon.process_id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
        kib.unwrap().parse::<f64>().unwrap() / 1024.0
    }
}
