//! MariaDB, with `local_infile` on and utf8mb4 as its character set.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use longshore_model::{DataSource, SourceType};
use tempfile::TempDir;

use crate::database::{Product, Server, copy_data};
use crate::files::loopback_source;
use crate::programs::{plain_user_command, run, try_run};
use crate::{Certificate, Database, HOST, PASSWORD, Port, Process, USERNAME, command, program, temp_folder};

/// Small files and few syncs. A commit still reaches the kernel, so it outlives the process.
const QUICK: [&str; 4] = [
    "--innodb-log-file-size=16M",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-flush-method=nosync",
    "--debug-no-sync",
];

static TEMPLATE: LazyLock<TempDir> = LazyLock::new(|| {
    let home = temp_folder();
    run(plain_user_command("mariadb-install-db", home.path()).args(basic_arguments(home.path())).arg("--skip-test-db"));
    home
});

impl Database {
    /// A new database on the server that this process's tests share. It has no TLS.
    pub fn mariadb() -> Self {
        static SHARED: LazyLock<Arc<Server>> = LazyLock::new(|| server(None, &[]));
        Self::create_on(SHARED.clone())
    }

    /// A database on a server of its own, with settings such as `sql_mode=`.
    pub fn private_mariadb(settings: &[&str]) -> Self {
        Self::create_on(server(None, settings))
    }

    /// A private server that offers TLS with this certificate. The source has its `caCertificate`.
    pub fn mariadb_with(certificate: Certificate) -> Self {
        Self::create_on(server(Some(certificate), &[]))
    }
}

/// The options that the server and its installer share.
fn basic_arguments(home: &Path) -> Vec<String> {
    let folder = home.display();
    let base = program("mariadbd").ancestors().nth(2).unwrap().display().to_string();
    let mut arguments = vec![
        "--no-defaults".to_owned(),
        format!("--basedir={base}"),
        format!("--datadir={folder}/data"),
        format!("--tmpdir={folder}"),
        "--skip-name-resolve".to_owned(),
    ];
    arguments.extend(QUICK.map(String::from));
    arguments
}

fn server(certificate: Option<Certificate>, settings: &[&str]) -> Arc<Server> {
    let (home, port) = (temp_folder(), Port::reserve());
    let folder = home.path().display();
    let mut arguments = basic_arguments(home.path());
    copy_data(&TEMPLATE, &home);

    let account = format!("grant all on *.* to {USERNAME} identified by '{PASSWORD}' with grant option;\n");
    fs::write(home.path().join("init.sql"), account).unwrap();
    arguments.extend([
        format!("--bind-address={HOST}"),
        format!("--port={}", port.number),
        format!("--socket={folder}/socket"),
        format!("--init-file={folder}/init.sql"),
        format!("--plugin-dir={}", program("auth_ed25519.so").parent().unwrap().display()),
    ]);
    let usual = ["local_infile=1", "character_set_server=utf8mb4", "default_time_zone=+00:00", "max_connections=300"];
    arguments.extend(usual.iter().chain(settings).map(|setting| format!("--{setting}")));
    let mut source = DataSource { database: Some("mysql".into()), ..loopback_source(SourceType::Mysql, &port) };
    if let Some(certificate) = certificate {
        let file = certificate.save_in(home.path()).display().to_string();
        arguments.extend([format!("--ssl-cert={file}"), format!("--ssl-key={file}")]);
        source.ca_certificate = Some(certificate.authority);
    }
    Server { product: Product::Mariadb, process: None.into(), source, arguments, port, home }.started()
}

pub(crate) fn launch(server: &Server) -> Process {
    let home = server.home.path();
    Process::start(plain_user_command("mariadbd", home).args(&server.arguments), &home.join("log"))
}

pub(crate) fn query(source: &DataSource, statements: &str) -> Result<Vec<Vec<String>>, String> {
    let mut client = command("mariadb");
    client.arg("--no-defaults");
    query_with(client, source, statements)
}

/// MySQL's client takes the same options, and prints rows in the same way.
pub(crate) fn query_with(
    mut client: Command,
    source: &DataSource,
    statements: &str,
) -> Result<Vec<Vec<String>>, String> {
    client
        .args(["--batch", "--skip-column-names", "--default-character-set=utf8mb4"])
        .args(["--init-command=set time_zone = '+00:00'", "-h", HOST, "-P", &source.port().to_string()])
        .args(["-u", USERNAME, source.database.as_ref().unwrap()])
        .env("MYSQL_PWD", PASSWORD);
    let output = try_run(&mut client, statements)?;
    Ok(output.split_terminator('\n').map(|row| row.split('\t').map(unescape).collect()).collect())
}

fn unescape(value: &str) -> String {
    let parts = value.split(r"\\").map(|part| part.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\0", "\0"));
    parts.collect::<Vec<_>>().join(r"\")
}
