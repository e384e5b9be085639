//! What every `Dialer` must do. A new one is one line at the end.

use std::time::Duration;

use longshore_model::{DataSource, ErrorCode, Span};
use longshore_remote::dial_source;
use longshore_testkit::{FileServer, ForwardProxy, HOST, Port, Tls, data_source};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::*;

const GREETING: &[u8] = b"220 ready\r\n\r\n";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// What stands between Longshore and the server.
struct Route {
    proxy: Option<ForwardProxy>,
    jump_host: Option<FileServer>,
}

impl Route {
    fn carrying(&self, source: &DataSource) -> DataSource {
        let source = self.proxy.as_ref().map_or_else(|| source.clone(), |proxy| proxy.carrying(source));
        self.jump_host.as_ref().map_or_else(|| source.clone(), |jump_host| jump_host.carrying(&source))
    }

    fn source_at(&self, port: u16) -> DataSource {
        self.carrying(&data_source(json!({"name": "far", "type": "sftp", "host": HOST, "port": port})))
    }

    /// The data source's key for each hop, nearest first.
    fn hops(&self) -> Vec<&'static str> {
        let hops = [self.proxy.is_some().then_some("proxy"), self.jump_host.is_some().then_some("jumpHost")];
        hops.into_iter().flatten().collect()
    }

    /// One for each protocol that may take this route.
    fn servers(&self) -> Vec<FileServer> {
        match self.jump_host {
            Some(_) => vec![FileServer::sftp()],
            None => {
                vec![FileServer::sftp(), FileServer::ftp(), FileServer::vsftpd(Tls::Explicit, ""), FileServer::s3()]
            }
        }
    }

    /// The caller's end and the server's. The server speaks first, so a hop's handshake must not read past its own end.
    async fn connect(&self) -> (TcpStream, TcpStream) {
        let listener = TcpListener::bind((HOST, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let dialer = remotes().dialer(&self.source_at(port));
        let calling = async {
            let mut caller = dialer.dial(HOST, port).await.unwrap();
            let mut heard = vec![0; GREETING.len()];
            caller.read_exact(&mut heard).await.unwrap();
            assert_eq!(heard, GREETING);
            caller
        };
        let serving = async {
            let (mut server, _) = listener.accept().await.unwrap();
            server.write_all(GREETING).await.unwrap();
            server
        };
        tokio::join!(calling, serving)
    }
}

async fn every_byte_passes_both_ways_before_the_server_closes(route: Route) {
    let (mut caller, mut server) = route.connect().await;
    let content = noise(1 << 20);
    let mut heard = vec![0; content.len()];
    let echoing = async move {
        server.read_exact(&mut heard).await.unwrap();
        server.write_all(&heard).await.unwrap();
        drop(server);
    };
    let calling = async {
        let mut echo = Vec::new();
        caller.write_all(&content).await.unwrap();
        caller.read_to_end(&mut echo).await.unwrap();
        assert!(echo == content, "{} bytes came back", echo.len());
    };
    tokio::join!(calling, echoing);
}

async fn dropping_the_stream_closes_the_servers_end(route: Route) {
    let (caller, mut server) = route.connect().await;
    drop(caller);
    assert_eq!(server.read_to_end(&mut Vec::new()).await.unwrap(), 0);
}

async fn each_protocol_reads_and_writes(route: Route) {
    for server in route.servers() {
        reads_and_writes(&server, &route.carrying(&server.source)).await;
    }
}

async fn a_closed_port_gives_only_the_cause(route: Route) {
    let closed = Port::reserve();
    let source = route.source_at(closed.number);
    let dialer = remotes().dialer(&source);
    let cause = fails(dialer.dial(HOST, closed.number).await, ErrorCode::Connection, "").message;
    let is_explained = match route.hops().last() {
        Some(hop) => cause.starts_with(&format!("its `{hop}`")) && cause.contains("could not reach it"),
        None => cause.contains("refused"),
    };
    assert!(is_explained && !cause.contains("`far`"), "{cause}");
    let whole = format!("can't connect to `far` ({HOST}:{}): {cause}", closed.number);
    fails(dial_source(&*dialer, &source).await, ErrorCode::Connection, &whole);
}

async fn the_servers_own_refusal_blames_no_hop(route: Route) {
    let server = FileServer::sftp();
    let source = with(&route.carrying(&server.source), json!({"hostKey": "SHA256:other"}));
    let error = fails(open(&source).test().await, ErrorCode::HostKey, "set `hostKey`");
    assert!(route.hops().iter().all(|hop| !error.message.contains(&format!("`{hop}"))), "{error}");
}

async fn a_hop_that_is_down_is_named(route: Route) {
    let closed = Port::reserve();
    for server in route.servers() {
        for hop in route.hops() {
            let source = with_hop(&route.carrying(&server.source), hop, json!({"port": closed.number}));
            let naming = match hop {
                "proxy" => format!("its `proxy` ({HOST}:{}) can't be reached", closed.number),
                _ => format!("its `{hop}` failed"),
            };
            fails(open(&source).test().await, ErrorCode::Connection, &naming);
        }
    }
}

async fn a_hop_that_refuses_the_login_names_its_own_keys(route: Route) {
    for server in route.servers() {
        for hop in route.hops() {
            let mistyped = json!({"privateKey": null, "password": "mistyped"});
            let source = with_hop(&route.carrying(&server.source), hop, mistyped);
            let error = fails(open(&source).test().await, ErrorCode::Authentication, &format!("its `{hop}`"));
            let shown = format!("{} {}", error.message, error.hint);
            assert!(shown.contains(&format!("`{hop}.password`")) && !shown.contains("mistyped"), "{shown}");
        }
    }
    if let Some(jump_host) = &route.jump_host {
        assert_eq!(jump_host.log().matches("Failed password").count(), 1, "more tries could lock the account");
    }
}

async fn a_silent_hop_is_given_up_after_the_timeout(route: Route) {
    // The kernel takes the connection, and nothing ever answers.
    let silent = TcpListener::bind((HOST, 0)).await.unwrap();
    let port = silent.local_addr().unwrap().port();
    for hop in route.hops() {
        let mut source = with_hop(&route.source_at(port), hop, json!({"port": port}));
        source.timeout = Some(Span(Duration::from_millis(200)));
        let error = remotes().dialer(&source).dial(HOST, port).await.unwrap_err();
        assert!(error.code.is_retryable() && error.message.contains(&format!("its `{hop}`")), "{error}");
    }
}

macro_rules! cases {
    ($route:expr; [$($case:ident)*]) => {$(
        #[tokio::test]
        async fn $case() {
            tokio::time::timeout(PATIENCE, super::$case($route)).await.expect("the test hangs");
        }
    )*};
}

/// `$more` lists the cases for routes that have a hop.
macro_rules! suite {
    ($more:tt; $($name:ident: $route:expr,)*) => {$(
        mod $name {
            use super::*;
            cases!($route; $more);
            cases!($route; [
                every_byte_passes_both_ways_before_the_server_closes
                dropping_the_stream_closes_the_servers_end
                each_protocol_reads_and_writes
                a_closed_port_gives_only_the_cause
                the_servers_own_refusal_blames_no_hop
            ]);
        }
    )*};
}

suite! {
    [];
    direct: Route { proxy: None, jump_host: None },
}

suite! {
    [
        a_hop_that_is_down_is_named
        a_hop_that_refuses_the_login_names_its_own_keys
        a_silent_hop_is_given_up_after_the_timeout
    ];
    socks5: Route { proxy: Some(ForwardProxy::socks5()), jump_host: None },
    http: Route { proxy: Some(ForwardProxy::http()), jump_host: None },
    jump_host: Route { proxy: None, jump_host: Some(FileServer::jump_host()) },
    proxy_then_jump_host: Route { proxy: Some(ForwardProxy::socks5()), jump_host: Some(FileServer::jump_host()) },
}
