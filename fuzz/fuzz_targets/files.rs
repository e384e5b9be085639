//! Both parsers, headers, footers and `guess`. The first five bytes choose the reader.
#![no_main]

use libfuzzer_sys::fuzz_target;
use longshore_formats::{Delimited, End, Format, InstructionSet, guess};
use longshore_fuzz::read;
use longshore_model::{ColumnType, Reader};
use longshore_records::{Field, TableColumns};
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
    assert_eq!(read(&Delimited, &format, file, file.len().max(1)), read(&Delimited, &scalar, file, usize::from(step).max(1)));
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
