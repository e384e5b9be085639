//! Dry runs of a replace: which keys would change.

use longshore_model::{Change, HasSecrets};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ReplaceOptions {
    /// Save nothing, and answer with the keys that would change.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    /// The JSON pointer of each key that would change, secrets included. A list counts as one key.
    changed: Vec<String>,
}

impl Changes {
    pub fn between<T: Clone + HasSecrets>(old: &T, new: &T) -> Self {
        let changes = Change::between(Some(old), Some(new), T::without_secrets);
        Self { changed: changes.into_iter().map(|change| change.pointer).collect() }
    }
}
