//! `longshore preview`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Selection, Workplace};
use crate::job_file::{Feed, FileArguments, Purpose};
use crate::output::{Exit, Format, counted, dirty_table, printable, table};

#[derive(Args)]
pub struct Preview {
    #[command(flatten)]
    file: FileArguments,
    #[command(flatten)]
    selection: Selection,
    /// How many records to show, up to 100
    #[arg(long, short = 'n', default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=100))]
    limit: u8,
    #[command(flatten)]
    format: Format,
}

impl Preview {
    pub async fn execute(self) -> Result<Exit> {
        let Feed { job, source, .. } = self.file.load(Purpose::Use)?.feed(self.selection.job.as_deref())?;
        let reader = job.reader.with_dates(self.selection.dates(&job), job.zone());
        let mut preview = Workplace::open()?.connectors().preview(&source, &reader, job.zone()).await?;
        preview.rows.truncate(self.limit.into());
        preview.dirty_records.truncate(self.limit.into());
        self.format.show(&preview, || {
            if reader.is_copy() { describe_copy(&preview, self.limit.into()) } else { describe(&preview) }
        })?;
        Ok(Exit::Success)
    }
}

fn describe_copy(preview: &longshore_model::Preview, limit: usize) -> String {
    let mut lines: Vec<_> = preview.files.iter().take(limit).map(|path| printable(path)).collect();
    if preview.files.len() > limit {
        lines.push("…".to_owned());
    }
    format!("{}\n\nThe files are copied as they are, except those that were copied before.", lines.join("\n"))
}

fn describe(preview: &longshore_model::Preview) -> String {
    let first_file = printable(preview.files.first().map_or("", String::as_str));
    let mut parts = vec![match preview.files.len() {
        0 | 1 => first_file,
        count => format!("{first_file} and {}", counted(count as u64 - 1, "other file")),
    }];
    let names: Vec<&str> = preview.columns.iter().map(|column| column.name.as_str()).collect();
    let types = preview.columns.iter().map(|column| format!("({})", json!(column.kind).as_str().unwrap_or_default()));
    let cells = |row: &Vec<Option<String>>| row.iter().map(|cell| cell.clone().unwrap_or("(null)".into())).collect();
    let rows = [types.collect::<Vec<_>>()].into_iter().chain(preview.rows.iter().map(cells));
    parts.push(if preview.rows.is_empty() { "No records to write.".to_owned() } else { table(&names, rows) });
    if !preview.dirty_records.is_empty() {
        parts.push(dirty_table(&preview.dirty_records));
    }
    parts.join("\n\n")
}
