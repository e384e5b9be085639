//! One `commit: "file"` run from a source that limits each connection's rate, on one worker and then on three.

use std::time::Instant;

use longshore_testkit::{Cluster, Database, FileServer, Tls};
use serde_json::json;

const SLOTS: usize = 4;
const FILES: usize = 48;
const RECORDS_EACH: usize = 500;
const RECORD_BYTES: usize = 1000;
const KIB_PER_SECOND: u64 = 125;

pub fn measure() {
    let mut cluster = Cluster::start(crate::BINARY, Database::postgres(), "30s");
    let server = FileServer::proftpd(Tls::None, &format!("TransferRate RETR {KIB_PER_SECOND}"));
    let target = Database::postgres();
    for file in 0..FILES {
        let record = |line| format!("{:09},{}\n", file * RECORDS_EACH + line, "x".repeat(RECORD_BYTES - 11));
        server.put(format!("drop/{file:02}.csv"), (0..RECORDS_EACH).map(record).collect::<String>());
    }
    for source in [&server.source, &target.source] {
        cluster.daemon.api("POST", "/data-sources", &json!(source));
    }
    let job = json!({
        "name": "feed",
        "reader": {"dataSource": server.source.name, "path": "/drop", "column": [{"index": 0}, {"index": 1}]},
        "writer": {"dataSource": target.source.name, "table": "feed", "commit": "file"},
        "limits": {"channels": 3 * SLOTS},
    });
    cluster.daemon.api("POST", "/jobs", &job);
    target.sql("CREATE TABLE feed (id bigint, filling text)");

    println!("{FILES} files of {} bytes, {KIB_PER_SECOND} KiB/s a connection", RECORDS_EACH * RECORD_BYTES);
    let [one, three] = [1, 3].map(|workers| {
        while cluster.workers.len() < workers {
            cluster.add_worker("default", SLOTS);
        }
        target.sql("TRUNCATE feed");
        let began = Instant::now();
        cluster.succeeded(&cluster.trigger("feed"));
        let seconds = began.elapsed().as_secs_f64();
        let landed = target.sql("SELECT COUNT(*), COUNT(DISTINCT id) FROM feed");
        assert_eq!(landed, format!("{0}|{0}", FILES * RECORDS_EACH));
        println!("{workers} x {SLOTS} slots: {seconds:.1} s");
        seconds
    });
    println!("three workers are {:.2} times as fast as one", one / three);
}
