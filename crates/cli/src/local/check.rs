//! `longshore check`

use anyhow::Result;
use chrono::Utc;
use clap::Args;
use longshore_model::{DataSource, Error, ErrorCode, Job, RunDates, SourceType, Violation, find_cycle};
use serde::Serialize;
use serde_json::json;

use super::Workplace;
use crate::job_file::{FileArguments, FileSet, Invalid, Purpose};
use crate::output::{Exit, Format, counted, explain, remark, say_json, table};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    file: FileArguments,
    /// Only validate; connect to nothing
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Connection<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    kind: SourceType,
    ok: bool,
    error: Option<Error>,
}

/// What a database says of one job's statements.
#[derive(Serialize)]
struct Query<'a> {
    job: &'a str,
    ok: bool,
    error: Option<Error>,
}

impl Check {
    pub async fn execute(self) -> Result<Exit> {
        let loaded = match self.validate() {
            Ok(loaded) => loaded,
            Err(invalid) if self.format.json => {
                say_json(&json!({"ok": false, "error": ErrorCode::InvalidConfig.because(invalid.to_string())}))?;
                return Err(invalid.into());
            }
            Err(invalid) => return Err(invalid.into()),
        };
        let connections = if self.offline { Vec::new() } else { test(loaded.sources().collect()).await? };
        let queries = check_queries(&loaded, &connections).await?;
        let ok = connections.iter().all(|connection| connection.ok) && queries.iter().all(|query| query.ok);
        let mut warnings = loaded.warnings();
        let doubtful = of_each_job(&loaded, |job| loaded.complete(job).warnings(Utc::now()));
        warnings.extend(doubtful.into_iter().map(|warning| loaded.describe(warning)));
        let result = json!({"ok": ok, "dataSources": connections, "queries": queries, "warnings": warnings});
        self.format.show(&result, || self.describe(&loaded, &connections) + &describe_queries(&queries))?;
        warnings.iter().for_each(|warning| remark("warning", warning));
        connections.iter().filter_map(|connection| connection.error.as_ref()).for_each(explain);
        queries.iter().filter_map(|query| query.error.as_ref()).for_each(explain);
        Ok(Exit::success_if(ok))
    }

    fn validate(&self) -> Result<FileSet, Invalid> {
        let loaded = self.file.load(Purpose::Use)?;
        let mut violations = of_each_job(&loaded, |job| loaded.reference_violations(job));
        let jobs: Vec<&Job> = loaded.jobs().collect();
        let links = jobs.iter().map(|job| (job.name.clone(), job.after.clone())).collect();
        violations
            .extend(find_cycle(&links, &jobs).map(|(index, violation)| violation.under(&format!("/jobs/{index}"))));
        if violations.is_empty() { Ok(loaded) } else { Err(loaded.invalid(violations)) }
    }

    fn describe(&self, loaded: &FileSet, connections: &[Connection]) -> String {
        let sources = counted(loaded.sources().count() as u64, "data source");
        let jobs = counted(loaded.jobs().count() as u64, "job");
        let verdict = match &self.file.files[..] {
            [only] => format!("{} is valid: {sources}, {jobs}", only.display()),
            _ => format!("the files are valid: {sources}, {jobs}"),
        };
        if connections.is_empty() {
            return verdict;
        }
        let row = |Connection { name, kind, error, .. }: &Connection| {
            let result = error.as_ref().map_or("ok".to_owned(), |error| format!("failed: {}", error.code));
            [name.to_string(), kind.to_string(), result]
        };
        format!("{verdict}\n\n{}", table(&["DATA SOURCE", "TYPE", "CONNECTION"], connections.iter().map(row)))
    }
}

fn of_each_job(files: &FileSet, find: impl Fn(&Job) -> Vec<Violation>) -> Vec<Violation> {
    let of_job = |(index, job)| find(job).into_iter().map(move |violation| violation.under(&format!("/jobs/{index}")));
    files.jobs().enumerate().flat_map(of_job).collect()
}

/// All at once, so that servers which don't answer cost one time-out together.
async fn test(sources: Vec<&DataSource>) -> Result<Vec<Connection<'_>>> {
    let connectors = Workplace::open()?.connectors();
    let tests = sources.into_iter().map(async |source| {
        let error = connectors.test(source).await.err();
        Connection { name: &source.name, kind: source.kind, ok: error.is_none(), error }
    });
    Ok(futures_util::future::join_all(tests).await)
}

/// For the jobs whose database has answered, so that a refused login isn't tried again.
async fn check_queries<'a>(loaded: &'a FileSet, connections: &[Connection<'_>]) -> Result<Vec<Query<'a>>> {
    let has_answered = |name: &str| connections.iter().any(|connection| connection.ok && connection.name == name);
    let mut queries = Vec::new();
    for job in loaded.jobs().filter(|job| job.reader.is_query() && has_answered(&job.reader.data_source)) {
        let feed = loaded.feed(Some(&job.name))?;
        let zone = feed.job.zone();
        let reader = job.reader.with_dates(RunDates::scheduled(&feed.job, Utc::now()), zone);
        let error = Workplace::open()?.connectors().check_query(&feed.source, &reader, zone).await.err();
        queries.push(Query { job: &job.name, ok: error.is_none(), error });
    }
    Ok(queries)
}

fn describe_queries(queries: &[Query]) -> String {
    if queries.is_empty() {
        return String::new();
    }
    let row = |Query { job, error, .. }: &Query| {
        [job.to_string(), error.as_ref().map_or("ok".to_owned(), |error| format!("failed: {}", error.code))]
    };
    format!("\n\n{}", table(&["JOB", "QUERY"], queries.iter().map(row)))
}
