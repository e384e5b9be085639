//! `postgresqlwriter` and `mysqlwriter`.

use std::sync::LazyLock;

use longshore_model::SourceType;
use regex::Regex;
use serde_json::{Value, json};

use crate::section::Section;
use crate::{End, Result, server, sql};

/// Not a URL parser, because any part may still be a `${NAME}`.
static JDBC_URL: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"(?:\[(?<ipv6>[^\]]+)\]|(?<host>[^:/?,@]+))(?::(?<port>[^/?,]+))?";
    let pattern = format!(r"^jdbc:(?<scheme>[a-z]+)://{address}/(?<database>[^?]*)(?:\?(?<options>.*))?$");
    Regex::new(&pattern).expect("a valid pattern")
});

/// Options of the Java drivers that change nothing in what lands.
const IDLE_OPTIONS: [&str; 9] = [
    "useunicode",
    "characterencoding",
    "rewritebatchedstatements",
    "rewritebatchedinserts",
    "autoreconnect",
    "allowpublickeyretrieval",
    "allowmultiqueries",
    "yearisdatetype",
    "stringtype",
];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Insert,
    InsertIgnore,
    Replace,
    Update,
}

pub fn translate(parameter: &mut Section, kind: SourceType) -> Result<End> {
    let mut connection = parameter.only_section("connection")?;
    let (source, schema) = source(parameter, &mut connection, kind)?;
    let [table] = &connection.texts("table")?[..] else {
        return Err(connection.refuse("table", "must name exactly one table; write a job for each"));
    };

    parameter.ignore(&["batchSize", "batchByteSize"], "tunes DataX itself");
    let modes = [
        ("insert", Mode::Insert),
        ("replace", Mode::Replace),
        ("update", Mode::Update),
        ("insert ignore", Mode::InsertIgnore),
    ];
    let modes = if kind == SourceType::Mysql { &modes[..] } else { &modes[..1] };
    // Some files list keys after `update`. DataX reads only the word, and MySQL goes by the table's own.
    parameter.cut_at("writeMode", '(');
    let mode = parameter.choice("writeMode", modes)?.unwrap_or(Mode::Insert);
    let hooks = sql::Hooks::translate(parameter, kind, table.trim(), schema.as_deref())?;
    parameter.note("connection", "the load is one transaction, with its receipt in the table `longshore_receipts`");
    let listed = |statements: Vec<String>| Some(statements).filter(|statements| !statements.is_empty());
    let keys = json!({
        "table": sql::table_name(table.trim(), kind, schema.as_deref()),
        "writeMode": (mode != Mode::Insert).then_some("upsert"),
        "keys": (mode != Mode::Insert).then_some(["*"]),
        "replaceRows": (mode == Mode::Replace).then_some(true),
        "keepRows": (mode == Mode::InsertIgnore).then_some(true),
        "allowRounding": true,
        "setupSql": listed(hooks.setup),
        "preSql": listed(hooks.pre),
        "postSql": listed(hooks.post),
    });
    Ok(End { source, keys })
}

/// The data source, and PostgreSQL's `currentSchema`.
pub fn source(parameter: &mut Section, connection: &mut Section, kind: SourceType) -> Result<(Value, Option<String>)> {
    let (mut source, schema) = source_in_url(connection, kind)?;
    if let Some(username) = parameter.word("username")? {
        source["username"] = username.into();
    }
    if let Some(password) = server::password(parameter)? {
        source["password"] = password.into();
    }
    Ok((source, schema))
}

/// The URL may hold a password, so no message quotes it.
fn source_in_url(connection: &mut Section, kind: SourceType) -> Result<(Value, Option<String>)> {
    let schemes: &[&str] = if kind == SourceType::Mysql { &["mysql", "mariadb"] } else { &["postgresql"] };
    let urls = connection.texts("jdbcUrl")?;
    let url = urls.first().filter(|_| urls.len() == 1).and_then(|url| JDBC_URL.captures(url.trim()));
    let url = url.filter(|url| schemes.contains(&&url["scheme"])).ok_or_else(|| {
        let form = format!("jdbc:{}://HOST:PORT/DATABASE", schemes[0]);
        connection.refuse("jdbcUrl", format!("must be one URL of the form `{form}`; if it is a parameter, give `-p`"))
    })?;
    let part = |name| url.name(name).map(|part| part.as_str());
    let port = part("port").map(|port| port.parse::<u16>().map_or_else(|_| json!(port), |port| json!(port)));
    let host = part("host").or(part("ipv6"));
    let mut source = json!({"type": kind, "host": host, "port": port, "database": part("database")});

    let (mut schema, mut tls) = (None, None);
    for (option, value) in part("options").unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')) {
        match (option.to_lowercase().as_str(), value.to_lowercase().as_str()) {
            ("user", _) => source["username"] = value.into(),
            ("password", _) => source["password"] = value.into(),
            ("currentschema", _) if kind == SourceType::Postgres => schema = Some(value.to_owned()),
            ("sslmode", mode) => source["sslMode"] = ssl_mode(mode).into(),
            ("usessl" | "ssl", "false") => tls = Some("disable"),
            ("ssl", "true") => tls = Some("verify-full"),
            ("verifyservercertificate", "true") => tls = Some("verify-ca"),
            ("usessl" | "requiressl", "true") => tls = tls.or(Some("require")),
            (option, _) if IDLE_OPTIONS.contains(&option) => {}
            _ => connection.note("jdbcUrl", format!("the option `{option}` is left out")),
        }
    }
    if source["sslMode"].is_null() {
        source["sslMode"] = tls.into();
    }
    Ok((source, schema))
}

/// MySQL's spellings, as libpq's.
fn ssl_mode(mode: &str) -> &str {
    match mode {
        "disabled" => "disable",
        "preferred" => "prefer",
        "required" => "require",
        "verify_ca" => "verify-ca",
        "verify_identity" => "verify-full",
        libpq => libpq,
    }
}
