//! What is particular to object stores. The conformance suite runs over MinIO too.

use futures_util::future::try_join_all;
use longshore_model::ErrorCode;
use longshore_testkit::{Certificate, FileServer, Minio, Port, S3Act, ScriptedS3, eventually_async};
use serde_json::json;

use crate::support::*;

/// Four ranges, or three parts.
const BIG: usize = 13 << 20;

fn refusal(status: &str, body: &'static str) -> S3Act {
    S3Act::Reply(status.to_owned(), body)
}

#[tokio::test]
async fn a_private_bucket_takes_signed_requests_of_every_kind() {
    let remote = open(&Minio::shared().source);
    let content = noise(BIG);
    store(&remote, "/订单 a+b/~1.bin", &content).await.unwrap();
    remote.rename("/订单 a+b/~1.bin", "/订单 a+b/2=&.bin").await.unwrap();
    assert!(fetch(&remote, "/订单 a+b").await.unwrap() == content);
}

#[tokio::test]
async fn an_error_names_the_key_that_is_wrong() {
    let closed = Port::reserve();
    for (keys, code, naming) in [
        (json!({"accessKeyId": "other"}), ErrorCode::Authentication, "`accessKeyId`"),
        (json!({"secretAccessKey": "mistyped"}), ErrorCode::Authentication, "`secretAccessKey`"),
        (json!({"secretAccessKey": null}), ErrorCode::Authentication, "`secretAccessKey`"),
        (json!({"sessionToken": "mistyped"}), ErrorCode::Authentication, "`sessionToken`"),
        (json!({"accessKeyId": null, "secretAccessKey": null}), ErrorCode::Authentication, "set `accessKeyId`"),
        (json!({"bucket": "absent"}), ErrorCode::InvalidConfig, "`bucket` named absent"),
        (json!({"endpoint": format!("http://127.0.0.1:{}", closed.number)}), ErrorCode::Connection, "can't connect"),
    ] {
        let error = fails(open(&with(&Minio::shared().source, keys)).stat("/a.csv").await, code, naming);
        assert!(!error.message.contains("mistyped"), "{error}");
    }
}

#[tokio::test]
async fn a_redirect_or_a_web_page_is_not_followed() {
    let store = ScriptedS3::before(&Minio::shared().source);
    let elsewhere = ScriptedS3::before(&Minio::shared().source);
    let moved = format!("301 Moved\r\nLocation: {}/\r\nx-amz-bucket-region: eu-west-1", elsewhere.source.endpoint());
    store.play("GET", 1, refusal(&moved, ""));
    fails(open(&store.source).test().await, ErrorCode::InvalidConfig, "set `region` to eu-west-1");
    assert_eq!(elsewhere.heard("").len(), 0);
    store.play("GET", 1, refusal("200 OK", "<html><body>Console</body></html>"));
    fails(open(&store.source).test().await, ErrorCode::Connection, "check `endpoint`");
}

#[tokio::test]
async fn tls_trusts_the_given_authority_alone() {
    let minio = Minio::start(Some(&Certificate::generate()));
    assert_eq!(store(&open(&minio.source), "/a.csv", b"1").await, Ok(1));
    for authority in [None, Some(Certificate::generate().authority)] {
        let source = with(&minio.source, json!({"caCertificate": authority}));
        fails(open(&source).test().await, ErrorCode::HostKey, "`caCertificate`");
    }
}

#[tokio::test]
async fn a_listing_is_read_over_all_its_pages() {
    let server = FileServer::s3();
    let remote = open(&server.source);
    let names: Vec<_> = (0..1005).map(|number| format!("/in/{number:04}")).collect();
    try_join_all(names.iter().map(|name| store(&remote, name, b""))).await.unwrap();
    assert_eq!(paths(&search(&remote, "/in").await.unwrap()), names);
}

#[tokio::test]
async fn a_busy_store_is_asked_again() {
    let server = FileServer::s3();
    let relay = ScriptedS3::before(&server.source);
    for pattern in ["list-type", "HEAD", "uploads=", "partNumber=2", "POST uploadId", "GET a.bin"] {
        relay.play(pattern, 2, refusal("503 Slow Down", ""));
    }
    let remote = open(&relay.source);
    store(&remote, "/a.bin", &noise(BIG)).await.unwrap();
    assert!(fetch(&remote, "/a.bin").await.unwrap() == noise(BIG));
    assert_eq!(relay.heard("partNumber=2").len(), 3);
}

#[tokio::test]
async fn a_big_object_is_read_in_ranges_of_one_version_across_a_cut() {
    let server = FileServer::s3();
    server.put("/a.bin", noise(BIG));
    let relay = ScriptedS3::before(&server.source);
    relay.play("GET a.bin", 2, S3Act::CutReply(1 << 20));
    assert!(fetch(&open(&relay.source), "/a.bin").await.unwrap() == noise(BIG));
    let requests = relay.heard("GET a.bin");
    assert!(requests.len() > 4 && requests.iter().all(|head| head.contains("range: bytes=")), "{requests:?}");
    assert!(requests[1..].iter().all(|head| head.contains("if-match: ")), "{requests:?}");
}

#[tokio::test]
async fn an_object_replaced_by_one_of_its_size_and_time_is_not_mixed_with_it() {
    for ignores_conditions in [false, true] {
        let server = FileServer::s3();
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_500_000_000);
        server.put_at("/a.bin", [1; 100_000], time);
        let relay = ScriptedS3::before(&server.source);
        relay.play("GET a.bin", 1, S3Act::CutReply(50_000));
        relay.play("GET a.bin", usize::from(ignores_conditions), S3Act::Without("if-match"));
        let remote = open(&relay.source);
        let mut download = remote.download(&listed(&remote, "/a.bin").await);
        download.next().await.unwrap();
        server.put_at("/a.bin", [2; 100_000], time);
        fails(drain(download).await, ErrorCode::FileChanged, "/a.bin");
    }
}

#[tokio::test]
async fn an_upload_that_is_dropped_leaves_nothing() {
    let server = FileServer::s3();
    let mut upload = open(&server.source).upload("/a.bin").await.unwrap();
    upload.write(noise(BIG).into()).await.unwrap();
    assert_eq!(server.open_uploads(), ["a.bin"]);
    drop(upload);
    eventually_async("it is aborted", async || server.open_uploads().is_empty().then_some(())).await;
    assert_eq!(server.files().len(), 0);
}
