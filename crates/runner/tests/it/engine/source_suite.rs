//! What every [`Source`] must do. A new kind of source adds its line to [`suites`].

use std::ops::Range;
use std::sync::Arc;

use longshore_engine::{
    Attempt, BlockReader, Channel, Connector, FeedRequest, FileQueue, LargeRecordRoom, Meters, Purpose, Source,
};
use longshore_model::{ColumnType, CommitScope, ErrorCode, FileLayout, Limits, Outcome, ReplayFile, ReplayRecord};
use longshore_records::{Encoder, Refusal, Value};
use longshore_remote::HostKeysInMemory;
use longshore_runner::{Connectors, EngineSettings};
use longshore_testkit::{Database, FileServer, Landing, numbered_records};
use serde_json::json;

use super::copying::locally;
use super::exporting::{export, fill};
use super::rig::{Rig, ids};

/// Enough for several blocks.
const RECORDS: u64 = 30_000;
const MAX_BLOCK_RECORDS: usize = 7_000;

/// A source of the numbered records, which is not ready until it is told so.
struct Subject {
    rig: Rig,
    database: Option<Landing>,
    replay: Option<Arc<[ReplayFile]>>,
    records: u64,
}

impl Subject {
    fn files(server: FileServer) -> Self {
        let reader = json!({"successMarker": {"path": "/done"}});
        Self::delivered_to(Rig::between(server, Landing::sqlite(), json!({"reader": reader})))
    }

    fn copies() -> Self {
        Self::delivered_to(locally(json!({"successMarker": {"path": "/done"}}), json!({})))
    }

    fn delivered_to(rig: Rig) -> Self {
        rig.deliver("in/a.csv", 0..RECORDS / 2);
        rig.deliver("in/b.csv", RECORDS / 2..RECORDS);
        Self { rig, database: None, replay: None, records: RECORDS }
    }

    fn query(database: Landing) -> Self {
        fill(&database, RECORDS);
        database.execute("create table done (dt date)");
        let wait_for = json!({"query": "select 1 from done where dt = '{TX_DATE}'"});
        let reader = json!({"query": "select id, name from t order by id", "waitFor": wait_for});
        let rig = export(&database, reader, Landing::sqlite(), json!({}));
        Self { rig, database: Some(database), replay: None, records: RECORDS }
    }

    /// Each record is a block, so a few are enough.
    fn replay() -> Self {
        let file = |path: &str, ids: Range<u64>| {
            let text = numbered_records(ids);
            let record = |(line, raw): (u64, &str)| ReplayRecord { number: 0, line, raw: raw.into() };
            let records: Vec<ReplayRecord> = (1_u64..).zip(text.lines()).map(record).collect();
            let layout = FileLayout {
                first_text: records[0].raw.as_str().into(),
                first_line: 1,
                delimiter: ",".into(),
                usual_width: Some(2),
                ..FileLayout::default()
            };
            ReplayFile { path: path.into(), layout: Some(layout), records }
        };
        let files = vec![file("/in/a.csv", 0..10), file("/in/b.csv", 10..20)];
        Self { rig: Rig::new(json!({})), database: None, replay: Some(files.into()), records: 20 }
    }

    fn make_ready(&self) {
        match &self.database {
            Some(database) => database.execute("insert into done values ('2026-01-02')"),
            None => self.rig.inbox.put("done", ""),
        }
    }

    fn is_copy(&self) -> bool {
        self.rig.job["reader"]["fileFormat"] == "binary"
    }

    fn open(&self) -> Arc<dyn Source> {
        open_source(&self.rig, self.replay.clone())
    }
}

pub fn open_source(rig: &Rig, replay: Option<Arc<[ReplayFile]>>) -> Arc<dyn Source> {
    let attempt = Attempt { replay, ..rig.describe_attempt() };
    let connectors = Connectors::new(EngineSettings::default(), Arc::new(HostKeysInMemory::default()));
    connectors.source(&attempt, &attempt.job.with_dates(attempt.dates)).unwrap()
}

pub async fn open_channel(rig: &Rig, source: &dyn Source, max_block_records: usize) -> Box<dyn Channel> {
    let files = source.list().await.unwrap().files;
    let mut meters = Meters::new(&Limits::default(), rig.progress.clone());
    meters.block_size.records = max_block_records;
    let request = FeedRequest {
        purpose: Purpose::Load(CommitScope::Run),
        files: &files,
        channels: 1,
        meters,
        fingerprints: Arc::default(),
        partitioning: None,
    };
    let feed = source.feed(request).await.unwrap();
    assert!((1..=32 << 20).contains(&feed.working_set()));
    feed.open_channel(Arc::new(FileQueue::new(files))).await.unwrap()
}

struct Lines;

impl Encoder for Lines {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let [Value::Long(id), Value::Text(name)] = row else { panic!("{row:?} is not of the columns' types") };
        out.extend_from_slice(format!("{id},{name}\n").as_bytes());
        Ok(())
    }
}

async fn read_all(subject: &Subject, mut reader: Box<dyn BlockReader>) -> String {
    let mut text = Vec::new();
    let mut line = 0;
    while let Some(read) = reader.next(&LargeRecordRoom::default()).await.unwrap() {
        let records = read.block.records();
        let batch = read.block.convert(&mut Lines);
        assert_eq!((&*batch.file, batch.len()), (reader.file().path.as_str(), records));
        if subject.is_copy() && line == 1 {
            assert_eq!(records, 0, "only bytes follow a copy's one record");
        } else {
            assert!((1..=MAX_BLOCK_RECORDS).contains(&records));
            assert_eq!(batch.line(0), line + 1);
        }
        line += records as u64;
        text.extend(batch.bytes);
    }
    String::from_utf8(text).unwrap()
}

async fn it_waits_until_it_is_ready(subject: &Subject) {
    let source = subject.open();
    source.check().unwrap();
    assert_eq!(source.wait().await.unwrap(), Some(Outcome::NoMarker(None)));
    subject.make_ready();
    assert_eq!(source.wait().await.unwrap(), None);
}

async fn each_attempt_lists_the_same(subject: &Subject) {
    let [source, again] = [subject.open(), subject.open()];
    assert_eq!(source.root().await.unwrap(), again.root().await.unwrap());
    let files = source.list().await.unwrap().files;
    assert_eq!(files, again.list().await.unwrap().files);
    assert!(files.is_sorted_by(|a, b| a.path < b.path) && files.iter().all(|file| file.path.starts_with('/')));
    assert!(source.find(&files[0].path).await.unwrap().is_some_and(|found| found.path == files[0].path));
    assert_eq!(source.find("/no/such/file").await.unwrap(), None);
    assert_eq!(source.changed(&files).await.unwrap(), []);
}

async fn a_channel_gives_every_record_in_order(subject: &Subject) {
    let source = subject.open();
    let mut channel = open_channel(&subject.rig, &*source, MAX_BLOCK_RECORDS).await;
    let schema = channel.learn_columns(None).await.unwrap().map(|learnt| learnt.schema);
    assert_eq!(schema.is_none(), subject.is_copy());
    if let Some(schema) = schema {
        let columns: Vec<_> = schema.fields.iter().map(|field| (field.name.as_str(), field.kind)).collect();
        assert_eq!(columns, [("id", ColumnType::Long), ("name", ColumnType::String)]);
        assert!(schema.named);
    }
    let mut texts = Vec::new();
    while let Some(reader) = channel.next_file() {
        texts.push(read_all(subject, reader).await);
    }
    assert!(texts.concat() == numbered_records(0..subject.records));
    let counts = subject.rig.progress.counts();
    // A dirty record is stored without its line end.
    let unread_line_ends = if subject.replay.is_some() { subject.records } else { 0 };
    assert_eq!((counts.bytes_read + unread_line_ends, counts.bytes_buffered), (texts.concat().len() as u64, 0));

    let first = channel.source().list().await.unwrap().files.remove(0);
    assert!(read_all(subject, channel.reopen(&first)).await == texts[0]);
}

async fn a_reader_may_be_dropped_half_way(subject: &Subject) {
    let source = subject.open();
    let mut channel = open_channel(&subject.rig, &*source, MAX_BLOCK_RECORDS).await;
    channel.learn_columns(None).await.unwrap();
    let mut reader = channel.next_file().unwrap();
    assert!(reader.next(&LargeRecordRoom::default()).await.unwrap().is_some());
    let file = reader.file().clone();
    drop(reader);
    assert!(read_all(subject, channel.reopen(&file)).await.starts_with(&numbered_records(0..subject.records / 2)));
}

async fn the_ledger_knows_it_again(subject: &mut Subject) {
    let is_copy = subject.is_copy();
    let rig = &mut subject.rig;
    rig.next_run().succeeds().await;
    if is_copy {
        assert_eq!(rig.next_run().succeeds().await.files_skipped, 2);
    } else {
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &[]).await;
    }
    assert!(rig.landed_sorted() == ids(0..RECORDS));
}

macro_rules! suites {
    ($($name:ident: $subject:expr,)*) => {$(
        #[tokio::test]
        async fn $name() {
            let mut subject = $subject;
            it_waits_until_it_is_ready(&subject).await;
            each_attempt_lists_the_same(&subject).await;
            a_channel_gives_every_record_in_order(&subject).await;
            a_reader_may_be_dropped_half_way(&subject).await;
            the_ledger_knows_it_again(&mut subject).await;
        }
    )*};
}

suites! {
    local_files: Subject::files(FileServer::local()),
    ftp_files: Subject::files(FileServer::ftp()),
    sftp_files: Subject::files(FileServer::sftp()),
    copies: Subject::copies(),
    postgres_query: Subject::query(Landing::Database(Database::postgres())),
    mariadb_query: Subject::query(Landing::Database(Database::mariadb())),
    mysql_query: Subject::query(Landing::Database(Database::mysql())),
    sqlite_query: Subject::query(Landing::sqlite()),
}

/// A replay waits for nothing, and the ledger neither judges nor enters it.
#[tokio::test]
async fn replay() {
    let subject = Subject::replay();
    each_attempt_lists_the_same(&subject).await;
    a_channel_gives_every_record_in_order(&subject).await;
    a_reader_may_be_dropped_half_way(&subject).await;
}
