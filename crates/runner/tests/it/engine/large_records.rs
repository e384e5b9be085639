//! Room for a large record is the last lock that a run takes, and no other run ever waits for it.

use longshore_model::Outcome;
use longshore_runner::EngineSettings;
use longshore_testkit::{Database, Direction, FileServer, Landing, Proxy, eventually_async, numbered_records};
use serde_json::{Value, json};

use super::rig::{OUT, Rig, engine};

const LARGE_BYTES: usize = 6 << 20;

fn large_record(id: u64) -> String {
    format!("{id},{}\n", "x".repeat(LARGE_BYTES))
}

/// A run whose source stalls after `bytes`, until its proxy resumes.
fn stalling(target: Landing, bytes: usize, keys: Value) -> (Rig, Proxy) {
    let mut inbox = FileServer::sftp();
    let proxy = Proxy::to(&inbox.source);
    proxy.stall_after(Direction::ToClient, bytes);
    inbox.source = proxy.source.clone();
    let mut rig = Rig::between(inbox, target, keys);
    // The daemon's budget. The default has room for one run.
    rig.engine = engine(EngineSettings { memory_budget: 512 << 20, ..EngineSettings::default() });
    (rig, proxy)
}

/// Another run in the same process, of one large record. With no columns named, it reads that before its load begins.
fn beside(first: &Rig, target: Landing, writer: Value) -> Rig {
    let mut second = Rig::between(FileServer::local(), target, json!({"name": "other", "writer": writer}));
    second.job["reader"].as_object_mut().unwrap().remove("column");
    second.engine = first.engine.clone();
    second.inbox.put("in/a.csv", large_record(0));
    second.next_run();
    second
}

async fn has_read(rig: &Rig, bytes: usize) {
    let has_read = async || (rig.progress.counts().bytes_read >= bytes as u64).then_some(());
    eventually_async("the run has read that far", has_read).await;
}

/// Fails, where a deadlock would hang.
async fn ends<T>(work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    let pause = std::time::Duration::from_millis(200);
    eventually_async("the runs end", async || tokio::time::timeout(pause, &mut work).await.ok()).await
}

#[tokio::test]
async fn a_run_stalled_inside_a_large_record_holds_up_no_other() {
    let (first, proxy) = stalling(Landing::sqlite(), 5 << 20, json!({}));
    first.inbox.put("in/a.csv", large_record(0));
    let second = beside(&first, Landing::sqlite(), json!({}));
    let meanwhile = async {
        has_read(&first, 4 << 20).await;
        assert_eq!(second.succeeds().await.records_written, 1);
        assert!(first.progress.counts().bytes_read < LARGE_BYTES as u64);
        proxy.resume();
    };
    assert_eq!(ends(async { tokio::join!(first.attempt(), meanwhile) }).await.0, Outcome::Succeeded);
}

/// The first run has the table's lock when it meets its large record. The second has its record and wants that lock.
#[tokio::test]
async fn runs_that_meet_the_targets_lock_and_a_large_record_in_opposite_orders_both_end() {
    let database = Database::postgres();
    database.sql(&format!("create table {OUT} (id bigint, name text)"));
    let shared = database.source.clone();
    let overwrite = json!({"writeMode": "overwrite"});
    let (first, proxy) = stalling(Landing::Database(database), 1 << 20, json!({"writer": overwrite}));
    first.inbox.put("in/a.csv", numbered_records(0..70_000) + &large_record(70_000));
    let mut same_database = Database::postgres();
    same_database.source = shared;
    let second = beside(&first, Landing::Database(same_database), overwrite);

    let Landing::Database(database) = &first.target else { unreachable!() };
    let in_state = async |state: &str| {
        let query = format!("select 1 from pg_stat_activity where datname = current_database() and {state}");
        eventually_async(state, async || (!database.rows(&query).is_empty()).then_some(())).await;
    };
    let later = async {
        in_state("pid in (select pid from pg_locks where relation = 'out'::regclass)").await;
        let resume = async {
            in_state("wait_event_type = 'Lock'").await;
            proxy.resume();
        };
        tokio::join!(second.attempt(), resume).0
    };
    let outcomes = ends(async { tokio::join!(first.attempt(), later) }).await;
    assert_eq!(outcomes, (Outcome::Succeeded, Outcome::Succeeded));
    assert_eq!(first.landed(), [0]);
}
