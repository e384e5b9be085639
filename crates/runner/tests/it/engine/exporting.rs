//! The database reader. Each test runs against PostgreSQL, MariaDB, MySQL and SQLite, unless it names one.

use longshore_model::{ErrorCode, LedgerTask, Outcome, RunMode, SourceType, Trigger};
use longshore_testkit::{Database, Direction, FileServer, Landing, PgBouncer, Proxy, Tls, eventually_async};
use serde_json::{Value, json};

use super::rig::{OUT, Rig, ids};

pub fn databases() -> [Landing; 4] {
    let [postgres, mariadb, mysql] = [Database::postgres, Database::mariadb, Database::mysql].map(|new| new());
    [Landing::Database(postgres), Landing::Database(mariadb), Landing::Database(mysql), Landing::sqlite()]
}

/// Makes the table `t` of the numbered records from 0, all of the rig's first data date.
pub fn fill(database: &Landing, rows: u64) {
    let name = if database.source().kind == SourceType::Mysql { "concat('name ', id)" } else { "'name ' || id" };
    let digits = (0..10).map(|digit| format!("select {digit} as d")).collect::<Vec<_>>().join(" union all ");
    let places = 0..rows.max(1).ilog10() + 1;
    let id = places.clone().map(|place| format!("p{place}.d * {}", 10_u64.pow(place))).collect::<Vec<_>>().join(" + ");
    let from = places.map(|place| format!("({digits}) p{place}")).collect::<Vec<_>>().join(", ");
    database.execute(&format!(
        "create table t (id bigint primary key, name varchar(40), dt date);
         insert into t select id, {name}, '2026-01-02' from (select {id} as id from {from}) ids where id < {rows} order by id"
    ));
}

pub fn export(database: &Landing, reader: Value, target: Landing, keys: Value) -> Rig {
    let mut rig = Rig::between(FileServer::local(), target, keys);
    rig.inbox.source = database.source();
    rig.job["reader"] = reader;
    rig.job["reader"]["dataSource"] = json!(database.source().name);
    rig
}

fn to_file(database: &Landing, reader: Value) -> Rig {
    export(database, reader, Landing::Files(FileServer::local()), json!({}))
}

fn daily() -> Value {
    json!({"table": "t", "column": ["id", "name"], "where": "dt = '{TX_DATE}' order by id -- the day's"})
}

#[tokio::test]
async fn a_result_keeps_its_names_digits_and_nulls() {
    for database in databases() {
        database.execute(
            "create table t (id int, name varchar(20), amount decimal(19,2), dt date);
             insert into t values (1, '甲,\"乙\"\t\n', 12.25, '2026-01-02'), (2, '', null, '2026-01-02'),
                                  (3, null, -0.75, '2026-01-02'), (4, 'x', 1, '2026-01-01')",
        );
        let query = "select id, name as label, amount, dt from t where dt = '{TX_DATE}' order by id; -- done";
        let mut rig = to_file(&database, json!({"query": query}));
        rig.job["writer"]["header"] = json!(true);
        assert_eq!(rig.succeeds().await.records_written, 3);
        assert_eq!(
            rig.target.lines(OUT).join("\n"),
            "id,label,amount,dt\n1,\"甲,\"\"乙\"\"\t\n\",12.25,2026-01-02\n2,,\\N,2026-01-02\n3,\\N,-0.75,2026-01-02"
        );

        rig.day = 5;
        assert_eq!(rig.next_run().succeeds().await.records_written, 0);
        assert_eq!(rig.target.lines(OUT).last().unwrap(), "id,label,amount,dt");
    }
}

#[tokio::test]
async fn no_row_is_taken_for_a_header_a_footer_or_an_empty_line() {
    for database in databases() {
        database.execute("create table t (id int, name text); insert into t values (1, 'name'), (2, ''), (3, 'Total')");
        let rig = to_file(&database, json!({"query": "select name from t order by id"}));
        assert_eq!(rig.succeeds().await.records_written, 3);
        assert_eq!(rig.target.lines(OUT), ["name", "\"\"", "Total"]);

        let rig = to_file(&database, json!({"query": "select a.id, b.id from t a, t b where a.id = 1 and b.id = 2"}));
        rig.succeeds().await;
        assert_eq!(rig.target.lines(OUT), ["1,2"]);
    }
}

#[tokio::test]
async fn columns_are_chosen_renamed_and_added() {
    for database in databases() {
        fill(&database, 2);
        let column =
            json!(["name", {"name": "key", "header": "id"}, {"name": "day", "value": "{TX_DATE}"}, {"meta": "line"}]);
        let rig = to_file(&database, json!({"table": "t", "column": column}));
        rig.succeeds().await;
        assert_eq!(rig.target.lines(OUT), ["name 0,0,2026-01-02,1", "name 1,1,2026-01-02,2"]);
    }
}

#[tokio::test]
async fn a_bad_query_is_named_and_leaves_nothing_behind() {
    for database in databases() {
        fill(&database, 3);
        let cases = [
            (json!({"query": "selec id from t"}), ["`reader.query`", "selec id"]),
            (json!({"query": "select id from nowhere"}), ["`reader.query`", "nowhere"]),
            (json!({"query": "select id from t where name = 'open"}), ["`reader.query`", "left open"]),
            (json!({"table": "nowhere"}), ["`reader.table`", "nowhere"]),
            (json!({"table": "t", "column": ["nothing"]}), ["`reader.table`", "nothing"]),
            (json!({"table": "t", "where": "nothing = 1"}), ["`reader.where`", "nothing"]),
            (json!({"table": "t", "waitFor": {"query": "select 1 from nowhere"}}), ["waitFor.query`", "nowhere"]),
            (json!({"table": "t", "fieldCount": 2}), ["3 columns", "`reader.fieldCount`"]),
            (json!({"query": "select id from t", "column": ["name"]}), ["name", "id"]),
        ];
        for (reader, words) in cases {
            let rig = to_file(&database, reader);
            rig.fails(ErrorCode::InvalidConfig, &words).await;
            let Landing::Files(folder) = &rig.target else { unreachable!() };
            assert!(folder.files().is_empty());
        }
    }
}

#[tokio::test]
async fn a_query_that_writes_is_refused() {
    for database in databases() {
        fill(&database, 3);
        let mut queries = vec![
            "delete from t",
            "drop table t",
            "delete from t returning id",
            "select 1; commit; delete from t",
            "select 1) to stdout; commit; delete from t; copy (select 1",
            "with gone as (delete from t returning id) select id from gone",
        ];
        match database.source().kind {
            SourceType::Postgres => {
                database.execute("create function clear() returns int as 'delete from t; select 1' language sql");
                queries.push("select clear()");
            }
            SourceType::Mysql => {
                database.execute("delimiter //\ncreate function clear() returns int deterministic begin delete from t; return 1; end//");
                queries.extend(["select clear()", "truncate t"]);
            }
            _ => queries.push("pragma journal_mode = wal"),
        }
        for query in queries {
            to_file(&database, json!({"query": query})).fails(ErrorCode::InvalidConfig, &["`reader.query`"]).await;
        }
        assert_eq!(database.lines("t").len(), 3);
    }
}

#[tokio::test]
async fn a_query_that_fails_half_way_commits_nothing() {
    for database in databases() {
        fill(&database, 40_000);
        // Without statistics, PostgreSQL would sort, and so fail before the first row.
        if database.source().kind == SourceType::Postgres {
            database.execute("analyze t");
        }
        let failing = match database.source().kind {
            SourceType::Postgres => "1 / (id - 39999)",
            SourceType::Mysql => "id + 9223372036854735809",
            _ => "abs(-9223372036854735809 - id)",
        };
        let rig = to_file(&database, json!({"query": format!("select id, name, {failing} from t order by id")}));
        rig.fails(ErrorCode::InvalidConfig, &["`reader.query`"]).await;
        assert!(rig.progress.counts().bytes_read > 0, "{}", database.source().kind);
        assert_eq!(rig.target.audit(OUT, 0..0), Default::default());
    }
}

#[tokio::test]
async fn a_link_cut_half_way_commits_nothing_and_the_next_attempt_loads_all() {
    for database in databases().into_iter().take(3) {
        fill(&database, 40_000);
        let proxy = Proxy::to(&database.source());
        let mut rig = to_file(&database, daily());
        rig.inbox.source = proxy.source.clone();
        proxy.cut_after(Direction::ToClient, 600_000);
        rig.fails(ErrorCode::Connection, &["`reader.where`"]).await;
        assert_eq!(rig.target.audit(OUT, 0..0), Default::default());
        rig.succeeds().await;
        assert_eq!(rig.target.audit(OUT, 0..40_000), Default::default());
    }
}

#[tokio::test]
async fn the_rows_are_one_snapshot_and_keep_to_the_rate_limit() {
    for database in databases().into_iter().take(3) {
        fill(&database, 600);
        let mut rig = to_file(&database, daily());
        rig.job["limits"] = json!({"recordsPerSecond": 400});
        let changing = async {
            eventually_async("rows are read", async || (rig.progress.counts().records_read > 0).then_some(())).await;
            assert!(rig.progress.counts().records_read < 600);
            database.execute("delete from t");
        };
        tokio::join!(rig.succeeds(), changing);
        assert_eq!(rig.landed(), ids(0..600));
    }
}

#[tokio::test]
async fn a_data_date_is_appended_to_a_table_once() {
    for database in databases() {
        fill(&database, 3);
        let mut rig = export(&database, daily(), Landing::sqlite(), json!({}));
        rig.succeeds().await;
        database.execute("insert into t values (3, 'name 3', '2026-01-02')");
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &["run-0 for 2026-01-02"]).await;
        assert!(matches!(rig.attempt_elsewhere().await, Outcome::Failed(it) if it.code == ErrorCode::AlreadyLoaded));
        rig.mode.only_new = true;
        assert_eq!(rig.next_run().succeeds().await.files_skipped, 1);
        rig.mode = RunMode::default();
        rig.trigger = Trigger::Schedule;
        assert_eq!(rig.next_run().succeeds().await.records_written, 0);
        rig.trigger = Trigger::Manual;

        rig.job["name"] = json!("renamed");
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &["another job"]).await;
        rig.job["name"] = json!("feed");
        rig.job["reader"]["where"] = json!("dt = '{TX_DATE}' and id > 2");
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &["another query"]).await;
        assert_eq!(rig.landed(), ids(0..3));
        rig.job["reader"]["onRevised"] = json!("load");
        rig.next_run().succeeds().await;
        assert_eq!(rig.landed(), ids(0..4));

        // A date that had no rows is still open.
        rig.day = 1;
        assert_eq!(rig.next_run().succeeds().await.records_written, 0);
        database.execute("insert into t values (4, 'name 4', '2026-01-03')");
        assert_eq!(rig.next_run().succeeds().await.records_written, 1);
        rig.mode = RunMode::RELOAD;
        assert_eq!(rig.next_run().succeeds().await.records_written, 1);
        rig.mode = RunMode::default();
        // The empty result and the later one.
        assert_eq!(rig.tell(LedgerTask::Forget, &["/query/feed/2026-01-03"]).await.unwrap(), 2);
        assert_eq!(rig.next_run().succeeds().await.records_written, 1);
    }
}

#[tokio::test]
async fn a_rename_changes_nothing_about_which_dates_are_loaded() {
    let database = Landing::sqlite();
    fill(&database, 3);
    let mut rig = export(&database, daily(), Landing::sqlite(), json!({}));
    rig.succeeds().await;
    rig.job["name"] = json!("sales");
    rig.job["renamedFrom"] = json!("feed");
    rig.trigger = Trigger::Schedule;
    assert_eq!(rig.next_run().succeeds().await.records_written, 0);
    rig.trigger = Trigger::Manual;

    // With other constants, only its path shows whose the entry is.
    rig.job["reader"]["column"] = json!(["id", {"name": "name", "value": "x"}]);
    rig.mode.only_new = true;
    assert_eq!(rig.next_run().succeeds().await.files_skipped, 1);
    rig.mode = RunMode::default();
    rig.job["reader"]["column"] = daily()["column"].clone();

    rig.job["reader"]["where"] = json!("dt = '{TX_DATE}' and id > 1");
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &["run-0 for 2026-01-02", "another query"]).await;
    assert_eq!(rig.landed(), ids(0..3));

    // Without the key it is another job, which the first doesn't block.
    rig.job["renamedFrom"] = Value::Null;
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), [0, 1, 2, 2]);
}

#[tokio::test]
async fn text_that_is_not_utf_8_makes_its_row_dirty_and_the_advice_works() {
    let database = Landing::sqlite();
    database.execute("create table t (id int, name text); insert into t values (1, 'a'), (2, cast(x'd5c5' as text))");
    let mut rig = to_file(&database, json!({"table": "t"}));
    rig.job["limits"] = json!({"dirtyRecords": 1});
    assert_eq!(rig.succeeds().await.records_dirty, 1);
    let dirty = rig.journal.written().dirty[0].clone();
    let reason = "the row holds text that is not valid UTF-8; correct it in the database, or have `reader.query` select \
                  that column as binary data, as `cast(… as blob)` does in SQLite";
    assert_eq!((dirty.line, dirty.reason), (2, format!("/query/feed/2026-01-02: {reason}")));

    let rig = to_file(&database, json!({"query": "select id, cast(name as blob) from t"}));
    rig.succeeds().await;
    assert_eq!(rig.target.lines(OUT), ["1,\\x61", "2,\\xd5c5"]);
}

#[tokio::test]
async fn a_query_that_names_its_run_time_loads_once_for_each() {
    let database = Landing::sqlite();
    fill(&database, 2);
    let reader = json!({"query": "select id, '{RUN_TIME}' as name from t"});
    let mut rig = export(&database, reader, Landing::sqlite(), json!({}));
    rig.succeeds().await;
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &[]).await;
    rig.day = 1;
    rig.job["dataDateOffset"] = json!(-2);
    assert_eq!(rig.next_run().succeeds().await.records_written, 2);
}

#[tokio::test]
async fn a_dirty_row_is_told_by_its_number_and_can_be_replayed() {
    for database in databases() {
        fill(&database, 5);
        let mut rig = export(&database, daily(), Landing::sqlite(), json!({}));
        rig.target.execute("create table out (id integer check (id <> 3), name text)");
        rig.fails(ErrorCode::DirtyLimit, &["line 4 of /query/feed/2026-01-02"]).await;
        rig.job["limits"] = json!({"dirtyRecords": 1});
        assert_eq!(rig.next_run().succeeds().await.records_dirty, 1);
        assert_eq!(rig.landed(), [0, 1, 2, 4]);
        assert_eq!(rig.replay(|raw| raw.replace(":3,", ":5,")).await, Outcome::Succeeded);
        assert_eq!(rig.target.lines(OUT).last().unwrap(), "5,name 3");
    }
}

#[tokio::test]
async fn a_database_may_be_its_own_target() {
    for database in databases() {
        // More than SQLite's cache holds, so that its writer needs the file to itself before the rows have ended.
        fill(&database, 30_000);
        let query = format!("select id, name, '{}' as filler from t", "x".repeat(500));
        let mut rig = export(&database, json!({"query": query}), Landing::sqlite(), json!({}));
        rig.writing_to(&database, database.writer(OUT, json!({"writeMode": "overwrite"}))).succeeds().await;
        assert_eq!(database.audit(OUT, 0..30_000), Default::default());
    }
}

#[tokio::test]
async fn a_zoned_time_is_chosen_and_written_in_the_jobs_zone() {
    for database in databases().into_iter().take(3) {
        let zoned = if database.source().kind == SourceType::Postgres { "timestamptz" } else { "timestamp null" };
        database.execute(&format!(
            "create table t (at {zoned}); insert into t values ('2026-01-01 15:59:59'), ('2026-01-01 16:00:00')"
        ));
        let mut rig = to_file(&database, json!({"table": "t", "where": "at >= '{TX_DATE}'"}));
        rig.job["timezone"] = json!("Asia/Shanghai");
        rig.succeeds().await;
        assert_eq!(rig.target.lines(OUT), ["2026-01-02 00:00:00"]);
    }
}

#[tokio::test]
async fn a_mysql_time_that_could_be_either_of_two_is_refused_where_that_matters() {
    let database = Landing::Database(Database::private_mariadb(&[]));
    database.execute(
        "insert into mysql.time_zone values (1, 'N'); insert into mysql.time_zone_name values ('Europe/Berlin', 1);
         insert into mysql.time_zone_transition_type values (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
         insert into mysql.time_zone_transition values (1, unix_timestamp('2026-03-29 01:00'), 1),
                                                       (1, unix_timestamp('2026-10-25 01:00'), 0);
         create table t (id int, at timestamp null); insert into t values (1, '2026-07-01'), (2, '2026-10-25 01:30')",
    );
    let keys = json!({"timezone": "Europe/Berlin"});
    let rig = export(&database, json!({"table": "t"}), Landing::Files(FileServer::local()), keys.clone());
    rig.succeeds().await;
    assert_eq!(rig.target.lines(OUT), ["1,2026-07-01 02:00:00", "2,2026-10-25 02:30:00"]);
    let rig = export(&database, json!({"table": "t"}), Landing::sqlite(), keys);
    rig.fails(ErrorCode::InvalidConfig, &["`at`", "`timezone`"]).await;
}

#[tokio::test]
async fn odd_values_go_as_the_databases_own_text() {
    let [postgres, mariadb, mysql, sqlite] = databases();
    let of_mysql = (
        "set sql_mode = ''; create table t (a date, b datetime(2), c time(1), d bit(9), e float, f bigint unsigned);
         insert into t values ('0000-00-00', '2026-00-00 01:02:03.4', '-838:59:58.5', 258, 16777216, 18446744073709551615)",
        "select t.*, (select max(d) from t), coalesce(d, d), null from t",
        "0000-00-00,2026-00-00 01:02:03.40,-838:59:58.5,258,16777216,18446744073709551615,258,258,\\N",
    );
    let of_postgres = (
        "create type mood as enum ('ok'); create type pair as (a int, b mood); create domain price as numeric(5, 2)",
        "select 'NaN'::numeric, '-infinity'::date, '0044-03-15 BC'::date, '1900-01-01 00:00'::timestamptz, 'ok'::mood, \
         '(1,)'::pair, 1::price, '{[1,2)}'::int4multirange, '-Infinity'::float8, '\\x00ff'::bytea, pg_sleep(0)",
        "NaN,-infinity,0044-03-15 BC,1900-01-01 00:00:00,ok,\"(1,)\",1.00,\"{[1,2)}\",-Infinity,\\x00ff,",
    );
    let of_sqlite = (
        "create table t (a integer, b date, c real, d blob); insert into t values ('n/a', 'soon', 9e999, 'text')",
        "select t.*, 1 + 1, 0.1 + 0.2, '007', x'00ff' from t",
        "n/a,soon,Infinity,\\x74657874,2,0.30000000000000004,007,\\x00ff",
    );
    let cases = [(postgres, of_postgres), (mariadb, of_mysql), (mysql, of_mysql), (sqlite, of_sqlite)];
    for (database, (setup, query, line)) in cases {
        database.execute(setup);
        let mut rig = to_file(&database, json!({"query": query}));
        rig.job["timezone"] = json!("Asia/Shanghai");
        rig.succeeds().await;
        assert_eq!(rig.target.lines(OUT), [line]);
    }
}

#[tokio::test]
async fn an_expression_of_bits_keeps_its_number_or_is_refused() {
    for database in databases().into_iter().skip(1).take(2) {
        database.execute("create table t (b bit(8)); insert into t values (5), (53), (200)");
        let expressions = ["b", "coalesce(b, b)", "ifnull(b, b)", "if(true, b, b)", "(select t.b)", "greatest(b, b)"];
        let queries = expressions.map(|expression| format!("select {expression} as n from t"));
        for query in queries.iter().map(String::as_str).chain(["select b as n from t union select b from t"]) {
            let rig = to_file(&database, json!({"query": query}));
            match rig.attempt().await {
                Outcome::Failed(error) => assert!(error.message.contains("cast it to `unsigned`"), "{error:?}"),
                _ => assert_eq!(rig.target.lines(OUT), ["5", "53", "200"], "{query}"),
            }
        }
    }
}

#[tokio::test]
async fn a_sqlite_expression_that_turns_from_numbers_to_text_is_refused() {
    let database = Landing::sqlite();
    fill(&database, 30_000);
    let query = "select name, iif(id < 29999, id, '007') as code from t";
    to_file(&database, json!({"query": query})).fails(ErrorCode::InvalidConfig, &["`code`", "cast"]).await;
}

#[tokio::test]
async fn a_missing_sqlite_file_is_not_created() {
    let database = Landing::sqlite();
    to_file(&database, json!({"query": "select 1"})).fails(ErrorCode::InvalidConfig, &["no such file"]).await;
    assert!(!std::path::Path::new(&database.source().path.unwrap()).exists());
}

#[tokio::test]
async fn a_cancel_ends_the_query_on_the_server() {
    for database in databases().into_iter().take(3) {
        let Landing::Database(server) = &database else { unreachable!() };
        let (sleeping, sessions) = match database.source().kind {
            SourceType::Postgres => ("pg_sleep(600)", "pg_stat_activity where datname = current_database() and query"),
            _ => ("sleep(600)", "information_schema.processlist where db = database() and info"),
        };
        let count = || server.sql(&format!("select count(*) from {sessions} like concat('%(6', '00)%')"));
        let rig = to_file(&database, json!({"query": format!("select {sleeping}")}));
        let cancelling = async {
            eventually_async("the query runs", async || (count() == "1").then_some(())).await;
            rig.cancel.cancel();
        };
        assert_eq!(tokio::join!(rig.attempt(), cancelling).0, Outcome::Interrupted);
        eventually_async("the query has ended", async || (count() == "0").then_some(())).await;
    }
}

#[tokio::test]
async fn postgres_is_read_through_a_pooler_again_and_again() {
    let database = Landing::Database(Database::postgres());
    fill(&database, 3);
    let Landing::Database(server) = &database else { unreachable!() };
    let pooler = PgBouncer::before(server, 1);
    for _ in 0..3 {
        let mut rig = to_file(&database, daily());
        rig.inbox.source = pooler.source.clone();
        assert_eq!(rig.succeeds().await.records_written, 3);
    }
}

#[tokio::test]
async fn a_replayed_row_is_written_as_the_first_run_would_have() {
    let database = Landing::Database(Database::postgres());
    let query = "select 1 as id, 1.5::numeric(5, 2) as amount, timestamptz '2026-01-01 20:00Z' as at, \
                 date 'infinity' as until, unnest(array['ok', 'too long']) as note";
    let by_index: Vec<_> = (0..5).map(|index| json!({"name": format!("n{index}"), "index": index})).collect();
    let keys = json!({
        "timezone": "Asia/Shanghai",
        "limits": {"dirtyRecords": 1},
        "writer": {"fileFormat": "fixed", "widths": [2, 4, 8, 8, 2], "impliedScale": 2, "dateFormat": "yyyyMMdd"},
    });
    for column in [json!([]), json!(["id", "amount", "at", "until", "note"]), json!(by_index)] {
        let reader = json!({"query": query, "column": column});
        let mut rig = export(&database, reader, Landing::Files(FileServer::local()), keys.clone());
        assert_eq!(rig.succeeds().await.records_dirty, 1);
        assert_eq!(rig.replay(|raw| raw.replace("too long", "ok")).await, Outcome::Succeeded);
        assert_eq!(rig.target.lines(OUT), ["01015020260102infinityok"; 2]);
    }
}

#[tokio::test]
async fn a_replayed_row_of_a_parquet_file_keeps_its_types_too() {
    let database = Landing::Database(Database::postgres());
    let query = "select 7 as id, date '2026-01-02' as day, unnest(array['ok', 'too long']) as note";
    let mut export = to_file(&database, json!({"query": query}));
    export.job["writer"]["path"] = json!("/in/a.parquet");
    export.succeeds().await;
    let Landing::Files(inbox) = export.target else { unreachable!() };
    let keys = json!({
        "reader": {"column": [], "stableFor": "0s"},
        "limits": {"dirtyRecords": 1},
        "writer": {"fileFormat": "fixed", "widths": [2, 8, 2], "dateFormat": "yyyyMMdd"},
    });
    let mut rig = Rig::between(inbox, Landing::Files(FileServer::local()), keys);
    rig.succeeds().await;
    assert_eq!(rig.replay(|raw| raw.replace("too long", "ok")).await, Outcome::Succeeded);
    assert_eq!(rig.target.lines(OUT), ["0720260102ok"; 2]);
}

#[tokio::test]
async fn a_replay_never_replaces_the_first_file_in_a_drop_box_that_hides_it() {
    let database = Landing::sqlite();
    let drop_box = FileServer::vsftpd(Tls::None, "dirlist_enable=NO\ndownload_enable=NO\ncmds_denied=SIZE,MDTM");
    let reader = json!({"query": "select 'a' as v union all select 'b,'"});
    let keys = json!({"limits": {"dirtyRecords": 1}, "writer": {"upload": "direct", "fileFormat": "text"}});
    let mut rig = export(&database, reader, Landing::Files(drop_box), keys);
    database.execute("create table t (id int)");
    rig.succeeds().await;
    assert_eq!(rig.replay(|raw| raw.replace("b,", "b")).await, Outcome::Succeeded);
    let Landing::Files(drop_box) = &rig.target else { unreachable!() };
    let outputs: Vec<_> = drop_box.files().into_values().filter(|bytes| !bytes.is_empty()).collect();
    assert_eq!(outputs, [b"a\n", b"b\n"]);
}

#[tokio::test]
async fn a_column_of_the_run_time_does_not_let_a_date_load_twice() {
    let database = Landing::sqlite();
    fill(&database, 2);
    let reader = json!({"table": "t", "column": ["id", {"name": "name", "value": "{RUN_TIME}"}]});
    let mut rig = export(&database, reader, Landing::sqlite(), json!({}));
    rig.succeeds().await;
    let mut later = rig.next_run().describe_attempt();
    later.dates.scheduled_at += chrono::TimeDelta::seconds(1);
    let outcome = rig.engine.attempt(later).await;
    assert!(matches!(&outcome, Outcome::Failed(error) if error.code == ErrorCode::AlreadyLoaded), "{outcome:?}");
}

#[tokio::test]
async fn the_jobs_own_sql_does_not_wait_for_its_own_query() {
    let database = Landing::Database(Database::postgres());
    database.execute("create table out (id int, name text)");
    // More than the sockets hold.
    let query =
        "select id, repeat('x', 4000) as name from generate_series(1, 10000) id where id not in (select -id from out)";
    for keys in [json!({"preSql": ["truncate out"]}), json!({"setupSql": ["alter table out add note text"]})] {
        let limits = json!({"limits": {"timeout": "60s"}});
        let mut rig = export(&database, json!({"query": query}), Landing::sqlite(), limits);
        rig.mode.reload = true;
        assert_eq!(rig.writing_to(&database, database.writer(OUT, keys)).succeeds().await.records_written, 10_000);
    }
}
