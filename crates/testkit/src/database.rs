//! What PostgreSQL, MySQL and MariaDB share: a fresh database, queried through the server's own client.
//!
//! The client is an independent witness: a test doesn't read rows back through the driver that wrote them.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use longshore_model::DataSource;
use tempfile::TempDir;

use crate::programs::run;
use crate::{HOST, PASSWORD, Port, Process, USERNAME, command, mariadb, mysql, postgres};

#[derive(Clone, Copy)]
pub(crate) enum Product {
    Postgres,
    Mariadb,
    Mysql,
}

/// A database server's files and process.
pub(crate) struct Server {
    pub product: Product,
    pub process: Mutex<Option<Process>>,
    /// Names the database that always exists.
    pub source: DataSource,
    pub arguments: Vec<String>,
    pub port: Port,
    pub home: TempDir,
}

impl Server {
    fn start(&self) {
        let mut process = match self.product {
            Product::Postgres => postgres::launch(self),
            Product::Mariadb => mariadb::launch(self),
            Product::Mysql => mysql::launch(self),
        };
        process.wait_for_port(self.port.number);
        process.wait_until("the database answers", || self.query(&self.source, "select 1").is_ok());
        *self.process.lock().unwrap() = Some(process);
    }

    pub fn started(self) -> Arc<Self> {
        self.start();
        Arc::new(self)
    }

    fn query(&self, source: &DataSource, statements: &str) -> Result<Vec<Vec<String>>, String> {
        match self.product {
            Product::Postgres => postgres::query(source, statements),
            Product::Mariadb => mariadb::query(source, statements),
            Product::Mysql => mysql::query(source, statements),
        }
    }
}

/// Making a data folder takes seconds, so each kind of server does that once and then starts from copies.
pub(crate) fn copy_data(template: &TempDir, home: &TempDir) {
    // The folder itself gets the template's owner too, who is the account that the server runs as.
    run(command("cp").arg("-pR").arg(template.path().join(".")).arg(home.path()));
}

/// An empty database of a test's own. Its account may do anything.
pub struct Database {
    pub source: DataSource,
    pub(crate) server: Arc<Server>,
}

impl Database {
    pub(crate) fn create_on(server: Arc<Server>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        server.query(&server.source, &format!("create database {name}")).unwrap();
        Self { source: DataSource { name: name.clone(), database: Some(name), ..server.source.clone() }, server }
    }

    /// MariaDB's data sources have the type `mysql` too.
    pub fn is_mariadb(&self) -> bool {
        matches!(self.server.product, Product::Mariadb)
    }

    pub fn url(&self) -> String {
        let DataSource { kind, database, .. } = &self.source;
        format!("{kind}://{USERNAME}:{PASSWORD}@{HOST}:{}/{}", self.source.port(), database.as_ref().unwrap())
    }

    /// Runs statements in one session, in UTC. Gives their rows as text, with `NULL` for null, or the error.
    pub fn try_rows(&self, statements: &str) -> Result<Vec<Vec<String>>, String> {
        self.server.query(&self.source, statements)
    }

    #[track_caller]
    pub fn rows(&self, statements: &str) -> Vec<Vec<String>> {
        match self.try_rows(statements) {
            Ok(rows) => rows,
            Err(complaint) => panic!("{statements}\n{complaint}"),
        }
    }

    /// As [`Self::rows`], as one line for each row with `|` between its values.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        self.rows(statements).iter().map(|row| row.join("|")).collect::<Vec<_>>().join("\n")
    }

    /// Ends a private server as a crash would. What was committed survives.
    pub fn stop(&self) {
        assert_eq!(Arc::strong_count(&self.server), 1, "only a private server can be stopped");
        self.server.process.lock().unwrap().take();
    }

    /// Stops a private server if it runs, and starts it again on the same port.
    pub fn restart(&self) {
        self.stop();
        self.server.start();
    }
}
