//! Fixed width, JSON, sheets' rows and typed rows. The first two bytes choose the reader and how the file is cut.
#![no_main]

use libfuzzer_sys::fuzz_target;
use longshore_formats::{End, Format, InputFormat, SheetRows, TypedRows, guess_as, text_format};
use longshore_fuzz::read;
use longshore_model::{ColumnType, Reader};
use longshore_records::Field;
use serde_json::json;

fuzz_target!(|data: &[u8]| {
    let Some((&[choice, step], file)) = data.split_first_chunk() else { return };
    let widths = json!([
        {"name": "id", "type": "long", "start": 2, "width": 3},
        {"name": "name", "width": 4},
        {"name": "sum", "type": "decimal", "start": 10, "width": 3, "impliedScale": 2},
    ]);
    let keys = json!([{"name": "a", "type": "decimal"}, {"name": "b", "pointer": "/b/0/c", "optional": true}]);
    let readers = [
        json!({"fileFormat": "fixed", "column": widths, "recordFilter": "^D", "skipFooter": 1}),
        json!({"fileFormat": "fixed", "column": widths, "encoding": "gbk", "skipHeader": true}),
        json!({"fileFormat": "fixed", "column": widths, "widthUnit": "characters", "recordLength": 12}),
        json!({"fileFormat": "fixed", "column": widths, "recordLength": 13, "skipLines": 1}),
        json!({"fileFormat": "jsonl"}),
        json!({"fileFormat": "jsonl", "column": keys}),
        json!({"fileFormat": "json"}),
        json!({"fileFormat": "json", "recordsAt": "/a/0", "column": keys}),
        json!({"fileFormat": "excel", "column": [{"name": "a", "type": "date"}, {"name": "b"}]}),
        json!({"fileFormat": "parquet"}),
    ];
    let reader: Reader = serde_json::from_value(readers[usize::from(choice) % readers.len()].clone()).unwrap();
    if step == 0 {
        let _ = guess_as(&reader, file, End::InHead);
        let _ = guess_as(&reader, &file[..file.len() / 2], End::Tail(&file[file.len() / 2..]));
    }
    let kinds = [ColumnType::Date, ColumnType::String, ColumnType::Bytes];
    let typed = TypedRows::new(kinds.map(|kind| Field::new("a", kind)).into());
    let other: &dyn InputFormat = if reader.column.is_empty() { &typed } else { &SheetRows };
    let input = text_format(reader.file_format).unwrap_or(other);
    let format = Format::new(&reader, "run").unwrap();
    // Which of two faults is met first may depend on the cut.
    let cut_at = |step: usize| read(input, &format, file, step.max(1)).ok();
    assert_eq!(cut_at(file.len()), cut_at(step.into()));
});
