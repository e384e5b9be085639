//! API tokens and console sessions. The store sees only their digests.

use chrono::{DateTime, Utc};
use longshore_model::{AuditAction, Change, Token, User};
use serde_json::json;

use crate::accounts::user_of;
use crate::conditions::{bind_creation, created_by};
use crate::sql::{Db, Row, sql};
use crate::{Audited, CreationKey, Error, Page, PageRequest, Result, Store, new_id};

impl Store {
    /// A token's text is never stored, so it can't be told twice. If an earlier request with this key has created the
    /// token, it gets `digest` in place of the one whose text was lost.
    pub async fn create_token(
        &self,
        digest: &str,
        name: &str,
        user: &str,
        expires_at: Option<DateTime<Utc>>,
        key: Option<&CreationKey>,
    ) -> Result<Token> {
        let mut tx = self.write().await?;
        let mut token = self.new_token(name, user, expires_at);
        if !insert_token(&mut tx, digest, &token, key).await? {
            let earlier = created_by(&mut tx, "tokens", "id", key).await?;
            let renew = sql("UPDATE tokens SET digest = $2 WHERE id = $1 RETURNING *").bind(earlier).bind(digest);
            let renewed = renew.optional(&mut tx).await?;
            token = token_of(&renewed.ok_or_else(|| Error::invalid("/user", format!("there is no user `{user}`")))?)?;
        }
        let keys = json!({"name": token.name, "user": token.user, "expiresAt": token.expires_at});
        self.audit(&mut tx, AuditAction::Create, Audited::Token(&token.id), Change::asked(keys)).await?;
        tx.commit().await?;
        Ok(token)
    }

    pub(crate) fn new_token(&self, name: &str, user: &str, expires_at: Option<DateTime<Utc>>) -> Token {
        Token { id: new_id(), name: name.to_owned(), user: user.to_owned(), created_at: self.now(), expires_at }
    }

    pub async fn tokens(&self, page: &PageRequest) -> Result<Page<Token>> {
        let list = sql("SELECT * FROM tokens").append("WHERE id >", page.after::<String>()?);
        let rows = list.append("ORDER BY id LIMIT", Some(page.fetch_limit())).all(&mut *self.read().await?).await?;
        Page::of(rows, page, "id", token_of)
    }

    pub async fn delete_token(&self, id: &str) -> Result<()> {
        let mut tx = self.write().await?;
        if sql("DELETE FROM tokens WHERE id = $1").bind(id).execute(&mut tx).await? == 0 {
            return Err(Error::no_such("token", id));
        }
        self.audit(&mut tx, AuditAction::Delete, Audited::Token(id), Vec::new()).await?;
        Ok(tx.commit().await?)
    }

    /// With the token's id.
    pub async fn user_of_token(&self, digest: &str) -> Result<Option<(User, String)>> {
        self.owner("tokens", digest).await?.map(|row| Ok((user_of(&row)?, row.get("id")?))).transpose()
    }

    /// Also clears away the sessions that have expired.
    pub async fn create_session(&self, digest: &str, user: &str, expires_at: DateTime<Utc>) -> Result<()> {
        let mut tx = self.write().await?;
        sql("DELETE FROM sessions WHERE expires_at <= $1").bind(self.now()).execute(&mut tx).await?;
        let insert = sql("INSERT INTO sessions (digest, owner, expires_at) VALUES ($1, $2, $3)");
        insert.bind(digest).bind(user).bind(expires_at).execute(&mut tx).await?;
        self.audit(&mut tx, AuditAction::Login, Audited::User(user), Vec::new()).await?;
        Ok(tx.commit().await?)
    }

    pub async fn delete_session(&self, digest: &str) -> Result<()> {
        let mut tx = self.write().await?;
        for row in sql("DELETE FROM sessions WHERE digest = $1 RETURNING owner").bind(digest).all(&mut tx).await? {
            self.audit(&mut tx, AuditAction::Logout, Audited::User(&row.get::<String>("owner")?), Vec::new()).await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn user_of_session(&self, digest: &str) -> Result<Option<User>> {
        self.owner("sessions", digest).await?.as_ref().map(user_of).transpose()
    }

    async fn owner(&self, table: &'static str, digest: &str) -> Result<Option<Row>> {
        let id = if table == "tokens" { "id" } else { "''" };
        let find = sql(format!(
            "SELECT users.*, {id} AS id FROM {table} JOIN users ON users.name = owner
             WHERE digest = $1 AND (expires_at IS NULL OR expires_at > $2)"
        ));
        find.bind(digest).bind(self.now()).optional(&mut *self.read_by_key().await?).await
    }
}

/// False if its user doesn't exist, or the key was used before.
pub(crate) async fn insert_token(db: &mut Db, digest: &str, token: &Token, key: Option<&CreationKey>) -> Result<bool> {
    let insert = sql("INSERT INTO tokens
         (id, digest, name, owner, created_at, expires_at, creation_key, creation_request)
         SELECT $1, $2, $3, name, $4, $5, $7, $8 FROM users WHERE name = $6 ON CONFLICT DO NOTHING");
    let insert = insert.bind(&token.id).bind(digest).bind(&token.name).bind(token.created_at).bind(token.expires_at);
    Ok(bind_creation(insert.bind(&token.user), key).execute(db).await? == 1)
}

fn token_of(row: &Row) -> Result<Token> {
    Ok(Token {
        id: row.get("id")?,
        name: row.get("name")?,
        user: row.get("owner")?,
        created_at: row.get("created_at")?,
        expires_at: row.get("expires_at")?,
    })
}
