//! Runs. Every change locks the run's row, applies a transition of `model::machine`, and stores the result with the
//! alerts and the log line that follow from it.

mod after;
mod backfill;
mod context;
mod control;
mod create;
mod doubt;
mod evidence;
mod failures;
mod group_commit;
mod journal;
mod list;
mod queue;
mod replay;
mod row;
mod schedule;
mod steps;
mod transition;
mod workers;

pub(crate) use after::wake_waiting_followers;
pub use control::RetryAs;
pub use create::{Idempotency, Launch, paths_digest};
pub(crate) use doubt::refuse_if_a_run_needs;
pub(crate) use failures::UNRESOLVED;
pub(crate) use failures::resolve_passed_over;
pub(crate) use group_commit::GroupCommit;
pub use group_commit::{Listing, StepEnd};
pub use list::RunFilter;
pub(crate) use queue::follow_source;
pub use schedule::Plan;
pub use steps::{Lease, LeaseStatus, StepInput};
pub(crate) use workers::withdraw_offers;
