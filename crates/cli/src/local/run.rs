//! `longshore run`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use longshore_daemon::config::LogFormat;
use longshore_engine::Progress;
use longshore_model::{DirtyRecord, ErrorCode, RunState};
use longshore_runner::{Foreground, Report};
use serde_json::json;
use tokio::sync::watch;
use tracing::Level;

use super::{LoadedFiles, Selection, Workplace, dry_run};
use crate::job_file::{FileArguments, Invalid, Purpose};
use crate::output::{Exit, Format, counted, remark, say_json, unless_unread};
use crate::progress::{RunBar, report_troubles, summary};

const REDRAW: Duration = Duration::from_millis(100);
const DIRTY_RECORDS_SHOWN: usize = 3;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    file: FileArguments,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    loaded_files: LoadedFiles,
    /// Write the dirty records to this file, as JSON Lines
    #[arg(long, value_name = "PATH")]
    dirty_file: Option<PathBuf>,
    /// Log each step to standard error
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    format: Format,
}

enum Ran {
    Loaded(Box<Report>),
    Checked(Exit),
}

impl Run {
    pub async fn execute(self) -> Result<Exit> {
        let report = match self.load().await {
            Ok(Ran::Loaded(report)) => *report,
            Ok(Ran::Checked(exit)) => return Ok(exit),
            Err(error) => return self.fail_to_start(error),
        };
        self.format.show(&report.run, || summary(&report.run))?;
        if self.dirty_file.is_none() && report.run.state == RunState::Succeeded {
            show_first_dirty_records(&report);
        }
        report_troubles(&report.run);
        Ok(Exit::success_if(report.run.state == RunState::Succeeded))
    }

    /// An error means that no run was made. Once there is one, it alone decides the exit status: a script that is told
    /// of a failure may well load the same files again.
    async fn load(&self) -> Result<Ran> {
        // The run's warnings are reported at its end.
        longshore_daemon::init_logging(LogFormat::Text, if self.verbose { Level::INFO } else { Level::ERROR })?;
        let workplace = Workplace::open()?;
        let stream_file = workplace.settings.spool_dir.join(format!("stream-{:016x}.txt", rand::random::<u64>()));
        let loaded = self.file.load(Purpose::Run { stream_file: &stream_file })?;
        let feed = loaded.feed(self.selection.job.as_deref())?;
        if loaded.documents().any(|document| document.is_dry_run) {
            let connectors = workplace.connectors();
            let dates = self.selection.dates(&feed.job);
            return dry_run::check(connectors, &feed, dates, loaded.warnings(), &self.format).await.map(Ran::Checked);
        }
        let dirty_file = self.dirty_file.as_deref().map(create_dirty_file).transpose()?;

        let dates = self.selection.dates(&feed.job);
        let mut warnings = loaded.warnings();
        let day = dates.scheduled_at.with_timezone(&feed.job.zone()).date_naive();
        warnings.extend(feed.job.calendar.as_ref().and_then(|calendar| calendar.expiry_warning(day)));
        if !feed.job.after.is_empty() {
            warnings.push("only the daemon waits for the jobs in `after`; this run did not".to_owned());
        }
        let cancel = longshore_daemon::shutdown_on_signal()?;
        let foreground = Foreground { cancel, ..workplace.foreground(feed, dates, self.loaded_files.mode()) };
        let mut report = run_with_bar(foreground).await;

        if let Some(file) = dirty_file {
            warnings.extend(write_dirty_file(file, &report));
        }
        let printed = if loaded.documents().any(|document| document.prints_records) {
            self.print_records(&stream_file)
        } else {
            Ok(())
        };
        warnings.extend(printed.err().map(|error| error.to_string()));
        // It is there only after a `streamwriter`.
        let _ = std::fs::remove_file(stream_file);
        report.run.warnings.extend(warnings);
        Ok(Ran::Loaded(report.into()))
    }

    fn fail_to_start(&self, error: anyhow::Error) -> Result<Exit> {
        if self.format.json {
            let code = if error.is::<Invalid>() { ErrorCode::InvalidConfig } else { ErrorCode::Internal };
            say_json(&json!({"state": RunState::Failed, "error": code.because(format!("{error:#}"))}))?;
        }
        Err(error)
    }

    /// With `--json`, standard output is the run's alone.
    fn print_records(&self, stream_file: &Path) -> Result<()> {
        let Ok(mut records) = File::open(stream_file) else { return Ok(()) };
        let mut output: Box<dyn Write> = if self.format.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        unless_unread(io::copy(&mut records, &mut output).map(drop))
    }
}

async fn run_with_bar(foreground: Foreground) -> Report {
    let (progress, status) = (foreground.progress.clone(), foreground.status.subscribe());
    let cancel = foreground.cancel.clone();
    // A cancel waits for a commit under way. Whoever asks twice would rather leave that to the next run.
    tokio::spawn(async move {
        cancel.cancelled().await;
        if tokio::signal::ctrl_c().await.is_ok() {
            std::process::exit(130);
        }
    });
    tokio::select! {
        report = foreground.run() => report,
        never = draw(progress, status) => match never {},
    }
}

async fn draw(
    progress: Arc<Progress>,
    status: watch::Receiver<Option<longshore_model::Run>>,
) -> std::convert::Infallible {
    let mut bar = RunBar::new();
    loop {
        tokio::time::sleep(REDRAW).await;
        if let Some(run) = status.borrow().clone() {
            bar.show(&longshore_model::Run { counts: progress.counts(), ..run });
        }
    }
}

fn create_dirty_file(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("can't write {} (`--dirty-file`)", path.display()))
}

/// Gives a warning if the file lacks any record.
fn write_dirty_file(file: File, Report { run, dirty_records }: &Report) -> Option<String> {
    let write = || {
        let mut file = BufWriter::new(file);
        for record in dirty_records {
            serde_json::to_writer(&mut file, record)?;
            file.write_all(b"\n")?;
        }
        file.flush()
    };
    if let Err(error) = write() {
        return Some(format!("can't write the dirty records (`--dirty-file`): {error}"));
    }
    let kept = dirty_records.len() as u64;
    (kept < run.counts.records_dirty && run.state == RunState::Succeeded).then(|| {
        format!("`--dirty-file` has only the first {}; see LONGSHORE_DIRTY_RECORDS_KEPT", counted(kept, "record"))
    })
}

fn show_first_dirty_records(Report { dirty_records, .. }: &Report) {
    for DirtyRecord { file, line, reason, .. } in dirty_records.iter().take(DIRTY_RECORDS_SHOWN) {
        remark("dirty", format!("{file}:{line}: {reason}"));
    }
    if dirty_records.len() > DIRTY_RECORDS_SHOWN {
        remark("dirty", "and more; `--dirty-file PATH` keeps them");
    }
}
