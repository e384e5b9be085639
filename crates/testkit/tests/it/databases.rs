use longshore_testkit::{Certificate, Database};

#[test]
fn each_test_gets_an_empty_database() {
    for create in [Database::postgres, Database::mariadb, Database::mysql] {
        let (first, second) = (create(), create());
        first.sql("create table t (id int, name text); insert into t values (1, '中\n文'), (2, null), (3, '')");
        assert_eq!(first.rows("select * from t order by id"), [["1", "中\n文"], ["2", "NULL"], ["3", ""]]);
        assert!(second.try_rows("select * from t").is_err());
    }
}

#[test]
fn a_private_server_offers_tls_and_keeps_its_rows_over_a_restart() {
    let cases = [
        (Database::postgres_with(Certificate::generate()), "show ssl", "on"),
        (Database::mariadb_with(Certificate::generate()), "select @@have_ssl", "YES"),
    ];
    for (database, question, answer) in cases {
        assert_eq!(database.sql(question), answer);
        database.sql("create table t (id int); insert into t values (7)");
        database.stop();
        assert!(database.try_rows("select 1").is_err());
        database.restart();
        assert_eq!(database.sql("select id from t"), "7");
    }
}
