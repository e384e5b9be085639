//! Accounts that log in by other methods, or may not log in.

use longshore_model::DataSource;
use longshore_model::ErrorCode::Authentication;
use longshore_testkit::{Database, Landing, PASSWORD};
use serde_json::json;

use super::{account, sql};
use crate::loading::{assert_error, targets};

async fn a_locked_account_is_not_tried_again(landing: &Landing) {
    sql(landing, "create table t (a int)");
    let source = account(landing, "insert", 9);
    for (change, naming) in [("account lock", "locked"), ("account unlock password expire", "")] {
        sql(landing, &format!("alter user {} {change}", source.username()));
        assert_error(targets().test(&source).await.unwrap_err(), Authentication, naming);
    }
}

in_every_mysql!(a_locked_account_is_not_tried_again);

#[tokio::test(flavor = "multi_thread")]
async fn a_method_that_the_driver_lacks_is_named() {
    let landing = super::mysql();
    sql(&landing, "create table t (a int)");
    let source = account(&landing, "insert", 9);
    sql(&landing, &format!("alter user {} identified with sha256_password by '{PASSWORD}'", source.username()));
    assert_error(targets().test(&source).await.unwrap_err(), Authentication, "`sha256_password`");
}

#[tokio::test(flavor = "multi_thread")]
async fn mariadb_accounts_log_in_by_ed25519() {
    let landing = super::mariadb();
    sql(&landing, "install soname 'auth_ed25519'; create table t (a int)");
    let source = account(&landing, "insert", 9);
    sql(&landing, &format!("alter user {} identified via ed25519 using password('{PASSWORD}')", source.username()));
    assert_eq!(targets().test(&source).await, Ok(()));
    let password = Some(serde_json::from_value(json!("wrong")).unwrap());
    assert_error(targets().test(&DataSource { password, ..source }).await.unwrap_err(), Authentication, "denied");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_password_too_long_for_rsa_is_no_panic() {
    let password = Some(serde_json::from_value(json!("x".repeat(250))).unwrap());
    let landing = super::mysql();
    let error = targets().test(&DataSource { password, ..landing.source() }).await.unwrap_err();
    assert!(error.message.contains("over TLS"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_password_that_scram_can_not_take_is_named_and_not_quoted() {
    let database = Database::private_postgres(&[]);
    let rules = database.sql("show hba_file");
    std::fs::write(rules, "host all all 127.0.0.1/32 scram-sha-256\n").unwrap();
    database.restart();
    database.sql("create user wide password '密码ｘ'; create user smiling password 'secret😀'");
    let login = |name: &str, password: &str| DataSource {
        username: Some(name.to_owned()),
        password: Some(serde_json::from_value(json!(password)).unwrap()),
        ..database.source.clone()
    };
    assert_eq!(targets().test(&login("wide", "密码ｘ")).await, Ok(()));
    let error = targets().test(&login("smiling", "secret😀")).await.unwrap_err();
    assert!(!error.message.contains('😀'));
    assert_error(error, Authentication, "SCRAM-SHA-256");
}
