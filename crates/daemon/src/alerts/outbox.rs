//! Takes due alerts from the store to their channels.
//!
//! Each channel has a task of its own, so one that hangs holds up no other. An alert leaves the outbox only after its
//! channel has accepted it: a crash in between sends it twice rather than never.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use longshore_model::AlertRule;
use longshore_store::{Alert, Result, Store};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::task::AbortOnDropHandle;

use super::mail::Mail;
use super::webhook::Webhook;
use super::{Channel, Message, Undelivered};
use crate::config::Config;

const MAX_WAIT_FOR_A_SERVICE: Duration = Duration::from_secs(30);
const MAX_WAIT_AFTER_A_REFUSAL: Duration = Duration::from_secs(900);
const PAUSE_AFTER_A_REFUSED_LOGIN: Duration = Duration::from_secs(900);
const FIRST_TIMEOUT: Duration = Duration::from_secs(15);
const CLOCK_CHECK: Duration = Duration::from_millis(200);

/// Dropping it ends the deliveries that are under way.
pub struct Outbox {
    courier: Arc<Courier>,
    lanes: Mutex<HashMap<String, AbortOnDropHandle<()>>>,
    has_started: OnceCell<()>,
}

/// The configured channels. A standby sets them up too, so that a mistake in them shows before it takes over.
pub struct Courier {
    store: Store,
    channels: HashMap<String, Box<dyn Channel>>,
    base_url: String,
    retention: Duration,
}

impl Outbox {
    pub fn new(courier: Arc<Courier>) -> Self {
        Self { courier, lanes: Mutex::default(), has_started: OnceCell::new() }
    }

    /// Starts delivering on each idle channel that has something due, and returns at once.
    pub async fn sweep(&self) -> Result<()> {
        let store = &self.courier.store;
        // A restart often comes with a mended configuration, so nothing goes on waiting.
        self.has_started.get_or_try_init(|| store.make_alerts_due()).await?;
        let mut lanes = self.lanes.lock().await;
        lanes.retain(|_, lane| !lane.is_finished());
        for channel in store.channels_with_due_alerts().await? {
            if channel == AlertRule::IN_APP {
                store.close_in_app_alerts().await?;
                continue;
            }
            lanes.entry(channel).or_insert_with_key(|channel| {
                let (courier, channel) = (self.courier.clone(), channel.clone());
                AbortOnDropHandle::new(tokio::spawn(async move {
                    if let Err(error) = courier.drain(&channel).await {
                        tracing::error!(channel, "can't read or update the outbox: {error}");
                    }
                }))
            });
        }
        Ok(())
    }
}

impl Courier {
    pub fn new(store: Store, config: &Config) -> anyhow::Result<Self> {
        let mut channels: HashMap<String, Box<dyn Channel>> = HashMap::new();
        if let Some(smtp) = &config.smtp {
            channels.insert(AlertRule::EMAIL.to_owned(), Box::new(Mail::new(smtp, store.clone())?));
        }
        for (name, webhook) in &config.webhooks {
            channels.insert(name.clone(), Box::new(Webhook::new(webhook)?));
        }
        Ok(Self { store, channels, base_url: config.base_url(), retention: config.retention.0 })
    }

    async fn drain(&self, channel: &str) -> Result<()> {
        let mut outages = 0;
        while let Some(alert) = self.store.next_due_alert(channel).await? {
            let job = alert.job.as_str();
            let run = alert.run.as_ref().map(|run| run.id.as_str());
            let (reason, wait, holds_up_channel) = match self.send(channel, &alert).await {
                Ok(()) => {
                    tracing::info!(job, run, channel, event = %alert.event, "sent an alert");
                    self.store.close_alert(&alert.id, None).await?;
                    outages = 0;
                    continue;
                }
                Err(Undelivered::Refused(reason)) => (reason, backoff(alert.tries, MAX_WAIT_AFTER_A_REFUSAL), false),
                Err(Undelivered::LoginRefused(reason)) => {
                    self.store.announce_refused_mail(&reason).await?;
                    (reason, PAUSE_AFTER_A_REFUSED_LOGIN, true)
                }
                Err(Undelivered::Unavailable { reason, retry_after }) => {
                    let asked = retry_after.unwrap_or_default().min(MAX_WAIT_AFTER_A_REFUSAL);
                    outages += 1;
                    (reason, backoff(outages - 1, MAX_WAIT_FOR_A_SERVICE).max(asked), true)
                }
            };
            let now = self.store.now();
            if alert.created_at + self.retention < now {
                tracing::error!(job, run, channel, "gave up on an alert that is older than `retention`: {reason}");
                self.store.close_alert(&alert.id, Some(&reason)).await?;
                continue;
            }
            tracing::warn!(job, run, channel, "an alert will be tried again in {} s: {reason}", wait.as_secs());
            self.store.postpone_alert(&alert.id, now + wait, &reason).await?;
            while holds_up_channel && self.store.now() < now + wait {
                tokio::time::sleep(CLOCK_CHECK).await;
            }
        }
        Ok(())
    }

    async fn send(&self, name: &str, alert: &Alert) -> Result<(), Undelivered> {
        let Some(channel) = self.channels.get(name) else {
            let section = if name == AlertRule::EMAIL { "smtp".to_owned() } else { format!("webhooks.{name}") };
            return Err(Undelivered::Refused(format!("the configuration has no `[{section}]`")));
        };
        channel.pace().await;
        // A hang is found quickly at first; a service that is only slow gets longer each time.
        let patience = FIRST_TIMEOUT * (1 + alert.tries.min(7));
        let message = Message::about(alert, &self.base_url, channel.audience(alert).await);
        let sent = tokio::time::timeout(patience, channel.send(alert, &message)).await;
        sent.unwrap_or_else(|_| Err(Undelivered::unavailable(format!("no answer in {} s", patience.as_secs()))))
    }
}

fn backoff(failures: u32, longest: Duration) -> Duration {
    Duration::from_secs(2u64.saturating_pow(failures)).min(longest)
}
