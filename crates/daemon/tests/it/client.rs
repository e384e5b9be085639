//! A daemon in this process, and a client of its API.

use std::fs;
use std::sync::Once;

use longshore_daemon::Daemon;
use longshore_daemon::config::Config;
use longshore_testkit::{HOST, eventually_async, write_old_file};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::state::State;

pub const ADMIN_TOKEN: &str = "admin-token-51c7e0";
pub const USER_PASSWORD: &str = "a long passphrase";
pub const DATA_DATE: &str = "2025-12-24";

pub struct Api {
    pub state: State,
    pub url: String,
    client: Client,
    shutdown: CancellationToken,
    serving: JoinHandle<anyhow::Result<()>>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

/// The configuration of a daemon on `state`, with `toml` as its file.
pub fn config_of(state: &State, toml: &str) -> Config {
    let file = state.home.path().join("longshore.toml");
    fs::write(&file, format!("data_dir = {:?}\n{toml}", state.home.path())).unwrap();
    let database = state.postgres.as_ref().map(|database| ("LONGSHORE_DATABASE_URL".to_owned(), database.url()));
    let variables = database.into_iter().chain([("LONGSHORE_ADMIN_TOKEN".to_owned(), ADMIN_TOKEN.to_owned())]);
    Config::load_with(Some(&file), variables).unwrap()
}

/// A job that copies a day's numbers within the source `inbox`, in one attempt, with `keys` in place of its own.
pub fn job_with(keys: Value) -> Value {
    let mut job = json!({
        "name": "orders",
        "timezone": "UTC",
        "reader": {"dataSource": "inbox", "path": "/{TX_DATE}.csv", "column": [{"name": "n", "type": "long", "index": 0}]},
        "writer": {"dataSource": "inbox", "path": "/out/{TX_DATE}.csv"},
        "retry": {"attempts": 1},
    });
    job.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    job
}

#[track_caller]
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// One key of each item of a list.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list["items"].as_array().unwrap().iter().map(|item| &item[key]).collect()
}

impl Api {
    pub async fn start(state: State, toml: &str) -> Self {
        let config = config_of(&state, toml);
        Self::start_with(state, config).await
    }

    pub async fn start_with(state: State, config: Config) -> Self {
        static RUN_LOGS: Once = Once::new();
        RUN_LOGS.call_once(|| tracing_subscriber::registry().with(longshore_runner::run_log_layer()).init());
        let daemon = Daemon::open(config, state.clock.clone()).await.unwrap();
        let (listener, shutdown) = (TcpListener::bind((HOST, 0)).await.unwrap(), CancellationToken::new());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let serving = tokio::spawn(daemon.serve(listener, shutdown.clone()));
        Self { state, url, client: Client::builder().no_proxy().build().unwrap(), shutdown, serving }
    }

    pub async fn stop(self) -> State {
        self.shutdown.cancel();
        self.serving.await.unwrap().unwrap();
        self.state
    }

    /// A request such as `GET /healthz`, from nobody.
    pub fn bare(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    /// A request such as `GET /jobs`, under `/api/v1`, from nobody.
    pub fn anonymous(&self, line: &str) -> RequestBuilder {
        self.bare(&line.replacen(' ', " /api/v1", 1))
    }

    pub fn admin(&self, line: &str) -> RequestBuilder {
        self.anonymous(line).bearer_auth(ADMIN_TOKEN)
    }

    pub async fn call(&self, line: &str, body: Value) -> Reply {
        Reply::to(self.admin(line).json(&body)).await
    }

    pub async fn get(&self, path: &str) -> Value {
        Reply::to(self.admin(&format!("GET {path}"))).await.expect(200)
    }

    pub async fn metrics(&self) -> String {
        Reply::to(self.bare("GET /metrics").bearer_auth(ADMIN_TOKEN)).await.text
    }

    /// Creates a user with [`USER_PASSWORD`] and an address at example.com, and returns a token of theirs.
    pub async fn add_user(&self, name: &str, role: &str) -> String {
        let email = format!("{name}@example.com");
        let user = json!({"name": name, "email": email, "role": role, "password": USER_PASSWORD});
        self.call("POST /users", user).await.expect(201);
        text_of(&self.call("POST /tokens", json!({"user": name})).await.expect(201)["token"]).to_owned()
    }

    pub async fn add_job(&self, keys: Value) -> Value {
        self.call("POST /jobs", job_with(keys)).await.expect(201)
    }

    /// Delivers the file of [`DATA_DATE`].
    pub fn deliver(&self, content: impl AsRef<[u8]>) {
        write_old_file(self.state.inbox().join(format!("{DATA_DATE}.csv")), content);
    }

    /// Starts the job `orders` for [`DATA_DATE`], and returns the run's id.
    pub async fn trigger(&self) -> String {
        let run = self.call("POST /jobs/orders/runs", json!({"dataDate": DATA_DATE})).await.expect(202);
        text_of(&run["id"]).to_owned()
    }

    /// The run, once it is in that state. It must not end in another.
    pub async fn wait_for(&self, id: &str, state: &str) -> Value {
        eventually_async(&format!("the run is {state}"), async || {
            let run = self.get(&format!("/runs/{id}")).await;
            assert!(run["state"] == state || run["finishedAt"].is_null(), "expected {state}: {run}");
            (run["state"] == state).then_some(run)
        })
        .await
    }

    /// Triggers a run that must end in that state, and returns its id.
    pub async fn run_until(&self, state: &str) -> String {
        let id = self.trigger().await;
        self.wait_for(&id, state).await;
        id
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, text: String::from_utf8(response.bytes().await.unwrap().into()).unwrap() }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The JSON body, or null. An error must come as a problem.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        let body: Value = serde_json::from_str(&self.text).unwrap_or_default();
        if status >= 400 {
            assert_eq!(self.header("content-type"), "application/problem+json");
            assert_eq!(body["status"], status);
            assert!(!text_of(&body["title"]).is_empty() && !text_of(&body["detail"]).is_empty(), "{body}");
        }
        body
    }

    /// The pointers of a 422.
    #[track_caller]
    pub fn pointers(&self) -> Vec<String> {
        self.expect(422)["errors"].as_array().unwrap().iter().map(|error| text_of(&error["pointer"]).into()).collect()
    }
}
