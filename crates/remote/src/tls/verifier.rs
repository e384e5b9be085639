//! Judges a server's certificate. It accepts what OpenSSL's clients do and rustls doesn't: version 1, a self-signed
//! one that claims to be an authority, and one with no name but the common one.

use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificate::Certificate;
use crate::connect::lock;

#[derive(Debug)]
pub enum Trust {
    Anyone,
    /// Only the certificate with this SHA-256 digest, whatever its dates and names.
    Fingerprint([u8; 32]),
    /// These certificates and those that they have issued, within their dates.
    Issuers(Vec<CertificateDer<'static>>, NameCheck),
}

impl Trust {
    pub(crate) fn nobody() -> Self {
        Self::Issuers(Vec::new(), NameCheck::Always)
    }
}

/// When a certificate must name the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameCheck {
    Never,
    /// Unless it is itself one of those trusted. The ones that servers make for themselves often name no host.
    UnlessListed,
    Always,
}

#[derive(Debug)]
pub struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
    /// The digest of the certificate that was refused last.
    refused: Mutex<Vec<u8>>,
}

impl Verifier {
    pub fn new(trust: Trust) -> Arc<Self> {
        let algorithms = rustls::crypto::aws_lc_rs::default_provider().signature_verification_algorithms;
        Arc::new(Self { trust, algorithms, refused: Mutex::default() })
    }

    /// In both forms that `certificateFingerprint` takes.
    pub(super) fn refused_fingerprint(&self) -> String {
        let digest = lock(&self.refused);
        let pairs: Vec<_> = digest.iter().map(|byte| format!("{byte:02X}")).collect();
        format!("SHA256:{} (in hex, {})", BASE64_STANDARD_NO_PAD.encode(&*digest), pairs.join(":"))
    }

    fn check(
        &self,
        encoded: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let (trusted, name_check) = match &self.trust {
            Trust::Anyone => return Ok(()),
            Trust::Fingerprint(wanted) if digest(&SHA256, encoded).as_ref() == wanted => return Ok(()),
            Trust::Fingerprint(_) => return Err(CertificateError::ApplicationVerificationFailure.into()),
            Trust::Issuers(trusted, name_check) => (trusted, *name_check),
        };
        let certificate = parse(encoded)?;
        if now.as_secs() < *certificate.validity.start() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > *certificate.validity.end() {
            return Err(CertificateError::Expired.into());
        }
        let is_given = trusted.contains(encoded);
        if !is_given && certificate.is_version_1 {
            let mut authorities = trusted.iter().filter_map(|authority| Certificate::parse(authority));
            if !authorities.any(|authority| authority.has_issued(&certificate, self.algorithms.all)) {
                return Err(CertificateError::UnknownIssuer.into());
            }
        } else if !is_given {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            let parsed = ParsedCertificate::try_from(encoded)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all)?;
        }
        match name_check {
            NameCheck::Never => Ok(()),
            NameCheck::UnlessListed if is_given => Ok(()),
            NameCheck::UnlessListed | NameCheck::Always => check_name(encoded, name),
        }
    }
}

fn parse<'a>(certificate: &'a CertificateDer<'_>) -> Result<Certificate<'a>, Error> {
    Certificate::parse(certificate).ok_or(CertificateError::BadEncoding.into())
}

/// The common name counts only in a certificate that has no other names.
fn check_name(encoded: &CertificateDer<'_>, name: &ServerName<'_>) -> Result<(), Error> {
    let certificate = parse(encoded)?;
    if !certificate.is_version_1 {
        match verify_server_name(&ParsedCertificate::try_from(encoded)?, name) {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }))
                if presented.is_empty() => {}
            verdict => return verdict,
        }
    }
    let is_named = certificate.common_name().is_some_and(|common| common.eq_ignore_ascii_case(&name.to_str()));
    if is_named { Ok(()) } else { Err(CertificateError::NotValidForName.into()) }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        encoded: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict = self.check(encoded, intermediates, name, now);
        verdict.inspect_err(|_| *lock(&self.refused) = digest(&SHA256, encoded).as_ref().to_vec())?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let of_scheme = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = of_scheme.flat_map(|(_, algorithms)| algorithms.iter());
        // A signature by a key that nobody vouches for proves nothing.
        if matches!(self.trust, Trust::Anyone)
            || parse(certificate)?.has_signed(message, signed.signature(), algorithms)
        {
            Ok(HandshakeSignatureValid::assertion())
        } else {
            Err(CertificateError::BadSignature.into())
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if matches!(self.trust, Trust::Anyone) {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature_with_raw_key(message, &parse(certificate)?.key_info.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
