//! Reads a file in every way that must give the same result: on each instruction set, and cut at every size.

use chrono_tz::Tz;
use longshore_formats::{Delimited, Format, InputFormat, InstructionSet, text_format};
use longshore_model::{DirtyRecord, ErrorCode, Reader, RecordText};
use longshore_records::{BlockSize, Encoder, Refusal, Value};
use serde_json::{Value as Json, json};

pub const FILE: &str = "/in/orders.csv";
/// How rows show a null.
pub const NULL: &str = "∅";

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub names: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub lines: Vec<u64>,
    pub dirty: Vec<DirtyRecord>,
    pub header: String,
    pub footer: String,
    pub totals: Vec<String>,
    pub ignored_lines: u64,
}

#[derive(Default)]
struct Rows(Vec<Vec<String>>);

impl Encoder for Rows {
    fn encode(&mut self, row: &[Value<'_>], _: &mut Vec<u8>) -> Result<(), Refusal> {
        let shown = |value: &Value<'_>| {
            let mut text = Vec::new();
            value.write_text(Tz::Asia__Shanghai, &mut text);
            if *value == Value::Null { NULL.to_owned() } else { String::from_utf8(text).unwrap() }
        };
        self.0.push(row.iter().map(shown).collect());
        Ok(())
    }
}

#[track_caller]
pub fn format_of(mut keys: Json) -> Format {
    (keys["dataSource"], keys["path"]) = (json!("in"), json!(FILE));
    let reader = Reader { data_date: "2026-03-01".parse().ok(), ..serde_json::from_value(keys).unwrap() };
    assert_eq!(reader.violations(), []);
    Format::new(&reader, "run-1").unwrap()
}

/// Reads the files of one run, `step` bytes at a time, in blocks of `block_bytes`.
pub fn read_once(format: &Format, files: &[&[u8]], step: usize, block_bytes: usize) -> Result<Outcome, String> {
    read_once_as(&Delimited, format, files, step, block_bytes)
}

pub fn read_once_as(
    input: &dyn InputFormat,
    format: &Format,
    files: &[&[u8]],
    step: usize,
    block_bytes: usize,
) -> Result<Outcome, String> {
    let (mut format, mut outcome, mut rows) = (format.clone(), Outcome::default(), Rows::default());
    for file in files {
        let mut cutter = input.cutter(&format, FILE, BlockSize { bytes: block_bytes, ..BlockSize::default() });
        if let Err(error) = file.chunks(step).try_for_each(|chunk| cutter.push(chunk)).and_then(|()| cutter.finish()) {
            assert_eq!(error.code, ErrorCode::BadFile);
            assert!(error.message.contains(FILE), "{error}");
            return Err(RecordText::Shown.apply(&error.message).into_owned());
        }
        while let Some(block) = cutter.pop() {
            let records = block.records();
            let batch = block.convert(&mut rows);
            assert_eq!((batch.records_read as usize, batch.len() + batch.dirty.len()), (records, records));
            outcome.lines.extend((0..batch.len()).map(|row| batch.line(row)));
            outcome.dirty.extend(batch.dirty);
        }
        outcome.totals = cutter.summary().totals.iter().map(ToString::to_string).collect();
        outcome.ignored_lines = cutter.summary().ignored_lines;
        outcome.header = cutter.summary().header.to_owned();
        (format, outcome.footer) = (cutter.format().clone(), cutter.summary().footer.to_owned());
    }
    outcome.names = format.schema().iter().flat_map(|schema| &schema.fields).map(|field| field.name.clone()).collect();
    Ok(Outcome { rows: rows.0, ..outcome })
}

#[track_caller]
pub fn read_files(keys: Json, files: &[&[u8]]) -> Result<Outcome, String> {
    let key = serde_json::from_value(keys["fileFormat"].clone()).unwrap_or_default();
    read_every_way(text_format(key).unwrap(), &format_of(keys), files)
}

#[track_caller]
pub fn read_every_way(input: &dyn InputFormat, format: &Format, files: &[&[u8]]) -> Result<Outcome, String> {
    let longest = files.iter().map(|file| file.len()).max().unwrap().max(1);
    let whole = read_once_as(input, format, files, longest, BlockSize::default().bytes);
    let steps = if longest <= 400 { (1..=longest).collect() } else { vec![1 + longest / 20_000, 63, 4097] };
    for instructions in InstructionSet::available() {
        let format = format.clone().on(instructions);
        for &step in &steps {
            assert_eq!(
                read_once_as(input, &format, files, step, step),
                whole,
                "{instructions:?}, {step} bytes at a time"
            );
        }
        assert_eq!(read_once_as(input, &format, files, longest, 1), whole, "{instructions:?}, in blocks of one record");
    }
    whole
}

#[track_caller]
pub fn read(keys: Json, file: impl AsRef<[u8]>) -> Outcome {
    read_files(keys, &[file.as_ref()]).unwrap()
}

#[track_caller]
pub fn assert_rows<const N: usize>(keys: Json, file: impl AsRef<[u8]>, rows: &[[&str; N]]) {
    let outcome = read(keys, file);
    assert_eq!(outcome.dirty, []);
    assert_eq!(outcome.rows, rows);
}

/// `dirty` has each dirty record's line, and words from its reason.
#[track_caller]
pub fn assert_dirty(keys: Json, file: impl AsRef<[u8]>, dirty: &[(u64, &str)]) -> Outcome {
    let outcome = read(keys, file);
    assert_eq!(outcome.dirty.len(), dirty.len(), "{outcome:?}");
    for (found, (line, naming)) in outcome.dirty.iter().zip(dirty) {
        assert!(found.line == *line && found.reason.contains(naming) && found.reason.contains(FILE), "{found:?}");
    }
    outcome
}

#[track_caller]
pub fn assert_bad(keys: Json, file: impl AsRef<[u8]>, naming: &[&str]) {
    let message = read_files(keys, &[file.as_ref()]).unwrap_err();
    assert!(naming.iter().all(|words| message.contains(words)), "{message}");
}

pub fn gbk(text: &str) -> Vec<u8> {
    encoding_rs::GBK.encode(text).0.into_owned()
}

pub fn utf16(text: &str, unit_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit_bytes).collect()
}
