//! JSON Lines and JSON arrays.

use longshore_formats::{End, guess};
use serde_json::{Value as Json, json};

use crate::harness::{NULL, assert_bad, assert_dirty, assert_rows, gbk, read, read_files};

fn of(format: &str, mut keys: Json) -> Json {
    keys["fileFormat"] = json!(format);
    keys
}

fn id_and_name() -> Json {
    json!({"column": [{"name": "id", "type": "long"}, {"name": "name"}]})
}

#[test]
fn numbers_keep_their_digits_and_nested_values_their_text() {
    let column = json!([
        {"name": "id", "type": "long"}, {"name": "sum", "type": "decimal"}, {"name": "big"}, {"name": "ok"},
        {"name": "who"}, {"name": "n", "pointer": "/who/n"}, {"name": "second", "pointer": "/a~1b/1", "type": "double"},
    ]);
    let file = r#"{"id":9007199254740993,"sum":0.10,"big":1e400,"ok":true,"who":{"n":"\u7532\n"},"a/b":[0,NaN]}
{"sum":"7","id":null,"other":[{}],"who":"x"}"#;
    let rows = [
        ["9007199254740993", "0.10", "1e400", "true", r#"{"n":"\u7532\n"}"#, "甲\n", "NaN"],
        [NULL, "7", NULL, NULL, "x", NULL, NULL],
    ];
    assert_rows(of("jsonl", json!({"column": column})), file, &rows);
    assert_rows(of("json", json!({"column": column})), format!("[{}]", file.replace('\n', ",")), &rows);
}

#[test]
fn the_senders_separators_and_nulls_are_for_strings_alone() {
    let column = json!([{"name": "n", "type": "decimal"}, {"name": "s"}]);
    let keys = json!({"decimalSeparator": ",", "groupSeparator": ".", "nullFormat": "-", "column": column});
    let file = "{\"n\":1.234,\"s\":1.234}\n{\"n\":\"1.234\",\"s\":\"-\"}";
    assert_rows(of("jsonl", keys), file, &[["1.234", "1,234"], ["1234", NULL]]);
    assert_rows(of("jsonl", json!({})), r#"{"s":"\\N","t":""}"#, &[[r"\N", ""]]);
}

#[test]
fn a_broken_line_is_one_dirty_record() {
    let file = b"\xef\xbb\xbf{\"id\":\n\r\n{\"id\":1,\"name\":\"a\"}\r\n[1]\n{\"id\":2} x\n{\"id\":3,\"id\":4}\n{\"id\":\"x\"}\n{\"name\":\"\xff\"}\n{\"id\":5}";
    let dirty = [
        (1, "not valid JSON"),
        (4, "not a JSON object"),
        (5, "character 10"),
        (6, "twice"),
        (7, "`x`"),
        (8, "`encoding`"),
    ];
    for keys in [id_and_name(), json!({})] {
        let dirty: Vec<_> = dirty.into_iter().filter(|(line, _)| *line != 7 || keys != json!({})).collect();
        let outcome = assert_dirty(of("jsonl", keys), file, &dirty);
        assert_eq!((outcome.lines[0], outcome.lines.last()), (3, Some(&9)));
        assert_eq!(outcome.dirty[0].raw, "{\"id\":");
    }
}

#[test]
fn a_key_is_found_in_any_case_but_its_own_spelling_wins() {
    let file = "{\"ID\":1,\"Name\":\"a\"}\n{\"ID\":9,\"id\":2}\n{\"id\":3,\"ID\":9}\n{\"ID\":4,\"Id\":5}";
    let outcome = assert_dirty(of("jsonl", id_and_name()), file, &[(4, "twice")]);
    assert_eq!(outcome.rows, [["1", "a"], ["2", NULL], ["3", NULL]]);
}

#[test]
fn a_key_that_comes_twice_leaves_no_trace_in_other_columns() {
    let keys = json!({"column": [{"name": "p"}, {"name": "id", "pointer": "/p/id", "optional": true}]});
    assert_rows(of("jsonl", keys), r#"{"P":{"id":1},"p":{}}"#, &[["{}", NULL]]);
    let outcome = assert_dirty(of("jsonl", json!({})), "{\"a\":1,\"a\":2}\n{\"a\":3}", &[(1, "twice")]);
    assert_eq!(outcome.rows, [["3"]]);
}

#[test]
fn a_column_that_no_record_has_fails_the_file_unless_it_is_optional() {
    assert_bad(of("jsonl", id_and_name()), "{\"id\":1,\"nmae\":\"a\"}", &["`name`", "`nmae`", "`optional`"]);
    assert_rows(of("jsonl", id_and_name()), "{\"id\":1}\n{\"id\":2,\"name\":null}", &[["1", NULL], ["2", NULL]]);
    let optional = json!({"column": [{"name": "id"}, {"name": "x", "pointer": "/a/b", "optional": true}]});
    assert_rows(of("jsonl", optional), "{\"id\":1}", &[["1", NULL]]);
    assert_bad(of("jsonl", json!({})), "id,name\n1,a\n", &["`fileFormat`", "`id,name`"]);
}

#[test]
fn with_no_columns_a_later_key_is_dirty_and_never_dropped_in_silence() {
    let files: [&[u8]; 2] = [b"{\"a\":1,\"b\":2}\n{\"b\":3}", b"{\"b\":5,\"a\":4}\n{\"a\":6,\"c\":7}"];
    let outcome = read_files(of("jsonl", json!({})), &files).unwrap();
    assert_eq!((outcome.names, outcome.dirty.len()), (vec!["a".to_owned(), "b".to_owned()], 1));
    assert!(outcome.dirty[0].reason.contains("`c`"));
    let outcome = read_files(of("jsonl", json!({"allowExtraFields": true})), &files).unwrap();
    assert_eq!(outcome.rows, [["1", "2"], [NULL, "3"], ["4", "5"], ["6", NULL]]);
}

#[test]
fn an_array_is_found_by_its_pointer_and_the_rest_is_its_header_and_footer() {
    let mut keys = of("json", id_and_name());
    keys["recordsAt"] = json!("/pages/1/rows");
    keys["encoding"] = json!("gbk");
    let file = "{\"count\": 2, \"pages\": [{\"rows\": [{\"id\": 9}]}, {\"rows\": [\n {\"id\": 1,\n \"name\": \"甲\"},\n 7,\n {\"id\": 2}\n]}], \"sum\": 3}\n";
    let outcome = assert_dirty(keys, gbk(file), &[(4, "not a JSON object")]);
    assert_eq!(outcome.rows, [["1", "甲"], ["2", NULL]]);
    assert_eq!(outcome.lines, [2, 5]);
    assert!(outcome.header.starts_with("{\"count\": 2") && outcome.footer.ends_with("\"sum\": 3}"), "{outcome:?}");
    for empty in ["", " [ ]\n"] {
        assert!(read(of("json", id_and_name()), empty).rows.is_empty());
    }
}

#[test]
fn a_document_that_is_cut_broken_or_of_another_shape_is_a_bad_file() {
    let whole = r#"{"data":[{"id":1,"name":"a\u0062"},{"id":-2.0e1,"name":null}],"ok":true}"#;
    let keys = || json!({"fileFormat": "json", "recordsAt": "/data"});
    for length in 1..whole.len() {
        assert_bad(keys(), &whole[..length], &[]);
    }
    for (file, naming) in [
        ("[{\"a\":1},]", "line 1"),
        ("[{\"a\":1}\n{\"a\":2}]", "line 2"),
        ("[{\"a\":1,\n\n\"b\":x}]", "line 3"),
        ("{\"a\":1}\n{\"a\":2}", "`jsonl`"),
        (whole, "`/data`"),
    ] {
        assert_bad(of("json", json!({})), file, &[naming]);
    }
    assert_bad(keys(), "[{\"a\":1}]", &["remove `recordsAt`"]);
    assert_bad(keys(), "{\"data\":null}", &["null at `/data`", "`[]`"]);
}

#[test]
fn nesting_and_length_past_their_limits_are_refused() {
    let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert_eq!(read(of("jsonl", json!({})), nested(128)).rows.len(), 1);
    assert_eq!(read(of("jsonl", json!({})), json!({"a": "[".repeat(300)}).to_string()).rows.len(), 1);
    for depth in [129, 3000] {
        assert_bad(of("jsonl", json!({})), nested(depth), &["128"]);
        assert_bad(of("json", json!({})), format!("[{}]", nested(depth)), &["128"]);
        assert_bad(of("json", json!({})), nested(depth), &["128"]);
    }
    let long = json!({"a": "x".repeat(99)}).to_string();
    assert_bad(of("jsonl", json!({"maxRecordBytes": 50})), &long, &["`maxRecordBytes`"]);
    assert_bad(of("json", json!({"maxRecordBytes": 50})), format!("[{long}]"), &["`maxRecordBytes`"]);
}

#[test]
fn a_guess_finds_the_layout_the_keys_and_their_types() {
    let records =
        [r#"{"id":1,"code":"007","day":"2026-01-02","sum":1.50}"#, r#"{"id":2,"code":"8","ok":true,"day":null}"#];
    let [first, second] = records;
    for (file, format, at) in [
        (records.join("\n"), "jsonl", None),
        (format!("[\n{first},\n{second}\n]"), "json", None),
        (format!("{{\"tags\":[1],\"data\":[{first},{second}]}}"), "json", Some("/data")),
    ] {
        let guessed = guess(file.as_bytes(), End::InHead).unwrap();
        assert_eq!(guessed.notes, []);
        let reader = json!(guessed.reader);
        assert_eq!((&reader["fileFormat"], reader["recordsAt"].as_str()), (&json!(format), at));
        let types: Vec<_> = guessed.reader.column.iter().map(|column| column.kind.to_string()).collect();
        assert_eq!(types, ["long", "string", "date", "decimal", "boolean"]);
        assert_rows(reader, file, &[["1", "007", "2026-01-02", "1.50", NULL], ["2", "8", NULL, NULL, "true"]]);
    }
    assert_eq!(json!(guess(b"[a],1\n[b],2\n", End::InHead).unwrap().reader.file_format), "csv");
}
