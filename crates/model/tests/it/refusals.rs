use longshore_model::{DataSource, Job, SourceType, Violation, from_json};
use serde_json::{Value, json};

use crate::{job, job_json};

fn assert_refused(violations: Vec<Violation>, pointer: &str, naming: &str) {
    assert_eq!(violations.len(), 1, "expected only {pointer}: {violations:?}");
    assert_eq!(violations[0].pointer, pointer, "{violations:?}");
    assert!(violations[0].detail.contains(naming), "{violations:?} does not name {naming}");
}

fn job_violations(changes: Value) -> Vec<Violation> {
    from_json::<Job>(&job_json(changes)).map_or_else(|violation| vec![violation], |job| job.violations())
}

#[test]
fn a_wrong_shape_is_pointed_at() {
    let file = |more: Value| json!({"/writer": {"dataSource": "out", "path": "/o.csv", "successMarker": more}});
    let cases = [
        (json!({"/reader/skipheader": true}), "/reader/skipheader", "`skipHeader`"),
        (
            json!({"/reader/csvReaderConfig": {"trimWhitspace": true}}),
            "/reader/csvReaderConfig/trimWhitspace",
            "trimWhitespace",
        ),
        (json!({"/reader/column": [{"name": "a"}, {"name": "b", "typ": "long"}]}), "/reader/column/1/typ", "`type`"),
        (json!({"/reader/column": [{"name": "a"}, {"index": 1, "type": "text"}]}), "/reader/column/1/type", "`string`"),
        (json!({"/reader/column": [{"type": "date", "index": -1}]}), "/reader/column/0/index", "whole number"),
        (
            json!({"/reader/column": [{"name": "d", "type": "date", "format": "YYYY-MM-dd"}]}),
            "/reader/column/0/format",
            "yyyy",
        ),
        (json!({"/reader/encoding": "ansi"}), "/reader/encoding", "gbk"),
        (json!({"/reader/stableFor": 30}), "/reader/stableFor", "30s"),
        (json!({"/writer/writeMode": "merge"}), "/writer/writeMode", "`upsert`"),
        (json!({"/writer/preSql": ["a", 1]}), "/writer/preSql/1", "string"),
        (json!({"/writer/header": true}), "/writer/header", "unknown key"),
        (json!({"/writer/path": "/o.csv"}), "/writer/path", "unknown key"),
        (file(json!({})), "/writer/successMarker/path", "required"),
        (file(json!({"path": 1})), "/writer/successMarker/path", "string"),
        (json!({"/mapping": [{"from": "a", "to": "b"}, {"from": "a"}]}), "/mapping/1/to", "required"),
        (json!({"/schedule": {"at": "25:00", "type": "daily"}}), "/schedule/at", "time of day"),
        (json!({"/schedule": {"type": "daily"}}), "/schedule/at", "required"),
        (json!({"/schedule": {"type": "dayly", "at": "02:00"}}), "/schedule/type", "`daily`"),
        (json!({"/schedule": {"type": "manual", "at": "02:00"}}), "/schedule/at", "unknown key"),
        (json!({"/schedule": {"type": "monthly", "days": [1, 32], "at": "02:00"}}), "/schedule/days/1", "last"),
        (json!({"/timezone": "Mars/Base"}), "/timezone", "Asia/Shanghai"),
        (json!({"/limits": 4}), "/limits", "an object"),
    ];
    for (changes, pointer, naming) in cases {
        assert_refused(job_violations(changes), pointer, naming);
    }
    assert_refused(vec![from_json::<Job>(&json!({"name": "a", "reader": {}})).unwrap_err()], "/writer", "required");
}

#[test]
fn keys_that_make_no_sense_are_refused() {
    let count = |from: &str| json!({"recordCount": {"from": from, "pattern": "(\\d+)"}});
    let cases = [
        (json!({"/name": "a b"}), "/name", "letters"),
        (json!({"/limits": {"channels": 1001}}), "/limits/channels", "1000"),
        (json!({"/limits": {"dirtyRatio": 5}}), "/limits/dirtyRatio", "0 to 1"),
        (json!({"/reader/path": ["/a", "/a/../../b"]}), "/reader/path/1", "rootPath"),
        (json!({"/reader/path": "/a\r\nDELE b"}), "/reader/path", "line break"),
        (json!({"/reader/path": "/{tx_date}"}), "/reader/path", "TX_DATE"),
        (json!({"/reader/successMarker": {"path": "/x", "retries": 1441}}), "/reader/successMarker/retries", "1440"),
        (
            json!({"/reader/stableTimeout": "1h", "/reader/successMarker": {"path": "/ok"}}),
            "/reader/stableTimeout",
            "stableFor",
        ),
        (json!({"/reader/successMarker": {"perFile": "done"}}), "/reader/successMarker/perFile", "{file}"),
        (json!({"/reader/successMarker": {"perFile": "ok/{file}"}}), "/reader/successMarker/perFile", "same folder"),
        (
            json!({"/reader/successMarker": {"perFile": "{stem}.ok", "path": "/ok"}}),
            "/reader/successMarker/perFile",
            "`path`",
        ),
        (json!({"/reader/afterLoad": {"action": "move", "to": "{TX_DATE:../yyyy}"}}), "/reader/afterLoad/to", "leaves"),
        (json!({"/reader/onRevised": "replace"}), "/reader/onRevised", "meta: file"),
        (json!({"/reader/footerPattern": "^(END"}), "/reader/footerPattern", "unclosed"),
        (json!({"/reader/footerPattern": "^END", "/reader/skipFooter": 1}), "/reader/footerPattern", "skipFooter"),
        (json!({"/reader/commentPrefix": ""}), "/reader/commentPrefix", "empty"),
        (json!({"/reader/column": [{"value": "a", "strip": "a"}]}), "/reader/column/0/strip", "field"),
        (
            json!({"/reader/column": [{"name": "d", "type": "date", "format": ["yyyy-MM-dd", "HH:mm"]}]}),
            "/reader/column/0/format",
            "year",
        ),
        (json!({"/reader/reconcile": count("header")}), "/reader/reconcile/recordCount/from", "skipLines"),
        (
            json!({
                "/reader/column": [{"name": "a"}],
                "/reader/reconcile": {"totals": [{"column": "b", "from": "header", "pattern": "(.*)"}]},
            }),
            "/reader/reconcile/totals/0/column",
            "name",
        ),
        (json!({"/writer/keepRows": true}), "/writer/keepRows", "upsert"),
        (json!({"/reader/afterLoad": {"action": "move"}}), "/reader/afterLoad/to", "required"),
        (json!({"/reader/onBadFile": {"action": "move", "to": "/bad"}}), "/reader/onBadFile", "commit"),
        (json!({"/reader/onlyNew": true, "/writer/preSql": ["delete from t"]}), "/reader/onlyNew", "set"),
        (json!({"/reader/textReaderConfig": {}}), "/reader/textReaderConfig", "fileFormat"),
        (
            json!({"/reader/fileFormat": "txt", "/reader/fieldDelimiter": "|@|", "/reader/csvReaderConfig": {}}),
            "/reader/csvReaderConfig",
            "text reader",
        ),
        (json!({"/reader/groupSeparator": "."}), "/reader/groupSeparator", "decimalSeparator"),
        (json!({"/reader/column": [{"name": "a"}, {"name": "A"}]}), "/reader/column/1/name", "earlier"),
        (json!({"/reader/column": [{"index": 0, "value": "x"}]}), "/reader/column/0", "only one"),
        (json!({"/reader/column": [{"name": "a", "format": "yyyy"}]}), "/reader/column/0/format", "date"),
        (json!({"/reader/column": [{"name": "a", "sqlType": "int"}]}), "/reader/column/0/sqlType", "createTable"),
        (json!({"/reader/reconcile": count("footer")}), "/reader/reconcile/recordCount/from", "skipFooter"),
        (json!({"/reader/reconcile": count("marker")}), "/reader/reconcile/recordCount/from", "successMarker"),
        (json!({"/writer/writeMode": "upsert"}), "/writer/keys", "required"),
        (json!({"/writer/createTable": true, "/writer/keys": ["*"]}), "/writer/keys", "createTable"),
        (json!({"/writer/writeMode": "upsert", "/writer/keys": ["a", "a"]}), "/writer/keys", "twice"),
        (json!({"/writer/replaceRows": true}), "/writer/replaceRows", "upsert"),
        (json!({"/writer/commit": "file", "/writer/postSql": ["x"]}), "/writer/postSql", "commit"),
        (json!({"/writer/preSql": ["delete where d = '{TX_DATE:yyyymmdd}'"]}), "/writer/preSql/0", "`MM`"),
        (json!({"/writer": {"dataSource": "out", "path": "/out/"}}), "/writer/path", "one file"),
        (json!({"/writer": {"dataSource": "out", "path": "/o.csv", "entryName": "a"}}), "/writer/entryName", "zips"),
        (json!({"/schedule": {"type": "cron", "expression": "0 0 30 2 *"}}), "/schedule/expression", "never"),
        (json!({"/schedule": {"type": "cron", "expression": "* *"}}), "/schedule/expression", "five fields"),
        (json!({"/schedule": {"type": "minutely", "every": 0}}), "/schedule/every", "1 to"),
        (json!({"/schedule": {"type": "hourly", "between": ["08:10", "08:20"]}}), "/schedule/between", "none"),
        (json!({"/alerts": [{"on": ["lateStart"], "channels": ["ops"]}]}), "/alerts/0/startBy", "required"),
        (json!({"/alerts": [{"on": ["success"], "channels": ["email"]}]}), "/alerts/0/recipients", "required"),
    ];
    for (changes, pointer, naming) in cases {
        assert_refused(job_violations(changes), pointer, naming);
    }
}

#[test]
fn a_job_needs_sources_of_the_right_type() {
    let plain = job(json!({}));
    assert_refused(plain.source_violations(|_| Some(SourceType::Sftp)), "/writer/dataSource", "`path`");
    assert_refused(plain.source_violations(|_| Some(SourceType::Mysql)), "/reader/dataSource", "database");
    assert_refused(
        plain.source_violations(|name| (name == "dw").then_some(SourceType::Sqlite)),
        "/reader/dataSource",
        "bank",
    );
    let replacing = job(json!({"/writer/writeMode": "upsert", "/writer/keys": ["*"], "/writer/replaceRows": true}));
    let into = |kind| replacing.source_violations(|name| Some(if name == "dw" { kind } else { SourceType::Ftp }));
    assert_refused(into(SourceType::Postgres), "/writer/replaceRows", "MySQL");
    assert_eq!(into(SourceType::Mysql), []);
}

#[test]
fn a_source_takes_only_the_keys_of_its_type() {
    let cases = [
        (json!({"type": "ftp"}), "/host", "required"),
        (json!({"type": "ftp", "host": "h:21"}), "/host", "`port`"),
        (json!({"type": "ftp", "host": "h", "tls": "implicit"}), "/tls", "`ftp` sources"),
        (json!({"type": "ftp", "host": "h", "username": "u\r\nQUIT"}), "/username", "line break"),
        (json!({"type": "sftp", "host": "h", "username": "u", "hostKey": "ab:cd"}), "/hostKey", "SHA256"),
        (json!({"type": "ftp", "host": "h", "password": 123456}), "/password", "quotes"),
    ];
    for (mut source, pointer, naming) in cases {
        source["name"] = json!("银行_1");
        let violations =
            from_json::<DataSource>(&source).map_or_else(|violation| vec![violation], |source| source.violations());
        assert!(!format!("{violations:?}").contains("123456"));
        assert_refused(violations, pointer, naming);
    }
}

#[test]
fn a_job_reads_back_from_both_its_full_and_its_compact_form() {
    let changes = json!({
        "/timezone": "Asia/Shanghai",
        "/reader/fileFormat": "text",
        "/reader/textReaderConfig": {},
        "/reader/successMarker": {"path": "/_ok", "retries": 3},
        "/reader/column": [{"name": "id", "type": "long"}],
        "/schedule": {"type": "monthly", "days": [1, "last"], "at": "02:30"},
    });
    let parsed = job(changes.clone());
    assert_eq!(parsed.violations(), []);
    assert_eq!(parsed.compact(), job_json(changes));
    assert_eq!(from_json::<Job>(&json!(parsed)).unwrap(), parsed);
}

#[test]
fn buckets_and_hops_name_one_address() {
    let bucket = json!({"name": "b", "type": "s3", "bucket": "b"});
    let server = json!({"name": "s", "type": "ftps", "host": "h"});
    let database = json!({"name": "d", "type": "mysql", "host": "h", "database": "d", "username": "u"});
    let proxy = json!({"type": "http", "host": "p"});
    for (base, keys, pointer, naming) in [
        (&bucket, json!({"bucket": "b/in"}), "/bucket", "`rootPath`"),
        (&bucket, json!({"region": "x.example.com/"}), "/region", "eu-west-1"),
        (&bucket, json!({"endpoint": "store:9000"}), "/endpoint", "`https://`"),
        (&bucket, json!({"endpoint": "https://store/b"}), "/endpoint", "no path"),
        (&bucket, json!({"endpoint": "https://store:99999"}), "/endpoint", "port"),
        (&bucket, json!({"secretAccessKey": "s"}), "/secretAccessKey", "`accessKeyId`"),
        (&server, json!({"proxy": proxy, "mode": "active"}), "/mode", "`proxy`"),
        (&server, json!({"proxy": {"type": "socks5", "host": "p:1080"}}), "/proxy/host", "`port`"),
        (&server, json!({"certificateFingerprint": "SHA256:abc"}), "/certificateFingerprint", "digest"),
        (&database, json!({"proxy": proxy}), "/proxy", "not a key"),
        (&database, json!({"jumpHost": {"host": "j", "username": "u", "hostKey": "x"}}), "/jumpHost/hostKey", "SHA256"),
    ] {
        let mut all = base.clone();
        all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        assert_refused(from_json::<DataSource>(&all).unwrap().violations(), pointer, naming);
    }
}

#[test]
fn a_writers_name_format_and_keys_must_agree() {
    let public = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
    let private = "-----BEGIN PGP PRIVATE KEY BLOCK-----";
    let violations = |path: &str, mut writer: Value| {
        writer["dataSource"] = json!("out");
        writer["path"] = json!(path);
        job_violations(json!({"/writer": writer}))
    };
    let cases = [
        ("/a.XLS", json!({}), "/path", "`.xls`"),
        ("/a.avro.gz", json!({}), "/path", "`.avro`"),
        ("/a.zip", json!({"entryName": "a.orc"}), "/entryName", "`.orc`"),
        ("/a.xlsx", json!({"fileFormat": "csv"}), "/path", "`excel`"),
        ("/a.csv.asc", json!({}), "/path", "`pgp`"),
        ("/a.xlsx", json!({"compress": "gzip"}), "/compress", "name"),
        ("/a.xlsx", json!({"sheet": "a/b"}), "/sheet", "31"),
        ("/a.xlsx", json!({"footerLine": "T"}), "/footerLine", "excel"),
        ("/a.parquet", json!({"header": true}), "/header", "parquet"),
        ("/a.parquet", json!({"compress": "bzip2"}), "/compress", "zstd"),
        ("/a.jsonl.gz", json!({"encoding": "gbk"}), "/encoding", "jsonl"),
        ("/a.csv", json!({"widths": [1]}), "/widths", "csv"),
        ("/a", json!({"fileFormat": "fixed"}), "/widths", "required"),
        ("/a", json!({"fileFormat": "fixed", "widths": [1, 0]}), "/widths/1", "from 1"),
        ("/a", json!({"headerLine": "H{count}"}), "/headerLine", "footerLine"),
        ("/a", json!({"footerLine": "T{Count}"}), "/footerLine", "{count}"),
        ("/a", json!({"footerLine": "T{sum:a:0}"}), "/footerLine", "width"),
        ("/a", json!({"pgp": {"privateKey": private}}), "/pgp/recipients", "required"),
        ("/a", json!({"pgp": {"recipients": private}}), "/pgp/recipients", "private key"),
        ("/a", json!({"pgp": {"recipients": "bank.asc"}}), "/pgp/recipients", "own text"),
        ("/a", json!({"pgp": {"recipients": public, "passphrase": "x"}}), "/pgp/passphrase", "privateKey"),
    ];
    for (path, writer, pointer, naming) in cases {
        assert_refused(violations(path, writer), &format!("/writer{pointer}"), naming);
    }
    for (path, writer) in [
        ("/REPORT.ASC", json!({})),
        ("/a.json", json!({"fileFormat": "text"})),
        ("/a.xlsx.zip.pgp", json!({"sheet": "{TX_DATE:yyyy年MM月}", "pgp": {"recipients": [public]}})),
    ] {
        assert_eq!(violations(path, writer), []);
    }
    let exported = job(json!({"/reader/pgp": {}}));
    assert_eq!(exported.violations(), []);
    assert_refused(exported.secret_violations(), "/reader/pgp", "signedBy");
}

#[test]
fn a_plain_copy_takes_no_key_about_records() {
    let copy = |pointer: &str, value: Value| {
        let mut job = json!({
            "name": "copy",
            "reader": {"dataSource": "in", "path": "/in", "fileFormat": "binary"},
            "writer": {"dataSource": "out", "path": "/out/"},
        });
        let (end, key) = pointer[1..].split_once('/').unwrap();
        job[end][key] = value;
        from_json::<Job>(&job).unwrap().violations()
    };
    assert_eq!(copy("/writer/writeMode", json!("overwrite")), []);
    for (pointer, value) in
        [("/reader/skipHeader", json!(true)), ("/reader/encoding", json!("gbk")), ("/writer/header", json!(true))]
    {
        assert_refused(copy(pointer, value), pointer, "`fileFormat: binary`");
    }
}

#[test]
fn a_reader_on_a_database_takes_only_its_own_keys() {
    let with = |mut reader: Value| {
        reader["dataSource"] = json!("db");
        json!({"/reader": reader})
    };
    let cases = [
        (json!({"query": "select 1", "path": "/in"}), "/reader/path", "is for files"),
        (json!({"table": "t", "skipHeader": true}), "/reader/skipHeader", "is for files"),
        (json!({"query": "select 1", "table": "t"}), "/reader/table", "`query`"),
        (json!({"query": "select 1", "where": "a = 1"}), "/reader/where", "`table`"),
        (json!({"query": " "}), "/reader/query", "empty"),
        (json!({"table": "t", "where": "dt = '{TX_DATE:HH}'"}), "/reader/where", "time of day"),
        (json!({"table": "t", "waitFor": {}}), "/reader/waitFor/query", "empty"),
        (json!({"path": "/in", "waitFor": {"query": "select 1"}}), "/reader/waitFor", "`query`"),
    ];
    for (reader, pointer, naming) in cases {
        assert_refused(job_violations(with(reader)), pointer, naming);
    }
    let job: Job = from_json(&job_json(with(json!({"table": "t", "column": ["id", {"name": "b"}]})))).unwrap();
    assert_eq!(job.violations(), []);
    assert_eq!(from_json::<Job>(&json!(job)).unwrap(), job);
    let of_files = |name: &str| Some(if name == "db" { SourceType::Sftp } else { SourceType::Postgres });
    assert_refused(job.source_violations(of_files), "/reader/dataSource", "read a `path`");
}
