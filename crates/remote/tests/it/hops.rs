//! Proxies and jump hosts.

use longshore_model::{DataSource, ErrorCode};
use longshore_testkit::{FileServer, ForwardProxy, PASSWORD, Port, Tls, data_source, eventually_async};
use serde_json::{Value, json};

use crate::support::*;

async fn reads_and_writes(server: &FileServer, source: &DataSource) {
    let remote = open(source);
    let content = noise(1 << 20);
    store(&remote, "/a.bin", &content).await.unwrap();
    assert!(server.files()["a.bin"] == content && fetch(&remote, "/*").await.unwrap() == content, "{}", source.name);
}

/// The source with these keys of one hop changed.
fn with_hop(source: &DataSource, hop: &str, keys: Value) -> DataSource {
    let mut all = json!(source);
    all[hop].as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    data_source(all)
}

#[tokio::test]
async fn every_protocol_goes_through_either_proxy() {
    let servers = [FileServer::ftp(), FileServer::vsftpd(Tls::Explicit, ""), FileServer::sftp(), FileServer::s3()];
    for proxy in [ForwardProxy::socks5(), ForwardProxy::http()] {
        for server in &servers {
            reads_and_writes(server, &proxy.carrying(&server.source)).await;
        }
    }
}

#[tokio::test]
async fn the_proxy_resolves_the_name_for_data_connections_too() {
    let server = FileServer::vsftpd(Tls::None, "cmds_denied=EPSV");
    let proxy = ForwardProxy::http();
    reads_and_writes(&server, &with(&proxy.carrying(&server.source), json!({"host": "localhost"}))).await;
    // The control connection, the upload, the listing and the download.
    let has_all = async || (proxy.log().matches("CONNECT localhost:").count() >= 4).then_some(());
    eventually_async("the proxy has logged every connection", has_all).await;
}

#[tokio::test]
async fn an_error_says_whether_the_proxy_or_the_server_failed() {
    let server = FileServer::ftp();
    let s3 = FileServer::s3();
    let closed = Port::reserve();
    for proxy in [ForwardProxy::socks5(), ForwardProxy::http()] {
        for source in [proxy.carrying(&server.source), proxy.carrying(&s3.source)] {
            let test = async |keys| open(&with_hop(&source, "proxy", keys)).test().await;
            fails(test(json!({"port": closed.number})).await, ErrorCode::Connection, "can't be reached");
            for keys in [json!({"password": "mistyped"}), json!({"username": null, "password": null})] {
                let error = fails(test(keys).await, ErrorCode::Authentication, "its `proxy`");
                assert!(error.hint.contains("`proxy.password`") && !error.message.contains("mistyped"), "{error:?}");
            }
        }
        let source = proxy.carrying(&server.source);
        let dead = with(&source, json!({"port": closed.number}));
        fails(open(&dead).test().await, ErrorCode::Connection, "could not reach it");
        let error =
            fails(open(&with(&source, json!({"password": "no"}))).test().await, ErrorCode::Authentication, "530");
        assert!(!error.message.contains("proxy"), "{error}");
    }
}

#[tokio::test]
async fn sftp_goes_through_a_jump_host_and_that_through_a_proxy() {
    let server = FileServer::sftp();
    let jump_host = FileServer::jump_host();
    let source = jump_host.carrying(&server.source);
    reads_and_writes(&server, &source).await;
    let by_password = with_hop(&source, "jumpHost", json!({"privateKey": null, "password": PASSWORD}));
    reads_and_writes(&server, &ForwardProxy::socks5().carrying(&by_password)).await;
    let log = jump_host.log();
    assert!(log.contains("Accepted publickey") && log.contains("Accepted password"), "{log}");
}

#[tokio::test]
async fn an_error_says_whether_the_jump_host_or_the_server_failed() {
    let server = FileServer::sftp();
    let jump_host = FileServer::jump_host();
    let closed = Port::reserve();
    let source = jump_host.carrying(&server.source);
    let test = async |keys| open(&with_hop(&source, "jumpHost", keys)).test().await;
    fails(test(json!({"port": closed.number})).await, ErrorCode::Connection, "its `jumpHost` failed");
    let mistyped = json!({"privateKey": null, "password": "mistyped"});
    fails(test(mistyped).await, ErrorCode::Authentication, "`jumpHost.password`");
    assert_eq!(jump_host.log().matches("Failed password").count(), 1);
    let error = fails(test(json!({"hostKey": "SHA256:other"})).await, ErrorCode::HostKey, "`jumpHost.hostKey`");
    assert!(error.message.contains(&jump_host.source.host_key.as_ref().unwrap()[0]) && error.host_key.is_none());

    let test = async |keys| open(&with(&source, keys)).test().await;
    fails(test(json!({"port": closed.number})).await, ErrorCode::Connection, "could not reach it");
    fails(test(json!({"hostKey": "SHA256:other"})).await, ErrorCode::HostKey, "set `hostKey`");
    fails(open(&server.carrying(&server.source)).test().await, ErrorCode::Permission, "doesn't allow forwarding");
}
