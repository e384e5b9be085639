//! PostgreSQL's bulk path: `COPY`, under a savepoint.
//!
//! Where `COPY` can't do the whole job (an upsert, a view, row security), rows are copied to a temporary table and
//! moved on by one `INSERT`.

use async_trait::async_trait;
use longshore_db::postgres::{NESTED, PostgresSession, copy_fault};
use longshore_db::{Fault, FaultKind, Session};

use super::duplicates::DuplicateCheck;
use super::wire::{self, BINARY_HEADER};
use crate::table::bulk::{Bulk, MESSAGE_BYTES, Segment, Verdict};
use crate::table::plan::{Plan, Slot};

const STAGE: &str = "longshore_stage";
/// Each savepoint is released, because open ones use up the server's shared memory.
const NEXT_SAVEPOINT: &str = "RELEASE longshore_rows; SAVEPOINT longshore_rows";
const UNDO: &str = "ROLLBACK TO longshore_rows";

pub struct Copier<'a> {
    session: &'a mut PostgresSession,
    plan: &'a Plan,
    statement: String,
    is_binary: bool,
    is_staged: bool,
    /// Whether the server reads some values in the job's zone, and the table then needs the server's.
    switches_zone: bool,
    /// Whether an upsert has met one key twice in a statement. From then on it sorts each stage to drop the earlier.
    has_repeats: bool,
    duplicates: DuplicateCheck,
}

enum Rows<'a, 'b> {
    Streamed(&'a mut Segment<'b>),
    Given(&'a [&'a [u8]]),
}

impl<'a> Copier<'a> {
    pub async fn open(session: &'a mut PostgresSession, plan: &'a Plan) -> Result<Self, Fault> {
        let is_binary = wire::is_binary(plan);
        let switches_zone = plan.table.uses_zone && plan.slots.iter().any(|slot| slot.column.base_type == NESTED);
        let is_staged = plan.is_upsert() || plan.table.needs_insert || switches_zone;
        let prelude = if is_staged { create_stage(plan) } else { String::new() };
        session.execute(&format!("{prelude} SAVEPOINT longshore_rows")).await?;
        let table = if is_staged { format!("pg_temp.{STAGE}") } else { plan.quoted_table() };
        let format = if is_binary { "binary" } else { "text" };
        let statement = format!("COPY {table} ({}) FROM STDIN (FORMAT {format})", plan.quoted_columns());
        let duplicates = if is_binary && !is_staged { DuplicateCheck::new(plan) } else { DuplicateCheck::default() };
        Ok(Self { session, plan, statement, is_binary, is_staged, switches_zone, has_repeats: false, duplicates })
    }

    async fn load(&mut self, rows: Rows<'_, '_>) -> Result<(), Fault> {
        if self.switches_zone {
            self.session.execute(&self.session.enter_job_zone()).await?;
        }
        let outcome = match self.copy(rows).await {
            Ok(()) if self.is_staged => self.insert_staged().await,
            Ok(()) => self.session.execute(NEXT_SAVEPOINT).await,
            Err(fault) => Err(Fault { message: fault.message.replace(STAGE, &self.plan.name.name), ..fault }),
        };
        if outcome.as_ref().is_err_and(Fault::blames_rows) {
            self.session.execute(UNDO).await?;
        }
        outcome
    }

    async fn copy(&mut self, rows: Rows<'_, '_>) -> Result<(), Fault> {
        let PostgresSession { connection, watchdog, is_busy, .. } = &mut *self.session;
        let table = if self.is_staged { STAGE } else { &self.plan.name.name };
        let fault = |error| copy_fault(error, table);
        *is_busy = true;
        let mut copy = watchdog.watch(connection.copy_in_raw(&self.statement)).await?.map_err(fault)?;
        let mut message = if self.is_binary { BINARY_HEADER.to_vec() } else { Vec::new() };
        match rows {
            Rows::Streamed(segment) => {
                watchdog.watch(copy.send(message)).await?.map_err(fault)?;
                while let Some(piece) = segment.next().await {
                    watchdog.watch(copy.send(piece)).await?.map_err(fault)?;
                }
            }
            Rows::Given(rows) => {
                for (index, row) in rows.iter().enumerate() {
                    message.extend_from_slice(row);
                    if message.len() >= MESSAGE_BYTES || index + 1 == rows.len() {
                        watchdog.watch(copy.send(message.as_slice())).await?.map_err(fault)?;
                        message.clear();
                    }
                }
            }
        }
        let outcome = watchdog.watch(copy.finish()).await?;
        *is_busy = false;
        outcome.map(drop).map_err(fault)
    }

    /// Moves the staged rows to the table.
    async fn insert_staged(&mut self) -> Result<(), Fault> {
        if self.switches_zone {
            self.session.execute(&self.session.enter_table_zone()).await?;
        }
        self.check_fixed_columns().await?;
        let tail = format!("TRUNCATE pg_temp.{STAGE}; {NEXT_SAVEPOINT}");
        if self.plan.is_upsert() && !self.has_repeats {
            let insert = insert(self.plan, false);
            match self.session.execute(&format!("SAVEPOINT longshore_staged; {insert}; {tail}")).await {
                // Most deliveries repeat no key, and this spares them the sort.
                Err(fault) if fault.kind == FaultKind::Repeat => {}
                outcome => return outcome,
            }
            self.session.execute("ROLLBACK TO longshore_staged").await?;
            self.has_repeats = true;
        }
        self.session.execute(&format!("{}; {tail}", insert(self.plan, self.has_repeats))).await
    }

    /// An upsert can't update a `GENERATED ALWAYS` identity, so a row that would change one is refused.
    async fn check_fixed_columns(&mut self) -> Result<(), Fault> {
        let plan = self.plan;
        let is_fixed =
            |slot: &usize| plan.is_upsert() && plan.slots[*slot].column.is_fixed && !plan.keys.contains(slot);
        for slot in (0..plan.slots.len()).filter(is_fixed) {
            let column = plan.quoted_column(slot);
            let same_key = plan.matching(&plan.keys, |key| format!("staged.{}", plan.quoted_column(key)));
            let changed = format!(
                "SELECT 1 FROM pg_temp.{STAGE} staged JOIN {} present ON {same_key} \
                 WHERE present.{column} IS DISTINCT FROM staged.{column} LIMIT 1",
                plan.quoted_table()
            );
            if !self.session.query(&changed).await?.is_empty() {
                let name = &plan.slots[slot].column.name;
                let message = format!("the row with its `keys` has another `{name}`, which is `GENERATED ALWAYS`");
                return Err(Fault { column: Some(name.clone()), ..Fault::new(FaultKind::BadRow, message) });
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Bulk for Copier<'_> {
    fn can_stream(&self) -> bool {
        true
    }

    async fn stream(&mut self, segment: &mut Segment<'_>) -> Result<(), Fault> {
        self.load(Rows::Streamed(segment)).await
    }

    async fn insert(&mut self, rows: &[&[u8]]) -> Result<(), Fault> {
        self.load(Rows::Given(rows)).await
    }

    async fn check_duplicates(&mut self, rows: &[&[u8]]) -> Result<Vec<Verdict>, Fault> {
        match self.duplicates.check(self.session, rows).await {
            // A key that the server can't even read, such as one with a character that its encoding lacks.
            Err(fault) if fault.blames_rows() => {
                self.session.execute(UNDO).await?;
                Ok(vec![Verdict::Unknown; rows.len()])
            }
            verdicts => verdicts,
        }
    }
}

/// The stage has the table's checks, so that a bad row is dirty even when a later one supersedes it. Where triggers
/// may mend a row first, it has none.
fn create_stage(plan: &Plan) -> String {
    let order = "longshore_order bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000)";
    if plan.is_upsert() && !plan.table.has_triggers {
        let unmapped = plan.table.columns.iter().map(|column| &column.name).filter(|name| plan.slot_of(name).is_none());
        let drops =
            unmapped.chain(&plan.table.generated).map(|name| format!(", DROP {}", plan.dialect.identifier(name)));
        format!(
            "CREATE TEMP TABLE {STAGE} (LIKE {} INCLUDING CONSTRAINTS) ON COMMIT DROP; \
             ALTER TABLE pg_temp.{STAGE} ADD {order}{};",
            plan.quoted_table(),
            drops.collect::<String>()
        )
    } else {
        let column = |(at, slot): (usize, &Slot)| format!("{} {}, ", plan.quoted_column(at), slot.column.sql_type);
        let columns: String = plan.slots.iter().enumerate().map(column).collect();
        format!("CREATE TEMP TABLE {STAGE} ({columns}{order}) ON COMMIT DROP;")
    }
}

fn insert(plan: &Plan, last_of_each_key: bool) -> String {
    let kept = plan.kept_values(|slot| format!("staged.{}", plan.quoted_column(slot)));
    let values = plan.quoted_columns() + &kept.iter().map(|query| format!(", ({query})")).collect::<String>();
    let mut rows = format!("pg_temp.{STAGE} staged");
    if last_of_each_key {
        // A key with a null in it matches no other.
        let keys = plan.quoted_keys();
        rows = format!(
            "(SELECT *, max(longshore_order) OVER (PARTITION BY {keys}) AS longshore_last FROM {rows}) staged \
             WHERE longshore_order = longshore_last OR num_nulls({keys}) > 0 ORDER BY longshore_order"
        );
    }
    let target = plan.insert_target();
    let on_conflict = plan.on_conflict();
    format!("INSERT INTO {target} OVERRIDING SYSTEM VALUE SELECT {values} FROM {rows} {on_conflict}")
}
