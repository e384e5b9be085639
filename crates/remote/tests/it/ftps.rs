//! TLS for FTP. The conformance suite covers transfers, with session reuse and a proper close demanded.

use longshore_model::ErrorCode;
use longshore_testkit::{Certificate, FileServer, Tls, command, temp_folder};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_certificate_must_come_from_the_authority_and_name_the_host() {
    for tls in [Tls::Explicit, Tls::Implicit] {
        let server = FileServer::vsftpd(tls, "");
        let stranger = Certificate::generate().authority;
        for keys in [json!({"caCertificate": null}), json!({"caCertificate": stranger}), json!({"host": "localhost"})] {
            fails(open(&with(&server.source, keys)).test().await, ErrorCode::HostKey, "`caCertificate`");
        }
    }
}

#[tokio::test]
async fn a_self_signed_certificate_is_trusted_only_when_it_is_given() {
    let folder = temp_folder();
    let [own, other] = ["own", "other"].map(|name| {
        let file = folder.path().join(name).display().to_string();
        let mut openssl = command("openssl");
        openssl.args(["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]);
        let made = openssl.args(["-subj", "/CN=ftp", "-keyout", &format!("{file}.key"), "-out", &file]).output();
        assert!(made.unwrap().status.success());
        file
    });
    let server = FileServer::vsftpd(Tls::Explicit, &format!("rsa_cert_file={own}\nrsa_private_key_file={own}.key"));
    let trusting = |file| open(&with(&server.source, json!({"caCertificate": std::fs::read_to_string(file).unwrap()})));
    trusting(&own).test().await.unwrap();
    fails(trusting(&other).test().await, ErrorCode::HostKey, "not trusted");
}

#[tokio::test]
async fn a_mismatch_with_the_servers_tls_names_the_key_to_change() {
    let (plain, explicit) = (FileServer::ftp(), FileServer::vsftpd(Tls::Explicit, ""));
    let implicit = FileServer::vsftpd(Tls::Implicit, "");
    let test = async |server: &FileServer, keys| open(&with(&server.source, keys)).test().await;
    fails(test(&explicit, json!({"type": "ftp"})).await, ErrorCode::Authentication, "`ftps`");
    fails(test(&explicit, json!({"port": plain.source.port})).await, ErrorCode::InvalidConfig, "doesn't offer TLS");
    fails(test(&explicit, json!({"tls": "implicit"})).await, ErrorCode::Connection, "`tls`");
    fails(test(&implicit, json!({"tls": "explicit", "timeout": "1s"})).await, ErrorCode::Timeout, "`tls`");
}

#[tokio::test]
async fn sessions_are_reused_through_many_uploads_and_under_tls_1_2() {
    for config in ["TLSProtocol TLSv1.2", "TLSProtocol TLSv1.3"] {
        let server = FileServer::proftpd(Tls::Implicit, config);
        let remote = open(&with(&server.source, json!({"maxConnections": 1})));
        for number in 0..8 {
            store(&remote, &format!("/{number}"), b"1").await.unwrap();
        }
        assert_eq!(search(&remote, "/").await.unwrap().files.len(), 8);
        assert_eq!(fetch(&remote, "/7").await.unwrap(), b"1");
    }
}

#[tokio::test]
async fn a_fingerprint_trusts_exactly_one_certificate_even_an_expired_or_old_one() {
    for certificate in [Certificate::expired(), Certificate::version_1()] {
        let folder = temp_folder();
        let file = certificate.save_in(folder.path());
        let server = FileServer::vsftpd(Tls::Explicit, &format!("rsa_cert_file={}", file.display()));
        server.put("/a.csv", "1");
        let pinned = |text: Option<&str>| {
            open(&with(&server.source, json!({"caCertificate": null, "certificateFingerprint": text})))
        };
        let message = fails(pinned(None).test().await, ErrorCode::HostKey, "`certificateFingerprint`").message;
        let quoted = message.split(' ').find(|word| word.starts_with("SHA256:")).unwrap();
        let in_hex = format!("SHA256:{}", certificate.fingerprint());
        assert!(message.contains(&certificate.fingerprint()), "{message}");
        for text in [quoted, &in_hex] {
            assert_eq!(fetch(&pinned(Some(text)), "/a.csv").await.unwrap(), b"1");
        }
        fails(pinned(Some(&format!("SHA256:{}", "A".repeat(43)))).test().await, ErrorCode::HostKey, quoted);
    }
}

#[tokio::test]
async fn a_client_certificate_is_shown_to_a_server_that_demands_one() {
    let [own, other] = [Certificate::generate(), Certificate::generate()];
    let folder = temp_folder();
    let authority = folder.path().join("authority.pem");
    std::fs::write(&authority, &own.authority).unwrap();
    for version in ["TLSv1.2", "TLSv1.3"] {
        let config = format!("TLSProtocol {version}\nTLSVerifyClient on\nTLSCACertificateFile {}", authority.display());
        let server = FileServer::proftpd(Tls::Explicit, &config);
        let showing = |certificate: &Certificate, key: &Certificate| {
            open(&with(&server.source, json!({"clientCertificate": certificate.certificate, "clientKey": key.key})))
        };
        assert_eq!(store(&showing(&own, &own), "/a.csv", b"1").await, Ok(1), "{version}");
        fails(open(&server.source).test().await, ErrorCode::Authentication, "demands a `clientCertificate`");
        fails(showing(&other, &other).test().await, ErrorCode::Authentication, "refused the `clientCertificate`");
        fails(showing(&own, &other).test().await, ErrorCode::InvalidConfig, "`clientKey`");
    }
}

#[tokio::test]
async fn a_server_with_only_old_ciphers_is_named_as_such() {
    let folder = temp_folder();
    let file = Certificate::self_signed().save_in(folder.path());
    for cipher in ["AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA"] {
        let config = format!("TLSProtocol TLSv1.2\nTLSCipherSuite {cipher}\nTLSRSACertificateFile {}", file.display());
        let server = FileServer::proftpd(Tls::Explicit, &config);
        let error = fails(open(&server.source).test().await, ErrorCode::InvalidConfig, "share no cipher");
        assert!(error.message.contains("ECDHE and AES-GCM"), "{error}");
    }
}
