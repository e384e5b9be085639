//! The rename lands once, and a load that does not land leaves nothing.

use longshore_engine::Resolution;
use longshore_testkit::{Direction, Proxy, Tls, eventually_async};

use super::*;

const OLD: [(&str, &str); 3] = [("out.csv", "0\n"), ("out__2.csv", "0\n"), ("out.csv.ok", "old")];

fn overwriting(target: &DataSource) -> Writing {
    Writing::new(target, json!({"writeMode": "overwrite", "successMarker": {"path": "/out.csv.ok"}}))
}

#[tokio::test]
async fn the_marker_is_absent_from_the_rename_until_the_old_output_is_gone() {
    for server in every_server() {
        put_all(&server, &OLD);
        let written = overwriting(&server.source).write("1\n").await.unwrap().sealed().await;
        assert!(OLD.iter().all(|(path, text)| server.files()[*path] == text.as_bytes()));
        let commit = written.stored(CommitPhase::Committing);
        written.load.commit(Counts::default()).await.unwrap();
        assert!(!server.path("out.csv.ok").exists() && server.path("out__2.csv").exists());

        let recovery = overwriting(&server.source).open();
        assert_eq!(recovery.resolve(&commit).await, Ok(Resolution::Landed));
        let files = recovery.finish(&commit).await.unwrap();
        assert_eq!(recovery.finish(&commit).await.unwrap(), files);
        assert_holds(&server, &[("out.csv", "1\n"), ("out.csv.ok", "")]);
    }
}

#[tokio::test]
async fn a_lost_reply_to_the_rename_is_in_doubt_until_settled() {
    let server = FileServer::sftp();
    let proxy = Proxy::to(&server.source);
    let writing = Writing::new(&proxy.source, json!({"writeMode": "replace"}));
    let written = writing.write("1\n").await.unwrap().sealed().await;
    let commit = written.stored(CommitPhase::Committing);
    proxy.cut_after(Direction::ToClient, 1);
    assert!(matches!(written.load.commit(Counts::default()).await, Err(CommitError::InDoubt(_))));
    assert_eq!(written.target.resolve(&commit).await, Ok(Resolution::Landed));
    assert_holds(&server, &[("out.csv", "1\n")]);
}

#[tokio::test]
async fn a_dead_attempt_leaves_no_file_and_no_folder() {
    for server in every_server() {
        std::fs::create_dir(server.path("kept")).unwrap();
        let writing = Writing::new(&server.source, json!({"path": "/kept/new/deeper/out.csv"}));
        let written = writing.write("1\n").await.unwrap();
        let commit = written.stored(CommitPhase::Writing);
        eventually_async("the output streams to the server", async || server.files().pop_first()).await;
        drop(written);
        assert_eq!(writing.open().resolve(&commit).await, Ok(Resolution::NotLanded));
        assert_eq!(std::fs::read_dir(server.path("kept")).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_full_disk_leaves_the_folder_as_it_was() {
    let server = FileServer::proftpd(Tls::None, "MaxStoreFileSize 1000 B");
    put_all(&server, &OLD);
    let error = overwriting(&server.source).run(&"1,a\n".repeat(5000)).await.unwrap_err();
    assert!(error.code.is_retryable(), "{error}");
    assert_holds(&server, &OLD);
}

#[tokio::test]
async fn a_load_takes_no_connection_from_its_readers() {
    let server = FileServer::ftp();
    let capped = DataSource { max_connections: Some(1), ..server.source.clone() };
    let writing = Writing { source: capped.clone(), ..Writing::new(&capped, json!({"path": "/d/out.csv"})) };
    let reader = writing.remotes.open(&capped).reserve().await.unwrap();
    let text = "1,a\n".repeat(300_000);
    let written = writing.write(&text).await.unwrap();
    drop(reader);
    written.land().await.unwrap();
    assert_holds(&server, &[("d/out.csv", &text)]);
}
