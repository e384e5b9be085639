use std::io::Write;

use longshore_pgp::{Decryptor, Encryptor};

use super::*;

fn encryptor(pgp: Value, is_armored: bool) -> io::Result<Encryptor> {
    Encryptor::new(&serde_json::from_value(pgp).unwrap(), is_armored).map_err(io::Error::other)
}

fn encrypt(pgp: Value, is_armored: bool, plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    encryptor(pgp, is_armored)?.encrypt(&mut file, |out| out.write_all(plain)).map(|()| file)
}

#[test]
fn gnupg_decrypts_and_verifies() {
    let gpg = GnuPg::with_keys(&["ours", "bank"]);
    gpg.run("--quick-generate-key auditor@example.com rsa2048 sign,encr never", b"");
    let pgp = json!({
        "recipients": [gpg.public_key("bank"), gpg.public_key("auditor")],
        "privateKey": gpg.private_key("ours"),
        "passphrase": PASSWORD,
    });
    for (is_armored, plain) in [(false, records().repeat(20)), (true, records()), (false, Vec::new())] {
        let file = encrypt(pgp.clone(), is_armored, &plain).unwrap();
        assert_eq!(file.starts_with(b"-----BEGIN PGP MESSAGE"), is_armored);
        assert_eq!(gpg.run("-d", &file), plain);
        let status = String::from_utf8(gpg.run("--status-fd 1 --yes -o /dev/null -d", &file)).unwrap();
        assert!(status.contains(&format!("VALIDSIG {}", gpg.fingerprints("ours")[0])), "{status}");
        assert_eq!(status.matches("ENC_TO").count(), 2, "{status}");
    }
    let to_auditor = encrypt(json!({"recipients": gpg.public_key("auditor")}), false, b"1").unwrap();
    assert_eq!(gpg.run("-d", &to_auditor), b"1");
    assert_eq!(gpg.run("-d", &encrypt(json!({"passphrase": PASSWORD}), false, b"2").unwrap()), b"2");
}

#[test]
fn a_key_that_must_not_be_used_is_refused() {
    let gpg = GnuPg::with_keys(&["bank"]);
    let refused = |pgp: Value, naming: &str| assert_refused(encryptor(pgp, false), ErrorCode::InvalidConfig, naming);
    let bank = gpg.public_key("bank");
    refused(json!({}), "recipients");
    refused(json!({"recipients": bank, "privateKey": gpg.private_key("bank")}), "writer.pgp.passphrase");
    gpg.revoke("bank");
    refused(json!({"recipients": gpg.public_key("bank")}), "revoked");
    refused(json!({"recipients": bank, "privateKey": gpg.private_key("bank"), "passphrase": PASSWORD}), "revoked");
    gpg.run("--faked-system-time 20200101T000000 --quick-generate-key old@example.com future-default default 1y", b"");
    refused(json!({"recipients": gpg.public_key("old")}), "expired");
    gpg.run("--quick-generate-key signer@example.com ed25519 sign never", b"");
    refused(json!({"recipients": gpg.public_key("signer")}), "only for signing");
    gpg.run(&format!("--quick-add-key {} elg1024 encr", gpg.fingerprints("signer")[0]), b"");
    refused(json!({"recipients": gpg.public_key("signer")}), "ElGamal");
}

#[test]
fn a_failure_on_either_side_comes_back_as_it_is() {
    struct Full;
    impl Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::Error::other(ErrorCode::Target.because("full")))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let gpg = GnuPg::with_keys(&["bank"]);
    for is_armored in [false, true] {
        let encryptor = encryptor(json!({"recipients": gpg.public_key("bank")}), is_armored).unwrap();
        assert_refused(encryptor.encrypt(&mut Full, |out| out.write_all(&[0; 2 << 20])), ErrorCode::Target, "full");
        let mut file = Vec::new();
        let failing = encryptor.encrypt(&mut file, |out| out.write_all(b"a part").and_then(|()| Full.write_all(b"1")));
        assert_refused(failing, ErrorCode::Target, "full");
        let ours = json!({"privateKey": gpg.private_key("bank"), "passphrase": PASSWORD});
        let decryptor = Decryptor::new(&serde_json::from_value(ours).unwrap()).unwrap();
        let read = decryptor.open("/out.pgp", &file[..]).and_then(|mut plain| io::copy(&mut plain, &mut io::sink()));
        assert_refused(read, ErrorCode::BadFile, "/out.pgp");
    }
}
