//! Every record is written or dirty, whatever the files hold and however many channels read them.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::rig::Rig;

#[derive(Clone, Copy, Debug)]
enum Line {
    Clean,
    CleanOverTwoLines,
    Blank,
    BadNumber,
    TooWide,
    TextAfterQuote,
    /// Passes the reader, and is refused by the table's key.
    RepeatedKey,
}

fn line() -> impl Strategy<Value = Line> {
    use Line::*;
    prop::sample::select(vec![Clean, Clean, CleanOverTwoLines, Blank, BadNumber, TooWide, TextAfterQuote, RepeatedKey])
}

/// What the files should come to.
#[derive(Default)]
struct Expected {
    ids: Vec<u64>,
    dirty: BTreeSet<(String, u64)>,
}

fn deliver(rig: &Rig, path: &str, lines: &[Line], expected: &mut Expected) {
    let mut text = String::new();
    for kind in [Line::Clean].iter().chain(lines) {
        let (id, number) = (expected.ids.len() as u64, text.lines().count() as u64 + 1);
        text += &match kind {
            Line::Clean => format!("{id},a\n"),
            Line::CleanOverTwoLines => format!("{id},\"a\r\nb\"\r\n"),
            Line::Blank => "\n".to_owned(),
            Line::BadNumber => "1.5,a\n".to_owned(),
            Line::TooWide => format!("{id},a,b\n"),
            Line::TextAfterQuote => format!("{id},\"a\"b\n"),
            Line::RepeatedKey => format!("{},again\n", id - 1),
        };
        match kind {
            Line::Clean | Line::CleanOverTwoLines => expected.ids.push(id),
            Line::Blank => {}
            _ => drop(expected.dirty.insert((path.to_owned(), number))),
        }
    }
    rig.inbox.put(path, text);
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn read_is_written_plus_dirty(files in vec(vec(line(), 0..40), 1..6), channels in 1..5, by_file: bool) {
        let writer = json!({"keys": ["id"], "commit": if by_file { "file" } else { "run" }});
        let rig = Rig::new(json!({"writer": writer, "limits": {"channels": channels, "dirtyRatio": 1}}));
        let mut expected = Expected::default();
        for (number, lines) in files.iter().enumerate() {
            deliver(&rig, &format!("/in/{number}.csv"), lines, &mut expected);
        }
        let counts = tokio::runtime::Runtime::new().unwrap().block_on(rig.succeeds());
        let dirty = rig.journal.written().dirty.iter().map(|record| (record.file.clone(), record.line)).collect();
        prop_assert_eq!((counts.records_written, counts.records_dirty), (expected.ids.len() as u64, expected.dirty.len() as u64));
        prop_assert_eq!(rig.landed_sorted(), expected.ids);
        prop_assert_eq!(expected.dirty, dirty);
    }
}
