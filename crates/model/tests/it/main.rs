mod dates;
mod generated;
mod refusals;
mod secrets;
mod timetable;
mod working_days;

use longshore_model::{Job, from_json};
use serde_json::{Value, json};

/// A plain job, with each of `changes` set at its pointer.
fn job_json(changes: Value) -> Value {
    let mut job = json!({
        "name": "订单-1",
        "reader": {"dataSource": "bank", "path": "/in.csv"},
        "writer": {"dataSource": "dw", "table": "t"},
    });
    for (pointer, value) in changes.as_object().unwrap() {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        job.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    job
}

fn job(changes: Value) -> Job {
    from_json(&job_json(changes)).unwrap()
}
