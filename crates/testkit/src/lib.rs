//! Real servers for tests, on loopback.
//!
//! Everything here is synchronous and runs on its own threads or processes, so it serves plain and async tests alike.
//! A server stops when its handle is dropped or, at the latest, when the test process ends in any way. Failures panic.

mod certificate;
mod cluster;
mod daemon;
mod database;
mod deliveries;
mod files;
mod ftp;
mod gnupg;
mod hops;
mod landing;
mod mail;
mod mariadb;
mod minio;
mod mysql;
mod net;
mod pgbouncer;
mod postgres;
mod process;
mod programs;
mod proxy;
mod scripted_ftp;
mod scripted_s3;
mod sftp;
mod temporal;
mod wait;

pub use certificate::Certificate;
pub use cluster::Cluster;
pub use daemon::{ADMIN_TOKEN, Daemon};
pub use database::Database;
pub use deliveries::{Findings, Operator, Summary};
pub use files::{FileServer, data_source, write_old_file};
pub use ftp::Tls;
pub use gnupg::GnuPg;
pub use hops::ForwardProxy;
pub use landing::{Audit, Landing, numbered_records};
pub use mail::{Mail, MailCatcher};
pub use minio::Minio;
pub use net::{HOST, Port};
pub use pgbouncer::PgBouncer;
pub use process::{Process, temp_folder};
pub use programs::{command, mysql_program, program, python};
pub use proxy::{Direction, Proxy};
pub use rustix::process::Signal;
pub use scripted_ftp::{Act, Ending, ScriptedFtp, Transfer};
pub use scripted_s3::{S3Act, ScriptedS3};
pub use sftp::PASSPHRASE;
pub use temporal::Temporal;
pub use wait::{eventually, eventually_async};

/// The account on every server but vsftpd, whose account is `ftp`.
pub const USERNAME: &str = "partner";
/// The password of every account. It is distinctive, so that a test can search logs and replies for it.
pub const PASSWORD: &str = "test-secret-5e1c";
/// [`PASSWORD`] in the form of crypt(3).
const PASSWORD_HASH: &str =
    "$6$longshore$rkgSBAGBacrhC.ft5VNBbs3DpyJ.4COHp48oqkWAJoqvpl6OwKF3BJAuZ78MyMAIrqIWnmEiH9lH1VYiigLKw1";
