//! PgBouncer in transaction mode, and servers that limit a statement's time.

use std::time::Duration;

use longshore_engine::Resolution;
use longshore_model::{CommitPhase, ErrorCode, SourceType, Span};
use longshore_testkit::{Audit, Database, HOST, Landing, PASSWORD, PgBouncer, USERNAME, command, numbered_records};
use serde_json::json;

use super::{all, is, sql};
use crate::loading::Loading;

fn pooled() -> (Landing, PgBouncer) {
    let database = Database::postgres();
    database.sql(&format!("alter database {} set timezone = 'Asia/Tokyo'", database.source.name));
    let pooler = PgBouncer::before(&database, 1);
    (Landing::Database(database), pooler)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_mode_loads_through_one_server_connection() {
    let (landing, pooler) = pooled();
    let load = |writer| Loading::table(&landing, writer).through(&pooler.source).columns(&["id", "name"]);
    let create = "create table t (id int primary key, name text, zone text default current_setting('timezone'))";
    let text = numbered_records(0..20_000) + "7,again\n";
    assert_eq!(load(json!({"setupSql": [create]})).dirty_lines(&text).await, [20_001]);
    load(json!({"writeMode": "upsert", "keys": ["id"]})).lands(&numbered_records(10_000..30_000)).await;
    assert_eq!(landing.audit("t", 0..30_000), Audit::default());

    let sealed = load(json!({"writeMode": "overwrite"})).write("1,a\n").await.unwrap().sealed().await.unwrap();
    let commit = sealed.stored(CommitPhase::Committing);
    sealed.load.commit(commit.counts).await.unwrap();
    assert_eq!(sealed.target.resolve(&commit).await, Ok(Resolution::Landed));
    assert_eq!(all(&landing), "1|a|Asia/Tokyo");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pooler_with_no_connection_to_spare_is_not_a_silent_server() {
    let (landing, pooler) = pooled();
    let writer = json!({"createTable": true, "postSql": ["select pg_sleep(7)"]});
    let mut run = Loading::table(&landing, writer).through(&pooler.source);
    run.target.timeout = Some(Span(Duration::from_secs(3)));
    run.lands("a\n1\n").await;
    assert_eq!(all(&landing), "1");
}

#[tokio::test(flavor = "multi_thread")]
async fn files_wait_for_the_poolers_one_connection() {
    let (landing, pooler) = pooled();
    sql(&landing, "create table t (a int)");
    let run = Loading::table(&landing, json!({"commit": "file"})).through(&pooler.source);
    let prepared = run.prepare("a\n").await.unwrap();
    let land = async |unit| prepared.write(unit, "a\n1\n").await?.land().await;
    futures_util::future::try_join_all(["/a", "/b", "/c"].map(land)).await.unwrap();
    assert_eq!(sql(&landing, "select count(*) from t"), "3");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_load_leaves_no_setting_to_the_poolers_next_client() {
    let (landing, pooler) = pooled();
    sql(&landing, "create table t (a int)");
    let load = Loading::table(&landing, json!({"setupSql": ["select 1"], "preSql": ["select 1"]}));
    load.with("timezone", json!("Europe/Berlin")).through(&pooler.source).lands("a\n1\n").await;
    let mut next = command("psql");
    next.args(["-XAt", "-h", HOST, "-p", &pooler.source.port().to_string(), "-U", USERNAME, &pooler.source.name]);
    let shown = next.args(["-c", "show timezone"]).env("PGPASSWORD", PASSWORD).env_remove("PGTZ").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&shown.stdout), "Asia/Tokyo\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_time_limit_stops_the_users_sql_and_no_slow_source() {
    for landing in [super::postgres(), super::mariadb()] {
        sql(&landing, "create table t (a int)");
        let (limit, sleep) = match is(&landing, SourceType::Postgres) {
            true => ("alter user NAME set statement_timeout = '2s'", "select pg_sleep(60)"),
            false => ("alter user NAME with max_statement_time 2", "insert into t select sleep(60) from dual"),
        };
        let source = super::account(&landing, "insert", 9);
        sql(&landing, &limit.replace("NAME", source.username()));
        let load = |writer| Loading::table(&landing, writer).through(&source);

        let prepared = load(json!({"receipts": false, "preSql": ["select 1"]})).prepare("a\n").await.unwrap();
        let written = prepared.write("", "a\n1\n").await.unwrap();
        // The statement stays open for more rows, for longer than the limit.
        tokio::time::sleep(Duration::from_millis(3500)).await;
        assert_eq!(written.land().await, Ok(vec![]));

        let slow = load(json!({"receipts": false, "postSql": [sleep]}));
        slow.fails("a\n2\n", ErrorCode::Target, "statement 1 of `writer.postSql`").await;
        assert_eq!(all(&landing), "1");
    }
}
