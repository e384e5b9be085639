//! Clients that stop sending or reading, and too many of them.

use longshore_testkit::eventually_async;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::client::{ADMIN_TOKEN, Api, Reply, text_of};
use crate::state::State;

async fn send(api: &Api, text: &str) -> TcpStream {
    let mut socket = TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap();
    socket.write_all(text.as_bytes()).await.unwrap();
    socket
}

/// All that the daemon sends before it closes the connection.
async fn until_closed(mut socket: TcpStream) -> String {
    let mut reply = Vec::new();
    let reading = tokio::time::timeout(std::time::Duration::from_secs(90), socket.read_to_end(&mut reply));
    reading.await.expect("the daemon closes the connection").ok();
    String::from_utf8_lossy(&reply).into_owned()
}

fn head(line: &str) -> String {
    format!("{line} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n")
}

#[tokio::test]
async fn idle_and_half_sent_connections_are_closed() {
    let api = Api::start(State::on(None).await, "api_timeout = '1s'").await;
    let silent = send(&api, "").await;
    let half_head = send(&api, &head("GET /healthz")).await;
    let kept_alive = send(&api, &(head("GET /healthz") + "\r\n")).await;
    let half_body = send(&api, &(head("POST /api/v1/jobs") + "Content-Length: 100\r\n\r\n{")).await;
    assert_eq!(until_closed(silent).await, "");
    assert_eq!(until_closed(half_head).await, "");
    assert!(until_closed(kept_alive).await.starts_with("HTTP/1.1 200"));
    let reply = until_closed(half_body).await;
    assert!(reply.starts_with("HTTP/1.1 408") && reply.contains("`api_timeout`"), "{reply}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_stream_of_events_outlasts_the_timeout() {
    let api = Api::start(State::on(None).await, "api_timeout = '1s'").await;
    api.add_job(json!({"reader": {"dataSource": "inbox", "path": "/a.csv", "successMarker": {"path": "/never"}}}))
        .await;
    let id = api.trigger().await;
    let mut events = api.admin(&format!("GET /runs/{id}/events")).send().await.unwrap();
    until_closed(send(&api, "").await).await;
    until_closed(send(&api, "").await).await;
    api.call(&format!("POST /runs/{id}/cancel"), json!({})).await;
    let mut text = Vec::new();
    while let Some(chunk) = events.chunk().await.unwrap() {
        text.extend(chunk);
    }
    assert!(String::from_utf8_lossy(&text).contains("cancelled"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_client_that_stops_reading_loses_its_connection() {
    let api = Api::start(State::on(None).await, "api_timeout = '1s'\nmax_api_connections = 1").await;
    let _deaf = send(&api, &(head("GET /openapi.yaml") + "\r\n").repeat(300)).await;
    let is_served = async || api.bare("GET /healthz").send().await.ok().filter(|reply| reply.status() == 200);
    eventually_async("another client is served", is_served).await;
}

#[tokio::test]
async fn a_connection_past_the_limit_is_refused() {
    let api = Api::start(State::on(None).await, "api_timeout = '1h'\nmax_api_connections = 2").await;
    let first = send(&api, "").await;
    let _second = send(&api, "").await;
    let refusal = Reply::to(api.bare("GET /healthz")).await.expect(503);
    assert!(text_of(&refusal["detail"]).contains("`max_api_connections`"), "{refusal}");
    drop(first);
    eventually_async("there is room", async || (Reply::to(api.bare("GET /healthz")).await.status == 200).then_some(()))
        .await;
}
