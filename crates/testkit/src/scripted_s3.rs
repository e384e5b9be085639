//! A relay in front of MinIO that misbehaves on cue, and records what it is asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use longshore_model::DataSource;

use crate::net::Listener;
use crate::{HOST, Minio};

/// What the relay does with a request.
#[derive(Clone, Debug)]
pub enum S3Act {
    /// The status, with any further header lines, and the body.
    Reply(String, &'static str),
    /// The store gets the request, and the link closes after this many bytes of its reply.
    CutReply(u64),
    /// The link closes, and the store gets nothing.
    HangUp,
    /// The store gets the request without this header.
    Without(&'static str),
}

#[derive(Default)]
struct State {
    /// What the request's first line must contain, the act, and how many more times it is played.
    script: Vec<(&'static str, S3Act, usize)>,
    heads: Vec<String>,
}

pub struct ScriptedS3 {
    pub source: DataSource,
    state: Arc<Mutex<State>>,
    _listener: Listener,
}

impl ScriptedS3 {
    /// `source` is one of the shared MinIO's.
    pub fn before(source: &DataSource) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let listener = Listener::start(move |client| drop(serve(&shared, client)));
        let endpoint = Some(format!("http://{HOST}:{}", listener.port));
        Self { source: DataSource { endpoint, ..source.clone() }, state, _listener: listener }
    }

    /// For the next `times` requests whose first line has each of the words in `pattern`.
    pub fn play(&self, pattern: &'static str, times: usize, act: S3Act) {
        self.state.lock().unwrap().script.push((pattern, act, times));
    }

    /// The head of each request so far that fits `pattern`.
    pub fn heard(&self, pattern: &str) -> Vec<String> {
        self.state.lock().unwrap().heads.iter().filter(|head| fits(head, pattern)).cloned().collect()
    }
}

fn fits(head: &str, pattern: &str) -> bool {
    pattern.split(' ').all(|word| head.lines().next().unwrap_or_default().contains(word))
}

/// Each connection carries one request.
fn serve(state: &Mutex<State>, mut client: TcpStream) -> io::Result<()> {
    let mut from_client = BufReader::new(client.try_clone()?);
    let mut head = String::new();
    while from_client.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    from_client.read_exact(&mut body)?;
    let act = {
        let mut state = state.lock().unwrap();
        state.heads.push(head.clone());
        let cue = state.script.iter_mut().find(|(pattern, _, times)| *times > 0 && fits(&head, pattern));
        cue.map(|(_, act, times)| {
            *times -= 1;
            act.clone()
        })
    };
    let mut passed_bytes = u64::MAX;
    match act {
        Some(S3Act::Reply(status, body)) => {
            let length = body.len();
            return write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}");
        }
        Some(S3Act::HangUp) => return Ok(()),
        Some(S3Act::CutReply(bytes)) => passed_bytes = bytes,
        // The signature no longer holds, and the public bucket needs none.
        Some(S3Act::Without(header)) => {
            let is_kept = |line: &&str| !line.starts_with(header) && !line.starts_with("authorization");
            head = head.split_inclusive('\n').filter(is_kept).collect();
        }
        None => {}
    }
    let mut store = TcpStream::connect(Minio::shared().source.endpoint().trim_start_matches("http://"))?;
    store.write_all(&[head.replacen("\r\n", "\r\nConnection: close\r\n", 1).as_bytes(), &body].concat())?;
    let mut reply = Vec::new();
    store.read_to_end(&mut reply)?;
    io::copy(&mut reply.as_slice().take(passed_bytes), &mut client).map(drop)
}
