//! TLS for one FTP session.
//!
//! Servers demand that each data connection resumes its own control connection's TLS session, so every session has its
//! own configuration, and with it its own resumption cache.

use std::io;
use std::sync::{Arc, LazyLock};

use longshore_model::{DataSource, ErrorCode, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::tickets::Tickets;
use crate::acknowledging::Acknowledging;
use crate::link::server;

static SYSTEM_ROOTS: LazyLock<Vec<CertificateDer<'static>>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

pub(super) struct Tls {
    pub connector: TlsConnector,
    pub name: ServerName<'static>,
    pub tickets: Arc<Tickets>,
}

impl Tls {
    /// Trusts the source's `caCertificate` alone or, with none, the system's authorities.
    pub fn new(source: &DataSource) -> Result<Self> {
        let invalid = |key: &str, cause: &dyn std::fmt::Display| {
            ErrorCode::InvalidConfig.because(format!("the `{key}` of `{}` can't be used for TLS: {cause}", source.name))
        };
        let pem = source.ca_certificate.as_deref();
        let given = CertificateDer::pem_slice_iter(pem.unwrap_or_default().as_bytes()).collect::<Result<Vec<_>, _>>();
        let given = given.map_err(|error| invalid("caCertificate", &error))?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(if pem.is_some() { given.clone() } else { SYSTEM_ROOTS.clone() });

        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
        let chains = chains.map_err(|_| match pem {
            Some(_) => invalid("caCertificate", &"it holds no PEM certificate"),
            None => untrusted(source, "this machine has no certificate authorities"),
        })?;
        let mut config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| ErrorCode::Internal.because(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier { chains, given }))
            .with_no_client_auth();
        let tickets = Arc::<Tickets>::default();
        config.resumption = Resumption::store(tickets.clone());
        let name = ServerName::try_from(source.host().trim_matches(['[', ']']).to_owned());
        Ok(Self { connector: Arc::new(config).into(), name: name.map_err(|error| invalid("host", &error))?, tickets })
    }

    pub async fn secure(&self, socket: TcpStream) -> io::Result<TlsStream<Acknowledging>> {
        self.connector.connect(self.name.clone(), Acknowledging(socket)).await
    }
}

pub(super) fn untrusted(source: &DataSource, cause: &str) -> longshore_model::Error {
    ErrorCode::HostKey.because(format!(
        "the certificate of {} is not trusted: {cause}; set `caCertificate` to it or to its issuer's, \
         and `host` to a name that it holds",
        server(source)
    ))
}

/// Also accepts a certificate that is itself in `caCertificate`, until it expires. The self-signed ones that FTP
/// servers make for themselves often name no host and claim to be an authority, which no chain check allows.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    given: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        use CertificateError::{Expired, ExpiredContext};
        match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(fault))
                if self.given.contains(certificate) && !matches!(fault, Expired | ExpiredContext { .. }) =>
            {
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
