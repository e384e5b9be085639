//! From a request's JSON to a valid data source or job: the model's own checks, the secrets that a replace keeps, and
//! the checks that only a daemon can make.

use longshore_model::{AlertRule, DataSource, HasSecrets, Job, SourceType, Violation, from_json};
use serde_json::Value;

use super::Services;
use super::extract::without_keys;
use super::problem::{Result, refuse_any};

const READ_ONLY_SOURCE_KEYS: [&str; 3] = ["seenHostKey", "lockedUntil", "secretsSet"];
const READ_ONLY_JOB_KEYS: [&str; 4] = ["paused", "nextRunAt", "lastRun", "secretsSet"];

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
        let body = without_keys(body, &READ_ONLY_JOB_KEYS);
        let mut job: Job = from_json(&body)?;
        job.timezone.get_or_insert_with(longshore_runner::machine_timezone);
        if let Some(stored) = stored {
            job = job.keep_secrets(&body, stored)?;
        }

        let mut sources = Vec::new();
        for name in [&job.reader.data_source, job.writer.data_source()] {
            sources.extend(if_exists(self.store.source(name).await)?.map(|stored| stored.source));
        }
        let kind_of = |name: &str| sources.iter().find(|source| source.name == name).map(|source| source.kind);
        let mut violations = job.violations();
        for violation in job.source_violations(kind_of) {
            if violations.iter().all(|earlier| earlier.pointer != violation.pointer) {
                violations.push(violation);
            }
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

    /// Mail that a valid job asks for, and that would wait in the outbox until something else is set up.
    pub(super) async fn mail_warnings(&self, job: &Job) -> Result<Vec<Violation>> {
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
