//! A daemon dies at each named point and is started again, for each kind of target. The run must land exactly once.
#![cfg(debug_assertions)]

use std::os::unix::process::ExitStatusExt;

use longshore_engine::CRASH_POINTS;
use longshore_targets::{FILE_CRASH_POINTS, TABLE_CRASH_POINTS};
use longshore_testkit::{Audit, Daemon, Database, FileServer, Landing, eventually, numbered_records};
use serde_json::{Value, json};

const DATE: &str = "2026-01-02";
const FILES: u64 = 3;
const RECORDS_PER_FILE: u64 = 50;
const SIGABRT: i32 = 6;

pub fn points_of(target: &Landing) -> impl Iterator<Item = &'static str> + use<> {
    let of_tables = if matches!(target, Landing::Files(_)) { &[] } else { TABLE_CRASH_POINTS };
    CRASH_POINTS.iter().chain(of_tables).copied()
}

struct Rig {
    daemon: Daemon,
    inbox: FileServer,
    target: Landing,
    writer_keys: Value,
}

impl Rig {
    fn new(target: Landing, writer_keys: Value) -> Self {
        let (mut daemon, inbox) = (Daemon::new(env!("CARGO_BIN_EXE_longshore")), FileServer::local());
        daemon.start(&[]);
        for source in [&inbox.source, &target.source()] {
            daemon.api("POST", "/data-sources", &json!(source));
        }
        Self { daemon, inbox, target, writer_keys }
    }

    fn survives_every_point(&mut self) {
        points_of(&self.target).for_each(|point| self.survives(&[point]));
    }

    /// Dies at the first point, at each further one while it recovers, and then runs to the end.
    fn survives(&mut self, points: &[&str]) {
        let name = format!("at_{}", points.join("_").replace('-', "_"));
        self.deliver(&name);
        for (crashes, point) in points.iter().enumerate() {
            let variables = [("LONGSHORE_CRASH_AT", *point)];
            if crashes == 0 {
                self.daemon.start(&variables);
                self.trigger(&name, "first");
            } else {
                self.daemon.launch(&variables);
            }
            assert_eq!(self.daemon.wait().signal(), Some(SIGABRT), "{name}\n{}", self.daemon.log());
        }
        self.daemon.start(&[]);
        let records = FILES * RECORDS_PER_FILE;
        assert_eq!(self.records_written(&name, "first"), records, "{name}");
        assert_eq!(self.target.audit(&name, 0..records), Audit::default(), "{name}");
        if let Landing::Files(server) = &self.target {
            assert_eq!(server.files()[&format!("{name}/{DATE}/_SUCCESS")], b"", "{name}");
        }

        let (folder, done) = (self.inbox.path(&name), self.inbox.path(format!("done/{name}")));
        let counts = [&folder, &done].map(|folder| std::fs::read_dir(folder).unwrap().count() as u64);
        assert_eq!(counts, [0, FILES], "{name}: files left, and files moved");
        std::fs::rename(done, folder).unwrap();
        assert_eq!(self.records_written(&name, "second"), 0, "{name}: the job has forgotten its files");
    }

    fn deliver(&self, name: &str) {
        for file in 0..FILES {
            let first = file * RECORDS_PER_FILE;
            self.inbox.put(format!("{name}/{file}.csv"), numbered_records(first..first + RECORDS_PER_FILE));
        }
        if let (Landing::Files(server), true) = (&self.target, self.writer_keys["writeMode"] == "overwrite") {
            // Of the new file's size, so that nothing but the protocol can tell them apart.
            let old = numbered_records(0..FILES * RECORDS_PER_FILE).to_uppercase();
            for file in ["out.csv", "out.csv.1", "out__2.csv", "_SUCCESS"] {
                server.put(format!("{name}/{DATE}/{file}"), &old);
            }
        }
        let job = json!({
            "name": name,
            "reader": {
                "dataSource": self.inbox.source.name, "path": name, "onlyNew": "file",
                "column": [{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}],
                "afterLoad": {"action": "move", "to": format!("/done/{name}")},
            },
            "writer": self.target.writer(name, self.writer_keys.clone()),
            "limits": {"channels": 2},
        });
        self.daemon.api("POST", "/jobs", &job);
    }

    /// The daemon may die before it answers. Asking again with the same key gives the same run.
    fn trigger(&self, name: &str, key: &str) -> Option<Value> {
        let (path, header) = (format!("/api/v1/jobs/{name}/runs"), format!("Idempotency-Key: {name}-{key}\r\n"));
        Some(self.daemon.try_api("POST", &path, &header, &json!({"dataDate": DATE}))?.1)
    }

    fn records_written(&self, name: &str, key: &str) -> u64 {
        let path = format!("/runs/{}", self.trigger(name, key).unwrap()["id"].as_str().unwrap());
        let run = eventually("the run ends", || {
            Some(self.daemon.api("GET", &path, &Value::Null)).filter(|run| run["finishedAt"].is_string())
        });
        assert!(run["state"] == "succeeded" && run["warnings"] == json!([]), "{run:#}\n{}", self.daemon.log());
        run["recordsWritten"].as_u64().unwrap()
    }
}

macro_rules! tables {
    ($($test:ident: $target:expr, $commit:literal;)*) => {$(
        #[test]
        fn $test() {
            Rig::new($target, json!({"commit": $commit})).survives_every_point();
        }
    )*};
}

tables! {
    postgres_by_run: Landing::Database(Database::postgres()), "run";
    postgres_by_file: Landing::Database(Database::postgres()), "file";
    mariadb_by_run: Landing::Database(Database::mariadb()), "run";
    mariadb_by_file: Landing::Database(Database::mariadb()), "file";
    sqlite_by_run: Landing::sqlite(), "run";
    sqlite_by_file: Landing::sqlite(), "file";
}

#[test]
fn a_file_that_is_appended() {
    Rig::new(Landing::Files(FileServer::sftp()), json!({})).survives_every_point();
}

#[test]
fn an_object_that_is_appended() {
    let mut rig = Rig::new(Landing::Files(FileServer::s3()), json!({}));
    rig.survives_every_point();
    rig.survives(&["file-upload-started"]);
}

#[test]
fn a_file_with_a_temporary_suffix() {
    Rig::new(Landing::Files(FileServer::ftp()), json!({"upload": {"tempSuffix": ".part"}})).survives_every_point();
}

#[test]
fn a_file_that_overwrites() {
    overwrites(FileServer::ftp());
}

#[test]
fn an_object_that_overwrites() {
    overwrites(FileServer::s3());
}

fn overwrites(server: FileServer) {
    let mut rig = Rig::new(Landing::Files(server), json!({"writeMode": "overwrite"}));
    rig.survives_every_point();
    for &point in FILE_CRASH_POINTS {
        match point {
            "file-withdrawn" => rig.survives(&["file-marker-hidden", point]),
            _ => rig.survives(&[point]),
        }
    }
}
