//! Workbooks, as openpyxl and xlwt write them.

use longshore_model::{ErrorCode, Preview};
use longshore_testkit::{FileServer, python};
use serde_json::{Value, json};

use super::inspecting::{connectors, guess_then_preview, preview};
use super::rig::Rig;

/// `script` fills `book`, whose first sheet is `sheet`. `edit` may change `data`, the bytes of the zip's entry `name`.
fn write_edited(server: &FileServer, script: &str, edit: &str) {
    let script = format!(
        "import io, openpyxl, zipfile\nfrom datetime import *
book = openpyxl.Workbook(); sheet = book.active\n{script}\nbook.save(saved := io.BytesIO())
with zipfile.ZipFile(out := io.BytesIO(), 'w') as edited:
    for name in zipfile.ZipFile(saved).namelist():
        data = zipfile.ZipFile(saved).read(name); {edit}
        edited.writestr(name, data, 8 if len(data) > 99999 else 0)
print(out.getvalue().hex())"
    );
    server.put("in/a.xlsx", hex::decode(python(&script, b"").trim()).unwrap());
}

fn workbook(script: &str) -> FileServer {
    let server = FileServer::local();
    write_edited(&server, script, "pass");
    server
}

fn with_rows(rows: &str) -> FileServer {
    workbook(&format!("for row in {rows}: sheet.append(row)"))
}

async fn read(server: &FileServer, mut keys: Value) -> Preview {
    keys["path"] = json!("/in");
    preview(server, keys).await.unwrap()
}

async fn assert_refused(server: &FileServer, mut keys: Value, naming: &[&str]) {
    keys["path"] = json!("/in");
    let error = preview(server, keys).await.unwrap_err();
    assert!(error.code == ErrorCode::BadFile && naming.iter().all(|it| error.message.contains(it)), "{error}");
}

fn dirty(preview: &Preview) -> Vec<u64> {
    preview.dirty_records.iter().map(|dirty| dirty.line).collect()
}

#[tokio::test]
async fn each_kind_of_cell_has_the_value_that_the_sheet_shows() {
    let cells = [
        ("0.1 + 0.2", "0.3"),
        ("0.7 + 0.1", "0.8"),
        ("1001", "1001"),
        ("-12.05", "-12.05"),
        ("1 / 3", "0.333333333333333"),
        ("1e-7", "0.0000001"),
        ("999999999999999", "999999999999999"),
        ("'007'", "007"),
        (r#"' a,"b"\\n\n'"#, " a,\"b\"\\n\n"),
        ("'2026-13'", "2026-13"),
        ("True", "true"),
        ("date(2026, 1, 2)", "2026-01-02"),
        ("datetime(2026, 1, 2, 23, 59, 59, 120000)", "2026-01-02 23:59:59.120"),
        ("date(1904, 1, 2)", "1904-01-02"),
        ("date(9999, 12, 31)", "9999-12-31"),
        ("time(8, 30)", "08:30:00"),
        ("timedelta(hours=36)", "36:00:00"),
    ];
    let row = cells.map(|(cell, _)| cell).join(", ");
    for system in ["pass", "book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904", "book.iso_dates = True"] {
        let server = workbook(&format!("{system}\nsheet.append([{row}])"));
        assert_eq!(json!(read(&server, json!({})).await.rows), json!([cells.map(|(_, shown)| shown)]), "{system}");
    }
}

#[tokio::test]
async fn a_cell_with_no_trustworthy_value_is_dirty_in_its_row() {
    let server = workbook(
        "for row in [['id', 'v'], [1, '#N/A'], [], [2, '=1+1'], [3, 110101199003071234], [4, 60], [5, -1], [6, 3e6], [7, 59], [8]]:
    sheet.append(row)
for row in range(6, 10): sheet.cell(row, 2).number_format = 'yyyy-mm-dd'",
    );
    let column = |keys: Value| json!({"column": [{"name": "id"}, keys]});
    let shown = read(&server, column(json!({"name": "v"}))).await;
    assert_eq!(json!([dirty(&shown), shown.rows]), json!([[2, 4, 5, 6, 7, 8], [["7", "1900-02-28"], ["8", null]]]));
    for (dirty, naming) in shown.dirty_records.iter().zip(["#N/A", "no stored result", "15 digits"]) {
        assert!(dirty.reason.contains(naming) && dirty.file == "/in/a.xlsx!Sheet", "{dirty:?}");
    }
    let shown = read(&server, column(json!({"name": "v", "type": "double", "nullFormat": "#N/A"}))).await;
    assert_eq!(json!(shown.rows[..2]), json!([["1", null], ["3", "1.10101199003071E+17"]]));
    assert!(dirty(&read(&server, column(json!({"name": "v", "type": "long"}))).await).contains(&5));
}

#[tokio::test]
async fn letters_in_a_numbers_format_do_not_make_it_a_date() {
    let numbers = ["G/通用格式", "Standard", "#,##0 USD", "0.00 kg", "EUR 0.00", "0.0 mm", "0.00E+00"];
    let dates = ["yyyy-mm-dd 00:00:00", "mmss.0", r#"yyyy"年"m"月"d"日""#, r##"d "#" m"##];
    for (formats, shown) in [(&numbers[..], "46024"), (&dates[..], "2026-01-02")] {
        let server = workbook(&format!(
            "for row, format in enumerate({formats:?}, 1):
    sheet.cell(row, 1, 46024).number_format = format; sheet.cell(row, 2, date(2026, 1, 3))"
        ));
        assert_eq!(json!(read(&server, json!({})).await.rows), json!(vec![[shown, "2026-01-03"]; formats.len()]));
    }
}

#[tokio::test]
async fn the_zero_that_xlsxwriter_stores_for_every_formula_is_no_result() {
    let server = FileServer::local();
    let rows = "for row in [[1, 0], [2, '=1-1'], [3, 0], [4, '=2+2']]: sheet.append(row)";
    let with_results = |last: u8| {
        format!(
            "import re; data = re.sub(rb'</f><v ?(/>|></v>)', b'</f><v>0</v>', data)\
             .replace(b'2+2</f><v>0', b'2+2</f><v>{last}')"
        )
    };
    write_edited(&server, rows, &with_results(0));
    let shown = read(&server, json!({})).await;
    assert_eq!(json!([dirty(&shown), shown.rows]), json!([[2, 4], [["1", "0"], ["3", "0"]]]));
    write_edited(&server, rows, &with_results(4));
    assert_eq!(json!(read(&server, json!({})).await.rows), json!([["1", "0"], ["2", "0"], ["3", "0"], ["4", "4"]]));
    write_edited(&server, &format!("{rows}; book.calculation.fullCalcOnLoad = False"), &with_results(0));
    assert_eq!(read(&server, json!({})).await.rows.len(), 4);
}

/// `script` fills `sheet`. `edit` may change `data`, the file's bytes.
fn xls(script: &str, edit: &str) -> FileServer {
    let script = format!(
        "import io, xlwt\nbook = xlwt.Workbook(); sheet = book.add_sheet('S')\n{script}
book.save(out := io.BytesIO()); data = out.getvalue(); {edit}\nprint(data.hex())"
    );
    let server = FileServer::local();
    server.put("in/a.xls", hex::decode(python(&script, b"").trim()).unwrap());
    server
}

/// One column, with the number 46024 in each of these formats.
fn xlsb(formats: &[&str]) -> FileServer {
    let script = format!(
        r#"import io, zipfile
from struct import pack
formats = {formats:?}
number = lambda n: bytes([n]) if n < 128 else bytes([n & 127 | 128, n >> 7])
record = lambda kind, body=b'': number(kind) + number(len(body)) + body
text = lambda it: pack('<I', len(it)) + it.encode('utf-16le')
each = lambda make: b''.join(make(at, format) for at, format in enumerate(formats))
count = pack('<I', len(formats))
with zipfile.ZipFile(out := io.BytesIO(), 'w', 8) as book:
    book.writestr('xl/_rels/workbook.bin.rels', '<Relationships><Relationship Id="r" Target="worksheets/s.bin"/></Relationships>')
    book.writestr('xl/workbook.bin', record(0x9c, pack('<II', 0, 1) + text('r') + text('S')) + record(0x90) + record(0x9d) + record(0x84))
    book.writestr('xl/styles.bin', record(0x267, count) + each(lambda at, format: record(0x2c, pack('<H', 164 + at) + text(format)))
        + record(0x269, count) + each(lambda at, _: record(0x2f, pack('<HH12x', 0, 164 + at))))
    book.writestr('xl/worksheets/s.bin', record(0x81) + record(0x94, pack('<4I', 0, len(formats) - 1, 0, 0)) + record(0x91)
        + each(lambda at, _: record(0, pack('<I13x', at)) + record(5, pack('<IId', 0, at, 46024))) + record(0x92))
print(out.getvalue().hex())"#
    );
    let server = FileServer::local();
    server.put("in/a.xlsb", hex::decode(python(&script, b"").trim()).unwrap());
    server
}

#[tokio::test]
async fn letters_in_a_numbers_format_do_not_make_it_a_date_in_the_binary_kinds() {
    let formats = ["G/通用格式", "#,##0 USD", "yyyy-mm-dd", "0.00 kg", r#"yyyy"年"m"月""#];
    let script = format!(
        "for row, format in enumerate({formats:?}): sheet.write(row, 0, 46024, xlwt.easyxf(num_format_str=format))"
    );
    for server in [xls(&script, "pass"), xlsb(&formats)] {
        let shown = read(&server, json!({})).await;
        assert_eq!(json!(shown.rows), json!([["46024"], ["46024"], ["2026-01-02"], ["46024"], ["2026-01-02"]]));
    }
}

#[tokio::test]
async fn the_empty_string_that_xlwt_stores_for_every_formula_is_no_result() {
    let script =
        "for row, cell in enumerate([5, xlwt.Formula('1+1'), '']): sheet.write(row, 0, row); sheet.write(row, 1, cell)";
    let shown = read(&xls(script, "pass"), json!({})).await;
    assert_eq!(json!([dirty(&shown), shown.rows]), json!([[2], [["0", "5"], ["2", null]]]));
    assert!(shown.dirty_records[0].reason.contains("no stored result"));

    let as_a_spreadsheet = r"data = data.replace(b'None   ', b'\4\0\0Calc')";
    let shown = read(&xls(script, as_a_spreadsheet), json!({})).await;
    assert_eq!(json!(shown.rows), json!([["0", "5"], ["1", null], ["2", null]]));
}

#[tokio::test]
async fn a_columns_own_spelling_wins_over_another_letter_case() {
    let shown = read(&with_rows("[['A', 'a'], [1, 2]]"), json!({"column": [{"name": "a"}]})).await;
    assert_eq!(json!(shown.rows), json!([["2"]]));
}

/// With a hidden sheet before the one that has these rows.
fn ods(rows: &str, manifest: &str) -> FileServer {
    let content = format!(
        r#"<office:document-content><office:automatic-styles><style:style style:name="h">
<style:table-properties table:display="false"/></style:style></office:automatic-styles><office:body><office:spreadsheet>
<table:table table:name="H" table:style-name="h"><table:table-row><table:table-cell office:value="1"/></table:table-row>
</table:table><table:table table:name="S">{rows}</table:table></office:spreadsheet></office:body></office:document-content>"#
    );
    let script = format!(
        "import io, sys, zipfile
with zipfile.ZipFile(out := io.BytesIO(), 'w') as book:
    book.writestr('mimetype', 'application/vnd.oasis.opendocument.spreadsheet')
    book.writestr('META-INF/manifest.xml', '{manifest}'); book.writestr('content.xml', sys.stdin.read())
print(out.getvalue().hex())"
    );
    let server = FileServer::local();
    server.put("in/a.ods", hex::decode(python(&script, content.as_bytes()).trim()).unwrap());
    server
}

#[tokio::test]
async fn an_ods_has_the_values_that_it_shows_whichever_program_wrote_it() {
    let row = |attributes: &str, content: &str| {
        format!(
            r#"<table:table-row><table:table-cell office:value-type="float" office:value="7"/>
<table:table-cell {attributes}>{content}</table:table-cell></table:table-row>"#
        )
    };
    let string = r#"office:value-type="string""#;
    let rich = r#"<office:annotation><text:p>note</text:p></office:annotation>
<text:p>a<text:s text:c="2"/><text:span>b</text:span><text:tab/>&amp;&#x7532;</text:p> <text:p>c</text:p>"#;
    let sound = [
        (string, rich, Some("a  b\t&甲\nc")),
        ("", "<text:p>no type</text:p>", Some("no type")),
        (r#"office:value="5" office:value-type="string""#, "<text:p>005</text:p>", Some("005")),
        (r#"office:value-type="percentage" office:value="0.5""#, "<text:p>50%</text:p>", Some("0.5")),
        (r#"office:value-type="date" office:date-value="2026-01-02T03:04:05""#, "", Some("2026-01-02 03:04:05")),
        (r#"office:value-type="time" office:time-value="PT36H00M00S""#, "", Some("36:00:00")),
        (r#"office:value-type="boolean" office:boolean-value="false""#, "", Some("false")),
        (r#"table:formula="of:=T(1)""#, "<text:p/>", None),
    ];
    let unsound = [
        (r#"table:formula="of:=1""#, ""),
        (r#"table:formula="of:=NA()" office:value-type="float" office:value="0""#, "<text:p>#N/A</text:p>"),
        (r#"office:value-type="string" office:string-value="" calcext:value-type="error""#, "<text:p>#REF!</text:p>"),
    ];
    let gap = r#"<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>"#;
    let rows = sound.map(|(attributes, content, _)| row(attributes, content)).concat()
        + gap
        + &unsound.map(|(attributes, content)| row(attributes, content)).concat();
    let shown = read(&ods(&rows, "<manifest:manifest/>"), json!({})).await;
    assert_eq!(json!(shown.rows), json!(sound.map(|(.., value)| [Some("7"), value])));
    assert_eq!(dirty(&shown), [11, 12, 13]);

    let repeated = r#"<table:table-row table:number-rows-repeated="2">
<table:table-cell table:number-columns-repeated="2"/><table:table-cell office:value="1" table:number-columns-repeated="2"/>
</table:table-row><table:table-row table:number-rows-repeated="1048000">
<table:table-cell table:number-columns-repeated="16384"/></table:table-row>"#;
    let shown = read(&ods(repeated, ""), json!({})).await;
    assert_eq!(json!(shown.rows), json!([[null, null, "1", "1"], [null, null, "1", "1"]]));
    assert_refused(&ods(&rows, "<manifest:encryption-data/>"), json!({}), &["password"]).await;
    assert_refused(&ods("<table:table-row>", ""), json!({}), &["damaged"]).await;
}

#[tokio::test]
async fn the_senders_spellings_apply_to_text_cells_alone() {
    let server = with_rows("[['n', 'd'], [1.234, date(2026, 1, 2)], ['1.234', '2026-02-01']]");
    let column = json!([{"name": "n", "type": "decimal"}, {"name": "d", "type": "date", "format": "yyyy-dd-MM"}]);
    let shown = read(&server, json!({"decimalSeparator": ",", "groupSeparator": ".", "column": column})).await;
    assert_eq!(json!(shown.rows), json!([["1.234", "2026-01-02"], ["1234", "2026-01-02"]]));
}

#[tokio::test]
async fn titles_footers_and_rows_of_any_length_work_as_in_csv() {
    let server = with_rows(
        "[['日报'], [], [None, 'id', 'name', 'note'], [None, 1, 'a'], [None, 2, 'b', 'x'], [None, 3, 'c', 'y', 'stray'], [], ['合计', 6]]",
    );
    let column = json!([{"name": "name"}, {"name": "id", "type": "long"}, {"name": "note"}]);
    let shown = read(&server, json!({"column": column, "footerPattern": "^合计"})).await;
    assert_eq!(json!([dirty(&shown), shown.rows]), json!([[6], [["a", "1", null], ["b", "2", "x"]]]));
    assert_eq!(dirty(&read(&server, json!({"column": column})).await), [6, 8]);
    let shown = read(&with_rows("[[1], [2, 'b;c']]"), json!({})).await;
    assert_eq!(json!(shown.rows), json!([["1", null], ["2", "b;c"]]));
}

#[tokio::test]
async fn sheets_are_chosen_by_name_pattern_or_position_and_never_by_chance() {
    let mut rig = Rig::new(json!({"reader": {"onlyNew": true}}));
    let sheets = "book.remove(sheet)
for id, title in enumerate(['old', 'North', 'empty', 'South']):
    sheet = book.create_sheet(title); sheet.append([] if title == 'empty' else [id, title])
book['old'].sheet_state = 'hidden'; book.active = 1";
    write_edited(&rig.inbox, sheets, "pass");
    assert_refused(&rig.inbox, json!({}), &["`North`, `South`", "`sheet`"]).await;
    for sheet in [json!("West"), json!("W*"), json!(4)] {
        assert_refused(&rig.inbox, json!({"sheet": sheet}), &["`old`, `North`"]).await;
    }
    for (sheet, name) in
        [(json!("south"), "South"), (json!("s?u*"), "South"), (json!(1), "North"), (json!("old"), "old")]
    {
        assert_eq!(read(&rig.inbox, json!({"sheet": sheet})).await.rows[0][1].as_deref(), Some(name));
    }
    let given = serde_json::from_value(json!({"path": "/in"})).unwrap();
    let guess = connectors().guess(&rig.inbox.source, &given).await.unwrap();
    assert_eq!(
        json!([guess.sheets, guess.reader.sheet, guess.notes[0].key]),
        json!([["North", "South"], "North", "sheet"])
    );

    for (job, sheet, landed) in [("north", "North", vec![1]), ("south", "South", vec![1, 3]), ("all", "*", vec![1, 3])]
    {
        rig.job["name"] = json!(job);
        rig.job["reader"]["sheet"] = json!(sheet);
        rig.next_run().succeeds().await;
        assert_eq!(rig.landed(), landed, "{job}");
    }
}

#[tokio::test]
async fn a_changed_byte_is_noticed_though_the_cells_still_read() {
    let server = with_rows("[[1234567, 'a']]");
    let mut bytes = std::fs::read(server.path("in/a.xlsx")).unwrap();
    let at = bytes.windows(7).position(|window| window == b"1234567").unwrap();
    bytes[at] = b'9';
    server.put("in/a.xlsx", bytes);
    assert_refused(&server, json!({}), &["a.xlsx is damaged"]).await;
}

#[tokio::test]
async fn a_workbook_past_a_limit_is_refused_before_it_is_loaded() {
    let server = FileServer::local();
    write_edited(&server, "sheet.append(['a'])", "data += b' ' * (70 << 20) * ('sheet1' in name)");
    assert_refused(&server, json!({}), &["`reader.maxExpansion`"]).await;
    write_edited(&server, "sheet.append(['a'])", "data += b' ' * (257 << 20) * ('styles' in name)");
    assert_refused(&server, json!({"maxExpansion": 100_000}), &["256 MiB"]).await;

    let repeated = "from odf import opendocument, table; import io
book = opendocument.OpenDocumentSpreadsheet(); book.spreadsheet.addElement(sheet := table.Table(name='S'))
sheet.addElement(row := table.TableRow(numberrowsrepeated=1000000))
row.addElement(table.TableCell(valuetype='float', value=1, numbercolumnsrepeated=90))
book.save(out := io.BytesIO()); print(out.getvalue().hex())";
    server.put("in/a.xlsx", hex::decode(python(repeated, b"").trim()).unwrap());
    assert_refused(&server, json!({}), &["10000000 cells"]).await;
}

#[tokio::test]
async fn a_file_that_only_has_a_workbooks_name_is_named_as_what_it_is() {
    let server = FileServer::local();
    for (content, naming) in [
        ("\u{feff}<html><table>", "HTML"),
        ("<?xml version=\"1.0\"?><Workbook>", "XML"),
        ("", "empty"),
        ("id,name\n1,a\n", "CSV"),
    ] {
        server.put("in/a.xls", content);
        assert_refused(&server, json!({}), &[naming, "not an Excel workbook"]).await;
    }
    assert_eq!(json!(read(&server, json!({"fileFormat": "csv", "skipHeader": true})).await.rows), json!([["1", "a"]]));
    assert_eq!(guess_then_preview(&server, "/in").await.unwrap().1, json!([["1", "a"]]));
    assert_refused(&with_rows("[[1]]"), json!({"fileFormat": "csv"}), &["an Excel workbook", "`fileFormat`"]).await;
}
