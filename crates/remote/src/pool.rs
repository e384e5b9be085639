//! The connections to one source, shared by all of a process's runs.
//!
//! Callers queue in order and take whichever comes first, a freed connection or a new one. Logins run in tasks of their
//! own, so a refused password is remembered even if its caller was cancelled. Only one login is tried until one has
//! worked; after that, a refusal is taken as the server's connection limit. A leased connection that breaks keeps its
//! permit, so that resuming never waits behind another run.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use longshore_model::{DataSource, Error, ErrorCode, Result};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::connect::{Connector, lock};
use crate::file_system::{Features, FileSystem};

const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
/// OpenSSH starts dropping connections when ten have yet to log in.
const LOGINS_AT_ONCE: usize = 6;
/// How long we keep to a limit that the server has shown, before trying for more.
const SERVER_LIMIT_TTL: Duration = Duration::from_secs(30);
/// A server may go on counting a connection for a moment after we close it. These are the waits between logins then.
const LOGIN_WAITS: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(2)];
/// How long after a close the server may still be counting that connection.
const CLOSE_LINGERS: Duration = Duration::from_secs(1);
/// The requests that a shared connection carries beside its transfers.
const SPARE_REQUESTS: usize = 16;

/// How much of a shared connection a caller takes. An FTP connection is always taken whole.
#[derive(Clone, Copy)]
pub(crate) enum Share {
    Request = 1,
    Transfer = 32,
}

pub(crate) struct Pool {
    pub source: Arc<DataSource>,
    pub features: Features,
    connector: Arc<Connector>,
    /// The shares that one connection has.
    capacity: usize,
    state: Mutex<State>,
    queue: tokio::sync::Mutex<()>,
    reconnecting: tokio::sync::Mutex<()>,
    changed: Notify,
    closed: CancellationToken,
}

#[derive(Default)]
struct State {
    open: Vec<Connection>,
    connecting: usize,
    /// The shares that callers are waiting for.
    demand: usize,
    server_limit: Option<ServerLimit>,
    last_closed: Option<Instant>,
    failure: Option<(Instant, Error)>,
}

/// The right to one connection, and the session that uses it now.
type Permit = Mutex<Arc<dyn FileSystem>>;

struct Connection {
    permit: Arc<Permit>,
    taken: usize,
    last_used: Instant,
}

struct ServerLimit {
    connections: usize,
    /// `None` when the server refused the password, since asking again could lock the account.
    until: Option<Instant>,
}

/// A share of a connection, given back on drop.
pub(crate) struct Lease {
    pool: Arc<Pool>,
    permit: Arc<Permit>,
    share: usize,
}

struct Demand<'a>(&'a Pool, usize);

impl Pool {
    pub fn new(source: DataSource, features: Features, connector: Arc<Connector>) -> Arc<Self> {
        let capacity = match features.transfers_per_connection {
            None => usize::MAX >> 8,
            Some(1) => 1,
            Some(transfers) => transfers * Share::Transfer as usize + SPARE_REQUESTS,
        };
        Arc::new(Self {
            source: Arc::new(source),
            features,
            connector,
            capacity,
            state: Mutex::default(),
            queue: tokio::sync::Mutex::default(),
            reconnecting: tokio::sync::Mutex::default(),
            changed: Notify::new(),
            closed: CancellationToken::new(),
        })
    }

    pub async fn lease(self: &Arc<Self>, share: Share) -> Result<Lease> {
        let share = self.capacity.min(share as usize);
        let asked = Instant::now();
        let _demand = self.demand(share);
        let _guard = self.queue.lock().await;
        loop {
            let changed = self.changed.notified();
            {
                let mut state = lock(&self.state);
                state.close_unused(Connection::is_broken);
                if let Some(connection) = state.open.iter_mut().find(|open| open.taken + share <= self.capacity) {
                    connection.taken += share;
                    return Ok(Lease { pool: self.clone(), permit: connection.permit.clone(), share });
                }
                if let Some(error) = state.failure_since(asked) {
                    return Err(error.clone());
                }
                self.grow(&mut state, true);
            }
            changed.await;
        }
    }

    pub fn has_waiters(&self) -> bool {
        lock(&self.state).demand > 0
    }

    /// Lets a password that was refused be tried again.
    pub fn clear_failure(&self) {
        lock(&self.state).failure = None;
    }

    /// Returns how many connections it closed.
    pub fn close_idle(&self) -> usize {
        let closed = lock(&self.state).close_unused(|_| true);
        self.changed.notify_waiters();
        closed
    }

    fn demand(self: &Arc<Self>, share: usize) -> Demand<'_> {
        let mut state = lock(&self.state);
        state.demand += share;
        if !state.open.is_empty() {
            self.grow(&mut state, false);
        }
        Demand(self, share)
    }

    /// Starts as many logins as the waiting callers need and the limits allow. `stuck`: the first is blocked.
    fn grow(self: &Arc<Self>, state: &mut State, stuck: bool) {
        let free: usize = state.open.iter().map(|open| self.capacity - open.taken).sum();
        let needed = state.demand.saturating_sub(free).div_ceil(self.capacity).max(stuck.into());
        let at_once = if state.open.is_empty() { 1 } else { LOGINS_AT_ONCE };
        let cap = self.source.max_connections.map_or(usize::MAX, |cap| cap as usize).min(state.server_limit()).max(1);
        while state.connecting < needed.min(at_once) && state.open.len() + state.connecting < cap {
            state.connecting += 1;
            let is_first = state.open.is_empty();
            let is_counted = self.features.transfers_per_connection.is_some();
            let lingering = is_counted && state.last_closed.is_some_and(|at| at.elapsed() < CLOSE_LINGERS);
            let pool = Arc::downgrade(self);
            let connector = self.connector.clone();
            let source = self.source.clone();
            tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
                let outcome = if is_first {
                    connect_patiently(&connector, &source, lingering).await
                } else {
                    connector.connect(&source).await
                };
                let outcome = outcome.map(|session| Arc::new(Mutex::new(session)));
                let permit = outcome.as_ref().ok().map(Arc::downgrade);
                if let Some(pool) = pool.upgrade() {
                    pool.admit(outcome);
                }
                if let Some(permit) = permit {
                    close_when_idle(pool, permit).await;
                }
            }));
        }
    }

    fn admit(self: &Arc<Self>, outcome: Result<Arc<Permit>>) {
        let mut state = lock(&self.state);
        state.connecting -= 1;
        let others = state.open.len() + state.connecting;
        match outcome {
            Ok(permit) => {
                state.open.push(Connection { permit, taken: 0, last_used: Instant::now() });
                state.failure = None;
                self.grow(&mut state, false);
            }
            Err(error) if others > 0 => {
                tracing::info!(source = self.source.name, "carrying on with {others} connections: {}", error.message);
                let until = (error.code != ErrorCode::Authentication).then(|| Instant::now() + SERVER_LIMIT_TTL);
                state.server_limit = Some(ServerLimit { connections: others, until });
            }
            Err(error) => state.failure = Some((Instant::now(), error)),
        }
        self.changed.notify_waiters();
    }
}

/// Connects, and waits out refusals that a connection of our own may cause. `lingering`: one has only just closed.
async fn connect_patiently(
    connector: &Connector,
    source: &Arc<DataSource>,
    mut lingering: bool,
) -> Result<Arc<dyn FileSystem>> {
    for wait in LOGIN_WAITS {
        let refusal = match connector.connect(source).await {
            Err(error) if matches!(error.code, ErrorCode::Connection | ErrorCode::Authentication) => error,
            outcome => return outcome,
        };
        lingering |= connector.close_rivals(source, refusal.code);
        if !lingering {
            return Err(refusal);
        }
        sleep(wait).await;
    }
    connector.connect(source).await
}

async fn close_when_idle(pool: Weak<Pool>, permit: Weak<Permit>) {
    while permit.strong_count() > 0 {
        sleep(IDLE_TIMEOUT / 3).await;
        let Some(pool) = pool.upgrade() else { return };
        lock(&pool.state).close_unused(|connection| connection.last_used.elapsed() >= IDLE_TIMEOUT);
        pool.changed.notify_waiters();
    }
}

impl Lease {
    /// The permit's session, or a new one if that has broken.
    pub async fn session(&self) -> Result<Arc<dyn FileSystem>> {
        let usable = || Some(lock(&self.permit).clone()).filter(|session| session.is_usable());
        if let Some(session) = usable() {
            return Ok(session);
        }
        let pool = &self.pool;
        let asked = Instant::now();
        let _guard = pool.reconnecting.lock().await;
        if let Some(session) = usable() {
            return Ok(session);
        }
        if let Some(error) = lock(&pool.state).failure_since(asked) {
            return Err(error.clone());
        }
        let outcome = Box::pin(connect_patiently(&pool.connector, &pool.source, true)).await;
        match &outcome {
            Ok(session) => *lock(&self.permit) = session.clone(),
            Err(error) => lock(&pool.state).failure = Some((Instant::now(), error.clone())),
        }
        outcome
    }
}

impl Connection {
    fn is_broken(&self) -> bool {
        !lock(&self.permit).is_usable()
    }
}

impl State {
    fn close_unused(&mut self, unwanted: impl Fn(&Connection) -> bool) -> usize {
        let closed = self.open.extract_if(.., |connection| connection.taken == 0 && unwanted(connection)).count();
        if closed > 0 {
            self.last_closed = Some(Instant::now());
        }
        closed
    }

    fn server_limit(&self) -> usize {
        let believed = self.server_limit.as_ref().filter(|limit| limit.until.is_none_or(|at| Instant::now() < at));
        believed.map_or(usize::MAX, |limit| limit.connections)
    }

    /// A failed login fails the callers that were waiting for it. A refused password also fails all later ones.
    fn failure_since(&self, asked: Instant) -> Option<&Error> {
        let (at, error) = self.failure.as_ref()?;
        (*at >= asked || error.code == ErrorCode::Authentication).then_some(error)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}

impl Drop for Demand<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).demand -= self.1;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = lock(&self.pool.state);
        if let Some(connection) = state.open.iter_mut().find(|open| Arc::ptr_eq(&open.permit, &self.permit)) {
            connection.taken -= self.share;
            connection.last_used = Instant::now();
        }
        state.close_unused(Connection::is_broken);
        self.pool.changed.notify_waiters();
    }
}
