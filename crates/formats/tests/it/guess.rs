//! A guessed reader reads its file whole, and guesses nothing that is ambiguous.

use longshore_formats::{End, guess};
use serde_json::{Value as Json, json};

use crate::harness::*;

fn guessed(file: impl AsRef<[u8]>) -> Json {
    serde_json::to_value(guess(file.as_ref(), End::InHead).unwrap().reader).unwrap()
}

#[track_caller]
fn assert_guessed<const N: usize>(file: impl AsRef<[u8]>, names: [&str; N], rows: &[[&str; N]]) {
    let outcome = read_once(&format_of(guessed(&file)), &[file.as_ref()], 4096, 4096).unwrap();
    assert_eq!(outcome.dirty, []);
    assert_eq!(outcome.names, names);
    assert_eq!(outcome.rows, rows);
}

/// The type and format that a column of these values gets.
fn type_of(values: &[&str]) -> String {
    let file: String = values.iter().enumerate().map(|(id, value)| format!("{id}|{value}\n")).collect();
    let column = &guessed(format!("id|value\n{file}"))["column"][1];
    [&column["type"], &column["format"]].iter().filter_map(|key| key.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn delimiters() {
    for delimiter in [",", ";", "\t", "|", "\x01", "|@|", "||", "，", "@#@", "^"] {
        let file = "id,name,sum\n1,Ann Lee,2.50\n2,,3.00\n".replace(',', delimiter);
        assert_guessed(file, ["id", "name", "sum"], &[["1", "Ann Lee", "2.50"], ["2", "", "3.00"]]);
    }
    assert_guessed("id;sum\n1;2,5\n2;1.003,75\n", ["id", "sum"], &[["1", "2.5"], ["2", "1003.75"]]);
    assert_guessed("id\n1\n2\n", ["id"], &[["1"], ["2"]]);
}

#[test]
fn quoting() {
    for (second, expected) in [("\"b,\nc\"", "b,\nc"), ("\"b \\\"c\\\"\"", "b \"c\""), ("\"b", "\"b")] {
        let rows = [["1", "a"], ["2", expected], ["3", "d"]];
        assert_guessed(format!("id,name\n1,a\n2,{second}\n3,d\n"), ["id", "name"], &rows);
    }
    assert_guessed("'id','name'\n'1','a,b'\n", ["id", "name"], &[["1", "a,b"]]);
}

#[test]
fn encodings() {
    let text = "编号,城市\r\n1,北京\r\n2,乌鲁木齐\r\n";
    let marked = format!("\u{feff}{text}");
    for file in [text.into(), gbk(text), utf16(text, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into()]
    {
        assert_guessed(file, ["编号", "城市"], &[["1", "北京"], ["2", "乌鲁木齐"]]);
    }
    assert_guessed(b"id,price\n1,\xa35\n", ["id", "price"], &[["1", "5"]]);
    assert_guessed(b"id,city\n1,Z\xfcrich\n2,Besan\xe7on\n", ["id", "city"], &[["1", "Zürich"], ["2", "Besançon"]]);
}

#[test]
fn titles_and_footers() {
    let (names, rows) = (["id", "name", "sum"], [["1", "a", "5"], ["2", "b", "6"]]);
    assert_guessed("Daily report\nMade 2026-01-02,,\n\nid,name,sum\n1,a,5\n2,b,6\nTOTAL,2\n", names, &rows);
    assert_guessed(
        "# Report, daily, all\n# rows,2,2026-01-02\n- by, the, bank\nid,name,sum\n1,a,5\n2,b,6\n",
        names,
        &rows,
    );
    assert_guessed("id,name,sum\n1,a,5\n2,b,6\n\n汇总信息\n总笔数,总金额\n2,¥11\n", names, &rows);
    assert_guessed("#id,name,sum\n1,a,5\n2,b,6\n", ["#id", "name", "sum"], &rows);
    assert_guessed("id,name,sum,\n1,a,5,\n2,b,6,\n合计,,11,\n", names, &rows);
}

#[test]
fn a_file_with_no_header_may_have_a_title_and_end_each_line_with_a_delimiter() {
    for (top, end) in [("Report,,\n,,\n", ""), ("sep=,\n", ""), ("# made today\n", ""), ("", ",")] {
        let file = format!("{top}1,a,x{end}\n2,b,y{end}\n3,c,z{end}\n");
        assert_guessed(file, ["c0", "c1", "c2"], &[["1", "a", "x"], ["2", "b", "y"], ["3", "c", "z"]]);
    }
    assert_guessed(
        "Ann,,\nBob,b,y\nCy,c,z\n",
        ["c0", "c1", "c2"],
        &[["Ann", "", ""], ["Bob", "b", "y"], ["Cy", "c", "z"]],
    );
}

#[test]
fn a_row_of_units_is_dirty_and_spoils_no_type() {
    let file = "id,weight\n,kg\n1,2.5\n2,3\n3,4\n";
    assert_dirty(guessed(file), file, &[(2, "`kg` is not a number")]);
}

#[test]
fn a_first_row_like_the_others_is_data() {
    assert_guessed("1,a\n2,b\n", ["c0", "c1"], &[["1", "a"], ["2", "b"]]);
    assert_guessed("Ann,Oslo\nBob,Rome\n", ["c0", "c1"], &[["Ann", "Oslo"], ["Bob", "Rome"]]);
}

#[test]
fn a_cut_last_record_is_not_taken_for_a_footer() {
    let file = "id,name,sum\n1,a,5\n2,b,6\n3,c";
    assert_dirty(guessed(file), file, &[(4, "has 2 fields")]);
}

#[test]
fn the_head_of_a_file_may_end_anywhere() {
    let file = format!("id,city\n{}", "10,\"北京,\n朝阳\"\n".repeat(6));
    let whole = guess(file.as_bytes(), End::InHead).unwrap().reader;
    for length in file.len() - 20..file.len() {
        assert_eq!(guess(&file.as_bytes()[..length], End::Unseen).unwrap().reader, whole, "{length} bytes");
    }
}

#[test]
fn a_type_is_given_only_if_every_value_reads_as_it_in_one_way() {
    let cases: [(&[&str], &str); 17] = [
        (&["1", "-20", ""], "long"),
        (&["1", "NULL", "\\N"], "long"),
        (&["1", "2.50"], "decimal"),
        (&["1.5e-3", "NaN"], "double"),
        (&["true", "FALSE"], "boolean"),
        (&["2026/1/2", "2026/11/12"], "date yyyy/MM/dd"),
        (&["2026-01-02 03:04:05"], "date"),
        (&["01/02/2026", "13/02/2026"], "date dd/MM/yyyy"),
        (&["01/02/2026", "03/04/2026"], "string"),
        (&["1,234", "5,678"], "string"),
        (&["=\"11\"", "=\"12\""], "string"),
        (&["011", "120"], "string"),
        (&["+8613800000000"], "string"),
        (&["12345678901234567890123"], "string"),
        (&["12E3", "45E6"], "string"),
        (&["1", "x"], "string"),
        (&["", ""], "string"),
    ];
    for (values, expected) in cases {
        assert_eq!(type_of(values), expected, "{values:?}");
    }
    assert_eq!(guessed("id,n\n1,2\n2,NULL\n")["column"][1]["nullFormat"], json!(["\\N", "NULL"]));
}

#[test]
fn what_is_not_text_is_named() {
    assert!(guess(b"%PDF-1.7", End::InHead).unwrap_err().contains("PDF"));
    assert!(guess(&(0..=255).collect::<Vec<u8>>(), End::InHead).unwrap_err().contains("binary"));
    assert!(guess(b"", End::InHead).unwrap().reader.column.is_empty());
}

fn noted(file: impl AsRef<[u8]>) -> Vec<String> {
    guess(file.as_ref(), End::InHead).unwrap().notes.into_iter().map(|note| note.key).collect()
}

#[test]
fn what_the_file_does_not_settle_is_noted() {
    let cases: [(&[u8], &str); 21] = [
        (b"id,price\n1,\xa35\n2,ask\n", "encoding"),
        (b"id,city\n1,\xb1\xb1\xbe\xa9\n", "encoding"),
        (b"id,word\n1,\xc3\xa9\xcc\xa8\n", "encoding"),
        (b"1,a;x\n2,b;y\n", "fieldDelimiter"),
        (b"id\tnote\n1\ttop\\nend\n", "csvReaderConfig.escapeMode"),
        (b"id,n,note\n1,2,N/A\n2,N/A,x\n", "nullFormat"),
        (b"Ann,Oslo\nBob,Rome\n", "skipHeader"),
        (b"id,day\n1,01/02/2026\n", "column.1.format"),
        (b"id|n\n1|1,234\n", "column.1.groupSeparator"),
        (b"id,n\n1.10101E+17,1\n", "column.0.type"),
        (b"name,n\na,2\nb,3\nSum,5\n", "skipFooter"),
        (b"name,n\na,2\nb,3\nc,4.5\nAll,9.50\n", "skipFooter"),
        (b"D|1|a\nD|2|b\nD|3|c\nT|3|\n", "skipFooter"),
        (b"H|20260301|x\nD|1|a\nD|2|b\nD|4|c\n", "skipLines"),
        (b"region,2025,2026\nnorth,1,2\nsouth,3,4\n", "skipHeader"),
        (b"id,weight\n,kg\n1,5\n2,6\n", "skipLines"),
        (b"id;n\n1;1.200\n2;35.000\n", "column.1.groupSeparator"),
        (b"id,paid_on\n1,46024\n", "column.1.type"),
        (b"id,name\n", "column"),
        (b"id,n\n1,2\n2,3\nSumme,5\n", "skipFooter"),
        (b"id,n,note\n1,2,a\n2,3,b\n3,4\n", "allowMissingFields"),
    ];
    for (file, key) in cases {
        assert_eq!(noted(file), [key], "{}", String::from_utf8_lossy(file));
    }
    assert!(noted("name,city\nAnn,\"Oslo\nBob,Rome\"\n").contains(&"csvReaderConfig.useTextQualifier".to_owned()));
    assert!(noted("id,weight,sum\n1,1.200,2.50\n2,3.125,1.00\n3,4.000,9.00\n").is_empty());
    assert!(noted("id,city,sum\n1,Zürich,2.50\n2,北京,\\N\n").is_empty());
}

#[test]
fn a_word_for_null_stays_text_in_a_string_column() {
    assert_guessed("id,n,note\n1,2,N/A\n2,N/A,x\n", ["id", "n", "note"], &[["1", "2", "N/A"], ["2", NULL, "x"]]);
}

#[test]
fn a_file_with_no_header_gets_a_field_count() {
    assert_eq!(guessed("1,a\n2,b\n")["fieldCount"], 2);
}

#[test]
fn separators_are_written_down_for_the_next_file() {
    let reader = guessed("id;sum\n1;1.234,50\n");
    assert_rows(reader, "id;sum\n2;1.234\n", &[["2", "1234"]]);
}

#[test]
fn comments_repeated_headers_and_dumps() {
    let rows = [["1", "a"], ["2", "b"]];
    assert_guessed("id,name\n1,a\n# next\n\u{feff}id,name\n2,b\n(2 rows)\n", ["id", "name"], &rows);
    assert_guessed("name,n\na,1\nb,2\nTotal,3\n", ["name", "n"], &[["a", "1"], ["b", "2"]]);
    assert_guessed("1\ttop\\\nend\n2\tb\n", ["c0", "c1"], &[["1", "top\nend"], ["2", "b"]]);
}

#[test]
fn the_end_of_a_file_shows_its_footer_encoding_and_types() {
    let records = "10,\"a,\nb\",5\n".repeat(8);
    let file = gbk(&format!("id,note,n\n{records}11,北京,5.5\nTOTAL,9\n"));
    for cut in 0..12 {
        let reader = guess(&file[..40 + cut], End::Tail(&file[70 + cut..])).unwrap().reader;
        let outcome = read_once(&format_of(json!(reader)), &[&file], 4096, 4096).unwrap();
        assert_eq!((outcome.dirty, &outcome.rows[8][1][..], &outcome.footer[..]), (vec![], "北京", "TOTAL,9"), "{cut}");
    }
    assert_eq!(guess(&file[..60], End::Unseen).unwrap().notes[0].key, "skipFooter");
}
