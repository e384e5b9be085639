//! Every source and target that this build has, joined to the engine; and inspecting them without loading.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use chrono_tz::Tz;
use futures_util::future::{BoxFuture, ready};
use longshore_engine::{Attempt, Connector, DEFAULT_MEMORY_BUDGET, Engine, Source, Target, threads};
use longshore_model::{
    DataSource, ErrorCode, FolderEntry, Guess, Job, Preview, Reader, Result, TableInfo, TargetColumn,
};
use longshore_remote::{HostKeys, LocalRoots, Remotes};
use longshore_sources::Sources;
use longshore_targets::Targets;

/// A zip must be fetched whole before its head can be read, so this is what bounds the preview of a large one.
const INSPECTION_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct EngineSettings {
    /// Bytes that the records in flight may take, over all runs.
    pub memory_budget: usize,
    /// Where files are kept while they are read or built.
    pub spool_dir: PathBuf,
    /// The most dirty records that are stored for one run. All are counted.
    pub dirty_records_kept: usize,
    /// If set, all that `local` and `sqlite` sources may reach.
    pub local_roots: Option<LocalRoots>,
}

impl Default for EngineSettings {
    fn default() -> Self {
        Self {
            memory_budget: DEFAULT_MEMORY_BUDGET,
            spool_dir: std::env::temp_dir(),
            dirty_records_kept: 10_000,
            local_roots: None,
        }
    }
}

/// Its clones share their connection pools.
#[derive(Clone)]
pub struct Connectors {
    settings: Arc<EngineSettings>,
    remotes: Remotes,
    sources: Sources,
    targets: Targets,
}

type Inspection<T> = BoxFuture<'static, Result<T>>;

impl Connectors {
    pub fn new(settings: EngineSettings, host_keys: Arc<dyn HostKeys>) -> Self {
        let remotes = Remotes::new(host_keys, settings.local_roots.clone());
        let sources = Sources::new(remotes.clone(), settings.local_roots.clone(), settings.spool_dir.clone());
        let targets = Targets::new(remotes.clone(), settings.local_roots.clone(), settings.spool_dir.clone());
        Self { settings: Arc::new(settings), remotes, sources, targets }
    }

    /// Each has a memory budget of its own.
    pub fn new_engine(&self) -> Engine {
        Engine::new(Arc::new(self.clone()), self.settings.memory_budget, self.settings.dirty_records_kept)
    }

    pub fn test(&self, source: &DataSource) -> Inspection<()> {
        self.inspect(source, async |all, source| match source.kind.holds_files() {
            true => all.remotes.open(&source).test().await,
            false => all.targets.test(&source).await,
        })
    }

    pub fn browse(&self, source: &DataSource, folder: &str) -> Inspection<Vec<FolderEntry>> {
        let folder = folder.to_owned();
        self.inspect(source, async move |all, source| all.sources.browse(&source, &folder).await)
    }

    /// The columns of the table that a writer's `table` names, or nothing if it is missing.
    pub fn columns(&self, source: &DataSource, table: &str) -> Inspection<Option<Vec<TargetColumn>>> {
        let table = table.to_owned();
        self.inspect(source, async move |all, source| all.targets.columns(&source, &table).await)
    }

    pub fn tables(&self, source: &DataSource) -> Inspection<Vec<TableInfo>> {
        if source.kind.holds_files() {
            let error = ErrorCode::InvalidConfig.because(format!("`{}` holds files, not tables", source.name));
            return Box::pin(ready(Err(error)));
        }
        self.inspect(source, async |all, source| all.targets.tables(&source).await)
    }

    /// The first records as a run would read them. `reader` has its dates filled in.
    pub fn preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Inspection<Preview> {
        let reader = reader.clone();
        self.inspect(source, async move |all, source| {
            let source = all.sources.open_for_preview(&source, &reader, zone)?;
            longshore_engine::preview(&*source, &reader, zone).await
        })
    }

    /// Has the database check a reader's statements, and runs none of them. `reader` has its dates filled in.
    pub fn check_query(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Inspection<()> {
        let reader = reader.clone();
        self.inspect(source, async move |all, source| all.sources.check_query(&source, &reader, zone).await)
    }

    /// A reader for the first file that `given` matches. Its keys for finding and unpacking files are kept.
    pub fn guess(&self, source: &DataSource, given: &Reader) -> Inspection<Guess> {
        let given = given.clone();
        self.inspect(source, async move |all, source| all.sources.guess(&source, &given).await)
    }

    fn inspect<T, F>(&self, source: &DataSource, work: impl FnOnce(Self, DataSource) -> F) -> Inspection<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let work = threads::run(work(self.clone(), source.clone()));
        let name = source.name.clone();
        Box::pin(async move {
            let done = tokio::time::timeout(INSPECTION_TIMEOUT, work).await;
            let seconds = INSPECTION_TIMEOUT.as_secs();
            done.map_err(|_| {
                ErrorCode::Timeout.because(format!("`{}` took over {seconds} s to answer", name.as_str()))
            })?
        })
    }
}

#[async_trait]
impl Connector for Connectors {
    fn source(&self, attempt: &Attempt, job: &Job) -> Result<Arc<dyn Source>> {
        self.sources.open(attempt, job)
    }

    fn target(&self, attempt: &Attempt, job: &Job) -> Result<Box<dyn Target>> {
        let Attempt { dates, source, target, run_id, replay, .. } = attempt;
        self.targets.open(job, dates.data_date, source, target, run_id, replay.is_some())
    }

    async fn root_of(&self, server: &DataSource) -> Result<String> {
        self.remotes.open(server).place("/").await
    }
}
