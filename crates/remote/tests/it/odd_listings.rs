//! FTP listings that leave things out, or put more in.

use longshore_model::ErrorCode;
use longshore_remote::{FileState, Kind};
use longshore_testkit::{Act, FileServer, ScriptedFtp, Tls, Transfer};

use crate::support::*;

fn listing(text: &'static str) -> Act {
    Act::Transfer(Transfer { content: Some(text), ..Transfer::USUAL })
}

fn serving_one_file() -> ScriptedFtp {
    let server = ScriptedFtp::start();
    server.put("/a b.csv", "123");
    server
}

#[tokio::test]
async fn lines_in_other_languages_or_with_paths_are_read() {
    let server = serving_one_file();
    for text in [
        "insgesamt 4\r\n-rw-r--r-- 1 ftp ftp 3 Mär  9 19:05 a b.csv\r\n",
        "-rw-r--r-- 1 ftp ftp 3  9 févr.  2024 /a b.csv\r\n",
        "总用量 4\r\n-rw-r--r-- 1 ftp ftp 3  3月09日 19:05 ./a b.csv\r\n",
        "-rw-r--r-- 1 ftp ftp 3 lip  9 19:05 a b.csv\r\n",
        "-rw-r--r-- 1 ftp ftp Mar  9 19:05 a b.csv\r\n",
    ] {
        server.always("LIST", listing(text));
        assert_eq!(fetch(&open(&server.source), "/*.csv").await.unwrap(), b"123", "{text}");
    }
    server.always("LIST", listing("drwxr-xr-x 1 ftp ftp 0 Mar 09  2024 sub/\r\n"));
    let entries = open(&server.source).list("/").await.unwrap();
    assert_eq!((entries[0].name.as_str(), entries[0].stat.kind), ("sub", Kind::Folder));
}

#[tokio::test]
async fn mlsd_lines_may_start_with_a_space_or_have_no_type() {
    let server = serving_one_file();
    server.always("FEAT", Act::Reply("211-Features\r\n MLST size*;\r\n211 End"));
    for text in [" type=file;size=3; a b.csv\r\n", "size=3;modify=20240309190501; a b.csv\r\n", "type=file; /a b.csv"] {
        server.always("MLSD", listing(text));
        assert_eq!(fetch(&open(&server.source), "/*.csv").await.unwrap(), b"123", "{text}");
    }
}

#[tokio::test]
async fn patterns_work_with_nlst_alone() {
    let server = FileServer::vsftpd(Tls::None, "cmds_denied=LIST");
    ["/in/a b.csv", "/in/b.txt", "/in/sub/c.csv"].iter().for_each(|path| server.put(path, path));
    let remote = open(&server.source);
    let found = search(&remote, "/in/**/*.csv").await.unwrap();
    assert_eq!(paths(&found), ["/in/a b.csv", "/in/sub/c.csv"]);
    assert!(found.files.iter().all(|file| file.modified.is_some() && file.size == file.path.len() as u64));

    let scripted = serving_one_file();
    scripted.always("LIST", Act::Reply("502 Not implemented"));
    scripted.always("NLST", listing("a b.csv\r\n"));
    assert_eq!(fetch(&open(&scripted.source), "/*.csv").await.unwrap(), b"123");
    scripted.always("NLST", Act::Reply("550 No files found"));
    assert_eq!(open(&scripted.source).list("/").await.unwrap(), []);
    scripted.always("LIST", Act::Reply("550 Permission denied"));
    fails(open(&scripted.source).list("/").await, ErrorCode::Permission, "denied");
}

#[tokio::test]
async fn a_size_of_zero_is_asked_about_and_else_measured() {
    let server = serving_one_file();
    server.always("LIST", listing("-rw-r--r-- 1 ftp ftp 0 Mar 09  2024 a b.csv\r\n"));
    for (size_reply, warnings) in [("213 3", 0), ("213 0", 1), ("502 Not implemented", 1)] {
        server.put("/a b.csv", "123");
        server.always("SIZE", Act::Reply(size_reply));
        let remote = open(&server.source);
        let found = search(&remote, "/*").await.unwrap();
        assert_eq!(found.notes.iter().filter(|note| note.contains("no size")).count(), warnings, "{size_reply}");
        assert_eq!(drain(remote.download(&found.files[0])).await.unwrap(), b"123");
        assert_eq!(remote.read_small("/a b.csv", 3).await.unwrap().unwrap(), "123");
        assert_eq!(remote.states(&found.files).await.unwrap(), [FileState::Unchanged]);
        server.put("/a b.csv", "1234");
        fails(drain(remote.download(&found.files[0])).await, ErrorCode::FileChanged, "/a b.csv");
    }
}
