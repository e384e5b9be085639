//! MySQL's bulk path: `LOAD DATA LOCAL`, with `INSERT` behind it.
//!
//! `LOAD DATA LOCAL` skips or alters bad rows and only warns, so any warning undoes it. Its rows then go through
//! `INSERT`, which in strict mode fails as a whole. So do upserts, and all rows where `local_infile` is off.

use std::io;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::StreamExt;
use longshore_db::mysql::{MysqlSession, fault};
use longshore_db::{Fault, FaultKind, Session};
use longshore_model::ErrorCode;
use mysql_async::prelude::Queryable;
use tokio::sync::mpsc;

use super::duplicates::{self, KEYS_PER_QUERY};
use super::kept;
use super::wire::{fields, write_literal};
use crate::table::bulk::{Bulk, Segment, Verdict};
use crate::table::plan::{Collision, FILL_REQUIRED, Plan};

/// MySQL takes time and memory for them by the square of their number.
const SUBQUERIES_PER_STATEMENT: usize = 20;

pub struct Inserter<'a> {
    session: &'a mut MysqlSession,
    plan: &'a Plan,
    head: String,
    tail: String,
}

impl<'a> Inserter<'a> {
    pub fn new(session: &'a mut MysqlSession, plan: &'a Plan) -> Self {
        let verb = if plan.collision == Collision::ReplaceAny { "REPLACE" } else { "INSERT" };
        Self {
            session,
            plan,
            head: format!("{verb} INTO {} VALUES ", plan.insert_target()),
            tail: on_duplicate_key(plan),
        }
    }

    /// Whether every row went in, with no warning.
    async fn load_data(&mut self, segment: &mut Segment<'_>) -> Result<bool, Fault> {
        let statement = format!(
            "LOAD DATA LOCAL INFILE 'longshore' INTO TABLE {} CHARACTER SET utf8mb4 ({})",
            self.plan.quoted_table(),
            self.plan.quoted_columns()
        );
        let MysqlSession { connection, watchdog, is_busy, .. } = &mut *self.session;
        let (sender, mut pieces) = mpsc::channel::<io::Result<Bytes>>(2);
        connection
            .set_infile_handler(async { Ok(futures_util::stream::poll_fn(move |cx| pieces.poll_recv(cx)).boxed()) });
        *is_busy = true;
        let outcome = {
            let feed = async {
                let sender = sender;
                while let Some(piece) = segment.next().await
                    && sender.send(Ok(Bytes::copy_from_slice(piece))).await.is_ok()
                {}
            };
            let mut load = std::pin::pin!(watchdog.watch(connection.query_drop(statement)));
            tokio::select! {
                outcome = &mut load => outcome?,
                () = feed => load.await?,
            }
        };
        *is_busy = false;
        match outcome {
            Ok(()) => Ok(connection.get_warnings() == 0 && connection.affected_rows() == segment.rows() as u64),
            // The server, or a proxy before it, does not take local files after all.
            Err(mysql_async::Error::Server(error)) if matches!(error.code, 1148 | 1235 | 3948 | 4166) => {
                self.session.takes_local_files = false;
                Ok(false)
            }
            Err(error) => Some(fault(error)).filter(|fault| !fault.blames_rows()).map_or(Ok(false), Err),
        }
    }

    /// `kept` has each row's kept values, if they were found, and is empty if the plan has none.
    fn statement(&self, rows: &[&[u8]], kept: &[Option<String>]) -> Vec<u8> {
        let mut sql = self.head.clone().into_bytes();
        for (index, row) in rows.iter().enumerate() {
            sql.push(b'(');
            for (slot, field) in fields(row).enumerate() {
                write_literal(&self.plan.slots[slot].column, field, &mut sql);
                sql.push(b',');
            }
            match kept.get(index) {
                Some(Some(values)) => sql.extend_from_slice(values.as_bytes()),
                Some(None) => kept::write_subqueries(self.plan, row, &mut sql),
                None => {}
            }
            sql.pop();
            sql.extend_from_slice(b"),");
        }
        sql.pop();
        sql.extend_from_slice(self.tail.as_bytes());
        sql
    }

    async fn send(&mut self, rows: &[&[u8]], kept: &[Option<String>]) -> Result<(), Fault> {
        const PACKET_OVERHEAD: usize = 16;
        let sql = self.statement(rows, kept);
        if sql.len() + PACKET_OVERHEAD > self.session.max_bytes {
            return Err(Fault::new(FaultKind::BadRow, "it is larger than the server's `max_allowed_packet`"));
        }
        // A trigger that this account can't see might have filled the column, and none has.
        let lacks_column = |fault: &Fault| !self.plan.table.has_triggers && fault.message.ends_with("a default value");
        self.session.execute_bytes(&sql).await.map_err(|fault| match fault.kind {
            FaultKind::Repeat => Fault::new(FaultKind::Duplicate, "a row with other `keys` has the same unique value"),
            FaultKind::BadRow if lacks_column(&fault) => {
                Fault::new(ErrorCode::InvalidConfig, format_args!("{}; {FILL_REQUIRED}", fault.message))
            }
            _ => fault,
        })
    }

    /// Takes many statements, so the caller undoes them at a failure.
    async fn send_with_kept(&mut self, rows: &[&[u8]]) -> Result<(), Fault> {
        let max_unfound = (SUBQUERIES_PER_STATEMENT / self.plan.kept().count()).max(1);
        let mut sent = 0;
        for mut rows in rows.chunks(KEYS_PER_QUERY) {
            let kept = kept::fetch(self.session, self.plan, rows).await?;
            let mut kept = kept.as_slice();
            while !rows.is_empty() {
                let unfound = || (0..kept.len()).filter(|&at| kept[at].is_none());
                let end = unfound().nth(max_unfound).unwrap_or(rows.len());
                // The server does not say which row lacked a value. A new one is likely to.
                let suspect = unfound().next();
                let outcome = self.send(&rows[..end], &kept[..end]).await;
                outcome.map_err(|fault| Fault { row: fault.row.or(suspect).map(|row| sent + row), ..fault })?;
                rows = &rows[end..];
                kept = &kept[end..];
                sent += end;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Bulk for Inserter<'_> {
    fn can_stream(&self) -> bool {
        let needs_insert =
            self.plan.is_upsert() || self.plan.table.needs_insert || self.plan.left_out().next().is_some();
        self.session.takes_local_files && !needs_insert
    }

    async fn stream(&mut self, segment: &mut Segment<'_>) -> Result<(), Fault> {
        self.session.execute("SAVEPOINT longshore_rows").await?;
        if self.load_data(segment).await? {
            return Ok(());
        }
        self.session.execute("ROLLBACK TO longshore_rows").await?;
        Err(Fault::new(FaultKind::BadRow, "LOAD DATA did not take every row as it is"))
    }

    async fn insert(&mut self, rows: &[&[u8]]) -> Result<(), Fault> {
        if self.plan.kept().next().is_none() {
            return self.send(rows, &[]).await;
        }
        self.session.execute("SAVEPOINT longshore_rows").await?;
        let outcome = self.send_with_kept(rows).await;
        if outcome.as_ref().is_err_and(Fault::blames_rows) {
            self.session.execute("ROLLBACK TO longshore_rows").await?;
        }
        outcome
    }

    async fn check_duplicates(&mut self, rows: &[&[u8]]) -> Result<Vec<Verdict>, Fault> {
        duplicates::check(self.session, self.plan, rows).await
    }
}

/// The clause acts on a collision in any unique index. Where only that of `keys` is meant, it would overwrite some
/// other row, so a subquery with one row too many makes the statement fail.
fn on_duplicate_key(plan: &Plan) -> String {
    let assign = |column: String| format!("{column} = VALUES({column})");
    let changes: Vec<String> = match plan.collision {
        Collision::Refuse | Collision::ReplaceAny => return String::new(),
        Collision::KeepAny => vec![format!("{0} = {0}", plan.quoted_column(0))],
        Collision::UpdateAny => (0..plan.slots.len()).map(|slot| plan.quoted_column(slot)).map(assign).collect(),
        Collision::Update => {
            let same: Vec<String> = plan.keys.iter().map(|&slot| plan.quoted_column(slot)).map(assign).collect();
            let same = same.join(" AND ");
            let key = plan.quoted_column(plan.keys[0]);
            let guard = format!("{key} = IF({same}, {key}, (SELECT NULL UNION ALL SELECT NULL))");
            [guard].into_iter().chain(plan.updated_columns().map(assign)).collect()
        }
    };
    format!(" ON DUPLICATE KEY UPDATE {}", changes.join(", "))
}
