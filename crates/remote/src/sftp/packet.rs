//! SFTP version 3 on the wire.
//!
//! russh-sftp's codec does the encoding. Its packet types hold names and handles as `String`, which would spoil GBK
//! names and binary handles, and copy file data twice; so those fields stay bytes here.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use chrono::DateTime;
use longshore_model::{Modified, Precision};
use russh_sftp::de::from_bytes;
use russh_sftp::protocol::{FileAttr, FileAttributes, FileType, OpenFlags, StatusCode};
use serde::{Serialize, Serializer};

use crate::{Kind, Stat};

/// Above any reply to what we ask for. Text from a login script reads as a far greater length.
const MAX_PACKET_BYTES: usize = 4 << 20;

/// A counted string of any bytes.
#[derive(Clone, Copy)]
pub(super) struct Raw<'a>(pub &'a [u8]);

/// The fields of each request, in their order. A `u32` after a path is an empty set of attributes.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Request<'a> {
    Init,
    Open(Raw<'a>, OpenFlags, u32),
    Close(Raw<'a>),
    Read(Raw<'a>, u64, u32),
    Write(Raw<'a>, u64, Raw<'a>),
    OpenFolder(Raw<'a>),
    ReadFolder(Raw<'a>),
    Remove(Raw<'a>),
    MakeFolder(Raw<'a>, u32),
    RemoveFolder(Raw<'a>),
    Stat(Raw<'a>),
    LinkStat(Raw<'a>),
    RealPath(Raw<'a>),
    Rename(Raw<'a>, Raw<'a>),
    Extended(&'a str),
    ExtendedOnHandle(&'a str, Raw<'a>),
    ExtendedOnPaths(&'a str, Raw<'a>, Raw<'a>),
}

pub(super) enum Reply {
    /// The names of the server's extensions.
    Version(Vec<Bytes>),
    Status(StatusCode, Bytes),
    Handle(Bytes),
    Data(Bytes),
    Names(Vec<(Bytes, Stat)>),
    Attributes(Stat),
    Extended(Bytes),
}

impl Request<'_> {
    /// `Init` and its reply have the protocol's version where others have an id.
    pub fn encode(&self, id: u32) -> Option<Bytes> {
        let kind = match self {
            Self::Init => 1,
            Self::Open(..) => 3,
            Self::Close(..) => 4,
            Self::Read(..) => 5,
            Self::Write(..) => 6,
            Self::LinkStat(..) => 7,
            Self::OpenFolder(..) => 11,
            Self::ReadFolder(..) => 12,
            Self::Remove(..) => 13,
            Self::MakeFolder(..) => 14,
            Self::RemoveFolder(..) => 15,
            Self::RealPath(..) => 16,
            Self::Stat(..) => 17,
            Self::Rename(..) => 18,
            Self::Extended(..) | Self::ExtendedOnHandle(..) | Self::ExtendedOnPaths(..) => 200,
        };
        let fields = if kind == 1 { Bytes::new() } else { russh_sftp::ser::to_bytes(self).ok()? };
        let mut packet = BytesMut::with_capacity(9 + fields.len());
        packet.put_u32(5 + fields.len() as u32);
        packet.put_u8(kind);
        packet.put_u32(id);
        packet.put(fields);
        Some(packet.freeze())
    }
}

impl Reply {
    /// A packet's id and contents.
    pub fn decode(mut packet: Bytes) -> Option<(u32, Self)> {
        let (kind, id) = (packet.try_get_u8().ok()?, packet.try_get_u32().ok()?);
        let packet = &mut packet;
        let reply = match kind {
            2 => Self::Version(std::iter::from_fn(|| string(packet)).step_by(2).collect()),
            // Old servers send no text, and some send the codes of later versions.
            101 => Self::Status(from_bytes(packet).unwrap_or(StatusCode::Failure), string(packet).unwrap_or_default()),
            102 => Self::Handle(string(packet)?),
            103 => Self::Data(string(packet)?),
            104 => Self::Names((0..packet.try_get_u32().ok()?).map(|_| name(packet)).collect::<Option<_>>()?),
            105 => Self::Attributes(stat(&attributes(packet)?, b"")),
            201 => Self::Extended(packet.clone()),
            _ => return None,
        };
        Some((id, reply))
    }
}

fn string(packet: &mut Bytes) -> Option<Bytes> {
    let length = packet.try_get_u32().ok()? as usize;
    (length <= packet.len()).then(|| packet.split_to(length))
}

fn name(packet: &mut Bytes) -> Option<(Bytes, Stat)> {
    let (name, line, attributes) = (string(packet)?, string(packet)?, attributes(packet)?);
    let mut stat = stat(&attributes, &line);
    if stat.is_file() && attributes.size.is_none() {
        stat.kind = Kind::Unknown;
    }
    Some((name, stat))
}

fn attributes(packet: &mut Bytes) -> Option<FileAttributes> {
    let flags = FileAttr::from_bits_truncate(packet.chunk().try_get_u32().ok()?);
    let attributes = from_bytes(packet).ok()?;
    if flags.contains(FileAttr::EXTENDED) {
        for _ in 0..packet.try_get_u32().ok()? {
            string(packet).and(string(packet))?;
        }
    }
    Some(attributes)
}

/// `line` is the entry as `ls -l` shows it, for servers that put no type in the attributes.
fn stat(attributes: &FileAttributes, line: &[u8]) -> Stat {
    let has_type = attributes.permissions.is_some_and(|mode| mode >> 12 != 0);
    // Some servers put only the name in `line`.
    let mode = line.get(..10).filter(|mode| mode[1..].iter().all(|letter| b"-rwxsStT".contains(letter)));
    let kind = match (attributes.file_type(), mode.map(|mode| mode[0])) {
        (FileType::Dir, _) => Kind::Folder,
        (FileType::File, _) => Kind::File,
        (FileType::Symlink, _) => Kind::Link,
        _ if has_type => Kind::Special,
        (_, Some(b'd')) => Kind::Folder,
        (_, Some(b'l')) => Kind::Link,
        // A server with no modes may show everything as `----------`.
        _ => Kind::Unknown,
    };
    let at = attributes.mtime.and_then(|seconds| DateTime::from_timestamp(seconds.into(), 0));
    Stat::new(kind, attributes.len(), at.map(|at| Modified { at, precision: Precision::Exact }))
}

/// Cuts the channel's bytes into packets. Only a packet that spans SSH messages is copied.
#[derive(Default)]
pub(super) struct Framer {
    partial: BytesMut,
}

impl Framer {
    /// Takes the next whole packet from `input`, or else all of `input`.
    pub fn next(&mut self, input: &mut Bytes) -> Result<Option<Bytes>, &'static str> {
        let length_of = |mut bytes: &[u8]| bytes.try_get_u32().ok().map(|length| 4 + length as usize);
        if let Some(length) = length_of(input).filter(|&length| self.partial.is_empty() && length <= input.len()) {
            return Ok(Some(input.split_to(length).slice(4..)));
        }
        while !input.is_empty() {
            let wanted = length_of(&self.partial).unwrap_or(4);
            if wanted > MAX_PACKET_BYTES {
                return Err("it sent something other than SFTP, such as the output of a login script");
            }
            let missing = wanted - self.partial.len();
            self.partial.reserve(missing);
            self.partial.put(input.split_to(missing.min(input.len())));
            if length_of(&self.partial) == Some(self.partial.len()) {
                return Ok(Some(std::mem::take(&mut self.partial).freeze().slice(4..)));
            }
        }
        Ok(None)
    }
}

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_are_found_however_the_bytes_are_split() {
        let stream = b"\0\0\0\x01a\0\0\0\0\0\0\0\x05bcdef";
        for size in 1..=stream.len() {
            let (mut framer, mut packets) = (Framer::default(), Vec::new());
            for mut piece in stream.chunks(size).map(Bytes::from_static) {
                packets.extend(std::iter::from_fn(|| framer.next(&mut piece).unwrap()));
            }
            assert_eq!(packets, ["a", "", "bcdef"], "pieces of {size}");
        }
    }

    #[test]
    fn a_login_script_is_named() {
        assert!(Framer::default().next(&mut Bytes::from_static(b"Welcome!\n")).unwrap_err().contains("login script"));
    }

    #[test]
    fn extended_attributes_do_not_shift_the_next_name() {
        let mut packet = vec![104, 0, 0, 0, 7, 0, 0, 0, 2];
        packet.extend(b"\0\0\0\x01a\0\0\0\x0adrwxr-xr-x\x80\0\0\0\0\0\0\x01\0\0\0\x01k\0\0\0\x01v");
        packet.extend(b"\0\0\0\x01b\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x09");
        let Some((7, Reply::Names(names))) = Reply::decode(packet.clone().into()) else { panic!("not names") };
        let names: Vec<_> = names.iter().map(|(name, stat)| (name[0], stat.kind, stat.size)).collect();
        assert_eq!(names, [(b'a', Kind::Folder, 0), (b'b', Kind::Unknown, 9)]);
        assert!((0..packet.len()).all(|cut| Reply::decode(Bytes::copy_from_slice(&packet[..cut])).is_none()));
    }
}
