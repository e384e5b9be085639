//! Finding out what is on an SFTP server, which may lack `STAT` or leave types and sizes out of its replies.

use std::collections::VecDeque;

use futures_util::{StreamExt, TryStreamExt, stream};
use longshore_model::paths::{file_name, join, parent};
use longshore_model::{ErrorCode, Result};
use russh_sftp::protocol::StatusCode;

use super::packet::{Raw, Reply, Request};
use super::session::Answer;
use super::{Sftp, refusal};
use crate::file_system::check_folder_size;
use crate::{Entry, Kind, Stat, is_link_fault};

const MAX_FOLDER_READS: usize = 16;
const PROBES_AT_ONCE: usize = 16;

impl Sftp {
    pub(super) async fn probe(&self, path: &str) -> Result<Option<Stat>> {
        let action = &format!("look at {path}");
        let encoded = &self.spelling.encode(path)?;
        let stat = match self.attributes(encoded, action).await? {
            Answer::Other(Reply::Attributes(stat)) => stat,
            Answer::Other(Reply::Status(StatusCode::NoSuchFile, _)) => return Ok(None),
            Answer::Other(Reply::Status(StatusCode::Failure, _)) if self.is_missing(path).await? => return Ok(None),
            other => return Err(refusal(other, ErrorCode::Connection, action)),
        };
        if stat.kind != Kind::Unknown {
            return Ok(Some(stat));
        }
        // With no mode, a folder is whatever can be opened as one.
        let kind = match self.open(Request::OpenFolder(Raw(encoded)), ErrorCode::Target, action).await {
            Ok(_) => Kind::Folder,
            Err(error) if is_link_fault(error.code) => return Err(error),
            Err(_) => Kind::File,
        };
        Ok(Some(Stat { kind, ..stat }))
    }

    /// `STAT` or, where that is refused, `LSTAT` of what the path leads to.
    async fn attributes(&self, path: &[u8], action: &str) -> Result<Answer> {
        let is_verdict = |answer: &Answer| match answer {
            Answer::Other(Reply::Attributes(stat)) => stat.kind != Kind::Link,
            other => matches!(other, Answer::Other(Reply::Status(StatusCode::NoSuchFile, _))),
        };
        let first = self.session.ask(Request::Stat(Raw(path)), action).await?;
        if !matches!(first, Answer::Other(Reply::Status(..))) || is_verdict(&first) {
            return Ok(first);
        }
        let mut second = self.session.ask(Request::LinkStat(Raw(path)), action).await?;
        if matches!(second, Answer::Other(Reply::Attributes(Stat { kind: Kind::Link, .. }))) {
            second = self.session.ask(Request::RealPath(Raw(path)), action).await?;
            if let Answer::Other(Reply::Names(names)) = &second
                && let Some((target, _)) = names.first()
            {
                second = self.session.ask(Request::LinkStat(Raw(target)), action).await?;
            }
        }
        Ok(if is_verdict(&second) { second } else { first })
    }

    /// Some servers answer a missing name or a link loop with a bare "failure". The folder above tells which it is.
    async fn is_missing(&self, path: &str) -> Result<bool> {
        if path == "/" {
            return Ok(false);
        }
        if !Box::pin(self.probe(parent(path))).await?.is_some_and(|above| above.is_folder()) {
            return Ok(true);
        }
        let entries = self.read_folder(parent(path)).await?;
        Ok(entries.iter().all(|entry| entry.name != file_name(path) || entry.stat.kind == Kind::Link))
    }

    /// Asks about each entry that was listed with no type or no size.
    pub(super) async fn identify(&self, folder: &str, entries: &mut [Entry]) -> Result<()> {
        let mut probes = Vec::new();
        for entry in entries.iter_mut().filter(|entry| entry.stat.kind == Kind::Unknown) {
            probes.push(async move {
                let can_be_named = !entry.garbled && !matches!(entry.name.as_str(), "." | "..");
                let found = if can_be_named { self.probe(&join(folder, &entry.name)).await? } else { None };
                entry.stat = found.unwrap_or(Stat { kind: Kind::Link, ..entry.stat });
                Ok(())
            });
        }
        stream::iter(probes).buffer_unordered(PROBES_AT_ONCE).try_collect().await
    }

    pub(super) async fn read_folder(&self, folder: &str) -> Result<Vec<Entry>> {
        let action = &format!("list {folder}");
        let path = self.spelling.encode(folder)?;
        let handle = self.open(Request::OpenFolder(Raw(&path)), ErrorCode::Connection, action).await?;
        let ask = || self.session.send(&Request::ReadFolder(handle.raw()));
        let mut entries = Vec::new();
        let mut reads = VecDeque::from([ask(), ask()]);
        let mut ended = false;
        // A server may serve the reads in any order, so names can still follow the one that says "end".
        while let Some(pending) = reads.pop_front() {
            let names = match self.session.answer(pending, action).await? {
                Answer::Other(Reply::Names(names)) => names,
                Answer::Other(Reply::Status(code, _)) if ended || code == StatusCode::Eof => Vec::new(),
                other => return Err(refusal(other, ErrorCode::Connection, action)),
            };
            ended |= names.is_empty();
            entries.extend(names.into_iter().map(|(name, stat)| {
                let (name, garbled) = self.spelling.decode(&name);
                Entry { name: name.into_owned(), garbled, stat }
            }));
            check_folder_size(entries.len(), action)?;
            let more = if ended { 0 } else { (1 + entries.len() / 64).min(MAX_FOLDER_READS - reads.len()) };
            reads.extend(std::iter::repeat_with(ask).take(more));
        }
        Ok(entries)
    }
}
