//! An FTP server that misbehaves on cue, in the ways that real ones won't on demand.
//!
//! Left alone it is a bare one: a single folder in memory, with no `FEAT`, `MLSD`, `MDTM` or `PASV`. Like IIS, it
//! lists other than ASCII as `?` until it is sent `OPTS UTF8 ON`.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use longshore_model::DataSource;
use serde_json::json;

use crate::net::Listener;
use crate::{HOST, PASSWORD, USERNAME, data_source};

/// What the server does in place of its usual answer to a command.
#[derive(Clone, Copy, Debug)]
pub enum Act {
    Reply(&'static str),
    HangUp,
    /// For `LIST`, `RETR` and `STOR`.
    Transfer(Transfer),
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub opening: &'static str,
    /// Sent in place of the file or the listing.
    pub content: Option<&'static str>,
    /// The most that is sent, or kept of an upload.
    pub max_bytes: usize,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Reply(&'static str),
    HangUp,
    /// The data connection closes, and the reply never comes.
    Silence,
    /// Both connections stay open and silent.
    Stall,
}

impl Transfer {
    pub const USUAL: Self =
        Self { opening: "150 Opening", content: None, max_bytes: usize::MAX, ending: Ending::Reply("226 Done") };
}

#[derive(Default)]
struct State {
    files: BTreeMap<String, Vec<u8>>,
    /// For each verb, the act and how many more times it is played.
    script: HashMap<&'static str, (Act, usize)>,
    commands: Vec<String>,
    is_read_once: bool,
}

pub struct ScriptedFtp {
    pub source: DataSource,
    state: Arc<Mutex<State>>,
    _listener: Listener,
}

impl ScriptedFtp {
    /// The verb that stands for a new connection in a script.
    pub const GREETING: &str = "(greeting)";

    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let listener = Listener::start(move |control| {
            let session = Session { state: &shared, control, data: None, offset: 0, renamed: None, speaks_utf8: false };
            session.serve().ok();
        });
        let (name, port) = (format!("scripted_{}", listener.port), listener.port);
        let source = data_source(
            json!({"name": name, "type": "ftp", "host": HOST, "port": port, "username": USERNAME, "password": PASSWORD}),
        );
        Self { source, state, _listener: listener }
    }

    /// It removes each file that it has sent.
    pub fn read_once() -> Self {
        let mut server = Self::start();
        server.state.lock().unwrap().is_read_once = true;
        server.source.read_once = Some(true);
        server
    }

    pub fn put(&self, name: &str, content: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().files.insert(name.trim_start_matches('/').to_owned(), content.into());
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        self.state.lock().unwrap().files.clone()
    }

    pub fn once(&self, verb: &'static str, act: Act) {
        self.state.lock().unwrap().script.insert(verb, (act, 1));
    }

    pub fn always(&self, verb: &'static str, act: Act) {
        self.state.lock().unwrap().script.insert(verb, (act, usize::MAX));
    }

    /// The argument of each command with that verb so far, over all connections. One that isn't UTF-8 is escaped.
    pub fn heard(&self, verb: &str) -> Vec<String> {
        let state = self.state.lock().unwrap();
        let arguments = state.commands.iter().filter_map(|command| command.strip_prefix(verb));
        arguments.map(|argument| argument.trim_start().to_owned()).collect()
    }
}

struct Session<'a> {
    state: &'a Mutex<State>,
    control: TcpStream,
    data: Option<TcpListener>,
    offset: usize,
    renamed: Option<String>,
    speaks_utf8: bool,
}

impl Session<'_> {
    fn serve(mut self) -> io::Result<()> {
        self.control.set_nodelay(true)?;
        self.answer(ScriptedFtp::GREETING)?;
        for line in BufReader::new(self.control.try_clone()?).split(b'\n') {
            let line = line?;
            let line = line.strip_suffix(b"\r").unwrap_or(&line);
            self.answer(&str::from_utf8(line).map_or_else(|_| line.escape_ascii().to_string(), str::to_owned))?;
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn say(&mut self, reply: &str) -> io::Result<()> {
        self.control.write_all(format!("{reply}\r\n").as_bytes())
    }

    fn cue(&self, verb: &str) -> Option<Act> {
        let mut state = self.state();
        let (act, times) = state.script.get_mut(verb)?;
        *times = times.checked_sub(1)?;
        Some(*act)
    }

    fn answer(&mut self, command: &str) -> io::Result<()> {
        self.state().commands.push(command.to_owned());
        let (verb, argument) = command.split_once(' ').unwrap_or((command, ""));
        let name = argument.trim_start_matches('/');
        let is_transfer = matches!(verb, "LIST" | "STOR") || (verb == "RETR" && self.state().files.contains_key(name));
        match self.cue(verb) {
            Some(Act::Reply(reply)) => self.say(reply),
            Some(Act::HangUp) => Err(io::ErrorKind::ConnectionAborted.into()),
            Some(Act::Transfer(transfer)) => self.transfer(verb, name, transfer),
            None if is_transfer => self.transfer(verb, name, Transfer::USUAL),
            None => {
                let reply = self.usual_reply(verb, name)?;
                self.say(&reply)
            }
        }
    }

    fn usual_reply(&mut self, verb: &str, argument: &str) -> io::Result<String> {
        let state = self.state;
        let files = &mut state.lock().unwrap().files;
        let reply = match verb {
            ScriptedFtp::GREETING => "220 Ready",
            "USER" => "331 Password",
            "PASS" if argument == PASSWORD => "230 Welcome",
            "PASS" => "530 Login incorrect",
            "TYPE" => "200 Set",
            "OPTS" => {
                self.speaks_utf8 = argument == "UTF8 ON";
                "200 Set"
            }
            "EPSV" => {
                let port = self.data.insert(TcpListener::bind((HOST, 0))?).local_addr()?.port();
                return Ok(format!("229 Passive (|||{port}|)"));
            }
            "REST" => {
                self.offset = argument.parse().unwrap();
                "350 Go on"
            }
            "CWD" if argument.is_empty() => "250 Entered",
            "SIZE" if files.contains_key(argument) => return Ok(format!("213 {}", files[argument].len())),
            "DELE" if files.remove(argument).is_some() => "250 Removed",
            "RNFR" if files.contains_key(argument) => {
                self.renamed = Some(argument.to_owned());
                "350 Go on"
            }
            "RNTO" => {
                let content = self.renamed.take().and_then(|from| files.remove(&from));
                files.extend(content.map(|content| (argument.to_owned(), content)));
                "250 Renamed"
            }
            "CWD" | "SIZE" | "DELE" | "RNFR" | "RETR" => "550 Not found",
            _ => "500 Unknown command",
        };
        Ok(reply.to_owned())
    }

    fn transfer(&mut self, verb: &str, name: &str, transfer: Transfer) -> io::Result<()> {
        self.say(transfer.opening)?;
        let (mut data, _) = self.data.take().expect("EPSV before a transfer").accept()?;
        let offset = std::mem::take(&mut self.offset);
        let mut content = match (transfer.content, verb) {
            (Some(text), _) => text.into(),
            (None, "LIST") => self.listing().into(),
            (None, "RETR") => self.state().files[name][offset..].to_vec(),
            (None, _) => Vec::new(),
        };
        if verb == "RETR" && self.state().is_read_once {
            self.state().files.remove(name);
        }
        if verb == "STOR" {
            (&data).take(transfer.max_bytes as u64).read_to_end(&mut content)?;
            self.state().files.insert(name.to_owned(), content);
        } else {
            content.truncate(transfer.max_bytes);
            data.write_all(&content)?;
        }
        if !matches!(transfer.ending, Ending::Stall) {
            drop(data);
        }
        match transfer.ending {
            Ending::Reply(reply) => self.say(reply),
            Ending::HangUp => Err(io::ErrorKind::ConnectionAborted.into()),
            Ending::Silence | Ending::Stall => io::copy(&mut self.control, &mut io::sink()).map(drop),
        }
    }

    fn listing(&self) -> String {
        let line = |(name, content): (&String, &Vec<u8>)| {
            format!("-rw-r--r-- 1 ftp ftp {} Mar 09  2024 {name}\r\n", content.len())
        };
        let listing: String = self.state().files.iter().map(line).collect();
        if self.speaks_utf8 { listing } else { listing.replace(|character: char| !character.is_ascii(), "?") }
    }
}
