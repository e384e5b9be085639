//! Plain and gzipped CSV, beside the tools that people use for the same job.

use std::time::Duration;

use longshore_testkit::Proxy;
use serde_json::json;

use crate::contest::{Contest, Side, Sink};
use crate::lab::{Lab, ROWS_PER_SMALL_FILE};
use crate::orders::typed_reader;

pub const COPY: &str = "-c 'copy orders from stdin (format csv, header)'";
const ROUND_TRIP: Duration = Duration::from_millis(20);

pub fn big(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.ftp, lab.rows);
    let job = json!({"reader": typed_reader(&path), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.ftp.source, &lab.postgres.source, job);
    let peer = format!("{} | {} {COPY}", lab.curl(&path), lab.psql());
    Contest::new(Sink::Postgres(""), lab.rows, ours, ("curl | psql", peer), 0.56).holds(lab)
}

pub fn parts(lab: &Lab) -> bool {
    let folder = lab.packed_parts(&lab.sftp);
    let mut job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders", "commit": "file"}});
    job["reader"]["encoding"] = json!("gbk");
    let ours = lab.longshore(&lab.sftp.source, &lab.postgres.source, job);
    let (get, psql) = (lab.sftp_get(&lab.sftp.source, &format!("{folder}/*")), lab.psql());
    let peer = format!("{get}; ls got/* | xargs -P2 -I% sh -c \"zcat % | iconv -f gbk -t utf8 | {psql} {COPY}\"");
    Contest::new(Sink::Postgres(""), lab.rows, ours, ("sftp, zcat | iconv | psql", peer), 0.5).holds(lab)
}

pub fn small(lab: &Lab) -> bool {
    let (files, psql) = (2000, lab.psql());
    let folder = lab.many_files(&lab.sftp, files, ROWS_PER_SMALL_FILE);
    let job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.sftp.source, &lab.postgres.source, job);
    let get = lab.sftp_get(&lab.sftp.source, &format!("{folder}/*"));
    let peer = format!("{get}; tail -qn+2 got/* | {psql} -c 'copy orders from stdin (format csv)'");
    Contest::new(Sink::Postgres(""), files * ROWS_PER_SMALL_FILE, ours, ("sftp, psql", peer), 0.15).holds(lab)
}

pub fn small_ftp(lab: &Lab) -> bool {
    let (files, psql) = (2000, lab.psql());
    let folder = lab.many_files(&lab.ftp, files, ROWS_PER_SMALL_FILE);
    let job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.ftp.source, &lab.postgres.source, job);
    let get =
        format!("lftp -c 'open {}; mirror --parallel=4 {}/{folder} got'", lab.ftp_url(), lab.ftp.source.root_path());
    let peer = format!("{get}; tail -qn+2 got/* | {psql} -c 'copy orders from stdin (format csv)'");
    Contest::new(Sink::Postgres(""), files * ROWS_PER_SMALL_FILE, ours, ("lftp, psql", peer), 0.45).holds(lab)
}

/// An `onlyNew` run that finds nothing new, beside a bare listing.
pub fn poll(lab: &Lab) -> bool {
    let folder = lab.many_files(&lab.sftp, 50_000, 1);
    let mut job = json!({"reader": typed_reader(&folder), "writer": {"table": "orders"}});
    job["reader"]["onlyNew"] = json!(true);
    let ours = lab.longshore(&lab.sftp.source, &lab.postgres.source, job);
    Side { script: ours.clone(), rows: 50_000 }.measure(lab, &Sink::Postgres(""));
    let peer = lab.sftp(&lab.sftp.source, &format!("ls -l {}", lab.sftp.path(&folder).display()));
    Contest::new(Sink::Postgres(""), 0, ours, ("sftp ls -l", peer + " >/dev/null"), 2.0).holds(lab)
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
    Contest::new(Sink::Files, rows, ours, ("sftp", peer), 0.55).holds(lab)
}
