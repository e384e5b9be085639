//! A rate limit that all of a run's channels share.
//!
//! Each caller books the time that its amount costs and sleeps until that is over, so any amount can pass, at any
//! rate. A token bucket would refuse one larger than its burst.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use longshore_model::{Rate, Result};
use tokio::time::Instant;

/// How far a run that fell behind may catch up, and how much time one piece of work should stand for.
const SLACK: Duration = Duration::from_millis(100);

/// Where channels in different processes book their run's time.
#[async_trait]
pub trait Pace: Send + Sync {
    /// Books the next `time` of that rate, from at most `slack` ago, and says how long it is until that is over.
    async fn book(&self, rate: Rate, time: Duration, slack: Duration) -> Result<Duration>;
}

pub struct Throttle {
    per_second: Option<u64>,
    booked_until: Mutex<Option<Instant>>,
    shared: Option<Shared>,
}

struct Shared {
    pace: Arc<dyn Pace>,
    rate: Rate,
    channels: u32,
    /// Booked and not yet used. Booking a whole step at a time keeps the bookings few, however small the pieces.
    credit: tokio::sync::Mutex<usize>,
}

impl Throttle {
    pub(crate) fn new(per_second: Option<u64>) -> Self {
        Self { per_second, booked_until: Mutex::default(), shared: None }
    }

    pub(crate) fn shared(self, pace: Arc<dyn Pace>, rate: Rate, channels: u32) -> Self {
        Self { shared: Some(Shared { pace, rate, channels, credit: Default::default() }), ..self }
    }

    /// The largest amount that should pass at once.
    pub fn step(&self) -> usize {
        let time = SLACK / self.shared.as_ref().map_or(1, |shared| shared.channels);
        self.per_second.map_or(usize::MAX, |rate| ((rate as f64 * time.as_secs_f64()) as usize).max(1))
    }

    pub async fn pass(&self, amount: usize) {
        let Some(rate) = self.per_second else { return };
        if let Some(shared) = &self.shared {
            return shared.pass(amount, self.step(), rate).await;
        }
        let until = {
            let mut booked = self.booked_until.lock().unwrap_or_else(PoisonError::into_inner);
            let now = Instant::now();
            let from = booked.map_or(now, |booked| booked.max(now - SLACK));
            *booked.insert(from + Duration::from_secs_f64(amount as f64 / rate as f64))
        };
        if until > Instant::now() {
            tokio::time::sleep_until(until).await;
        }
    }
}

impl Shared {
    async fn pass(&self, amount: usize, step: usize, per_second: u64) {
        let mut credit = self.credit.lock().await;
        if amount > *credit {
            let bought = (amount - *credit).max(step);
            let time = Duration::from_secs_f64(bought as f64 / per_second as f64);
            // With no answer, keeping to this channel's own share holds the limit.
            let wait = self.pace.book(self.rate, time, SLACK).await.unwrap_or(time * self.channels);
            tokio::time::sleep(wait).await;
            *credit += bought;
        }
        *credit -= amount;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_rate_holds_over_all_channels_and_a_pause_earns_no_burst() {
        let (throttle, began) = (Throttle::new(Some(1000)), Instant::now());
        let channel = async || {
            for _ in 0..10 {
                throttle.pass(50).await;
            }
        };
        join_all((0..8).map(|_| channel())).await;
        assert_eq!(began.elapsed().as_millis() / 10, 400);
        tokio::time::sleep(Duration::from_secs(60)).await;
        let resumed = Instant::now();
        throttle.pass(1000).await;
        assert_eq!(resumed.elapsed().as_millis() / 10, 90);
    }
}
