//! The connection to Temporal, and the names of Longshore's task queues there.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, anyhow};
use longshore_daemon::config::TemporalConfig;
use temporalio_client::tonic::{IntoRequest, Status};
use temporalio_client::{
    Client, ClientOptions, ClientTlsOptions, Connection, ConnectionOptions, RetryOptions, TlsOptions, Url,
};
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::DEFAULT_GROUP;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// A worker with nothing to do asks again every minute.
const MAX_WORKER_SILENCE: Duration = Duration::from_secs(75);
const PRESENCE_KEPT_FOR: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Workers,
    NoWorker,
    /// Temporal did not answer.
    Unknown,
}

#[derive(Clone)]
pub struct Link {
    pub(crate) client: Client,
    pub(crate) config: Arc<TemporalConfig>,
    presences: Arc<Mutex<HashMap<String, (Instant, Presence)>>>,
}

impl Link {
    /// Connects, and proves that the namespace can be used.
    pub async fn connect(config: &TemporalConfig) -> anyhow::Result<Self> {
        let TemporalConfig { address, namespace, .. } = config;
        let tls = tls_options(config)?;
        let url = Url::parse(&format!("{}://{address}", if tls.is_some() { "https" } else { "http" }))?;
        let options = ConnectionOptions::new(url)
            .maybe_tls_options(tls)
            .maybe_api_key(config.api_key.as_ref().map(|key| key.expose().to_owned()))
            .connect_timeout(CONNECT_TIMEOUT)
            .retry_options(RetryOptions::builder().max_interval(Duration::from_secs(1)).build())
            .build();
        let connection = timeout(3 * CONNECT_TIMEOUT, Connection::connect(options)).await;
        let connection = connection.map_err(anyhow::Error::from).and_then(|connected| Ok(connected?));
        let connection = connection.map_err(|error| {
            let cause = error.root_cause();
            anyhow!("can't reach Temporal at {address} (`temporal.address`, `tls`, `api_key`, `client_certificate`): {cause}")
        })?;
        let client = Client::new(connection, ClientOptions::new(namespace).build())?;
        let link = Self { client, config: Arc::new(config.clone()), presences: Arc::default() };
        link.has_worker(DEFAULT_GROUP).await.map_err(|status| {
            anyhow!("Temporal refused the namespace `{namespace}` (`temporal.namespace`): {}", status.message())
        })?;
        Ok(link)
    }

    pub(crate) fn workflow_queue(&self) -> String {
        self.config.task_queue.clone()
    }

    pub(crate) fn run_queue(&self, group: &str) -> String {
        format!("{}/{group}/runs", self.config.task_queue)
    }

    /// Apart from the runs, so that a connection test doesn't wait for a load to end.
    pub(crate) fn inspection_queue(&self, group: &str) -> String {
        format!("{}/{group}/inspections", self.config.task_queue)
    }

    /// Many steps ask this, so an answer is shared for a moment.
    pub(crate) async fn presence(&self, group: &str) -> Presence {
        let mut known = self.presences.lock().await;
        known.retain(|_, (asked, _)| asked.elapsed() < PRESENCE_KEPT_FOR);
        if let Some((_, presence)) = known.get(group) {
            return *presence;
        }
        let presence = match timeout(REQUEST_TIMEOUT, self.has_worker(group)).await {
            Ok(Ok(true)) => Presence::Workers,
            Ok(Ok(false)) => Presence::NoWorker,
            Ok(Err(_)) | Err(_) => Presence::Unknown,
        };
        known.insert(group.to_owned(), (Instant::now(), presence));
        presence
    }

    /// A full worker stops asking for runs, but it goes on asking for inspections.
    async fn has_worker(&self, group: &str) -> Result<bool, Status> {
        let request = DescribeTaskQueueRequest {
            namespace: self.config.namespace.clone(),
            task_queue: Some(TaskQueue { name: self.inspection_queue(group), ..TaskQueue::default() }),
            task_queue_type: TaskQueueType::Activity.into(),
            ..DescribeTaskQueueRequest::default()
        };
        let queue = self.client.connection().workflow_service().describe_task_queue(request.into_request()).await?;
        let pollers = queue.into_inner().pollers.into_iter();
        let mut last_seen = pollers.filter_map(|poller| SystemTime::try_from(poller.last_access_time?).ok());
        Ok(last_seen.any(|time| time.elapsed().unwrap_or_default() < MAX_WORKER_SILENCE))
    }

    pub(crate) fn no_worker(group: &str) -> String {
        format!("the worker group `{group}` has no worker; start one with `longshore worker --group {group}`")
    }

    pub(crate) fn unreachable(&self) -> String {
        format!("Temporal at {} can't be reached", self.config.address)
    }
}

fn tls_options(config: &TemporalConfig) -> anyhow::Result<Option<TlsOptions>> {
    if !config.uses_tls() {
        return Ok(None);
    }
    let authority = config.ca_certificate.as_deref().map(|text| pem("ca_certificate", text)).transpose()?;
    let client = match config.client_certificate.as_deref().zip(config.client_key.as_ref()) {
        Some((certificate, key)) => {
            let (certificate, key) = (pem("client_certificate", certificate)?, key.expose().as_bytes().to_vec());
            Some(ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build())
        }
        None => None,
    };
    let options = TlsOptions::builder().maybe_server_root_ca_cert(authority).maybe_client_tls_options(client);
    Ok(Some(options.maybe_domain(config.server_name.clone()).build()))
}

/// `text` is PEM, or the path of a file that holds it.
fn pem(key: &str, text: &str) -> anyhow::Result<Vec<u8>> {
    match text.contains("-----BEGIN") {
        true => Ok(text.as_bytes().to_vec()),
        false => std::fs::read(text).with_context(|| format!("`temporal.{key}`: can't read {text}")),
    }
}
