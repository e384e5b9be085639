//! The user's SQL sees the job's time zone, and defaults and triggers see the server's.

use longshore_model::ErrorCode::InvalidConfig;
use longshore_model::SourceType;
use longshore_testkit::{Database, Landing};
use serde_json::{Value, json};

use super::{account, all, is, sql};
use crate::loading::Loading;

fn in_berlin(landing: &Landing, writer: Value) -> Loading {
    Loading::table(landing, writer).with("timezone", json!("Europe/Berlin"))
}

fn create_zoned(landing: &Landing) {
    let zoned = if is(landing, SourceType::Postgres) { "timestamptz" } else { "timestamp null" };
    sql(landing, &format!("create table t (id int, at {zoned}, day date)"));
}

/// The first and last minutes of the day, and those just outside it.
fn edges(day: &str) -> String {
    let day: chrono::NaiveDate = day.parse().unwrap();
    let (before, after) = (day.pred_opt().unwrap(), day.succ_opt().unwrap());
    format!("id,at\n1,{before} 23:59\n2,{day} 00:00\n3,{day} 23:59\n4,{after} 00:00\n")
}

/// One of the two days has another offset than today, whenever this runs.
async fn a_day_is_deleted_as_it_was_in_the_jobs_zone(landing: &Landing) {
    create_zoned(landing);
    for day in ["2026-01-15", "2026-07-15"] {
        for key in ["setupSql", "preSql", "postSql"] {
            in_berlin(landing, json!({"writeMode": "overwrite"})).lands(&edges(day)).await;
            let delete = format!("delete from t where cast(at as date) = '{day}'");
            in_berlin(landing, json!({key: [delete]})).lands("id\n").await;
            assert_eq!(sql(landing, "select id from t order by id"), "1\n4", "{key} on {day}");
        }
        in_berlin(landing, json!({"writeMode": "overwrite"})).lands(&edges(day)).await;
        let mut undated = in_berlin(landing, json!({"preSql": ["delete from t where extract(day from at) = 15"]}));
        undated.data_date = day.parse().unwrap();
        undated.lands("id\n").await;
        assert_eq!(sql(landing, "select id from t order by id"), "1\n4", "{day}");
    }
}

async fn a_time_that_clocks_skipped_is_no_instant(landing: &Landing) {
    create_zoned(landing);
    let text = "id,at\n1,2026-03-29 02:30\n2,2026-10-25 02:30\n3,2026-10-25 02:30+01:00\n";
    assert_eq!(in_berlin(landing, json!({})).dirty_lines(text).await, [2]);
    let times = sql(landing, "select at from t order by id").replace("+00", "");
    assert_eq!(times, "2026-10-25 00:30:00\n2026-10-25 01:30:00");
}

in_every_server!(a_day_is_deleted_as_it_was_in_the_jobs_zone, a_time_that_clocks_skipped_is_no_instant);

mod clock_changes {
    use super::*;

    async fn a_day_with_two_offsets_is_refused_only_where_they_matter(landing: &Landing) {
        create_zoned(landing);
        in_berlin(landing, json!({})).lands(&edges("2026-03-29")).await;
        let deleting = |statements: &[&str]| in_berlin(landing, json!({"preSql": statements}));
        let by_instant = "delete from t where date(`at`) = '2026-03-29'";
        deleting(&[by_instant]).fails("id\n", InvalidConfig, "mysql_tzinfo_to_sql").await;
        deleting(&["delete from t where day = '2026-03-29'"]).lands("id\n").await;
        assert_eq!(sql(landing, "select count(*) from t"), "4");
        deleting(&["set time_zone = '+02:00'", by_instant]).lands("id\n").await;
        assert_eq!(sql(landing, "select id from t"), "4");
    }

    /// One of the two days has another offset than today, whenever this runs.
    async fn the_clock_shows_the_present_time_whatever_the_day(landing: &Landing) {
        sql(landing, "create table t (day date, minutes int)");
        for day in ["2026-01-15", "2026-07-15"] {
            let note =
                format!("update t set minutes = timestampdiff(minute, utc_timestamp(), now()) where day = '{day}'");
            in_berlin(landing, json!({"postSql": [note]})).lands(&format!("day\n{day}\n")).await;
        }
        assert_eq!(sql(landing, "select count(distinct minutes), min(minutes) in (60, 120) from t"), "1|1");
    }

    in_every_mysql!(
        a_day_with_two_offsets_is_refused_only_where_they_matter,
        the_clock_shows_the_present_time_whatever_the_day,
    );
}

/// The servers are in UTC+8, and the job is not.
#[tokio::test(flavor = "multi_thread")]
async fn defaults_and_triggers_see_the_mysql_servers_zone_and_hooks_a_named_one() {
    let settings = ["default_time_zone=+08:00"];
    for start in [Database::private_mariadb, Database::private_mysql] {
        let landing = Landing::Database(start(&settings));
        sql(
            &landing,
            "create table t (id int, at timestamp null, made datetime default current_timestamp, seen datetime);
             create trigger note before insert on t for each row set new.seen = now()",
        );
        for text in ["id\n1\n", "id,at\n2,2026-07-01 12:00\n"] {
            in_berlin(&landing, json!({"preSql": ["do 1"]})).lands(text).await;
        }
        let hours = |column| format!("round(timestampdiff(minute, utc_timestamp(), {column}) / 60)");
        let rows = sql(&landing, &format!("select at, {}, {} from t", hours("made"), hours("seen")));
        assert_eq!(rows, "NULL|8|8\n2026-07-01 10:00:00|8|8");

        // As much of the zone tables as holds Berlin's change of March 2026.
        sql(
            &landing,
            "insert into mysql.time_zone values (1, 'N'); insert into mysql.time_zone_name values ('Europe/Berlin', 1);
             insert into mysql.time_zone_transition_type values (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
             insert into mysql.time_zone_transition values (1, 1761440400, 0), (1, 1774746000, 1)",
        );
        let delete = "delete from t where date(at) = '2026-03-29'";
        in_berlin(&landing, json!({"writeMode": "overwrite", "postSql": [delete]})).lands(&edges("2026-03-29")).await;
        assert_eq!(sql(&landing, "select id from t"), "1\n4");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn defaults_and_triggers_see_the_postgres_servers_zone() {
    let landing = Landing::Database(Database::private_postgres(&["timezone=Asia/Shanghai"]));
    sql(
        &landing,
        "create type visit as (at timestamptz);
         create table t (id int primary key, v visit, many timestamptz[], made timestamp default current_timestamp)",
    );
    let one_connection = account(&landing, "insert", 1);
    in_berlin(&landing, json!({"receipts": false})).through(&one_connection).lands("id\n1\n").await;
    in_berlin(&landing, json!({"preSql": ["select 1"]})).lands("id,many\n2,{2026-07-01 12:00}\n").await;
    let text = "id,v\n3,(2026-07-01 12:00)\n3,(2026-07-01 13:00)\n4,(2026-07-01 14:00)\n";
    assert_eq!(in_berlin(&landing, json!({})).dirty_lines(text).await, [3]);
    let hours = "round(extract(epoch from made - now()::timestamp) / 3600)";
    assert_eq!(
        sql(&landing, &format!("select {hours}, coalesce((v).at, many[1]) from t order by id")),
        "8|NULL\n8|2026-07-01 10:00:00+00\n8|2026-07-01 10:00:00+00\n8|2026-07-01 12:00:00+00"
    );

    sql(
        &landing,
        "drop table t; create table t (zone text);
         create function note() returns trigger language plpgsql as
           $$ begin new.zone := current_setting('timezone'); return new; end $$;
         create trigger note before insert on t for each row execute function note()",
    );
    let hook = "update t set zone = zone || ' ' || current_setting('timezone')";
    in_berlin(&landing, json!({"postSql": [hook]})).lands("zone\nx\n").await;
    assert_eq!(all(&landing), "Asia/Shanghai Europe/Berlin");
}
