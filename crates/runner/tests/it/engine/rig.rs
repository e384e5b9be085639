//! One job between an inbox and a target, with the engine called as the runner calls it.

use std::ops::Range;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use longshore_engine::{Attempt, Engine, LedgerAccess, Progress};
use longshore_model::{
    Counts, DataSource, DirtyRecord, ErrorCode, Job, LedgerOrder, LedgerTask, Outcome, ReplayFile, ReplayRecord,
    RunDates, RunMode, Trigger, from_json,
};
use longshore_remote::HostKeysInMemory;
use longshore_runner::{Connectors, EngineSettings};
use longshore_testkit::{FileServer, Landing, numbered_records};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::journal::MemoryJournal;

/// The table or folder that is written.
pub const OUT: &str = "out";

pub struct Rig {
    pub inbox: FileServer,
    pub target: Landing,
    /// What is written in place of `target`.
    other_target: Option<DataSource>,
    pub job: Value,
    pub engine: Engine,
    pub journal: Arc<MemoryJournal>,
    pub progress: Arc<Progress>,
    pub cancel: CancellationToken,
    pub mode: RunMode,
    pub trigger: Trigger,
    /// Days after the first data date.
    pub day: i64,
    runs: u32,
}

impl Rig {
    /// From `/in` of a local folder into SQLite, on the data date 2026-01-02. `keys` are merged into the job.
    pub fn new(keys: Value) -> Self {
        Self::between(FileServer::local(), Landing::sqlite(), keys)
    }

    pub fn between(inbox: FileServer, target: Landing, keys: Value) -> Self {
        let column = json!([{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}]);
        let mut job = json!({
            "name": "feed",
            "timezone": "UTC",
            "reader": {"dataSource": inbox.source.name, "path": "/in", "column": column},
            "writer": target.writer(OUT, json!({})),
        });
        merge(&mut job, keys);
        let (journal, progress, cancel) = Default::default();
        let engine = engine(EngineSettings::default());
        let (mode, trigger) = (RunMode::default(), Trigger::Manual);
        Self {
            inbox,
            target,
            other_target: None,
            job,
            engine,
            journal,
            progress,
            cancel,
            mode,
            trigger,
            day: 0,
            runs: 0,
        }
    }

    /// Points the job at a target that the test keeps.
    pub fn writing_to(&mut self, target: &Landing, writer: Value) -> &mut Self {
        self.job["writer"] = writer;
        self.job["writer"]["dataSource"] = json!(target.source().name);
        self.other_target = Some(target.source());
        self
    }

    pub fn deliver(&self, path: &str, ids: Range<u64>) {
        self.inbox.put(path, numbered_records(ids));
    }

    pub fn next_run(&mut self) -> &mut Self {
        self.runs += 1;
        self.journal.begin_next_run();
        self.progress = Arc::default();
        self
    }

    pub async fn attempt(&self) -> Outcome {
        self.engine.attempt(self.describe_attempt()).await
    }

    /// A run that loads the last one's dirty records, as `mend` rewrites them.
    pub async fn replay(&mut self, mend: impl Fn(&str) -> String) -> Outcome {
        let file_of = |dirty: &DirtyRecord| ReplayFile {
            path: dirty.file.clone(),
            layout: self.journal.written().files[&dirty.file].layout.as_deref().cloned(),
            records: vec![ReplayRecord { number: 0, line: dirty.line, raw: mend(&dirty.raw) }],
        };
        let dirty = self.journal.written().dirty.clone();
        let replay = Some(dirty.iter().map(file_of).collect());
        self.next_run();
        self.engine.attempt(Attempt { replay, ..self.describe_attempt() }).await
    }

    /// Another run of the job, on a machine that shares no state with this one.
    pub async fn attempt_elsewhere(&self) -> Outcome {
        let journal = Arc::<MemoryJournal>::default();
        let run_id = format!("elsewhere-{}", self.runs);
        let attempt =
            Attempt { run_id, ledger: journal.clone(), journal, progress: Arc::default(), ..self.describe_attempt() };
        engine(EngineSettings::default()).attempt(attempt).await
    }

    pub fn describe_attempt(&self) -> Attempt {
        let job: Job = from_json(&self.job).unwrap();
        assert_eq!(job.violations(), []);
        Attempt {
            replay: None,
            run_id: format!("run-{}", self.runs),
            dates: self.dates(&job),
            ledger_name: job.ledger_name().to_owned(),
            job,
            trigger: self.trigger,
            mode: self.mode,
            ledger: self.journal.clone(),
            source: self.inbox.source.clone(),
            target: self.other_target.clone().unwrap_or_else(|| self.target.source()),
            journal: self.journal.clone(),
            progress: self.progress.clone(),
            cancel: self.cancel.clone(),
        }
    }

    fn dates(&self, job: &Job) -> RunDates {
        let first: DateTime<Utc> = "2026-01-03T02:30:00Z".parse().unwrap();
        RunDates::scheduled(job, first + TimeDelta::days(self.day))
    }

    /// Marks or forgets those files, or with none marks all.
    pub async fn tell(&self, task: LedgerTask, paths: &[&str]) -> longshore_model::Result<u64> {
        let job: Job = from_json(&self.job).unwrap();
        let (source, target) = (self.inbox.source.clone(), self.target.source());
        let (dates, ledger_name) = (self.dates(&job), job.ledger_name().to_owned());
        let access = LedgerAccess { dates, job, ledger_name, source, target, ledger: self.journal.clone() };
        let paths = Some(paths.iter().map(|&path| path.to_owned()).collect()).filter(|_| !paths.is_empty());
        Ok(self.engine.amend_ledger(access, LedgerOrder { task, paths, data_date: None }).await?.count)
    }

    pub async fn succeeds(&self) -> Counts {
        assert_eq!(self.attempt().await, Outcome::Succeeded);
        let counts = self.progress.counts();
        assert_eq!(counts.records_read, counts.records_written + counts.records_dirty);
        counts
    }

    /// The attempt fails with that code, and its message has all of `words`.
    pub async fn fails(&self, code: ErrorCode, words: &[&str]) {
        match self.attempt().await {
            Outcome::Failed(error) if error.code == code && words.iter().all(|word| error.message.contains(word)) => {}
            other => panic!("expected {code:?} with {words:?}, but got {other:?}"),
        }
    }

    /// The ids in the target, as it gives them.
    pub fn landed(&self) -> Vec<u64> {
        self.target.lines(OUT).iter().map(|line| line.split(',').next().unwrap().parse().unwrap()).collect()
    }

    pub fn landed_sorted(&self) -> Vec<u64> {
        let mut ids = self.landed();
        ids.sort();
        ids
    }

    pub fn inbox_paths(&self) -> Vec<String> {
        self.inbox.files().into_keys().collect()
    }
}

pub fn engine(settings: EngineSettings) -> Engine {
    Connectors::new(settings, Arc::new(HostKeysInMemory::default())).new_engine()
}

pub fn ids(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

fn merge(into: &mut Value, keys: Value) {
    match keys {
        Value::Object(keys) if into.is_object() => {
            keys.into_iter().for_each(|(key, value)| merge(&mut into[key], value))
        }
        value => *into = value,
    }
}
