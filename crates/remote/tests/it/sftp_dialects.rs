//! SFTP servers that have less than OpenSSH does.

use std::os::unix::fs::symlink;

use futures_util::future::try_join_all;
use longshore_model::{Error, SourceFile};
use longshore_testkit::FileServer;

use crate::odd_sftp::OddSftp;
use crate::support::*;

#[tokio::test]
async fn lstat_serves_where_stat_is_refused() {
    let server = FileServer::openssh("ForceCommand internal-sftp -P stat");
    server.put("/real.csv", "12345");
    server.put("/in/a.csv", "1");
    symlink("../real.csv", server.path("/in/link.csv")).unwrap();
    let remote = open(&server.source);
    assert_eq!(paths(&search(&remote, "/in").await.unwrap()), ["/in/a.csv", "/in/link.csv"]);
    assert_eq!(fetch(&remote, "/in/link.csv").await.unwrap(), b"12345");
    assert_eq!(remote.stat("/in/b.csv").await.unwrap(), None);
    assert_eq!(store(&remote, "/in/b.csv", b"12").await.unwrap(), 2);
}

#[tokio::test]
async fn a_server_with_no_modes_and_one_handle_serves_every_file_to_many_channels() {
    for size in [100, 300_000] {
        let server = OddSftp::start(noise(size), usize::MAX).await;
        let remote = open(&server.source);
        let files = search(&remote, "/").await.unwrap().files;
        assert_eq!((files.len(), files[19].path.as_str()), (20, "/sub/9.csv"));
        let channel = async |share: &[SourceFile]| {
            for download in remote.download_many(share.to_vec()).await? {
                assert!(drain(download).await? == noise(size));
            }
            Ok::<_, Error>(())
        };
        try_join_all(files.chunks(5).map(channel)).await.unwrap();
    }
}
