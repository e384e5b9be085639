//! Loading a table. Mapping, hooks, receipts and the search for refused rows are written here, once. The folders hold
//! each database's bulk path, which `backend` chooses among.

mod backend;
mod batch_queue;
mod bulk;
mod columns;
mod create;
pub mod describe;
mod destination;
mod encoder;
mod hooks;
mod ledger;
mod load;
mod mysql;
mod overwrite;
mod own_rows;
mod plan;
mod postgres;
mod receipts;
mod replace;
mod sqlite;
mod stale;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use longshore_db::{Database, Fault, FaultKind, Row, Session, Sessions, Syntax, Table, TableName};
use longshore_engine::{Destination, Resolution, Target, TargetLedger, crash_point};
use longshore_model::{Commit, CommitPhase, ErrorCode, Job, Result, RunFile, TableColumn, TableInfo, TableWriter};
use longshore_records::{Schema, TableColumns};
use tokio::sync::Mutex;

use self::destination::TableDestination;
use self::ledger::{LedgerTable, TableLedger};
use self::plan::Plan;
use self::receipts::{Claim, Intent, Receipt};

/// How long resolving a commit waits for a transaction that is still open before it reports that it can't tell yet.
const RESOLVE_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct TableTarget {
    database: Arc<dyn Database>,
    sessions: Arc<Sessions>,
    job: Arc<Job>,
    writer: Arc<TableWriter>,
    name: TableName,
    run_id: String,
    ledger: Arc<OnceLock<LedgerTable>>,
    /// The description that was given to the reader, cached for `prepare`.
    described: Arc<Mutex<Option<Table>>>,
}

impl TableTarget {
    pub fn new(database: Arc<dyn Database>, job: &Job, writer: &TableWriter, run_id: &str) -> Result<Self> {
        hooks::check(writer, database.dialect().syntax)?;
        let name = TableName::parse(&writer.table);
        if writer.create_table {
            create::check_length(&name.name, database.dialect().max_name_length, "shorten `writer.table`")?;
        }
        Ok(Self {
            sessions: Sessions::new(database.clone()),
            database,
            job: Arc::new(job.clone()),
            writer: Arc::new(writer.clone()),
            name,
            run_id: run_id.to_owned(),
            ledger: Arc::default(),
            described: Arc::default(),
        })
    }

    async fn describe(&self, session: &mut dyn Session) -> Result<Option<Table>> {
        session
            .describe(&self.name)
            .await
            .map_err(|fault| fault.during(format_args!("reading the table {}", self.name)))
    }

    /// The schema that the table's name leads to, or would if the table were made.
    async fn schema(&self, session: &mut dyn Session) -> Result<Option<String>> {
        if self.name.schema.is_some() {
            return Ok(self.name.schema.clone());
        }
        let dialect = self.database.dialect();
        let mut found = session.query(&format!("SELECT {}", (dialect.schema_of)(&dialect.table(&self.name)))).await;
        // Only PostgreSQL has a search path, and so needs the table to answer.
        if found.as_ref().is_err_and(|fault| fault.kind == FaultKind::Missing) {
            found = session.query("SELECT current_schema()::text").await;
        }
        let rows = found.map_err(|fault| fault.during(format_args!("finding the table {}", self.name)))?;
        Ok(rows.first().and_then(|row| row.get(0)).map(str::to_owned))
    }

    /// False where this account may not see all the rows.
    async fn has_no_rows(&self, session: &mut dyn Session) -> Result<bool> {
        let dialect = self.database.dialect();
        let table = dialect.table(&self.name);
        let mut query = format!("SELECT EXISTS (SELECT 1 FROM {table})");
        if dialect.syntax == Syntax::Postgres {
            query += &format!(" OR row_security_active({}::regclass)", (dialect.literal)(&table));
        }
        match session.query(&query).await {
            Ok(rows) => Ok(rows.first().is_some_and(|row| !row.flag(0))),
            Err(fault) if fault.kind == FaultKind::Missing => Ok(true),
            Err(fault) if fault.kind == ErrorCode::Permission.into() => Ok(false),
            Err(fault) => Err(fault.during(format_args!("reading the table {}", self.name))),
        }
    }

    /// Runs `create` to describe the table that it makes. Where DDL can be rolled back it is, and the load makes the table again in its own
    /// transaction, so that a failed run leaves none.
    async fn trial_create(&self, session: &mut dyn Session, create: &str) -> Result<Option<Table>> {
        let failed = |fault: Fault| create::failure(fault, &self.name);
        session.begin().await.map_err(failed)?;
        let made = match session.execute(create).await {
            Ok(()) => self.describe(session).await?,
            Err(fault) if fault.kind == FaultKind::Duplicate => None,
            Err(fault) => return Err(failed(fault)),
        };
        session.execute("ROLLBACK").await.map_err(failed)?;
        if made.is_some() { Ok(made) } else { self.describe(session).await }
    }
}

#[async_trait]
impl Target for TableTarget {
    async fn columns(&self) -> Result<Option<TableColumns>> {
        self.columns_for_reader().await
    }

    fn setup_may_erase(&self) -> bool {
        !self.writer.setup_sql.iter().all(|sql| hooks::only_creates(sql, self.database.dialect().syntax))
    }

    async fn open_ledger(&self) -> Result<TargetLedger> {
        let mut lease = self.sessions.lease().await?;
        let schema = self.schema(lease.session()).await?;
        let table = match self.writer.receipts {
            true => LedgerTable::open(lease.session(), self.database.dialect(), &self.name).await?,
            false => None,
        };
        crash_point("table-ledger-found");
        lease.release();
        let ledger = table.map(|table| {
            let table = self.ledger.get_or_init(|| table).clone();
            Arc::new(TableLedger { target: self.clone(), table }) as _
        });
        Ok(TargetLedger { schema, ledger })
    }

    async fn is_empty(&self) -> Result<bool> {
        let mut lease = self.sessions.lease().await?;
        let is_empty = self.has_no_rows(lease.session()).await?;
        lease.release();
        Ok(is_empty)
    }

    async fn prepare(&self, schema: &Schema) -> Result<Arc<dyn Destination>> {
        let dialect = self.database.dialect();
        let mut lease = self.sessions.lease().await?;
        let session = lease.session();
        hooks::run(session, "setupSql", &self.writer.setup_sql).await?;
        let mut table = self.described.lock().await.take();
        if table.is_none() || !self.writer.setup_sql.is_empty() {
            table = self.describe(session).await?;
        }
        let mut create = None;
        if table.is_none() && self.writer.create_table && schema.fields.is_empty() {
            // Empty files give no columns to make the table from, and there are no rows to erase.
            table = Some(Table::default());
        } else if table.is_none() && self.writer.create_table {
            let statement = create::statement(&*self.database, &self.name, schema, &self.job, &self.writer)?;
            table = self.trial_create(session, &statement).await?;
            create = dialect.transactional_ddl.then_some(statement);
        }
        crash_point("table-set-up");
        let table = table.ok_or_else(|| {
            let message = format!(
                "there is no table {}; check `writer.table` and its letter case, or set `writer.createTable`",
                self.name
            );
            ErrorCode::InvalidConfig.because(message)
        })?;
        let plan = Plan::new(dialect, self.name.clone(), table, schema, &self.job, &self.writer)?;
        overwrite::check(session, &plan, &self.writer).await?;
        let receipts = if self.writer.receipts {
            Some(receipts::find_or_create(session, dialect, &self.name).await?)
        } else {
            None
        };
        crash_point("table-receipts-found");
        lease.release();
        if plan.table.uses_zone {
            self.sessions.learn_zone().await?;
        }
        Ok(Arc::new(TableDestination::new(self.clone(), plan, create, receipts)))
    }

    async fn end_stale_sessions(&self) -> Result<Vec<u64>> {
        stale::end_sessions(self).await
    }

    async fn resolve(&self, commit: &Commit) -> Result<Resolution> {
        if commit.phase == CommitPhase::Writing {
            return Ok(Resolution::NotLanded);
        }
        let Some(receipts) = Intent::receipts_of(&commit.intent) else {
            let message = format!(
                "the commit to the table {} was not confirmed, and with `writer.receipts` false nothing records \
                 whether it happened",
                self.name
            );
            return Err(ErrorCode::CommitUnknown.because(message));
        };
        let mut lease = self.sessions.lease().await?;
        let receipt = Receipt::new(self, &receipts, &commit.unit);
        let claim = tokio::time::timeout(RESOLVE_WAIT, receipt.try_claim(lease.session())).await.map_err(|_| {
            ErrorCode::Timeout.because(format!("the transaction that loads the table {} is still open", self.name))
        })??;
        lease.release();
        Ok(if claim == Claim::Made { Resolution::NotLanded } else { Resolution::Landed })
    }

    async fn finish(&self, _: &Commit) -> Result<Vec<RunFile>> {
        Ok(Vec::new())
    }
}

pub async fn test(database: Arc<dyn Database>) -> Result<()> {
    Sessions::new(database).lease().await?.close().await;
    Ok(())
}

pub async fn list(database: Arc<dyn Database>) -> Result<Vec<TableInfo>> {
    let query = database.dialect().all_columns;
    let mut lease = Sessions::new(database).lease().await?;
    let rows = lease.session().query(query).await.map_err(|fault| fault.during("listing the tables"))?;
    lease.close().await;
    let tables = rows.chunk_by(|a, b| a.text(0) == b.text(0)).map(|rows| {
        let column = |row: &Row| TableColumn {
            name: row.text(1).to_owned(),
            sql_type: row.text(2).to_owned(),
            nullable: row.flag(3),
        };
        TableInfo { name: rows[0].text(0).to_owned(), columns: rows.iter().map(column).collect() }
    });
    Ok(tables.collect())
}
