//! `fileFormat: binary` has no records, so it takes only the keys that are about whole files.

use serde_json::{Value, json};

use super::Findings;
use crate::{Compression, FileWriter, Job, OnlyNew, Reader, Writer};

const READER_KEYS: &str = "dataSource path recursive include exclude onNoFiles successMarker stableFor stableTimeout \
                           onlyNew onRevised onDuplicate afterLoad onBadFile compress entryFilter archivePassword \
                           maxExpansion pgp fileFormat reconcile";
const WRITER_KEYS: &str = "dataSource path writeMode upload compress pgp successMarker";
const NO_RECORDS: &str = "is of no use with `fileFormat: binary`, which copies files as they are";

fn refuse_others(keys: &str, given: Value, defaults: Value, prefix: &str, found: &mut Findings) {
    for (key, value) in given.as_object().into_iter().flatten() {
        let is_idle = defaults[key] != *value && keys.split(' ').all(|known| known != key);
        found.refuse_if(is_idle, &format!("{prefix}/{key}"), NO_RECORDS);
    }
}

impl Reader {
    pub(super) fn check_copied(&self, found: &mut Findings) {
        // A zip's names may be in the reader's `encoding`.
        let opens_zips = self.compress == Compression::Zip;
        let defaults = Self::default();
        let defaults = if opens_zips { Self { encoding: self.encoding, ..defaults } } else { defaults };
        refuse_others(READER_KEYS, json!(self), json!(defaults), "", found);
        let is_idle = self.entry_filter != defaults.entry_filter || self.archive_password.is_some();
        found.refuse_if(is_idle && !opens_zips, "/compress", "must be `zip` for `entryFilter` or `archivePassword`");
        if let Some(reconcile) = &self.reconcile {
            found.refuse_if(reconcile.record_count.is_some(), "/reconcile/recordCount", NO_RECORDS);
            found.refuse_if(!reconcile.totals.is_empty(), "/reconcile/totals", NO_RECORDS);
        }
    }
}

impl Job {
    pub(super) fn check_copy(&self, found: &mut Findings) {
        if !self.reader.is_copy() {
            return;
        }
        found.refuse_if(self.mapping.is_some(), "/mapping", NO_RECORDS);
        let detail = "can't be `set` with `fileFormat: binary`, where each file lands by itself";
        found.refuse_if(self.reader.only_new == OnlyNew::Set, "/reader/onlyNew", detail);
        match &self.writer {
            Writer::File(writer) => {
                refuse_others(WRITER_KEYS, json!(writer), json!(FileWriter::default()), "/writer", found)
            }
            Writer::Table(_) => {
                found.refuse("/reader/fileFormat", "`binary` copies files, so the writer needs a `path`")
            }
        }
    }
}
