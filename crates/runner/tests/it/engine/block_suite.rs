//! What every [`Block`] must do. Each kind is tested as its source hands it out. A new one is one line at the end.

use std::sync::Arc;

use longshore_engine::LargeRecordRoom;
use longshore_model::{ReplayFile, ReplayRecord};
use longshore_records::{Batch, Block, Encoder, Refusal, Value};
use serde_json::json;

use super::copying::locally;
use super::rig::Rig;
use super::source_suite::{open_channel, open_source};

const MAX_BLOCK_RECORDS: usize = 3;
/// The encoder refuses the negative one, and `x` never reaches it.
const IDS: [&str; 7] = ["1", "-2", "3", "4", "x", "6", "7"];

/// What becomes of one record.
#[derive(Debug, PartialEq)]
struct Fate {
    line: u64,
    raw: String,
    /// None for a dirty record.
    row: Option<String>,
}

/// A source of one file.
struct Subject {
    rig: Rig,
    replay: Option<Arc<[ReplayFile]>>,
    path: &'static str,
    fates: Vec<Fate>,
    /// All that the target is to get.
    output: Vec<u8>,
}

impl Subject {
    fn text(path: &'static str, rig: Rig, spell: fn(&str) -> String) -> Self {
        let fate = |(line, id): (u64, &str)| Fate {
            line,
            raw: spell(id),
            row: id.parse::<u64>().ok().map(|id| format!("{id};")),
        };
        let fates: Vec<Fate> = (1_u64..).zip(IDS).map(fate).collect();
        rig.inbox.put(path, fates.iter().map(|fate| format!("{}\n", fate.raw)).collect::<String>());
        let output: String = fates.iter().filter_map(|fate| fate.row.as_deref()).collect();
        Self { rig, replay: None, path, fates, output: output.into_bytes() }
    }

    fn delimited() -> Self {
        Self::text("/in/a.csv", Rig::new(json!({})), |id| format!("{id},订单"))
    }

    fn json_lines() -> Self {
        let rig = Rig::new(json!({"reader": {"column": [{"name": "id", "type": "long"}, {"name": "name"}]}}));
        Self::text("/in/a.jsonl", rig, |id| json!({"id": id, "name": "订单"}).to_string())
    }

    /// The file is one record with no text, and its bytes fill several blocks that have no record.
    fn copy() -> Self {
        let rig = locally(json!({}), json!({}));
        let path = "/in/a.bin";
        let output: Vec<u8> = (0..1_000_000_u32).map(|position| (position % 251) as u8).collect();
        rig.inbox.put(path, &output);
        let fates = vec![Fate { line: 1, raw: String::new(), row: Some(String::new()) }];
        Self { rig, replay: None, path, fates, output }
    }

    /// A replay of records that could not be decoded.
    fn unreadable() -> Self {
        let path = "/in/a.csv";
        let fate = |line: u64| Fate { line, raw: format!("{line},\u{fffd}"), row: None };
        let fates = vec![fate(4), fate(9)];
        let record = |fate: &Fate| ReplayRecord { number: 0, line: fate.line, raw: fate.raw.clone() };
        let file = ReplayFile { path: path.into(), layout: None, records: fates.iter().map(record).collect() };
        Self { rig: Rig::new(json!({})), replay: Some(vec![file].into()), path, fates, output: Vec::new() }
    }

    /// Each block with the fates of the records that it claims. The source is gone before any is converted.
    async fn blocks(&self) -> Vec<(Box<dyn Block>, &[Fate])> {
        let source = open_source(&self.rig, self.replay.clone());
        let mut channel = open_channel(&self.rig, &*source, MAX_BLOCK_RECORDS).await;
        channel.learn_columns(None).await.unwrap();
        let mut reader = channel.next_file().unwrap();
        let mut blocks = Vec::new();
        let mut unclaimed = self.fates.as_slice();
        while let Some(read) = reader.next(&LargeRecordRoom::default()).await.unwrap() {
            let (fates, rest) = unclaimed.split_at(read.block.records());
            blocks.push((read.block, fates));
            unclaimed = rest;
        }
        assert!(blocks.len() > 1 && unclaimed.is_empty(), "{} blocks leave {unclaimed:?}", blocks.len());
        blocks
    }
}

/// It refuses a row only after it has written it, so the block must take those bytes back.
struct PositiveIds;

impl Encoder for PositiveIds {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let [Value::Long(id), Value::Text("订单")] = row else { panic!("{row:?} is not what the file has") };
        out.extend_from_slice(format!("{id};").as_bytes());
        if *id > 0 { Ok(()) } else { Err(Refusal::new("id", "it is negative")) }
    }
}

/// A row's text is read as for a target that refuses it later.
fn fates_in(batch: &Batch) -> Vec<Fate> {
    let rows = (0..batch.len()).map(|row| Fate {
        line: batch.line(row),
        raw: batch.dirty_record(row, None, String::new()).raw,
        row: Some(String::from_utf8(batch.row(row).to_vec()).unwrap()),
    });
    let dirty = batch.dirty.iter().map(|dirty| Fate { line: dirty.line, raw: dirty.raw.clone(), row: None });
    let mut fates: Vec<Fate> = rows.chain(dirty).collect();
    fates.sort_by_key(|fate| fate.line);
    assert_eq!(batch.records_read, fates.len() as u64);
    fates
}

async fn each_record_becomes_a_row_or_a_dirty_record(subject: &Subject) {
    for (block, fates) in subject.blocks().await {
        let batch = block.convert(&mut PositiveIds);
        assert_eq!(fates_in(&batch), fates);
        assert_eq!(&*batch.file, subject.path);
        assert!(batch.dirty.iter().all(|dirty| dirty.file == subject.path), "{:?}", batch.dirty);
    }
}

async fn its_size_is_that_of_its_records_text(subject: &Subject) {
    for (block, fates) in subject.blocks().await {
        assert_eq!(block.bytes(), fates.iter().map(|fate| fate.raw.len()).sum::<usize>());
    }
}

async fn dropping_the_first_records_leaves_the_others_as_they_were(subject: &Subject) {
    for dropped in 0..MAX_BLOCK_RECORDS {
        for (mut block, fates) in subject.blocks().await.into_iter().filter(|(_, fates)| dropped < fates.len()) {
            block.drop_first(dropped);
            assert_eq!(block.records(), fates.len() - dropped);
            assert_eq!(fates_in(&block.convert(&mut PositiveIds)), &fates[dropped..]);
        }
    }
}

async fn blocks_convert_in_any_order_on_any_thread(subject: &Subject) {
    let mut output = Vec::new();
    for (block, _) in subject.blocks().await.into_iter().rev() {
        let batch = std::thread::spawn(move || block.convert(&mut PositiveIds)).join().unwrap();
        output.insert(0, batch.bytes);
    }
    assert!(output.concat() == subject.output);
}

macro_rules! suites {
    ($($name:ident: $subject:expr,)*) => {$(
        #[tokio::test]
        async fn $name() {
            let subject = $subject;
            each_record_becomes_a_row_or_a_dirty_record(&subject).await;
            its_size_is_that_of_its_records_text(&subject).await;
            dropping_the_first_records_leaves_the_others_as_they_were(&subject).await;
            blocks_convert_in_any_order_on_any_thread(&subject).await;
        }
    )*};
}

suites! {
    split_fields: Subject::delimited(),
    typed_rows: Subject::json_lines(),
    parts_of_a_copy: Subject::copy(),
    unreadable_records: Subject::unreadable(),
}
