//! Writers that share a folder: as many files as successes.

use futures_util::future::join_all;
use longshore_engine::Resolution;
use longshore_model::ErrorCode;
use longshore_testkit::{Proxy, Tls};

use super::*;

const TEXTS: [&str; 4] = ["1\n", "2\n", "3\n", "4\n"];

/// Four writers commit at once, each with its own pools and its own address for the server. Gives each one's outcome.
async fn race(server: &FileServer, writer: Value) -> Vec<Result<Vec<RunFile>>> {
    let proxies = TEXTS.map(|_| Proxy::to(&server.source));
    let mut sealed = Vec::new();
    for (proxy, text) in proxies.iter().zip(TEXTS) {
        sealed.push(Writing::new(&proxy.source, writer.clone()).write(text).await.unwrap().sealed().await);
        // Widens the gap between a look and a rename.
        proxy.set_latency(std::time::Duration::from_millis(2));
    }
    join_all(sealed.into_iter().map(Written::commit)).await
}

fn names_in(server: &FileServer, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(server.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

async fn each_success_is_a_file(server: &FileServer) {
    for (outcome, text) in race(server, json!({"path": "/append/out.csv"})).await.into_iter().zip(TEXTS) {
        assert_eq!(std::fs::read_to_string(server.path(&outcome.unwrap()[0].path)).unwrap(), text);
    }
    assert_eq!(names_in(server, "append"), ["out.csv", "out__2.csv", "out__3.csv", "out__4.csv"]);

    let outcomes = race(server, json!({"path": "/once/out.csv", "writeMode": "nonConflict"})).await;
    let landed = std::fs::read_to_string(server.path("once/out.csv")).unwrap();
    for (outcome, text) in outcomes.into_iter().zip(TEXTS) {
        assert_eq!(outcome.err().map(|error| error.code), (text != landed).then_some(ErrorCode::TargetConflict));
    }
    assert_eq!(names_in(server, "once"), ["out.csv"]);
}

#[tokio::test]
async fn writers_that_share_nothing_but_the_server_lose_no_file() {
    let others = [FileServer::proftpd(Tls::None, ""), FileServer::pure_ftpd(Tls::None, &[]), FileServer::sftp()];
    for server in others.iter().chain([&FileServer::ftp()]) {
        each_success_is_a_file(server).await;
    }
}

#[tokio::test]
async fn an_account_that_cannot_make_folders_takes_turns_within_its_process() {
    let server = FileServer::vsftpd(Tls::None, "anon_mkdir_write_enable=NO");
    ["append", "once"].iter().for_each(|folder| std::fs::create_dir(server.path(folder)).unwrap());
    each_success_is_a_file(&server).await;
}

#[tokio::test]
async fn an_account_that_cannot_remove_folders_does_not_lock_itself_out() {
    let server = FileServer::vsftpd(Tls::None, "cmds_denied=RMD");
    let writing = Writing::new(&server.source, json!({}));
    writing.run("1\n").await.unwrap();
    writing.run("2\n").await.unwrap();
    assert_holds(&server, &[("out.csv", "1\n"), ("out__2.csv", "2\n")]);
}

/// A sealed load that has taken the lock, as one that froze just before its rename.
async fn frozen_owner(server: &FileServer) -> Written {
    let written = Writing::new(&server.source, json!({})).write("frozen\n").await.unwrap().sealed().await;
    let hidden = written.load.intent()["hidden"].as_str().unwrap().to_owned();
    let id = hidden.trim_start_matches("/.longshore-").trim_end_matches(".tmp");
    std::fs::create_dir_all(server.path(format!(".longshore-lock/{id}"))).unwrap();
    written
}

fn impatient(server: &FileServer) -> Writing {
    Writing::new(
        &DataSource { timeout: serde_json::from_value(json!("3s")).unwrap(), ..server.source.clone() },
        json!({}),
    )
}

#[tokio::test]
async fn a_stalled_owner_is_evicted_and_can_no_longer_rename() {
    let server = FileServer::ftp();
    let frozen = frozen_owner(&server).await;
    impatient(&server).run("1\n").await.unwrap();
    assert_eq!(frozen.target.resolve(&frozen.stored(CommitPhase::Committing)).await, Ok(Resolution::NotLanded));
    assert!(frozen.commit().await.unwrap_err().code.is_retryable());
    assert_holds(&server, &[("out.csv", "1\n")]);
    assert_eq!(names_in(&server, "/"), ["out.csv"]);
}

#[tokio::test]
async fn a_lock_whose_owner_cannot_be_seen_is_named_and_then_freed_by_recovery() {
    let server = FileServer::vsftpd(Tls::None, "dirlist_enable=NO");
    let frozen = frozen_owner(&server).await;
    let error = impatient(&server).run("1\n").await.unwrap_err();
    assert!(error.code.is_retryable() && error.message.contains("/.longshore-lock"), "{error}");

    let commit = frozen.stored(CommitPhase::Committing);
    assert_eq!(frozen.target.resolve(&commit).await, Ok(Resolution::NotLanded));
    frozen.target.sweep(&commit).await.unwrap();
    impatient(&server).run("1\n").await.unwrap();
    assert_eq!(names_in(&server, "/"), ["out.csv"]);
}
