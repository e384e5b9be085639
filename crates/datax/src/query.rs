//! `postgresqlreader` and `mysqlreader`. DataX pastes `column`, `table` and `where` into SQL, so they become a `query`.

use longshore_model::SourceType;
use serde_json::json;

use crate::section::Section;
use crate::{End, Result, database};

pub fn translate(parameter: &mut Section, kind: SourceType) -> Result<End> {
    let mut connection = parameter.only_section("connection")?;
    let (source, search_path) = database::source(parameter, &mut connection, kind)?;
    let search_path = search_path.filter(|path| path != "public");
    parameter.ignore(&["splitPk", "splitFactor", "fetchSize"], "tunes DataX itself; the rows come from one snapshot");
    if !parameter.texts("session")?.is_empty() {
        return Err(parameter.refuse("session", "is not supported in a reader; set it for the database's account"));
    }
    let query = match &filled(connection.texts("querySql")?)[..] {
        [] => select(parameter, &mut connection, search_path.as_deref())?,
        [_] if search_path.is_some() => {
            let detail =
                "`currentSchema` can't go with `querySql`; remove it, and name each table's schema in the query";
            return Err(connection.refuse("jdbcUrl", detail));
        }
        [query] => {
            parameter.ignore(&["column", "where"], "has no effect beside `querySql` in DataX either");
            connection.ignore(&["table"], "has no effect beside `querySql` in DataX either");
            query.clone()
        }
        _ => return Err(connection.refuse("querySql", "must hold one query; join them with `union all`")),
    };
    parameter.note("connection", "one query's rows are appended to a table once a day, unless you give `--reload`");
    // DataX jobs take their dates as parameters, so another text is another delivery.
    Ok(End { source, keys: json!({"query": query, "onRevised": "load"}) })
}

fn select(parameter: &mut Section, connection: &mut Section, search_path: Option<&str>) -> Result<String> {
    let tables = filled(connection.texts("table")?);
    if tables.is_empty() {
        return Err(connection.refuse("table", "is required, unless there is a `querySql`"));
    }
    let columns = filled(parameter.texts("column")?).join(", ");
    if columns.is_empty() {
        return Err(parameter.refuse("column", "is required"));
    }
    let condition = parameter.word("where")?.map(|sql| format!(" where ({})", sql.trim_end_matches([';', '；'])));
    let condition = condition.unwrap_or_default();
    let select_from = |table: &String| {
        let schema = search_path.filter(|_| !table.contains(['.', '('])).and_then(|path| path.split(',').next());
        let schema = schema.map(|schema| format!("{schema}.")).unwrap_or_default();
        format!("select {columns} from {schema}{table}{condition}")
    };
    Ok(tables.iter().map(select_from).collect::<Vec<_>>().join(" union all "))
}

/// DataX's job templates leave blank entries.
fn filled(texts: Vec<String>) -> Vec<String> {
    texts.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect()
}
