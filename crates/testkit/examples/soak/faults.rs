//! One daemon loads into every kind of target at once, while it is killed, links are cut and databases restart.
//!
//! The seed fixes the faults and the pauses between them. Where each one strikes still depends on the machine.

use std::collections::BTreeMap;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use longshore_testkit::{Audit, Daemon, Database, FileServer, Landing, Proxy, eventually, numbered_records};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const FILES_PER_RUN: u64 = 3;
const RECORDS_PER_FILE: u64 = 100;
/// Stretches the moments around a commit, so that faults fall inside them.
const LATENCY: Duration = Duration::from_millis(5);
const LONGEST_PAUSE_MS: u64 = 1500;

/// A server, and the proxy through which the daemon reaches it.
struct End {
    landing: Landing,
    proxy: Option<Proxy>,
}

impl End {
    fn new(landing: Landing, name: &str, daemon: &Daemon) -> Self {
        let mut source = landing.source();
        let proxy = (source.host.is_some() || source.endpoint.is_some()).then(|| Proxy::to(&source));
        if let Some(proxy) = &proxy {
            proxy.set_latency(LATENCY);
            source = proxy.source.clone();
        }
        source.name = name.to_owned();
        daemon.api("POST", "/data-sources", &json!(source));
        Self { landing, proxy }
    }

    fn server(&self) -> &FileServer {
        let Landing::Files(server) = &self.landing else { panic!("not a file server") };
        server
    }
}

/// One job, which gets a new delivery whenever its last one has landed.
struct Lane<'a> {
    name: String,
    inbox: &'a FileServer,
    target: &'a Landing,
    deliveries: u64,
    run: Option<String>,
    retried_by_hand: u64,
}

impl Lane<'_> {
    fn records(&self) -> u64 {
        self.deliveries * FILES_PER_RUN * RECORDS_PER_FILE
    }

    /// Says whether the lane's last run has succeeded.
    fn is_idle(&mut self, daemon: &Daemon) -> bool {
        let Some(id) = &self.run else { return true };
        let run = daemon.api("GET", &format!("/runs/{id}"), &Value::Null);
        match run["state"].as_str() {
            Some("succeeded") => {
                let per_file = if self.name.ends_with("binary") { 1 } else { RECORDS_PER_FILE };
                assert_eq!(run["recordsWritten"], FILES_PER_RUN * per_file, "{run:#}");
                self.run = None;
            }
            // A run that is cut off ten times in a row stops by design.
            Some("failed") if run["error"]["code"] == "internal" => {
                println!("retrying {}: {}", self.name, run["error"]["message"]);
                daemon.api("POST", &format!("/runs/{id}/retry"), &json!({}));
                self.retried_by_hand += 1;
            }
            // Only the receiver knows what became of a direct upload. It keeps a whole file, and drops a part of one.
            Some("failed") if run["error"]["code"] == "commitUnknown" && self.name.ends_with("direct") => {
                let Landing::Files(server) = self.target else { panic!("not a file server") };
                let path = server.path(format!("{}/{}/out.csv", self.name, run["dataDate"].as_str().unwrap()));
                let lines = std::fs::read_to_string(&path).unwrap_or_default().matches('\n').count() as u64;
                let is_whole = lines == FILES_PER_RUN * RECORDS_PER_FILE;
                if !is_whole {
                    std::fs::remove_file(path).ok();
                }
                daemon.api("POST", &format!("/runs/{id}/retry"), &json!({"committed": is_whole}));
                self.retried_by_hand += 1;
            }
            Some("queued" | "waiting" | "running") => {}
            _ => panic!("{run:#}\n{:#}", daemon.api("GET", &format!("/runs/{id}/logs"), &Value::Null)),
        }
        self.run.is_none()
    }

    fn deliver(&mut self, daemon: &Daemon) {
        let date = format!("{}-01-01", 2000 + self.deliveries);
        for file in 0..FILES_PER_RUN {
            let first = self.records() + file * RECORDS_PER_FILE;
            let records = numbered_records(first..first + RECORDS_PER_FILE);
            self.inbox.put(format!("{}/{date}/{file}.csv", self.name), records);
        }
        if let (Landing::Files(server), true) = (self.target, self.name.ends_with("overwrite")) {
            for old in ["out.csv", "out__2.csv", "_SUCCESS"] {
                server.put(format!("{}/{date}/{old}", self.name), "old\n");
            }
        }
        let run = daemon.api("POST", &format!("/jobs/{}/runs", self.name), &json!({"dataDate": date}));
        (self.run, self.deliveries) = (run["id"].as_str().map(str::to_owned), self.deliveries + 1);
    }
}

fn lanes<'a>(ends: &'a BTreeMap<&str, End>, daemon: &Daemon) -> Vec<Lane<'a>> {
    let tables = ["postgres", "mariadb", "sqlite"].map(|end| [(end, "commit", "run"), (end, "commit", "file")]);
    let files = ["sftp", "ftp", "s3"].map(|end| [(end, "writeMode", "append"), (end, "writeMode", "overwrite")]);
    let inboxes = ["sftp_inbox", "ftp_inbox", "s3_inbox"].into_iter().cycle();
    let writers = tables.into_iter().chain(files).flatten().chain([("ftp", "upload", "direct")]);
    let writers = writers.chain([("sftp", "fileFormat", "binary"), ("s3", "fileFormat", "binary")]);
    let lanes = writers.zip(inboxes).map(|((end, key, value), inbox)| {
        let (name, target) = (format!("to_{end}_{value}"), &ends[end].landing);
        let mut job = json!({
            "name": name,
            "reader": {
                "dataSource": inbox, "path": format!("/{name}/{{TX_DATE}}"),
                "column": [{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}],
                "afterLoad": {"action": "move", "to": format!("/done/{name}/{{TX_DATE}}")},
            },
            "writer": target.writer(&name, json!({"dataSource": end, key: value})),
            "limits": {"channels": 2, "recordsPerSecond": 1000},
            "retry": {"attempts": 100, "interval": "200ms"},
        });
        if value == "binary" {
            job["reader"]["column"] = json!([]);
            job["reader"]["fileFormat"] = json!(value);
            job["writer"] = target.writer(&name, json!({"dataSource": end, "path": format!("/{name}/{{TX_DATE}}")}));
        }
        daemon.api("POST", "/jobs", &job);
        Lane { name, inbox: ends[inbox].server(), target, deliveries: 0, run: None, retried_by_hand: 0 }
    });
    lanes.collect()
}

fn strike(random: &mut StdRng, daemon: &mut Daemon, ends: &BTreeMap<&str, End>) -> &'static str {
    let database = &ends[["postgres", "mariadb"][random.random_range(0..2)]];
    let proxies: Vec<&Proxy> = ends.values().filter_map(|end| end.proxy.as_ref()).collect();
    match (random.random_range(0..10), &database.landing, &database.proxy) {
        (0, Landing::Database(server), _) => {
            server.restart();
            "database restarts"
        }
        (1, _, Some(proxy)) => {
            if random.random() {
                proxy.lose_commit_reply()
            } else {
                proxy.lose_commit()
            }
            "links cut at the next COMMIT"
        }
        (2..6, ..) => {
            proxies.iter().filter(|_| random.random()).for_each(|proxy| proxy.cut_all());
            "cuts of half the servers' links"
        }
        _ => {
            daemon.start(&[]);
            "daemon kills"
        }
    }
}

pub fn are_survived(binary: &Path, faults: u32, seed: u64) -> bool {
    let mut daemon = Daemon::new(binary);
    daemon.start(&[]);
    let ends = [
        ("postgres", Landing::Database(Database::private_postgres(&[]))),
        ("mariadb", Landing::Database(Database::private_mariadb(&[]))),
        ("sqlite", Landing::sqlite()),
        ("sftp", Landing::Files(FileServer::sftp())),
        ("ftp", Landing::Files(FileServer::ftp())),
        ("s3", Landing::Files(FileServer::s3())),
        ("s3_inbox", Landing::Files(FileServer::s3())),
        ("sftp_inbox", Landing::Files(FileServer::sftp())),
        ("ftp_inbox", Landing::Files(FileServer::ftp())),
    ];
    let ends = BTreeMap::from(ends.map(|(name, landing)| (name, End::new(landing, name, &daemon))));
    let mut lanes = lanes(&ends, &daemon);

    let (mut random, mut struck) = (StdRng::seed_from_u64(seed), BTreeMap::<&str, u32>::new());
    for _ in 0..faults {
        for lane in &mut lanes {
            if lane.is_idle(&daemon) {
                lane.deliver(&daemon);
            }
        }
        sleep(Duration::from_millis(random.random_range(0..LONGEST_PAUSE_MS)));
        *struck.entry(strike(&mut random, &mut daemon, &ends)).or_default() += 1;
    }
    for lane in &mut lanes {
        eventually(&format!("{}'s last run succeeds", lane.name), || lane.is_idle(&daemon).then_some(()));
    }

    struck.iter().for_each(|(fault, count)| println!("{count} {fault}"));
    println!("{} commits in doubt", daemon.log().matches("a commit was in doubt").count());
    println!("{:<18} runs  records  lost  doubled  hidden files  inputs not moved  retried by hand", "job");
    let mut is_sound = true;
    for lane in &lanes {
        let audit @ Audit { lost, doubled, hidden_files } = lane.target.audit(&lane.name, 0..lane.records());
        let Lane { name, deliveries, retried_by_hand, .. } = lane;
        let stayed = lane.inbox.files().keys().filter(|path| path.starts_with(&format!("{name}/"))).count();
        let records = lane.records();
        println!(
            "{name:<18} {deliveries:>4} {records:>8} {lost:>5} {doubled:>8} {hidden_files:>13} {stayed:>17} \
             {retried_by_hand:>16}"
        );
        is_sound &= audit == Audit::default();
    }
    is_sound
}
