//! The certificate that we show to a server that asks for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use longshore_model::{DataSource, Result};
use rustls::client::ResolvesClientCert;
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::CertifiedKey;
use rustls::{InconsistentKeys, SignatureScheme};

use super::{certificates_in, unusable};

#[derive(Debug, Default)]
pub(super) struct Identity {
    key: Option<Arc<CertifiedKey>>,
    /// Under TLS 1.2, a server that refuses our certificate sends the same alert as one that shares no cipher with us.
    was_asked_for: AtomicBool,
}

impl Identity {
    pub fn of(source: &DataSource) -> Result<Self> {
        let Some(pem) = &source.client_certificate else { return Ok(Self::default()) };
        let chain = certificates_in(pem);
        if chain.is_empty() {
            return Err(unusable(source, "clientCertificate", "it holds no PEM certificate"));
        }
        let text = source.client_key.as_ref().ok_or_else(|| unusable(source, "clientKey", "it is not set"))?.expose();
        if text.contains("ENCRYPTED") {
            return Err(unusable(source, "clientKey", "it is encrypted; `openssl pkey -in FILE` prints it plain"));
        }
        let key = PrivateKeyDer::from_pem_slice(text.as_bytes());
        let key = key.map_err(|_| unusable(source, "clientKey", "it must be the private key's text in PEM form"))?;
        let key = any_supported_type(&key).map_err(|error| unusable(source, "clientKey", error))?;
        let key = CertifiedKey::new(chain, key);
        if key.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(unusable(source, "clientKey", "it is not the key of `clientCertificate`"));
        }
        Ok(Self { key: Some(key.into()), ..Self::default() })
    }

    pub fn was_asked_for(&self) -> bool {
        self.was_asked_for.load(Ordering::Relaxed)
    }
}

impl ResolvesClientCert for Identity {
    fn resolve(&self, _issuers: &[&[u8]], _schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.was_asked_for.store(true, Ordering::Relaxed);
        self.key.clone()
    }

    fn has_certs(&self) -> bool {
        self.key.is_some()
    }
}
