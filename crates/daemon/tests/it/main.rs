mod alerts;
mod api;
mod client;
mod connections;
mod core_schedules;
mod core_serving;
mod operations;
mod outages;
mod stalls;
#[path = "../../../store/tests/it/state.rs"]
mod state;
