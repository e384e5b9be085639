//! TLS as a client, for every kind of server: whom to trust, and who we are.

mod certificate;
mod identity;
mod verifier;

use std::sync::{Arc, LazyLock};

use longshore_model::{DataSource, Error, ErrorCode, Result};
use rustls::ClientConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use self::identity::Identity;
pub use self::verifier::{NameCheck, Trust, Verifier};
use crate::link::server;

/// The authorities that this machine trusts.
pub fn system_roots() -> Vec<CertificateDer<'static>> {
    static ROOTS: LazyLock<Vec<CertificateDer<'static>>> =
        LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    ROOTS.clone()
}

/// The certificates in a PEM text, up to the first that is damaged.
pub fn certificates_in(pem: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(Result::ok).collect()
}

/// For a client with no certificate of its own.
pub fn client_config(verifier: Arc<Verifier>) -> ClientConfig {
    ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("aws-lc-rs has both versions")
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth()
}

/// A file source's TLS settings, and what its handshakes have shown.
pub(crate) struct SourceTls {
    verifier: Arc<Verifier>,
    identity: Arc<Identity>,
}

impl SourceTls {
    /// Trusts the `certificateFingerprint` alone, else the `caCertificate` alone, else the system's authorities.
    pub fn new(source: &DataSource) -> Result<Self> {
        let trust = match (source.certificate_digest(), &source.ca_certificate) {
            (Some(digest), _) => Trust::Fingerprint(digest),
            (None, Some(pem)) => match certificates_in(pem) {
                none if none.is_empty() => {
                    return Err(unusable(source, "caCertificate", "it holds no PEM certificate"));
                }
                given => Trust::Issuers(given, NameCheck::UnlessListed),
            },
            (None, None) => Trust::Issuers(system_roots(), NameCheck::Always),
        };
        Ok(Self { verifier: Verifier::new(trust), identity: Arc::new(Identity::of(source)?) })
    }

    pub fn config(&self) -> ClientConfig {
        let mut config = client_config(self.verifier.clone());
        config.client_auth_cert_resolver = self.identity.clone();
        config
    }

    /// A better error than `cause`, if that is a refusal by either side's TLS. The libraries give only its text.
    pub fn explain(&self, source: &DataSource, cause: &str) -> Option<Error> {
        let server = server(source);
        if let Some(at) = cause.find("invalid peer certificate") {
            return Some(self.untrusted(source, &cause[at..]));
        }
        let refusal = &cause[cause.find("received fatal alert").or(cause.find("peer is incompatible"))?..];
        if self.identity.was_asked_for() {
            let verdict = if source.client_key.is_some() { "refused the" } else { "demands a" };
            let error = ErrorCode::Authentication.because(format!("{server} {verdict} `clientCertificate`: {refusal}"));
            return Some(error.with_hint("Set `clientCertificate` and `clientKey` to those that its owner accepts."));
        }
        let mismatches = ["HandshakeFailure", "InsufficientSecurity", "ProtocolVersion", "incompatible"];
        mismatches.iter().any(|word| refusal.contains(word)).then(|| {
            let advice = "TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM, such as ECDHE-RSA-AES128-GCM-SHA256";
            let message = format!(
                "{server} and Longshore share no cipher ({refusal}). It may offer only RSA key exchange, CBC or a TLS \
                 version before 1.2; ask its owner for {advice}"
            );
            ErrorCode::InvalidConfig.because(message).with_hint(format!("Ask the server's owner to enable {advice}."))
        })
    }

    fn untrusted(&self, source: &DataSource, cause: &str) -> Error {
        let by_issuer = "`caCertificate` to it or to its issuer's";
        let advice = match source.kind.keys().any(|key| key == "certificateFingerprint") {
            _ if source.certificate_fingerprint.is_some() => "`certificateFingerprint` to that".to_owned(),
            true => format!("`certificateFingerprint` to that, or {by_issuer}"),
            false => by_issuer.to_owned(),
        };
        ErrorCode::HostKey.because(format!(
            "the certificate of {} is not trusted: {cause}. Its fingerprint is {}; if its owner confirms it, set {advice}",
            server(source),
            self.verifier.refused_fingerprint()
        ))
    }
}

pub(crate) fn unusable(source: &DataSource, key: &str, cause: impl std::fmt::Display) -> Error {
    ErrorCode::InvalidConfig.because(format!("the `{key}` of `{}` can't be used for TLS: {cause}", source.name))
}
