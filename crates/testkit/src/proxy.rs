//! A TCP proxy that breaks a link on demand.
//!
//! It knows no protocol, so in front of an FTP server it carries the control link only.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use longshore_model::DataSource;

use crate::HOST;
use crate::net::Listener;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToServer,
    ToClient,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Cut,
    Stall,
}

/// Which half of the exchange around a `COMMIT` is lost.
#[derive(Clone, Copy, PartialEq)]
enum Lost {
    Request,
    Reply,
}

#[derive(Default)]
struct State {
    /// The fault, its direction, and the bytes that still pass before it.
    planned: Option<(Fault, Direction, usize)>,
    lost_at_commit: Option<Lost>,
    stalled: bool,
    refusing: bool,
    latency: Duration,
    bytes_per_second: Option<u64>,
    links: Vec<Weak<Link>>,
    most_open: usize,
    faults: usize,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    resumed: Condvar,
}

struct Link {
    client: TcpStream,
    server: TcpStream,
    cut_at_reply: AtomicBool,
}

/// Passes everything on until told otherwise. A planned fault happens once.
pub struct Proxy {
    /// The server's source, reached through the proxy.
    pub source: DataSource,
    shared: Arc<Shared>,
    _listener: Listener,
}

impl Proxy {
    pub fn to(source: &DataSource) -> Self {
        let shared = Arc::<Shared>::default();
        let port =
            source.endpoint.as_ref().map_or(source.port(), |url| url.rsplit(':').next().unwrap().parse().unwrap());
        let serving = shared.clone();
        let listener = Listener::start(move |client| drop(serving.serve(client, port)));
        let source = match source.endpoint {
            Some(_) => DataSource { endpoint: Some(format!("http://{HOST}:{}", listener.port)), ..source.clone() },
            None => DataSource { port: Some(listener.port), ..source.clone() },
        };
        Self { source, shared, _listener: listener }
    }

    /// Closes the link that carries the last of that many more bytes, counted over all links.
    pub fn cut_after(&self, direction: Direction, bytes: usize) {
        self.shared.state().planned = Some((Fault::Cut, direction, bytes));
    }

    /// After that many more bytes, every link stays open and silent until [`Self::resume`].
    pub fn stall_after(&self, direction: Direction, bytes: usize) {
        self.shared.state().planned = Some((Fault::Stall, direction, bytes));
    }

    pub fn resume(&self) {
        self.shared.state().stalled = false;
        self.shared.resumed.notify_all();
    }

    /// The next `COMMIT` reaches the database, and the link closes in place of the reply. It can't see through TLS.
    pub fn lose_commit_reply(&self) {
        self.shared.state().lost_at_commit = Some(Lost::Reply);
    }

    /// The link closes in place of the next `COMMIT`.
    pub fn lose_commit(&self) {
        self.shared.state().lost_at_commit = Some(Lost::Request);
    }

    /// Delays each direction, without limiting how much is in flight.
    pub fn set_latency(&self, one_way: Duration) {
        self.shared.state().latency = one_way;
    }

    /// Limits each direction of each link.
    pub fn set_rate(&self, bytes_per_second: u64) {
        self.shared.state().bytes_per_second = Some(bytes_per_second);
    }

    /// While true, new connections are closed at once.
    pub fn refuse(&self, refusing: bool) {
        self.shared.state().refusing = refusing;
    }

    pub fn cut_all(&self) {
        self.shared.state().links.iter().filter_map(Weak::upgrade).for_each(|link| link.cut());
    }

    /// How many planned faults have happened.
    pub fn faults(&self) -> usize {
        self.shared.state().faults
    }

    /// How many connections have been passed on.
    pub fn connections(&self) -> usize {
        self.shared.state().links.len()
    }

    pub fn open_connections(&self) -> usize {
        self.shared.state().open()
    }

    pub fn most_open_connections(&self) -> usize {
        self.shared.state().most_open
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut_all();
        self.resume();
    }
}

impl Link {
    fn cut(&self) {
        self.client.shutdown(Shutdown::Both).ok();
        self.server.shutdown(Shutdown::Both).ok();
    }
}

impl State {
    fn open(&self) -> usize {
        self.links.iter().filter(|link| link.strong_count() > 0).count()
    }

    /// The fault that strikes within these bytes, and how many pass before it.
    fn strike(&mut self, link: &Link, direction: Direction, bytes: &[u8]) -> Option<(Fault, usize)> {
        if direction == Direction::ToClient && link.cut_at_reply.load(Ordering::SeqCst) {
            return Some((Fault::Cut, 0));
        }
        if direction == Direction::ToServer && self.lost_at_commit.is_some() && holds_commit(bytes) {
            if self.lost_at_commit.take() == Some(Lost::Request) {
                return Some((Fault::Cut, 0));
            }
            link.cut_at_reply.store(true, Ordering::SeqCst);
        }
        let (_, _, remaining) = self.planned.as_mut().filter(|(_, planned, _)| *planned == direction)?;
        if *remaining > bytes.len() {
            *remaining -= bytes.len();
            return None;
        }
        self.planned.take().map(|(fault, _, passing)| (fault, passing))
    }
}

/// Whether a statement is just `COMMIT`: it ends with a NUL in PostgreSQL's protocol, and with the packet in MySQL's.
fn holds_commit(bytes: &[u8]) -> bool {
    bytes
        .split(|byte| byte.is_ascii_control() || *byte == b';')
        .any(|word| word.trim_ascii().eq_ignore_ascii_case(b"commit"))
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn serve(&self, client: TcpStream, port: u16) -> io::Result<()> {
        if self.state().refusing {
            return Ok(());
        }
        let link = Arc::new(Link { client, server: TcpStream::connect((HOST, port))?, cut_at_reply: false.into() });
        link.client.set_nodelay(true)?;
        link.server.set_nodelay(true)?;
        let mut state = self.state();
        state.links.push(Arc::downgrade(&link));
        state.most_open = state.most_open.max(state.open());
        drop(state);
        thread::scope(|scope| {
            scope.spawn(|| self.pump(&link, Direction::ToServer));
            self.pump(&link, Direction::ToClient);
        });
        Ok(())
    }

    /// Reads on one thread and writes on another, so that latency doesn't limit throughput.
    fn pump(&self, link: &Link, direction: Direction) {
        let (mut from, to) = match direction {
            Direction::ToServer => (&link.client, &link.server),
            Direction::ToClient => (&link.server, &link.client),
        };
        let (sender, chunks) = mpsc::sync_channel(256);
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut buffer = vec![0; 64 * 1024];
                while let Ok(length @ 1..) = from.read(&mut buffer)
                    && sender.send((Instant::now(), buffer[..length].to_vec())).is_ok()
                {}
            });
            let delivered = chunks.into_iter().try_for_each(|(read_at, bytes)| {
                let latency = self.state().latency;
                thread::sleep(latency.saturating_sub(read_at.elapsed()));
                self.deliver(link, direction, to, &bytes)
            });
            if delivered.and_then(|()| to.shutdown(Shutdown::Write)).is_err() {
                link.cut();
            }
        });
    }

    fn deliver(&self, link: &Link, direction: Direction, mut to: &TcpStream, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.resumed.wait_while(self.state(), |state| state.stalled).unwrap();
        let (strike, rate) = (state.strike(link, direction, bytes), state.bytes_per_second);
        if let Some((fault, _)) = strike {
            state.faults += 1;
            state.stalled = fault == Fault::Stall;
        }
        drop(state);

        let (passing, held) = bytes.split_at(strike.map_or(bytes.len(), |(_, passing)| passing));
        for piece in passing.chunks(rate.map_or(usize::MAX, |rate| rate as usize / 50 + 1)) {
            to.write_all(piece)?;
            if let Some(rate) = rate {
                thread::sleep(Duration::from_secs_f64(piece.len() as f64 / rate as f64));
            }
        }
        match strike {
            None => Ok(()),
            Some((Fault::Stall, _)) => self.deliver(link, direction, to, held),
            Some((Fault::Cut, _)) => Err(io::ErrorKind::ConnectionAborted.into()),
        }
    }
}
