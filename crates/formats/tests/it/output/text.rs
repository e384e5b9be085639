use super::*;

fn fixed(mut keys: Json, columns: &[&str]) -> Output {
    keys["fileFormat"] = json!("fixed");
    Output::new(keys, columns)
}

#[test]
fn a_banks_file_has_its_header_details_and_trailer() {
    let keys = json!({
        "widths": [1, 6, 10, 9], "encoding": "gbk", "impliedScale": 2, "lineDelimiter": "\\r\\n",
        "headerLine": "H银行", "footerLine": "T{count:6}{sum:amount:12}{sum:ID}",
    });
    let rows = [
        ["D", "1", "张三", "123.45"],
        ["D", "2", "Ada", "-.5"],
        ["D", "3", "张三张三张三", "1"],
        ["D", "4", "a", "0.001"],
        ["D", "5", "a", "1e7"],
        ["D", "6", "a\nb", "1"],
        ["D", "7", "😀", "1"],
        ["D", "8", NULL, NULL],
        ["D", "9", "", "-0"],
    ];
    let output = fixed(keys, &["kind", "id:long", "payee", "amount:decimal"]);
    let file = output.file(&rows, &["12 places", "impliedScale", "10 places", "line break", "GBK lacks"]);
    let expected = "H银行\r\nD000001张三      000012345\r\nD000002Ada       -00000050\r\n\
                    D000008                   \r\nD000009          000000000\r\nT00000400000001229520\r\n";
    assert_eq!(encoding_rs::GBK.decode(&file).0, expected);
}

#[test]
fn fixed_numbers_keep_their_digits_and_lose_their_exponent() {
    let rows = [["+0000012.50"], ["1.5e2"], ["15e-3"], ["-7."], ["0.00"], ["1e99999999"], ["NaN"]];
    let text = fixed(json!({"widths": [6]}), &["n:double"]).text(&rows, &["places", "no digits"]);
    assert_eq!(text, "012.50\n000150\n00.015\n-00007\n000.00\n");
}

#[test]
fn widths_may_count_characters_and_lines_need_no_end() {
    let keys = json!({
        "widths": [3, 8, 5], "widthUnit": "characters", "lineDelimiter": "", "dateFormat": "yyyyMMdd", "header": true,
    });
    let output = fixed(keys, &["名", "day:date", "ok:boolean"]);
    assert_eq!(output.text(&[["张三", "2026-01-02", "y"]], &[]), "名  day     ok   张三 20260102true ");
    let new = |keys| Output::try_new(keys, fields(&["long_name"]));
    assert_invalid(new(json!({"fileFormat": "fixed", "widths": [3, 3]})), "2 widths for 1");
    assert_invalid(new(json!({"fileFormat": "fixed", "widths": [3], "header": true})), "headerNames");
}

#[test]
fn a_footer_counts_and_sums_only_what_was_written() {
    let keys = json!({"fileFormat": "text", "header": true, "headerLine": "H", "footerLine": "T,{count},{sum:n},{x}"});
    let output = Output::new(keys, &["n", "note"]);
    let blocks = [vec![["0.10", "a"], ["5", "b,c"], ["five", "d"]], vec![["0.20", "e"], ["", "f"]]];
    let (parts, reasons): (Vec<_>, Vec<_>) = blocks.iter().map(|rows| output.encode(rows)).unzip();
    assert!(reasons[0].len() == 2 && reasons[0][1].contains("sums this column"), "{reasons:?}");
    let mut file = Vec::new();
    output.join(parts, &mut file).unwrap();
    assert_eq!(String::from_utf8(file).unwrap(), "H\nn,note\n0.10,a\n0.20,e\n,f\nT,3,0.30,{x}\n");

    let utf16 = Output::new(json!({"encoding": "utf-16be", "headerLine": "H", "footerLine": "{count}"}), &["a"]);
    assert_eq!(utf16.file(&[["x"]], &[]), b"\xfe\xff\0H\0\n\0x\0\n\x001\0\n");
}

#[test]
fn a_footer_that_would_be_wrong_fails_the_file() {
    let new = |line: &str| Output::try_new(json!({"footerLine": line}), fields(&["n:decimal", "day:date"]));
    assert_invalid(new("{sum:m}"), "`m`");
    assert_invalid(new("{sum:day}"), "not a number");
    for (line, number, naming) in [("{sum:n:2}", "100", "3 places"), ("{sum:n}", "1e40", "38 digits")] {
        let output = new(line).unwrap();
        assert_invalid(output.join([output.encode(&[[number, NULL]]).0], &mut Vec::new()), naming);
    }
}

#[test]
fn json_keeps_digits_and_escapes_text() {
    let output = Output::new(json!({"path": "a.ndjson"}), &["a\"b", "n:decimal", "x:double", "ok:boolean", "at:date"]);
    let rows = [
        ["\u{1}\n\u{1f}甲\\", "+007.10", "NaN", "y", "2026-01-02T03:04:05.60Z"],
        ["", "-.5E+3", "5.", NULL, "2026-01-02"],
    ];
    let expected = concat!(
        r#"{"a\"b":"\u0001\n\u001f甲\\","n":7.10,"x":"NaN","ok":true,"at":"2026-01-02 11:04:05.60"}"#,
        "\n",
        r#"{"a\"b":"","n":-0.5E+3,"x":5,"ok":null,"at":"2026-01-02"}"#,
        "\n",
    );
    assert_eq!(output.text(&rows, &[]), expected);
    assert_invalid(Output::try_new(json!({"path": "a.json"}), fields(&["a", "a"])), "two columns");
}

#[test]
fn header_and_footer_lines_can_wrap_a_json_array() {
    let keys = json!({"path": "a.json", "headerLine": r#"{"rows":"#, "footerLine": r#","count":{count}}"#});
    let file = Output::new(keys, &["id:long"]).file(&[["1"], ["2"]], &[]);
    assert_eq!(serde_json::from_slice::<Json>(&file).unwrap(), json!({"rows": [{"id": 1}, {"id": 2}], "count": 2}));
}
