//! What each type accepts.

use chrono_tz::Tz;
use longshore_records::{Notation, Value};
use serde_json::{Value as Json, json};

use crate::harness::*;

/// Each text is read bare, in quotes and at the end of a block, which take different paths.
#[track_caller]
fn read_value(mut column: Json, text: &str) -> Result<String, String> {
    column["index"] = json!(0);
    let format = format_of(json!({"column": [column], "fieldDelimiter": "|"}));
    let file = format!("{text}|{}\n\"{text}\"|x\n{text}|x", "7".repeat(40));
    let outcome = read_once(&format, &[file.as_bytes()], 4096, 4096).unwrap();
    match (&outcome.rows[..], &outcome.dirty[..]) {
        ([bare, quoted, last], []) if bare == quoted && bare == last => Ok(bare[0].clone()),
        ([], [_, _, dirty]) => Err(dirty.reason.clone()),
        _ => panic!("{outcome:?}"),
    }
}

#[track_caller]
fn assert_values(column: Json, accepted: &[(&str, &str)], refused: &[(&str, &str)]) {
    for (text, expected) in accepted {
        assert_eq!(read_value(column.clone(), text).as_deref(), Ok(*expected), "{text}");
    }
    for (text, naming) in refused {
        let outcome = read_value(column.clone(), text);
        assert!(outcome.as_ref().is_err_and(|reason| reason.contains(naming)), "{text}: {outcome:?}");
    }
}

#[test]
fn a_string_is_never_reinterpreted() {
    assert_values(json!({}), &["007", "1e5", "TRUE", "2026/1/2", "=A1", ""].map(|text| (text, text)), &[]);
}

#[test]
fn every_other_type_ignores_outer_spaces_and_takes_empty_as_null() {
    let samples = ["int", "long", "double", "decimal", "bytes"].map(|kind| (kind, "1"));
    for (kind, text) in samples.into_iter().chain([("boolean", "true"), ("date", "2026-01-02")]) {
        let padded = format!(" \u{3000}{text}\t");
        assert_values(json!({"type": kind}), &[(&padded, text), ("", NULL), ("  ", NULL)], &[]);
    }
}

#[test]
fn whole_numbers() {
    let accepted =
        [("7", "7"), ("+7", "7"), ("-007", "-7"), ("7.0", "7"), ("7e2", "700"), ("1.50E1", "15"), ("-0", "0")];
    let refused = [("7.5", "whole"), ("7e-1", "whole"), ("1e999999999999", "range"), ("1,000", "groupSeparator")];
    let nonsense = ["-", ".", "e2", "7e", "0x10", "1_000", "1 2", "--1", "(-1)", "-1-", "1.10.100", "NaN", "7:", "7/"];
    for kind in ["int", "long"] {
        assert_values(json!({"type": kind}), &accepted, &refused);
        assert_values(json!({"type": kind}), &[], &nonsense.map(|text| (text, "not a number")));
    }
    let same = |text| (text, text);
    let past = |text| (text, "out of range");
    assert_values(json!({"type": "int"}), &["2147483647", "-2147483648"].map(same), &["2147483648"].map(past));
    let ends = ["9223372036854775807", "-9223372036854775808", "9007199254740993"];
    let beyond = ["9223372036854775808", "-9223372036854775809", "18446744073709551623"];
    assert_values(json!({"type": "long"}), &ends.map(same), &beyond.map(past));
    assert_values(json!({"type": "long"}), &[("000000000000000000000042", "42")], &[]);
}

#[test]
fn decimals_and_doubles_keep_their_digits() {
    let exact = ["0.10", "-99999999999999999999.990", "1E-7", "+.5", "5.", "007.0"].map(|text| (text, text));
    let refused = ["1.2.3", "1e", "$5", "5%", "(5", "5-5"].map(|text| (text, "`strip`"));
    assert_values(json!({"type": "decimal"}), &exact, &refused);
    assert_values(json!({"type": "double"}), &exact, &refused);
    assert_values(json!({"type": "double"}), &[("NaN", "NaN"), ("Infinity", "Infinity"), ("-inf", "-Infinity")], &[]);
    assert_values(json!({"type": "decimal"}), &[], &[("NaN", "not a number"), ("Infinity", "not a number")]);
}

#[test]
fn signs_and_digits_may_be_an_accountant_s_or_a_chinese_keyboard_s() {
    let accepted =
        [("80.50-", "-80.50"), ("(5)", "-5"), ("−5", "-5"), ("－１２．５", "-12.5"), ("(1,234.50)", "-1234.50")];
    assert_values(json!({"type": "decimal"}), &accepted, &[]);
    assert_values(json!({"type": "double"}), &accepted, &[]);
    assert_values(json!({"type": "long"}), &[("（７）", "-7"), ("7+", "7")], &[]);
    assert_values(json!({"type": "decimal", "decimalSeparator": ","}), &[("1,234-", "-1.234")], &[]);
}

#[test]
fn a_long_id_that_a_spreadsheet_has_cut_is_dirty() {
    let accepted = [("1.23456789012E+11", "123456789012"), ("1E+10", "10000000000"), ("0E+20", "0")];
    assert_values(json!({"type": "long"}), &accepted, &["1.10101E+17", "1e11"].map(|text| (text, "spreadsheet")));
    assert_values(json!({"type": "double"}), &[("1.10101E+17", "1.10101E+17")], &[]);
}

#[test]
fn separators_that_are_not_given_are_read_only_where_no_other_reading_exists() {
    let accepted = [
        ("1,234.50", "1234.50"),
        ("1.234,50", "1234.50"),
        ("1,234,567", "1234567"),
        ("1.234.567", "1234567"),
        ("1\u{a0}234,5", "1234.5"),
        ("12,5", "12.5"),
        ("1.234", "1.234"),
    ];
    assert_values(
        json!({"type": "decimal"}),
        &accepted,
        &[("1,234", "groupSeparator"), ("(12,345)", "groupSeparator")],
    );
    let refused = ["1,234.50", "1,234,567", "1.234"].map(|text| (text, "decimalSeparator"));
    assert_values(json!({"type": "decimal", "decimalSeparator": ","}), &[("1.234,50", "1234.50")], &refused);
    assert_values(json!({"type": "decimal", "groupSeparator": ""}), &[], &[("1,234.50", "groupSeparator")]);
}

#[test]
fn separators_that_are_given_are_read_only_where_they_belong() {
    let european = json!({"type": "decimal", "decimalSeparator": ",", "groupSeparator": "."});
    let accepted = [("-1.234.567,50", "-1234567.50"), ("1234,5", "1234.5"), ("1.234", "1234")];
    assert_values(european, &accepted, &[("1.5", "decimalSeparator"), ("0.123", "decimalSeparator")]);
    let grouped = json!({"type": "long", "groupSeparator": ","});
    assert_values(grouped, &[("1,234.0", "1234"), ("12,34,567", "1234567")], &[("12,34", "decimalSeparator")]);
    assert_values(json!({"type": "double", "groupSeparator": " "}), &[("1\u{a0}234 567.5", "1234567.5")], &[]);
}

#[test]
fn a_columns_separators_override_the_readers() {
    let column = json!([
        {"index": 0, "type": "decimal"}, {"index": 1, "type": "decimal", "decimalSeparator": "."},
        {"value": "0.5", "type": "decimal"},
    ]);
    let keys = json!({"column": column, "fieldDelimiter": ";", "decimalSeparator": ","});
    assert_rows(keys, "1,5;2.5\n", &[["1.5", "2.5", "0.5"]]);
}

#[test]
fn booleans() {
    let yes = ["true", "TRUE", "t", "Yes", "Y", "1", "是"].map(|text| (text, "true"));
    let no = ["false", "False", "F", "NO", "n", "0", "否"].map(|text| (text, "false"));
    let refused = ["2", "on", "tru", "truee", "falsehood", "t\0", "01", "\x11"].map(|text| (text, "not a boolean"));
    assert_values(json!({"type": "boolean"}), &[yes, no].concat(), &refused);
}

#[test]
fn dates_with_no_format_are_year_first() {
    let days = ["2026-01-02", "2026/01/02", "2026/1/2", "2026.1.2", "20260102", "2026年1月2日"];
    assert_values(json!({"type": "date"}), &days.map(|text| (text, "2026-01-02")), &[]);
    let times = [
        ("20260102030405", "2026-01-02 03:04:05"),
        ("2026-01-02T03:04:05", "2026-01-02 03:04:05"),
        ("2026/1/2 3:04", "2026-01-02 03:04:00"),
        ("2026年1月2日 3:04:05.670", "2026-01-02 03:04:05.670"),
        ("2024-02-29 23:59:59.123456789", "2024-02-29 23:59:59.123456789"),
        ("2026-01-02T23:04:05Z", "2026-01-03 07:04:05"),
        ("2026-01-02 03:04-0130", "2026-01-02 12:34:00"),
        ("2026-01-02 03:04:05 +08:00", "2026-01-02 03:04:05"),
    ];
    let unreal = ["2026-02-30", "2026-13-01", "0000-00-00", "2026-01-02 24:00:00", "2026-01-02 03:60:00"];
    let foreign = ["01/02/2026", "26-01-02", "2026-01/02", "2026-01-02x", "2026-01-02 03", "2026-01"];
    let refused: Vec<_> = unreal.into_iter().chain(foreign).map(|text| (text, "`format`")).collect();
    assert_values(json!({"type": "date"}), &times, &refused);
    assert_values(json!({"type": "date"}), &[], &[("46024.5", "spreadsheet")]);
}

#[test]
fn a_month_s_name_needs_no_format() {
    let days = [
        "2 Jan 2026",
        "02-JAN-2026",
        "January 2, 2026",
        "02jan2026",
        "Jan. 2nd 2026",
        "2026-Jan-02",
        "Fri, 2 Jan 2026",
        "2026-01-02 UTC",
        "２０２６／１／２",
    ];
    let refused = ["02-JAN-26", "Jan 2026", "Jan22026", "Sat, 2 Jan 2026", "30 Feb 2026", "25/12/2026"];
    assert_values(
        json!({"type": "date"}),
        &days.map(|text| (text, "2026-01-02")),
        &refused.map(|text| (text, "`format`")),
    );
    let times = [
        ("2026-01-02 03:04:05 UTC", "2026-01-02 11:04:05"),
        ("2026-01-02 03:04:05 +0000 UTC", "2026-01-02 11:04:05"),
        ("Fri, 02 Jan 2026 03:04:05 GMT", "2026-01-02 11:04:05"),
        ("Sept 2, 2026, 12:04 AM", "2026-09-02 00:04:00"),
    ];
    assert_values(json!({"type": "date"}), &times, &[("2026-01-02 03:04:05 CST", "`format`")]);
}

#[test]
fn a_two_digit_year_is_within_80_before_and_20_after_the_data_date() {
    let years =
        [("850102", "1985-01-02"), ("270102", "2027-01-02"), ("460228", "2046-02-28"), ("460301", "1946-03-01")];
    assert_values(json!({"type": "date", "format": "yyMMdd"}), &years, &[]);
}

#[test]
fn a_format_may_be_a_list_have_optional_parts_or_count_from_1970() {
    for (format, text, expected, refused) in [
        (json!(["dd/MM/yyyy", "MM/dd/yyyy"]), "12/25/2026", "2026-12-25", "13/25/2026"),
        (json!("dd.MM.yyyy[ HH:mm[:ss]]"), "02.01.2026", "2026-01-02", "02.01.2026 03"),
        (json!("dd.MM.yyyy[ HH:mm[:ss]]"), "02.01.2026 03:04", "2026-01-02 03:04:00", "02.01.2026:05"),
        (json!("[yyyy-MM-dd]"), "[2026-01-02]", "2026-01-02", "2026-01-02"),
        (json!("h:mm[:ss] a"), "8:30 PM", "20:30:00", "2026-01-02"),
        (json!("HHmmss.SSS"), "083005.250", "08:30:05.250", "250000.000"),
        (json!("epochSeconds"), "1767323045", "2026-01-02 11:04:05", "1767323045000"),
        (json!("epochSeconds"), "-0.25", "1970-01-01 07:59:59.75", "1e9"),
        (json!(["yyyy-MM-dd", "epochMillis"]), "1767323045678", "2026-01-02 11:04:05.678", "1.2.3"),
    ] {
        assert_values(json!({"type": "date", "format": format}), &[(text, expected)], &[(refused, "`format`")]);
    }
}

#[test]
fn a_column_strips_its_marks_and_has_its_own_nulls() {
    let column = json!([
        {"index": 0, "strip": "`"}, {"index": 1, "strip": ["\"", "=\""]},
        {"index": 2, "type": "decimal", "strip": ["¥", "`"], "nullFormat": "-"}, {"index": 3, "nullFormat": []},
    ]);
    let file = "`0042,=\"007\",`¥12.50,\\N\n``a,\"=\"\"\"\"\",-¥ 5,-\n`\\N,b,`-,c\n";
    let rows = [["0042", "007", "12.50", "\\N"], ["`a", "", "-5", "-"], [NULL, "b", NULL, "c"]];
    assert_rows(json!({"column": column}), file, &rows);
}

#[test]
fn a_format_reads_the_whole_field() {
    for (format, text, expected, refused) in [
        ("dd/MM/yyyy", "1/02/2026", "2026-02-01", "01/02/2026 x"),
        ("MM/dd/yy", "01/02/26", "2026-01-02", "01/02/2026"),
        ("yyyyMMdd", "20260102", "2026-01-02", "2026012"),
        ("yyyy-dd-MM", "2026-01-02", "2026-02-01", "2026-01-13"),
        ("yyyyMM", "202603", "2026-03-01", "20263"),
        ("dd-MMM-yyyy", "02-JAN-2026", "2026-01-02", "02-JAM-2026"),
        ("EEE, d MMMM yyyy", "Fri, 2 January 2026", "2026-01-02", "Sat, 2 January 2026"),
        ("M/d/yyyy h:mm a", "1/2/2026 12:04 AM", "2026-01-02 00:04:00", "1/2/2026 13:04 PM"),
        ("yyyyMMdd HH:mm a", "20260102 15:04 PM", "2026-01-02 15:04:00", "20260102 03:04 PM"),
        ("yyyyMMdd ss a", "20260102 05 PM", "2026-01-02 00:00:05", "20260102 05"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2026-01-02T03:04:05.600Z", "2026-01-02 11:04:05.600", "2026-01-02"),
    ] {
        assert_values(json!({"type": "date", "format": format}), &[(text, expected)], &[(refused, "`format`")]);
    }
}

#[test]
fn a_date_meets_a_time_zone_only_where_it_must() {
    let zone = Tz::America__New_York;
    let both = |text| {
        let date = Notation::default().to_date(Value::Text(text), &mut String::new()).unwrap();
        [date.wall_clock(zone), date.instant(zone).naive_utc()].map(|time| time.format("%H:%M").to_string())
    };
    assert_eq!(both("2026-01-02 03:04"), ["03:04", "08:04"]);
    assert_eq!(both("2026-01-02 12:00Z"), ["07:00", "12:00"]);
    assert_eq!(both("2026-03-08 02:30"), ["02:30", "07:30"], "a time that clocks skipped");
    assert_eq!(both("2026-11-01 01:30"), ["01:30", "05:30"], "a time that clocks showed twice");
}

#[test]
fn a_string_for_a_typed_column_follows_the_same_rules() {
    let (notation, scratch) =
        (Notation { group_separator: Some(",".into()), ..Notation::default() }, &mut String::new());
    assert_eq!(notation.to_long(Value::Text(" 1,200.0 "), scratch), Ok(1200));
    assert_eq!(notation.to_double(Value::Text("2.5e1"), scratch), Ok(25.0));
    assert_eq!(notation.to_boolean(Value::Text("否"), scratch), Ok(false));
    assert_eq!(notation.to_date(Value::Long(20260102), scratch).unwrap().date.to_string(), "2026-01-02");
    for text in ["1e999", "1e-999"] {
        assert!(notation.to_double(Value::Text(text), scratch).unwrap_err().contains("out of range"));
    }
}

#[test]
fn a_null_or_a_quote_that_looks_like_a_value_is_still_one() {
    let column = json!([{"index": 0, "type": "long"}, {"index": 1}]);
    let padding = "x".repeat(40);
    assert_rows(json!({"column": column, "nullFormat": "-1"}), format!("-1,{padding}"), &[[NULL, &padding]]);
    let keys = json!({"column": column, "csvReaderConfig": {"textQualifier": "9"}});
    assert_rows(keys, format!("979,{padding}"), &[["7", &padding]]);
}

#[test]
fn an_epoch_number_in_a_date_column_names_its_format() {
    let keys = json!({"column": [{"index": 0, "type": "date"}]});
    assert_dirty(keys, "2026-01-02\n1767225600\n1767225600000\n", &[(2, "`epochSeconds`"), (3, "`epochMillis`")]);
}
