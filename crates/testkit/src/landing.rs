//! Any kind of target, read back without Longshore: for tests that numbered records land exactly once.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use longshore_model::{DataSource, SourceType};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Database, FileServer, data_source, temp_folder};

/// One line for each id: the id, and a name made from it.
pub fn numbered_records(ids: Range<u64>) -> String {
    ids.map(|id| format!("{id},name {id}\n")).collect()
}

pub enum Landing {
    Database(Database),
    Sqlite(TempDir),
    Files(FileServer),
}

/// How a target differs from what was delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Audit {
    pub lost: u64,
    /// Second copies, and records that were never delivered.
    pub doubled: u64,
    /// Open uploads count too.
    pub hidden_files: u64,
}

impl Landing {
    pub fn sqlite() -> Self {
        Self::Sqlite(temp_folder())
    }

    pub fn source(&self) -> DataSource {
        match self {
            Self::Database(database) => database.source.clone(),
            Self::Sqlite(home) => {
                data_source(json!({"name": "lite", "type": "sqlite", "path": home.path().join("db")}))
            }
            Self::Files(server) => server.source.clone(),
        }
    }

    /// A writer into a new table, or a folder, of that name. `keys` are added to it.
    pub fn writer(&self, name: &str, keys: Value) -> Value {
        let mut writer = match self {
            Self::Files(_) => json!({
                "path": format!("/{name}/{{TX_DATE}}/out.csv"),
                "successMarker": {"path": format!("/{name}/{{TX_DATE}}/_SUCCESS")},
            }),
            _ => json!({"table": name, "createTable": true}),
        };
        writer["dataSource"] = json!(self.source().name);
        writer.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        writer
    }

    /// The `id,name` lines of a table in the order in which it gives them, or those of a folder's visible files.
    pub fn lines(&self, name: &str) -> Vec<String> {
        let query = format!("select id, name from {}", self.quoted(name));
        match self {
            Self::Database(database) => database.rows(&query).iter().map(|row| row.join(",")).collect(),
            Self::Sqlite(home) => {
                let connection = rusqlite::Connection::open(home.path().join("db")).unwrap();
                connection.busy_timeout(Duration::from_secs(60)).unwrap();
                let line = |row: &rusqlite::Row| Ok(format!("{},{}", row.get::<_, i64>(0)?, row.get::<_, String>(1)?));
                connection.prepare(&query).unwrap().query_map([], line).unwrap().map(Result::unwrap).collect()
            }
            Self::Files(_) => {
                let shown = self.files_under(name).filter(|(path, _)| !is_hidden(path));
                let text: Vec<u8> = shown.flat_map(|(_, bytes)| bytes).collect();
                str::from_utf8(&text).unwrap().lines().map(str::to_owned).collect()
            }
        }
    }

    pub fn quoted(&self, table: &str) -> String {
        if self.source().kind == SourceType::Mysql { format!("`{table}`") } else { format!("\"{table}\"") }
    }

    /// Runs SQL in a target that is a database.
    pub fn execute(&self, statements: &str) {
        match self {
            Self::Database(database) => drop(database.sql(statements)),
            Self::Sqlite(home) => {
                rusqlite::Connection::open(home.path().join("db")).unwrap().execute_batch(statements).unwrap()
            }
            Self::Files(_) => panic!("a folder takes no SQL"),
        }
    }

    /// Holds the table or folder against the [`numbered_records`] of `ids`.
    pub fn audit(&self, name: &str, ids: Range<u64>) -> Audit {
        let (delivered, landed) = (numbered_records(ids), self.lines(name));
        let mut balance: BTreeMap<&str, i64> = delivered.lines().map(|line| (line, -1)).collect();
        landed.iter().for_each(|line| *balance.entry(line).or_default() += 1);
        let hidden = self.files_under(name).filter(|(path, _)| is_hidden(path));
        let uploads = if let Self::Files(server) = self { server.open_uploads() } else { Vec::new() };
        Audit {
            lost: balance.values().filter(|&&copies| copies < 0).count() as u64,
            doubled: balance.values().map(|&copies| copies.max(0) as u64).sum(),
            hidden_files: (hidden.count() + uploads.iter().filter(|path| path.starts_with(&format!("{name}/"))).count())
                as u64,
        }
    }

    fn files_under(&self, folder: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
        let files = if let Self::Files(server) = self { server.files() } else { BTreeMap::new() };
        let prefix = format!("{folder}/");
        files.into_iter().filter(move |(path, _)| path.starts_with(&prefix))
    }
}

fn is_hidden(path: &str) -> bool {
    path.contains("/.") || path.ends_with(".part")
}
