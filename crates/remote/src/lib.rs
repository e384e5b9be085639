//! One file-system trait over FTP, FTPS, SFTP, S3 and local folders.
//!
//! [`Remotes`] gives a pooled [`Remote`] for each data source, and [`find`] turns a reader's paths into a list of
//! files. Any future, [`Download`] or [`Upload`] may be dropped at any moment.
//!
//! A connection is held for one call, by one `Download` or `Upload`, or by a [reserved](Remote::reserve) handle. Never
//! wait for a second connection while holding one, on any source: with a low `maxConnections` that can deadlock.

mod acknowledging;
mod connect;
mod dial;
mod download;
mod file_system;
mod find;
mod ftp;
mod kept;
mod link;
mod local;
mod local_roots;
mod names;
mod pool;
mod prefetch;
mod remote;
mod rename;
mod s3;
mod sftp;
mod sizes;
mod ssh;
pub mod tls;
mod upload;
mod wildcard;

pub use connect::{HostKeys, HostKeysInMemory, Remotes};
pub use dial::{Dialer, dial_source};
pub use download::Download;
pub use file_system::{CHUNK_BYTES, Entry, Features, IfTaken, Kind, Stat};
pub use find::{Found, Search, find};
pub use local_roots::LocalRoots;
pub use prefetch::Downloads;
pub use remote::{FileState, Remote, is_link_fault};
pub use rename::aside_path;
pub use s3::{Bucket, Multipart, MultipartState, OBJECT_UPLOAD_BYTES};
pub use ssh::check_private_key;
pub use upload::{NotOpened, Upload};
pub use wildcard::Wildcard;
