//! What PostgreSQL and MySQL share: columns with limits, and links that break.

use std::time::Duration;

use longshore_engine::{CommitError, Resolution};
use longshore_model::{CommitPhase, ErrorCode, SourceType, Span};
use longshore_testkit::{Audit, Direction, Landing, Proxy, eventually, numbered_records};
use serde_json::json;

use super::{account, all, is, sql};
use crate::loading::Loading;

/// Each case is a type, a text, and what the column holds without and with `allowRounding`.
async fn no_value_is_changed_unasked(landing: &Landing) {
    let (single, seconds) =
        if is(landing, SourceType::Postgres) { ("real", "timestamp(0)") } else { ("float", "datetime") };
    let cases = [
        ("decimal(5,2)", "999.990", Some("999.99"), Some("999.99")),
        ("decimal(5,2)", "-1.005", None, Some("-1.01")),
        ("decimal(5,2)", "999.995", None, None),
        ("decimal(5,2)", "1e3", None, None),
        ("decimal(5,2)", "0e999999", Some("0.00"), Some("0.00")),
        ("smallint", "32768", None, None),
        ("smallint", "7.5", None, Some("8")),
        ("varchar(2)", "甲乙", Some("甲乙"), Some("甲乙")),
        ("varchar(2)", "ab ", None, None),
        ("date", "2026-01-02 00:00", Some("2026-01-02"), Some("2026-01-02")),
        ("date", "2026-01-02 23:59", None, Some("2026-01-02")),
        (seconds, "2026-01-02 03:04:05.6", None, Some("2026-01-02 03:04:06")),
        ("time(0)", "03:04:05.2", None, Some("03:04:05")),
        ("time(0)", "2026-01-02 03:04:05", None, Some("03:04:05")),
        (single, "0.1", Some("0.1"), Some("0.1")),
        (single, "1.00000001", None, Some("1")),
        (single, "1e-60", None, None),
    ];
    let columns: Vec<_> = cases.iter().enumerate().map(|(at, case)| format!("c{at} {}", case.0)).collect();
    sql(landing, &format!("create table t (rounding int, {})", columns.join(", ")));
    for (at, (sql_type, text, exact, rounded)) in cases.into_iter().enumerate() {
        for (rounding, expected) in [(false, exact), (true, rounded)] {
            let load = Loading::table(landing, json!({"allowRounding": rounding}));
            let dirty = load.run(&format!("rounding,c{at}\n{},\"{text}\"\n", u8::from(rounding))).await.unwrap();
            assert_eq!(dirty.is_empty(), expected.is_some(), "{text} as {sql_type}: {dirty:?}");
            let is_mendable = !rounding && exact.is_none() && rounded.is_some();
            assert!(!is_mendable || dirty[0].reason.contains("allowRounding"), "{dirty:?}");
        }
        let held = sql(landing, &format!("select c{at} from t where c{at} is not null order by rounding"));
        assert_eq!(held.lines().collect::<Vec<_>>(), exact.into_iter().chain(rounded).collect::<Vec<_>>());
    }
}

async fn typed_values_meet_the_same_limits(landing: &Landing) {
    sql(landing, "create table t (n smallint, d decimal(4,1), f double precision, day date, at timestamp(1) null)");
    let rows = [
        "32767,0999.90,0,2026-01-02,2026-01-02 03:04:05.600",
        "32768,1,1,,",
        "1,1000,1,,",
        "1,0.05,1,,",
        "1,1,1e-400,,",
        "1,1,1,2026-01-02 03:04,",
        "1,1,1,,2026-01-02 03:04:05.67",
        "-32768,-999.9,-2.5,2026-01-02,2026-01-02 03:04:05.6",
    ];
    let load = Loading::table(landing, json!({})).columns(&["n:long", "d:decimal", "f:double", "day:date", "at:date"]);
    assert_eq!(load.dirty_lines(&rows.join("\n")).await, [2, 3, 4, 5, 6, 7]);
    let times = "2026-01-02|2026-01-02 03:04:05.6";
    assert_eq!(all(landing), format!("-32768|-999.9|-2.5|{times}\n32767|999.9|0|{times}"));
}

async fn many_small_files_share_a_statement(landing: &Landing) {
    sql(landing, "create table t (id int primary key, name text)");
    let prepared = Loading::table(landing, json!({})).columns(&["id", "name"]).prepare("").await.unwrap();
    let mut written = prepared.write("", "").await.unwrap();
    for first in (0..15_000).step_by(50) {
        prepared.add(&mut written, &numbered_records(first..first + 50)).await.unwrap();
    }
    prepared.add(&mut written, &numbered_records(15_000..30_000)).await.unwrap();
    assert_eq!(written.land().await.unwrap(), []);
    assert_eq!(landing.audit("t", 0..30_000), Audit::default());
}

async fn only_zoned_columns_and_offsets_pass_through_the_time_zone(landing: &Landing) {
    let columns = if is(landing, SourceType::Postgres) {
        "plain timestamp, zoned timestamptz"
    } else {
        "plain datetime, zoned timestamp"
    };
    sql(landing, &format!("create table t ({columns})"));
    let times = ["2026-01-02 08:00", "2026-07-02 08:00", "2026-08-01T12:00+08:00"];
    let text = times.iter().fold("plain,zoned\n".to_owned(), |text, time| format!("{text}{time},{time}\n"));
    Loading::table(landing, json!({})).with("timezone", json!("America/New_York")).lands(&text).await;
    let in_utc = [
        "2026-01-02 08:00:00|2026-01-02 13:00:00",
        "2026-07-02 08:00:00|2026-07-02 12:00:00",
        "2026-08-01 00:00:00|2026-08-01 04:00:00",
    ];
    assert_eq!(all(landing).replace("+00", ""), in_utc.join("\n"));
}

async fn files_load_side_by_side_and_land_one_by_one(landing: &Landing) {
    sql(landing, "create table t (a int, id serial)");
    let prepared = Loading::table(landing, json!({"commit": "file"})).prepare("a\n").await.unwrap();
    assert!(prepared.destination.capabilities().max_loads > 1);
    let first = prepared.write("/a", "a\n1\n").await.unwrap().sealed().await.unwrap();
    prepared.write("/b", "a\n2\n").await.unwrap().land().await.unwrap();
    first.load.abort().await;
    assert_eq!(sql(landing, "select a from t"), "2");
}

/// Side by side, each would wait for a key of the other's.
async fn files_that_may_share_keys_load_one_after_another(landing: &Landing) {
    let on_expression = match landing.source().kind {
        SourceType::Postgres => "create unique index i on t (lower(a))",
        _ => "create unique index i on t (a(3))",
    };
    for index in [on_expression, "create unique index i on t (b, a)", "alter table t add primary key (a)"] {
        sql(landing, &format!("drop table if exists t; create table t (a varchar(9), b int default 0); {index}"));
        let prepared = Loading::table(landing, json!({"commit": "file"})).prepare("a\n").await.unwrap();
        assert_eq!(prepared.destination.capabilities().max_loads, 1, "{index}");
    }
    let upsert = Loading::table(landing, json!({"commit": "file", "writeMode": "upsert", "keys": ["a"]}));
    let capabilities = upsert.prepare("a\n").await.unwrap().destination.capabilities();
    assert!(capabilities.max_loads == 1 && capabilities.in_file_order);
}

async fn a_trigger_may_refuse_with_any_code_and_fill_in_nulls(landing: &Landing) {
    sql(landing, "create table t (id int primary key, name varchar(9) not null, added int not null)");
    let trigger = match landing.source().kind {
        SourceType::Postgres => {
            "create function judge() returns trigger language plpgsql as $$ begin
               if new.id = 2 then raise 'no' using errcode = 'U0001'; end if;
               if new.id = 3 then raise insufficient_privilege; end if;
               assert new.id <> 4;
               new.name := coalesce(new.name, 'filled'); new.added := 7; return new; end $$;
             create trigger judge before insert on t for each row execute function judge()"
        }
        _ => {
            "\ndelimiter //
             create trigger judge before insert on t for each row begin
               if new.id = 2 then signal sqlstate '45000' set mysql_errno = 1001; end if;
               if new.id = 3 then signal sqlstate 'HY000' set mysql_errno = 30001; end if;
               if new.id = 4 then signal sqlstate '99001' set mysql_errno = 1146; end if;
               set new.name = coalesce(new.name, 'filled'), new.added = 7; end //"
        }
    };
    sql(landing, trigger);
    // MySQL shows such an account no triggers.
    let plain = account(landing, "select, insert, update", 9);
    let writers = [json!({"receipts": false}), json!({"receipts": false, "writeMode": "upsert", "keys": ["id"]})];
    for source in [landing.source(), plain] {
        for writer in writers.clone() {
            sql(landing, "delete from t");
            let load = Loading::table(landing, writer).through(&source);
            assert_eq!(load.dirty_lines("id,name\n1,\\N\n2,x\n3,x\n4,x\n5,x\n").await, [3, 4, 5]);
            assert_eq!(all(landing), "1|filled|7\n5|x|7");
        }
    }
}

async fn no_value_is_invented_for_an_account_that_sees_no_triggers(landing: &Landing) {
    sql(landing, "create table t (id int, amount decimal(5,2) not null)");
    let load = Loading::table(landing, json!({"receipts": false})).through(&account(landing, "insert", 9));
    load.fails("id\n1\n", ErrorCode::InvalidConfig, "amount").await;
    assert_eq!(load.dirty_lines("id,amount\n1,\n2,3\n").await, [2]);
    assert_eq!(all(landing), "2|3.00");
}

async fn create_table_names_the_limit_of_a_name(landing: &Landing) {
    let (longest, limit) = if is(landing, SourceType::Postgres) { (21, "63 bytes") } else { (64, "64 characters") };
    let load = Loading::table(landing, json!({"createTable": true}));
    load.fails(&format!("{}\n1\n", "名".repeat(longest + 1)), ErrorCode::InvalidConfig, limit).await;
    load.lands(&format!("{}\n1\n", "名".repeat(longest))).await;
    let long_table = Loading::table(landing, json!({"createTable": true, "table": "t".repeat(65)}));
    long_table.fails("a\n1\n", ErrorCode::InvalidConfig, limit).await;
}

async fn a_commit_with_no_answer_is_settled_by_its_receipt(landing: &Landing) {
    sql(landing, "create table t (a int)");
    let proxy = Proxy::to(&landing.source());
    let faults: [(fn(&Proxy), _); 2] =
        [(Proxy::lose_commit, Resolution::NotLanded), (Proxy::lose_commit_reply, Resolution::Landed)];
    for (fault, verdict) in faults {
        let run = Loading::table(landing, json!({})).through(&proxy.source);
        let sealed = run.write("a\n1\n").await.unwrap().sealed().await.unwrap();
        let commit = sealed.stored(CommitPhase::Committing);
        fault(&proxy);
        assert!(matches!(sealed.load.commit(commit.counts).await, Err(CommitError::InDoubt(_))));
        assert_eq!(sealed.target.resolve(&commit).await, Ok(verdict));
    }
    assert_eq!(all(landing), "1");
}

async fn a_broken_or_silent_link_is_retried_and_blames_no_row(landing: &Landing) {
    sql(landing, "create table t (id int, name text)");
    let text = format!("id,name\n{}", numbered_records(0..30_000));
    let faults: [fn(&Proxy, Direction, usize); 2] = [Proxy::cut_after, Proxy::stall_after];
    for fault in faults {
        let proxy = Proxy::to(&landing.source());
        let mut run = Loading::table(landing, json!({})).through(&proxy.source);
        run.target.timeout = Some(Span(Duration::from_secs(2)));
        fault(&proxy, Direction::ToServer, 100_000);
        let error = run.run(&text).await.unwrap_err();
        assert!(matches!(error.code, ErrorCode::Connection | ErrorCode::Timeout), "{error}");
        assert_eq!(all(landing), "");
    }
}

async fn a_slow_statement_is_not_a_silent_server(landing: &Landing) {
    let sleep = if is(landing, SourceType::Postgres) { "select pg_sleep(3)" } else { "do sleep(3)" };
    let mut run = Loading::table(landing, json!({"createTable": true, "postSql": [sleep]}));
    run.target.timeout = Some(Span(Duration::from_secs(2)));
    run.lands("a\n1\n").await;
    assert_eq!(all(landing), "1");
}

async fn a_deadlock_is_retried_and_blames_no_row(landing: &Landing) {
    sql(landing, "create table t (a int primary key); create table locks (id int primary key, n int)");
    sql(landing, "insert into locks values (1, 0), (2, 0)");
    let lock = |id| format!("update locks set n = n + 1 where id = {id}");
    let run = |first, second| Loading::table(landing, json!({"preSql": [lock(first)], "postSql": [lock(second)]}));
    let (one, two) = (run(1, 2).write("a\n1\n").await.unwrap(), run(2, 1).write("a\n2\n").await.unwrap());
    eventually("each load holds its first lock", || {
        sql(landing, "select id from locks for update skip locked").is_empty().then_some(())
    });
    let ((Ok(dirty), Err(error)) | (Err(error), Ok(dirty))) = tokio::join!(one.land(), two.land()) else {
        panic!("exactly one load must give way");
    };
    assert!(dirty.is_empty() && error.code == ErrorCode::Target, "{error}");
    assert_eq!(sql(landing, "select count(*) from t"), "1");
}

async fn an_abort_ends_a_session_that_waits_for_a_lock(landing: &Landing) {
    sql(landing, "create table t (a int primary key); create table locks (n int); insert into locks values (0)");
    let holder = Loading::table(landing, json!({})).write("a\n1\n").await.unwrap().sealed().await.unwrap();
    let writer = json!({"preSql": ["update locks set n = 1; insert into t values (1)"]});
    let waiter = Loading::table(landing, writer).write("a\n2\n").await.unwrap();
    let free_rows = || sql(landing, "select n from locks for update skip locked");
    eventually("the second load holds its lock", || free_rows().is_empty().then_some(()));
    waiter.load.abort().await;
    eventually("that lock is free", || (free_rows() == "0").then_some(()));
    holder.commit().await.unwrap();
}

async fn an_attempt_ends_the_stale_session_of_its_own_run_and_no_other(landing: &Landing) {
    sql(landing, "create table t (a int primary key)");
    let run = Loading::table(landing, json!({}));
    let frozen = run.write("a\n1\n").await.unwrap().sealed().await.unwrap();
    let other = Loading::table(landing, json!({})).write("a\n2\n").await.unwrap().sealed().await.unwrap();
    assert_eq!(run.open().unwrap().end_stale_sessions().await.unwrap().len(), 1);
    run.lands("a\n1\n").await;
    let counts = frozen.counts();
    assert!(frozen.load.commit(counts).await.is_err());
    other.commit().await.unwrap();
    assert_eq!(all(landing), "1\n2");
}

in_every_server!(
    an_attempt_ends_the_stale_session_of_its_own_run_and_no_other,
    no_value_is_changed_unasked,
    typed_values_meet_the_same_limits,
    many_small_files_share_a_statement,
    only_zoned_columns_and_offsets_pass_through_the_time_zone,
    files_load_side_by_side_and_land_one_by_one,
    files_that_may_share_keys_load_one_after_another,
    a_trigger_may_refuse_with_any_code_and_fill_in_nulls,
    no_value_is_invented_for_an_account_that_sees_no_triggers,
    create_table_names_the_limit_of_a_name,
    a_commit_with_no_answer_is_settled_by_its_receipt,
    a_broken_or_silent_link_is_retried_and_blames_no_row,
    a_slow_statement_is_not_a_silent_server,
    a_deadlock_is_retried_and_blames_no_row,
    an_abort_ends_a_session_that_waits_for_a_lock,
);
