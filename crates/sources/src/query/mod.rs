//! A database's rows, as a source.
//!
//! ```text
//! statement → cursor (the database's bulk path, as COPY text) → reader (the format's cutter) → blocks
//! ```
//!
//! The engine knows only files, so one job's rows for one data date are listed as one. Rows may change from minute to
//! minute, so its digest is that of the statement: the ledger then refuses a date's second load, whatever it would bring.

mod copy_text;
mod cursor;
mod feed;
mod mysql;
mod postgres;
mod reader;
mod sink;
mod sqlite;
mod statement;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use aws_lc_rs::digest::{Digest, SHA256, digest};
use chrono::NaiveDate;
use longshore_db::Database;
use longshore_engine::{Attempt, Feed, FeedRequest, Listing, Source};
use longshore_model::{
    DataSource, ErrorCode, Outcome, Reader, Result, SourceFile, SourceType, WaitFor, Writer, WriterFormat,
};

use self::cursor::{Cursor, Wanted};
use self::feed::QueryFeed;
use self::statement::Statement;

#[derive(Clone)]
pub(crate) struct QuerySource {
    database: Arc<dyn Database>,
    source: Arc<DataSource>,
    /// With its dates filled in.
    reader: Arc<Reader>,
    run: Arc<Run>,
}

/// What the run adds to its reader.
struct Run {
    id: String,
    /// The path under which the rows are listed. Ledgers hold it, so its form must not change.
    path: String,
    data_date: NaiveDate,
    wanted: Wanted,
    /// Where all the rows wait before the target is touched, if they must.
    spool_dir: Option<PathBuf>,
}

impl QuerySource {
    /// For a reader that belongs to no run.
    pub fn new(database: Arc<dyn Database>, source: &DataSource, reader: &Reader) -> Self {
        let run = Run {
            id: "preview".to_owned(),
            path: "/query".to_owned(),
            data_date: reader.data_date.unwrap_or_default(),
            wanted: Wanted::Text,
            spool_dir: None,
        };
        Self { database, source: source.clone().into(), reader: reader.clone().into(), run: run.into() }
    }

    pub fn for_attempt(self, attempt: &Attempt, spool_dir: PathBuf) -> Self {
        let data_date = attempt.dates.data_date;
        // Ledgers hold this path, so its form must not change.
        let mut path = format!("/query/{}/{data_date}", attempt.ledger_name);
        if attempt.job.reader.paths_have_times() {
            let texts: Vec<&str> = self.reader.query_texts().map(String::as_str).collect();
            path += &format!("-{}", &hex::encode(digest(&SHA256, texts.join("\0").as_bytes()))[..12]);
        }
        let run = Run {
            id: attempt.run_id.clone(),
            path,
            data_date,
            wanted: if has_types(&attempt.job.writer) { Wanted::Values } else { Wanted::Text },
            spool_dir: may_block_target(attempt).then_some(spool_dir),
        };
        Self { run: run.into(), ..self }
    }

    /// Has the database check the reader's statements, and runs none of them.
    pub async fn check_statements(&self) -> Result<()> {
        if let Some(wait_for) = &self.reader.wait_for {
            Cursor::open(&self.database, self.statement_of(wait_for)?, Wanted::Columns).await?;
        }
        Cursor::open(&self.database, self.statement()?, Wanted::Columns).await.map(drop)
    }

    fn statement(&self) -> Result<Statement> {
        Statement::of_reader(&self.reader, self.database.dialect())
    }

    fn statement_of(&self, wait_for: &WaitFor) -> Result<Statement> {
        Statement::new("reader.waitFor.query", &wait_for.query, &self.reader.data_source, self.database.dialect())
    }

    async fn has_row(&self, wait_for: &WaitFor) -> Result<bool> {
        let (_, mut cursor) = Cursor::open(&self.database, self.statement_of(wait_for)?, Wanted::Text).await?;
        Ok(cursor.next().await?.is_some())
    }

    /// Equal for two runs that ask one database for the same rows. Ledgers hold it, so what goes into it must not change.
    fn identity(&self) -> Digest {
        let Reader { query, table, condition, .. } = &*self.reader;
        let account = format!("{}@{}:{}", self.source.username(), self.place(), self.source.port());
        let texts = [query, table, condition].map(|text| text.as_deref().unwrap_or_default());
        digest(&SHA256, format!("{account}\0{}\0{}", self.run.data_date, texts.join("\0")).as_bytes())
    }

    fn place(&self) -> String {
        match &self.source.path {
            Some(path) => std::path::absolute(path).unwrap_or_else(|_| path.into()).display().to_string(),
            None => {
                let database = self.source.database.as_deref().unwrap_or_default();
                format!("{}/{database}", self.source.server_name())
            }
        }
    }
}

/// Whether the load could wait for the query's locks, while the query waits for the load to take its rows. A reader of a
/// SQLite file stops its writers. On a server it stops `TRUNCATE` and `ALTER`, which the job's own SQL may hold.
fn may_block_target(attempt: &Attempt) -> bool {
    let Attempt { source, target, job, .. } = attempt;
    let Writer::Table(writer) = &job.writer else { return false };
    let has_own_sql = !writer.setup_sql.is_empty() || !writer.pre_sql.is_empty();
    // One server may go by two names, and a MySQL query may name any of its server's databases.
    let may_be_same = source.database == target.database || source.server_name() == target.server_name();
    source.kind == target.kind && (source.kind == SourceType::Sqlite || (has_own_sql && may_be_same))
}

fn has_types(writer: &Writer) -> bool {
    match writer {
        Writer::Table(_) => true,
        Writer::File(file) => file.format() == WriterFormat::Parquet,
    }
}

#[async_trait]
impl Source for QuerySource {
    async fn root(&self) -> Result<String> {
        Ok(format!("{}:{}", self.source.kind, self.place()))
    }

    fn check(&self) -> Result<()> {
        self.statement().map(drop)
    }

    /// A database that can't be reached is as one whose rows aren't ready.
    async fn wait(&self) -> Result<Option<Outcome>> {
        let Some(wait_for) = &self.reader.wait_for else { return Ok(None) };
        let timeout = wait_for.timeout;
        let too_slow = |_| ErrorCode::Timeout.because(format!("it took over `reader.waitFor.timeout`, {timeout}"));
        match tokio::time::timeout(timeout.0, self.has_row(wait_for)).await.map_err(too_slow).flatten() {
            Ok(true) => Ok(None),
            Ok(false) => Ok(Some(Outcome::NoMarker(None))),
            Err(error) if error.code.is_retryable() => Ok(Some(Outcome::NoMarker(Some(error)))),
            Err(error) => Err(error),
        }
    }

    async fn list(&self) -> Result<Listing> {
        let file = SourceFile { path: self.run.path.clone(), size: 0, modified: None, base: "/".to_owned() };
        Ok(Listing { files: vec![file], ..Listing::default() })
    }

    async fn feed(&self, request: FeedRequest<'_>) -> Result<Box<dyn Feed>> {
        Ok(Box::new(QueryFeed::new(self.clone(), request)))
    }
}
