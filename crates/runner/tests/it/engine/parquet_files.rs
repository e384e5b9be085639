//! Parquet files, as pyarrow writes them.

use longshore_model::ErrorCode;
use longshore_testkit::{FileServer, python};
use serde_json::{Value, json};

use super::inspecting::preview;
use super::rig::{Rig, ids};

fn parquet(columns: &str, options: &str) -> Vec<u8> {
    let script = format!(
        "import io, uuid, pyarrow as pa, pyarrow.parquet as pq\nfrom datetime import *\nfrom decimal import Decimal
pq.write_table(pa.table({columns}), out := io.BytesIO(), {options}); print(out.getvalue().hex())"
    );
    hex::decode(python(&script, b"").trim()).unwrap()
}

/// Each column's type and values.
async fn columns_of(file: Vec<u8>) -> Vec<(String, Value)> {
    let server = FileServer::local();
    server.put("a.bin", file);
    let shown = preview(&server, json!({"path": "/a.bin"})).await.unwrap();
    assert_eq!(shown.dirty_records, []);
    let values = |position: usize| json!(shown.rows.iter().map(|row| &row[position]).collect::<Vec<_>>());
    shown.columns.iter().enumerate().map(|(position, column)| (column.kind.to_string(), values(position))).collect()
}

async fn assert_columns(cases: &[(&str, &str, Value)], options: &str) {
    let arrays: Vec<_> =
        cases.iter().enumerate().map(|(at, (array, ..))| format!("'c{at}': pa.array({array})")).collect();
    let found = columns_of(parquet(&format!("{{{}}}", arrays.join(", ")), options)).await;
    for ((array, kind, values), found) in cases.iter().zip(found) {
        assert_eq!(found, ((*kind).to_owned(), values.clone()), "{array}, with {options}");
    }
}

#[tokio::test]
async fn every_scalar_keeps_its_type_and_its_value() {
    let cases = [
        ("[True, None]", "boolean", json!(["true", null])),
        ("[None, None]", "string", json!([null, null])),
        ("[2**31 - 1, 1 - 2**31], pa.date32()", "date", json!(["infinity", "-infinity"])),
        ("[2**63 - 1, 1 - 2**63], pa.timestamp('us')", "date", json!(["infinity", "-infinity"])),
        ("[-128, 127], pa.int8()", "int", json!(["-128", "127"])),
        ("[2**32 - 1, 0], pa.uint32()", "long", json!(["4294967295", "0"])),
        ("[2**64 - 1, 0], pa.uint64()", "decimal", json!(["18446744073709551615", "0"])),
        ("[-2**63, 2**53 + 1]", "long", json!(["-9223372036854775808", "9007199254740993"])),
        ("[1.1, float('-inf')], pa.float32()", "double", json!(["1.1", "-Infinity"])),
        ("[1e300, float('nan')]", "double", json!(["1e300", "NaN"])),
        ("[Decimal('-0.01'), Decimal('5')], pa.decimal128(9, 2)", "decimal", json!(["-0.01", "5.00"])),
        (
            "[Decimal('-' + '9' * 50), None], pa.decimal256(50, 0)",
            "decimal",
            json!([format!("-{}", "9".repeat(50)), null]),
        ),
        (r"['甲\t\\N\r\n', '']", "string", json!(["甲\t\\N\r\n", ""])),
        ("[b'hi', b'']", "bytes", json!(["hi", ""])),
        ("[date(1, 1, 1), date(9999, 12, 31)]", "date", json!(["0001-01-01", "9999-12-31"])),
        ("[time(8, 30, 0, 500), None]", "string", json!(["08:30:00.0005", null])),
        ("[-1, 0], pa.timestamp('ms')", "date", json!(["1969-12-31 23:59:59.999", "1970-01-01 00:00:00"])),
        ("[1, None], pa.timestamp('ns')", "date", json!(["1970-01-01 00:00:00.000000001", null])),
        ("[0, None], pa.timestamp('us', 'UTC')", "date", json!(["1970-01-01 08:00:00", null])),
        ("[uuid.UUID(int=1).bytes, None], pa.uuid()", "string", json!(["00000000-0000-0000-0000-000000000001", null])),
    ];
    for options in [
        "compression='zstd'",
        "compression='gzip', use_dictionary=False, store_decimal_as_integer=True",
        "compression='brotli', data_page_version='2.0', row_group_size=1",
        "compression='lz4', write_page_checksum=True",
    ] {
        assert_columns(&cases, options).await;
    }
    let old = [("[datetime(1500, 1, 2, 3, 4, 5, 6), None]", "date", json!(["1500-01-02 03:04:05.000006", null]))];
    assert_columns(&old, "use_deprecated_int96_timestamps=True").await;
}

#[tokio::test]
async fn nested_values_are_json_text() {
    let cases = [
        ("[[1, None], [], None]", "string", json!(["[1,null]", "[]", null])),
        ("[[[1], [], None, [2, 3]], [[]], []]", "string", json!(["[[1],[],null,[2,3]]", "[[]]", "[]"])),
        (
            r#"[{'a': [{'b': 'x"\n'}, None], 'd': date(2026, 1, 2)}, {'a': None}, None]"#,
            "string",
            json!([r#"{"a":[{"b":"x\"\n"},null],"d":"2026-01-02"}"#, r#"{"a":null,"d":null}"#, null]),
        ),
        (
            "[[(1, [Decimal('1.50')]), (2, None)], [], None], pa.map_(pa.int32(), pa.list_(pa.decimal128(3, 2)))",
            "string",
            json!([r#"{"1":[1.50],"2":null}"#, "{}", null]),
        ),
    ];
    for options in ["", "use_compliant_nested_type=False, data_page_version='2.0'"] {
        assert_columns(&cases, options).await;
    }
}

fn by_name() -> Rig {
    Rig::new(json!({"reader": {"column": [{"name": "id"}, {"name": "name"}]}}))
}

#[tokio::test]
async fn rows_cross_pages_and_groups_and_later_files_may_order_their_columns_otherwise() {
    let rig = by_name();
    let first = "{'id': range(3000), 'name': [[n] * (n % 4) for n in range(3000)]}";
    rig.inbox.put("in/a.parquet", parquet(first, "row_group_size=1100, data_page_size=200, write_batch_size=50"));
    rig.inbox.put("in/b.parquet", parquet("{'NAME': ['x'], 'other': [1], 'id': ['3000']}", ""));
    rig.succeeds().await;
    assert_eq!(rig.landed_sorted(), ids(0..3001));
    assert!(rig.target.lines("out").contains(&"2999,[2999,2999,2999]".to_owned()));
}

#[tokio::test]
async fn a_columns_own_spelling_wins_over_another_letter_case() {
    let rig = by_name();
    rig.inbox.put("in/a.parquet", parquet("{'ID': [9], 'id': [1], 'name': ['a']}", ""));
    rig.succeeds().await;
    assert_eq!(rig.landed(), [1]);
}

#[tokio::test]
async fn files_that_were_joined_are_not_read_as_the_first_alone() {
    let rig = by_name();
    let files = [1, 2].map(|id| parquet(&format!("{{'id': [{id}], 'name': ['a']}}"), ""));
    rig.inbox.put("in/a.parquet", files.concat());
    rig.fails(ErrorCode::BadFile, &["a.parquet", "joined"]).await;
}

#[tokio::test]
async fn a_bad_page_checksum_loads_nothing_and_no_changed_byte_is_more_than_a_bad_file() {
    let mut rig = by_name();
    let whole = parquet(
        "{'id': [1, 2], 'name': ['first', 'other']}",
        "compression='none', write_page_checksum=True, store_schema=False",
    );
    let mut changed = whole.clone();
    changed[whole.windows(5).position(|window| window == b"first").unwrap()] = b'F';
    rig.inbox.put("in/a.parquet", changed);
    rig.next_run().fails(ErrorCode::BadFile, &["a.parquet", "checksum"]).await;
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 0x55;
        rig.inbox.put("in/a.parquet", changed);
        let outcome = preview(&rig.inbox, json!({"path": "/in"})).await;
        assert!(outcome.as_ref().err().is_none_or(|error| error.code == ErrorCode::BadFile), "byte {at}: {outcome:?}");
    }
}

#[tokio::test]
async fn a_schema_that_is_nested_without_end_is_refused() {
    let rig = by_name();
    for (depth, naming) in [(20_000u32, "nested"), (200_000, "columns")] {
        let elements = depth + 1;
        let size = [elements as u8 | 0x80, (elements >> 7) as u8 | 0x80, (elements >> 14) as u8];
        let groups = b"\x35\x00\x18\x01g\x15\x02\x00".repeat(depth as usize);
        let leaf_and_end = b"\x15\x02\x25\x00\x18\x01x\x00\x16\x00\x19\x0c\x00";
        let footer = [b"\x15\x02\x19\xfc", &size[..], &groups, leaf_and_end].concat();
        rig.inbox.put("in/a.parquet", [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat());
        rig.fails(ErrorCode::BadFile, &[naming, "limit"]).await;
    }
}

#[tokio::test]
async fn an_encrypted_file_is_named_as_that() {
    let rig = by_name();
    for head in [b"PARE\x2e\0\0\0", b"PARE\x15\x04\x15\x10", b"PAR1\x2e\0\0\0"] {
        rig.inbox.put("in/a.parquet", [&head[..], &[0x9c; 99], b"\x10\0\0\0", &head[..4]].concat());
        rig.fails(ErrorCode::BadFile, &["a.parquet", "encrypted Parquet"]).await;
    }
}

#[tokio::test]
async fn unlisted_columns_that_differ_only_in_letter_case_may_not_change_places() {
    let mut rig = Rig::new(json!({}));
    rig.job["reader"] = json!({"dataSource": rig.inbox.source.name, "path": "/in"});
    rig.job["writer"] = json!({"dataSource": rig.inbox.source.name, "path": "/out.csv"});
    rig.inbox.put("in/a.parquet", parquet("{'ID': [1], 'id': [2]}", ""));
    rig.inbox.put("in/b.parquet", parquet("{'id': [4], 'ID': [3]}", ""));
    rig.fails(ErrorCode::BadFile, &["b.parquet", "letter case"]).await;
}
