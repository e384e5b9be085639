//! Fixed width.

use longshore_formats::{End, guess};
use serde_json::{Value as Json, json};

use crate::harness::{NULL, assert_bad, assert_dirty, assert_rows, gbk, read, utf16};

fn fixed(mut keys: Json) -> Json {
    keys["fileFormat"] = json!("fixed");
    if keys["column"].is_null() {
        keys["column"] = json!([{"name": "who", "width": 6}, {"name": "n", "type": "long", "width": 3}]);
    }
    keys
}

fn bank() -> Json {
    fixed(json!({
        "encoding": "gbk", "recordFilter": "^D", "skipLines": 1, "footerPattern": "^T",
        "column": [
            {"name": "id", "type": "long", "start": 2, "width": 6},
            {"name": "payee", "width": 10},
            {"name": "amount", "type": "decimal", "width": 9, "impliedScale": 2},
        ],
        "reconcile": {"totals": [{"column": "amount", "from": "footer", "pattern": "(.*)"}]},
    }))
}

const STATEMENT: &str =
    "H20260301对账单\r\nD000001张三      000012345\r\nD000002Ada       -00000055\r\nT2笔合计12290\r\n";

#[test]
fn a_bank_file_gives_its_details_and_keeps_its_header_and_trailer() {
    let outcome = read(bank(), gbk(STATEMENT));
    assert_eq!(outcome.rows, [["1", "张三", "123.45"], ["2", "Ada", "-0.55"]]);
    assert_eq!([outcome.header, outcome.footer], ["H20260301对账单", "T2笔合计12290"]);
    assert_eq!((outcome.lines, outcome.totals), (vec![2, 3], vec!["122.90".to_owned()]));
}

#[test]
fn widths_count_bytes_of_the_encoding_or_else_characters() {
    let rows = [["张三", "7"], ["Bo", "12"]];
    assert_rows(fixed(json!({})), "张三  7\nBo    012\n", &rows);
    assert_rows(fixed(json!({"encoding": "gbk"})), "\u{feff}张三  7\rBo    012\x1a", &rows);
    assert_rows(fixed(json!({"encoding": "gbk"})), gbk("张三\u{3000}  7\r\n\r\n    Bo012"), &rows);
    let by_character = "张三      7\nBo    012\n";
    assert_rows(fixed(json!({"widthUnit": "characters"})), by_character, &rows);
    assert_rows(fixed(json!({"widthUnit": "characters", "encoding": "gbk"})), gbk(by_character), &rows);
    let marked = utf16(&format!("\u{feff}{by_character}"), u16::to_le_bytes);
    assert_rows(fixed(json!({"widthUnit": "characters"})), &marked, &rows);
    assert_bad(fixed(json!({})), &marked, &["UTF-16", "`widthUnit`"]);
    assert_dirty(fixed(json!({})), by_character, &[(1, "past its last column")]);
}

#[test]
fn a_field_that_cuts_a_character_is_dirty_and_its_line_is_kept_whole() {
    for (encoding, file) in [("utf-8", "a张三01\n".into()), ("gbk", gbk("a张三丰01\n"))] {
        let outcome = assert_dirty(fixed(json!({"encoding": encoding})), file, &[(1, "inside a character")]);
        assert!(outcome.dirty[0].raw.starts_with("a张三"));
    }
    assert_dirty(fixed(json!({})), b"a\xff    001\n", &[(1, "`encoding`")]);
    assert_dirty(fixed(json!({"widthUnit": "characters"})), b"a\xff    001\n", &[(1, "`encoding`")]);
}

#[test]
fn a_line_may_lack_its_padding_but_not_the_end_of_a_number_or_a_date() {
    let file = "ab\ncd    12\nef    123   \ngh    1234\n";
    let outcome = assert_dirty(fixed(json!({})), file, &[(2, "inside a number"), (4, "past its last column")]);
    assert_eq!(outcome.rows, [["ab", NULL], ["ef", "123"]]);
    assert_rows(fixed(json!({"allowExtraFields": true})), "gh    1234\n", &[["gh", "123"]]);
    let dated = fixed(json!({"column": [{"type": "date", "width": 12}]}));
    assert_eq!(
        assert_dirty(dated, "2026-01-15\n2026-01-1", &[(2, "inside a number or a date")]).rows,
        [["2026-01-15"]]
    );
}

#[test]
fn text_between_columns_is_passed_over_and_two_columns_may_take_one_field() {
    let column = json!([
        {"name": "b", "start": 6, "width": 2}, {"name": "a", "start": 1, "width": 2},
        {"name": "again", "type": "long", "start": 6, "width": 2}, {"name": "at", "meta": "line"},
    ]);
    assert_rows(fixed(json!({"column": column})), "xy...07\n", &[["07", "xy", "7", "1"]]);
}

#[test]
fn records_of_a_stated_length_need_no_line_ends() {
    let keys = || fixed(json!({"recordLength": 9}));
    let rows = [["ab", "1"], ["张三", "2"]];
    for file in ["ab    001张三002", "ab    001张三002\r\n", "ab    001\r\n张三002\r\n", "ab    001张三002  "] {
        assert_rows(keys(), file, &rows);
    }
    assert_rows(fixed(json!({"recordLength": 9, "widthUnit": "characters"})), "ab    001张三    002", &rows);
    let ends_in_text = json!([{"width": 2}, {"width": 2}]);
    let keys_in_text = fixed(json!({"recordLength": 4, "widthUnit": "characters", "column": ends_in_text}));
    assert_rows(keys_in_text, "ab张三cd李四", &[["ab", "张三"], ["cd", "李四"]]);
    assert_dirty(keys(), "ab    001cd", &[(2, "shorter than `recordLength`")]);
    assert_bad(keys(), "ab\ncd    002\n", &["record 1", "line break"]);
    assert_bad(fixed(json!({"maxRecordBytes": 50})), "x".repeat(99), &["`recordLength`"]);
}

#[test]
fn a_header_is_dropped_whatever_its_width_unless_it_looks_like_data() {
    for header in ["H2026", "who   n  ", "a long title of the report"] {
        assert_rows(fixed(json!({"skipHeader": true})), format!("{header}\nab    001\n"), &[["ab", "1"]]);
    }
    assert_dirty(fixed(json!({"skipHeader": true})), "zz    009\nab    001\n", &[(1, "looks like data")]);
    assert_rows(fixed(json!({"skipFooter": 1})), "ab    001\nEND 1\n", &[["ab", "1"]]);
}

#[test]
fn a_guess_finds_the_header_the_trailer_and_the_gaps() {
    let file = "H20260301\nD01Ada          5.50 x\nD02Bob Lee    120.00 y\nD03张三       7.25 z\nT3\n";
    let guessed = guess(file.as_bytes(), End::InHead).unwrap();
    assert_eq!(guessed.lines.iter().map(|line| line.bytes.iter().sum()).collect::<Vec<u32>>(), [22; 3]);
    let outcome = read(json!(guessed.reader), file);
    assert_eq!(
        outcome.rows,
        [["01", "Ada", "5.50", "x"], ["02", "Bob Lee", "120.00", "y"], ["03", "张三", "7.25", "z"]]
    );
    assert_eq!([outcome.header, outcome.footer], ["H20260301", "T3"]);
    assert_eq!(json!(guess(b"Ann Lee\nBob Lee\nCy Hill\n", End::InHead).unwrap().reader.file_format), "csv");
}
