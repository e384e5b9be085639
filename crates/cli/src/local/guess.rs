//! `longshore guess`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use longshore_model::{Reader, Secret, Strings};
use serde_json::json;

use super::{Selection, Workplace};
use crate::job_file::{Feed, FileSet, Parameters, Purpose, escape};
use crate::output::{Exit, Notation};

#[derive(Args)]
pub struct Guess {
    /// A job file (JSON or YAML), a folder of them, or a DataX job file
    file: PathBuf,
    #[command(flatten)]
    parameters: Parameters,
    /// The file to look at, or a pattern. By default the job's own path
    #[arg(conflicts_with_all = ["job", "date", "scheduled_at"])]
    path: Option<String>,
    /// The data source that PATH is on, if the file has several
    #[arg(long, value_name = "NAME", requires = "path")]
    source: Option<String>,
    /// The password of a zip. By default the job's own archivePassword
    #[arg(long, value_name = "PASSWORD", env = "LONGSHORE_ARCHIVE_PASSWORD", hide_env_values = true)]
    archive_password: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    notation: Notation,
}

impl Guess {
    pub async fn execute(self) -> Result<Exit> {
        let (loaded, connectors) =
            (FileSet::read(&[self.file], &self.parameters, Purpose::Use)?, Workplace::open()?.connectors());
        let guess = match &self.path {
            Some(path) => {
                let archive_password = self.archive_password.map(Secret::from);
                let given = Reader { path: Strings::of(&[path]), archive_password, ..Reader::default() };
                connectors.guess(loaded.file_source(self.source.as_deref())?, &given).await?
            }
            None => {
                let Feed { job, source, .. } = loaded.feed(self.selection.job.as_deref())?;
                let mut given = job.reader.with_dates(self.selection.dates(&job), job.zone());
                given.path.0.truncate(1);
                given.archive_password = self.archive_password.map(Secret::from).or(given.archive_password);
                let mut guess = connectors.guess(&source, &given).await?;
                // The job's own keys keep their dates unfilled.
                let Reader { path, include, exclude, entry_filter, sheet, .. } = job.reader;
                if guess.reader.sheet.is_some() && guess.reader.sheet == given.sheet {
                    guess.reader.sheet = sheet;
                }
                if guess.reader.entry_filter == given.entry_filter {
                    guess.reader.entry_filter = entry_filter;
                }
                guess.reader = Reader { path, include, exclude, ..guess.reader };
                guess
            }
        };
        let mut result = json!({"reader": guess.reader.compact()});
        escape(&mut result);
        result["notes"] = json!(guess.notes);
        self.notation.show(&result)?;
        Ok(Exit::Success)
    }
}
