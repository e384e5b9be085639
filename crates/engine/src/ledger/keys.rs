//! The hashes by which entries are found. Ledgers hold them, so what goes into each must never change.

use aws_lc_rs::digest::{SHA256, digest};
use longshore_model::{EntryKeys, LedgerEntry, Modified};

pub(super) fn hash(parts: &[&[u8]]) -> i64 {
    let mut bytes = Vec::with_capacity(256);
    for part in parts {
        bytes.extend_from_slice(part);
        bytes.push(0);
    }
    let digest = digest(&SHA256, &bytes);
    i64::from_be_bytes(*digest.as_ref().first_chunk().expect("a digest has 32 bytes"))
}

pub(super) fn hash_text(text: &str) -> i64 {
    hash(&[text.as_bytes()])
}

/// `keys` give the location and the job's way of reading.
pub(super) fn stamp(keys: &EntryKeys, size: u64, modified: Option<Modified>) -> i64 {
    let time = modified.map(|time| [time.at.timestamp(), time.at.timestamp_subsec_nanos().into()]);
    let [seconds, nanoseconds] = time.unwrap_or_default();
    let numbers = [keys.location, keys.feed, keys.entry_filter, size as i64, seconds, nanoseconds];
    hash(&[numbers.map(i64::to_be_bytes).as_flattened()])
}

/// With `constants`, the same bytes under other constants are another delivery.
pub(super) fn identity(entry: &LedgerEntry, constants: Option<&str>) -> i64 {
    let stamp = entry.keys.stamp.to_be_bytes();
    let bytes = entry.digest().map_or(&stamp[..], str::as_bytes);
    let outcome = serde_json::json!(entry.outcome).to_string();
    let member = entry.member.as_deref().unwrap_or_default();
    let feed = entry.keys.feed.to_be_bytes();
    hash(&[member.as_bytes(), bytes, outcome.as_bytes(), &feed, constants.unwrap_or_default().as_bytes()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_keys_keep_their_values() {
        // The first eight bytes of the SHA-256 of `a` and a NUL.
        assert_eq!(hash_text("a"), 0xffe9aaeaa2a2d504_u64 as i64);
    }
}
