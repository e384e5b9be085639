//! What the load trait promises, held against every target. A new target is one more line at the end.

use longshore_engine::Resolution;
use longshore_model::CommitPhase;
use longshore_testkit::{Audit, Database, FileServer, Landing, numbered_records};
use serde_json::json;

use crate::loading::Loading;

/// Several batches.
const MANY: u64 = 40_000;

struct Subject {
    landing: Landing,
    is_copy: bool,
}

fn records(landing: Landing) -> Subject {
    Subject { landing, is_copy: false }
}

fn copies(server: FileServer) -> Subject {
    Subject { landing: Landing::Files(server), is_copy: true }
}

fn run(Subject { landing, is_copy }: &Subject) -> Loading {
    if *is_copy {
        return Loading::new(landing.source(), json!({"path": "/t"})).copying();
    }
    Loading::new(landing.source(), landing.writer("t", json!({}))).columns(&["id:long", "name"])
}

/// Lands the records below 10, which no later failure may harm.
async fn seed(subject: &Subject) {
    run(subject).lands(&numbered_records(0..10)).await;
}

#[track_caller]
fn assert_holds(subject: &Subject, end: u64) {
    assert_eq!(subject.landing.audit("t", 0..end), Audit::default());
}

async fn records_land_whole_and_in_order(subject: &Subject) {
    let text = numbered_records(0..MANY);
    run(subject).lands(&text).await;
    assert!(subject.landing.lines("t").iter().eq(text.lines()));
}

async fn a_new_run_is_a_new_load(subject: &Subject) {
    seed(subject).await;
    run(subject).lands(&numbered_records(10..20)).await;
    assert_holds(subject, 20);
}

async fn a_load_may_have_no_records(subject: &Subject) {
    run(subject).lands("").await;
    assert_holds(subject, 0);
}

async fn text_stays_text(subject: &Subject) {
    let names = ["订单😀", r"back\slash\", "it's); drop table t; --", "a\tb", r"\.", "NULL", "007", "%s ? $1"];
    let text: String = names.iter().enumerate().map(|(id, name)| format!("{id},{name}\n")).collect();
    run(subject).lands(&text).await;
    assert_eq!(subject.landing.lines("t"), text.lines().collect::<Vec<_>>());
}

async fn nothing_shows_before_the_commit(subject: &Subject) {
    seed(subject).await;
    let sealed = run(subject).write(&numbered_records(10..MANY)).await.unwrap().sealed().await.unwrap();
    assert_eq!(subject.landing.lines("t").len(), 10);
    sealed.commit().await.unwrap();
    assert_holds(subject, MANY);
}

async fn an_aborted_load_leaves_nothing(subject: &Subject) {
    seed(subject).await;
    for is_sealed in [false, true] {
        let mut written = run(subject).write(&numbered_records(10..MANY)).await.unwrap();
        if is_sealed {
            written = written.sealed().await.unwrap();
        }
        let commit = written.stored(CommitPhase::Abandoned);
        written.load.abort().await;
        written.target.sweep(&commit).await.unwrap();
        assert_holds(subject, 10);
    }
}

async fn a_load_that_died_before_its_commit_can_be_made_again(subject: &Subject) {
    seed(subject).await;
    let (run, text) = (run(subject), numbered_records(10..MANY));
    let sealed = run.write(&text).await.unwrap().sealed().await.unwrap();
    let mut commit = sealed.stored(CommitPhase::Committing);
    drop(sealed);
    let next = run.open().unwrap();
    for _ in 0..2 {
        assert_eq!(next.resolve(&commit).await, Ok(Resolution::NotLanded));
    }
    commit.phase = CommitPhase::Abandoned;
    for _ in 0..2 {
        next.sweep(&commit).await.unwrap();
    }
    assert_holds(subject, 10);
    run.lands(&text).await;
    assert_holds(subject, MANY);
}

async fn a_load_that_died_after_its_commit_is_known_to_have_landed(subject: &Subject) {
    let run = run(subject);
    let sealed = run.write(&numbered_records(0..100)).await.unwrap().sealed().await.unwrap();
    let mut commit = sealed.stored(CommitPhase::Committing);
    sealed.load.commit(commit.counts).await.unwrap();
    let next = run.open().unwrap();
    for _ in 0..2 {
        assert_eq!(next.resolve(&commit).await, Ok(Resolution::Landed));
    }
    commit.phase = CommitPhase::Committed;
    for _ in 0..2 {
        next.finish(&commit).await.unwrap();
    }
    assert_holds(subject, 100);
}

macro_rules! suite {
    ($($name:ident: $subject:expr,)*) => {$(
        mod $name {
            use super::*;
            cases!($subject; [
                records_land_whole_and_in_order
                a_new_run_is_a_new_load
                a_load_may_have_no_records
                text_stays_text
                nothing_shows_before_the_commit
                an_aborted_load_leaves_nothing
                a_load_that_died_before_its_commit_can_be_made_again
                a_load_that_died_after_its_commit_is_known_to_have_landed
            ]);
        }
    )*};
}

suite! {
    postgres: records(Landing::Database(Database::postgres())),
    mariadb: records(Landing::Database(Database::mariadb())),
    mysql: records(Landing::Database(Database::mysql())),
    mysql_without_local_files: records(Landing::Database(Database::mysql_without_local_files())),
    sqlite: records(Landing::sqlite()),
    s3: records(Landing::Files(FileServer::s3())),
    folder: records(Landing::Files(FileServer::local())),
    copies_to_s3: copies(FileServer::s3()),
    copies_to_a_folder: copies(FileServer::local()),
}
