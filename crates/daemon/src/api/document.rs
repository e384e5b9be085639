//! The OpenAPI document. What follows from a route's shape, such as its error replies, is added here once.

use std::sync::LazyLock;

use axum::http::StatusCode;
use longshore_model::{Column, Role};
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Paths, Ref, RefOr, ResponseBuilder, Schema};
use utoipa::{OpenApi, PartialSchema};

use super::Routes;
use super::access::{CONSOLE_HEADER, SESSION_COOKIE};
use super::problem::{self, ProblemBody};

#[derive(OpenApi)]
#[openapi(
    info(title = "Longshore", description = "Each operation's `security` names the least role that may call it."),
    components(schemas(ProblemBody, Column))
)]
struct Head;

/// The error replies, as status, name and meaning.
const PROBLEMS: [(&str, &str, &str); 11] = [
    ("400", "BadRequest", "The body is not JSON, or a parameter can't be read."),
    ("401", "Unauthorized", "The token, session or password is missing or wrong."),
    ("403", "Forbidden", "The caller may not do this."),
    ("404", "NotFound", "Nothing has that name."),
    ("409", "Conflict", "The name is taken, or the present state doesn't allow this."),
    ("412", "Stale", "The object has changed since the `ETag` in `If-Match` was read."),
    ("413", "TooLarge", "The body is over 2 MiB."),
    ("422", "Invalid", "The request can't be carried out as it is; `errors` points at each fault."),
    ("429", "TooManyTries", "Too many attempts; `Retry-After` says how long to wait."),
    ("500", "Failed", "The state database or the daemon failed."),
    ("503", "Unavailable", "The state database doesn't answer."),
];

pub fn openapi_yaml() -> &'static str {
    // Unlike utoipa's own writer, this one quotes the key `on`, which YAML 1.1 readers would take for `true`.
    static YAML: LazyLock<String> = LazyLock::new(|| serde_saphyr::to_string(&document()).expect("plain data"));
    &YAML
}

fn document() -> utoipa::openapi::OpenApi {
    let mut document = Head::openapi().merge_from(super::routes().into_openapi());
    document.info.license = None;
    let components = document.components.get_or_insert_default();
    let session = format!("Set by `POST /login`. Methods other than GET also need the header `{CONSOLE_HEADER}`.");
    let cookie = ApiKey::Cookie(ApiKeyValue::with_description(SESSION_COOKIE, &session));
    components.add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme("session", SecurityScheme::ApiKey(cookie));
    for (_, name, meaning) in PROBLEMS {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new().description(meaning).content(problem::MEDIA_TYPE, content);
        components.responses.insert(name.to_owned(), response.into());
    }
    operations(&mut document.paths).for_each(|(path, operation)| complete_responses(path, operation));
    document
}

/// A route declares its success, and only those error statuses that its shape doesn't imply.
fn complete_responses(path: &str, operation: &mut Operation) {
    let (has_body, is_guarded) = (operation.request_body.is_some(), operation.security.is_some());
    let parameters = operation.parameters.as_deref().unwrap_or_default();
    let takes = |name: &str| parameters.iter().any(|parameter| matches!(parameter, RefOr::T(it) if it.name == name));
    let responses = &mut operation.responses.responses;
    for (status, response) in responses.iter_mut() {
        if let RefOr::T(response) = response {
            let reason = status.parse::<StatusCode>().ok().and_then(|status| status.canonical_reason());
            response.description = reason.unwrap_or_default().into();
        }
    }
    for (status, name, _) in PROBLEMS {
        let is_implied = match status {
            "400" => has_body || !parameters.is_empty(),
            "401" | "403" => is_guarded,
            "404" => path.contains('{'),
            "412" => takes("If-Match"),
            "413" => has_body,
            "422" => has_body || takes("cursor"),
            "500" => is_guarded || has_body,
            _ => false,
        };
        if is_implied || responses.contains_key(status) {
            responses.insert(status.to_owned(), Ref::from_response_name(name).into());
        }
    }
}

pub fn require_role(paths: &mut Paths, role: Role) {
    for (_, operation) in operations(paths) {
        let by = |scheme| SecurityRequirement::new(scheme, [role.to_string()]);
        operation.security = Some(vec![by("token"), by("session")]);
    }
}

pub fn tagged(tag: &str, mut routes: Routes) -> Routes {
    for (_, operation) in operations(&mut routes.get_openapi_mut().paths) {
        operation.tags = Some(vec![tag.to_owned()]);
    }
    routes
}

fn operations(paths: &mut Paths) -> impl Iterator<Item = (&str, &mut Operation)> {
    paths.paths.iter_mut().flat_map(|(path, item)| {
        let by_method = [&mut item.get, &mut item.post, &mut item.put, &mut item.delete];
        by_method.into_iter().flatten().map(move |operation| (path.as_str(), operation))
    })
}

/// One object with the keys of both. `allOf` can't say this, since `Base` allows no further keys.
pub fn extended<Base: PartialSchema, Extra: PartialSchema>() -> RefOr<Schema> {
    let mut schema = Base::schema();
    if let (RefOr::T(Schema::Object(base)), RefOr::T(Schema::Object(extra))) = (&mut schema, Extra::schema()) {
        base.properties.extend(extra.properties);
        base.required.extend(extra.required);
        base.description = extra.description;
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_file_matches_the_routes() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../openapi.yaml");
        if std::env::var_os("LONGSHORE_UPDATE_GENERATED").is_some() {
            std::fs::write(path, openapi_yaml()).unwrap();
        }
        let is_current = std::fs::read_to_string(path).unwrap() == openapi_yaml();
        assert!(is_current, "openapi.yaml is stale: run this test with LONGSHORE_UPDATE_GENERATED=1");
    }

    #[test]
    fn every_reference_leads_somewhere() {
        let json = serde_json::to_value(document()).unwrap();
        for reference in json.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = reference.split('"').next().unwrap();
            assert!(json.pointer(pointer).is_some(), "{pointer}");
        }
    }
}
