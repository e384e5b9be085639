//! What makes a change to a job, data source, user or token safe to race and safe to repeat.

use serde::Serialize;

use crate::sql::{Db, Sql, json, sql};
use crate::{Error, Result, Store, digest_of};

/// The versions that a change may be made to.
#[derive(Clone, Debug)]
pub enum IfMatch {
    Any,
    OneOf(Vec<String>),
}

impl IfMatch {
    pub fn check(&self, version: &str, kind: &str, name: &str) -> Result<()> {
        match self {
            Self::OneOf(versions) if versions.iter().all(|expected| expected != version) => Err(Error::Stale(format!(
                "the {kind} `{name}` has changed since it was read; read it again, and make the change to that"
            ))),
            _ => Ok(()),
        }
    }
}

/// An idempotency key and the request that came with it. Both are kept in the row that the request created.
#[derive(Clone, Debug)]
pub struct CreationKey {
    key: String,
    request: String,
}

/// Binds the columns `creation_key` and `creation_request`.
pub(crate) fn bind_creation(insert: Sql, key: Option<&CreationKey>) -> Sql {
    insert.bind(key.map(|it| &it.key)).bind(key.map(|it| &it.request))
}

/// The column `id` of the row of `table` that an earlier request with this key created.
pub(crate) async fn created_by(
    db: &mut Db,
    table: &'static str,
    id: &'static str,
    key: Option<&CreationKey>,
) -> Result<Option<String>> {
    let Some(CreationKey { key, request }) = key else { return Ok(None) };
    let earlier = sql(format!("SELECT {id}, creation_request FROM {table} WHERE creation_key = $1")).bind(key);
    let Some(earlier) = earlier.optional(db).await? else { return Ok(None) };
    if earlier.get::<String>("creation_request")? != *request {
        return Err(Error::invalid("", "this `Idempotency-Key` was used for a different request; send a new one"));
    }
    earlier.get(id).map(Some)
}

impl Store {
    /// Each caller has keys of their own.
    pub fn creation_key(&self, caller: &str, key: &str, request: &impl Serialize) -> CreationKey {
        CreationKey { key: digest_of(&json(&(caller, key))), request: self.vault.digest(request) }
    }
}
