//! `writer.upload`, on servers that allow little more than an upload.

use longshore_model::ErrorCode;
use longshore_testkit::{Act, Ending, ScriptedFtp, Tls, Transfer};

use super::*;

#[tokio::test]
async fn a_server_that_refuses_dot_names_takes_a_temporary_suffix_or_folder() {
    for upload in [json!({"tempSuffix": ".part"}), json!({"tempFolder": "/tmp"})] {
        let server = FileServer::vsftpd(Tls::None, "deny_file={.longshore*}\ndirlist_enable=NO");
        let error = Writing::new(&server.source, json!({})).run("1\n").await.unwrap_err();
        assert!(error.message.contains("`writer.upload`"), "{error}");
        let writing = Writing::new(&server.source, json!({"upload": upload, "successMarker": {"path": "/ok"}}));
        writing.run("1\n").await.unwrap();
        writing.run("2\n").await.unwrap();
        assert_holds(&server, &[("out.csv", "1\n"), ("out__2.csv", "2\n"), ("ok", "")]);
    }
}

#[tokio::test]
async fn a_direct_upload_sends_nothing_before_its_commit() {
    let server = FileServer::vsftpd(Tls::None, "dirlist_enable=NO\ndownload_enable=NO\ncmds_denied=RNFR,DELE");
    let error = Writing::new(&server.source, json!({"path": "/a/out.csv"})).run("1\n").await.unwrap_err();
    assert!(error.message.contains("`writer.upload`"), "{error}");
    std::fs::remove_dir_all(server.path("a")).unwrap();
    let writing = Writing::new(&server.source, json!({"upload": "direct", "successMarker": {"path": "/ok"}}));
    let written = writing.write("1\n").await.unwrap().sealed().await;
    assert_holds(&server, &[]);
    written.commit().await.unwrap();
    assert_holds(&server, &[("out.csv", "1\n"), ("ok", "")]);
}

#[tokio::test]
async fn a_direct_upload_that_is_not_confirmed_is_never_sent_again() {
    let server = ScriptedFtp::start();
    server.once("STOR", Act::Transfer(Transfer { ending: Ending::HangUp, ..Transfer::USUAL }));
    let written = Writing::new(&server.source, json!({"upload": "direct"})).write("1\n").await.unwrap().sealed().await;
    let commit = written.stored(CommitPhase::Committing);
    assert!(matches!(written.load.commit(Counts::default()).await, Err(CommitError::InDoubt(_))));
    let error = written.target.resolve(&commit).await.unwrap_err();
    assert!(error.code == ErrorCode::CommitUnknown && error.message.contains("shows 2 bytes"), "{error}");
    assert_eq!(server.heard("STOR").len(), 1);
}

#[tokio::test]
async fn a_direct_upload_that_is_refused_outright_leaves_no_doubt() {
    let server = ScriptedFtp::start();
    server.once("STOR", Act::Reply("553 Not allowed"));
    let error = Writing::new(&server.source, json!({"upload": "direct"})).run("1\n").await.unwrap_err();
    assert!(error.message.contains("553") && server.files().is_empty(), "{error}");
}
