//! DataX job files, run as they are.

use longshore_model::DataSource;
use longshore_testkit::{Database, FileServer};
use serde_json::{Value, json};

use crate::desk::{Desk, assert_has};

fn job(reader: &Value, writer: &Value) -> Value {
    let setting = json!({"speed": {"channel": "1"}, "errorLimit": {"record": 1, "percentage": 0.0001}});
    json!({"job": {"setting": setting, "content": [{"reader": reader, "writer": writer}]}})
}

fn plugin(name: &str, mut parameter: Value, more: Value) -> Value {
    parameter.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"name": name, "parameter": parameter})
}

/// `folder` is below the server's own.
fn on_server(name: &str, source: &DataSource, folder: &str, more: Value) -> Value {
    let account = json!({
        "protocol": source.kind, "host": source.host, "port": source.port().to_string(), "username": source.username,
        "password": source.password, "path": longshore_model::paths::join(source.root_path(), folder),
    });
    plugin(name, account, more)
}

fn in_database(name: &str, database: &Database, more: Value) -> Value {
    let (source, scheme) = (&database.source, name.trim_end_matches("writer"));
    let url = format!("jdbc:{scheme}://{}:{}/{}", source.host(), source.port(), source.database.as_ref().unwrap());
    let connection = json!([{"jdbcUrl": url, "table": ["t"]}]);
    plugin(name, json!({"username": source.username, "password": source.password, "connection": connection}), more)
}

fn local_reader(more: Value) -> Value {
    plugin("txtfilereader", json!({"path": ["in.csv"], "column": ["*"]}), more)
}

#[test]
fn ftpreader_to_postgresqlwriter_and_its_import_load_alike() {
    let (desk, server, database) = (Desk::new(), FileServer::ftp(), Database::postgres());
    database.sql("create table t (day text, name text, id int, amount numeric(5, 2))");
    server.put("20260301/a.csv", "a title\n1,x,甲,1.005\n1.9,x,乙,1\n2,x,\\N,2,extra\n");
    server.put("20260301/empty.csv", "");
    let column = json!([
        {"index": 0, "type": "Long"}, {"index": "2", "type": "string"}, {"index": 3, "type": "double"},
        {"value": "$day", "type": "string"},
    ]);
    let reader = json!({"skipHeader": "true", "column": column, "colour": "red"});
    let writer = json!({"column": ["id", "name", "amount", "day"], "preSql": ["delete from @table"]});
    let reader = on_server("ftpreader", &server.source, "${day}/*", reader);
    desk.write_json("daily.json", &job(&reader, &in_database("postgresqlwriter", &database, writer)));

    let import = desk.run("import daily.json");
    assert_has(&import.stderr, &["note: daily.json:", "`record` cancels it", "warning: daily.json:", "/colour"]);
    desk.write("imported.json", import.stdout);
    desk.write("dated.yaml", desk.run("import daily.json --yaml -p 'day={TX_DATE:yyyyMMdd}'").stdout);
    for line in ["daily.json -p -Dday=20260301", "imported.json -p day=20260301", "dated.yaml --date 2026-03-01"] {
        database.sql("insert into t values ('old', 'old', 0, 0)");
        let run = desk.run(&format!("run --json {line}")).json();
        assert_eq!([&run["recordsWritten"], &run["recordsDirty"]], [2, 1]);
        assert_eq!(run["warnings"].to_string().contains("/colour"), line.starts_with("daily"));
        let rows = database.rows("select id, name, amount, day from t order by id");
        assert_eq!(rows, [["1", "甲", "1.01", "20260301"], ["2", "\\N", "2.00", "20260301"]]);
    }
}

#[test]
fn mysqlwriter_has_its_four_modes() {
    let (desk, database) = (Desk::new(), Database::mariadb());
    database.sql("create table t (id int primary key, name varchar(9), kept varchar(9) default 'default')");
    desk.write("in.csv", "1,new\n2,new\n");
    let cases = [
        (json!({"writeMode": "insert"}), "1 old old,2 new default,3 old old"),
        (json!({"writeMode": "insert ignore"}), "1 old old,2 new default,3 old old"),
        (json!({"writeMode": "update (id)"}), "1 new old,2 new default,3 old old"),
        (json!({"writeMode": "replace"}), "1 new default,2 new default,3 old old"),
        (json!({"preSql": ["truncate table @table"]}), "1 new default,2 new default"),
    ];
    for (mut keys, rows) in cases {
        database.sql("delete from t; insert into t values (1, 'old', 'old'), (3, 'old', 'old')");
        keys["column"] = json!(["`id`", "name"]);
        let dirty = u64::from(keys["writeMode"] == "insert");
        desk.write_json("job.json", &job(&local_reader(json!({})), &in_database("mysqlwriter", &database, keys)));
        assert_eq!(desk.run("run --json job.json").json()["recordsDirty"], dirty);
        assert_eq!(database.sql("select group_concat(concat_ws(' ', id, name, kept) order by id) from t"), rows);
    }
    desk.write("in.csv", "5,new\nx,new\ny,new\n");
    desk.expect(1, "run job.json");
    assert_eq!(database.sql("select group_concat(id order by id) from t"), "1,2");
}

#[test]
fn file_writers_go_by_their_prefix() {
    let (desk, server) = (Desk::new(), FileServer::sftp());
    desk.write("in.csv", "1,\" a\",-,2026-03-01\n");
    let column = json!([
        {"index": 0, "type": "long"}, {"index": 1, "type": "string"}, {"index": 2, "type": "string"},
        {"index": 3, "type": "date"},
    ]);
    let reader = local_reader(json!({"column": column, "nullFormat": "-"}));
    let run = |mode: &str, status| {
        let keys = json!({"fileName": "part", "suffix": ".txt", "writeMode": mode, "header": ["id,name", "x", "at"]});
        desk.write_json(
            "job.json",
            &job(&reader, &on_server("ftpwriter", &server.source_with_password(), "out", keys)),
        );
        desk.expect(status, "run job.json");
        server.files().into_keys().collect::<Vec<_>>()
    };
    server.put("out/part__0a1b", "from DataX");
    server.put("out/other", "keep");
    assert_eq!(run("nonConflict", 1), ["out/other", "out/part__0a1b"]);
    run("append", 0);
    assert_eq!(run("append", 0), ["out/other", "out/part.txt", "out/part__0a1b", "out/part__2.txt"]);
    assert_eq!(run("truncate", 0), ["out/other", "out/part.txt"]);
    assert_eq!(server.files()["out/part.txt"], b"id,name,x,at\n1, a,null,2026-03-01 00:00:00\n");
}

#[test]
fn a_file_with_no_records_is_allowed() {
    let desk = Desk::new();
    desk.write("in.csv", "");
    desk.write("out/part__0a1b", "yesterday's");
    let writer =
        plugin("txtfilewriter", json!({"path": "out", "fileName": "part", "writeMode": "truncate"}), json!({}));
    desk.write_json("job.json", &job(&local_reader(json!({"column": [{"index": 0, "type": "long"}]})), &writer));
    desk.run("run job.json");
    assert!(desk.read("out/part").is_empty() && !desk.path("out/part__0a1b").exists());
}

#[test]
fn a_record_wider_than_the_first_is_never_cut_on_its_way_to_a_file() {
    let desk = Desk::new();
    desk.write("in.csv", "1,a\n2,b,more\n");
    desk.write_json("job.json", &job(&local_reader(json!({})), &json!({"name": "streamwriter"})));
    assert!(desk.run("run job.json").stdout.starts_with("1\ta\njob "));
}

#[test]
fn streamwriter_prints_its_records() {
    let desk = Desk::new();
    longshore_testkit::write_old_file(desk.path("in.csv"), "1,甲\n2,乙\n");
    let write =
        |keys| desk.write_json("job.json", &job(&local_reader(json!({})), &plugin("streamwriter", keys, json!({}))));
    write(json!({}));
    assert!(desk.run("run job.json").stdout.starts_with("1\t甲\n2\t乙\njob "));
    let reply = desk.run("run job.json --json");
    assert_eq!((reply.json()["recordsWritten"].as_u64(), reply.stderr.as_str()), (Some(2), "1\t甲\n2\t乙\n"));
    write(json!({"print": "false"}));
    assert!(desk.run("run job.json").stdout.starts_with("job "));
    assert_eq!(std::fs::read_dir(desk.path("data/spool")).unwrap().count(), 0);
}

#[test]
fn import_names_the_fault_of_every_file() {
    let (desk, reader) = (Desk::new(), local_reader(json!({})));
    desk.write_json("a.json", &job(&reader, &json!({"name": "hdfswriter"})));
    desk.write_json("b.json", &job(&local_reader(json!({"encoding": "klingon"})), &json!({"name": "streamwriter"})));
    desk.write("c.json", "{}");
    let reply = desk.expect(2, "import a.json b.json c.json");
    let faults =
        ["`hdfswriter` is not supported", "b.json:23: /job/content/0/reader/parameter/encoding", "c.json: is not"];
    assert_has(&reply.stderr, &faults);
    assert_eq!(desk.expect(2, "run a.json --json").json()["error"]["code"], "invalidConfig");
}

#[test]
fn a_dry_run_checks_and_loads_nothing() {
    let desk = Desk::new();
    let writer = json!({"path": "out", "fileName": "part", "writeMode": "truncate"});
    let mut file = job(&local_reader(json!({})), &plugin("txtfilewriter", writer, json!({})));
    file["job"]["setting"]["dryRun"] = json!(true);
    desk.write_json("job.json", &file);
    assert_eq!(desk.expect(1, "run job.json --json").json()["error"]["code"], "noFiles");
    desk.write("in.csv", "1,a\n");
    desk.write("out/part__0a1b", "yesterday's");
    assert_eq!(desk.run("run job.json --json").json()["recordsWritten"], 0);
    assert!(desk.path("out/part__0a1b").exists() && !desk.path("out/part").exists());
}

#[test]
fn import_makes_one_data_source_of_each_account() {
    let desk = Desk::new();
    for (name, user) in [("a", "acme"), ("b", "acme"), ("c", "other")] {
        let account = json!({"protocol": "ftp", "host": "ftp.example.com", "username": user, "path": name});
        let respelled = if name == "b" { json!({"host": "FTP.example.com", "port": "21"}) } else { json!({}) };
        let reader = plugin("ftpreader", account, respelled);
        desk.write_json(&format!("{name}.json"), &job(&reader, &json!({"name": "streamwriter"})));
    }
    let imported = desk.run("import a.json b.json c.json").json();
    let names = |list: &str, pointer: &str| -> Vec<Value> {
        imported[list].as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
    };
    assert_eq!(names("dataSources", "/name"), ["a_source", "a_target", "c_source"]);
    assert_eq!(names("jobs", "/reader/dataSource"), ["a_source", "a_source", "c_source"]);
    assert_eq!(names("jobs", "/writer/dataSource"), ["a_target"; 3]);
}

#[test]
fn postgresqlreader_and_mysqlreader_feed_each_other() {
    let desk = Desk::new();
    let postgres = Database::postgres();
    let mysql = Database::mariadb();
    postgres.sql("create table t (id int, name text, day text); insert into t values (1, '甲', 'a'), (2, null, 'b')");
    mysql.sql("create table t (code int, label text, origin text)");
    let reader = |name: &str, database: &Database, more: Value| {
        let writer = in_database(&name.replace("reader", "writer"), database, more);
        json!({"name": name, "parameter": writer["parameter"]})
    };

    let rows = json!({"column": ["id", "name", "'pg'"], "where": "day = '$day'", "splitPk": "id"});
    let writer = in_database("mysqlwriter", &mysql, json!({"column": ["code", "label", "origin"]}));
    desk.write_json("out.json", &job(&reader("postgresqlreader", &postgres, rows), &writer));
    desk.run("run out.json -p day=a");
    desk.run("run out.json -p day=b");
    assert_eq!(desk.expect(1, "run out.json -p day=b --json").json()["error"]["code"], "alreadyLoaded");
    assert_eq!(mysql.sql("select * from t order by 1"), "1|甲|pg\n2|NULL|pg");

    let mut back = reader("mysqlreader", &mysql, json!({}));
    back["parameter"]["connection"][0]["querySql"] = json!(["select code + 10, label, origin from t;"]);
    desk.write_json("back.json", &job(&back, &in_database("postgresqlwriter", &postgres, json!({"column": ["*"]}))));
    desk.run("run back.json");
    assert_eq!(postgres.sql("select * from t where id > 10 order by 1"), "11|甲|pg\n12|NULL|pg");
}
