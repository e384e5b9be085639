//! Longshore beside each database's own way in or out.

use longshore_testkit::{Database, HOST, PASSWORD, USERNAME, data_source, mysql_program};
use serde_json::json;

use crate::contest::{Contest, Side, Sink};
use crate::lab::Lab;
use crate::orders::{self, typed_reader};

const DURABLE: [&str; 2] = ["innodb_flush_log_at_trx_commit=1", "innodb_flush_method=O_DIRECT"];

pub fn mariadb(lab: &Lab) -> bool {
    let database = Database::private_mariadb(&[&DURABLE[..], &["innodb_log_file_size=96M"]].concat());
    load_data(lab, &database, "mariadb --no-defaults")
}

pub fn mysql(lab: &Lab) -> bool {
    let settings = ["innodb_redo_log_capacity=100M", "local_infile=1", "tls_version="];
    let client = format!("{} --no-defaults --get-server-public-key", mysql_program("mysql").display());
    load_data(lab, &Database::private_mysql(&[&DURABLE[..], &settings].concat()), &client)
}

fn load_data(lab: &Lab, database: &Database, client: &str) -> bool {
    let path = lab.one_file(&lab.local, lab.rows);
    let job = json!({"reader": typed_reader(&path), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.local.source, &database.source, job);
    let (port, name) = (database.source.port(), &database.source.name);
    let peer = format!(
        "{client} --local-infile -h {HOST} -P {port} -u {USERNAME} -p{PASSWORD} {name} <<'END'\n\
         load data local infile '{path}' into table orders character set utf8mb4 \
         fields terminated by ',' optionally enclosed by '\"' ignore 1 lines\nEND"
    );
    Contest::new(Sink::Mysql(database), lab.rows, ours, ("LOAD DATA LOCAL", peer), 0.9).holds(lab)
}

pub fn sqlite(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.local, lab.rows);
    let target = data_source(json!({"name": "lite", "type": "sqlite", "path": lab.local.path("orders.db")}));
    let job = json!({"reader": typed_reader(&path), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.local.source, &target, job);
    let peer = format!("sqlite3 orders.db '.import --csv --skip 1 {path} orders'");
    Contest::new(Sink::Sqlite, lab.rows, ours, ("sqlite3 .import", peer), 1.1).holds(lab)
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
    Contest::new(Sink::HalfFullPostgres, lab.rows, ours, ("COPY, INSERT … ON CONFLICT", peer), 0.9).holds(lab)
}

/// Fills a table with that many rows, and gives its name.
fn filled_table(lab: &Lab, rows: usize) -> String {
    let table = format!("orders_{rows}");
    let path = lab.one_file(&lab.local, rows);
    lab.postgres.sql(&format!("drop table if exists {table}; create table {table} ({})", orders::sql_columns()));
    lab.shell(&format!("{} -c 'copy {table} from stdin (format csv, header)' -c 'vacuum {table}' <{path}", lab.psql()));
    table
}

fn export_of(lab: &Lab, table: &str) -> String {
    let job = json!({"reader": {"table": table}, "writer": {"path": "/sent/out.csv"}});
    lab.longshore(&lab.postgres.source, &lab.sftp.source, job)
}

pub fn export(lab: &Lab) -> bool {
    let table = filled_table(lab, lab.rows);
    let put = lab.sftp(&lab.sftp.source, &format!("put got/out.csv {}", lab.sftp.path("sent").display()));
    let peer = format!("mkdir got; {} -c 'copy {table} to stdout (format csv)' >got/out.csv; {put}", lab.psql());
    Contest::new(Sink::Sftp, lab.rows, export_of(lab, &table), ("psql, sftp", peer), 0.9).holds(lab)
}

pub fn export_growth(lab: &Lab) -> bool {
    let side = |rows| Side { script: export_of(lab, &filled_table(lab, rows)), rows };
    Contest::ten_times(Sink::Sftp, side(lab.rows), side(lab.rows / 10)).holds(lab)
}
