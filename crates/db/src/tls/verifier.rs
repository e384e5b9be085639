//! Judges a database's certificate as libpq does.

use longshore_model::{DataSource, SslMode};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificate::Certificate;

#[derive(Debug)]
pub struct Verifier {
    /// None if nothing is checked.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Trusts the source's `caCertificate` alone or, with none, the system's authorities.
    pub fn new(source: &DataSource, algorithms: WebPkiSupportedAlgorithms) -> Self {
        let mode = source.ssl_mode.unwrap_or_default();
        let trusted = match (&source.ca_certificate, mode) {
            (Some(pem), _) => Some(CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(Result::ok).collect()),
            (None, SslMode::VerifyCa | SslMode::VerifyFull) => Some(rustls_native_certs::load_native_certs().certs),
            (None, _) => None,
        };
        Self { trusted, checks_name: mode == SslMode::VerifyFull, algorithms }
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
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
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
        if self.checks_name {
            check_name(encoded, name)?;
        }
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
        if self.trusted.is_none() || parse(certificate)?.has_signed(message, signed.signature(), algorithms) {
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
        if self.trusted.is_none() {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature_with_raw_key(message, &parse(certificate)?.key_info.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
