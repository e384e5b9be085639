//! The list of commands, with their help.

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::calendars::Calendars;
use crate::client::{apply, audit, export, jobs, launch, logs, replay, runs};
use crate::demo::Demo;
use crate::files::Files;
use crate::local::{check, guess, import, preview, run};
use crate::output::{Exit, say, say_json};
use crate::server::{Serve, Worker};

macro_rules! examples {
    ($($line:literal),+ $(,)?) => {
        concat!("Examples:", $("\n  ", $line),+)
    };
}

/// Moves records between file servers, object stores and databases, and lands each exactly once.
#[derive(Parser)]
#[command(name = "longshore", version, after_help = examples!(
    "longshore demo                               # see it work, with nothing to set up",
    "longshore run orders.yaml --date 2026-03-01  # one load, with no daemon",
    "longshore serve                              # the daemon, and then:",
    "longshore apply orders.yaml",
    "longshore trigger orders --wait",
))]
pub enum Command {
    /// Start a daemon with its own FTP server, sample files and jobs
    Demo(Demo),

    /// Run one job in the foreground, with no daemon
    ///
    /// The exit status is 0 if the run succeeded, 1 if it didn't, and 2 if the job file is invalid.
    #[command(after_help = examples!(
        "longshore run orders.yaml --date 2026-03-01",
        "longshore run sources.yaml feeds.yaml --job orders --json --dirty-file dirty.jsonl",
        "longshore run datax-job.json -p \"-Dday=20260301 -Dshop=12\"",
    ))]
    Run(run::Run),

    /// Validate a job file and test its connections
    #[command(after_help = examples!("longshore check orders.yaml", "longshore check --offline orders.yaml"))]
    Check(check::Check),

    /// Show a job's first records as a run would read them
    #[command(after_help = examples!("longshore preview orders.yaml --date 2026-03-01"))]
    Preview(preview::Preview),

    /// Propose a reader for a file: encoding, delimiter, header and column types
    #[command(after_help = examples!(
        "longshore guess sources.yaml /drop/orders.csv.gz --source bank --yaml",
        "longshore guess orders.yaml --date 2026-03-01",
    ))]
    Guess(guess::Guess),

    /// Print the Longshore job file that equals DataX job files, and note what differs
    #[command(after_help = examples!(
        "longshore import datax-job.json > orders.json",
        "longshore import --yaml jobs/*.json -p 'day={TX_DATE:yyyyMMdd}' > feeds.yaml",
    ))]
    Import(import::Import),

    /// Start the daemon: schedules, alerts, the REST API and the console
    #[command(after_help = examples!("longshore serve", "longshore serve --config /etc/longshore/longshore.toml"))]
    Serve(Serve),

    /// Take runs from a daemon that has `[temporal]`, until SIGTERM
    #[command(after_help = examples!("longshore worker --config /etc/longshore/longshore.toml --group bank"))]
    Worker(Worker),

    /// Create or update the daemon's calendars, data sources and jobs from job files, all or none
    #[command(after_help = examples!(
        "longshore apply --dry-run orders.yaml",
        "longshore apply feeds/ --project feeds --prune",
        "longshore apply feeds/ --project feeds --prune --check  # in CI: has anyone changed the daemon by hand?",
    ))]
    Apply(apply::Apply),

    /// Print the daemon's data sources and jobs as a job file, without secrets
    #[command(after_help = examples!("longshore export > all.json", "longshore export --yaml orders"))]
    Export(export::Export),

    /// List the daemon's jobs
    Jobs(jobs::Jobs),

    /// List the daemon's calendars, or import holidays into one
    #[command(after_help = examples!(
        "longshore calendars import cn 2026.json 2027.json",
        "longshore calendars import de holidays.ics --print --yaml > feeds/calendar.yaml",
    ))]
    Calendars(Box<Calendars>),

    /// List who did what, newest first
    #[command(after_help = examples!("longshore audit orders", "longshore audit --user li --from 2026-03-01 --json"))]
    Audit(audit::Audit),

    /// List runs, newest first
    #[command(after_help = examples!("longshore runs --state failed", "longshore runs --job orders --limit 7 --json"))]
    Runs(runs::Runs),

    /// Show one run, with its files and dirty records
    #[command(after_help = examples!("longshore show RUN_ID", "longshore show orders  # the job's last run"))]
    Show(runs::Show),

    /// Print a run's log
    #[command(after_help = examples!("longshore logs RUN_ID", "longshore logs orders --follow  # the job's last run"))]
    Logs(logs::Logs),

    /// List the files that have been loaded, or mark or forget some
    #[command(after_help = examples!(
        "longshore files --name 'orders_202603*'",
        "longshore files mark orders                       # all that is there now counts as loaded",
        "longshore files forget orders.yaml /in/orders.csv  # with no daemon",
    ))]
    Files(Box<Files>),

    /// Start a run of a job now
    #[command(after_help = examples!("longshore trigger orders", "longshore trigger orders --date 2026-03-01 --wait"))]
    Trigger(launch::Trigger),

    /// Start a job's runs for a range of data dates
    #[command(after_help = examples!("longshore backfill orders --from 2026-03-01 --to 2026-03-31 --wait"))]
    Backfill(launch::Backfill),

    /// Go on with a run that failed or was cancelled
    #[command(after_help = examples!("longshore retry RUN_ID --wait", "longshore retry RUN_ID --committed false"))]
    Retry(launch::Retry),

    /// Load a succeeded run's dirty records, as stored or as corrected
    #[command(after_help = examples!(
        "longshore replay RUN_ID --wait                # after mending the job",
        "longshore replay RUN_ID --print > dirty.jsonl # correct each `raw` there, and then:",
        "longshore replay RUN_ID --from dirty.jsonl --wait",
    ))]
    Replay(replay::Replay),

    /// Cancel a run, or a job's backfill
    #[command(after_help = examples!("longshore cancel RUN_ID", "longshore cancel --backfill orders"))]
    Cancel(launch::Cancel),

    /// Stop a job's schedule
    Pause(jobs::Switch),

    /// Restart a job's schedule, from now
    Resume(jobs::Switch),

    /// Print the JSON Schema of job files, for editors
    #[command(after_help = examples!("longshore schema > job.schema.json"))]
    Schema,

    /// Print a shell's completion script
    #[command(after_help = examples!("source <(longshore completions bash)"))]
    Completions { shell: Shell },
}

impl Command {
    pub fn is_server(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Worker(_) | Self::Demo(_))
    }

    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::Demo(command) => command.execute().await,
            Self::Run(command) => command.execute().await,
            Self::Check(command) => command.execute().await,
            Self::Preview(command) => command.execute().await,
            Self::Guess(command) => command.execute().await,
            Self::Import(command) => command.execute(),
            Self::Serve(command) => command.execute().await,
            Self::Worker(command) => command.execute().await,
            Self::Apply(command) => command.execute().await,
            Self::Export(command) => command.execute().await,
            Self::Jobs(command) => command.execute().await,
            Self::Calendars(command) => command.execute().await,
            Self::Audit(command) => command.execute().await,
            Self::Runs(command) => command.execute().await,
            Self::Show(command) => command.execute().await,
            Self::Logs(command) => command.execute().await,
            Self::Files(command) => command.execute().await,
            Self::Trigger(command) => command.execute().await,
            Self::Backfill(command) => command.execute().await,
            Self::Retry(command) => command.execute().await,
            Self::Replay(command) => command.execute().await,
            Self::Cancel(command) => command.execute().await,
            Self::Pause(command) => command.execute("pause").await,
            Self::Resume(command) => command.execute("resume").await,
            Self::Schema => say_json(&longshore_model::job_file_schema()).map(|()| Exit::Success),
            Self::Completions { shell } => print_completions(shell),
        }
    }
}

fn print_completions(shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "longshore", &mut script);
    say(String::from_utf8(script)?.trim_end())?;
    Ok(Exit::Success)
}
