//! A table whose columns are known, and the steps of one transaction on it.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_db::{Fault, FaultKind, Session, TableName};
use longshore_engine::{Begun, Capabilities, Destination, Replaced, crash_point};
use longshore_model::{CommitScope, ErrorCode, Result, TableWriteMode};
use longshore_records::Encoder;

use super::batch_queue::{self, BatchReceiver};
use super::ledger::LedgerTable;
use super::load::TableLoad;
use super::plan::Plan;
use super::receipts::{Claim, Intent, Receipt};
use super::{TableTarget, backend, hooks, overwrite, replace, stale};

/// The memory for batches, shared among a run's loads within the bounds below. More of it means longer statements,
/// and the server idles between statements.
const HELD_BY_ALL: usize = 16 << 20;
const MIN_HELD: usize = 4 << 20;
const MAX_HELD: usize = 16 << 20;

#[derive(Clone)]
pub struct TableDestination {
    target: Arc<TableTarget>,
    plan: Arc<Plan>,
    /// The statement that makes the table, if it was missing when the run began.
    create: Option<Arc<str>>,
    receipts: Option<TableName>,
}

impl TableDestination {
    pub fn new(target: TableTarget, plan: Plan, create: Option<String>, receipts: Option<TableName>) -> Self {
        Self { target: Arc::new(target), plan: Arc::new(plan), create: create.map(Arc::from), receipts }
    }

    pub fn ledger(&self) -> Option<LedgerTable> {
        self.target.ledger.get().cloned()
    }

    /// All that a transaction does between its receipt and its commit.
    pub async fn write(&self, session: &mut dyn Session, queue: &mut BatchReceiver) -> Result<()> {
        let writer = &*self.target.writer;
        let plan = &*self.plan;
        let failed = |fault: Fault| fault.during(format_args!("writing to the table {}", plan.name));
        if plan.table.columns.is_empty() {
            return Ok(());
        }
        if let Some(create) = &self.create
            && !create_if_missing(session, create).await.map_err(failed)?
        {
            self.check_columns(session, ErrorCode::Target, "another run has just made it differently").await?;
        }
        if !writer.pre_sql.is_empty() {
            hooks::run_inside(session, "preSql", &writer.pre_sql).await?;
            self.check_columns(session, ErrorCode::InvalidConfig, "change them in `setupSql`, not `preSql`").await?;
        }
        if writer.write_mode == TableWriteMode::Overwrite {
            overwrite::clear(session, plan).await.map_err(failed)?;
        }
        crash_point("table-cleared");
        backend::write_rows(session, plan, queue).await.map_err(failed)?;
        crash_point("table-poured");
        hooks::run_inside(session, "postSql", &writer.post_sql).await
    }

    /// Rows are encoded for the columns that were there at the start. Others could take those bytes for other values.
    async fn check_columns(&self, session: &mut dyn Session, code: ErrorCode, advice: &str) -> Result<()> {
        let columns = self.target.describe(session).await?.unwrap_or_default().columns;
        let is_there =
            |name: &str, sql_type: &str| columns.iter().any(|now| now.name == name && now.sql_type == sql_type);
        if self.plan.slots.iter().all(|slot| is_there(&slot.column.name, &slot.column.sql_type)) {
            return Ok(());
        }
        Err(code.because(format!("the columns of the table {} changed during the run; {advice}", self.plan.name)))
    }
}

/// False if the table is there. A transaction that is still making it is waited for.
async fn create_if_missing(session: &mut dyn Session, create: &str) -> Result<bool, Fault> {
    session.execute("SAVEPOINT longshore_create").await?;
    let is_new = match session.execute(create).await {
        Err(fault) if fault.kind == FaultKind::Duplicate => false,
        outcome => outcome.map(|()| true)?,
    };
    let undo = if is_new { "" } else { "ROLLBACK TO longshore_create; " };
    session.execute(&format!("{undo}RELEASE longshore_create")).await?;
    Ok(is_new)
}

#[async_trait]
impl Destination for TableDestination {
    fn capabilities(&self) -> Capabilities {
        let max_loads = match self.target.writer.commit {
            CommitScope::File if !self.plan.rows_can_collide() => self.plan.dialect.max_loads,
            _ => 1,
        };
        let loads = max_loads.min(self.target.job.limits.channels as usize).max(1);
        let held_bytes = (HELD_BY_ALL / loads).clamp(MIN_HELD, MAX_HELD);
        Capabilities { max_loads, in_file_order: self.plan.is_upsert(), held_bytes }
    }

    fn encoder(&self) -> Box<dyn Encoder> {
        backend::encoder(&*self.target.database, self.plan.clone())
    }

    async fn begin(&self, unit: &str) -> Result<Begun> {
        self.begin_replacing(unit, &[]).await
    }

    async fn begin_replacing(&self, unit: &str, replaced: &[Replaced]) -> Result<Begun> {
        let name = &self.plan.name;
        let mut lease = self.target.sessions.lease().await?;
        lease.session().begin().await.map_err(|fault| fault.during(format_args!("writing to the table {name}")))?;
        stale::tag_session(&self.target, lease.session()).await?;
        let receipt = self.receipts.as_ref().map(|receipts| Receipt::new(&self.target, receipts, unit));
        if let Some(receipt) = &receipt
            && let Claim::AlreadyLanded(counts) = receipt.claim(lease.session()).await?
        {
            lease.release();
            return Ok(Begun::AlreadyLanded(counts));
        }
        crash_point("table-receipt-begun");
        if !replaced.is_empty() && self.create.is_none() {
            replace::delete_rows(lease.session(), &self.target.job, &self.plan, replaced).await?;
        }
        let queue = batch_queue::channel(self.capabilities().held_bytes, self.target.job.limits.max_dirty());
        let intent = Intent { receipts: self.receipts.clone() };
        Ok(Begun::Load(Box::new(TableLoad::start(self.clone(), name.clone(), lease, queue, receipt, intent))))
    }
}
