//! A job's `alerts`.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, FixedOffset, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::scalars::spelled_as_text;
use crate::{Span, TimeOfDay};

/// Who is told, how, and at which moments.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AlertRule {
    /// The moments at which to tell.
    pub on: Vec<AlertEvent>,
    /// User names. A rule whose channels are all webhooks needs none.
    #[serde(default)]
    pub recipients: Vec<String>,
    /// `inApp`, `email`, or the name of a webhook in the daemon's configuration.
    pub channels: Vec<String>,
    /// For `lateStart`: when the run should have begun reading.
    pub start_by: Option<Deadline>,
    /// For `lateFinish`: when the run should have ended.
    pub finish_by: Option<Deadline>,
    /// For `finalFailure`: further failures of the same cause and data date are counted, and told this often. By
    /// default `1h`.
    pub repeat_after: Option<Span>,
}

impl AlertRule {
    pub const IN_APP: &str = "inApp";
    pub const EMAIL: &str = "email";

    /// How often it repeats one cause of failure. `None` if it tells every failure, or none.
    pub fn reminder_interval(&self) -> Option<Span> {
        let folds = self.on.contains(&AlertEvent::FinalFailure) && !self.on.contains(&AlertEvent::EveryFailure);
        folds.then(|| self.repeat_after.unwrap_or(Span::from_secs(3600)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum AlertEvent {
    FinalFailure,
    EveryFailure,
    Success,
    LateStart,
    LateFinish,
    NoDelivery,
    Dirty,
    Warning,
    Recovered,
    CalendarEnding,
    MailRefused,
}

/// What an alert knows besides its run. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum AlertDetail {
    Miss(Miss),
    /// The runs that have failed since the job last succeeded.
    Failures {
        count: u64,
        since: DateTime<Utc>,
    },
    Calendar {
        name: String,
        through: NaiveDate,
    },
    /// What the mail server said to the login.
    MailRefused(String),
}

/// A delivery that didn't come. Its times are on the job's clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Miss {
    pub due_at: DateTime<FixedOffset>,
    pub files_landed: u64,
    pub files_expected: u64,
    pub last_delivery_at: Option<DateTime<FixedOffset>>,
}

impl fmt::Display for AlertEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A time of day (`06:00`: the next one after the scheduled time), or a duration from the scheduled time (`2h`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deadline {
    At(TimeOfDay),
    After(Span),
}
spelled_as_text!(Deadline, "06:00");

impl utoipa::PartialSchema for Deadline {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        let meaning = "A time of day (`06:00`: the next after the scheduled time), or a duration from it (`2h`).";
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .description(Some(meaning))
            .into()
    }
}

impl ToSchema for Deadline {}

impl FromStr for Deadline {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let deadline = text.parse().map(Self::At).or_else(|_| text.parse().map(Self::After));
        deadline.map_err(|_| format!("`{text}` is neither a time of day such as `06:00` nor a duration such as `2h`"))
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(time) => time.fmt(formatter),
            Self::After(span) => span.fmt(formatter),
        }
    }
}
