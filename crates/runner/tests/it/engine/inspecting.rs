//! Preview and guess.

use std::io::{Cursor, Write};
use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{ErrorCode, Preview, Reader, Result};
use longshore_remote::HostKeysInMemory;
use longshore_runner::{Connectors, EngineSettings};
use longshore_testkit::FileServer;
use serde_json::{Value, json};

pub fn connectors() -> Connectors {
    Connectors::new(EngineSettings::default(), Arc::new(HostKeysInMemory::default()))
}

pub async fn preview(server: &FileServer, reader: Value) -> Result<Preview> {
    connectors().preview(&server.source, &serde_json::from_value(reader).unwrap(), Tz::Asia__Shanghai).await
}

/// The reader that is guessed for `path`, and the rows that it gives.
pub async fn guess_then_preview(server: &FileServer, path: &str) -> Result<(Reader, Value)> {
    let reader =
        connectors().guess(&server.source, &serde_json::from_value(json!({"path": path})).unwrap()).await?.reader;
    assert_eq!(reader.violations(), []);
    let preview = preview(server, json!(reader)).await?;
    assert_eq!(preview.dirty_records, []);
    Ok((reader, json!(preview.rows)))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[tokio::test]
async fn a_preview_shows_the_first_file_with_records_as_a_run_would_read_it() {
    let server = FileServer::ftp();
    server.put("/in/a.csv", "id,at\n");
    server.put("/in/b.csv", "at,id\n2026-01-02T00:00Z,07\n,x\n\\N,2\n");
    server.put("/in/c.csv", "id,at\n3,\n");
    server.put("/in/_done", "");
    let column = json!([{"name": "id", "type": "long"}, {"name": "at", "type": "date"}]);
    let reader = json!({"path": "/in", "column": column, "successMarker": {"path": "/in/_done"}});
    let preview = preview(&server, reader).await.unwrap();
    assert_eq!(preview.files, ["/in/a.csv", "/in/b.csv", "/in/c.csv"]);
    assert_eq!(json!(preview.columns), column);
    assert_eq!(json!(preview.rows), json!([["7", "2026-01-02 08:00:00"], ["2", null]]));
    let dirty: Vec<_> = preview.dirty_records.iter().map(|dirty| (dirty.file.as_str(), dirty.line)).collect();
    assert_eq!(dirty, [("/in/b.csv", 3)]);
}

#[tokio::test]
async fn a_large_file_whose_end_is_damaged_is_guessed_and_previewed_by_its_head() {
    let server = FileServer::local();
    let packed = gzip(format!("id,name\n{}", "1,a\n".repeat(2 << 20)).as_bytes());
    server.put("/cut.csv.gz", &packed[..packed.len() - 20]);
    let (_, rows) = guess_then_preview(&server, "/cut.csv.gz").await.unwrap();
    assert_eq!(rows, json!(vec![["1", "a"]; 100]));
}

#[tokio::test]
async fn a_preview_names_columns_with_no_rows_and_checks_no_counts() {
    let server = FileServer::local();
    server.put("/a.csv", "id,name\n");
    let reader = json!({"path": "/a.csv", "skipHeader": true, "reconcile": {"checksum": "md5"}});
    let preview = preview(&server, reader).await.unwrap();
    assert_eq!((preview.columns[1].name.as_str(), preview.rows.len()), ("name", 0));
}

#[tokio::test]
async fn a_preview_fails_as_a_run_would() {
    let server = FileServer::local();
    server.put("/a.csv", "1,\"a\n");
    assert_eq!(preview(&server, json!({"path": "/a.csv"})).await.unwrap_err().code, ErrorCode::BadFile);
    assert_eq!(preview(&server, json!({"path": "/b*"})).await.unwrap_err().code, ErrorCode::NoFiles);
}

#[tokio::test]
async fn a_guess_passes_over_empty_files_and_looks_inside_packed_ones() {
    let server = FileServer::local();
    server.put("/in/_SUCCESS", "");
    server.put("/in/a.gz", gzip(&encoding_rs::GBK.encode("销售日报\n编号;城市\n1;北京\n2;上海\n").0));
    let (reader, rows) = guess_then_preview(&server, "/in").await.unwrap();
    assert_eq!((&reader.path[..], rows), (&["/in".to_owned()][..], json!([["1", "北京"], ["2", "上海"]])));
}

#[tokio::test]
async fn a_guess_widens_the_entry_filter_only_if_nothing_matches() {
    let server = FileServer::local();
    server.put("/usual.zip", zip(&[("notes.pdf", "%PDF-1.4"), ("empty.csv", ""), ("a.csv", "1,a\n")]));
    server.put("/other.zip", zip(&[("__MACOSX/._a", "x"), ("day/a.del", "1|a\n")]));
    for (path, filter) in [("/usual.zip", "*.csv"), ("/other.zip", "*.del")] {
        let (reader, rows) = guess_then_preview(&server, path).await.unwrap();
        assert_eq!((reader.entry_filter[0].as_str(), rows), (filter, json!([["1", "a"]])));
    }
}

#[tokio::test]
async fn a_guess_says_why_it_has_nothing_to_go_by() {
    let server = FileServer::local();
    for (content, naming) in [(Vec::new(), "empty"), (zip(&[]), "empty"), (zip(&[("a.pdf", "%PDF-1.4")]), "PDF")] {
        server.put("/a", content);
        let error = guess_then_preview(&server, "/a").await.unwrap_err();
        assert!(error.code == ErrorCode::BadFile && error.message.contains(naming), "{error}");
    }
}

#[tokio::test]
async fn a_guess_reads_the_end_of_a_large_file() {
    let server = FileServer::ftp();
    let text = format!("id,name\n{}TOTAL,5000,x\n", format!("1,{}\n", "a".repeat(1000)).repeat(5000));
    server.put("/a.csv", &text);
    server.put("/a.gz", gzip(text.as_bytes()));
    for path in ["/a.csv", "/a.gz"] {
        assert_eq!(guess_then_preview(&server, path).await.unwrap().0.skip_footer, 1, "{path}");
    }
}

#[tokio::test]
async fn a_guess_opens_a_zip_with_a_password_and_does_not_return_it() {
    let server = FileServer::local();
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().with_aes_encryption(zip::AesMode::Aes256, "sesame");
    writer.start_file("a.csv", options).unwrap();
    writer.write_all(b"id;name\n1;a\n").unwrap();
    server.put("/a.zip", writer.finish().unwrap().into_inner());
    let given = serde_json::from_value(json!({"path": "/a.zip", "archivePassword": "sesame"})).unwrap();
    let reader = connectors().guess(&server.source, &given).await.unwrap().reader;
    assert_eq!((&*reader.delimiter(), &reader.archive_password), (";", &None));
}
