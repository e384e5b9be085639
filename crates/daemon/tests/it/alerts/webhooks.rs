//! Alerts by webhook, against a mock of each service. Signatures are checked with OpenSSL, not with our own code.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{TimeDelta, Utc};
use longshore_testkit::{HOST, Port, eventually_async};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{alerting, failure, until_delivered};
use crate::client::{Api, DATA_DATE, text_of};
use crate::state::State;

const TOKEN: &str = "token-0f3a9c51";
const SECRET: &str = "SEC-2b7e1516";

const DINGTALK_OK: Answer = (200, r#"{"errcode":0,"errmsg":"ok"}"#);
const WECOM_OK: Answer = DINGTALK_OK;
const FEISHU_OK: Answer = (200, r#"{"code":0,"data":{},"msg":"success"}"#);
const SLACK_OK: Answer = (200, "ok");

type Answer = (u16, &'static str);

#[derive(Clone)]
struct Request {
    query: HashMap<String, String>,
    headers: HeaderMap,
    text: String,
    body: Value,
}

struct Service {
    port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Service {
    /// Gives the answers in turn, and the last one from then on.
    async fn start(answers: &[Answer]) -> Self {
        let listener = TcpListener::bind((HOST, 0)).await.unwrap();
        let service = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (requests, answers) = (service.requests.clone(), answers.to_vec());
        let answer = move |Query(query): Query<HashMap<String, String>>, headers: HeaderMap, text: String| {
            let mut requests = requests.lock().unwrap();
            let (status, body) = answers[requests.len().min(answers.len() - 1)];
            requests.push(Request { query, headers, body: text.parse().unwrap(), text });
            let headers = [("retry-after", "600"), ("location", "/moved")];
            std::future::ready((StatusCode::from_u16(status).unwrap(), headers, body))
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        service
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn hmac_sha256(key: &str, text: &str) -> Vec<u8> {
    let mut command = Command::new("openssl");
    command.args(["dgst", "-sha256", "-binary", "-hmac", key]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    child.wait_with_output().unwrap().stdout
}

fn assert_is_recent(seconds: i64) {
    assert!((Utc::now().timestamp() - seconds).abs() < 3600, "the services allow an hour");
}

/// A daemon whose run has just failed for a missing file with a very long name that holds mentions.
async fn after_a_failure(kind: &str, port: u16) -> (Api, String) {
    let secret = if ["wecom", "slack"].contains(&kind) { String::new() } else { format!("secret = '{SECRET}'") };
    let toml = format!("[webhooks.ops]\nkind = '{kind}'\nurl = 'http://{HOST}:{port}/send?key={TOKEN}'\n{secret}");
    let api = Api::start(State::on(None).await, &toml).await;
    let path = format!("/<@all> <at user_id=\"all\"> <!channel>{}.csv", format!("/{}", "长".repeat(80)).repeat(12));
    let mut job = alerting(&[], &["ops"]);
    job["reader"] = json!({"dataSource": "inbox", "path": path});
    api.add_job(job).await;
    let id = api.run_until("failed").await;
    (api, id)
}

/// The request that the service accepted, with its last answer. Each answer before it must have led to a retry.
async fn delivered_after(kind: &str, answers: &[Answer]) -> (Request, String) {
    let service = Service::start(answers).await;
    let (api, id) = after_a_failure(kind, service.port).await;
    until_delivered(&api).await;
    let mut requests = service.requests();
    assert_eq!(requests.len(), answers.len());
    let request = requests.pop().unwrap();
    assert_eq!(request.query["key"], TOKEN);
    assert_eq!(request.headers["content-type"], "application/json; charset=utf-8");
    (request, id)
}

/// However it was cut, it names the job and the date, advises, links to the run and mentions nobody.
fn assert_is_a_whole_alert(text: &Value, run: &str) {
    let text = text_of(text);
    assert!(text.starts_with(&format!("[Longshore] orders failed for {DATA_DATE}\n")), "{text}");
    assert!(text.contains("长…\nWhat to do: ") && text.ends_with(&format!("/runs/{run}")), "{text}");
    assert!(text.contains("@all") && !["<@", "<at", "<!"].iter().any(|mention| text.contains(mention)), "{text}");
}

#[tokio::test]
async fn dingtalk() {
    let too_fast = (200, r#"{"errcode":410100,"errmsg":"send too fast"}"#);
    let bad_sign = (200, r#"{"errcode":310000,"errmsg":"sign not match"}"#);
    let (request, run) = delivered_after("dingtalk", &[too_fast, bad_sign, (200, "<html>"), DINGTALK_OK]).await;
    let milliseconds = &request.query["timestamp"];
    assert_is_recent(milliseconds.parse::<i64>().unwrap() / 1000);
    assert_eq!(
        request.query["sign"],
        BASE64_STANDARD.encode(hmac_sha256(SECRET, &format!("{milliseconds}\n{SECRET}")))
    );
    assert!(request.body["msgtype"] == "text" && request.text.len() <= 20_000);
    assert_is_a_whole_alert(&request.body["text"]["content"], &run);
}

#[tokio::test]
async fn a_webhook_can_ask_for_chinese() {
    let service = Service::start(&[(200, "")]).await;
    let toml = format!("[webhooks.ops]\nkind = 'json'\nurl = 'http://{HOST}:{}/'\nlanguage = 'zh'", service.port);
    let api = Api::start(State::on(None).await, &toml).await;
    api.add_job(alerting(&[], &["ops"])).await;
    api.deliver("\"Jane Doe \"\"\\\"\n");
    api.run_until("failed").await;
    until_delivered(&api).await;
    let request = service.requests().pop().unwrap();
    let message = text_of(&request.body["message"]);
    assert!(message.starts_with(&format!("[Longshore] orders 运行失败（业务日期 {DATA_DATE}）\n")), "{message}");
    assert!(message.contains("第 1 次尝试失败，不再重试。") && message.contains("\n处理建议：请"), "{message}");
    assert!(message.contains("[记录内容已隐藏]") && !request.text.contains("Jane"), "{}", request.text);
    assert_eq!(request.body["event"], "finalFailure");
}

#[tokio::test]
async fn wecom() {
    let too_fast = (200, r#"{"errcode":45009,"errmsg":"api freq out of limit"}"#);
    let bad_key = (200, r#"{"errcode":93000,"errmsg":"invalid webhook url"}"#);
    let (request, run) = delivered_after("wecom", &[too_fast, bad_key, WECOM_OK]).await;
    assert!(request.body["msgtype"] == "text" && text_of(&request.body["text"]["content"]).len() <= 2048);
    assert_is_a_whole_alert(&request.body["text"]["content"], &run);
}

#[tokio::test]
async fn feishu() {
    let too_fast = (200, r#"{"code":11232,"msg":"frequency limited"}"#);
    let bad_sign = (200, r#"{"code":19021,"msg":"sign match fail"}"#);
    let (request, run) = delivered_after("feishu", &[too_fast, bad_sign, FEISHU_OK]).await;
    let seconds = text_of(&request.body["timestamp"]);
    assert_is_recent(seconds.parse().unwrap());
    assert_eq!(request.body["sign"], BASE64_STANDARD.encode(hmac_sha256(&format!("{seconds}\n{SECRET}"), "")));
    assert!(request.body["msg_type"] == "text" && request.text.len() <= 20_000);
    assert_is_a_whole_alert(&request.body["content"]["text"], &run);
}

#[tokio::test]
async fn slack() {
    let (request, run) = delivered_after("slack", &[(410, "channel_is_archived"), (200, "<html>"), SLACK_OK]).await;
    assert!(text_of(&request.body["text"]).contains("&lt;!channel&gt;"));
    assert_is_a_whole_alert(&request.body["text"], &run);
}

#[tokio::test]
async fn a_service_like_slack_may_answer_in_json() {
    delivered_after("slack", &[(200, r#"{"ok": false}"#), (200, r#"{"ok": true}"#)]).await;
}

#[tokio::test]
async fn plain_json() {
    let (request, run) = delivered_after("json", &[(503, ""), (302, ""), (204, "")]).await;
    let header = |name: &str| request.headers[name].to_str().unwrap();
    let signed = format!("{}.{}", header("longshore-timestamp"), request.text);
    assert_is_recent(header("longshore-timestamp").parse().unwrap());
    assert_eq!(header("longshore-signature"), hex::encode(hmac_sha256(SECRET, &signed)));
    let body = &request.body;
    assert_eq!([&body["event"], &body["job"], &body["runId"]], ["finalFailure", "orders", &run]);
    assert_eq!(body["run"]["error"]["code"], "noFiles");
}

#[tokio::test]
async fn a_service_that_asks_for_a_pause_gets_it() {
    let service = Service::start(&[(429, "rate_limited"), SLACK_OK]).await;
    let (api, _) = after_a_failure("slack", service.port).await;
    failure(&api).await;
    api.state.advance(TimeDelta::seconds(599));
    assert!(api.state.store.next_due_alert("ops").await.unwrap().is_none());
    api.state.advance(TimeDelta::seconds(1));
    eventually_async("it is sent again", async || (service.requests().len() == 2).then_some(())).await;
}

#[tokio::test]
async fn a_failure_never_quotes_the_url_or_the_secret() {
    let (echoing, closed) = (Service::start(&[(404, "no token-0f3a9c51 with SEC-2b7e1516")]).await, Port::reserve());
    for (port, cause) in [(echoing.port, "404"), (closed.number, "connect")] {
        let reason = failure(&after_a_failure("dingtalk", port).await.0).await;
        assert!(reason.contains(cause) && !reason.contains(TOKEN) && !reason.contains(SECRET), "{reason}");
    }
}

#[tokio::test]
async fn a_webhook_quotes_a_record_only_if_configured_to() {
    let service = Service::start(&[SLACK_OK]).await;
    let hooks = [("a", "json", false), ("b", "slack", false), ("c", "json", true), ("d", "slack", true)];
    let section = |(name, kind, includes): (&str, &str, bool)| {
        let option = if includes { "include_record_text = true" } else { "" };
        format!(
            "[webhooks.{name}]\nkind = '{kind}'\nurl = 'http://{HOST}:{}/?includes={includes}'\n{option}\n",
            service.port
        )
    };
    let api = Api::start(State::on(None).await, &hooks.map(section).concat()).await;
    api.add_job(alerting(&[], &hooks.map(|(name, ..)| name))).await;
    api.deliver("Jane Doe\n");
    api.run_until("failed").await;
    until_delivered(&api).await;
    assert_eq!(service.requests().len(), hooks.len());
    for Request { query, text, .. } in service.requests() {
        assert_eq!(text.contains("Jane Doe").to_string(), query["includes"], "{text}");
        assert!(!text.contains('\u{FDD0}'), "{text}");
    }
}
