//! Server certificates under a throwaway authority.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::programs::{run, try_run};
use crate::{HOST, command, temp_folder};

const NEW_KEY: &str = "-newkey rsa:2048 -nodes";

/// A certificate for `127.0.0.1` only, so connecting to `localhost` is a name mismatch. All three are PEM.
pub struct Certificate {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

impl Certificate {
    pub fn generate() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Longshore test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([HOST.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        Self { authority: authority.pem(), certificate: certificate.pem(), key: key.serialize_pem() }
    }

    /// Self-signed, and last valid in 2001.
    pub fn expired() -> Self {
        let key = KeyPair::generate().unwrap();
        let mut parameters = CertificateParams::new([HOST.to_owned()]).unwrap();
        parameters.not_after = rcgen::date_time_ymd(2001, 1, 1);
        let certificate = parameters.self_signed(&key).unwrap().pem();
        Self { authority: certificate.clone(), certificate, key: key.serialize_pem() }
    }

    /// SHA-256, as OpenSSL prints it.
    pub fn fingerprint(&self) -> String {
        let printed =
            try_run(command("openssl").args(["x509", "-noout", "-fingerprint", "-sha256"]), &self.certificate);
        printed.unwrap().trim().rsplit('=').next().unwrap().to_owned()
    }

    /// What `openssl req -x509` makes: it is its own authority, and names the host only as its common name.
    pub fn self_signed() -> Self {
        let folder = temp_folder();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        run(&mut openssl(folder.path(), &format!("req -x509 {NEW_KEY} -keyout key -out certificate -subj /CN={HOST}")));
        Self { authority: read("certificate"), certificate: read("certificate"), key: read("key") }
    }

    /// X.509 version 1, which is what `openssl x509 -req` made before OpenSSL 3.2.
    pub fn version_1() -> Self {
        let folder = temp_folder();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let openssl = |arguments: &str| openssl(folder.path(), arguments);
        run(&mut openssl(&format!("req -x509 {NEW_KEY} -keyout authority-key -out authority -subj /CN=Authority")));
        run(&mut openssl(&format!("req {NEW_KEY} -keyout key -out request -subj /CN={HOST}")));
        let signing = "-in request -CA authority -CAkey authority-key -out certificate";
        if try_run(&mut openssl(&format!("req -x509v1 -config /dev/null {signing}")), "").is_err() {
            run(&mut openssl(&format!("x509 -req {signing}")));
        }
        assert!(run(&mut openssl("x509 -in certificate -noout -text")).contains("Version: 1 "));
        Self { authority: read("authority"), certificate: read("certificate"), key: read("key") }
    }

    pub fn server_config(&self) -> Arc<ServerConfig> {
        self.server_config_with(WebPkiClientVerifier::no_client_auth())
    }

    /// Demands of each client a certificate from the authority of `client`.
    pub fn server_config_for_clients_of(&self, client: &Self) -> Arc<ServerConfig> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(client.authority.as_bytes()).unwrap()).unwrap();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), default_provider().into());
        self.server_config_with(verifier.build().unwrap())
    }

    fn server_config_with(&self, verifier: Arc<dyn ClientCertVerifier>) -> Arc<ServerConfig> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        let builder = ServerConfig::builder_with_provider(default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_client_cert_verifier(verifier);
        Arc::new(builder.with_single_cert(chain, key).unwrap())
    }

    /// Saves the certificate and its key as one file that only the folder's owner can read, as servers demand.
    pub fn save_in(&self, folder: &Path) -> PathBuf {
        let path = folder.join("server.pem");
        fs::write(&path, format!("{}{}", self.certificate, self.key)).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        chown(&path, Some(folder.metadata().unwrap().uid()), None).unwrap();
        path
    }
}

fn openssl(folder: &Path, arguments: &str) -> Command {
    let mut openssl = command("openssl");
    openssl.current_dir(folder).args(arguments.split(' '));
    openssl
}
