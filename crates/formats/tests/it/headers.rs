//! Titles, headers and footers.

use serde_json::{Value as Json, json};

use crate::harness::*;

fn by_name() -> Json {
    json!({"column": [{"name": "id", "type": "long"}, {"name": "name"}]})
}

#[test]
fn skipped_lines_are_not_parsed_but_still_counted() {
    let outcome = read(json!({"skipLines": 3, "skipHeader": true}), b"made \"today\r\n\n\xff\rid,name\n1,a\n");
    assert_eq!((outcome.names, outcome.lines, outcome.dirty), (vec!["id".into(), "name".into()], vec![5], vec![]));
    assert_rows::<0>(json!({"skipLines": 9}), "1,a\n2,b", &[]);
}

#[test]
fn columns_are_named_by_the_header_or_by_position() {
    assert_eq!(read(json!({"column": ["*"]}), "1,a\n").names, ["c0", "c1"]);
    let outcome = read(json!({"skipHeader": true}), "\n id ,,\"a,b\",ID,id,\\N,, \n1,2,3,4,5,6,,\n");
    assert_eq!(outcome.names, ["id", "c1", "a,b", "ID_2", "id_3", "\\N"]);
    assert_eq!(outcome.rows, [["1", "2", "3", "4", "5", "6"]]);
}

#[test]
fn an_empty_or_header_only_file_has_no_records() {
    for file in ["", "\u{feff}", "\r\n\n", "id,name", "id,name\n\n"] {
        assert_rows::<0>(by_name(), file, &[]);
        assert_rows::<0>(json!({"skipHeader": true, "skipFooter": 1}), file, &[]);
    }
}

#[test]
fn later_files_are_matched_to_the_first_by_name() {
    let keys = json!({"skipHeader": true});
    let outcome = read_files(keys.clone(), &[b"", b"id,name\n1,a\n", b"NAME,id\nb,2\n"]).unwrap();
    assert_eq!(outcome.rows, [["1", "a"], ["2", "b"]]);
    let message = read_files(keys, &[b"id,name\n1,a\n", b"id,city\n2,b\n"]).unwrap_err();
    assert!(message.contains("has `city` and lacks `name`"), "{message}");
}

#[test]
fn a_later_file_with_no_header_loses_no_field() {
    let outcome = read_files(json!({}), &[b"1,a\n", b"2,b,x\n"]).unwrap();
    assert_eq!((outcome.rows.len(), outcome.dirty.len()), (1, 1));
}

#[test]
fn named_columns_are_found_under_a_title_in_each_file() {
    let files: [&[u8]; 2] = [b"Report,,\nid\n\n Name ,extra,ID\na,x,1\n", b"id,name\n2,b\n"];
    let outcome = read_files(by_name(), &files).unwrap();
    assert_eq!(outcome.rows, [["1", "a"], ["2", "b"]]);
    assert_eq!(outcome.lines, [5, 2]);
}

#[test]
fn the_header_is_sought_in_the_first_hundred_records() {
    assert_rows(by_name(), "t\n".repeat(99) + "id,name\n1,a", &[["1", "a"]]);
    assert_bad(by_name(), "t\n".repeat(100) + "id,name\n1,a", &["first 100 records"]);
}

#[test]
fn a_missing_header_names_what_was_found_and_the_likely_key() {
    assert_bad(by_name(), "Report\nid,title\n1,a\n", &["no header has `name`", "line 2", "`id`, `title`"]);
    let with_commas = json!({"column": by_name()["column"], "fieldDelimiter": ","});
    assert_bad(with_commas, "Report\nid;name\n1;a\n", &["fieldDelimiter"]);
    assert_bad(by_name(), utf16("id,name\n1,a\n", u16::to_le_bytes), &["`encoding`"]);
    assert_bad(json!({"column": [{"name": "编号"}]}), gbk("编号\n1\n"), &["`encoding`"]);
    assert_bad(json!({"skipHeader": true}), gbk("编号\n1\n"), &["`encoding`"]);
}

#[test]
fn a_column_may_have_another_name_in_the_header_or_be_absent() {
    let keys = json!({"column": [{"name": "id", "header": "编号"}, {"name": "note", "optional": true}]});
    let outcome = read_files(keys, &["编号\n1\n".as_bytes(), "note,编号\nx,2\n".as_bytes()]).unwrap();
    assert_eq!(outcome.names, ["id", "note"]);
    assert_eq!(outcome.rows, [["1", NULL], ["2", "x"]]);
}

#[test]
fn the_footer_is_the_last_records_that_are_not_empty() {
    let outcome = read(json!({"skipFooter": 2}), "1,a\n2,\"b\nc\"\nTOTAL,2,x\r\n\n,\nEND\n\n");
    assert_eq!(outcome.rows, [["1", "a"], ["2", "b\nc"]]);
    assert_eq!(outcome.footer, "TOTAL,2,x\nEND");
    assert_rows::<0>(json!({"skipFooter": 2}), "END\n", &[]);
    let keeps_empty = json!({"skipFooter": 1, "csvReaderConfig": {"skipEmptyRecords": false}});
    assert_rows(keeps_empty, "1,a\n\nEND\n\n", &[["1", "a"], ["", ""]]);
}

#[test]
fn a_header_or_footer_read_as_data_names_its_key() {
    let keys = json!({"column": [{"index": 0, "type": "long"}]});
    assert_dirty(keys, "id,name\n1,a\nEND\n", &[(1, "skipHeader"), (3, "skipFooter")]);
    assert_dirty(json!({"column": [{"index": 2}]}), "Orders,\n", &[(1, "skipLines")]);
    assert_dirty(by_name(), "id,name\nno.,-\n1,a\n合计,1\n", &[(2, "part of the header"), (4, "skipFooter")]);
}

#[test]
fn a_columns_own_spelling_wins_over_another_letter_case() {
    let keys = json!({"column": [{"name": "a"}, {"name": "upper", "header": "A"}]});
    let outcome = read_files(keys, &[b"A, a\n1,2\n", b"a,A\n3,4\n", b"A\n5\n"]).unwrap();
    assert_eq!(outcome.rows, [["2", "1"], ["3", "4"], ["5", "5"]]);
    assert_rows(json!({"column": [{"name": "a_2"}]}), "a,a,a_2\n1,2,3\n", &[["3"]]);

    let unlisted = json!({"skipHeader": true});
    assert_eq!(read_files(unlisted.clone(), &[b"A,a\n1,2\n", b"A,a\n3,4\n"]).unwrap().rows, [["1", "2"], ["3", "4"]]);
    let message = read_files(unlisted, &[b"A,a\n1,2\n", b"a,A\n3,4\n"]).unwrap_err();
    assert!(message.contains("letter case"), "{message}");
}
