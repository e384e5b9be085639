//! SSH authentication. The password is sent once, by one method, since servers count each try towards a lock-out.

use std::sync::Arc;

use longshore_model::{DataSource, ErrorCode, Result};
use russh::MethodKind;
use russh::client::{AuthResult, Handle, KeyboardInteractiveAuthResponse as Prompting};
use russh::keys::{HashAlg, PrivateKey, PrivateKeyWithHashAlg, decode_secret_key};

use super::jump_host::name_jump_host_keys;
use super::{Failure, HostCheck};
use crate::link::server;

/// Whether the `privateKey` of the source and of its jump host, if they have one, can be read with its `passphrase`.
pub async fn check_private_key(source: &DataSource) -> Result<()> {
    if let Some(jump_host) = source.jump_host_source() {
        decode_key(&jump_host).await.map_err(name_jump_host_keys)?;
    }
    decode_key(source).await.map(drop)
}

/// A passphrase is slow to check on purpose, so this leaves the runtime's threads.
pub(super) async fn decode_key(source: &DataSource) -> Result<Option<Arc<PrivateKey>>> {
    let Some(text) = source.private_key.clone() else { return Ok(None) };
    let passphrase = source.passphrase.clone();
    let decoded = tokio::task::spawn_blocking(move || {
        let text = text.expose().trim_start_matches('\u{feff}').trim();
        let passphrase = passphrase.as_ref().map(|secret| secret.expose());
        decode_secret_key(text, passphrase).map_err(|error| match error {
            _ if text.contains("DEK-Info:") && !text.contains("DEK-Info: AES-128-CBC") => {
                "its old PEM encryption is not supported; rewrite it with `ssh-keygen -p -f FILE`".to_owned()
            }
            _ if !text.starts_with("-----BEGIN") && !text.starts_with("PuTTY") => {
                "it must be the private key's whole text, not its path or the public key".to_owned()
            }
            russh::keys::Error::KeyIsEncrypted => "it is encrypted; set `passphrase`".to_owned(),
            error if passphrase.is_some() => format!("check `passphrase` ({error})"),
            error => error.to_string(),
        })
    });
    match decoded.await.map_err(|error| ErrorCode::Internal.because(error.to_string()))? {
        Ok(key) => Ok(Some(key.into())),
        Err(cause) => {
            Err(ErrorCode::Authentication
                .because(format!("the `privateKey` of `{}` can't be read: {cause}", source.name)))
        }
    }
}

pub(super) async fn log_in(
    handle: &mut Handle<HostCheck>,
    source: &DataSource,
    key: Option<Arc<PrivateKey>>,
) -> Result<(), Failure> {
    let username = source.username();
    let mut result = match &key {
        Some(key) => with_key(handle, source, key).await?,
        None => handle.authenticate_none(username).await?,
    };
    if let AuthResult::Failure { remaining_methods, .. } = &result {
        match source.password.as_ref().map(|secret| secret.expose()) {
            _ if remaining_methods.is_empty() => return Err(russh::Error::Disconnect.into()),
            Some(password) if remaining_methods.contains(&MethodKind::Password) => {
                result = handle.authenticate_password(username, password).await?;
            }
            Some(password) if remaining_methods.contains(&MethodKind::KeyboardInteractive) => {
                result = answer_prompt(handle, username, password).await?;
            }
            _ => {}
        }
    }
    // A server may want the password first and the key after it.
    if let (AuthResult::Failure { partial_success: true, remaining_methods }, Some(key)) = (&result, &key)
        && remaining_methods.contains(&MethodKind::PublicKey)
    {
        result = with_key(handle, source, key).await?;
    }
    let AuthResult::Failure { remaining_methods, .. } = result else { return Ok(()) };
    let methods: Vec<&str> = remaining_methods.iter().map(Into::into).collect();
    Err(Failure::Other(ErrorCode::Authentication.because(format!(
        "{} refused {username}; check `username`, `password` and `privateKey` (it takes: {})",
        server(source),
        methods.join(", ")
    ))))
}

async fn with_key(
    handle: &mut Handle<HostCheck>,
    source: &DataSource,
    key: &Arc<PrivateKey>,
) -> Result<AuthResult, russh::Error> {
    let mut hash = None;
    if key.algorithm().is_rsa() {
        let if_unsaid = (source.legacy_algorithms != Some(true)).then_some(HashAlg::Sha256);
        hash = handle.best_supported_rsa_hash().await?.unwrap_or(if_unsaid);
    }
    handle.authenticate_publickey(source.username(), PrivateKeyWithHashAlg::new(key.clone(), hash)).await
}

/// Answers the first hidden prompt with the password, and gives up at a second.
async fn answer_prompt(
    handle: &mut Handle<HostCheck>,
    username: &str,
    password: &str,
) -> Result<AuthResult, russh::Error> {
    let mut password = Some(password);
    let mut response = handle.authenticate_keyboard_interactive_start(username, None).await?;
    loop {
        let prompts = match response {
            Prompting::Success => return Ok(AuthResult::Success),
            Prompting::Failure { remaining_methods, partial_success } => {
                return Ok(AuthResult::Failure { remaining_methods, partial_success });
            }
            Prompting::InfoRequest { prompts, .. } => prompts,
        };
        let answers = prompts.iter().map(|prompt| if prompt.echo { Some(username) } else { password.take() });
        let Some(answers) = answers.map(|answer| answer.map(str::to_owned)).collect() else {
            let remaining_methods = [MethodKind::KeyboardInteractive].as_slice().into();
            return Ok(AuthResult::Failure { remaining_methods, partial_success: false });
        };
        response = handle.authenticate_keyboard_interactive_respond(answers).await?;
    }
}
