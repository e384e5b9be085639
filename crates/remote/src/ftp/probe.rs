//! Finding out what is on an FTP server.
//!
//! `550` stands for both "not there" and "not allowed". Taking the second for the first would skip files in silence,
//! so a refusal is checked against the listing of the folder above.

use chrono::Utc;
use longshore_model::paths::{file_name, parent};
use longshore_model::{ErrorCode, Modified, Result};

use super::control::{Control, Reply};
use super::listing::{is_summary, parse_facts, parse_line, parse_timestamp};
use crate::file_system::check_folder_size;
use crate::remote::is_link_fault;
use crate::{CHUNK_BYTES, Entry, Kind, Stat};

const MAX_LINE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sought {
    Folder,
    Anything,
}

impl Control {
    pub async fn stat(&mut self, path: &str) -> Result<Option<Stat>> {
        let action = &format!("look at {path}");
        if self.has_mlsd {
            let reply = self.send_path("MLST", path, action).await?;
            let facts = reply.text.lines().skip(1).find_map(|line| parse_facts(line.trim_start()));
            // ProFTPD shows a link to a file as a file, but with the link's own mode, size and time.
            let may_be_link =
                |stat: &Stat| stat.kind == Kind::Link || (stat.is_file() && reply.mentions(&["mode=0777"]));
            if let Some((_, stat)) = facts.filter(|(_, stat)| reply.is_done() && !may_be_link(stat)) {
                return Ok(Some(stat));
            }
        }
        let reply = self.send_path("SIZE", path, action).await?;
        if let Some(size) = reply.value().parse().ok().filter(|_| reply.is_done()) {
            let modified = match self.exact_time(path).await? {
                Some(exact) => Some(exact),
                None => match self.as_listed(path).await {
                    Err(error) if is_link_fault(error.code) => return Err(error),
                    listed => listed.ok().flatten().and_then(|stat| stat.modified),
                },
            };
            return Ok(Some(Stat::new(Kind::File, size, modified)));
        }
        if self.send_path("CWD", path, action).await?.is_done() {
            return Ok(Some(Stat::new(Kind::Folder, 0, None)));
        }
        if reply.code == 550 && !reply.mentions(&["denied", "permi", "not allowed"]) {
            return Ok(None);
        }
        Ok(self.as_listed(path).await?.filter(|stat| stat.kind != Kind::Link))
    }

    pub async fn exact_time(&mut self, path: &str) -> Result<Option<Modified>> {
        if !self.has_mdtm {
            return Ok(None);
        }
        let action = &format!("look at {path}");
        let reply = self.send_path("MDTM", path, action).await?;
        // Falling back on the listing's time, which may be in another zone, would make the file look new.
        if reply.is_transient() {
            return Err(reply.refusal(ErrorCode::Connection, action));
        }
        self.has_mdtm = !matches!(reply.code, 500 | 502);
        Ok(parse_timestamp(reply.value()).filter(|_| reply.is_done()))
    }

    /// Enters the folder and lists it with no argument, since servers expand or split one.
    pub async fn list(&mut self, folder: &str) -> Result<Vec<Entry>> {
        let action = &format!("list {folder}");
        let entered = self.send_path("CWD", folder, action).await?;
        if !entered.is_done() {
            if entered.is_transient() {
                return Err(entered.refusal(ErrorCode::Connection, action));
            }
            self.explain_refusal(folder, Sought::Folder, action).await?;
            return Err(entered.refusal(ErrorCode::FileMissing, action));
        }
        self.list_entered(folder, action).await
    }

    async fn list_entered(&mut self, folder: &str, action: &str) -> Result<Vec<Entry>> {
        let (mut entries, mut reply) = self.list_here(action).await?;
        if self.has_mlsd && reply.is_unsupported() {
            self.has_mlsd = false;
            (entries, reply) = self.list_here(action).await?;
        }
        match reply.code {
            _ if reply.mentions(&["truncated"]) => Err(reply
                .refusal(ErrorCode::Permission, &format!("list all of {folder}"))
                .with_hint("Move old files out of the folder, or ask the server's owner to raise its listing limit.")),
            _ if reply.mentions(&["failed to open"]) => Err(reply.refusal(ErrorCode::Permission, action)),
            _ if reply.is_done() => Ok(entries),
            450 | 550 if entries.is_empty() && reply.mentions(&["no files"]) => Ok(entries),
            _ if reply.is_transient() => Err(reply.refusal(ErrorCode::Connection, action)),
            _ => Err(reply.refusal(ErrorCode::Permission, action)),
        }
    }

    pub async fn check_access(&mut self, path: &str) -> Result<()> {
        let action = &format!("look at {path}");
        if self.send_path("CWD", path, action).await?.is_done() {
            return Ok(());
        }
        self.explain_refusal(path, Sought::Anything, action).await
    }

    /// For a path that can't be entered: finds the outermost folder on its way that can't, be it `rootPath` or above,
    /// and fails with `permission` if the listing above that one shows it.
    async fn explain_refusal(&mut self, path: &str, sought: Sought, action: &str) -> Result<()> {
        let on_server = self.spelling.on_server(path);
        let mut refused = on_server.as_str();
        while refused != "/" && !self.enter(parent(refused), action).await?.is_done() {
            refused = parent(refused);
        }
        if refused == "/" {
            return Ok(());
        }
        let entries = match self.list_entered(parent(refused), action).await {
            Err(error) if is_link_fault(error.code) => return Err(error),
            Err(_) => return Ok(()),
            Ok(entries) => entries,
        };
        let Some(entry) = entries.iter().find(|entry| entry.name == file_name(refused)) else { return Ok(()) };
        // Asked again, since the folder may have been made a moment ago.
        let reply = self.enter(refused, action).await?;
        let is_forbidden = match entry.stat.kind {
            Kind::Folder => true,
            Kind::Link => {
                let must_be_folder = sought == Sought::Folder || refused != on_server;
                must_be_folder && !reply.mentions(&["no such", "not found", "not exist"])
            }
            Kind::File | Kind::Special => false,
        };
        if reply.is_done() || !is_forbidden {
            return Ok(());
        }
        Err(ErrorCode::Permission
            .because(format!("can't {action}: {refused} is there, but entering it was answered with {reply}"))
            .with_hint("Ask the server's owner to let this account enter the folder, or narrow `reader.path`."))
    }

    /// `folder` is the server's own path, and part of one that has been checked for line breaks.
    async fn enter(&mut self, folder: &str, action: &str) -> Result<Reply> {
        let reply = self.send(&format!("CWD {folder}"), action).await?;
        if reply.is_transient() { Err(reply.refusal(ErrorCode::Connection, action)) } else { Ok(reply) }
    }

    async fn as_listed(&mut self, path: &str) -> Result<Option<Stat>> {
        if path == "/" {
            return Ok(None);
        }
        match Box::pin(self.list(parent(path))).await {
            Err(error) if error.code == ErrorCode::FileMissing => Ok(None),
            listed => Ok(listed?.iter().find(|entry| entry.name == file_name(path)).map(|entry| entry.stat)),
        }
    }

    async fn list_here(&mut self, action: &str) -> Result<(Vec<Entry>, Reply)> {
        let (mut entries, mut unread) = (Vec::new(), Vec::new());
        let opening = self.open_data(action).await?;
        let mut data = match self.start(opening, if self.has_mlsd { "MLSD" } else { "LIST" }, action).await? {
            Ok(data) => data,
            Err(reply) => return Ok((entries, reply)),
        };
        while let Some(chunk) = self.read_data(&mut data, CHUNK_BYTES, action).await? {
            unread.extend_from_slice(&chunk);
            let unfinished = unread.iter().rev().take(MAX_LINE_BYTES).take_while(|&&byte| byte != b'\n').count();
            let whole = unread.len() - unfinished;
            self.parse(&unread[..whole], &mut entries, action)?;
            unread.drain(..whole);
            check_folder_size(entries.len(), action)?;
        }
        let reply = self.end(data, action).await?;
        if reply.is_done() {
            self.parse(&unread, &mut entries, action)?;
        }
        Ok((entries, reply))
    }

    fn parse(&self, lines: &[u8], entries: &mut Vec<Entry>, action: &str) -> Result<()> {
        let now = Utc::now();
        for line in lines.split(|&byte| byte == b'\n') {
            let (line, invalid) = self.spelling.decode(line.strip_suffix(b"\r").unwrap_or(line));
            match if self.has_mlsd { parse_facts(&line) } else { parse_line(&line, now) } {
                Some((name, stat)) if !name.is_empty() => {
                    let garbled = invalid && name.contains(char::REPLACEMENT_CHARACTER);
                    entries.push(Entry { name: name.to_owned(), garbled, stat });
                }
                _ if is_summary(&line) => {}
                _ => {
                    let shown: String = line.chars().take(200).collect();
                    return Err(ErrorCode::Connection
                        .because(format!("can't {action}: this line is not in Unix, DOS or MLSD style: {shown:?}"))
                        .with_hint("Ask the server's owner for Unix-style listings, or name each file in `path`."));
                }
            }
        }
        Ok(())
    }
}
