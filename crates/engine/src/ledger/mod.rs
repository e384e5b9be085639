//! The ledger of files, as one attempt uses it.
//!
//! A table's ledger is in its own database and is written in the load's transaction, so it is right whatever becomes
//! of the state. For other targets the state decides. Either way the state gets a copy, for searches.
//!
//! A file's digest is known only once it has been read. So a file that is probably new is loaded at once and judged
//! before the commit, and if the verdict is not what was assumed, the load is undone and done again as it says.

mod after_commit;
mod entries;
mod fingerprint;
mod keys;
mod manage;
mod review;
mod rules;
mod storage;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use longshore_model::{
    ErrorCode, FileWriteMode, Job, LedgerChange, LedgerEntry, LedgerScope, Lookup, OnlyNew, Result, SourceFile,
    SourceType, TableWriteMode, Trigger, Writer, has_dates, paths,
};

pub(crate) use self::after_commit::read_back_entries;
pub use self::fingerprint::{ALL_LOADED, Digester, Fingerprint, Fingerprints};
pub use self::manage::LedgerAccess;
pub(crate) use self::review::{Admitted, Review, Reviewer};
pub(crate) use self::rules::Candidate;
use self::rules::Rules;
pub use self::storage::{Emptied, Ledger, Replaced, StateLedger, TargetLedger};
use crate::context::Context;
use crate::crash_point;

/// How often a step is done again because another run wrote to the ledger first, or more became known of a file.
pub(crate) const MAX_ROUNDS: usize = 10;
/// Longer constants are stored as a hash.
const MAX_CONSTANTS_BYTES: usize = 500;

#[derive(Clone)]
pub(crate) struct FileLedger {
    pub rules: Rules,
    pub scope: LedgerScope,
    /// The table or output file, with its dates filled in.
    target: String,
    /// What a file's path follows in its location.
    source_root: String,
    /// Whether a file at a known path was loaded under this run's constants, even if its entry doesn't say.
    path_fixes_constants: bool,
    target_source: String,
    in_target: Option<Arc<dyn Ledger>>,
    state: Arc<dyn StateLedger>,
}

impl FileLedger {
    pub async fn open(context: &Context) -> Result<Self> {
        let Context { attempt, job, .. } = context;
        let found = context.target.open_ledger().await.map_err(|error| context.of_target(error))?;
        let name_of = |job: &Job| target_name(job, found.schema.as_deref(), attempt.target.kind);
        let name = name_of(&attempt.job);
        let target = name_of(job);
        let server = match attempt.target.path.as_ref() {
            _ if attempt.target.kind.holds_files() => context.engine.connector.root_of(&attempt.target).await?,
            Some(path) => std::path::absolute(path).unwrap_or_else(|_| path.into()).display().to_string(),
            None => {
                let database = attempt.target.database.as_deref().unwrap_or_default();
                format!("{}:{}/{database}", attempt.target.server_name(), attempt.target.port())
            }
        };
        let in_state = keys::hash(&[server.as_bytes(), name.as_bytes()]);
        let source_root = context.source.root().await?;
        let dated_target =
            Some(target.as_str()).filter(|&target| target != name && matches!(job.writer, Writer::Table(_)));
        // A query's path holds its date, so its constants need not.
        let filled = if job.reader.is_query() { &attempt.job } else { job };
        let constants = constants_of(&attempt.job, filled, dated_target);
        let written_constants = constants_of(&attempt.job, &attempt.job, None);
        Ok(Self {
            path_fixes_constants: constants == written_constants || attempt.job.reader.paths_have_dates(),
            rules: rules_of(context, constants, &written_constants),
            scope: LedgerScope { in_target: keys::hash_text(&name), in_state },
            target,
            source_root,
            target_source: attempt.target.name.clone(),
            in_target: found.ledger,
            state: attempt.ledger.clone(),
        })
    }

    pub fn is_in_target(&self) -> bool {
        self.in_target.is_some()
    }

    /// The ledger that decides.
    fn deciding(&self) -> &dyn Ledger {
        self.in_target.as_deref().unwrap_or(&*self.state)
    }

    fn blame(&self, error: longshore_model::Error) -> longshore_model::Error {
        longshore_model::Error { data_source: self.in_target.as_ref().map(|_| self.target_source.clone()), ..error }
    }

    pub fn candidate(&self, file: SourceFile) -> Candidate {
        let location = paths::join(&self.source_root, &file.path);
        Candidate { location_key: keys::hash_text(&location), location, file, earlier: Vec::new() }
    }

    pub async fn entries(&self, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        if matches!(lookup, Lookup::Locations([]) | Lookup::Contents([])) {
            return Ok(Vec::new());
        }
        self.deciding().entries(self.scope, lookup).await.map_err(|error| self.blame(error))
    }

    /// Writes a change that no load carries. False, with nothing changed, if another run was first in the
    /// target's ledger.
    pub async fn write(&self, change: &LedgerChange) -> Result<bool> {
        if change.is_empty() {
            return Ok(true);
        }
        if let Some(in_target) = &self.in_target {
            if !in_target.write(change).await.map_err(|error| self.blame(error))? {
                return Ok(false);
            }
            crash_point("ledger-amended");
        }
        self.state.write(change).await
    }

    /// For a table that has no rows, and so holds none of the files that its ledger lists.
    pub async fn retire_emptied(&self, spares_due: bool) -> Result<()> {
        let emptied = Emptied { target: &self.target, spares_due };
        if let Some(in_target) = &self.in_target {
            in_target.retire_emptied(self.scope, emptied).await.map_err(|error| self.blame(error))?;
            if self.state.has_only_copies(self.scope).await? {
                return Ok(());
            }
        }
        self.state.retire_emptied(self.scope, emptied).await
    }

    /// Leaves out the files whose size and time have been seen, without fetching their entries.
    pub async fn drop_unchanged(&self, candidates: &mut Vec<Candidate>) -> Result<()> {
        if !self.rules.only_new || self.rules.reload || self.rules.has_after_load {
            return Ok(());
        }
        let locations: Vec<_> = candidates.iter().map(|candidate| candidate.location_key).collect();
        let stamps = self.deciding().stamps(self.scope, &locations).await.map_err(|error| self.blame(error))?;
        candidates.retain(|Candidate { file, location_key, .. }| {
            let stamp = keys::stamp(&self.keys_at(*location_key), file.size, file.modified);
            file.modified.is_none() || !stamps.contains(&stamp)
        });
        Ok(())
    }

    /// Gives each candidate what the ledger has at its location.
    pub async fn look_up(&self, candidates: &mut [Candidate]) -> Result<()> {
        self.fetch_earlier(candidates).await?;
        if self.adopt(candidates).await? {
            self.fetch_earlier(candidates).await?;
        }
        Ok(())
    }

    async fn fetch_earlier(&self, candidates: &mut [Candidate]) -> Result<()> {
        let locations: Vec<_> = candidates.iter().map(|candidate| candidate.location_key).collect();
        let mut by_location: HashMap<i64, Vec<LedgerEntry>> = HashMap::new();
        for entry in self.entries(Lookup::Locations(&locations)).await? {
            by_location.entry(entry.keys.location).or_default().push(entry);
        }
        for candidate in candidates {
            candidate.earlier = by_location.remove(&candidate.location_key).unwrap_or_default();
            candidate.earlier.sort_by_key(|entry| entry.keys.version);
        }
        Ok(())
    }

    /// Takes over what only the state knows of these files: from before there were digests, or before the target had a
    /// ledger. False if there is nothing.
    async fn adopt(&self, candidates: &[Candidate]) -> Result<bool> {
        if self.is_in_target() && self.state.has_only_copies(self.scope).await? {
            return Ok(false);
        }
        let unknown = candidates.iter().filter(|candidate| candidate.earlier.is_empty());
        let unknown: HashMap<_, _> = unknown.map(|candidate| (candidate.file.path.clone(), candidate)).collect();
        if unknown.is_empty() {
            return Ok(false);
        }
        let mut change = LedgerChange::new(self.scope);
        if self.is_in_target() {
            let locations: Vec<_> = unknown.values().map(|candidate| candidate.location_key).collect();
            let entries = self.state.entries(self.scope, Lookup::Locations(&locations)).await?;
            let own = entries.into_iter().filter(|entry| !entry.is_in_target);
            change.added.extend(own.map(|mut entry| {
                entry.keys.claim = None;
                LedgerEntry { is_in_target: true, ..entry }
            }));
        }
        let taken: HashSet<_> = change.added.iter().map(|entry| entry.keys.location).collect();
        let undigested = self.state.undigested(&unknown.keys().cloned().collect::<Vec<_>>()).await?;
        for loaded in &undigested {
            let Some(candidate) = unknown.get(&loaded.file.path).filter(|it| !taken.contains(&it.location_key)) else {
                continue;
            };
            let entry = self.undigested_entry(candidate, loaded);
            let constants = if self.path_fixes_constants { entry.constants.clone() } else { "unknown".to_owned() };
            change.added.push(LedgerEntry { constants, run_id: None, data_date: None, recorded_at: None, ..entry });
        }
        if change.is_empty() {
            return Ok(false);
        }
        if !self.write(&change).await? {
            return Err(contended());
        }
        self.state.drop_undigested(&undigested.into_iter().map(|loaded| loaded.file.path).collect::<Vec<_>>()).await?;
        Ok(true)
    }
}

pub(crate) fn contended() -> longshore_model::Error {
    let error = ErrorCode::Target.because("other runs are recording the same files in the ledger at this moment");
    error.with_hint("Run it again once they have ended.")
}

fn rules_of(context: &Context, constants: String, written_constants: &str) -> Rules {
    let Context { attempt, job, .. } = context;
    let reader = &job.reader;
    let appends = match &job.writer {
        Writer::Table(table) => table.write_mode == TableWriteMode::Append && table.pre_sql.is_empty(),
        Writer::File(_) if reader.is_copy() => !job.writer.erases(),
        Writer::File(file) => file.write_mode == FileWriteMode::Append,
    };
    let written = &attempt.job.reader;
    let is_fixed = |path: &&String| !has_dates(path) && !path.contains(['*', '?']);
    Rules {
        only_new: reader.only_new != OnlyNew::No,
        reload: attempt.mode.reload,
        has_after_load: reader.after_load.is_some(),
        appends: appends && !context.setup_may_erase,
        erases: job.erases() && !matches!(reader.only_new, OnlyNew::Yes | OnlyNew::File),
        is_table: matches!(job.writer, Writer::Table(_)),
        is_query: reader.is_query(),
        may_grow: reader.skip_footer == 0 && reader.footer_pattern.is_none(),
        on_revised: reader.on_revised.unwrap_or_default(),
        on_duplicate: reader.on_duplicate,
        is_scheduled: attempt.trigger == Trigger::Schedule,
        fixed_names: written.path.iter().filter(is_fixed).filter_map(|path| paths::normalize(path)).collect(),
        job: job.name.clone(),
        ledger_name: attempt.ledger_name.clone(),
        run_id: attempt.run_id.clone(),
        data_date: attempt.dates.data_date,
        constants,
        feed: keys::hash_text(written_constants),
        entry_filter: keys::hash_text(&written.member_choice()),
    }
}

/// The same however the job spells it.
fn target_name(job: &Job, schema: Option<&str>, kind: SourceType) -> String {
    let name = match (&job.writer, schema) {
        (Writer::File(file), _) => paths::normalize(&file.path).unwrap_or_else(|| file.path.clone()),
        (Writer::Table(table), Some(schema)) if !table.table.contains('.') => format!("{schema}.{}", table.table),
        (Writer::Table(table), _) => table.table.clone(),
    };
    if kind == SourceType::Sqlite { name.to_ascii_lowercase() } else { name }
}

/// The values alone, sorted, so that renaming or moving a column changes nothing. A date in the table's name counts.
fn constants_of(written: &Job, filled: &Job, dated_table: Option<&str>) -> String {
    let columns = written.reader.column.iter().zip(&filled.reader.column);
    let pairs = columns.filter_map(|(written, filled)| written.value.as_deref().zip(filled.value.as_deref()));
    let mut values: Vec<_> =
        pairs.map(|(written, filled)| if is_load_stamp(written) { written } else { filled }).collect();
    values.sort_unstable();
    values.extend(dated_table);
    let text = serde_json::json!(values).to_string();
    if text.len() > MAX_CONSTANTS_BYTES { format!("{:x}", keys::hash_text(&text)) } else { text }
}

/// The run's time to the second, as in a column `loaded_at`. It differs in every run, and makes no row another one.
fn is_load_stamp(value: &str) -> bool {
    let pattern = value.strip_prefix("{RUN_TIME").and_then(|rest| rest.strip_suffix('}'));
    pattern.is_some_and(|pattern| pattern.is_empty() || (pattern.contains("ss") && !pattern.contains('{')))
}
