//! Writes a run's records to one file on an FTP, FTPS or SFTP server, in an object store or in a local folder.
//!
//! The bytes stay out of sight until a [`Publisher`](publish::Publisher) makes them visible, which is the commit.

mod compressor;
mod copy;
mod intent;
mod load;
mod outlet;
mod output;
mod packing;
mod publish;
mod sink;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use chrono::Utc;
use longshore_engine::{Begun, Capabilities, Destination, Resolution, Target, TargetLedger};
use longshore_formats::{OutputColumn, OutputPlan, output_format};
use longshore_model::{Commit, CommitPhase, ErrorCode, FileWriter, Job, Result, RunFile, SourceFile, paths};
use longshore_pgp::Encryptor;
use longshore_records::{Encoder, Schema};
use longshore_remote::{OBJECT_UPLOAD_BYTES, Remote};

pub use self::copy::CopyTarget;
use self::intent::{Intent, OldFile};
use self::load::{FileLoad, PublishedName};
use self::output::Output;
use self::packing::Packing;
use crate::mapping::outputs;

/// The batches in the compressor's queue.
const QUEUE_BYTES: usize = 3 << 20;

pub struct FileTarget {
    job: Job,
    writer: FileWriter,
    output: Arc<Output>,
    spool_dir: PathBuf,
    published: Arc<PublishedName>,
}

impl FileTarget {
    pub fn new(job: &Job, writer: &FileWriter, source: Remote, remote: Remote, spool_dir: &Path) -> Result<Self> {
        Ok(Self {
            job: job.clone(),
            writer: writer.clone(),
            output: Arc::new(Output::new(writer, source, remote)?),
            spool_dir: spool_dir.to_owned(),
            published: Arc::default(),
        })
    }

    /// For a replay, whose first run has had the name.
    pub fn after_first_run(mut self) -> Self {
        Arc::make_mut(&mut self.output).is_name_used = true;
        self
    }

    /// Made only for a load: resolving an earlier commit must not depend on a key that has since expired.
    async fn packing(&self, schema: &Schema) -> Result<Packing> {
        let writer = &self.writer;
        let zone = self.job.zone();
        let columns = outputs(schema, self.job.mapping.as_ref())?.into_iter().map(|output| OutputColumn {
            position: output.field,
            name: output.name,
            field: schema.fields[output.field].clone(),
        });
        let plan = OutputPlan { writer, columns: columns.collect(), zone, spool_dir: &self.spool_dir };
        Ok(Packing {
            format: output_format(&plan)?.into(),
            compression: writer.compression(),
            encryptor: encryptor(writer).await?.map(Arc::new),
            entry_name: entry_name(writer),
            entry_time: Utc::now().with_timezone(&zone).naive_local(),
            spool_dir: self.spool_dir.clone(),
        })
    }

    /// The reader's folders and patterns skip the output, but one of its paths may name it outright.
    async fn refuse_erasing_an_input(&self) -> Result<()> {
        let Output { remote, source, path, .. } = &*self.output;
        let place = remote.place(path).await?;
        for input in self.job.reader.path.iter().filter(|_| self.job.writer.erases()) {
            if source.place(input).await? == place {
                let message = format!("`writer.path` would replace {path}, which the run reads");
                return Err(ErrorCode::InvalidConfig.because(message));
            }
        }
        Ok(())
    }

    /// Takes the run's inputs out of what `overwrite` removes.
    async fn spare_inputs(&self, old_files: Vec<OldFile>, inputs: &[SourceFile]) -> Result<Vec<OldFile>> {
        let Output { remote, source, .. } = &*self.output;
        let on_server = |remote: &Remote, path: &str| paths::join(remote.source().root_path(), path);
        let inputs = if self.job.reader.is_query() { &[] } else { inputs };
        let mut removable = Vec::new();
        'old: for old in old_files {
            for input in inputs.iter().filter(|input| paths::file_name(&input.path) == paths::file_name(&old.path)) {
                // One server may go by two names or two protocols, so the same path and size anywhere count too.
                let is_twin = input.size == old.size && on_server(source, &input.path) == on_server(remote, &old.path);
                if is_twin || source.place(&input.path).await? == remote.place(&old.path).await? {
                    continue 'old;
                }
            }
            removable.push(old);
        }
        Ok(removable)
    }
}

/// A file server has no ledger. Logging in now keeps a run from downloading what it has nowhere to put.
async fn reach(target: &Remote, source: &Remote) -> Result<TargetLedger> {
    if !target.is_same_server(source) {
        target.connect().await?;
    }
    Ok(TargetLedger::default())
}

/// Unlocking a key is slow by design, so it is kept off the async threads.
async fn encryptor(writer: &FileWriter) -> Result<Option<Encryptor>> {
    let Some(pgp) = writer.pgp.clone() else { return Ok(None) };
    let is_armored = writer.is_armored();
    let unlocked = tokio::task::spawn_blocking(move || Encryptor::new(&pgp, is_armored)).await;
    unlocked.map_err(|error| ErrorCode::Internal.because(format!("can't read `writer.pgp`: {error}")))?.map(Some)
}

fn entry_name(writer: &FileWriter) -> String {
    let extension = writer.format().extension();
    match &writer.entry_name {
        Some(name) => name.trim_start_matches('/').to_owned(),
        None => format!("{}.{extension}", paths::split_extension(paths::file_name(&writer.path)).0),
    }
}

#[async_trait]
impl Target for FileTarget {
    async fn open_ledger(&self) -> Result<TargetLedger> {
        reach(&self.output.remote, &self.output.source).await
    }

    async fn prepare(&self, schema: &Schema) -> Result<Arc<dyn Destination>> {
        self.refuse_erasing_an_input().await?;
        Ok(Arc::new(FileDestination {
            output: self.output.clone(),
            packing: self.packing(schema).await?,
            published: self.published.clone(),
        }))
    }

    async fn resolve(&self, commit: &Commit) -> Result<Resolution> {
        if commit.phase == CommitPhase::Writing {
            return self.sweep(commit).await.map(|()| Resolution::NotLanded);
        }
        publish::resolve(&self.output.remote, &Intent::of(commit)?).await
    }

    async fn sweep(&self, commit: &Commit) -> Result<()> {
        let Ok(intent) = Intent::of(commit) else { return Ok(()) };
        publish::sweep(&self.output.remote, &intent).await
    }

    async fn finish(&self, commit: &Commit) -> Result<Vec<RunFile>> {
        let Ok(mut intent) = Intent::of(commit) else { return Ok(Vec::new()) };
        if let Some((_, path)) = self.published.get().filter(|(hidden, _)| *hidden == intent.hidden) {
            intent.path.clone_from(path);
        }
        intent.old_files = self.spare_inputs(intent.old_files, &commit.files).await?;
        publish::finish(&self.output.remote, &intent).await
    }
}

struct FileDestination {
    output: Arc<Output>,
    packing: Packing,
    published: Arc<PublishedName>,
}

#[async_trait]
impl Destination for FileDestination {
    fn capabilities(&self) -> Capabilities {
        let parts = if self.output.remote.features().is_object_store { OBJECT_UPLOAD_BYTES } else { 0 };
        Capabilities { max_loads: 1, in_file_order: false, held_bytes: QUEUE_BYTES + self.packing.held_bytes() + parts }
    }

    fn encoder(&self) -> Box<dyn Encoder> {
        self.packing.format.encoder()
    }

    async fn begin(&self, _unit: &str) -> Result<Begun> {
        Ok(Begun::Load(Box::new(FileLoad::begin(self).await?)))
    }
}
