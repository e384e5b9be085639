//! `setupSql`, `preSql` and `postSql`: running them, and refusing what would end the load's transaction.
//!
//! Each statement is judged by its first words.

use longshore_db::{Fault, FaultKind, Session, Syntax, statements};
use longshore_model::{ErrorCode, Result, TableWriter};

pub async fn run(session: &mut dyn Session, key: &str, statements: &[String]) -> Result<()> {
    if statements.is_empty() {
        return Ok(());
    }
    session.execute_hooks(statements).await.map_err(|(index, fault)| {
        let kind = if fault.kind == FaultKind::Missing { ErrorCode::Target.into() } else { fault.kind };
        Fault { kind, ..fault }.during(format_args!("statement {} of `writer.{key}`", index + 1))
    })
}

/// Runs statements in the load's transaction. A savepoint shows whether a procedure that they called has ended it.
pub async fn run_inside(session: &mut dyn Session, key: &str, statements: &[String]) -> Result<()> {
    if statements.is_empty() {
        return Ok(());
    }
    let failed = |fault: Fault| fault.during(format_args!("`writer.{key}`"));
    session.execute("SAVEPOINT longshore_hooks").await.map_err(failed)?;
    run(session, key, statements).await?;
    session.execute("RELEASE SAVEPOINT longshore_hooks").await.map_err(|fault| {
        if fault.is_unanswered() {
            return failed(fault);
        }
        let message = format!("`writer.{key}` ended the load's transaction, so what came before it may be committed");
        ErrorCode::InvalidConfig.because(message)
    })
}

pub fn check(writer: &TableWriter, syntax: Syntax) -> Result<()> {
    for (key, list) in [("setupSql", &writer.setup_sql), ("preSql", &writer.pre_sql), ("postSql", &writer.post_sql)] {
        for (index, sql) in list.iter().enumerate() {
            if let Some(objection) = objection(sql, syntax, key != "setupSql") {
                return Err(ErrorCode::InvalidConfig.because(format!("/writer/{key}/{index}: {objection}")));
            }
        }
    }
    Ok(())
}

/// Whether `sql` only creates objects, and replaces no table.
pub fn only_creates(sql: &str, syntax: Syntax) -> bool {
    statements(sql, syntax).iter().all(|words| match words.as_slice() {
        [_, or, _, what, ..] if or == "OR" && ["TABLE", "DATABASE", "SCHEMA"].contains(&what.as_str()) => false,
        [first, ..] => first == "CREATE",
        [] => true,
    })
}

fn objection(sql: &str, syntax: Syntax, in_transaction: bool) -> Option<String> {
    statements(sql, syntax).iter().find_map(|words| {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let first = words.first()?;
        if syntax == Syntax::Sqlite && (*first == "ATTACH" || *first == "VACUUM" && words.contains(&"INTO")) {
            return Some(format!("`{first}` would reach a file other than the data source's"));
        }
        let advice = if *first == "TRUNCATE" { "use `DELETE FROM`" } else { "move it to `setupSql`, or leave it out" };
        (in_transaction && ends_transaction(&words, syntax))
            .then(|| format!("`{first}` could end the load's transaction; {advice}"))
    })
}

fn ends_transaction(words: &[&str], syntax: Syntax) -> bool {
    match words {
        ["ROLLBACK", rest @ ..] => !rest.contains(&"TO"),
        ["BEGIN" | "START" | "COMMIT" | "END" | "ABORT", ..] | ["PREPARE", "TRANSACTION", ..] => true,
        _ if syntax != Syntax::Mysql => false,
        // So much commits in MySQL that it is safer to list what does not.
        ["SET", "PASSWORD" | "STATEMENT" | "DEFAULT", ..] => true,
        ["SET", rest @ ..] => rest.contains(&"AUTOCOMMIT"),
        ["SELECT" | "INSERT" | "UPDATE" | "DELETE" | "REPLACE" | "WITH" | "CALL" | "DO" | "SHOW", ..]
        | ["SAVEPOINT" | "RELEASE" | "SIGNAL" | "PREPARE" | "DEALLOCATE", ..]
        | ["CREATE" | "DROP", "TEMPORARY", "TABLE", ..]
        | ["LOAD", "DATA", ..] => false,
        ["EXECUTE", rest @ ..] => rest.first() == Some(&"IMMEDIATE"),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::Syntax::{Mysql, Postgres, Sqlite};
    use super::*;

    #[test]
    fn refuses_what_ends_the_transaction() {
        let everywhere =
            ["commit", " /* x */ CoMmIt ;", "delete from t;\n-- next\nROLLBACK", "select ';'; begin", "end"];
        let particular = [
            (Postgres, "/* a /* b */ ' */ abort"),
            (Postgres, r"select '\'; commit"),
            (Postgres, "select $a$ $$ $a$; prepare transaction 'x'"),
            (Postgres, "create function f() returns int begin atomic select 1; end; commit"),
            (Sqlite, "create trigger g after insert on t begin select 1; end; end"),
            (Sqlite, "attach 'other.db' as other"),
            (Mysql, "truncate t"),
            (Mysql, "# note\nalter table t add x int"),
            (Mysql, "/*!50000 drop table t */"),
            (Mysql, "select 1--1; create index i on t (a)"),
            (Mysql, "set @@session.autocommit = 1"),
            (Mysql, "lock tables t write"),
        ];
        let common = [Postgres, Mysql, Sqlite].into_iter().flat_map(|syntax| everywhere.map(|sql| (syntax, sql)));
        for (syntax, sql) in common.chain(particular) {
            assert!(objection(sql, syntax, true).is_some(), "{syntax:?} allowed {sql}");
        }
    }

    #[test]
    fn allows_what_only_looks_like_it() {
        let everywhere = [
            "update t set a = '; commit', b = case when c then 1 end",
            "select 'it''s; commit' -- ; commit",
            "/* ; commit */ delete from 订单;",
            "savepoint a; rollback to a",
        ];
        let particular = [
            (Postgres, "truncate t; create index on t (a)"),
            (Postgres, "do $$ begin perform 1; end $$"),
            (Postgres, r"select E'\'; commit', $1, $名"),
            (Postgres, "create function f() returns int begin atomic select case when true then 1 end; end"),
            (Sqlite, "create temp trigger g after insert on t begin select 1; select [;end]; end"),
            (Mysql, r"create temporary table x (a int); select '\'; commit', `;drop`"),
            (Mysql, "set session foreign_key_checks = 0"),
        ];
        let common = [Postgres, Mysql, Sqlite].into_iter().flat_map(|syntax| everywhere.map(|sql| (syntax, sql)));
        for (syntax, sql) in common.chain(particular) {
            assert_eq!(objection(sql, syntax, true), None, "{syntax:?} refused {sql}");
        }
        assert_eq!(objection("truncate t", Mysql, false), None);
    }
}
