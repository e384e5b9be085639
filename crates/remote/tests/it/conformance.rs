//! What every kind of file source must do alike. A new server is one line at the end.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use futures_util::future::try_join_all;
use longshore_model::{ErrorCode, SourceFile, SourceType};
use longshore_remote::{FileState, Kind, Search, find};
use longshore_testkit::{FileServer, Tls};
use serde_json::json;

use crate::support::*;

fn make_empty_folder(server: &FileServer, path: &str) {
    if server.is_object_store() {
        server.put(format!("{path}/"), "")
    } else {
        fs::create_dir(server.path(path)).unwrap()
    }
}

async fn lists_and_probes(server: FileServer) {
    server.put("/in/b.csv", "12345");
    server.put("/in/a/deep.csv", "");
    make_empty_folder(&server, "/empty");
    let remote = open(&server.source);
    remote.test().await.unwrap();

    let entries = remote.list("/in").await.unwrap();
    let shown: Vec<_> = entries.iter().map(|entry| (entry.name.as_str(), entry.stat.kind)).collect();
    assert_eq!(shown, [("a", Kind::Folder), ("b.csv", Kind::File)]);
    assert_eq!(entries[1].stat.size, 5);
    assert_eq!(remote.list("/empty").await.unwrap(), []);
    fails(remote.list("/nowhere").await, ErrorCode::FileMissing, "/nowhere");

    let file = remote.stat("/in/b.csv").await.unwrap().unwrap();
    assert_eq!((file.kind, file.size), (Kind::File, 5));
    for folder in ["/", "/in/a", "/empty"] {
        assert!(remote.stat(folder).await.unwrap().unwrap().is_folder(), "{folder}");
    }
    for missing in ["/in/c.csv", "/nowhere/c.csv", "/in/b.csv/c.csv"] {
        assert_eq!(remote.stat(missing).await.unwrap(), None, "{missing}");
    }
    assert_eq!(remote.read_small("/in/b.csv", 5).await.unwrap().unwrap(), "12345");
    assert_eq!(remote.read_small("/in/c.csv", 5).await.unwrap(), None);
    fails(remote.read_small("/in/b.csv", 4).await, ErrorCode::BadFile, "/in/b.csv");
}

async fn stays_under_its_root(server: FileServer) {
    server.put("/outside.csv", "1");
    server.put("/root/inside.csv", "1");
    let remote = open(&with(&server.source, json!({"rootPath": format!("{}/root/", server.source.root_path())})));
    assert_eq!(paths(&search(&remote, "/").await.unwrap()), ["/inside.csv"]);
    fails(search(&remote, "/../outside.csv").await, ErrorCode::InvalidConfig, "rootPath");
    fails(store(&remote, "../new.csv", b"").await, ErrorCode::InvalidConfig, "rootPath");
}

async fn needs_its_folders_to_exist(server: FileServer) {
    let misrooted = open(&with(&server.source, json!({"rootPath": server.path("/nowhere")})));
    fails(misrooted.test().await, ErrorCode::InvalidConfig, "rootPath");
    let remote = open(&server.source);
    assert!(store(&remote, "/nowhere/data.bin", b"1").await.unwrap_err().message.contains("/nowhere/data.bin"));

    assert_eq!(remote.make_folders("/a/b").await.unwrap(), ["/a", "/a/b"]);
    assert!(remote.make_folders("/a/b").await.unwrap().is_empty());
    assert!(remote.remove_folder("/a").await.is_err());
    remote.remove_folder("/a/b").await.unwrap();
    assert_eq!(fs::read_dir(server.path("/a")).unwrap().count(), 0);
}

async fn moves_every_byte_both_ways(server: FileServer) {
    let remote = open(&server.source);
    for size in [0, 1, 32 << 10, 256 << 10, (1 << 20) + 1] {
        let content = noise(size);
        assert_eq!(store(&remote, "/data.bin", &content).await.unwrap(), size as u64);
        assert!(server.files()["data.bin"] == content, "{size} bytes up");
        assert!(fetch(&remote, "/data.bin").await.unwrap() == content, "{size} bytes down");
    }
    store(&remote, "/data.bin", b"a\r\nb\n").await.unwrap();
    assert_eq!(fetch(&remote, "/data.bin").await.unwrap(), b"a\r\nb\n");
}

async fn takes_names_as_text(server: FileServer) {
    let remote = open(&server.source);
    let names = ["-l", "-rf x", "[ab]", "a b  c", "a+b%41&<#", "a;b=c", "q\"q'", "{a,b}", "~x", "订单 1"];
    for name in names {
        let (draft, path) = (format!("/{name}/{name}.new"), format!("/{name}/{name}.csv"));
        remote.make_folders(&format!("/{name}")).await.unwrap();
        store(&remote, &draft, name.as_bytes()).await.unwrap();
        remote.rename(&draft, &path).await.unwrap();
    }
    server.put("/a/decoy.csv", "");
    for name in names {
        assert_eq!(fetch(&remote, &format!("/{name}")).await.unwrap(), name.as_bytes());
        remote.remove(&format!("/{name}/{name}.csv")).await.unwrap();
    }
    assert_eq!(server.files().into_keys().collect::<Vec<_>>(), ["a/decoy.csv"]);
}

async fn a_line_break_in_a_name_is_no_command(server: FileServer) {
    server.put("/keep.csv", "1");
    let remote = open(&server.source);
    let stored = store(&remote, "/a\r\nDELE keep.csv", b"2").await;
    if matches!(server.source.kind, SourceType::Ftp | SourceType::Ftps) {
        fails(stored, ErrorCode::InvalidConfig, "line break");
        fails(remote.rename("/keep.csv", "/b\nDELE keep.csv").await, ErrorCode::InvalidConfig, "line break");
        assert_eq!(server.files().len(), 1);
    } else {
        assert_eq!(fetch(&remote, "/a*").await.unwrap(), b"2");
    }
    assert_eq!(fetch(&remote, "/keep.csv").await.unwrap(), b"1");
}

async fn speaks_gbk_names(server: FileServer) {
    let gbk = |name| OsStr::from_bytes(&encoding_rs::GBK.encode(name).0).to_owned();
    server.put(gbk("订单/一月.csv"), "1");
    fails(search(&open(&server.source), "/").await, ErrorCode::InvalidConfig, "fileNameEncoding");
    if server.source.kind == SourceType::Local {
        return;
    }
    let remote = open(&with(&server.source, json!({"fileNameEncoding": "gbk"})));
    assert_eq!(paths(&search(&remote, "/").await.unwrap()), ["/订单/一月.csv"]);
    assert_eq!(fetch(&remote, "/订单/一月.csv").await.unwrap(), b"1");
    store(&remote, "/订单/草稿", b"2").await.unwrap();
    remote.rename("/订单/草稿", "/订单/二月.csv").await.unwrap();
    assert_eq!(fs::read(server.path(gbk("订单/二月.csv"))).unwrap(), b"2");
    fails(store(&remote, "/😀.csv", b"").await, ErrorCode::InvalidConfig, "fileNameEncoding");
}

async fn renames_and_removes(server: FileServer) {
    let remote = open(&server.source);
    server.put("/a/b/old.csv", "old");
    store(&remote, "/.hidden.tmp", b"new").await.unwrap();

    assert!(!remote.rename_if_free("/.hidden.tmp", "/a/b/old.csv").await.unwrap());
    assert_eq!(server.files()["a/b/old.csv"], b"old");
    remote.rename("/.hidden.tmp", "/a/b/old.csv").await.unwrap();
    assert!(remote.rename_if_free("/a/b/old.csv", "/a/new.csv").await.unwrap());
    assert!(remote.rename("/missing.csv", "/a/new.csv").await.is_err());
    assert_eq!(server.files(), [("a/new.csv".to_owned(), b"new".to_vec())].into());

    remote.remove("/a/new.csv").await.unwrap();
    remote.remove("/a/new.csv").await.unwrap();
    assert_eq!(server.files().len(), 0);
}

async fn reads_links_to_files_and_notes_the_others(server: FileServer) {
    server.put("/real.csv", "a longer text than the link's own");
    server.put("/in/a.csv", "1");
    for (link, target) in [("file", "../real.csv"), ("up", ".."), ("dangling", "nothing"), ("circle", "circle")] {
        symlink(target, server.path("/in").join(link)).unwrap();
    }
    let remote = open(&server.source);
    let found = search(&remote, "/in").await.unwrap();
    assert_eq!(paths(&found), ["/in/a.csv", "/in/file"]);
    assert_eq!(drain(remote.download(&found.files[1])).await.unwrap(), server.files()["real.csv"]);
    // ProFTPD leaves the links that lead nowhere out of its listings.
    let shown = remote.list("/in").await.unwrap().into_iter().map(|entry| format!("/in/{}", entry.name));
    let passed_over: Vec<_> = shown.filter(|path| !paths(&found).contains(&path.as_str())).collect();
    let noted: Vec<_> = found.notes.iter().filter_map(|note| note.split(' ').next()).collect();
    assert_eq!(noted, passed_over);
    assert!(noted.contains(&"/in/up"));
}

async fn notices_files_that_change_after_listing(server: FileServer) {
    for name in ["gone", "grown", "same", "shrunk", "touched"] {
        server.put(name, "12345");
    }
    let remote = open(&server.source);
    let files = search(&remote, "/").await.unwrap().files;
    server.remove("gone");
    server.put("grown", "123456");
    server.put("shrunk", "1234");
    set_modified(&server, "touched", 1_500_000_000);

    use FileState::{Changed, Missing, Unchanged};
    assert_eq!(remote.states(&files).await.unwrap(), [Missing, Changed, Unchanged, Changed, Changed]);
    fails(drain(remote.download(&files[0])).await, ErrorCode::FileMissing, "/gone");
    fails(drain(remote.download(&files[1])).await, ErrorCode::FileChanged, "/grown");
    fails(drain(remote.download(&files[3])).await, ErrorCode::FileChanged, "/shrunk");
    assert_eq!(drain(remote.download(&files[2])).await.unwrap(), b"12345");
}

async fn gives_times_to_the_second_on_request(server: FileServer) {
    server.put("/old.csv", "1");
    set_modified(&server, "/old.csv", 1_500_000_007);
    let folder = ["/".to_owned()];
    let found = find(&open(&server.source), &Search { exact_times: true, ..Search::new(&folder) }).await.unwrap();
    assert_eq!(found.files[0].modified.unwrap().at.timestamp(), 1_500_000_007);
}

async fn serves_many_channels_at_once(server: FileServer) {
    let content = |number: usize| noise(if number.is_multiple_of(20) { 300_000 + number } else { number });
    (0..120).for_each(|number| server.put(format!("/in/{number:03}"), content(number)));
    let remote = open(&server.source);
    let files = search(&remote, "/in").await.unwrap().files;
    let channel = async |share: &[SourceFile]| {
        let mut contents = Vec::new();
        for download in remote.download_many(share.to_vec()).await? {
            contents.push(drain(download).await?);
        }
        Ok::<_, longshore_model::Error>(contents)
    };
    let fetched = try_join_all(files.chunks(30).map(channel)).await.unwrap().concat();
    assert!(fetched == (0..120).map(content).collect::<Vec<_>>());
}

async fn carries_on_after_abandoned_transfers(server: FileServer) {
    server.put("/big.bin", vec![7; 16 << 20]);
    server.put("/small.csv", "1");
    let remote = open(&with(&server.source, json!({"maxConnections": 1})));
    let mut download = remote.download(&listed(&remote, "/big.bin").await);
    download.next().await.unwrap();
    drop(download);
    let mut upload = remote.upload("/partial").await.unwrap();
    upload.write("1".into()).await.unwrap();
    drop(upload);
    assert_eq!(fetch(&remote, "/small.csv").await.unwrap(), b"1");
}

fn active(mut server: FileServer) -> FileServer {
    server.source = with(&server.source, json!({"mode": "active"}));
    server
}

macro_rules! cases {
    ($server:expr; [$($case:ident)*]) => {$(
        #[tokio::test]
        async fn $case() {
            super::$case($server).await;
        }
    )*};
}

/// `$more` lists the cases for what only some have: folders, links, and names that are bytes.
macro_rules! suite {
    ($more:tt; $($name:ident: $server:expr,)*) => {$(
        mod $name {
            use super::*;
            cases!($server; $more);
            cases!($server; [
                lists_and_probes
                stays_under_its_root
                moves_every_byte_both_ways
                takes_names_as_text
                a_line_break_in_a_name_is_no_command
                renames_and_removes
                notices_files_that_change_after_listing
                gives_times_to_the_second_on_request
                serves_many_channels_at_once
                carries_on_after_abandoned_transfers
            ]);
        }
    )*};
}

suite! {
    [];
    minio: FileServer::s3(),
}

suite! {
    [needs_its_folders_to_exist speaks_gbk_names reads_links_to_files_and_notes_the_others];
    local: FileServer::local(),
    openssh: FileServer::sftp(),
    vsftpd: FileServer::ftp(),
    vsftpd_active: active(FileServer::ftp()),
    vsftpd_explicit_tls: FileServer::vsftpd(Tls::Explicit, ""),
    vsftpd_implicit_tls: FileServer::vsftpd(Tls::Implicit, ""),
    proftpd: FileServer::proftpd(Tls::None, ""),
    proftpd_active_tls: active(FileServer::proftpd(Tls::Explicit, "")),
    proftpd_sftp: FileServer::proftpd_sftp(),
    pure_ftpd: FileServer::pure_ftpd(Tls::None, &[]),
    pure_ftpd_tls: FileServer::pure_ftpd(Tls::Explicit, &[]),
}
