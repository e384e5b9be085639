//! Who is calling: passwords, tokens and console sessions.

mod bootstrap;
mod credentials;

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

pub use bootstrap::bootstrap;
pub use credentials::{Credential, hash_password};
use credentials::{digest, verify_password};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use longshore_model::{Secret, User};
use longshore_store::Store;

use crate::config::Config;

/// The user that the first start creates.
pub const ADMIN: &str = "admin";
pub const SESSION_LENGTH: Duration = Duration::from_secs(7 * 86_400);

const TRIES_FOR_A_NAME: Quota = Quota::per_minute(NonZeroU32::new(10).unwrap());
const TRIES_FROM_AN_ADDRESS: Quota = Quota::per_minute(NonZeroU32::new(60).unwrap());

pub struct Auth {
    store: Store,
    /// The configured token is never stored, so it ends as soon as it is no longer configured.
    admin_token_digest: Option<String>,
    tries_by_name: DefaultKeyedRateLimiter<String>,
    tries_by_address: DefaultKeyedRateLimiter<IpAddr>,
}

pub enum PasswordCheck {
    Right(User),
    Wrong,
    TooManyTries { wait: Duration },
}

impl Auth {
    pub fn new(store: Store, config: &Config) -> Self {
        Self {
            store,
            admin_token_digest: config.admin_token.as_ref().map(|token| digest(token.expose())),
            tries_by_name: RateLimiter::keyed(TRIES_FOR_A_NAME),
            tries_by_address: RateLimiter::keyed(TRIES_FROM_AN_ADDRESS),
        }
    }

    /// With the token's id.
    pub async fn user_of_token(&self, token: &str) -> anyhow::Result<Option<(User, String)>> {
        let digest = digest(token);
        if self.admin_token_digest.as_ref() == Some(&digest) {
            return Ok(self.store.account(ADMIN).await?.map(|account| (account.user, "admin_token".to_owned())));
        }
        Ok(self.store.user_of_token(&digest).await?)
    }

    pub async fn user_of_session(&self, session: &str) -> anyhow::Result<Option<User>> {
        Ok(self.store.user_of_session(&digest(session)).await?)
    }

    pub async fn check_password(&self, name: &str, password: &Secret, from: IpAddr) -> anyhow::Result<PasswordCheck> {
        self.tries_by_name.retain_recent();
        self.tries_by_address.retain_recent();
        let allowed = self.tries_by_address.check_key(&from).and_then(|()| self.tries_by_name.check_key(&digest(name)));
        if let Err(refusal) = allowed {
            return Ok(PasswordCheck::TooManyTries { wait: refusal.wait_time_from(self.tries_by_name.clock().now()) });
        }
        let account = self.store.account(name).await?;
        let hash = account.as_ref().and_then(|account| account.password_hash.clone());
        let is_right = verify_password(password, hash).await?;
        Ok(account.filter(|_| is_right).map_or(PasswordCheck::Wrong, |account| PasswordCheck::Right(account.user)))
    }

    /// The new session's text, for its cookie.
    pub async fn open_session(&self, user: &User) -> anyhow::Result<Secret> {
        let session = Credential::generate()?;
        self.store.create_session(&session.digest, &user.name, self.store.now() + SESSION_LENGTH).await?;
        Ok(session.text)
    }

    pub async fn close_session(&self, session: &str) -> anyhow::Result<()> {
        Ok(self.store.delete_session(&digest(session)).await?)
    }
}
