//! `onRevised: replace`: deleting a file's earlier rows in the transaction that loads its new ones.

use longshore_db::{Fault, Session, Syntax};
use longshore_engine::{Replaced, crash_point};
use longshore_model::{ErrorCode, Job, Result};

use super::overwrite::refuse_cascades;
use super::plan::Plan;

pub async fn delete_rows(session: &mut dyn Session, job: &Job, plan: &Plan, replaced: &[Replaced]) -> Result<()> {
    let failed = |fault: Fault| fault.during(format_args!("replacing a file's rows in the table {}", plan.name));
    let names_file = |position: usize| job.reader.column.get(position).is_some_and(|it| it.names_file());
    let slot = plan.slots.iter().find(|slot| names_file(slot.position)).ok_or_else(|| {
        ErrorCode::InvalidConfig.because("`onRevised: replace` needs the `meta: file` column, which `mapping` drops")
    })?;
    let advice = "set `writer.writeMode` to `upsert` and `reader.onRevised` to `load`";
    refuse_cascades(session, plan, "`onRevised: replace`", advice).await?;
    let column = plan.dialect.identifier(&slot.column.name);
    for Replaced { file, records } in replaced {
        let name = (plan.dialect.literal)(file);
        // The column's own collation may take two files' names for one.
        let exactly = match plan.dialect.syntax {
            Syntax::Postgres => format!("{column}::text COLLATE \"C\" = {name}"),
            Syntax::Mysql => format!("HEX(CONVERT({column} USING utf8mb4)) = HEX({name})"),
            Syntax::Sqlite => format!("{column} COLLATE BINARY = {name}"),
        };
        let rows = format!("FROM {} WHERE {column} = {name} AND {exactly}", plan.quoted_table());
        let count = format!("SELECT count(*) {rows}");
        let found = count_of(session, &count).await.map_err(failed)?;
        if let Some(records) = records.filter(|&records| found > records) {
            let message = format!(
                "{file} has been revised, but `onRevised: replace` would delete {found} rows of the table {} where its \
                 last delivery wrote {records}: other deliveries had the same name",
                plan.name
            );
            let hint = "Delete that delivery's rows yourself, then run with `--reload` and `reader.onRevised: load`.";
            return Err(ErrorCode::FileRevised.because(message).with_hint(hint));
        }
        session.execute(&format!("DELETE {rows}")).await.map_err(failed)?;
        if count_of(session, &count).await.map_err(failed)? > 0 {
            let message = format!("the table {} keeps the earlier rows of {file} from being deleted", plan.name);
            return Err(ErrorCode::Permission.because(message));
        }
    }
    crash_point("rows-replaced");
    Ok(())
}

async fn count_of(session: &mut dyn Session, query: &str) -> Result<u64, Fault> {
    Ok(session.query(query).await?.first().and_then(|row| row.number(0)).unwrap_or_default())
}
