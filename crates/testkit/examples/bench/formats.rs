//! From one format to another, FTP to a local file, beside DuckDB and Polars; and how each format's cost grows.

use serde_json::{Value, json};

use crate::contest::{Contest, Side, Sink};
use crate::lab::Lab;
use crate::orders::{self, typed_reader};

/// A sheet holds at most a million rows, so a workbook gets this share of them.
const SHEET_DIVISOR: usize = 10;
const WIDTHS: [usize; 10] = [8, 12, 12, 12, 3, 8, 7, 1, 19, 24];

fn read_csv(path: &str) -> String {
    format!("from read_csv('{path}', header=true, columns={{{}}})", orders::duckdb_columns())
}

fn duckdb(lab: &Lab, sql: &str) -> String {
    lab.python(&format!("import duckdb\nduckdb.sql({sql:?})\n"))
}

/// Delivers that many rows in the format of `suffix`, and gives their path.
fn deliver(lab: &Lab, suffix: &str, rows: usize) -> String {
    let csv = lab.one_file(&lab.ftp, rows);
    let path = format!("orders-{rows}.{suffix}");
    let output = lab.ftp.path(&path).display().to_string();
    if !lab.ftp.path(&path).exists() {
        lab.shell(&match suffix {
            "xlsx" => lab.python(&format!(
                "import polars\npolars.read_csv({csv:?}, try_parse_dates=True).write_excel({output:?})\n"
            )),
            _ => duckdb(lab, &format!("copy ({}) to '{output}'", read_csv(&csv))),
        });
        lab.backdate(&lab.ftp, &path);
    }
    path
}

fn to_csv(lab: &Lab, reader: Value) -> String {
    lab.longshore(&lab.ftp.source, &lab.local.source, json!({"reader": reader, "writer": {"path": "/got/out.csv"}}))
}

/// The peer fetches `path` as `got/.in`, and runs `convert` on it.
fn fetching(lab: &Lab, path: &str, convert: &str) -> String {
    format!("mkdir got; {} -o got/.in; {convert}; sync got/*", lab.curl(path))
}

pub fn convert(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.ftp, lab.rows);
    let peer = fetching(lab, &path, &duckdb(lab, &format!("copy ({}) to 'got/out.csv'", read_csv("got/.in"))));
    Contest::new(Sink::Files, lab.rows, to_csv(lab, typed_reader(&path)), ("curl, DuckDB", peer), 0.3).holds(lab)
}

pub fn jsonl(lab: &Lab) -> bool {
    let path = deliver(lab, "jsonl", lab.rows);
    let copy = format!("copy (from read_json('got/.in', columns={{{}}})) to 'got/out.csv'", orders::duckdb_columns());
    let peer = fetching(lab, &path, &duckdb(lab, &copy));
    Contest::new(Sink::Files, lab.rows, to_csv(lab, typed_reader(&path)), ("curl, DuckDB", peer), 0.6).holds(lab)
}

pub fn parquet(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.ftp, lab.rows);
    let mut job = json!({"reader": typed_reader(&path), "writer": {"path": "/got/out.parquet"}});
    job["reader"]["column"][5]["sqlType"] = json!("decimal(12,2)");
    let ours = lab.longshore(&lab.ftp.source, &lab.local.source, job);
    let peer = fetching(lab, &path, &duckdb(lab, &format!("copy ({}) to 'got/out.parquet'", read_csv("got/.in"))));
    Contest::new(Sink::Parquet, lab.rows, ours, ("curl, DuckDB", peer), 0.7).holds(lab)
}

pub fn excel(lab: &Lab) -> bool {
    let rows = lab.rows / SHEET_DIVISOR;
    let path = deliver(lab, "xlsx", rows);
    let convert = lab.python("import polars\npolars.read_excel(open('got/.in', 'rb')).write_csv('got/out.csv')\n");
    let peer = fetching(lab, &path, &convert);
    Contest::new(Sink::Files, rows, to_csv(lab, typed_reader(&path)), ("curl, Polars", peer), 0.7).holds(lab)
}

fn fixed_reader(lab: &Lab, rows: usize) -> Value {
    let path = format!("orders-{rows}.txt");
    let pad = |(field, width): (&String, usize)| {
        let value = field.strip_prefix('"').and_then(|field| field.strip_suffix('"')).unwrap_or(field);
        let value = value.replace("\"\"", "\"");
        format!("{value}{}", " ".repeat(width - value.len()))
    };
    let line = |fields: [String; 10]| fields.iter().zip(WIDTHS).map(pad).collect::<String>() + "\n";
    lab.ftp.put(&path, orders::rows(rows).map(line).collect::<String>());
    let mut reader = typed_reader(&path);
    reader["fileFormat"] = json!("fixed");
    for (index, width) in WIDTHS.into_iter().enumerate() {
        reader["column"][index]["width"] = json!(width);
    }
    reader
}

pub fn fixed(lab: &Lab) -> bool {
    let peer = to_csv(lab, typed_reader(&lab.one_file(&lab.ftp, lab.rows)));
    let ours = to_csv(lab, fixed_reader(lab, lab.rows));
    Contest::new(Sink::Files, lab.rows, ours, ("the same rows as CSV", peer), 1.0).holds(lab)
}

/// Reading each format, beside a tenth of its rows.
pub fn growth(lab: &Lab) -> bool {
    let side = |suffix, rows| {
        let reader = if suffix == "txt" { fixed_reader(lab, rows) } else { typed_reader(&deliver(lab, suffix, rows)) };
        Side { script: to_csv(lab, reader), rows }
    };
    println!();
    let sizes = [("txt", lab.rows), ("jsonl", lab.rows), ("parquet", lab.rows), ("xlsx", lab.rows / SHEET_DIVISOR)];
    let verdicts = sizes.map(|(suffix, rows)| {
        print!("  {suffix:<11}");
        Contest::ten_times(Sink::Files, side(suffix, rows), side(suffix, rows / 10)).holds(lab)
    });
    verdicts.iter().all(|&holds| holds)
}
