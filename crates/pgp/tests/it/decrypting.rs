use std::io::Read;

use longshore_pgp::{Decryptor, is_pgp};

use super::*;

const LONG_AGO: &str = "--faked-system-time 20200101T000000";

fn decryptor(pgp: &Value) -> io::Result<Decryptor> {
    Decryptor::new(&serde_json::from_value(pgp.clone()).unwrap()).map_err(io::Error::other)
}

fn read(decryptor: &Decryptor, file: impl Read + Send) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    decryptor.open("/in.pgp", file)?.read_to_end(&mut plain).map(|_| plain)
}

fn decrypt(pgp: &Value, file: &[u8]) -> io::Result<Vec<u8>> {
    read(&decryptor(pgp)?, file)
}

fn ours_and_the_banks(gpg: &GnuPg) -> Value {
    json!({"privateKey": gpg.private_key("ours"), "passphrase": PASSWORD, "signedBy": gpg.public_key("bank")})
}

#[test]
fn reads_what_gnupg_writes() {
    let gpg = GnuPg::with_keys(&["ours", "bank", "other"]);
    let pgp = ours_and_the_banks(&gpg);
    for options in [
        "-r ours@",
        "-r ours@ --armor",
        "-r ours@ --textmode",
        "-r ours@ -z0",
        "-r ours@ --compress-algo zip --cipher-algo 3des",
        "-r ours@ --compress-algo bzip2 --cipher-algo twofish",
        "-r other@ -r ours@ -u other@",
        "-R other@ -R ours@",
    ] {
        let file = gpg.run(&format!("-e -s -u bank@ {options}"), &records());
        assert!(is_pgp(&file), "{options}");
        assert_eq!(decrypt(&pgp, &file).unwrap(), records(), "{options}");
    }
    assert_eq!(decrypt(&pgp, &gpg.run("-e -s -u bank@ -r ours@", b"")).unwrap(), b"");
    let armored = String::from_utf8(gpg.run("-e -s -a -u bank@ -r ours@", b"1\r\n")).unwrap();
    let from_windows = format!("\u{feff}\r\n{}", armored.replace('\n', "\r\n"));
    assert_eq!(decrypt(&pgp, from_windows.as_bytes()).unwrap(), b"1\r\n");
    for options in ["-s -u bank@", "-s -u bank@ -z0", "-s -u bank@ --armor"] {
        let file = gpg.run(options, &records());
        assert_eq!(decrypt(&json!({"signedBy": pgp["signedBy"]}), &file).unwrap(), records(), "{options}");
        assert_refused(decrypt(&pgp, &file), ErrorCode::BadFile, "not encrypted");
    }
}

#[test]
fn reads_files_encrypted_to_a_passphrase() {
    let gpg = GnuPg::default();
    for digest in ["sha1", "sha256", "sha512", "ripemd160"] {
        let file = gpg.run(&format!("-c --s2k-count 70000 --s2k-digest-algo {digest}"), &records());
        assert_eq!(decrypt(&json!({"passphrase": PASSWORD}), &file).unwrap(), records(), "{digest}");
        assert_refused(decrypt(&json!({"passphrase": "other"}), &file), ErrorCode::BadFile, "pgp.passphrase");
    }
}

#[test]
fn reads_the_ocb_packets_of_newer_gnupg() {
    let gpg = GnuPg::newest();
    gpg.run("--quick-generate-key ours@example.com default default never", b"");
    let pgp = json!({"privateKey": gpg.private_key("ours"), "passphrase": PASSWORD});
    for options in ["-e -r ours@", "-c --s2k-count 70000"] {
        let file = gpg.run(&format!("--force-ocb --chunk-size 12 {options}"), &records());
        assert!(String::from_utf8_lossy(&gpg.run("--list-packets", &file)).contains(":aead encrypted packet:"));
        assert_eq!(decrypt(&pgp, &file).unwrap(), records(), "{options}");
        assert_refused(decrypt(&pgp, &file[..file.len() - 1]), ErrorCode::BadFile, "/in.pgp");
    }
}

#[test]
fn a_changed_or_missing_byte_never_gives_other_data() {
    let gpg = GnuPg::with_keys(&["ours"]);
    let decryptor = decryptor(&json!({"privateKey": gpg.private_key("ours"), "passphrase": PASSWORD})).unwrap();
    for options in ["-z0", "-z6", "-z0 -s -u ours@", "-z6 -s -u ours@"] {
        let file = gpg.run(&format!("-e -r ours@ {options}"), &records());
        let head = (0..130).step_by(7);
        let body = (130..file.len()).step_by(file.len() / 9);
        for at in head.chain(body).chain(file.len() - 24..file.len()) {
            let mut changed = file.clone();
            changed[at] ^= 0x10;
            match read(&decryptor, &changed[..]) {
                // A few bits before the encrypted data, such as those of a number's length, mean nothing.
                Ok(plain) => assert!(at < 130 && plain == records(), "{options}: byte {at} of {}", file.len()),
                refused => assert_refused(refused, ErrorCode::BadFile, "/in.pgp"),
            }
            assert_refused(read(&decryptor, &file[..at]), ErrorCode::BadFile, "/in.pgp");
        }
        assert_refused(read(&decryptor, &file.repeat(2)[..]), ErrorCode::BadFile, "/in.pgp");
    }
    let armored = gpg.run("-e -a -r ours@", &records());
    assert_refused(read(&decryptor, &armored.repeat(2)[..]), ErrorCode::BadFile, "more follows");
    assert_eq!(read(&decryptor, armored.chain(&b"\r\nSent by the bank\r\n"[..])).unwrap(), records());
    for cut in [5, 40, 100, armored.len() / 2] {
        assert_refused(read(&decryptor, &armored[..armored.len() - cut]), ErrorCode::BadFile, "/in.pgp");
    }
}

#[test]
fn only_a_good_signature_of_the_sender_passes() {
    let gpg = GnuPg::with_keys(&["ours", "bank", "stranger"]);
    let pgp = ours_and_the_banks(&gpg);
    let refused =
        |pgp: &Value, file: &[u8], naming: &str| assert_refused(decrypt(pgp, file), ErrorCode::BadFile, naming);
    refused(&pgp, &records(), "not a PGP file");
    refused(&pgp, &gpg.run("-e -r ours@", b"1"), "not signed");
    refused(&pgp, &gpg.run("-e -r ours@ -s -u stranger@", b"1"), &gpg.fingerprints("stranger")[0][24..]);
    refused(&pgp, &gpg.run("--clearsign -u bank@", b"1"), "clear-signed");
    refused(&pgp, &gpg.run("-e -r ours@ --rfc2440 --cipher-algo 3des", b"1"), "integrity");
    let mut forged = gpg.run("-s -z0 -u bank@", b"pay 100");
    let amount = forged.windows(3).position(|bytes| bytes == b"100").unwrap();
    forged[amount] = b'9';
    refused(&json!({"signedBy": pgp["signedBy"]}), &forged, "changed after");

    let signed = gpg.run("-s -u bank@", b"1");
    gpg.revoke("bank");
    refused(&json!({"signedBy": [pgp["signedBy"], gpg.public_key("bank")]}), &signed, "revoked");

    gpg.run(&format!("{LONG_AGO}! --quick-generate-key old@example.com ed25519 sign 1y"), b"");
    let signed = gpg.run(&format!("{LONG_AGO}! -s -u old@"), b"1");
    refused(&json!({"signedBy": gpg.public_key("old")}), &signed, "expired on 2020-12-31");
    gpg.run(&format!("--quick-set-expire {} never", gpg.fingerprints("old")[0]), b"");
    assert_eq!(decrypt(&json!({"signedBy": gpg.public_key("old")}), &signed).unwrap(), b"1");

    gpg.run(&format!("--quick-add-key {} ed25519 sign", gpg.fingerprints("old")[0]), b"");
    let by_subkey = gpg.run("-s -u old@", b"2");
    assert_eq!(decrypt(&json!({"signedBy": gpg.public_key("old")}), &by_subkey).unwrap(), b"2");
}

#[test]
fn a_wrong_key_is_named_and_a_list_serves_rotation() {
    let gpg = GnuPg::with_keys(&["old", "new"]);
    let file = gpg.run("-e -r new@", b"1");
    let with = |keys: Value, passphrase: Value| decrypt(&json!({"privateKey": keys, "passphrase": passphrase}), &file);
    let [old, new] = ["old", "new"].map(|name| gpg.private_key(name));
    assert_refused(with(json!(old), json!(PASSWORD)), ErrorCode::BadFile, &gpg.fingerprints("new")[1][24..]);
    assert_refused(with(json!(new), json!("other")), ErrorCode::InvalidConfig, "reader.pgp.passphrase");
    assert_refused(with(json!(new[..300]), json!(PASSWORD)), ErrorCode::InvalidConfig, "reader.pgp.privateKey");
    assert_eq!(with(json!([old, new]), json!(["other", PASSWORD])).unwrap(), b"1");
    assert_eq!(with(json!(format!("{old}{new}")), json!(PASSWORD)).unwrap(), b"1");
    let subkeys_only = String::from_utf8(gpg.run("--armor --export-secret-subkeys new@", b"")).unwrap();
    assert_eq!(with(json!(subkeys_only), json!(PASSWORD)).unwrap(), b"1");

    gpg.run(&format!("--quick-add-key {} elg1024 encr", gpg.fingerprints("old")[0]), b"");
    let file = gpg.run(&format!("-e -r {}!", gpg.fingerprints("old")[2]), b"1");
    let pgp = json!({"privateKey": gpg.private_key("old"), "passphrase": PASSWORD});
    assert_refused(decrypt(&pgp, &file), ErrorCode::BadFile, "ElGamal");
}

#[test]
fn a_huge_packet_that_is_not_data_is_refused() {
    let gpg = GnuPg::with_keys(&["bank"]);
    let decryptor = decryptor(&json!({"signedBy": gpg.public_key("bank")})).unwrap();
    let file = gpg.run("-s -z0 -u bank@", b"1");
    let padding = [0xd5, 0xff, 0x7f, 0, 0, 0].chain(io::repeat(0));
    assert_refused(read(&decryptor, file.chain(padding)), ErrorCode::BadFile, "32 MiB");
}

#[test]
fn a_lost_connection_is_not_taken_for_damage() {
    struct Lost;
    impl Read for Lost {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other(ErrorCode::Connection.because("lost")))
        }
    }
    let file = GnuPg::default().run("-c -z0 --s2k-count 70000", &records());
    let decryptor = decryptor(&json!({"passphrase": PASSWORD})).unwrap();
    for length in [10, 100, file.len() - 100] {
        assert_refused(read(&decryptor, file[..length].chain(Lost)), ErrorCode::Connection, "lost");
    }
}

#[test]
fn text_is_not_taken_for_pgp() {
    for first in 0x81..=0xfe {
        for second in 0x40..=0xfe {
            for delimiter in [b',', b'\t', b'\n', 1] {
                let line = [first, second, delimiter].repeat(20);
                assert!(!is_pgp(&line), "{line:x?}");
            }
        }
    }
}

#[test]
fn a_file_may_be_signed_and_then_encrypted_in_two_steps() {
    let gpg = GnuPg::with_keys(&["ours", "bank", "stranger"]);
    let pgp = ours_and_the_banks(&gpg);
    let unchecked = json!({"privateKey": pgp["privateKey"], "passphrase": PASSWORD});
    let encrypted = |inner: &[u8]| gpg.run("-e -z0 -r ours@", inner);
    let refused = |file: &[u8], naming: &str| assert_refused(decrypt(&pgp, file), ErrorCode::BadFile, naming);
    for options in ["-s -u bank@", "-s -u bank@ -z0", "-s -u bank@ --armor"] {
        let mut file = encrypted(&gpg.run(options, &records()));
        assert_eq!(decrypt(&pgp, &file).unwrap(), records(), "{options}");
        assert_eq!(decrypt(&unchecked, &file).unwrap(), records(), "{options}");
        *file.last_mut().unwrap() ^= 1;
        refused(&file, "/in.pgp");
    }
    refused(&encrypted(&gpg.run("-s -u stranger@", &records())), "not in `reader.pgp.signedBy`");
    refused(&encrypted(&gpg.run("--store", &records())), "not signed");
    refused(&encrypted(&gpg.run("--clearsign -u bank@", b"1")), "clear-signed");
    let mut forged = gpg.run("-s -z0 -u bank@", b"pay 100");
    let amount = forged.windows(3).position(|bytes| bytes == b"100").unwrap();
    forged[amount] = b'9';
    refused(&encrypted(&forged), "changed after");
    for inner in [encrypted(b"1"), gpg.run("-s -u bank@", &gpg.run("-s -u bank@", b"1"))] {
        assert_refused(decrypt(&unchecked, &encrypted(&inner)), ErrorCode::BadFile, "encrypted twice");
    }
}
