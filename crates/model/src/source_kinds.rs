//! One row for each type of data source. Validation, the JSON Schema, the key reference and the console's form all
//! come from this table.

use crate::SourceType;

pub struct SourceKind {
    pub kind: SourceType,
    pub holds: Holds,
    pub default_port: Option<u16>,
    /// The keys that it takes besides [`COMMON_SOURCE_KEYS`], in groups.
    keys: &'static [&'static [&'static str]],
    pub required: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Files,
    Tables,
}

pub const COMMON_SOURCE_KEYS: [&str; 3] = ["name", "description", "type"];
const LOGIN: &[&str] = &["host", "port", "username", "password"];
const FILE_SERVER: &[&str] = &["rootPath", "fileNameEncoding", "timeout", "maxConnections", "readOnce", "proxy"];
const DATABASE: &[&str] = &["database", "sslMode", "caCertificate", "timeout", "jumpHost"];
const FTPS_TLS: &[&str] = &["tls", "caCertificate", "certificateFingerprint", "clientCertificate", "clientKey"];
const BUCKET: &[&str] = &["bucket", "endpoint", "region", "accessKeyId", "secretAccessKey", "sessionToken"];

pub const SOURCE_KINDS: &[SourceKind] = &[
    SourceKind {
        kind: SourceType::Ftp,
        holds: Holds::Files,
        default_port: Some(21),
        keys: &[LOGIN, FILE_SERVER, &["mode"]],
        required: &["host"],
    },
    SourceKind {
        kind: SourceType::Ftps,
        holds: Holds::Files,
        default_port: Some(21),
        keys: &[LOGIN, FILE_SERVER, &["mode"], FTPS_TLS],
        required: &["host"],
    },
    SourceKind {
        kind: SourceType::Sftp,
        holds: Holds::Files,
        default_port: Some(22),
        keys: &[LOGIN, FILE_SERVER, &["privateKey", "passphrase", "hostKey", "legacyAlgorithms", "jumpHost"]],
        required: &["host", "username"],
    },
    SourceKind {
        kind: SourceType::S3,
        holds: Holds::Files,
        default_port: None,
        keys: &[BUCKET, &["rootPath", "virtualHosted", "caCertificate", "timeout", "proxy"]],
        required: &["bucket"],
    },
    SourceKind {
        kind: SourceType::Local,
        holds: Holds::Files,
        default_port: None,
        keys: &[&["rootPath"]],
        required: &[],
    },
    SourceKind {
        kind: SourceType::Postgres,
        holds: Holds::Tables,
        default_port: Some(5432),
        keys: &[LOGIN, DATABASE],
        required: &["host", "database", "username"],
    },
    SourceKind {
        kind: SourceType::Mysql,
        holds: Holds::Tables,
        default_port: Some(3306),
        keys: &[LOGIN, DATABASE],
        required: &["host", "database", "username"],
    },
    SourceKind {
        kind: SourceType::Sqlite,
        holds: Holds::Tables,
        default_port: None,
        keys: &[&["path"]],
        required: &["path"],
    },
];

impl SourceType {
    pub fn info(self) -> &'static SourceKind {
        SOURCE_KINDS.iter().find(|row| row.kind == self).expect("every type has a row")
    }

    pub fn holds_files(self) -> bool {
        self.info().holds == Holds::Files
    }

    /// The keys that a source of this type takes, besides [`COMMON_SOURCE_KEYS`].
    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        self.info().keys.iter().copied().flatten().copied()
    }
}
