//! Our cap on connections, the servers' own limits, and refused logins.

use futures_util::future::{join_all, try_join_all};
use longshore_model::{Error, ErrorCode};
use longshore_remote::Remote;
use longshore_testkit::{Act, FileServer, Port, Proxy, ScriptedFtp, Tls, eventually_async};
use serde_json::json;

use crate::support::*;

const FILES: usize = 24;

fn fill(server: &FileServer) {
    (0..FILES).for_each(|number| server.put(format!("/in/{number:02}"), noise(300_000 + number)));
}

/// Reads every file at once, and writes each one's size back.
async fn read_and_write_all(remote: &Remote) {
    let files = search(remote, "/in").await.unwrap().files;
    let sizes = try_join_all(files.iter().enumerate().map(async |(number, file)| {
        let size = drain(remote.download(file)).await?.len();
        store(remote, &format!("/size-{number}"), size.to_string().as_bytes()).await?;
        Ok::<_, Error>(size)
    }));
    assert_eq!(sizes.await.unwrap(), (300_000..300_000 + FILES).collect::<Vec<_>>());
}

#[tokio::test]
async fn the_cap_holds_over_all_runs_that_read_and_write() {
    for server in [FileServer::ftp(), FileServer::sftp()] {
        fill(&server);
        for cap in [1, 2] {
            let (proxy, remotes) = (Proxy::to(&server.source), remotes());
            let source = with(&proxy.source, json!({"maxConnections": cap}));
            let (one_run, another) = (remotes.open(&source), remotes.open(&source));
            tokio::join!(search(&one_run, "/"), read_and_write_all(&another)).0.unwrap();
            assert!(proxy.most_open_connections() <= cap, "{} with a cap of {cap}", proxy.most_open_connections());
        }
    }
}

#[tokio::test]
async fn a_server_that_is_full_is_used_as_far_as_it_allows() {
    let with_421 = FileServer::vsftpd(Tls::None, "max_clients=2");
    let with_530 = FileServer::proftpd(Tls::None, "MaxClientsPerUser 2 \"Login incorrect\"");
    let with_hang_up = FileServer::proftpd(Tls::None, "MaxInstances 2");
    for server in [with_421, with_530, with_hang_up] {
        fill(&server);
        read_and_write_all(&open(&server.source)).await;
    }
}

#[tokio::test]
async fn an_idle_source_gives_up_its_connection_to_another_on_the_same_server() {
    let server = FileServer::proftpd(Tls::None, "MaxClientsPerUser 1 \"Login incorrect\"");
    server.put("/a.csv", "1");
    let remotes = remotes();
    let (reader, writer) = (remotes.open(&server.source), remotes.open(&with(&server.source, json!({"name": "out"}))));
    let content = fetch(&reader, "/a.csv").await.unwrap();
    store(&writer, "/b.csv", &content).await.unwrap();
    reader.remove("/a.csv").await.unwrap();
    assert_eq!(server.files().into_keys().collect::<Vec<_>>(), ["b.csv"]);
}

#[tokio::test]
async fn a_refused_password_is_sent_once_until_the_source_is_tested() {
    let (server, remotes) = (ScriptedFtp::start(), remotes());
    let neighbour = remotes.open(&server.source);
    neighbour.test().await.unwrap();
    let remote = remotes.open(&with(&server.source, json!({"password": "mistyped"})));
    let tries = || server.heard("PASS").iter().filter(|password| *password == "mistyped").count();
    for _ in 0..2 {
        for outcome in join_all((0..8).map(|_| remote.list("/"))).await {
            let error = fails(outcome, ErrorCode::Authentication, "`password`");
            assert!(!format!("{error:?}").contains("mistyped"));
        }
    }
    assert_eq!(tries(), 1);
    fails(remote.test().await, ErrorCode::Authentication, "530");
    assert_eq!(tries(), 2);
}

#[tokio::test]
async fn a_server_with_no_free_connection_is_worth_a_retry() {
    let server = ScriptedFtp::start();
    server.once(ScriptedFtp::GREETING, Act::Reply("421 Too many connections"));
    server.once("PASS", Act::Reply("530 Sorry, the maximum number of clients are already connected"));
    let remote = open(&server.source);
    fails(remote.list("/").await, ErrorCode::Connection, "421");
    fails(remote.list("/").await, ErrorCode::Connection, "maximum number");
    remote.list("/").await.unwrap();
}

#[tokio::test]
async fn a_closed_port_is_named() {
    let (server, port) = (ScriptedFtp::start(), Port::reserve());
    for kind in ["ftp", "sftp"] {
        let remote = open(&with(&server.source, json!({"type": kind, "port": port.number})));
        fails(remote.test().await, ErrorCode::Connection, &format!("127.0.0.1:{}", port.number));
    }
}

#[tokio::test]
async fn connections_close_when_idle_and_with_their_last_handle() {
    let idle = [FileServer::ftp(), FileServer::sftp()].map(async |server| {
        let proxy = Proxy::to(&server.source);
        let all_closed = async || (proxy.open_connections() == 0).then_some(());
        let remote = open(&proxy.source);
        remote.test().await.unwrap();
        eventually_async("the idle connection closes", all_closed).await;
        remote.test().await.unwrap();
        drop(remote);
        eventually_async("the dropped source's connection closes", all_closed).await;
    });
    join_all(idle).await;
}

#[tokio::test]
async fn a_connection_that_died_while_idle_is_replaced() {
    for server in [FileServer::ftp(), FileServer::sftp()] {
        let proxy = Proxy::to(&server.source);
        let remote = open(&proxy.source);
        remote.test().await.unwrap();
        proxy.cut_all();
        assert_eq!(remote.list("/").await.unwrap(), []);
    }
}
