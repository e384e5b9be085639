//! What becomes of the files that are already there.

use longshore_model::{ErrorCode, FileState, SourceFile};
use longshore_testkit::Tls;

use super::*;

#[tokio::test]
async fn each_write_mode_keeps_what_it_should() {
    for server in every_server() {
        let kept = [("out_items.csv", "keep"), ("out.csv.d/x", "keep"), ("out__x.csv", "keep"), ("out__2.txt", "keep")];
        let with_kept = |files: &[(&'static str, &'static str)]| [&kept[..], files].concat();
        put_all(&server, &with_kept(&[("out.csv", "old"), ("out.csv.1", "old"), ("out__3.csv", "old")]));
        let run =
            async |mode: &str, text: &str| Writing::new(&server.source, json!({"writeMode": mode})).run(text).await;

        assert_eq!(run("nonConflict", "0\n").await.unwrap_err().code, ErrorCode::TargetConflict);
        assert_eq!(run("append", "1\n").await.unwrap()[0].path, "/out__2.csv");
        assert_eq!(run("append", "2\n").await.unwrap()[0].path, "/out__4.csv");
        run("replace", "3\n").await.unwrap();
        let numbered = [("out__2.csv", "1\n"), ("out__3.csv", "old"), ("out__4.csv", "2\n")];
        assert_holds(&server, &with_kept(&[&numbered[..], &[("out.csv", "3\n"), ("out.csv.1", "old")]].concat()));

        let files = run("truncate", "4\n").await.unwrap();
        assert_holds(&server, &with_kept(&[("out.csv", "4\n")]));
        let removed = files.iter().filter(|file| file.state == FileState::Removed).map(|file| file.path.as_str());
        assert_eq!(removed.collect::<Vec<_>>(), ["/out.csv.1", "/out__2.csv", "/out__3.csv", "/out__4.csv"]);
    }
}

#[tokio::test]
async fn a_folder_is_never_replaced() {
    for server in every_server() {
        server.put("out.csv/x", "keep");
        let error = Writing::new(&server.source, json!({"writeMode": "overwrite"})).run("1\n").await.unwrap_err();
        assert_eq!(error.code, ErrorCode::TargetConflict);
        Writing::new(&server.source, json!({})).run("1\n").await.unwrap();
        assert_holds(&server, &[("out.csv/x", "keep"), ("out__2.csv", "1\n")]);
    }
}

#[tokio::test]
async fn a_server_that_cannot_rename_onto_a_file_still_replaces_it() {
    let server = FileServer::proftpd(Tls::None, "AllowOverwrite off");
    put_all(&server, &[("out.csv", "old"), ("_ok", "old")]);
    let writer = json!({"writeMode": "replace", "successMarker": {"path": "/_ok"}});
    let written = Writing::new(&server.source, writer).write("1\n").await.unwrap().sealed().await;
    let commit = written.stored(CommitPhase::Committed);
    written.commit().await.unwrap();
    Writing::new(&server.source, json!({})).open().finish(&commit).await.unwrap();
    assert_holds(&server, &[("out.csv", "1\n"), ("_ok", "")]);
}

#[tokio::test]
async fn overwrite_spares_the_inputs_even_through_another_data_source() {
    let server = FileServer::local();
    put_all(&server, &[("d/out.csv.gz", "input"), ("d/out.csv.1", "old")]);
    let mut writing = Writing::new(&server.source, json!({"path": "/d/out.csv", "writeMode": "overwrite"}));
    writing.source = data_source(json!({"name": "inner", "type": "local", "rootPath": server.path("d")}));
    let written = writing.write("1\n").await.unwrap().sealed().await;
    let input = SourceFile { path: "/out.csv.gz".into(), size: 1, modified: None, base: "/".into() };
    let commit = Commit { files: vec![input], ..written.stored(CommitPhase::Committed) };
    written.load.commit(Counts::default()).await.unwrap();
    written.target.finish(&commit).await.unwrap();

    let error = writing.reading(json!({"path": "out.csv"})).run("2\n").await.unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidConfig);
    assert_holds(&server, &[("d/out.csv.gz", "input"), ("d/out.csv", "1\n")]);
}

#[tokio::test]
async fn runs_that_race_for_one_name_each_get_their_own() {
    for server in every_server() {
        let writing = Writing::new(&server.source, json!({}));
        let mut sealed = Vec::new();
        for text in ["1\n", "2\n", "3\n"] {
            sealed.push(writing.write(text).await.unwrap().sealed().await);
        }
        let reports = futures_util::future::try_join_all(sealed.into_iter().map(Written::commit)).await.unwrap();
        let paths: Vec<_> = reports.iter().map(|files| &files[0].path[1..]).collect();
        assert_holds(&server, &[(paths[0], "1\n"), (paths[1], "2\n"), (paths[2], "3\n")]);
    }
}

#[tokio::test]
async fn a_name_prefix_widens_each_write_mode() {
    for server in every_server() {
        let run = async |mode: &str, text: &str| {
            let keys = json!({"path": "/d/out.v1", "namePrefix": "out.v1", "writeMode": mode});
            Writing::new(&server.source, keys).run(text).await
        };
        run("nonConflict", "1\n").await.unwrap();
        assert_eq!(run("append", "2\n").await.unwrap()[0].path, "/d/out.v1__2");
        std::fs::remove_file(server.path("d/out.v1")).unwrap();
        assert!(run("nonConflict", "3\n").await.unwrap_err().message.starts_with("/d/out.v1__2 already exists"));

        put_all(&server, &[("d/out.v1__9f3a.txt", "old"), ("d/out.csv", "keep"), ("d/out.v12/x", "keep")]);
        run("overwrite", "4\n").await.unwrap();
        assert_holds(&server, &[("d/out.v1", "4\n"), ("d/out.csv", "keep"), ("d/out.v12/x", "keep")]);
    }
}
