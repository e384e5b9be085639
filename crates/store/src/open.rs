//! Opening the database: connections, migrations, and the check that the key is the right one.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::MigrateError;
use sqlx::pool::PoolConnectionMetadata;
use sqlx::{AnyPool, AssertSqlSafe, ConnectOptions, Connection};
use tokio::sync::watch;

use crate::migrations::migrator;
use crate::sql::{Db, sql};
use crate::vault::Vault;
use crate::{Clock, Error, Result, Store};

/// A commit's intent must outlive a power cut, hence `FULL`. The timeout is for other programs, such as a back-up.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 30000; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
    PRAGMA journal_size_limit = 67108864";
/// The best plan for a listing depends on its filters' values. A process that freezes inside a transaction must not
/// hold its rows for good.
const POSTGRES_SETUP: &str = "SET plan_cache_mode = force_custom_plan; SET jit = off; SET synchronous_commit = on;
    SET idle_in_transaction_session_timeout = '30s'; SET client_min_messages = warning";
/// Statements that go by keys would take longer to plan than to execute. With statistics from before a
/// backfill, the planner would sort a whole queue to find its first run.
const POSTGRES_KEYED_SETUP: &str = "SET plan_cache_mode = force_generic_plan; SET random_page_cost = 1;
    SET enable_sort = off; SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off";
/// A connection that was in use just now is taken to be alive, which saves a round trip for each query of a burst.
const CHECK_AFTER_IDLE: Duration = Duration::from_millis(25);
/// A table can grow a thousandfold between two analyses, which a kept plan would not notice.
const PLAN_LIFETIME: Duration = Duration::from_secs(1);
pub(crate) const KEY_CHECK: &str = "key_check";

/// Where the state is kept.
#[derive(Clone)]
pub enum Location {
    /// A file, made if it is missing.
    Sqlite(PathBuf),
    /// A `postgres://` URL.
    Postgres(String),
}

impl Location {
    pub fn from_url(url: &str) -> Result<Self> {
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(url.to_owned())),
            Some(("sqlite", path)) => Ok(Self::Sqlite(path.strip_prefix("//").unwrap_or(path).into())),
            _ => Err(Error::Unusable("`database_url` must start with `postgres://` or `sqlite://`".to_owned())),
        }
    }
}

impl Store {
    /// Opens the database and brings its schema up to date. For a new database, a missing key file is made.
    pub async fn open(location: &Location, key_file: &Path, clock: Clock) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (file, url, setup) = match location {
            Location::Postgres(url) => (None, url.clone(), POSTGRES_SETUP),
            Location::Sqlite(path) => {
                const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');
                let file = create_private(path).map_err(|error| unusable_file(path, error))?;
                let url = format!("sqlite://{}", percent_encode(file.as_os_str().as_bytes(), UNSAFE));
                (Some(Arc::new(file)), url, SQLITE_SETUP)
            }
        };
        let unreachable = |error| Error::Unusable(format!("can't open the state database (`database_url`): {error}"));
        let options = url.parse::<AnyConnectOptions>().map_err(unreachable)?.disable_statement_logging();
        let mut db = Db::connect_with(&options).await.map_err(unreachable)?;
        migrate(&mut db, file.as_deref()).await?;
        let vault = Arc::new(unlock(&mut db, key_file).await?);
        db.close().await?;

        let is_postgres = file.is_none();
        let pool = |size, setup: String| -> AnyPool {
            AnyPoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false)
                .before_acquire(move |db, usage| {
                    Box::pin(async move {
                        if is_postgres && is_due_for_check(&usage) {
                            sqlx::raw_sql("DISCARD PLANS").execute(db).await?;
                        }
                        Ok(true)
                    })
                })
                .acquire_slow_threshold(Duration::from_secs(10))
                .after_connect(move |db, _| {
                    let setup = AssertSqlSafe(setup.clone());
                    Box::pin(async move { sqlx::raw_sql(setup).execute(db).await.map(drop) })
                })
                .connect_lazy_with(options.clone())
        };
        Ok(Self {
            keyed: is_postgres.then(|| pool(4, format!("{setup}; {POSTGRES_KEYED_SETUP}"))),
            readers: pool(4, setup.to_owned()),
            writers: pool(if is_postgres { 6 } else { 1 }, setup.to_owned()),
            group_commit: Arc::default(),
            health: Arc::default(),
            file,
            term: watch::Sender::new(None),
            vault,
            clock,
            changes: watch::Sender::new(()),
        })
    }
}

/// After a pause, and at the start of each [`PLAN_LIFETIME`], which a connection with no pause can't miss for long.
fn is_due_for_check(usage: &PoolConnectionMetadata) -> bool {
    usage.idle_for > CHECK_AFTER_IDLE
        || usage.age.as_millis() % PLAN_LIFETIME.as_millis() < CHECK_AFTER_IDLE.as_millis()
}

pub(crate) fn unusable_file(path: &Path, error: io::Error) -> Error {
    Error::Unusable(format!("can't use {} (see `data_dir`): {error}", path.display()))
}

/// Makes the file for its owner alone, since it holds dirty records, and returns its canonical path.
fn create_private(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(&path))?;
    // An existing file is not opened: closing it would drop the locks that SQLite holds on it in this process.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => path.canonicalize(),
    }
}

async fn migrate(db: &mut Db, file: Option<&PathBuf>) -> Result<()> {
    let migrated = match file {
        None => migrator("postgres").run_direct(None, db, false).await,
        Some(file) => {
            let _alone = lock_folder(file).await.map_err(|error| unusable_file(file, error))?;
            sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut *db).await?;
            migrator("sqlite").run_direct(None, db, false).await
        }
    };
    migrated.map_err(|error| match error {
        MigrateError::VersionMissing(version) => Error::Unusable(format!(
            "the state database has schema version {version}, from a newer Longshore; run that version, or restore \
             a back-up from before the upgrade"
        )),
        other => Error::Unusable(format!("the state database's schema could not be brought up to date: {other}")),
    })
}

/// On SQLite the migrator takes no lock of its own.
async fn lock_folder(file: &Path) -> io::Result<File> {
    let folder = File::open(file.parent().unwrap_or(file))?;
    tokio::task::spawn_blocking(move || folder.lock().map(|()| folder)).await?
}

/// Loads the key, and proves it on a value that the first start sealed.
async fn unlock(db: &mut Db, key_file: &Path) -> Result<Vault> {
    let check = || sql("SELECT value FROM settings WHERE name = $1").bind(KEY_CHECK);
    let refusal = |what: &str| {
        Error::Unusable(format!(
            "the key file {} {what}; set `secret_key_file` to the key that this state database was created with",
            key_file.display()
        ))
    };
    if check().optional(db).await?.is_none() {
        Vault::create_key(key_file).map_err(|error| {
            Error::Unusable(format!("can't make `secret_key_file` {}: {error}", key_file.display()))
        })?;
    } else if !key_file.exists() {
        return Err(refusal("is missing"));
    }
    let vault = Vault::load(key_file)?;
    let first = sql("INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    first.bind(KEY_CHECK).bind(vault.seal(KEY_CHECK, &())?).execute(db).await?;
    vault.open::<()>(KEY_CHECK, &check().value::<String>(db).await?).map_err(|_| refusal("holds the wrong key"))?;
    Ok(vault)
}
