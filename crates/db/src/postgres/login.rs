//! Logging in to PostgreSQL, in the ways that `sslMode` allows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use longshore_model::{DataSource, ErrorCode, SslMode};
use longshore_remote::Dialer;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, PgConnection};

use super::{relay, session};
use crate::fault::{Fault, FaultKind};
use crate::tls;

pub struct Login {
    dialer: Arc<dyn Dialer>,
    is_relayed: AtomicBool,
}

impl Login {
    /// sqlx would trust the system's authorities as well as a `caCertificate`, so it is not left to check one.
    pub fn new(source: &DataSource, dialer: Arc<dyn Dialer>) -> Self {
        let has_own_authority = source.ca_certificate.is_some() && source.ssl_mode != Some(SslMode::Disable);
        Self { dialer, is_relayed: (has_own_authority || source.jump_host.is_some()).into() }
    }

    /// Gives sessions that start in the server's own time zone.
    pub fn relayed(&self) -> Self {
        Self { dialer: self.dialer.clone(), is_relayed: true.into() }
    }

    pub async fn log_in(&self, source: &DataSource, session_name: &str) -> Result<PgConnection, Fault> {
        let options = PgConnectOptions::new_without_pgpass()
            .host(source.host())
            .port(source.port())
            .username(source.username())
            // Always set, or this process's PGPASSWORD would go to whichever host a data source names.
            .password(source.password.as_ref().map_or("", |password| password.expose()))
            .database(source.database.as_deref().unwrap_or_default())
            .application_name(session_name)
            .extra_float_digits(None)
            .disable_statement_logging();
        let mode = match source.ssl_mode.unwrap_or_default() {
            SslMode::Disable => PgSslMode::Disable,
            SslMode::VerifyFull => PgSslMode::VerifyFull,
            SslMode::VerifyCa => PgSslMode::VerifyCa,
            _ if source.ca_certificate.is_some() => PgSslMode::VerifyCa,
            SslMode::Allow => PgSslMode::Allow,
            SslMode::Prefer => PgSslMode::Prefer,
            SslMode::Require => PgSslMode::Require,
        };
        let error = match self.open(source, options.clone().ssl_mode(mode)).await {
            Ok(connection) => return Ok(connection),
            Err(error) => error,
        };
        // As libpq does, `allow` and `prefer` try the other way when the server turns the first one down.
        let is_turned_down = match &error {
            sqlx::Error::Database(error) => error.code().as_deref() == Some("28000"),
            sqlx::Error::Io(error) => error.kind() == std::io::ErrorKind::InvalidData,
            _ => false,
        };
        let other = match mode {
            PgSslMode::Allow if is_turned_down => PgSslMode::Require,
            PgSslMode::Prefer if is_turned_down => PgSslMode::Disable,
            _ => return Err(fault(error)),
        };
        let Ok(connection) = self.open(source, options.ssl_mode(other)).await else { return Err(fault(error)) };
        if matches!((other, &error), (PgSslMode::Disable, sqlx::Error::Io(_))) {
            tls::warn_of_plain_text(source, &error);
        }
        Ok(connection)
    }

    async fn open(&self, source: &DataSource, options: PgConnectOptions) -> Result<PgConnection, sqlx::Error> {
        if !self.is_relayed.load(Ordering::Relaxed) {
            match options.connect().await {
                Err(error) if tls::is_certificate_refusal(&error) => self.is_relayed.store(true, Ordering::Relaxed),
                outcome => return outcome,
            }
        }
        relay::connect(source, &*self.dialer, options).await
    }
}

fn fault(error: sqlx::Error) -> Fault {
    let refused = |message: &str| Fault::new(ErrorCode::Authentication, message);
    if let sqlx::Error::Io(error) = &error
        && let Some(error) = tls::dial_fault(error)
    {
        return Fault::new(error.code, &error.message);
    }
    let text = error.to_string();
    match error {
        // PgBouncer has one code for all of its errors.
        sqlx::Error::Database(_) if text.contains("no more connections allowed") => Fault::new(FaultKind::Full, text),
        sqlx::Error::Database(_) if text.contains("authentication failed") => {
            Fault { kind: ErrorCode::Authentication.into(), ..session::fault(error) }
        }
        sqlx::Error::Database(_) => session::fault(error),
        sqlx::Error::Tls(_) if text.contains("does not support TLS") => Fault::tls_not_offered(),
        sqlx::Error::Tls(cause) => Fault::new(ErrorCode::InvalidConfig, format_args!("{cause}; check `caCertificate`")),
        // The driver's own words would quote a character of the password.
        sqlx::Error::Configuration(_) if text.contains("saslprep") => refused(
            "the server asks for SCRAM-SHA-256, by which Longshore can't send a `username` or `password` that has an \
             emoji, a control character, or letters of both directions; give the account one without",
        ),
        sqlx::Error::Protocol(cause) if cause.to_lowercase().contains("authentication") => {
            refused(&format!("{cause}; let the account log in by `scram-sha-256`, `md5` or `password`"))
        }
        other => Fault::unreachable(other),
    }
}
