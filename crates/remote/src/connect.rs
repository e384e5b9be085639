//! From a data source to its pool, and from its type to its back end.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use longshore_model::{DataSource, ErrorCode, Result, SourceType};

use crate::dial::{Dialer, Direct, ThroughProxy};
use crate::file_system::{Features, FileSystem};
use crate::ftp::Ftp;
use crate::local::Local;
use crate::pool::Pool;
use crate::s3::S3;
use crate::sftp::Sftp;
use crate::ssh::{SshServer, ThroughJumpHost};
use crate::{LocalRoots, Remote};

/// Where the SSH host keys of sources without a `hostKey` are remembered.
#[async_trait]
pub trait HostKeys: Send + Sync {
    /// Stores `fingerprint` if the source has none yet for its `host` and `port`, and returns the stored one.
    async fn first_seen(&self, source: &DataSource, fingerprint: &str) -> Result<String>;
}

/// Host keys that are remembered until the process ends.
#[derive(Default)]
pub struct HostKeysInMemory(Mutex<HashMap<String, String>>);

#[async_trait]
impl HostKeys for HostKeysInMemory {
    async fn first_seen(&self, source: &DataSource, fingerprint: &str) -> Result<String> {
        let address = format!("{} {}:{}", source.name, source.host(), source.port());
        Ok(lock(&self.0).entry(address).or_insert_with(|| fingerprint.to_owned()).clone())
    }
}

/// The file sources of one process. Runs that open the same source share its connections and its cap.
#[derive(Clone)]
pub struct Remotes(Arc<Connector>);

impl Remotes {
    /// With `local_roots`, local sources reach nothing outside them.
    pub fn new(host_keys: Arc<dyn HostKeys>, local_roots: Option<LocalRoots>) -> Self {
        Self(Arc::new(Connector { host_keys, local_roots: local_roots.map(Arc::new), pools: Mutex::default() }))
    }

    /// Connects only on first use. The source's connections close when its last handle is dropped.
    pub fn open(&self, source: &DataSource) -> Remote {
        let mut pools = lock(&self.0.pools);
        pools.retain(|pool| pool.strong_count() > 0);
        let pool = pools.iter().filter_map(Weak::upgrade).find(|pool| *pool.source == *source).unwrap_or_else(|| {
            let pool = Pool::new(source.clone(), features(source.kind), self.0.clone());
            pools.push(Arc::downgrade(&pool));
            pool
        });
        Remote { pool, reserved: None, is_drop_box: false, kept: None }
    }

    /// The way to a source's server, for those that this crate has no client for.
    pub fn dialer(&self, source: &DataSource) -> Arc<dyn Dialer> {
        self.0.dialer(source)
    }
}

fn features(kind: SourceType) -> Features {
    match kind {
        SourceType::Ftp | SourceType::Ftps => Ftp::features(),
        SourceType::Sftp => Sftp::features(),
        SourceType::S3 => S3::features(),
        _ => Local::features(),
    }
}

pub(crate) struct Connector {
    host_keys: Arc<dyn HostKeys>,
    local_roots: Option<Arc<LocalRoots>>,
    pools: Mutex<Vec<Weak<Pool>>>,
}

impl Connector {
    /// Boxed to save minutes of build time: each caller would otherwise prove again that these huge futures are `Send`.
    pub fn connect<'a>(&'a self, source: &'a Arc<DataSource>) -> BoxFuture<'a, Result<Arc<dyn FileSystem>>> {
        Box::pin(self.log_in(source))
    }

    async fn log_in(&self, source: &Arc<DataSource>) -> Result<Arc<dyn FileSystem>> {
        match source.kind {
            SourceType::Local => Ok(Arc::new(Local::new(source, self.local_roots.clone()))),
            SourceType::Ftp | SourceType::Ftps => Ok(Arc::new(Ftp::connect(source, self.dialer(source)).await?)),
            SourceType::Sftp => Ok(Arc::new(Sftp::connect(self.ssh_server(source.clone())).await?)),
            SourceType::S3 => Ok(Arc::new(S3::connect(source, self.dialer(source)).await?)),
            kind => Err(ErrorCode::InvalidConfig
                .because(format!("the data source `{}` has the `type` {kind}, which holds no files", source.name))),
        }
    }

    /// A source with both reaches its jump host through its proxy.
    fn dialer(&self, source: &DataSource) -> Arc<dyn Dialer> {
        let direct = Direct { timeout: source.timeout() };
        match (source.jump_host_source(), source.proxy.clone()) {
            (Some(jump_host), _) => Arc::new(ThroughJumpHost(self.ssh_server(jump_host.into()))),
            (None, Some(proxy)) => Arc::new(ThroughProxy { proxy, direct }),
            (None, None) => Arc::new(direct),
        }
    }

    fn ssh_server(&self, source: Arc<DataSource>) -> SshServer {
        SshServer { dialer: self.dialer(&source), source, host_keys: self.host_keys.clone() }
    }

    /// After a refusal, closes the idle connections that other sources have to the same server, since they may have used
    /// up its limit. True if another try is worthwhile. A refused password is tried again only if it worked for them.
    pub fn close_rivals(&self, source: &DataSource, refusal: ErrorCode) -> bool {
        let is_rival = |other: &DataSource| {
            let same_server = other.server_name() == source.server_name() && other.port() == source.port();
            let same_login = other.username == source.username && other.password == source.password;
            same_server && (refusal == ErrorCode::Connection || (refusal == ErrorCode::Authentication && same_login))
        };
        if features(source.kind).transfers_per_connection.is_none() {
            return false;
        }
        let pools: Vec<_> = lock(&self.pools).iter().filter_map(Weak::upgrade).collect();
        pools.iter().filter(|pool| is_rival(&pool.source)).map(|pool| pool.close_idle()).sum::<usize>() > 0
    }
}

/// No update under these locks can be left half done, so a panic elsewhere doesn't spoil them.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
