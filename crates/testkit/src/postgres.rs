//! PostgreSQL, set up for speed and not for surviving a power cut.

use std::fs;
use std::sync::{Arc, LazyLock};

use longshore_model::{DataSource, SourceType};
use tempfile::TempDir;

use crate::database::{Product, Server, copy_data};
use crate::files::loopback_source;
use crate::programs::{plain_user_command, run, try_run};
use crate::{Certificate, Database, HOST, PASSWORD, Port, Process, USERNAME, command, program, temp_folder};

static TEMPLATE: LazyLock<TempDir> = LazyLock::new(|| {
    let home = temp_folder();
    let password_file = home.path().join("password");
    fs::write(&password_file, PASSWORD).unwrap();
    run(plain_user_command("initdb", home.path())
        .args(["--username", USERNAME, "--auth=password", "--encoding=UTF8", "--locale=C", "--no-sync", "--pwfile"])
        .args([password_file, home.path().join("data")]));
    home
});

impl Database {
    /// A new database on the server that this process's tests share. It has no TLS.
    pub fn postgres() -> Self {
        static SHARED: LazyLock<Arc<Server>> = LazyLock::new(|| server(None, &[]));
        Self::create_on(SHARED.clone())
    }

    /// A database on a server of its own, with settings such as `max_connections=5`.
    pub fn private_postgres(settings: &[&str]) -> Self {
        Self::create_on(server(None, settings))
    }

    /// A private server that offers TLS with this certificate. The source has its `caCertificate`.
    pub fn postgres_with(certificate: Certificate) -> Self {
        Self::create_on(server(Some(certificate), &[]))
    }

    /// Compiles a locale such as `de_DE` for this database's PostgreSQL server, which knows it as `de_DE.UTF-8`.
    pub fn add_locale(&self, name: &str) {
        let source = program(name);
        let compiled = self.server.home.path().join(format!("{name}.UTF-8"));
        let mut localedef = command("localedef");
        localedef.env("I18NPATH", source.ancestors().nth(2).unwrap());
        run(localedef.args(["--inputfile", name, "--charmap", "UTF-8"]).arg(compiled));
    }
}

fn server(certificate: Option<Certificate>, settings: &[&str]) -> Arc<Server> {
    let (home, port) = (temp_folder(), Port::reserve());
    copy_data(&TEMPLATE, &home);

    let usual = ["fsync=off", "full_page_writes=off", "max_connections=300", "timezone=UTC", "jit=off"];
    let mut arguments: Vec<_> = usual.iter().chain(settings).map(|setting| format!("--{setting}")).collect();
    let mut source = DataSource { database: Some("postgres".into()), ..loopback_source(SourceType::Postgres, &port) };
    if let Some(certificate) = certificate {
        let file = certificate.save_in(home.path()).display().to_string();
        arguments.extend(["--ssl=on".into(), format!("--ssl_cert_file={file}"), format!("--ssl_key_file={file}")]);
        source.ca_certificate = Some(certificate.authority);
    }
    Server { product: Product::Postgres, process: None.into(), source, arguments, port, home }.started()
}

pub(crate) fn launch(server: &Server) -> Process {
    let home = server.home.path();
    let mut postgres = plain_user_command("postgres", home);
    postgres.args(["-h", HOST, "-p", &server.port.number.to_string(), "-k", "", "-D"]).arg(home.join("data"));
    postgres.env("LOCPATH", home);
    // Unlike a kill, this ends its sessions too and frees its shared memory.
    Process::stopped_by("QUIT", postgres.args(&server.arguments), &home.join("log"))
}

pub(crate) fn query(source: &DataSource, statements: &str) -> Result<Vec<Vec<String>>, String> {
    let mut psql = command("psql");
    psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-P", "null=NULL", "-F", "\x1f", "--record-separator-zero"])
        .args(["-h", HOST, "-p", &source.port().to_string(), "-U", USERNAME, source.database.as_ref().unwrap()])
        .envs([("PGPASSWORD", PASSWORD), ("PGTZ", "UTC"), ("PGCLIENTENCODING", "UTF8")]);
    let output = try_run(&mut psql, statements)?;
    Ok(output.split_terminator('\0').map(|row| row.split('\x1f').map(String::from).collect()).collect())
}
