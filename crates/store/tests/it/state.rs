//! A state database with a clock that the test moves. The runner's and the daemon's tests include this file too.
#![allow(dead_code)]

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use longshore_model::{Job, Outcome, Run, RunDates, Trigger};
use longshore_store::{Clock, Lease, Location, PageRequest, RunFilter, Store};
use longshore_testkit::{Database, data_source, temp_folder};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Makes two tests of each `async fn name(state: State)`, one on each database.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::state::State::on(None).await).await;
            }
        )*}
        mod postgres {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::state::State::on(Some(longshore_testkit::Database::postgres())).await).await;
            }
        )*}
    };
}
pub(crate) use on_both_databases;

pub const EVERYTHING: PageRequest = PageRequest { limit: 100_000, cursor: None };

pub fn time(text: &str) -> DateTime<Utc> {
    format!("{text}Z").parse().unwrap()
}

/// A job between the sources `inbox` and `warehouse`, with `keys` laid over it.
pub fn job(keys: Value) -> Job {
    let mut job = json!({
        "name": "orders",
        "timezone": "UTC",
        "reader": {"dataSource": "inbox", "path": "/{TX_DATE}.csv"},
        "writer": {"dataSource": "warehouse", "table": "orders", "createTable": true},
    });
    lay_over(&mut job, keys);
    serde_json::from_value(job).unwrap()
}

fn lay_over(base: &mut Value, top: Value) {
    match top {
        Value::Object(keys) if base.is_object() => {
            keys.into_iter().for_each(|(key, top)| lay_over(&mut base[key], top))
        }
        top => *base = top,
    }
}

pub struct State {
    pub store: Store,
    pub location: Location,
    pub postgres: Option<Database>,
    pub home: TempDir,
    pub clock: Clock,
    now: Arc<Mutex<DateTime<Utc>>>,
}

impl State {
    /// With the sources `inbox`, a local folder, and `warehouse`, an SQLite file.
    pub async fn on(postgres: Option<Database>) -> Self {
        let (home, now) = (temp_folder(), Arc::new(Mutex::new(time("2026-01-01T00:00:00"))));
        let location = match &postgres {
            Some(database) => Location::Postgres(database.url()),
            None => Location::Sqlite(home.path().join("longshore.db")),
        };
        let shown = now.clone();
        let clock = Clock::new(move || *shown.lock().unwrap());
        let store = Store::open(&location, &home.path().join("secret.key"), clock.clone()).await.unwrap();
        let state = Self { store, location, postgres, home, clock, now };
        std::fs::create_dir(state.inbox()).unwrap();
        for source in [
            json!({"name": "inbox", "type": "local", "rootPath": state.inbox()}),
            json!({"name": "warehouse", "type": "sqlite", "path": state.inbox().join("warehouse.db")}),
        ] {
            state.store.create_source(&data_source(source)).await.unwrap();
        }
        state
    }

    pub fn inbox(&self) -> PathBuf {
        self.home.path().join("files")
    }

    pub fn key_file(&self) -> PathBuf {
        self.home.path().join("secret.key")
    }

    /// Another handle with connections of its own, as another process would have.
    pub async fn reopen(&self) -> Store {
        Store::open(&self.location, &self.key_file(), self.clock.clone()).await.unwrap()
    }

    pub fn set_time(&self, now: DateTime<Utc>) {
        *self.now.lock().unwrap() = now;
    }

    pub fn advance(&self, by: TimeDelta) {
        self.set_time(self.clock.now() + by);
    }

    pub async fn add_job(&self, keys: Value) -> Job {
        self.store.create_job(&job(keys)).await.unwrap().job
    }

    /// Queues a run for that day of January 2025, and returns its id.
    pub async fn queue(&self, job: &Job, trigger: Trigger, day: u32) -> String {
        let dates = RunDates::for_data_date(job, NaiveDate::from_ymd_opt(2025, 1, day).unwrap(), self.clock.now());
        self.store.create_runs(job, trigger, &[dates], None).await.unwrap().remove(0).id
    }

    /// Begins every step that may begin.
    pub async fn begin_all(&self) -> Vec<Lease> {
        let mut all = Vec::new();
        while let leases @ [_, ..] = &self.store.begin_steps(100).await.unwrap()[..] {
            all.extend_from_slice(leases);
        }
        all
    }

    #[track_caller]
    pub fn begin_one(&self) -> impl Future<Output = Lease> {
        let caller = std::panic::Location::caller();
        async move {
            let mut leases = self.begin_all().await;
            assert_eq!(leases.len(), 1, "steps begun at {caller}");
            leases.remove(0)
        }
    }

    pub async fn end(&self, lease: &Lease, outcome: Outcome) -> Run {
        self.store.end_step(lease, outcome, None, &[]).await.unwrap().expect("a current lease")
    }

    pub async fn run(&self, id: &str) -> Run {
        self.store.run(id).await.unwrap()
    }

    /// Oldest first.
    pub async fn runs_of(&self, job: &str) -> Vec<Run> {
        let filter = RunFilter { job: Some(job.to_owned()), ..RunFilter::default() };
        self.store.runs(&filter, &EVERYTHING).await.unwrap().items.into_iter().rev().collect()
    }

    /// The rows of a query that selects one text column, read around the store.
    pub fn column(&self, query: &str) -> Vec<String> {
        match &self.postgres {
            Some(database) => database.rows(query).concat(),
            None => {
                let db = rusqlite::Connection::open(self.home.path().join("longshore.db")).unwrap();
                let mut select = db.prepare(query).unwrap();
                select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
            }
        }
    }
}
