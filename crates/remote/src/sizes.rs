//! Sizes that a server leaves out, or gives as 0.
//!
//! A download counts as whole by its size, and the ledger goes by it too. So where a server has none to give, the file
//! is read once just to measure it.

use longshore_model::{Result, SourceFile};

use crate::file_system::Wanted;
use crate::names::rooted;
use crate::{CHUNK_BYTES, Remote, is_link_fault};

impl Remote {
    /// Finds the true size of each file that has 0. Returns a warning if one had to be measured.
    pub(crate) async fn fill_in_sizes(&self, files: &mut [SourceFile]) -> Result<Option<String>> {
        let mut probes = Vec::new();
        for file in files.iter_mut().filter(|file| file.size == 0 && self.features().may_omit_sizes) {
            probes.push(async move {
                file.size = self.follow(&file.path).await?.map_or(0, |stat| stat.size);
                if file.size > 0 {
                    return Ok(None);
                }
                file.size = self.measure(file).await?;
                Ok((file.size > 0).then(|| file.path.clone()))
            });
        }
        let measured: Vec<_> = self.each(probes).await?.into_iter().flatten().collect();
        Ok(measured.first().map(|first| {
            format!(
                "the server gives no size for {} files, such as {first}, so each is read twice and the lengths compared",
                measured.len()
            )
        }))
    }

    /// 0 if it can't be read: whoever needs its bytes finds that out.
    async fn measure(&self, file: &SourceFile) -> Result<u64> {
        let path = &rooted(&file.path)?;
        if let Some(kept) = &self.kept {
            kept.fetch(self, file).await?;
            return Ok(kept.stat(path).await?.map_or(0, |stat| stat.size));
        }
        let wanted = Wanted { offset: 0, size: i64::MAX as u64, buffer_bytes: CHUNK_BYTES, version: None };
        let measuring = self.repeating(|session| async move {
            let mut reading = session.read(path, wanted).await?;
            let mut size = 0;
            while let Some(chunk) = reading.next().await? {
                size += chunk.len() as u64;
            }
            Ok(size)
        });
        match measuring.await {
            Err(error) if !is_link_fault(error.code) => Ok(0),
            measured => measured,
        }
    }
}
