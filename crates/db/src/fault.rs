//! A database's error, classified by what the caller should do about it.

use std::fmt::Display;

use longshore_model::{Error, ErrorCode, record_text};

use super::tls;

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The row, from 0, that the server seems to blame. It is read out of prose, so it is only a hint.
    pub row: Option<usize>,
    /// The table's column at fault.
    pub column: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A key or a table's name is taken.
    Duplicate,
    /// One statement would change a row twice.
    Repeat,
    /// Something else about a row.
    BadRow,
    /// No such table, schema or database.
    Missing,
    /// The server takes no more connections.
    Full,
    Failed(ErrorCode),
}

impl From<ErrorCode> for FaultKind {
    fn from(code: ErrorCode) -> Self {
        Self::Failed(code)
    }
}

impl Fault {
    pub fn new(kind: impl Into<FaultKind>, message: impl Display) -> Self {
        Self { kind: kind.into(), message: message.to_string(), row: None, column: None }
    }

    /// A failure to connect that the server gave no error for.
    pub fn unreachable(cause: impl Display) -> Self {
        let cause = cause.to_string();
        if tls::is_certificate_refusal(&cause) {
            Self::new(ErrorCode::HostKey, format_args!("{cause}; check `caCertificate`, `host` and `sslMode`"))
        } else {
            Self::new(ErrorCode::Connection, cause)
        }
    }

    pub fn tls_not_offered() -> Self {
        Self::new(ErrorCode::InvalidConfig, "the server offers no TLS, which `sslMode` or `caCertificate` demands")
    }

    /// Whether the rows that were sent are at fault, and not the server or the link.
    pub fn blames_rows(&self) -> bool {
        matches!(self.kind, FaultKind::Duplicate | FaultKind::Repeat | FaultKind::BadRow)
    }

    /// Whether the statement may have taken effect all the same.
    pub fn is_unanswered(&self) -> bool {
        matches!(self.kind, FaultKind::Failed(ErrorCode::Connection | ErrorCode::Timeout))
    }

    pub fn during(self, step: impl Display) -> Error {
        let code = match self.kind {
            FaultKind::Duplicate | FaultKind::Repeat | FaultKind::BadRow => ErrorCode::Target,
            FaultKind::Missing => ErrorCode::InvalidConfig,
            FaultKind::Full => ErrorCode::Connection,
            FaultKind::Failed(code) => code,
        };
        // A database quotes the values that it refuses, and a trigger or a user's statement may quote anything.
        let message = if code == ErrorCode::Target { record_text(self.message) } else { self.message };
        code.because(format!("{step} failed: {message}"))
    }
}

/// The first run of digits in `text`.
pub fn first_number(text: &str) -> Option<usize> {
    text.split(|character: char| !character.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
