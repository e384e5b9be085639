//! Both parsers, headers, footers and `guess`. The first five bytes choose the reader.
#![no_main]

use longshore_formats::{Delimited, InputFormat, End, Format, InstructionSet, guess};
use chrono_tz::Tz;
use libfuzzer_sys::fuzz_target;
use longshore_model::{ColumnType, DirtyRecord, Reader};
use longshore_records::{BlockSize, Encoder, Field, Refusal, TableColumns, Value};
use serde_json::json;

fuzz_target!(|data: &[u8]| {
    let Some((&[step, ref bits @ ..], file)) = data.split_first_chunk::<5>() else { return };
    let bits = u32::from_le_bytes(*bits);
    let reader = match step {
        0 => guessed(file, End::InHead),
        1 => guessed(&file[..file.len() / 2], End::Tail(&file[file.len() / 2..])),
        _ => chosen(bits >> 1),
    };
    let Some(reader) = reader else { return };
    let columns = vec![Field::new("id", ColumnType::Long), Field::new("name", ColumnType::String)];
    let table = (bits & 1 == 1).then(|| TableColumns::new(columns, None));
    let format = Format::new(&reader, "run").unwrap().into_table(table);
    let scalar = format.clone().on(InstructionSet::available().next().unwrap());
    assert_eq!(read(&format, file, file.len().max(1)), read(&scalar, file, usize::from(step).max(1)));
});

fn guessed(head: &[u8], end: End<'_>) -> Option<Reader> {
    let mut reader = guess(head, end).ok()?.reader;
    (reader.data_source, reader.path.0) = ("in".to_owned(), vec!["/in.csv".to_owned()]);
    assert_eq!(reader.violations(), []);
    Some(reader)
}

fn chosen(mut bits: u32) -> Option<Reader> {
    let mut pick = |choices: u32| {
        let choice = bits % choices;
        bits /= choices;
        choice as usize
    };
    let delimiter = [None, None, Some(","), Some("\t"), Some("|@|"), Some("，"), Some(""), Some("||")][pick(8)];
    let encoding = ["utf-8", "gbk"][pick(2)];
    let column = [
        json!(["*"]),
        json!([{"index": 0, "type": "long"}, {"index": 1}]),
        json!([{"name": "id", "type": "decimal"}, {"name": "name", "optional": true}]),
        json!([
            {"index": 0, "name": "id", "type": "decimal", "strip": ["`", "¥", "=\"", "\""], "nullFormat": "-"},
            {"index": 1, "name": "name", "strip": "\t"},
        ]),
    ];
    let mut keys = json!({
        "dataSource": "in", "path": "/in.csv", "fieldDelimiter": delimiter, "encoding": encoding,
        "column": column[pick(4)], "skipLines": pick(2), "skipHeader": pick(2) == 1, "quotedNull": pick(2) == 1,
        "commentPrefix": ([None, Some("#")][pick(2)]), "allowMissingFields": pick(2) == 1,
    });
    match pick(4) {
        0 => {}
        1 => keys["skipFooter"] = json!(1),
        2 => keys["footerPattern"] = json!("^END"),
        _ => {
            keys["skipFooter"] = json!(2);
            keys["reconcile"] = json!({"totals": [{"column": "id", "from": "footer", "pattern": "(.*)"}]});
        }
    }
    let (qualifier, record_delimiter) = (["\"", "q"][pick(2)], [None, Some("\0"), Some("|\n")][pick(3)]);
    let mut config = json!({
        "trimWhitespace": pick(2) == 0, "skipEmptyRecords": pick(2) == 0, "useTextQualifier": pick(2) == 0,
        "textQualifier": qualifier, "caseSensitive": false,
    });
    match pick(3) {
        2 => (keys["fileFormat"], keys["textReaderConfig"]) = (json!("text"), config),
        mode => {
            (config["escapeMode"], config["recordDelimiter"]) = (json!(mode + 1), json!(record_delimiter));
            config["multiline"] = json!([None, Some(true), Some(false)][pick(3)]);
            keys["csvReaderConfig"] = config;
        }
    }
    Some(serde_json::from_value::<Reader>(keys).unwrap()).filter(|reader| reader.violations().is_empty())
}

/// The rows, the dirty records, and the text of the header, the footer and the totals.
type Outcome = Result<(Vec<(u64, Vec<u8>)>, Vec<DirtyRecord>, Vec<String>), String>;

fn read(format: &Format, file: &[u8], step: usize) -> Outcome {
    let mut cutter = Delimited.cutter(format, "in.csv", BlockSize { bytes: 8 * step, ..BlockSize::default() });
    file.chunks(step).try_for_each(|chunk| cutter.push(chunk)).map_err(|error| error.message)?;
    cutter.finish().map_err(|error| error.message)?;
    let (mut rows, mut dirty) = (Vec::new(), Vec::new());
    while let Some(block) = cutter.pop() {
        let batch = block.convert(&mut AsText);
        assert_eq!(batch.records_read as usize, batch.len() + batch.dirty.len());
        rows.extend((0..batch.len()).map(|row| (batch.line(row), batch.row(row).to_vec())));
        dirty.extend(batch.dirty);
    }
    let dropped = [cutter.summary().header, cutter.summary().footer].map(str::to_owned);
    Ok((rows, dirty, dropped.into_iter().chain(cutter.summary().totals.iter().map(ToString::to_string)).collect()))
}

struct AsText;

impl Encoder for AsText {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        for value in row {
            value.write_text(Tz::UTC, out);
            out.push(if *value == Value::Null { 0xfe } else { 0xff });
        }
        Ok(())
    }
}
