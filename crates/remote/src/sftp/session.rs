//! Many requests in flight on one SFTP channel.
//!
//! A request is queued the moment it is made, and one task takes in every reply whether or not anyone is waiting for
//! it. So a slow caller never holds up the others, and `timeout` measures only the server: how long it has
//! been silent while a request was outstanding.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use longshore_model::{DataSource, Error, Result};
use russh::client::Msg;
use russh::{Channel, ChannelMsg, ChannelReadHalf, ChannelWriteHalf};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::Instant;

use super::packet::{Framer, Raw, Reply, Request};
use crate::connect::lock;
use crate::link::{lost, stalled};
use crate::ssh::Ssh;

const REQUESTS_PER_SEND: usize = 256;

pub(super) struct Session {
    pub source: Arc<DataSource>,
    outgoing: mpsc::UnboundedSender<Bytes>,
    state: Mutex<State>,
    handle_closed: Notify,
}

struct State {
    next_id: u32,
    waiting: HashMap<u32, Waiter>,
    last_progress: Instant,
    /// Those that are open or asked for.
    handles: usize,
    /// The most that the server has been found to allow.
    max_handles: usize,
    ended: Option<End>,
}

struct Waiter {
    answer: oneshot::Sender<Answer>,
    wants_handle: bool,
}

enum End {
    Stalled,
    Lost(String),
}

/// A reply. A handle is wrapped at once, so that it gets closed even if the caller has gone away.
pub(super) enum Answer {
    Opened(OpenHandle),
    Other(Reply),
}

pub(super) struct OpenHandle {
    pub session: Arc<Session>,
    /// `None` once closed.
    handle: Option<Bytes>,
}

pub(super) struct Pending(oneshot::Receiver<Answer>);

impl Session {
    /// The session, and the work that drives it until the connection ends.
    pub fn start(source: Arc<DataSource>, ssh: Ssh, channel: Channel<Msg>) -> (Arc<Self>, impl Future<Output = ()>) {
        let (outgoing, queued) = mpsc::unbounded_channel();
        let state = State {
            // The first request is `Init`, which has the version in place of an id.
            next_id: russh_sftp::protocol::VERSION,
            waiting: HashMap::new(),
            last_progress: Instant::now(),
            handles: 0,
            max_handles: usize::MAX,
            ended: None,
        };
        let session = Arc::new(Self { source, outgoing, state: Mutex::new(state), handle_closed: Notify::new() });
        let driven = session.clone();
        let (incoming, sender) = channel.split();
        let drive = async move {
            let end = tokio::select! {
                cause = driven.receive(incoming) => End::Lost(cause.to_owned()),
                error = send_queued(queued, sender) => End::Lost(error.to_string()),
                () = driven.watch() => End::Stalled,
            };
            drop(ssh);
            driven.end(end);
        };
        (session, drive)
    }

    pub fn send(&self, request: &Request<'_>) -> Pending {
        self.queue(&mut lock(&self.state), request, false)
    }

    /// Sends an open once fewer than `ceiling` handles are in use, and says how many were. `None` if none is closed
    /// and the session is idle for its `timeout`: whoever holds them may be waiting for this caller.
    pub async fn send_open(&self, request: &Request<'_>, ceiling: usize) -> Option<(Pending, usize)> {
        loop {
            let closed = self.handle_closed.notified();
            let time_left = {
                let mut state = lock(&self.state);
                let others = state.handles;
                if others < ceiling.min(state.max_handles) || state.ended.is_some() {
                    state.handles += 1;
                    return Some((self.queue(&mut state, request, true), others));
                }
                self.source.timeout().checked_sub(state.last_progress.elapsed())?
            };
            tokio::time::timeout(time_left, closed).await.ok();
        }
    }

    pub fn limit_handles(&self, limit: usize) {
        let mut state = lock(&self.state);
        state.max_handles = state.max_handles.min(limit);
    }

    fn release_handle(&self) {
        lock(&self.state).handles -= 1;
        self.handle_closed.notify_waiters();
    }

    fn queue(&self, state: &mut State, request: &Request<'_>, wants_handle: bool) -> Pending {
        let (answer, pending) = oneshot::channel();
        let id = state.next_id;
        state.next_id = id.wrapping_add(1);
        if state.waiting.is_empty() {
            state.last_progress = Instant::now();
        }
        if state.ended.is_none() && request.encode(id).is_some_and(|packet| self.outgoing.send(packet).is_ok()) {
            state.waiting.insert(id, Waiter { answer, wants_handle });
        }
        Pending(pending)
    }

    /// `action` says what the request is for, in errors.
    pub async fn answer(&self, pending: Pending, action: &str) -> Result<Answer> {
        pending.0.await.map_err(|_| self.why_ended(action))
    }

    pub async fn ask(&self, request: Request<'_>, action: &str) -> Result<Answer> {
        self.answer(self.send(&request), action).await
    }

    pub fn is_open(&self) -> bool {
        lock(&self.state).ended.is_none() && !self.outgoing.is_closed()
    }

    fn why_ended(&self, action: &str) -> Error {
        match &lock(&self.state).ended {
            Some(End::Stalled) => stalled(&self.source, action),
            Some(End::Lost(cause)) => lost(&self.source, action, cause),
            None => lost(&self.source, action, "it was closed"),
        }
    }

    fn end(&self, end: End) {
        let mut state = lock(&self.state);
        state.ended = Some(end);
        state.waiting.clear();
        self.handle_closed.notify_waiters();
    }

    /// Returns why it stopped.
    async fn receive(self: &Arc<Self>, mut incoming: ChannelReadHalf) -> &'static str {
        let mut framer = Framer::default();
        loop {
            let mut data = match incoming.wait().await {
                Some(ChannelMsg::Data { data }) => data,
                Some(ChannelMsg::Eof | ChannelMsg::Close) | None => return "it was closed",
                Some(_) => continue,
            };
            lock(&self.state).last_progress = Instant::now();
            while let Some(packet) = framer.next(&mut data).transpose() {
                match packet.map(Reply::decode) {
                    Ok(Some((id, reply))) => self.deliver(id, reply),
                    Ok(None) => return "it sent a malformed SFTP packet",
                    Err(cause) => return cause,
                }
            }
        }
    }

    fn deliver(self: &Arc<Self>, id: u32, reply: Reply) {
        let Some(waiter) = lock(&self.state).waiting.remove(&id) else { return };
        let answer = match (reply, waiter.wants_handle) {
            (Reply::Handle(handle), true) => Answer::Opened(OpenHandle { session: self.clone(), handle: Some(handle) }),
            (refusal, true) => {
                self.release_handle();
                Answer::Other(refusal)
            }
            (other, false) => Answer::Other(other),
        };
        waiter.answer.send(answer).ok();
    }

    /// Returns once the server has stalled.
    async fn watch(&self) {
        loop {
            let quiet = {
                let state = lock(&self.state);
                if state.waiting.is_empty() { Default::default() } else { state.last_progress.elapsed() }
            };
            let Some(left) = self.source.timeout().checked_sub(quiet) else { return };
            tokio::time::sleep(left).await;
        }
    }
}

async fn send_queued(mut queued: mpsc::UnboundedReceiver<Bytes>, sender: ChannelWriteHalf<Msg>) -> russh::Error {
    while let Some(first) = queued.recv().await {
        // Other tasks that are ready get to add theirs, so that one SSH packet carries many requests.
        tokio::task::yield_now().await;
        let others = std::iter::from_fn(|| queued.try_recv().ok()).take(REQUESTS_PER_SEND);
        if let Err(error) = sender.data_bytes([first].into_iter().chain(others).collect::<Vec<_>>().concat()).await {
            return error;
        }
    }
    russh::Error::Disconnect
}

impl Pending {
    pub fn is_answered(&self) -> bool {
        !self.0.is_empty()
    }
}

impl OpenHandle {
    pub fn raw(&self) -> Raw<'_> {
        Raw(self.handle.as_deref().unwrap_or_default())
    }

    /// Dropping closes too, without waiting for the reply.
    pub fn close(&mut self) -> Pending {
        let pending = self.session.send(&Request::Close(self.raw()));
        self.handle = None;
        self.session.release_handle();
        pending
    }
}

impl Drop for OpenHandle {
    fn drop(&mut self) {
        if self.handle.is_some() {
            self.close();
        }
    }
}
