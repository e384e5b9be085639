mod alerts;
mod api;
mod client;
mod core_schedules;
mod core_serving;
mod operations;
#[path = "../../../store/tests/it/state.rs"]
mod state;
