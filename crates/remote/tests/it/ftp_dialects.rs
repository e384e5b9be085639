//! The ways in which FTP servers differ while working as their owners intend.

use std::os::unix::fs::PermissionsExt;

use longshore_model::{ErrorCode, Precision, SourceFile};
use longshore_remote::{Search, find};
use longshore_testkit::{Act, Ending, FileServer, ScriptedFtp, Tls, Transfer, eventually_async};
use serde_json::json;

use crate::support::*;

fn listing(text: &'static str) -> Act {
    Act::Transfer(Transfer { content: Some(text), ..Transfer::USUAL })
}

async fn reads_and_writes(server: &FileServer) {
    server.put("/in/a b.csv", "1");
    let remote = open(&server.source);
    assert_eq!(fetch(&remote, "/in").await.unwrap(), b"1");
    assert_eq!(fetch(&remote, "/in/a b.csv").await.unwrap(), b"1");
    assert_eq!(remote.stat("/in/b.csv").await.unwrap(), None);
    assert_eq!(store(&remote, "/in/b.csv", b"12").await.unwrap(), 2);
}

#[tokio::test]
async fn the_address_in_a_pasv_reply_is_not_used() {
    reads_and_writes(&FileServer::vsftpd(Tls::None, "cmds_denied=EPSV\npasv_address=127.0.0.2")).await;
}

#[tokio::test]
async fn every_probe_is_optional() {
    reads_and_writes(&FileServer::vsftpd(Tls::None, "cmds_denied=EPSV,FEAT,SYST,OPTS,MDTM,SIZE,REST,PWD")).await;
}

#[tokio::test]
async fn mlsd_that_is_announced_but_refused_gives_way_to_list() {
    let server = ScriptedFtp::start();
    server.put("/a.csv", "1");
    server.always("FEAT", Act::Reply("211-Features\r\n MLST size*;type*;\r\n211 End"));
    assert_eq!(fetch(&open(&server.source), "/*").await.unwrap(), b"1");
    assert_eq!(server.heard("MLSD").len(), 1);
}

#[tokio::test]
async fn replies_are_judged_by_their_class() {
    let server = ScriptedFtp::start();
    let transfer = Transfer { opening: "125 Already open", ending: Ending::Reply("250 Done"), ..Transfer::USUAL };
    for verb in ["LIST", "RETR", "STOR"] {
        server.always(verb, Act::Transfer(transfer));
    }
    server.always(ScriptedFtp::GREETING, Act::Reply("220-Welcome\r\n to our\r\n\r\n220-server\r\n220 Ready"));
    server.always("PASS", Act::Reply("202 No password needed"));
    server.always("CWD", Act::Reply("200 Entered"));
    let remote = open(&server.source);
    store(&remote, "/a.csv", b"1").await.unwrap();
    assert_eq!(fetch(&remote, "/*").await.unwrap(), b"1");
}

#[tokio::test]
async fn a_root_path_without_a_slash_starts_at_the_login_folder() {
    for server in [FileServer::ftp(), FileServer::sftp()] {
        server.put("/upload/in/a.csv", "1");
        let remote = open(&with(&server.source, json!({"rootPath": "upload"})));
        assert_eq!(paths(&search(&remote, "/").await.unwrap()), ["/in/a.csv"]);
        assert_eq!(fetch(&remote, "/in/a.csv").await.unwrap(), b"1");
    }
}

#[tokio::test]
async fn a_blocked_mode_suggests_the_other() {
    let server = FileServer::vsftpd(Tls::None, "pasv_enable=NO");
    let error = fails(open(&server.source).list("/").await, ErrorCode::Connection, "passive");
    assert!(error.hint.contains("`active`"), "{error:?}");

    let server = FileServer::vsftpd(Tls::None, "port_enable=NO");
    let active = open(&with(&server.source, json!({"mode": "active"})));
    assert!(fails(active.list("/").await, ErrorCode::Connection, "list /").hint.contains("`passive`"));
}

#[tokio::test]
async fn dos_and_groupless_listings_are_read() {
    let server = ScriptedFtp::start();
    server.put("/a b.csv", "123");
    for text in
        ["03-09-24  07:05PM                    3 a b.csv\r\n", "total 1\n-rw-r--r-- 1 ftp 3 Mar 09  2024 a b.csv"]
    {
        server.always("LIST", listing(text));
        assert_eq!(fetch(&open(&server.source), "/*.csv").await.unwrap(), b"123");
    }
    assert_eq!(server.heard("LIST"), ["", ""]);
}

#[tokio::test]
async fn a_line_that_cannot_be_read_fails_the_listing() {
    let server = ScriptedFtp::start();
    server.always("LIST", listing("-rw-r--r-- 1 ftp 3 Mar 09  2024 a.csv\r\nB.CSV;1  2/4  9-MAR-2024 19:05\r\n"));
    fails(search(&open(&server.source), "/").await, ErrorCode::Connection, "B.CSV;1");
    server.always("LIST", listing("-rw-r--r-- 1 ftp 3 Mar 09  2024 ../a.csv\r\n"));
    fails(search(&open(&server.source), "/").await, ErrorCode::Connection, "../a.csv");
}

#[tokio::test]
async fn a_listing_that_is_cut_short_fails() {
    let server = FileServer::pure_ftpd(Tls::None, &["-L", "10:5"]);
    (0..20).for_each(|number| server.put(format!("{number}.csv"), ""));
    fails(search(&open(&server.source), "/").await, ErrorCode::Permission, "truncated to 10");

    let server = ScriptedFtp::start();
    server.put("/a.csv", "");
    server.always("LIST", Act::Transfer(Transfer { ending: Ending::Reply("426 Aborted"), ..Transfer::USUAL }));
    fails(search(&open(&server.source), "/").await, ErrorCode::Connection, "426");
}

#[tokio::test]
async fn a_folder_that_may_not_be_listed_is_not_taken_for_empty() {
    for config in ["dirlist_enable=NO", "deny_file=*secret*"] {
        let server = FileServer::vsftpd(Tls::None, config);
        server.put("/in/secret/a.csv", "1");
        fails(search(&open(&server.source), "/in").await, ErrorCode::Permission, "list /in");
    }
}

#[tokio::test]
async fn a_folder_that_may_not_be_entered_is_not_taken_for_missing() {
    // vsftpd answers with "550 Failed to change directory", as it does for a folder that isn't there.
    let server = FileServer::ftp_without_privileges();
    server.put("/in/north/a.csv", "1");
    server.put("/in/south/deep/a.csv", "2");
    std::os::unix::fs::symlink("south", server.path("/in/link")).unwrap();
    std::fs::set_permissions(server.path("/in/south"), std::fs::Permissions::from_mode(0o000)).unwrap();
    let remote = open(&server.source);
    for path in ["/in", "/in/*/*.csv", "/in/south", "/in/south/*", "/in/south/deep/*", "/in/south/deep/a.csv"] {
        fails(search(&remote, path).await, ErrorCode::Permission, "/in/south is there");
    }
    fails(search(&remote, "/in/link/*").await, ErrorCode::Permission, "/in/link is there");
    fails(remote.stat_awaited("/in/south/_ok").await, ErrorCode::Permission, "/in/south is there");
    let rooted = open(&with(&server.source, json!({"rootPath": server.path("/in/south/deep")})));
    fails(search(&rooted, "/*").await, ErrorCode::Permission, "/in/south is there");

    for path in ["/in/west", "/in/west/a.csv", "/in/north/b.csv", "/in/north/a.csv/b.csv"] {
        assert_eq!(search(&remote, path).await.unwrap().missing, [path]);
        assert_eq!(remote.stat_awaited(path).await.unwrap(), None);
    }
    assert_eq!(search(&remote, "/in/west/deep/*").await.unwrap().files, []);
}

#[tokio::test]
async fn a_file_is_the_same_when_its_listed_time_loses_its_minutes() {
    let server = ScriptedFtp::start();
    let remote = open(&server.source);
    let listed_as = async |line| -> SourceFile {
        server.always("LIST", listing(line));
        find(&remote, &Search { exact_times: true, ..Search::new(&["/".into()]) }).await.unwrap().files.remove(0)
    };
    let fresh = listed_as("-rw-r--r-- 1 ftp ftp 3 2024-03-09 19:05 a.csv").await;
    assert_eq!(fresh.modified.unwrap().precision, Precision::Minute);
    assert!(fresh.is_same(&listed_as("-rw-r--r-- 1 ftp ftp 3 Mar 09  2024 a.csv").await));
    assert!(!fresh.is_same(&listed_as("-rw-r--r-- 1 ftp ftp 3 Mar 10  2024 a.csv").await));
    assert!(!fresh.is_same(&listed_as("-rw-r--r-- 1 ftp ftp 3 2024-03-09 19:06 a.csv").await));
}

#[tokio::test]
async fn a_passing_failure_of_mdtm_does_not_change_a_files_time() {
    let server = ScriptedFtp::start();
    server.put("/a.csv", "");
    server.always("MDTM", Act::Reply("451 Try later"));
    let found = find(&open(&server.source), &Search { exact_times: true, ..Search::new(&["/".into()]) }).await;
    fails(found, ErrorCode::Connection, "451");
}

#[tokio::test]
async fn utf8_is_asked_for() {
    let server = ScriptedFtp::start();
    server.put("/订单.csv", "1");
    assert_eq!(fetch(&open(&server.source), "/订*").await.unwrap(), b"1");
}

#[tokio::test]
async fn a_link_loop_that_is_listed_as_a_folder_repeats_no_file() {
    let servers = [FileServer::proftpd(Tls::None, "ShowSymlinks off"), FileServer::pure_ftpd(Tls::None, &["-b"])];
    for server in servers {
        server.put("/in/sub/a.csv", "1");
        std::os::unix::fs::symlink("..", server.path("/in/sub/up")).unwrap();
        let found = search(&open(&server.source), "/in").await.unwrap();
        assert_eq!(paths(&found), ["/in/sub/a.csv"]);
        assert!(found.notes[0].starts_with("/in/sub/up "), "{:?}", found.notes);
    }
}

#[tokio::test]
async fn the_wrong_protocol_is_named() {
    let (ftp, sftp) = (FileServer::ftp(), FileServer::sftp());
    let ftp_to_ssh = with(&ftp.source, json!({"port": sftp.source.port}));
    fails(open(&ftp_to_ssh).test().await, ErrorCode::Connection, "`type`");
    let ssh_to_ftp = with(&sftp.source, json!({"port": ftp.source.port, "timeout": "3s"}));
    fails(open(&ssh_to_ftp).test().await, ErrorCode::Timeout, "`type`");
}

#[tokio::test]
async fn the_user_name_is_sent_in_the_servers_encoding() {
    let server = ScriptedFtp::start();
    open(&with(&server.source, json!({"username": "张三", "fileNameEncoding": "gbk"}))).test().await.unwrap();
    assert_eq!(server.heard("USER"), [r"\xd5\xc5\xc8\xfd"]);
}

#[tokio::test]
async fn every_session_ends_with_quit() {
    let server = ScriptedFtp::start();
    open(&server.source).test().await.unwrap();
    fails(open(&with(&server.source, json!({"password": "mistyped"}))).test().await, ErrorCode::Authentication, "530");
    eventually_async("both have said it", async || (server.heard("QUIT").len() == 2).then_some(())).await;
}
