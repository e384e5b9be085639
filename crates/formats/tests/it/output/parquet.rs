use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

/// pyarrow's `table`, after DuckDB has been seen to read the same.
const OPEN: &str = "
import duckdb, tempfile, pyarrow.parquet as pq
parquet = pq.ParquetFile(file, page_checksum_verification=True)
table = parquet.read()
with tempfile.NamedTemporaryFile() as named:
    named.write(data)
    named.flush()
    ducks = duckdb.connect(config={'autoinstall_known_extensions': False}).read_parquet(named.name).to_arrow_table()
    assert ducks.cast(table.schema).equals(table), ducks
texts = [list(row) for row in zip(*(column.cast('string').to_pylist() for column in table.columns))]
";

fn parquet(columns: &[&str]) -> Output {
    Output::new(json!({"path": "a.parquet"}), columns)
}

#[test]
fn every_type_has_its_logical_type_in_every_compression() {
    let mut columns = fields(&[
        "s",
        "i:int",
        "l:long",
        "x:double",
        "ok:boolean",
        "b:bytes",
        "n:decimal",
        "day:date",
        "wall:date",
        "at:date",
        "ns:date:timestamp(9)",
        "typed:string:NUMERIC (38, 1)",
    ]);
    columns[6].detail = Detail::Digits { precision: 19, scale: 2 };
    columns[7].detail = Detail::Day;
    columns[9].detail = Detail::Instant;
    let large = format!("-{}.9", "9".repeat(37));
    let time = "1969-12-31T15:59:59.999999Z";
    let row = [
        "甲",
        "-2147483648",
        "9007199254740993",
        "0.1",
        "y",
        "ab",
        "99999999999999999.99",
        "1969-12-31",
        time,
        time,
        "2026-01-02 03:04:05.123456789",
        &large,
    ];
    let types = [
        "string",
        "int32",
        "int64",
        "double",
        "bool",
        "binary",
        "decimal128(19, 2)",
        "date32[day]",
        "timestamp[us]",
        "timestamp[us, tz=UTC]",
        "timestamp[ns]",
        "decimal128(38, 1)",
    ];
    let mut read = row;
    read[4] = "true";
    read[8] = "1969-12-31 23:59:59.999999";
    read[9] = "1969-12-31 15:59:59.999999Z";
    for (compress, codec) in [("auto", "SNAPPY"), ("none", "UNCOMPRESSED"), ("gzip", "GZIP"), ("zstd", "ZSTD")] {
        let output = Output::try_new(json!({"path": "a.parquet", "compress": compress}), columns.clone()).unwrap();
        let file = output.file(&[[NULL; 12], row], &[]);
        let found =
            read_back(OPEN, "[table.schema.types, texts, parquet.metadata.row_group(0).column(0).compression]", &file);
        assert_eq!(found, json!([types, [vec![Json::Null; 12], read], codec]));
    }
}

#[test]
fn nothing_is_rounded() {
    let output = parquet(&["s", "n:decimal:decimal(4,2)", "day:date:date", "at:date", "ns:date:timestamp(9)"]);
    let rows = [
        [NULL, "0.001", NULL, NULL, NULL],
        ["a", "100", NULL, NULL, NULL],
        ["b", "1", "2026-01-02 00:00:01", NULL, NULL],
        [NULL, "1", NULL, "2026-01-02 00:00:00.0000001", NULL],
        ["c", "1", NULL, NULL, "9999-12-31"],
        ["", "-0099.9900", "2026-01-02 00:00:00", NULL, NULL],
        [NULL, "5e-2", NULL, NULL, NULL],
    ];
    let file = output.file(&rows, &["decimal(4,2)", "decimal(4,2)", "time of day", "timestamp(9)", "2261"]);
    let expected = json!([["", "-99.99", "2026-01-02", null, null], [null, "0.05", null, null, null]]);
    assert_eq!(read_back(OPEN, "texts", &file), expected);
}

#[test]
fn a_decimal_needs_a_scale_that_readers_take() {
    for (column, naming) in [("n:decimal", "sqlType"), ("n:decimal:decimal(39,2)", "38"), ("n:long:uuid", "`uuid`")] {
        assert_invalid(Output::try_new(json!({"path": "a.parquet"}), fields(&[column])), naming);
    }
}

#[test]
fn random_rows_read_back_with_their_nulls_and_bounds() {
    let some = |text: &'static str| prop_oneof![1 => Just(NULL), 3 => Just(text)].prop_flat_map(|pattern| pattern);
    let row =
        [some("[ab甲]{0,12}"), some("-?[1-9][0-9]{0,17}"), some("-?[1-9][0-9]{0,8}\\.[0-9]{2}"), some("true|false")];
    let blocks = prop::collection::vec(prop::collection::vec(row, 0..70), 40);
    let blocks = blocks.new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let output = parquet(&["s", "l:long", "n:decimal:decimal(11,2)", "ok:boolean"]);
    let part = |rows: &Vec<[String; 4]>| {
        output.encode(&rows.iter().map(|row| row.each_ref().map(String::as_str)).collect::<Vec<_>>()).0
    };
    let mut file = Vec::new();
    output.join(blocks.iter().map(part), &mut file).unwrap();
    let bounds = "
for at, column in enumerate(table.columns[:3]):
    stated, values = parquet.metadata.row_group(0).column(at).statistics, column.drop_null().to_pylist()
    assert (stated.min, stated.max, stated.null_count) == (min(values), max(values), column.null_count), stated
";
    let rows: Vec<_> = blocks.concat().into_iter().map(|row| row.map(|text| (text != NULL).then_some(text))).collect();
    assert_eq!(read_back(&format!("{OPEN}{bounds}"), "texts", &file), json!(rows));
}

#[test]
fn row_groups_are_bounded_and_pages_have_checksums() {
    let output = Output::new(json!({"path": "a.parquet", "compress": "none"}), &["id:long", "text"]);
    let text = "x".repeat(1 << 20);
    let mut file = Vec::new();
    output.join((0..30).map(|id| output.encode(&[[&*id.to_string(), &text]]).0), &mut file).unwrap();
    let found = read_back(OPEN, "[parquet.num_row_groups, table['id'].to_pylist()]", &file);
    assert_eq!(found, json!([3, (0..30).collect::<Vec<_>>()]));
    file[100_000] = b'y';
    let reading = "
import pyarrow.parquet as pq
try: outcome = pq.ParquetFile(file, page_checksum_verification=True).read().num_rows
except OSError as error: outcome = str(error)";
    assert!(read_back(reading, "outcome", &file).to_string().contains("CRC"));
}
