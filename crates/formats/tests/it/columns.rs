//! Where columns come from, how wide a record must be, and the account of a dirty one.

use longshore_formats::{Delimited, Format, InputFormat};
use longshore_model::{ErrorCode, Reader};
use longshore_records::{BlockSize, Encoder, Refusal, Value};
use serde_json::json;

use crate::harness::*;

#[test]
fn a_column_is_a_field_a_constant_or_a_fact() {
    let column = json!([
        {"index": 2}, {"index": 0, "name": "id", "type": "LONG"}, {"index": 0}, {"value": "2026/1/2", "type": "date"},
        {"value": "\\N"}, {"meta": "file"}, {"meta": "line", "type": "long"}, {"meta": "line"}, {"meta": "runId"},
    ]);
    let outcome = read(json!({"column": column}), "\n07,ignored,z\n");
    assert_eq!(outcome.names[..3], ["c0", "id", "c2"]);
    assert_eq!(outcome.rows, [["z", "7", "07", "2026-01-02", "\\N", FILE, "2", "2", "run-1"]]);
}

#[test]
fn a_constant_of_the_wrong_type_is_refused_at_once() {
    let reader: Reader = serde_json::from_value(json!({"column": [{"value": "x", "type": "long"}]})).unwrap();
    assert_eq!(Format::new(&reader, "run").unwrap_err().code, ErrorCode::InvalidConfig);
}

#[test]
fn the_width_is_the_field_count_else_the_headers_else_the_first_records() {
    let file = "a,b\n1,2,3\n4,,,\n6\n";
    assert_dirty(json!({}), file, &[(2, "allowExtraFields"), (4, "allowMissingFields")]);
    assert_dirty(json!({"skipHeader": true}), file, &[(2, "the header has 2"), (4, "the header has 2")]);
    let outcome = assert_dirty(json!({"fieldCount": 3}), file, &[(1, "`fieldCount` is 3"), (4, "`fieldCount` is 3")]);
    assert_eq!(outcome.rows, [["1", "2", "3"], ["4", "", ""]]);
}

#[test]
fn ragged_records_can_be_allowed() {
    let file = "a,b\n1,2,3\n4\n";
    assert_dirty(json!({"allowExtraFields": true}), file, &[(3, "allowMissingFields")]);
    assert_dirty(json!({"allowMissingFields": true}), file, &[(2, "allowExtraFields")]);
    let both = json!({"allowExtraFields": true, "allowMissingFields": true});
    assert_rows(both, file, &[["a", "b"], ["1", "2"], ["4", NULL]]);
}

#[test]
fn a_short_record_is_dirty_even_if_no_column_asks_for_what_it_lacks() {
    assert_dirty(json!({"column": [{"index": 0}]}), "1,a\n2\n", &[(2, "has 1 field")]);
}

#[test]
fn an_index_past_the_record_is_dirty_or_null() {
    assert_dirty(json!({"column": [{"index": 2}]}), "1,a\n", &[(1, "`index` needs 3")]);
    assert_rows(json!({"column": [{"index": 2}], "allowMissingFields": true}), "1,a\n", &[[NULL]]);
}

#[test]
fn a_record_of_one_field_points_to_the_delimiter() {
    for record in ["1;a", "1|a", "1\ta"] {
        assert_bad(json!({"column": [{"index": 1}]}), record, &["fieldDelimiter"]);
        assert_dirty(json!({"column": [{"index": 0, "type": "long"}]}), record, &[(1, "fieldDelimiter")]);
    }
    assert_dirty(json!({"fieldDelimiter": "|", "fieldCount": 2}), "1,a\n2|b", &[(1, "fieldDelimiter")]);
}

#[test]
fn a_file_with_another_delimiter_is_not_taken_for_one_column() {
    for text in ["id;name\n1;a\n", "id|name\n", "id\tname\n"] {
        assert_bad(json!({}), text, &["line 1", "fieldDelimiter", "fieldCount"]);
        assert_bad(json!({"skipHeader": true}), text, &["fieldDelimiter"]);
    }
    assert_bad(json!({}), "\"1\";\"a\"\n", &["fieldDelimiter"]);
    assert_bad(json!({"fieldDelimiter": ";"}), "1,a\n", &["`,`"]);
}

#[test]
fn one_column_may_hold_a_delimiter_where_that_is_meant() {
    assert_rows(json!({"fieldCount": 1}), "a;b\n", &[["a;b"]]);
    assert_rows(json!({"column": [{"index": 0}]}), "a;b\n", &[["a;b"]]);
    assert_rows(json!({"fieldDelimiter": "\\001"}), "a,b\n", &[["a,b"]]);
    assert_rows(json!({}), "\"a;b\"\nc;d\n", &[["a;b"], ["c;d"]]);
    assert_rows(json!({}), "a\t\n", &[["a"]]);
}

#[test]
fn a_first_line_with_a_number_is_not_called_a_header() {
    let keys = json!({"column": [{"index": 1, "type": "long"}]});
    assert_dirty(keys.clone(), "id,n\n", &[(1, "skipHeader")]);
    assert!(!assert_dirty(keys, "1,n\n", &[(1, "`n`")]).dirty[0].reason.contains("skipHeader"));
}

#[test]
fn a_kept_empty_line_has_every_column_empty() {
    let column = json!([{"index": 0, "type": "long"}, {"index": 1}, {"value": "k"}]);
    let keys = json!({"column": column, "csvReaderConfig": {"skipEmptyRecords": false}});
    assert_rows(keys, "1,a\n\n", &[["1", "a", "k"], [NULL, "", "k"]]);
}

#[test]
fn a_dirty_record_has_its_file_line_column_and_text() {
    let keys = json!({"column": [{"index": 0}, {"index": 1, "name": "n", "type": "long"}]});
    let dirty = assert_dirty(keys, "\"a\nb\",1\n\n \"c\r\nd\", x \r\n", &[(4, "`x`")]).dirty.remove(0);
    assert_eq!((&*dirty.file, dirty.column.as_deref(), &*dirty.raw), (FILE, Some("n"), " \"c\r\nd\", x "));
}

#[test]
fn a_row_that_the_target_refuses_leaves_no_bytes_and_is_accounted_for() {
    struct RefusesB;
    impl Encoder for RefusesB {
        fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
            row[0].write_text(chrono_tz::UTC, out);
            if row[1] == Value::Text("b") { Err(Refusal::new("c1", "refused")) } else { Ok(()) }
        }
    }
    let mut cutter = Delimited.cutter(&format_of(json!({})), FILE, BlockSize::default());
    cutter.push(b"1,a\n2,b\n\n3,c\r\n").and_then(|()| cutter.finish()).unwrap();
    let batch = cutter.pop().unwrap().convert(&mut RefusesB);
    assert_eq!((batch.records_read, &batch.bytes[..], batch.row(1)), (3, &b"13"[..], &b"3"[..]));
    let late = batch.dirty_record(1, None, "too long".to_owned());
    assert_eq!([&batch.dirty[0], &late].map(|dirty| (dirty.line, &*dirty.raw)), [(2, "2,b"), (4, "3,c")]);
}

#[test]
fn blocks_keep_to_their_size() {
    let sizes = |size: BlockSize| {
        let mut cutter = Delimited.cutter(&format_of(json!({})), FILE, size);
        cutter.push(format!("{}\n", "x".repeat(99)).repeat(25).as_bytes()).and_then(|()| cutter.finish()).unwrap();
        std::iter::from_fn(|| cutter.pop()).map(|block| block.records()).collect::<Vec<_>>()
    };
    assert_eq!(sizes(BlockSize { records: 10, ..BlockSize::default() }), [10, 10, 5]);
    assert_eq!(sizes(BlockSize { bytes: 1050, ..BlockSize::default() }), [10, 10, 5]);
}
