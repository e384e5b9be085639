//! What people tell the ledger: to take files as loaded, or to forget them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use longshore_model::limits::FILES_PER_RUN;
use longshore_model::{
    AmendedFiles, Commit, DataSource, ErrorCode, FileOutcome, Job, LedgerChange, LedgerEntry, LedgerOrder, LedgerTask,
    Result, RunDates, RunMode, SourceFile, Trigger, Watch, member_path, paths,
};
use tokio_util::sync::CancellationToken;

use super::entries::next_version;
use super::rules::Candidate;
use super::{FileLedger, Reviewer, StateLedger, contended, keys};
use crate::context::Context;
use crate::{Attempt, Engine, Entry, Journal, threads};

/// How long marking may spend reading files for their digests. The rest go by their size and time.
const DIGESTING_TIME: Duration = Duration::from_secs(20);

/// A job, as its ledger is reached outside a run.
pub struct LedgerAccess {
    /// With its dates not yet filled in.
    pub job: Job,
    /// As in [`Attempt::ledger_name`].
    pub ledger_name: String,
    pub dates: RunDates,
    pub source: DataSource,
    pub target: DataSource,
    pub ledger: Arc<dyn StateLedger>,
}

impl Engine {
    pub fn amend_ledger(&self, access: LedgerAccess, order: LedgerOrder) -> BoxFuture<'_, Result<AmendedFiles>> {
        Box::pin(async move {
            let LedgerAccess { job, ledger_name, dates, source, target, ledger } = access;
            let attempt = Attempt {
                run_id: String::new(),
                job,
                ledger_name,
                dates,
                trigger: Trigger::Manual,
                replay: None,
                mode: RunMode::default(),
                source,
                target,
                journal: Arc::new(NoRun),
                ledger,
                progress: Arc::default(),
                cancel: CancellationToken::new(),
            };
            let engine = self.clone();
            let amending = async move {
                let context = Context::new(engine, attempt)?;
                let ledger = context.ledger().await?;
                match order.task {
                    LedgerTask::Mark => mark(&context, ledger, order.paths).await,
                    LedgerTask::Forget => forget(ledger, &order.paths.unwrap_or_default()).await,
                }
            };
            threads::run(amending).await.map(AmendedFiles::from)
        })
    }
}

/// The journal of work that is no run: it has nothing, and lets nothing commit.
struct NoRun;

#[async_trait]
impl Journal for NoRun {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(Vec::new())
    }

    async fn save_commit(&self, _: &Commit) -> Result<bool> {
        Ok(false)
    }

    async fn watch(&self) -> Result<Option<Watch>> {
        Ok(None)
    }

    async fn record(&self, _: Entry) -> Result<()> {
        Ok(())
    }
}

async fn mark(context: &Context, ledger: &FileLedger, paths: Option<Vec<String>>) -> Result<Vec<LedgerEntry>> {
    let files = match paths {
        Some(paths) => named_files(context, &paths).await?,
        None => context.source.list().await?.files,
    };
    let mut candidates: Vec<_> = files.into_iter().map(|file| ledger.candidate(file)).collect();
    ledger.look_up(&mut candidates).await?;
    // The newest are the likeliest to grow or to come again.
    let mut newest: Vec<_> = candidates.iter().map(|candidate| candidate.file.clone()).collect();
    newest.sort_by_key(|file| std::cmp::Reverse(file.modified.map(|time| time.at)));
    newest.truncate(FILES_PER_RUN);
    if let Ok(examined) = tokio::time::timeout(DIGESTING_TIME, Reviewer { context, ledger }.examine(newest, None)).await
    {
        examined?;
    }
    let mut change = LedgerChange::new(ledger.scope);
    for candidate in &candidates {
        let prints = context.fingerprints.of(&candidate.file.path).unwrap_or_default();
        let mut members: Vec<_> = prints.into_iter().map(|print| (print.member, Some(print.content))).collect();
        if members.is_empty() {
            members.push((None, None));
        }
        for ((member, content), version) in members.into_iter().zip(next_version(candidate)..) {
            let mut entry = ledger.entry(candidate, member, content, FileOutcome::Marked);
            entry.keys.version = version;
            entry.run_id = None;
            let is_outdated = |old: &&LedgerEntry| old.keys.identity == entry.keys.identity;
            change.retired.extend(candidate.earlier.iter().filter(is_outdated).map(LedgerEntry::id));
            change.added.push(entry);
        }
    }
    if ledger.write(&change).await? { Ok(change.added) } else { Err(contended()) }
}

/// An archive's entry stands for its archive.
async fn named_files(context: &Context, names: &[String]) -> Result<Vec<SourceFile>> {
    let mut files = Vec::new();
    'names: for name in names {
        for (path, _) in readings_of(name) {
            if let Some(file) = context.source.find(&path).await? {
                files.push(file);
                continue 'names;
            }
        }
        let message = format!("there is no file {name} on `{}`, so nothing was marked", context.attempt.source.name);
        return Err(ErrorCode::NoFiles.because(message).with_hint("Give each path as the run's files show it."));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    Ok(files)
}

async fn forget(ledger: &FileLedger, names: &[String]) -> Result<Vec<LedgerEntry>> {
    let readings: Vec<_> = names.iter().flat_map(|name| readings_of(name)).collect();
    let whole: HashSet<_> = readings.iter().filter(|(_, member)| member.is_none()).map(|(path, _)| path).collect();
    let members: HashSet<_> = readings.iter().map(|(path, member)| member_path(path, member.as_deref())).collect();
    let unlisted = |path: &String| SourceFile { path: path.clone(), size: 0, modified: None, base: String::new() };
    let paths: HashSet<_> = readings.iter().map(|(path, _)| path).collect();
    let mut candidates: Vec<Candidate> = paths.into_iter().map(|path| ledger.candidate(unlisted(path))).collect();
    ledger.look_up(&mut candidates).await?;

    let mut change = LedgerChange::new(ledger.scope);
    let mut forgotten = Vec::new();
    for Candidate { file, earlier, .. } in candidates {
        let is_named = |entry: &LedgerEntry| {
            whole.contains(&file.path) || members.contains(&member_path(&file.path, entry.member.as_deref()))
        };
        let (named, others): (Vec<_>, Vec<_>) =
            earlier.into_iter().filter(|entry| ledger.rules.is_ours(entry)).partition(is_named);
        // An archive's other entries would vouch for all of it by its size and time.
        for mut entry in others.into_iter().filter(|_| !named.is_empty()) {
            entry.modified = None;
            entry.keys.stamp = keys::stamp(&entry.keys, entry.size, None);
            change.rewrite(entry);
        }
        change.retired.extend(named.iter().map(LedgerEntry::id));
        forgotten.extend(named);
    }
    if !ledger.write(&change).await? {
        return Err(contended());
    }
    let erased: HashSet<_> = forgotten.iter().map(|entry| (entry.keys.location, entry.full_path())).collect();
    for (location, path) in erased {
        ledger.state.erase(ledger.scope, location, &path).await?;
    }
    forgotten.sort_by_key(LedgerEntry::full_path);
    Ok(forgotten)
}

/// The files that a name may stand for, each with the entry that it names there: a `!` may be part of a file's name.
fn readings_of(name: &str) -> Vec<(String, Option<String>)> {
    let in_archives = name.match_indices('!').map(|(at, _)| (&name[..at], Some(name[at + 1..].to_owned())));
    let readings = [(name, None)].into_iter().chain(in_archives);
    readings.filter_map(|(path, member)| Some((paths::normalize(path)?, member))).collect()
}
