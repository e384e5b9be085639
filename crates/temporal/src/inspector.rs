//! Connection tests, listings, previews and guesses, done by a worker that can reach the server.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::NaiveDate;
use chrono_tz::Tz;
use longshore_model::{
    AmendedFiles, DataSource, ErrorCode, FolderEntry, Guess, Job, LedgerOrder, Preview, Reader, Result, TableInfo,
    TargetColumn,
};
use longshore_runner::{Inspector, Runner};
use longshore_store::Store;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use temporalio_client::{WorkflowGetResultOptions, WorkflowStartOptions};

use crate::link::Presence;
use crate::workflows::{InspectionInput, InspectionWorkflow, Route};
use crate::{DEFAULT_GROUP, Link};

/// It holds the data source itself, which may not have been saved.
#[derive(Serialize, Deserialize)]
struct Question {
    source: DataSource,
    topic: Topic,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Topic {
    Test,
    Browse { path: String },
    Columns { table: String },
    Tables,
    Preview { reader: Box<Reader>, zone: Tz, data_date: Option<NaiveDate> },
    Guess { given: Box<Reader> },
    AmendLedger { job: Box<Job>, order: LedgerOrder },
}

/// The worker's side.
pub(crate) async fn answer(store: &Store, runner: &Runner, id: &str) -> longshore_store::Result<()> {
    let Some(Question { source, topic }) = store.question(id).await? else { return Ok(()) };
    match topic {
        Topic::Test => store.answer(id, &runner.test(&source).await).await,
        Topic::Browse { path } => store.answer(id, &runner.browse(&source, &path).await).await,
        Topic::AmendLedger { job, order } => store.answer(id, &runner.amend_ledger(&job, order).await).await,
        Topic::Columns { table } => store.answer(id, &runner.columns(&source, &table).await).await,
        Topic::Tables => store.answer(id, &runner.tables(&source).await).await,
        Topic::Preview { reader, zone, data_date } => {
            store.answer(id, &runner.preview(&source, &Reader { data_date, ..*reader }, zone).await).await
        }
        Topic::Guess { given } => store.answer(id, &runner.guess(&source, &given).await).await,
    }
}

#[derive(Clone)]
pub(crate) struct TemporalInspector {
    link: Link,
    store: Store,
    /// With none, the group is that of a job which uses the data source.
    group: Option<String>,
}

impl TemporalInspector {
    pub fn new(link: Link, store: Store) -> Self {
        Self { link, store, group: None }
    }

    async fn ask<T: DeserializeOwned>(&self, source: &DataSource, topic: Topic) -> Result<T> {
        let group = match &self.group {
            Some(group) => group.clone(),
            None => self.store.group_of_source(&source.name).await?.unwrap_or_else(|| DEFAULT_GROUP.to_owned()),
        };
        match self.link.presence(&group).await {
            Presence::Workers => {}
            Presence::NoWorker => return Err(ErrorCode::Connection.because(Link::no_worker(&group))),
            Presence::Unknown => return Err(ErrorCode::Connection.because(self.link.unreachable())),
        }
        let id = self.store.ask(&Question { source: source.clone(), topic }).await?;
        if let Err(failure) = self.have_answered(&id, &group).await {
            tracing::warn!("an inspection of `{}` broke off: {failure:#}", source.name);
        }
        self.store.collect_answer(&id).await?.unwrap_or_else(|| {
            Err(ErrorCode::Connection.because(format!("no worker of the group `{group}` answered; see that one runs")))
        })
    }

    async fn have_answered(&self, id: &str, group: &str) -> anyhow::Result<()> {
        let Link { client, config, .. } = &self.link;
        let route = Route { queue: self.link.inspection_queue(group), heartbeat_timeout: config.heartbeat_timeout.0 };
        let options = WorkflowStartOptions::new(self.link.workflow_queue(), format!("inspection/{id}")).build();
        let input = InspectionInput { id: id.to_owned(), route };
        let workflow = client.start_workflow(InspectionWorkflow::run, input, options).await?;
        Ok(workflow.get_result(WorkflowGetResultOptions::default()).await?)
    }
}

#[async_trait]
impl Inspector for TemporalInspector {
    fn in_group(&self, group: &str) -> Option<Arc<dyn Inspector>> {
        Some(Arc::new(Self { group: Some(group.to_owned()), ..self.clone() }))
    }

    async fn test(&self, source: &DataSource) -> Result<()> {
        self.ask(source, Topic::Test).await
    }

    async fn browse(&self, source: &DataSource, path: &str) -> Result<Vec<FolderEntry>> {
        self.ask(source, Topic::Browse { path: path.to_owned() }).await
    }

    async fn amend_ledger(&self, job: &Job, order: LedgerOrder) -> Result<AmendedFiles> {
        let source = self.store.source(&job.reader.data_source).await?.source;
        let group = job.worker_group.clone().unwrap_or_else(|| DEFAULT_GROUP.to_owned());
        let topic = Topic::AmendLedger { job: Box::new(job.clone()), order };
        Self { group: Some(group), ..self.clone() }.ask(&source, topic).await
    }

    async fn columns(&self, source: &DataSource, table: &str) -> Result<Option<Vec<TargetColumn>>> {
        self.ask(source, Topic::Columns { table: table.to_owned() }).await
    }

    async fn tables(&self, source: &DataSource) -> Result<Vec<TableInfo>> {
        self.ask(source, Topic::Tables).await
    }

    async fn preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<Preview> {
        self.ask(source, Topic::Preview { reader: Box::new(reader.clone()), zone, data_date: reader.data_date }).await
    }

    async fn guess(&self, source: &DataSource, given: &Reader) -> Result<Guess> {
        self.ask(source, Topic::Guess { given: Box::new(given.clone()) }).await
    }
}
