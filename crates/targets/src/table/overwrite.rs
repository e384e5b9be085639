//! Deleting a table's rows: all of them, and none of another table's.

use longshore_db::{Fault, Session, Syntax};
use longshore_model::{ErrorCode, Result, TableWriteMode, TableWriter};

use super::plan::Plan;
use crate::mapping::listed;

/// Refuses a write mode whose deletes would spread to other tables, or would pass over rows in silence.
pub async fn check(session: &mut dyn Session, plan: &Plan, writer: &TableWriter) -> Result<()> {
    let is_overwrite = writer.write_mode == TableWriteMode::Overwrite;
    if !is_overwrite && !writer.replace_rows {
        return Ok(());
    }
    let name = &plan.name;
    if is_overwrite && plan.table.has_protected_rows {
        return Err(ErrorCode::Permission.because(format!(
            "row security does not let this account delete all the rows that it may write to the table {name}, so \
             `overwrite` would double them; give it a policy for `DELETE`, or choose another `writer.writeMode`"
        )));
    }
    let (key, upsert) = match is_overwrite {
        true => ("`overwrite`", "set `writer.writeMode` to `upsert`"),
        false => ("`writer.replaceRows`", "use `upsert` without it"),
    };
    let advice = format!("{upsert} or, if that is meant, `append` after a `DELETE` in `writer.preSql`");
    refuse_cascades(session, plan, key, &advice).await
}

/// Fails if the deletes that the job's `key` asks for would spread to other tables.
pub async fn refuse_cascades(session: &mut dyn Session, plan: &Plan, key: &str, advice: &str) -> Result<()> {
    let name = &plan.name;
    let children = session.query(&(plan.dialect.cascading_children)(name)).await;
    let children = children.map_err(|fault| fault.during(format_args!("reading the foreign keys to {name}")))?;
    let children: Vec<&str> = children.iter().map(|row| row.text(0)).collect();
    if children.is_empty() {
        return Ok(());
    }
    Err(ErrorCode::InvalidConfig.because(format!(
        "{key} deletes rows of the table {name}, and foreign keys would then delete or change rows of {}; {advice}",
        listed(&children)
    )))
}

pub async fn clear(session: &mut dyn Session, plan: &Plan) -> Result<(), Fault> {
    let table = plan.quoted_table();
    let mut delete = (plan.dialect.clear)(&table);
    if may_have_hidden_children(session, plan).await? {
        // The trial fails where a hidden child forbids the delete. The real one then cascades to no child.
        delete = format!(
            "SAVEPOINT trial; {delete}; ROLLBACK TO SAVEPOINT trial;
             SET @longshore_checks = @@foreign_key_checks, foreign_key_checks = 0; {delete};
             SET foreign_key_checks = @longshore_checks"
        );
    }
    session.execute(&delete).await?;
    if plan.table.may_keep_rows && !session.query(&format!("SELECT 1 FROM {table} LIMIT 1")).await?.is_empty() {
        let message = "row security, a trigger or a rule kept rows that `overwrite` had to delete; let this account \
                       delete them, or choose another `writer.writeMode`";
        return Err(Fault::new(ErrorCode::Permission, message));
    }
    Ok(())
}

/// MySQL shows an account no foreign key of a table on which it has no privilege.
async fn may_have_hidden_children(session: &mut dyn Session, plan: &Plan) -> Result<bool, Fault> {
    if plan.dialect.syntax != Syntax::Mysql || plan.table.unique_keys.is_empty() {
        return Ok(false);
    }
    let schema = plan.name.schema.as_deref().map_or("DATABASE()".to_owned(), plan.dialect.literal);
    let wide_grants = format!(
        "SELECT 1 FROM information_schema.schema_privileges WHERE {schema} LIKE BINARY table_schema
         UNION SELECT 1 FROM information_schema.user_privileges WHERE privilege_type IN ('SELECT', 'INSERT')"
    );
    Ok(session.query(&wide_grants).await?.is_empty())
}
