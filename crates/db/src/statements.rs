//! Splits SQL into statements as the database would, skipping comments and quoted text.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Postgres,
    Mysql,
    Sqlite,
}

/// Whether `sql` can stand inside a statement: it ends none, and leaves no quote or comment open.
pub fn is_fragment(sql: &str, syntax: Syntax) -> bool {
    statements(sql, syntax).len() == 1 && statements(&format!("{sql};"), syntax).len() == 2
}

/// `sql` without the `;` that may end it, if it is one statement and leaves no quote or block comment open.
pub fn only_statement(sql: &str, syntax: Syntax) -> Option<&str> {
    let mut rest = sql;
    while let Some(first) = rest.chars().next().filter(|&first| first != ';') {
        rest = &rest[token_length(rest, first, syntax)..];
    }
    let statement = &sql[..sql.len() - rest.len()];
    let has_no_other = statements(rest, syntax).iter().all(Vec::is_empty);
    (has_no_other && is_fragment(&format!("{statement}\n"), syntax)).then_some(statement)
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_$".contains(letter) || !letter.is_ascii()
}

/// The length of the comment, quoted text, word or mark with which `sql` starts.
fn token_length(sql: &str, first: char, syntax: Syntax) -> usize {
    let word = || if is_in_word(first) { sql.find(|letter| !is_in_word(letter)).unwrap_or(sql.len()) } else { 1 };
    skipped_length(sql, syntax).unwrap_or_else(word)
}

/// The unquoted words of each statement, in upper case.
pub fn statements(sql: &str, syntax: Syntax) -> Vec<Vec<String>> {
    let mut statements = Vec::new();
    let mut words = Vec::<String>::new();
    // Where in `words` the last semicolon inside a trigger's or function's body came.
    let mut part = 0;
    let mut rest = sql;
    while let Some(first) = rest.chars().next() {
        let length = if let Some(length) = skipped_length(rest, syntax) {
            length
        } else if is_in_word(first) {
            let length = token_length(rest, first, syntax);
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
fn skipped_length(sql: &str, syntax: Syntax) -> Option<usize> {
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
    let mut depth = 1;
    let mut at = 2;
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
    let quote = sql[0];
    let mut at = 1;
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
