//! Making and checking credentials.
//!
//! Tokens and sessions are long and random, so a fast digest protects them. Passwords are not, and get argon2.

use anyhow::Context;
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use aws_lc_rs::digest::SHA256;
use longshore_model::Secret;
use tokio::sync::Semaphore;

/// Each argon2 computation holds 19 MiB and a core.
static HASHING_PERMITS: Semaphore = Semaphore::const_new(2);

/// A random text that is shown once, and the digest that is stored.
pub struct Credential {
    pub text: Secret,
    pub digest: String,
}

impl Credential {
    pub fn generate() -> anyhow::Result<Self> {
        let mut bytes = [0; 24];
        aws_lc_rs::rand::fill(&mut bytes).context("the system gave no random bytes")?;
        let text = hex::encode(bytes);
        Ok(Self { digest: digest(&text), text: text.into() })
    }
}

pub fn digest(text: &str) -> String {
    hex::encode(aws_lc_rs::digest::digest(&SHA256, text.as_bytes()))
}

pub async fn hash_password(password: &Secret) -> anyhow::Result<String> {
    let password = password.clone();
    hashing(move || Ok(Argon2::default().hash_password(password.expose().as_bytes())?.to_string())).await
}

/// Takes as long with no hash as with one, so that the time of a refusal doesn't tell which names exist.
pub async fn verify_password(password: &Secret, hash: Option<String>) -> anyhow::Result<bool> {
    let Some(hash) = hash else { return hash_password(password).await.map(|_| false) };
    let password = password.clone();
    hashing(move || {
        let hash = PasswordHash::new(&hash)?;
        Ok(Argon2::default().verify_password(password.expose().as_bytes(), &hash).is_ok())
    })
    .await
}

async fn hashing<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> anyhow::Result<T> {
    let permit = HASHING_PERMITS.acquire().await?;
    // The permit goes with the work, which carries on even if the caller hangs up.
    tokio::task::spawn_blocking(move || {
        let _permit = permit;
        work()
    })
    .await?
}
