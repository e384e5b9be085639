//! Publishing by multipart upload.

use futures_util::future::join_all;
use longshore_engine::Resolution;
use longshore_model::ErrorCode;
use longshore_testkit::{S3Act, ScriptedS3};

use super::*;

const OLD: [(&str, &str); 3] = [("out.csv", "0\n"), ("out__2.csv", "0\n"), ("out.csv.ok", "old")];

fn overwriting(target: &DataSource) -> Writing {
    Writing::new(target, json!({"writeMode": "overwrite", "successMarker": {"path": "/out.csv.ok"}}))
}

#[tokio::test]
async fn each_mode_treats_a_taken_name_as_on_any_server() {
    let server = FileServer::s3();
    put_all(&server, &OLD);
    let in_mode = |mode| Writing::new(&server.source, json!({"writeMode": mode}));
    assert_eq!(in_mode("nonConflict").run("1\n").await.unwrap_err().code, ErrorCode::TargetConflict);
    in_mode("append").run("2\n").await.unwrap();
    in_mode("replace").run("3\n").await.unwrap();
    assert_holds(&server, &[("out.csv", "3\n"), OLD[1], ("out__3.csv", "2\n"), OLD[2]]);
    overwriting(&server.source).run("4\n").await.unwrap();
    assert_holds(&server, &[("out.csv", "4\n"), ("out.csv.ok", "")]);
    assert_eq!(server.open_uploads(), [""; 0]);
}

#[tokio::test]
async fn processes_that_append_at_once_each_get_a_name() {
    let server = FileServer::s3();
    let append = async |number| Writing::new(&server.source, json!({})).run(&format!("{number}\n")).await.unwrap();
    join_all((0..4).map(append)).await;
    let mut contents: Vec<_> = server.files().into_values().collect();
    contents.sort();
    assert_eq!(contents.concat(), b"0\n1\n2\n3\n");
    assert_eq!(server.open_uploads(), [""; 0]);
}

#[tokio::test]
async fn a_completion_without_a_reply_is_resolved_either_way() {
    for (act, resolution) in [(S3Act::CutReply(0), Resolution::Landed), (S3Act::HangUp, Resolution::NotLanded)] {
        let server = FileServer::s3();
        put_all(&server, &OLD);
        let relay = ScriptedS3::before(&server.source);
        let written = overwriting(&relay.source).write("1\n").await.unwrap().sealed().await;
        let commit = written.stored(CommitPhase::Committing);
        relay.play("POST uploadId", 1, act);
        assert!(matches!(written.load.commit(Counts::default()).await, Err(CommitError::InDoubt(_))));
        for _ in 0..2 {
            assert_eq!(written.target.resolve(&commit).await, Ok(resolution));
        }
        if resolution == Resolution::Landed {
            written.target.finish(&commit).await.unwrap();
            assert_holds(&server, &[("out.csv", "1\n"), ("out.csv.ok", "")]);
        } else {
            written.target.sweep(&commit).await.unwrap();
            assert_holds(&server, &OLD);
        }
        assert_eq!(server.open_uploads(), [""; 0]);
    }
}
