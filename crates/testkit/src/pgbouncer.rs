//! PgBouncer in transaction mode, in front of one PostgreSQL database.

use std::fs;

use longshore_model::DataSource;
use tempfile::TempDir;

use crate::programs::plain_user_command;
use crate::{Database, HOST, PASSWORD, Port, Process, USERNAME, temp_folder};

pub struct PgBouncer {
    /// The database's source, reached through the pooler.
    pub source: DataSource,
    _process: Process,
    _port: Port,
    _home: TempDir,
}

impl PgBouncer {
    /// All of its clients share that many connections to the server.
    pub fn before(database: &Database, server_connections: u32) -> Self {
        let home = temp_folder();
        let port = Port::reserve();
        let accounts = home.path().join("accounts");
        fs::write(&accounts, format!("\"{USERNAME}\" \"{PASSWORD}\"\n")).unwrap();
        let settings = format!(
            "[databases]\n* = host={HOST} port={}\n\
             [pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {}\nunix_socket_dir =\n\
             auth_type = plain\nauth_file = {}\npool_mode = transaction\ndefault_pool_size = {server_connections}\n",
            database.source.port(),
            port.number,
            accounts.display(),
        );
        let file = home.path().join("pgbouncer.ini");
        fs::write(&file, settings).unwrap();
        let mut process =
            Process::start(plain_user_command("pgbouncer", home.path()).arg(file), &home.path().join("log"));
        process.wait_for_port(port.number);
        let source = DataSource { port: Some(port.number), ..database.source.clone() };
        Self { source, _process: process, _port: port, _home: home }
    }
}
