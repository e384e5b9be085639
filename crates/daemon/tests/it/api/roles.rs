//! Every route, with every role and with none.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::client::{Api, Reply};
use crate::state::{State, on_both_databases};

on_both_databases!(every_route_admits_exactly_the_roles_that_it_should);

const OPEN: &[&str] = &["GET /healthz", "GET /readyz", "GET /openapi.yaml", "POST /api/v1/login"];

/// What each role may call besides the routes of the roles before it. It is written out, and not read from the routes,
/// so that opening a route to more people takes a change here too.
const ROUTES_OF_ROLES: [(&str, &[&str]); 3] = [
    (
        "viewer",
        &[
            "GET /metrics",
            "GET /api/v1/me",
            "PUT /api/v1/me/language",
            "PUT /api/v1/me/password",
            "POST /api/v1/logout",
            "GET /api/v1/overview",
            "GET /api/v1/attention",
            "GET /api/v1/data-sources",
            "GET /api/v1/data-sources/{name}",
            "GET /api/v1/data-sources/{name}/files",
            "GET /api/v1/data-sources/{name}/tables",
            "GET /api/v1/jobs",
            "GET /api/v1/jobs/{name}",
            "GET /api/v1/jobs/{name}/history",
            "GET /api/v1/calendars",
            "GET /api/v1/calendars/{name}",
            "POST /api/v1/schedules/preview",
            "GET /api/v1/files",
            "GET /api/v1/runs",
            "GET /api/v1/runs/{id}",
            "GET /api/v1/runs/{id}/events",
            "GET /api/v1/runs/{id}/files",
            "GET /api/v1/runs/{id}/logs",
            "GET /api/v1/notifications",
            "GET /api/v1/notifications/unread-count",
            "POST /api/v1/notifications/read",
            "POST /api/v1/notifications/{id}/read",
        ],
    ),
    (
        "operator",
        &[
            "POST /api/v1/data-sources/{name}/test",
            "POST /api/v1/jobs",
            "PUT /api/v1/jobs/{name}",
            "DELETE /api/v1/jobs/{name}",
            "POST /api/v1/jobs/{name}/pause",
            "POST /api/v1/jobs/{name}/resume",
            "POST /api/v1/jobs/{name}/runs",
            "POST /api/v1/jobs/{name}/backfills",
            "POST /api/v1/jobs/{name}/backfills/cancel",
            "POST /api/v1/jobs/{name}/files/mark",
            "POST /api/v1/jobs/{name}/files/forget",
            "POST /api/v1/runs/{id}/replay",
            "POST /api/v1/apply",
            "POST /api/v1/calendars",
            "PUT /api/v1/calendars/{name}",
            "DELETE /api/v1/calendars/{name}",
            "POST /api/v1/validate-job",
            "POST /api/v1/mapping-template/read",
            "POST /api/v1/mapping-template/write",
            "POST /api/v1/describe-table",
            "POST /api/v1/preview",
            "POST /api/v1/guess",
            "GET /api/v1/alert-options",
            "GET /api/v1/runs/{id}/dirty-records",
            "POST /api/v1/runs/{id}/cancel",
            "POST /api/v1/runs/{id}/dismiss",
            "POST /api/v1/jobs/{name}/failures/dismiss",
            "POST /api/v1/runs/{id}/retry",
        ],
    ),
    (
        "admin",
        &[
            "POST /api/v1/data-sources",
            "PUT /api/v1/data-sources/{name}",
            "DELETE /api/v1/data-sources/{name}",
            "POST /api/v1/test-data-source",
            "GET /api/v1/audit",
            "GET /api/v1/users",
            "POST /api/v1/users",
            "GET /api/v1/users/{name}",
            "PUT /api/v1/users/{name}",
            "DELETE /api/v1/users/{name}",
            "GET /api/v1/tokens",
            "POST /api/v1/tokens",
            "DELETE /api/v1/tokens/{id}",
        ],
    ),
];

fn documented_routes(document: &Value) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        routes.extend(methods.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())));
    }
    routes
}

async fn call(api: &Api, route: &str, token: Option<&str>) -> Reply {
    let request = api.bare(&route.replace("{name}", "nothing").replace("{id}", "nothing")).json(&json!({}));
    Reply::to(token.into_iter().fold(request, |request, token| request.bearer_auth(token))).await
}

async fn every_route_admits_exactly_the_roles_that_it_should(state: State) {
    let api = Api::start(state, "").await;
    let document = serde_saphyr::from_str(&Reply::to(api.bare("GET /openapi.yaml")).await.text).unwrap();
    let guarded = ROUTES_OF_ROLES.iter().flat_map(|(_, routes)| *routes);
    assert_eq!(documented_routes(&document), guarded.chain(OPEN).map(|route| route.to_string()).collect());

    let mut tokens = Vec::new();
    for (role, _) in ROUTES_OF_ROLES {
        tokens.push(api.add_user(&format!("some_{role}"), role).await);
    }
    for (least_rank, (least_role, routes)) in ROUTES_OF_ROLES.iter().enumerate() {
        for route in *routes {
            let (method, path) = route.split_once(' ').unwrap();
            assert_eq!(document["paths"][path][method.to_lowercase()]["security"][0]["token"], json!([least_role]));
            for stranger in [None, Some("wrong"), Some("")] {
                let reply = call(&api, route, stranger).await;
                assert_eq!((reply.status, reply.header("www-authenticate")), (401, "Bearer"), "{route}");
            }
            for (rank, token) in tokens.iter().enumerate() {
                let expected: &[u16] = if rank < least_rank { &[403] } else { &[200, 201, 204, 404, 422] };
                let reply = call(&api, route, Some(token)).await;
                assert!(expected.contains(&reply.status), "{route} as {}: {}", ROUTES_OF_ROLES[rank].0, reply.text);
            }
        }
    }
    for route in OPEN.iter().filter(|route| route.starts_with("GET")) {
        call(&api, route, None).await.expect(200);
    }
    call(&api, "GET /api/v1/nothing", None).await.expect(401);
    call(&api, "GET /api/v1/nothing", Some(&tokens[0])).await.expect(404);
    call(&api, "PATCH /api/v1/jobs", None).await.expect(401);
}
