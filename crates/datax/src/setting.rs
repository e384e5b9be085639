//! `job.setting`: speed, error limits and `dryRun`.

use serde_json::{Value, json};

use crate::Result;
use crate::section::Section;

pub fn is_dry_run(setting: &mut Section) -> Result<bool> {
    let is_dry_run = setting.flag("dryRun")? == Some(true);
    if is_dry_run {
        setting.warn("dryRun", "makes `longshore run` check this file and load nothing, but an imported job does load");
    }
    Ok(is_dry_run)
}

pub fn limits(mut setting: Section) -> Result<Value> {
    let mut speed = setting.optional_section("speed")?;
    speed.ignore(&["batchSize", "throttle"], "tunes DataX itself");
    let bytes = speed.positive_number("byte")?;
    if bytes.is_some() {
        speed.note("byte", "counts the bytes fetched from the server, before they are unpacked");
    }

    let mut error_limit = setting.optional_section("errorLimit")?;
    let (count, share) = match (error_limit.number("record")?, error_limit.number("percentage")?) {
        (None, None) => {
            setting.warn("errorLimit", "has neither `record` nor `percentage`, so there is no limit on dirty records");
            (None, Some(1.into()))
        }
        (Some(count), Some(_)) => {
            error_limit.note("percentage", "is left out: `record` cancels it, as in DataX");
            (Some(count), None)
        }
        (_, Some(share)) if share.as_f64().is_some_and(|share| !(0.0..=1.0).contains(&share)) => {
            return Err(error_limit.refuse("percentage", "must be a fraction from 0 to 1: 0.02 is two in a hundred"));
        }
        given => given,
    };
    Ok(json!({
        "channels": speed.positive_number("channel")?,
        "bytesPerSecond": bytes,
        "recordsPerSecond": speed.positive_number("record")?,
        "dirtyRecords": count,
        "dirtyRatio": share,
        "minRecords": 0,
    }))
}
