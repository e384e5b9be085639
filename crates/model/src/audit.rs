//! Who did what.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

/// One change, command, login or download.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: String,
    pub at: DateTime<Utc>,
    /// Null for the daemon itself. For a failed login, the name that was tried.
    pub user: Option<String>,
    /// The id of the API token, or `admin_token` for the configured one. Null in the console.
    pub token: Option<String>,
    /// The IP address that the request came from.
    pub address: Option<String>,
    pub action: AuditAction,
    /// Its path in the API, such as `jobs/orders`.
    pub object: String,
    /// For a command, what was asked for.
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum AuditAction {
    Create,
    Update,
    Rename,
    Delete,
    Pause,
    Resume,
    Run,
    Backfill,
    Cancel,
    Retry,
    Replay,
    Dismiss,
    MarkFiles,
    ForgetFiles,
    DownloadDirtyRecords,
    Login,
    FailedLogin,
    Logout,
}

impl std::fmt::Display for AuditAction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// One key whose value changed. A list counts as one key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub pointer: String,
    /// Null if the key was not set. For a secret, both values are null.
    pub from: Value,
    pub to: Value,
}

impl Change {
    /// The keys in which two objects differ. `None` is an object that doesn't exist. Secrets count in the comparison,
    /// but values are taken from what `without_secrets` leaves.
    pub fn between<T: Clone + Serialize>(old: Option<&T>, new: Option<&T>, without_secrets: fn(T) -> T) -> Vec<Self> {
        let whole = |object: Option<&T>| object.map_or(json!({}), |object| json!(object));
        let shown = |object: Option<&T>| json!(object.cloned().map(without_secrets));
        let [shown_old, shown_new] = [old, new].map(shown);
        let value_at = |object: &Value, pointer: &str| object.pointer(pointer).cloned().unwrap_or_default();
        let change = |pointer: String| Self {
            from: value_at(&shown_old, &pointer),
            to: value_at(&shown_new, &pointer),
            pointer,
        };
        differences("", &whole(old), &whole(new)).into_iter().map(change).collect()
    }

    /// The members of a command's request.
    pub fn asked(request: Value) -> Vec<Self> {
        Self::between(None, Some(&request), |request| request)
    }

    pub fn is_secret(&self) -> bool {
        self.from == self.to
    }
}

fn differences(pointer: &str, old: &Value, new: &Value) -> Vec<String> {
    match (old, new) {
        (Value::Object(before), Value::Object(after)) => {
            let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)));
            let pointer_of = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
            keys.flat_map(|key| differences(&pointer_of(key), &old[key], &new[key])).collect()
        }
        _ if old == new => Vec::new(),
        _ => vec![pointer.to_owned()],
    }
}

/// A kind of object that job files hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum ObjectKind {
    Calendar,
    DataSource,
    Job,
}

impl ObjectKind {
    /// Those that others name come first.
    pub const ALL: [Self; 3] = [Self::Calendar, Self::DataSource, Self::Job];

    pub fn noun(self) -> &'static str {
        ["calendar", "data source", "job"][self as usize]
    }

    /// Its list in a job file.
    pub fn key(self) -> &'static str {
        ["calendars", "dataSources", "jobs"][self as usize]
    }
}

/// What an `apply` does to one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    pub kind: ObjectKind,
    pub name: String,
    pub action: AppliedAction,
    /// Of an update or a rename.
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum AppliedAction {
    Create,
    Update,
    Rename,
    Delete,
    Unchanged,
}
