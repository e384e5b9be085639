//! Why a run failed, and the one table that leads from each kind of failure to its retry rule and hint.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum ErrorCode {
    Connection,
    Timeout,
    NoFiles,
    FileMissing,
    FileChanged,
    Target,
    Internal,
    InvalidConfig,
    Authentication,
    HostKey,
    Permission,
    MarkerTimeout,
    BadFile,
    DirtyLimit,
    TooFewRecords,
    Reconcile,
    TargetConflict,
    CommitUnknown,
    AlreadyLoaded,
    FileRevised,
    DuplicateFile,
    Dependency,
}

/// What follows from one kind of failure.
#[derive(Clone, Copy, Debug)]
pub struct ErrorPolicy {
    pub code: ErrorCode,
    pub meaning: &'static str,
    /// Whether another attempt could succeed with nothing changed in the job.
    pub retryable: bool,
    pub hint: &'static str,
}

const fn retried(code: ErrorCode, meaning: &'static str, hint: &'static str) -> ErrorPolicy {
    ErrorPolicy { code, meaning, retryable: true, hint }
}

const fn fatal(code: ErrorCode, meaning: &'static str, hint: &'static str) -> ErrorPolicy {
    ErrorPolicy { code, meaning, retryable: false, hint }
}

/// One row for each code, in the order of [`ErrorCode`].
pub const ERROR_POLICIES: [ErrorPolicy; 22] = {
    use ErrorCode::*;
    [
        retried(
            Connection,
            "A server can't be reached, or the link broke and could not be resumed.",
            "Check the data source's `host` and `port`, and that this machine can reach the server.",
        ),
        retried(
            Timeout,
            "A server made no progress, or the attempt ran out of time.",
            "If the server is only slow, raise the data source's `timeout` or the job's `limits.timeout`.",
        ),
        retried(
            NoFiles,
            "No file matches, or a named file is missing.",
            "Check `reader.path` and the data date. If a day may have no files, set `reader.onNoFiles`.",
        ),
        retried(
            FileMissing,
            "A listed file vanished before it was read.",
            "Something moved the file during the run. Find what else reads that folder, then retry.",
        ),
        retried(
            FileChanged,
            "A file changed after it was listed, or never held still.",
            "The sender is still writing. Wait for it with `reader.successMarker` or `stableFor`.",
        ),
        retried(
            Target,
            "The target failed: a deadlock, a restart, a full disk, a failing statement.",
            "Mend what the target reports, then retry the run.",
        ),
        retried(
            Internal,
            "Longshore could not store its own state, or met a fault of its own.",
            "Check Longshore's log, its state database and its disk, then retry the run.",
        ),
        fatal(
            InvalidConfig,
            "The job or a data source is invalid, or doesn't fit its target.",
            "Correct the key that the message names.",
        ),
        fatal(
            Authentication,
            "A server refused the login. It is tried once, so that the account isn't locked.",
            "Correct the data source's `username`, `password` or `privateKey`, then test it.",
        ),
        fatal(
            HostKey,
            "A server's host key has changed, or its certificate isn't trusted.",
            "Confirm the server's identity with its owner, then set `hostKey` or `caCertificate`.",
        ),
        fatal(
            Permission,
            "The account may not read or write there.",
            "Ask the server's owner to give this account access to what the message names.",
        ),
        fatal(
            MarkerTimeout,
            "The success marker did not come.",
            "Ask the sender for the delivery and retry, or raise `reader.successMarker.retries`.",
        ),
        fatal(
            BadFile,
            "A file is damaged, past a limit, or not in the form that the reader describes.",
            "Preview the file. Adjust the reader to fit it, or ask the sender for a new one.",
        ),
        fatal(
            DirtyLimit,
            "More records are dirty than the job allows.",
            "Look at the run's dirty records. Adjust the reader, or raise `limits.dirtyRecords`.",
        ),
        fatal(
            TooFewRecords,
            "There are fewer records to write than the job demands.",
            "Ask the sender whether the delivery is whole. If it is, lower `limits.minRecords`.",
        ),
        fatal(
            Reconcile,
            "A record count or checksum doesn't match.",
            "The delivery differs from what its sender declared. Ask for it again, then retry.",
        ),
        fatal(
            TargetConflict,
            "The output's name is taken.",
            "Remove what is in the way at the target, or choose another `writer.writeMode`.",
        ),
        fatal(
            CommitUnknown,
            "A commit may have happened, and nothing at the target can tell.",
            "Look in the target for this run's records, then retry with `committed` true or false.",
        ),
        fatal(
            AlreadyLoaded,
            "A file is already in the target, so loading it would double its rows.",
            "Run with `--only-new` to load only what is new, or with `--reload` if you have deleted its rows. To skip \
             loaded files in every run, set `reader.onlyNew`.",
        ),
        fatal(
            FileRevised,
            "A file that was loaded has come again with other bytes.",
            "Set `reader.onRevised` to `replace`, `load` or `skip`. For this file alone, mark it to leave it out, or \
             forget it to load it as new.",
        ),
        fatal(
            DuplicateFile,
            "A file has the same bytes as one under another path.",
            "Set `reader.onDuplicate` to `skip` or `load`. To leave out this file alone, mark it or remove it.",
        ),
        fatal(
            Dependency,
            "A job in `after` did not succeed for the data date in time.",
            "Get that job to succeed for the date, then retry this run. If it is often late, raise `afterTimeout`.",
        ),
    ]
};

impl ErrorCode {
    pub fn policy(self) -> &'static ErrorPolicy {
        &ERROR_POLICIES[self as usize]
    }

    pub fn is_retryable(self) -> bool {
        self.policy().retryable
    }

    /// An error of this kind, with the kind's own hint.
    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
            hint: self.policy().hint.to_owned(),
            data_source: None,
            host_key: None,
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A failure, as users see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = RunError)]
pub struct Error {
    pub code: ErrorCode,
    /// What happened, naming the file and the key concerned. Text from records is hidden from viewers.
    // Mark any such text with `record_text`.
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// The writer's data source, when it is that one which refused a login. Never stored or shown.
    #[serde(skip)]
    pub data_source: Option<String>,
    /// Where an SFTP server's key was refused: that key's fingerprint.
    #[serde(rename = "hostKey", default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, nullable = false)]
    pub host_key: Option<Box<str>>,
}

impl Error {
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_finds_its_own_row() {
        assert_eq!(ErrorCode::Dependency as usize, ERROR_POLICIES.len() - 1);
        for policy in ERROR_POLICIES {
            assert_eq!(policy.code.policy().code, policy.code);
        }
    }
}
