//! `longshore check`

use anyhow::Result;
use clap::Args;
use longshore_model::{DataSource, Error, ErrorCode, SourceType};
use serde::Serialize;
use serde_json::json;

use super::Workplace;
use crate::job_file::{FileArguments, Invalid, Loaded, Purpose};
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
        let connections = if self.offline { Vec::new() } else { test(&loaded.file.data_sources).await? };
        let (ok, warnings) = (connections.iter().all(|connection| connection.ok), loaded.document.warnings());
        let result = json!({"ok": ok, "dataSources": connections, "warnings": warnings});
        self.format.show(&result, || self.describe(&loaded, &connections))?;
        warnings.iter().for_each(|warning| remark("warning", warning));
        connections.iter().filter_map(|connection| connection.error.as_ref()).for_each(explain);
        Ok(Exit::success_if(ok))
    }

    fn validate(&self) -> Result<Loaded, Invalid> {
        let loaded = self.file.load(Purpose::Use)?;
        let violations = (0..loaded.file.jobs.len()).flat_map(|index| loaded.source_violations(index));
        loaded.document.refuse_any(violations.collect())?;
        Ok(loaded)
    }

    fn describe(&self, loaded: &Loaded, connections: &[Connection]) -> String {
        let sources = counted(loaded.file.data_sources.len() as u64, "data source");
        let jobs = counted(loaded.file.jobs.len() as u64, "job");
        let verdict = format!("{} is valid: {sources}, {jobs}", self.file.file.display());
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

/// All at once, so that servers which don't answer cost one time-out together.
async fn test(sources: &[DataSource]) -> Result<Vec<Connection<'_>>> {
    let connectors = Workplace::open()?.connectors();
    let tests = sources.iter().map(async |source| {
        let error = connectors.test(source).await.err();
        Connection { name: &source.name, kind: source.kind, ok: error.is_none(), error }
    });
    Ok(futures_util::future::join_all(tests).await)
}
