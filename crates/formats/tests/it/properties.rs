//! What holds for any file. The seed is fixed, so a failure repeats.

use futures_util::TryStreamExt;
use longshore_formats::InstructionSet;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::harness::*;

/// Text made of the pieces that mean something to a parser.
fn awkward(max_pieces: usize) -> impl Strategy<Value = String> {
    let pieces =
        &["a", "7", "plain text", "億", ",", ",", "\"", "\"", "\n", "\r", "\r\n", " ", "\t", "|", "|@|", "\\", "\\N"];
    vec(select(pieces), 0..=max_pieces).prop_map(|pieces| pieces.concat())
}

/// Rows of one width. Each field says whether it is quoted even if it needs no quotes.
fn table() -> impl Strategy<Value = Vec<Vec<(String, bool)>>> {
    (1..6usize).prop_flat_map(|width| vec(vec((awkward(3), any::<bool>()), width), 0..12))
}

fn written(table: &[Vec<(String, bool)>], delimiter: &str, line_end: &str) -> String {
    let field = |(text, is_quoted): &(String, bool)| {
        let is_plain = !text.is_empty() && text.trim() == text && !text.contains([',', '|', '"', '\r', '\n', '\\']);
        if is_plain && !is_quoted { text.clone() } else { format!("\"{}\"", text.replace('"', "\"\"")) }
    };
    table.iter().map(|row| row.iter().map(field).collect::<Vec<_>>().join(delimiter) + line_end).collect()
}

fn by_csv_async(file: &str) -> Vec<Vec<String>> {
    let reader = csv_async::AsyncReaderBuilder::new().has_headers(false).create_reader(file.as_bytes());
    let rows = reader.into_records().map_ok(|record| record.iter().map(str::to_owned).collect()).try_collect();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(rows).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn what_is_written_reads_back_the_same(
        table in table(),
        delimiter in select(&[",", "|", "|@|", "，"]),
        line_end in select(&["\n", "\r\n", "\r"]),
        encoding in select(&["utf-8", "gbk"]),
        step in 1..300usize,
    ) {
        let text = written(&table, delimiter, line_end);
        let file = if encoding == "gbk" { gbk(&text) } else { text.into_bytes() };
        let format = format_of(json!({"fieldDelimiter": delimiter, "encoding": encoding}));
        let expected: Vec<Vec<_>> = table.iter().map(|row| row.iter().map(|(text, _)| text.clone()).collect()).collect();
        prop_assert_eq!(read_once(&format, &[&file], step, step).unwrap().rows, expected);
    }

    #[test]
    fn well_formed_csv_reads_as_csv_async_reads_it(table in table(), line_end in select(&["\n", "\r\n"])) {
        let file = written(&table, ",", line_end);
        prop_assert_eq!(read_once(&format_of(json!({})), &[file.as_bytes()], 4096, 4096).unwrap().rows, by_csv_async(&file));
    }

    #[test]
    fn any_text_reads_the_same_on_every_path(
        file in awkward(120),
        delimiter in select(&[",", "\t", "|@|"]),
        (trims, quotes, escape_mode) in (any::<bool>(), any::<bool>(), 1..=2),
        skip_footer in 0..2,
        step in 1..100usize,
    ) {
        let config = json!({"trimWhitespace": trims, "useTextQualifier": quotes, "escapeMode": escape_mode});
        let format = format_of(json!({
            "fieldDelimiter": delimiter, "csvReaderConfig": config, "skipFooter": skip_footer,
            "fieldCount": 3, "allowMissingFields": true,
        }));
        let expected = read_once(&format, &[file.as_bytes()], 1, 1);
        for instructions in InstructionSet::available() {
            for step in [step, 4096] {
                prop_assert_eq!(&read_once(&format.clone().on(instructions), &[file.as_bytes()], step, 9 * step), &expected);
            }
        }
    }

    #[test]
    fn every_record_is_a_row_or_dirty(
        lines in vec(select(&["1,a", "2,\"b\"", "x,a", "3", "4,a,b", "5,\"a\"b", "\\N,", "", ","]), 0..400),
        step in 1..3000usize,
    ) {
        let format = format_of(json!({"fieldCount": 2, "column": [{"index": 0, "type": "long"}]}));
        let outcome = read_once(&format, &[lines.join("\n").as_bytes()], step, 4 * step).unwrap();
        let lines_of = |kinds: &[&str]| -> Vec<u64> {
            (1..).zip(&lines).filter(|(_, line)| kinds.contains(line)).map(|(number, _)| number).collect()
        };
        prop_assert_eq!(outcome.lines, lines_of(&["1,a", "2,\"b\"", "\\N,"]));
        let dirty: Vec<_> = outcome.dirty.iter().map(|dirty| dirty.line).collect();
        prop_assert_eq!(dirty, lines_of(&["x,a", "3", "4,a,b", "5,\"a\"b"]));
        prop_assert!(outcome.dirty.iter().all(|dirty| dirty.raw == lines[dirty.line as usize - 1]));
    }

    #[test]
    fn numbers_and_dates_read_back_the_same(number in any::<i64>(), shift in 0..64u32, seconds in -62_135_596_800..253_402_300_799i64) {
        let time = chrono::DateTime::from_timestamp(seconds, 0).unwrap().naive_utc();
        let row = [(number >> shift).to_string(), time.to_string(), time.date().to_string()];
        let column = json!([{"index": 0, "type": "long"}, {"index": 1, "type": "date"}, {"index": 2, "type": "date"}]);
        let outcome = read_once(&format_of(json!({"column": column})), &[row.join(",").as_bytes()], 99, 99).unwrap();
        prop_assert_eq!(outcome.rows, [row]);
    }
}
