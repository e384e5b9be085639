//! Alerts on their way out: the queue of each channel, and each user's inbox.

use chrono::{DateTime, FixedOffset, Utc};
use longshore_model::{AlertDetail, AlertEvent, Run};

use crate::sql::{Row, sql};
use crate::{Error, Page, PageRequest, Result, Store};

const IN_INBOX: &str = "channel = 'inApp' AND recipient = $1";

/// One alert, for one channel and recipient.
#[derive(Clone, Debug)]
pub struct Alert {
    pub id: String,
    pub event: AlertEvent,
    /// Empty for a webhook.
    pub recipient: String,
    /// Empty for an alert about a calendar.
    pub job: String,
    /// The run as it was at the event, if the alert is about one.
    pub run: Option<Run>,
    pub detail: Option<AlertDetail>,
    /// The time that was missed, for a late alert, on the job's clock.
    pub deadline: Option<DateTime<FixedOffset>>,
    pub created_at: DateTime<Utc>,
    /// Deliveries that have failed so far.
    pub tries: u32,
    pub read: bool,
}

impl Store {
    pub async fn channels_with_due_alerts(&self) -> Result<Vec<String>> {
        let due = sql("SELECT DISTINCT channel FROM alerts WHERE next_try_at <= $1").bind(self.now());
        due.all(&mut *self.read().await?).await?.iter().map(|row| row.get("channel")).collect()
    }

    /// The one that has been due longest.
    pub async fn next_due_alert(&self, channel: &str) -> Result<Option<Alert>> {
        let next =
            sql("SELECT * FROM alerts WHERE next_try_at <= $1 AND channel = $2 ORDER BY next_try_at, id LIMIT 1");
        next.bind(self.now()).bind(channel).optional(&mut *self.read().await?).await?.as_ref().map(alert_of).transpose()
    }

    /// Takes an alert out of the queue: delivered or, with an error, given up.
    pub async fn close_alert(&self, id: &str, error: Option<&str>) -> Result<()> {
        let close = sql("UPDATE alerts SET next_try_at = NULL, last_error = $2 WHERE id = $1");
        self.change(close.bind(id).bind(error)).await.map(drop)
    }

    pub async fn postpone_alert(&self, id: &str, until: DateTime<Utc>, error: &str) -> Result<()> {
        let postpone = sql("UPDATE alerts SET tries = tries + 1, next_try_at = $2, last_error = $3 WHERE id = $1");
        self.change(postpone.bind(id).bind(until).bind(error)).await.map(drop)
    }

    pub async fn make_alerts_due(&self) -> Result<()> {
        self.change(sql("UPDATE alerts SET next_try_at = $1 WHERE next_try_at > $1").bind(self.now())).await.map(drop)
    }

    /// An in-app alert is in its inbox from the moment that it is stored.
    pub async fn close_in_app_alerts(&self) -> Result<()> {
        let close = sql("UPDATE alerts SET next_try_at = NULL WHERE next_try_at IS NOT NULL AND channel = 'inApp'");
        self.change(close).await.map(drop)
    }

    /// How many alerts each channel has yet to deliver.
    pub async fn undelivered_counts(&self) -> Result<Vec<(String, u64)>> {
        let counts =
            sql("SELECT channel, COUNT(*) AS count FROM alerts WHERE next_try_at IS NOT NULL GROUP BY channel");
        let rows = counts.all(&mut *self.read().await?).await?;
        rows.iter().map(|row| Ok((row.get("channel")?, row.get("count")?))).collect()
    }

    pub async fn inbox(&self, user: &str, only_unread: bool, page: &PageRequest) -> Result<Page<Alert>> {
        let unread = if only_unread { "AND is_read = 0" } else { "" };
        let list = sql(format!("SELECT * FROM alerts WHERE {IN_INBOX} {unread}")).bind(user);
        let list =
            list.append("AND id <", page.after::<String>()?).append("ORDER BY id DESC LIMIT", Some(page.fetch_limit()));
        Page::of(list.all(&mut *self.read().await?).await?, page, "id", alert_of)
    }

    pub async fn unread_count(&self, user: &str) -> Result<u64> {
        let count = sql(format!("SELECT COUNT(*) AS value FROM alerts WHERE {IN_INBOX} AND is_read = 0"));
        count.bind(user).value(&mut *self.read().await?).await
    }

    pub async fn mark_read(&self, user: &str, id: &str) -> Result<Alert> {
        let mut tx = self.write().await?;
        let mark = sql(format!("UPDATE alerts SET is_read = 1 WHERE {IN_INBOX} AND id = $2 RETURNING *"));
        let marked = mark.bind(user).bind(id).optional(&mut tx).await?;
        tx.commit().await?;
        alert_of(&marked.ok_or_else(|| Error::no_such("notification", id))?)
    }

    pub async fn mark_all_read(&self, user: &str) -> Result<()> {
        let mark = sql(format!("UPDATE alerts SET is_read = 1 WHERE {IN_INBOX} AND is_read = 0"));
        self.change(mark.bind(user)).await.map(drop)
    }
}

fn alert_of(row: &Row) -> Result<Alert> {
    Ok(Alert {
        id: row.get("id")?,
        event: row.word("event")?,
        recipient: row.get("recipient")?,
        job: row.get("job")?,
        run: row.json("run")?,
        detail: row.json("detail")?,
        deadline: row.json("deadline")?,
        created_at: row.get("created_at")?,
        tries: row.get("tries")?,
        read: row.get("is_read")?,
    })
}
