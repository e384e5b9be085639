//! Against GnuPG, in both directions.

mod decrypting;
mod encrypting;

use std::io;

use longshore_model::{Error, ErrorCode};
use longshore_testkit::{GnuPg, PASSWORD};
use serde_json::{Value, json};

/// Long enough for several of each layer's pieces.
fn records() -> Vec<u8> {
    longshore_testkit::numbered_records(1..5000).into()
}

#[track_caller]
fn assert_refused<T>(outcome: io::Result<T>, code: ErrorCode, naming: &str) {
    let error = outcome.err().expect("it was accepted").downcast::<Error>().unwrap();
    assert!(error.code == code && error.message.contains(naming), "{error}");
    assert!(!error.message.contains(PASSWORD));
}
