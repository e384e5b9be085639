//! What every [`Inspector`] must do. Another executor's tests include this file, and call [`run`].

use longshore_model::{DataSource, ErrorCode, FileSearch, LedgerOrder, LedgerTask};
use longshore_runner::Inspector;
use longshore_testkit::{Database, FileServer};
use serde_json::json;

use crate::state::{EVERYTHING, State};

pub async fn run(state: &State, inspector: &dyn Inspector) {
    let server = FileServer::ftp();
    server.put("in/a.csv", "id,name\n1,甲\n");
    state.store.create_source(&server.source).await.unwrap();
    only_a_passed_test_lifts_a_lock_out(state, inspector, &server.source).await;
    files_are_listed_guessed_and_previewed(inspector, &server.source).await;
    tables_are_described(inspector).await;
    a_query_is_previewed(inspector).await;
    a_file_is_marked(state, inspector, &server.source).await;
}

async fn only_a_passed_test_lifts_a_lock_out(state: &State, inspector: &dyn Inspector, source: &DataSource) {
    let is_locked = async || state.store.source(&source.name).await.unwrap().locked_until.is_some();
    state.store.set_lock_out(source, true).await.unwrap();
    let unsaved = DataSource { password: Some("typo".into()), ..source.clone() };
    assert_eq!(inspector.test(&unsaved).await.unwrap_err().code, ErrorCode::Authentication);
    assert!(is_locked().await);
    inspector.test(source).await.unwrap();
    assert!(!is_locked().await);
}

async fn files_are_listed_guessed_and_previewed(inspector: &dyn Inspector, source: &DataSource) {
    assert_eq!(inspector.browse(source, "/in").await.unwrap()[0].path, "/in/a.csv");
    let reader_of = |path| serde_json::from_value(json!({"path": path})).unwrap();
    let reader = inspector.guess(source, &reader_of("/in/a.csv")).await.unwrap().reader;
    let preview = inspector.preview(source, &reader, chrono_tz::UTC).await.unwrap();
    assert_eq!(preview.rows, [[Some("1".to_owned()), Some("甲".to_owned())]]);
    let missing = inspector.preview(source, &reader_of("/in/b.csv"), chrono_tz::UTC).await.unwrap_err();
    assert!(missing.code == ErrorCode::NoFiles && missing.message.contains("/in/b.csv"), "{missing}");
}

async fn tables_are_described(inspector: &dyn Inspector) {
    let database = Database::postgres();
    database.sql("CREATE TABLE orders (id bigint NOT NULL, name text)");
    let tables = inspector.tables(&database.source).await.unwrap();
    assert!(tables.iter().any(|table| table.name.ends_with("orders") && table.columns.len() == 2), "{tables:?}");
    let columns = inspector.columns(&database.source, "orders").await.unwrap().unwrap();
    assert_eq!(columns.iter().map(|column| column.required).collect::<Vec<_>>(), [true, false]);
    assert_eq!(inspector.columns(&database.source, "none").await.unwrap(), None);
}

async fn a_query_is_previewed(inspector: &dyn Inspector) {
    let database = Database::postgres();
    let query = "select n, '2026-01-02 00:00Z'::timestamptz from generate_series(1, 100000) n";
    let reader = serde_json::from_value(json!({"query": query})).unwrap();
    let preview = inspector.preview(&database.source, &reader, chrono_tz::Asia::Shanghai).await.unwrap();
    assert_eq!(preview.rows.len(), 100);
    assert_eq!(preview.rows[0], [Some("1".to_owned()), Some("2026-01-02 08:00:00".to_owned())]);
}

async fn a_file_is_marked(state: &State, inspector: &dyn Inspector, source: &DataSource) {
    let job = state.add_job(json!({"reader": {"dataSource": source.name, "path": "/in"}})).await;
    let order = LedgerOrder { task: LedgerTask::Mark, paths: None, data_date: None };
    inspector.amend_ledger(&job, order).await.unwrap();
    let marked = state.store.search_files(&FileSearch::default(), &EVERYTHING).await.unwrap().items;
    assert_eq!(marked.iter().map(|file| file.path.as_str()).collect::<Vec<_>>(), ["/in/a.csv"]);
}
