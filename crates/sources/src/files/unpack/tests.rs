use std::io::{Cursor, Write};

use longshore_model::{Error, Strings, limits};
use serde_json::json;
use tokio::sync::oneshot;

use super::*;
use ::zip::unstable::write::FileOptionsExt;
use ::zip::write::SimpleFileOptions;

type Entries = Vec<(String, String)>;

fn options(keys: serde_json::Value) -> Arc<UnpackOptions> {
    Arc::new(UnpackOptions::new(&serde_json::from_value(keys).unwrap(), &std::env::temp_dir()).unwrap())
}

fn chunked(bytes: &[u8], size: usize) -> BoxStream<'static, Result<Bytes>> {
    stream::iter(bytes.chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect::<Vec<_>>()).boxed()
}

/// Each entry's name and text. A skipped one has its reason in brackets.
async fn gather(mut pieces: BoxStream<'static, Result<Piece>>) -> Result<Entries> {
    let mut entries = Vec::<(String, Vec<u8>)>::new();
    while let Some(piece) = pieces.try_next().await? {
        match piece {
            Piece::Entry { name } | Piece::Table { name, .. } => entries.push((name.unwrap_or_default(), Vec::new())),
            Piece::Skipped { name, why } => entries.push((name, format!("[{why}]").into())),
            Piece::Position(_) | Piece::Sheets(_) => {}
            Piece::Bytes(bytes) => {
                assert!(bytes.len() <= CHUNK_BYTES);
                entries.last_mut().unwrap().1.extend(bytes);
            }
        }
    }
    Ok(entries.into_iter().map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned())).collect())
}

async fn read(keys: serde_json::Value, path: &str, bytes: &[u8]) -> Result<Entries> {
    gather(unpack(options(keys), path, chunked(bytes, 1 << 20))).await
}

async fn assert_reads(keys: serde_json::Value, bytes: &[u8], expected: &[(&str, &str)]) {
    let expected: Entries = expected.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
    for size in [1.max(bytes.len() / 500), bytes.len().max(1)] {
        assert_eq!(gather(unpack(options(keys.clone()), "/in", chunked(bytes, size))).await.unwrap(), expected);
    }
}

async fn assert_refused(keys: serde_json::Value, bytes: &[u8], naming: &str) {
    let Error { code, message, .. } = read(keys, "/in", bytes).await.unwrap_err();
    assert_eq!(code, ErrorCode::BadFile, "{message}");
    assert!(message.contains(naming) && message.contains("/in"), "{message}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn zip_with(options: ::zip::write::FileOptions<'_, '_, ()>, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), entries)
}

fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = ::tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = ::tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn replaced(mut bytes: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
    bytes
}

#[tokio::test]
async fn text_passes_through_whatever_it_starts_with() {
    let long = "1,a\n".repeat(100_000);
    for text in ["", "1,a\n", "BZh9,1\n", "BZh,code,and,more\n", "PK,name\n", "Rar!,x\n", "7z,1\n", "PAR1,2\n", &long] {
        assert_reads(json!({}), text.as_bytes(), &[("", text)]).await;
    }
    assert_reads(json!({"compress": "none"}), b"PK\x03\x04,a", &[("", "PK\x03\x04,a")]).await;
}

type Pack = fn(&[u8]) -> Vec<u8>;

/// Each codec's name, suffix and encoder.
const PACKERS: &[(&str, &str, Pack)] = &[
    ("gzip", ".gz", gzip),
    ("bzip2", ".bz2", bzip2),
    ("zstd", ".zst", zstd),
    ("xz", ".xz", crate::files::codecs::xz::pack),
];

#[tokio::test]
async fn every_codec_reads_all_its_members_and_refuses_damage() {
    // PGP has no members, and is tested against GnuPG.
    assert_eq!(PACKERS.len(), CODECS.len() - 1);
    let long = "2,b\n".repeat(100_000);
    for (&(name, suffix, pack), codec) in PACKERS.iter().zip(CODECS) {
        let members = [pack(b""), pack(b"1,a\n"), pack(long.as_bytes())].concat();
        assert_reads(json!({}), &members, &[("", &format!("1,a\n{long}"))]).await;
        assert_reads(json!({}), &pack(&tar(&[("a.csv", b"1,a")])), &[("a.csv", "1,a")]).await;
        assert_refused(json!({"compress": "zip"}), &members, name).await;
        assert_refused(json!({}), &[pack(b"1,a\n"), b"2,b\n3,c\n".repeat(9)].concat(), "damaged").await;
        assert_every_cut_is_bad(&format!("/a{suffix}"), &pack(b"1,a\n")).await;
        if codec.profile().compression.is_some() {
            assert_reads(json!({"compress": name}), &pack(b""), &[("", "")]).await;
            assert_refused(json!({"compress": name}), b"1,a\n", "reader.compress").await;
        }
    }
}

#[tokio::test]
async fn padding_and_a_second_layer_are_taken_off() {
    let padded = [gzip(b"1"), vec![0; 700], gzip(b"2"), vec![0; 64]].concat();
    assert_reads(json!({}), &padded, &[("", "12")]).await;
    assert_reads(json!({}), &gzip(&gzip(b"1")), &[("", "1")]).await;
    assert_refused(json!({}), &gzip(&gzip(&gzip(b"1"))), "times over").await;
}

async fn assert_every_cut_is_bad(path: &str, bytes: &[u8]) {
    for length in 1..bytes.len() {
        let outcome = read(json!({}), path, &bytes[..length]).await;
        assert_eq!(outcome.map_err(|error| error.code), Err(ErrorCode::BadFile), "{path} cut at {length}");
    }
}

#[tokio::test]
async fn an_archive_cut_at_any_byte_is_a_bad_file() {
    let entries: &[(&str, &[u8])] = &[("a.csv", b"1,a\n"), ("b.pdf", b"x")];
    for (path, bytes) in [("/a.zip", zip(entries)), ("/a.tar", tar(entries)), ("/a.tgz", gzip(&tar(entries)))] {
        assert_every_cut_is_bad(path, &bytes).await;
    }
}

#[tokio::test]
async fn entries_are_filtered_and_kept_in_order() {
    let long_name = format!("{}/b.TXT", "folder".repeat(30));
    let packed = gzip(b"3,c");
    let entries: &[(&str, &[u8])] = &[
        ("z.csv", b"1,a"),
        ("__MACOSX/._z.csv", b"\0"),
        (".z.csv", b"\0"),
        ("notes.pdf", b"%PDF-1.4"),
        (&long_name, b""),
        ("packed.dat", &packed),
    ];
    let expected = [
        ("z.csv", "1,a"),
        ("__MACOSX/._z.csv", "[a hidden file]"),
        (".z.csv", "[a hidden file]"),
        ("notes.pdf", "[does not match `entryFilter`]"),
        (&long_name, ""),
        ("packed.dat", "3,c"),
    ];
    let tar = tar(entries);
    for archive in [zip(entries), gzip(&zip(entries)), gzip(&tar), bzip2(&tar), zstd(&tar), tar] {
        assert_reads(json!({}), &archive, &expected).await;
        assert_refused(json!({"entryFilter": "*.json"}), &archive, "`reader.entryFilter` (*.json); it holds z.csv")
            .await;
    }
}

#[tokio::test]
async fn many_small_entries_keep_their_order() {
    let names: Vec<_> = (0..700).map(|number| format!("{number}.csv")).collect();
    let entries: Vec<_> = names.iter().map(|name| (name.as_str(), name.as_bytes())).collect();
    let expected: Vec<_> = names.iter().map(|name| (name.as_str(), name.as_str())).collect();
    for archive in [zip(&entries), tar(&entries)] {
        assert_reads(json!({}), &archive, &expected).await;
    }
}

#[test]
fn a_pattern_with_a_slash_matches_the_whole_path() {
    let filter = EntryFilter::new(&Reader { entry_filter: Strings::of(&["Data/*.csv"]), ..Reader::default() });
    assert_eq!(
        ["data/A.csv", "old/a.csv", "a.csv"].map(|name| filter.objection(name, false).is_none()),
        [true, false, false]
    );
}

#[tokio::test]
async fn no_entry_hides_another() {
    let expected = [("a.csv", "1"), ("a.csv#2", "2")];
    let twice = replaced(zip(&[("a.csv", b"1"), ("b.csv", b"2")]), b"b.csv", b"a.csv");
    assert_reads(json!({}), &twice, &expected).await;
    assert_reads(json!({}), &[tar(&[("a.csv", b"1")]), tar(&[("./a.csv", b"2")])].concat(), &expected).await;
}

#[tokio::test]
async fn pax_headers_name_an_entry_and_links_are_skipped() {
    let mut builder = ::tar::Builder::new(Vec::new());
    builder.append_pax_extensions([("path", "订单.csv".as_bytes()), ("size", b"3")]).unwrap();
    let mut header = ::tar::Header::new_ustar();
    header.set_size(0);
    builder.append_data(&mut header, "short", &b"1,a"[..]).unwrap();
    header.set_entry_type(::tar::EntryType::Symlink);
    builder.append_link(&mut header, "link.csv", "short").unwrap();
    let expected = [("订单.csv", "1,a"), ("link.csv", "[a link or device]")];
    assert_reads(json!({}), &builder.into_inner().unwrap(), &expected).await;
}

#[tokio::test]
async fn zips_have_gbk_names_zip64_and_checksums() {
    let archive = replaced(zip(&[("dirs\\name.csv", b"1")]), b"name", &encoding_rs::GBK.encode("订单").0);
    assert_reads(json!({"entryFilter": "订单*"}), &archive, &[("dirs/订单.csv", "1")]).await;

    let stored = SimpleFileOptions::default().compression_method(::zip::CompressionMethod::Stored).large_file(true);
    let archive = zip_with(stored, &[("a.csv", b"1,right")]);
    assert_reads(json!({"fileFormat": "zip"}), &archive, &[("a.csv", "1,right")]).await;
    assert_refused(json!({}), &replaced(archive, b"right", b"wrong"), "/in!a.csv is damaged").await;
}

fn large_text() -> String {
    "1234567,8901234\n".repeat(zip_start::MIN_BYTES as usize / 16 + 1)
}

#[tokio::test]
async fn a_zips_large_first_entry_is_read_before_its_end_has_come() {
    let text = large_text();
    let bytes = zip(&[("a.csv", text.as_bytes()), ("note.pdf", b"x"), ("b.csv", b"2,b\n")]);
    let expected = [("a.csv", text.as_str()), ("note.pdf", "[does not match `entryFilter`]"), ("b.csv", "2,b\n")];
    assert_reads(json!({}), &bytes, &expected).await;
    assert_reads(json!({"entryFilter": "b.csv"}), &zip(&[("b.csv", text.as_bytes())]), &[("b.csv", &text)]).await;

    let half = chunked(&bytes[..bytes.len() / 2], 1000).chain(stream::pending()).boxed();
    let mut pieces = unpack(options(json!({})), "/in", half);
    while !matches!(pieces.try_next().await.unwrap().unwrap(), Piece::Bytes(_)) {}
}

#[tokio::test]
async fn a_zips_directory_must_vouch_for_its_large_first_entry() {
    let text = large_text();
    let bytes = zip(&[("a.csv", text.as_bytes())]);
    let checksum = crc32fast::hash(text.as_bytes());
    let changed = replaced(bytes.clone(), &checksum.to_le_bytes(), &(!checksum).to_le_bytes());
    assert_refused(json!({}), &changed, "checksum").await;
    let mut renamed = bytes.clone();
    renamed[30] = b'b';
    assert_refused(json!({}), &renamed, "checksum").await;
    // The directory of two joined archives lists only the second one's entries.
    assert_refused(json!({}), &[&bytes[..], &bytes[..]].concat(), "checksum").await;
    for missing in [1, 30, 100, bytes.len() / 2] {
        assert_refused(json!({}), &bytes[..bytes.len() - missing], "cut short").await;
    }
}

#[tokio::test]
async fn passwords_open_zips_and_a_wrong_one_is_named() {
    let plain = SimpleFileOptions::default();
    let locks =
        [plain.with_deprecated_encryption(b"key").unwrap(), plain.with_aes_encryption(::zip::AesMode::Aes256, "key")];
    for lock in locks {
        let archive = zip_with(lock, &[("a.csv", b"1,a")]);
        assert_reads(json!({"archivePassword": "key"}), &archive, &[("a.csv", "1,a")]).await;
        assert_refused(json!({}), &archive, "set `reader.archivePassword`").await;
        assert_refused(json!({"archivePassword": "other"}), &archive, "`reader.archivePassword`").await;
    }
    assert_reads(json!({"archivePassword": "key"}), &zip(&[("a.csv", b"1")]), &[("a.csv", "1")]).await;
}

#[tokio::test]
async fn other_formats_are_named() {
    assert_refused(json!({}), b"Rar!\x1a\x07\x01\0", "RAR").await;
    assert_refused(json!({}), b"7z\xbc\xaf\x27\x1c\0", "7z").await;
    assert_refused(json!({}), b"\x1f\x9d\x901", ".Z").await;
    assert_refused(json!({"fileFormat": "csv"}), &gzip(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "workbook").await;
    assert_refused(json!({"fieldDelimiter": ";"}), &zip(&[("xl/workbook.xml", b"")]), "`fieldDelimiter`").await;
    assert_refused(json!({}), &zip(&[("a.csv", &zip(&[("b.csv", b"1")]))]), "inside an archive").await;
}

#[tokio::test]
async fn expansion_is_limited_past_the_grace() {
    let megabytes = (limits::EXPANSION_GRACE_BYTES >> 20) as usize + 1;
    let bomb = zstd(&vec![b'a'; 1 << 20]).repeat(megabytes);
    for (keys, is_read) in [(json!({}), false), (json!({"maxExpansion": 1_000_000}), true)] {
        let outcome = unpack(options(keys), "/in", chunked(&bomb, 1 << 20)).try_for_each(async |_| Ok(())).await;
        assert_eq!(
            outcome.err().map(|error| error.message.contains("reader.maxExpansion")),
            (!is_read).then_some(true)
        );
    }
    let declared = replaced(zip(&[("a.csv", &[b'a'; 0x1234])]), b"\x34\x12\0\0", b"\0\0\0\x70");
    assert_refused(json!({}), &declared, "reader.maxExpansion").await;
}

#[tokio::test]
async fn entries_are_limited() {
    let mut folder = ::tar::Header::new_ustar();
    folder.set_path("a/").unwrap();
    folder.set_size(0);
    folder.set_cksum();
    let archive = folder.as_bytes().repeat(limits::ARCHIVE_ENTRIES + 1);
    assert_refused(json!({}), &archive, "more than 100000 entries").await;
}

#[tokio::test]
async fn zstd_windows_are_bounded() {
    let frame = |window_log: u8| [0x28, 0xb5, 0x2f, 0xfd, 0, (window_log - 10) << 3, 9, 0, 0, b'1'];
    assert_eq!(read(json!({}), "/in", &frame(27)).await.unwrap()[0].1, "1");
    assert_refused(json!({}), &frame(28), "128 MiB").await;
}

#[tokio::test]
async fn an_error_of_the_input_passes_through() {
    let lost = ErrorCode::Connection.because("lost");
    let entries: &[(&str, &[u8])] = &[("a.csv", &[b'a'; 600])];
    for bytes in [vec![b'a'; 600], [gzip(b"1"), vec![0; 600]].concat(), tar(entries), gzip(&tar(entries)), zip(entries)]
    {
        for length in [bytes.len() / 2, bytes.len()] {
            let input = chunked(&bytes[..length], 100).chain(stream::iter([Err(lost.clone())])).boxed();
            assert_eq!(gather(unpack(options(json!({})), "/in", input)).await, Err(lost.clone()));
        }
    }
}

#[tokio::test]
async fn dropping_the_stream_ends_the_download_and_the_thread() {
    let (held, released) = oneshot::channel::<()>();
    let stalled = stream::pending().inspect(move |_| assert!(!held.is_closed()));
    let input = chunked(&tar(&[("a.csv", &[b'a'; 2000])])[..1500], 600).chain(stalled).boxed();
    let options = options(json!({}));
    let mut pieces = unpack(options.clone(), "/in", input);
    assert!(matches!(pieces.try_next().await, Ok(Some(Piece::Entry { name: Some(name) })) if name == "a.csv"));
    drop(pieces);
    assert!(released.await.is_err());
    while Arc::strong_count(&options) > 1 {
        tokio::task::yield_now().await;
    }
}
