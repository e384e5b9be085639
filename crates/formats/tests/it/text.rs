//! The text reader, and the rule that chooses it.

use serde_json::{Value as Json, json};

use crate::harness::*;

fn text(config: Json) -> Json {
    json!({"fileFormat": "text", "textReaderConfig": config})
}

#[test]
fn a_long_delimiter_or_a_config_chooses_it() {
    assert_rows(json!({"fileFormat": "text"}), "\"a,b\", c", &[["a,b", "c"]]);
    assert_rows(json!({"fileFormat": "text", "fieldDelimiter": "，"}), "\"a，b\"", &[["a，b"]]);
    assert_rows(json!({"fileFormat": "text", "fieldDelimiter": "\\t"}), "\"a\tb\"", &[["a\tb"]]);
    assert_rows(text(json!({})), "\"a,b\", c", &[["\"a", "b\"", " c"]]);
    assert_rows(json!({"fileFormat": "txt", "fieldDelimiter": "|@|"}), "\"a|@| b||@|", &[["\"a", " b|", ""]]);
}

#[test]
fn nothing_protects_a_delimiter_or_a_line_break() {
    let keys = text(json!({"useTextQualifier": true}));
    assert_rows(keys, "\"a,b\\\r\nc\",\"\n", &[["\"a", "b\\"], ["c\"", "\""]]);
}

#[test]
fn trimming_comes_before_the_qualifier() {
    let file = " \"a\" ,\" b\"\"c \",\"\\N\",\\N\n";
    assert_rows(text(json!({"useTextQualifier": true})), file, &[[" \"a\" ", " b\"\"c ", "\\N", NULL]]);
    let keys = text(json!({"useTextQualifier": true, "trimWhitespace": true}));
    assert_rows(keys, file, &[["a", " b\"\"c ", "\\N", NULL]]);
}

#[test]
fn the_qualifier_is_any_string() {
    let config = |case_matters| json!({"useTextQualifier": true, "textQualifier": "qq", "caseSensitive": case_matters});
    assert_rows(text(config(true)), "qqaqq,QqbqQ,qqq,qqqq,甲", &[["a", "QqbqQ", "qqq", "", "甲"]]);
    assert_rows(text(config(false)), "qqaqq,QqbqQ", &[["a", "b"]]);
}

#[test]
fn empty_records_are_skipped_unless_kept() {
    assert_rows(text(json!({})), "1,a\n\n , \n", &[["1", "a"]]);
    assert_rows(text(json!({"skipEmptyRecords": false})), "1,a\n\n , \n", &[["1", "a"], ["", ""], [" ", " "]]);
}

#[test]
fn typed_columns_see_through_spaces_and_the_qualifier() {
    let mut keys = text(json!({"useTextQualifier": true}));
    keys["column"] = json!([{"index": 0, "type": "long"}]);
    assert_rows(keys, " 7 \n\"8\"\n \\N \n\"\"\n", &[["7"], ["8"], [NULL], [NULL]]);
}
