//! Writes a run's records to one file on an FTP, FTPS or SFTP server or in a local folder.
//!
//! The bytes go to a hidden name beside the target, and one rename commits them.

mod charset;
mod compressor;
mod dialect;
mod encoder;
mod intent;
mod load;
mod lock;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use chrono::Utc;
use longshore_model::{
    Commit, CommitPhase, Compression, ErrorCode, FileFormat, FileWriteMode, FileWriter, Job, Result, RunFile,
    SourceFile, paths,
};
use longshore_records::{Encoder, Schema};
use longshore_remote::Remote;

use self::compressor::Packing;
use self::encoder::LineEncoder;
use self::intent::{Intent, OldFile};
use self::load::FileLoad;
use crate::{Begun, Capabilities, Destination, Settled, Target};

/// The batches in the compressor's queue.
const QUEUE_BYTES: usize = 3 << 20;
/// bzip2 needs the most.
const COMPRESSOR_BYTES: usize = 6 << 20;

pub struct FileTarget {
    job: Job,
    writer: FileWriter,
    output: Arc<Output>,
}

/// The file that a run writes.
struct Output {
    remote: Remote,
    /// Where the run's inputs are.
    source: Remote,
    path: String,
    /// `path` up to where `append` puts its number.
    stem: String,
    /// Whether every file that starts with `stem` counts as earlier output.
    goes_by_stem: bool,
    mode: FileWriteMode,
    marker: Option<String>,
    packing: Packing,
    /// A hidden name and the name that it got, which differs from the stored one if another run took that first.
    landed: OnceLock<(String, String)>,
}

impl FileTarget {
    pub fn new(job: &Job, writer: &FileWriter, source: Remote, remote: Remote, spool_dir: &Path) -> Result<Self> {
        let path = rooted(&writer.path, "writer.path")?;
        let marker = writer.success_marker.as_ref().map(|marker| rooted(&marker.path, "writer.successMarker.path"));
        let packing = Packing {
            compression: writer.compression(),
            entry_name: entry_name(writer),
            entry_time: Utc::now().with_timezone(&job.zone()).naive_local(),
            spool_dir: spool_dir.to_owned(),
        };
        let (mode, marker) = (writer.write_mode, marker.transpose()?);
        let stem = path.strip_suffix(writer.name_ending()).unwrap_or(&path).to_owned();
        let goes_by_stem = writer.name_prefix.is_some();
        let output = Arc::new(Output {
            remote,
            source,
            path,
            stem,
            goes_by_stem,
            mode,
            marker,
            packing,
            landed: OnceLock::new(),
        });
        Ok(Self { job: job.clone(), writer: writer.clone(), output })
    }

    /// Folders and patterns leave the output out, but a path may name it.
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

fn rooted(path: &str, key: &str) -> Result<String> {
    paths::normalize(path)
        .ok_or_else(|| ErrorCode::InvalidConfig.because(format!("`{key}`, {path}, leaves `rootPath`")))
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
    async fn prepare(&self, schema: &Schema) -> Result<Arc<dyn Destination>> {
        self.refuse_erasing_an_input().await?;
        let encoder = LineEncoder::new(&self.job, &self.writer, schema)?;
        let preamble = encoder.preamble(&self.writer)?.into();
        Ok(Arc::new(FileDestination { output: self.output.clone(), encoder, preamble }))
    }

    async fn settle(&self, commit: &Commit) -> Result<Settled> {
        if commit.phase == CommitPhase::Writing {
            return self.sweep(commit).await.map(|()| Settled::NotLanded);
        }
        Intent::of(commit)?.settle(&self.output.remote).await
    }

    async fn sweep(&self, commit: &Commit) -> Result<()> {
        let Ok(intent) = Intent::of(commit) else { return Ok(()) };
        intent.sweep(&self.output.remote).await
    }

    async fn finish(&self, commit: &Commit) -> Result<Vec<RunFile>> {
        let Ok(mut intent) = Intent::of(commit) else { return Ok(Vec::new()) };
        if let Some((_, path)) = self.output.landed.get().filter(|(hidden, _)| *hidden == intent.hidden) {
            intent.path.clone_from(path);
        }
        intent.old_files = self.spare_inputs(intent.old_files, &commit.files).await?;
        intent.finish(&self.output.remote).await
    }
}

struct FileDestination {
    output: Arc<Output>,
    encoder: LineEncoder,
    preamble: Bytes,
}

#[async_trait]
impl Destination for FileDestination {
    fn capabilities(&self) -> Capabilities {
        let compressor = if self.output.packing.compression == Compression::None { 0 } else { COMPRESSOR_BYTES };
        Capabilities { max_loads: 1, in_file_order: false, held_bytes: QUEUE_BYTES + compressor }
    }

    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(self.encoder.clone())
    }

    async fn begin(&self, _unit: &str) -> Result<Begun> {
        Ok(Begun::Load(Box::new(FileLoad::begin(self.output.clone(), self.preamble.clone()).await?)))
    }
}
