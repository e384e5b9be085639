//! A job's `expect`.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Span, TimeOfDay};

/// What the partner should deliver. A miss sends the alert `noDelivery`, and the job is overdue until a delivery lands.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Expect {
    /// `files` must have landed between midnight and this time, each day.
    pub by: Option<TimeOfDay>,
    /// Keeps `by` to this calendar's working days.
    pub calendar: Option<String>,
    /// With `by`: how many files. By default one.
    pub files: Option<u64>,
    /// Instead of `by`: the longest time between deliveries.
    pub every: Option<Span>,
    /// A delivery gets a warning if its records differ from the median of the last ten by more than this share.
    pub volume_within: Option<f64>,
}
