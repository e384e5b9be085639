//! Which column takes which field, and what it holds then.

use longshore_model::ErrorCode::InvalidConfig;
use longshore_model::SourceType;
use longshore_testkit::Landing;
use serde_json::json;

use super::{all, is, is_mariadb, sql};
use crate::loading::{Loading, targets};

async fn fields_find_their_columns(landing: &Landing) {
    sql(landing, "create table t (a int, b text, c int default 7)");
    let load = || Loading::table(landing, json!({}));
    load().lands("B,A\nby name,1\n").await;
    load().with("mapping", json!("byPosition")).lands("x,y\n2,by position\n").await;
    load().with("reader", json!({"path": "/in.csv"})).lands("3,no names\n").await;
    load().with("mapping", json!([{"from": "y", "to": "a"}])).lands("x,y\ndropped,4\n").await;
    assert_eq!(all(landing), "1|by name|7\n2|by position|7\n3|no names|7\n4|NULL|7");

    load().fails("a,stray\n5,x\n", InvalidConfig, "`stray`").await;
    load().with("mapping", json!("byPosition")).fails("w,x,y,z\n5,x,1,1\n", InvalidConfig, "`z`").await;
    load().with("mapping", json!([{"from": "q", "to": "a"}])).fails("a\n5\n", InvalidConfig, "`q`").await;
}

async fn a_missing_table_is_named(landing: &Landing) {
    for table in ["absent", "nowhere.absent"] {
        Loading::table(landing, json!({"table": table})).fails("a\n1\n", InvalidConfig, table).await;
    }
}

async fn names_are_never_sql(landing: &Landing) {
    let load = Loading::table(landing, json!({"table": "Order \"x\"; `y`'s", "createTable": true}));
    load.lands("select,名 称,\"a\"\"b`c'd\\\"\n1,2,3\n").await;
    // MySQL's client takes a backslash between double quotes for an escape.
    let last = if is(landing, SourceType::Mysql) { r#"`a"b``c'd\`"# } else { r#""a""b`c'd\""# };
    assert_eq!(sql(landing, &format!(r#"select "select", "名 称", {last} from "Order ""x""; `y`'s""#)), "1|2|3");
}

async fn a_table_may_name_its_schema(landing: &Landing) {
    sql(landing, "create table t (a int)");
    let source = landing.source();
    let schema =
        if is(landing, SourceType::Postgres) { "public" } else { source.database.as_deref().unwrap_or("main") };
    Loading::table(landing, json!({"table": format!("{schema}.t")})).lands("a\n1\n").await;
    assert_eq!(all(landing), "1");
}

async fn a_created_table_holds_every_type(landing: &Landing) {
    let columns = ["i:int", "l:long", "f:double", "d:decimal", "b:boolean", "t:date", "s", "y:bytes"];
    let load = Loading::table(landing, json!({"createTable": true})).columns(&columns);
    load.lands("-7,9223372036854775807,1.5,12345678901234567890.10,是,2026/1/2 3:04:05.678,007,ab\n,,,,,,,\\N\n").await;
    let expected = match landing.source().kind {
        SourceType::Postgres => r"12345678901234567890.10|t|2026-01-02 03:04:05.678|007|\x6162",
        SourceType::Mysql => "12345678901234567890.100000000000000000000000000000|1|2026-01-02 03:04:05.678000|007|ab",
        _ => "12345678901234567890.10|1|2026-01-02 03:04:05.678|007|ab",
    };
    assert_eq!(sql(landing, "select * from t where i < 0"), format!("-7|9223372036854775807|1.5|{expected}"));
    assert_eq!(sql(landing, "select * from t where i is null"), "NULL|NULL|NULL|NULL|NULL|NULL||NULL");
}

async fn create_table_obeys_keys_types_and_mapping(landing: &Landing) {
    let reader = |sql_type| {
        let day = json!({"index": 1, "name": "day", "type": "date", "format": "dd/MM/yyyy"});
        json!({"path": "/in.csv", "column": [{"index": 0, "name": "code", "sqlType": sql_type}, day]})
    };
    let mapping = json!([{"from": "day", "to": "dt"}, {"from": "code", "to": "id"}]);
    let load = Loading::table(landing, json!({"createTable": true, "keys": ["id"]})).with("mapping", mapping);
    load.clone().with("reader", reader("int); drop table x; --")).fails("", InvalidConfig, "sqlType").await;
    let text = "007,02/01/2026\n7,03/01/2026\n,04/01/2026\n";
    assert_eq!(load.with("reader", reader("smallint")).dirty_lines(text).await, [2, 3]);
    assert_eq!(all(landing), "2026-01-02|7");
}

async fn strings_are_read_as_their_columns_need(landing: &Landing) {
    sql(landing, "create table t (n bigint, f double precision, b boolean, d date, s text)");
    let text = "n,f,b,d,s\n+007,1e3,Yes,2026年1月2日,007\n7e2,,否,20260103,\n7.5,1,1,,a\nx,1,1,,a\n1,1,maybe,,a\n1,1,1,2026-02-30,a\n";
    assert_eq!(Loading::table(landing, json!({})).dirty_lines(text).await, [4, 5, 6, 7]);
    let rows = sql(landing, "select n, f, case when b then 'y' else 'n' end, d, s from t order by n");
    assert_eq!(rows, "7|1000|y|2026-01-02|007\n700|NULL|n|2026-01-03|");
}

async fn an_id_that_a_spreadsheet_has_cut_is_no_whole_number(landing: &Landing) {
    sql(landing, "create table t (n bigint)");
    let load = || Loading::table(landing, json!({"allowRounding": true}));
    for column in ["n", "n:decimal"] {
        assert_eq!(load().columns(&[column]).dirty_lines("1.10101E+17\n").await, [1]);
    }
    load().columns(&["n:double"]).lands("1.10101E+17\n").await;
    assert_eq!(all(landing), "110101000000000000");
}

async fn generated_columns_are_left_to_the_database(landing: &Landing) {
    sql(landing, "create table t (a int primary key, twice int generated always as (a * 2) stored, b int)");
    Loading::table(landing, json!({})).with("reader", json!({"path": "/in.csv"})).lands("1,5\n").await;
    Loading::table(landing, json!({"writeMode": "upsert", "keys": ["a"]})).lands("a,b\n1,6\n2,7\n").await;
    assert_eq!(all(landing), "1|2|6\n2|4|7");
    Loading::table(landing, json!({})).fails("a,twice\n3,6\n", InvalidConfig, "computes `twice`").await;
}

async fn tables_are_listed_with_their_columns(landing: &Landing) {
    sql(landing, "create table t (b text not null, a text); create table s (c text)");
    Loading::table(landing, json!({})).lands("b\nx\n").await;
    let tables = targets().tables(&landing.source()).await.unwrap();
    let columns = tables.iter().flat_map(|table| table.columns.iter().map(move |column| (table, column)));
    let listed: Vec<_> = columns
        .map(|(table, column)| {
            format!("{}.{} {} {}", table.name, column.name, column.sql_type.to_lowercase(), column.nullable)
        })
        .collect();
    assert_eq!(listed, ["s.c text true", "t.b text false", "t.a text true"]);
}

async fn a_required_column_must_get_a_field(landing: &Landing) {
    sql(landing, "create table t (id int, amount decimal(5,2) not null, day date not null, n int not null default 7)");
    Loading::table(landing, json!({})).fails("id\n1\n", InvalidConfig, "`amount`, `day` of").await;
    assert_eq!(all(landing), "");
}

async fn a_created_table_keeps_keys_apart_however_many_they_are(landing: &Landing) {
    let writer = json!({"createTable": true, "writeMode": "upsert", "keys": ["a", "b", "c", "d"]});
    Loading::table(landing, writer).lands("a,b,c,d\nk,x,x,x\n\"k \",x,x,x\nK,x,x,x\nk,x,x,x\n").await;
    assert_eq!(sql(landing, "select count(*) from t"), "3");
}

async fn a_wide_table_is_created_or_its_limit_is_named(landing: &Landing) {
    let text = |width: usize| {
        let names: Vec<String> = (0..width).map(|at| format!("c{at}")).collect();
        format!("{}\n{}\n", names.join(","), vec!["x"; width].join(","))
    };
    let load = Loading::table(landing, json!({"createTable": true}));
    load.fails(&text(2001), InvalidConfig, "`mapping`").await;
    let is_narrow = is(landing, SourceType::Mysql) && !is_mariadb(landing);
    if is_narrow {
        load.fails(&text(250), InvalidConfig, "`sqlType`").await;
    }
    load.lands(&text(if is_narrow { 190 } else { 250 })).await;
}

in_every_database!(
    a_required_column_must_get_a_field,
    a_created_table_keeps_keys_apart_however_many_they_are,
    a_wide_table_is_created_or_its_limit_is_named,
    fields_find_their_columns,
    a_missing_table_is_named,
    an_id_that_a_spreadsheet_has_cut_is_no_whole_number,
    names_are_never_sql,
    a_table_may_name_its_schema,
    a_created_table_holds_every_type,
    create_table_obeys_keys_types_and_mapping,
    strings_are_read_as_their_columns_need,
    generated_columns_are_left_to_the_database,
    tables_are_listed_with_their_columns,
);
