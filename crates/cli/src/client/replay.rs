//! `longshore replay`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use futures_util::TryStreamExt;
use longshore_daemon::without_text_mark;
use longshore_model::{DirtyRecord, MendedRecord};
use serde::Deserialize;
use serde_json::{Value, json};

use super::launch::Start;
use crate::job_file::{Invalid, read_text};
use crate::output::{Exit, say};

#[derive(Args)]
pub struct Replay {
    /// The id of the run that set the records aside
    run: String,
    /// The records to load, with their `file`, `line` and corrected `raw`: JSON, or the CSV that the console downloads.
    /// By default all that have not been replayed, as they are stored
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Load nothing, and print the records that have not been replayed as JSON lines
    #[arg(long, conflicts_with_all = ["from", "wait"])]
    print: bool,
    #[command(flatten)]
    start: Start,
}

impl Replay {
    pub async fn execute(self) -> Result<Exit> {
        if self.print {
            let records: Vec<DirtyRecord> =
                self.start.connection.open()?.all(&["runs", &self.run, "dirty-records"]).await?;
            records.iter().filter(|record| record.replayed_by.is_none()).try_for_each(|record| say(json!(record)))?;
            return Ok(Exit::Success);
        }
        let records = match &self.from {
            Some(path) => {
                Some(read_records(path).await.map_err(|why| Invalid(vec![format!("{} {why}", path.display())]))?)
            }
            None => None,
        };
        self.start.one_run(&["runs", &self.run, "replay"], json!({"records": records})).await
    }
}

/// An error is the rest of a sentence that starts with the file's name.
async fn read_records(path: &Path) -> Result<Vec<MendedRecord>, String> {
    let text = read_text(path)?;
    let records = if text.trim_start().starts_with(['{', '[']) { from_json(&text)? } else { from_csv(&text).await? };
    if records.is_empty() { Err("has no record".to_owned()) } else { Ok(records) }
}

/// Takes a record on each line, a list of them, a request's `records` or a reply's `items`.
fn from_json(text: &str) -> Result<Vec<MendedRecord>, String> {
    let mut records = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
        let value = value.map_err(|error| format!("is not valid JSON: {error}"))?;
        let list = [&value, &value["records"], &value["items"]].into_iter().find_map(Value::as_array);
        for record in list.map_or(std::slice::from_ref(&value), Vec::as_slice) {
            let number = records.len() + 1;
            records.push(
                MendedRecord::deserialize(record)
                    .map_err(|error| format!("has a fault in record {number}: {error}"))?,
            );
        }
    }
    Ok(records)
}

async fn from_csv(text: &str) -> Result<Vec<MendedRecord>, String> {
    let invalid = |error| format!("is not valid CSV: {error}");
    let mut reader = csv_async::AsyncReader::from_reader(text.as_bytes());
    let header = reader.headers().await.map_err(invalid)?;
    let [Some(file), Some(line), Some(raw)] =
        ["file", "line", "raw"].map(|name| header.iter().position(|it| it == name))
    else {
        return Err("needs a header with the columns `file`, `line` and `raw`".to_owned());
    };
    let rows: Vec<_> = reader.records().try_collect().await.map_err(invalid)?;
    let record = |row: &csv_async::StringRecord| {
        let number = &row[line];
        Ok(MendedRecord {
            file: without_text_mark(&row[file]).to_owned(),
            line: number.parse().map_err(|_| format!("has `{number}` as a `line`, which is no number"))?,
            raw: Some(without_text_mark(&row[raw]).to_owned()),
        })
    };
    rows.iter().map(record).collect()
}
