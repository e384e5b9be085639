use longshore_model::ErrorCode::{InvalidConfig, Target};
use longshore_testkit::{Database, Landing, PASSWORD, numbered_records};
use serde_json::json;

use super::{all, postgres, sql};
use crate::loading::Loading;

/// Each is a type, a text that it takes, how the server shows that, and a text that it refuses.
const BINARY_TYPES: [(&str, &str, &str, &str); 13] = [
    ("int2", "-32768", "-32768", "-32769"),
    ("float4", "-inf", "-Infinity", "1e39"),
    ("float8", "NaN", "NaN", "1e400"),
    ("numeric", "-0012345.678900", "-12345.678900", "1e200000"),
    ("bool", "否", "f", "2"),
    ("date", "0001-01-01", "0001-01-01", "0000-01-01"),
    ("timestamptz", "1969-12-31 23:59:59.999999", "1969-12-31 23:59:59.999999+00", "now"),
    ("char(3)", "a\\", "a\\ ", "a\0"),
    ("bytea", "\\x", "\\x5c78", "\\N"),
    ("uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0ee"),
    ("jsonb", "[1,\n2]", "[1, 2]", "[1,"),
    ("mood", "sad", "sad", "angry"),
    ("price", "1.5", "1.50", "-1"),
];
const TEXT_TYPES: [(&str, &str, &str, &str); 7] = [
    ("int[]", "{1,2}", "{1,2}", "{1,x}"),
    ("numeric(4,1)[]", "{1.50}", "{1.5}", "{1.55}"),
    ("inet", "10.0.0.1/8", "10.0.0.1/8", "10.0.0.256"),
    ("interval", "1 day", "1 day", "soon"),
    ("int4range", "[1,2]", "[1,3)", "[2,1]"),
    ("tsvector", "b a", "'a' 'b'", "'open"),
    ("bit(3)", "101", "101", "1010"),
];

#[tokio::test(flavor = "multi_thread")]
async fn every_type_loads_in_both_formats_and_through_a_stage() {
    let landing = postgres();
    sql(&landing, "create type mood as enum ('sad'); create domain price as numeric(5,2) check (value > 0)");
    for types in [BINARY_TYPES.to_vec(), [&BINARY_TYPES[..], &TEXT_TYPES].concat()] {
        let columns: Vec<_> = types.iter().enumerate().map(|(at, kind)| format!("c{at} {} not null", kind.0)).collect();
        sql(&landing, &format!("drop table if exists t; create table t ({}, unique (c0))", columns.join(", ")));
        let quoted = |text: &str| if text == "\\N" { text.to_owned() } else { format!("\"{text}\"") };
        let record = |bad: usize| {
            let fields = types.iter().enumerate().map(|(at, kind)| quoted(if at == bad { kind.3 } else { kind.1 }));
            fields.collect::<Vec<_>>().join(",") + "\n"
        };
        let text: String = (0..=types.len()).map(record).collect();
        for writer in [json!({}), json!({"writeMode": "upsert", "keys": ["c0"]})] {
            let load = Loading::table(&landing, writer).with("reader", json!({"path": "/in.csv"}));
            let blamed: Vec<_> = load.run(&text).await.unwrap().into_iter().map(|record| record.column).collect();
            assert_eq!(blamed, (0..types.len()).map(|at| Some(format!("c{at}"))).collect::<Vec<_>>());
            assert_eq!(all(&landing), types.iter().map(|kind| kind.2).collect::<Vec<_>>().join("|"));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn numbers_arrive_as_the_server_would_read_them() {
    let landing = postgres();
    sql(&landing, "create table t (n numeric, spelled text)");
    let mut text = "n,spelled\n".to_owned();
    for whole in ["", "-0", "7", "-10", "9999", "+10000", "0012345678", "-100000000", "12345678901234567890123"] {
        for fraction in ["", ".0", ".5", ".0001", ".00001", ".123400", ".00000000000000000009"] {
            for exponent in ["", "e1", "E-3", "e+4", "e-21", "e30"].iter().filter(|_| whole.len() + fraction.len() > 0)
            {
                text += &format!("{whole}{fraction}{exponent},{whole}{fraction}{exponent}\n");
            }
        }
    }
    Loading::table(&landing, json!({})).lands(&text).await;
    let typed = Loading::table(&landing, json!({})).columns(&["n:decimal", "spelled"]);
    typed.lands(text.split_once('\n').unwrap().1).await;
    assert_eq!(sql(&landing, "select * from t where n::text <> spelled::numeric::text"), "");
    assert_eq!(sql(&landing, "select count(*) from t"), "744");
}

#[tokio::test(flavor = "multi_thread")]
async fn rows_find_their_partitions() {
    let landing = postgres();
    sql(&landing, "create table t (day date, id int, v text, primary key (day, id)) partition by list (day)");
    let add = "create table if not exists t1 partition of t for values in ('2026-01-01')";
    let text = "day,id,v\n2026-01-01,1,a\n2026-01-02,2,no partition\n2026-01-01,1,b\n";
    assert_eq!(Loading::table(&landing, json!({"setupSql": [add]})).dirty_lines(text).await, [3, 4]);
    assert_eq!(
        Loading::table(&landing, json!({"writeMode": "upsert", "keys": ["day", "id"]})).dirty_lines(text).await,
        [3]
    );
    assert_eq!(sql(&landing, "select * from t1"), "2026-01-01|1|b");
}

#[tokio::test(flavor = "multi_thread")]
async fn triggers_mend_and_refuse_rows_and_act_once() {
    let landing = postgres();
    sql(
        &landing,
        "create table t (id int primary key, name text not null); create table log (id int);
         create function mend() returns trigger language plpgsql as $$ begin
           insert into log values (new.id); raise notice '%', repeat('noise', 100);
           if new.id = 13 then raise 'unlucky 99'; end if;
           new.name := coalesce(new.name, 'mended'); return new; end $$;
         create trigger mend before insert on t for each row execute function mend()",
    );
    let text = format!("id,name\n0,\\N\n{}", numbered_records(1..20_000));
    let dirty = Loading::table(&landing, json!({})).run(&text).await.unwrap();
    assert!(matches!(&dirty[..], [only] if only.line == 15 && only.reason.contains("unlucky")), "{dirty:?}");
    assert_eq!(sql(&landing, "select count(*), (select name from t where id = 0) from log"), "19999|mended");
}

#[tokio::test(flavor = "multi_thread")]
async fn identity_columns_count_on_or_take_what_is_given() {
    let landing = postgres();
    sql(&landing, "create table t (id int generated always as identity primary key, code text unique, n serial)");
    Loading::table(&landing, json!({})).lands("code\na\n").await;
    Loading::table(&landing, json!({})).lands("id,code\n50,b\n").await;
    Loading::table(&landing, json!({"writeMode": "upsert", "keys": ["code"]})).lands("code,n\nc,8\na,9\n").await;
    Loading::table(&landing, json!({"writeMode": "upsert", "keys": ["id"]})).lands("id,code\n50,d\n").await;
    assert_eq!(all(&landing), "1|a|9\n2|c|8\n50|d|2");
    let by_code = Loading::table(&landing, json!({"writeMode": "upsert", "keys": ["code"]}));
    assert_eq!(by_code.dirty_lines("id,code,n\n50,d,3\n51,a,4\n52,e,5\n").await, [3]);
    assert_eq!(all(&landing), "1|a|9\n2|c|8\n50|d|3\n52|e|5");
    let either = Loading::table(&landing, json!({"writeMode": "upsert", "keys": ["*"]}));
    either.fails("id,code\n1,a\n", InvalidConfig, "one unique index").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn views_and_row_security_have_their_say() {
    let landing = postgres();
    let user = format!("tenant_{}", landing.source().name);
    sql(
        &landing,
        &format!(
            "create table t (a int); create view small as select * from t where a < 10 with check option;
             create user {user} password '{PASSWORD}'; grant insert on t to {user};
             alter table t enable row level security; create policy own on t with check (a > 0)"
        ),
    );
    assert_eq!(Loading::table(&landing, json!({"table": "small"})).dirty_lines("a\n1\n10\n").await, [3]);
    let mut tenant = Loading::table(&landing, json!({"receipts": false}));
    tenant.target.username = Some(user);
    tenant.lands("a\n2\n").await;
    assert_eq!(all(&landing), "1\n2");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deferred_constraint_fails_the_whole_load() {
    let landing = postgres();
    sql(&landing, "create table t (a int primary key, parent int references t deferrable initially deferred)");
    Loading::table(&landing, json!({})).fails("a,parent\n1,\n2,9\n", Target, "t_parent_fkey").await;
    Loading::table(&landing, json!({})).lands("a,parent\n3,4\n4,\n").await;
    assert_eq!(all(&landing), "3|4\n4|NULL");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_load_leaves_no_table() {
    let landing = postgres();
    Loading::table(&landing, json!({"createTable": true, "postSql": ["select 1 / 0"]}))
        .fails("a\n1\n", Target, "zero")
        .await;
    assert_eq!(sql(&landing, "select to_regclass('t')"), "NULL");
}

#[tokio::test(flavor = "multi_thread")]
async fn hooks_may_truncate_and_change_the_search_path_but_not_the_columns() {
    let landing = postgres();
    sql(&landing, "create table t (a int); insert into t values (0); create schema dw; create table dw.t (a int)");
    Loading::table(&landing, json!({"preSql": ["truncate t"]})).lands("a\n1\n").await;
    Loading::table(&landing, json!({"table": "dw.t", "preSql": ["set local search_path to dw"]})).lands("a\n2\n").await;
    Loading::table(&landing, json!({"preSql": ["alter table t alter a type real"]}))
        .fails("a\n3\n", InvalidConfig, "setupSql")
        .await;
    assert_eq!(sql(&landing, "select * from t, dw.t u"), "1|2");
}

#[tokio::test(flavor = "multi_thread")]
async fn two_overwrites_leave_the_rows_of_one() {
    let landing = postgres();
    sql(&landing, "create table t (a int)");
    let overwrite = || Loading::table(&landing, json!({"writeMode": "overwrite"}));
    let first = overwrite().write("a\n1\n").await.unwrap().sealed().await.unwrap();
    let second = overwrite().write("a\n2\n").await.unwrap();
    tokio::try_join!(second.land(), first.commit()).unwrap();
    assert_eq!(all(&landing), "2");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_character_that_the_database_lacks_is_dirty() {
    let landing = postgres();
    let name = format!("{}_latin", landing.source().name);
    sql(&landing, &format!("create database {name} encoding 'LATIN1' template template0"));
    let mut load = Loading::table(&landing, json!({"createTable": true, "keys": ["a"]}));
    load.target.database = Some(name.clone());
    assert_eq!(load.dirty_lines("a\né\n甲\né\n").await, [3, 4]);
    assert_eq!(sql(&landing, &format!("\\c {name}\nselect * from t")), "é");
}

#[tokio::test(flavor = "multi_thread")]
async fn money_is_the_same_amount_in_every_locale() {
    for (locale, expected) in [("C", "1.50\n12.50\n-1234.00"), ("de_DE", "1.50\n12.50\n-1234.00"), ("ja_JP", "-1234")] {
        let database = Database::postgres();
        if locale != "C" {
            database.add_locale(locale);
            database.sql(&format!("alter database {} set lc_monetary = '{locale}.UTF-8'", database.source.name));
        }
        let landing = Landing::Database(database);
        sql(&landing, "create table t (m money, many money[])");
        let with_comma = json!({"index": 0, "name": "m", "type": "decimal", "decimalSeparator": ","});
        let load = Loading::table(&landing, json!({}));
        let reader = json!({"path": "/in.csv", "fieldDelimiter": ";", "column": [with_comma]});
        let mut dirty = load.with("reader", reader).dirty_lines("1,50\n").await;
        let text = "m,many\n12.50,{12.50}\n-1234,{-1234}\n\"1,500\",\n0.001,\n1,{0.001}\n";
        dirty.extend(Loading::table(&landing, json!({})).dirty_lines(text).await);
        assert_eq!(dirty, if locale == "ja_JP" { &[1, 2, 4, 5, 6][..] } else { &[4, 5, 6] }, "{locale}");
        assert_eq!(sql(&landing, "select m::numeric from t where m = coalesce(many[1], m)"), expected, "{locale}");
    }
}
