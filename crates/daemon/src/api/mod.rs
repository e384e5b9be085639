//! The REST API and the console's files.
//!
//! A route is declared once, with the least role that may call it. Both the router and `openapi.yaml` come from that
//! declaration, so the document can't promise a guard that isn't there.

mod access;
mod apply;
mod attention;
mod audit;
mod calendars;
mod changes;
mod conditions;
mod console;
mod csv;
mod data_sources;
mod definitions;
mod document;
mod extract;
mod files;
mod host_keys;
mod inspect;
mod jobs;
mod launches;
mod mapping;
mod monitoring;
mod notifications;
mod outage;
mod overview;
mod paging;
mod problem;
mod redaction;
mod run_details;
mod runs;
mod session;
mod tokens;
mod translation;
mod users;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::middleware::{from_fn, from_fn_with_state, map_request, map_response};
pub use document::openapi_yaml;
use longshore_runner::Inspector;
use longshore_store::Store;
pub(crate) use problem::Problem;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;

pub use self::csv::without_text_mark;
use crate::auth::Auth;
use crate::config::Config;

const PREFIX: &str = "/api/v1";

/// What the routes work with.
pub struct Services {
    config: Config,
    store: Store,
    auth: Auth,
    inspector: Arc<dyn Inspector>,
    /// Ends event streams, which would otherwise hold up the daemon's stop.
    stop: CancellationToken,
}

type App = axum::extract::State<Arc<Services>>;
type Routes = OpenApiRouter<Arc<Services>>;

/// Everything that the daemon serves. It needs `ConnectInfo<SocketAddr>`, to limit logins by address.
pub fn router(config: &Config, store: Store, inspector: Arc<dyn Inspector>, stop: CancellationToken) -> Router {
    let auth = Auth::new(store.clone(), config);
    let services = Arc::new(Services { config: config.clone(), store, auth, inspector, stop });
    let served = Router::from(routes())
        .fallback(console::serve)
        .layer(DefaultBodyLimit::max(extract::REQUEST_BYTES))
        .layer(from_fn_with_state(services.clone(), access::identify))
        .layer(from_fn_with_state(services.clone(), outage::answer_in_outage))
        .with_state(services);
    let prefix: Arc<str> = config.path_prefix().into();
    // Layers of an outer router see a request before it is routed, and a reply after the router's own refusals.
    Router::new()
        .fallback_service(served)
        .layer(map_request(move |request| std::future::ready(without_prefix(request, &prefix))))
        .layer(map_response(problem::from_plain_refusal))
        .layer(from_fn(translation::negotiate))
        .layer(map_response(console::with_browser_guards))
}

fn routes() -> Routes {
    let areas = [
        ("Session", session::routes()),
        ("Data sources", data_sources::routes()),
        ("Jobs", jobs::routes().merge(mapping::routes()).merge(apply::routes())),
        ("Calendars", calendars::routes()),
        ("Previews", inspect::routes()),
        (
            "Runs",
            launches::routes()
                .merge(runs::routes())
                .merge(run_details::routes())
                .merge(overview::routes().merge(attention::routes())),
        ),
        ("Files", files::routes()),
        ("Alerts", notifications::routes()),
        ("Audit", audit::routes()),
        ("Users", users::routes().merge(tokens::routes())),
    ];
    let api = areas.into_iter().fold(Routes::default(), |api, (tag, area)| api.merge(document::tagged(tag, area)));
    Routes::default().nest(PREFIX, api).merge(document::tagged("Monitoring", monitoring::routes()))
}

/// A proxy may pass on the path of `public_url`, or strip it.
fn without_prefix(mut request: Request, prefix: &str) -> Request {
    let target = request.uri().path_and_query().map_or("", |target| target.as_str());
    let rest = target.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    if let Some(uri) = rest.and_then(|rest| format!("/{}", rest.strip_prefix('/').unwrap_or(rest)).parse().ok()) {
        *request.uri_mut() = uri;
    }
    request
}
