//! The format of a reader's files, and the keys that only some formats have.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What the widths of fixed-width fields count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum WidthUnit {
    #[default]
    Bytes,
    Characters,
}
