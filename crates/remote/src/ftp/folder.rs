//! Reading the listing of the folder that an FTP session is in, with the best command that the server has.

use chrono::Utc;
use longshore_model::{ErrorCode, Result};

use super::control::{Control, Listing, Reply};
use super::listing::{is_summary, parse_facts, parse_line};
use crate::file_system::check_folder_size;
use crate::{CHUNK_BYTES, Entry, Kind, Stat};

const MAX_LINE_BYTES: usize = 64 << 10;

impl Control {
    /// `folder` is the server's own path.
    pub async fn list_entered(&mut self, folder: &str, action: &str) -> Result<Vec<Entry>> {
        let says_empty = |reply: &Reply| matches!(reply.code, 450 | 550) && reply.mentions(&["no files"]);
        let (mut entries, mut reply) = self.list_with(self.listing, folder, action).await?;
        if self.listing == Listing::Mlsd && reply.is_unsupported() {
            self.listing = Listing::List;
            (entries, reply) = self.list_with(self.listing, folder, action).await?;
        }
        if self.listing == Listing::List && reply.code >= 500 && entries.is_empty() && !says_empty(&reply) {
            let (names, second) = self.list_with(Listing::Nlst, folder, action).await?;
            // A plain refusal may be about this one folder, for which a server may also say that it has no names.
            if reply.is_unsupported() || second.is_done() {
                self.listing = if reply.is_unsupported() { Listing::Nlst } else { Listing::List };
                (entries, reply) = (names, second);
            }
        }
        match reply.code {
            _ if reply.mentions(&["truncated"]) => Err(reply
                .refusal(ErrorCode::Permission, &format!("list all of {folder}"))
                .with_hint("Move old files out of the folder, or ask the server's owner to raise its listing limit.")),
            _ if reply.mentions(&["failed to open"]) => Err(reply.refusal(ErrorCode::Permission, action)),
            _ if reply.is_done() || (entries.is_empty() && says_empty(&reply)) => Ok(entries),
            _ if reply.is_transient() => Err(reply.refusal(ErrorCode::Connection, action)),
            _ => Err(reply.refusal(ErrorCode::Permission, action)),
        }
    }

    async fn list_with(&mut self, listing: Listing, folder: &str, action: &str) -> Result<(Vec<Entry>, Reply)> {
        let command = match listing {
            Listing::Mlsd => "MLSD",
            Listing::List => "LIST",
            Listing::Nlst => "NLST",
        };
        let opening = self.open_data(action).await?;
        let mut data = match self.start(opening, command, action).await? {
            Ok(data) => data,
            Err(reply) => return Ok((Vec::new(), reply)),
        };
        let mut entries = Vec::new();
        let mut unread = Vec::new();
        while let Some(chunk) = self.read_data(&mut data, CHUNK_BYTES, action).await? {
            unread.extend_from_slice(&chunk);
            let unfinished = unread.iter().rev().take(MAX_LINE_BYTES).take_while(|&&byte| byte != b'\n').count();
            let whole = unread.len() - unfinished;
            entries.extend(self.parse(listing, &unread[..whole], folder, action)?);
            unread.drain(..whole);
            check_folder_size(entries.len(), action)?;
        }
        let reply = self.end(data, action).await?;
        if reply.is_done() {
            entries.extend(self.parse(listing, &unread, folder, action)?);
        }
        Ok((entries, reply))
    }

    fn parse(&self, listing: Listing, lines: &[u8], folder: &str, action: &str) -> Result<Vec<Entry>> {
        let now = Utc::now();
        let mut entries = Vec::new();
        for line in lines.split(|&byte| byte == b'\n') {
            let (line, invalid) = self.spelling.decode(line.strip_suffix(b"\r").unwrap_or(line));
            let parsed = match listing {
                Listing::Mlsd => parse_facts(&line),
                Listing::List => parse_line(&line, now),
                Listing::Nlst => Some((&*line, Stat::new(Kind::Unknown, 0, None))),
            };
            match parsed {
                Some((name, mut stat)) if !name.is_empty() => {
                    if name.ends_with('/') && stat.kind == Kind::Unknown {
                        stat.kind = Kind::Folder;
                    }
                    let name = bare_name(name, folder);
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
        entries.retain(|entry| !matches!(entry.name.as_str(), "" | "." | ".."));
        Ok(entries)
    }
}

/// Some servers list `sub/`, `./a.csv` or `/in/a.csv`. A path that leads out of `folder` stays, to be refused later.
fn bare_name<'a>(listed: &'a str, folder: &str) -> &'a str {
    let listed = listed.trim_end_matches('/');
    let folder = folder.trim_end_matches('/');
    let Some((above, name)) = listed.rsplit_once('/') else { return listed };
    if listed == folder {
        return ".";
    }
    // The server may show its real path, of which a confined account sees only the end.
    let is_full_path = listed.starts_with('/') && above.ends_with(folder);
    if above == "." || is_full_path || folder.ends_with(&format!("/{above}")) { name } else { listed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_folder_is_taken_off_a_name() {
        for listed in ["a", "a/", "./a", "/in/d/a", "/in/d/a/", "d/a", "in/d/a", "/home/u/in/d/a"] {
            assert_eq!(bare_name(listed, "/in/d"), "a", "{listed}");
        }
        for listed in ["../a", "/a", "/in/a", "sub/a", "/in/d/sub/a"] {
            assert_eq!(bare_name(listed, "/in/d"), listed);
        }
        assert_eq!([bare_name("/a", "/"), bare_name("/in/d", "/in/d")], ["a", "."]);
    }
}
