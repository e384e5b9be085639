use std::sync::Arc;

use longshore_model::ErrorCode::{InvalidConfig, Target};
use longshore_remote::{HostKeysInMemory, LocalRoots, Remotes};
use longshore_targets::Targets;
use longshore_testkit::{Landing, data_source, temp_folder};
use serde_json::json;

use super::{all, sql};
use crate::loading::{Loading, assert_error, targets};

#[tokio::test]
async fn affinity_changes_no_value() {
    let landing = Landing::sqlite();
    sql(&landing, "create table t (id int, n decimal(30,2), s string, anything, r real)");
    let text = "id,n,s,anything,r\n1,1.50,abc,007,1\n2,12345678901234567890.1,a,a,1\n3,1,007,a,1\n4,1,a,a,NaN\n";
    assert_eq!(Loading::table(&landing, json!({})).dirty_lines(text).await, [3, 4, 5]);
    assert_eq!(all(&landing), "1|1.5|abc|007|1");
}

#[tokio::test]
async fn a_tables_own_conflict_clause_loses_no_row() {
    let landing = Landing::sqlite();
    sql(&landing, "create table t (a int unique on conflict ignore, b int unique on conflict replace)");
    assert_eq!(Loading::table(&landing, json!({})).dirty_lines("a,b\n1,1\n1,2\n2,1\n").await, [3, 4]);
    assert_eq!(all(&landing), "1|1");
}

#[tokio::test]
async fn a_conflict_clause_loses_no_row_beside_a_trigger_and_leaves_the_trigger_alone() {
    let landing = Landing::sqlite();
    sql(
        &landing,
        "create table t (a int unique on conflict ignore, b int unique on conflict replace,
                         c int not null on conflict replace default 7);
         create table seen (c int unique);
         create trigger note after insert on t begin insert or ignore into seen values (new.c); end",
    );
    let text = "a,b,c\n1,1,0\n1,2,0\n2,1,0\n3,3,\n4,4,0\n";
    assert_eq!(Loading::table(&landing, json!({})).dirty_lines(text).await, [3, 4, 5]);
    let upsert = || Loading::table(&landing, json!({"writeMode": "upsert", "keys": ["a"]}));
    assert_eq!(upsert().dirty_lines("a,b\n1,5\n6,4\n").await, [3]);
    upsert().lands("a\n1\n").await;
    assert_eq!(all(&landing), "1|5|0\n4|4|0");
}

#[tokio::test]
async fn a_row_that_a_trigger_refuses_leaves_nothing() {
    let landing = Landing::sqlite();
    sql(
        &landing,
        "create table t (a int); create table log (a int);
         create trigger judge after insert on t begin
           insert into log values (new.a);
           select raise(fail, 'unlucky') where new.a = 13; select raise(rollback, 'fatal') where new.a = 99; end",
    );
    assert_eq!(Loading::table(&landing, json!({})).dirty_lines("a\n1\n13\n2\n").await, [3]);
    Loading::table(&landing, json!({})).fails("a\n3\n99\n4\n", Target, "line 3 of /in.csv").await;
    assert_eq!(sql(&landing, "select * from t union all select * from log"), "1\n2\n1\n2");
}

#[tokio::test]
async fn a_failed_load_leaves_no_table() {
    let landing = Landing::sqlite();
    let load = Loading::table(&landing, json!({"createTable": true, "postSql": ["nonsense"]}));
    load.fails("a\n1\n", Target, "nonsense").await;
    assert_eq!(sql(&landing, "select name from sqlite_schema where name = 't'"), "");
}

#[tokio::test]
async fn only_a_database_that_is_not_our_own_is_a_target() {
    let home = temp_folder();
    let at = |name: &str| data_source(json!({"name": "lite", "type": "sqlite", "path": home.path().join(name)}));
    targets().test(&at("new/folder/db")).await.unwrap();
    assert!(home.path().join("new/folder/db").exists());

    std::fs::write(home.path().join("orders.csv"), "id,name\n".repeat(100)).unwrap();
    assert_error(targets().test(&at("orders.csv")).await.unwrap_err(), InvalidConfig, "`path`");

    let state = rusqlite::Connection::open(home.path().join("state")).unwrap();
    state.execute_batch(include_str!("../../../../../migrations/sqlite/0001_core.sql")).unwrap();
    assert_error(targets().test(&at("state")).await.unwrap_err(), InvalidConfig, "own state");

    let local_roots = LocalRoots::from(vec![home.path().join("new")]);
    let confined =
        Targets::new(Remotes::new(Arc::new(HostKeysInMemory::default()), None), Some(local_roots), home.path().into());
    confined.test(&at("new/db")).await.unwrap();
    assert_error(confined.test(&at("new/../outside")).await.unwrap_err(), InvalidConfig, "local_roots");
    assert!(!home.path().join("outside").exists());
}
