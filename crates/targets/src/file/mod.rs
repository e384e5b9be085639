//! Writes a run's records to one file on an FTP, FTPS or SFTP server, in an object store or in a local folder.
//!
//! The bytes stay out of sight until a [`Publisher`](publish::Publisher) makes them visible, which is the commit.

mod charset;
mod compressor;
mod dialect;
mod encoder;
mod intent;
mod load;
mod outlet;
mod output;
mod publish;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use chrono::Utc;
use longshore_engine::{Begun, Capabilities, Destination, Resolution, Target, TargetLedger};
use longshore_model::{
    Commit, CommitPhase, Compression, ErrorCode, FileFormat, FileWriter, Job, Result, RunFile, SourceFile, paths,
};
use longshore_records::{Encoder, Schema};
use longshore_remote::{OBJECT_UPLOAD_BYTES, Remote};

use self::compressor::Packing;
use self::encoder::LineEncoder;
use self::intent::{Intent, OldFile};
use self::load::{FileLoad, PublishedName};
use self::output::{Output, is_same_server};

/// The batches in the compressor's queue.
const QUEUE_BYTES: usize = 3 << 20;
/// bzip2 needs the most.
const COMPRESSOR_BYTES: usize = 6 << 20;

pub struct FileTarget {
    job: Job,
    writer: FileWriter,
    output: Arc<Output>,
    packing: Packing,
    published: Arc<PublishedName>,
}

impl FileTarget {
    pub fn new(job: &Job, writer: &FileWriter, source: Remote, remote: Remote, spool_dir: &Path) -> Result<Self> {
        let packing = Packing {
            compression: writer.compression(),
            entry_name: entry_name(writer),
            entry_time: Utc::now().with_timezone(&job.zone()).naive_local(),
            spool_dir: spool_dir.to_owned(),
        };
        Ok(Self {
            job: job.clone(),
            writer: writer.clone(),
            output: Arc::new(Output::new(writer, source, remote)?),
            packing,
            published: Arc::default(),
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
    if !is_same_server(target, source) {
        target.connect().await?;
    }
    Ok(TargetLedger::default())
}

fn entry_name(writer: &FileWriter) -> String {
    let extension = if writer.file_format == FileFormat::Text { "txt" } else { "csv" };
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
        let encoder = LineEncoder::new(&self.job, &self.writer, schema)?;
        let preamble = encoder.preamble(&self.writer)?.into();
        Ok(Arc::new(FileDestination {
            output: self.output.clone(),
            packing: self.packing.clone(),
            published: self.published.clone(),
            encoder,
            preamble,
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
    encoder: LineEncoder,
    preamble: Bytes,
}

#[async_trait]
impl Destination for FileDestination {
    fn capabilities(&self) -> Capabilities {
        let compressor = if self.packing.compression == Compression::None { 0 } else { COMPRESSOR_BYTES };
        let parts = if self.output.remote.features().is_object_store { OBJECT_UPLOAD_BYTES } else { 0 };
        Capabilities { max_loads: 1, in_file_order: false, held_bytes: QUEUE_BYTES + compressor + parts }
    }

    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(self.encoder.clone())
    }

    async fn begin(&self, _unit: &str) -> Result<Begun> {
        Ok(Begun::Load(Box::new(FileLoad::begin(self).await?)))
    }
}
