//! Chat robots and plain JSON endpoints.
//!
//! DingTalk, WeCom and Feishu answer 200 to a message that they drop, and say so only in the body. A webhook's URL is
//! its credential, so no error may quote it.

use std::num::NonZeroU32;
use std::time::Duration;

use async_trait::async_trait;
use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use longshore_messages::Audience;
use longshore_model::RecordText;
use longshore_store::Alert;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde_json::{Value, json};

use super::{Channel, Message, Undelivered};
use crate::config::{WebhookConfig, WebhookKind};

/// WeCom's limit on a text. The others take more, and this much stays within their limits after any escaping.
const TEXT_BYTES: usize = 2048;
const REPLY_BYTES: usize = 4096;

pub struct Webhook {
    config: WebhookConfig,
    client: Client,
    limiter: Option<DefaultDirectRateLimiter>,
}

/// A burst and the refills within the service's window add up to no more than its limit.
fn quota(kind: WebhookKind) -> Option<Quota> {
    let (each_minute, burst) = match kind {
        // 20 a minute. DingTalk silences a robot for ten minutes when it sends more.
        WebhookKind::Dingtalk | WebhookKind::Wecom => (14, 5),
        // 100 a minute, and 5 a second.
        WebhookKind::Feishu => (90, 3),
        // 1 a second.
        WebhookKind::Slack => (60, 1),
        WebhookKind::Json => return None,
    };
    Some(Quota::per_minute(NonZeroU32::new(each_minute)?).allow_burst(NonZeroU32::new(burst)?))
}

impl Webhook {
    pub fn new(config: &WebhookConfig) -> anyhow::Result<Self> {
        // A redirect would turn the POST into a GET, whose 200 would pass for a delivery.
        let client = Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { config: config.clone(), client, limiter: quota(config.kind).map(RateLimiter::direct) })
    }

    fn allowed_record_text(&self) -> RecordText {
        RecordText::shown_if(self.config.include_record_text)
    }

    fn request(&self, alert: &Alert, message: &Message, now: DateTime<Utc>) -> RequestBuilder {
        let mut request = self.client.post(self.config.url.expose());
        let secret = self.config.secret.as_ref().map(|secret| secret.expose());
        let body = match self.config.kind {
            WebhookKind::Dingtalk | WebhookKind::Wecom => {
                if let Some(secret) = secret {
                    let timestamp = now.timestamp_millis().to_string();
                    let sign = BASE64_STANDARD.encode(signature(secret, &format!("{timestamp}\n{secret}")));
                    request = request.query(&[("timestamp", timestamp), ("sign", sign)]);
                }
                json!({"msgtype": "text", "text": {"content": without_mentions(message)}}).to_string()
            }
            WebhookKind::Feishu => {
                let mut body = json!({"msg_type": "text", "content": {"text": without_mentions(message)}});
                if let Some(secret) = secret {
                    let timestamp = now.timestamp().to_string();
                    body["sign"] = BASE64_STANDARD.encode(signature(&format!("{timestamp}\n{secret}"), "")).into();
                    body["timestamp"] = timestamp.into();
                }
                body.to_string()
            }
            WebhookKind::Slack => {
                let text =
                    message.text_within(TEXT_BYTES).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                json!({"text": text, "mrkdwn": false}).to_string()
            }
            WebhookKind::Json => {
                let run = alert.run.as_ref();
                let body = json!({
                    "id": alert.id, "event": alert.event, "job": alert.job, "runId": run.map(|run| &run.id),
                    "dataDate": run.map(|run| run.data_date), "message": message.text(), "url": message.link, "run": run,
                });
                let body = self.allowed_record_text().apply_to_json(&body.to_string()).into_owned();
                if let Some(secret) = secret {
                    let timestamp = now.timestamp();
                    let sign = hex::encode(signature(secret, &format!("{timestamp}.{body}")));
                    request = request.header("Longshore-Timestamp", timestamp).header("Longshore-Signature", sign);
                }
                body
            }
        };
        request.header(CONTENT_TYPE, "application/json; charset=utf-8").body(body)
    }

    fn judge(&self, status: StatusCode, retry_after: Option<Duration>, reply: &str) -> Result<(), Undelivered> {
        let reason = || format!("the service answered {status}: {}", self.without_secrets(reply));
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            return Err(Undelivered::Unavailable { reason: reason(), retry_after });
        }
        let body: Value = serde_json::from_str(reply).unwrap_or_default();
        let code = match self.config.kind {
            WebhookKind::Dingtalk | WebhookKind::Wecom => body["errcode"].as_i64(),
            WebhookKind::Feishu => body["code"].as_i64().or(body["StatusCode"].as_i64()),
            WebhookKind::Slack => (reply.trim() == "ok" || body["ok"] == true).then_some(0),
            WebhookKind::Json => Some(0),
        };
        match code {
            Some(0) if status.is_success() => Ok(()),
            // Busy, or sending too fast: DingTalk's 130101 and 410100, WeCom's 45009 and Feishu's 11232.
            Some(-1 | 130_101 | 410_100 | 45_009 | 11_232) => Err(Undelivered::unavailable(reason())),
            _ => Err(Undelivered::Refused(reason())),
        }
    }

    /// A service's error may echo the request's path or token.
    fn without_secrets(&self, reply: &str) -> String {
        let url_parts = self.config.url.expose().split(['/', '?', '&', '=', '@', ':']).filter(|part| part.len() >= 8);
        let secrets = url_parts.chain(self.config.secret.iter().map(|secret| secret.expose()));
        let reply = secrets.fold(reply.replace(char::is_control, " "), |reply, secret| reply.replace(secret, "…"));
        reply.chars().take(300).collect()
    }
}

/// WeCom reads `<@name>` in a text as a mention, and Feishu `<at …>`. Neither has an escape.
fn without_mentions(message: &Message) -> String {
    Message { what_happened: message.what_happened.replace('<', "‹"), ..message.clone() }.text_within(TEXT_BYTES)
}

fn signature(key: &str, text: &str) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), text.as_bytes())
}

async fn head_of(mut response: Response) -> reqwest::Result<String> {
    let mut head = Vec::new();
    while head.len() < REPLY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        head.extend_from_slice(&chunk);
    }
    Ok(String::from_utf8_lossy(&head).into_owned())
}

#[async_trait]
impl Channel for Webhook {
    async fn pace(&self) {
        while let Some(limiter) = &self.limiter
            && let Err(refusal) = limiter.check()
        {
            tokio::time::sleep(refusal.wait_time_from(limiter.clock().now())).await;
        }
    }

    async fn audience(&self, _: &Alert) -> Audience {
        Audience { language: self.config.language, record_text: self.allowed_record_text() }
    }

    async fn send(&self, alert: &Alert, message: &Message) -> Result<(), Undelivered> {
        let unreachable =
            |error: reqwest::Error| Undelivered::unavailable(format!("{:#}", anyhow::Error::from(error.without_url())));
        let response = self.request(alert, message, Utc::now()).send().await.map_err(unreachable)?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let status = response.status();
        self.judge(status, seconds.map(Duration::from_secs), &head_of(response).await.map_err(unreachable)?)
    }
}

#[cfg(test)]
mod tests {
    use governor::clock::FakeRelativeClock;

    use super::*;

    /// The most that a sender who never pauses gets through in any `window`, over ten minutes.
    fn busiest(kind: WebhookKind, window: Duration) -> usize {
        let (clock, step) = (FakeRelativeClock::default(), Duration::from_millis(10));
        let limiter = RateLimiter::direct_with_clock(quota(kind).unwrap(), clock.clone());
        let mut sent = Vec::new();
        for tick in 0..60_000 {
            while limiter.check().is_ok() {
                sent.push(step * tick);
            }
            clock.advance(step);
        }
        let sent_from = |start: &Duration| sent.iter().filter(|at| (*start..*start + window).contains(at)).count();
        sent.iter().map(sent_from).max().unwrap()
    }

    #[test]
    fn a_flood_uses_most_of_each_services_rate_limit_and_no_more() {
        let (second, minute) = (Duration::from_secs(1), Duration::from_secs(60));
        for (kind, window, limit) in [
            (WebhookKind::Dingtalk, minute, 20),
            (WebhookKind::Wecom, minute, 20),
            (WebhookKind::Feishu, minute, 100),
            (WebhookKind::Feishu, second, 5),
            (WebhookKind::Slack, second, 1),
        ] {
            let sent = busiest(kind, window);
            assert!((limit * 4 / 5..=limit).contains(&sent), "{kind:?}: {sent} in {window:?}");
        }
    }
}
