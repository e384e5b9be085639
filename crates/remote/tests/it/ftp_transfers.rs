//! FTP downloads and uploads that go wrong on the way.

use std::time::Duration;

use longshore_model::ErrorCode;
use longshore_testkit::{Act, Ending, FileServer, Proxy, ScriptedFtp, Tls, Transfer};
use serde_json::json;

use crate::support::*;

const SIZE: usize = 100_000;
const CUT_ENDINGS: [Ending; 3] = [Ending::Reply("426 Aborted"), Ending::Reply("226 Done"), Ending::HangUp];

fn serving_one_file() -> ScriptedFtp {
    let server = ScriptedFtp::start();
    server.put("/a.csv", noise(SIZE));
    server
}

fn cut(max_bytes: usize, ending: Ending) -> Act {
    Act::Transfer(Transfer { max_bytes, ending, ..Transfer::USUAL })
}

#[tokio::test]
async fn a_cut_download_resumes_at_its_offset_whatever_the_reply() {
    for ending in CUT_ENDINGS {
        let server = serving_one_file();
        server.once("RETR", cut(40_000, ending));
        assert!(fetch(&open(&server.source), "/a.csv").await.unwrap() == noise(SIZE), "{ending:?}");
        assert_eq!(server.heard("REST"), ["40000"]);
    }
}

#[tokio::test]
async fn resuming_goes_on_while_it_gets_further() {
    let server = serving_one_file();
    server.always("RETR", cut(9_000, Ending::Reply("226 Done")));
    assert!(fetch(&open(&server.source), "/a.csv").await.unwrap() == noise(SIZE));
    assert_eq!(server.heard("REST").len(), 11);
}

#[tokio::test]
async fn a_download_that_gets_no_further_fails_after_a_few_tries() {
    let tries = CUT_ENDINGS.map(async |ending| {
        let server = serving_one_file();
        server.always("RETR", cut(0, ending));
        fails(fetch(&open(&server.source), "/a.csv").await, ErrorCode::Connection, "/a.csv stopped at byte 0");
        server.heard("RETR").len()
    });
    assert_eq!(futures_util::future::join_all(tries).await, [4; 3]);
}

#[tokio::test]
async fn every_byte_is_not_enough_without_the_final_reply() {
    let server = serving_one_file();
    server.always("RETR", cut(SIZE, Ending::Reply("451 Read error")));
    fails(fetch(&open(&server.source), "/a.csv").await, ErrorCode::Connection, "451 Read error");
}

#[tokio::test]
async fn a_server_without_rest_repeats_no_byte() {
    let server = serving_one_file();
    server.once("RETR", cut(40_000, Ending::HangUp));
    server.always("REST", Act::Reply("502 Not implemented"));
    assert!(fetch(&open(&server.source), "/a.csv").await.unwrap() == noise(SIZE));
}

#[tokio::test]
async fn a_file_that_changed_is_not_resumed() {
    let server = serving_one_file();
    server.once("RETR", cut(40_000, Ending::HangUp));
    let remote = open(&server.source);
    let mut download = remote.download(&listed(&remote, "/a.csv").await);
    download.next().await.unwrap();
    let same_size_but_newer = "-rw-r--r-- 1 ftp ftp 100000 Mar 10  2024 a.csv\r\n";
    server.always("LIST", Act::Transfer(Transfer { content: Some(same_size_but_newer), ..Transfer::USUAL }));
    fails(drain(download).await, ErrorCode::FileChanged, "/a.csv");
    assert!(server.heard("REST").is_empty());
}

#[tokio::test]
async fn a_stalled_transfer_times_out() {
    let server = serving_one_file();
    let remote = open(&with(&server.source, json!({"timeout": "2s"})));
    server.once("RETR", cut(40_000, Ending::Stall));
    fails(fetch(&remote, "/a.csv").await, ErrorCode::Timeout, "`timeout`");
    assert!(fetch(&remote, "/a.csv").await.unwrap() == noise(SIZE));
}

#[tokio::test]
async fn a_final_reply_that_never_comes_is_asked_for_on_a_new_link() {
    let server = serving_one_file();
    server.once("RETR", cut(SIZE, Ending::Silence));
    assert!(fetch(&open(&with(&server.source, json!({"timeout": "2s"}))), "/a.csv").await.unwrap() == noise(SIZE));
    assert_eq!(server.heard("REST"), [(SIZE - 1).to_string()]);
}

#[tokio::test]
async fn a_control_link_dropped_in_a_slow_transfer_is_replaced() {
    let server = FileServer::ftp();
    server.put("/a.csv", noise(1 << 20));
    server.put("/b.csv", "b");
    let proxy = Proxy::to(&server.source);
    let remote = open(&proxy.source);
    let mut downloads = remote.download_many(search(&remote, "/").await.unwrap().files).await.unwrap();
    let mut first = downloads.next().unwrap();
    let head = first.next().await.unwrap().unwrap();
    proxy.cut_all();
    assert!([head.to_vec(), drain(first).await.unwrap()].concat() == noise(1 << 20));
    proxy.cut_all();
    assert_eq!(drain(downloads.next().unwrap()).await.unwrap(), b"b");
}

#[tokio::test]
async fn time_between_reads_is_not_a_stall() {
    let slow_reads = [FileServer::ftp(), FileServer::sftp()].map(async |server| {
        server.put("/a.csv", noise(1 << 20));
        let proxy = Proxy::to(&server.source);
        let remote = open(&with(&proxy.source, json!({"timeout": "3s"})));
        let mut download = remote.download(&listed(&remote, "/a.csv").await).limit_buffer(64 << 10);
        let head = download.next().await.unwrap().unwrap();
        tokio::time::sleep(Duration::from_secs(4)).await;
        assert!([head.to_vec(), drain(download).await.unwrap()].concat() == noise(1 << 20));
        assert_eq!(proxy.connections(), 1);
    });
    futures_util::future::join_all(slow_reads).await;
}

#[tokio::test]
async fn a_full_disk_fails_the_upload_even_if_the_server_says_done() {
    for (reply, naming) in [("552 Disk full", "552 Disk full"), ("452 Out of space", "452"), ("226 Done", "1000 bytes")]
    {
        let server = ScriptedFtp::start();
        server.always("STOR", cut(1000, Ending::Reply(reply)));
        fails(store(&open(&server.source), "/a.csv", &noise(2000)).await, ErrorCode::Target, naming);
    }
    let server = ScriptedFtp::start();
    server.always("STOR", cut(1000, Ending::Reply("552 Disk full")));
    fails(store(&open(&server.source), "/a.csv", &vec![0; 32 << 20]).await, ErrorCode::Target, "552 Disk full");
}

#[tokio::test]
async fn a_taken_name_is_moved_aside_where_a_rename_cannot_replace_it() {
    let servers = [
        FileServer::proftpd(Tls::None, "<Directory />\nAllowOverwrite off\n</Directory>"),
        FileServer::openssh("ForceCommand internal-sftp -P posix-rename"),
    ];
    for server in servers {
        server.put("/new", "new");
        server.put("/a.csv", "old");
        let remote = open(&server.source);
        remote.rename("/new", "/a.csv").await.unwrap();
        assert_eq!(server.files(), [("a.csv".to_owned(), b"new".to_vec())].into());

        std::fs::rename(server.path("/a.csv"), server.path("/.a.csv.longshore-old")).unwrap();
        remote.recover_rename("/a.csv", &longshore_remote::aside_path("/a.csv")).await.unwrap();
        assert_eq!(server.files().into_keys().collect::<Vec<_>>(), ["a.csv"]);
    }
}

#[tokio::test]
async fn a_rename_in_doubt_is_not_repeated() {
    let server = serving_one_file();
    server.once("RNTO", Act::HangUp);
    fails(open(&server.source).rename("/a.csv", "/b.csv").await, ErrorCode::Connection, "rename /a.csv");
    assert_eq!(server.heard("RNTO").len(), 1);
}

#[tokio::test]
async fn what_the_account_may_not_do_is_a_permission_error() {
    let servers = [
        FileServer::vsftpd(Tls::None, "download_enable=NO\nwrite_enable=NO"),
        FileServer::proftpd(Tls::None, "<Limit READ WRITE>\nDenyAll\n</Limit>"),
        FileServer::openssh("ForceCommand internal-sftp -P open,remove"),
    ];
    for server in servers {
        server.put("/a.csv", "1");
        let remote = open(&server.source);
        fails(fetch(&remote, "/*").await, ErrorCode::Permission, "/a.csv");
        fails(store(&remote, "/b.csv", b"").await, ErrorCode::Permission, "/b.csv");
        fails(remote.remove("/a.csv").await, ErrorCode::Permission, "/a.csv");
    }
}
