//! MySQL 8.4, with utf8mb4 as its character set.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use longshore_model::{DataSource, SourceType};
use tempfile::TempDir;

use crate::database::{Product, Server, copy_data};
use crate::files::loopback_source;
use crate::programs::{mysql_program, run};
use crate::{Certificate, Database, HOST, PASSWORD, Port, Process, USERNAME, mariadb, temp_folder};

/// Small files and few syncs. A commit still reaches the kernel, so it outlives the process.
const QUICK: [&str; 6] = [
    "--innodb-redo-log-capacity=32M",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-flush-method=nosync",
    "--innodb-doublewrite=OFF",
    "--innodb-log-writer-threads=OFF",
    "--skip-log-bin",
];
const NO_TLS: &str = "tls_version=";

static TEMPLATE: LazyLock<TempDir> = LazyLock::new(|| {
    let home = temp_folder();
    run(mysqld(home.path()).arg("--initialize-insecure"));
    home
});

impl Database {
    /// A new database on a server that this process's tests share. It has `local_infile` on, and no TLS.
    pub fn mysql() -> Self {
        static SHARED: LazyLock<Arc<Server>> = LazyLock::new(|| server(None, &[NO_TLS, "local_infile=1"]));
        Self::create_on(SHARED.clone())
    }

    /// As [`Self::mysql`], with `local_infile` off.
    pub fn mysql_without_local_files() -> Self {
        static SHARED: LazyLock<Arc<Server>> = LazyLock::new(|| server(None, &[NO_TLS]));
        Self::create_on(SHARED.clone())
    }

    /// A database on a server of its own, with settings such as `sql_mode=`. As MySQL does when it is installed, it
    /// offers TLS with a certificate that it made. The source has no `caCertificate`: see [`Self::mysql_authority`].
    pub fn private_mysql(settings: &[&str]) -> Self {
        Self::create_on(server(None, settings))
    }

    /// A private server that offers TLS with this certificate. The source has its `caCertificate`.
    pub fn mysql_with(certificate: Certificate) -> Self {
        Self::create_on(server(Some(certificate), &[]))
    }

    /// The `ca.pem` that MySQL made for itself.
    pub fn mysql_authority() -> String {
        fs::read_to_string(TEMPLATE.path().join("data/ca.pem")).unwrap()
    }
}

fn mysqld(home: &Path) -> Command {
    let folder = home.display();
    let mut mysqld = Command::new(mysql_program("mysqld"));
    // It runs as root only when told to, and heeds `--user` only then.
    mysqld.args(["--no-defaults", "--user=root", &format!("--datadir={folder}/data"), &format!("--tmpdir={folder}")]);
    mysqld.args(QUICK).args(["--character-set-server=utf8mb4", "--collation-server=utf8mb4_0900_ai_ci"]);
    mysqld
}

fn server(certificate: Option<Certificate>, settings: &[&str]) -> Arc<Server> {
    let home = temp_folder();
    let port = Port::reserve();
    let folder = home.path().display();
    copy_data(&TEMPLATE, &home);

    let account = format!(
        "create user if not exists {USERNAME} identified by '{PASSWORD}';\n\
         grant all on *.* to {USERNAME} with grant option;\n"
    );
    fs::write(home.path().join("init.sql"), account).unwrap();
    let mut arguments = vec![
        format!("--bind-address={HOST}"),
        format!("--port={}", port.number),
        format!("--socket={folder}/socket"),
        format!("--init-file={folder}/init.sql"),
    ];
    let usual = ["skip_name_resolve", "mysqlx=OFF", "default_time_zone=+00:00", "max_connections=300"];
    arguments.extend(usual.iter().chain(settings).map(|setting| format!("--{setting}")));
    let mut source = DataSource { database: Some("mysql".into()), ..loopback_source(SourceType::Mysql, &port) };
    if let Some(certificate) = certificate {
        let file = certificate.save_in(home.path()).display().to_string();
        arguments.extend([format!("--ssl-cert={file}"), format!("--ssl-key={file}")]);
        source.ca_certificate = Some(certificate.authority);
    }
    Server { product: Product::Mysql, process: None.into(), source, arguments, port, home }.started()
}

pub(crate) fn launch(server: &Server) -> Process {
    let home = server.home.path();
    Process::start(mysqld(home).args(&server.arguments), &home.join("log"))
}

pub(crate) fn query(source: &DataSource, statements: &str) -> Result<Vec<Vec<String>>, String> {
    let mut client = Command::new(mysql_program("mysql"));
    client.args(["--no-defaults", "--get-server-public-key"]);
    mariadb::query_with(client, source, statements)
}
