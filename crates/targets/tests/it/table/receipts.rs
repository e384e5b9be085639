//! Committing once.

use std::time::Duration;

use longshore_engine::{Begun, Resolution};
use longshore_model::{CommitPhase, ErrorCode};
use longshore_testkit::Landing;
use serde_json::json;

use super::{all, sql};
use crate::loading::{Loading, assert_error};

async fn a_unit_lands_once_and_its_receipt_holds_the_counts(landing: &Landing) {
    sql(landing, "create table t (a int)");
    let run = Loading::table(landing, json!({"commit": "file"}));
    let first = run.prepare("a\n").await.unwrap().write("/Dir/a.csv", "a\n1\nx\n2\n").await.unwrap();
    let counts = first.counts();
    first.land().await.unwrap();
    let receipt = sql(landing, "select run_id, unit, job, records_read, records_written from longshore_receipts");
    assert_eq!(receipt, format!("{}|/Dir/a.csv|job|3|2", run.run_id));

    let again = run.prepare("a\n").await.unwrap();
    assert!(matches!(again.destination.begin("/Dir/a.csv").await, Ok(Begun::AlreadyLanded(found)) if found == counts));
    for unit in ["/dir/a.csv".to_owned(), "/长'\\".repeat(900)] {
        again.write(&unit, "a\n3\n").await.unwrap().land().await.unwrap();
    }
    assert_eq!(all(landing), "1\n2\n3\n3");
}

async fn doubt_waits_for_a_transaction_that_is_still_open(landing: &Landing) {
    sql(landing, "create table t (a int)");
    for verdict in [Resolution::NotLanded, Resolution::Landed] {
        let run = Loading::table(landing, json!({}));
        let sealed = run.write("a\n1\n").await.unwrap().sealed().await.unwrap();
        let (commit, next) = (sealed.stored(CommitPhase::Committing), run.open().unwrap());
        let mut settling = tokio::spawn(async move { next.resolve(&commit).await });
        assert!(tokio::time::timeout(Duration::from_millis(300), &mut settling).await.is_err());
        match verdict {
            Resolution::Landed => drop(sealed.commit().await.unwrap()),
            Resolution::NotLanded => sealed.load.abort().await,
        }
        assert_eq!(settling.await.unwrap(), Ok(verdict));
    }
    assert_eq!(all(landing), "1");
}

async fn without_receipts_doubt_stays(landing: &Landing) {
    sql(landing, "create table t (a int)");
    let run = Loading::table(landing, json!({"receipts": false}));
    let sealed = run.write("a\n1\n").await.unwrap().sealed().await.unwrap();
    let commit = sealed.stored(CommitPhase::Committing);
    sealed.commit().await.unwrap();
    assert_error(run.open().unwrap().resolve(&commit).await.unwrap_err(), ErrorCode::CommitUnknown, "receipts");
    assert_eq!(sql(landing, "create table longshore_receipts (a int); select * from t"), "1");
}

async fn dropped_receipts_are_not_taken_for_a_failed_commit(landing: &Landing) {
    let run = Loading::table(landing, json!({"createTable": true}));
    let sealed = run.write("a\n1\n").await.unwrap().sealed().await.unwrap();
    let commit = sealed.stored(CommitPhase::Committing);
    sealed.commit().await.unwrap();
    sql(landing, "drop table longshore_receipts");
    assert_error(run.open().unwrap().resolve(&commit).await.unwrap_err(), ErrorCode::CommitUnknown, "receipts");
}

async fn first_runs_may_start_together(landing: &Landing) {
    let run = || {
        let load = Loading::table(landing, json!({"createTable": true}));
        tokio::spawn(async move { load.lands("a\n1\n").await })
    };
    futures_util::future::try_join_all([(); 6].map(|()| run())).await.unwrap();
    assert_eq!(sql(landing, "select count(*) from t"), "6");
}

in_every_database!(
    a_unit_lands_once_and_its_receipt_holds_the_counts,
    doubt_waits_for_a_transaction_that_is_still_open,
    without_receipts_doubt_stays,
    dropped_receipts_are_not_taken_for_a_failed_commit,
    first_runs_may_start_together,
);
