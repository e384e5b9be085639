//! What it costs when an upsert into MySQL leaves out a `NOT NULL` column, beside one that gives it.

use longshore_testkit::Database;
use serde_json::json;

use crate::contest::{Contest, Side, Sink};
use crate::lab::Lab;

const ROWS: usize = 100_000;

pub fn left_out(lab: &Lab) -> bool {
    let database = Database::private_mysql(&[]);
    let upsert = |path: &str, header: &str, line: fn(usize) -> String| {
        lab.local.put(path, header.to_owned() + &(1..=ROWS).map(line).collect::<String>());
        let writer = json!({"table": "orders", "writeMode": "upsert", "keys": ["id"]});
        let job = json!({"reader": {"path": path, "skipHeader": true}, "writer": writer});
        Side { script: lab.longshore(&lab.local.source, &database.source, job), rows: ROWS }
    };
    let ours = upsert("left-out.csv", "id,amount\n", |id| format!("{id},{id}.50\n"));
    let peer = upsert("given.csv", "id,name,amount\n", |id| format!("{id},name {id},{id}.50\n"));
    Contest { sink: Sink::FullMysql(&database, ROWS), ours, peer, peer_name: "with the column", bar: 2.0 }.holds(lab)
}
