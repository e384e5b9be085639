//! What holds for every format: dirty records, reconciling, the ledger, archives, preview and guess.

use longshore_model::{ErrorCode, Outcome};
use longshore_testkit::python;
use serde_json::{Value, json};

use super::inspecting::guess_then_preview;
use super::rig::Rig;

struct Case {
    extension: &'static str,
    /// Python that writes `rows`, each an id and a name, to `path`.
    writer: &'static str,
    /// Where the second record is.
    second_line: u64,
}

const CASES: [Case; 8] = [
    Case { extension: "csv", second_line: 3, writer: "import csv; csv.writer(open(path, 'w')).writerows([names] + rows)" },
    Case {
        extension: "dat",
        second_line: 3,
        writer: "open(path, 'w').writelines(f'{id:<6}{name:<12}\\n' for id, name in [names] + rows)",
    },
    Case {
        extension: "jsonl",
        second_line: 2,
        writer: "open(path, 'w').writelines(json.dumps(dict(zip(names, row))) + '\\n' for row in rows)",
    },
    Case {
        extension: "json",
        second_line: 6,
        writer: "open(path, 'w').write(json.dumps([dict(zip(names, row)) for row in rows], indent=1))",
    },
    Case {
        extension: "xlsx",
        second_line: 3,
        writer: "import openpyxl; book = openpyxl.Workbook(); [book.active.append(row) for row in [names] + rows]; book.save(path)",
    },
    Case {
        extension: "xls",
        second_line: 3,
        writer: "import xlwt; book = xlwt.Workbook(); sheet = book.add_sheet('Sheet')
[sheet.write(r, c, value) for r, row in enumerate([names] + rows) for c, value in enumerate(row)]; book.save(path)",
    },
    Case {
        extension: "ods",
        second_line: 3,
        writer: "from odf import opendocument, table, text
book = opendocument.OpenDocumentSpreadsheet(); sheet = table.Table(name='Sheet'); book.spreadsheet.addElement(sheet)
for row in [names] + rows:
    sheet.addElement(line := table.TableRow())
    for value in row:
        line.addElement(cell := table.TableCell(valuetype='float', value=value) if type(value) is int else table.TableCell(valuetype='string'))
        cell.addElement(text.P(text=str(value)))
book.save(path)",
    },
    Case {
        extension: "parquet",
        second_line: 2,
        writer: "import pyarrow, pyarrow.parquet; ids, texts = zip(*rows); ids = ids if all(type(id) is int for id in ids) else map(str, ids)
pyarrow.parquet.write_table(pyarrow.table([list(ids), texts], names), path)",
    },
];

impl Case {
    fn rig(&self, mut keys: Value) -> Rig {
        let mut column = json!([{"name": "id", "type": "long"}, {"name": "name"}]);
        if self.extension == "dat" {
            column[0]["width"] = json!(6);
            column[1]["width"] = json!(12);
            keys["reader"]["fileFormat"] = json!("fixed");
        }
        keys["reader"]["column"] = column;
        Rig::new(keys)
    }

    /// `then` is Python that may pack `path`.
    fn deliver(&self, rig: &Rig, stem: &str, ids: Value, then: &str) {
        let path = rig.inbox.path(format!("in/{stem}.{}", self.extension));
        let script = format!(
            "import glob, json, os\npath = {path:?}; os.makedirs(os.path.dirname(path), exist_ok=True)
names = ['id', 'name']; rows = [[id, f'name {{id}}'] for id in {ids}]\n{}\n{then}
for file in glob.glob(os.path.dirname(path) + '/{stem}.*'): os.utime(file, (old := 1.7e9 + len(rows), old))",
            self.writer
        );
        python(&script, b"");
    }
}

#[tokio::test]
async fn a_dirty_record_has_its_place_counts_in_the_senders_totals_and_can_be_mended() {
    for case in CASES {
        let count = json!({"from": "marker", "pattern": r"rows=(\d+)"});
        let totals = json!([{"column": "id", "from": "marker", "pattern": r"sum=(\d+)"}]);
        let reader = json!({"successMarker": {"path": "/done"}, "reconcile": {"recordCount": count, "totals": totals}});
        let mut rig = case.rig(json!({"reader": reader, "limits": {"dirtyRecords": 1}}));
        case.deliver(&rig, "a", json!([1, "x", 3]), "");
        for (marker, naming) in [("rows=2 sum=4", "recordCount"), ("rows=3 sum=5", "totals")] {
            rig.inbox.put("done", marker);
            rig.next_run().fails(ErrorCode::Reconcile, &[naming]).await;
        }
        rig.inbox.put("done", "rows=3 sum=4");
        rig.next_run().succeeds().await;
        assert_eq!(rig.target.lines("out"), ["1,name 1", "3,name 3"], "{}", case.extension);
        let dirty = rig.journal.written().dirty.clone();
        assert_eq!((dirty.len(), dirty[0].line), (1, case.second_line), "{}", case.extension);
        assert!(dirty[0].raw.contains("name x") && dirty[0].column.as_deref() == Some("id"), "{dirty:?}");
        assert_eq!(rig.replay(|raw| raw.replacen('x', "2", 1)).await, Outcome::Succeeded);
        assert_eq!(rig.landed_sorted(), [1, 2, 3], "{}", case.extension);
    }
}

#[tokio::test]
async fn a_file_lands_once_and_its_copy_or_revision_is_refused() {
    for case in CASES {
        let mut rig = case.rig(json!({}));
        case.deliver(&rig, "a", json!([1, 2]), "");
        rig.succeeds().await;
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &["/in/a."]).await;
        rig.job["reader"]["onlyNew"] = json!(true);
        assert_eq!(rig.next_run().succeeds().await.records_written, 0);
        case.deliver(&rig, "b", json!([1, 2]), "");
        rig.next_run().fails(ErrorCode::DuplicateFile, &["/in/a.", "/in/b."]).await;
        std::fs::remove_file(rig.inbox.path(format!("in/b.{}", case.extension))).unwrap();
        case.deliver(&rig, "a", json!([1, 7, 8]), "");
        rig.next_run().fails(ErrorCode::FileRevised, &["/in/a."]).await;
        assert_eq!(rig.landed(), [1, 2], "{}", case.extension);
    }
}

#[tokio::test]
async fn a_file_is_read_inside_each_kind_of_packing() {
    let packings = [
        "import gzip; open(path + '.gz', 'wb').write(gzip.compress(open(path, 'rb').read()))",
        "import zipfile; zipfile.ZipFile(path + '.zip', 'w', 8).write(path, 'day/' + os.path.basename(path))",
        "import tarfile\nwith tarfile.open(path + '.tgz', 'w:gz') as tar: tar.add(path, os.path.basename(path))",
    ];
    for case in CASES {
        let rig = case.rig(json!({}));
        for (id, packing) in packings.iter().enumerate() {
            case.deliver(&rig, &format!("f{id}"), json!([id]), &format!("{packing}\nos.remove(path)"));
        }
        rig.succeeds().await;
        assert_eq!(rig.landed_sorted(), [0, 1, 2], "{}", case.extension);
    }
}

#[tokio::test]
async fn a_guess_gives_a_reader_that_reads_the_file() {
    for case in CASES {
        let rig = case.rig(json!({}));
        case.deliver(&rig, "a", json!([10, 20, 30]), "");
        let (reader, rows) = guess_then_preview(&rig.inbox, "/in").await.unwrap();
        let first = &reader.column[0];
        assert_eq!(json!([first.name, first.kind, rows[2][0]]), json!(["id", "long", "30"]), "{}", case.extension);
    }
}

#[tokio::test]
async fn a_file_whose_format_has_an_end_loads_nothing_when_cut() {
    for case in CASES.iter().filter(|case| !["csv", "dat", "jsonl"].contains(&case.extension)) {
        let mut rig = case.rig(json!({}));
        case.deliver(&rig, "a", json!([1, 2, 3]), "");
        let path = format!("in/a.{}", case.extension);
        let whole = std::fs::read(rig.inbox.path(&path)).unwrap();
        for length in [1, 7, whole.len() / 3, whole.len() * 2 / 3] {
            rig.inbox.put(&path, &whole[..length]);
            rig.next_run().fails(ErrorCode::BadFile, &[&path]).await;
        }
    }
}
