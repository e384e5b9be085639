//! `fileFormat: binary`.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::time::{Duration, SystemTime};

use longshore_model::ErrorCode;
use longshore_testkit::{FileServer, Landing, Tls};
use serde_json::{Value, json};

use super::rig::Rig;

const GZIP_LOOKALIKE: &[u8] = b"\x1f\x8bnot really";

fn copying(inbox: FileServer, outbox: FileServer, reader: Value, writer: Value) -> Rig {
    let mut rig = Rig::between(inbox, Landing::Files(outbox), json!({"reader": reader, "writer": writer}));
    rig.job["reader"]["column"] = json!([]);
    rig.job["reader"]["fileFormat"] = json!("binary");
    rig.job["writer"]["path"] = json!("/out");
    rig.job["writer"]["successMarker"]["path"] = json!("/out/ok");
    rig
}

pub fn locally(reader: Value, writer: Value) -> Rig {
    copying(FileServer::local(), FileServer::local(), reader, writer)
}

fn outbox(rig: &Rig) -> &FileServer {
    let Landing::Files(server) = &rig.target else { unreachable!() };
    server
}

#[track_caller]
fn assert_holds(rig: &Rig, expected: &[(&str, &[u8])]) {
    let expected: BTreeMap<_, _> =
        expected.iter().map(|(path, bytes)| (format!("out/{path}"), bytes.to_vec())).collect();
    let found = outbox(rig).files();
    assert!(found == expected, "{} has {:?}", outbox(rig).source.name, found.keys());
    assert_eq!(outbox(rig).open_uploads(), [""; 0]);
}

fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[tokio::test(flavor = "multi_thread")]
async fn files_arrive_byte_for_byte_and_only_once() {
    let big: Vec<u8> = (0..6_000_000u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 19) as u8).collect();
    let zip = zip_of(&[("a.csv", b"1")]);
    let files = [
        ("a.pdf", &big[..]),
        ("empty", b""),
        ("sub/b.gz", GZIP_LOOKALIKE),
        ("sub/c.gz", GZIP_LOOKALIKE),
        ("z.zip", &zip),
    ];
    let drop_box = FileServer::vsftpd(Tls::None, "dirlist_enable=NO\ndownload_enable=NO\ncmds_denied=RNFR,DELE");
    for (inbox, target, writer) in [
        (FileServer::local(), FileServer::sftp(), json!({})),
        (FileServer::s3(), FileServer::ftp(), json!({"writeMode": "nonConflict"})),
        (FileServer::sftp(), FileServer::s3(), json!({})),
        (FileServer::ftp(), FileServer::s3(), json!({"writeMode": "replace"})),
        (FileServer::local(), drop_box, json!({"upload": "direct"})),
    ] {
        files.iter().for_each(|(path, bytes)| inbox.put(format!("in/{path}"), bytes));
        let mut rig = copying(inbox, target, json!({}), writer);
        assert_eq!(rig.succeeds().await.records_written, 5);
        assert_eq!(rig.next_run().succeeds().await.files_skipped, 5);
        assert_holds(&rig, &[&files[..], &[("ok", b"")]].concat());
    }
}

#[tokio::test]
async fn the_write_mode_decides_about_a_changed_file_and_spares_other_names() {
    let other: (&str, &[u8]) = ("a.bin.1", b"other");
    for mode in ["append", "overwrite", "nonConflict"] {
        let mut rig = locally(json!({}), json!({"writeMode": mode}));
        outbox(&rig).put("out/a.bin.1", other.1);
        rig.inbox.put("in/a.bin", "1\n");
        rig.succeeds().await;
        rig.inbox.put("in/a.bin", "1\n2\n");
        if mode == "nonConflict" {
            rig.next_run().fails(ErrorCode::TargetConflict, &["/out/a.bin"]).await;
            assert_holds(&rig, &[other, ("a.bin", b"1\n")]);
            continue;
        }
        rig.next_run().succeeds().await;
        match mode {
            "append" => assert_holds(&rig, &[other, ("a.bin", b"1\n"), ("a__2.bin", b"1\n2\n"), ("ok", b"")]),
            _ => assert_holds(&rig, &[other, ("a.bin", b"1\n2\n"), ("ok", b"")]),
        }
    }
}

#[tokio::test]
async fn a_touched_file_is_not_copied_again() {
    let mut rig = locally(json!({}), json!({}));
    rig.inbox.put("in/a.bin", "1");
    rig.succeeds().await;
    rig.inbox.put_at("in/a.bin", "1", SystemTime::now() - Duration::from_secs(1800));
    assert_eq!(rig.next_run().succeeds().await.files_skipped, 1);
    assert_holds(&rig, &[("a.bin", b"1"), ("ok", b"")]);
}

#[tokio::test]
async fn a_file_that_fails_its_checksum_stays_and_holds_back_the_marker() {
    let rig = locally(json!({"reconcile": {"checksum": "md5"}, "afterLoad": {"action": "delete"}}), json!({}));
    outbox(&rig).put("out/ok", "");
    for (name, content) in [("good", "1"), ("bad", "2")] {
        rig.inbox.put(format!("in/{name}"), content);
        rig.inbox.put(format!("in/{name}.md5"), "c4ca4238a0b923820dcc509a6f75849b");
    }
    rig.fails(ErrorCode::Reconcile, &["/in/bad"]).await;
    assert_holds(&rig, &[("good", b"1")]);
    assert_eq!(rig.inbox_paths(), ["in/bad", "in/bad.md5"]);
}

#[tokio::test]
async fn a_zip_is_unpacked_on_request_and_only_its_new_entries_again() {
    let mut rig = locally(json!({"compress": "zip"}), json!({}));
    let mut entries = vec![("a.gz", GZIP_LOOKALIKE), ("d/b.pdf", b"2")];
    rig.inbox.put("in/sub/all.zip", zip_of(&entries));
    rig.succeeds().await;
    entries.push(("c", b"3"));
    rig.inbox.put("in/sub/all.zip", zip_of(&entries));
    assert_eq!(rig.next_run().succeeds().await.records_written, 1);
    let landed = [("sub/a.gz", GZIP_LOOKALIKE), ("sub/d/b.pdf", b"2"), ("sub/c", b"3"), ("ok", b"")];
    assert_holds(&rig, &landed);
    rig.inbox.put("in/astray.zip", zip_of(&[("e", b"4"), ("../f", b"5")]));
    rig.next_run().fails(ErrorCode::BadFile, &["../f"]).await;
    assert_holds(&rig, &landed[..3]);
}

#[tokio::test]
async fn what_one_copy_packs_another_unpacks() {
    let packing = locally(json!({}), json!({"compress": "gzip"}));
    packing.inbox.put("in/a.gz", GZIP_LOOKALIKE);
    packing.succeeds().await;
    let unpacking = locally(json!({"compress": "gzip"}), json!({}));
    unpacking.inbox.put("in/a.gz.gz", &outbox(&packing).files()["out/a.gz.gz"]);
    unpacking.succeeds().await;
    assert_holds(&unpacking, &[("a.gz", GZIP_LOOKALIKE), ("ok", b"")]);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_connection_serves_both_ends_and_copies_are_never_inputs() {
    let mut server = FileServer::ftp();
    server.source.max_connections = Some(1);
    let mut inbox = FileServer::local();
    inbox.source = server.source.clone();
    (0..5).for_each(|number| server.put(format!("{number}.bin"), number.to_string()));
    let mut rig = copying(inbox, server, json!({"path": "/"}), json!({}));
    assert_eq!(rig.succeeds().await.records_written, 5);
    assert_eq!(rig.next_run().succeeds().await.records_written, 0);
    rig.job["reader"]["path"] = json!("/0.bin");
    rig.job["writer"]["path"] = json!("/");
    rig.next_run().fails(ErrorCode::InvalidConfig, &["the folder that it is read from"]).await;
}

#[tokio::test]
async fn two_inputs_never_replace_each_other() {
    let rig = locally(json!({"path": ["/x", "/y"]}), json!({"writeMode": "replace"}));
    rig.inbox.put("x/a", "1");
    rig.inbox.put("y/a", "2");
    rig.fails(ErrorCode::TargetConflict, &["/x/a and /y/a"]).await;
    assert_holds(&rig, &[]);

    let mut rig = locally(json!({"compress": "zip"}), json!({"writeMode": "replace"}));
    rig.job["limits"] = json!({"channels": 1});
    rig.inbox.put("in/1.zip", zip_of(&[("a", b"1")]));
    rig.inbox.put("in/2.zip", zip_of(&[("a", b"2")]));
    rig.fails(ErrorCode::TargetConflict, &["/in/1.zip and /in/2.zip"]).await;
    assert_holds(&rig, &[("a", b"1")]);

    let drop_box = FileServer::vsftpd(Tls::None, "dirlist_enable=NO\ndownload_enable=NO\ncmds_denied=SIZE,MDTM");
    let rig = copying(FileServer::local(), drop_box, json!({"path": ["/x", "/y"]}), json!({"upload": "direct"}));
    rig.inbox.put("x/a", "1");
    rig.inbox.put("y/a", "2");
    rig.succeeds().await;
    assert_eq!(outbox(&rig).files().values().filter(|bytes| !bytes.is_empty()).count(), 2);
}

#[tokio::test]
async fn no_marker_vouches_for_too_few_files() {
    let mut rig = locally(json!({}), json!({}));
    rig.job["limits"] = json!({"minRecords": 2});
    rig.inbox.put("in/a", "1");
    rig.fails(ErrorCode::TooFewRecords, &[]).await;
    rig.next_run().fails(ErrorCode::TooFewRecords, &[]).await;
    assert_holds(&rig, &[("a", b"1")]);
    rig.inbox.put("in/b", "2");
    rig.next_run().succeeds().await;
    assert_holds(&rig, &[("a", b"1"), ("b", b"2"), ("ok", b"")]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_marker_is_made_up_only_where_the_files_went() {
    for target in [FileServer::local(), FileServer::s3()] {
        let mut rig = copying(FileServer::local(), target, json!({}), json!({}));
        rig.job["writer"]["path"] = json!("/out/{TX_DATE}");
        rig.inbox.put("in/a", "1");
        rig.succeeds().await;
        rig.job["writer"]["successMarker"]["path"] = json!("/out/{TX_DATE}/ok");
        rig.next_run().succeeds().await;
        rig.day = 1;
        rig.next_run().succeeds().await;
        assert_holds(&rig, &[("2026-01-02/a", b"1"), ("2026-01-02/ok", b""), ("ok", b"")]);
    }
}
