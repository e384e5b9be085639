//! What is served besides the API: the console's page.

use crate::client::{ADMIN_TOKEN, Api, Reply};
use crate::state::State;

#[tokio::test]
async fn the_console_and_the_api_answer_with_and_without_the_public_path() {
    let api = Api::start(State::on(None).await, "public_url = 'https://tools.example.com/feeds/'").await;
    for path in ["/feeds", "/feeds/", "/feeds/runs/17?tab=logs", "/", "/runs/17"] {
        let page = Reply::to(api.bare(&format!("GET {path}"))).await;
        assert!(page.status == 200 && page.text.contains("<head><base href=\"/feeds/\">"), "{path}: {}", page.text);
        let policy = page.header("content-security-policy");
        assert!(policy.starts_with("default-src 'self';") && policy.contains("frame-ancestors 'none'"));
        assert_eq!((page.header("x-content-type-options"), page.header("cache-control")), ("nosniff", "no-store"));
    }
    for prefix in ["/feeds", ""] {
        for path in ["/api/v1/jobs", "/metrics"] {
            let request = || api.bare(&format!("GET {prefix}{path}"));
            Reply::to(request()).await.expect(401);
            Reply::to(request().bearer_auth(ADMIN_TOKEN)).await.expect(200);
        }
        Reply::to(api.bare(&format!("GET {prefix}/assets/gone.js"))).await.expect(404);
    }
}
