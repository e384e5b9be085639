//! What every [`Journal`] must do. Each is tested as a step gets it.

use std::sync::Arc;

use longshore_engine::{Attempt, Entry, Journal};
use longshore_model::machine::RunMachine;
use longshore_model::{
    Commit, CommitPhase, Counts, DirtyRecord, FileState, LedgerChange, LedgerEntry, LedgerScope, Lookup, Run, RunDates,
    RunFile, RunMode, Trigger, Watch,
};
use longshore_testkit::Database;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::foreground::ForegroundRun;
use crate::state::{EVERYTHING, State};
use crate::{EngineSettings, Foreground, Runner, foreground_connectors};

pub(crate) struct Subject {
    state: State,
    pub attempt: Attempt,
    foreground: Option<(ForegroundRun, CancellationToken)>,
}

impl Subject {
    pub async fn stored(postgres: Option<Database>) -> Self {
        let state = State::on(postgres).await;
        state.queue(&state.add_job(json!({})).await, Trigger::Manual, 1).await;
        let runner = Runner::new(state.store.clone(), EngineSettings::default());
        let step = runner.open_step(&state.begin_one().await, None, CancellationToken::new()).await.unwrap().unwrap();
        Self { attempt: step.loading_attempt().unwrap(), state, foreground: None }
    }

    pub async fn foreground() -> Self {
        let state = State::on(None).await;
        let job = state.add_job(json!({})).await;
        let dates = RunDates::scheduled(&job, state.clock.now());
        let machine = RunMachine::queued("run".into(), &job.name, Trigger::Manual, dates, state.clock.now());
        let command = Foreground {
            data_dir: state.home.path().to_owned(),
            settings: EngineSettings::default(),
            job,
            source: state.store.source("inbox").await.unwrap().source,
            target: state.store.source("warehouse").await.unwrap().source,
            dates,
            mode: RunMode::default(),
            progress: Arc::default(),
            status: watch::Sender::new(None),
            cancel: CancellationToken::new(),
        };
        let run = ForegroundRun::new(machine, command.job.clone(), command.status.clone(), command.cancel.clone());
        let engine = foreground_connectors(&command.data_dir, EngineSettings::default()).new_engine();
        let ledger = command.open_ledger(&engine, &run).await.unwrap();
        run.begin_next_step().await.unwrap();
        Self { state, attempt: command.attempt(&run, &ledger), foreground: Some((run, command.cancel)) }
    }

    fn journal(&self) -> &dyn Journal {
        &*self.attempt.journal
    }

    async fn save(&self, unit: &str, phase: CommitPhase) -> bool {
        self.journal().save_commit(&commit(unit, phase)).await.unwrap()
    }

    async fn record(&self, entry: Entry) {
        self.journal().record(entry).await.unwrap();
    }

    async fn cancel(&self) {
        match &self.foreground {
            Some((_, cancel)) => cancel.cancel(),
            None => drop(self.state.store.cancel_run(&self.attempt.run_id).await.unwrap()),
        }
    }

    async fn result(self) -> (Run, Vec<DirtyRecord>) {
        if let Some((run, _)) = self.foreground {
            let report = run.into_report();
            return (report.run, report.dirty_records);
        }
        let id = &self.attempt.run_id;
        (self.state.run(id).await, self.state.store.dirty_records(id, &EVERYTHING).await.unwrap().items)
    }
}

fn commit(unit: &str, phase: CommitPhase) -> Commit {
    let counts = Counts { files_read: 1, ..Counts::default() };
    Commit { unit: unit.into(), phase, intent: Value::Null, files: Vec::new(), counts, ledger: None }
}

async fn each_unit_keeps_its_latest_commit(subject: Subject) {
    for (unit, phase) in [("/a", CommitPhase::Writing), ("/b", CommitPhase::Committing), ("/a", CommitPhase::Finished)]
    {
        assert!(subject.save(unit, phase).await);
    }
    let expected = [commit("/a", CommitPhase::Finished), commit("/b", CommitPhase::Committing)];
    assert_eq!(subject.journal().commits().await.unwrap(), expected);
    assert!(subject.journal().commits_in_doubt().await.unwrap().is_empty(), "those are other runs' alone");
}

async fn after_a_cancel_commits_end_but_none_begins(subject: Subject) {
    assert!(subject.save("/a", CommitPhase::Committing).await);
    subject.cancel().await;
    assert!(!subject.save("/b", CommitPhase::Writing).await);
    assert!(!subject.save("/b", CommitPhase::Committing).await);
    assert!(subject.save("/a", CommitPhase::Committed).await);
    assert_eq!(subject.journal().commits().await.unwrap(), [commit("/a", CommitPhase::Committed)]);
}

async fn the_ledger_changes_with_the_commit_and_no_sooner(subject: Subject) {
    let entry = LedgerEntry { job: "orders".into(), path: "/a".into(), ..LedgerEntry::default() };
    let locations = [entry.keys.location];
    let change = Arc::new(LedgerChange { added: vec![entry], ..LedgerChange::default() });
    for (phase, entries) in [(CommitPhase::Committing, 0), (CommitPhase::Committed, 1), (CommitPhase::Committed, 1)] {
        let commit = Commit { ledger: Some(change.clone()), ..commit("", phase) };
        assert!(subject.journal().save_commit(&commit).await.unwrap());
        let found = subject.attempt.ledger.entries(LedgerScope::default(), Lookup::Locations(&locations)).await;
        assert_eq!(found.unwrap().len(), entries, "{phase:?}");
    }
}

async fn a_watch_is_kept_until_it_is_ended(subject: Subject) {
    let now = subject.state.clock.now();
    for watch in [Some(Watch { began_at: now, changed_at: now, files: Vec::new() }), None] {
        subject.record(Entry::Watching(watch.clone())).await;
        assert_eq!(subject.journal().watch().await.unwrap(), watch);
    }
}

async fn a_new_list_keeps_only_what_landed(subject: Subject) {
    let dirty = |file| DirtyRecord::new(file, 1, None, "why".into(), "x");
    let set_aside =
        async |unit| subject.record(Entry::Dirty { unit: String::from(unit), records: vec![dirty(unit)] }).await;
    set_aside("/landed").await;
    set_aside("/failed").await;
    subject.save("/landed", CommitPhase::Finished).await;
    let files = vec![RunFile::new("/failed", FileState::Listed), RunFile::new("/old", FileState::Skipped)];
    subject.record(Entry::Reading { files, bytes_total: 7 }).await;
    set_aside("/undone").await;
    subject.record(Entry::Undone { unit: "/undone".into() }).await;
    for _ in 0..2 {
        subject.record(Entry::Warning("once".into())).await;
    }
    let (run, dirty_records) = subject.result().await;
    assert_eq!(dirty_records, [dirty("/landed")]);
    assert_eq!((run.bytes_total, run.files_total, run.warnings), (Some(7), Some(2), vec!["once".to_owned()]));
}

async fn run_suite(subject: impl AsyncFn() -> Subject) {
    each_unit_keeps_its_latest_commit(subject().await).await;
    after_a_cancel_commits_end_but_none_begins(subject().await).await;
    the_ledger_changes_with_the_commit_and_no_sooner(subject().await).await;
    a_watch_is_kept_until_it_is_ended(subject().await).await;
    a_new_list_keeps_only_what_landed(subject().await).await;
}

#[tokio::test]
async fn in_sqlite() {
    run_suite(async || Subject::stored(None).await).await;
}

#[tokio::test]
async fn in_postgres() {
    run_suite(async || Subject::stored(Some(Database::postgres())).await).await;
}

#[tokio::test]
async fn in_the_foreground() {
    run_suite(Subject::foreground).await;
}
