//! Translates a DataX job file into a Longshore job file.
//!
//! The result is an ordinary job file's JSON, which may still hold `${NAME}`. Running a DataX job is running that
//! result, so `longshore import` shows exactly what `longshore run` does, and there is no second engine.

mod charset;
mod columns;
mod database;
mod file_writer;
mod parameters;
mod query;
mod reader;
mod section;
mod server;
mod setting;
mod sql;

use std::collections::BTreeMap;
use std::path::Path;

use longshore_model::{SourceType, Violation};
use serde_json::{Value, json};

pub use crate::section::Note;
use crate::section::Notes;
use crate::section::Section;

type Result<T> = std::result::Result<T, Violation>;

/// What a translation depends on besides the file's text.
pub struct Context<'a> {
    /// The job's name: DataX jobs have none of their own.
    pub name: &'a str,
    pub parameters: &'a BTreeMap<String, String>,
    /// Whether a `$name` with no value becomes `${name}`, to be given later. Otherwise it stays text, as in DataX.
    pub defer_parameters: bool,
    /// Where relative local paths start.
    pub working_folder: &'a Path,
    /// The file that stands in for `streamwriter`'s standard output.
    pub stream_file: &'a Path,
}

#[derive(Debug)]
pub struct Translation {
    pub job_file: Value,
    pub notes: Vec<Note>,
    /// Whether DataX would print the records that go to [`Context::stream_file`].
    pub prints: bool,
    /// Whether the job is only to be checked.
    pub is_dry_run: bool,
}

/// One end of the job: its data source, and the reader's or writer's keys.
struct End {
    source: Value,
    keys: Value,
}

/// Whether `text` is meant as a DataX job, even if it is malformed. Our own job files have no key `job`.
pub fn recognizes(text: &str) -> bool {
    let opens_an_object =
        |rest: &str| rest.trim_start().strip_prefix(':').is_some_and(|rest| rest.trim_start().starts_with('{'));
    ["\"job\"", "'job'"].iter().any(|key| text.split(key).skip(1).any(opens_an_object))
}

pub fn translate(text: &str, context: &Context) -> Result<Translation> {
    let notes = Notes::default();
    let mut file = Section::root(parameters::parse(text, context, &notes)?, &notes)?;
    file.ignore(&["core", "entry", "common", "setting"], "tunes DataX itself");
    let mut job = file.section("job")?;
    let mut content = job.only_section("content")?;
    if let Some(mut transformer) = content.sections("transformer")?.pop() {
        let name = transformer.text("name")?.unwrap_or_default();
        return Err(transformer.refuse("name", format!("the transformer `{name}` is not supported; use `postSql`")));
    }

    let readers = ["ftpreader", "txtfilereader", "postgresqlreader", "mysqlreader"];
    let (plugin, mut parameter) = plugin_of(content.section("reader")?, &readers)?;
    let mut reader = match plugin.as_str() {
        "postgresqlreader" => query::translate(&mut parameter, SourceType::Postgres)?,
        "mysqlreader" => query::translate(&mut parameter, SourceType::Mysql)?,
        _ => reader::translate(&mut parameter, plugin == "ftpreader", context)?,
    };
    drop(parameter);

    let writers = ["ftpwriter", "txtfilewriter", "postgresqlwriter", "mysqlwriter", "streamwriter"];
    let (plugin, mut parameter) = plugin_of(content.section("writer")?, &writers)?;
    let (mut mapping, mut prints) = (None, false);
    let mut writer = match plugin.as_str() {
        "ftpwriter" | "txtfilewriter" => file_writer::translate(&mut parameter, plugin == "ftpwriter", context)?,
        "streamwriter" => file_writer::stream(&mut parameter, context, &mut prints)?,
        _ => {
            let kind = if plugin == "mysqlwriter" { SourceType::Mysql } else { SourceType::Postgres };
            mapping = Some(columns::place(&mut parameter, &mut reader.keys)?);
            database::translate(&mut parameter, kind)?
        }
    };
    if mapping.is_none() {
        file_writer::write_dates_as_datax(&reader.keys, &mut writer.keys);
    }
    let mut setting = job.optional_section("setting")?;
    let is_dry_run = setting::is_dry_run(&mut setting)?;
    let limits = setting::limits(setting)?;
    drop((parameter, content, job, file));

    let name: String = context.name.chars().map(name_character).take(90).collect();
    reader.name(&format!("{}_source", name.replace('-', "_")));
    writer.name(&format!("{}_target", name.replace('-', "_")));
    let mut job_file = json!({
        "dataSources": [reader.source, writer.source],
        "jobs": [{"name": name, "reader": reader.keys, "writer": writer.keys, "mapping": mapping, "limits": limits}],
    });
    drop_nulls(&mut job_file);
    Ok(Translation { job_file, notes: notes.take(), prints, is_dry_run })
}

/// Where, in the DataX file, the key at this pointer of its translation came from. Most keys keep their names.
pub fn origin(pointer: &str) -> String {
    let (reader, writer) = ("/job/content/0/reader/parameter", "/job/content/0/writer/parameter");
    let places = [
        ("/dataSources/0", reader),
        ("/dataSources/1", writer),
        ("/jobs/0/reader", reader),
        ("/jobs/0/writer", writer),
        ("/jobs/0/limits", "/job/setting"),
    ];
    let moved = places.iter().find_map(|(ours, theirs)| Some(format!("{theirs}{}", pointer.strip_prefix(ours)?)));
    moved.unwrap_or_else(|| "/job".to_owned())
}

fn plugin_of<'a>(mut plugin: Section<'a>, supported: &[&str]) -> Result<(String, Section<'a>)> {
    let name = plugin.required_text("name")?;
    if !supported.contains(&name.to_lowercase().as_str()) {
        let detail = format!("the plugin `{name}` is not supported; these are: `{}`", supported.join("`, `"));
        return Err(plugin.refuse("name", detail));
    }
    Ok((name.to_lowercase(), plugin.optional_section("parameter")?))
}

fn name_character(character: char) -> char {
    let is_allowed = character.is_ascii_alphanumeric() || matches!(character, '-' | '\u{4e00}'..='\u{9fff}');
    if is_allowed { character } else { '_' }
}

impl End {
    fn name(&mut self, name: &str) {
        for (object, key) in [(&mut self.source, "name"), (&mut self.keys, "dataSource")] {
            if let Value::Object(members) = object {
                members.shift_insert(0, key.to_owned(), name.into());
            }
        }
    }
}

/// A key that the DataX file leaves out is built as null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
