//! What every [`Source`] must do. A new kind of source adds its line to [`suites`].

use std::sync::Arc;

use longshore_engine::{
    BlockReader, Channel, Connector, FeedRequest, FileQueue, LargeRecordRoom, Meters, Purpose, Source,
};
use longshore_model::{ColumnType, CommitScope, ErrorCode, Limits, Outcome};
use longshore_records::{Encoder, Refusal, Value};
use longshore_remote::HostKeysInMemory;
use longshore_runner::{Connectors, EngineSettings};
use longshore_testkit::{Database, FileServer, Landing, numbered_records};
use serde_json::json;

use super::exporting::{export, fill};
use super::rig::{Rig, ids};

/// Enough for several blocks.
const RECORDS: u64 = 30_000;
const MAX_BLOCK_RECORDS: usize = 7_000;

/// A source of the numbered records, which is not ready until it is told so.
struct Subject {
    rig: Rig,
    database: Option<Landing>,
}

impl Subject {
    fn files(server: FileServer) -> Self {
        let reader = json!({"successMarker": {"path": "/done"}});
        let rig = Rig::between(server, Landing::sqlite(), json!({"reader": reader}));
        rig.deliver("in/a.csv", 0..RECORDS / 2);
        rig.deliver("in/b.csv", RECORDS / 2..RECORDS);
        Self { rig, database: None }
    }

    fn query(database: Landing) -> Self {
        fill(&database, RECORDS);
        database.execute("create table done (dt date)");
        let wait_for = json!({"query": "select 1 from done where dt = '{TX_DATE}'"});
        let reader = json!({"query": "select id, name from t order by id", "waitFor": wait_for});
        Self { rig: export(&database, reader, Landing::sqlite(), json!({})), database: Some(database) }
    }

    fn make_ready(&self) {
        match &self.database {
            Some(database) => database.execute("insert into done values ('2026-01-02')"),
            None => self.rig.inbox.put("done", ""),
        }
    }

    fn open(&self) -> Arc<dyn Source> {
        let attempt = self.rig.describe_attempt();
        let connectors = Connectors::new(EngineSettings::default(), Arc::new(HostKeysInMemory::default()));
        connectors.source(&attempt, &attempt.job.with_dates(attempt.dates)).unwrap()
    }

    async fn open_channel(&self, source: &dyn Source) -> Box<dyn Channel> {
        let files = source.list().await.unwrap().files;
        let mut meters = Meters::new(&Limits::default(), self.rig.progress.clone());
        meters.block_size.records = MAX_BLOCK_RECORDS;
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
}

struct Lines;

impl Encoder for Lines {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let [Value::Long(id), Value::Text(name)] = row else { panic!("{row:?} is not of the columns' types") };
        out.extend_from_slice(format!("{id},{name}\n").as_bytes());
        Ok(())
    }
}

async fn read_all(mut reader: Box<dyn BlockReader>) -> String {
    let mut text = Vec::new();
    let mut line = 0;
    while let Some(read) = reader.next(&LargeRecordRoom::default()).await.unwrap() {
        let records = read.block.records();
        assert!((1..=MAX_BLOCK_RECORDS).contains(&records));
        let batch = read.block.convert(&mut Lines);
        assert_eq!((&*batch.file, batch.len(), batch.line(0)), (reader.file().path.as_str(), records, line + 1));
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
    let mut channel = subject.open_channel(&*source).await;
    let schema = channel.learn_columns(None).await.unwrap().unwrap().schema;
    let columns: Vec<_> = schema.fields.iter().map(|field| (field.name.as_str(), field.kind)).collect();
    assert_eq!(columns, [("id", ColumnType::Long), ("name", ColumnType::String)]);
    assert!(schema.named);
    let mut texts = Vec::new();
    while let Some(reader) = channel.next_file() {
        texts.push(read_all(reader).await);
    }
    assert!(texts.concat() == numbered_records(0..RECORDS));
    let counts = subject.rig.progress.counts();
    assert_eq!((counts.bytes_read, counts.bytes_buffered), (texts.concat().len() as u64, 0));

    let first = channel.source().list().await.unwrap().files.remove(0);
    assert!(read_all(channel.reopen(&first)).await == texts[0]);
}

async fn a_reader_may_be_dropped_half_way(subject: &Subject) {
    let source = subject.open();
    let mut channel = subject.open_channel(&*source).await;
    channel.learn_columns(None).await.unwrap();
    let mut reader = channel.next_file().unwrap();
    assert!(reader.next(&LargeRecordRoom::default()).await.unwrap().is_some());
    let file = reader.file().clone();
    drop(reader);
    assert!(read_all(channel.reopen(&file)).await.starts_with(&numbered_records(0..RECORDS / 2)));
}

async fn the_ledger_knows_it_again(subject: &mut Subject) {
    let rig = &mut subject.rig;
    rig.next_run().succeeds().await;
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &[]).await;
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
    postgres_query: Subject::query(Landing::Database(Database::postgres())),
    mariadb_query: Subject::query(Landing::Database(Database::mariadb())),
    mysql_query: Subject::query(Landing::Database(Database::mysql())),
    sqlite_query: Subject::query(Landing::sqlite()),
}
