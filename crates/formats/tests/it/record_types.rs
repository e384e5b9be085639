//! `recordFilter`, `impliedScale` and values from a file's name, in delimited text.

use serde_json::json;

use crate::harness::{NULL, assert_bad, assert_dirty, assert_rows, read};

const MIXED: &str = "H,20260301\nA,1,x,y\nB,7\nA,2,x,y\nB,8\nT,4\n";

#[test]
fn lines_of_other_types_are_dirty_and_lay_nothing_out() {
    let keys = json!({"recordFilter": "^B", "skipFooter": 1});
    let outcome = assert_dirty(keys, MIXED, &[(1, "`recordFilter`"), (2, "`recordFilter`"), (4, "`recordFilter`")]);
    assert_eq!(outcome.rows, [["B", "7"], ["B", "8"]]);
    assert_eq!(outcome.footer, "T,4");
    assert_dirty(json!({"recordFilter": "^Z"}), "A,1\nB\n", &[(1, "`recordFilter`"), (2, "`recordFilter`")]);
}

#[test]
fn two_jobs_read_two_types_and_count_what_they_leave() {
    let keys = |tag: &str| {
        let totals = json!([{"column": "n", "from": "footer", "pattern": "(.*)"}]);
        json!({
            "recordFilter": tag, "ignoreOtherRecords": true, "skipLines": 1, "footerPattern": "^T",
            "column": [{"name": "n", "index": 1, "type": "long"}], "reconcile": {"totals": totals},
        })
    };
    for (tag, rows, total) in [("^A", [["1"], ["2"]], "3"), ("^B", [["7"], ["8"]], "15")] {
        let outcome = read(keys(tag), MIXED);
        assert_eq!((outcome.rows, outcome.dirty), (rows.map(|row| row.map(String::from).to_vec()).to_vec(), vec![]));
        assert_eq!((outcome.ignored_lines, outcome.totals[0].as_str()), (2, total));
    }
}

#[test]
fn an_implied_scale_moves_the_point_and_refuses_a_second_one() {
    let keys =
        json!({"fieldDelimiter": ";", "column": [{"index": 0, "type": "decimal", "impliedScale": 2}, {"index": 1}]});
    let file = "12345;\n5;\n-007;\n120-;\n+0;\n;x\n1.50;\n1e3;\n";
    let outcome = assert_dirty(keys, file, &[(7, "`impliedScale`"), (8, "`impliedScale`")]);
    let amounts: Vec<_> = outcome.rows.iter().map(|row| &row[0]).collect();
    assert_eq!(amounts, ["123.45", "0.05", "-0.07", "-1.20", "0.00", NULL]);
}

#[test]
fn a_pattern_takes_a_value_from_the_name_or_else_the_path() {
    let keys = |pattern: &str| json!({"column": [{"index": 0}, {"name": "part", "meta": "file", "pattern": pattern}]});
    assert_rows(keys(r"^(\w+)\.csv$"), "a\n", &[["a", "orders"]]);
    assert_rows(keys(r"^/(\w+)/"), "a\n", &[["a", "in"]]);
    assert_bad(keys(r"refunds_(\d+)"), "a\n", &["`pattern`", "refunds_"]);
}
