//! Logging in to MySQL, in the ways that `sslMode` allows.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use longshore_model::{DataSource, ErrorCode, SslMode};
use longshore_remote::Dialer;
use mysql_async::{Conn, DriverError, Error, IoError, OptsBuilder, SslOpts};

use super::{relay, session};
use crate::fault::Fault;
use crate::tls;

pub struct Login {
    dialer: Arc<dyn Dialer>,
    /// Whether the first way that `sslMode` allows has been turned down, and the second has worked.
    skips_first_way: AtomicBool,
    /// Whether the driver has refused the server's certificate, or can't reach it.
    is_relayed: AtomicBool,
}

impl Login {
    pub fn new(source: &DataSource, dialer: Arc<dyn Dialer>) -> Self {
        Self { dialer, skips_first_way: false.into(), is_relayed: source.jump_host.is_some().into() }
    }

    pub async fn log_in(&self, source: &DataSource) -> Result<Conn, Fault> {
        let tries_tls_first = match source.ssl_mode.unwrap_or_default() {
            SslMode::Disable => return self.open(source, false).await.map_err(fault),
            SslMode::Allow if source.ca_certificate.is_none() => false,
            SslMode::Prefer if source.ca_certificate.is_none() => true,
            _ => return self.open(source, true).await.map_err(fault),
        };
        if self.skips_first_way.load(Ordering::Relaxed) {
            return self.open(source, !tries_tls_first).await.map_err(fault);
        }
        let error = match self.open(source, tries_tls_first).await {
            Ok(connection) => return Ok(connection),
            Err(error) => error,
        };
        // A server that demands TLS says "access denied", and one that can't do ours fails before any login.
        let is_turned_down = match &error {
            _ if dial_fault(&error).is_some() => false,
            Error::Server(_) => !tries_tls_first,
            Error::Io(_) | Error::Driver(DriverError::NoClientSslFlagFromServer) => tries_tls_first,
            _ => false,
        };
        if !is_turned_down {
            return Err(fault(error));
        }
        let outcome = self.open(source, !tries_tls_first).await;
        self.skips_first_way.store(outcome.is_ok(), Ordering::Relaxed);
        if outcome.is_ok() && matches!(error, Error::Io(_)) {
            tls::warn_of_plain_text(source, &error);
        }
        outcome.map_err(|later| fault(if tries_tls_first { later } else { error }))
    }

    /// The driver panics at MariaDB's `parsec`, unless it is built with a dozen more crates, and at a password that
    /// is too long for the server's RSA key.
    async fn open(&self, source: &DataSource, is_encrypted: bool) -> Result<Conn, Error> {
        AssertUnwindSafe(self.connect(source, is_encrypted)).catch_unwind().await.unwrap_or_else(|panic| {
            match panic.downcast_ref::<&str>() {
                Some(text) if text.contains("parsec") => {
                    Err(DriverError::UnknownAuthPlugin { name: "parsec".into() }.into())
                }
                Some(&"message too long") => {
                    Err(std::io::Error::other("a `password` of this length can only be sent over TLS").into())
                }
                _ => resume_unwind(panic),
            }
        })
    }

    async fn connect(&self, source: &DataSource, is_encrypted: bool) -> Result<Conn, Error> {
        let options = OptsBuilder::default()
            .ip_or_hostname(source.host())
            .tcp_port(source.port())
            .user(Some(source.username()))
            .pass(source.password.as_ref().map(|password| password.expose()))
            .db_name(source.database.as_deref())
            .prefer_socket(false)
            .tcp_keepalive(Some(tls::KEEPALIVE));
        if !is_encrypted && source.jump_host.is_some() {
            return relay::connect_in_plain_text(source, &*self.dialer, options).await;
        }
        if !is_encrypted {
            return Conn::new(options).await;
        }
        if !self.is_relayed.load(Ordering::Relaxed) {
            match Conn::new(options.clone().ssl_opts(checks(source))).await {
                Err(error) if tls::is_certificate_refusal(&error) => self.is_relayed.store(true, Ordering::Relaxed),
                outcome => return outcome,
            }
        }
        relay::connect(source, &*self.dialer, options).await
    }
}

/// The driver checks all of a certificate or nothing. What it refuses is judged again by the relay.
fn checks(source: &DataSource) -> SslOpts {
    match (&source.ca_certificate, source.ssl_mode) {
        (Some(pem), _) => {
            SslOpts::default().with_root_certs(vec![pem.clone().into_bytes().into()]).with_disable_built_in_roots(true)
        }
        (None, Some(SslMode::VerifyCa | SslMode::VerifyFull)) => SslOpts::default(),
        (None, _) => SslOpts::default().with_danger_accept_invalid_certs(true),
    }
}

fn dial_fault(error: &Error) -> Option<&longshore_model::Error> {
    if let Error::Io(IoError::Io(error)) = error { tls::dial_fault(error) } else { None }
}

fn fault(error: Error) -> Fault {
    if let Some(error) = dial_fault(&error) {
        return Fault::new(error.code, &error.message);
    }
    let unsupported = |method: &str| {
        let message = format!(
            "the account logs in by `{method}`, which Longshore can't do; have it changed to `caching_sha2_password`, \
             `mysql_native_password` or `ed25519`"
        );
        Fault::new(ErrorCode::Authentication, message)
    };
    match error {
        Error::Server(_) => session::fault(error),
        Error::Driver(DriverError::NoClientSslFlagFromServer) => Fault::tls_not_offered(),
        Error::Driver(DriverError::UnknownAuthPlugin { name }) => unsupported(&name),
        Error::Driver(DriverError::CleartextPluginDisabled) => unsupported("mysql_clear_password"),
        Error::Driver(DriverError::MysqlOldPasswordDisabled) => unsupported("mysql_old_password"),
        other => Fault::unreachable(other),
    }
}
