//! How time and memory follow the size of a job, and how closely its rate limits hold.

use longshore_testkit::FileServer;
use serde_json::{Value, json};

use crate::contest::{Contest, MEMORY_BAR_MIB, Side, Sink, verdict};
use crate::lab::{Lab, ROWS_PER_SMALL_FILE};
use crate::orders::typed_reader;

/// How long a rate-limited run should take. Its start and its commit count against the limit's tolerance.
const PACED_SECONDS: f64 = 20.0;
const RATE_TOLERANCE: f64 = 0.05;

fn into_postgres(lab: &Lab, server: &FileServer, path: &str, rows: usize, limits: Value) -> Side {
    let job = json!({"reader": typed_reader(path), "writer": {"table": "orders"}, "limits": limits});
    Side { script: lab.longshore(&server.source, &lab.postgres.source, job), rows }
}

fn ten_times(lab: &Lab, size: usize, load: impl Fn(usize) -> Side) -> bool {
    Contest::ten_times(Sink::Postgres(""), load(size), load(size / 10)).holds(lab)
}

pub fn rows(lab: &Lab) -> bool {
    ten_times(lab, lab.rows, |rows| into_postgres(lab, &lab.ftp, &lab.one_file(&lab.ftp, rows), rows, json!({})))
}

pub fn files(lab: &Lab) -> bool {
    ten_times(lab, 20_000, |files| {
        let folder = lab.many_files(&lab.sftp, files, ROWS_PER_SMALL_FILE);
        into_postgres(lab, &lab.sftp, &folder, files * ROWS_PER_SMALL_FILE, json!({}))
    })
}

pub fn channels(lab: &Lab) -> bool {
    let (files, rows_each) = (1000, lab.rows / 1000);
    let folder = lab.many_files(&lab.sftp, files, rows_each);
    let load = into_postgres(lab, &lab.sftp, &folder, files * rows_each, json!({"channels": files}));
    let cost = load.measure(lab, &Sink::Postgres(""));
    verdict(cost.peak_mib <= MEMORY_BAR_MIB, &format!("1,000 channels: {:.2} s in {} MiB", cost.seconds, cost.peak_mib))
}

pub fn rates(lab: &Lab) -> bool {
    let (files, rows_each) = (64, 5000);
    let folder = lab.many_files(&lab.ftp, files, rows_each);
    let sizes = std::fs::read_dir(lab.ftp.path(&folder)).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
    let (mut all_hold, mut figures) = (true, Vec::new());
    for (key, amount) in [("bytesPerSecond", sizes.sum::<u64>()), ("recordsPerSecond", (files * rows_each) as u64)] {
        for channels in [1, files] {
            let limits = json!({key: (amount as f64 / PACED_SECONDS) as u64, "channels": channels});
            let load = into_postgres(lab, &lab.ftp, &folder, files * rows_each, limits);
            let share = PACED_SECONDS / load.measure(lab, &Sink::Postgres("")).seconds;
            all_hold &= (share - 1.0).abs() <= RATE_TOLERANCE;
            figures.push(format!("{key} with {channels}: {:.1}%", share * 100.0));
        }
    }
    verdict(all_hold, &figures.join("; "))
}
