//! Testing a data source that isn't saved, so that the host key which passed the test can be saved with it.

use longshore_model::{DataSource, Result, SourceType, Strings};
use longshore_runner::Inspector;

use super::Services;

impl Services {
    /// Returns the key that was trusted on first use, if any was.
    pub(super) async fn test_with_host_key(
        &self,
        inspector: &dyn Inspector,
        source: DataSource,
        has_stored_namesake: bool,
    ) -> Result<Option<String>> {
        if source.kind != SourceType::Sftp || source.host_key.is_some() {
            return inspector.test(&source).await.map(|()| None);
        }
        if has_stored_namesake {
            inspector.test(&source).await?;
            return Ok(self.store.seen_host_key(&source).await?);
        }
        // The store has nowhere to remember a key yet. A pin that fits no key makes the server show its own, and ends
        // the connection before any secret is sent.
        let pinned = |key: &str| DataSource { host_key: Some(Strings::of(&[key])), ..source.clone() };
        let Err(refusal) = inspector.test(&pinned("SHA256:")).await else { return Ok(None) };
        let Some(key) = refusal.host_key.as_deref() else { return Err(refusal) };
        inspector.test(&pinned(key)).await?;
        Ok(Some(key.to_owned()))
    }
}
