//! The destination of files that are all empty, when only they could have named the columns.
//!
//! There is no table to make or check, yet the files are loaded: they are remembered, and `afterLoad` applies.

use async_trait::async_trait;
use longshore_model::{Counts, DirtyRecord, Result};
use longshore_records::{Batch, Encoder, Refusal, Value};

use crate::{Begun, Capabilities, CommitError, Destination, Load};

pub(crate) struct EmptyDestination;

#[async_trait]
impl Destination for EmptyDestination {
    fn capabilities(&self) -> Capabilities {
        Capabilities { max_loads: 1, in_file_order: false, held_bytes: 0 }
    }

    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(Self)
    }

    async fn begin(&self, _unit: &str) -> Result<Begun> {
        Ok(Begun::Load(Box::new(Self)))
    }
}

impl Encoder for EmptyDestination {
    fn encode(&mut self, _row: &[Value], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        Err(Refusal { column: None, reason: "the run has no columns".to_owned() })
    }
}

#[async_trait]
impl Load for EmptyDestination {
    fn intent(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    async fn write(&mut self, _batch: Batch) -> Result<Vec<DirtyRecord>> {
        Ok(Vec::new())
    }

    async fn seal(&mut self) -> Result<Vec<DirtyRecord>> {
        Ok(Vec::new())
    }

    async fn commit(self: Box<Self>, _counts: Counts) -> Result<(), CommitError> {
        Ok(())
    }

    async fn abort(self: Box<Self>) {}
}
