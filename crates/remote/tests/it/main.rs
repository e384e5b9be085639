//! File sources, against real servers.

mod conformance;
mod connections;
mod dialer_suite;
mod finding;
mod ftp_dialects;
mod ftp_transfers;
mod ftps;
mod hops;
mod local;
mod odd_listings;
mod odd_sftp;
mod s3;
mod sftp_dialects;
mod sftp_logins;
mod sftp_transfers;
mod support;
