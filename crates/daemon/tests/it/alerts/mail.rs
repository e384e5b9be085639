//! Alerts by email.

use longshore_testkit::{Certificate, HOST, MailCatcher, PASSWORD, Tls, USERNAME, eventually_async, write_old_file};
use serde_json::json;

use super::{alerting, failure, until_delivered};
use crate::client::{Api, DATA_DATE, each};
use crate::state::{State, on_both_databases};

on_both_databases!(mail_outlives_a_wrong_password_and_a_restart, one_missing_address_holds_up_no_other);

fn smtp(server: &MailCatcher, tls: &str, more_keys: &str) -> String {
    format!(
        "[smtp]\nhost = '{HOST}'\nport = {}\ntls = '{tls}'\nfrom = '数据 <feeds@example.com>'\n{more_keys}\n",
        server.port
    )
}

fn trusting(server: &MailCatcher, password: &str) -> String {
    format!("ca_certificate = '''{}'''\nusername = '{USERNAME}'\npassword = '{password}'", server.ca_certificate)
}

/// A daemon that has just loaded a file, and owes `oncall` a mail.
async fn after_a_success(state: State, toml: &str) -> Api {
    let api = Api::start(state, toml).await;
    api.add_user("oncall", "viewer").await;
    api.add_job(alerting(&["oncall"], &["email"])).await;
    api.deliver("1\n");
    api.run_until("succeeded").await;
    api
}

#[tokio::test]
async fn mail_goes_over_starttls_implicit_tls_or_neither_after_a_login() {
    for (tls, name) in [(Tls::Explicit, "starttls"), (Tls::Implicit, "implicit"), (Tls::None, "none")] {
        let server = MailCatcher::start(tls).with_login();
        let api = after_a_success(State::on(None).await, &smtp(&server, name, &trusting(&server, PASSWORD))).await;
        until_delivered(&api).await;
        let [mail] = &server.mail()[..] else { panic!("{name}: {:?}", server.mail()) };
        assert_eq!((mail.from.as_str(), &mail.to[..]), ("feeds@example.com", &["oncall@example.com".to_owned()][..]));
        assert_eq!(mail.subject, format!("[Longshore] orders succeeded for {DATA_DATE}"));
        assert!(mail.body.contains("written: 1, dirty: 0") && mail.body.contains("/runs/"), "{}", mail.body);
    }
}

#[tokio::test]
async fn a_self_signed_certificate_can_be_trusted() {
    let server = MailCatcher::showing(Certificate::self_signed(), Tls::Explicit).with_login();
    let api = after_a_success(State::on(None).await, &smtp(&server, "starttls", &trusting(&server, PASSWORD))).await;
    until_delivered(&api).await;
    assert!(server.mail()[0].raw.contains("MIME-Version: 1.0"));
}

#[tokio::test]
async fn mail_never_goes_in_the_clear_or_to_an_unknown_certificate() {
    for (tls, name, cause) in [
        (Tls::None, "starttls", "STARTTLS"),
        (Tls::Explicit, "starttls", "certificate"),
        (Tls::Implicit, "implicit", "certificate"),
    ] {
        let server = MailCatcher::start(tls);
        let api = after_a_success(State::on(None).await, &smtp(&server, name, "")).await;
        let reason = failure(&api).await;
        assert!(reason.contains(cause) && server.mail().is_empty(), "{reason}");
    }
}

#[tokio::test]
async fn a_server_that_hangs_delays_only_the_mail() {
    let server = MailCatcher::start(Tls::None);
    server.hang(true);
    let api = after_a_success(State::on(None).await, &smtp(&server, "none", "")).await;
    eventually_async("the daemon connects", async || (server.connections() > 0).then_some(())).await;
    api.run_until("succeeded").await;
    assert!(api.metrics().await.contains("longshore_alerts_undelivered{channel=\"email\"} 2\n"));
    server.hang(false);
    until_delivered(&api).await;
    assert_eq!(server.mail().len(), 2);
}

async fn mail_outlives_a_wrong_password_and_a_restart(state: State) {
    let server = MailCatcher::start(Tls::Explicit).with_login();
    let api = after_a_success(state, &smtp(&server, "starttls", &trusting(&server, "outdated-password"))).await;
    let reason = failure(&api).await;
    assert!(
        reason.contains("535") && reason.contains("wrong password 好") && !reason.contains("outdated-password"),
        "{reason}"
    );
    let inbox = api.get("/notifications").await;
    assert_eq!(each(&inbox, "event"), ["mailRefused"]);
    let api = Api::start(api.stop().await, &smtp(&server, "starttls", &trusting(&server, PASSWORD))).await;
    until_delivered(&api).await;
    assert_eq!((server.mail().len(), server.connections()), (1, 2));
}

async fn one_missing_address_holds_up_no_other(state: State) {
    let server = MailCatcher::start(Tls::None);
    let api = Api::start(state, &smtp(&server, "none", "")).await;
    api.add_user("oncall", "viewer").await;
    let mut job = alerting(&["admin", "oncall"], &["email"]);
    job["reader"] = json!({"dataSource": "inbox", "path": "/订单*.csv", "column": [{"type": "long", "index": 0}]});
    api.add_job(job).await;
    write_old_file(api.state.inbox().join("订单\r\nBcc: x@example.com.csv"), "x\n");
    api.run_until("failed").await;
    let mail = eventually_async("a mail arrives", async || server.mail().pop()).await;
    assert_eq!(mail.to, ["oncall@example.com"]);
    assert!(mail.body.contains("订单") && !mail.body.contains("\nBcc") && !mail.raw.contains("\nBcc"), "{}", mail.raw);

    assert!(failure(&api).await.contains("`admin`"));
    api.call("PUT /users/admin", json!({"role": "admin", "email": "root@example.com"})).await.expect(200);
    until_delivered(&api).await;
    assert_eq!(server.mail()[1].to, ["root@example.com"]);
}

#[tokio::test]
async fn mail_quotes_a_record_only_if_configured_to_and_never_to_a_viewer() {
    for (keys, expected) in [("", &[][..]), ("include_record_text = true", &["olga@example.com"])] {
        let server = MailCatcher::start(Tls::None);
        let api = Api::start(State::on(None).await, &smtp(&server, "none", keys)).await;
        api.add_user("olga", "operator").await;
        api.add_user("vic", "viewer").await;
        api.add_job(alerting(&["olga", "vic"], &["email"])).await;
        api.deliver("Jane Doe\n");
        api.run_until("failed").await;
        until_delivered(&api).await;
        let all = server.mail();
        assert!(all.len() == 2 && all.iter().all(|mail| mail.body.contains("line 1 of")), "{all:?}");
        let quoting = all.iter().filter(|mail| mail.body.contains("Jane Doe"));
        assert_eq!(quoting.map(|mail| mail.to[0].as_str()).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn each_user_gets_mail_in_their_own_language() {
    let server = MailCatcher::start(Tls::None);
    let api = Api::start(State::on(None).await, &smtp(&server, "none", "")).await;
    api.add_user("ana", "viewer").await;
    let li = json!({"name": "li", "email": "li@example.com", "role": "viewer", "language": "zh"});
    api.call("POST /users", li).await.expect(201);
    api.add_job(alerting(&["ana", "li"], &["email"])).await;
    api.deliver("1\n");
    api.run_until("succeeded").await;
    until_delivered(&api).await;
    let mail = server.mail();
    let to = |address: &str| mail.iter().find(|mail| mail.to == [address]).unwrap();
    assert_eq!(to("ana@example.com").subject, format!("[Longshore] orders succeeded for {DATA_DATE}"));
    assert_eq!(to("li@example.com").subject, format!("[Longshore] orders 运行成功（业务日期 {DATA_DATE}）"));
    let body = &to("li@example.com").body;
    assert!(body.contains("写入 1 条") && body.contains("处理建议：无需处理。"), "{body}");
}
