//! A `longshore serve` process that can be killed and started again on the same data.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::{HOST, Port, Process, Signal, temp_folder};

pub const ADMIN_TOKEN: &str = "test-admin-token-7d41c09be2";

pub struct Daemon {
    binary: PathBuf,
    process: Option<Process>,
    port: Port,
    home: TempDir,
}

impl Daemon {
    /// It isn't started yet. Its local sources may reach any folder of the test's.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let (home, port) = (temp_folder(), Port::reserve());
        let (data, roots) = (home.path().join("data"), home.path().parent().unwrap());
        let config = format!("listen = \"{HOST}:{}\"\ndata_dir = {data:?}\nlocal_roots = [{roots:?}]\n", port.number);
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        Self { binary: binary.into(), process: None, port, home }
    }

    pub fn url(&self) -> String {
        format!("http://{HOST}:{}", self.port.number)
    }

    /// Kills the process if there is one, starts another, and waits until it answers.
    pub fn start(&mut self, variables: &[(&str, &str)]) {
        self.launch(variables);
        let mut process = self.process.take().unwrap();
        process.wait_until("the daemon is ready", || self.try_api("GET", "/readyz", "", &Value::Null).is_some());
        self.process = Some(process);
    }

    /// As [`Self::start`], for a daemon that may end before it answers.
    pub fn launch(&mut self, variables: &[(&str, &str)]) {
        self.kill();
        let mut command = Command::new(&self.binary);
        command.args(["serve", "--config", "config.toml"]).current_dir(self.home.path());
        command.env("LONGSHORE_ADMIN_TOKEN", ADMIN_TOKEN).envs(variables.iter().copied());
        self.process = Some(Process::start(&mut command, &self.home.path().join("log")));
    }

    pub fn process_id(&self) -> u32 {
        self.process.as_ref().expect("a started daemon").id()
    }

    pub fn signal(&self, signal: Signal) {
        self.process.as_ref().expect("a started daemon").signal(signal);
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Waits for the process to end by itself.
    pub fn wait(&mut self) -> ExitStatus {
        self.process.as_mut().expect("a started daemon").wait()
    }

    /// What all its processes have printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.home.path().join("log")).unwrap_or_default()).into_owned()
    }

    /// The reply to a request under `/api/v1`, which must succeed.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: &Value) -> Value {
        match self.try_api(method, &format!("/api/v1{path}"), "", body) {
            Some((200..300, reply)) => reply,
            other => panic!("{method} {path} gave {other:?}\n{}", self.log()),
        }
    }

    /// The status and the body, unless the daemon gives no reply. Each of `headers` ends in CRLF.
    pub fn try_api(&self, method: &str, path: &str, headers: &str, body: &Value) -> Option<(u16, Value)> {
        let (status, reply) = self.exchange(method, path, headers, body)?;
        Some((status, serde_json::from_str(&reply).unwrap_or_default()))
    }

    /// As [`Self::try_api`], with the body as it came.
    pub fn exchange(&self, method: &str, path: &str, headers: &str, body: &Value) -> Option<(u16, String)> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = format!(
            "{method} {path} HTTP/1.0\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n{headers}\r\n{body}",
            body.len()
        );
        let (mut link, mut reply) = (TcpStream::connect((HOST, self.port.number)).ok()?, String::new());
        link.set_read_timeout(Some(Duration::from_secs(90))).ok()?;
        link.write_all(request.as_bytes()).and_then(|()| link.read_to_string(&mut reply)).ok()?;
        let (head, body) = reply.split_once("\r\n\r\n")?;
        Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
    }
}
