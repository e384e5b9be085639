//! Plain copies: each input becomes a file of its own under the writer's folder, published as any output is.
//!
//! A unit is one input. It has several outputs only if it is an archive, and its intent is the list of theirs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use chrono::Utc;
use chrono_tz::Tz;
use longshore_engine::{Begun, Capabilities, CommitError, Destination, Load, Resolution, Target, TargetLedger};
use longshore_formats::{OutputFormat, Verbatim};
use longshore_model::{
    Commit, CommitPhase, Compression, Counts, DirtyRecord, ErrorCode, FileState, FileWriteMode, FileWriter, Job,
    Result, RunFile, paths,
};
use longshore_records::{Batch, CopiedFile, Encoder, Schema};
use longshore_remote::{OBJECT_UPLOAD_BYTES, Remote};
use serde::Deserialize;
use serde_json::{Value, json};

use super::intent::{Intent, Method};
use super::load::{FileLoad, PublishedName};
use super::output::Output;
use super::packing::Packing;
use super::publish::{self, is_granted};
use super::{FileDestination, QUEUE_BYTES, encryptor, reach};

/// Their intents are stored together, once for each.
const MAX_ENTRIES: usize = 500;
/// Leaves room below one part's 5 MiB for what encrypting adds.
const MAX_PUT_BYTES: u64 = 3 << 20;

#[derive(Clone)]
pub struct CopyTarget {
    writer: Arc<FileWriter>,
    /// The writer's folder, and the marker.
    folder: Arc<Output>,
    zone: Tz,
    spool_dir: PathBuf,
    /// By hidden name, the copies that this process has published and not yet finished.
    published: Arc<Mutex<HashMap<String, String>>>,
    /// By path, the input that asked for it first in this attempt.
    claims: Arc<Mutex<HashMap<String, String>>>,
}

impl CopyTarget {
    pub fn new(job: &Job, writer: &FileWriter, source: Remote, remote: Remote, spool_dir: &Path) -> Result<Self> {
        let write_mode = if job.writer.erases() { FileWriteMode::Replace } else { writer.write_mode };
        Ok(Self {
            folder: Arc::new(Output::new(writer, source, remote)?),
            writer: Arc::new(FileWriter { write_mode, success_marker: None, ..writer.clone() }),
            zone: job.zone(),
            spool_dir: spool_dir.to_owned(),
            published: Arc::default(),
            claims: Arc::default(),
        })
    }

    fn published(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.published.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The other input that has asked for `path`, if one has.
    fn claim(&self, path: &str, input: &str) -> Option<String> {
        let mut claims = self.claims.lock().unwrap_or_else(PoisonError::into_inner);
        let first = claims.entry(path.to_owned()).or_insert_with(|| input.to_owned());
        (first != input).then(|| first.clone())
    }

    /// What the writer's own layers add to a name.
    fn ending(&self) -> String {
        let packed = match self.writer.compress {
            Compression::Auto | Compression::None => "",
            Compression::Gzip => ".gz",
            Compression::Bzip2 => ".bz2",
            Compression::Zip => ".zip",
            Compression::Zstd => ".zst",
        };
        let encrypted = self.writer.pgp.as_ref().map(|_| if self.writer.is_armored() { ".asc" } else { ".pgp" });
        format!("{packed}{}", encrypted.unwrap_or_default())
    }

    async fn output_of(&self, input: &str, file: &CopiedFile) -> Result<Output> {
        let Output { remote, source, marker, .. } = &*self.folder;
        let path = paths::join(&self.folder.path, &file.name) + &self.ending();
        if marker.as_ref() == Some(&path) {
            let message = format!("{input} would be copied to {path}, which is `writer.successMarker.path`");
            return Err(ErrorCode::InvalidConfig.because(message).with_hint("Leave it out with `reader.exclude`."));
        }
        if remote.place(paths::parent(&path)).await? == source.place(paths::parent(input)).await? {
            let message = format!("`writer.path` would copy {input} into the folder that it is read from");
            return Err(ErrorCode::InvalidConfig.because(message));
        }
        let writer = FileWriter { path, ..FileWriter::clone(&self.writer) };
        let mut output = Output::new(&writer, source.clone(), remote.clone())?;
        output.is_copy = true;
        if let Some(first) = self.claim(&output.path, input) {
            if output.mode != FileWriteMode::Append {
                let message = format!("{first} and {input} would both be copied to {}", output.path);
                let hint = "Leave one out, or set `writer.writeMode` to `append`.";
                return Err(ErrorCode::TargetConflict.because(message).with_hint(hint));
            }
            output.is_name_used = true;
        }
        let is_small = file.size.is_some_and(|size| size <= MAX_PUT_BYTES);
        if is_small && matches!(output.method, Method::Multipart(_)) && output.mode == FileWriteMode::Replace {
            output.method = Method::Put;
        }
        Ok(output)
    }
}

fn intents_of(commit: &Commit) -> Result<Vec<Intent>> {
    Option::deserialize(&commit.intent).map(Option::unwrap_or_default).map_err(|_| {
        ErrorCode::CommitUnknown.because("an earlier attempt of this run wrote records, and the job now copies files")
    })
}

#[async_trait]
impl Target for CopyTarget {
    async fn open_ledger(&self) -> Result<TargetLedger> {
        reach(&self.folder.remote, &self.folder.source).await
    }

    /// An old marker must not vouch for the files that now come.
    async fn prepare(&self, _schema: &Schema) -> Result<Arc<dyn Destination>> {
        let packing = Packing {
            format: Arc::new(Verbatim),
            compression: if self.writer.compress == Compression::Auto {
                Compression::None
            } else {
                self.writer.compress
            },
            encryptor: encryptor(&self.writer).await?.map(Arc::new),
            entry_name: String::new(),
            entry_time: Utc::now().with_timezone(&self.zone).naive_local(),
            spool_dir: self.spool_dir.clone(),
        };
        let Output { remote, marker, method, .. } = &*self.folder;
        if let Some(marker) = marker
            && remote.stat(marker).await?.is_some()
        {
            let removed = remote.remove(marker).await;
            if *method == Method::Direct { is_granted(removed).map(drop) } else { removed }?;
        }
        Ok(Arc::new(CopyDestination { target: self.clone(), packing }))
    }

    async fn resolve(&self, commit: &Commit) -> Result<Resolution> {
        if commit.phase == CommitPhase::Writing {
            return self.sweep(commit).await.map(|()| Resolution::NotLanded);
        }
        let intents = intents_of(commit)?;
        let mut landed = Vec::new();
        for intent in &intents {
            if publish::resolve(&self.folder.remote, intent).await? == Resolution::Landed {
                landed.push(intent.path.as_str());
            }
        }
        if landed.len() == intents.len() {
            return Ok(Resolution::Landed);
        }
        if landed.is_empty() || intents.iter().all(|intent| intent.replaces) {
            return Ok(Resolution::NotLanded);
        }
        let message = format!("only some entries of {} were copied: {}", commit.unit, landed.join(", "));
        Err(ErrorCode::CommitUnknown.because(message).with_hint("Remove those, and retry with `committed` false."))
    }

    async fn sweep(&self, commit: &Commit) -> Result<()> {
        for intent in intents_of(commit).unwrap_or_default() {
            publish::sweep(&self.folder.remote, &intent).await?;
        }
        Ok(())
    }

    async fn finish(&self, commit: &Commit) -> Result<Vec<RunFile>> {
        let mut files = Vec::new();
        for mut intent in intents_of(commit).unwrap_or_default() {
            let published = self.published().remove(&intent.hidden);
            intent.path = published.unwrap_or(intent.path);
            files.extend(publish::finish(&self.folder.remote, &intent).await?);
        }
        Ok(files)
    }

    async fn conclude(&self, is_news: bool) -> Result<Vec<RunFile>> {
        let Output { remote, marker: Some(marker), method, .. } = &*self.folder else { return Ok(Vec::new()) };
        // A drop box may not show the marker that it has.
        let shows_files = matches!(method, Method::Hidden | Method::Multipart(_));
        if !is_news && (!shows_files || remote.stat(marker).await?.is_some()) {
            return Ok(Vec::new());
        }
        // The files that were skipped may have gone to another date's folder.
        if !is_news && remote.stat(&self.folder.path).await?.is_none() {
            return Ok(Vec::new());
        }
        remote.make_folders(paths::parent(marker)).await?;
        remote.upload(marker).await?.finish().await?;
        Ok(vec![RunFile { size: Some(0), ..RunFile::new(marker, FileState::Written) }.noting("success marker")])
    }
}

#[derive(Clone)]
struct CopyDestination {
    target: CopyTarget,
    packing: Packing,
}

#[async_trait]
impl Destination for CopyDestination {
    fn capabilities(&self) -> Capabilities {
        let parts = if self.target.folder.remote.features().is_object_store { OBJECT_UPLOAD_BYTES } else { 0 };
        let held_bytes = QUEUE_BYTES + self.packing.held_bytes() + parts;
        Capabilities { max_loads: usize::MAX, in_file_order: false, held_bytes }
    }

    fn encoder(&self) -> Box<dyn Encoder> {
        Verbatim.encoder()
    }

    async fn begin(&self, unit: &str) -> Result<Begun> {
        let load =
            CopyLoad { destination: self.clone(), input: unit.to_owned(), copies: Vec::new(), paths: HashSet::new() };
        Ok(Begun::Load(Box::new(load)))
    }
}

struct CopyLoad {
    destination: CopyDestination,
    input: String,
    /// All but the last are sealed.
    copies: Vec<(FileLoad, Arc<PublishedName>)>,
    paths: HashSet<String>,
}

impl CopyLoad {
    async fn start(&mut self, file: &CopiedFile) -> Result<()> {
        self.seal().await?;
        let input = &self.input;
        let output = self.destination.target.output_of(input, file).await?;
        if !self.paths.insert(output.path.clone()) {
            return Err(
                ErrorCode::BadFile.because(format!("two entries of {input} would be copied to {}", output.path))
            );
        }
        if self.paths.len() > MAX_ENTRIES {
            let message =
                format!("{input} has more than {MAX_ENTRIES} entries, which is the limit for unpacking a copy");
            return Err(ErrorCode::BadFile
                .because(message)
                .with_hint("Narrow `reader.entryFilter`, or copy it whole."));
        }
        let packing =
            Packing { entry_name: paths::file_name(&file.name).to_owned(), ..self.destination.packing.clone() };
        let destination = FileDestination { output: Arc::new(output), packing, published: Arc::default() };
        self.copies.push((FileLoad::begin(&destination).await?, destination.published));
        Ok(())
    }
}

#[async_trait]
impl Load for CopyLoad {
    fn intent(&self) -> Value {
        let intents: Vec<_> = self.copies.iter().filter_map(|(load, _)| load.intent_to_store()).collect();
        if intents.is_empty() { Value::Null } else { json!(intents) }
    }

    async fn write(&mut self, mut batch: Batch) -> Result<Vec<DirtyRecord>> {
        match (batch.copy_of.take(), self.copies.last_mut()) {
            (Some(file), _) => self.start(&file).await.map(|()| Vec::new()),
            (None, Some((load, _))) => load.write(batch).await,
            (None, None) => Err(ErrorCode::Internal.because("a copy's bytes came before its name")),
        }
    }

    async fn seal(&mut self) -> Result<Vec<DirtyRecord>> {
        match self.copies.last_mut() {
            Some((load, _)) => load.seal().await,
            None => Ok(Vec::new()),
        }
    }

    async fn commit(self: Box<Self>, counts: Counts) -> Result<(), CommitError> {
        for (landed, (load, name)) in self.copies.into_iter().enumerate() {
            match Box::new(load).commit(counts).await {
                Err(CommitError::Refused(error)) if landed > 0 => return Err(CommitError::InDoubt(error)),
                outcome => outcome?,
            }
            self.destination.target.published().extend(name.get().cloned());
        }
        Ok(())
    }

    /// The engine sweeps away the sealed ones.
    async fn abort(mut self: Box<Self>) {
        if let Some((load, _)) = self.copies.pop() {
            Box::new(load).abort().await;
        }
    }
}
