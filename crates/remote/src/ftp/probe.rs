//! Finding out what is on an FTP server.
//!
//! `550` stands for both "not there" and "not allowed". Taking the second for the first would skip files in silence,
//! so a refusal is checked against the listing of the folder above.

use longshore_model::paths::{file_name, join, parent};
use longshore_model::{ErrorCode, Modified, Result};

use super::control::{Control, Listing, Reply};
use super::listing::{parse_facts, parse_timestamp};
use crate::remote::is_link_fault;
use crate::{Entry, Kind, Stat};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sought {
    Folder,
    Anything,
}

impl Control {
    pub async fn stat(&mut self, path: &str) -> Result<Option<Stat>> {
        let action = &format!("look at {path}");
        if self.listing == Listing::Mlsd {
            let reply = self.send_path("MLST", path, action).await?;
            let facts = reply.text.lines().skip(1).find_map(|line| parse_facts(line));
            // ProFTPD shows a link to a file as a file, but with the link's own mode, size and time.
            let may_be_link = |stat: &Stat| {
                matches!(stat.kind, Kind::Link | Kind::Unknown) || (stat.is_file() && reply.mentions(&["mode=0777"]))
            };
            let may_lack_size = |stat: &Stat| stat.is_file() && stat.size == 0;
            if let Some((_, stat)) =
                facts.filter(|(_, stat)| reply.is_done() && !may_be_link(stat) && !may_lack_size(stat))
            {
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
        let mut entries = self.list_entered(&self.spelling.on_server(folder), action).await?;
        for entry in entries.iter_mut().filter(|entry| entry.stat.kind == Kind::Unknown) {
            entry.stat = match entry.garbled {
                true => Stat { kind: Kind::File, ..entry.stat },
                false => self.identify(&join(folder, &entry.name), entry.stat, action).await?,
            };
        }
        Ok(entries)
    }

    /// Asks about a name that was listed with no type or no size. `CWD` comes first, since a folder may have a `SIZE`.
    async fn identify(&mut self, path: &str, listed: Stat, action: &str) -> Result<Stat> {
        let entered = self.send_path("CWD", path, action).await?;
        if entered.is_transient() {
            return Err(entered.refusal(ErrorCode::Connection, action));
        }
        if entered.is_done() {
            return Ok(Stat { kind: Kind::Folder, ..listed });
        }
        let reply = self.send_path("SIZE", path, action).await?;
        let size = reply.value().parse().ok().filter(|_| reply.is_done()).unwrap_or(listed.size);
        let modified = if listed.modified.is_some() { listed.modified } else { self.exact_time(path).await? };
        Ok(Stat { kind: Kind::File, size, modified, ..listed })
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
            Kind::File | Kind::Special | Kind::Unknown => false,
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
}
