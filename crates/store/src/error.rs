//! Why the store refused, or could not answer.

use longshore_model::{ErrorCode, Violation};

use crate::Outage;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    /// The request is sound, but not in the present state.
    #[error("{0}")]
    Conflict(String),
    /// These jobs depend on what the request would remove or change.
    #[error("{detail}")]
    InUse { detail: String, jobs: Vec<String> },
    /// The request was made against an older version.
    #[error("{0}")]
    Stale(String),
    #[error("{0}")]
    Invalid(Violation),
    /// The database or the key can't be used as it is. The message says what to do.
    #[error("{0}")]
    Unusable(String),
    #[error("{0} ({1})")]
    Unavailable(Outage, sqlx::Error),
    #[error("the state database failed: {0}")]
    Database(sqlx::Error),
    #[error("the state database holds a value that this version can't read: {0}")]
    Unreadable(serde_json::Error),
}

impl Error {
    pub(crate) fn no_such(kind: &str, name: &str) -> Self {
        Self::NotFound(format!("there is no {kind} `{name}`"))
    }

    /// Passes if there are no `jobs`. Otherwise their names go between `fact` and `advice`.
    pub(crate) fn if_used_by(jobs: Vec<String>, fact: &str, advice: &str) -> Result<()> {
        const NAMES_QUOTED: usize = 10;
        let quoted = jobs[..jobs.len().min(NAMES_QUOTED)].join("`, `");
        let names = match jobs.len() {
            0 => return Ok(()),
            1 => format!("the job `{quoted}`"),
            count if count <= NAMES_QUOTED => format!("the jobs `{quoted}`"),
            count => format!("the jobs `{quoted}` and {} more", count - NAMES_QUOTED),
        };
        Err(Self::InUse { detail: format!("{fact} {names}; {advice}"), jobs })
    }

    pub fn invalid(pointer: &str, detail: impl Into<String>) -> Self {
        Self::Invalid(Violation::new(pointer, detail))
    }

    /// Whether a unique key was taken.
    pub fn is_duplicate(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.is_unique_violation())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match Outage::of(&error) {
            Some(outage) => Self::Unavailable(outage, error),
            None => Self::Database(error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl From<Error> for longshore_model::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound(message) => ErrorCode::InvalidConfig.because(message),
            other => ErrorCode::Internal.because(other.to_string()),
        }
    }
}
