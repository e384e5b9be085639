//! PGP around archives and formats, through whole runs.

use std::io::{Cursor, Read, Write};

use longshore_model::ErrorCode;
use longshore_testkit::{FileServer, GnuPg, Landing, PASSWORD, numbered_records, python};
use serde_json::{Value, json};

use super::inspecting::{connectors, gzip, preview};
use super::rig::{Rig, ids};

const TO_US_FROM_THE_BANK: &str = "-e -r ours@ -s -u bank@";

fn reading(gpg: &GnuPg) -> Value {
    json!({"privateKey": gpg.private_key("ours"), "passphrase": PASSWORD, "signedBy": gpg.public_key("bank")})
}

fn zip(text: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("a.csv", zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(text.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

#[tokio::test]
async fn pgp_is_a_layer_around_any_packing() {
    let gpg = GnuPg::with_keys(&["ours", "bank"]);
    let rig = Rig::new(json!({"reader": {"pgp": reading(&gpg)}}));
    rig.inbox.put("in/a.csv.asc", gpg.run(&format!("-a {TO_US_FROM_THE_BANK}"), numbered_records(0..5).as_bytes()));
    rig.inbox.put("in/b.csv.gz.pgp", gpg.run(TO_US_FROM_THE_BANK, &gzip(numbered_records(5..9).as_bytes())));
    rig.inbox.put("in/c.zip.gpg", gpg.run(TO_US_FROM_THE_BANK, &zip(&numbered_records(9..12))));
    rig.succeeds().await;
    assert_eq!(rig.landed_sorted(), ids(0..12));
}

#[tokio::test]
async fn nothing_lands_from_a_file_that_fails_at_its_end() {
    let gpg = GnuPg::with_keys(&["ours", "bank", "stranger"]);
    let text = numbered_records(0..60_000);
    let records = text.as_bytes();
    let tar = python(
        "import io, sys, tarfile\nout = io.BytesIO()\nwith tarfile.open(fileobj=out, mode='w') as tar:\n    \
         info = tarfile.TarInfo('a.csv'); info.size = 4; tar.addfile(info, io.BytesIO(b'1,a\\n'))\n\
         sys.stdout.buffer.write(out.getvalue() + bytes(1 << 20))",
        b"",
    );
    let mut changed = gpg.run(&format!("-z0 {TO_US_FROM_THE_BANK}"), &records.repeat(12));
    changed[5000] ^= 1;
    let cases = [
        (gpg.run("-e -r ours@ -s -u stranger@", records), "signedBy"),
        (gpg.run("-e -r ours@ -s -u stranger@", tar.as_bytes()), "signedBy"),
        // Its dirty records come long before its integrity check.
        (changed, "damaged"),
        (gzip(records), "not a PGP file"),
        (Vec::new(), "not a PGP file"),
    ];
    for (file, naming) in cases {
        let rig = Rig::new(json!({"reader": {"pgp": reading(&gpg)}}));
        rig.inbox.put("in/a.csv", file);
        rig.fails(ErrorCode::BadFile, &["/in/a.csv", naming]).await;
        assert_eq!(rig.progress.counts().records_written, 0);
    }
}

#[tokio::test]
async fn guess_and_preview_decrypt_and_return_no_key() {
    let gpg = GnuPg::with_keys(&["ours", "bank"]);
    let server = FileServer::local();
    server.put("/a.pgp", gpg.run(TO_US_FROM_THE_BANK, b"id;name\n1;a\n"));
    let guess =
        async |reader: Value| connectors().guess(&server.source, &serde_json::from_value(reader).unwrap()).await;
    let error = guess(json!({"path": "/a.pgp"})).await.unwrap_err();
    assert!(error.code == ErrorCode::BadFile && error.message.contains("`reader.pgp`"), "{error}");
    let mut reader = json!(guess(json!({"path": "/a.pgp", "pgp": reading(&gpg)})).await.unwrap().reader);
    assert_eq!(reader.get("pgp"), None);
    reader["pgp"] = reading(&gpg);
    assert_eq!(json!(preview(&server, reader).await.unwrap().rows), json!([["1", "a"]]));
}

#[tokio::test]
async fn gnupg_opens_what_a_run_writes() {
    let gpg = GnuPg::with_keys(&["ours", "bank"]);
    let pgp =
        json!({"recipients": gpg.public_key("bank"), "privateKey": gpg.private_key("ours"), "passphrase": PASSWORD});
    let records = numbered_records(0..30_000);
    for name in ["a.csv.asc", "a.csv.gz.pgp", "a.zip.gpg", "a.parquet.pgp", "a.xlsx.pgp"] {
        let mut keys = json!({"writer": {"path": format!("/{name}"), "pgp": pgp}});
        if name.contains("csv") {
            keys["writer"]["footerLine"] = json!("T{TX_DATE:MMdd},{count},{sum:id}");
        }
        let rig = Rig::between(FileServer::local(), Landing::Files(FileServer::sftp()), keys);
        rig.inbox.put("in/a.csv", &records);
        rig.succeeds().await;
        let Landing::Files(server) = &rig.target else { unreachable!() };
        let file = &server.files()[name];
        assert_eq!(file.starts_with(b"-----BEGIN PGP MESSAGE"), name.ends_with(".asc"));
        let plain = gpg.run("-d", file);
        let printed = |rows: &str| {
            python(
                &format!(
                    "import io, sys\nfile = io.BytesIO(sys.stdin.buffer.read())\n{rows}\nfor a, b in rows: print(f'{{a}},{{b}}')"
                ),
                &plain,
            )
        };
        let text = |mut bytes: Box<dyn Read + '_>| std::io::read_to_string(&mut bytes).unwrap();
        let found = match name {
            "a.csv.asc" => text(Box::new(&plain[..])),
            "a.csv.gz.pgp" => text(Box::new(flate2::read::GzDecoder::new(&plain[..]))),
            "a.zip.gpg" => text(Box::new(zip::ZipArchive::new(Cursor::new(&plain)).unwrap().by_name("a.csv").unwrap())),
            "a.parquet.pgp" => {
                printed("import pyarrow.parquet as pq\nrows = zip(*pq.ParquetFile(file).read().to_pydict().values())")
            }
            _ => printed("import openpyxl\nrows = openpyxl.load_workbook(file).active.values"),
        };
        let footer = if name.contains("csv") { "T0102,30000,449985000\n" } else { "" };
        assert!(found == format!("{records}{footer}"), "{name}");
    }
}

#[tokio::test]
async fn every_format_is_known_inside_pgp() {
    let gpg = GnuPg::with_keys(&["ours"]);
    for name in ["/a.jsonl.pgp", "/a.json.gz.gpg", "/a.parquet.asc", "/a.xlsx.pgp"] {
        let writer =
            json!({"path": name, "header": name.contains("xlsx"), "pgp": {"recipients": gpg.public_key("ours")}});
        let rig = Rig::between(FileServer::local(), Landing::Files(FileServer::local()), json!({"writer": writer}));
        rig.inbox.put("in/a.csv", "1,甲\n");
        rig.succeeds().await;
        let Landing::Files(server) = &rig.target else { unreachable!() };
        let pgp = json!({"privateKey": gpg.private_key("ours"), "passphrase": PASSWORD});
        let reader = json!({"path": name, "pgp": pgp, "column": [{"name": "name"}, {"name": "id"}]});
        assert_eq!(json!(preview(server, reader.clone()).await.unwrap().rows), json!([["甲", "1"]]), "{name}");

        server.put(name, gpg.run("-d", &server.files()[&name[1..]]));
        let error = preview(server, reader).await.unwrap_err();
        assert!(error.message.contains("not a PGP file"), "{name}: {error}");
    }
}
