//! Takes a text through a target's steps as the engine does, and lets a test stop between them.

use std::sync::Arc;

use chrono::NaiveDate;
use longshore_engine::{Begun, CommitError, Destination, Load, Target};
use longshore_formats::{Cutter, Delimited, Format, InputFormat};
use longshore_model::{Commit, CommitPhase, Counts, DataSource, DirtyRecord, Error, ErrorCode, Job, Result};
use longshore_records::{Batch, BlockSize, CopiedFile, Schema};
use longshore_remote::{HostKeysInMemory, Remotes};
use longshore_targets::Targets;
use longshore_testkit::{Landing, data_source};
use serde_json::{Value, json};

pub fn targets() -> Targets {
    Targets::new(Remotes::new(Arc::new(HostKeysInMemory::default()), None), None, std::env::temp_dir())
}

/// One run of a job. Unless told otherwise it reads strings under a header, and allows any number of dirty records.
#[derive(Clone)]
pub struct Loading {
    job: Value,
    pub target: DataSource,
    pub run_id: String,
    pub data_date: NaiveDate,
}

impl Loading {
    pub fn new(target: DataSource, writer: Value) -> Self {
        let reader = json!({"path": "/in.csv", "skipHeader": true});
        let job =
            json!({"name": "job", "timezone": "UTC", "reader": reader, "writer": writer, "limits": {"dirtyRatio": 1}});
        Self { job, target, run_id: uuid::Uuid::now_v7().to_string(), data_date: "2026-01-02".parse().unwrap() }
    }

    /// Into the table `t`, unless `writer` names another.
    pub fn table(landing: &Landing, mut writer: Value) -> Self {
        writer.as_object_mut().unwrap().entry("table").or_insert(json!("t"));
        Self::new(landing.source(), writer)
    }

    /// Sets one of the job's keys.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.job[key] = value;
        self
    }

    /// Reads a file with no header, by columns such as `id:long`.
    pub fn columns(self, columns: &[&str]) -> Self {
        let column = |(index, column): (usize, &&str)| {
            let (name, kind) = column.split_once(':').unwrap_or((column, "string"));
            json!({"index": index, "name": name, "type": kind})
        };
        self.with(
            "reader",
            json!({"path": "/in.csv", "column": columns.iter().enumerate().map(column).collect::<Value>()}),
        )
    }

    /// Copies the text as it is, to `out.csv` in the writer's folder.
    pub fn copying(self) -> Self {
        self.with("reader", json!({"path": "/in.csv", "fileFormat": "binary"}))
    }

    pub fn through(self, target: &DataSource) -> Self {
        Self { target: target.clone(), ..self }
    }

    fn job(&self) -> Job {
        serde_json::from_value(self.job.clone()).unwrap()
    }

    pub fn open(&self) -> Result<Box<dyn Target>> {
        let source = data_source(json!({"name": "elsewhere", "type": "local", "rootPath": "/elsewhere"}));
        targets().open(&self.job(), self.data_date, &source, &self.target, &self.run_id, false)
    }

    pub async fn prepare(&self, text: &str) -> Result<Prepared> {
        let (target, format) = (self.open()?, Format::new(&self.job().reader, &self.run_id)?);
        let cutter = cut(&format, text);
        let destination = target.prepare(&cutter.format().schema().cloned().unwrap_or_default()).await?;
        Ok(Prepared { target: target.into(), destination, format })
    }

    pub async fn write(&self, text: &str) -> Result<Written> {
        if self.job().reader.is_copy() {
            return self.copy(text).await;
        }
        self.prepare(text).await?.write("", text).await
    }

    /// One batch names the file, and its bytes follow.
    async fn copy(&self, text: &str) -> Result<Written> {
        let unit = "/in.csv";
        let target = self.open()?;
        let destination = target.prepare(&Schema::default()).await?;
        let Begun::Load(mut load) = destination.begin(unit).await? else { panic!("a copy has no receipts") };
        let mut start = Batch::new(unit.into(), 1, 0);
        start.copy_of = Some(Box::new(CopiedFile { name: "out.csv".into(), size: Some(text.len() as u64) }));
        load.write(start).await?;
        for chunk in text.as_bytes().chunks(BlockSize::default().bytes) {
            let mut batch = Batch::new(unit.into(), 0, 0);
            batch.bytes = chunk.to_vec();
            load.write(batch).await?;
        }
        Ok(Written { target: target.into(), load, unit: unit.into(), dirty: Vec::new(), records_read: 1 })
    }

    /// Lands the text, and returns its dirty records by line.
    pub async fn run(&self, text: &str) -> Result<Vec<DirtyRecord>> {
        self.write(text).await?.land().await
    }

    /// Lands the text, and returns the lines that were dirty.
    pub async fn dirty_lines(&self, text: &str) -> Vec<u64> {
        self.run(text).await.unwrap().iter().map(|record| record.line).collect()
    }

    pub async fn lands(&self, text: &str) {
        assert_eq!(self.run(text).await.unwrap(), []);
    }

    pub async fn fails(&self, text: &str, code: ErrorCode, naming: &str) {
        assert_error(self.run(text).await.unwrap_err(), code, naming);
    }
}

#[track_caller]
pub fn assert_error(error: Error, code: ErrorCode, naming: &str) {
    assert!(error.code == code && error.message.contains(naming), "expected {code} naming {naming}, got {error}");
}

fn cut(format: &Format, text: &str) -> Box<dyn Cutter> {
    let mut cutter = Delimited.cutter(format, "/in.csv", BlockSize::default());
    cutter.push(text.as_bytes()).unwrap();
    cutter.finish().unwrap();
    cutter
}

pub struct Prepared {
    pub target: Arc<dyn Target>,
    pub destination: Arc<dyn Destination>,
    format: Format,
}

impl Prepared {
    pub async fn write(&self, unit: &str, text: &str) -> Result<Written> {
        let Begun::Load(load) = self.destination.begin(unit).await? else { panic!("`{unit}` has already landed") };
        let (target, unit) = (self.target.clone(), unit.to_owned());
        let mut written = Written { target, load, unit, dirty: Vec::new(), records_read: 0 };
        self.add(&mut written, text).await?;
        Ok(written)
    }

    /// Gives a load one more file.
    pub async fn add(&self, written: &mut Written, text: &str) -> Result<()> {
        let mut cutter = cut(&self.format, text);
        while let Some(block) = cutter.pop() {
            let mut encoder = self.destination.encoder();
            let mut batch = block.convert(&mut *encoder).finished_by(&mut *encoder);
            written.records_read += batch.records_read;
            written.dirty.append(&mut batch.dirty);
            written.dirty.extend(written.load.write(batch).await?);
        }
        Ok(())
    }
}

/// A load that has been given records.
pub struct Written {
    pub target: Arc<dyn Target>,
    pub load: Box<dyn Load>,
    pub dirty: Vec<DirtyRecord>,
    unit: String,
    records_read: u64,
}

impl Written {
    pub fn counts(&self) -> Counts {
        let (records_read, records_dirty) = (self.records_read, self.dirty.len() as u64);
        Counts {
            files_read: 1,
            bytes_read: 99,
            records_read,
            records_written: records_read - records_dirty,
            records_dirty,
            ..Counts::default()
        }
    }

    /// What the engine would store at this step.
    pub fn stored(&self, phase: CommitPhase) -> Commit {
        Commit {
            unit: self.unit.clone(),
            phase,
            intent: self.load.intent(),
            files: Vec::new(),
            counts: self.counts(),
            ledger: None,
        }
    }

    pub async fn sealed(mut self) -> Result<Self> {
        match self.load.seal().await {
            Ok(refused) => self.dirty.extend(refused),
            Err(error) => {
                self.load.abort().await;
                return Err(error);
            }
        }
        self.dirty.sort_by_key(|record| record.line);
        Ok(self)
    }

    pub async fn land(self) -> Result<Vec<DirtyRecord>> {
        self.sealed().await?.commit().await
    }

    pub async fn commit(self) -> Result<Vec<DirtyRecord>> {
        let commit = self.stored(CommitPhase::Committed);
        match self.load.commit(commit.counts).await {
            Ok(()) => self.target.finish(&commit).await.map(|_| self.dirty),
            Err(CommitError::Refused(error)) => Err(error),
            Err(CommitError::InDoubt(error)) => panic!("{error}"),
        }
    }
}
