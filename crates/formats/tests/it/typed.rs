//! Rows whose source knows their types.

use longshore_formats::TypedRows;
use longshore_model::ColumnType::{self, Boolean, Bytes, Date, Decimal, Long};
use longshore_records::Field;
use serde_json::{Value as Json, json};

use crate::harness::{NULL, Outcome, format_of, read_every_way};

fn rows() -> TypedRows {
    let fields =
        [("id", Long), ("note", ColumnType::String), ("sum", Decimal), ("at", Date), ("ok", Boolean), ("ID", Bytes)];
    TypedRows::new(fields.map(|(name, kind)| Field::new(name, kind)).into())
}

fn read(keys: Json, text: &str) -> Result<Outcome, String> {
    read_every_way(&rows(), &format_of(keys).awaiting_types(true), &[text.as_bytes()])
}

const TEXT: &str =
    "1\t\u{feff}a\\tb\\\\N\r\t1.234\t1900-01-01 00:00:00+08:05:43\tt\t\\\\x6869\n\\N\t\tNaN\tinfinity\tf\t\\N\n";

#[test]
fn columns_keep_the_sources_types_and_a_value_beyond_ours_goes_on_as_text() {
    let outcome = read(json!({"decimalSeparator": ",", "groupSeparator": "."}), TEXT).unwrap();
    assert_eq!(outcome.names, ["id", "note", "sum", "at", "ok", "ID_2"]);
    let first = ["1", "\u{feff}a\tb\\N\r", "1.234", "1900-01-01 00:00:00", "true", "hi"];
    assert_eq!(outcome.rows, [first, [NULL, "", "NaN", "infinity", "false", NULL]]);
}

#[test]
fn a_listed_column_takes_the_sources_type_unless_it_names_one() {
    let column =
        json!([{"name": "total", "header": "SUM"}, {"name": "ok", "type": "long"}, {"name": "x", "optional": true}]);
    let format = rows().format_for(&format_of(json!({"column": column})).awaiting_types(true)).unwrap();
    let kinds: Vec<_> = format.schema().unwrap().fields.iter().map(|field| field.kind).collect();
    assert_eq!(kinds, [Decimal, Long, ColumnType::String]);
    assert_eq!(read(json!({"column": column}), TEXT).unwrap().rows, [["1.234", "1", NULL], ["NaN", "0", NULL]]);
    assert!(read(json!({"column": [{"name": "total"}]}), "").unwrap_err().contains("`total`"));
}

#[test]
fn a_dirty_row_is_shown_as_json_with_its_number() {
    let outcome = read(json!({"column": [{"name": "sum", "type": "long"}]}), TEXT).unwrap();
    assert_eq!(outcome.dirty.iter().map(|dirty| dirty.line).collect::<Vec<_>>(), [1, 2]);
    let expected = r#"{"id":null,"note":"","sum":"NaN","at":"infinity","ok":false,"ID_2":null}"#;
    assert_eq!(outcome.dirty[1].raw, expected);
    assert!(read(json!({}), "1\ta").unwrap_err().contains("ends inside row 1"));
}

#[test]
fn invalid_text_in_a_parquet_row_gives_no_advice_to_set_an_encoding() {
    let rows = TypedRows::new(vec![Field::new("note", ColumnType::String)]);
    let outcome =
        read_every_way(&rows, &format_of(json!({})).awaiting_types(true), &[b"a\n\xff\n".as_slice()]).unwrap();
    assert_eq!(outcome.rows, [["a"]]);
    let reason = "the row holds text that is not valid UTF-8, which Parquet requires; ask the sender to correct it";
    assert_eq!(outcome.dirty[0].reason, format!("{}: {reason}", outcome.dirty[0].file));
}
