//! A seeded model of an ordinary week: a sender who sends files again, late and in halves, and an operator who runs jobs
//! twice, renames them, restores the state and kills the daemon. It knows Longshore only through its API.
//!
//! The seed fixes what each of them does next, given what they see. Where a kill strikes still depends on the machine.

mod feed;
mod operator;
mod sender;

pub use operator::{Operator, Summary};
pub use sender::Findings;
