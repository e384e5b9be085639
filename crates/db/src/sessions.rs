//! A pool of connections to one database, for one attempt of a run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use longshore_model::Result;
use tokio::sync::Notify;

use super::database::{Database, Session};
use super::fault::FaultKind;

/// A full server may still be counting a connection that we have just closed, so the login is retried.
const FULL_SERVER_TRIES: u32 = 5;
const FULL_SERVER_PAUSE: Duration = Duration::from_millis(200);

pub struct Sessions {
    database: Arc<dyn Database>,
    state: Mutex<State>,
    freed: Notify,
}

#[derive(Default)]
struct State {
    idle: Vec<Box<dyn Session>>,
    leased: usize,
}

impl Sessions {
    pub fn new(database: Arc<dyn Database>) -> Arc<Self> {
        Arc::new(Self { database, state: Mutex::default(), freed: Notify::new() })
    }

    /// When the server takes no more connections, this waits for one of those that it gave.
    pub async fn lease(self: &Arc<Self>) -> Result<Lease> {
        let mut tries = 0;
        loop {
            let idle = self.state().idle.pop();
            let connected = match idle {
                Some(session) => Ok(session),
                None => self.database.clone().connect().await,
            };
            let has_others = {
                let state = self.state();
                state.leased + state.idle.len() > 0
            };
            match connected {
                Ok(session) => {
                    self.state().leased += 1;
                    return Ok(Lease { session: Some(session), pool: self.clone() });
                }
                Err(fault) if fault.kind == FaultKind::Full && has_others => self.wait_for_one().await,
                Err(fault) if fault.kind == FaultKind::Full && tries < FULL_SERVER_TRIES => {
                    tries += 1;
                    tokio::time::sleep(FULL_SERVER_PAUSE).await;
                }
                Err(fault) => {
                    self.freed.notify_one();
                    return Err(fault.during(format_args!("connecting to {}", self.database.address())));
                }
            }
        }
    }

    /// This takes a connection of its own, so on a full server the idle ones are closed first.
    pub async fn learn_zone(&self) -> Result<()> {
        let mut tries = 0;
        loop {
            match self.database.learn_zone().await {
                Err(fault) if fault.kind == FaultKind::Full && tries < FULL_SERVER_TRIES => {
                    tries += 1;
                    self.state().idle.drain(..).for_each(close_soon);
                    tokio::time::sleep(FULL_SERVER_PAUSE).await;
                }
                outcome => {
                    let step = format!("asking {} for its time zone", self.database.address());
                    return outcome.map_err(|fault| fault.during(step));
                }
            }
        }
    }

    async fn wait_for_one(&self) {
        let mut freed = std::pin::pin!(self.freed.notified());
        freed.as_mut().enable();
        if self.state().idle.is_empty() {
            freed.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        self.state().idle.drain(..).for_each(close_soon);
    }
}

/// A session in use. Unless it is released it is closed, since it may be in the middle of something.
pub struct Lease {
    session: Option<Box<dyn Session>>,
    pool: Arc<Sessions>,
}

impl Lease {
    pub fn session(&mut self) -> &mut dyn Session {
        self.session.as_deref_mut().expect("only what consumes a lease takes its session")
    }

    /// For a session that is in no transaction.
    pub fn release(mut self) {
        self.pool.state().idle.extend(self.session.take());
    }

    pub async fn close(mut self) {
        if let Some(session) = self.session.take() {
            session.close().await;
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.session.take().into_iter().for_each(close_soon);
        self.pool.state().leased -= 1;
        self.pool.freed.notify_one();
    }
}

fn close_soon(session: Box<dyn Session>) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(session.close());
    }
}
