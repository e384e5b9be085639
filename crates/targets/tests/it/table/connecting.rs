//! Logging in, TLS, and servers that are full or restart.

use longshore_engine::Resolution;
use longshore_model::ErrorCode::{self, Authentication, Connection, HostKey, InvalidConfig};
use longshore_model::{CommitPhase, DataSource, SourceType, SslMode};
use longshore_testkit::{Audit, Certificate, Database, FileServer, Landing, PASSWORD, Port, numbered_records};
use serde_json::json;

use super::{account, all, is_mariadb, sql};
use crate::loading::{Loading, assert_error, targets};

async fn a_failed_login_says_why(landing: &Landing) {
    let (source, closed) = (landing.source(), Port::reserve());
    let password = Some(serde_json::from_value(json!("wrong-secret")).unwrap());
    let cases = [
        (DataSource { password, ..source.clone() }, Authentication, source.name.as_str()),
        (DataSource { database: Some("absent".into()), ..source.clone() }, InvalidConfig, "absent"),
        (DataSource { port: Some(closed.number), ..source.clone() }, Connection, source.host()),
        (DataSource { ssl_mode: Some(SslMode::Require), ..source.clone() }, InvalidConfig, "sslMode"),
    ];
    assert_eq!(targets().test(&source).await, Ok(()));
    for (source, code, naming) in cases {
        let error = targets().test(&source).await.unwrap_err();
        assert!(!error.message.contains("wrong-secret") && !error.message.contains(PASSWORD));
        assert_error(error, code, naming);
    }
}

async fn a_jump_host_carries_a_load_and_is_named_when_it_fails(landing: &Landing) {
    let jump_host = FileServer::jump_host();
    let source = jump_host.carrying(&landing.source());
    let load = Loading::new(source.clone(), landing.writer("t", json!({}))).columns(&["id:long", "name"]);
    load.lands(&numbered_records(0..40_000)).await;
    assert_eq!(landing.audit("t", 0..40_000), Audit::default());
    assert!(jump_host.log().contains("Accepted publickey"));

    let closed = Port::reserve();
    let dead_server = DataSource { port: Some(closed.number), ..source.clone() };
    assert_error(targets().test(&dead_server).await.unwrap_err(), Connection, "could not reach it");
    let mut stranger = source;
    stranger.jump_host.as_mut().unwrap().host_key = serde_json::from_value(json!("SHA256:other")).unwrap();
    assert_error(targets().test(&stranger).await.unwrap_err(), HostKey, "`jumpHost.hostKey`");
}

in_every_server!(a_failed_login_says_why, a_jump_host_carries_a_load_and_is_named_when_it_fails);

/// Whether a load's connection is encrypted.
async fn is_encrypted(landing: &Landing, source: DataSource) -> Result<bool, ErrorCode> {
    let note = match source.kind {
        SourceType::Postgres => "update t set a = ssl::int from pg_stat_ssl where pid = pg_backend_pid()",
        _ if !is_mariadb(landing) => {
            "update t, performance_schema.session_status set a = variable_value <> '' where variable_name = 'ssl_cipher'"
        }
        _ => {
            "update t, information_schema.session_status set a = variable_value <> '' where variable_name = 'ssl_cipher'"
        }
    };
    let load = Loading::new(source, json!({"table": "t", "writeMode": "overwrite", "postSql": [note]}));
    load.run("a\n9\n").await.map_err(|error| error.code)?;
    Ok(all(landing) == "1")
}

async fn ssl_modes_mean_what_they_do_in_libpq(start: fn(Certificate) -> Database) {
    for make in [Certificate::generate, Certificate::self_signed, Certificate::version_1] {
        every_ssl_mode_holds(start(make()), Some(make().authority)).await;
    }
}

/// `same_name` is an authority with the right one's name and another key.
async fn every_ssl_mode_holds(database: Database, same_name: Option<String>) {
    use SslMode::{Allow, Disable, Prefer, Require, VerifyCa, VerifyFull};
    let landing = Landing::Database(database);
    sql(&landing, "create table t (a int)");
    let source = landing.source();
    let (right, wrong) = (source.ca_certificate.clone(), Some(Certificate::generate().authority));
    let cases = [
        (Disable, &None, source.host(), Ok(false)),
        (Allow, &None, source.host(), Ok(false)),
        (Prefer, &None, source.host(), Ok(true)),
        (Require, &None, "localhost", Ok(true)),
        (Prefer, &wrong, source.host(), Err(HostKey)),
        (Require, &wrong, source.host(), Err(HostKey)),
        (VerifyCa, &None, source.host(), Err(HostKey)),
        (VerifyCa, &wrong, "localhost", Err(HostKey)),
        (VerifyCa, &same_name, "localhost", Err(HostKey)),
        (VerifyCa, &right, "localhost", Ok(true)),
        (VerifyFull, &right, "localhost", Err(HostKey)),
        (VerifyFull, &right, source.host(), Ok(true)),
    ];
    for (case, (mode, authority, host, expected)) in cases.into_iter().enumerate() {
        let (ssl_mode, ca_certificate, host) = (Some(mode), authority.clone(), Some(host.to_owned()));
        let source = DataSource { ssl_mode, ca_certificate, host, ..source.clone() };
        assert_eq!(is_encrypted(&landing, source).await, expected, "case {case}, {mode:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tls_to_postgres() {
    ssl_modes_mean_what_they_do_in_libpq(Database::postgres_with).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn tls_to_mariadb() {
    ssl_modes_mean_what_they_do_in_libpq(Database::mariadb_with).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn tls_to_mysql() {
    ssl_modes_mean_what_they_do_in_libpq(Database::mysql_with).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_certificates_that_mysql_makes_for_itself_are_accepted() {
    let landing = Landing::Database(Database::private_mysql(&["local_infile=1"]));
    sql(&landing, "create table t (a int); create table u (id int, name text)");
    // The first login of an account sends the password itself, and later ones only a proof of it.
    let first_login = account(&landing, "insert", 9);
    let ca_certificate = Some(Database::mysql_authority());
    let source = DataSource { ssl_mode: Some(SslMode::VerifyCa), ca_certificate, ..landing.source() };
    let first_login = DataSource { username: first_login.username, ..source.clone() };
    assert_eq!(targets().test(&first_login).await, Ok(()));
    assert_eq!(is_encrypted(&landing, source.clone()).await, Ok(true));
    Loading::new(source.clone(), json!({"table": "u"}))
        .columns(&["id", "name"])
        .lands(&numbered_records(0..50_000))
        .await;
    assert_eq!(landing.audit("u", 0..50_000), Audit::default());
    let by_name = DataSource { ssl_mode: Some(SslMode::VerifyFull), ..source };
    assert_eq!(is_encrypted(&landing, by_name).await, Err(HostKey));
}

async fn a_restart_is_retried_and_leaves_doubt_until_the_server_is_back(database: Database) {
    let landing = Landing::Database(database);
    let Landing::Database(database) = &landing else { unreachable!() };
    sql(&landing, "create table t (a int)");
    let run = Loading::table(&landing, json!({"commit": "file"}));
    let prepared = run.prepare("a\n").await.unwrap();
    let sealed = prepared.write("/a", "a\n1\n").await.unwrap().sealed().await.unwrap();
    let (commit, unsealed) = (sealed.stored(CommitPhase::Committing), prepared.write("/b", "a\n2\n").await.unwrap());
    database.stop();
    assert_eq!(unsealed.land().await.unwrap_err().code, Connection);
    assert_eq!(sealed.target.resolve(&commit).await.unwrap_err().code, Connection);
    database.restart();
    assert_eq!(sealed.target.resolve(&commit).await, Ok(Resolution::NotLanded));
    prepared.write("/a", "a\n1\n").await.unwrap().land().await.unwrap();
    assert_eq!(all(&landing), "1");
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_restarts() {
    a_restart_is_retried_and_leaves_doubt_until_the_server_is_back(Database::private_postgres(&[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn mariadb_restarts() {
    a_restart_is_retried_and_leaves_doubt_until_the_server_is_back(Database::private_mariadb(&[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn mysql_restarts() {
    a_restart_is_retried_and_leaves_doubt_until_the_server_is_back(Database::private_mysql(&[])).await;
}

mod plain_accounts {
    use super::*;

    async fn an_account_may_lack_the_right_to_keep_receipts(landing: &Landing) {
        sql(landing, "create table t (a int primary key)");
        let source = account(landing, "insert", 20);
        let load = |writer| Loading::table(landing, writer).through(&source);
        load(json!({})).fails("a\n1\n", ErrorCode::Permission, "`writer.receipts`").await;
        assert_eq!(load(json!({"receipts": false})).dirty_lines("a\n1\n1\n").await, [3]);
        load(json!({"receipts": false, "writeMode": "overwrite"})).fails("a\n1\n", ErrorCode::Permission, "`t`").await;

        Loading::table(landing, json!({})).lands("a\n2\n").await;
        sql(landing, &format!("grant select, insert, update on longshore_receipts to {}", source.username()));
        load(json!({})).lands("a\n3\n").await;
        assert_eq!(all(landing), "1\n2\n3");
    }

    async fn loads_share_the_connections_that_a_full_server_gave(landing: &Landing) {
        sql(landing, "create table t (a int)");
        let run = Loading::table(landing, json!({"commit": "file", "receipts": false}));
        let prepared = run.through(&account(landing, "insert", 1)).prepare("a\n").await.unwrap();
        let land = async |unit| prepared.write(unit, "a\n1\n").await?.land().await;
        futures_util::future::try_join_all(["/a", "/b", "/c", "/d"].map(land)).await.unwrap();
        assert_eq!(sql(landing, "select count(*) from t"), "4");
    }

    in_every_server!(
        an_account_may_lack_the_right_to_keep_receipts,
        loads_share_the_connections_that_a_full_server_gave
    );
}
