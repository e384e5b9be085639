//! The route behind the console's first page.

use axum::Json;
use axum::extract::{Query, State};
use chrono::{Days, NaiveDate, NaiveTime};
use chrono_tz::Tz;
use longshore_model::{Concern, Role, Run, instant_of};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::problem::Result;
use super::{App, Routes};

const RUNS_SHOWN: u32 = 50;

pub fn routes() -> Routes {
    Routes::default().routes(allow(Role::Viewer, routes!(get_overview)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OverviewQuery {
    /// How many days to look back, counting today.
    #[param(minimum = 1, maximum = 255, default = 14, value_type = Option<u8>)]
    days: Option<std::num::NonZeroU8>,
    /// The zone of those days. By default the machine's.
    #[param(value_type = Option<String>)]
    timezone: Option<Tz>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Overview {
    jobs: u64,
    paused_jobs: u64,
    /// Jobs that have missed an expected delivery. `GET /jobs?overdue=true` lists them.
    overdue_jobs: u64,
    /// Failed runs, until their files or their data date have landed or they are dismissed.
    failed: RunGroup,
    /// Runs that have raised a late alert and have not ended. Each is also in the group of its state.
    late: RunGroup,
    waiting: RunGroup,
    running: RunGroup,
    queued: RunGroup,
    /// Oldest first, by the day on which runs ended.
    days: Vec<DayTotals>,
}

#[derive(Serialize, ToSchema)]
struct RunGroup {
    count: u64,
    /// How many jobs `GET /attention` lists for this concern.
    jobs: u64,
    /// The newest 50.
    runs: Vec<Run>,
}

#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DayTotals {
    date: NaiveDate,
    records_written: u64,
    runs_succeeded: u64,
    runs_failed: u64,
}

/// Summarise what needs attention, and what was loaded each day
#[utoipa::path(get, path = "/overview", params(OverviewQuery), responses((status = 200, body = Overview)))]
async fn get_overview(State(app): App, Query(query): Query<OverviewQuery>) -> Result<Json<Overview>> {
    let (store, zone) = (&app.store, query.timezone.unwrap_or_else(longshore_runner::machine_timezone));
    let today = store.now().with_timezone(&zone).date_naive();
    let first_day = today - Days::new(query.days.map_or(14, |days| u64::from(days.get())) - 1);
    let since = instant_of(first_day.and_time(NaiveTime::MIN), zone);

    let dates = first_day.iter_days().take_while(|&date| date <= today);
    let mut days: Vec<_> = dates.map(|date| DayTotals { date, ..DayTotals::default() }).collect();
    for quarter in store.totals_since(since).await? {
        let date = quarter.start.with_timezone(&zone).date_naive();
        if let Some(day) = days.iter_mut().find(|day| day.date == date) {
            day.records_written += quarter.records_written;
            day.runs_succeeded += quarter.succeeded;
            day.runs_failed += quarter.failed;
        }
    }

    let concerns = &store.job_concerns(None).await?;
    let group = |concern| async move {
        let jobs = concerns.iter().filter(|found| found.concern == concern).count() as u64;
        store.runs_of_concern(concern, RUNS_SHOWN).await.map(|(count, runs)| RunGroup { count, jobs, runs })
    };
    let (jobs, paused_jobs) = store.job_counts().await?;
    Ok(Json(Overview {
        jobs,
        paused_jobs,
        overdue_jobs: store.overdue_job_count().await?,
        failed: group(Concern::Failed).await?,
        late: group(Concern::Late).await?,
        waiting: group(Concern::Waiting).await?,
        running: group(Concern::Running).await?,
        queued: group(Concern::Queued).await?,
        days,
    }))
}
