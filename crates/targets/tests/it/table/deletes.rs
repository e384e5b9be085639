//! `overwrite` and `onRevised: replace` delete the rows that they must, and none of another table's.

use longshore_engine::{Begun, Replaced};
use longshore_model::Counts;
use longshore_model::ErrorCode::{FileRevised, InvalidConfig, Permission};
use longshore_testkit::{Database, Landing};
use serde_json::json;

use super::{account, all, sql};
use crate::loading::{Loading, assert_error};

fn overwrite(landing: &Landing) -> Loading {
    Loading::table(landing, json!({"writeMode": "overwrite", "receipts": false}))
}

async fn overwrite_empties_no_other_table(landing: &Landing) {
    let refers = |name: &str, action: &str| {
        format!("create table {name} (id int primary key, p int, foreign key (p) references t (id) {action});")
    };
    sql(landing, &(refers("t", "on delete cascade") + &refers("strict", "")));
    overwrite(landing).lands("id\n1\n").await;

    sql(landing, &(refers("items", "on delete cascade") + &refers("notes", "on delete set null")));
    sql(landing, "insert into items values (1, 1); insert into notes values (1, 1)");
    for naming in ["`items`, `notes`;", "`upsert`", "preSql"] {
        overwrite(landing).fails("id\n2\n", InvalidConfig, naming).await;
    }
    assert_eq!(sql(landing, "select t.id, items.p, notes.p from t, items, notes"), "1|1|1");
}

async fn a_revised_file_replaces_its_own_rows_and_no_others(landing: &Landing) {
    sql(landing, "create table t (id int primary key, file varchar(20))");
    sql(landing, "insert into t values (1, 'a.csv'), (2, 'A.csv'), (3, 'b.csv'), (4, 'b.csv')");
    let column = json!([{"index": 0, "name": "id"}, {"meta": "file", "name": "file"}]);
    let load = Loading::table(landing, json!({})).with("reader", json!({"path": "/in.csv", "column": column}));
    let destination = load.prepare("").await.unwrap().destination;
    let replace = async |file: &str| {
        let replaced = [Replaced { file: file.to_owned(), records: Some(1) }];
        let Begun::Load(mut load) = destination.begin_replacing(file, &replaced).await? else { panic!("landed") };
        load.seal().await?;
        load.commit(Counts::default()).await.unwrap();
        Ok(())
    };
    replace("a.csv").await.unwrap();
    assert_error(replace("b.csv").await.unwrap_err(), FileRevised, "2 rows");
    sql(landing, "create table child (id int, foreign key (id) references t (id) on delete cascade)");
    assert_error(replace("A.csv").await.unwrap_err(), InvalidConfig, "`child`");
    assert_eq!(sql(landing, "select id from t order by id"), "2\n3\n4");
}

in_every_database!(overwrite_empties_no_other_table, a_revised_file_replaces_its_own_rows_and_no_others);

#[tokio::test(flavor = "multi_thread")]
async fn a_child_that_mysql_hides_from_the_account_keeps_its_rows() {
    for landing in [Database::mysql(), Database::mariadb()].map(Landing::Database) {
        sql(
            &landing,
            "create table t (id int primary key); insert into t values (1), (2);
             create table items (p int, foreign key (p) references t (id) on delete cascade); insert into items values (1)",
        );
        let narrow = account(&landing, "select, insert, delete", 9);
        overwrite(&landing).through(&narrow).lands("id\n1\n3\n").await;
        assert_eq!((all(&landing).as_str(), sql(&landing, "select p from items").as_str()), ("1\n3", "1"));

        sql(&landing, "create table strict (p int, foreign key (p) references t (id)); insert into strict values (3)");
        overwrite(&landing).through(&narrow).run("id\n1\n").await.unwrap_err();
        assert_eq!(all(&landing), "1\n3");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cascade_is_seen_through_views_and_partitions() {
    let landing = super::postgres();
    sql(
        &landing,
        "create table base (id int primary key) partition by list (id); create table part partition of base default;
         create view t as select * from base; create table child (id int references part on delete cascade)",
    );
    overwrite(&landing).fails("id\n1\n", InvalidConfig, "`child`").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn row_security_doubles_no_rows() {
    let landing = super::postgres();
    sql(&landing, "create table t (a int); alter table t enable row level security");
    let tenant = account(&landing, "select, insert, delete", 9);
    let cases = [
        ("create policy p on t for insert with check (true)", false),
        ("create policy p on t for insert with check (true); create policy q on t for select using (true)", false),
        ("create policy p on t using (a > 100) with check (true)", false),
        ("create policy p on t using (true); create policy q on t as restrictive for delete using (false)", false),
        ("create policy p on t using (a > 1); create policy q on t for select using (true)", false),
        ("create policy p on t using (true)", true),
        ("create policy p on t using (a > 0)", true),
    ];
    for (policies, is_allowed) in cases {
        sql(&landing, "drop policy if exists p on t; drop policy if exists q on t; delete from t");
        sql(&landing, &format!("insert into t values (1); {policies}"));
        let outcome = overwrite(&landing).through(&tenant).run("a\n2\n").await;
        assert_eq!(outcome.map_err(|error| error.code), if is_allowed { Ok(vec![]) } else { Err(Permission) });
        assert_eq!(all(&landing), if is_allowed { "2" } else { "1" }, "{policies}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trigger_that_keeps_rows_fails_an_overwrite() {
    let in_postgres = "create function keep() returns trigger language plpgsql as 'begin return null; end';
                       create trigger keep before delete on t for each row execute function keep()";
    let in_sqlite = "create trigger keep before delete on t begin select raise(ignore); end";
    for (landing, trigger) in [(super::postgres(), in_postgres), (Landing::sqlite(), in_sqlite)] {
        sql(&landing, &format!("create table t (a int); insert into t values (1); {trigger}"));
        overwrite(&landing).fails("a\n1\n", Permission, "kept rows").await;
        assert_eq!(all(&landing), "1");
    }
}
