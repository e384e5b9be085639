use longshore_model::ErrorCode::InvalidConfig;
use longshore_testkit::{Database, Landing, numbered_records};
use serde_json::json;

use super::{all, is_mariadb, sql};
use crate::loading::{Loading, targets};

/// Each is a type, a text that it takes, how the server shows that, and a text that it would cut or replace.
const TYPES: [(&str, &str, &str, &str); 12] = [
    ("varchar(9) character set utf8mb3", "甲'\\", "甲'\\", "😀"),
    ("varchar(9) character set latin1", "é", "é", "甲"),
    ("tinytext character set gbk", "", "", "😀"),
    ("tinyint unsigned", "255", "255", "-1"),
    ("bigint unsigned", "18446744073709551615", "18446744073709551615", "18446744073709551616"),
    ("double", "1e308", "1e308", "NaN"),
    ("year", "2026", "2026", "26"),
    ("timestamp", "2026-01-02", "2026-01-02 00:00:00", "1960-01-02"),
    ("enum('a', 'b')", "b", "b", "2"),
    ("set('a', 'b')", "a,b", "a,b", "a,c"),
    ("json", "[1]", "[1]", "[1"),
    ("varbinary(3)", "a\0b", "a\0b", "甲a"),
];

async fn nothing_is_cut_or_replaced(landing: &Landing) {
    let columns: Vec<_> = TYPES.iter().enumerate().map(|(at, kind)| format!("c{at} {}", kind.0)).collect();
    sql(landing, &format!("create table t ({})", columns.join(", ")));
    let record = |bad: usize| {
        let fields =
            TYPES.iter().enumerate().map(|(at, kind)| format!("\"{}\"", if at == bad { kind.3 } else { kind.1 }));
        fields.collect::<Vec<_>>().join(",") + "\n"
    };
    let writer = json!({"writeMode": "overwrite", "preSql": ["set sql_mode = '', time_zone = '+03:00'"]});
    for bad in 0..=TYPES.len() {
        let load = Loading::table(landing, writer.clone()).with("reader", json!({"path": "/in.csv"}));
        let expected = if bad < TYPES.len() { vec![2] } else { vec![] };
        let second = if bad < TYPES.len() { record(bad) } else { String::new() };
        assert_eq!(load.dirty_lines(&(record(usize::MAX) + &second)).await, expected, "{second}");
        assert_eq!(all(landing), TYPES.map(|kind| kind.2).join("|"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lax_server_with_no_local_files_and_small_packets_cuts_nothing() {
    let settings = ["sql_mode=NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL", "local_infile=0", "max_allowed_packet=64K"];
    let landing = Landing::Database(Database::private_mariadb(&settings));
    nothing_is_cut_or_replaced(&landing).await;
    let text = format!("id,name\n{}9,{}\n", numbered_records(0..20_000), "x".repeat(70_000));
    let dirty = Loading::table(&landing, json!({"table": "big", "createTable": true})).run(&text).await.unwrap();
    assert!(matches!(&dirty[..], [only] if only.reason.contains("max_allowed_packet")));
    assert_eq!(sql(&landing, "select count(*) from big"), "20000");
}

async fn update_and_replace_act_on_any_of_the_tables_keys(landing: &Landing) {
    sql(landing, "create table t (id int primary key, mail varchar(9) unique, v int, extra int default 7)");
    sql(landing, "insert into t values (1, 'a', 0, 0), (2, 'b', 0, 0), (3, 'c', 0, 0)");
    let own_keys =
        |replace| Loading::table(landing, json!({"writeMode": "upsert", "keys": ["*"], "replaceRows": replace}));
    own_keys(false).lands("id,mail,v\n1,x,1\n4,b,1\n").await;
    assert_eq!(all(landing), "1|x|1|0\n3|c|0|0\n4|b|1|0");
    own_keys(true).lands("id,mail,v\n1,c,2\n").await;
    assert_eq!(all(landing), "1|c|2|7\n4|b|1|0");

    sql(landing, "drop table t; create table t (a int)");
    for replace in [false, true] {
        own_keys(replace).lands("a\n1\n").await;
    }
    assert_eq!(all(landing), "1\n1");
}

async fn keep_rows_passes_over_taken_keys_and_nothing_else(landing: &Landing) {
    sql(landing, "create table t (id int primary key, mail varchar(9) unique, v int check (v > 0))");
    let load = Loading::table(landing, json!({"writeMode": "upsert", "keys": ["*"], "keepRows": true}));
    assert_eq!(load.dirty_lines("id,mail,v\n1,a,1\n1,b,2\n2,a,3\n3,c,0\n4,d,4\n").await, [5]);
    assert_eq!(all(landing), "1|a|1\n4|d|4");
}

async fn text_in_another_character_set_keeps_its_last_spaces(landing: &Landing) {
    sql(landing, "create table t (v tinytext character set latin1)");
    let full = "é".repeat(255);
    assert_eq!(Loading::table(landing, json!({})).dirty_lines(&format!("v\n{full}\n\"{full} \"\n")).await, [3]);
}

async fn an_empty_field_is_null_in_json(landing: &Landing) {
    sql(landing, "create table t (id int, v json)");
    Loading::table(landing, json!({})).lands("id,v\n1,\n").await;
    assert_eq!(all(landing), "1|NULL");
}

async fn keys_collide_as_their_collation_says(landing: &Landing) {
    sql(landing, "create table t (k varchar(9) collate utf8mb4_general_ci primary key)");
    assert_eq!(Loading::table(landing, json!({})).dirty_lines("k\na\nA\na\\\na\\\n").await, [3, 5]);
    Loading::table(landing, json!({"table": "made", "createTable": true, "keys": ["k"]})).lands("k\na\nA\n").await;
}

async fn numbered_columns_bits_and_flags_keep_their_values(landing: &Landing) {
    sql(landing, "create table t (id int auto_increment primary key, one bit, many bit(8), flag tinyint(1))");
    Loading::table(landing, json!({})).lands("id,one,many,flag\n0,true,49,yes\n,0,255,9\n").await;
    assert_eq!(sql(landing, "select id, one + 0, many + 0, flag from t"), "0|1|49|1\n1|0|255|9");
}

async fn triggers_mend_and_refuse_rows(landing: &Landing) {
    sql(
        landing,
        "create table t (id int, name text not null);\ndelimiter //
         create trigger mend before insert on t for each row begin
           if new.id = 13 then signal sqlstate '45000' set message_text = 'unlucky'; end if;
           set new.name = coalesce(new.name, 'mended'); end //",
    );
    assert_eq!(Loading::table(landing, json!({})).dirty_lines("id,name\n1,\\N\n13,x\n").await, [3]);
    assert_eq!(all(landing), "1|mended");
}

async fn what_can_not_be_rolled_back_is_refused(landing: &Landing) {
    sql(landing, "create table t (a int); create table old (a int) engine = MyISAM; create procedure ends() commit");
    Loading::table(landing, json!({"table": "old"})).fails("a\n1\n", InvalidConfig, "MyISAM").await;
    Loading::table(landing, json!({"preSql": ["truncate table t"]}))
        .fails("a\n1\n", InvalidConfig, "DELETE FROM")
        .await;
    Loading::table(landing, json!({"preSql": ["call ends()"]})).fails("a\n1\n", InvalidConfig, "ended").await;
    assert_eq!(all(landing), "");
}

async fn invisible_columns_have_no_position(landing: &Landing) {
    sql(landing, "create table t (hidden int default 7 invisible, a int, b int)");
    Loading::table(landing, json!({})).with("reader", json!({"path": "/in.csv"})).lands("1,2\n").await;
    Loading::table(landing, json!({})).lands("hidden,a,b\n8,3,4\n").await;
    assert_eq!(sql(landing, "select hidden, a, b from t"), "7|1|2\n8|3|4");
    let described = targets().columns(&landing.source(), "t").await.unwrap().unwrap();
    assert_eq!(described.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(), ["a", "b", "hidden"]);
    if !is_mariadb(landing) {
        let setup = ["set sql_generate_invisible_primary_key = on"];
        let load = Loading::table(landing, json!({"table": "made", "createTable": true, "setupSql": setup}));
        load.with("reader", json!({"path": "/in.csv"})).lands("5,6\n").await;
        assert_eq!(sql(landing, "select made.*, my_row_id from made"), "5|6|1");
    }
}

async fn safe_updates_stop_no_overwrite(landing: &Landing) {
    sql(landing, "create table t (a int); insert into t values (0)");
    let writer = json!({"writeMode": "overwrite", "setupSql": ["set sql_safe_updates = 1"]});
    Loading::table(landing, writer).lands("a\n1\n").await;
    assert_eq!(all(landing), "1");
}

async fn replace_empties_no_other_table(landing: &Landing) {
    sql(landing, "create table t (id int primary key)");
    sql(landing, "create table child (id int, foreign key (id) references t (id) on delete cascade)");
    let load = Loading::table(landing, json!({"writeMode": "upsert", "keys": ["*"], "replaceRows": true}));
    load.fails("id\n1\n", InvalidConfig, "`child`").await;
}

async fn a_large_upsert_keeps_the_required_columns_that_it_leaves_out(landing: &Landing) {
    sql(landing, "create table t (id int primary key, name text not null, v int)");
    Loading::table(landing, json!({})).columns(&["id", "name"]).lands(&numbered_records(0..10_000)).await;
    let ids = (0..10_000).map(|id| if id % 4000 == 1234 { -id } else { id });
    let text: String = ids.map(|id| format!("{id},1\n")).collect();
    let upsert = Loading::table(landing, json!({"writeMode": "upsert", "keys": ["id"]})).columns(&["id", "v"]);
    assert_eq!(upsert.dirty_lines(&text).await, [1235, 5235, 9235]);
    assert_eq!(sql(landing, "select count(*), sum(v), sum(name = concat('name ', id)) from t"), "10000|9997|10000");
}

async fn kept_columns_and_their_keys_may_be_of_any_type(landing: &Landing) {
    let kept = [
        ("varchar(9) character set latin1", r"'é''\\'"),
        ("blob", "x'00ff27'"),
        ("varbinary(3)", "''"),
        ("bit(9)", "300"),
        ("json", "'[1]'"),
        ("point", "point(1, 2)"),
        ("enum('1', '0')", "'0'"),
        ("float", "1.2345678"),
        ("timestamp(6)", "'2026-01-02 03:04:05.6'"),
    ];
    let columns: String = kept.iter().enumerate().map(|(at, kept)| format!("c{at} {} not null, ", kept.0)).collect();
    let values = kept.map(|kept| kept.1).join(", ");
    sql(
        landing,
        &format!(
            "create table t (k varchar(9) character set latin1, n decimal(5,2), v int, long_one text not null,
               {columns} primary key (k, n));
             insert into t values ('a', 1.5, 0, '', {values}), ('b', 10, 0, '', {values}),
               ('c', 1, 0, repeat('x', 5000), {values})"
        ),
    );
    let hexes: String = (0..kept.len()).map(|at| format!(", hex(c{at})")).collect();
    let kept_values = || sql(landing, &format!("select k, length(long_one){hexes} from t"));
    let before = kept_values();
    let upsert = Loading::table(landing, json!({"writeMode": "upsert", "keys": ["k", "n"]}));
    assert_eq!(upsert.dirty_lines("k,n,v\na,1.5,1\nB,10,2\nb,1,9\n甲,1,9\nc,1,3\n").await, [4, 5]);
    assert_eq!(sql(landing, "select v from t"), "1\n2\n3");
    assert_eq!(kept_values(), before);
}

in_every_mysql!(
    nothing_is_cut_or_replaced,
    update_and_replace_act_on_any_of_the_tables_keys,
    keep_rows_passes_over_taken_keys_and_nothing_else,
    text_in_another_character_set_keeps_its_last_spaces,
    an_empty_field_is_null_in_json,
    keys_collide_as_their_collation_says,
    numbered_columns_bits_and_flags_keep_their_values,
    triggers_mend_and_refuse_rows,
    what_can_not_be_rolled_back_is_refused,
    invisible_columns_have_no_position,
    safe_updates_stop_no_overwrite,
    replace_empties_no_other_table,
    a_large_upsert_keeps_the_required_columns_that_it_leaves_out,
    kept_columns_and_their_keys_may_be_of_any_type,
);
