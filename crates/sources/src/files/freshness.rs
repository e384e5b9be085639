//! Which files were written so lately that their sender may still be at it.

use chrono::{TimeDelta, Utc};
use longshore_model::{Precision, Result, SourceFile};
use longshore_remote::Remote;

const FRESH_FOR: TimeDelta = TimeDelta::minutes(10);
/// How much older a listing may make a file look: it is on the server's clock, in any zone, to the minute or the day.
const LISTING_SLACK: [TimeDelta; 2] = [TimeDelta::hours(13), TimeDelta::hours(37)];

pub(super) async fn recently_written(remote: &Remote, files: Vec<SourceFile>) -> Result<Vec<SourceFile>> {
    let edge = Utc::now() - FRESH_FOR;
    let mut fresh = Vec::new();
    let mut unsure = Vec::new();
    for file in files {
        match file.modified.map(|time| (time.precision, time.at)) {
            None => fresh.push(file),
            Some((Precision::Exact, at)) if at > edge => fresh.push(file),
            Some((Precision::Minute, at)) if at + LISTING_SLACK[0] > edge => unsure.push(file),
            Some((Precision::Day, at)) if at + LISTING_SLACK[1] > edge => unsure.push(file),
            Some(_) => {}
        }
    }
    // Newest first, so that the first which turns out old answers for the rest.
    unsure.sort_by_key(|file| std::cmp::Reverse(file.modified.map(|time| time.at)));
    let mut old_since = None;
    let mut has_exact_times = true;
    for file in unsure {
        let listed = file.modified.filter(|time| time.precision == Precision::Minute).map(|time| time.at);
        if listed.zip(old_since).is_some_and(|(listed, old)| listed <= old) {
            continue;
        }
        let time = if has_exact_times { remote.stat(&file.path).await?.and_then(|stat| stat.modified) } else { None };
        match time.filter(|time| time.precision == Precision::Exact) {
            Some(exact) if exact.at > edge => fresh.push(file),
            Some(exact) if exact.at < edge - TimeDelta::minutes(1) => old_since = old_since.or(listed),
            Some(_) => {}
            None => {
                has_exact_times = false;
                fresh.push(file);
            }
        }
    }
    Ok(fresh)
}
