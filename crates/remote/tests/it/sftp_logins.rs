//! SSH: credentials, host keys and algorithms.

use std::sync::Arc;

use longshore_model::ErrorCode;
use longshore_remote::{HostKeys, HostKeysInMemory, Remotes};
use longshore_testkit::{FileServer, PASSPHRASE, PASSWORD, command, temp_folder};
use serde_json::json;

use crate::odd_sftp::OddSftp;
use crate::support::*;

fn fingerprint(server: &FileServer) -> &str {
    &server.source.host_key.as_ref().unwrap()[0]
}

#[tokio::test]
async fn keys_of_each_kind_and_format_log_in() {
    let server = FileServer::sftp();
    let keys: [(&[&str], &str); 6] = [
        (&["-t", "ed25519", "-a", "1"], PASSPHRASE),
        (&["-t", "ecdsa"], ""),
        (&["-t", "ecdsa", "-m", "PEM"], ""),
        (&["-t", "ecdsa", "-m", "PKCS8"], PASSPHRASE),
        (&["-t", "rsa", "-b", "2048"], ""),
        (&["-t", "rsa", "-b", "2048", "-m", "PEM"], PASSPHRASE),
    ];
    for (arguments, passphrase) in keys {
        let source = server.source_with_key(arguments, passphrase);
        assert_eq!(open(&source).test().await, Ok(()), "{arguments:?}");
    }
}

#[tokio::test]
async fn a_key_saved_on_windows_logs_in() {
    let server = FileServer::sftp();
    let key = server.source.private_key.as_ref().unwrap().expose().replace('\n', "\r\n");
    open(&with(&server.source, json!({"privateKey": format!("\u{feff}{key}\r\n")}))).test().await.unwrap();
}

#[tokio::test]
async fn a_key_that_cannot_be_read_says_why() {
    let server = FileServer::sftp();
    let source = server.source_with_passphrase();
    let old_pem =
        command("openssl").args(["genrsa", "-traditional", "-aes256", "-passout", "pass:1234", "1024"]).output();
    let old_pem = String::from_utf8(old_pem.unwrap().stdout).unwrap();
    for (keys, naming) in [
        (json!({"privateKey": old_pem, "passphrase": "1234"}), "ssh-keygen -p"),
        (json!({"passphrase": null}), "set `passphrase`"),
        (json!({"passphrase": "mistyped"}), "check `passphrase`"),
        (json!({"privateKey": "~/.ssh/id_ed25519"}), "whole text"),
    ] {
        fails(open(&with(&source, keys)).test().await, ErrorCode::Authentication, naming);
    }
}

#[tokio::test]
async fn a_password_serves_alone_or_beside_a_key_in_either_order() {
    let server = FileServer::sftp();
    open(&server.source_with_password()).test().await.unwrap();
    for methods in ["publickey,password", "password,publickey"] {
        let server = FileServer::openssh(&format!("AuthenticationMethods {methods}"));
        assert_eq!(open(&with(&server.source, json!({"password": PASSWORD}))).test().await, Ok(()), "{methods}");
        fails(open(&server.source).test().await, ErrorCode::Authentication, "it takes: password");
    }
}

#[tokio::test]
async fn a_wrong_password_is_tried_once() {
    let server = FileServer::sftp();
    let remote = open(&with(&server.source_with_password(), json!({"password": "mistyped"})));
    for _ in 0..2 {
        fails(remote.list("/").await, ErrorCode::Authentication, "`password`");
    }
    assert_eq!(server.log().matches("Failed password").count(), 1, "{}", server.log());
}

#[tokio::test]
async fn a_prompt_is_answered_with_the_password() {
    let server = OddSftp::start(b"1".to_vec(), usize::MAX).await;
    assert_eq!(fetch(&open(&server.source), "/a.csv").await.unwrap(), b"1");
    let mistyped = open(&with(&server.source, json!({"password": "mistyped"})));
    fails(mistyped.stat("/a.csv").await, ErrorCode::Authentication, "`password`");
}

#[tokio::test]
async fn a_host_key_must_be_one_of_those_given() {
    let server = FileServer::sftp();
    let stranger = format!("SHA256:{}", "A".repeat(43));
    let refused = open(&with(&server.source_with_password(), json!({"hostKey": stranger}))).test().await;
    fails(refused, ErrorCode::HostKey, fingerprint(&server));
    assert!(!server.log().contains("Accepted"));
    open(&with(&server.source, json!({"hostKey": [stranger, fingerprint(&server)]}))).test().await.unwrap();
}

#[tokio::test]
async fn the_host_key_seen_first_is_kept_until_another_is_given() {
    let server = FileServer::sftp();
    let unpinned = with(&server.source, json!({"hostKey": null}));
    let remembered = Arc::new(HostKeysInMemory::default());
    Remotes::new(remembered.clone(), None).open(&unpinned).test().await.unwrap();
    assert_eq!(remembered.first_seen(&unpinned, "SHA256:later").await.unwrap(), fingerprint(&server));

    let outdated = Arc::new(HostKeysInMemory::default());
    outdated.first_seen(&unpinned, "SHA256:earlier").await.unwrap();
    let remotes = Remotes::new(outdated, None);
    fails(remotes.open(&unpinned).test().await, ErrorCode::HostKey, fingerprint(&server));
    remotes.open(&server.source).test().await.unwrap();
}

#[tokio::test]
async fn the_given_host_key_may_be_any_of_the_servers() {
    let folder = temp_folder();
    let keys = ["rsa", "ecdsa"].map(|kind| {
        let file = folder.path().join(kind).display().to_string();
        assert!(command("ssh-keygen").args(["-q", "-t", kind, "-N", "", "-f", &file]).status().unwrap().success());
        file
    });
    let server = FileServer::openssh(&format!("HostKey {}\nHostKey {}", keys[0], keys[1]));
    for key in keys {
        let description = command("ssh-keygen").args(["-l", "-f", &key]).output().unwrap().stdout;
        let pinned = json!({"hostKey": str::from_utf8(&description).unwrap().split(' ').nth(1)});
        assert_eq!(open(&with(&server.source, pinned)).test().await, Ok(()), "{key}");
    }
    let stranger = with(&server.source, json!({"hostKey": "SHA256:other"}));
    fails(open(&stranger).test().await, ErrorCode::HostKey, fingerprint(&server));
}

#[tokio::test]
async fn old_algorithms_need_their_key_and_the_refusal_lists_both_offers() {
    let folder = temp_folder();
    let rsa = folder.path().join("rsa").display().to_string();
    assert!(
        command("ssh-keygen").args(["-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", &rsa]).status().unwrap().success()
    );
    for (config, theirs, ours) in [
        ("KexAlgorithms", "diffie-hellman-group14-sha1", "curve25519-sha256"),
        ("KexAlgorithms", "diffie-hellman-group1-sha1", "curve25519-sha256"),
        ("Ciphers", "aes128-cbc", "aes128-ctr"),
        ("Ciphers", "3des-cbc", "aes128-ctr"),
        ("Ciphers aes128-ctr\nMACs", "hmac-sha1", "hmac-sha2-256"),
        (&format!("HostKey {rsa}\nHostKeyAlgorithms"), "ssh-rsa", "ssh-ed25519"),
    ] {
        let server = FileServer::openssh(&format!("{config} {theirs}"));
        let source = with(&server.source, json!({"hostKey": null}));
        let error = fails(open(&source).test().await, ErrorCode::InvalidConfig, "`legacyAlgorithms`");
        assert!(error.message.contains(theirs) && error.message.contains(ours), "{error}");
        assert_eq!(open(&with(&source, json!({"legacyAlgorithms": true}))).test().await, Ok(()), "{theirs}");
    }
}

#[tokio::test]
async fn sound_algorithms_that_are_not_our_first_choice_need_no_key() {
    for config in [
        "KexAlgorithms ecdh-sha2-nistp256\nCiphers aes256-ctr\nMACs hmac-sha2-256",
        "KexAlgorithms diffie-hellman-group14-sha256\nCiphers chacha20-poly1305@openssh.com",
    ] {
        assert_eq!(open(&FileServer::openssh(config).source).test().await, Ok(()), "{config}");
    }
}

#[tokio::test]
async fn a_login_script_that_prints_is_named() {
    let server = FileServer::openssh("ForceCommand echo Welcome; cat");
    fails(open(&server.source).test().await, ErrorCode::Connection, "login script");
}
