//! Users and their password hashes. There is always at least one admin, and the last who can log in stays able to.

use longshore_model::{AuditAction, Change, Job, Language, Role, User};
use serde_json::{Value, json};

use crate::conditions::{bind_creation, created_by};
use crate::credentials::insert_token;
use crate::sql::{Db, Row, Sql, sql, word};
use crate::{Audited, CreationKey, Error, IfMatch, Page, PageRequest, Result, Store};

#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    pub user: User,
    pub password_hash: Option<String>,
}

const INSERT: &str = "INSERT INTO users (name, email, role, password_hash, language, creation_key, creation_request)
    VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";

impl Store {
    pub async fn has_users(&self) -> Result<bool> {
        sql("SELECT COUNT(*) AS value FROM users").value(&mut *self.read().await?).await
    }

    /// Does nothing if an earlier request with this key has created the user.
    pub async fn create_account(&self, account: &Account, key: Option<&CreationKey>) -> Result<()> {
        let mut tx = self.write().await?;
        let is_new = bind_creation(bound(INSERT, account), key).execute(&mut tx).await? == 1;
        if !is_new && created_by(&mut tx, "users", "name", key).await?.is_none() {
            return Err(Error::Conflict(format!("there is already a user `{}`", account.user.name)));
        }
        if is_new {
            self.audit(&mut tx, AuditAction::Create, Audited::User(&account.user.name), changes(None, Some(account)))
                .await?;
        }
        Ok(tx.commit().await?)
    }

    /// Creates a user together with a token. False if another daemon has just done so.
    pub async fn create_first_account(&self, account: &Account, token_digest: Option<&str>) -> Result<bool> {
        let mut tx = self.write().await?;
        let is_new = bind_creation(bound(INSERT, account), None).execute(&mut tx).await? == 1;
        if is_new {
            self.audit(&mut tx, AuditAction::Create, Audited::User(&account.user.name), changes(None, Some(account)))
                .await?;
        }
        if let Some(digest) = token_digest.filter(|_| is_new) {
            insert_token(&mut tx, digest, &self.new_token("first start", &account.user.name, None), None).await?;
        }
        tx.commit().await?;
        Ok(is_new)
    }

    /// A change of password ends the user's sessions.
    pub async fn replace_account(&self, account: &Account, condition: &IfMatch) -> Result<()> {
        let mut tx = self.write().await?;
        let name = &account.user.name;
        refuse_last_admin(&mut tx, name, Some(account)).await?;
        let stored = self.lock_account(&mut tx, name, condition).await?;
        if stored.password_hash != account.password_hash {
            sql("DELETE FROM sessions WHERE owner = $1").bind(name).execute(&mut tx).await?;
        }
        let update = "UPDATE users SET email = $2, role = $3, password_hash = $4, language = $5 WHERE name = $1";
        bound(update, account).execute(&mut tx).await?;
        if stored != *account {
            self.audit(&mut tx, AuditAction::Update, Audited::User(name), changes(Some(&stored), Some(account)))
                .await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn set_language(&self, name: &str, language: Language) -> Result<()> {
        let mut tx = self.write().await?;
        let row = sql("SELECT * FROM users WHERE name = $1").bind(name).locking().optional(&mut tx).await?;
        let stored = row.as_ref().map(account_of).transpose()?;
        let Some(stored) = stored.filter(|stored| stored.user.language != Some(language)) else {
            return Ok(tx.rollback().await?);
        };
        let mut chosen = stored.clone();
        chosen.user.language = Some(language);
        sql("UPDATE users SET language = $2 WHERE name = $1").bind(name).bind(word(&language)).execute(&mut tx).await?;
        self.audit(&mut tx, AuditAction::Update, Audited::User(name), changes(Some(&stored), Some(&chosen))).await?;
        Ok(tx.commit().await?)
    }

    /// The user's alerts go too, so that a later user of that name doesn't get them.
    pub async fn delete_account(&self, name: &str, condition: &IfMatch) -> Result<()> {
        let mut tx = self.write().await?;
        refuse_last_admin(&mut tx, name, None).await?;
        let stored = self.lock_account(&mut tx, name, condition).await?;
        refuse_recipient(&mut tx, name).await?;
        self.audit(&mut tx, AuditAction::Delete, Audited::User(name), changes(Some(&stored), None)).await?;
        sql("DELETE FROM users WHERE name = $1").bind(name).execute(&mut tx).await?;
        sql("DELETE FROM alerts WHERE recipient = $1").bind(name).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    async fn lock_account(&self, db: &mut Db, name: &str, condition: &IfMatch) -> Result<Account> {
        let row = sql("SELECT * FROM users WHERE name = $1").bind(name).locking().optional(db).await?;
        let account = account_of(&row.ok_or_else(|| Error::no_such("user", name))?)?;
        condition.check(&self.account_version(&account), "user", name)?;
        Ok(account)
    }

    /// Changes whenever the user or their password does.
    pub fn account_version(&self, account: &Account) -> String {
        self.vault.digest(&(&account.user, &account.password_hash))
    }

    pub async fn account(&self, name: &str) -> Result<Option<Account>> {
        let select = sql("SELECT * FROM users WHERE name = $1").bind(name);
        select.optional(&mut *self.read_by_key().await?).await?.as_ref().map(account_of).transpose()
    }

    pub async fn users(&self, page: &PageRequest) -> Result<Page<User>> {
        let list = sql("SELECT * FROM users").append("WHERE name >", page.after::<String>()?);
        let rows = list.append("ORDER BY name LIMIT", Some(page.fetch_limit())).all(&mut *self.read().await?).await?;
        Page::of(rows, page, "name", user_of)
    }

    pub async fn all_users(&self) -> Result<Vec<User>> {
        Ok(self.users(&PageRequest { limit: u32::MAX, cursor: None }).await?.items)
    }
}

/// Checks what would be left once the user `name` is replaced or, with `None`, deleted. Locks every admin, so that two
/// of them can't each remove the other.
async fn refuse_last_admin(db: &mut Db, name: &str, replacement: Option<&Account>) -> Result<()> {
    let rows = sql("SELECT * FROM users WHERE role = 'admin' ORDER BY name").locking().all(db).await?;
    let before = rows.iter().map(account_of).collect::<Result<Vec<_>>>()?;
    let others = before.iter().filter(|admin| admin.user.name != name);
    let after: Vec<_> = others.chain(replacement.filter(|account| account.user.role == Role::Admin)).collect();
    let can_log_in = |account: &Account| account.password_hash.is_some();
    if after.is_empty() && !before.is_empty() {
        return Err(Error::Conflict(format!("`{name}` is the last admin; make another one first")));
    }
    if before.iter().any(can_log_in) && !after.into_iter().any(can_log_in) {
        let detail = format!("`{name}` is the last admin who can log in; give another admin a password first");
        return Err(Error::Conflict(detail));
    }
    Ok(())
}

async fn refuse_recipient(db: &mut Db, name: &str) -> Result<()> {
    let mut jobs = Vec::new();
    for row in sql("SELECT spec FROM jobs ORDER BY name").all(db).await? {
        let job: Job = row.json("spec")?;
        if job.alerts.iter().flat_map(|rule| &rule.recipients).any(|recipient| recipient == name) {
            jobs.push(job.name);
        }
    }
    Error::if_used_by(jobs, &format!("the user `{name}` gets the alerts of"), "take the user out of those rules first")
}

fn changes(old: Option<&Account>, new: Option<&Account>) -> Vec<Change> {
    let keys = |Account { user, password_hash }: &Account| json!({"email": user.email, "role": user.role, "language": user.language, "password": password_hash});
    let without_password = |mut keys: Value| {
        keys["password"].take();
        keys
    };
    Change::between(old.map(keys).as_ref(), new.map(keys).as_ref(), without_password)
}

fn bound(statement: &'static str, Account { user, password_hash }: &Account) -> Sql {
    let language = user.language.as_ref().map(word);
    sql(statement).bind(&user.name).bind(&user.email).bind(word(&user.role)).bind(password_hash).bind(&language)
}

pub(crate) fn user_of(row: &Row) -> Result<User> {
    let language = row.get::<Option<String>>("language")?.as_deref().and_then(Language::of_tag);
    Ok(User { name: row.get("name")?, email: row.get("email")?, role: row.word("role")?, language })
}

fn account_of(row: &Row) -> Result<Account> {
    Ok(Account { user: user_of(row)?, password_hash: row.get("password_hash")? })
}
