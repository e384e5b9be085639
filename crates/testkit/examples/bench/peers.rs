//! Longshore beside the tools that people use for the same job.

use std::time::Duration;

use longshore_testkit::{Database, HOST, PASSWORD, Proxy, USERNAME, data_source};
use serde_json::json;

use crate::contest::{Contest, Side, Sink};
use crate::lab::{Lab, ROWS_PER_SMALL_FILE};
use crate::orders::{self, typed_reader};

const COPY: &str = "-c 'copy orders from stdin (format csv, header)'";
const ROUND_TRIP: Duration = Duration::from_millis(20);

fn contest<'a>(sink: Sink<'a>, rows: usize, ours: String, peer: (&'a str, String), bar: f64) -> Contest<'a> {
    let (peer_name, script) = peer;
    Contest { sink, ours: Side { script: ours, rows }, peer: Side { script, rows }, peer_name, bar }
}

pub fn big(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.ftp, lab.rows);
    let job = json!({"reader": typed_reader(&path), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.ftp.source, &lab.postgres.source, job);
    let peer = format!("{} | {} {COPY}", lab.curl(&path), lab.psql());
    contest(Sink::Postgres(""), lab.rows, ours, ("curl | psql", peer), 0.65).holds(lab)
}

pub fn parts(lab: &Lab) -> bool {
    let folder = lab.packed_parts(&lab.sftp);
    let mut job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders", "commit": "file"}});
    job["reader"]["encoding"] = json!("gbk");
    let ours = lab.longshore(&lab.sftp.source, &lab.postgres.source, job);
    let (get, psql) = (lab.sftp_get(&lab.sftp.source, &format!("{folder}/*")), lab.psql());
    let peer = format!("{get}; ls got/* | xargs -P2 -I% sh -c \"zcat % | iconv -f gbk -t utf8 | {psql} {COPY}\"");
    contest(Sink::Postgres(""), lab.rows, ours, ("sftp, zcat | iconv | psql", peer), 0.6).holds(lab)
}

pub fn small(lab: &Lab) -> bool {
    let (files, psql) = (2000, lab.psql());
    let folder = lab.many_files(&lab.sftp, files, ROWS_PER_SMALL_FILE);
    let job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.sftp.source, &lab.postgres.source, job);
    let get = lab.sftp_get(&lab.sftp.source, &format!("{folder}/*"));
    let peer = format!("{get}; tail -qn+2 got/* | {psql} -c 'copy orders from stdin (format csv)'");
    contest(Sink::Postgres(""), files * ROWS_PER_SMALL_FILE, ours, ("sftp, psql", peer), 0.25).holds(lab)
}

/// An `onlyNew` run that finds nothing new, beside a bare listing.
pub fn poll(lab: &Lab) -> bool {
    let folder = lab.many_files(&lab.sftp, 50_000, 1);
    let mut job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders"}});
    job["reader"]["onlyNew"] = json!(true);
    let ours = lab.longshore(&lab.sftp.source, &lab.postgres.source, job);
    Side { script: ours.clone(), rows: 50_000 }.measure(lab, &Sink::Postgres(""));
    let peer = lab.sftp(&lab.sftp.source, &format!("ls -l {}", lab.sftp.path(&folder).display()));
    contest(Sink::Postgres(""), 0, ours, ("sftp ls -l", peer + " >/dev/null"), 2.0).holds(lab)
}

pub fn convert(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.ftp, lab.rows);
    let job = json!({"reader": typed_reader(&path), "writer": {"path": "/got/out.csv"}});
    let ours = lab.longshore(&lab.ftp.source, &lab.local.source, job);
    let copy = format!(
        "copy (from read_csv('got/.in', header=true, columns={{{}}})) to 'got/out.csv'",
        orders::duckdb_columns()
    );
    lab.local.put("convert.py", format!("import duckdb\nduckdb.sql({copy:?})\n"));
    let python = lab.shell("python3 -c 'import duckdb, sys; print(sys.executable, end=\"\")'");
    let peer = format!("mkdir got; {} -o got/.in; {python} convert.py; sync got/out.csv", lab.curl(&path));
    contest(Sink::Files, lab.rows, ours, ("curl, DuckDB", peer), 0.4).holds(lab)
}

pub fn far_big(lab: &Lab) -> bool {
    over_a_slow_link(lab, &lab.one_file(&lab.sftp, lab.rows), lab.rows)
}

pub fn far_small(lab: &Lab) -> bool {
    let files = 200;
    let folder = lab.many_files(&lab.sftp, files, ROWS_PER_SMALL_FILE);
    over_a_slow_link(lab, &format!("{folder}/*"), files * ROWS_PER_SMALL_FILE)
}

/// We parse and write every record again, while the peer only copies bytes.
fn over_a_slow_link(lab: &Lab, pattern: &str, rows: usize) -> bool {
    let proxy = Proxy::to(&lab.sftp.source);
    proxy.set_latency(ROUND_TRIP / 2);
    let job = json!({"reader": {"path": pattern, "skipHeader": true}, "writer": {"path": "/got/out.csv"}});
    let ours = lab.longshore(&proxy.source, &lab.local.source, job);
    let peer = format!("{}; sync got/*", lab.sftp_get(&proxy.source, pattern));
    contest(Sink::Files, rows, ours, ("sftp", peer), 0.333).holds(lab)
}

pub fn mariadb(lab: &Lab) -> bool {
    let durable = ["innodb_flush_log_at_trx_commit=1", "innodb_flush_method=O_DIRECT", "innodb_log_file_size=96M"];
    let (database, path) = (Database::private_mariadb(&durable), lab.one_file(&lab.local, lab.rows));
    let job = json!({"reader": typed_reader(&path), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.local.source, &database.source, job);
    let (port, name) = (database.source.port(), &database.source.name);
    let peer = format!(
        "mariadb --no-defaults --local-infile -h {HOST} -P {port} -u {USERNAME} -p{PASSWORD} {name} <<'END'\n\
         load data local infile '{path}' into table orders character set utf8mb4 \
         fields terminated by ',' optionally enclosed by '\"' ignore 1 lines\nEND"
    );
    contest(Sink::Mariadb(&database), lab.rows, ours, ("LOAD DATA LOCAL", peer), 1.1).holds(lab)
}

pub fn sqlite(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.local, lab.rows);
    let target = data_source(json!({"name": "lite", "type": "sqlite", "path": lab.local.path("orders.db")}));
    let job = json!({"reader": typed_reader(&path), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.local.source, &target, job);
    let peer = format!("sqlite3 orders.db '.import --csv --skip 1 {path} orders'");
    contest(Sink::Sqlite, lab.rows, ours, ("sqlite3 .import", peer), 1.1).holds(lab)
}

pub fn upsert(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.local, lab.rows);
    let writer = json!({"table": "orders", "writeMode": "upsert", "keys": ["id"]});
    let ours = lab.longshore(
        &lab.local.source,
        &lab.postgres.source,
        json!({"reader": typed_reader(&path), "writer": writer}),
    );
    let peer = format!(
        "{} -1 -c 'create temporary table fresh (like orders)' -c 'copy fresh from stdin (format csv, header)' \
         -c 'insert into orders select * from fresh on conflict (id) do update set {}' <{path}",
        lab.psql(),
        orders::sql_updates()
    );
    contest(Sink::HalfFullPostgres, lab.rows, ours, ("COPY, INSERT … ON CONFLICT", peer), 1.1).holds(lab)
}
