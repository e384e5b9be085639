//! Replies in the language that a request asks for.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::client::{Api, DATA_DATE, Reply, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(a_users_language_is_kept_and_is_that_of_their_inbox);

async fn in_chinese(request: RequestBuilder) -> Reply {
    Reply::to(request.header("Accept-Language", "zh-CN")).await
}

#[tokio::test]
async fn refusals_follow_the_heaviest_accepted_language() {
    let api = Api::start(State::on(None).await, "").await;
    let (english, chinese) = ("there is no user `nobody`", "用户 `nobody` 不存在");
    for (accepted, detail) in [
        ("zh", chinese),
        ("fr, zh-Hans;q=0.8, en;q=0.5", chinese),
        ("en-GB, zh", english),
        ("zh;q=0.2, en;q=0.9", english),
        ("zh;q=0", english),
        ("*", english),
        (";;q=,", english),
    ] {
        let reply = Reply::to(api.admin("GET /users/nobody").header("Accept-Language", accepted)).await;
        assert_eq!(reply.expect(404)["detail"], detail, "{accepted}");
        assert_eq!(reply.header("vary"), "accept-language");
    }
    assert_eq!(in_chinese(api.admin("GET /users/nobody?language=en")).await.expect(404)["detail"], english);
    assert!(text_of(&in_chinese(api.anonymous("GET /jobs")).await.expect(401)["detail"]).contains("登录"));
    assert_eq!(in_chinese(api.admin("DELETE /jobs")).await.expect(405)["detail"], "此路径不支持该请求方法");

    let job = job_with(json!({"after": ["is required"], "retry": {"attempts": 0}}));
    let in_english = api.call("POST /jobs", job.clone()).await;
    let refusal = in_chinese(api.admin("POST /jobs").json(&job)).await;
    assert_eq!(refusal.pointers(), in_english.pointers());
    let faults = refusal.expect(422)["errors"].clone();
    assert!(faults.as_array().unwrap().iter().all(|fault| !text_of(&fault["detail"]).is_ascii()), "{faults}");
}

#[tokio::test]
async fn a_runs_error_and_dirty_reasons_are_translated_but_not_what_users_wrote() {
    let api = Api::start(State::on(None).await, "").await;
    let viewer = api.add_user("vic", "viewer").await;
    api.add_job(json!({"description": "can't be empty"})).await;
    assert_eq!(in_chinese(api.admin("GET /jobs/orders")).await.expect(200)["description"], "can't be empty");
    api.deliver("1\nis required\n");
    let id = api.run_until("failed").await;
    let read = async |part: &str| in_chinese(api.admin(&format!("GET /runs/{id}{part}"))).await;

    let error = read("").await.expect(200)["error"].clone();
    assert_eq!(error["code"], "dirtyLimit");
    assert!(text_of(&error["message"]).starts_with("脏数据条数超过了"), "{error}");
    assert!(text_of(&error["hint"]).starts_with("请查看本次运行的脏数据"), "{error}");
    assert!(text_of(&api.get(&format!("/runs/{id}")).await["error"]["message"]).is_ascii());
    let event: Value = read("/events").await.text.strip_prefix("data: ").unwrap().parse().unwrap();
    assert_eq!(event["error"], error);
    assert!(read("/logs").await.text.contains("脏数据条数超过了"));

    let records = read("/dirty-records").await.expect(200);
    assert_eq!(each(&records, "raw"), ["is required"]);
    let reason = "`is required` 不是数字";
    assert!(text_of(each(&records, "reason")[0]).contains(reason), "{records}");
    let download = Reply::to(api.admin(&format!("GET /runs/{id}/dirty-records?format=csv&language=zh"))).await;
    assert!(download.text.contains(reason), "{}", download.text);

    let for_viewer = in_chinese(api.anonymous(&format!("GET /runs/{id}")).bearer_auth(&viewer)).await.text;
    assert!(for_viewer.contains("脏数据条数超过了") && !for_viewer.contains("is required"), "{for_viewer}");
}

#[tokio::test]
async fn record_text_is_hidden_from_viewers_in_chinese_too() {
    let api = Api::start(State::on(None).await, "").await;
    let viewer = api.add_user("vic", "viewer").await;
    api.add_job(json!({})).await;
    api.deliver("\"Jane Doe \"\"\\\"\n");
    let line = format!("GET /runs/{}", api.run_until("failed").await);
    assert!(in_chinese(api.admin(&line)).await.text.contains("Jane Doe"));
    let for_viewer = in_chinese(api.anonymous(&line).bearer_auth(viewer)).await.text;
    assert!(for_viewer.contains("[记录内容已隐藏]") && !for_viewer.contains("Jane"), "{for_viewer}");
}

async fn a_users_language_is_kept_and_is_that_of_their_inbox(state: State) {
    let api = Api::start(state, "").await;
    let token = api.add_user("li", "viewer").await;
    let as_li = |line: &str| api.anonymous(line).bearer_auth(&token);
    let first_alert = async |request| text_of(each(&Reply::to(request).await.expect(200), "message")[0]).to_owned();
    api.add_job(json!({"alerts": [{"on": ["finalFailure"], "recipients": ["li"], "channels": ["inApp"]}]})).await;
    api.run_until("failed").await;
    let english = first_alert(as_li("GET /notifications")).await;
    assert!(english.starts_with(&format!("[Longshore] orders failed for {DATA_DATE}\n")), "{english}");

    Reply::to(as_li("PUT /me/language").json(&json!({"language": "fr"}))).await.expect(422);
    for _ in 0..2 {
        Reply::to(as_li("PUT /me/language").json(&json!({"language": "zh"}))).await.expect(204);
    }
    let chosen = json!([{"pointer": "/language", "from": null, "to": "zh"}]);
    assert_eq!(each(&api.get("/audit?user=li").await, "changes"), [&chosen]);
    let chinese = first_alert(as_li("GET /notifications")).await;
    assert!(chinese.starts_with(&format!("[Longshore] orders 运行失败（业务日期 {DATA_DATE}）\n")), "{chinese}");
    assert!(chinese.contains("\n处理建议：请检查 `reader.path`"), "{chinese}");
    assert_eq!(first_alert(as_li("GET /notifications").header("Accept-Language", "en")).await, english);

    assert_eq!(api.call("PUT /users/li", json!({"role": "operator"})).await.expect(200)["language"], "zh");
    api.call("PUT /users/li", json!({"role": "operator", "language": null})).await.expect(200);
    assert_eq!(api.get("/users/li").await.get("language"), None);
}
