//! From a data source to its pool, and from its type to its back end.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use longshore_model::{DataSource, ErrorCode, Result, SourceType};

use crate::dial::dialer;
use crate::file_system::{Features, FileSystem};
use crate::ftp::Ftp;
use crate::local::Local;
use crate::pool::Pool;
use crate::sftp::Sftp;
use crate::{LocalRoots, Remote};

/// Where the SSH host keys of sources without a `hostKey` are remembered.
#[async_trait]
pub trait HostKeys: Send + Sync {
    /// Stores `fingerprint` if the source has none yet, and returns the stored one.
    async fn first_seen(&self, source: &DataSource, fingerprint: &str) -> Result<String>;
}

/// Host keys that are remembered until the process ends.
#[derive(Default)]
pub struct HostKeysInMemory(Mutex<HashMap<String, String>>);

#[async_trait]
impl HostKeys for HostKeysInMemory {
    async fn first_seen(&self, source: &DataSource, fingerprint: &str) -> Result<String> {
        Ok(lock(&self.0).entry(source.name.clone()).or_insert_with(|| fingerprint.to_owned()).clone())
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
        Remote { pool, reserved: None }
    }
}

fn features(kind: SourceType) -> Features {
    match kind {
        SourceType::Ftp | SourceType::Ftps => Ftp::features(),
        SourceType::Sftp => Sftp::features(),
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
            SourceType::Ftp | SourceType::Ftps => Ok(Arc::new(Ftp::connect(source, dialer()).await?)),
            SourceType::Sftp => Ok(Arc::new(Sftp::connect(source, &*dialer(), self.host_keys.clone()).await?)),
            kind => Err(ErrorCode::InvalidConfig
                .because(format!("the data source `{}` has the `type` {kind}, which holds no files", source.name))),
        }
    }

    /// After a refusal, closes the idle connections that other sources have to the same server, since they may have used
    /// up its limit. True if another try is worthwhile. A refused password is tried again only if it worked for them.
    pub fn close_rivals(&self, source: &DataSource, refusal: ErrorCode) -> bool {
        let is_rival = |other: &DataSource| {
            let same_server = other.host().eq_ignore_ascii_case(source.host()) && other.port() == source.port();
            let same_login = other.username == source.username && other.password == source.password;
            same_server && (refusal == ErrorCode::Connection || (refusal == ErrorCode::Authentication && same_login))
        };
        let pools: Vec<_> = lock(&self.pools).iter().filter_map(Weak::upgrade).collect();
        pools.iter().filter(|pool| is_rival(&pool.source)).map(|pool| pool.close_idle()).sum::<usize>() > 0
    }
}

/// No update under these locks can be left half done, so a panic elsewhere doesn't spoil them.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
