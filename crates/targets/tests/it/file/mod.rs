//! What is particular to the file target. The load trait's own suite runs over it too.

mod commit;
mod content;
mod drop_box;
mod lock;
mod modes;
mod object_store;

use std::collections::BTreeMap;
use std::sync::Arc;

use longshore_engine::{Begun, CommitError, Load, Target};
use longshore_formats::{Cutter, Delimited, Format, InputFormat};
use longshore_model::{Commit, CommitPhase, Counts, DataSource, DirtyRecord, Job, Reader, Result, RunFile, Writer};
use longshore_records::{Batch, BlockSize, Encoder};
use longshore_remote::{HostKeysInMemory, Remotes};
use longshore_targets::FileTarget;
use longshore_testkit::{FileServer, data_source};
use serde_json::{Value, json};

/// One process's pools, a job, and its two ends.
#[derive(Clone)]
struct Writing {
    remotes: Remotes,
    job: Job,
    source: DataSource,
    target: DataSource,
}

/// A load that has been given all its records.
struct Written {
    target: Box<dyn Target>,
    load: Box<dyn Load>,
    dirty: Vec<DirtyRecord>,
}

impl Writing {
    /// The path is `/out.csv` unless `writer` has one.
    fn new(target: &DataSource, mut writer: Value) -> Self {
        writer.as_object_mut().unwrap().entry("path").or_insert(json!("/out.csv"));
        let job = json!({"name": "job", "reader": {"path": "/in.csv"}, "writer": writer});
        Self {
            remotes: Remotes::new(Arc::new(HostKeysInMemory::default()), None),
            job: serde_json::from_value(job).unwrap(),
            source: data_source(json!({"name": "elsewhere", "type": "local", "rootPath": "/elsewhere"})),
            target: target.clone(),
        }
    }

    fn reading(mut self, reader: Value) -> Self {
        self.job.reader = serde_json::from_value(reader).unwrap();
        self
    }

    fn open(&self) -> Box<dyn Target> {
        let Writer::File(writer) = &self.job.writer else { unreachable!() };
        let (source, target) = (self.remotes.open(&self.source), self.remotes.open(&self.target));
        Box::new(FileTarget::new(&self.job, writer, source, target, &std::env::temp_dir()).unwrap())
    }

    async fn write(&self, text: &str) -> Result<Written> {
        let (target, mut cutter) = (self.open(), cut(&self.job.reader, text.as_bytes()));
        let destination = target.prepare(cutter.format().schema().unwrap()).await?;
        let Begun::Load(mut load) = destination.begin("").await? else { panic!("a file has no receipts") };
        let mut dirty = Vec::new();
        for batch in convert(&mut cutter, &mut *destination.encoder()) {
            dirty.extend(batch.dirty.clone());
            load.write(batch).await?;
        }
        Ok(Written { target, load, dirty })
    }

    /// Goes through a whole load as the engine does.
    async fn run(&self, text: &str) -> Result<Vec<RunFile>> {
        self.write(text).await?.land().await
    }
}

impl Written {
    fn stored(&self, phase: CommitPhase) -> Commit {
        Commit {
            unit: String::new(),
            phase,
            intent: self.load.intent(),
            files: Vec::new(),
            counts: Counts::default(),
            ledger: None,
        }
    }

    async fn sealed(mut self) -> Self {
        self.load.seal().await.unwrap();
        self
    }

    async fn land(mut self) -> Result<Vec<RunFile>> {
        if let Err(error) = self.load.seal().await {
            let commit = self.stored(CommitPhase::Abandoned);
            self.load.abort().await;
            return self.target.sweep(&commit).await.and(Err(error));
        }
        self.commit().await
    }

    async fn commit(self) -> Result<Vec<RunFile>> {
        let commit = self.stored(CommitPhase::Committed);
        match self.load.commit(Counts::default()).await {
            Ok(()) => self.target.finish(&commit).await,
            Err(CommitError::Refused(error)) => self.target.sweep(&commit).await.and(Err(error)),
            Err(CommitError::InDoubt(error)) => panic!("{error}"),
        }
    }
}

fn cut(reader: &Reader, bytes: &[u8]) -> Box<dyn Cutter> {
    let mut cutter = Delimited.cutter(&Format::new(reader, "run").unwrap(), "/in.csv", BlockSize::default());
    cutter.push(bytes).unwrap();
    cutter.finish().unwrap();
    cutter
}

fn convert(cutter: &mut Box<dyn Cutter>, encoder: &mut dyn Encoder) -> Vec<Batch> {
    std::iter::from_fn(|| cutter.pop()).map(|block| block.convert(encoder).finished_by(encoder)).collect()
}

fn every_server() -> [FileServer; 3] {
    [FileServer::local(), FileServer::ftp(), FileServer::sftp()]
}

fn put_all(server: &FileServer, files: &[(&str, &str)]) {
    files.iter().for_each(|(path, text)| server.put(path, text));
}

#[track_caller]
fn assert_holds(server: &FileServer, expected: &[(&str, &str)]) {
    let found = server.files();
    let found: BTreeMap<_, _> = found.iter().map(|(path, bytes)| (&**path, str::from_utf8(bytes).unwrap())).collect();
    assert_eq!(found, expected.iter().copied().collect(), "on {}", server.source.name);
}
