//! Translations alone. The command line's tests run the results against real servers.

use std::collections::BTreeMap;
use std::path::Path;

use longshore_datax::{Context, Translation, origin, recognizes, translate};
use longshore_model::{Encoding, JobFile, Violation, from_json};
use serde_json::{Value, json};

fn translate_text(text: &str, defer_parameters: bool) -> Result<Translation, Violation> {
    let parameters = [("day", "20260301"), ("day2", "x\"y"), ("n", "3")];
    let parameters = BTreeMap::from(parameters.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let (working_folder, stream_file) = (Path::new("/jobs"), Path::new("/jobs/out.txt"));
    let context =
        Context { name: "daily.orders", parameters: &parameters, defer_parameters, working_folder, stream_file };
    translate(text, &context)
}

/// A job from local files to a stream, with these changes by pointer under `/job`.
fn job_with(changes: &[(&str, Value)]) -> String {
    let reader = json!({"name": "txtfilereader", "parameter": {"path": ["in"], "column": ["*"]}});
    let content = json!({"reader": reader, "writer": {"name": "streamwriter"}});
    let mut job = json!({"setting": {"errorLimit": {"record": 0}}, "content": [content]});
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        job.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    json!({"job": job}).to_string()
}

fn valid(changes: &[(&str, Value)]) -> Translation {
    let translation = translate_text(&job_with(changes), false).unwrap();
    assert_eq!(from_json::<JobFile>(&translation.job_file).unwrap().violations(), []);
    translation
}

fn warnings(translation: &Translation) -> Vec<&str> {
    translation.notes.iter().filter(|note| note.is_warning).map(|note| note.pointer.as_str()).collect()
}

fn database(plugin: &str, url: &str, table: &str, more: Value) -> (&'static str, Value) {
    let mut parameter = json!({"username": "u", "column": ["*"], "connection": [{"jdbcUrl": url, "table": [table]}]});
    parameter.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    ("/content/0/writer", json!({"name": plugin, "parameter": parameter}))
}

#[test]
fn only_datax_files_are_recognized() {
    assert!(recognizes("{ \"job\" :\n{ broken"));
    assert!(!recognizes(r#"{"jobs": [{"name": "job", "reader": {}}]}"#));
}

#[test]
fn a_reader_keeps_its_meaning() {
    let parameter = json!({
        "protocol": "FTP", "host": "h", "port": "2121", "username": "u", "password": 1234, "timeout": "5000",
        "connectPattern": "PORT", "path": "/in/$day/*", "compress": "ZIP", "encoding": "GBK", "skipHeader": "true",
        "csvReaderConfig": {"textQualifier": 39, "delimiter": "|", "recordDelimiter": 0, "safetySwitch": "false"},
        "column": [{"index": "4", "type": "Date", "format": "yyyy/MM/dd hh:mm"}, {"value": 1.5, "type": "double"}],
        "colour": "red",
    });
    let translation = valid(&[("/content/0/reader", json!({"name": "ftpReader", "parameter": parameter}))]);
    let source = json!({
        "name": "daily_orders_source", "type": "ftp", "host": "h", "port": 2121, "username": "u", "password": "1234",
        "mode": "active", "timeout": "5000ms",
    });
    assert_eq!(translation.job_file["dataSources"][0], source);
    let reader = json!({
        "dataSource": "daily_orders_source", "path": ["/in/20260301/*"], "compress": "zip", "entryFilter": "*",
        "encoding": "GBK", "fieldDelimiter": "|", "skipLines": 1, "nullFormat": [], "fieldCount": 5,
        "allowExtraFields": true, "csvReaderConfig": {"safetySwitch": false, "textQualifier": "'"},
        "column": [{"index": 4, "type": "date", "format": "yyyy/MM/dd HH:mm"}, {"value": "1.5", "type": "double"}],
    });
    assert_eq!(translation.job_file["jobs"][0]["reader"], reader);
    let place = "/job/content/0/reader/parameter";
    assert_eq!(warnings(&translation), [format!("{place}/column/0/format"), format!("{place}/colour")]);
    assert_eq!(origin("/jobs/0/reader/encoding"), format!("{place}/encoding"));
}

fn reader_of(changes: &[(&str, Value)]) -> Value {
    valid(changes).job_file["jobs"][0]["reader"].take()
}

#[test]
fn every_field_means_that_none_is_cut() {
    for columns in [json!(["*"]), json!(["a", "b"])] {
        let writer = database("mysqlwriter", "jdbc:mysql://h/db", "t", json!({"column": columns}));
        assert_eq!(reader_of(&[writer])["allowExtraFields"], Value::Null);
    }
}

#[test]
fn a_local_star_matches_across_folders() {
    let paths = ("/content/0/reader/parameter/path", json!(["/in/*.csv", "/in/*/a*", "/in/*"]));
    assert_eq!(reader_of(&[paths])["path"], json!(["/in/**.csv", "/in/*/**/a**", "/in/**"]));
}

#[test]
fn nulls_and_comments_are_read_as_there() {
    let comments = ("/content/0/reader/parameter/csvReaderConfig", json!({"useComments": true}));
    let reader = reader_of(&[("/content/0/reader/parameter/nullFormat", json!("NULL")), comments]);
    assert_eq!((&reader["quotedNull"], &reader["commentPrefix"]), (&json!(true), &json!("#")));
}

#[test]
fn java_s_names_for_encodings_are_known() {
    let names = [("Cp936", "gbk"), ("MS936", "gbk"), ("x-mswin-936", "gbk"), ("UTF8", "utf-8"), ("UTF_8", "utf-8")];
    let others =
        [("ISO8859_1", "windows-1252"), ("Cp1252", "windows-1252"), ("SJIS", "shift_jis"), ("EUC_KR", "euc-kr")];
    let rare = [("ISO8859_15_FDIS", "iso-8859-15"), ("MacRoman", "macintosh"), ("ISO2022JP", "iso-2022-jp")];
    for (name, expected) in names.into_iter().chain(others).chain(rare) {
        let reader = reader_of(&[("/content/0/reader/parameter/encoding", json!(name))]);
        assert_eq!(from_json::<Encoding>(&reader["encoding"]).unwrap().to_string(), expected);
    }
}

#[test]
fn insert_ignore_keeps_the_rows_that_exist() {
    let translation =
        valid(&[database("mysqlwriter", "jdbc:mysql://h/db", "t", json!({"writeMode": "INSERT  IGNORE"}))]);
    let writer = &translation.job_file["jobs"][0]["writer"];
    assert_eq!((&writer["writeMode"], &writer["keepRows"]), (&json!("upsert"), &json!(true)));
}

#[test]
fn a_dry_run_and_a_date_format_are_noted() {
    let column = ("/content/0/reader/parameter/column", json!([{"index": 0, "type": "date", "format": "yyyy-MM-dd"}]));
    let translation = valid(&[("/setting/dryRun", json!("true")), column]);
    assert!(translation.is_dry_run && !valid(&[]).is_dry_run);
    assert_eq!(warnings(&translation), ["/job/setting/dryRun"]);
    assert!(translation.notes.iter().any(|note| note.pointer.ends_with("/format") && note.text.contains("text after")));
}

#[test]
fn limits_follow_datax() {
    let speed = json!({"channel": "3", "byte": -1, "record": 500});
    let cases = [
        (json!({"errorLimit": {"record": "5", "percentage": 0.1}}), json!({"dirtyRecords": 5, "minRecords": 0}), 0),
        (json!({"errorLimit": {"percentage": "0.1"}}), json!({"dirtyRatio": 0.1, "minRecords": 0}), 0),
        (json!({"speed": speed}), json!({"channels": 3, "recordsPerSecond": 500, "dirtyRatio": 1, "minRecords": 0}), 1),
    ];
    for (setting, limits, warning_count) in cases {
        let translation = valid(&[("/setting", setting)]);
        assert_eq!(translation.job_file["jobs"][0]["limits"], limits);
        assert_eq!(warnings(&translation).len(), warning_count);
    }
}

#[test]
fn parameters_are_filled_inside_and_outside_strings() {
    let text = r#"{"job": { // $comment
        'setting': {"speed": {"channel": ${n}, "record": $rate,}, "errorLimit": {"record": 0}},
        "content": [{"writer": {"name": "streamwriter"}, "reader": {"name": "ftpreader", "parameter": {
            "protocol": "ftp", "host": "h", "password": "pa$word", "path": ["/$day/${day}_$day2/$other/$1"]}}}]}}"#;
    for (defer, other, warning_count) in [(false, "$other", 1), (true, "${other}", 0)] {
        let translation = translate_text(text, defer).unwrap();
        let job = &translation.job_file["jobs"][0];
        assert_eq!(job["reader"]["path"][0], format!("/20260301/20260301_x\"y/{other}/$1"));
        assert_eq!((&job["limits"]["channels"], &job["limits"]["recordsPerSecond"]), (&json!(3), &json!("${rate}")));
        assert_eq!(translation.job_file["dataSources"][0]["password"], "pa$word");
        assert_eq!(warnings(&translation).len(), warning_count);
    }
}

#[test]
fn postgres_names_are_read_as_sql_reads_them() {
    let cases = [("", "Orders", "orders"), ("", "Dw.\"Orders\"", "dw.Orders"), ("?currentSchema=dw", "t", "dw.t")];
    for (options, table, expected) in cases {
        let url = format!("jdbc:postgresql://[::1]/db{options}");
        let translation = valid(&[database("postgresqlwriter", &url, table, json!({}))]);
        assert_eq!(translation.job_file["jobs"][0]["writer"]["table"], expected);
        assert_eq!(translation.job_file["dataSources"][1]["host"], "::1");
    }
}

#[test]
fn mysql_statements_keep_their_order_around_the_transaction() {
    let more = json!({
        "session": ["set session sql_mode='ANSI'", "set foreign_key_checks=0"],
        "preSql": ["insert into old select * from @table", "alter table @table engine=InnoDB", " ", "TRUNCATE TABLE @table;"],
    });
    let translation = valid(&[database("mysqlwriter", "jdbc:mysql://h:3307/db?useSSL=false", "`t`", more)]);
    let writer = &translation.job_file["jobs"][0]["writer"];
    assert_eq!(writer["setupSql"], json!(["insert into old select * from `t`", "alter table `t` engine=InnoDB"]));
    assert_eq!(writer["preSql"], json!(["set foreign_key_checks=0", "delete from `t`"]));
    assert_eq!(translation.job_file["dataSources"][1]["sslMode"], "disable");
}

#[test]
fn what_is_not_supported_is_named() {
    let postgres = |url: &str, more| database("postgresqlwriter", url, "t", more);
    let (url, two_columns) = ("jdbc:postgresql://h/db", json!({"column": ["a", "b"]}));
    let one_column = ("/content/0/reader/parameter/column", json!([{"index": 0, "type": "long"}]));
    let cases = [
        (vec![("/content/0/reader/name", json!("oraclereader"))], "oraclereader"),
        (vec![("/content/0/writer/name", json!("hdfswriter"))], "hdfswriter"),
        (vec![("/content/0/transformer", json!([{"name": "dx_substr"}]))], "dx_substr"),
        (vec![("/content/0/reader/parameter/compress", json!("lzo"))], "lzo"),
        (vec![("/setting/errorLimit", json!({"percentage": 2}))], "fraction"),
        (vec![postgres("jdbc:oracle:thin:u/hunter2@h", json!({}))], "jdbcUrl"),
        (vec![postgres(url, json!({"writeMode": "replace"}))], "writeMode"),
        (vec![one_column, postgres(url, two_columns)], "has 2 columns"),
    ];
    for (changes, naming) in cases {
        let refusal = translate_text(&job_with(&changes), false).unwrap_err().to_string();
        assert!(refusal.contains(naming) && !refusal.contains("hunter2"), "{refusal}");
    }
}

#[test]
fn a_database_reader_becomes_one_query() {
    let reader = |url: &str, connection: Value, mut parameter: Value| {
        parameter["username"] = json!("u");
        parameter["connection"] = json!([connection]);
        parameter["connection"][0]["jdbcUrl"] = json!([url]);
        ("/content/0/reader", json!({"name": "postgresqlreader", "parameter": parameter}))
    };
    let url = "jdbc:postgresql://h/db?currentSchema=dw";
    let keys = json!({"column": ["id", "'x'"], "where": "day = '$day';", "splitPk": ""});
    let translation = valid(&[reader(url, json!({"table": ["a", "old.b"]}), keys)]);
    assert_eq!(
        translation.job_file["jobs"][0]["reader"]["query"],
        "select id, 'x' from dw.a where (day = '20260301') union all select id, 'x' from old.b where (day = '20260301')"
    );
    assert!(warnings(&translation).is_empty());

    let refusals = [
        (reader(url, json!({"querySql": ["select 1"]}), json!({})), "/jdbcUrl"),
        (reader("jdbc:postgresql://h/db", json!({"querySql": ["select 1", "select 2"]}), json!({})), "/querySql"),
        (reader(url, json!({"table": ["a"]}), json!({})), "/column"),
        (reader(url, json!({}), json!({"column": ["*"]})), "/table"),
    ];
    for (reader, key) in refusals {
        assert!(translate_text(&job_with(&[reader]), false).unwrap_err().pointer.ends_with(key), "{key}");
    }
}
