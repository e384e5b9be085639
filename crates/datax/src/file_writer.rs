//! `ftpwriter`, `txtfilewriter` and `streamwriter`.

use longshore_model::paths;
use serde_json::{Value, json};

use crate::section::Section;
use crate::{Context, End, Result, charset, columns, server};

const UNQUOTED: &str = "in unquoted text, a value that holds the delimiter or a line break makes its record dirty";

pub fn translate(parameter: &mut Section, is_remote: bool, context: &Context) -> Result<End> {
    let source = server::source(parameter, is_remote)?;
    let folder = server::path(&parameter.required_text("path")?, is_remote, context);
    let prefix = parameter.required_text("fileName")?;
    let name = format!("{prefix}{}", parameter.word("suffix")?.unwrap_or_default());
    parameter.note("fileName", format!("the output is one file, `{name}`, with no random part in its name"));

    let modes = [("truncate", "overwrite"), ("append", "append"), ("nonConflict", "nonConflict")];
    let mode = parameter.choice("writeMode", &modes)?.ok_or_else(|| parameter.refuse("writeMode", "is required"))?;
    let format = parameter.choice("fileFormat", &[("csv", "csv"), ("text", "text")])?.unwrap_or("text");
    if format == "text" {
        parameter.note("fileFormat", UNQUOTED);
    }
    let packings = ["gzip", "bzip2", "zip", "zstd", "none"].map(|packing| (packing, packing));
    let delimiter = parameter.text("fieldDelimiter")?;
    let mut header = parameter.texts("header")?;
    if format == "text" {
        // Nothing is quoted, so one entry is often the whole line.
        let delimiter = delimiter.as_deref().filter(|delimiter| !delimiter.is_empty()).unwrap_or(",");
        header = header.iter().flat_map(|entry| entry.split(delimiter)).map(str::to_owned).collect();
    }
    let header = Some(header).filter(|names| !names.is_empty());
    if parameter.word("byteEncoding")?.is_some() {
        return Err(parameter.refuse("byteEncoding", "is not supported; bytes are written as the text that was read"));
    }
    let keys = json!({
        "path": paths::join(&folder, &name),
        "writeMode": mode,
        "namePrefix": prefix,
        "fileFormat": format,
        "compress": parameter.choice("compress", &packings)?.unwrap_or("none"),
        "fieldDelimiter": delimiter,
        "lineDelimiter": parameter.text("lineDelimiter")?,
        "encoding": charset::encoding(parameter)?,
        "nullFormat": parameter.text("nullFormat")?.as_deref().unwrap_or("null"),
        "dateFormat": columns::date_pattern(parameter, "dateFormat")?.or(columns::date_pattern(parameter, "format")?),
        "header": header.is_some().then_some(true),
        "headerNames": header,
    });
    Ok(End { source, keys })
}

/// A job writes to a table or a file, so the stream becomes a file, which `longshore run` prints afterwards.
pub fn stream(parameter: &mut Section, context: &Context, prints: &mut bool) -> Result<End> {
    parameter.ignore(&["encoding", "recordNumBeforeSleep", "sleepTime"], "changes no record");
    parameter.note("fieldDelimiter", UNQUOTED);
    let wants_printing = parameter.flag("print")?.unwrap_or(true);
    let path = match (parameter.word("path")?, parameter.word("fileName")?) {
        (Some(folder), Some(name)) => paths::join(&server::path(&folder, false, context), &name),
        _ => {
            *prints = wants_printing;
            parameter.note("print", "the records go to a file, since a job has no standard output");
            context.stream_file.display().to_string()
        }
    };
    let keys = json!({
        "path": path,
        "writeMode": "replace",
        "fileFormat": "text",
        "compress": "none",
        "fieldDelimiter": parameter.text("fieldDelimiter")?.as_deref().unwrap_or("\t"),
        "nullFormat": "null",
        "dateFormat": null,
    });
    Ok(End { source: json!({"type": "local"}), keys })
}

/// With no `dateFormat`, DataX writes every date with a time of day.
pub fn write_dates_as_datax(reader: &Value, writer: &mut Value) {
    let has_dates = reader["column"].as_array().into_iter().flatten().any(|column| column["type"] == "date");
    if has_dates && writer["dateFormat"].is_null() {
        writer["dateFormat"] = "yyyy-MM-dd HH:mm:ss".into();
    }
}
