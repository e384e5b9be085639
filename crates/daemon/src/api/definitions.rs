//! From a request's JSON to a valid data source or job: the model's own checks, the secrets that a replace keeps, and
//! the checks that only a daemon can make.

use std::sync::Arc;

use longshore_model::{AlertRule, Calendar, DataSource, HasSecrets, Job, SourceType, Violation, from_json};
use longshore_store::Application;
use serde_json::Value;

use super::Services;
use super::extract::without_keys;
use super::problem::{Result, refuse_any};

const READ_ONLY_SOURCE_KEYS: [&str; 3] = ["seenHostKey", "lockedUntil", "secretsSet"];
const READ_ONLY_JOB_KEYS: [&str; 11] = [
    "paused",
    "nextRunAt",
    "lastRun",
    "secretsSet",
    "lastDeliveryAt",
    "nextDeliveryBy",
    "overdue",
    "overdueSince",
    "followedBy",
    "project",
    "warnings",
];

/// Nothing, where `found` failed only because there is no such thing.
pub fn if_exists<T>(found: Result<T, longshore_store::Error>) -> Result<Option<T>> {
    match found {
        Err(longshore_store::Error::NotFound(_)) => Ok(None),
        found => Ok(Some(found?)),
    }
}

impl Services {
    pub(super) async fn read_source(&self, body: Value, stored: Option<&DataSource>) -> Result<DataSource> {
        let body = without_keys(body, &READ_ONLY_SOURCE_KEYS);
        let mut source: DataSource = from_json(&body)?;
        if let Some(stored) = stored {
            source = source.keep_secrets(&body, stored)?;
        }
        refuse_any(source.violations())?;
        refuse_any(self.local_violation(&source).into_iter().collect())?;
        if stored
            .is_none_or(|stored| (&stored.private_key, &stored.passphrase) != (&source.private_key, &source.passphrase))
        {
            check_key(&source).await?;
        }
        Ok(source)
    }

    fn local_violation(&self, source: &DataSource) -> Option<Violation> {
        let (pointer, path) = match source.kind {
            SourceType::Local => ("/rootPath", source.root_path()),
            SourceType::Sqlite => ("/path", source.path.as_deref()?),
            _ => return None,
        };
        self.config
            .local_roots()
            .check(path.as_ref())
            .err()
            .map(|error| Violation::new(pointer, format!("can't use {path}: {error}")))
    }

    pub(super) async fn read_job(&self, body: Value, stored: Option<&Job>) -> Result<Job> {
        self.read_job_beside(&Application::default(), body, stored).await
    }

    /// The saved job that has the body's `name` or, failing that, its `renamedFrom`.
    pub(super) async fn job_replaced_by(&self, body: &Value) -> Result<Option<Job>> {
        for name in ["name", "renamedFrom"].map(|key| body[key].as_str()).into_iter().flatten() {
            if let Some(stored) = if_exists(self.store.job(name).await)? {
                return Ok(Some(stored.job));
            }
        }
        Ok(None)
    }

    /// The calendar of that name, or a violation at `pointer`.
    pub(super) async fn named_calendar(&self, pointer: &str, name: Option<&str>) -> Result<Option<Arc<Calendar>>> {
        let Some(name) = name else { return Ok(None) };
        let calendar = if_exists(self.store.calendar(name).await)?;
        Ok(Some(calendar.ok_or_else(|| Violation::new(pointer, format!("there is no calendar `{name}`")))?))
    }

    /// The job may name the data sources and calendars that are to be saved with it.
    pub(super) async fn read_job_beside(&self, others: &Application, body: Value, stored: Option<&Job>) -> Result<Job> {
        let body = without_keys(body, &READ_ONLY_JOB_KEYS);
        let mut job: Job = from_json(&body)?;
        job.timezone.get_or_insert_with(longshore_runner::machine_timezone);
        if let Some(stored) = stored {
            job = job.keep_secrets(&body, stored)?;
        }

        let mut sources = Vec::new();
        for name in [&job.reader.data_source, job.writer.data_source()] {
            sources.extend(
                others.data_sources.iter().map(|(source, _)| source).find(|source| source.name == name).cloned(),
            );
            sources.extend(if_exists(self.store.source(name).await)?.map(|stored| stored.source));
        }
        let kind_of = |name: &str| sources.iter().find(|source| source.name == name).map(|source| source.kind);
        let mut violations = [job.violations(), job.secret_violations()].concat();
        for violation in job.source_violations(kind_of) {
            if violations.iter().all(|earlier| earlier.pointer != violation.pointer) {
                violations.push(violation);
            }
        }
        let mut calendars = Vec::new();
        for (pointer, name) in job.calendar_names().collect::<Vec<_>>() {
            match others.calendars.iter().find(|calendar| calendar.name == name) {
                Some(calendar) => calendars.push(Arc::new(calendar.clone())),
                None => match self.named_calendar(pointer, Some(name)).await {
                    Ok(calendar) => calendars.extend(calendar),
                    Err(problem) => violations.extend(problem.into_violations()?),
                },
            }
        }
        job.calendar = calendars.into_iter().find(|calendar| job.schedule.calendar() == Some(&calendar.name));
        if violations.is_empty()
            && job.calendar.is_some()
            && !job.schedule.is_manual()
            && job.timetable().next_after(self.store.now()).is_none()
        {
            violations.push(Violation::new(
                "/schedule/calendar",
                "has no working day on which the schedule is due; see `onHoliday`",
            ));
        }
        let keeps_its_time =
            stored.is_some_and(|stored| (&stored.schedule, stored.zone()) == (&job.schedule, job.zone()));
        if !keeps_its_time && job.schedule.is_past(job.zone(), self.store.now()) {
            violations.push(Violation::new("/schedule/at", format!("is already past in {}", job.zone())));
        }
        violations.extend(self.unknown_addressees(&job.alerts).await?);
        refuse_any(violations).map(|()| job)
    }

    async fn unknown_addressees(&self, rules: &[AlertRule]) -> Result<Vec<Violation>> {
        if rules.is_empty() {
            return Ok(Vec::new());
        }
        let (users, channels) = (self.store.all_users().await?, self.config.channels());
        let recipients = each_name(rules, "recipients", |rule| &rule.recipients)
            .filter(|(_, name)| users.iter().all(|user| user.name != *name))
            .map(|(pointer, name)| Violation::new(pointer, format!("there is no user `{name}`")));
        let known = channels.join("`, `");
        let channels = each_name(rules, "channels", |rule| &rule.channels)
            .filter(|(_, name)| !channels.contains(name))
            .map(|(pointer, name)| Violation::new(pointer, format!("`{name}` is not one of `{known}`")));
        Ok(recipients.chain(channels).collect())
    }

    /// What doesn't stop a valid job from being saved, but needs attention.
    pub(super) async fn job_warnings(&self, job: &Job) -> Result<Vec<Violation>> {
        let mut warnings = self.mail_warnings(job).await?;
        warnings.extend(job.warnings(self.store.now()));
        Ok(warnings)
    }

    /// Mail that a valid job asks for, and that would wait in the outbox until something else is set up.
    async fn mail_warnings(&self, job: &Job) -> Result<Vec<Violation>> {
        if job.alerts.is_empty() {
            return Ok(Vec::new());
        }
        let users = self.store.all_users().await?;
        let mut warnings = Vec::new();
        for (index, rule) in job.alerts.iter().enumerate() {
            if !rule.channels.iter().any(|channel| channel == AlertRule::EMAIL) {
                continue;
            }
            if self.config.smtp.is_none() {
                let detail = "mail will wait until the daemon's configuration has an `[smtp]` section";
                warnings.push(Violation::new(format!("/alerts/{index}/channels"), detail));
            }
            for user in users.iter().filter(|user| user.email.is_none() && rule.recipients.contains(&user.name)) {
                let detail = format!("mail will wait until the user `{}` has an `email`", user.name);
                warnings.push(Violation::new(format!("/alerts/{index}/recipients"), detail));
            }
        }
        Ok(warnings)
    }
}

/// A key that can't be read must not take the place of one that works.
async fn check_key(source: &DataSource) -> Result<(), Violation> {
    if let Some(jump_host) = source.jump_host_source() {
        check_own_key(&jump_host).await.map_err(|violation| violation.under("/jumpHost"))?;
    }
    check_own_key(source).await
}

async fn check_own_key(source: &DataSource) -> Result<(), Violation> {
    longshore_remote::check_private_key(source).await.map_err(|error| {
        let pointer = if error.message.contains("`passphrase`") { "/passphrase" } else { "/privateKey" };
        Violation::new(pointer, error.message)
    })
}

/// Each name in one list of every rule, with its pointer.
fn each_name<'a>(
    rules: &'a [AlertRule],
    key: &'a str,
    list: fn(&AlertRule) -> &Vec<String>,
) -> impl Iterator<Item = (String, &'a str)> {
    rules.iter().enumerate().flat_map(move |(rule_index, rule)| {
        let pointer = move |index| format!("/alerts/{rule_index}/{key}/{index}");
        list(rule).iter().enumerate().map(move |(index, name)| (pointer(index), name.as_str()))
    })
}
