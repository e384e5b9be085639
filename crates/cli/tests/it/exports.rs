//! The database reader, from the command line and in the daemon.

use longshore_testkit::{Database, FileServer};
use serde_json::{Value, json};

use crate::desk::{Desk, assert_has, job_file};

fn warehouse() -> Database {
    let database = Database::postgres();
    database.sql(
        "create table t (id int, name text, dt date); create table done (dt date);
         insert into t values (1, '甲', '2026-03-01'), (2, null, '2026-03-01'), (3, 'c', '2026-03-02')",
    );
    database
}

fn daily(query: &str) -> Value {
    let wait_for = json!({"query": "select 1 from done where dt = '{TX_DATE}'", "retries": 1, "interval": "10ms"});
    json!({"reader": {"query": query, "waitFor": wait_for}, "writer": {"path": "/{TX_DATE}.csv"}})
}

const QUERY: &str = "select id, name from t where dt = '{TX_DATE}' order by id";

#[test]
fn a_query_is_checked_previewed_awaited_and_run() {
    let desk = Desk::new();
    let database = warehouse();
    let partner = FileServer::sftp();
    desk.write_json("bad.json", &job_file(&database.source, &partner.source, daily("select nome from t")));
    assert_has(&desk.expect(1, "check bad.json").stderr, &["`reader.query`", "\"nome\" does not exist"]);
    desk.write_json("slow.json", &job_file(&database.source, &partner.source, daily("select pg_sleep(600)")));
    assert_eq!(desk.run("check slow.json --json").json()["queries"][0]["ok"], true);

    desk.write_json("job.json", &job_file(&database.source, &partner.source, daily(QUERY)));
    let preview = desk.run("preview job.json --date 2026-03-01 --json").json();
    assert_eq!(preview["columns"], json!([{"name": "id", "type": "int"}, {"name": "name", "type": "string"}]));
    assert_eq!(preview["rows"], json!([["1", "甲"], ["2", null]]));

    let run = desk.expect(1, "run job.json --date 2026-03-01 --json").json();
    assert_eq!(run["error"]["code"], "markerTimeout");
    assert_has(run["error"]["message"].as_str().unwrap(), &["`reader.waitFor.query`", "2 checks"]);
    assert!(partner.files().is_empty());
    database.sql("insert into done values ('2026-03-01')");
    desk.run("run job.json --date 2026-03-01");
    assert_eq!(partner.files()["2026-03-01.csv"], "1,甲\n2,\\N\n".as_bytes());
}

#[test]
fn the_daemon_backfills_a_query_that_names_its_date() {
    let (desk, _daemon) = Desk::with_daemon(&[]);
    let database = warehouse();
    database.sql("insert into done select distinct dt from t");
    let partner = FileServer::sftp();
    let backfill = "backfill orders --from 2026-03-01 --to 2026-03-02 --wait";
    desk.write_json("job.json", &job_file(&database.source, &partner.source, daily("select id from t")));
    desk.run("apply job.json");
    assert_has(&desk.try_run(backfill).stderr, &["query holds no date"]);

    desk.write_json("job.json", &job_file(&database.source, &partner.source, daily(QUERY)));
    desk.run("apply job.json");
    desk.run(backfill);
    assert_eq!(partner.files().into_values().collect::<Vec<_>>(), ["1,甲\n2,\\N\n".as_bytes(), b"3,c\n"]);
}

#[test]
fn a_run_goes_by_a_former_name_unless_another_job_has_taken_it() {
    let desk = Desk::new();
    rusqlite::Connection::open(desk.path("target.db")).unwrap().execute_batch("create table out (v text)").unwrap();
    let export = |value: &str| {
        let job = json!({"reader": {"query": format!("select '{value}' as v")}, "writer": {"table": "out"}});
        job_file(&desk.sqlite(), &desk.sqlite(), job)
    };
    desk.write_json("orders.json", &export("a"));
    desk.run("run orders.json --date 2026-03-01");
    let mut sales = export("b");
    sales["jobs"][0]["name"] = "sales".into();
    sales["jobs"][0]["renamedFrom"] = "orders".into();
    desk.write_json("sales.json", &sales);
    assert_eq!(desk.expect(1, "run sales.json --date 2026-03-01 --json").json()["error"]["code"], "alreadyLoaded");

    for job in ["orders", "sales"] {
        desk.run(&format!("run orders.json sales.json --job {job} --date 2026-03-02"));
    }
    assert_eq!(desk.sqlite_rows("select v from out"), ["a", "a", "b"]);
}
