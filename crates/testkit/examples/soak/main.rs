//! Loads numbered records into every kind of target, and counts what was lost, doubled or left behind. First a sender
//! and an operator play out deliveries; then faults strike a daemon that is busy. `scripts/soak` runs it.

mod faults;

use std::path::Path;
use std::process::ExitCode;

use longshore_testkit::{Database, FileServer, Findings, Landing, Operator, Summary};

fn print_row(name: &str, Summary { events, runs, refusals, records, findings, .. }: &Summary) {
    let Findings { lost, doubled, gone } = findings;
    println!("{name:<18} {events:>6} {runs:>5} {refusals:>9} {records:>8} {lost:>5} {doubled:>8} {gone:>20}");
}

/// Each kind of target has a daemon of its own, since a restore or a kill affects all of a daemon's jobs.
fn deliveries_are_sound(binary: &Path, events: u32, seed: u64) -> bool {
    let ends = [
        ("sftp to postgres", FileServer::sftp(), Landing::Database(Database::postgres())),
        ("ftp to mariadb", FileServer::ftp(), Landing::Database(Database::mariadb())),
        ("sftp to mysql", FileServer::sftp(), Landing::Database(Database::mysql())),
        ("local to sqlite", FileServer::local(), Landing::sqlite()),
        ("ftp to sftp", FileServer::ftp(), Landing::Files(FileServer::sftp())),
        ("sftp to ftp", FileServer::sftp(), Landing::Files(FileServer::ftp())),
        ("sftp to s3", FileServer::sftp(), Landing::Files(FileServer::s3())),
        ("local to local", FileServer::local(), Landing::Files(FileServer::local())),
    ];
    let events_each = events.div_ceil(ends.len() as u32);
    let summaries: Vec<_> = std::thread::scope(|scope| {
        let play = |((name, inbox, target), seed)| {
            scope.spawn(move || (name, Operator::new(binary, inbox, target, seed).play(events_each)))
        };
        let threads: Vec<_> = ends.into_iter().zip(seed * 10..).map(play).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    summaries.iter().filter_map(|(_, summary)| summary.fault.as_ref()).for_each(|fault| println!("{fault}\n"));
    println!("{:<18} events  runs  refusals  records  lost  doubled  files gone unloaded", "deliveries");
    let mut total = Summary::default();
    for (name, summary) in summaries {
        print_row(name, &summary);
        total.events += summary.events;
        total.runs += summary.runs;
        total.refusals += summary.refusals;
        total.records += summary.records;
        total.findings += summary.findings;
        total.fault = total.fault.or(summary.fault);
    }
    print_row("in all", &total);
    total.fault.is_none() && total.findings == Findings::default()
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [binary, events, seed, faults] = arguments.as_slice() else { panic!("usage: soak BINARY EVENTS SEED FAULTS") };
    let binary = std::path::absolute(binary).unwrap();
    let events = events.parse().expect("a count of events");
    let seed = seed.parse().expect("a seed");
    let faults = faults.parse().expect("a count of faults");
    let mut is_sound = events == 0 || deliveries_are_sound(&binary, events, seed);
    is_sound &= faults == 0 || faults::are_survived(&binary, faults, seed);
    if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
