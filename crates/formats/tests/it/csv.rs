//! The CSV reader, and the decoding that comes before either parser.

use longshore_formats::{Delimited, InputFormat};
use longshore_model::limits;
use longshore_records::BlockSize;
use serde_json::{Value as Json, json};

use crate::harness::*;

fn csv(config: Json) -> Json {
    json!({"csvReaderConfig": config})
}

#[test]
fn any_line_end_ends_a_record_and_the_last_needs_none() {
    let outcome = read(json!({}), "1,a\r2,b\r\n3,c\n\r4,d\r\r\n5,");
    assert_eq!(outcome.rows, [["1", "a"], ["2", "b"], ["3", "c"], ["4", "d"], ["5", ""]]);
    assert_eq!(outcome.lines, [1, 2, 3, 5, 7]);
}

#[test]
fn quotes_protect_delimiters_line_breaks_and_spaces() {
    let outcome = read(json!({}), "\"a,b\",\"x\r\ny\rz\n\"\n\" \"\"q\"\" \",\"\"\"\"\r\n\"\",\"\"");
    assert_eq!(outcome.rows, [["a,b", "x\r\ny\rz\n"], [" \"q\" ", "\""], ["", ""]]);
    assert_eq!(outcome.lines, [1, 5, 6]);
}

#[test]
fn a_quote_inside_an_unquoted_field_is_data() {
    let rows = [["5\" pipe", "a\"\"b"], ["x\"", "{\"k\":1}"], ["q,r", "3\""]];
    assert_rows(json!({}), "5\" pipe,a\"\"b\nx\",{\"k\":1}\n\"q,r\",3\"\n", &rows);
}

#[test]
fn text_after_a_closing_quote_makes_only_its_record_dirty() {
    let dirty = [(2, "useTextQualifier"), (3, "escapeMode")];
    let outcome = assert_dirty(json!({}), "1,a\n\"x\"y,b\r\n3,\"say \\\"hi\\\"\"\n4,d\n", &dirty);
    assert_eq!(outcome.rows, [["1", "a"], ["4", "d"]]);
    assert_eq!((outcome.dirty[0].raw.as_str(), &outcome.dirty[0].column), ("\"x\"y,b", &None));
}

#[test]
fn an_open_quote_names_its_line() {
    assert_bad(json!({}), "1,a\n\"2\n\",\"b\n3,c\n", &["line 3", "useTextQualifier"]);
    assert_bad(json!({}), "\"", &["line 1"]);
    assert_bad(json!({}), "1,\"a\"\"", &["line 1"]);
}

#[test]
fn white_space_is_trimmed_outside_quotes_and_never_a_delimiter() {
    assert_rows(json!({}), " a b\t, \t\" c,d \" ,\t\n", &[["a b", " c,d ", ""]]);
    assert_rows(json!({"fieldDelimiter": "\t"}), "\t a \t\t\"b\"\t\n", &[["", "a", "", "b", ""]]);
    assert_rows(json!({"fieldDelimiter": " "}), "a  \"b c\" \n", &[["a", "", "b c", ""]]);
    assert_rows(json!({}), "\u{3000}a\u{a0},b\n", &[["\u{3000}a\u{a0}", "b"]]);
}

#[test]
fn without_trimming_a_quote_after_a_space_is_data() {
    let keys = csv(json!({"trimWhitespace": false}));
    assert_rows(keys.clone(), " a , \"b,c\"\n", &[[" a ", " \"b", "c\""]]);
    assert_dirty(keys, "\"a\" ,b\n", &[(1, "after a closing quote")]);
}

#[test]
fn the_qualifier_can_be_off_or_any_character() {
    assert_rows(csv(json!({"useTextQualifier": false})), "\"a,b\"\n\"\",\"\n", &[["\"a", "b\""], ["\"\"", "\""]]);
    assert_rows(csv(json!({"textQualifier": "'"})), "'a,''b',\"c\"\n", &[["a,'b", "\"c\""]]);
    assert_rows(csv(json!({"textQualifier": "“"})), "“a,““b“,”c\n", &[["a,“b", "”c"]]);
    assert_rows(csv(json!({"textQualifier": "\\x01"})), "\x01a,b\x01,c\n", &[["a,b", "c"]]);
    assert_rows(csv(json!({"textQualifier": "q"})), "qa,bq,QcQ\n", &[["a,b", "QcQ"]]);
    assert_rows(csv(json!({"textQualifier": "q", "caseSensitive": false})), "Qa,bq,qcQ\n", &[["a,b", "c"]]);
}

#[test]
fn backslashes_escape_inside_quotes_in_mode_two() {
    let file = r#""\"a\"""b\,\\","\n\r\t\x",C:\new\,\N"#;
    assert_rows(csv(json!({"escapeMode": 2})), file, &[["\"a\"\"b,\\", "\n\r\t\\x", "C:\\new\\", NULL]]);
    assert_rows(json!({}), r#""a\n\",b"#, &[["a\\n\\", "b"]]);
}

#[test]
fn with_no_qualifier_backslashes_escape_everywhere() {
    let mut keys = csv(json!({"escapeMode": 2, "useTextQualifier": false}));
    assert_rows(keys.clone(), r"a\,b, \tc\t ,\\N,\N,d\\,e\", &[["a,b", "\tc\t", "\\N", NULL, "d\\", "e\\"]]);
    keys["fieldDelimiter"] = json!("|@|");
    assert_rows(keys, r"a\|@|b|@|c\|d", &[["a|@|b", "c\\|d"]]);
}

#[test]
fn delimiters_are_any_string() {
    for (spelled, delimiter) in [("\\t", "\t"), ("\\x1e", "\x1e"), ("\\u001e", "\x1e"), ("\\001", "\x01"), (".", ".")] {
        assert_rows(json!({"fieldDelimiter": spelled}), ["1", "", "z"].join(delimiter), &[["1", "", "z"]]);
    }
    assert_rows(json!({"fieldDelimiter": "|@|"}), "1||@|\"a|@|b\"|@|@|c|@", &[["1|", "a|@|b", "@|c|@"]]);
    assert_rows(json!({"fieldDelimiter": "||"}), "a|||b||||c", &[["a", "|b", "", "c"]]);
    assert_rows(json!({"fieldDelimiter": "，"}), "甲，乙：丙,丁", &[["甲", "乙：丙,丁"]]);
    assert_rows(json!({"fieldDelimiter": ""}), "\"a,b\n\"c\"\n", &[["\"a,b"], ["\"c\""]]);
}

#[test]
fn a_record_delimiter_makes_line_breaks_data() {
    let outcome = read(csv(json!({"recordDelimiter": "\\0"})), "1,a\nb\x002,\"c\0\"\0\r\n");
    assert_eq!(outcome.rows, [["1", "a\nb"], ["2", "c\0"]]);
    assert_eq!(outcome.lines, [1, 2]);
    assert_rows(csv(json!({"recordDelimiter": "\\r\\n"})), "1,a\nb\r\n2,c\r\r\n", &[["1", "a\nb"], ["2", "c\r"]]);
    let starts_alike = json!({"fieldDelimiter": "|", "csvReaderConfig": {"recordDelimiter": "|\n"}});
    assert_rows(starts_alike, "1|a|\n2||\n", &[["1", "a"], ["2", ""]]);
}

#[test]
fn a_record_delimiter_that_never_comes_is_named() {
    let keys = csv(json!({"recordDelimiter": "\\0"}));
    assert_bad(keys.clone(), "1,a\n2,b\n", &["recordDelimiter"]);
    assert_rows(keys, "1,a", &[["1", "a"]]);
}

#[test]
fn empty_records_are_skipped_unless_kept() {
    let file = "\n1,a\n \t\n,\n\"\",\n";
    assert_rows(json!({}), file, &[["1", "a"], ["", ""]]);
    assert_rows(csv(json!({"skipEmptyRecords": false})), file, &[["", ""], ["1", "a"], ["", ""], ["", ""], ["", ""]]);
}

#[test]
fn only_an_unquoted_field_is_null() {
    assert_rows(json!({}), "\\N, \\N ,\"\\N\",,\\Nx\n", &[[NULL, NULL, "\\N", "", "\\Nx"]]);
    let keys = json!({"nullFormat": ["", "NULL", "空"]});
    assert_rows(keys, ",\"\",NULL,null,空,\\N, \n", &[[NULL, "", NULL, "null", NULL, "\\N", NULL]]);
}

#[test]
fn the_safety_switch_makes_a_long_record_dirty() {
    let file = format!("{}\n{}\n", "x".repeat(100_000), "y".repeat(100_001));
    let outcome = assert_dirty(csv(json!({"safetySwitch": true})), &file, &[(2, "safetySwitch")]);
    assert_eq!(outcome.dirty[0].raw.len(), limits::DIRTY_RAW_BYTES);
    assert_eq!(read(json!({}), &file).rows.len(), 2);
}

#[test]
fn a_record_may_be_as_long_as_the_limit_and_no_longer() {
    let keys = json!({"maxRecordBytes": 5});
    assert_rows(keys.clone(), "12,45\r\n1,\"2\"", &[["12", "45"], ["1", "2"]]);
    assert_bad(keys, "1,a\n12,456\n", &["line 2", "maxRecordBytes"]);
}

#[test]
fn an_endless_record_is_refused_before_it_is_held() {
    let mut cutter = Delimited.cutter(&format_of(json!({"maxRecordBytes": 100_000})), FILE, BlockSize::default());
    let error = cutter.push(format!("1,\"{}", "a\n".repeat(1 << 20)).as_bytes()).unwrap_err();
    assert!(error.message.contains("maxRecordBytes") && error.message.contains("useTextQualifier"), "{error}");
    assert!(cutter.held_bytes() < 200_000);
}

#[test]
fn columns_are_limited() {
    assert_eq!(read(json!({}), "a,".repeat(limits::COLUMNS - 1)).names.len(), limits::COLUMNS);
    assert_bad(json!({}), "a,".repeat(limits::COLUMNS), &["10000 columns"]);
}

#[test]
fn a_byte_order_mark_overrides_the_label() {
    let text = "\u{feff}\"甲,\",𝄞\r\n";
    for file in [text.as_bytes().to_vec(), utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)] {
        assert_rows(json!({"encoding": "gbk"}), file, &[["甲,", "𝄞"]]);
    }
}

#[test]
fn text_is_decoded_before_it_is_split() {
    let keys = json!({"encoding": "GBK", "fieldDelimiter": "|", "csvReaderConfig": {"escapeMode": 2}});
    assert_rows(keys, gbk("億|\"誠\"\n"), &[["億", "誠"]]);
    assert_rows(json!({"encoding": "latin1"}), b"caf\xe9,\x80", &[["café", "€"]]);
    assert_rows(json!({"encoding": "utf-16le"}), utf16("a,\u{2c0a}", u16::to_le_bytes), &[["a", "\u{2c0a}"]]);
}

#[test]
fn invalid_bytes_make_only_their_record_dirty() {
    let file = b"1,\xef\xbf\xbd\n2,\xb6\xa9\n3,c\n\xff4,\"d\n\"\n5,\xe4\n6,f\n7,\xe4\xb8";
    let dirty = [(2, "`encoding`"), (4, "`encoding`"), (6, "`encoding`"), (8, "`encoding`")];
    assert_eq!(assert_dirty(json!({}), file, &dirty).rows, [["1", "\u{fffd}"], ["3", "c"], ["6", "f"]]);
    assert_eq!(assert_dirty(json!({"encoding": "gbk"}), b"1,\xb6\n2,b\n", &[(1, "gbk")]).rows, [["2", "b"]]);
}
