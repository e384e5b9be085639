//! The schema's migrations, embedded without sqlx's macro, for which its drivers, SQLite and aws-lc would be built twice.

use rust_embed::Embed;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, SqlSafeStr};

#[derive(Embed)]
#[folder = "../../migrations"]
struct Files;

/// `database` is `sqlite` or `postgres`, whose folder has files such as `0001_core.sql`.
pub(crate) fn migrator(database: &str) -> Migrator {
    let migration = |path: &str| {
        let name = path.strip_prefix(database)?.strip_prefix('/')?.strip_suffix(".sql")?;
        let (version, description) = name.split_once('_').expect("a migration's name has two parts");
        let version = version.parse().expect("a migration's name starts with its number");
        let text = String::from_utf8(Files::get(path)?.data.into_owned()).expect("a migration is UTF-8");
        let sql = AssertSqlSafe(text).into_sql_str();
        Some(Migration::new(version, description.to_owned().into(), MigrationType::Simple, sql, false))
    };
    Migrator::with_migrations(Files::iter().filter_map(|path| migration(&path)).collect())
}
