//! The user `admin`, at a start.

use std::io::Write;

use anyhow::Context;
use longshore_model::{Role, User};
use longshore_store::{Account, IfMatch, Store};
use tempfile::NamedTempFile;

use super::ADMIN;
use super::credentials::{Credential, hash_password, verify_password};
use crate::config::Config;

/// Creates `admin` at the first start. Later, a configured token or password restores that user: it is the way back
/// in when every other credential is lost.
pub async fn bootstrap(store: &Store, config: &Config) -> anyhow::Result<()> {
    if !store.has_users().await? {
        create_first_admin(store, config).await?;
    }
    if config.admin_token.is_none() && config.admin_password.is_none() {
        return Ok(());
    }
    let stored = store.account(ADMIN).await?;
    let mut admin = stored.clone().unwrap_or_else(|| new_admin(None));
    admin.user.role = Role::Admin;
    if let Some(password) = &config.admin_password
        && !verify_password(password, admin.password_hash.clone()).await?
    {
        if admin.password_hash.is_some() {
            tracing::warn!("`admin_password` has replaced the password of `{ADMIN}`; unset it to keep one of your own");
        }
        admin.password_hash = Some(hash_password(password).await?);
    }
    match stored {
        None => store.create_account(&admin, None).await?,
        Some(stored) if stored != admin => store.replace_account(&admin, &IfMatch::Any).await?,
        Some(_) => {}
    }
    Ok(())
}

fn new_admin(password_hash: Option<String>) -> Account {
    Account { user: User { name: ADMIN.to_owned(), email: None, role: Role::Admin, language: None }, password_hash }
}

async fn create_first_admin(store: &Store, config: &Config) -> anyhow::Result<()> {
    let password = config.admin_password.is_none().then(Credential::generate).transpose()?;
    let token = config.admin_token.is_none().then(Credential::generate).transpose()?;

    // A temporary file is the owner's alone. It gets its name only if this daemon is the one that creates the user.
    let path = config.credentials_file();
    let cant_write = || format!("can't write {}", path.display());
    let mut file = NamedTempFile::new_in(&config.data_dir).with_context(cant_write)?;
    writeln!(file, "name: {ADMIN}")?;
    for (label, credential) in [("password", &password), ("token", &token)] {
        if let Some(credential) = credential {
            writeln!(file, "{label}: {}", credential.text.expose())?;
        }
    }
    file.as_file().sync_all()?;

    let hash = match &password {
        Some(password) => Some(hash_password(&password.text).await?),
        None => None,
    };
    let token_digest = token.as_ref().map(|token| token.digest.as_str());
    let is_created = store.create_first_account(&new_admin(hash), token_digest).await?;
    if is_created && (password.is_some() || token.is_some()) {
        file.persist(&path).with_context(cant_write)?;
        eprintln!("Created the user `{ADMIN}`. Its credentials are in {}", path.display());
    }
    Ok(())
}
