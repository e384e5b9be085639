//! What is particular to proxies or to jump hosts. The dialers' suite has what they share.

use longshore_model::ErrorCode;
use longshore_testkit::{FileServer, ForwardProxy, PASSWORD, Tls, eventually_async};
use serde_json::json;

use crate::support::*;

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
async fn a_proxy_that_is_given_no_login_asks_for_one() {
    let server = FileServer::ftp();
    for proxy in [ForwardProxy::socks5(), ForwardProxy::http()] {
        let source = with_hop(&proxy.carrying(&server.source), "proxy", json!({"username": null, "password": null}));
        let error = fails(open(&source).test().await, ErrorCode::Authentication, "its `proxy`");
        assert!(error.hint.contains("`proxy.password`"), "{error:?}");
    }
}

#[tokio::test]
async fn a_jump_host_takes_a_password_in_place_of_a_key() {
    let server = FileServer::sftp();
    let jump_host = FileServer::jump_host();
    let by_password = json!({"privateKey": null, "password": PASSWORD});
    open(&with_hop(&jump_host.carrying(&server.source), "jumpHost", by_password)).test().await.unwrap();
    assert!(jump_host.log().contains("Accepted password"), "{}", jump_host.log());
}

#[tokio::test]
async fn a_jump_host_needs_a_known_key_and_must_allow_forwarding() {
    let server = FileServer::sftp();
    let jump_host = FileServer::jump_host();
    let stranger = with_hop(&jump_host.carrying(&server.source), "jumpHost", json!({"hostKey": "SHA256:other"}));
    let error = fails(open(&stranger).test().await, ErrorCode::HostKey, "`jumpHost.hostKey`");
    assert!(error.message.contains(&jump_host.source.host_key.as_ref().unwrap()[0]) && error.host_key.is_none());
    fails(open(&server.carrying(&server.source)).test().await, ErrorCode::Permission, "doesn't allow forwarding");
}
