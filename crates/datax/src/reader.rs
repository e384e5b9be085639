//! `ftpreader` and `txtfilereader`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::section::Section;
use crate::{Context, End, Result, charset, columns, server};

pub fn translate(parameter: &mut Section, is_remote: bool, context: &Context) -> Result<End> {
    let source = server::source(parameter, is_remote)?;
    let pattern = |path: &String| if is_remote { path.clone() } else { across_folders(path) };
    let paths = parameter.texts("path")?;
    let paths: Vec<_> = paths.iter().map(|path| server::path(&pattern(path), is_remote, context)).collect();
    parameter.note("path", "folders and patterns skip hidden files, `*.tmp`, `*.part` and `*.filepart`");
    parameter.ignore(&["maxTraversalLevel"], "has no counterpart; `recursive: false` leaves subfolders out");
    parameter.ignore(&["bufferSize"], "tunes DataX itself");
    parameter.choice("fileFormat", &[("csv", ()), ("text", ())])?;
    let packings = ["gzip", "bzip2", "zip", "zstd", "none"].map(|packing| (packing, packing));
    let compress = parameter.choice("compress", &packings)?;

    let mut config = parameter.optional_section("csvReaderConfig")?;
    let delimiter = character(&mut config, "delimiter")?.or(parameter.text("fieldDelimiter")?);
    let (column, field_count) = columns::translate(parameter)?;
    parameter.note("column", "a value that isn't of its type is dirty: `1.9` is no long, and 30 February is no date");
    parameter.note("column", "an empty field is null in every type but string, and a line of delimiters is skipped");
    let null_format = parameter.texts("nullFormat")?;
    let keys = json!({
        "path": paths,
        "compress": compress,
        "entryFilter": (compress == Some("zip")).then_some("*"),
        "encoding": charset::encoding(parameter)?,
        // A line break as the delimiter is DataX's way to take the whole line.
        "fieldDelimiter": delimiter.map(|delimiter| if delimiter == "\n" { String::new() } else { delimiter }),
        // DataX drops the first line unread: it never names columns, or sets a width.
        "skipLines": parameter.flag("skipHeader")?.filter(|&skips| skips).map(u8::from),
        "commentPrefix": comment_prefix(&mut config)?,
        "nullFormat": null_format,
        "quotedNull": (!null_format.is_empty()).then_some(true),
        "fieldCount": field_count,
        // Listed columns choose their fields. With `*`, cutting a wider record would lose data unseen.
        "allowExtraFields": column.is_some().then_some(true),
        "csvReaderConfig": csv_options(config)?,
        "column": column,
    });
    Ok(End { source, keys })
}

/// `txtfilereader` lets a `*` match any text, `/` included.
fn across_folders(path: &str) -> String {
    static STARS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\*+").expect("a valid pattern"));
    let segments: Vec<_> = path.split('/').collect();
    let widened = segments.iter().enumerate().map(|(position, segment)| match STARS.replace_all(segment, "**") {
        // Alone, `**` would also match no folder at all.
        stars if stars == "**" && position + 1 < segments.len() => "*/**".into(),
        other => other,
    });
    widened.collect::<Vec<_>>().join("/")
}

fn comment_prefix(config: &mut Section) -> Result<Option<String>> {
    let prefix = character(config, "comment")?.unwrap_or_else(|| "#".to_owned());
    Ok((config.flag("useComments")? == Some(true)).then_some(prefix))
}

/// A character, which Java also takes by its code. NUL means none.
fn character(config: &mut Section, key: &str) -> Result<Option<String>> {
    let code = config.peek(key).and_then(Value::as_u64).and_then(|code| char::from_u32(code.try_into().ok()?));
    let text = config.text(key)?;
    Ok(code.map(String::from).or(text).filter(|text| !matches!(text.as_str(), "" | "\0")))
}

fn csv_options(mut config: Section) -> Result<Option<Map<String, Value>>> {
    config.ignore(&["captureRawRecord"], "changes no record");
    let mut options = Map::new();
    for key in ["caseSensitive", "trimWhitespace", "useTextQualifier", "safetySwitch", "skipEmptyRecords"] {
        options.extend(config.flag(key)?.map(|flag| (key.to_owned(), flag.into())));
    }
    for key in ["textQualifier", "recordDelimiter"] {
        options.extend(character(&mut config, key)?.map(|text| (key.to_owned(), text.into())));
    }
    options.extend(config.number("escapeMode")?.map(|mode| ("escapeMode".to_owned(), mode)));
    Ok(Some(options).filter(|options| !options.is_empty()))
}
