use super::*;

const OPEN: &str = "import openpyxl\nbook = openpyxl.load_workbook(file)";

/// The value, type and number format of each cell of one column.
fn cells(column: &str, values: &[&str]) -> Json {
    let rows: Vec<_> = values.iter().map(|&value| [value]).collect();
    let file = Output::new(json!({"path": "a.xlsx"}), &[column]).file(&rows, &[]);
    read_back(OPEN, "[[c.value, c.data_type, c.number_format] for c, in book.active.rows]", &file)
}

fn text(value: &str) -> Json {
    json!([value, "s", "General"])
}

#[test]
fn a_number_that_excel_would_change_goes_as_text() {
    let longs = cells("n:long", &["999999999999999", "-1000000000000000"]);
    assert_eq!(longs, json!([[999_999_999_999_999u64, "n", "0"], text("-1000000000000000")]));
    let decimals = cells("n:decimal", &["2.50", "0.1234567890123456", "1e15"]);
    assert_eq!(decimals, json!([[2.5, "n", "0.00"], text("0.1234567890123456"), text("1e15")]));
    let doubles = cells("n:double", &["1.5e-7", "0.30000000000000004", "1e-400", "NaN"]);
    assert_eq!(doubles, json!([[1.5e-7, "n", "General"], text("0.30000000000000004"), text("1e-400"), text("NaN")]));
}

#[test]
fn text_is_never_a_formula_or_markup() {
    let values = ["=1+1", "{=A1}", "#N/A", "007", " a\nb ", "<r><t>x</t></r>", "a&b", "http://example.com"];
    assert_eq!(cells("s", &values), json!(values.map(text)));
    assert_eq!(cells("ok:boolean", &["y"]), json!([[true, "b", "General"]]));
}

#[test]
fn dates_are_cells_where_excel_has_them() {
    let values =
        ["2026-01-02", "2026-01-02T03:04:05Z", "1900-03-01 00:00:00.5", "1900-02-28", "2026-01-02 00:00:00.000000001"];
    let expected = json!([
        ["2026-01-02 00:00:00", "d", "yyyy-mm-dd"],
        ["2026-01-02 11:04:05", "d", "yyyy-mm-dd hh:mm:ss"],
        ["1900-03-01 00:00:00.500000", "d", "yyyy-mm-dd hh:mm:ss.000"],
        text(values[3]),
        text(values[4]),
    ]);
    assert_eq!(cells("at:date", &values), expected);
}

#[test]
fn a_full_sheet_is_followed_by_another_with_the_same_header() {
    let name = "甲".repeat(31);
    let output = Output::new(json!({"path": "a.xlsx", "header": true, "sheet": name}), &["id:long"]);
    // With the header and the first id, these fill the sheet. Empty rows cost nothing in the file.
    let blocks = [vec![[NULL]; (1 << 20) - 2], vec![["1"], ["2"]]];
    let mut file = Vec::new();
    output.join(blocks.iter().map(|rows| output.encode(rows).0), &mut file).unwrap();
    let sheets =
        read_back(OPEN, "[[s.title, s['A1'].value, s.max_row, s.cell(s.max_row, 1).value] for s in book]", &file);
    assert_eq!(sheets, json!([[name, "id", 1 << 20, 1], ["甲".repeat(27) + " (2)", "id", 2, 2]]));
}
