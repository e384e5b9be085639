//! Where the [`crate::Secret`]s of data sources and jobs are.
//!
//! Storing, hiding and keeping a secret all go by the two tables here, so a new one costs a line. Its field must be an
//! `Option`. A test fails for any `Secret` in the JSON Schema that has no line.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{DataSource, Job, Reader, Violation, from_json};

/// A key that holds a secret, or a list of them.
pub struct SecretKey {
    pub pointer: &'static str,
    /// A replace that leaves the secret out keeps it only if the values at these pointers have not changed.
    bound_to: &'static [&'static [&'static str]],
}

const fn secret(pointer: &'static str, bound_to: &'static [&'static [&'static str]]) -> SecretKey {
    SecretKey { pointer, bound_to }
}

// A secret is bound to its account, and to every hop on the way there: a hop chooses where the connection really ends.
const SERVER: &[&str] = &["/host", "/port", "/username", "/endpoint", "/region", "/bucket", "/accessKeyId"];
const PROXY: &[&str] = &["/proxy/type", "/proxy/host", "/proxy/port", "/proxy/username"];
const JUMP_HOST: &[&str] = &["/jumpHost/host", "/jumpHost/port", "/jumpHost/username"];

/// A passphrase comes after the key that it is bound to.
const SOURCE_SECRETS: &[SecretKey] = &[
    secret("/password", &[SERVER, PROXY, JUMP_HOST]),
    secret("/privateKey", &[SERVER, PROXY, JUMP_HOST]),
    secret("/passphrase", &[SERVER, PROXY, JUMP_HOST, &["/privateKey"]]),
    secret("/clientKey", &[SERVER, PROXY]),
    secret("/secretAccessKey", &[SERVER, PROXY]),
    secret("/sessionToken", &[SERVER, PROXY]),
    secret("/proxy/password", &[PROXY]),
    secret("/jumpHost/password", &[PROXY, JUMP_HOST]),
    secret("/jumpHost/privateKey", &[PROXY, JUMP_HOST]),
    secret("/jumpHost/passphrase", &[PROXY, JUMP_HOST, &["/jumpHost/privateKey"]]),
];

const ARCHIVE_PASSWORD: &str = "/reader/archivePassword";

const JOB_SECRETS: &[SecretKey] = &[
    secret(ARCHIVE_PASSWORD, &[]),
    secret("/reader/pgp/privateKey", &[]),
    secret("/reader/pgp/passphrase", &[&["/reader/pgp/privateKey"]]),
    secret("/writer/pgp/privateKey", &[]),
    secret("/writer/pgp/passphrase", &[&["/writer/pgp/privateKey"]]),
];

/// An object's secrets, by JSON pointer. The state database holds this as encrypted JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredSecrets")]
pub struct Secrets(BTreeMap<String, Value>);

/// The last two are how 0.1.0 stored a data source's secrets, and a job's.
#[derive(Deserialize)]
#[serde(untagged)]
enum StoredSecrets {
    Named(BTreeMap<String, Value>),
    Login([Value; 3]),
    ArchivePassword(String),
}

impl From<StoredSecrets> for Secrets {
    fn from(stored: StoredSecrets) -> Self {
        Self(match stored {
            StoredSecrets::Named(secrets) => secrets,
            StoredSecrets::Login(values) => {
                let pointers = ["/password", "/privateKey", "/passphrase"].map(str::to_owned);
                pointers.into_iter().zip(values).filter(|(_, value)| !value.is_null()).collect()
            }
            StoredSecrets::ArchivePassword(password) => [(ARCHIVE_PASSWORD.to_owned(), password.into())].into(),
        })
    }
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts them back into the JSON of the object that they were taken from.
    pub fn restore(self, object: &mut Value) {
        for (pointer, secret) in self.0 {
            insert(object, &pointer, secret);
        }
    }
}

pub trait HasSecrets: Serialize + DeserializeOwned {
    const SECRET_KEYS: &'static [SecretKey];

    /// The JSON in which a changed address is looked for.
    fn address_json(&self) -> Value {
        json!(self)
    }

    /// Whether this object may have the key at all.
    fn takes(&self, _pointer: &str) -> bool {
        true
    }

    fn is_secret(pointer: &str) -> bool {
        Self::SECRET_KEYS.iter().any(|key| key.pointer == pointer)
    }

    /// The object's JSON without its secrets, and the secrets.
    fn split_secrets(&self) -> (Value, Secrets) {
        let mut object = json!(self);
        let take = |key: &SecretKey| Some((key.pointer.to_owned(), remove(&mut object, key.pointer)?));
        let secrets = Secrets(Self::SECRET_KEYS.iter().filter_map(take).collect());
        (object, secrets)
    }

    fn secrets(&self) -> Secrets {
        self.split_secrets().1
    }

    fn without_secrets(self) -> Self {
        match self.split_secrets() {
            (_, secrets) if secrets.is_empty() => self,
            (object, _) => serde_json::from_value(object).expect("every secret is optional"),
        }
    }

    /// The secrets that are set, as the API's `secretsSet` names them: `password`, `proxy.password`.
    fn secret_names(&self) -> Vec<String> {
        let secrets = self.secrets();
        let name = |key: &SecretKey| match key.pointer {
            ARCHIVE_PASSWORD => "archivePassword".to_owned(),
            pointer => pointer[1..].replace('/', "."),
        };
        Self::SECRET_KEYS.iter().filter(|key| secrets.0.contains_key(key.pointer)).map(name).collect()
    }

    /// Adds the secrets of `stored` that `request`, from which `self` was read, leaves out. One set to `null` is not kept.
    fn keep_secrets(self, request: &Value, stored: &Self) -> Result<Self, Violation> {
        let is_wanted = |key: &&SecretKey| request.pointer(key.pointer).is_none() && self.takes(key.pointer);
        let left_out = Self::SECRET_KEYS.iter().filter(is_wanted);
        let mut object = json!(self);
        secrets_to_keep(left_out, self.address_json(), &stored.address_json()).restore(&mut object);
        from_json(&object)
    }
}

impl HasSecrets for DataSource {
    const SECRET_KEYS: &'static [SecretKey] = SOURCE_SECRETS;

    /// Writing a default out doesn't change the address.
    fn address_json(&self) -> Value {
        json!(Self { port: Some(self.port()), username: Some(self.username().to_owned()), ..self.clone() })
    }

    fn takes(&self, pointer: &str) -> bool {
        self.kind.keys().any(|key| pointer.split('/').nth(1) == Some(key))
    }
}

impl HasSecrets for Job {
    const SECRET_KEYS: &'static [SecretKey] = JOB_SECRETS;
}

impl Reader {
    /// Adds the secrets of `job`'s reader that this one lacks. Call it before the dates are filled in.
    pub fn borrow_secrets(self, job: &Job) -> Result<Self, Violation> {
        let mut object = json!({"reader": self});
        let lacking = JOB_SECRETS.iter().filter(|key| object.pointer(key.pointer).is_none_or(Value::is_null));
        secrets_to_keep(lacking, object.clone(), &json!(job)).restore(&mut object);
        from_json(&object["reader"])
    }
}

fn secrets_to_keep<'a>(keys: impl Iterator<Item = &'a SecretKey>, mut given: Value, stored: &Value) -> Secrets {
    let mut kept = Secrets::default();
    for key in keys {
        let is_unchanged = key.bound_to.iter().copied().flatten().all(|pointer| is_same_at(pointer, &given, stored));
        if let Some(secret) = stored.pointer(key.pointer).filter(|_| is_unchanged) {
            // A passphrase further down is compared with its key as kept.
            insert(&mut given, key.pointer, secret.clone());
            kept.0.insert(key.pointer.to_owned(), secret.clone());
        }
    }
    kept
}

fn is_same_at(pointer: &str, a: &Value, b: &Value) -> bool {
    match (a.pointer(pointer), b.pointer(pointer)) {
        (Some(Value::String(a)), Some(Value::String(b))) if pointer.ends_with("/host") => a.eq_ignore_ascii_case(b),
        (a, b) => a == b,
    }
}

/// Does nothing if the object that would hold the key is missing.
fn insert(root: &mut Value, pointer: &str, value: Value) {
    if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(members)) = root.pointer_mut(parent)
    {
        members.insert(key.to_owned(), value);
    }
}

fn remove(root: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    root.pointer_mut(parent)?.as_object_mut()?.shift_remove(key).filter(|value| !value.is_null())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_kept_only_while_every_hop_before_it_is_unchanged() {
        let stored = json!({
            "host": "a", "password": "1",
            "proxy": {"host": "b", "password": "2"},
            "jumpHost": {"host": "c", "privateKey": "3", "passphrase": "4"},
        });
        for (hosts, expected) in
            [(["A", "B", "C"], "3412"), (["x", "b", "c"], "342"), (["a", "b", "x"], "2"), (["a", "x", "c"], "")]
        {
            let given = json!({"host": hosts[0], "proxy": {"host": hosts[1]}, "jumpHost": {"host": hosts[2]}});
            let Secrets(kept) = secrets_to_keep(SOURCE_SECRETS.iter(), given, &stored);
            assert_eq!(kept.len(), expected.len(), "{hosts:?}");
            assert!(kept.values().all(|secret| expected.contains(secret.as_str().unwrap())), "{hosts:?}");
        }
    }

    #[test]
    fn secrets_stored_by_position_get_their_names() {
        let named = |stored: Value| json!(serde_json::from_value::<Secrets>(stored).unwrap());
        assert_eq!(named(json!([null, "key", "phrase"])), json!({"/passphrase": "phrase", "/privateKey": "key"}));
        assert_eq!(named(json!("sesame")), json!({ARCHIVE_PASSWORD: "sesame"}));
    }
}
