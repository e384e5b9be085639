//! Runs. Every change locks the run's row, applies a step of `model::transition`, and stores the result with the
//! alerts and the log line that follow from it.

mod backfill;
mod context;
mod control;
mod create;
mod doubt;
mod failures;
mod handover;
mod journal;
mod list;
mod parts;
mod row;
mod schedule;
mod turns;

pub use control::RetryAs;
pub use create::{Idempotency, Launch, paths_digest};
pub(crate) use doubt::refuse_if_a_run_needs;
pub(crate) use failures::UNRESOLVED;
pub(crate) use failures::resolve_passed_over;
pub(crate) use handover::withdraw_offers;
pub use list::RunFilter;
pub use schedule::Plan;
pub use turns::{Brief, Turn, Verdict};
