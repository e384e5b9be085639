//! Local folders under the daemon's local roots.

use std::os::unix::fs::symlink;
use std::sync::Arc;

use longshore_model::ErrorCode;
use longshore_remote::{HostKeysInMemory, LocalRoots, Remote, Remotes};
use longshore_testkit::FileServer;
use serde_json::json;

use crate::support::*;

/// The source's root is the whole folder; only `open` is a local root, less its `state.db`.
fn confined() -> (FileServer, Remote) {
    let server = FileServer::local();
    for path in ["/open/a.csv", "/open/state.db", "/closed/b.csv"] {
        server.put(path, "1");
    }
    let local_roots = LocalRoots { roots: vec![server.path("/open")], private: vec![server.path("/open/state.db")] };
    let remote = Remotes::new(Arc::new(HostKeysInMemory::default()), Some(local_roots)).open(&server.source);
    (server, remote)
}

#[tokio::test]
async fn nothing_outside_the_roots_is_read_or_written() {
    let (server, remote) = confined();
    let before = server.files();
    assert_eq!(paths(&search(&remote, "/open").await.unwrap()), ["/open/a.csv"]);
    for path in ["/closed/b.csv", "/open/state.db"] {
        fails(search(&remote, path).await, ErrorCode::Permission, "`local_roots`");
        fails(store(&remote, path, b"2").await, ErrorCode::Permission, "`local_roots`");
        fails(remote.rename("/open/a.csv", path).await, ErrorCode::Permission, "`local_roots`");
        fails(remote.remove(path).await, ErrorCode::Permission, "`local_roots`");
    }
    assert_eq!(server.files(), before);
}

#[tokio::test]
async fn links_do_not_lead_out_of_the_roots() {
    let (server, remote) = confined();
    for (link, target) in [("file", "../closed/b.csv"), ("folder", "../closed"), ("unborn", "../closed/new.csv")] {
        symlink(target, server.path("/open").join(link)).unwrap();
    }
    let found = search(&remote, "/open").await.unwrap();
    assert_eq!((paths(&found), found.notes.len()), (vec!["/open/a.csv"], 3));
    for path in ["/open/file", "/open/folder/new.csv", "/open/unborn"] {
        fails(store(&remote, path, b"2").await, ErrorCode::Permission, "`local_roots`");
    }
}

#[tokio::test]
async fn one_file_has_one_place_through_any_source() {
    for server in [FileServer::local(), FileServer::ftp()] {
        let (outer, inner) = (open(&server.source), open(&with(&server.source, json!({"rootPath": server.path("d")}))));
        assert_eq!(outer.place("/d/a.csv").await.unwrap(), inner.place("a.csv").await.unwrap());
        assert_ne!(outer.place("/a.csv").await.unwrap(), inner.place("/a.csv").await.unwrap());
    }
}
