//! Requests to the daemon, and its refusals as errors.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use longshore_model::{Run, Violation};
use reqwest::{Client, Method, RequestBuilder, StatusCode, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a daemon that is starting may take to listen.
const START_TIMEOUT: Duration = Duration::from_secs(5);
const START_POLL: Duration = Duration::from_millis(100);
const MAX_PAGE_SIZE: usize = 1000;

#[derive(Args)]
#[command(next_help_heading = "Daemon")]
pub struct Connection {
    /// Where the daemon is
    #[arg(long, env = "LONGSHORE_URL", default_value = "http://127.0.0.1:8686")]
    url: String,
    /// An API token. The variable keeps it out of the list of processes
    #[arg(long, env = "LONGSHORE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// A file that holds the token
    #[arg(long, env = "LONGSHORE_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

impl Connection {
    pub fn open(&self) -> Result<Api> {
        let token = match (self.token.as_ref().filter(|token| !token.is_empty()), &self.token_file) {
            (Some(token), _) => token.clone(),
            (None, Some(path)) => {
                std::fs::read_to_string(path).with_context(|| format!("can't read the token in {}", path.display()))?
            }
            (None, None) => bail!(
                "set LONGSHORE_TOKEN to an API token. The admin's is the daemon's LONGSHORE_ADMIN_TOKEN, or else in \
                 admin-credentials.txt in its data folder"
            ),
        };
        Api::new(&self.url, token.trim())
    }
}

pub struct Api {
    client: Client,
    base: Url,
    token: String,
}

/// The daemon's refusal of a request.
#[derive(Debug, Deserialize)]
pub struct Problem {
    pub status: u16,
    detail: String,
    #[serde(default)]
    pub errors: Vec<Violation>,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.errors[..] {
            [] if self.status == StatusCode::UNAUTHORIZED => write!(formatter, "{} (LONGSHORE_TOKEN)", self.detail),
            [] => formatter.write_str(&self.detail),
            errors => formatter.write_str(&errors.iter().map(Violation::to_string).collect::<Vec<_>>().join("; ")),
        }
    }
}

impl std::error::Error for Problem {}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<String>,
}

impl Api {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.context("LONGSHORE_URL must look like http://127.0.0.1:8686")?;
        ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "LONGSHORE_TOKEN has characters that no token has");
        let mut client = Client::builder().connect_timeout(CONNECT_TIMEOUT).timeout(REPLY_TIMEOUT);
        // A redirect would turn a POST into a GET, and the command would seem to have worked.
        client = client.redirect(reqwest::redirect::Policy::none());
        if base.scheme() == "http" {
            // A machine with no root certificates can still reach a daemon that needs none.
            client = client.tls_certs_only([]);
        }
        if matches!(base.host_str(), Some("127.0.0.1" | "[::1]" | "localhost")) {
            client = client.no_proxy();
        }
        Ok(Self { client: client.build()?, base, token: token.to_owned() })
    }

    /// `route` is the path's segments below `/api/v1`.
    pub fn request(&self, method: Method, route: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(["api", "v1"]).extend(route);
        self.client.request(method, url).bearer_auth(&self.token)
    }

    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let unreachable =
            || format!("no daemon answers at {}; start `longshore serve`, or set LONGSHORE_URL", self.base);
        let untrusted = || {
            format!(
                "the certificate of {} is not trusted; if a private authority issued it, name that one's file in SSL_CERT_FILE",
                self.base
            )
        };
        let reply = send_once_listening(request).await.map_err(|error| {
            let error = anyhow::Error::from(error.without_url());
            let is_untrusted = error.chain().any(|cause| cause.to_string().contains("invalid peer certificate"));
            error.context(if is_untrusted { untrusted() } else { unreachable() })
        })?;
        let status = reply.status();
        let foreign = || format!("{} answered {status}, but not as Longshore does; check LONGSHORE_URL", self.base);
        if status.is_success() {
            return reply.json().await.with_context(foreign);
        }
        Err(reply.json::<Problem>().await.ok().with_context(foreign)?.into())
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &[&str]) -> Result<T> {
        self.send(self.request(Method::GET, route)).await
    }

    pub async fn post<T: DeserializeOwned>(&self, route: &[&str], body: &serde_json::Value) -> Result<T> {
        self.send(self.request(Method::POST, route).json(body)).await
    }

    /// A list's first `limit` items, over as many pages as that takes.
    pub async fn list<T: DeserializeOwned>(
        &self,
        route: &[&str],
        query: &[(&str, &str)],
        limit: usize,
    ) -> Result<Vec<T>> {
        let (mut items, mut cursor) = (Vec::new(), None);
        loop {
            let request = self.request(Method::GET, route).query(query).query(&[("cursor", &cursor)]);
            let size = (limit - items.len()).min(MAX_PAGE_SIZE);
            let page: Page<T> = self.send(request.query(&[("limit", size)])).await?;
            items.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() || items.len() >= limit {
                return Ok(items);
            }
        }
    }

    pub async fn all<T: DeserializeOwned>(&self, route: &[&str]) -> Result<Vec<T>> {
        self.list(route, &[], usize::MAX).await
    }

    /// The run with this id, or else the last run of the job with this name.
    pub async fn find_run(&self, id_or_job: &str) -> Result<Run> {
        if let Some(run) = if_found(self.get(&["runs", id_or_job]).await)? {
            return Ok(run);
        }
        let last = self.list(&["runs"], &[("job", id_or_job)], 1).await?.pop();
        last.with_context(|| {
            format!("`{id_or_job}` is neither a run's id nor a job that has run; see `longshore runs`")
        })
    }
}

/// A refused connection has carried no request, so trying again can't do anything twice.
async fn send_once_listening(request: RequestBuilder) -> reqwest::Result<reqwest::Response> {
    let start = Instant::now();
    while let Some(copy) = request.try_clone().filter(|_| start.elapsed() < START_TIMEOUT) {
        match copy.send().await {
            Err(error) if is_refused(&error) => tokio::time::sleep(START_POLL).await,
            reply => return reply,
        }
    }
    request.send().await
}

fn is_refused(error: &(dyn std::error::Error + 'static)) -> bool {
    let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
    kind == Some(std::io::ErrorKind::ConnectionRefused) || error.source().is_some_and(is_refused)
}

pub fn if_found<T>(reply: Result<T>) -> Result<Option<T>> {
    match reply {
        Err(error) if error.downcast_ref().is_some_and(|problem: &Problem| problem.status == StatusCode::NOT_FOUND) => {
            Ok(None)
        }
        reply => reply.map(Some),
    }
}
