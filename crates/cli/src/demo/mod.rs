//! `longshore demo`: an ordinary daemon, set up through its own API, and a partner that feeds it.

mod partner;

use std::fs::{self, File};
use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{Days, NaiveDateTime, Utc};
use clap::Args;
use indicatif::HumanCount;
use longshore_daemon::config::Config;
use longshore_daemon::{Clock, Daemon};
use longshore_model::{Counts, Run, RunState, Secret};
use rand::distr::{Alphanumeric, SampleString};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tracing::Level;

use self::partner::Partner;
use crate::client::launch::wait_for;
use crate::client::{Api, apply};
use crate::job_file::{FileSet, Parameters, Purpose};
use crate::output::{Exit, say, table};
use crate::process;

const JOBS: &str = include_str!("jobs.yaml");
const DAYS: u64 = 7;
/// Held while a demo runs. It also shows that the folder is the demo's to empty.
const LOCK_FILE: &str = "demo.lock";

#[derive(Args)]
pub struct Demo {
    /// The address of the console and the API. By default 127.0.0.1:8686, or a free port if that is taken
    #[arg(long, env = "LONGSHORE_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,
}

/// What the user is told about.
struct Stage {
    url: String,
    token: Secret,
    password: Secret,
    job_file: PathBuf,
    warehouse: PathBuf,
    partner: Partner,
}

impl Demo {
    pub async fn execute(self) -> Result<Exit> {
        let given = process::config_from(&["LONGSHORE_DATA_DIR", "LONGSHORE_ADMIN_TOKEN", "LONGSHORE_ADMIN_PASSWORD"])?;
        // The FTP server warns of every look for a marker that isn't there.
        longshore_daemon::init_logging(given.log_format, Level::ERROR)?;
        let (home, shutdown) = (given.data_dir.join("demo"), longshore_daemon::shutdown_on_signal()?);
        let _lock = start_afresh(&home).with_context(|| format!("can't use {}", home.display()))?;
        let listener = self.bind(&given.listen).await?;
        let listen = listener.local_addr()?.to_string();

        let random = |length| Alphanumeric.sample_string(&mut rand::rng(), length).into();
        let stage = Stage {
            url: format!("http://{}", listen.replace("0.0.0.0", "127.0.0.1")),
            token: given.admin_token.unwrap_or_else(|| random(32)),
            password: given.admin_password.unwrap_or_else(|| random(12)),
            job_file: home.join("jobs.yaml"),
            warehouse: home.join("files/warehouse.db"),
            partner: Partner { folder: home.join("ftp") },
        };
        let (admin_token, admin_password) = (Some(stage.token.clone()), Some(stage.password.clone()));
        let config = Config { listen, data_dir: home, admin_token, admin_password, ..Config::default() };
        let daemon = Daemon::open(config, Clock::system()).await?;
        tokio::select! {
            served = daemon.serve(listener, shutdown) => served?,
            Err(error) = stage.play() => return Err(error),
        }
        Ok(Exit::Success)
    }

    async fn bind(&self, usual: &str) -> Result<TcpListener> {
        let address = self.listen.as_deref().unwrap_or(usual);
        match TcpListener::bind(address).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse && self.listen.is_none() => {
                Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?)
            }
            bound => bound.with_context(|| format!("can't listen on {address} (`--listen`)")),
        }
    }
}

fn start_afresh(home: &Path) -> Result<File> {
    fs::create_dir_all(home)?;
    let (entries, lock_file) = (fs::read_dir(home)?.collect::<Result<Vec<_>, _>>()?, home.join(LOCK_FILE));
    ensure!(entries.is_empty() || lock_file.exists(), "it holds other files; set LONGSHORE_DATA_DIR to another folder");
    let lock = File::create(&lock_file)?;
    ensure!(lock.try_lock().is_ok(), "another demo is running; stop it, or set LONGSHORE_DATA_DIR to another folder");
    for entry in entries.iter().filter(|entry| entry.path() != lock_file) {
        if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path())? } else { fs::remove_file(entry.path())? }
    }
    Ok(lock)
}

fn now() -> NaiveDateTime {
    Utc::now().with_timezone(&longshore_runner::machine_timezone()).naive_local()
}

impl Stage {
    /// Returns only with an error.
    async fn play(&self) -> Result<()> {
        let (api, today) = (Api::new(&self.url, self.token.expose())?, now().date());
        let (first_day, yesterday) = (today - Days::new(DAYS), today - Days::new(1));
        for day in first_day.iter_days().take(DAYS as usize) {
            self.partner.drop_orders(day)?;
            self.partner.drop_payments(day, day == yesterday)?;
            self.partner.drop_invoices(day)?;
        }
        let marker = self.partner.drop_stock(yesterday)?;
        self.partner.drop_readings(now())?;

        let (port, warehouse) = (self.partner.serve_ftp().await?.to_string(), json!(self.warehouse).to_string());
        fs::write(&self.job_file, JOBS.replace("FTP_PORT", &port).replace("WAREHOUSE_FILE", &warehouse))?;
        let files = FileSet::read(std::slice::from_ref(&self.job_file), &Parameters::default(), Purpose::Use)?;
        apply::apply_files(&api, &files, json!({})).await?;

        let mut runs = vec![api.post(&["jobs", "readings", "runs"], &json!({})).await?];
        for job in ["orders", "payments"] {
            let mut reply: Value =
                api.post(&["jobs", job, "backfills"], &json!({"from": first_day, "to": yesterday})).await?;
            runs.extend(serde_json::from_value::<Vec<Run>>(reply["items"].take())?);
        }
        api.post::<Run>(&["jobs", "stock", "runs"], &json!({"dataDate": yesterday})).await?;
        let dirty_run = runs.last().map(|run| run.id.clone()).unwrap_or_default();
        all_succeed(&api, runs).await?;
        all_succeed(&api, once_listed(&api, "runs", ("job", "invoices"), DAYS as usize).await?).await?;
        once_listed::<Value>(&api, "jobs", ("overdue", "true"), 1).await?;
        let mended = self.job_file.with_file_name("mended.jsonl");
        fs::write(&mended, Partner::corrected_payment(yesterday).to_string())?;
        say(self.guide(&loaded_table(&api.all(&["runs"]).await?), &marker, &dirty_run, &mended))?;

        loop {
            tokio::time::sleep(Duration::from_secs(60)).await;
            self.partner.drop_readings(now())?;
        }
    }

    fn guide(&self, loaded: &str, marker: &Path, dirty_run: &str, mended: &Path) -> String {
        let program = std::env::current_exe().unwrap_or("longshore".into());
        let quoted = |path: &Path| {
            let path = path.to_string_lossy();
            shlex::try_quote(&path).map_or(path.to_string(), |quoted| quoted.into_owned())
        };
        let (program, marker, job_file) = (quoted(&program), quoted(marker), quoted(&self.job_file));
        let mended = quoted(mended);
        let (url, token, password) = (&self.url, self.token.expose(), self.password.expose());
        let (warehouse, drops) = (self.warehouse.display(), self.partner.folder.display());
        format!(
            "\
Loaded from the demo's FTP server ({drops})
into SQLite ({warehouse}):

{loaded}

Open the console at {url} and log in as admin with the password {password}

Or try these in another terminal:

  export LONGSHORE_URL={url} LONGSHORE_TOKEN={token}
  alias longshore={program}

  longshore runs                # `stock` is waiting for its success marker
  touch {marker}
  longshore logs stock --follow # now it loads
  longshore show payments       # three dirty records, and why
  longshore replay {dirty_run} --wait --from {mended}
  longshore jobs                # `parcels` is overdue, and `invoices` follows two jobs
  longshore preview {job_file} --job orders

Ctrl-C stops the demo. It starts afresh each time."
        )
    }
}

async fn all_succeed(api: &Api, runs: Vec<Run>) -> Result<()> {
    for run in runs {
        let run = wait_for(api, run).await?;
        ensure!(run.state == RunState::Succeeded, "the demo's job `{}` {}", run.job, run.summary());
    }
    Ok(())
}

/// Waits for what the daemon does by itself.
async fn once_listed<T: DeserializeOwned>(api: &Api, list: &str, filter: (&str, &str), count: usize) -> Result<Vec<T>> {
    loop {
        let items = api.list(&[list], &[filter], count).await?;
        if items.len() == count {
            return Ok(items);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn loaded_table(runs: &[Run]) -> String {
    let row = |(job, note): (&str, &str)| {
        let (mut successes, mut total) = (0, Counts::default());
        for run in runs.iter().filter(|run| run.job == job && run.state == RunState::Succeeded) {
            successes += 1;
            total += run.counts;
        }
        let counts = [successes, total.files_read, total.records_written, total.records_dirty];
        let [successes, files, rows, dirty] = counts.map(|count| HumanCount(count).to_string());
        [job.to_owned(), successes, files, rows, dirty, note.to_owned()]
    };
    let jobs = [
        ("orders", "daily, gzipped GBK"),
        ("payments", "daily, checked against the footer's count"),
        ("invoices", "after orders and payments"),
        ("parcels", "overdue: its sender is silent"),
        ("readings", "every minute, new files only"),
        ("stock", "daily, waiting for its marker"),
    ];
    table(&["JOB", "RUNS", "FILES", "ROWS LOADED", "DIRTY", ""], jobs.map(row))
}
