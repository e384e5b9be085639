//! Progress follows the records, however far the download has run ahead of them.

use std::io::{Cursor, Write};

use longshore_model::Outcome;
use longshore_testkit::{eventually_async, numbered_records};
use serde_json::json;

use super::rig::Rig;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zip(text: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("a.csv", zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(text.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

#[tokio::test]
async fn the_share_that_is_done_follows_the_records() {
    let small = numbered_records(100_000..103_000);
    let large = numbered_records(100_000..300_000);
    for (name, bytes, records) in [
        ("a.csv", small.clone().into_bytes(), 3000),
        ("a.csv.gz", gzip(&small), 3000),
        ("b.csv.gz", gzip(&large), 200_000),
        ("b.zip", zip(&large), 200_000),
    ] {
        let rig = Rig::new(json!({"limits": {"recordsPerSecond": records / 2}}));
        rig.inbox.put(format!("in/{name}"), &bytes);
        let watch = async {
            let file = eventually_async("a tenth is read", async || {
                rig.progress.take_files(1).pop().filter(|file| file.records_read >= records / 10)
            });
            let file = file.await;
            let done = file.bytes_done.unwrap();
            assert!(rig.progress.counts().bytes_done() >= done);
            let error = done as f64 / bytes.len() as f64 - file.records_read as f64 / records as f64;
            assert!(error.abs() < 0.15, "{name}: {file:?}");
            rig.cancel.cancel();
        };
        assert!(matches!(tokio::join!(rig.attempt(), watch).0, Outcome::Interrupted | Outcome::Succeeded));
    }
}

#[tokio::test]
async fn a_finished_file_is_all_done() {
    let rig = Rig::new(json!({}));
    let bytes = zip(&numbered_records(0..100));
    rig.inbox.put("in/a.zip", &bytes);
    assert_eq!(rig.succeeds().await.bytes_done(), bytes.len() as u64);
    assert_eq!(rig.progress.take_files(9)[0].bytes_done, Some(bytes.len() as u64));
}
