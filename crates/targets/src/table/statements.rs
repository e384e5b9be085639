//! Users' SQL: running it, and refusing what would end the load's transaction.
//!
//! Statements are told apart as the database would, past comments and quotes, and judged by their first words.

use longshore_model::{ErrorCode, Result, TableWriter};

use super::database::Session;
use super::fault::{Fault, FaultKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Postgres,
    Mysql,
    Sqlite,
}

pub async fn run(session: &mut dyn Session, key: &str, statements: &[String]) -> Result<()> {
    if statements.is_empty() {
        return Ok(());
    }
    session.execute_hooks(statements).await.map_err(|(index, fault)| {
        let kind = if fault.kind == FaultKind::Missing { ErrorCode::Target.into() } else { fault.kind };
        Fault { kind, ..fault }.during(format_args!("statement {} of `writer.{key}`", index + 1))
    })
}

pub async fn execute_each(session: &mut (impl Session + ?Sized), statements: &[String]) -> Result<(), (usize, Fault)> {
    for (index, statement) in statements.iter().enumerate() {
        session.execute(statement).await.map_err(|fault| (index, fault))?;
    }
    Ok(())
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

/// Whether `sql` can stand inside a statement: it ends none, and leaves no quote or comment open.
pub fn is_fragment(sql: &str, syntax: Syntax) -> bool {
    statements(sql, syntax).len() == 1 && statements(&format!("{sql};"), syntax).len() == 2
}

/// Whether `sql` makes things, and does away with none.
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

/// The unquoted words of each statement, in upper case.
pub fn statements(sql: &str, syntax: Syntax) -> Vec<Vec<String>> {
    let (mut statements, mut words) = (Vec::new(), Vec::<String>::new());
    // Where in `words` the last semicolon inside a trigger's or function's body came.
    let mut part = 0;
    let mut rest = sql;
    while let Some(first) = rest.chars().next() {
        let in_word = |letter: char| letter.is_ascii_alphanumeric() || "_$".contains(letter) || !letter.is_ascii();
        let length = if let Some(length) = passed_over(rest, syntax) {
            length
        } else if in_word(first) {
            let length = rest.find(|letter| !in_word(letter)).unwrap_or(rest.len());
            words.push(rest[..length].to_ascii_uppercase());
            length
        } else if first != ';' {
            1
        } else if opens_body(&words, syntax) && words.get(part).is_none_or(|word| word != "END") {
            part = words.len();
            1
        } else {
            statements.push(std::mem::take(&mut words));
            part = 0;
            1
        };
        rest = &rest[length..];
    }
    statements.push(words);
    statements
}

/// Whether the statement has a body, whose semicolons do not end it until one follows `END`.
fn opens_body(words: &[String], syntax: Syntax) -> bool {
    let has = |pair: [&str; 2]| words.windows(2).any(|window| window == pair);
    words.first().is_some_and(|word| word == "CREATE")
        && match syntax {
            Syntax::Postgres => has(["BEGIN", "ATOMIC"]) && !has(["ATOMIC", "END"]),
            Syntax::Sqlite => ["CREATE", "TEMP", "TEMPORARY"].iter().any(|before| has([before, "TRIGGER"])),
            Syntax::Mysql => false,
        }
}

/// The length of the comment or quoted text with which `sql` starts.
fn passed_over(sql: &str, syntax: Syntax) -> Option<usize> {
    use Syntax::{Mysql, Postgres, Sqlite};
    let through = |from: usize, end: &str| sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len());
    let digits = |from: usize| from + sql[from..].bytes().take_while(u8::is_ascii_digit).count();
    Some(match (sql.as_bytes(), syntax) {
        ([b'-', b'-', next, ..], Mysql) if *next > b' ' => return None,
        ([b'-', b'-', ..], Postgres) => sql.find(['\n', '\r']).unwrap_or(sql.len()),
        ([b'-', b'-', ..], _) | ([b'#', ..], Mysql) => through(1, "\n"),
        // MySQL runs what these comments hold.
        ([b'/', b'*', b'!', ..], Mysql) => digits(3),
        ([b'/', b'*', b'M', b'!', ..], Mysql) => digits(4),
        ([b'/', b'*', ..], Postgres) => nested_comment(sql.as_bytes()),
        ([b'/', b'*', ..], _) => through(2, "*/"),
        ([b'\'' | b'"', ..], Mysql) => escaped_string(sql.as_bytes()),
        ([b'e' | b'E', b'\'', ..], Postgres) => 1 + escaped_string(&sql.as_bytes()[1..]),
        ([b'\'' | b'"', ..], _) | ([b'`', ..], Mysql | Sqlite) => through(1, &sql[..1]),
        ([b'[', ..], Sqlite) => through(1, "]"),
        ([b'$', ..], Postgres) => {
            let end = 1 + sql[1..].find(|letter: char| !letter.is_alphanumeric() && letter != '_')?;
            through(end + 1, sql[end..].starts_with('$').then(|| &sql[..=end])?)
        }
        _ => return None,
    })
}

fn nested_comment(sql: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < sql.len() {
        (depth, at) = match sql[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    at
}

fn escaped_string(sql: &[u8]) -> usize {
    let (quote, mut at) = (sql[0], 1);
    while at < sql.len() {
        at += match sql[at..] {
            [b'\\', ..] => 2,
            [one, two, ..] if one == quote && two == quote => 2,
            [one, ..] if one == quote => return at + 1,
            _ => 1,
        };
    }
    sql.len()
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
