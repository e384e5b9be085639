//! One FTP session's TLS resumption state.
//!
//! A TLS 1.3 ticket serves one data connection, and ProFTPD issues no new ones during uploads. A session that has used
//! its last ticket would have its next transfer refused, so it has to be replaced.

use std::sync::Mutex;

use rustls::NamedGroup;
use rustls::client::{ClientSessionStore, Tls12ClientSessionValue, Tls13ClientSessionValue};
use rustls::pki_types::ServerName;

use crate::connect::lock;

const MAX_TICKETS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Tickets(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    group: Option<NamedGroup>,
    tls12: Option<Tls12ClientSessionValue>,
    /// Oldest first. `None` if the server has never issued one, and so can't be demanding them.
    tls13: Option<Vec<Tls13ClientSessionValue>>,
}

impl Tickets {
    pub fn are_spent(&self) -> bool {
        lock(&self.0).tls13.as_ref().is_some_and(Vec::is_empty)
    }
}

impl ClientSessionStore for Tickets {
    fn set_kx_hint(&self, _: ServerName<'static>, group: NamedGroup) {
        lock(&self.0).group = Some(group);
    }

    fn kx_hint(&self, _: &ServerName<'_>) -> Option<NamedGroup> {
        lock(&self.0).group
    }

    fn set_tls12_session(&self, _: ServerName<'static>, session: Tls12ClientSessionValue) {
        lock(&self.0).tls12 = Some(session);
    }

    fn tls12_session(&self, _: &ServerName<'_>) -> Option<Tls12ClientSessionValue> {
        lock(&self.0).tls12.clone()
    }

    fn remove_tls12_session(&self, _: &ServerName<'static>) {
        lock(&self.0).tls12 = None;
    }

    fn insert_tls13_ticket(&self, _: ServerName<'static>, ticket: Tls13ClientSessionValue) {
        let mut state = lock(&self.0);
        let tickets = state.tls13.get_or_insert_default();
        if tickets.len() == MAX_TICKETS {
            tickets.remove(0);
        }
        tickets.push(ticket);
    }

    fn take_tls13_ticket(&self, _: &ServerName<'static>) -> Option<Tls13ClientSessionValue> {
        lock(&self.0).tls13.as_mut()?.pop()
    }
}
