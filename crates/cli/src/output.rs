//! Results go to standard output, and all else to standard error, so that a result can be piped.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use clap::Args;
use comfy_table::{Table, presets};
use longshore_messages::translate;
use longshore_model::{DirtyRecord, Language, RecordText};
use serde::Serialize;

use crate::job_file::Invalid;

/// Characters of a table's cell. `--json` has the rest.
const MAX_CELL_WIDTH: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Invalid = 2,
}

impl Exit {
    pub fn success_if(is_success: bool) -> Self {
        if is_success { Self::Success } else { Self::Failure }
    }

    /// Reports the error that ended a command.
    pub fn after(error: &anyhow::Error) -> Self {
        if let Some(Invalid(faults)) = error.downcast_ref() {
            faults.iter().for_each(|fault| remark("error", fault));
            return Self::Invalid;
        }
        match error.downcast_ref() {
            Some(error) => explain(error),
            None => remark("error", format!("{error:#}")),
        }
        Self::Failure
    }
}

/// For results that people read as text and programs as JSON.
#[derive(Args)]
pub struct Format {
    /// Print JSON, for programs
    #[arg(long)]
    pub json: bool,
}

impl Format {
    pub fn show(&self, result: &impl Serialize, for_people: impl FnOnce() -> String) -> Result<()> {
        if self.json { say_json(result) } else { say(for_people()) }
    }
}

/// For results that are a job file, or a part of one.
#[derive(Args)]
pub struct Notation {
    /// Print JSON, which is the default
    #[arg(long, conflicts_with = "yaml")]
    json: bool,
    /// Print YAML
    #[arg(long)]
    yaml: bool,
}

impl Notation {
    pub fn show(&self, document: &impl Serialize) -> Result<()> {
        if !self.yaml {
            return say_json(document);
        }
        // The last line break is part of the value if a block of text comes last, and `say` puts one back.
        let text = serde_saphyr::to_string(document)?;
        say(text.strip_suffix('\n').unwrap_or(&text))
    }
}

pub fn say(text: impl Display) -> Result<()> {
    unless_unread(writeln!(io::stdout().lock(), "{}", RecordText::Shown.apply(&text.to_string())))
}

pub fn say_json(value: &impl Serialize) -> Result<()> {
    say(serde_json::to_string_pretty(value)?)
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn unless_unread(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(anyhow::anyhow!("can't print: {error}")),
        _ => Ok(()),
    }
}

/// One labelled line on standard error.
pub fn remark(label: &str, text: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr().lock(), "{label}: {}", printable(&translated(&text.to_string())));
}

/// A message in the language that `LONGSHORE_LANGUAGE` names. Results that programs read must not pass through here.
fn translated(message: &str) -> String {
    let language = std::env::var("LONGSHORE_LANGUAGE").ok().and_then(|tag| Language::of_tag(&tag));
    translate(message, language.unwrap_or_default()).into_owned()
}

pub fn explain(error: &longshore_model::Error) {
    remark("error", error);
    remark("hint", &error.hint);
}

/// Text from files and servers must not steer the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in RecordText::Shown.apply(text).chars() {
        if character.is_control() { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}

pub fn table<Row: IntoIterator<Item = String>>(header: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let cell = |text: &str| match text.char_indices().nth(MAX_CELL_WIDTH) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| cell(name)).collect::<Vec<_>>());
    for row in rows {
        table.add_row(row.into_iter().map(|text| cell(&text)).collect::<Vec<_>>());
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

pub fn dirty_table(records: &[DirtyRecord]) -> String {
    let row = |record: &DirtyRecord| {
        let DirtyRecord { file, line, column, reason, raw, .. } = record.clone();
        [file, line.to_string(), column.unwrap_or_default(), translated(&reason), raw]
    };
    table(&["DIRTY IN", "LINE", "COLUMN", "REASON", "RECORD"], records.iter().map(row))
}

/// `1 file`, `12,000 files`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
