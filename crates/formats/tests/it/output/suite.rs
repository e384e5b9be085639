//! What every output format must do. A new one needs a line in `subjects`.

use super::*;

const COLUMNS: [&str; 3] = ["id:long", "amount:decimal:decimal(9,2)", "name"];

struct Subject {
    writer: Json,
    /// Python that leaves the file's records in `rows`.
    reading: &'static str,
    /// A row that is refused only at its last columns, if there can be one.
    unfit: Option<[String; 3]>,
}

fn subjects() -> Vec<Subject> {
    let row = |amount: &str, name: &str| Some(["9", amount, name].map(str::to_owned));
    let subject = |writer, reading, unfit| Subject { writer, reading, unfit };
    vec![
        subject(
            json!({"path": "a.csv", "nullFormat": "", "encoding": "gbk"}),
            "import csv\nrows = list(csv.reader(io.StringIO(data.decode('gbk'))))",
            row("1", "😀"),
        ),
        subject(
            json!({"path": "a.txt", "fileFormat": "text", "fieldDelimiter": "|", "nullFormat": ""}),
            "rows = [line.split('|') for line in data.decode().splitlines()]",
            row("1", "a|b"),
        ),
        subject(
            json!({"path": "a.txt", "fileFormat": "fixed", "widths": [17, 8, 20]}),
            "rows = [[line[:17].decode(), line[17:25].decode().strip(), line[25:].decode().rstrip()]\n\
             for line in data.splitlines()]",
            row("1", &"x".repeat(21)),
        ),
        subject(json!({"path": "a.jsonl"}), "rows = [json.loads(line).values() for line in data.splitlines()]", None),
        subject(json!({"path": "a.JSON"}), "rows = [row.values() for row in json.load(file)]", None),
        subject(
            json!({"path": "a.xlsx"}),
            "import openpyxl\nrows = list(openpyxl.load_workbook(file).active.values)",
            row("1", &"x".repeat(32_768)),
        ),
        subject(
            json!({"path": "a.parquet"}),
            "import pyarrow.parquet as pq\nrows = [row.values() for row in pq.ParquetFile(file).read().to_pylist()]",
            row("1.005", "a"),
        ),
    ]
}

impl Subject {
    fn read(&self, file: &[u8]) -> Json {
        read_back(self.reading, "[[int(a), float(b) if b else None, c or None] for a, b, c in rows]", file)
    }
}

#[test]
fn blocks_are_joined_in_order_and_a_refused_row_leaves_no_trace() {
    for subject in subjects() {
        let output = Output::new(subject.writer.clone(), &COLUMNS);
        let unfit: Vec<_> = subject.unfit.iter().map(|row| row.each_ref().map(String::as_str)).collect();
        let blocks = [
            unfit.clone(),
            [&[["1", "2.50", "甲 \"a\", \\b"]], &unfit[..], &[["-2", NULL, NULL]]].concat(),
            Vec::new(),
            [&[["9007199254740993", "-0.25", "=1+1"]], &unfit[..]].concat(),
        ];
        let (parts, reasons): (Vec<_>, Vec<_>) = blocks.iter().map(|rows| output.encode(rows)).unzip();
        assert_eq!(reasons.concat().len(), 3 * unfit.len(), "{}", subject.writer);
        let mut file = Vec::new();
        output.join(parts, &mut file).unwrap();
        let expected = json!([[1, 2.5, "甲 \"a\", \\b"], [-2, null, null], [9_007_199_254_740_993u64, -0.25, "=1+1"]]);
        assert_eq!(subject.read(&file), expected, "{}", subject.writer);
    }
}

#[test]
fn binary_data_is_kept_or_spelled_in_hex() {
    for subject in subjects() {
        let mut columns = fields(&[COLUMNS[0], COLUMNS[1], "name:bytes"]);
        columns[2].detail = Detail::Binary;
        let file = Output::try_new(subject.writer.clone(), columns).unwrap().file(&[["1", "2", "\0a"]], &[]);
        let expected = if subject.writer["path"] == "a.parquet" { r"b'\x00a'" } else { r"\x0061" };
        assert_eq!(subject.read(&file)[0][2], expected, "{}", subject.writer);
    }
}

#[test]
fn a_file_with_no_records_is_still_of_its_format() {
    for subject in subjects() {
        for columns in [&COLUMNS[..], &[]] {
            let mut file = Vec::new();
            Output::new(subject.writer.clone(), columns).join([], &mut file).unwrap();
            assert_eq!(subject.read(&file), json!([]), "{}", subject.writer);
        }
    }
}

#[test]
fn a_failure_on_either_side_comes_back_as_it_is() {
    struct Full;
    impl Sink for Full {}
    impl io::Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::Error::other(ErrorCode::Target.because("full")))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for subject in subjects() {
        let output = Output::new(subject.writer, &COLUMNS);
        let part = || output.encode(&[["1", "2", "a"]]).0;
        assert_eq!(output.join([part()], &mut Full), Err(ErrorCode::Target.because("full")));
        let mut parts = [Ok(part()), Err(io::Error::other("stopped"))].into_iter();
        assert_eq!(output.format.write(&mut parts, &mut Vec::new()).unwrap_err().to_string(), "stopped");
    }
}

/// A job that was saved by an earlier release has not been through today's validation.
#[test]
fn a_name_that_would_lie_is_refused() {
    for path in ["a.xlsx", "a.parquet.gz", "a.orc", "a.csv.pgp"] {
        assert_invalid(Output::try_new(json!({"path": path, "fileFormat": "csv"}), fields(&COLUMNS)), "promises");
    }
}
