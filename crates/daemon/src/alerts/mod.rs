//! Delivering the alerts that the store has recorded.

mod mail;
mod message;
mod outbox;
mod smtp;
mod webhook;

use std::time::Duration;

use async_trait::async_trait;
use longshore_messages::Audience;
use longshore_store::Alert;
pub use message::Message;
pub use outbox::{Courier, Outbox};

/// A way to reach people.
#[async_trait]
trait Channel: Send + Sync {
    /// Waits until the service's rate limit allows another message.
    async fn pace(&self) {}

    /// This alert's language, and whether it may quote records.
    async fn audience(&self, alert: &Alert) -> Audience;

    async fn send(&self, alert: &Alert, message: &Message) -> Result<(), Undelivered>;
}

/// Why a message didn't go. The text holds no secret: it is logged and stored.
#[derive(Debug)]
enum Undelivered {
    /// The service is down or busy, so other messages would fare no better.
    Unavailable { reason: String, retry_after: Option<Duration> },
    /// This message or its recipient was turned away. Others may pass.
    Refused(String),
    /// The service refused the password. Trying it again and again could lock the account.
    LoginRefused(String),
}

impl Undelivered {
    fn unavailable(reason: impl Into<String>) -> Self {
        Self::Unavailable { reason: reason.into(), retry_after: None }
    }
}
