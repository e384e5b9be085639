//! No line is dropped, joined or shifted in silence.

use longshore_model::{ColumnType, Mapping};
use longshore_records::{Field, TableColumns};
use serde_json::{Value as Json, json};

use crate::harness::*;

/// `keys`, with an `index` column for each of `names`. `id` is a long.
fn indexed(names: &[&str], mut keys: Json) -> Json {
    let column = |(index, name): (usize, &&str)| json!({"index": index, "name": name, "type": if *name == "id" { "long" } else { "string" }});
    keys["column"] = names.iter().enumerate().map(column).collect();
    keys
}

fn id_name(keys: Json) -> Json {
    indexed(&["id", "name"], keys)
}

fn by_name(mut keys: Json) -> Json {
    keys["column"] = json!([{"name": "id", "type": "long"}, {"name": "name"}]);
    keys
}

/// Reads into a table of a numeric `id`, and a text `name` and `note`.
fn into_table(keys: Json, mapping: Json, files: &[&str]) -> Result<Outcome, String> {
    let kinds = [("id", ColumnType::Decimal), ("name", ColumnType::String), ("note", ColumnType::String)];
    let mapping: Option<Mapping> = serde_json::from_value(mapping).unwrap();
    let table = TableColumns::new(kinds.map(|(name, kind)| Field::new(name, kind)).into(), mapping.as_ref());
    let files: Vec<_> = files.iter().map(|file| file.as_bytes()).collect();
    read_every_way(&longshore_formats::Delimited, &format_of(keys).into_table(Some(table)), &files)
}

const AB: [[&str; 2]; 2] = [["1", "a"], ["2", "b"]];

#[test]
fn a_header_or_footer_that_looks_like_data_is_dirty() {
    let outcome = assert_dirty(id_name(json!({"skipHeader": true})), "1,a\n2,b\n", &[(1, "skipHeader")]);
    assert_eq!(outcome.rows, [["2", "b"]]);
    assert_dirty(id_name(json!({"skipFooter": 1})), "1,a\n2,b\n", &[(2, "skipFooter")]);
    assert_dirty(id_name(json!({"skipFooter": 1})), "1,a\n", &[(1, "skipFooter")]);
    let outcome = assert_dirty(id_name(json!({"skipFooter": 2})), "1,a\n2,b\nEND\n", &[(2, "skipFooter")]);
    assert_eq!(outcome.footer, "END");
    assert_dirty(by_name(json!({})), "1,a\nid,name\n2,b\n", &[(1, "skipLines")]);
}

#[test]
fn a_line_with_an_empty_or_no_typed_column_is_dropped_as_asked() {
    assert_rows(id_name(json!({"skipFooter": 1})), "1,a\n2,b\n,2\n", &AB);
    assert_rows(id_name(json!({"skipFooter": 1})), "1,a\n2,b\n2\n", &AB);
    assert_rows(json!({"skipFooter": 1}), "1,a\n2,b\n3,c\n", &AB);
    assert_rows(id_name(json!({"skipLines": 1, "footerPattern": "^9,"})), "0,z\n1,a\n2,b\n9,z\n3,c\n", &AB);
}

#[test]
fn the_table_types_the_columns_that_the_job_does_not() {
    let file = "1,a,x\n2,b,y\n3,c,z\n";
    for (keys, line) in [(json!({"skipHeader": true}), 1), (json!({"skipFooter": 1}), 3)] {
        let outcome = into_table(keys, Json::Null, &[file]).unwrap();
        assert_eq!((outcome.rows.len(), outcome.dirty[0].line), (2, line));
    }
    let keys = json!({"skipHeader": true, "column": [{"index": 0, "name": "n"}]});
    let outcome = into_table(keys, json!([{"from": "n", "to": "id"}]), &[file]).unwrap();
    assert!(outcome.dirty[0].reason.contains("skipHeader"));
}

#[test]
fn dropped_lines_are_kept_as_text() {
    let keys = by_name(json!({"skipLines": 1, "commentPrefix": "#", "skipFooter": 1}));
    let outcome = read(keys, "Bank\n# made today\nOrders\nid,name\n1,a\n# between\n2,b\n# last\nEND,2,x\n");
    assert_eq!(outcome.rows, AB);
    assert_eq!(outcome.header, "Bank\n# made today\nOrders\nid,name");
    assert_eq!(outcome.footer, "# last\nEND,2,x");
}

#[test]
fn a_header_is_dropped_wherever_it_stands() {
    for header in
        ["id,name", "ID, Name ", "\u{feff}id,name", "\u{feff}\"id\",\"name\"", "\"ID\" ,\"NAME\",", "\x1aid,name"]
    {
        for keys in [id_name(json!({})), id_name(json!({"skipHeader": true})), by_name(json!({}))] {
            assert_rows(keys, format!("{header}\n1,a\n{header}\r\n2,b\n{header}"), &AB);
        }
        assert_rows(id_name(json!({})), format!("1,a\n{header}\n2,b\n"), &AB);
        assert_rows(json!({"skipHeader": true}), format!("id,name\n1,a\n{header}\n2,b\n"), &AB);
    }
    assert_rows(json!({"skipHeader": true}), "État,Ville\n1,a\néTAT,VILLE\n\u{feff}2,b\n", &AB);
    let later_fields = json!({"column": [{"index": 1, "name": "n"}, {"index": 2, "name": "name"}]});
    assert_rows(later_fields, "x,1,a\ny,n,name\nz,2,b\n", &AB);
}

#[test]
fn one_name_makes_no_header() {
    assert_rows(indexed(&["name"], json!({})), "name\nname\n", &[["name"], ["name"]]);
    assert_rows(indexed(&["name", "city"], json!({})), "name,Oslo\n", &[["name", "Oslo"]]);
}

#[test]
fn index_columns_refuse_a_header_in_another_order() {
    for keys in [json!({}), json!({"skipHeader": true})] {
        assert_bad(indexed(&["name", "city"], keys.clone()), "city,name\nOslo,Ada\n", &["`name`", "index 1"]);
        assert_bad(indexed(&["name", "city"], keys), "name,city\nAda,Oslo\ncity,name\nRome,Bo\n", &["line 3"]);
    }
    let unnamed = json!({"skipHeader": true, "column": [{"index": 0}, {"index": 1}]});
    let message = read_files(unnamed.clone(), &[b"x,y\n1,a\n", b"y,x\nb,2\n"]).unwrap_err();
    assert!(message.contains("`c0`") && message.contains("first file"), "{message}");
    assert_eq!(read_files(unnamed.clone(), &[b"x,y\n1,a\n", b"x,z\n2,b\n"]).unwrap().rows, AB);
    assert!(into_table(unnamed, Json::Null, &["name,id\na,1\n"]).unwrap_err().contains("`id`"));
}

#[test]
fn a_header_without_the_columns_is_quoted() {
    let page = "<html><body>502 Bad Gateway</body></html>\n";
    let optional = json!({"column": [{"name": "id", "optional": true}]});
    let ragged = id_name(json!({"skipHeader": true, "allowMissingFields": true}));
    for keys in
        [id_name(json!({"skipHeader": true})), ragged, by_name(json!({})), optional, json!({"skipHeader": true})]
    {
        assert_bad(keys, page, &["Bad Gateway"]);
    }
    assert_bad(id_name(json!({"skipHeader": true})), "<h1>Sorry, try later</h1>\n", &["Sorry"]);
    assert_rows(json!({"skipHeader": true, "fieldDelimiter": ""}), "<?xml?>\n<a/>\n", &[["<a/>"]]);
    assert_bad(id_name(json!({"skipHeader": true})), "Service down\n", &["Service down", "skipLines"]);
    assert_rows(id_name(json!({"skipHeader": true})), "编号,姓名\n1,a\n2,b\n", &AB);
}

#[test]
fn a_file_with_no_second_field_names_the_delimiter() {
    let ragged = || indexed(&["p", "q"], json!({"allowMissingFields": true}));
    for file in ["a;x\nb;y\n", "a x\n", "p,q\na;x\n"] {
        assert_bad(ragged(), file, &["fieldDelimiter"]);
    }
    assert_rows(ragged(), "a\nb,y\n", &[["a", NULL], ["b", "y"]]);
    assert_rows(ragged(), "p,q\na\n", &[["a", NULL]]);
}

#[test]
fn a_header_or_a_sep_line_shows_a_delimiter_that_the_job_leaves_open() {
    for delimiter in [";", "\t", "|"] {
        for file in ["id,name\n1,a\n2,b", "\"ID\",\"name\"\r\n\"1\",\"a\"\r\n2,b\r\n", "sep=,\r\nid,name\n1,a\n2,b\n"] {
            for keys in [by_name(json!({})), id_name(json!({})), id_name(json!({"skipHeader": true}))] {
                assert_rows(keys, file.replace(',', delimiter), &AB);
            }
        }
    }
    assert_rows(by_name(json!({})), "Orders, all\nname;id\na,z;1\n", &[["1", "a,z"]]);
    assert_rows::<0>(by_name(json!({})), "id;name", &[]);
    assert_rows(json!({}), "sep=^\n1^a\n2^b\n", &AB);
    assert_rows(json!({"skipLines": 1}), "sep=;\n1;a\n2;b\n", &AB);
    assert_rows(json!({"fieldDelimiter": ";"}), "sep=;\n1;a\n2;b\n", &AB);
    assert_bad(by_name(json!({"fieldDelimiter": ","})), "id;name\n1;a\n", &["fieldDelimiter"]);
    assert_eq!(read_files(by_name(json!({})), &[b"id;name\n1;a\n", b"id,name\n2,b\n"]).unwrap().rows, AB);
}

#[test]
fn a_table_s_names_find_the_header_of_a_reader_with_no_columns() {
    for keys in [json!({}), json!({"skipHeader": true})] {
        let wide_title = "Orders,of,today\nname,id\na,1\n";
        for file in
            [wide_title, "Orders of the day\n\nNAME,ID\na,1\n", "Orders\nname;id\na;1\n", "name,id\nname,id\na,1\n"]
        {
            let outcome = into_table(keys.clone(), Json::Null, &[file]).unwrap();
            assert_eq!((outcome.rows, outcome.dirty), (vec![vec!["a".to_owned(), "1".to_owned()]], vec![]));
            assert!(outcome.names[0].eq_ignore_ascii_case("name"));
        }
    }
    let outcome = into_table(json!({}), Json::Null, &["1,a\nid,name\n2,b\n"]).unwrap();
    assert_eq!(outcome.rows, AB);
    let outcome = into_table(json!({"skipHeader": true}), json!("byPosition"), &["n,who\n1,a\n2,b\n"]).unwrap();
    assert_eq!(outcome.rows, AB);
}

#[test]
fn files_with_and_without_an_unmentioned_header_mix_only_in_the_table_s_order() {
    for files in [["id,name\n1,a\n", "2,b\n"], ["1,a\n", "id,name\n2,b\n"]] {
        assert_eq!(into_table(json!({}), Json::Null, &files).unwrap().rows, AB);
    }
    assert!(into_table(json!({}), Json::Null, &["name,id\na,1\n", "2,b\n"]).unwrap_err().contains("no header"));
    assert!(into_table(json!({}), Json::Null, &["1,a\n", "name,id\nb,2\n"]).unwrap_err().contains("`id`"));
}

#[test]
fn an_empty_last_field_does_not_hide_a_shift() {
    let keys = |more| indexed(&["id", "name", "note"], more);
    assert_dirty(keys(json!({})), "1,Ada,\n2,Lee, Jo,\n3,Bo,,\n", &[(2, "allowExtraFields")]);
    let ended = "id,name,note\n1,Ada,x,\n2,y,\n3,Lee, Jo,,\n4,Bo,,\n";
    assert_dirty(keys(json!({})), ended, &[(3, "allowExtraFields"), (4, "allowExtraFields")]);
    assert_eq!(read(keys(json!({"allowExtraFields": true})), ended).rows.len(), 4);
    let headerless = "1,Ada,x,\n2,Bo,y\n3,Cy,z,unread\n4,Di\n";
    assert_dirty(keys(json!({})), headerless, &[(2, "allowExtraFields"), (4, "allowMissingFields")]);
    assert_dirty(keys(json!({"allowExtraFields": true})), headerless, &[(4, "allowMissingFields")]);
}

#[test]
fn two_stray_quotes_do_not_join_records() {
    let keys = |config| indexed(&["id", "name", "note"], json!({"csvReaderConfig": config}));
    let file = "1,\",x\n2,b,y\r\n\n3,\",z\n4,d,w\n";
    let outcome = assert_dirty(keys(json!({})), file, &[(1, "`useTextQualifier`")]);
    assert!(outcome.dirty[0].reason.contains("csvReaderConfig.multiline"));
    assert_dirty(keys(json!({})), "0,z,z\n1,a,\"x\n2,b,12\"\n", &[(2, "multiline")]);
    assert_dirty(keys(json!({})), "1,\"a,x\n2,b,y\n,c,y\n4,d,y\n5,e\",z\n", &[(1, "multiline")]);
    assert_eq!(read(keys(json!({"multiline": true})), file).lines, [1, 5]);
    let outcome = assert_dirty(keys(json!({"multiline": false})), file, &[(1, "multiline"), (4, "multiline")]);
    assert_eq!(outcome.lines, [2, 5]);
    assert_dirty(keys(json!({"multiline": false})), "1,a,\"x", &[(1, "multiline")]);
}

#[test]
fn stray_quotes_show_where_types_are_empty_or_absent() {
    let sparse = json!({"column": [{"index": 0, "type": "long"}, {"index": 1}, {"index": 2, "type": "long"}]});
    assert_dirty(sparse.clone(), "1,\"a,5\n2,b,\n3,c\",6\n", &[(1, "multiline")]);
    assert_dirty(sparse, "1,\"a,\n2,b,\n3,c,\n4,d\",\n", &[(1, "multiline")]);
    assert_dirty(json!({}), "1,\"a,x\n2,b,x\n3,c,x\n4,d\",x\n5,e,x\n", &[(1, "multiline")]);
    let address = "12 Main St\nSpringfield, IL, USA";
    assert_rows(json!({}), format!("1,Ada,\"{address}\"\n"), &[["1", "Ada", address]]);
    let verse = "Tinker\ntailor, soldier\nsailor, spy\nrich, poor";
    assert_rows(json!({}), format!("1,\"{verse}\"\n"), &[["1", verse]]);
}

#[test]
fn a_real_line_break_is_kept() {
    for text in ["12 Main St\nSpringfield, IL", "a\n2,\"b\"", "a\nb", "a\n"] {
        assert_rows(id_name(json!({})), format!("1,\"{}\"\n", text.replace('"', "\"\"")), &[["1", text]]);
    }
}

#[test]
fn a_last_row_of_totals_is_not_taken_for_a_record() {
    let keys = |more| indexed(&["name", "note", "id"], more);
    for label in ["Total", "TOTAL:", "\"Grand total\"", "合计："] {
        assert_dirty(keys(json!({})), format!("a,x,1\nb,y,2\n{label},,3\n\n"), &[(3, "skipFooter")]);
    }
    for file in ["a,x,1\nTotal,,3\nb,y,2\n", "a,x,1\nb,y,2\nTotal,Paris,3\n"] {
        assert_eq!(read(keys(json!({})), file).lines, [1, 2, 3]);
    }
    assert_eq!(read(keys(json!({"allowTotalsRow": true})), "a,x,1\nTotal,,1\n").lines, [1, 2]);
}

#[test]
fn ctrl_z_ends_a_file() {
    for file in ["1,a\r\n2,b\r\n\x1a", "1,a\n2,b\x1a", "1,a\n2,\"b\"\x1a\x1a", "1,a\n2,b\n\x1a\r\n"] {
        assert_rows(json!({}), file, &AB);
    }
    assert_rows(json!({}), "a\x1a,b\n", &[["a\x1a", "b"]]);
}

#[test]
fn a_whole_line_keeps_its_spaces() {
    assert_rows(json!({"fieldDelimiter": ""}), "\tat main \n", &[["\tat main "]]);
}

#[test]
fn database_dumps_are_unescaped() {
    let config = json!({"escapeMode": 2, "useTextQualifier": false});
    let keys = json!({"fieldDelimiter": "\t", "csvReaderConfig": config});
    let outcome = read(keys, "1\ttop\\\nend\\\r\n.\n2\t\\0\\b\\f\\v\\Z\\\t\\\\\n3\t\\N\n");
    assert_eq!(outcome.rows, [["1", "top\nend\r\n."], ["2", "\0\x08\x0c\x0b\x1a\t\\"], ["3", NULL]]);
    assert_eq!(outcome.lines, [1, 4, 5]);
}

#[test]
fn comments_and_footers_are_not_parsed() {
    let keys = id_name(json!({"commentPrefix": "//", "footerPattern": "^rows,"}));
    let outcome = read(keys.clone(), "//a,\"b\n1,a\n//,\"\n2,b\nrows,sum\n2,\"3\n");
    assert_eq!(outcome.rows, AB);
    assert_eq!(outcome.footer, "rows,sum\n2,\"3");
    assert_rows(keys.clone(), "1,\"a\n//b\"\nrows,\n", &[["1", "a\n//b"]]);
    for cut_short in ["1,a\n", ""] {
        assert_bad(keys.clone(), cut_short, &["footerPattern"]);
    }
    assert_rows(json!({"commentPrefix": "#", "csvReaderConfig": {"recordDelimiter": ";"}}), "#c\n1,a;2,b;", &AB);
    assert_rows(by_name(json!({"footerPattern": "^---"})), "---\nid,name\n1,a\n2,b\n---\n", &AB);
}

#[test]
fn a_quoted_null_is_null_only_on_request() {
    let file = "\"1\",\"NULL\"\n\"NULL\",NULL\n";
    assert_rows(id_name(json!({"nullFormat": "NULL", "quotedNull": true})), file, &[["1", NULL], [NULL, NULL]]);
    assert_eq!(assert_dirty(id_name(json!({"nullFormat": "NULL"})), file, &[(2, "NULL")]).rows, [["1", "NULL"]]);
    let text_reader = json!({"fileFormat": "text", "textReaderConfig": {"useTextQualifier": true}, "quotedNull": true});
    assert_rows(text_reader, "\"\\N\",\"a\"\n", &[[NULL, "a"]]);
}

#[test]
fn lines_far_into_a_file_are_checked_like_the_first() {
    let records = "1,a\n".repeat(30);
    let file = format!("{records}ID,name\n#c\n,\n{records}1,a,\n\"Total\",2\n");
    for (mut keys, last) in [(json!({}), &[(65, "skipFooter")][..]), (json!({"skipFooter": 1}), &[])] {
        keys["column"] = json!([{"index": 0, "name": "id"}, {"index": 1, "name": "name"}]);
        keys["commentPrefix"] = json!("#");
        assert_eq!(assert_dirty(keys, &file, &[&[(64, "allowExtraFields")], last].concat()).rows.len(), 60);
    }
}

#[test]
fn a_point_is_in_doubt_in_a_file_with_decimal_commas() {
    let column = json!([{"index": 0, "type": "long"}, {"index": 1, "type": "decimal"}]);
    let file = format!("8;12,5\n35.000;1\n{}2;1.234\n3;1.5\n", "1;1.234,50\n".repeat(30));
    let keys = json!({"fieldDelimiter": ";", "column": column});
    assert_dirty(keys.clone(), &file, &[(2, "groupSeparator"), (33, "`1.234`")]);
    assert_rows(keys, "35.000;1.234\n1;1,234.50\n", &[["35", "1.234"], ["1", "1234.50"]]);
    let outcome =
        into_table(json!({"fieldDelimiter": ";"}), Json::Null, &["1,5;a;x\n1.234;b;1.234\n2;c;1.234\n"]).unwrap();
    assert_eq!(outcome.lines, [1, 3]);
}
