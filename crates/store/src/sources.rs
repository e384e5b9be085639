//! Data sources, the host keys seen at them, and the pause after a refused login.

use chrono::{DateTime, TimeDelta, Utc};
use longshore_model::{AuditAction, Change, DataSource, HasSecrets, Job, SourceType};

use crate::conditions::{bind_creation, created_by};
use crate::sql::{Db, Row, Sql, json, sql};
use crate::{Audited, CreationKey, Error, IfMatch, Page, PageRequest, Result, Store};

/// How long a source is left alone after it refused a login, so that polling doesn't lock the account.
const LOCK_OUT: TimeDelta = TimeDelta::minutes(15);

#[derive(Clone, Debug)]
pub struct StoredSource {
    /// With its secrets.
    pub source: DataSource,
    pub seen_host_key: Option<String>,
    /// Until when its runs fail without connecting, if they do now.
    pub locked_until: Option<DateTime<Utc>>,
}

impl Store {
    pub async fn create_source(&self, source: &DataSource) -> Result<()> {
        self.create_source_once(source, None).await
    }

    /// Does nothing if an earlier request with this key has created it.
    pub async fn create_source_once(&self, source: &DataSource, key: Option<&CreationKey>) -> Result<()> {
        let mut tx = self.write().await?;
        self.create_source_in(&mut tx, source, key).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn create_source_in(
        &self,
        db: &mut Db,
        source: &DataSource,
        key: Option<&CreationKey>,
    ) -> Result<()> {
        let insert = sql("INSERT INTO data_sources (name, spec, secrets, creation_key, creation_request)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING");
        if bind_creation(self.bind_source(insert, source)?, key).execute(db).await? == 0 {
            let taken = || Error::Conflict(format!("there is already a data source `{}`", source.name));
            return created_by(db, "data_sources", "name", key).await?.map(drop).ok_or_else(taken);
        }
        let changes = Change::between(None, Some(source), DataSource::without_secrets);
        self.audit(db, AuditAction::Create, Audited::DataSource(&source.name), changes).await
    }

    pub async fn replace_source(&self, source: &DataSource) -> Result<()> {
        self.replace_source_if(source, &IfMatch::Any).await
    }

    /// Stores exactly what it is given, and lifts a lock-out.
    pub async fn replace_source_if(&self, source: &DataSource, condition: &IfMatch) -> Result<()> {
        let mut tx = self.write().await?;
        self.replace_source_in(&mut tx, source, condition).await?;
        sql("UPDATE data_sources SET locked_until = NULL WHERE name = $1").bind(&source.name).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn replace_source_in(
        &self,
        db: &mut Db,
        source: &DataSource,
        condition: &IfMatch,
    ) -> Result<Vec<Change>> {
        let stored = self.lock_source(db, &source.name, condition).await?;
        let changes = Change::between(Some(&stored), Some(source), DataSource::without_secrets);
        if changes.is_empty() {
            return Ok(changes);
        }
        refuse_other_type(db, &stored, source.kind).await?;
        let update = sql("UPDATE data_sources SET spec = $2, secrets = $3, locked_until = NULL WHERE name = $1");
        self.bind_source(update, source)?.execute(db).await?;
        self.audit(db, AuditAction::Update, Audited::DataSource(&source.name), changes.clone()).await?;
        Ok(changes)
    }

    /// Fails as a replace would that gave `stored` this type.
    pub async fn check_source_type(&self, stored: &DataSource, kind: SourceType) -> Result<()> {
        refuse_other_type(&mut *self.read().await?, stored, kind).await
    }

    /// Changes whenever the definition does, secrets included.
    pub fn source_version(&self, source: &DataSource) -> String {
        self.vault.digest(source)
    }

    fn bind_source(&self, statement: Sql, source: &DataSource) -> Result<Sql> {
        let (spec, secrets) = source.split_secrets();
        Ok(statement.bind(&source.name).bind(json(&spec)).bind(self.vault.seal(&source.name, &secrets)?))
    }

    async fn lock_source(&self, db: &mut Db, name: &str, condition: &IfMatch) -> Result<DataSource> {
        let row = sql("SELECT * FROM data_sources WHERE name = $1").bind(name).locking().optional(db).await?;
        let source = self.source_of(&row.ok_or_else(|| Error::no_such("data source", name))?)?.source;
        condition.check(&self.source_version(&source), "data source", name)?;
        Ok(source)
    }

    pub async fn delete_source(&self, name: &str, condition: &IfMatch) -> Result<()> {
        let mut tx = self.write().await?;
        self.delete_source_in(&mut tx, name, condition).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn delete_source_in(&self, db: &mut Db, name: &str, condition: &IfMatch) -> Result<()> {
        let stored = self.lock_source(db, name, condition).await?;
        refuse_in_use(db, name, "give them another data source, or delete them, first").await?;
        crate::runs::refuse_if_a_run_needs(db, name).await?;
        sql("DELETE FROM data_sources WHERE name = $1").bind(name).execute(db).await?;
        let changes = Change::between(Some(&stored), None, DataSource::without_secrets);
        self.audit(db, AuditAction::Delete, Audited::DataSource(name), changes).await
    }

    pub async fn source(&self, name: &str) -> Result<StoredSource> {
        let mut db = self.read().await?;
        let row = sql("SELECT * FROM data_sources WHERE name = $1").bind(name).optional(&mut db).await?;
        let mut stored = self.source_of(&row.ok_or_else(|| Error::no_such("data source", name))?)?;
        stored.seen_host_key = seen_host_key(&mut db, &stored.source).await?;
        Ok(stored)
    }

    /// The reader's and the writer's, without their host keys.
    pub async fn sources_of(&self, job: &Job) -> Result<(StoredSource, StoredSource)> {
        let reader = job.reader.data_source.as_str();
        let writer = job.writer.data_source();
        let select = sql("SELECT * FROM data_sources WHERE name IN ($1, $2)").bind(reader).bind(writer);
        let rows = select.all(&mut *self.read_by_key().await?).await?;
        let named = |name: &str| {
            let row = rows.iter().find(|row| row.get::<String>("name").is_ok_and(|found| found == name));
            self.source_of(row.ok_or_else(|| Error::no_such("data source", name))?)
        };
        Ok((named(reader)?, named(writer)?))
    }

    pub async fn sources(&self, page: &PageRequest) -> Result<Page<StoredSource>> {
        let mut db = self.read().await?;
        let list = sql("SELECT * FROM data_sources").append("WHERE name >", page.after::<String>()?);
        let rows = list.append("ORDER BY name LIMIT", Some(page.fetch_limit())).all(&mut db).await?;
        let mut found = Page::of(rows, page, "name", |row| self.source_of(row))?;
        for stored in &mut found.items {
            stored.seen_host_key = seen_host_key(&mut db, &stored.source).await?;
        }
        Ok(found)
    }

    fn source_of(&self, row: &Row) -> Result<StoredSource> {
        let source = self.vault.open_definition(row)?;
        let locked_until = row.get::<Option<DateTime<Utc>>>("locked_until")?.filter(|until| *until > self.now());
        Ok(StoredSource { source, seen_host_key: None, locked_until })
    }

    /// The key that is remembered under this source's name, host and port.
    pub async fn seen_host_key(&self, source: &DataSource) -> Result<Option<String>> {
        seen_host_key(&mut *self.read().await?, source).await
    }

    /// Stores `fingerprint` unless a key was seen at this source's host and port before. Returns the stored one.
    pub async fn first_seen_host_key(&self, source: &DataSource, fingerprint: &str) -> Result<String> {
        if let Some(seen) = self.seen_host_key(source).await? {
            return Ok(seen);
        }
        let mut tx = self.write().await?;
        let insert = sql("INSERT INTO host_keys (source, address, fingerprint)
             SELECT name, $2, $3 FROM data_sources WHERE name = $1 ON CONFLICT DO NOTHING");
        insert.bind(&source.name).bind(address(source)).bind(fingerprint).execute(&mut tx).await?;
        let seen = seen_host_key(&mut tx, source).await?;
        tx.commit().await?;
        Ok(seen.unwrap_or_else(|| fingerprint.to_owned()))
    }

    /// Begins a lock-out after `source` refused a login or, with `false`, ends it. A source that was replaced since it
    /// was read is left alone: the login used other credentials.
    pub async fn set_lock_out(&self, source: &DataSource, is_refused: bool) -> Result<()> {
        let mut tx = self.write().await?;
        let row =
            sql("SELECT * FROM data_sources WHERE name = $1").bind(&source.name).locking().optional(&mut tx).await?;
        if row.map(|row| self.source_of(&row)).transpose()?.is_some_and(|stored| stored.source == *source) {
            let update = sql("UPDATE data_sources SET locked_until = $2 WHERE name = $1").bind(&source.name);
            update.bind(is_refused.then(|| self.now() + LOCK_OUT)).execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn refuse_other_type(db: &mut Db, stored: &DataSource, kind: SourceType) -> Result<()> {
    if stored.kind == kind {
        return Ok(());
    }
    let advice = format!("its `type` must stay `{}`, so create another data source and move them to it", stored.kind);
    refuse_in_use(db, &stored.name, &advice).await
}

async fn refuse_in_use(db: &mut Db, name: &str, advice: &str) -> Result<()> {
    let jobs = sql("SELECT name FROM jobs WHERE reader_source = $1 OR writer_source = $1 ORDER BY name");
    let jobs = jobs.bind(name).all(db).await?.iter().map(|row| row.get("name")).collect::<Result<_>>()?;
    Error::if_used_by(jobs, &format!("the data source `{name}` is in use by"), advice)
}

fn address(source: &DataSource) -> String {
    format!("{}:{}", source.host().to_lowercase(), source.port())
}

async fn seen_host_key(db: &mut Db, source: &DataSource) -> Result<Option<String>> {
    if source.kind != SourceType::Sftp {
        return Ok(None);
    }
    let seen = sql("SELECT MAX(fingerprint) AS value FROM host_keys WHERE source = $1 AND address = $2");
    seen.bind(&source.name).bind(address(source)).value(db).await
}
