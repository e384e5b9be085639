//! What the load trait promises, held against every target. A new target is one more line at the end.

use longshore_engine::Resolution;
use longshore_model::CommitPhase;
use longshore_testkit::{Audit, Database, FileServer, Landing, numbered_records};
use serde_json::json;

use crate::loading::Loading;

/// Several batches.
const MANY: u64 = 40_000;

fn run(landing: &Landing) -> Loading {
    Loading::new(landing.source(), landing.writer("t", json!({}))).columns(&["id:long", "name"])
}

/// Lands the records below 10, which no later failure may harm.
async fn seed(landing: &Landing) {
    run(landing).lands(&numbered_records(0..10)).await;
}

#[track_caller]
fn assert_holds(landing: &Landing, end: u64) {
    assert_eq!(landing.audit("t", 0..end), Audit::default());
}

async fn records_land_whole_and_in_order(landing: &Landing) {
    let text = numbered_records(0..MANY);
    run(landing).lands(&text).await;
    assert!(landing.lines("t").iter().eq(text.lines()));
}

async fn a_new_run_is_a_new_load(landing: &Landing) {
    seed(landing).await;
    run(landing).lands(&numbered_records(10..20)).await;
    assert_holds(landing, 20);
}

async fn a_load_may_have_no_records(landing: &Landing) {
    run(landing).lands("").await;
    assert_holds(landing, 0);
}

async fn text_stays_text(landing: &Landing) {
    let names = ["订单😀", r"back\slash\", "it's); drop table t; --", "a\tb", r"\.", "NULL", "007", "%s ? $1"];
    let text: String = names.iter().enumerate().map(|(id, name)| format!("{id},{name}\n")).collect();
    run(landing).lands(&text).await;
    assert_eq!(landing.lines("t"), text.lines().collect::<Vec<_>>());
}

async fn nothing_shows_before_the_commit(landing: &Landing) {
    seed(landing).await;
    let sealed = run(landing).write(&numbered_records(10..MANY)).await.unwrap().sealed().await.unwrap();
    assert_eq!(landing.lines("t").len(), 10);
    sealed.commit().await.unwrap();
    assert_holds(landing, MANY);
}

async fn an_aborted_load_leaves_nothing(landing: &Landing) {
    seed(landing).await;
    for is_sealed in [false, true] {
        let mut written = run(landing).write(&numbered_records(10..MANY)).await.unwrap();
        if is_sealed {
            written = written.sealed().await.unwrap();
        }
        let commit = written.stored(CommitPhase::Abandoned);
        written.load.abort().await;
        written.target.sweep(&commit).await.unwrap();
        assert_holds(landing, 10);
    }
}

async fn a_load_that_died_before_its_commit_can_be_made_again(landing: &Landing) {
    seed(landing).await;
    let (run, text) = (run(landing), numbered_records(10..MANY));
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
    assert_holds(landing, 10);
    run.lands(&text).await;
    assert_holds(landing, MANY);
}

async fn a_load_that_died_after_its_commit_is_known_to_have_landed(landing: &Landing) {
    let run = run(landing);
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
    assert_holds(landing, 100);
}

macro_rules! suite {
    ($target:ident, $landing:expr) => {
        test_each!(
            $target,
            $landing,
            [
                records_land_whole_and_in_order,
                a_new_run_is_a_new_load,
                a_load_may_have_no_records,
                text_stays_text,
                nothing_shows_before_the_commit,
                an_aborted_load_leaves_nothing,
                a_load_that_died_before_its_commit_can_be_made_again,
                a_load_that_died_after_its_commit_is_known_to_have_landed,
            ]
        );
    };
}

suite!(postgres, Landing::Database(Database::postgres()));
suite!(mariadb, Landing::Database(Database::mariadb()));
suite!(mysql, Landing::Database(Database::mysql()));
suite!(mysql_without_local_files, Landing::Database(Database::mysql_without_local_files()));
suite!(sqlite, Landing::sqlite());
suite!(s3, Landing::Files(FileServer::s3()));
suite!(folder, Landing::Files(FileServer::local()));
