//! A step that goes to a worker is first offered, since it may wait long for one. Until a worker accepts it, the run
//! has not started, and losing the offer costs it nothing.

use chrono::{DateTime, Utc};

use super::{Activity, RunMachine};
use crate::Job;

impl RunMachine {
    pub fn offer_step(&mut self) {
        self.control.activity = Activity::Offered;
        self.run.next_check_at = None;
    }

    /// False if a worker has the step already. One left `InProcess` is from a daemon that ran without workers.
    pub fn accept_offer(&mut self, job: &Job, now: DateTime<Utc>) -> bool {
        let is_free = !matches!(self.control.activity, Activity::OnWorker | Activity::Partitioned);
        if is_free {
            self.begin_step(job, now);
            self.control.activity = Activity::OnWorker;
        }
        is_free
    }

    /// False if there was no offer.
    pub fn withdraw_offer(&mut self) -> bool {
        let was_offered = self.control.activity == Activity::Offered;
        if was_offered {
            self.control.activity = Activity::Idle;
        }
        was_offered
    }
}
