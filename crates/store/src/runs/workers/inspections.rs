//! Questions for workers, and their answers. One holds passwords and the other records, so both are encrypted, and
//! kept only until the answer is collected.

use chrono::TimeDelta;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::sql;
use crate::{Result, Store, new_id};

/// What a daemon left uncollected is deleted once it is this old.
const ABANDONED_AFTER: TimeDelta = TimeDelta::hours(1);

impl Store {
    /// Returns the inspection's id.
    pub async fn ask(&self, question: &impl Serialize) -> Result<String> {
        let (id, now) = (new_id(), self.now());
        self.change(sql("DELETE FROM inspections WHERE created_at < $1").bind(now - ABANDONED_AFTER)).await?;
        let insert = sql("INSERT INTO inspections (id, created_at, question) VALUES ($1, $2, $3)");
        self.change(insert.bind(&id).bind(now).bind(self.vault.seal(&id, question)?)).await?;
        Ok(id)
    }

    /// `None` if nobody waits for the answer any more.
    pub async fn question<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        let select = sql("SELECT question FROM inspections WHERE id = $1").bind(id);
        let row = select.optional(&mut *self.read().await?).await?;
        row.map(|row| self.vault.open(id, &row.get::<String>("question")?)).transpose()
    }

    pub async fn answer(&self, id: &str, answer: &impl Serialize) -> Result<()> {
        let update = sql("UPDATE inspections SET answer = $2 WHERE id = $1");
        self.change(update.bind(id).bind(self.vault.seal(id, answer)?)).await.map(drop)
    }

    /// Deletes the inspection, and returns its answer if it has one.
    pub async fn collect_answer<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        let delete = sql("DELETE FROM inspections WHERE id = $1 RETURNING answer AS value").bind(id);
        let sealed: Option<String> = delete.value(&mut *self.writers.acquire().await?).await?;
        sealed.map(|sealed| self.vault.open(id, &sealed)).transpose()
    }
}
