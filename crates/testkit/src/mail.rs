//! An SMTP server that keeps what it is sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use mailparse::MailHeaderMap;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::net::Listener;
use crate::{Certificate, PASSWORD, Tls, USERNAME, eventually};

#[derive(Clone, Debug)]
pub struct Mail {
    /// The envelope's sender.
    pub from: String,
    /// The envelope's recipients.
    pub to: Vec<String>,
    /// Decoded.
    pub subject: String,
    /// The text of all its parts, decoded, with LF line ends.
    pub body: String,
    pub raw: String,
}

pub struct MailCatcher {
    pub port: u16,
    /// PEM, for a client to trust.
    pub ca_certificate: String,
    shared: Arc<Shared>,
    _listener: Listener,
}

struct Shared {
    tls: Tls,
    config: Arc<ServerConfig>,
    needs_login: AtomicBool,
    hanging: AtomicBool,
    connections: AtomicUsize,
    mail: Mutex<Vec<Mail>>,
}

impl MailCatcher {
    pub fn start(tls: Tls) -> Self {
        Self::showing(Certificate::generate(), tls)
    }

    pub fn showing(certificate: Certificate, tls: Tls) -> Self {
        let shared = Arc::new(Shared {
            tls,
            config: certificate.server_config(),
            needs_login: false.into(),
            hanging: false.into(),
            connections: 0.into(),
            mail: Mutex::default(),
        });
        let serving = shared.clone();
        let listener = Listener::start(move |stream| drop(serving.serve(stream)));
        Self { port: listener.port, ca_certificate: certificate.authority, shared, _listener: listener }
    }

    /// Takes mail only after a login as [`USERNAME`] with [`PASSWORD`].
    pub fn with_login(self) -> Self {
        self.shared.needs_login.store(true, Ordering::SeqCst);
        self
    }

    /// While true, a new connection is accepted and never answered.
    pub fn hang(&self, hanging: bool) {
        self.shared.hanging.store(hanging, Ordering::SeqCst);
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }

    pub fn mail(&self) -> Vec<Mail> {
        self.shared.mail.lock().unwrap().clone()
    }

    /// All the mail, once there are that many messages. It blocks the thread.
    pub fn wait_for(&self, count: usize) -> Vec<Mail> {
        eventually("the mail arrives", || Some(self.mail()).filter(|mail| mail.len() >= count))
    }
}

fn read_line(link: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    if link.read_line(&mut line)? == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(line) }
}

fn reply(link: &mut impl Write, text: &str) -> io::Result<()> {
    // Servers in China word their replies in GBK, as the end of this one is.
    let ending: &[u8] = if text.starts_with("250-") { b"" } else { b" \xba\xc3" };
    link.write_all(&[text.as_bytes(), ending, b"\r\n"].concat())?;
    link.flush()
}

fn read_mail(link: &mut impl BufRead, from: String, to: Vec<String>) -> io::Result<Mail> {
    let mut raw = String::new();
    while let line = read_line(link)?
        && line != ".\r\n"
    {
        raw += line.strip_prefix('.').unwrap_or(&line);
    }
    let parsed = mailparse::parse_mail(raw.as_bytes()).map_err(io::Error::other)?;
    let subject = parsed.headers.get_first_value("Subject").unwrap_or_default();
    let body: String = parsed.parts().filter_map(|part| part.get_body().ok()).collect();
    Ok(Mail { from, to, subject, body: body.replace("\r\n", "\n"), raw })
}

impl Shared {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let hanging = self.hanging.load(Ordering::SeqCst);
        self.connections.fetch_add(1, Ordering::SeqCst);
        if hanging {
            return io::copy(&mut stream, &mut io::sink()).map(drop);
        }
        if self.tls != Tls::Implicit {
            reply(&mut stream, "220 catcher")?;
            self.converse(&mut stream, self.tls == Tls::Explicit)?;
        }
        if self.tls != Tls::None {
            let connection = ServerConnection::new(self.config.clone()).map_err(io::Error::other)?;
            let mut stream = StreamOwned::new(connection, stream);
            if self.tls == Tls::Implicit {
                reply(&mut stream, "220 catcher")?;
            }
            self.converse(&mut stream, false)?;
        }
        Ok(())
    }

    /// Answers commands until `QUIT` or `STARTTLS`.
    fn converse(&self, stream: impl Read + Write, needs_tls: bool) -> io::Result<()> {
        let mut link = BufReader::new(stream);
        let mut allowed = !self.needs_login.load(Ordering::SeqCst);
        let (mut from, mut to) = (String::new(), Vec::new());
        loop {
            let line = read_line(&mut link)?;
            let words: Vec<_> = line.split_whitespace().collect();
            let address = || line.split(['<', '>']).nth(1).unwrap_or_default().to_owned();
            let answer = match words.first().unwrap_or(&"").to_uppercase().as_str() {
                "QUIT" => return reply(link.get_mut(), "221 bye"),
                "STARTTLS" if needs_tls => return reply(link.get_mut(), "220 go ahead"),
                "EHLO" if needs_tls => "250-catcher\r\n250 STARTTLS",
                _ if needs_tls => "530 use STARTTLS first",
                "EHLO" => "250-catcher\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN",
                "AUTH" if words.last() == Some(&&*BASE64_STANDARD.encode(format!("\0{USERNAME}\0{PASSWORD}"))) => {
                    allowed = true;
                    "235 welcome"
                }
                "AUTH" => "535 wrong password",
                "NOOP" | "RSET" => "250 ok",
                _ if !allowed => "530 log in first",
                "MAIL" => {
                    (from, to) = (address(), Vec::new());
                    "250 ok"
                }
                "RCPT" => {
                    to.push(address());
                    "250 ok"
                }
                "DATA" => {
                    reply(link.get_mut(), "354 go ahead")?;
                    let mail = read_mail(&mut link, from.clone(), to.clone())?;
                    self.mail.lock().unwrap().push(mail);
                    "250 kept"
                }
                _ => "502 unknown command",
            };
            reply(link.get_mut(), answer)?;
        }
    }
}
