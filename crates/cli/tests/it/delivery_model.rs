//! A random sender and a random operator, who can't get a record lost or doubled. The soak plays them for longer.

use longshore_testkit::{Database, FileServer, Findings, Landing, Operator};

use crate::desk::BINARY;

const EVENTS: u32 = 40;

fn holds(inbox: FileServer, target: Landing, seed: u64) {
    let summary = Operator::new(BINARY, inbox, target, seed).play(EVENTS);
    if let Some(fault) = summary.fault {
        panic!("{fault}");
    }
    assert_eq!(summary.findings, Findings::default());
}

#[test]
fn from_a_folder_to_sqlite() {
    holds(FileServer::local(), Landing::sqlite(), 1);
}

#[test]
fn from_sftp_to_postgres() {
    holds(FileServer::sftp(), Landing::Database(Database::postgres()), 2);
}

#[test]
fn from_ftp_to_mariadb() {
    holds(FileServer::ftp(), Landing::Database(Database::mariadb()), 3);
}

#[test]
fn from_a_folder_to_ftp() {
    holds(FileServer::local(), Landing::Files(FileServer::ftp()), 4);
}
