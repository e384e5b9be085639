//! A daemon and its workers as real processes, with the Temporal and the PostgreSQL that join them.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Daemon, Database, Process, Temporal, eventually, temp_folder};

pub struct Cluster {
    pub workers: Vec<Process>,
    pub daemon: Daemon,
    pub temporal: Temporal,
    pub state: Database,
    binary: PathBuf,
    /// The configuration that all the processes share.
    variables: Vec<(&'static str, String)>,
    homes: Vec<TempDir>,
}

impl Cluster {
    /// Starts all but the workers. `binary` must have the feature `temporal`.
    pub fn start(binary: impl Into<PathBuf>, state: Database, heartbeat_timeout: &str) -> Self {
        let (binary, temporal, home) = (binary.into(), Temporal::start(), temp_folder());
        let variables = vec![
            ("LONGSHORE_DATABASE_URL", state.url()),
            ("LONGSHORE_SECRET_KEY_FILE", home.path().join("secret.key").display().to_string()),
            ("LONGSHORE_TEMPORAL__ADDRESS", temporal.address()),
            ("LONGSHORE_TEMPORAL__HEARTBEAT_TIMEOUT", heartbeat_timeout.to_owned()),
        ];
        let daemon = Daemon::new(&binary);
        let mut cluster = Self { workers: Vec::new(), daemon, temporal, state, binary, variables, homes: vec![home] };
        cluster.restart_daemon();
        cluster
    }

    /// Kills the daemon, and starts another.
    pub fn restart_daemon(&mut self) {
        let variables: Vec<_> = self.variables.iter().map(|(name, value)| (*name, value.as_str())).collect();
        self.daemon.start(&variables);
    }

    pub fn add_worker(&mut self, group: &str, slots: usize) {
        let home = temp_folder();
        let mut command = Command::new(&self.binary);
        command.args(["worker", "--group", group]).envs(self.variables.iter().cloned());
        command.env("LONGSHORE_DATA_DIR", home.path()).env("LONGSHORE_MAX_ACTIVE_RUNS", slots.to_string());
        let log = home.path().join("log");
        let mut worker = Process::start(&mut command, &log);
        let has_started = || std::fs::read_to_string(&log).is_ok_and(|log| log.contains("working for the group"));
        worker.wait_until("the worker has started", has_started);
        self.workers.push(worker);
        self.homes.push(home);
    }

    /// Starts a run of that job, and returns its id.
    pub fn trigger(&self, job: &str) -> String {
        self.daemon.api("POST", &format!("/jobs/{job}/runs"), &json!({}))["id"].as_str().unwrap().to_owned()
    }

    pub fn get(&self, path: &str) -> Value {
        self.daemon.api("GET", path, &Value::Null)
    }

    /// Waits for the run to end, which must be in success.
    #[track_caller]
    pub fn succeeded(&self, id: &str) -> Value {
        let has_ended = || Some(self.get(&format!("/runs/{id}"))).filter(|run| !run["finishedAt"].is_null());
        let run = eventually("the run ends", has_ended);
        assert_eq!(run["state"], "succeeded", "{run}");
        run
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the daemon:\n{}", self.daemon.log());
            self.workers.iter().for_each(|worker| eprintln!("a worker:\n{}", worker.log()));
        }
    }
}
